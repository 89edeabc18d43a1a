#include "cli/mesh_steps.h"

#include "base/fail.h"
#include "base/text.h"
#include "cli/lists.h"
#include "color/names.h"
#include "color/srgb.h"
#include "geometry/mesh_atlas.h"
#include "geometry/mesh_edit.h"
#include "geometry/mesh_surface.h"
#include "math/affine.h"
#include "math/quaternion.h"
#include "stream/image_stream.h"

enum { NORMALS_CREASE, NORMALS_SMOOTH, NORMALS_FLAT, NORMALS_NONE };
enum { UV_ATLAS = UV_BOX + 1, UV_NONE };

static const char *const axes[] = { "x", "y", "z", "-x", "-y", "-z", NULL };
static const char *const normal_kinds[] = { "crease", "smooth", "flat", "none", NULL };
static const char *const uv_kinds[] = { "planar", "cylindrical", "spherical", "box",
                                        "atlas",  "none",        NULL };

/* `counts` has a bit for each number of numbers that will do. */
static const struct syntax {
    const char *option, *takes;
    unsigned counts;
    const char *const *choices;
} syntaxes[STEP_TEXTURE + 1] = {
    [STEP_TRANSLATE] = { "translate", "X,Y,Z", 1 << 3, NULL },
    [STEP_ROTATE] = { "rotate", "AXIS,DEGREES such as y,90, or X,Y,Z,DEGREES, or three angles",
                      1 << 3 | 1 << 4, NULL },
    [STEP_QUATERNION] = { "quaternion", "X,Y,Z,W, not all 0", 1 << 4, NULL },
    [STEP_SCALE] = { "scale", "a factor other than 0, or X,Y,Z", 1 << 1 | 1 << 3, NULL },
    [STEP_MATRIX] = { "matrix", "3x3, 3x4 or 4x4 numbers by rows, the last of those 0,0,0,1",
                      1 << 9 | 1 << 12 | 1 << 16, NULL },
    [STEP_MIRROR] = { "mirror", "x, y or z", 0, axes },
    [STEP_UP] = { "up", "x, y, z, -x, -y or -z", 0, axes },
    [STEP_ORIENT] = { "orient", NULL, 0, NULL },
    [STEP_WELD] = { "weld", "a distance of at least 0", 1 << 1, NULL },
    [STEP_SPLIT] = { "split", "a whole number from 0 to 14", 1 << 1, NULL },
    [STEP_SUBDIVIDE] = { "subdivide", "a whole number from 0 to 14", 1 << 1, NULL },
    [STEP_NORMALS] = { "normals", "crease, smooth, flat or none", 0, normal_kinds },
    [STEP_UV] = { "uv", "planar, cylindrical, spherical, box, atlas or none", 0, uv_kinds },
    [STEP_UV_MATRIX] = { "uv-matrix", "a scale, two scales, or 2x3 numbers by rows",
                         1 << 1 | 1 << 2 | 1 << 6, NULL },
    [STEP_FLIP_V] = { "flip-v", NULL, 0, NULL },
    [STEP_COLOR] = { "color", "a name, #rrggbb, a grey level, R,G,B or R,G,B,A", 0, NULL },
    [STEP_TEXTURE] = { "texture", NULL, 0, NULL },
};

struct step {
    enum mesh_step kind;
    const char *text;
    int choice, count;
    double numbers[16];
    struct affine map;
};

static LIST(struct step) steps;

/* About a direction; quarter turns about an axis are exact. */
static void turn_about(double matrix[3][3], double axis[3], double degrees)
{
    normalize3(axis);
    bool is_plain = (axis[0] != 0) + (axis[1] != 0) + (axis[2] != 0) == 1;
    for (int i = 0; i < 3; i++)
        axis[i] *= fmod(degrees, 360) * (is_plain ? 1 : M_PI / 180);
    (is_plain ? rotation_by_angles : rotation_about)(matrix, axis);
}

static bool find_rotation(struct step *step)
{
    double *n = step->numbers, matrix[3][3];
    bool valid = step->kind == STEP_QUATERNION ? quaternion_normalize(n) > 0
                                               : step->count == 3 || dot3(n, n) > 0;
    if (step->kind == STEP_QUATERNION)
        quaternion_to_matrix(matrix, n);
    else if (step->count == 4)
        turn_about(matrix, n, n[3]);
    else
        rotation_by_angles(matrix, n);
    step->map = affine_of(matrix, (double[3]){ 0 });
    return valid;
}

/* Returns whether the values are sound. */
static bool prepare(struct step *step)
{
    static const double uprights[][3] = { { 0, 0, 90 },  { 0 },   { -90 },
                                          { 0, 0, -90 }, { 180 }, { 90 } };
    const double *n = step->numbers;
    int columns = step->count == 9 ? 3 : 4;
    switch (step->kind) {
    case STEP_TRANSLATE:
        for (int i = 0; i < 3; i++)
            step->map.m[i][3] = n[i];
        return true;
    case STEP_ROTATE:
    case STEP_QUATERNION:
        return find_rotation(step);
    case STEP_SCALE:
        for (int i = 0; i < 3; i++)
            step->map.m[i][i] = n[step->count == 1 ? 0 : i];
        return dot3(n, n) > 0;
    case STEP_MATRIX:
        for (int i = 0; i < 3 * columns; i++)
            step->map.m[i / columns][i % columns] = n[i];
        return step->count < 16 || (dot3(n + 12, n + 12) == 0 && n[15] == 1);
    case STEP_MIRROR:
        step->map.m[step->choice % 3][step->choice % 3] = -1;
        return true;
    case STEP_UP:
        memcpy(step->numbers, uprights[step->choice], sizeof *uprights);
        step->count = 3;
        return find_rotation(step);
    case STEP_WELD:
        return n[0] >= 0;
    case STEP_SPLIT:
    case STEP_SUBDIVIDE:
        return n[0] >= 0 && n[0] <= 14 && n[0] == floor(n[0]);
    case STEP_COLOR:
        return parse_color(step->text, step->numbers);
    default:
        return true;
    }
}

/* A rotation's axis may be a letter. Returns how many numbers there are, or 0. */
static int scan_step_numbers(struct step *step)
{
    const char *text = skip_blanks(step->text);
    int axis = (*text | 0x20) - 'x';
    if (step->kind != STEP_ROTATE || axis < 0 || axis > 2 || !text[1] || !strchr(",:= ", text[1]))
        return scan_loose_numbers(text, step->numbers, COUNT(step->numbers));
    step->numbers[axis] = 1;
    return scan_loose_numbers(text + 2, step->numbers + 3, 1) ? 4 : 0;
}

void mesh_steps_add(enum mesh_step kind, const char *text)
{
    const struct syntax *syntax = &syntaxes[kind];
    struct step step = { .kind = kind, .text = text, .map = affine_identity() };
    if (syntax->counts)
        step.count = scan_step_numbers(&step);
    if (syntax->choices)
        step.choice = name_index(syntax->choices, text);
    if (step.choice < 0 || (syntax->counts && !(syntax->counts >> step.count & 1)) ||
        !prepare(&step))
        fail_usage("--%s takes %s, not '%s'", syntax->option, syntax->takes, text);
    *LIST_ADD(steps) = step;
}

bool mesh_steps_use_crease(void)
{
    bool uses = false;
    for (size_t i = 0; i < steps.count; i++)
        uses |= steps.items[i].kind == STEP_SUBDIVIDE ||
                (steps.items[i].kind == STEP_NORMALS && steps.items[i].choice == NORMALS_CREASE);
    return uses;
}

static void center(struct mesh *mesh, bool fits)
{
    double longest = 0;
    for (int i = 0; i < 3; i++)
        longest = fmax(longest, (double)mesh->high[i] - mesh->low[i]);
    double scale = fits && longest > 0 ? 2 / longest : 1, matrix[3][4] = { { 0 } };
    for (int i = 0; i < 3; i++) {
        mesh->origin[i] = 0;
        matrix[i][i] = scale;
        matrix[i][3] = -scale * ((double)mesh->low[i] + mesh->high[i]) / 2;
    }
    mesh_transform(mesh, matrix);
}

static void refine(struct mesh *mesh, const struct step *step, double crease_angle)
{
    int levels = (int)step->numbers[0];
    if (mesh->triangle_count << 2 * levels > MAX_MESH_ELEMENTS)
        fail_usage("--%s %d would pass the limit of 2^28 triangles", syntaxes[step->kind].option,
                   levels);
    if (step->kind == STEP_SUBDIVIDE && levels)
        mesh_weld(mesh, 0, NULL);
    while (levels-- > 0 && mesh->triangle_count) {
        if (step->kind == STEP_SPLIT)
            mesh_split(mesh);
        else
            mesh_subdivide(mesh, isnan(crease_angle) ? 180 : crease_angle);
    }
}

static void set_normals(struct mesh *mesh, int kind, double crease_angle)
{
    attribute_free(&mesh->normals);
    if (kind == NORMALS_SMOOTH || (kind == NORMALS_CREASE && crease_angle > 90))
        mesh_smooth_normals(mesh);
    else if (kind == NORMALS_CREASE)
        mesh_complete_normals(mesh, isnan(crease_angle) ? 40 : crease_angle);
    else if (kind == NORMALS_FLAT)
        mesh_flat_normals(mesh);
    mesh_share_attributes(mesh);
}

static void set_uvs(struct mesh *mesh, int kind)
{
    attribute_free(&mesh->uvs);
    if (kind == UV_ATLAS) {
        struct atlas atlas = atlas_make_roomy(mesh, INFINITY, NULL);
        mesh->uvs = atlas.uvs;
        atlas.uvs = (struct attribute){ 0 };
        atlas_free(&atlas);
    } else if (kind != UV_NONE) {
        mesh_project_uvs(mesh, kind);
    }
    mesh_share_attributes(mesh);
}

static void map_uvs(struct mesh *mesh, const double *n, int count)
{
    const double scaling[6] = { n[0], 0, 0, 0, n[count - 1], 0 }, *m = count == 6 ? n : scaling;
    for (float *uv = mesh->uvs.values; uv < mesh->uvs.values + 2 * mesh->uvs.count; uv += 2) {
        double u = uv[0], v = uv[1];
        uv[0] = (float)(m[0] * u + m[1] * v + m[2]);
        uv[1] = (float)(m[3] * u + m[4] * v + m[5]);
    }
}

/* A cloud has no faces to bear a material, so its points take the colour. */
static void paint(struct mesh *mesh, const struct step *step)
{
    free(mesh->colors);
    mesh->colors = NULL;
    mesh->materials[0].unlit = false;
    if (!mesh->triangle_count) {
        mesh_alloc_colors(mesh);
        for (size_t i = 0; i < 3 * mesh->vertex_count; i++)
            mesh->colors[i / 3][i % 3] = (float)step->numbers[i % 3];
        return;
    }
    struct material material = default_material();
    material.name = xprintf("%s", syntaxes[step->kind].option);
    for (int i = 0; i < 3; i++)
        material.diffuse[i] =
            step->kind == STEP_COLOR ? srgb_decode((float)fmax(step->numbers[i], 0)) : 1;
    if (step->kind == STEP_COLOR) {
        material.opacity = (float)CLAMP(step->numbers[3], 0, 1);
    } else {
        struct input *in = input_open(step->text);
        size_t size;
        const char *bytes = in->path && in->size >= 0 ? NULL : input_rest(in, &size);
        if (bytes) /* a pipe will be gone when the mesh is drawn */
            map_embed(&material.maps[MAP_DIFFUSE], bytes, size);
        else
            material.maps[MAP_DIFFUSE].path = xprintf("%s", step->text);
        input_close(in);
        if (!is_readable_image(material.maps[MAP_DIFFUSE].path))
            fail_at(step->text, 0, "this is not an image that lightpipe reads");
    }
    mesh_set_material(mesh, material);
}

static void check_needs(const struct mesh *mesh, const char *name, const struct step *step)
{
    enum mesh_step kind = step->kind;
    const char *option = syntaxes[kind].option;
    if (!mesh->triangle_count &&
        (kind == STEP_ORIENT || kind == STEP_SPLIT || kind == STEP_SUBDIVIDE ||
         kind == STEP_TEXTURE || (kind == STEP_NORMALS && step->choice != NORMALS_NONE) ||
         (kind == STEP_UV && step->choice == UV_ATLAS)))
        fail_at(name, 0, "--%s needs faces, and this is a cloud of points", option);
    if (!mesh->uvs.count && (kind == STEP_UV_MATRIX || kind == STEP_FLIP_V || kind == STEP_TEXTURE))
        fail_at(name, 0, "--%s needs texture coordinates; make them first with --uv", option);
}

static void run_step(struct mesh *mesh, const struct step *step, double crease_angle)
{
    switch (step->kind) {
    case STEP_CENTER:
    case STEP_FIT:
        center(mesh, step->kind == STEP_FIT);
        break;
    case STEP_FLIP:
        mesh_flip(mesh);
        break;
    case STEP_ORIENT:
        mesh_weld(mesh, 0, NULL);
        mesh_orient(mesh);
        break;
    case STEP_WELD:
        mesh_weld(mesh, step->numbers[0], NULL);
        mesh_share_attributes(mesh);
        break;
    case STEP_SPLIT:
    case STEP_SUBDIVIDE:
        refine(mesh, step, crease_angle);
        break;
    case STEP_NORMALS:
        set_normals(mesh, step->choice, crease_angle);
        break;
    case STEP_UV:
        set_uvs(mesh, step->choice);
        break;
    case STEP_UV_MATRIX:
        map_uvs(mesh, step->numbers, step->count);
        break;
    case STEP_FLIP_V:
        map_uvs(mesh, (double[]){ 1, 0, 0, 0, -1, 1 }, 6);
        break;
    default:
        paint(mesh, step);
    }
}

/* Transforms in a row are joined, so that floats are rounded once. */
void mesh_steps_run(struct mesh *mesh, const char *name, double crease_angle)
{
    struct affine pending = affine_identity();
    for (size_t i = 0; i < steps.count; i++) {
        const struct step *step = &steps.items[i];
        check_needs(mesh, name, step);
        pending = affine_compose(&step->map, &pending);
        if (step->kind > STEP_UP) {
            run_step(mesh, step, crease_angle);
        } else if (i + 1 == steps.count || step[1].kind > STEP_UP) {
            mesh_transform(mesh, pending.m);
            pending = affine_identity();
        }
        if (!mesh->vertex_count)
            fail_no_answer("%s: welding leaves no face", name);
    }
}
