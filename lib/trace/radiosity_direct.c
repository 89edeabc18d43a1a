/* Light that comes straight from its source. An emitter's form factor is exact, by Lambert's sum
 * over its edges, and only its visibility is sampled. Every node uses the same samples, so the
 * result is a smooth function of place, and noise cannot set off refinement. */
#include "base/random.h"
#include "math/spiral.h"
#include "trace/radiosity_model.h"

enum {
    MAX_EMITTERS = 512,
    SHADOW_RUN = 32,
    RING_RAYS = 5,
    FEW_LAMPS = 8, /* more blur each other's shadows */
    SKY_SAMPLES = 1 << 19,
    SKY_BINS = 4,
    MAX_LAYERS_PASSED = 64
};

static float brightness(vec3s color)
{
    return glms_vec3_hadd(color) / 3;
}

static void add_emitter(struct radiosity *model, vec3s a, vec3s b, vec3s c, vec3s normal,
                        vec3s radiance)
{
    struct emitter emitter = { { a, b, c }, normal, radiance, 0 };
    emitter.area = triangle_area(emitter.corners);
    if (emitter.area * brightness(radiance) > 0)
        *LIST_ADD(model->emitters) = emitter;
}

static vec3s lamp_place(const struct radiosity *model, const struct scene_light *light)
{
    vec3s place;
    for (int i = 0; i < 3; i++)
        place.raw[i] = (float)(light->position[i] - model->mesh.origin[i]);
    return place;
}

static void add_area_light(struct radiosity *model, const struct scene_light *light)
{
    vec3s corners[4];
    for (int k = 0; k < 4; k++)
        corners[k] =
            glms_vec3_muladds(vec3_of(light->edges[0]), k % 3 ? 0.5F : -0.5F,
                              glms_vec3_muladds(vec3_of(light->edges[1]), k < 2 ? -0.5F : 0.5F,
                                                lamp_place(model, light)));
    for (int k = 1; k < 3; k++)
        add_emitter(model, corners[0], corners[k], corners[k + 1], vec3_of(light->direction),
                    vec3_of(light->color));
}

/* Of very many, some are picked at even steps of power, and made to shine for the rest. */
static void thin_emitters(struct radiosity *model)
{
    double total = 0, passed = 0.5;
    struct emitter *all = model->emitters.items;
    size_t kept = 0;
    for (size_t i = 0; i < model->emitters.count; i++)
        total += all[i].area * brightness(all[i].radiance);
    for (size_t i = 0; i < model->emitters.count; i++) {
        double share = fmin(all[i].area * brightness(all[i].radiance) / total * MAX_EMITTERS, 1);
        if ((passed += share) < 1 || kept == MAX_EMITTERS)
            continue;
        passed -= 1;
        all[kept] = all[i];
        all[kept].radiance = glms_vec3_divs(all[kept].radiance, (float)share);
        kept++;
    }
    model->emitters.count = kept;
}

static int bin_of_direction(vec3s direction)
{
    vec3s size = glms_vec3_abs(direction);
    int axis = size.x > size.y ? 0 : 1;
    axis = size.z > size.raw[axis] ? 2 : axis;
    int bin = 2 * axis + (direction.raw[axis] < 0);
    for (int k = 1; k < 3; k++)
        bin = bin * SKY_BINS +
              (int)((direction.raw[(axis + k) % 3] / size.raw[axis] + 1) * (SKY_BINS * 0.4999F));
    return bin;
}

/* Gathering would seldom hit a sun or a window, so what a map has above a limit becomes lamps. */
static void add_sky_peaks(struct radiosity *model, const struct environment *environment)
{
    vec3s *radiances = xcalloc(SKY_SAMPLES, sizeof *radiances);
    vec3s colors[6 * SKY_BINS * SKY_BINS] = { 0 }, directions[COUNT(colors)] = { 0 };
    double logarithms = 0, mean = 0;
    for (int i = 0; i < SKY_SAMPLES; i++) {
        float direction[3];
        spiral_direction(direction, i, SKY_SAMPLES);
        environment_radiance(environment, direction, radiances[i].raw);
        mean += brightness(radiances[i]) / SKY_SAMPLES;
    }
    for (int i = 0; i < SKY_SAMPLES; i += 64)
        logarithms += log(brightness(radiances[i]) + mean / 8 + 1e-30) * 64 / SKY_SAMPLES;
    model->sky_limit = (float)(6 * exp(logarithms));
    for (int i = 0; i < SKY_SAMPLES; i++) {
        vec3s excess =
            glms_vec3_maxv(glms_vec3_subs(radiances[i], model->sky_limit), glms_vec3_zero());
        if (!(brightness(excess) > 0))
            continue;
        vec3s direction;
        spiral_direction(direction.raw, i, SKY_SAMPLES);
        int bin = bin_of_direction(direction);
        colors[bin] = glms_vec3_muladds(excess, 4 * (float)M_PI / SKY_SAMPLES, colors[bin]);
        directions[bin] =
            glms_vec3_muladds(direction, -brightness(excess) / model->sky_limit, directions[bin]);
    }
    for (int bin = 0; bin < COUNT(colors); bin++) {
        struct scene_light sun = { .type = LIGHT_DIRECTIONAL, .shadow.casts = true };
        memcpy(sun.color, colors[bin].raw, sizeof sun.color);
        memcpy(sun.direction, glms_vec3_normalize(directions[bin]).raw, sizeof sun.direction);
        if (brightness(colors[bin]) > 0)
            *LIST_ADD(model->lamps) = sun;
    }
    free(radiances);
}

void collect_lights(struct radiosity *model)
{
    const struct shot *shot = &model->shot;
    for (uint32_t root = 0; root < model->mesh.triangle_count; root++) {
        vec3s corners[3];
        root_corners(model, root, corners);
        if (brightness(vec3_of(root_material(model, root)->emission)) > 0)
            add_emitter(
                model, corners[0], corners[1], corners[2], model->roots[root].normal,
                emission_at(model, root, triangle_middle(corners), sqrtf(triangle_area(corners))));
    }
    for (int i = 0; i < shot->light_count && !shot->studio_lit; i++) {
        if (shot->lights[i].type == LIGHT_AREA)
            add_area_light(model, &shot->lights[i]);
        else
            *LIST_ADD(model->lamps) = shot->lights[i];
    }
    if (model->emitters.count > MAX_EMITTERS)
        thin_emitters(model);
    const struct environment *environment = shot->scene->environment;
    model->sky_limit = INFINITY;
    model->has_sky = environment || brightness(vec3_of(shot->ambient.sky)) > 0 ||
                     brightness(vec3_of(shot->ambient.ground)) > 0;
    if (environment && environment->map.pixels)
        add_sky_peaks(model, environment);
}

/* A studio's lights follow the camera, which we have none of, so a white sky stands in. */
vec3s sky_radiance(const struct radiosity *model, vec3s direction)
{
    const struct shot *shot = &model->shot;
    if (shot->studio_lit)
        return glms_vec3_one();
    vec3s radiance = glms_vec3_zero();
    if (shot->scene->environment)
        environment_radiance(shot->scene->environment, direction.raw, radiance.raw);
    bool is_above = glms_vec3_dot(direction, vec3_of(shot->ambient.up)) > 0;
    return glms_vec3_add(glms_vec3_clamp(radiance, 0, model->sky_limit),
                         vec3_of(is_above ? shot->ambient.sky : shot->ambient.ground));
}

static float clear_share(const struct radiosity *model, struct ray ray)
{
    if (!ray_blocked(model->root_tree, &ray))
        return 1;
    float share = model->has_alpha, alpha;
    struct ray_hit hit;
    for (int i = 0; share > 0 && i < MAX_LAYERS_PASSED && ray_nearest(model->root_tree, &ray, &hit);
         i++) {
        albedo_at(model, hit.primitive,
                  glms_vec3_muladds(vec3_of(ray.direction), hit.t, vec3_of(ray.origin)), 0, &alpha);
        share *= 1 - alpha;
        ray.near = hit.t + 1e-5F * model->size;
    }
    return share;
}

/* One side of a node. */
struct receiver {
    vec3s place, normal, face_normal;
};

static float visibility(const struct radiosity *model, const struct receiver *at, vec3s towards,
                        float distance)
{
    struct ray ray = ray_leaving(model, at->place, at->face_normal, towards);
    ray.far = distance * 0.9999F - 1e-4F * model->size;
    return ray.far > 0 ? clear_share(model, ray) : 1;
}

/* Nodes that are either lit or not would draw a hard shadow's edge as a saw, so this is the mean
 * over a few of the shortest edges around. What lies behind a wall is left out, or it would leak.
 */
static float blurred_visibility(const struct radiosity *model, const struct receiver *at,
                                vec3s towards, float distance)
{
    float radius = 2 * (float)model->settings.least_size * coarseness_at(model, at->place);
    float own = visibility(model, at, towards, distance), sum = own, count = 1;
    bool varies = false;
    for (int i = 0; i < RING_RAYS + varies * SHADOW_RUN; i++) {
        bool is_ring = i < RING_RAYS; /* which only looks for an edge */
        float share = ((float)(i - RING_RAYS) + 0.5F) / SHADOW_RUN;
        vec3s aside = cosine_direction(
            at->face_normal, (float[]){ 1, (float)i * (is_ring ? 1.0F / RING_RAYS : 0.381966F) });
        struct ray way = ray_leaving(model, at->place, at->face_normal, aside);
        way.far = is_ring ? radius : radius * sqrtf(1 - sqrtf(1 - share));
        struct receiver near = *at;
        near.place = glms_vec3_muladds(aside, way.far, at->place);
        vec3s slant = glms_vec3_muladds(aside, -way.far / distance, towards);
        float stretch = glms_vec3_norm(slant);
        float clear = visibility(model, &near, glms_vec3_divs(slant, stretch), distance * stretch);
        varies |= clear != own;
        if (!is_ring && !ray_blocked(model->root_tree, &way)) {
            sum += clear;
            count++;
        }
    }
    return sum / count;
}

/* Irradiance for unit radiance: the solid angle of what is above the horizon, projected. */
static float projected_angle(const struct emitter *emitter, const struct receiver *at)
{
    vec3s offsets[3], outline[4],
        middle = glms_vec3_sub(triangle_middle(emitter->corners), at->place);
    float facing = -glms_vec3_dot(middle, emitter->normal), squared = glms_vec3_norm2(middle),
          heights[3];
    if (!(facing > 1e-5F * sqrtf(squared)))
        return 0;
    if (squared > 400 * glms_vec3_distance2(emitter->corners[0], emitter->corners[1]) &&
        squared > 1000 * emitter->area)
        return fmaxf(glms_vec3_dot(middle, at->normal), 0) / squared * facing / squared *
               emitter->area;
    for (int k = 0; k < 3; k++) {
        offsets[k] = glms_vec3_sub(emitter->corners[k], at->place);
        heights[k] = glms_vec3_dot(offsets[k], at->normal);
    }
    int count = 0;
    for (int k = 0; k < 3; k++) {
        int next = (k + 1) % 3;
        if (heights[k] > 0)
            outline[count++] = offsets[k];
        if ((heights[k] > 0) != (heights[next] > 0))
            outline[count++] = glms_vec3_lerp(offsets[k], offsets[next],
                                              heights[k] / (heights[k] - heights[next]));
    }
    float sum = 0;
    for (int k = 0; k < count; k++) {
        vec3s from = glms_vec3_divs(outline[k], sqrtf(squared));
        vec3s step =
            glms_vec3_divs(glms_vec3_sub(outline[(k + 1) % count], outline[k]), sqrtf(squared));
        vec3s axis = glms_vec3_cross(from, step);
        float sine = glms_vec3_norm(axis);
        if (sine > 0)
            sum += atan2f(sine, glms_vec3_dot(from, glms_vec3_add(from, step))) *
                   glms_vec3_dot(axis, at->normal) / sine;
    }
    return fabsf(sum) / 2;
}

static size_t pick(const float *cumulative, size_t count, float *unit)
{
    float wanted = *unit * cumulative[count];
    size_t low = 0, high = count;
    while (high - low > 1)
        *(cumulative[(low + high) / 2] <= wanted ? &low : &high) = (low + high) / 2;
    float width = cumulative[low + 1] - cumulative[low];
    *unit = width > 0 ? fminf((wanted - cumulative[low]) / width, 1) : 0.5F;
    return low;
}

/* Shadow rays go to emitters by their unshadowed light, and stop early if all say the same. */
static vec3s light_from_emitters(const struct radiosity *model, const struct receiver *at)
{
    float cumulative[MAX_EMITTERS + 1];
    size_t count = model->emitters.count;
    vec3s total = glms_vec3_zero(), seen = total, sought = total;
    cumulative[0] = 0;
    for (size_t i = 0; i < count; i++) {
        total = glms_vec3_muladds(model->emitters.items[i].radiance,
                                  projected_angle(&model->emitters.items[i], at), total);
        cumulative[i + 1] = brightness(total);
    }
    float least = 1, most = 0;
    for (int i = 0; i < MAX(model->settings.rays / 2, SHADOW_RUN) && count && cumulative[count] > 0;
         i++) {
        if (i == SHADOW_RUN && least == most)
            break;
        float unit[2];
        even_point(i, 0x5851F42D4C957F2DU, unit);
        size_t index = pick(cumulative, count, unit);
        const struct emitter *emitter = &model->emitters.items[index];
        vec3s towards = glms_vec3_sub(point_in_triangle(emitter->corners, unit), at->place);
        float distance = glms_vec3_norm(towards), share = cumulative[index + 1] - cumulative[index];
        towards = glms_vec3_divs(towards, distance);
        float weight = glms_vec3_dot(towards, at->normal) *
                       -glms_vec3_dot(towards, emitter->normal) * emitter->area /
                       (distance * distance) * brightness(emitter->radiance) / share;
        if (!(weight > 0))
            continue;
        float clear = visibility(model, at, towards, distance);
        vec3s part =
            glms_vec3_scale(emitter->radiance, fminf(weight, 4) / brightness(emitter->radiance));
        seen = glms_vec3_muladds(part, clear, seen);
        sought = glms_vec3_add(sought, part);
        least = fminf(least, clear);
        most = fmaxf(most, clear);
    }
    for (int c = 0; c < 3; c++)
        total.raw[c] *= sought.raw[c] > 0 ? seen.raw[c] / sought.raw[c] : most;
    return total;
}

static vec3s light_from_lamp(const struct radiosity *model, const struct receiver *at, size_t index,
                             vec3s *towards)
{
    const struct scene_light *lamp = &model->lamps.items[index];
    vec3s irradiance;
    double point[3];
    for (int i = 0; i < 3; i++)
        point[i] = model->mesh.origin[i] + at->place.raw[i];
    float distance = (float)light_arriving(lamp, point, towards->raw, irradiance.raw);
    float cosine = glms_vec3_dot(*towards, at->normal);
    if (!(cosine > 0 && brightness(irradiance) > 0 && brightness(irradiance) < 1e30F))
        return glms_vec3_zero();
    if (lamp->shadow.casts)
        cosine *= (model->lamps.count <= FEW_LAMPS ? blurred_visibility
                                                   : visibility)(model, at, *towards, distance);
    return glms_vec3_scale(irradiance, cosine);
}

vec3s sample_lights(const struct radiosity *model, vec3s place, vec3s normal, uint64_t key,
                    vec3s *towards)
{
    struct receiver at = { place, normal, normal };
    size_t count = model->emitters.count + model->lamps.count, index = random_bits(key, 0) % count;
    if (index < model->lamps.count)
        return glms_vec3_scale(light_from_lamp(model, &at, index, towards), (float)count);
    const struct emitter *emitter = &model->emitters.items[index - model->lamps.count];
    vec3s point =
        point_in_triangle(emitter->corners, (float[]){ random_unit(key, 1), random_unit(key, 2) });
    float distance = glms_vec3_distance(point, place);
    *towards = glms_vec3_divs(glms_vec3_sub(point, place), distance);
    float angle = fmaxf(glms_vec3_dot(*towards, normal), 0) *
                  -glms_vec3_dot(*towards, emitter->normal) * emitter->area / (distance * distance);
    return glms_vec3_scale(
        emitter->radiance,
        angle > 0 ? angle * (float)count * visibility(model, &at, *towards, distance) : 0);
}

/* About how far a smooth surface stands off its flat face. From the face itself, its neighbours
 * would cast a ragged shadow where the light grazes. */
static float bulge_at(const struct radiosity *model, const struct node *node)
{
    vec3s corners[3];
    root_corners(model, node->root, corners);
    float longest = 0, sine = 0;
    for (int k = 0; k < 3; k++) {
        longest = fmaxf(longest, glms_vec3_distance(corners[k], corners[(k + 1) % 3]));
        sine = fmaxf(sine, glms_vec3_norm(glms_vec3_cross(corner_normal(model, node->root, k),
                                                          model->roots[node->root].normal)));
    }
    return fminf(sine * triangle_area(corners) / longest, (float)model->settings.least_size);
}

void light_node(const struct radiosity *model, struct node *node)
{
    float bulge = bulge_at(model, node);
    for (int side = FRONT; side < SIDES; side++) {
        struct receiver at = { glms_vec3_muladds(node->normal, bulge * side_sign(side),
                                                 node->place),
                               glms_vec3_scale(node->normal, side_sign(side)),
                               glms_vec3_scale(model->roots[node->root].normal, side_sign(side)) };
        vec3s sum = light_from_emitters(model, &at), towards;
        for (size_t i = 0; i < model->lamps.count; i++)
            sum = glms_vec3_add(sum, light_from_lamp(model, &at, i, &towards));
        node->direct[side] = sum;
    }
}
