#include "trace/lights.h"

#include "math/spiral.h"

#define KEY_RADIUS 0.2 /* radians */
#define FILL_RADIUS 0.5
#define TORCH_STRENGTH 0.45 /* reflections add as much again, or more */
#define OUTDOORS 0.2        /* the least share of directions that are open there */

static void add_lamp(struct lights *lights, const struct world *world, struct scene_light light,
                     double radius)
{
    struct lamp *lamp = LIST_ADD(lights->lamps);
    *lamp = (struct lamp){ light, .versine = (float)(1 - cos(radius)) };
    world_point(world, light.position, lamp->position);
    lights->has_discs |= radius > 0;
}

/* A studio's lamps stay outside a building, so a camera within one carries a light of its own. */
static void add_torch(struct lights *lights, const struct world *world, const struct camera *camera)
{
    enum { RAYS = 512 };
    struct scene_light torch = { .type = LIGHT_POINT, .attenuation = { 1 }, .shadow.casts = true };
    struct ray ray = { .far = INFINITY };
    camera_position(camera, torch.position);
    world_point(world, torch.position, ray.origin);
    double open = 0;
    for (int i = 0; i < RAYS; i++) {
        spiral_direction(ray.direction, i, RAYS);
        open += ray_blocked(world->tree, &ray) ? 0 : 1.0 / RAYS;
    }
    shapes_release_thread();
    for (int c = 0; c < 3; c++)
        torch.color[c] = (float)(M_PI * TORCH_STRENGTH * (1 - open / OUTDOORS));
    if (open < OUTDOORS)
        add_lamp(lights, world, torch, 0);
}

static void add_emitter(struct lights *lights, struct emitter emitter)
{
    const float *a = emitter.first_edge, *b = emitter.second_edge;
    double normal[3];
    cross3(normal, (double[]){ a[0], a[1], a[2] }, (double[]){ b[0], b[1], b[2] });
    if (emitter.kind != EMITTER_SOLID)
        emitter.area = (float)sqrt(dot3(normal, normal)) / (emitter.kind == EMITTER_PANEL ? 1 : 2);
    if (emitter.area * emitter.brightness > 0 && emitter.area < INFINITY)
        *LIST_ADD(lights->emitters) = emitter;
}

static void add_panel(struct lights *lights, const struct world *world,
                      const struct scene_light *light)
{
    struct emitter panel = { .brightness = mean_of(light->color),
                             .kind = EMITTER_PANEL,
                             .owner = light->shadow.casts };
    double edges[3][3], normal[3];
    for (int i = 0; i < 9; i++)
        edges[i / 3][i % 3] =
            i < 6 ? light->edges[i / 3][i % 3] * world->scale : light->direction[i % 3];
    cross3(normal, edges[0], edges[1]);
    int first = dot3(normal, edges[2]) < 0;
    world_point(world, light->position, panel.corner);
    for (int i = 0; i < 3; i++) {
        panel.corner[i] -= (float)((edges[0][i] + edges[1][i]) / 2);
        panel.first_edge[i] = (float)edges[first][i];
        panel.second_edge[i] = (float)edges[!first][i];
        panel.radiance[i] = light->color[i];
    }
    add_emitter(lights, panel);
}

static void add_triangles(struct lights *lights, const struct world *world, int index,
                          const struct finishes *finishes)
{
    const struct body *body = &world->bodies.items[index];
    for (size_t t = 0; t < body->mesh->triangle_count; t++) {
        const struct finish *finish =
            &finishes->items[body->material + (body->material_of ? body->material_of[t] : 0)];
        if (!finish->brightness && !body->material_of)
            return;
        if (!finish->brightness)
            continue;
        bool plain = !body->motion && !finish->material->maps[MAP_EMISSION] &&
                     !(finish->features & HAS_ALPHA);
        struct emitter emitter = { .brightness = finish->brightness,
                                   .kind = plain ? EMITTER_TRIANGLE : EMITTER_PAINTED,
                                   .owner = index,
                                   .triangle = (uint32_t)t };
        for (int i = 0; i < 3; i++) {
            float corners[3];
            for (int k = 0; k < 3; k++) {
                const float *row = body->to_world[i];
                const float *p = body->mesh->positions[body->mesh->triangles[t][k]];
                corners[k] = row[0] * p[0] + row[1] * p[1] + row[2] * p[2] + row[3];
            }
            emitter.corner[i] = corners[0];
            emitter.first_edge[i] = corners[body->side > 0 ? 1 : 2] - corners[0];
            emitter.second_edge[i] = corners[body->side > 0 ? 2 : 1] - corners[0];
            emitter.radiance[i] = finish->emission[i];
        }
        add_emitter(lights, emitter);
    }
}

static void add_solids(struct lights *lights, const struct world *world,
                       const struct finishes *finishes)
{
    float *brightness = lights->solid_chances;
    for (size_t i = 0; i < world->bodies.count; i++) {
        const struct body *body = &world->bodies.items[i];
        int count = body->material_of ? body->mesh->material_count : 1;
        for (int m = 0; m < count && body->solid >= 0; m++)
            brightness[body->solid] =
                fmaxf(brightness[body->solid], finishes->items[body->material + m].brightness);
    }
    for (size_t i = 0; i < world->bounded.count; i++) {
        int index = world->bounded.items[i];
        const struct solid *solid = &world->solids.items[index];
        struct emitter emitter = { .brightness = brightness[index],
                                   .kind = EMITTER_SOLID,
                                   .owner = index };
        for (int a = 0, b = 2; a < 3; b = a++)
            emitter.area += (solid->high[a] - solid->low[a]) * (solid->high[b] - solid->low[b]);
        add_emitter(lights, emitter);
    }
    memset(brightness, 0, world->solids.count * sizeof *brightness);
}

static void bound_emitters(struct lights *lights, const struct world *world)
{
    for (int i = 0; i < 3; i++) {
        float low = INFINITY, high = -INFINITY;
        for (size_t k = 0; k < lights->emitters.count; k++) {
            const struct emitter *emitter = &lights->emitters.items[k];
            const struct solid *solid =
                emitter->kind == EMITTER_SOLID ? &world->solids.items[emitter->owner] : NULL;
            float first = emitter->first_edge[i], second = emitter->second_edge[i];
            low = fminf(low, solid ? solid->low[i]
                                   : emitter->corner[i] + MIN(first, 0) + MIN(second, 0));
            high = fmaxf(high, solid ? solid->high[i]
                                     : emitter->corner[i] + MAX(first, 0) + MAX(second, 0));
        }
        float margin = 1e-4F * (fabsf(low) + fabsf(high) + world->high[i] - world->low[i]) + 1e-6F;
        lights->low[i] = low - margin;
        lights->high[i] = high + margin;
    }
}

/* Each is picked in proportion to its power. */
static void weigh_emitters(struct lights *lights)
{
    struct emitter *emitters = lights->emitters.items;
    float *sums = lights->emitter_sums = xcalloc(lights->emitters.count + 3, sizeof *sums);
    double total = 0, sum = 0;
    for (size_t i = 0; i < lights->emitters.count; i++)
        total += (double)emitters[i].area * emitters[i].brightness;
    lights->per_brightness = total > 0 ? (float)(1 / total) : 0;
    for (size_t i = 0; i < lights->emitters.count; i++) {
        sum += (double)emitters[i].area * emitters[i].brightness;
        sums[i + 1] = (float)(sum / total);
        emitters[i].chance = sums[i + 1] - sums[i];
        if (emitters[i].kind == EMITTER_SOLID)
            lights->solid_chances[emitters[i].owner] = emitters[i].chance;
    }
}

struct lights lights_new(const struct shot *shot, const struct world *world,
                         const struct finishes *finishes, bool soft)
{
    struct lights lights = { .solid_chances = xcalloc(world->solids.count + 1, sizeof(float)),
                             .ambient = shot->ambient,
                             .environment = shot->scene->environment };
    lights.has_sky =
        lights.environment || mean_of(shot->ambient.sky) + mean_of(shot->ambient.ground) > 0;
    for (int i = 0; i < shot->light_count; i++) {
        const struct scene_light *light = &shot->lights[i];
        if (light->type == LIGHT_AREA && soft) {
            add_panel(&lights, world, light);
        } else if (light->type == LIGHT_AREA) {
            for (int k = 0; k < light->points * light->points; k++)
                add_lamp(&lights, world, area_light_point(light, k), 0);
        } else if (shot->studio_lit && soft) {
            struct scene_light shaded = *light;
            shaded.shadow.casts = true;
            add_lamp(&lights, world, shaded, i ? FILL_RADIUS : KEY_RADIUS);
        } else {
            add_lamp(&lights, world, *light, 0);
        }
    }
    if (shot->studio_lit && soft && !shot->camera.parallel)
        add_torch(&lights, world, &shot->camera);
    lights.panel_count = (int)lights.emitters.count;
    if (finishes->features & HAS_EMISSION) {
        for (size_t i = 0; i < world->bodies.count; i++)
            if (world->bodies.items[i].solid < 0 && !world->bodies.items[i].is_flat)
                add_triangles(&lights, world, (int)i, finishes);
        add_solids(&lights, world, finishes);
    }
    weigh_emitters(&lights);
    bound_emitters(&lights, world);
    return lights;
}

void lights_free(struct lights *lights)
{
    free(lights->lamps.items);
    free(lights->emitters.items);
    free(lights->emitter_sums);
    free(lights->solid_chances);
}
