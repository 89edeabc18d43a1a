/* Reflections of the scene itself. A flat part shows the view from the eye's mirror image, pixel
 * for pixel. A curved one looks up a cube map that is captured from its middle. */
#include "base/fail.h"
#include "raster/pipeline.h"

enum { MAX_MIRRORS = 16, MAX_CAPTURES = 32, CAPTURE_SIDE = 256 };

static bool reflects_scene(const struct renderer *renderer, const struct instance *instance,
                           int material)
{
    (void)instance;
    return renderer->materials[material].reflects && !renderer->looks[material].reflection_map;
}

/* Linear light on the whole of a view's window, kept until the frame ends. */
static const struct source *light_seen(const struct renderer *renderer,
                                       const struct projection *projection, const struct film *main,
                                       struct window region, const struct part *hidden, int bounces)
{
    struct film film = { .width = projection->width,
                         .height = projection->height,
                         .region = region,
                         .samples = main->samples,
                         .exposure = 1,
                         .depth = DEPTH_FLOAT,
                         .background = { [3] = 1 } };
    memcpy(film.background, renderer->backdrop, sizeof renderer->backdrop);
    struct view view = { 0 };
    struct source *light = view_picture(&view, renderer, projection, &film, hidden, bounces);
    source_load(light);
    view_free(&view);
    return light;
}

static struct projection face_view(const struct renderer *renderer, const double eye[3], int face)
{
    struct camera camera = cube_face_camera(face, eye, CAPTURE_SIDE);
    struct projection view = projection_of(&camera, &renderer->bounds);
    projection_warp(&view, (double[3][3]){ { -1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } });
    view.mirrored = true;
    return view;
}

static struct environment *capture(const struct renderer *renderer, const struct part *part)
{
    struct environment *cube = xcalloc(1, sizeof *cube);
    struct image_info info = picture_info(6 * CAPTURE_SIDE, CAPTURE_SIDE, 3, DEPTH_FLOAT);
    *cube = (struct environment){ { 1, 1, 1 }, image_alloc(&info), .layout = LAYOUT_CUBE };
    for (int i = 0; i < 3; i++)
        cube->to_map[i][i] = 1;
    double eye[3];
    bounds_center(eye, &part->bounds);
    for (int face = 0; face < 6; face++) {
        struct projection view = face_view(renderer, eye, face);
        const struct source *light =
            light_seen(renderer, &view, &(struct film){ .samples = 4 },
                       (struct window){ 0, 0, CAPTURE_SIDE, CAPTURE_SIDE }, part, 0);
        size_t bytes = row_bytes(&light->info);
        for (int y = 0; y < CAPTURE_SIDE; y++)
            memcpy((uint8_t *)image_row(&cube->map, y) + face * bytes, light->row[y], bytes);
    }
    return cube;
}

static int larger_first(const void *first, const void *second)
{
    const struct part *a = first, *b = second;
    double center[3],
        sizes[2] = { bounds_center(center, &a->bounds), bounds_center(center, &b->bounds) };
    if (sizes[0] != sizes[1])
        return sizes[0] > sizes[1] ? -1 : 1;
    return a->instance != b->instance ? (a->instance > b->instance ? 1 : -1)
                                      : a->material - b->material;
}

static void keep_largest(struct renderer *renderer)
{
    struct part *parts = renderer->reflectors.parts.items;
    size_t count = renderer->reflectors.parts.count, kept = 0;
    int room[2] = { MAX_CAPTURES, MAX_MIRRORS };
    if (!parts)
        return;
    qsort(parts, count, sizeof *parts, larger_first);
    for (size_t i = 0; i < count; i++) {
        parts[i].is_flat |= renderer->looks[parts[i].material].planar_mirror;
        if (room[parts[i].is_flat]-- > 0)
            parts[kept++] = parts[i];
    }
    if (kept < count)
        WARN_ONCE("only the largest %d flat and %d curved mirrors show the scene; the other %zu "
                  "show the environment",
                  MAX_MIRRORS, MAX_CAPTURES, count - kept);
    renderer->reflectors.parts.count = kept;
}

void find_reflectors(struct renderer *renderer)
{
    const struct shot *shot = renderer->shot;
    struct part *parts = renderer->reflectors.parts.items;
    if (renderer->reflectors.parts.count && renderer->is_still && renderer->is_lit_alike &&
        !renderer->settings.shadow_warp) {
        for (size_t i = 0; i < renderer->reflectors.parts.count; i++)
            parts[i].instance = &shot->instances[parts[i].instance_index];
        return;
    }
    free_reflections(renderer);
    int first;
    if (shot->instance_count == 1 && materials_of(shot->instances, &first) == 1)
        return; /* alone, it has nothing to show */
    find_parts(&renderer->reflectors, renderer, reflects_scene);
    keep_largest(renderer);
}

void capture_surroundings(struct renderer *renderer)
{
    struct part *parts = renderer->reflectors.parts.items;
    for (size_t i = 0; i < renderer->reflectors.parts.count; i++)
        if (!parts[i].is_flat && !parts[i].surroundings)
            parts[i].surroundings = capture(renderer, &parts[i]);
}

static struct pixel_box window_of(const struct view *view, const struct part *part)
{
    struct pixel_box box = NO_BOX;
    for (size_t d = 0; d < view->pass.draws.count; d++) {
        const struct draw *draw = &view->pass.draws.items[d];
        for (uint32_t p = draw->first;
             draw->instance == part->instance && p < draw->first + draw->count; p++) {
            struct pixel_box own = material_at(draw, p) == part->material
                                       ? primitive_box(&view->pass, draw, p)
                                       : NO_BOX;
            box = is_empty(own) ? box : box_around(box, own);
        }
    }
    return box;
}

void render_mirrors(struct view *view, int bounces)
{
    const struct renderer *renderer = view->renderer;
    const struct projection *from = &view->pass.view;
    for (size_t i = 0; i < renderer->reflectors.parts.count; i++) {
        const struct part *part = &renderer->reflectors.parts.items[i];
        struct pixel_box box = part->is_flat ? window_of(view, part) : NO_BOX;
        if (is_empty(box))
            continue;
        double eye[4], plane[4], seen[4];
        eye_in_view(eye, from);
        plane_in_view(seen, from, part->plane);
        for (int k = 0; k < 4; k++)
            plane[k] = dot4(seen, eye) < 0 ? -part->plane[k] : part->plane[k];
        struct projection image = projection_mirrored(from, plane);
        struct window region = { box.left, box.top, box.right - box.left + 1,
                                 box.bottom - box.top + 1 };
        const struct source *light =
            light_seen(renderer, &image, &view->film, region, part, bounces - 1);
        *LIST_ADD(view->mirrors) = (struct mirror_image){ part, box, light };
    }
}

void free_reflections(struct renderer *renderer)
{
    for (size_t i = 0; i < renderer->reflectors.parts.count; i++) {
        struct environment *cube = renderer->reflectors.parts.items[i].surroundings;
        if (cube)
            image_free(&cube->map);
        free(cube);
    }
    free(renderer->reflectors.parts.items);
    renderer->reflectors = (struct part_list){ 0 };
}
