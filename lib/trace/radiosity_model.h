/* Private to radiosity. The scene's triangles, the roots, are cut into patches, which receive
 * reflected light, and those into elements, over which irradiance is linear between nodes.
 * Everything has two sides, and the first is the anticlockwise one. */
#pragma once

#include "trace/radiosity.h"
#include "trace/rays.h"

#include <cglm/struct/vec3.h>

enum { FRONT, BACK, SIDES };
enum { MAX_ELEMENTS = 1 << 23 };

struct root {
    uint32_t instance, triangle; /* where it came from; a plane's triangles are our own */
    int material;
    float detail; /* 1, or less in the distance on an endless plane */
    vec3s normal;
};

/* Where irradiance is found. A point on a crease, or between materials, has several. */
struct node {
    vec3s place; /* a little way into its element, so that a corner sees out */
    vec3s normal;
    uint32_t point, root;
    uint32_t parents[2]; /* the ends of the edge that it split, once patches are made */
    vec3s direct[SIDES], gathered[SIDES];
    float noise[SIDES];   /* the standard error of what was gathered */
    vec3s caustic[SIDES]; /* from the lights by way of mirrors and glass */
};

typedef uint32_t corner_list[3];

struct element {
    uint32_t root, patch;
    uint8_t settled; /* a bit for each side that needs no more tests */
};

/* The three lists of one length go by element. */
struct elements {
    size_t count;
    struct element *items;
    corner_list *points, *nodes;
};

struct emitter {
    vec3s corners[3], normal, radiance;
    float area;
};

struct radiosity {
    struct radiosity_settings settings;
    struct shot shot;
    struct mesh mesh; /* the roots, in the world */
    struct root *roots;
    struct affine *to_geometry; /* by instance, from the mesh's own coordinates */
    struct ray_scene *root_tree;
    bool has_alpha;
    vec3s center;
    float size;

    LIST(struct emitter) emitters;
    LIST(struct scene_light) lamps; /* points, spots, suns, and the peaks of an environment map */
    bool has_sky;
    float sky_limit; /* radiance above it has become lamps */

    LIST(vec3s) points;
    LIST(struct node) nodes;
    struct elements elements;
    float level; /* a typical irradiance, beside which errors are judged */
};

static inline vec3s vec3_of(const float v[3])
{
    return (vec3s){ { v[0], v[1], v[2] } };
}

static inline float side_sign(int side)
{
    return side == FRONT ? 1 : -1;
}

static inline vec3s node_irradiance(const struct node *node, int side)
{
    return glms_vec3_add(glms_vec3_add(node->direct[side], node->gathered[side]),
                         node->caustic[side]);
}

static inline const struct scene_material *root_material(const struct radiosity *model,
                                                         uint32_t root)
{
    return &model->shot.scene->materials.items[model->roots[root].material];
}

/* radiosity_surfaces.c */

void collect_roots(struct radiosity *model, struct scene *scene);
void root_corners(const struct radiosity *model, uint32_t root, vec3s corners[3]);

/* For shading, on the front. */
vec3s corner_normal(const struct radiosity *model, uint32_t root, int corner);

/* The barycentric coordinates of a point. */
void root_shares(const struct radiosity *model, uint32_t root, vec3s point, float shares[3]);

/* Each at a point of a root, with textures averaged over about `width`. `alpha`, the share of light
 * that it stops, may be NULL. */
vec3s albedo_at(const struct radiosity *model, uint32_t root, vec3s point, float width,
                float *alpha);
vec3s emission_at(const struct radiosity *model, uint32_t root, vec3s point, float width);

/* How much coarser the work may be at a point: 1 within the scene, and more on distant ground. */
float coarseness_at(const struct radiosity *model, vec3s point);

/* A ray that starts clear of the surface whose normal, on the side to leave, is given. */
struct ray ray_leaving(const struct radiosity *model, vec3s point, vec3s normal, vec3s direction);

/* Point `index` of a sequence whose every start covers the unit square evenly. */
void even_point(uint32_t index, uint64_t key, float point[2]);
vec3s point_in_triangle(const vec3s corners[3], const float unit[2]);
vec3s cosine_direction(vec3s normal, const float unit[2]);

/* radiosity_direct.c */

void collect_lights(struct radiosity *model);
void light_node(const struct radiosity *model, struct node *node);

/* Picks a point on one of the lights. Returns an estimate of the irradiance from all of them, were
 * it all to come from that direction. */
vec3s sample_lights(const struct radiosity *model, vec3s place, vec3s normal, uint64_t key,
                    vec3s *towards);
vec3s sky_radiance(const struct radiosity *model, vec3s direction);

/* radiosity_elements.c */

/* Makes the first elements, which are the patches. */
void make_patches(struct radiosity *model);

/* Each splits elements once and returns whether it did. The first goes by the direct light at the
 * middles of edges, and the second by the gathered light at their ends. New nodes are lit. */
bool refine_for_direct_light(struct radiosity *model);
bool refine_for_gathered_light(struct radiosity *model);

/* By more than its noise, and than this many tolerances of the irradiance at the two nodes. */
bool gathered_light_jumps(const struct radiosity *model, const uint32_t nodes[2], float tolerances);

vec3s triangle_middle(const vec3s corners[3]);
void element_corners(const struct radiosity *model, size_t element, vec3s corners[3]);
float triangle_area(const vec3s corners[3]);
void elements_free(struct elements *elements);

/* radiosity_paths.c */

/* The elements as they once were, for rays to hit while refinement goes on. */
struct element_tree {
    struct ray_scene *scene;
    float (*points)[3];
    corner_list *corners;
    uint32_t *root_of;
};
struct element_tree element_tree_new(const struct radiosity *model);
void element_tree_free(struct element_tree *tree);

/* Where a ray ends, and what is left of it by then. */
struct landing {
    uint32_t element; /* NO_HIT in the sky */
    int side;
    vec3s point, direction, share;
    uint32_t first_turn; /* the element of mirror or glass that first turned it, or NO_HIT */
};

/* From a point on a surface with that normal, through holes, and if the settings ask for it, by way
 * of mirrors and glass. */
struct landing follow_ray(const struct radiosity *model, const struct element_tree *tree,
                          vec3s start, vec3s normal, vec3s direction, uint64_t key);
bool turns_rays(const struct scene_material *material);
vec3s mirrored(vec3s direction, vec3s normal);

/* radiosity_transport.c */

struct transport;

/* Shoots the direct light from element to patch until little is left. */
struct transport *transport_solve(const struct radiosity *model, size_t patch_count);
void transport_free(struct transport *transport);

/* A patch's irradiance by way of mirrors and glass, times its area, and that area. */
vec3s patch_caustic(const struct transport *transport, uint32_t patch, int side, float *area);

/* Sets a node's gathered light: what comes from the sky and from other surfaces. */
void gather_node(const struct transport *transport, struct node *node, uint32_t number);

/* radiosity_output.c */

/* By node, a bit for each side that is worth showing. The caller frees it. */
uint8_t *find_shown_sides(const struct radiosity *model);

/* The light that a matte surface of albedo 1 sends out from one side of a node. */
vec3s white_radiance(const struct radiosity *model, const struct node *node, int side);

/* Moves a point on the back of a surface that is shown twice clear of its front. */
void lift_back(const struct radiosity *model, float point[3], vec3s normal);
