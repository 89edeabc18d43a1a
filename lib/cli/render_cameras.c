/* Which camera sees each frame. */
#include "cli/render_parts.h"

static const struct render_options *const options = &render_options;

static void check_camera(const struct camera_feed *feed, const struct camera *camera)
{
    const char *file = feed->reading ? feed->reader.json.in->name : feed->scene->name;
    long line = feed->reading ? feed->reader.json.object_line : 0;
    if (MAX(camera->width, camera->height) > feed->tool->max_side)
        fail_at(file, line, "a picture of %dx%d is past the renderer's limit of %d a side",
                camera->width, camera->height, feed->tool->max_side);
    if (!feed->tool->traces_rays && (camera->aperture > 0 || camera->shutter > 0))
        WARN_ONCE("%s: depth of field and motion blur need raytrace; this picture is sharp", file);
}

static bool has_surface(const struct scene *scene)
{
    const struct mesh *mesh = scene->is_bare_mesh ? &scene->geometries.items[0]->mesh : NULL;
    return !mesh || !mesh->triangle_count || mesh_has_area(mesh);
}

struct camera_feed camera_feed_begin(const struct render_tool *tool, const struct scene *scene)
{
    struct camera_feed feed = { .tool = tool, .scene = scene };
    if (options->camera_path) {
        feed.reader = camera_open(options->camera_path);
        feed.reading = feed.reader.takes_parallel = true;
        return feed;
    }
    const struct camera_rig *rig = scene_camera(scene);
    bool sized = render_given(&options->size);
    feed.lens =
        (struct lens_choice){ sized ? options->size.width : 0, sized ? options->size.height : 0,
                              render_given(&options->fov) ? options->fov : 0,
                              render_given(&options->projection) ? options->projection : -1 };
    if (rig && rig->has_place && !cli_given(options->view) && !cli_given(&options->up)) {
        cli_only_with(&options->fov, !rig->calibrated,
                      "with --view, since the scene's camera is calibrated");
        cli_only_with(&options->projection, !rig->calibrated,
                      "with --view, since the scene's camera is calibrated");
        feed.rig = rig;
        return feed;
    }
    if (!has_surface(scene))
        fail_no_answer("%s: the mesh has no surface to show: its faces have no area", scene->name);
    struct camera_rig lens_only = rig && !rig->calibrated ? *rig : (struct camera_rig){ 0 };
    lens_only.has_place = false;
    feed.recent[0] = camera_rig_at(lens_only.file ? &lens_only : NULL, 0, feed.lens);
    cli_only_with(&options->fov, !feed.recent[0].parallel, "to a perspective view");
    frame_scene(&feed.recent[0], scene,
                (struct view){ options->up, options->view[0], options->view[1] });
    return feed;
}

static void read_next(struct camera_feed *feed)
{
    struct camera camera, *slot = &feed->recent[feed->count % COUNT(feed->recent)];
    feed->reading = camera_next(&feed->reader, &camera);
    if (!feed->reading) {
        if (feed->count > 1 && feed->scene->frame_count > 1 &&
            feed->count != feed->scene->frame_count)
            warning("%s has %ld frames, but there are %ld cameras; each camera takes one frame",
                    feed->scene->name, feed->scene->frame_count, feed->count);
        return;
    }
    if (cli_given(&options->size))
        camera_resize(&camera, options->size.width, options->size.height);
    check_camera(feed, &camera);
    free((char *)slot->name);
    camera.name = camera.name ? xprintf("%s", camera.name) : NULL;
    *slot = camera;
    feed->count++;
}

bool camera_feed_at(struct camera_feed *feed, long frame, struct camera *camera)
{
    while (feed->reading && feed->count <= frame)
        read_next(feed);
    if (frame < feed->count) {
        *camera = feed->recent[frame % COUNT(feed->recent)];
        return true;
    }
    if (feed->count > 1 || frame >= feed->scene->frame_count)
        return false;
    *camera = feed->rig ? camera_rig_at(feed->rig, (double)frame, feed->lens) : feed->recent[0];
    camera->name = NULL;
    camera->frame = feed->scene->frame_count > 1 ? frame : -1;
    check_camera(feed, camera);
    return true;
}

static bool are_rectified(const struct camera *a, const struct camera *b)
{
    double eye[3], offset[3],
        error = fabs(a->K[0][0] / b->K[0][0] - 1) + fabs(a->K[1][1] / b->K[1][1] - 1) +
                fabs(a->K[1][2] - b->K[1][2]) / a->K[1][1];
    camera_position(b, eye);
    for (int i = 0; i < 3; i++) {
        offset[i] = dot3(a->R[i], eye) + a->t[i];
        for (int j = 0; j < 3; j++)
            error += fabs(a->R[i][j] - b->R[i][j]);
    }
    return error + hypot(offset[1], offset[2]) / fabs(offset[0]) < 1e-4 && !b->parallel &&
           !camera_distorts(b);
}

struct camera camera_feed_partner(struct camera_feed *feed, long frame, const struct camera *camera)
{
    if (camera->parallel || camera_distorts(camera))
        fail("disparity needs perspective cameras with no distortion");
    struct camera partner = *camera;
    if (!isnan(options->baseline))
        partner.t[0] -= options->baseline;
    else if (!options->camera_path || !camera_feed_at(feed, frame ^ 1, &partner) || feed->count < 2)
        fail_usage("frame %ld has no second camera for its disparity; give --baseline, or cameras "
                   "in pairs",
                   frame);
    else if (!are_rectified(camera, &partner))
        fail("cameras %ld and %ld are not a rectified pair, so they have no disparity; use --aov "
             "flow",
             frame & ~1L, frame | 1);
    return partner;
}

void camera_feed_end(struct camera_feed *feed)
{
    if (feed->reading)
        camera_close(&feed->reader);
    for (int i = 0; i < COUNT(feed->recent); i++)
        free((char *)feed->recent[i].name);
}
