#include "scene/camera_rig.h"

#include "base/fail.h"
#include "io/camera_json.h"

enum { DEFAULT_WIDTH = 800, DEFAULT_HEIGHT = 600, DEFAULT_FOV = 30 };

const char *const projection_kind_names[] = { "perspective", "orthographic", "oblique", NULL };

#define AIMED_KEYS "eye", "target", "up", "fov", "view_height"
#define CALIBRATED_KEYS "K", "R", "t", "dist", "pose"
#define LENS_KEYS "aperture", "focus"
static const char *const camera_keys[] = {
    AIMED_KEYS, CALIBRATED_KEYS, LENS_KEYS, "width",     "height",        "projection", "oblique",
    "shutter",  "name",          "frame",   "keyframes", "interpolation", NULL
};
static const char *const aimed_keyframe_keys[] = { "frame", AIMED_KEYS, LENS_KEYS, NULL };
static const char *const calibrated_keyframe_keys[] = { "frame", CALIBRATED_KEYS, LENS_KEYS, NULL };

static bool read_fov(const struct field *object, const char *key, double *values)
{
    values[0] = field_number(object, key, 0.1, 170, values[0]);
    return field_has(object, key);
}

static bool read_length(const struct field *object, const char *key, double *values)
{
    values[0] = field_number(object, key, 0, INFINITY, values[0]);
    return field_has(object, key);
}

static bool read_frame(const struct field *object, const char *key, double *values)
{
    (void)values;
    return field_has(object, key);
}

/* Each keyframe is laid over the camera's own keys, to make a whole camera. */
static void read_calibrated(const struct field *field, struct camera_rig *rig)
{
    static const char *const aimed_keys[] = { AIMED_KEYS };
    for (int i = 0; i < COUNT(aimed_keys); i++)
        field_only_with(field, aimed_keys[i], false, "without \"K\" or \"pose\"");
    struct field list = field_at(field, "keyframes");
    rig->fov = track_read(field, "frame", read_frame, (struct track_key){ 0 });
    rig->calibrated = xcalloc(rig->fov.count, sizeof *rig->calibrated);
    for (size_t i = 0; i < rig->fov.count; i++) {
        struct field key = field_length(&list) ? field_item(&list, i) : *field;
        json_t *whole = json_copy(field->value);
        json_object_update(whole, key.value);
        json_object_del(whole, "frame");
        json_object_del(whole, "name");
        field_blame(&key);
        rig->calibrated[i] = camera_from_json(whole, NULL, 0);
        field_blame(NULL);
        json_decref(whole);
    }
}

static void read_aimed(const struct field *field, struct camera_rig *rig)
{
    static const char *const calibrated_keys[] = { CALIBRATED_KEYS };
    for (int i = 0; i < COUNT(calibrated_keys); i++)
        field_only_with(field, calibrated_keys[i], false, "with \"K\"");
    rig->eye = track_read(field, "eye", read_vector, (struct track_key){ 0, { NAN } });
    rig->has_place = !isnan(rig->eye.keys[0].values[0]);
    field_only_with(field, "target", rig->has_place, "with an \"eye\"");
    field_only_with(field, "up", rig->has_place, "with an \"eye\"");
    field_only_with(field, "view_height", rig->has_place && rig->lens.projection > 0,
                    "to an orthographic or oblique camera with an \"eye\"");
    rig->target = track_read(field, "target", read_vector, (struct track_key){ 0 });
    rig->up = track_read(field, "up", read_vector, (struct track_key){ 0 });
    rig->fov = track_read(field, "fov", read_fov, (struct track_key){ 0, { DEFAULT_FOV } });
    rig->view_height = track_read(field, "view_height", read_length, (struct track_key){ 0 });
}

struct camera_rig *camera_rig_read(const struct field *field, double *last_keyframe)
{
    field_check_keys(field, camera_keys);
    bool is_calibrated = has_anywhere(field, "K") || has_anywhere(field, "pose");
    double last =
        check_keyframes(field, is_calibrated ? calibrated_keyframe_keys : aimed_keyframe_keys);
    *last_keyframe = fmax(*last_keyframe, last);
    struct camera_rig *rig = xcalloc(1, sizeof *rig);
    rig->file = field->file;
    rig->has_place = true;
    rig->lens = (struct lens_choice){
        .width = field_integer(field, "width", 1, MAX_SIDE, 0),
        .height = field_integer(field, "height", 1, MAX_SIDE, 0),
        .projection = field_choice(field, "projection", projection_kind_names, 0),
    };
    if (!rig->lens.width != !rig->lens.height)
        field_fail(field, "needs both a \"width\" and a \"height\" in pixels, or neither");
    field_only_with(field, "oblique", rig->lens.projection == PROJECTION_OBLIQUE,
                    "where \"projection\" is \"oblique\"");
    rig->has_oblique = field_numbers(field, "oblique", rig->oblique, 2);
    rig->shutter = field_number(field, "shutter", 0, 1, 0);
    rig->aperture = track_read(field, "aperture", read_length, (struct track_key){ 0 });
    rig->focus = track_read(field, "focus", read_length, (struct track_key){ 0 });
    if (is_calibrated && rig->aperture.keys[0].values[0] > 0 && rig->focus.keys[0].values[0] == 0)
        field_fail(field, "needs a \"focus\" with its \"aperture\"");
    (is_calibrated ? read_calibrated : read_aimed)(field, rig);
    return rig;
}

void camera_rig_free(struct camera_rig *rig)
{
    if (!rig)
        return;
    struct track *tracks[] = { &rig->eye,         &rig->target,   &rig->up,   &rig->fov,
                               &rig->view_height, &rig->aperture, &rig->focus };
    for (int i = 0; i < COUNT(tracks); i++)
        free(tracks[i]->keys);
    free(rig->calibrated);
    free(rig);
}

static struct camera lens_at(const struct camera_rig *rig, double frame, struct lens_choice choice)
{
    struct lens_choice own = rig ? rig->lens : (struct lens_choice){ 0 };
    const struct lens_choice *size = choice.width ? &choice : &own;
    double fov = choice.fov > 0 ? choice.fov
                 : rig          ? track_at(&rig->fov, frame).values[0]
                                : DEFAULT_FOV;
    struct camera camera =
        camera_with_fov(size->width ? size->width : DEFAULT_WIDTH,
                        size->width ? size->height : DEFAULT_HEIGHT, CLAMP(fov, 0.1, 170));
    int projection = choice.projection >= 0 ? choice.projection : own.projection;
    camera.parallel = projection != PROJECTION_PERSPECTIVE;
    if (projection == PROJECTION_OBLIQUE)
        memcpy(camera.oblique, rig && rig->has_oblique ? rig->oblique : CABINET_OBLIQUE,
               sizeof camera.oblique);
    return camera;
}

/* Looking straight up or down with no "up" given, the top of the picture is towards -z. A parallel
 * view shows the target's plane as the perspective one would, and slants about that plane. */
static void aim(struct camera *camera, const struct camera_rig *rig, double frame)
{
    struct track_key eye = track_at(&rig->eye, frame), target = track_at(&rig->target, frame);
    struct track_key up = track_at(&rig->up, frame);
    double forward[3];
    for (int i = 0; i < 3; i++)
        forward[i] = target.values[i] - eye.values[i];
    double distance = sqrt(dot3(forward, forward));
    bool aimed = dot3(up.values, up.values) > 0
                     ? camera_aim(camera, forward, up.values)
                     : camera_aim(camera, forward, (double[]){ 0, 1, 0 }) ||
                           camera_aim(camera, forward, (double[]){ 0, 0, -1 });
    if (!aimed)
        fail_at(rig->file, 0, "camera: at frame %g, %s", frame,
                distance > 0 ? "\"up\" lies along the line of sight"
                             : "the \"eye\" is at the \"target\"");
    camera_move_to(camera, eye.values);
    camera->focus = distance;
    double view_height = track_at(&rig->view_height, frame).values[0];
    for (int i = 0; camera->parallel && i < 2; i++) {
        camera->K[i][i] =
            view_height > 0 ? camera->height / view_height : camera->K[i][i] / distance;
        camera->K[i][2] -= camera->K[i][i] * camera->oblique[i] * distance;
    }
}

struct camera camera_rig_at(const struct camera_rig *rig, double frame, struct lens_choice choice)
{
    if (!rig)
        return lens_at(rig, frame, choice);
    struct camera camera;
    if (rig->calibrated) {
        double share;
        const struct camera *key = &rig->calibrated[track_locate(&rig->fov, frame, &share)];
        camera = camera_between(key, key + (share > 0), share);
        if (choice.width)
            camera_resize(&camera, choice.width, choice.height);
    } else {
        camera = lens_at(rig, frame, choice);
        if (rig->has_place)
            aim(&camera, rig, frame);
    }
    double focus = track_at(&rig->focus, frame).values[0];
    camera.focus = focus > 0 ? focus : camera.focus;
    camera.aperture = fmax(track_at(&rig->aperture, frame).values[0], 0);
    camera.shutter = rig->shutter;
    return camera;
}
