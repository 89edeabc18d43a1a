/* Values that keyframes change over time, and the transforms made of them. */
#pragma once

#include "base/memory.h"
#include "math/affine.h"
#include "scene/fields.h"

enum interpolation { INTERPOLATE_LINEAR, INTERPOLATE_SMOOTH, INTERPOLATE_STEP };

enum { MAX_TRACK_WIDTH = 8 };

struct track {
    size_t count; /* at least 1 */
    struct track_key {
        double frame, values[MAX_TRACK_WIDTH];
    } * keys;
    enum interpolation interpolation;
};

/* Reads a value from an object or from one of its keyframes. False if it is not there. */
typedef bool track_reader(const struct field *object, const char *key, double *values);
track_reader read_vector, read_color;

/* In the object itself, or in any of its keyframes. */
bool has_anywhere(const struct field *object, const char *key);

/* Checks the object's "keyframes", which may hold `keys`. Returns the last one's frame, or 0. */
double check_keyframes(const struct field *object, const char *const *keys);

/* From the keyframes that have the key, or else the object's own value, or else the fallback. */
struct track track_read(const struct field *object, const char *key, track_reader *read,
                        struct track_key fallback);

/* Before the first key and after the last, the value holds. */
struct track_key track_at(const struct track *track, double frame);

/* The key at or before `frame`, and how far `frame` lies towards the next. */
size_t track_locate(const struct track *track, double frame, double *share);

#define TRANSFORM_KEYS "translate", "rotate", "quaternion", "scale"

/* Scales, then turns, then moves. */
struct motion {
    struct track translate, rotate, scale;
};

struct motion motion_read(const struct field *object);
struct affine motion_transform(const struct motion *motion, double frame);
void motion_free(struct motion *motion);

/* An object's transform keys, or its "matrix", without keyframes. */
struct affine transform_read(const struct field *object);
