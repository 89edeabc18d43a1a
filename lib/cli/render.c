#include "base/first_frame.h"
#include "cli/render_parts.h"
#include "scene/lens_view.h"

static const struct render_options *const options = &render_options;

static struct {
    struct sink pictures, cameras, aovs[AOV_COUNT];
    bool has_aovs;
} outputs;

struct job {
    const struct render_tool *tool;
    struct scene *scene;
    void *renderer;
    struct camera_feed feed;
    /* Occlusion looks at the next frame's hits, which that frame then takes over. */
    struct hit_map map, next_map;
    long next_map_frame;
    struct lens_view lens;
};

const struct sink *render_sink(void)
{
    return &outputs.pictures;
}

/* Numbered files take their frame's own number, so that parts of an animation never collide. */
static struct sink *at_frame(struct sink *sink, long frame)
{
    if (options->picks_frames && !sink->out)
        sink->frame = frame - first_frame();
    return sink;
}

static bool is_same_window(struct window a, struct window b)
{
    return a.x == b.x && a.y == b.y && a.width == b.width && a.height == b.height;
}

/* Whether the renderer must go by way of a pinhole, for which `lens` is then ready. */
static bool needs_pinhole(struct job *job, const struct shot *shot)
{
    if (job->tool->traces_rays || !camera_distorts(&shot->camera))
        return false;
    if (!lens_view_update(&job->lens, &shot->camera, job->tool->max_side))
        fail("frame %ld: the camera's lens distortion is too strong to rasterise; use raytrace",
             shot->frame);
    return true;
}

static struct source *picture_of(struct job *job, const struct shot *shot, const struct film *film)
{
    if (!needs_pinhole(job, shot))
        return job->tool->picture(job->renderer, shot, film);
    struct source *pinhole = job->tool->picture(job->renderer, lens_view_shot(&job->lens, shot),
                                                lens_view_film(&job->lens, film));
    return lens_view_picture(&job->lens, pinhole, film);
}

static void find_hits(struct job *job, const struct shot *shot, struct window window,
                      struct hit_map *map)
{
    if (!is_same_window(map->window, window)) {
        hit_map_free(map);
        *map = hit_map_new(window);
    }
    if (needs_pinhole(job, shot))
        lens_view_hits(&job->lens, shot, map, job->tool->find_hits, job->renderer);
    else
        job->tool->find_hits(job->renderer, shot, map);
    frame_end();
}

static void write_aov(const struct truth *truth, enum aov aov)
{
    struct sink *sink = at_frame(&outputs.aovs[aov], truth->shot->frame);
    sink_image(sink, truth_source(truth, aov));
    frame_end();
    sink_end_frame(sink);
}

static void write_truth(struct job *job, const struct shot *shot, struct window region,
                        bool has_next)
{
    if (job->next_map_frame == shot->frame && is_same_window(job->next_map.window, region)) {
        struct hit_map spare = job->map;
        job->map = job->next_map;
        job->next_map = spare;
    } else {
        find_hits(job, shot, region, &job->map);
    }
    struct truth truth = { .shot = shot, .map = &job->map, .next_map = &job->next_map };
    if (options->aov_paths[AOV_DISPARITY])
        truth.partner = camera_feed_partner(&job->feed, shot->frame, &shot->camera);
    for (int aov = 0; aov < AOV_COUNT; aov++)
        if (options->aov_paths[aov] && aov != AOV_OCCLUSION && (has_next || aov != AOV_FLOW))
            write_aov(&truth, aov);
    if (!options->aov_paths[AOV_OCCLUSION] || !has_next)
        return;
    struct shot next = shot_new(job->scene, shot->frame + 1, &shot->next_camera, NULL);
    find_hits(job, &next, (struct window){ 0, 0, next.camera.width, next.camera.height },
              &job->next_map);
    job->next_map_frame = next.frame;
    truth.next_shot = &next;
    write_aov(&truth, AOV_OCCLUSION);
    shot_free(&next);
}

/* Black may be the right answer in a measurement, a part of a picture or one frame of many. */
static void check_light(const struct job *job, const struct film *film, long frame)
{
    static const char cause[] = "no light reaches what the camera sees; check where lights stand "
                                "and point, and that glowing faces turn their anticlockwise side";
    if (!job->tool->darkness || film->depth == DEPTH_FLOAT || cli_given(&options->region))
        return;
    enum darkness darkness = job->tool->darkness(job->renderer);
    bool is_alone = job->scene->frame_count == 1 && !options->camera_path && !outputs.has_aovs;
    if (darkness == DARKNESS_TOTAL && is_alone)
        fail_no_answer("%s: %s to it", job->scene->name, cause);
    if (darkness != DARKNESS_NONE)
        WARN_ONCE("frame %ld: %s to it", frame, cause);
}

/* An empty view may be right for a camera that was given, or for one frame of many. */
static void check_view(struct job *job, long frame)
{
    static const char cause[] =
        "nothing shows from here: its faces are edge on, culled or too small; try another --view";
    if (!job->tool->saw_anything || !job->scene->instances.count || cli_given(&options->region) ||
        job->tool->saw_anything(job->renderer))
        return;
    bool is_framed = !options->camera_path && !job->feed.rig;
    if (is_framed && job->scene->frame_count == 1 && !job->scene->shows_environment)
        fail_no_answer("%s: %s", job->scene->name, cause);
    if (is_framed)
        WARN_ONCE("%s: frame %ld: %s", job->scene->name, frame, cause);
    else
        WARN_ONCE("frame %ld: the camera does not see the %s; cameras look along +z", frame,
                  job->scene->is_bare_mesh ? "mesh" : "objects");
}

/* The next camera is awaited only if it is needed, so that cameras may come down a live pipe. */
static void render_one(struct job *job, long frame, const struct camera *camera)
{
    struct camera next;
    bool compares = options->aov_paths[AOV_FLOW] || options->aov_paths[AOV_OCCLUSION];
    bool has_next =
        (compares || camera->shutter > 0) && camera_feed_at(&job->feed, frame + 1, &next);
    if (compares && !has_next && frame == 0)
        fail_usage("flow and occlusion lead to the next frame, and %s has one frame; give it "
                   "keyframes, or "
                   "several cameras",
                   job->scene->name);
    if (options->aov_paths[AOV_DISPARITY])
        camera_feed_partner(&job->feed, frame, camera); /* to fail before any work */
    struct shot shot = shot_new(job->scene, frame, camera, has_next ? &next : NULL);
    if (job->feed.rig && camera->shutter > 0)
        shot.closing_camera =
            camera_rig_at(job->feed.rig, (double)frame + shutter_delay(camera), job->feed.lens);
    struct film film = render_film(camera, frame, outputs.pictures.format);
    at_frame(&outputs.pictures, frame);
    struct source *picture = picture_of(job, &shot, &film);
    check_light(job, &film, frame);
    sink_image(&outputs.pictures, picture);
    frame_end();
    check_view(job, frame);
    sink_end_frame(&outputs.pictures);
    if (outputs.has_aovs)
        write_truth(job, &shot, film.region, has_next);
    if (options->camera_out_path) {
        camera_write(sink_output(at_frame(&outputs.cameras, frame)), camera);
        sink_end_frame(&outputs.cameras);
    }
    shot_free(&shot);
}

static void override_materials(struct scene *scene)
{
    for (size_t m = 0; m < scene->materials.count; m++) {
        struct scene_material *material = &scene->materials.items[m];
        if (options->shading >= 0)
            material->shading = options->shading;
        if (options->unlit) {
            material->model = MODEL_UNLIT;
            memset(material->reflect, 0, sizeof material->reflect);
        }
        for (int i = 0; options->texture_filter >= 0 && i < MAP_SLOTS + material->layer_count;
             i++) {
            struct layer *layer =
                i < MAP_SLOTS ? material->maps[i] : &material->layers[i - MAP_SLOTS];
            if (layer && i != MAP_LIGHT)
                layer->filter = options->texture_filter;
        }
    }
}

static void render_scene(const struct render_tool *tool, const char *path, bool alone)
{
    struct scene *scene =
        scene_load(path, &(struct scene_options){ .crease_angle = options->crease,
                                                  .needs_textures = true,
                                                  .ignores_emitters = !tool->traces_rays });
    cli_only_with(&options->crease,
                  !alone || !scene->is_bare_mesh ||
                      scene->geometries.items[0]->kind == GEOMETRY_MESH,
                  "to meshes with faces");
    render_apply_settings(scene);
    override_materials(scene);
    scene->shows_environment &= !render_given(options->background);
    struct job job = {
        .tool = tool, .scene = scene, .feed = camera_feed_begin(tool, scene), .next_map_frame = -1
    };
    job.renderer = tool->begin(scene);
    int64_t frame = options->frames.first;
    for (struct camera camera;
         frame <= options->frames.last && camera_feed_at(&job.feed, frame, &camera);
         frame += options->frames.step)
        render_one(&job, frame, &camera);
    if (frame == options->frames.first)
        fail("there is no frame %lld: the last is %ld", (long long)frame,
             (job.feed.count > 1 ? job.feed.count : scene->frame_count) - 1);
    tool->end(job.renderer);
    camera_feed_end(&job.feed);
    hit_map_free(&job.map);
    hit_map_free(&job.next_map);
    lens_view_free(&job.lens);
    render_undo_settings();
    scene_free(scene);
}

int render_main(const struct render_tool *tool, int argc, char **argv)
{
    struct cli cli = render_parse(tool, argc, argv);
    outputs.pictures = cli_sink(&cli);
    if (options->camera_out_path)
        outputs.cameras = sink_open(options->camera_out_path, FORMAT_JSON);
    for (int aov = 0; aov < AOV_COUNT; aov++) {
        if (options->aov_paths[aov])
            outputs.aovs[aov] = sink_open(options->aov_paths[aov], FORMAT_DEFAULT);
        outputs.has_aovs |= options->aov_paths[aov] != NULL;
    }
    for (int i = 0; i < MAX(cli.operand_count, 1); i++)
        render_scene(tool, cli.operand_count ? cli.operands[i] : "-", cli.operand_count <= 1);
    for (int aov = 0; aov < AOV_COUNT; aov++)
        sink_close(&outputs.aovs[aov]);
    sink_close(&outputs.cameras);
    sink_close(&outputs.pictures);
    return STATUS_DONE;
}
