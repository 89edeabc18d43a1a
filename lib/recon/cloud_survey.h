/* What the neighbours of each point say of the surface there. Where noise is larger than the gaps
 * between points, neighbours come from a random share of them, so the cost a point is constant. */
#pragma once

#include "geometry/box_tree.h"
#include "geometry/cloud.h"

struct point_patch {
    float normal[3];  /* to either side */
    float radius;     /* of the neighbourhood */
    float area;       /* the point's share of the surface */
    float thickness;  /* of the neighbours about their plane, as a standard deviation */
    float roughness;  /* their variance across it, over the lesser along it */
    float offset;     /* of the point from that plane */
    uint32_t witness; /* a neighbour at middling distance */
};

enum { SURVEY_LINKS = 7 };

struct cloud_survey {
    struct point_patch *patches;
    uint32_t (*links)[SURVEY_LINKS]; /* neighbours, the nearest first */
    struct box_tree tree;            /* of all the points */
    size_t stride;                   /* one point in this many serves as a neighbour */
    float spacing, noise, radius;    /* medians: the root of area, thickness, and radius */
    float clump_spacing;             /* between clumps of nearly equal points, or else 0 */
};

/* `neighbors` is how many points each plane should span, or 0 to choose by the noise. */
struct cloud_survey survey_cloud(const struct mesh *cloud, int neighbors);

/* First puts the positions, normals and colours in an order that keeps neighbours in the cache.
 * Each clump becomes one point. */
struct cloud_survey survey_and_sort_cloud(struct mesh *cloud);
void survey_free(struct cloud_survey *survey);

/* For steps that must not be misled by outliers, but need not remove them all. */
enum { GROSS_SIGMAS = 5 };

/* Whether a point lies off its neighbours' surface by this many of their standard deviations,
 * or alone, or in a thin haze. */
bool survey_is_stray(const struct cloud_survey *survey, size_t point, double sigmas);
void survey_drop_strays(struct mesh *cloud, const struct cloud_survey *survey, double sigmas);

/* Replaces the normals by the survey's, turned alike and outwards, or towards a viewpoint. */
void orient_normals(struct mesh *cloud, const struct cloud_survey *survey, const double *viewpoint);
