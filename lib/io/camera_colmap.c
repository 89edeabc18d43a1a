/* A COLMAP model: a folder of cameras (our lenses), images and points3D, as text or binary.
 * The centre of the first pixel is at (0.5, 0.5), and quaternions start with w. */
#include "base/fail.h"
#include "base/text.h"
#include "geometry/triangulate.h"
#include "io/binary.h"
#include "io/camera_formats.h"
#include "math/buckets.h"
#include "math/quaternion.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* By their numbers in binary files. After the focal lengths and cx, cy come k1 k2 p1 p2 k3... */
enum { SIMPLE_PINHOLE, PINHOLE, SIMPLE_RADIAL, RADIAL, OPENCV, FISHEYE, FULL_OPENCV, MODELS };
static const char *const model_names[] = { "SIMPLE_PINHOLE", "PINHOLE", "SIMPLE_RADIAL",
                                           "RADIAL",         "OPENCV",  "OPENCV_FISHEYE",
                                           "FULL_OPENCV",    NULL };
static const int parameter_counts[MODELS] = { 3, 4, 4, 5, 8, 0, 12 };

/* One of the model's files, a record at a time. */
struct part {
    struct field_lines lines;
    char *path;
    bool binary;
    uint64_t records_left;
    size_t next_field;
};

static bool has_file(const char *folder, const char *name)
{
    char *path = xprintf("%s/%s", folder, name);
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}

#define REFUSE(part, ...) fail_at((part)->path, (part)->lines.number, __VA_ARGS__)

static double take_number(struct part *part, char number_class, size_t size)
{
    double value;
    uint8_t bytes[8];
    if (!part->binary) {
        field_lines_numbers(&part->lines, part->next_field++, &value, 1);
        return value;
    }
    input_read(part->lines.in, bytes, size);
    value = load_number(bytes, number_class, size, false);
    if (!isfinite(value))
        REFUSE(part, "a number is not finite");
    return value;
}

static uint64_t take_count(struct part *part)
{
    return (uint64_t)fmin(take_number(part, 'u', 8), 1e18);
}

static void take_reals(struct part *part, double *values, int count)
{
    for (int i = 0; i < count; i++)
        values[i] = take_number(part, 'f', 8);
}

/* A binary list of records that we do not need. */
static void skip_list(struct part *part, size_t record_bytes)
{
    uint8_t record[24];
    for (uint64_t count = take_count(part); count > 0; count--)
        input_read(part->lines.in, record, record_bytes);
}

static struct part part_open(const char *folder, const char *name, bool binary)
{
    struct part part = { .path = xprintf("%s/%s.%s", folder, name, binary ? "bin" : "txt"),
                         .binary = binary };
    part.lines.in = input_open(part.path);
    if (binary)
        part.records_left = take_count(&part);
    else
        input_expect_text(part.lines.in, "a COLMAP file");
    return part;
}

/* Closes the part at its end. */
static bool part_next(struct part *part)
{
    part->next_field = 0;
    if (part->binary ? part->records_left-- > 0 : field_lines_next(&part->lines))
        return true;
    input_close(part->lines.in);
    free(part->path);
    return false;
}

struct lens {
    double id;
    struct camera camera;
};

static struct lens take_lens(struct part *part)
{
    struct lens lens = { take_number(part, 'u', 4), { .frame = -1 } };
    double model = part->binary ? take_number(part, 'i', 4)
                   : part->lines.fields.count > 1
                       ? name_index(model_names, part->lines.fields.items[part->next_field++])
                       : -1;
    if (model < 0 || model >= MODELS || model == FISHEYE)
        REFUSE(
            part,
            "only pinhole, radial and OPENCV lenses are supported; run colmap image_undistorter");
    double width = take_number(part, 'u', 8), height = take_number(part, 'u', 8),
           values[13] = { 0 };
    if (width < 1 || width > MAX_SIDE || height < 1 || height > MAX_SIDE)
        REFUSE(part, "the size is out of range");
    bool one_focal = model != PINHOLE && model < OPENCV;
    take_reals(part, values + one_focal, parameter_counts[(int)model]);
    if (values[9] != 0 || values[10] != 0 || values[11] != 0)
        REFUSE(part, "k4, k5 and k6 are not supported; run colmap image_undistorter");
    lens.camera.width = (int)width;
    lens.camera.height = (int)height;
    memcpy(lens.camera.K,
           (double[3][3]){ { values[one_focal], 0, values[2] - 0.5 },
                           { 0, values[1], values[3] - 0.5 },
                           { 0, 0, 1 } },
           sizeof lens.camera.K);
    memcpy(lens.camera.dist, values + 4, sizeof lens.camera.dist);
    return lens;
}

static int compare_lenses(const void *a, const void *b)
{
    double first = ((const struct lens *)a)->id, second = ((const struct lens *)b)->id;
    return (first > second) - (first < second);
}

/* The rest of an image's record is its name and its list of features. The caller frees the name. */
static char *take_name(struct part *part)
{
    LIST(char) name = { 0 };
    for (int byte; part->binary && (byte = input_take(part->lines.in)) > 0;)
        *LIST_ADD(name) = (char)byte;
    for (size_t i = part->next_field; !part->binary && i < part->lines.fields.count; i++) {
        if (name.count)
            *LIST_ADD(name) = ' ';
        for (const char *at = part->lines.fields.items[i]; *at; at++)
            *LIST_ADD(name) = *at;
    }
    *LIST_ADD(name) = '\0';
    if (!*name.items)
        REFUSE(part, "the image has no name");
    if (part->binary) {
        skip_list(part, 24);
        return name.items;
    }
    const char *features = input_line(part->lines.in);
    part->lines.number++;
    if (features && *features != '#' && features[strspn(features, "0123456789+-.eE \t")])
        REFUSE(part, "each image needs a second line, for its features; it may be empty");
    return name.items;
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(((const struct camera *)a)->name, ((const struct camera *)b)->name);
}

static void read_images(struct camera_set *set, const char *folder, bool binary)
{
    LIST(struct lens) lenses = { 0 };
    size_t first = set->times.count;
    LIST_RESERVE(lenses, 1);
    for (struct part part = part_open(folder, "cameras", binary); part_next(&part);)
        *LIST_ADD(lenses) = take_lens(&part);
    qsort(lenses.items, lenses.count, sizeof *lenses.items, compare_lenses);
    for (struct part part = part_open(folder, "images", binary); part_next(&part);) {
        double pose[7];
        take_number(&part, 'u', 4);
        take_reals(&part, pose, 7);
        struct lens wanted = { .id = take_number(&part, 'u', 4) };
        const struct lens *lens =
            bsearch(&wanted, lenses.items, lenses.count, sizeof wanted, compare_lenses);
        double turn[4] = { pose[1], pose[2], pose[3], pose[0] };
        if (!lens)
            REFUSE(&part, "there is no camera %g", wanted.id);
        if (fabs(quaternion_normalize(turn) - 1) > 0.05)
            REFUSE(&part, "QW QX QY QZ is not a unit quaternion");
        struct camera camera = lens->camera;
        quaternion_to_matrix(camera.R, turn);
        memcpy(camera.t, pose + 4, sizeof camera.t);
        long line = part.lines.number;
        char *name = take_name(&part);
        camera.name = name;
        camera_set_add(set, camera, NAN, part.path, line);
        free(name);
    }
    free(lenses.items);
    if (set->times.count > first) /* COLMAP's own order means nothing */
        qsort(set->cameras.list.items + first, set->times.count - first, sizeof(struct camera),
              compare_names);
    camera_list_reindex(&set->cameras);
}

static void read_points(struct camera_set *set, const char *folder, bool binary)
{
    typedef double point[7]; /* place, colour and error */
    LIST(point) points = { 0 };
    double low[3] = { INFINITY, INFINITY, INFINITY }, high[3] = { -INFINITY, -INFINITY, -INFINITY };
    for (struct part part = part_open(folder, "points3D", binary); part_next(&part);) {
        double *values = *LIST_ADD(points);
        take_number(&part, 'u', 8);
        for (int i = 0; i < 7; i++)
            values[i] = i / 3 == 1 ? take_number(&part, 'u', 1) : take_number(&part, 'f', 8);
        if (binary)
            skip_list(&part, 8);
        for (int k = 0; k < 3; k++) {
            if (fabs(values[k]) > LARGEST_COORDINATE)
                REFUSE(&part, "a coordinate is past the limit of %g", LARGEST_COORDINATE);
            low[k] = fmin(low[k], values[k]);
            high[k] = fmax(high[k], values[k]);
        }
    }
    if (points.count == 0)
        fail_no_answer("%s: the model has no points", folder);
    struct mesh *mesh = set->points = xmalloc(sizeof *mesh);
    *mesh = mesh_alloc(points.count, 0);
    mesh_alloc_colors(mesh);
    choose_origin(mesh->origin, low, high);
    for (size_t i = 0; i < points.count; i++)
        for (int k = 0; k < 3; k++) {
            mesh->positions[i][k] = (float)(points.items[i][k] - mesh->origin[k]);
            mesh->colors[i][k] = (float)(points.items[i][3 + k] / 255);
        }
    mesh_find_bounds(mesh);
    free(points.items);
}

void colmap_read(struct camera_set *set, const char *folder)
{
    bool binary = has_file(folder, "images.bin");
    if (!binary && !has_file(folder, "images.txt"))
        fail_at(folder, 0, "no COLMAP model (images.txt or images.bin) is here%s",
                has_file(folder, "0") ? "; try its folder 0" : "");
    read_images(set, folder, binary);
    if (set->wants_points)
        read_points(set, folder, binary);
}

static void write_lens(struct output *out, const struct camera *camera, size_t id)
{
    int model = camera->dist[4] != 0 ? FULL_OPENCV : camera_distorts(camera) ? OPENCV : PINHOLE;
    double values[12] = { camera->K[0][0], camera->K[1][1], camera->K[0][2] + 0.5,
                          camera->K[1][2] + 0.5 };
    memcpy(values + 4, camera->dist, sizeof camera->dist);
    warn_of_loss(camera, "COLMAP", false, true);
    output_printf(out, "%zu %s %d %d", id, model_names[model], camera->width, camera->height);
    output_numbers(out, values, parameter_counts[model]);
    output_printf(out, "\n");
}

static struct buckets group_sightings(const struct camera_set *set, bool by_point, size_t groups)
{
    static const struct camera_sighting none;
    const struct camera_sighting *all = set->sightings.count ? set->sightings.items : &none;
    return buckets_by_key(by_point ? &all->point : &all->camera, sizeof *all, set->sightings.count,
                          (int)groups);
}

/* Sets each sighting's place in its image's list, by which a track names it. */
static void write_features(struct output *out, const struct camera_set *set,
                           struct buckets by_camera, int camera, int *places)
{
    int count = 0;
    FOR_BUCKET (index, by_camera, camera) {
        const struct camera_sighting *seen = &set->sightings.items[*index];
        output_printf(out, "%s%.9g %.9g %d", count ? " " : "", seen->pixel[0] + 0.5,
                      seen->pixel[1] + 0.5, seen->point + 1);
        places[*index] = count++;
    }
    output_printf(out, "\n");
}

static void write_points(struct output *out, const struct camera_set *set, const int *places)
{
    const struct mesh *mesh = set->points;
    output_printf(out, "# POINT3D_ID X Y Z R G B ERROR TRACK[]\n");
    if (!mesh)
        return;
    struct buckets tracks = group_sightings(set, true, mesh->vertex_count);
    const struct camera_sighting *seen = set->sightings.items;
    for (int i = 0; i < (int)mesh->vertex_count; i++) {
        double at[3], error = 0;
        output_printf(out, "%d", i + 1);
        for (int k = 0; k < 3; k++)
            output_printf(out, " %.12g", at[k] = mesh->origin[k] + mesh->positions[i][k]);
        for (int k = 0; k < 3; k++)
            output_printf(out, " %ld",
                          mesh->colors ? lroundf(255 * CLAMP(mesh->colors[i][k], 0, 1)) : 128);
        FOR_BUCKET (index, tracks, i)
            error += reprojection_error(&set->cameras.list.items[seen[*index].camera], at,
                                        seen[*index].pixel);
        int length = bucket_size(&tracks, i);
        output_printf(out, " %.4g", length && isfinite(error) ? error / length : -1);
        FOR_BUCKET (index, tracks, i)
            output_printf(out, " %d %d", seen[*index].camera + 1, places[*index]);
        output_printf(out, "\n");
    }
    buckets_free(&tracks);
}

void colmap_write(const struct camera_set *set, const char *folder)
{
    static const char *const names[] = { "cameras", "images", "points3D" };
    if (has_file(folder, "images.bin") || has_file(folder, "frames.txt"))
        fail_at(folder, 0,
                "holds a model that COLMAP would read instead of this one; name another folder");
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        fail_at(folder, 0, "cannot make the folder: %s", strerror(errno));
    struct output *outs[3];
    char *paths[3];
    for (int i = 0; i < 3; i++)
        outs[i] = output_open(paths[i] = xprintf("%s/%s.txt", folder, names[i]));
    output_printf(outs[0], "# CAMERA_ID MODEL WIDTH HEIGHT PARAMS[]\n");
    output_printf(outs[1],
                  "# IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME, then a line of POINTS2D[]\n");
    const struct camera *cameras = set->cameras.list.items;
    struct buckets by_camera = group_sightings(set, false, set->times.count);
    int *places = xcalloc(set->sightings.count + 1, sizeof *places);
    for (size_t i = 0; i < set->times.count; i++) {
        size_t lens = 0;
        while (!same_lens(&cameras[lens], &cameras[i]))
            lens++;
        if (lens == i)
            write_lens(outs[0], &cameras[i], lens + 1);
        double turn[4];
        char *name = camera_name_from(set, i, "", false);
        quaternion_from_matrix(turn, cameras[i].R);
        output_printf(outs[1], "%zu", i + 1);
        output_numbers(outs[1], (double[4]){ turn[3], turn[0], turn[1], turn[2] }, 4);
        output_numbers(outs[1], cameras[i].t, 3);
        output_printf(outs[1], " %zu %s\n", lens + 1, name);
        write_features(outs[1], set, by_camera, (int)i, places);
        free(name);
    }
    write_points(outs[2], set, places);
    buckets_free(&by_camera);
    free(places);
    for (int i = 0; i < 3; i++) {
        output_commit(outs[i]);
        free(paths[i]);
    }
}
