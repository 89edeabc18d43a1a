/* What the readers behind box_set.h share. */
#pragma once

#include "io/box_set.h"
#include "io/input.h"

/* What is wrong with a box, or NULL. */
const char *rect_fault(struct rect rect);

void voc_read(struct box_set *set, struct input *in);

/* Whether JSON is COCO's and not a table. It takes no bytes. */
bool is_coco(struct input *in);
void coco_read(struct box_set *set, struct input *in);
