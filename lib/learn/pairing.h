/* Which label, or which label map, belongs to which picture. */
#pragma once

/* The masks in the order of the pictures, if their names tell it, as "7_mask.png" does for
 * "img7.jpg"; otherwise as they are. The caller frees the array. */
const char **masks_in_order(const char *const *pictures, int picture_count,
                            const char *const *masks, int mask_count);

/* Shells and folders put 10.png before 2.png, which `list`, read in order, may not expect. */
void warn_of_numbering(const char *const *pictures, int count, const char *list);
