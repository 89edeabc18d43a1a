/* Private to the composite files. */
#pragma once

#include "base/isa.h"
#include "filter/composite.h"

enum { COMPOSITE_BLOCK = 256 }; /* pixels; a layer has this many floats for each channel */

/* The result is front * (front_base + front_slope * back alpha) + back * (back_base + back_slope *
 * front alpha) + product * front * back, in premultiplied colour. Alpha follows the same rule. */
struct blend {
    float front_base, front_slope, back_base, back_slope, product;
};

enum curve { CURVE_NONE, CURVE_QUICK, CURVE_EXACT };

/* How an image's samples stand for premultiplied values. */
struct coding {
    enum curve curve;
    bool premultiplied;
};

/* A colour's strength is how far the screen's bright channels all exceed its dark ones. */
struct screen {
    float color[3]; /* in the values that are mixed */
    bool bright[3];
    float strength, tolerance;
};

struct compositing {
    struct composite_job job;
    struct blend blend;
    struct coding front, back, output;
    struct screen screen;
    float background[4]; /* straight, in the values that are mixed */
    bool copies_back;    /* where the front is transparent */
    bool copies_front;   /* where it is opaque */
    bool lays_bytes;     /* each run is a byte_overlay */
};

/* RGB or straight RGBA bytes over RGB bytes. `cover` multiplies the front's alpha. */
struct byte_overlay {
    uint8_t *out;
    const uint8_t *front, *back;
    const float *cover;
    size_t count;
    bool has_alpha, in_light;
};
typedef void byte_overlay_fn(const struct byte_overlay *run);
ISA_DECLARE(byte_overlay_fn, composite_bytes_over);

ISA_DECLARE(band_fn, composite_band);

/* `front` is an RGB picture. */
struct screen find_screen(struct source *front, const struct screen_key *key, enum curve curve);
