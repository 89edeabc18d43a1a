/* A field in a cube, at levels of detail that each halve the cell. A level holds values only in
 * bricks, which form an octree; elsewhere it is interpolated from the level above.
 * Values lie at the centres of cells. Level 0 is one brick. */
#pragma once

#include "base/memory.h"
#include "geometry/isosurface.h"

enum { BRICK = 8, BRICK_CELLS = BRICK * BRICK * BRICK, MAX_BRICK_LEVELS = 16 };
enum { HALO_SIDE = BRICK + 2, HALO_CELLS = HALO_SIDE * HALO_SIDE * HALO_SIDE };

struct brick {
    int place[3];    /* in bricks */
    int children[8]; /* in the next level, or -1 */
};

struct brick_level {
    LIST(struct brick) bricks;
    float (*values)[BRICK_CELLS]; /* x fastest */
};

struct brick_field {
    int finest;
    float outside; /* the value beyond the cube */
    struct brick_level levels[MAX_BRICK_LEVELS];
};

/* The brick's number in its level, or -1. */
int brick_find(const struct brick_field *field, int level, const int place[3]);

/* Adds it, and those above it, if the place is within the cube. */
void brick_add(struct brick_field *field, int level, const int place[3]);

/* Any block of a level's cells. A cell has the same value in every block. */
void brick_field_read(const struct brick_field *field, int level, const struct iso_block *block,
                      float *values);

/* The cells of the level above that a block is interpolated from, and that interpolation. */
struct iso_block block_above(const struct iso_block *block);
void block_from_above(const struct iso_block *block, const float *above, float *values);

/* Copies what the level's bricks hold of a block from `source`, and leaves the rest. */
void bricks_copy(const struct brick_field *field, int level, const float (*source)[BRICK_CELLS],
                 const struct iso_block *block, float *values);

/* True only if a block of the finest level is all of one sign. */
bool brick_field_is_uniform(const struct brick_field *field, const struct iso_block *block);

void brick_field_free(struct brick_field *field);
