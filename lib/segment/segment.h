/* The ways to segment an image. Each gives a mask or a label map, and has a file of its own. */
#pragma once

#include "segment/features.h"

enum segment_method {
    SEGMENT_MERGE,
    SEGMENT_THRESHOLD,
    SEGMENT_KMEANS,
    SEGMENT_GROW,
    SEGMENT_WATERSHED,
    SEGMENT_SUPERPIXEL,
    SEGMENT_SNAKE,
    SEGMENT_LEVELSET,
    SEGMENT_GRAPHCUT,
    SEGMENT_SEMANTIC
};

/* What merging compares, and what moves a level set. */
enum segment_by { BY_DEFAULT, BY_MEANS, BY_CONTRAST };
enum object_tone { OBJECTS_ANY, OBJECTS_BRIGHT, OBJECTS_DARK };
enum lighting_kind { LIGHTING_AUTO, LIGHTING_EVEN, LIGHTING_UNEVEN };

struct box {
    int x, y, width, height;
};

/* NaN, or a count of 0, leaves a choice to the method. The ints hold the enums above. */
struct segment_job {
    int method, feature_kind, by, objects, lighting;
    int regions, classes, neighbors, seed;
    double sigma, threshold, min_area, position, smoothness, means[2];
    bool inflate, strengths;

    struct source *picture;
    struct box box;                          /* inside the picture; a width of 0 is none */
    const struct runs *markers, *background; /* or NULL */
    struct source *scores;                   /* a channel for each class */

    bool wants_energies;
    LIST(double) energies; /* at the start and after each step */
};

#define SEGMENT_DEFAULTS                                                              \
    .neighbors = 8, .sigma = NAN, .threshold = NAN, .min_area = NAN, .position = NAN, \
    .smoothness = 1, .means = { NAN, NAN }

/* By the job's method, with 0 where the picture is clear or unknown. */
struct source *segment(struct segment_job *job);

typedef struct source *segment_fn(struct segment_job *job);
segment_fn segment_merge, segment_threshold, segment_kmeans, segment_grow, segment_watershed,
    segment_superpixel, segment_snake, segment_levelset, segment_graphcut, segment_semantic;

/* For the methods. */

struct features job_features(const struct segment_job *job);

/* The same unloaded, where colours stay RGB unless the job asks for more. */
struct feature_image job_plain_features(const struct segment_job *job);

/* A mask of the markers, or else of the box, or else of the whole picture. */
struct runs job_start(const struct segment_job *job);

static inline void note_energy(struct segment_job *job, double energy)
{
    if (job->wants_energies)
        *LIST_ADD(job->energies) = energy;
}
