/* Normal maps and relief maps. Tangents come from how the map's coordinates change between pixels,
 * so any projector serves and the mesh needs none of its own. */
#include "raster/surface.h"

enum { LINEAR_STEPS = 32, BINARY_STEPS = 6 };

/* The surface's change for a unit of u and of v. */
static void find_tangents(struct v3 tangents[2], const struct surface *surface,
                          const float uv[3][2][MAX_LANES])
{
    struct v3 right = step_on_surface(surface, 0), down = step_on_surface(surface, 1);
    vfloat u[2] = { vload(uv[1][0]), vload(uv[2][0]) }, v[2] = { vload(uv[1][1]), vload(uv[2][1]) };
    vfloat area = u[0] * v[1] - u[1] * v[0];
    vfloat scale = vselect(vabs(area) > 1e-30F, footprint_of(surface->view) / area, vsplat(0));
    tangents[0] = v3_add_scaled(v3_scale(right, v[1] * scale), down, -v[0] * scale);
    tangents[1] = v3_add_scaled(v3_scale(down, u[0] * scale), right, -u[1] * scale);
}

void PER_ISA(bend_normal)(struct surface *surface)
{
    const struct layer *map = surface->material->maps[MAP_NORMAL];
    struct v3 coded, tangents[2], normal = surface->normal;
    if (!PER_ISA(sample_map)(surface, map, 0.5F, &coded))
        return;
    float uv[3][2][MAX_LANES];
    PER_ISA(layer_kernels).coordinates(map, &surface->place, uv);
    find_tangents(tangents, surface, uv);
    struct v3 across = v3_unit(v3_add_scaled(tangents[0], normal, -v3_dot(normal, tangents[0])));
    struct v3 up = turned_along(v3_cross(normal, across), tangents[1]);
    float strength = surface->material->normal_strength;
    struct v3 bent = v3_scale(normal, vmax(2 * coded.z - 1, vsplat(1e-3F)));
    bent = v3_add_scaled(bent, across, (2 * coded.x - 1) * strength);
    surface->normal = v3_unit(v3_add_scaled(bent, up, (2 * coded.y - 1) * strength));
}

struct search {
    const struct layer *map;
    float uv[3][2][MAX_LANES];
    vfloat start[2], travel[2]; /* of the coordinates, from the top of the relief to its bottom */
};

static vint is_buried(struct search *search, vfloat depth)
{
    float height[4][MAX_LANES];
    for (int i = 0; i < 2; i++)
        vstore(search->uv[0][i], search->start[i] + depth * search->travel[i]);
    PER_ISA(layer_kernels).look_up(search->map, search->uv, height);
    return depth >= 1 - vload(height[0]);
}

/* Even steps find the first that is under the surface, and halving then closes in. */
static vfloat search_depth(struct search *search)
{
    vfloat buried = vsplat(1), step = vsplat(1.0F / LINEAR_STEPS);
    vint found = { 0 };
    for (int i = 1; i < LINEAR_STEPS && vmask_bits(~found); i++) {
        vint now = is_buried(search, step * (float)i) & ~found;
        buried = vselect(now, step * (float)i, buried);
        found |= now;
    }
    for (int i = 0; i < BINARY_STEPS; i++) {
        step *= 0.5F;
        buried = vselect(is_buried(search, buried - step), buried - step, buried);
    }
    return buried - step / 2;
}

ALWAYS_INLINE void shift(float *value, size_t stride, const vfloat steps[2])
{
    vstore(value,
           vload(value) + steps[0] * vload(value + stride) + steps[1] * vload(value + 2 * stride));
}

/* Moves the place of every layer and map to where the ray meets the height field. */
void PER_ISA(follow_relief)(struct surface *surface)
{
    struct search search = { .map = surface->material->relief };
    struct v3 tangents[2], normal = v3_unit(surface->face_normal);
    PER_ISA(layer_kernels).coordinates(search.map, &surface->place, search.uv);
    find_tangents(tangents, surface, search.uv);
    vfloat thickness = surface->material->relief_depth *
                       vsqrt(vabs(v3_dot(v3_cross(tangents[0], tangents[1]), normal)));
    struct v3 ray = v3_unit(surface->ray);
    struct v3 through = v3_scale(ray, thickness / vmax(-v3_dot(ray, normal), vsplat(0.05F)));
    /* Its part along the surface, in footprints right and down. */
    struct v3 right = step_on_surface(surface, 0), down = step_on_surface(surface, 1);
    vfloat area = v3_dot(v3_cross(right, down), normal) * footprint_of(surface->view);
    vfloat per_area = vselect(vabs(area) > 1e-30F, 1 / area, vsplat(0));
    vfloat steps[2] = { v3_dot(v3_cross(through, down), normal) * per_area,
                        v3_dot(v3_cross(right, through), normal) * per_area };
    for (int i = 0; i < 2; i++) {
        search.start[i] = vload(search.uv[0][i]);
        search.travel[i] = steps[0] * vload(search.uv[1][i]) + steps[1] * vload(search.uv[2][i]);
    }
    vfloat depth = search_depth(&search);
    steps[0] *= depth;
    steps[1] *= depth;
    for (int set = 0; set < MAX_UV_SETS; set++)
        for (int i = 0; i < 2 && vmask_bits(surface->has_uvs[set]); i++)
            shift(surface->place.uv[set][0][i], 2 * MAX_LANES, steps);
    for (int i = 0; i < 3 && surface->facts->uses & USES_POSITION; i++)
        shift(surface->place.position[0][i], 3 * MAX_LANES, steps);
    if (!surface->draw->instance->faces_camera)
        return;
    /* An impostor is a solid in a box: it has real depth, and a ray may leave by a side. */
    surface->position = v3_add_scaled(surface->position, through, depth);
    for (int i = 0; i < 2; i++)
        surface->alpha = vselect(vabs(search.start[i] + depth * search.travel[i] - 0.5F) <= 0.5F,
                                 surface->alpha, vsplat(0));
}
