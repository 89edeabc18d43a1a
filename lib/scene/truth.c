#include "base/fail.h"
#include "geometry/lens.h"
#include "image/samples.h"
#include "scene/truth_runs.h"

const char *const aov_names[] = { "depth",     "range",     "position", "normal",      "albedo",
                                  "uv",        "id",        "triangle", "barycentric", "flow",
                                  "occlusion", "disparity", NULL };

struct hit_map hit_map_new(struct window window)
{
    size_t count = (size_t)window.width * window.height;
    return (struct hit_map){ window, buffer_alloc(count * sizeof(struct pixel_hit)),
                             xmalloc(count * sizeof(struct exact_hit)), NULL };
}

void hit_map_free(struct hit_map *map)
{
    buffer_free(map->hits);
    free(map->exact);
    free(map->places);
    *map = (struct hit_map){ 0 };
}

struct plan {
    enum aov aov;
    struct sighting now, next;
    bool next_distorts;
    double to_partner[4][4], partner_side;
};

static void interpolate_uv(const struct surface *surface, int set, float uv[2])
{
    const struct geometry *geometry = surface->instance->geometry;
    const struct attribute *uvs = geometry_uvs(geometry, set);
    uv[0] = surface->exact ? surface->exact->uv[0] : NAN;
    uv[1] = surface->exact ? surface->exact->uv[1] : NAN;
    if (surface->corner_count != 3 || !uvs->count)
        return;
    const uint32_t *corners = attribute_corners(&geometry->mesh, uvs, surface->hit.primitive);
    if (corners[0] == NO_INDEX || corners[1] == NO_INDEX || corners[2] == NO_INDEX)
        return;
    double weights[3];
    surface_weights(surface, weights);
    for (size_t i = 0; i < 2; i++)
        uv[i] = (float)dot3(weights, (double[]){ uvs->values[(size_t)2 * corners[0] + i],
                                                 uvs->values[(size_t)2 * corners[1] + i],
                                                 uvs->values[(size_t)2 * corners[2] + i] });
}

/* An exact shape is followed along its tangent plane. */
static struct surface one_pixel_on(const struct surface *surface, const double pixel[2],
                                   struct exact_hit *exact)
{
    struct surface moved = *surface;
    surface_meet(&moved, pixel);
    if (!surface->exact)
        return moved;
    double normal[3] = { 0 }, offset[3];
    for (int j = 0; j < 3; j++) {
        offset[j] = surface->point[j] - moved.origin[j];
        for (int i = 0; i < 3; i++)
            normal[j] += surface->instance->to_world.m[i][j] * surface->exact->normal[i];
    }
    *exact = *surface->exact;
    exact->depth = (float)(dot3(normal, offset) / dot3(normal, moved.step));
    moved.exact = exact;
    surface_meet(&moved, pixel);
    enum geometry_kind kind = surface->instance->geometry->kind;
    if (kind < GEOMETRY_IMPLICIT)
        shape_uv(kind,
                 (float[]){ (float)moved.point[0], (float)moved.point[1], (float)moved.point[2] },
                 exact->uv);
    for (int i = 0; kind != GEOMETRY_PLANE && i < 2; i++) /* not the long way round a seam */
        exact->uv[i] = fabsf(exact->uv[i] - surface->exact->uv[i]) < 0.25F ? exact->uv[i]
                                                                           : surface->exact->uv[i];
    return moved;
}

/* False where the surface lacks coordinates that are used. */
static bool find_place(const struct surface *surface, const double pixel[2], unsigned uses,
                       struct texture_place *place)
{
    bool complete = true;
    for (int k = 0; k < 3; k++) {
        struct exact_hit exact;
        struct surface at =
            k ? one_pixel_on(surface, (double[]){ pixel[0] + (k == 1), pixel[1] + (k == 2) },
                             &exact)
              : *surface;
        for (int i = 0; i < 3; i++)
            place->position[k][i] = (float)(at.point[i] - (k ? surface->point[i] : 0));
        for (int set = 0; set < MAX_UV_SETS; set++) {
            if (!(uses >> set & 1))
                continue;
            interpolate_uv(&at, set, place->uv[set][k]);
            complete &= !isnan(place->uv[set][0][0]);
            for (int i = 0; k && i < 2; i++)
                place->uv[set][k][i] -= place->uv[set][0][i];
        }
    }
    return complete;
}

static void find_albedo(const struct surface *surface, const struct shot *shot, int x, int y,
                        float albedo[3])
{
    const struct mesh *mesh = &surface->instance->geometry->mesh;
    int index = surface->exact
                    ? surface->exact->material
                    : instance_material(surface->instance,
                                        surface->corner_count == 3 ? surface->hit.primitive : 0);
    const struct scene_material *material = &shot->scene->materials.items[index];
    float tint[3] = { 1, 1, 1 }, color[4];
    double weights[3], pixel[2] = { x, y };
    if (mesh->colors && !surface->exact) {
        surface_weights(surface, weights);
        for (int c = 0; c < 3; c++)
            tint[c] = (float)dot3(weights, (double[]){ mesh->colors[surface->vertices[0]][c],
                                                       mesh->colors[surface->vertices[1]][c],
                                                       mesh->colors[surface->vertices[2]][c] });
    }
    for (int c = 0; c < 3; c++)
        albedo[c] = material->diffuse[c] * tint[c];
    unsigned uses = material->layer_count ? material_uses(material) : 0;
    if (uses && camera_distorts(&shot->camera))
        lens_undistort(&shot->camera, pixel);
    struct texture_place place;
    if (uses && find_place(surface, pixel, uses, &place)) {
        material_color(material, &place, tint, color);
        memcpy(albedo, color, sizeof(float[3]));
    }
}

static void find_vector(const struct plan *plan, const struct surface *surface, double v[3])
{
    const struct shot *shot = plan->now.shot;
    double normal[3];
    if (plan->aov == AOV_POSITION) {
        affine_point(v, &surface->instance->to_world, surface->point);
    } else if (plan->aov == AOV_NORMAL) {
        size_t triangle = surface->corner_count == 3 ? surface->hit.primitive : 0;
        int material = instance_material(surface->instance, triangle);
        surface_normal(surface, shot->scene->materials.items[material].shading != SHADING_FLAT,
                       normal);
        apply3x3(v, shot->camera.R, normal);
    } else if (surface->corner_count) {
        surface_weights(surface, v);
    } else {
        v[0] = v[1] = v[2] = NAN;
    }
}

static double find_disparity(const struct plan *plan, const struct surface *surface, int x)
{
    double point[3];
    affine_point(point, &surface->instance->to_world, surface->point);
    const double(*P)[4] = plan->to_partner;
    return plan->partner_side * (x - (dot3(P[0], point) + P[0][3]) / (dot3(P[2], point) + P[2][3]));
}

static void measure(const struct plan *plan, const struct surface *surface, int x, int y,
                    float *out)
{
    double v[3];
    switch (plan->aov) {
    case AOV_DEPTH:
        out[0] = (float)surface->depth;
        break;
    case AOV_RANGE:
        affine_vector(v, &surface->instance->to_world, surface->step);
        out[0] = (float)(surface->depth * sqrt(dot3(v, v)));
        break;
    case AOV_ALBEDO:
        find_albedo(surface, plan->now.shot, x, y, out);
        break;
    case AOV_UV:
        interpolate_uv(surface, 0, out);
        out[2] = isnan(out[0]) ? NAN : 0;
        break;
    case AOV_FLOW:
        surface_next(surface, v);
        if (plan->next_distorts)
            lens_distort(&plan->now.shot->next_camera, v);
        out[0] = (float)(v[0] - x);
        out[1] = (float)(v[1] - y);
        break;
    case AOV_DISPARITY:
        out[0] = (float)find_disparity(plan, surface, x);
        break;
    default:
        find_vector(plan, surface, v);
        for (int i = 0; i < 3; i++)
            out[i] = (float)v[i];
    }
}

static void measure_pixels(const struct source *self, int row, struct span columns)
{
    const struct plan *plan = self->state;
    const struct window window = plan->now.map->window;
    size_t channels = self->info.channels;
    struct surface surface;
    surface.instance = NULL;
    for (int at = columns.begin; at < columns.end; at++) {
        float *out = (float *)self->row[row] + at * channels;
        if (surface_at(&surface, &plan->now, window.x + at, window.y + row))
            measure(plan, &surface, window.x + at, window.y + row, out);
        else
            for (size_t c = 0; c < channels; c++)
                out[c] = NAN;
    }
}

static void measure_band(const struct source *self, struct span rows)
{
    const struct plan *plan = self->state;
    bool is_flow = plan->aov == AOV_FLOW;
    if ((plan->aov == AOV_DEPTH || (is_flow && !plan->next_distorts)) && !plan->now.distorts)
        ISA_PICK(truth_rows)(self, rows, &plan->now, is_flow, measure_pixels);
    else
        for (int row = rows.begin; row < rows.end; row++)
            measure_pixels(self, row, (struct span){ 0, self->info.width });
}

static void occlusion_band(const struct source *self, struct span rows)
{
    const struct plan *plan = self->state;
    const struct window window = plan->now.map->window;
    struct surface surface = { 0 };
    for (int y = rows.begin; y < rows.end; y++)
        for (int x = 0; x < window.width; x++)
            self->row[y][x] = surface_at(&surface, &plan->now, window.x + x, window.y + y) &&
                                      is_hidden_next(&surface, &plan->next)
                                  ? UINT8_MAX
                                  : 0;
}

ALWAYS_INLINE void label_row(void *out, const struct pixel_hit *hits, int width,
                             const struct instance *instances, enum sample_type type)
{
    for (int x = 0; x < width; x++) {
        uint32_t label = hits[x].instance == NO_INSTANCE ? 0
                         : instances                     ? instances[hits[x].instance].id
                                                         : hits[x].primitive + 1;
        if (type == SAMPLE_U8)
            ((uint8_t *)out)[x] = (uint8_t)label;
        else if (type == SAMPLE_U16)
            ((uint16_t *)out)[x] = (uint16_t)label;
        else
            ((float *)out)[x] = (float)label;
    }
}

static void label_band(const struct source *self, struct span rows)
{
    const struct plan *plan = self->state;
    int width = self->info.width;
    for (int y = rows.begin; y < rows.end; y++)
        FOR_SAMPLE_TYPE(self->info.type, label_row, self->row[y],
                        plan->now.map->hits + (size_t)y * width, width,
                        plan->aov == AOV_ID ? plan->now.shot->instances : NULL);
}

/* By the scene and not by what is in view, so that all frames and regions agree. */
static int label_depth(const struct shot *shot, enum aov aov)
{
    size_t largest = 0;
    for (size_t i = 0; i < shot->instance_count; i++) {
        const struct geometry *geometry = shot->instances[i].geometry;
        bool names_vertices =
            geometry->kind == GEOMETRY_POINTS || shot->instances[i].style.draw == DRAW_POINTS;
        size_t primitives = names_vertices
                                ? geometry->mesh.vertex_count
                                : geometry->mesh.triangle_count + geometry->segment_count;
        largest = MAX(largest, aov == AOV_ID ? shot->instances[i].id : primitives);
    }
    if (largest > 1 << 24)
        fail("%s: labels hold up to 2^24 triangles of a mesh exactly, and one has %zu",
             shot->scene->name, largest);
    return largest > UINT16_MAX ? DEPTH_FLOAT : largest > UINT8_MAX ? UINT16_MAX : UINT8_MAX;
}

static void plan_disparity(struct plan *plan, const struct camera *camera,
                           const struct camera *partner)
{
    double eye[3];
    camera_position(partner, eye);
    camera_projection(partner, plan->to_partner);
    plan->partner_side = dot3(camera->R[0], eye) + camera->t[0] < 0 ? -1 : 1;
}

struct source *truth_source(const struct truth *truth, enum aov aov)
{
    static const int channels[AOV_COUNT] = { 1, 1, 3, 3, 3, 3, 1, 1, 3, 2, 1, 1 };
    struct plan plan = { .aov = aov,
                         .now = sighting_new(truth->shot, truth->map),
                         .next_distorts = camera_distorts(&truth->shot->next_camera) };
    struct stage stage = { .info = picture_info(truth->map->window.width, truth->map->window.height,
                                                channels[aov], DEPTH_FLOAT),
                           .run = measure_band };
    stage.info.alpha = false;
    stage.info.kind = aov == AOV_FLOW ? KIND_FLOW : KIND_DATA;
    if (aov == AOV_ID || aov == AOV_TRIANGLE) {
        stage.info = with_depth(stage.info, label_depth(truth->shot, aov));
        stage.info.kind = KIND_LABELS;
        stage.run = label_band;
    } else if (aov == AOV_OCCLUSION) {
        plan.next = sighting_new(truth->next_shot, truth->next_map);
        stage.info = with_depth(stage.info, UINT8_MAX);
        stage.info.kind = KIND_MASK;
        stage.run = occlusion_band;
    } else if (aov == AOV_DISPARITY) {
        plan_disparity(&plan, &truth->shot->camera, &truth->partner);
    }
    stage.state = FRAME_COPY(plan);
    return source_new(&stage);
}
