/* Maximally stable extremal regions, after Matas, Chum, Urban and Pajdla. */
#pragma once

#include "feature/padded_plane.h"

enum polarity { POLARITY_BOTH, POLARITY_DARK, POLARITY_BRIGHT };
extern const char *const polarity_names[];

struct mser_settings {
    enum polarity polarity;
    double delta;         /* a step of the threshold, as a part of the picture's range */
    double max_variation; /* growth in area over that step, as a part of the area */
    double min_diversity; /* nested regions differ by this part of the larger */
    double min_area, max_area;
    int max_count;
};

/* The ellipse has the region's centroid and second moments. */
struct stable_region {
    float x, y, major, minor, angle; /* semi-axes, and radians anticlockwise from 0 to pi */
    float variation;
    float margin; /* how far the threshold can move before the area grows by max_variation */
    uint32_t area;
    bool bright;
};

struct stable_regions {
    struct stable_region *items; /* widest margin first; lasts for the frame */
    size_t count;
};

struct stable_regions find_stable_regions(const struct padded_plane *plane,
                                          const struct mser_settings *settings);
