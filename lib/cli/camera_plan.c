#include "cli/camera_plan.h"

#include "geometry/camera_path.h"
#include "io/camera_json.h"
#include "scene/framing.h"
#include "scene/scene_ball.h"

enum { BOTH, LEFT, RIGHT };

static const double FILL = 0.94; /* of the view, by a ball around the model */

void add_key_at(struct camera_keys *keys, const double place[3])
{
    struct camera camera = camera_with_fov(1, 1, 90);
    camera_move_to(&camera, place);
    *LIST_ADD(keys->list) = camera;
}

static void write_camera(const struct camera_plan *plan, struct sink *sink,
                         const struct camera *camera)
{
    for (int which = LEFT; which <= (plan->baseline ? RIGHT : LEFT); which++) {
        if (plan->side != BOTH && plan->side != which)
            continue;
        struct camera eye =
            stereo_eye(camera, (which == LEFT ? -plan->baseline : plan->baseline) / 2,
                       isnan(plan->converge) ? INFINITY : plan->converge);
        eye.name = plan->baseline ? NULL : eye.name;
        camera_write(sink_output(sink), &eye);
        sink_end_frame(sink);
    }
}

static struct camera_path path_of(const struct camera_plan *plan, const struct camera_keys *keys)
{
    return (struct camera_path){ keys->list.items, (int)keys->list.count, plan->closed,
                                 !plan->interpolation };
}

void follow_cameras(struct camera_plan *plan, struct sink *sink)
{
    struct camera_reader reader = camera_open(plan->keys_path);
    for (struct camera camera; camera_next(&reader, &camera);) {
        if (plan->resizes)
            camera_resize(&camera, plan->size.width, plan->size.height);
        const char *fault =
            plan->eyes.list.count
                ? camera_key_fault(&camera, &plan->eyes.list.items[plan->eyes.list.count - 1])
                : NULL;
        if (fault)
            fail_at(reader.json.in->name, reader.json.object_line, "%s", fault);
        if (plan->interpolates)
            *LIST_ADD(plan->eyes.list) = camera;
        else
            write_camera(plan, sink, &camera);
    }
    struct camera_path path = path_of(plan, &plan->eyes);
    for (long i = 0, count = plan->frames || !plan->interpolates ? plan->frames
                                                                 : camera_path_frames(&path);
         i < count; i++) {
        struct camera camera = camera_on_path(&path, i, count);
        write_camera(plan, sink, &camera);
    }
}

void look_at_targets(struct camera_plan *plan, struct sink *sink, const char *model)
{
    struct scene *scene =
        model ? scene_load(model, &(struct scene_options){ .crease_angle = 40 }) : NULL;
    struct camera camera = camera_with_fov(plan->size.width, plan->size.height, plan->fov);
    double up[3], places[2][3] = { { 0 } }, *eye = places[0], *target = places[1];
    if (scene && !plan->targets.list.count)
        scene_middle(scene, target);
    if (!plan->targets.list.count)
        add_key_at(&plan->targets, target);
    camera_position(plan->targets.list.items, target);
    bool z_up = scene && scene->z_up;
    up_vector(z_up, plan->up_axis, up);
    if (!plan->eyes.list.count) {
        double radius = scene ? scene_radius(scene, target) : sqrt(3);
        double half_view = atan(MIN(plan->size.width, plan->size.height) / (2 * camera.K[0][0]));
        plan->distance =
            plan->distance ? plan->distance : (radius > 0 ? radius : 1) / sin(FILL * half_view);
        aim_view(&camera, z_up, (struct view){ plan->up_axis, plan->view[0], plan->view[1] });
        for (int i = 0; i < 3; i++)
            eye[i] = target[i] - plan->distance * camera.R[2][i];
        camera_move_to(&camera, eye);
        *LIST_ADD(plan->eyes.list) = camera;
    }
    bool is_aimed = plan->distance && plan->targets.list.count == 1;
    long count = plan->orbit    ? plan->orbit
                 : plan->frames ? plan->frames
                                : (long)MAX(plan->eyes.list.count, plan->targets.list.count);
    for (long i = 0; i < count; i++) {
        for (int k = 0; k < 2; k++) {
            struct camera_path path = path_of(plan, k ? &plan->targets : &plan->eyes);
            struct camera at = camera_on_path(&path, i, count);
            camera_position(&at, places[k]);
        }
        if (!is_aimed && !camera_look_at(&camera, eye, target, up))
            fail_usage("camera %ld would be at its target", i);
        struct camera turned = camera;
        camera_orbit(&turned, target, up,
                     plan->orbit ? plan->arc * (double)i /
                                       (double)MAX(count - (fmod(plan->arc, 360) != 0), 1)
                                 : 0);
        write_camera(plan, sink, &turned);
    }
    if (scene)
        scene_free(scene);
}
