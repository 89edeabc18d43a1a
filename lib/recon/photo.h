/* What reconstruction keeps of a picture: its SIFT points, compactly. */
#pragma once

#include "feature/sift_descriptor.h"
#include "image/source.h"

struct keypoint {
    float x, y;
    float weight; /* 1 / how many pixels its place may be off, relative to a sharp point */
    uint8_t color[3];
};

struct photo {
    int width, height;
    double pixel; /* the size of the finest detail that was searched */
    struct keypoint *points;
    int point_count;
    uint8_t (*descriptors)[SIFT_LENGTH]; /* strongest first; a third of SIFT's usual size */
    int32_t *half_norms;
    int *owners; /* their points: one may have several directions */
    int descriptor_count;
};

struct photo photo_describe(struct source *picture, int most_points, bool coarse);
void photo_drop_descriptors(struct photo *photo);
void photo_free(struct photo *photo);

/* A pixel of a picture that is held whole, as sRGB bytes. */
void pixel_color(uint8_t color[3], const struct source *picture, int x, int y);

struct photo_matches {
    int (*pairs)[2]; /* points of the two photos, clearest first; the caller frees them */
    int count;
};

/* Among the `most` strongest descriptors of each. Any thread may call this. */
struct photo_matches photo_match(const struct photo *a, const struct photo *b, int most);
