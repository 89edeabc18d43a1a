/* Uncompressed samples after a header: what Netpbm, PFM, .flo and .npy have in common. */
#pragma once

#include "image/source.h"
#include "io/binary.h"
#include "io/input.h"
#include "io/output.h"

struct raster_layout {
    bool big_endian;
    bool bottom_up;
    float largest_known; /* on reading, floats of greater size are unknown; 0 means any finite */
    float unknown;       /* on writing, what stands for an unknown float */
};

struct source *raster_read(struct input *in, const struct image_info *info,
                           struct raster_layout layout);

/* A box inside the frame last read, without a copy; NULL unless that is bytes in a mapped file. */
struct source *raster_window(const struct source *frame, int x, int y, int width, int height);

/* A large frame in a file costs less to read twice than to keep in fresh memory. */
bool raster_is_worth_rereading(const struct source *frame);

/* The rows for the first of two passes over `frame`, which is either read again or kept. */
struct source *raster_first_pass(struct source *frame);

void raster_write(struct output *out, struct source *source, struct raster_layout layout);

/* Writes rows as they are in memory. */
void raster_write_rows(void *output, const struct source *source, struct span rows);
