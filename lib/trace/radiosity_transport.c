/* Light between surfaces, by progressive refinement. In each round, every element shoots the power
 * that it has received and not yet passed on, along rays spread by the cosine: the share of them
 * that lands on a patch is the form factor, visibility included, so no matrix is ever stored.
 * Nodes then gather from the result along rays of their own. */
#include "base/fail.h"
#include "base/random.h"
#include "base/threads.h"
#include "trace/radiosity_model.h"

enum { ELEMENTS_IN_JOB = 256, PILOT_RAYS = 32, SKY_RAYS = 16, MAX_TURNS = 32, MAX_ROUNDS = 2000 };

/* Of the light that was first reflected; the rest is dropped. */
static const double LEFT_UNSHOT = 1e-3;

/* Arrays go by element and side, or by patch and side. */
struct transport {
    const struct radiosity *model;
    struct ray_scene *tree;
    float (*points)[3];
    corner_list *corners;
    uint32_t *root_of;
    size_t count, patch_count;
    vec3s *albedo;
    float *area, *patch_area;
    vec3s (*unshot)[SIDES], (*radiosity)[SIDES]; /* power for each unit of area */
    double (*first_ray)[SIDES];                  /* a running sum of the rays that are due */
    atomic_llong (*received)[SIDES][3];          /* integers, whose sum ignores the order */
    double unit;                                 /* the power that 1 stands for */
    uint64_t key;
};

/* Where a ray ends, and what is left of it by then. */
struct landing {
    uint32_t element; /* NO_HIT in the sky */
    int side;
    vec3s point, direction, share;
    bool was_turned; /* by a mirror or glass */
};

static vec3s mirrored(vec3s direction, vec3s normal)
{
    return glms_vec3_muladds(normal, -2 * glms_vec3_dot(direction, normal), direction);
}

/* Reflects or refracts by Fresnel's terms. The normal faces the ray. */
static void pass_glass(const struct scene_material *glass, vec3s normal, float chance,
                       struct landing *at)
{
    float ratio = at->side == FRONT ? 1 / glass->ior : glass->ior,
          in = -glms_vec3_dot(at->direction, normal);
    float out = sqrtf(fmaxf(1 - ratio * ratio * (1 - in * in), 0));
    float across = (ratio * in - out) / (ratio * in + out),
          along = (in - ratio * out) / (in + ratio * out);
    if (!(chance > (across * across + along * along) / 2)) {
        at->direction = mirrored(at->direction, normal);
        return;
    }
    at->direction =
        glms_vec3_muladds(normal, ratio * in - out, glms_vec3_scale(at->direction, ratio));
    at->share = glms_vec3_mul(at->share, vec3_of(glass->transmit));
}

/* Returns whether the ray goes on: through a hole, or with `follows_specular`, by glass or mirror.
 * A mirror's diffuse part is not lost, since a ray that stays counts for more. */
static bool passes_on(const struct radiosity *model, uint32_t root, vec3s normal, uint64_t key,
                      int turn, struct landing *at)
{
    const struct scene_material *material = root_material(model, root);
    float alpha = 1, chance = random_unit(key, 2 * turn);
    if (model->has_alpha && material_has_alpha(material))
        albedo_at(model, root, at->point, 0, &alpha);
    if (random_unit(key, 2 * turn + 1) > alpha)
        return true;
    float mirroring = fminf(glms_vec3_max(vec3_of(material->reflect)), 0.95F);
    if (!model->settings.follows_specular || (material->model != MODEL_GLASS && mirroring == 0))
        return false;
    if (material->model == MODEL_GLASS) {
        pass_glass(material, normal, chance, at);
    } else if (chance < mirroring) {
        at->direction = mirrored(at->direction, normal);
        at->share = glms_vec3_mul(at->share, glms_vec3_divs(vec3_of(material->reflect), mirroring));
    } else {
        at->share = glms_vec3_divs(at->share, 1 - mirroring);
        return false;
    }
    at->was_turned = true;
    return true;
}

static struct landing follow(const struct transport *transport, vec3s start, vec3s normal,
                             vec3s direction, uint64_t key)
{
    const struct radiosity *model = transport->model;
    struct landing at = { NO_HIT, FRONT, start, direction, glms_vec3_one(), false };
    for (int turn = 0; turn < MAX_TURNS; turn++) {
        struct ray ray = ray_leaving(model, at.point, normal, at.direction);
        struct ray_hit hit;
        at.element = ray_nearest(transport->tree, &ray, &hit) ? hit.primitive : NO_HIT;
        if (at.element == NO_HIT)
            return at;
        at.side = glms_vec3_dot(vec3_of(hit.normal), at.direction) < 0 ? FRONT : BACK;
        if (!model->has_alpha && !model->settings.follows_specular)
            return at;
        uint32_t root = transport->root_of[at.element];
        at.point = glms_vec3_muladds(at.direction, hit.t, vec3_of(ray.origin));
        normal = glms_vec3_scale(model->roots[root].normal, side_sign(at.side));
        if (!passes_on(model, root, normal, key, turn, &at))
            return at;
        normal = glms_vec3_scale(normal, copysignf(1, glms_vec3_dot(normal, at.direction)));
    }
    at.share = glms_vec3_zero();
    return at;
}

/* Ray `index` from an element: its start and its direction are evenly spread, but not in step. */
static struct landing shoot_ray(const struct transport *transport, size_t element, int side,
                                uint64_t key, uint32_t index)
{
    const struct radiosity *model = transport->model;
    vec3s corners[3],
        normal = glms_vec3_scale(model->roots[transport->root_of[element]].normal, side_sign(side));
    float turn[2];
    const float spot[2] = { random_unit(key, 2 * index), random_unit(key, 2 * index + 1) };
    element_corners(model, element, corners);
    even_point(index, key, turn);
    return follow(transport, point_in_triangle(corners, spot), normal,
                  cosine_direction(normal, turn), random_key(key, index));
}

/* What light_node leaves out: the sky, and emitters that are seen by way of a mirror or glass. */
static vec3s light_from_sources(const struct transport *transport, const struct landing *at)
{
    const struct radiosity *model = transport->model;
    vec3s radiance = glms_vec3_zero();
    if (at->element == NO_HIT && model->has_sky)
        radiance = sky_radiance(model, at->direction);
    else if (at->element != NO_HIT && at->was_turned && at->side == FRONT)
        radiance = emission_at(model, transport->root_of[at->element], at->point, 0);
    return glms_vec3_scale(glms_vec3_mul(radiance, at->share), (float)M_PI);
}

static void start_range(void *context, size_t begin, size_t end)
{
    struct transport *transport = context;
    const struct radiosity *model = transport->model;
    int rays = model->has_sky || model->settings.follows_specular ? SKY_RAYS : 0;
    for (size_t e = begin; e < end; e++) {
        vec3s corners[3];

        uint32_t root = transport->root_of[e];
        element_corners(model, e, corners);
        transport->area[e] = triangle_area(corners);
        transport->albedo[e] =
            root_material(model, root)->model == MODEL_UNLIT
                ? glms_vec3_zero()
                : albedo_at(model, root, triangle_middle(corners), sqrtf(transport->area[e]), NULL);
        for (int side = FRONT; side < SIDES && model->settings.bounces > 1; side++) {
            vec3s irradiance = glms_vec3_zero();
            for (int k = 0; k < 3; k++)
                irradiance =
                    glms_vec3_muladds(model->nodes.items[model->elements.nodes[e][k]].direct[side],
                                      1.0F / 3, irradiance);
            for (int i = 0; i < rays; i++) {
                struct landing at =
                    shoot_ray(transport, e, side, random_key(transport->key, 2 * e + side), i);
                irradiance = glms_vec3_muladds(light_from_sources(transport, &at), 1.0F / SKY_RAYS,
                                               irradiance);
            }
            transport->radiosity[e][side] = transport->unshot[e][side] =
                glms_vec3_mul(irradiance, transport->albedo[e]);
        }
    }
}

/* Distant ground sends most of its light to the sky, so it gets fewer rays for its power.
 * Returns the weighted total. */
static double share_out_rays(struct transport *transport, double *power)
{
    const struct radiosity *model = transport->model;
    double sum = 0;
    *power = 0;
    for (size_t e = 0; e < transport->count; e++) {
        vec3s corners[3];
        element_corners(model, e, corners);
        float coarseness = coarseness_at(model, triangle_middle(corners));
        for (int side = FRONT; side < SIDES; side++) {
            double own = (double)glms_vec3_max(transport->unshot[e][side]) * transport->area[e];
            transport->first_ray[e][side] = sum;
            sum += own / (coarseness * coarseness);
            *power += own;
        }
    }
    return transport->first_ray[transport->count][FRONT] = sum;
}

struct round {
    struct transport *transport;
    double rays_per_power;
};

static void shoot_range(void *context, size_t begin, size_t end)
{
    const struct round *round = context;
    struct transport *transport = round->transport;
    const double *sums = transport->first_ray[0], offset = random_unit(transport->key, 0);
    for (size_t slot = SIDES * begin; slot < SIDES * end; slot++) {
        size_t e = slot / SIDES;
        double from = sums[slot] * round->rays_per_power,
               to = sums[slot + 1] * round->rays_per_power;
        uint32_t rays = (uint32_t)(floor(to + offset) - floor(from + offset));
        double scale = transport->area[e] / (to - from < 1 ? to - from : rays) / transport->unit;
        for (uint32_t i = 0; i < rays; i++) {
            struct landing at =
                shoot_ray(transport, e, (int)(slot % SIDES), random_key(transport->key, slot), i);
            if (at.element == NO_HIT)
                continue;
            vec3s power = glms_vec3_mul(transport->unshot[e][slot % SIDES], at.share);
            atomic_llong *sum =
                transport->received[transport->model->elements.items[at.element].patch][at.side];
            for (int c = 0; c < 3; c++)
                atomic_fetch_add_explicit(&sum[c], (long long)fmin(power.raw[c] * scale, 0x1p52),
                                          memory_order_relaxed);
        }
    }
}

static void reflect_received(struct transport *transport)
{
    for (size_t e = 0; e < transport->count; e++) {
        uint32_t patch = transport->model->elements.items[e].patch;
        double scale =
            transport->patch_area[patch] > 0 ? transport->unit / transport->patch_area[patch] : 0;
        for (int i = 0; i < SIDES * 3; i++) {
            long long sum = atomic_load_explicit(&transport->received[patch][i / 3][i % 3],
                                                 memory_order_relaxed);
            float reflected = (float)((double)sum * scale) * transport->albedo[e].raw[i % 3];
            transport->radiosity[e][i / 3].raw[i % 3] += transport->unshot[e][i / 3].raw[i % 3] =
                reflected;
        }
    }
    memset(transport->received, 0, transport->patch_count * sizeof *transport->received);
}

/* Each round gets rays in proportion to its power, so that all rays weigh about the same. */
static void shoot_rounds(struct transport *transport)
{
    const struct radiosity_settings *settings = &transport->model->settings;
    double first = 0, first_rays = settings->rays * (256 + (double)transport->patch_count / 32),
           spent = 0, power;
    for (int bounce = 3; bounce <= settings->bounces; bounce++) {
        double weighted = share_out_rays(transport, &power);
        first = bounce == 3 ? weighted : first;
        if (!(weighted > LEFT_UNSHOT * first))
            break;
        if (bounce > MAX_ROUNDS || (spent += weighted / first) > 100)
            fail_no_answer("the light never dies away, since surfaces absorb almost none; "
                           "darken them or give --bounces below 100");
        transport->key = random_key(transport->key, bounce);
        transport->unit = power * 0x1p-48;
        struct round round = { transport, first_rays / fmin(first, 32 * weighted) };
        parallel_ranges(transport->count, ELEMENTS_IN_JOB, shoot_range, &round);
        reflect_received(transport);
    }
}

struct transport *transport_solve(const struct radiosity *model, size_t patch_count)
{
    size_t count = model->elements.count;
    struct transport *transport = xmalloc(sizeof *transport);
    *transport = (struct transport){ .model = model,
                                     .tree = ray_scene_new(true),
                                     .root_of = xcalloc(count, sizeof(uint32_t)),
                                     .count = count,
                                     .patch_count = patch_count,
                                     .albedo = xcalloc(count, sizeof(vec3s)),
                                     .area = xcalloc(count, sizeof(float)),
                                     .patch_area = xcalloc(patch_count, sizeof(float)),
                                     .unshot = xcalloc(count, sizeof *transport->unshot),
                                     .radiosity = xcalloc(count, sizeof *transport->radiosity),
                                     .first_ray = xcalloc(count + 1, sizeof *transport->first_ray),
                                     .received = xcalloc(patch_count, sizeof *transport->received),
                                     .key = random_key(model->settings.seed, 0) };
    /* The tree keeps these arrays, while refinement goes on to replace the model's own. */
    size_t point_bytes = model->points.count * sizeof(vec3s),
           corner_bytes = count * sizeof(corner_list);
    transport->points =
        memcpy(xcalloc(point_bytes + BUFFER_SLACK, 1), model->points.items, point_bytes);
    transport->corners =
        memcpy(xmalloc(corner_bytes + BUFFER_SLACK), model->elements.points, corner_bytes);
    ray_scene_add_triangles(transport->tree, transport->points, model->points.count,
                            transport->corners, count);
    ray_scene_finish(transport->tree);
    for (size_t e = 0; e < count; e++)
        transport->root_of[e] = model->elements.items[e].root;
    parallel_ranges(count, ELEMENTS_IN_JOB, start_range, transport);
    for (size_t e = 0; e < count; e++)
        transport->patch_area[model->elements.items[e].patch] += transport->area[e];
    shoot_rounds(transport);
    return transport;
}

void transport_free(struct transport *transport)
{
    ray_scene_free(transport->tree);
    void *arrays[] = { transport->root_of,
                       transport->albedo,
                       transport->area,
                       transport->patch_area,
                       transport->unshot,
                       transport->radiosity,
                       transport->first_ray,
                       transport->received,
                       transport->points,
                       transport->corners,
                       transport };
    for (int i = 0; i < COUNT(arrays); i++)
        free(arrays[i]);
}

/* A side whose first rays find next to nothing, as inside a solid, is spared the rest. */
void gather_node(const struct transport *transport, struct node *node, uint32_t number)
{
    const struct radiosity *model = transport->model;
    for (int side = FRONT; side < SIDES; side++) {
        vec3s normal = glms_vec3_scale(node->normal, side_sign(side)), sum = glms_vec3_zero();
        vec3s face = glms_vec3_scale(model->roots[node->root].normal, side_sign(side));
        uint64_t key = random_key(random_key(model->settings.seed, 1 + side), number);
        float negligible = side == BACK ? PILOT_RAYS * model->level / 100 : 0, unit[2];
        int count = 0;
        for (; count < model->settings.rays &&
               (count != PILOT_RAYS || glms_vec3_max(sum) > negligible);
             count++) {
            even_point(count, key, unit);
            vec3s direction = cosine_direction(normal, unit);
            direction = glms_vec3_dot(direction, face) < 0 ? mirrored(direction, face) : direction;
            struct landing at = follow(transport, node->place, face, direction, key + count);
            sum = glms_vec3_add(sum, light_from_sources(transport, &at));
            if (at.element != NO_HIT)
                sum = glms_vec3_muladd(transport->radiosity[at.element][at.side], at.share, sum);
        }
        node->gathered[side] = glms_vec3_divs(sum, (float)count);
    }
}
