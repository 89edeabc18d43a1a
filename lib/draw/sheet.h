/* Many pictures as one: contact sheets, and tiles put back together. */
#pragma once

#include "draw/false_color.h"

struct sheet_item {
    struct source *picture;
    char *label; /* or NULL */
};

struct sheet_layout {
    int columns, rows;           /* 0 to suit the count */
    int cell_width, cell_height; /* 0 to suit the pictures */
    int gap, text_size;
    float background[4];
};

/* Edge to edge, in rows from the top left, with their samples unchanged. Tiles of a row must be
 * equally high, and those of a column equally wide. Only `columns` and `rows` count. */
struct source *assemble_tiles(const struct sheet_item *items, int count,
                              const struct sheet_layout *layout);

/* Each picture centred in a cell, above its label. Cells grow to hold the largest. */
struct source *contact_sheet(const struct sheet_item *items, int count,
                             const struct sheet_layout *layout);

struct thumbnails {
    int width, height; /* to fit, or 0 to keep the size */
    bool enlarge;
    struct false_color flow, scalar; /* one scale for all frames */
};

/* A frame as it goes on a contact sheet: resized, and in false colour if it is flow, labels, or
 * floats of one channel that are far outside 0 to 1. */
struct source *thumbnail(struct thumbnails *thumbnails, struct source *frame);
