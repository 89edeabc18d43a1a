/* The solution as a light map: the elements are drawn into an atlas of the scene's own triangles.
 */
#include "base/fail.h"
#include "geometry/mesh_atlas.h"
#include "geometry/mesh_edit.h"
#include "geometry/mesh_surface.h"
#include "trace/radiosity_model.h"

struct baking {
    const struct radiosity *model;
    struct mesh mesh;
    uint32_t (*triangle_of)[SIDES]; /* by root; NO_INDEX where the side is not shown */
    bool *takes_color;              /* by the mesh's material: the map holds its albedo too */
    struct atlas atlas;
    vec3s *texels; /* rows run up */
    uint8_t *ages; /* 0 is empty, 1 is drawn, and more was spread from those */
};

/* The mesh file's own material, if that says all there is to say of the root's colour. */
static const struct material *original_material(const struct radiosity *model,
                                                const struct root *root)
{
    const struct instance *instance = &model->shot.instances[root->instance];
    const struct geometry *geometry = instance->geometry;
    int index = root->material - geometry->first_material;
    bool is_own = geometry->kind == GEOMETRY_MESH && instance->style.material < 0;
    return is_own && !geometry->mesh.colors ? &geometry->mesh.materials[index] : NULL;
}

static struct material matte_material(const struct radiosity *model, uint32_t root, int side,
                                      bool takes_color)
{
    static const enum map_slot kept[] = { MAP_DIFFUSE, MAP_ALPHA, MAP_EMISSION };
    const struct scene_material *from = root_material(model, root);
    const struct material *original = original_material(model, &model->roots[root]);
    struct material material = default_material();
    material.name =
        xprintf("%s%s", from->name ? from->name : "surface", side == BACK ? "_back" : "");
    material.opacity = from->opacity;
    material.alpha_cutoff = from->alpha_cutoff;
    bool is_diffuse = from->model != MODEL_GLASS && from->model != MODEL_MIRROR;
    for (int c = 0; c < 3; c++) {
        material.diffuse[c] = takes_color ? 1 : is_diffuse ? from->diffuse[c] : 0;
        material.specular[c] = 0;
        material.emission[c] = side == FRONT ? from->emission[c] : 0;
    }
    for (int i = 0; original && i < COUNT(kept) - (side == BACK); i++)
        map_assign(&material.maps[kept[i]], &original->maps[kept[i]]);
    return material;
}

/* One for each of the scene's materials, each side, and each way of getting its colour. */
static void choose_materials(struct baking *job)
{
    const struct radiosity *model = job->model;
    struct mesh *mesh = &job->mesh;
    size_t most = 1 + 4 * model->shot.scene->materials.count;
    uint32_t *made = xcalloc(most, sizeof *made);
    mesh->materials = xrealloc(mesh->materials, most * sizeof *mesh->materials);
    mesh->material_of = xcalloc(mesh->triangle_count, sizeof *mesh->material_of);
    job->takes_color = xcalloc(most, sizeof *job->takes_color);
    for (uint32_t i = 0; i < SIDES * model->mesh.triangle_count; i++) {
        uint32_t root = i / SIDES, triangle = job->triangle_of[root][i % SIDES];
        if (triangle == NO_INDEX)
            continue;
        const struct root *source = &model->roots[root];
        bool takes_color = !original_material(model, source) &&
                           (root_material(model, root)->layer_count ||
                            model->shot.instances[source->instance].geometry->mesh.colors);
        uint32_t *number = &made[4 * source->material + 2 * takes_color + i % SIDES];
        if (!*number) {
            *number = (uint32_t)mesh->material_count++;
            mesh->materials[*number] = matte_material(model, root, (int)(i % SIDES), takes_color);
            job->takes_color[*number] = takes_color;
        }
        mesh->material_of[triangle] = *number;
    }
    free(made);
}

static void copy_sheet(struct baking *job, uint32_t root, int side, bool is_lifted, size_t t)
{
    const struct radiosity *model = job->model;
    struct mesh *mesh = &job->mesh;
    job->triangle_of[root][side] = (uint32_t)t;
    for (int k = 0; k < 3; k++) {
        int corner = side == FRONT ? k : 2 - k;
        size_t v = mesh->triangles[t][k] = (uint32_t)(3 * t + k);
        memcpy(mesh->positions[v], model->mesh.positions[model->mesh.triangles[root][corner]],
               sizeof *mesh->positions);
        if (is_lifted)
            lift_back(model, mesh->positions[v], corner_normal(model, root, corner));
        for (int a = 1; a < MESH_ATTRIBUTES; a++)
            if (mesh_attribute(mesh, a)->count)
                memcpy(mesh_attribute(mesh, a)->values + 2 * v,
                       attribute_at(&model->mesh, a, root, corner), sizeof(float[2]));
    }
}

/* Returns each triangle's share of detail. */
static float *copy_sheets(struct baking *job)
{
    const struct radiosity *model = job->model;
    size_t roots = model->mesh.triangle_count, count = 0;
    uint8_t *by_node = find_shown_sides(model), *sides = xcalloc(roots, sizeof *sides);
    for (size_t e = 0; e < model->elements.count; e++)
        sides[model->elements.items[e].root] = by_node[model->elements.nodes[e][0]];
    for (size_t root = 0; root < roots; root++)
        count += __builtin_popcount(sides[root]);
    job->mesh = mesh_alloc(3 * count, count);
    memcpy(job->mesh.origin, model->mesh.origin, sizeof job->mesh.origin);
    for (int set = 0; set < MAX_UV_SETS; set++)
        if (model->mesh.uv_sets[set].count)
            job->mesh.uv_sets[set] = attribute_alloc(3 * count, 2, 0);
    job->triangle_of =
        memset(xmalloc(roots * sizeof *job->triangle_of), 0xff, roots * sizeof *job->triangle_of);
    float *details = xcalloc(count, sizeof *details);
    count = 0;
    for (int side = FRONT; side < SIDES; side++) {
        for (uint32_t root = 0; root < roots; root++) {
            if (!(sides[root] >> side & 1))
                continue;
            bool is_lifted = side == BACK && (sides[root] & 1);
            details[count] = model->roots[root].detail;
            copy_sheet(job, root, side, is_lifted, count++);
        }
    }
    mesh_find_bounds(&job->mesh);
    free(by_node);
    free(sides);
    return details;
}

/* An element's side, placed in the map. */
struct stamp {
    uint32_t root;
    bool takes_color;
    float texel_width; /* in the scene */
    double at[3][2];
    vec3s corners[3], radiances[3];
};

static void put_texel(const struct baking *job, const struct stamp *stamp, int x, int y,
                      const double shares[3])
{
    size_t index = (size_t)y * job->atlas.size + x;
    vec3s value = glms_vec3_zero(), point = value;
    for (int k = 0; k < 3; k++) {
        value = glms_vec3_muladds(stamp->radiances[k], (float)fmax(shares[k], 0), value);
        point = glms_vec3_muladds(stamp->corners[k], (float)shares[k], point);
    }
    if (stamp->takes_color)
        value = glms_vec3_mul(value,
                              albedo_at(job->model, stamp->root, point, stamp->texel_width, NULL));
    job->texels[index] = value;
    job->ages[index] = 1;
}

static double twice_area(const double a[2], const double b[2], const double c[2])
{
    return (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1]);
}

/* One that covers no texel's centre still marks the texel under its middle, if that is empty. */
static void draw_stamp(const struct baking *job, struct stamp *stamp)
{
    double(*at)[2] = stamp->at, whole = twice_area(at[0], at[1], at[2]);
    int low[2], high[2], middle[2], last = job->atlas.size - 1;
    for (int i = 0; i < 2; i++) {
        low[i] = (int)fmax(ceil(fmin(fmin(at[0][i], at[1][i]), at[2][i]) - 0.5), 0);
        high[i] = (int)fmin(floor(fmax(fmax(at[0][i], at[1][i]), at[2][i]) - 0.5), last);
        middle[i] = CLAMP((int)((at[0][i] + at[1][i] + at[2][i]) / 3), 0, last);
    }
    stamp->texel_width = whole ? (float)sqrt(2 * triangle_area(stamp->corners) / fabs(whole)) : 0;
    if (!job->ages[(size_t)middle[1] * job->atlas.size + middle[0]])
        put_texel(job, stamp, middle[0], middle[1], (double[]){ 1.0 / 3, 1.0 / 3, 1.0 / 3 });
    for (int y = low[1]; y <= high[1] && whole; y++) {
        for (int x = low[0]; x <= high[0]; x++) {
            double shares[3];
            for (int k = 0; k < 3; k++)
                shares[k] =
                    twice_area((double[]){ x + 0.5, y + 0.5 }, at[(k + 1) % 3], at[(k + 2) % 3]) /
                    whole;
            if (fmin(fmin(shares[0], shares[1]), shares[2]) > -1e-4)
                put_texel(job, stamp, x, y, shares);
        }
    }
}

static void draw_element(const struct baking *job, size_t e, int side)
{
    const struct radiosity *model = job->model;
    struct stamp stamp = { .root = model->elements.items[e].root };
    size_t triangle = job->triangle_of[stamp.root][side];
    if (triangle == NO_INDEX)
        return;
    stamp.takes_color = job->takes_color[job->mesh.material_of[triangle]];
    element_corners(model, e, stamp.corners);
    for (int k = 0; k < 3; k++) {
        float shares[3];
        root_shares(model, stamp.root, stamp.corners[k], shares);
        stamp.radiances[k] =
            white_radiance(model, &model->nodes.items[model->elements.nodes[e][k]], side);
        for (int i = 0; i < 6; i++)
            stamp.at[k][i % 2] += (double)shares[side == FRONT ? i / 2 : 2 - i / 2] *
                                  job->atlas.uvs.values[6 * triangle + i] * job->atlas.size;
    }
    draw_stamp(job, &stamp);
}

static bool spread_to(const struct baking *job, const struct atlas_box *box, int x, int y,
                      uint8_t age)
{
    vec3s sum = glms_vec3_zero();
    float count = 0;
    for (int j = MAX(y - 1, box->y); j <= MIN(y + 1, box->y + box->height - 1); j++) {
        for (int i = MAX(x - 1, box->x); i <= MIN(x + 1, box->x + box->width - 1); i++) {
            size_t index = (size_t)j * job->atlas.size + i;
            if (job->ages[index] && job->ages[index] < age) {
                sum = glms_vec3_add(sum, job->texels[index]);
                count++;
            }
        }
    }
    job->texels[(size_t)y * job->atlas.size + x] = glms_vec3_divs(sum, fmaxf(count, 1));
    return count > 0;
}

/* Filters reach past a chart's edge, so its light is spread outwards within its box. */
static void spread_chart(const struct baking *job, const struct atlas_box *box)
{
    for (int age = 2; age < 2 + 3 * ATLAS_MARGIN; age++)
        for (int y = box->y; y < box->y + box->height; y++)
            for (int x = box->x; x < box->x + box->width; x++)
                if (!job->ages[(size_t)y * job->atlas.size + x] &&
                    spread_to(job, box, x, y, (uint8_t)age))
                    job->ages[(size_t)y * job->atlas.size + x] = (uint8_t)age;
}

/* Returns what the map's values must be multiplied by. */
static float store_map(const struct baking *job, bool must_fit, struct image *map)
{
    int size = job->atlas.size;
    float peak = 1;
    for (size_t i = 0; must_fit && i < (size_t)size * size; i++)
        peak = fmaxf(peak, glms_vec3_max(job->texels[i]));
    struct image_info info = picture_info(size, size, 3, DEPTH_FLOAT);
    info.kind = KIND_RADIANCE;
    *map = image_alloc(&info);
    for (int y = 0; y < size; y++)
        for (int x = 0; x < size; x++)
            ((vec3s *)image_row(map, size - 1 - y))[x] =
                glms_vec3_divs(job->texels[(size_t)y * size + x], peak);
    return peak;
}

/* The atlas takes the first set of coordinates that no texture needs. */
static void attach_map(struct baking *job, const char *path, float strength)
{
    struct mesh *mesh = &job->mesh;
    int set = 0;
    for (int m = 1; m < mesh->material_count; m++)
        for (int slot = 0; slot < MAP_SLOTS; slot++)
            if (mesh->materials[m].maps[slot].path && mesh->uvs.count)
                set = MAX(set, MIN(mesh->materials[m].maps[slot].uv_set + 1, MAX_UV_SETS - 1));
    for (int unused = set; unused < MAX_UV_SETS; unused++)
        attribute_free(&mesh->uv_sets[unused]);
    mesh->uv_sets[set] = job->atlas.uvs;
    job->atlas.uvs = (struct attribute){ 0 };
    for (int m = 1; m < mesh->material_count; m++) {
        struct material_map *map = &mesh->materials[m].maps[MAP_LIGHT];
        map->path = xprintf("%s", path);
        map->uv_set = (uint8_t)set;
        map->strength = strength;
        map->wrap[0] = map->wrap[1] = MAP_CLAMP;
    }
}

struct mesh radiosity_light_map(const struct radiosity *model, const char *path, int size,
                                bool must_fit, struct image *map)
{
    struct baking job = { .model = model };
    float *details = copy_sheets(&job);
    choose_materials(&job);
    if (!size)
        job.atlas = atlas_make_roomy(&job.mesh, 2 * model->settings.least_size, details);
    else if (!atlas_make(&job.atlas, &job.mesh, size, details))
        fail_usage("a light map of %d texels a side cannot hold all the faces; raise --map-size",
                   size);
    job.texels = xcalloc((size_t)job.atlas.size * job.atlas.size, sizeof *job.texels);
    job.ages = xcalloc((size_t)job.atlas.size * job.atlas.size, sizeof *job.ages);
    for (size_t i = 0; i < SIDES * model->elements.count; i++)
        draw_element(&job, i / SIDES, (int)(i % SIDES));
    for (size_t chart = 0; chart < job.atlas.chart_count; chart++)
        spread_chart(&job, &job.atlas.boxes[chart]);
    attach_map(&job, path, store_map(&job, must_fit, map));
    mesh_weld(&job.mesh, 0, NULL);
    mesh_share_attributes(&job.mesh);
    atlas_free(&job.atlas);
    void *arrays[] = { details, job.triangle_of, job.takes_color, job.texels, job.ages };
    for (int i = 0; i < COUNT(arrays); i++)
        free(arrays[i]);
    return job.mesh;
}
