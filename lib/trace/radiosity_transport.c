/* Light between surfaces, by progressive refinement. In each round, every element shoots the power
 * that it has received and not yet passed on, along rays spread by the cosine: the share of them
 * that lands on a patch is the form factor, visibility included, so no matrix is ever stored.
 * Nodes then gather from the result along rays of their own. */
#include "base/fail.h"
#include "base/random.h"
#include "base/threads.h"
#include "trace/radiosity_model.h"

enum { ELEMENTS_IN_JOB = 256, PILOT_RAYS = 32, RUNS = 8, SKY_RAYS = 16, MAX_ROUNDS = 2000 };

/* Of the light that is reflected a second time. Much of the first may go straight to the sky. */
static const double LEFT_UNSHOT = 3e-4;

/* Arrays go by element and side, or by patch and side. */
struct transport {
    const struct radiosity *model;
    struct element_tree tree;
    size_t count, patch_count;
    vec3s *albedo;
    float *area, *patch_area;
    vec3s (*unshot)[SIDES], (*radiosity)[SIDES]; /* power for each unit of area */
    vec3s (*caustic)[SIDES];                     /* power, by patch */
    double *first_ray;                           /* a running sum of the rays that are due */
    atomic_llong (*received)[SIDES][3];          /* integers, whose sum ignores the order */
    double unit;                                 /* the power that 1 stands for */
    uint64_t key;
};

/* Ray `index` from an element: its start and its direction are evenly spread, but not in step. */
static struct landing shoot_ray(const struct transport *transport, size_t element, int side,
                                uint64_t key, uint32_t index)
{
    const struct radiosity *model = transport->model;
    vec3s corners[3],
        normal =
            glms_vec3_scale(model->roots[transport->tree.root_of[element]].normal, side_sign(side));
    float turn[2];
    const float spot[2] = { random_unit(key, 2 * index), random_unit(key, 2 * index + 1) };
    element_corners(model, element, corners);
    even_point(index, key, turn);
    return follow_ray(model, &transport->tree, point_in_triangle(corners, spot), normal,
                      cosine_direction(normal, turn), random_key(key, index));
}

static vec3s light_from_sky(const struct radiosity *model, const struct landing *at)
{
    if (at->element != NO_HIT || !model->has_sky)
        return glms_vec3_zero();
    return glms_vec3_scale(glms_vec3_mul(sky_radiance(model, at->direction), at->share),
                           (float)M_PI);
}

static void receive(const struct transport *transport, const struct landing *at, vec3s power,
                    double scale)
{
    if (at->element == NO_HIT)
        return;
    atomic_llong *sum =
        transport->received[transport->model->elements.items[at->element].patch][at->side];
    for (int c = 0; c < 3; c++)
        atomic_fetch_add_explicit(
            &sum[c],
            (long long)fmin(power.raw[c] * at->share.raw[c] * scale / transport->unit, 0x1p52),
            memory_order_relaxed);
}

static float received_power(const struct transport *transport, size_t patch, int side, int channel)
{
    return (float)((double)atomic_load_explicit(&transport->received[patch][side][channel],
                                                memory_order_relaxed) *
                   transport->unit);
}

struct round {
    struct transport *transport;
    double rays_per_power;
};

static double first_round_rays(const struct transport *transport)
{
    return transport->model->settings.rays * (256 + (double)transport->patch_count / 32);
}

/* Gathering would seldom find a small lamp in a mirror, so its light is sent forwards from there.
 */
static void caustics_range(void *context, size_t begin, size_t end)
{
    const struct round *round = context;
    const struct transport *transport = round->transport;
    const struct radiosity *model = transport->model;
    for (size_t slot = SIDES * begin; slot < SIDES * end; slot++) {
        uint32_t e = (uint32_t)(slot / SIDES), root = transport->tree.root_of[e];
        double due =
            (transport->first_ray[slot + 1] - transport->first_ray[slot]) * round->rays_per_power;
        vec3s corners[3],
            normal = glms_vec3_scale(model->roots[root].normal, side_sign((int)(slot % SIDES))),
            towards;
        element_corners(model, e, corners);
        uint64_t key = random_key(~transport->key, slot);
        for (uint32_t i = 0, rays = (uint32_t)ceil(due); i < rays; i++) {
            float spot[2];
            even_point(i, key, spot);
            vec3s point = point_in_triangle(corners, spot);
            vec3s irradiance = sample_lights(model, point, normal, random_key(key, i), &towards);
            if (!(glms_vec3_max(irradiance) > 0))
                continue;
            point = glms_vec3_muladds(towards, 1e-4F * model->size, point);
            struct landing at = follow_ray(model, &transport->tree, point, glms_vec3_zero(),
                                           glms_vec3_negate(towards), random_key(~key, i));
            if (at.first_turn == e)
                receive(transport, &at, irradiance, (double)transport->area[e] / rays);
        }
    }
}

static void shoot_caustics(struct transport *transport)
{
    const struct radiosity *model = transport->model;
    double *sums = transport->first_ray;
    for (size_t slot = 0; slot < SIDES * transport->count; slot++) {
        float level = model->level / 100;
        for (int k = 0; k < 3; k++)
            level += glms_vec3_max(model->nodes.items[model->elements.nodes[slot / SIDES][k]]
                                       .direct[slot % SIDES]) /
                     3;
        bool turns = turns_rays(root_material(model, transport->tree.root_of[slot / SIDES]));
        sums[slot + 1] = sums[slot] + (turns ? level * transport->area[slot / SIDES] : 0);
    }
    double total = sums[SIDES * transport->count];
    if (!(total > 0) || !(model->emitters.count + model->lamps.count))
        return;
    transport->unit = total * 0x1p-48;
    struct round round = { transport, first_round_rays(transport) * 4 / total };
    parallel_ranges(transport->count, ELEMENTS_IN_JOB, caustics_range, &round);
    for (size_t i = 0; i < transport->patch_count * SIDES * 3; i++)
        transport->caustic[i / 6][i / 3 % SIDES].raw[i % 3] =
            received_power(transport, i / 6, (int)(i / 3 % SIDES), (int)(i % 3));
    memset(transport->received, 0, transport->patch_count * sizeof *transport->received);
}

vec3s patch_caustic(const struct transport *transport, uint32_t patch, int side, float *area)
{
    *area = transport->patch_area[patch];
    return transport->caustic[patch][side];
}

static void start_range(void *context, size_t begin, size_t end)
{
    struct transport *transport = context;
    const struct radiosity *model = transport->model;
    int rays = model->has_sky ? SKY_RAYS : 0;
    for (size_t e = begin; e < end; e++) {
        vec3s corners[3];

        uint32_t root = transport->tree.root_of[e];
        element_corners(model, e, corners);
        transport->albedo[e] =
            root_material(model, root)->model == MODEL_UNLIT
                ? glms_vec3_zero()
                : albedo_at(model, root, triangle_middle(corners), sqrtf(transport->area[e]), NULL);
        for (int side = FRONT; side < SIDES && model->settings.bounces > 1; side++) {
            float area;
            vec3s irradiance =
                patch_caustic(transport, model->elements.items[e].patch, side, &area);
            irradiance = glms_vec3_divs(irradiance, fmaxf(area, FLT_MIN));
            for (int k = 0; k < 3; k++)
                irradiance =
                    glms_vec3_muladds(model->nodes.items[model->elements.nodes[e][k]].direct[side],
                                      1.0F / 3, irradiance);
            for (int i = 0; i < rays; i++) {
                struct landing at =
                    shoot_ray(transport, e, side, random_key(transport->key, 2 * e + side), i);
                irradiance =
                    glms_vec3_muladds(light_from_sky(model, &at), 1.0F / SKY_RAYS, irradiance);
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
            transport->first_ray[SIDES * e + side] = sum;
            sum += own / (coarseness * coarseness);
            *power += own;
        }
    }
    return transport->first_ray[SIDES * transport->count] = sum;
}

static void shoot_range(void *context, size_t begin, size_t end)
{
    const struct round *round = context;
    struct transport *transport = round->transport;
    const double *sums = transport->first_ray, offset = random_unit(transport->key, 0);
    for (size_t slot = SIDES * begin; slot < SIDES * end; slot++) {
        size_t e = slot / SIDES;
        double from = sums[slot] * round->rays_per_power,
               to = sums[slot + 1] * round->rays_per_power;
        uint32_t rays = (uint32_t)(floor(to + offset) - floor(from + offset));
        double scale = transport->area[e] / (to - from < 1 ? to - from : rays);
        for (uint32_t i = 0; i < rays; i++) {
            struct landing at =
                shoot_ray(transport, e, (int)(slot % SIDES), random_key(transport->key, slot), i);
            receive(transport, &at, transport->unshot[e][slot % SIDES], scale);
        }
    }
}

static void reflect_received(struct transport *transport)
{
    for (size_t e = 0; e < transport->count; e++) {
        uint32_t patch = transport->model->elements.items[e].patch;
        float area = fmaxf(transport->patch_area[patch], FLT_MIN);
        for (int i = 0; i < SIDES * 3; i++) {
            float reflected = received_power(transport, patch, i / 3, i % 3) / area *
                              transport->albedo[e].raw[i % 3];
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
    double first = 0, second = 0, spent = 0, power;
    for (int bounce = 3; bounce <= settings->bounces; bounce++) {
        double weighted = share_out_rays(transport, &power);
        first = bounce == 3 ? weighted : first;
        second = bounce == 4 ? weighted : second;
        if (!(weighted > LEFT_UNSHOT * second))
            break;
        if (bounce > MAX_ROUNDS || (spent += weighted / first) > 100)
            fail_no_answer("the light never dies away, since surfaces absorb almost none; "
                           "darken them or give --bounces below 100");
        transport->key = random_key(transport->key, bounce);
        transport->unit = power * 0x1p-48;
        struct round round = { transport,
                               first_round_rays(transport) / fmin(first, 32 * weighted) };
        parallel_ranges(transport->count, ELEMENTS_IN_JOB, shoot_range, &round);
        reflect_received(transport);
    }
}

struct transport *transport_solve(const struct radiosity *model, size_t patch_count)
{
    size_t count = model->elements.count;
    struct transport *transport = xmalloc(sizeof *transport);
    *transport =
        (struct transport){ .model = model,
                            .tree = element_tree_new(model),
                            .caustic = xcalloc(patch_count, sizeof *transport->caustic),
                            .count = count,
                            .patch_count = patch_count,
                            .albedo = xcalloc(count, sizeof(vec3s)),
                            .area = xcalloc(count, sizeof(float)),
                            .patch_area = xcalloc(patch_count, sizeof(float)),
                            .unshot = xcalloc(count, sizeof *transport->unshot),
                            .radiosity = xcalloc(count, sizeof *transport->radiosity),
                            .first_ray = xcalloc(SIDES * count + 1, sizeof *transport->first_ray),
                            .received = xcalloc(patch_count, sizeof *transport->received),
                            .key = random_key(model->settings.seed, 0) };
    for (size_t e = 0; e < count; e++) {
        vec3s corners[3];
        element_corners(model, e, corners);
        transport->patch_area[model->elements.items[e].patch] += transport->area[e] =
            triangle_area(corners);
    }
    if (model->settings.follows_specular)
        shoot_caustics(transport);
    parallel_ranges(count, ELEMENTS_IN_JOB, start_range, transport);
    shoot_rounds(transport);
    return transport;
}

void transport_free(struct transport *transport)
{
    element_tree_free(&transport->tree);
    void *arrays[] = { transport->albedo,    transport->area,     transport->patch_area,
                       transport->caustic,   transport->unshot,   transport->radiosity,
                       transport->first_ray, transport->received, transport };
    for (int i = 0; i < COUNT(arrays); i++)
        free(arrays[i]);
}

static vec3s gather_ray(const struct transport *transport, const struct node *node, int side,
                        uint64_t key, int index, int *backs)
{
    const struct radiosity *model = transport->model;
    vec3s face = glms_vec3_scale(model->roots[node->root].normal, side_sign(side));
    float unit[2];
    even_point(index, key, unit);
    vec3s direction = cosine_direction(glms_vec3_scale(node->normal, side_sign(side)), unit);
    direction = glms_vec3_dot(direction, face) < 0 ? mirrored(direction, face) : direction;
    struct landing at =
        follow_ray(model, &transport->tree, node->place, face, direction, key + index);
    *backs += at.element != NO_HIT && at.side == BACK;
    return at.element == NO_HIT
               ? light_from_sky(model, &at)
               : glms_vec3_mul(transport->radiosity[at.element][at.side], at.share);
}

/* Each run of rays covers the hemisphere by itself, so their spread tells the noise. A side that
 * seems to be inside a solid, and whose first rays find little, is spared the rest. */
void gather_node(const struct transport *transport, struct node *node, uint32_t number)
{
    const struct radiosity *model = transport->model;
    int run_length = MAX(model->settings.rays / RUNS, 1);
    for (int side = FRONT; side < SIDES; side++) {
        uint64_t key = random_key(random_key(model->settings.seed, 1 + side), number);
        vec3s sum = glms_vec3_zero(), runs[RUNS + 1] = { 0 };
        int count = 0, backs = 0;
        for (; count < model->settings.rays; count++) {
            bool is_hidden = side == BACK || 2 * backs > count;
            if (count == PILOT_RAYS && is_hidden &&
                glms_vec3_max(sum) <= PILOT_RAYS * model->level / 200)
                break;
            vec3s light = gather_ray(transport, node, side, key, count, &backs),
                  *run = &runs[MIN(count / run_length, RUNS)];
            sum = glms_vec3_add(sum, light);
            *run = glms_vec3_muladds(light, 1 / (float)run_length, *run);
        }
        node->gathered[side] = glms_vec3_divs(sum, (float)count);
        double squares = 0;
        for (int r = 0; r < RUNS && count == model->settings.rays; r++)
            squares +=
                pow(glms_vec3_max(glms_vec3_abs(glms_vec3_sub(runs[r], node->gathered[side]))), 2);
        node->noise[side] = (float)sqrt(squares / (RUNS * (RUNS - 1)));
    }
}
