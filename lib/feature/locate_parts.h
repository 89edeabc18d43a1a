/* Private to locate.h. */
#pragma once

#include "feature/fit.h"
#include "feature/locate.h"
#include "feature/nearest.h"

enum { SLANTED_VIEWS = 5, LEAST_WITNESSES = 6, MOST_CELLS = 24 };

struct described_points {
    struct feature *points;
    struct packed_descriptors descriptors;
};

/* Takes over the set. */
struct described_points describe_points(struct feature_set set);
void described_points_free(struct described_points *described);

struct object_view {
    struct described_points described;
    double from_object[3][3], to_object[3][3]; /* affine */
};

/* Its coordinates are those of its picture, reduced if that is large. */
struct known_object {
    char *label;
    int kind, width, height;
    struct object_view views[1 + SLANTED_VIEWS];
    struct image likeness; /* small grey floats, unknown where the picture is clear */
};

/* A point of the object and one of the scene, with the linear map that their sizes and angles
 * imply between their surroundings. */
struct clue {
    struct point_pair pair;
    float linear[2][2], inverse[2][2];
    float ratio;
    bool tried, used; /* as part of any pose, and of one that was accepted */
};

struct clues {
    struct clue *items; /* clearest first */
    size_t count, capacity;
};

struct object_pose {
    double matrix[3][3];    /* from the object to the scene */
    LIST(uint32_t) support; /* the clues that agree */
};

/* False if too few clues agree with this one. Otherwise the caller frees the support. */
bool grow_pose(struct object_pose *pose, const struct known_object *object, struct clues *clues,
               size_t first, uint64_t seed);

/* The outer corners of the object's picture in the scene. False if no camera could see it so. */
bool pose_corners(double corners[4][2], const double matrix[3][3],
                  const struct known_object *object);

/* Which cells of a grid over the object look the same in the scene. */
struct resemblance {
    int columns, rows;
    bool seen[MOST_CELLS][MOST_CELLS];
    double share; /* of the cells that have detail */
};

/* `scene` is loaded grey floats. */
struct resemblance compare_with_scene(const struct known_object *object, struct source *scene,
                                      const double matrix[3][3]);
