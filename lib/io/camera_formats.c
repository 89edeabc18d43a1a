/* Recognising a camera file, and the names of its images. */
#include "io/camera_formats.h"

#include "base/fail.h"
#include "base/path.h"
#include "base/text.h"
#include "io/camera_json.h"
#include "io/number_lines.h"
#include "io/references.h"
#include "math/matrix3.h"

#include <sys/stat.h>
#include <unistd.h>

const char *const camera_format_names[] = { "json", "colmap", "middlebury", "matrices",
                                            "tum",  "nerf",   NULL };

void camera_set_pose(struct camera *camera, const double to_world[3][3], const double eye[3])
{
    transpose3x3(camera->R, to_world);
    camera_move_to(camera, eye);
}

void camera_set_free(struct camera_set *set)
{
    camera_list_free(&set->cameras);
    free(set->times.items);
    if (set->points)
        mesh_free(set->points);
    free(set->points);
    free(set->sightings.items);
}

void warn_of_loss(const struct camera *camera, const char *format, bool holds_skew,
                  bool holds_distortion)
{
    if (camera->parallel)
        fail("%s files cannot hold a parallel projection", format);
    if (!holds_skew && fabs(camera->K[0][1]) * camera->height > 0.01 * camera->K[1][1])
        WARN_ONCE("%s files hold no skew, so it is dropped", format);
    if (!holds_distortion && camera_distorts(camera))
        WARN_ONCE("%s files hold no lens distortion, so it is dropped; imgwarp can take it out of "
                  "the pictures",
                  format);
}

static char *path_in(const char *folder, const char *name)
{
    size_t length = *name == '/' ? 0 : strlen(folder);
    while (strncmp(name, "./", 2) == 0)
        name += 2;
    return xprintf("%.*s%s%s", (int)length, folder, length && folder[length - 1] != '/' ? "/" : "",
                   name);
}

/* NeRF's synthetic scenes leave the suffix out, and COLMAP's images lie some way from its model. */
static char *locate_image(const struct camera_set *set, const char *name)
{
    static const char *const places[] = { "", "images/", "../images/", "../../images/" };
    static const char *const suffixes[] = { "", ".png", ".jpg" };
    const char *folder = set->images ? set->images : set->folder;
    char *own = set->is_own ? mend_backslashes(xprintf("%s", name)) : NULL;
    if (own && access(own, F_OK) == 0)
        return own;
    free(own);
    for (int i = 0; i < (set->images || set->is_own ? 1 : COUNT(places)) * COUNT(suffixes); i++) {
        char *guess =
            xprintf("%s%s%s", places[i / COUNT(suffixes)], name, suffixes[i % COUNT(suffixes)]);
        char *path = mend_backslashes(path_in(folder, guess));
        free(guess);
        if (access(path, F_OK) == 0)
            return path;
        free(path);
    }
    return set->images && !set->is_own ? path_in(folder, name) : xprintf("%s", name);
}

void camera_find_size(const struct camera_set *set, struct camera *camera)
{
    if (camera->width > 0 && camera->height > 0)
        return;
    camera->width = set->width;
    camera->height = set->height;
    if (set->width || !camera->name || !set->measure)
        return;
    char *path = locate_image(set, camera->name);
    set->measure(path, &camera->width, &camera->height);
    free(path);
}

bool same_lens(const struct camera *a, const struct camera *b)
{
    bool same = a->width == b->width && a->height == b->height;
    for (int i = 0; i < 9; i++)
        same &= a->K[i / 3][i % 3] == b->K[i / 3][i % 3] && a->dist[i % 5] == b->dist[i % 5];
    return same;
}

void camera_set_add(struct camera_set *set, struct camera camera, double time, const char *file,
                    long line)
{
    struct camera checked = camera;
    if (camera.K[2][2] == 0 && camera.K[0][0] == 0)
        identity3x3(checked.K);
    const char *fault = camera_fault(&checked);
    for (int i = 0; i < 9 && !fault; i++)
        if (!isfinite(camera.K[i / 3][i % 3]) || !isfinite(camera.t[i % 3]))
            fault = "the camera's numbers are too large";
    if (fault)
        fail_at(file, line, "%s", fault);
    camera_find_size(set, &camera);
    camera.name = camera.name ? locate_image(set, camera.name) : NULL;
    camera_list_add(&set->cameras, camera);
    *LIST_ADD(set->times) = time;
}

/* From the folder if the image lies in it; else in full, so that it is still found. */
static char *name_from(const char *name, const char *folder)
{
    char *own_folder = folder_of(name), *result = NULL;
    char *from = realpath(folder, NULL), *to = realpath(*own_folder ? own_folder : ".", NULL);
    size_t length = from ? strlen(from) : 0;
    if (from && to && access(name, F_OK) == 0) {
        bool inside = strncmp(from, to, length) == 0 && (!to[length] || to[length] == '/');
        result = path_in(inside ? to + length + !!to[length] : to, name + strlen(own_folder));
    }
    free(own_folder);
    free(from);
    free(to);
    length = strlen(folder);
    if (!result && length && strncmp(name, folder, length) == 0 &&
        (folder[length - 1] == '/' || name[length] == '/'))
        name += length + (name[length] == '/');
    return result ? result : xprintf("%s", name);
}

char *camera_name_from(const struct camera_set *set, size_t index, const char *folder,
                       bool allows_spaces)
{
    const struct camera *camera = &set->cameras.list.items[index];
    if (!camera->name)
        return xprintf("%04ld.png", camera->frame >= 0 ? camera->frame : (long)index);
    char *name = name_from(camera->name, set->images ? set->images : folder);
    if (!allows_spaces && (strpbrk(name, " \t\r\n,") || *name == '#' || !*name))
        fail("this format cannot hold the name '%s'; rename the image, or give its folder with "
             "--images",
             name);
    return name;
}

static void json_read(struct camera_set *set, struct input *in)
{
    struct camera_reader reader = { .json = json_stream_begin(in) };
    for (struct camera camera; camera_next(&reader, &camera);) {
        const json_t *time = json_object_get(reader.current, "time");
        camera_set_add(set, camera, json_is_number(time) ? json_number_value(time) : NAN, in->name,
                       reader.json.object_line);
    }
}

static void json_write_set(const struct camera_set *set, struct output *out, const char *folder)
{
    (void)folder;
    for (size_t i = 0; i < set->times.count; i++) {
        json_t *object = camera_to_json(&set->cameras.list.items[i]);
        if (!isnan(set->times.items[i]))
            json_object_set_new(object, "time", json_real(set->times.items[i]));
        json_write(out, object);
        output_printf(out, "\n");
    }
}

/* By the first line with more than a count or a label. */
static enum camera_format recognise(const char *text, const char *file)
{
    const char *at = text + strspn(text, " \t\r\n");
    if (*at == '{' ||
        ((*at == '[' || (*at == '/' && at[1] && strchr("/*", at[1]))) && strchr(at, '{')))
        return strstr(at, "\"transform_matrix\"") ? CAMERAS_NERF : CAMERAS_JSON;
    if (strstr(at, "cam0=") || strstr(at, "cam0 ="))
        return CAMERAS_MIDDLEBURY;
    for (; *at; at += strcspn(at, "\r\n"), at += strspn(at, " \t\r\n")) {
        const char *line = at;
        int fields = 0;
        for (; !is_line_end(*at) && *at != '#'; at += strspn(at, " \t,")) {
            at += strcspn(at, " \t,\r\n");
            fields++;
        }
        if (fields <= 1)
            continue;
        check_number_line(line, file, line_number(text, line));
        return fields == 22                                  ? CAMERAS_MIDDLEBURY
               : fields == 8                                 ? CAMERAS_TUM
               : fields == 4 || fields == 12 || fields == 13 ? CAMERAS_MATRICES
                                                             : CAMERAS_UNKNOWN;
    }
    return CAMERAS_UNKNOWN;
}

static void read_file(struct camera_set *set, const char *path, enum camera_format format)
{
    static void (*const readers[])(struct camera_set *,
                                   struct input *) = { json_read,     NULL,     middlebury_read,
                                                       matrices_read, tum_read, nerf_read };
    struct input *in = input_open(path);
    input_expect_text(in, "a camera file");
    if (!input_peek(in, SIZE_MAX))
        fail_at(in->name, 0, "the input is empty: there is no camera");
    if (format == CAMERAS_UNKNOWN)
        format = recognise((const char *)input_bytes(in), in->name);
    if (format == CAMERAS_UNKNOWN)
        fail_at(in->name, 0, "not a camera file of a known kind; try --from");
    set->is_own = format == CAMERAS_JSON;
    readers[format](set, in);
    if (format != CAMERAS_JSON)
        input_close(in);
}

static bool is_part_of_colmap_model(const char *path, const char *folder)
{
    static const char *const parts[] = { "cameras.txt", "images.txt", "cameras.bin", "images.bin",
                                         NULL };
    int part = name_index(parts, path + strlen(folder));
    char *other = path_in(folder, parts[MAX(part, 0) ^ 1]);
    bool found = part >= 0 && access(other, F_OK) == 0;
    free(other);
    return found;
}

void camera_set_read(struct camera_set *set, const char *path, enum camera_format format)
{
    struct stat status;
    size_t first = set->times.count;
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    char *folder = is_folder ? xprintf("%s", path) : folder_of(path);
    set->folder = folder;
    set->is_own = false;
    set->cameras.path = input_name(path);
    if (format == CAMERAS_COLMAP ||
        (format == CAMERAS_UNKNOWN && (is_folder || is_part_of_colmap_model(path, folder))))
        colmap_read(set, *folder ? folder : ".");
    else
        read_file(set, path, format);
    if (set->times.count == first)
        fail_at(set->cameras.path, 0, "there is no camera in it");
    free(folder);
}

void camera_set_write(const struct camera_set *set, const char *path, enum camera_format format)
{
    static camera_writer *const writers[] = { json_write_set, NULL,      middlebury_write,
                                              matrices_write, tum_write, nerf_write };
    if (format == CAMERAS_COLMAP) {
        colmap_write(set, path);
        return;
    }
    struct output *out = output_open(path);
    char *folder = folder_of(out->target ? path : NULL);
    writers[format](set, out, folder);
    output_commit(out);
    free(folder);
}
