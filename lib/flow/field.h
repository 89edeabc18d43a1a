/* A flow field held as two planes, and the passes over planes that all methods share. */
#pragma once

#include "feature/padded_plane.h"

struct flow_field {
    struct padded_plane u, v;
};

/* The slopes that flow is expected to have, which are the same on every pyramid level. */
struct flow_slopes {
    int level;                  /* that has their size */
    struct flow_field along[2]; /* x and y; unallocated if all are zero */
};

/* Not zeroed. */
struct flow_field flow_field_alloc(int width, int height);
struct flow_field flow_field_zeros(int width, int height);
void flow_field_free(struct flow_field *field);
void flow_field_pad(const struct flow_field *field, struct span rows);

/* Frees `field` and returns it one pyramid level finer, where it has this size. */
struct flow_field flow_field_double(struct flow_field field, int width, int height);

/* Row y of the next finer level, filled to the end of a vector. */
typedef void double_row_fn(float *out, const struct padded_plane *coarse, int y);
ISA_DECLARE(double_row_fn, double_flow_row);

/* Runs `job` for bands of the plane's rows, on all threads if the plane is large enough. */
typedef void rows_fn(const void *context, struct span rows);
void for_plane_bands(const struct padded_plane *plane, rows_fn *job, const void *context);

/* The plane's rows as data. It must last while they are read. */
struct source *plane_source(const struct padded_plane *plane);

/* Replaces the plane by a source of its size, which may read it. */
void plane_replace(struct padded_plane *plane, struct source *values);

/* A copy of one channel of floats. */
struct padded_plane plane_from_source(struct source *values);
