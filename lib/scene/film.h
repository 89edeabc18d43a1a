/* From samples of light to stored pixels. Everything goes by a pixel's place in the whole picture,
 * so a region has the same bytes as that part of a full run. */
#pragma once

#include "image/source.h"

enum sample_pattern_kind { PATTERN_REGULAR, PATTERN_STOCHASTIC };
enum film_filter {
    FILM_BOX,
    FILM_TRIANGLE,
    FILM_GAUSSIAN,
    FILM_MITCHELL,
    FILM_CATMULL_ROM,
    FILM_SINC
};
extern const char *const sample_pattern_names[], *const film_filter_names[];

struct window {
    int x, y, width, height;
};

struct film {
    int width, height;    /* of the whole picture */
    struct window region; /* the part that is wanted */
    int samples;
    enum sample_pattern_kind pattern;
    enum film_filter filter;
    uint64_t key;   /* for random numbers, from the seed and the frame */
    float exposure; /* multiplies light */
    float gamma;    /* integers hold light^(1 / gamma); 0 is the sRGB curve */
    bool dither;
    int depth;           /* a maxval, or DEPTH_FLOAT for linear light */
    float background[4]; /* linear and straight; an alpha below 1 gives the picture that channel */
};

/* Whether any light reached the surfaces in view, and if not, whether something glowed. */
enum darkness { DARKNESS_NONE, DARKNESS_BUT_FOR_GLOW, DARKNESS_TOTAL };

/* The region's size, with 3 or 4 channels. */
struct image_info film_info(const struct film *film);

/* Where the samples of pixel (x, y) lie, each from 0 to 1 across and down it. No two share a row or
 * a column. A regular pattern is the same in every pixel. */
void film_sample_places(const struct film *film, int x, int y, float (*places)[2]);

/* Stores `count` pixels from (x, y) rightwards. `light` has film_info's channels, premultiplied,
 * with the background in it. It is spoiled, and must be followed by BUFFER_SLACK. */
void film_develop(const struct film *film, void *out, float *light, int x, int y, int count);

/* The same as a stage, for a float picture of the region's size. */
struct source *film_developed(const struct film *film, struct source *light);

/* A renderer that keeps its samples apart filters them so. The window is the region and the margin
 * that the filter needs, held to the picture. `samples` is that size, in floats, with each pixel's
 * samples in turn and film_info's channels in each. The result is light for film_developed. */
struct window film_sampled_window(const struct film *film);
struct source *film_reconstruct(const struct film *film, struct source *samples);

/* A renderer that draws samples at random draws them from the filter instead, an axis at a time:
 * a uniform number becomes an offset from the pixel's centre, and the sample's weight is multiplied
 * by *weight, whose mean is 1. Free the table when done. */
struct filter_table *film_filter_table(enum film_filter filter);
float film_filter_offset(const struct filter_table *table, float uniform, float *weight);
