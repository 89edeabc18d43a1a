/* The scene as one list of triangles, what is on them, and places and directions to sample. */
#include "base/fail.h"
#include "base/random.h"
#include "geometry/mesh_edit.h"
#include "trace/radiosity_model.h"

enum { PLANE_RINGS = 4, RING_GROWTH = 4 };

/* A normal that strays further from its face than this says little of the light there. */
static const float LEAST_AGREEMENT = 0.8F;

/* An endless plane is a square under the scene, and three ever wider frames around that. */
static struct mesh plane_mesh(const struct radiosity *model, const struct affine *to_world,
                              const double center[3])
{
    struct affine inverse = affine_inverse(to_world);
    double middle[3];
    affine_point(middle, &inverse, center);
    struct mesh mesh = mesh_alloc((size_t)4 * PLANE_RINGS, (size_t)8 * PLANE_RINGS - 6);
    mesh.uvs = attribute_alloc(mesh.vertex_count, 2, 0);
    mesh_alloc_normals(&mesh);
    size_t count = 0;
    for (uint32_t v = 0; v < mesh.vertex_count; v++) {
        uint32_t ring = v / 4, next = 4 * ring + (v + 1) % 4;
        double reach = model->size * pow(RING_GROWTH, ring);
        const double signs[3] = { v % 4 % 3 ? 1 : -1, 0, v % 4 < 2 ? 1 : -1 };
        for (int i = 0; i < 3; i++) {
            mesh.positions[v][i] =
                i == 1 ? 0
                       : (float)(middle[i] +
                                 signs[i] * reach * sqrt(dot3(inverse.m[i], inverse.m[i])));
            mesh.normals.values[3 * v + i] = i == 1;
        }
        shape_uv(GEOMETRY_PLANE, mesh.positions[v], mesh.uvs.values + 2 * (size_t)v);
        if (ring || v == 1 || v == 2)
            memcpy(mesh.triangles[count++], (corner_list){ ring ? v - 4 : 0, v, next },
                   sizeof(corner_list));
        if (ring)
            memcpy(mesh.triangles[count++], (corner_list){ v - 4, next, next - 4 },
                   sizeof(corner_list));
    }
    mesh_find_bounds(&mesh);
    return mesh;
}

/* Planes have no bounds, so a scene of nothing else is measured by its lamps. */
static void measure_scene(struct radiosity *model, double center[3])
{
    const struct shot *shot = &model->shot;
    double diagonal[3];
    for (int i = 0; i < 3; i++) {
        diagonal[i] = shot->high[i] - shot->low[i];
        center[i] = (shot->high[i] + shot->low[i]) / 2;
    }
    double size = sqrt(dot3(diagonal, diagonal)), reach = 0;
    for (int i = 0; i < shot->light_count; i++)
        reach = fmax(reach, sqrt(dot3(shot->lights[i].position, shot->lights[i].position)));
    model->size = (float)(size > 0 ? size : reach > 0 ? 4 * reach : 2);
}

static void describe_roots(struct radiosity *model, const size_t *counts)
{
    struct root *root = model->roots = xcalloc(model->mesh.triangle_count, sizeof *model->roots);
    for (uint32_t i = 0; i < model->shot.instance_count; i++) {
        const struct instance *instance = &model->shot.instances[i];
        bool is_plane = instance->geometry->kind == GEOMETRY_PLANE;
        struct affine inverse = affine_inverse(&instance->to_world), shift = affine_identity();
        for (int k = 0; k < 3; k++)
            shift.m[k][3] = model->mesh.origin[k];
        model->to_geometry[i] = affine_compose(&inverse, &shift);
        for (uint32_t t = 0; t < counts[i]; t++, root++) {
            double normal[3];
            mesh_face_normal(&model->mesh, (size_t)(root - model->roots), normal);
            normalize3(normal);
            int ring = is_plane ? (int)(t + 6) / 8 : 0;
            *root = (struct root){ i,
                                   t,
                                   instance_material(instance, is_plane ? 0 : t),
                                   powf(2 * RING_GROWTH, (float)-ring),
                                   { { (float)normal[0], (float)normal[1], (float)normal[2] } } };
            model->has_alpha |=
                !instance->style.casts_shadows ||
                material_has_alpha(&model->shot.scene->materials.items[root->material]);
        }
    }
}

void collect_roots(struct radiosity *model, struct scene *scene)
{
    struct camera unused = camera_with_fov(1, 1, 40);
    model->shot = shot_new(scene, model->settings.frame, &unused, NULL);
    double center[3];
    measure_scene(model, center);
    size_t count = model->shot.instance_count, part_count = 0, triangles = 0;
    size_t *counts = xcalloc(count, sizeof *counts);
    struct mesh *parts = xcalloc(count, sizeof *parts);
    for (size_t i = 0; i < count; i++) {
        struct instance *instance = &model->shot.instances[i];
        struct geometry *geometry = instance->geometry;
        if (geometry->kind != GEOMETRY_PLANE && !geometry_mesh(geometry)->triangle_count)
            continue;
        struct mesh *part = &parts[part_count++];
        *part = geometry->kind == GEOMETRY_PLANE ? plane_mesh(model, &instance->to_world, center)
                                                 : mesh_copy_surface(&geometry->mesh);
        mesh_transform(part, instance->to_world.m);
        if ((triangles += counts[i] = part->triangle_count) > MAX_ELEMENTS)
            fail_at(scene->name, 0, "the scene is past radiosity's limit of %d triangles",
                    MAX_ELEMENTS);
    }
    model->mesh = mesh_merge(parts, part_count);
    if (!mesh_has_area(&model->mesh))
        fail_no_answer("%s: there is no surface to light", scene->name);
    for (int i = 0; i < 3; i++)
        model->center.raw[i] = (float)(center[i] - model->mesh.origin[i]);
    model->to_geometry = xcalloc(count, sizeof *model->to_geometry);
    describe_roots(model, counts);
    model->root_tree = ray_scene_new(true);
    ray_scene_add_triangles(model->root_tree, model->mesh.positions, model->mesh.vertex_count,
                            model->mesh.triangles, model->mesh.triangle_count);
    ray_scene_finish(model->root_tree);
    free(parts);
    free(counts);
}

void root_corners(const struct radiosity *model, uint32_t root, vec3s corners[3])
{
    for (int k = 0; k < 3; k++)
        corners[k] = vec3_of(model->mesh.positions[model->mesh.triangles[root][k]]);
}

vec3s corner_normal(const struct radiosity *model, uint32_t root, int corner)
{
    vec3s face = model->roots[root].normal;
    vec3s normal = glms_vec3_normalize(vec3_of(attribute_at(&model->mesh, 0, root, corner)));
    float agreement = glms_vec3_dot(normal, face);
    bool is_flat = root_material(model, root)->shading == SHADING_FLAT;
    return is_flat || !(fabsf(agreement) > LEAST_AGREEMENT)
               ? face
               : glms_vec3_scale(normal, copysignf(1, agreement));
}

void root_shares(const struct radiosity *model, uint32_t root, vec3s point, float shares[3])
{
    double offsets[3][3], normal[3], areas[3];
    for (int k = 0; k < 9; k++)
        offsets[k / 3][k % 3] =
            (double)model->mesh.positions[model->mesh.triangles[root][k / 3]][k % 3] -
            point.raw[k % 3];
    for (int k = 0; k < 3; k++) {
        const float *facing = model->roots[root].normal.raw;
        cross3(normal, offsets[(k + 1) % 3], offsets[(k + 2) % 3]);
        areas[k] = fmax(dot3(normal, (double[]){ facing[0], facing[1], facing[2] }), 1e-300);
    }
    for (int k = 0; k < 3; k++)
        shares[k] = (float)(areas[k] / (areas[0] + areas[1] + areas[2]));
}

/* The footprint is taken to be a square, in the geometry's space and in each set of coordinates. */
static struct texture_place place_at(const struct radiosity *model, uint32_t root, vec3s point,
                                     float width, const float shares[3])
{
    struct texture_place place = { 0 };
    const struct affine *to_geometry = &model->to_geometry[model->roots[root].instance];
    double local[3], normal[3];
    affine_point(local, to_geometry, (double[]){ point.x, point.y, point.z });
    for (int i = 0; i < 3; i++)
        place.position[0][i] = (float)local[i];
    place.position[1][0] = place.position[2][1] =
        width * (float)cbrt(fabs(affine_determinant(to_geometry)));
    mesh_face_normal(&model->mesh, root, normal);
    double area = normalize3(normal);
    for (int set = 0; set < MAX_UV_SETS && area > 0; set++) {
        const float *uv[3];
        for (int k = 0; k < 3; k++) {
            uv[k] = attribute_at(&model->mesh, 1 + set, root, k);
            for (int i = 0; i < 2; i++)
                place.uv[set][0][i] += shares[k] * uv[k][i];
        }
        float spread = (uv[1][0] - uv[0][0]) * (uv[2][1] - uv[0][1]) -
                       (uv[2][0] - uv[0][0]) * (uv[1][1] - uv[0][1]);
        place.uv[set][1][0] = place.uv[set][2][1] = width * (float)sqrt(fabsf(spread) / area);
    }
    return place;
}

vec3s albedo_at(const struct radiosity *model, uint32_t root, vec3s point, float width,
                float *alpha)
{
    const struct scene_material *material = root_material(model, root);
    const struct instance *instance = &model->shot.instances[model->roots[root].instance];
    const struct mesh *source = &instance->geometry->mesh;
    float color[4] = { material->diffuse[0], material->diffuse[1], material->diffuse[2], 1 };
    if (material->layer_count || source->colors || (alpha && material_has_alpha(material))) {
        float shares[3], tint[3] = { 0 };
        root_shares(model, root, point, shares);
        for (int k = 0; k < 9 && source->colors; k++) {
            int corner = instance->mirrored ? (3 - k / 3) % 3 : k / 3;
            tint[k % 3] +=
                shares[k / 3] *
                source->colors[source->triangles[model->roots[root].triangle][corner]][k % 3];
        }
        struct texture_place place = place_at(model, root, point, width, shares);
        material_color(material, &place, source->colors ? tint : NULL, color);
    }
    if (alpha)
        *alpha = instance->style.casts_shadows ? color[3] : 0;
    if (material->model == MODEL_GLASS || material->model == MODEL_MIRROR)
        return glms_vec3_zero();
    return glms_vec3_clamp(vec3_of(color), 0, material->model == MODEL_UNLIT ? FLT_MAX : 1);
}

vec3s emission_at(const struct radiosity *model, uint32_t root, vec3s point, float width)
{
    const struct scene_material *material = root_material(model, root);
    float shares[3], value[4] = { 1, 1, 1, 1 };
    if (material->maps[MAP_EMISSION]) {
        root_shares(model, root, point, shares);
        struct texture_place place = place_at(model, root, point, width, shares);
        layer_sample(material->maps[MAP_EMISSION], &place, value);
    }
    return glms_vec3_mul(vec3_of(material->emission), vec3_of(value));
}

float coarseness_at(const struct radiosity *model, vec3s point)
{
    vec3s offset = glms_vec3_scale(glms_vec3_sub(point, model->center), 1.5F / model->size);
    return fmaxf(glms_vec3_norm2(offset), 1);
}

struct ray ray_leaving(const struct radiosity *model, vec3s point, vec3s normal, vec3s direction)
{
    float clearance = 1e-5F * (model->size + glms_vec3_max(glms_vec3_abs(point)) / 4);
    vec3s origin = glms_vec3_muladds(normal, clearance, point);
    return (struct ray){ .origin = { origin.x, origin.y, origin.z },
                         .direction = { direction.x, direction.y, direction.z },
                         .far = INFINITY };
}

/* Sobol's first two dimensions, with their digits flipped by the key. */
void even_point(uint32_t index, uint64_t key, float point[2])
{
    uint32_t bits[2] = { (uint32_t)key, (uint32_t)(key >> 32) };
    for (uint32_t plain = 1U << 31, mixed = plain; index;
         index >>= 1, plain >>= 1, mixed ^= mixed >> 1) {
        bits[0] ^= plain & -(index & 1);
        bits[1] ^= mixed & -(index & 1);
    }
    for (int i = 0; i < 2; i++)
        point[i] = ((float)(int32_t)(bits[i] >> 9) + 0.5F) * 0x1p-23F;
}

vec3s point_in_triangle(const vec3s corners[3], const float unit[2])
{
    return glms_vec3_lerp(corners[0], glms_vec3_lerp(corners[1], corners[2], unit[1]),
                          sqrtf(unit[0]));
}

/* The frame about the normal is that of Duff and others, which has no special case. */
vec3s cosine_direction(vec3s normal, const float unit[2])
{
    float sign = copysignf(1, normal.z), a = -1 / (sign + normal.z), b = normal.x * normal.y * a;
    vec3s across = { { 1 + sign * normal.x * normal.x * a, sign * b, -sign * normal.x } };
    vec3s up = { { b, sign + normal.y * normal.y * a, -normal.y } };
    float radius = sqrtf(unit[0]), angle = 2 * (float)M_PI * unit[1];
    vec3s direction = glms_vec3_scale(normal, sqrtf(1 - unit[0]));
    direction = glms_vec3_muladds(across, radius * cosf(angle), direction);
    return glms_vec3_muladds(up, radius * sinf(angle), direction);
}
