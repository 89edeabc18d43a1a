/* Normal maps and relief maps. Tangents come from how the map's coordinates change between pixels,
 * so any projector serves and the mesh needs none of its own. */
#include "scene/relief.h"
#include "raster/surface.h"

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

/* Moves the place of every layer and map to where the ray meets the height field. */
void PER_ISA(follow_relief)(struct surface *surface)
{
    const struct layer *map = surface->material->relief;
    float uv[3][2][MAX_LANES];
    struct v3 tangents[2], normal = v3_unit(surface->face_normal);
    PER_ISA(layer_kernels).coordinates(map, &surface->place, uv);
    find_tangents(tangents, surface, uv);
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
    vfloat depth = PER_ISA(relief_descend)(map, uv, steps);
    steps[0] *= depth;
    steps[1] *= depth;
    unsigned uses = surface->facts->uses & USES_POSITION;
    for (int set = 0; set < MAX_UV_SETS; set++)
        uses |= (unsigned)(vmask_bits(surface->has_uvs[set]) != 0) << set;
    PER_ISA(place_shift)(&surface->place, uses, steps);
    if (!surface->draw->instance->faces_camera)
        return;
    surface->position = v3_add_scaled(surface->position, through, depth);
    surface->alpha = vselect(is_on_card(uv[0]), surface->alpha, vsplat(0));
}
