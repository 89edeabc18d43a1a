/* Finding one picture inside another, by trying every place. */
#pragma once

#include "feature/padded_plane.h"

/* Normalised correlation, from -1 to 1, or the mean squared difference in levels. */
enum match_score { MATCH_NCC, MATCH_SSD };
extern const char *const match_score_names[];

/* Higher is better, whichever the score. It is its own inverse. */
static inline float match_merit(enum match_score score, float value)
{
    return score == MATCH_SSD ? 0 - value : value;
}

struct pattern {
    int width, height;
    int colors;      /* 3, or 1 for luma */
    double *weights; /* alpha, and 0 where unknown */
    double *values;  /* a plane for each colour, less its weighted mean */
    double means[3], total_weight;
    double energy; /* the weighted sum of the squares of the values */
    bool is_masked;
    struct padded_plane gray; /* unknown where it is mostly transparent */
};

/* Lasts for the frame. It is in colour if both pictures are, unless `gray`. Refuses a template
 * that does not fit the picture or that the score cannot use. */
struct pattern template_prepare(const struct image *image, const struct image_info *picture,
                                enum match_score score, bool gray);

/* Writes colour `c` of `count` pixels from (x, y) on, less the template's mean. Transparent pixels
 * are unknown. */
void template_load_run(float *out, const struct pattern *pattern, const struct source *picture,
                       int c, int x, int y, int count);

/* The score at each place for the template's first pixel. Unknowns count as the template's mean. */
struct source *template_scores(const struct pattern *pattern, struct source *picture,
                               enum match_score score);

struct template_match {
    double x, y; /* of the template's first pixel */
    float score; /* at the whole pixel, leaving unknowns out */
};

struct template_matches {
    struct template_match *items; /* best first; lasts for the frame */
    size_t count;
    float best_score; /* even if it missed the limit; NaN if there was no place */
};

/* Peaks that score `limit` or better, of which no two overlap by more than half both ways.
 * Keeps the picture's rows. */
struct template_matches template_find(const struct pattern *pattern, struct source *picture,
                                      enum match_score score, float limit, int max_count);

struct template_scoring {
    struct pattern pattern;
    enum match_score score;
};

/* Its inputs are each colour's correlation with the template, then each colour itself. With a
 * mask, the colours have been summed under it, and so have their squares, which come last. */
ISA_DECLARE(band_fn, template_score_band);
