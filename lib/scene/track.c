#include "scene/track.h"

#include "math/quaternion.h"

enum { LAST_FRAME = 100000000 };

/* A rotation's values: its quaternion, then the angles that it came from, if it did. */
enum { ANGLES = 4, HAS_ANGLES = 7 };

static const char *const interpolation_names[] = { "linear", "smooth", "step", NULL };

bool read_vector(const struct field *object, const char *key, double *values)
{
    return field_numbers(object, key, values, 3);
}

bool read_color(const struct field *object, const char *key, double *values)
{
    float color[3];
    bool given = field_color(object, key, color, 3);
    for (int c = 0; given && c < 3; c++)
        values[c] = color[c];
    return given;
}

bool has_anywhere(const struct field *object, const char *key)
{
    struct field list = field_at(object, "keyframes");
    bool found = field_has(object, key);
    for (size_t i = 0; !found && i < field_length(&list); i++) {
        struct field item = field_item(&list, i);
        found = field_has(&item, key);
    }
    return found;
}

double check_keyframes(const struct field *object, const char *const *keys)
{
    struct field list = field_at(object, "keyframes");
    double last = -1;
    field_only_with(object, "interpolation", list.value != NULL, "with \"keyframes\"");
    for (size_t i = 0; i < field_length(&list); i++) {
        struct field key = field_item(&list, i);
        field_check_keys(&key, keys);
        double frame = field_number(&key, "frame", 0, LAST_FRAME, -1);
        if (frame <= last)
            field_fail(&key, "needs a \"frame\"%s", i ? " later than the one before" : "");
        last = frame;
    }
    return fmax(last, 0);
}

struct track track_read(const struct field *object, const char *key, track_reader *read,
                        struct track_key fallback)
{
    struct field list = field_at(object, "keyframes");
    size_t length = field_length(&list);
    struct track track = {
        .keys = xcalloc(MAX(length, 1), sizeof *track.keys),
        .interpolation = field_choice(object, "interpolation", interpolation_names, 0),
    };
    read(object, key, fallback.values);
    for (size_t i = 0; i < length; i++) {
        struct field item = field_item(&list, i);
        track.keys[track.count].frame = field_number(&item, "frame", 0, LAST_FRAME, 0);
        track.count += read(&item, key, track.keys[track.count].values);
    }
    if (!track.count)
        track.keys[track.count++] = fallback;
    return track;
}

size_t track_locate(const struct track *track, double frame, double *share)
{
    size_t low = 0;
    for (size_t high = track->count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(track->keys[middle].frame <= frame ? &low : &high) = middle;
    }
    const struct track_key *key = &track->keys[low];
    bool holds =
        low + 1 == track->count || frame <= key->frame || track->interpolation == INTERPOLATE_STEP;
    *share = holds ? 0 : (frame - key->frame) / (key[1].frame - key->frame);
    return low;
}

/* Of a Catmull-Rom spline that starts and ends at rest. */
static double slope_at(const struct track *track, size_t index, int i)
{
    if (index == 0 || index + 1 == track->count)
        return 0;
    const struct track_key *before = &track->keys[index - 1], *after = &track->keys[index + 1];
    return (after->values[i] - before->values[i]) / (after->frame - before->frame);
}

struct track_key track_at(const struct track *track, double frame)
{
    double t;
    size_t index = track_locate(track, frame, &t);
    struct track_key key = track->keys[index];
    for (int i = 0; t > 0 && i < MAX_TRACK_WIDTH; i++) {
        const struct track_key *next = &track->keys[index + 1];
        double rise = next->values[i] - key.values[i], span = next->frame - key.frame;
        key.values[i] += t * rise;
        if (track->interpolation == INTERPOLATE_SMOOTH)
            key.values[i] += t * (1 - t) *
                             ((1 - t) * (slope_at(track, index, i) * span - rise) -
                              t * (slope_at(track, index + 1, i) * span - rise));
    }
    return key;
}

static bool read_scale(const struct field *object, const char *key, double *values)
{
    return field_spread(object, key, values, 3);
}

static bool read_rotation(const struct field *object, const char *key, double *values)
{
    field_only_with(object, "quaternion", !field_has(object, key), "without \"rotate\"");
    if (field_numbers(object, "quaternion", values, 4)) {
        struct field field = field_at(object, "quaternion");
        if (!(quaternion_normalize(values) > 0))
            field_fail(&field, "cannot be all zeros; no turn is [0, 0, 0, 1]");
        return true;
    }
    if (!field_numbers(object, key, values + ANGLES, 3))
        return false;
    double turn[3][3];
    rotation_by_angles(turn, values + ANGLES);
    quaternion_from_matrix(values, turn);
    values[HAS_ANGLES] = 1;
    return true;
}

struct motion motion_read(const struct field *object)
{
    return (struct motion){
        track_read(object, "translate", read_vector, (struct track_key){ 0 }),
        track_read(object, "rotate", read_rotation, (struct track_key){ 0, { 0, 0, 0, 1 } }),
        track_read(object, "scale", read_scale, (struct track_key){ 0, { 1, 1, 1 } }),
    };
}

/* Where just one angle changes, following it is the same as following the quaternions, but it can
 * also go the long way round, or round several times. */
static void rotation_at(double turn[3][3], const struct track *track, double frame)
{
    double share, quaternion[4];
    size_t index = track_locate(track, frame, &share);
    const double *from = track->keys[index].values, *to = track->keys[index + (share > 0)].values;
    int changes = 0;
    for (int i = ANGLES; i < ANGLES + 3; i++)
        changes += from[i] != to[i];
    if (from[HAS_ANGLES] != 0 && to[HAS_ANGLES] != 0 && changes <= 1) {
        double angles[3];
        for (int i = 0; i < 3; i++)
            angles[i] = from[ANGLES + i] + share * (to[ANGLES + i] - from[ANGLES + i]);
        rotation_by_angles(turn, angles);
        return;
    }
    quaternion_slerp(quaternion, from, to, share);
    quaternion_to_matrix(turn, quaternion);
}

struct affine motion_transform(const struct motion *motion, double frame)
{
    static const double THINNEST = 1e-9; /* for a scale of 0, so that there is an inverse */
    double turn[3][3];
    rotation_at(turn, &motion->rotate, frame);
    struct track_key scale = track_at(&motion->scale, frame);
    struct track_key shift = track_at(&motion->translate, frame);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            turn[i][j] *= scale.values[j] != 0 ? scale.values[j] : THINNEST;
    return affine_of(turn, shift.values);
}

void motion_free(struct motion *motion)
{
    free(motion->translate.keys);
    free(motion->rotate.keys);
    free(motion->scale.keys);
}

static struct affine matrix_read(const struct field *object)
{
    static const char *const others[] = { TRANSFORM_KEYS, "keyframes" };
    for (int i = 0; i < COUNT(others); i++)
        field_only_with(object, others[i], false, "without \"matrix\"; put it on a parent");
    struct field field = field_at(object, "matrix");
    size_t length = json_array_size(field.value);
    double rows[16] = { [15] = 1 };
    field_values(&field, rows, length == 3 || length == 12 ? 12 : 16);
    if (rows[12] != 0 || rows[13] != 0 || rows[14] != 0 || rows[15] != 1)
        field_fail(&field, "its last row must be 0, 0, 0, 1; is it transposed?");
    struct affine map;
    memcpy(map.m, rows, sizeof map.m);
    if (affine_determinant(&map) == 0)
        field_fail(&field, "it has no inverse");
    return map;
}

struct affine transform_read(const struct field *object)
{
    if (field_has(object, "matrix"))
        return matrix_read(object);
    struct motion motion = motion_read(object);
    struct affine map = motion_transform(&motion, 0);
    motion_free(&motion);
    return map;
}
