/* Labelled boxes in many pictures: from our tables, VOC XML or COCO JSON, known by content. */
#pragma once

#include "base/memory.h"
#include "geometry/rect.h"
#include "io/table_writer.h"
#include "math/buckets.h"

struct labelled_box {
    struct rect rect;
    double score;          /* NaN if the file has none */
    double area;           /* COCO's area of the object's mask, or else the box's */
    int image, label;      /* places in the set's lists */
    bool difficult, crowd; /* neither to be found nor to be taken for background */
};

/* An image or a label. One that COCO's results give only by its id has that for its name. */
struct box_name {
    char *name;
    char *id;          /* COCO's, or the name of a VOC file without its suffix, or NULL */
    int width, height; /* of an image, or 0 if the file does not say */
};

struct box_names {
    struct box_name *items; /* in order of first mention */
    size_t count, capacity;
    void *tree;
};

enum box_format { BOXES_TABLE, BOXES_VOC, BOXES_COCO, BOXES_COCO_RESULTS };

struct box_set {
    const char *name; /* for messages */
    enum box_format format;
    LIST(struct labelled_box) boxes; /* in the file's order */
    struct box_names images;         /* some may have no box */
    struct box_names labels;
    struct buckets by_image; /* FOR_BUCKET(index, set.by_image, image) */
    bool has_labels;         /* if not, all boxes have the one label "object" */
    bool has_images;         /* if not, all are in the one image "0" */
    bool has_scores;
    bool has_outlines; /* COCO's polygons or run lengths, which are not read */
};

/* Each path is a file, "-", or a folder of VOC files. Only VOC takes more than one. The paths must
 * outlast the set. stream/box_pictures.h tells which image a picture is. */
struct box_set box_set_read(const char *const *paths, int count);
void box_set_free(struct box_set *set);

/* The place of the item with this id, or with this name if it has no id; else -1. */
int box_names_find(const struct box_names *names, const char *key);

/* The same, but a new item is added. `id` may be NULL. */
int box_names_add(struct box_names *names, const char *name, const char *id);
void box_names_free(struct box_names *names);

/* The columns that tools print: image x y width height label score. */
extern const char *const box_columns[];

/* The four cells from x to height: whole numbers as such, and others to two decimals. */
void table_put_rect(struct table_writer *table, struct rect rect);
