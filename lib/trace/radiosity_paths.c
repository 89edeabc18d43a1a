/* Where a ray comes to rest. */
#include "base/random.h"
#include "trace/radiosity_model.h"

enum { MAX_TURNS = 32 };

struct element_tree element_tree_new(const struct radiosity *model)
{
    size_t count = model->elements.count;
    size_t point_bytes = model->points.count * sizeof(vec3s),
           corner_bytes = count * sizeof(corner_list);
    struct element_tree tree = {
        ray_scene_new(true),
        memcpy(xcalloc(point_bytes + BUFFER_SLACK, 1), model->points.items, point_bytes),
        memcpy(xmalloc(corner_bytes + BUFFER_SLACK), model->elements.points, corner_bytes),
        xcalloc(count, sizeof(uint32_t))
    };
    for (size_t e = 0; e < count; e++)
        tree.root_of[e] = model->elements.items[e].root;
    ray_scene_add_triangles(tree.scene, tree.points, model->points.count, tree.corners, count);
    ray_scene_finish(tree.scene);
    return tree;
}

void element_tree_free(struct element_tree *tree)
{
    ray_scene_free(tree->scene);
    free(tree->points);
    free(tree->corners);
    free(tree->root_of);
}

bool turns_rays(const struct scene_material *material)
{
    return material->model == MODEL_GLASS || glms_vec3_max(vec3_of(material->reflect)) > 0;
}

/* On the side that the ray meets. The face's own stands in where that would face away. */
static vec3s smooth_normal(const struct radiosity *model, uint32_t root, vec3s face,
                           const struct landing *at)
{
    float shares[3];
    vec3s normal = glms_vec3_zero();
    root_shares(model, root, at->point, shares);
    for (int k = 0; k < 3; k++)
        normal = glms_vec3_muladds(corner_normal(model, root, k), shares[k] * side_sign(at->side),
                                   normal);
    return glms_vec3_dot(normal, at->direction) < 0 ? glms_vec3_normalize(normal) : face;
}

vec3s mirrored(vec3s direction, vec3s normal)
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
    /* Half of the tint on the way in, and half on the way out. */
    at->share = glms_vec3_mul(at->share, glms_vec3_sqrt(vec3_of(glass->transmit)));
}

/* Returns whether the ray goes on: through a hole, or with `follows_specular`, by glass or mirror.
 * A mirror's diffuse part is not lost, since a ray that stays counts for more. */
static bool passes_on(const struct radiosity *model, uint32_t root, vec3s normal, uint64_t key,
                      int turn, struct landing *at)
{
    const struct scene_material *material = root_material(model, root);
    float alpha = 1, chance = random_unit(key, 2 * turn);
    if (model->has_alpha)
        albedo_at(model, root, at->point, 0, &alpha);
    if (random_unit(key, 2 * turn + 1) > alpha)
        return true;
    float mirroring = fminf(glms_vec3_max(vec3_of(material->reflect)), 0.95F);
    if (!model->settings.follows_specular || !turns_rays(material))
        return false;
    normal = smooth_normal(model, root, normal, at);
    if (material->model == MODEL_GLASS) {
        pass_glass(material, normal, chance, at);
    } else if (chance < mirroring) {
        at->direction = mirrored(at->direction, normal);
        at->share = glms_vec3_mul(at->share, glms_vec3_divs(vec3_of(material->reflect), mirroring));
    } else {
        at->share = glms_vec3_divs(at->share, 1 - mirroring);
        return false;
    }
    at->first_turn = at->first_turn == NO_HIT ? at->element : at->first_turn;
    return true;
}

struct landing follow_ray(const struct radiosity *model, const struct element_tree *tree,
                          vec3s start, vec3s normal, vec3s direction, uint64_t key)
{
    struct landing at = { NO_HIT, FRONT, start, direction, glms_vec3_one(), NO_HIT };
    for (int turn = 0; turn < MAX_TURNS; turn++) {
        struct ray ray = ray_leaving(model, at.point, normal, at.direction);
        struct ray_hit hit;
        at.element = ray_nearest(tree->scene, &ray, &hit) ? hit.primitive : NO_HIT;
        if (at.element == NO_HIT)
            return at;
        at.side = glms_vec3_dot(vec3_of(hit.normal), at.direction) < 0 ? FRONT : BACK;
        if (!model->has_alpha && !model->settings.follows_specular)
            return at;
        uint32_t root = tree->root_of[at.element];
        at.point = glms_vec3_muladds(at.direction, hit.t, vec3_of(ray.origin));
        normal = glms_vec3_scale(model->roots[root].normal, side_sign(at.side));
        if (!passes_on(model, root, normal, key, turn, &at))
            return at;
        normal = glms_vec3_scale(normal, copysignf(1, glms_vec3_dot(normal, at.direction)));
    }
    at.share = glms_vec3_zero();
    return at;
}
