/* The connected objects of a mask or label map, measured. They last until the frame ends. */
#pragma once

#include "io/table_writer.h"
#include "segment/measures.h"
#include "stream/sink.h"

struct object_settings {
    bool diagonal, split, clear_border;
    double neck;
    double pixel_size;         /* in the user's units */
    double min_area, max_area; /* in their squares */
};

struct objects {
    struct runs runs; /* labelled with each object's place in the arrays, from 1 */
    int32_t count;
    struct measures *measures;
    int32_t *classes;          /* the label that each had in the map */
    int32_t *labels;           /* the same for the first of a class; the others get new ones */
    struct mean_color *colors; /* or NULL */
};

struct objects find_objects(struct source *map, const struct object_settings *settings);

/* The runs with the objects' own labels. */
struct runs object_labels(const struct objects *objects);

/* A row for each. The `image` column holds `name`, or `frame` if that is NULL. */
void write_object_rows(struct sink *sink, const struct objects *objects, double pixel_size,
                       const char *name, long frame);

/* An SVG document with a path along the pixel edges of each. */
void write_object_outlines(struct output *out, const struct objects *objects, bool diagonal);

/* The objects tinted, outlined and numbered, on the picture or on black if that is NULL. */
struct source *draw_objects(const struct objects *objects, struct source *picture);
