#include "filter/crop.h"
#include "raster/shadow.h"

const char *const visibility_names[] = { "z-buffer", "w-buffer", "bsp", NULL };
const char *const shadow_names[] = { "none", "map", "z-fail", "z-pass", "planar", NULL };
const char *const transparency_names[] = { "peel", "bsp", "sorted", "convex", "stipple", NULL };

static bool is_black(const float color[3])
{
    return !(color[0] > 0 || color[1] > 0 || color[2] > 0);
}

static struct material_facts facts_of(const struct scene_material *material, int transparency)
{
    struct scene_material opaque = *material;
    opaque.opacity = 1;
    bool has_holes = material->alpha_cutoff > 0 || transparency == TRANSPARENCY_STIPPLE;
    return (struct material_facts){
        .treatment = !material_has_alpha(material) ? SOLID
                     : has_holes                   ? HOLED
                                                   : CLEAR,
        .alpha_varies = material_has_alpha(&opaque) || material->alpha_cutoff > 0,
        .is_glossy = material->model != MODEL_LAMBERT && !is_black(material->specular),
        .reflects = !is_black(material->reflect),
        .lobe_edge = material->shininess > 0 ? exp2f(-36 / material->shininess) : -1,
        .uses = material_uses(material),
    };
}

/* A tinted veil. Its highlights are raised by as much as blending will lower them. */
static void imitate_glass(struct scene_material *material)
{
    const float *tint = material->transmit;
    float cover = 1 - 0.85F * MIN((tint[0] + tint[1] + tint[2]) / 3, 1);
    material->opacity *= cover;
    for (int c = 0; c < 3; c++) {
        material->diffuse[c] = tint[c] / 2;
        material->specular[c] /= cover;
    }
}

struct renderer *renderer_new(struct scene *scene, const struct render_settings *settings)
{
    struct renderer *renderer = xcalloc(1, sizeof *renderer);
    renderer->scene = scene;
    renderer->settings = *settings;
    renderer->frame = -1;
    renderer->materials = xcalloc(scene->materials.count + 1, sizeof *renderer->materials);
    renderer->looks = xcalloc(scene->materials.count + 1, sizeof *renderer->looks);
    for (size_t i = 0; i < scene->materials.count; i++) {
        struct scene_material *look = &renderer->looks[i];
        *look = scene->materials.items[i];
        if (look->model == MODEL_GLASS)
            imitate_glass(look);
        renderer->materials[i] = facts_of(look, settings->transparency);
        renderer->has_varying_alpha |= renderer->materials[i].alpha_varies;
    }
    for (size_t i = 0; i < scene->instances.count; i++) {
        struct geometry *geometry = scene->instances.items[i].geometry;
        geometry_mesh(geometry);
        renderer->has_endless_plane |= geometry->kind == GEOMETRY_PLANE;
    }
    return renderer;
}

void renderer_free(struct renderer *renderer)
{
    view_free(&renderer->view);
    free_shadows(renderer);
    free_reflections(renderer);
    bsp_free(renderer->opaque_tree);
    bsp_free(renderer->clear_tree);
    free(renderer->lamps.items);
    free(renderer->materials);
    free(renderer->looks);
    free(renderer);
}

unsigned treatments_of(const struct renderer *renderer, const struct instance *instance)
{
    unsigned all = 0;
    for (int first, m = materials_of(instance, &first); m-- > 0;)
        all |= treatment_of(renderer, instance, first + m);
    return all;
}

static void view_begin(struct view *view, const struct renderer *renderer,
                       const struct projection *projection, struct pixel_box window,
                       const struct sample_pattern *pattern, const struct part *hidden)
{
    view->renderer = renderer;
    view->treatments = 0;
    pass_begin(&view->pass, projection, window, pattern);
    for (size_t i = 0; i < renderer->shot->instance_count; i++) {
        const struct instance *instance = &renderer->shot->instances[i];
        const struct pipeline_state *state = instance->style.pipeline;
        struct draw *draw = pass_add(&view->pass, instance, NULL, NULL);
        if (!draw)
            continue;
        draw->cull = state && state->cull ? state->cull : renderer->settings.cull;
        if (hidden && hidden->instance == instance)
            draw->hidden_material = hidden->material;
        view->treatments |= treatments_of(renderer, instance);
    }
    pass_finish(&view->pass);
}

/* Bands lie where they do in the whole picture. */
static struct source *tiled_source(struct view *view, struct image_info info, struct window window)
{
    int above = window.y % TILE_HEIGHT;
    info.width = window.width;
    info.height = above + window.height;
    struct source *bands = source_new(&(struct stage){ .info = info,
                                                       .run = ISA_PICK(render_band),
                                                       .state = view,
                                                       .band_rows = TILE_HEIGHT,
                                                       .costly = true });
    return crop(bands, 0, above, window.width, window.height, EDGE_ZERO, NULL);
}

struct source *view_picture(struct view *view, const struct renderer *renderer,
                            const struct projection *projection, const struct film *film,
                            const struct part *hidden, int bounces)
{
    bool is_filtered = film->filter != FILM_BOX;
    struct window window = is_filtered ? film_sampled_window(film) : film->region;
    const struct environment *environment = renderer->scene->environment;
    bool shows_environment = environment && (hidden || renderer->scene->shows_environment);
    view->film = *film;
    view->saw_anything = false;
    view->window = window;
    view->shows_sky = shows_environment && environment->map.pixels;
    for (int c = 0; c < 4; c++) {
        float plain = film->background[3] * (c < 3 ? film->background[c] : 1);
        view->background[c] = !shows_environment ? plain
                              : c == 3           ? 1
                                                 : (float)!view->shows_sky * environment->color[c];
    }
    view->supersamples =
        renderer->settings.supersamples || is_filtered || film->pattern == PATTERN_STOCHASTIC;
    struct sample_pattern pattern = sample_pattern_of(&view->film);
    view_begin(view, renderer, projection, box_of_window(window), &pattern, hidden);
    order_view(view);
    add_stencil_shadows(view);
    view->mirrors.count = 0;
    if (bounces > 0)
        render_mirrors(view, bounces);
    struct image_info info = film_info(film);
    view->channels = info.channels;
    if (!is_filtered)
        return tiled_source(view, info, window);
    info = (struct image_info){ .channels = info.channels * film->samples,
                                .type = SAMPLE_FLOAT,
                                .maxval = 1,
                                .kind = KIND_DATA };
    return film_developed(film, film_reconstruct(film, tiled_source(view, info, window)));
}

void view_free(struct view *view)
{
    pass_free(&view->pass);
    for (size_t i = 0; i < view->stencils.count; i++)
        pass_free(&view->stencils.items[i].pass);
    free(view->stencils.items);
    free(view->mirrors.items);
    free(view->opaque_order.pieces.items);
    free(view->opaque_order.cuts);
    free(view->clear_order.pieces.items);
    free(view->clear_order.cuts);
}

static bool is_same_triple(const float a[3], const float b[3])
{
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

static void gather_lamps(struct renderer *renderer)
{
    const struct ambient *ambient = &renderer->shot->ambient_with_environment;
    size_t before = renderer->lamps.count;
    renderer->is_lit_alike = is_same_triple(ambient->sky, renderer->ambient.sky) &&
                             is_same_triple(ambient->ground, renderer->ambient.ground) &&
                             is_same_triple(ambient->up, renderer->ambient.up);
    renderer->ambient = *ambient;
    renderer->lamps.count = 0;
    for (int i = 0; i < renderer->shot->light_count; i++) {
        const struct scene_light *light = &renderer->shot->lights[i];
        bool is_area = light->type == LIGHT_AREA;
        for (int k = 0; k < (is_area ? light->points * light->points : 1); k++) {
            struct scene_light own = is_area ? area_light_point(light, k) : *light;
            struct lamp *lamp = LIST_ADD(renderer->lamps);
            renderer->is_lit_alike &= renderer->lamps.count <= before &&
                                      has_same_place(&lamp->light, &own) &&
                                      is_same_triple(lamp->light.color, own.color);
            *lamp = (struct lamp){ own, NULL, -1 };
        }
    }
}

static bool asks_for_maps(const struct shot *shot)
{
    for (int i = 0; i < shot->light_count; i++) {
        const struct shadow_settings *own = &shot->lights[i].shadow;
        if (own->map_size > 0 || own->bias >= 0 || own->softness >= 0)
            return true;
    }
    return false;
}

static void take_shot(struct renderer *renderer, const struct shot *shot)
{
    renderer->shot = shot;
    renderer->bounds = shot_bounds(shot);
}

static void update_tree(struct bsp_tree **tree, const struct renderer *renderer,
                        unsigned treatments)
{
    if (*tree && renderer->is_still)
        return;
    bsp_free(*tree);
    *tree = bsp_build(renderer, treatments);
}

struct source *render_picture(struct renderer *renderer, const struct shot *shot,
                              const struct film *film)
{
    const struct render_settings *settings = &renderer->settings;
    const struct environment *environment = renderer->scene->environment;
    take_shot(renderer, shot);
    renderer->is_still = !shot->moves;
    for (int c = 0; c < 3; c++)
        renderer->backdrop[c] =
            environment ? environment->color[c] : film->background[c] * film->background[3];
    gather_lamps(renderer);
    if (settings->shadows < 0)
        renderer->settings.shadows = asks_for_maps(shot) ? SHADOWS_MAP : SHADOWS_NONE;
    if (settings->visibility == VISIBILITY_BSP)
        update_tree(&renderer->opaque_tree, renderer, SOLID | HOLED);
    if (settings->transparency == TRANSPARENCY_BSP)
        update_tree(&renderer->clear_tree, renderer, CLEAR);
    if (settings->bounces)
        find_reflectors(renderer);
    if (settings->shadows)
        prepare_shadows(renderer);
    capture_surroundings(renderer);
    struct projection projection = projection_of(&shot->camera, &renderer->bounds);
    struct source *picture =
        view_picture(&renderer->view, renderer, &projection, film, NULL, settings->bounces);
    renderer->frame = shot->frame;
    renderer->instances = shot->instances;
    return picture;
}

static bool view_serves(const struct renderer *renderer, const struct projection *projection,
                        struct pixel_box window)
{
    const struct pass *pass = &renderer->view.pass;
    struct pixel_box common = box_within(window, pass->window);
    bool same = renderer->frame == renderer->shot->frame &&
                renderer->instances == renderer->shot->instances &&
                memcmp(&common, &window, sizeof window) == 0 &&
                projection->width == pass->view.width && projection->height == pass->view.height;
    for (int i = 0; i < 4 * ROWS; i++)
        same &= projection->rows[i / 4][i % 4] == pass->view.rows[i / 4][i % 4] &&
                projection->origin[i % 3] == pass->view.origin[i % 3];
    return same;
}

void render_hits(struct renderer *renderer, const struct shot *shot, struct hit_map *map)
{
    take_shot(renderer, shot);
    struct projection projection = projection_of(&shot->camera, &renderer->bounds);
    struct plane_job job = { &renderer->view, box_of_window(map->window), map->hits,
                             sample_pattern_for_hits(map) };
    if (map->places || !view_serves(renderer, &projection, job.window)) {
        view_begin(&renderer->view, renderer, &projection, job.window, &job.pattern, NULL);
        renderer->frame = -1;
    }
    scan_bands(job.window, ISA_PICK(find_hits_band), &job);
}

bool renderer_saw_anything(const struct renderer *renderer)
{
    return renderer->view.saw_anything;
}
