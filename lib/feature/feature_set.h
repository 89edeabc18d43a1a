/* Points with a size, a direction and a descriptor of any length, and their tables:
 * image x y scale angle response d0 d1 ... */
#pragma once

#include "io/table_groups.h"
#include "stream/sink.h"

struct feature {
    float x, y;
    float scale; /* the standard deviation of the Gaussian that suits it, in pixels */
    float angle; /* degrees anticlockwise as seen, from the x axis */
    float response;
};

/* Starts as { .length = N }. */
struct feature_set {
    struct feature *points;
    float *descriptors; /* `length` values for each point */
    size_t count, capacity;
    int length; /* may be 0 */
};

static inline float *feature_descriptor(const struct feature_set *set, size_t index)
{
    return set->descriptors + index * (size_t)set->length;
}

/* Makes room for this many points in all. */
void feature_set_reserve(struct feature_set *set, size_t capacity);

/* Replaces the descriptors by unfilled ones of this length. */
void feature_set_resize(struct feature_set *set, int length);

/* Returns the new point's descriptor, to be filled before the next is added. */
float *feature_set_add(struct feature_set *set, struct feature point);

void feature_set_free(struct feature_set *set);

/* Further columns, which go between `response` and `d0`. */
struct feature_extras {
    const char *const *names; /* ends with NULL */
    const float *values;      /* one for each name, point after point */
};

/* Writes this frame's rows. `name` and `frame` are as for table_put_image; `extras` may be NULL.
 * Every set in one table must have the same length and extras. */
void feature_set_write(struct sink *sink, const struct feature_set *set, const char *name,
                       long frame, const struct feature_extras *extras);

/* Only x and y must be there: a scale, angle or response that is not is NaN. */
struct feature_reader {
    struct table_groups rows;
    int columns[5]; /* -1 if absent; in the order of struct feature */
    int *descriptor_columns, length;
};

/* Takes over the table. */
struct feature_reader feature_reader_of(struct table_reader *table);

/* The next run of rows with the same `image`, in a set that the caller frees. False at the end. */
bool feature_reader_next(struct feature_reader *reader, struct feature_set *set);

void feature_reader_close(struct feature_reader *reader);
