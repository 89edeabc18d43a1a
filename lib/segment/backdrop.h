/* The smooth background that objects lie on, however it is lit, and how far they stand out. */
#pragma once

#include "segment/segment.h"

enum { BACKDROP_CELLS = 16, WEAK = 1 };

struct backdrop {
    struct feature_image image;
    int tone;                           /* an enum object_tone */
    int across, down;                   /* cells, with values at their corners */
    float (*corners)[MAX_FEATURES + 1]; /* after the features, the gain for what is darker */
    float threshold;                    /* of scores, between background and objects */
    float weak_threshold;               /* a lower one, or 0 */
    int usual_tone;                     /* that nearly all objects have, or else `tone` */
    bool has_faint;                     /* whether more than a trace lies just past the threshold */
    bool is_plain;                      /* one colour and one threshold */
    float object_score, noise;          /* a usual object's, and that of noise alone */
};

/* It loads the image. */
struct backdrop backdrop_fit(const struct feature_image *image, enum object_tone tone);

/* One colour, which all that is further than `threshold` stands out from. */
struct backdrop backdrop_plain(const struct feature_image *image, const float *color,
                               float threshold);

struct backdrop_sample {
    int x, y;
    bool on_rim;
    const float *features;
};

/* `scores` has room for whole vectors. */
void backdrop_score_samples(float *scores, const struct backdrop *backdrop,
                            const struct backdrop_sample *samples, int count);

/* How many pixels of a run in row y score above `level`. */
int backdrop_count_above(const struct backdrop *backdrop, struct run run, int y, float level);

/* A mask of the pixels whose score is past the threshold, or with `inverse` is within it.
 * Those past only the weak one are WEAK. */
struct source *backdrop_mask(const struct backdrop *backdrop, bool inverse);

/* A one-channel image less the unevenness of its backdrop, as features. */
struct source *backdrop_removed(const struct backdrop *backdrop);

/* Scores of `count` pixels against a colour that starts at `first` and changes by `slope`. */
typedef void score_run_fn(float *scores, const float *features, size_t stride, int count,
                          const struct backdrop *backdrop, const float *first, const float *slope);
ISA_DECLARE(score_run_fn, score_run);

/* The same for grey bytes, straight to what backdrop_mask makes of them. */
typedef void mask_gray_bytes_fn(uint8_t *out, const uint8_t *in, int count,
                                const struct backdrop *backdrop, const float *first,
                                const float *slope, bool inverse);
ISA_DECLARE(mask_gray_bytes_fn, mask_gray_bytes);

/* out = 255 where a value is above the level, or with `inverse` is not; NaN gives 0. */
typedef void mask_above_fn(uint8_t *out, const float *values, int count, float level, bool inverse);
ISA_DECLARE(mask_above_fn, mask_above);
