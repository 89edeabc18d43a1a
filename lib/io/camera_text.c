/* Camera files of one line each: Middlebury's, 3x4 matrices and TUM's trajectories. */
#include "base/fail.h"
#include "base/path.h"
#include "base/text.h"
#include "geometry/projection.h"
#include "io/camera_formats.h"
#include "io/number_lines.h"
#include "io/user_text.h"
#include "math/matrix3.h"
#include "math/quaternion.h"

#define REFUSE(lines, ...) fail_at((lines)->in->name, (lines)->number, __VA_ARGS__)

static bool next_fields(struct field_lines *lines, const char *separators)
{
    for (char *line; (line = input_line(lines->in));) {
        lines->number++;
        lines->fields.count = 0;
        check_number_line(line, lines->in->name, lines->number);
        for (char *field; (field = strsep(&line, separators)) && *field != '#';)
            if (*field)
                *LIST_ADD(lines->fields) = field;
        if (lines->fields.count)
            return true;
    }
    free(lines->fields.items);
    return false;
}

bool field_lines_next(struct field_lines *lines)
{
    return next_fields(lines, " \t,");
}

void field_lines_numbers(const struct field_lines *lines, size_t first, void *numbers, size_t count)
{
    if (first + count > lines->fields.count)
        REFUSE(lines, "the line ends after %zu fields, and needs %zu", lines->fields.count,
               first + count);
    for (size_t i = 0; i < count; i++) {
        const char *text = lines->fields.items[first + i];
        if (!is_number(text, &(double){ 0 }))
            REFUSE(lines, "'%.*s' is not a number", quotable_length(text), text);
        ((double *)numbers)[i] = strtod(text, NULL);
    }
}

void output_numbers(struct output *out, const void *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char text[32];
        double value = ((const double *)numbers)[i] + 0.0;
        snprintf(text, sizeof text, "%.15g", value);
        output_printf(out, " %.*g", strtod(text, NULL) == value ? 15 : 17, value);
    }
}

/* The stereo benchmark's calib.txt: two rectified cameras, the second `baseline` along x. */
static void read_stereo_pair(struct camera_set *set, struct field_lines *lines)
{
    static const char *const keys[] = { "cam0", "cam1", "baseline", "width", "height", NULL };
    double values[5][9] = { { 0 } };
    unsigned found = 0;
    while (next_fields(lines, " \t,=[];")) {
        int key = name_index(keys, lines->fields.items[0]);
        if (key >= 0) {
            field_lines_numbers(lines, 1, values[key], key < 2 ? 9 : 1);
            found |= 1U << key;
        }
    }
    if ((found & 7) != 7)
        fail_at(lines->in->name, 0, "a stereo calibration needs cam0, cam1 and baseline");
    for (int i = 0; i < 2; i++) {
        struct camera camera = { .width = (int)CLAMP(values[3][0], 0, MAX_SIDE),
                                 .height = (int)CLAMP(values[4][0], 0, MAX_SIDE),
                                 .t = { -i * values[2][0] },
                                 .frame = -1 };
        memcpy(camera.K, values[i], sizeof camera.K);
        identity3x3(camera.R);
        camera_set_add(set, camera, NAN, lines->in->name, 0);
    }
}

void middlebury_read(struct camera_set *set, struct input *in)
{
    struct field_lines lines = { .in = in };
    if (strstr((const char *)input_bytes(in), "baseline") &&
        strchr((const char *)input_bytes(in), '=')) {
        read_stereo_pair(set, &lines);
        return;
    }
    double promised = -1;
    long count = 0;
    while (field_lines_next(&lines)) {
        if (lines.fields.count == 1 && count == 0 && promised < 0) {
            field_lines_numbers(&lines, 0, &promised, 1);
            continue;
        }
        if (lines.fields.count != 22)
            REFUSE(&lines, "%zu fields, where a name, K, R and t make 22", lines.fields.count);
        struct camera camera = { .name = lines.fields.items[0], .frame = -1 };
        field_lines_numbers(&lines, 1, camera.K, 9);
        field_lines_numbers(&lines, 10, camera.R, 9);
        field_lines_numbers(&lines, 19, camera.t, 3);
        camera_set_add(set, camera, NAN, in->name, lines.number);
        count++;
    }
    if (promised >= 0 && promised != (double)count)
        fail_at(in->name, 0, "the first line promises %g cameras, but %ld follow", promised, count);
}

void middlebury_write(const struct camera_set *set, struct output *out, const char *folder)
{
    output_printf(out, "%zu\n", set->times.count);
    for (size_t i = 0; i < set->times.count; i++) {
        const struct camera *camera = &set->cameras.list.items[i];
        char *name = camera_name_from(set, i, folder, false);
        warn_of_loss(camera, "Middlebury", true, false);
        output_user_text(out, name);
        output_numbers(out, camera->K, 9);
        output_numbers(out, camera->R, 9);
        output_numbers(out, camera->t, 3);
        output_printf(out, "\n");
        free(name);
    }
}

/* A negative determinant is usually just P's free sign. But if cameras that were all negated now
 * face away from each other, the file's world is a mirror image, which no rotation can see. */
static void mend_mirrored_world(struct camera *cameras, size_t count)
{
    double mean[3] = { 0 }, eye[3], outwards = 0, spread = 0;
    for (size_t i = 0; i < count; i++) {
        camera_position(&cameras[i], eye);
        for (int k = 0; k < 3; k++)
            mean[k] += eye[k] / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        camera_position(&cameras[i], eye);
        for (int k = 0; k < 3; k++)
            eye[k] -= mean[k];
        outwards += dot3(eye, cameras[i].R[2]);
        spread += sqrt(dot3(eye, eye));
    }
    if (!(outwards > 0.1 * spread))
        return;
    warning("the matrices describe a left-handed world, so its z is negated");
    for (size_t i = 0; i < count; i++)
        for (int k = 0; k < 3; k++) {
            cameras[i].R[k][0] *= -1;
            cameras[i].R[k][1] *= -1;
            cameras[i].t[k] *= -1;
        }
}

/* Twelve numbers on one line or on three. A word before them is the image's name, unless it is
 * just a label, as in Oxford's CONTOUR and KITTI's P0: */
void matrices_read(struct camera_set *set, struct input *in)
{
    struct field_lines lines = { .in = in };
    size_t first = set->times.count, filled = 0, negated = 0;
    char *name = NULL;
    double P[3][4];
    while (next_fields(&lines, " \t,;[]")) {
        const char *word = lines.fields.items[0];
        bool named =
            filled == 0 && (lines.fields.count % 4 == 1 || !is_number(word, &(double){ 0 }));
        size_t count = lines.fields.count - named;
        if (named && !name && strchr(word, '.'))
            name = xprintf("%s", word);
        if (count % 4 || filled + count > 12)
            REFUSE(&lines, "a 3x4 matrix is 12 numbers, on one line or on three");
        field_lines_numbers(&lines, named, (double *)P + filled, count);
        if ((filled += count) < 12)
            continue;
        struct camera camera = { .name = name, .frame = -1 };
        if (!camera_of_projection(&camera, P))
            REFUSE(&lines, "the matrix is singular, or a parallel projection");
        camera_set_add(set, camera, NAN, in->name, lines.number);
        negated += projection_is_negated(P);
        free(name);
        name = NULL;
        filled = 0;
    }
    if (filled || name)
        REFUSE(&lines, "the file ends within a matrix");
    if (negated > 1 && negated == set->times.count - first)
        mend_mirrored_world(set->cameras.list.items + first, negated);
}

void matrices_write(const struct camera_set *set, struct output *out, const char *folder)
{
    for (size_t i = 0; i < set->times.count; i++) {
        const struct camera *camera = &set->cameras.list.items[i];
        char *name = camera_name_from(set, i, folder, false);
        double P[3][4];
        warn_of_loss(camera, "matrix", true, false);
        projection_of_camera(P, camera);
        output_user_text(out, name);
        output_numbers(out, P, 12);
        output_printf(out, "\n");
        free(name);
    }
}

void tum_read(struct camera_set *set, struct input *in)
{
    struct field_lines lines = { .in = in };
    while (field_lines_next(&lines)) {
        double numbers[8], to_world[3][3];
        if (lines.fields.count != 8)
            REFUSE(&lines, "%zu fields, where time, x y z and qx qy qz qw make 8",
                   lines.fields.count);
        field_lines_numbers(&lines, 0, numbers, 8);
        if (fabs(quaternion_normalize(numbers + 4) - 1) > 0.05)
            REFUSE(&lines, "qx qy qz qw is not a unit quaternion");
        quaternion_to_matrix(to_world, numbers + 4);
        struct camera camera = { .frame = -1 };
        camera_set_pose(&camera, to_world, numbers + 1);
        camera_set_add(set, camera, numbers[0], in->name, lines.number);
    }
}

double camera_time(const struct camera_set *set, size_t index)
{
    const struct camera *camera = &set->cameras.list.items[index];
    const char *stem = camera->name ? last_name(camera->name) : NULL;
    char *end = NULL;
    if (!isnan(set->times.items[index]))
        return set->times.items[index];
    double time = stem && is_digit(*stem) ? strtod(stem, &end) : NAN;
    return end && isfinite(time) && *end == '.' ? time
           : camera->frame >= 0                 ? (double)camera->frame
                                                : (double)index;
}

void tum_write(const struct camera_set *set, struct output *out, const char *folder)
{
    (void)folder;
    output_printf(out, "# timestamp tx ty tz qx qy qz qw\n");
    for (size_t i = 0; i < set->times.count; i++) {
        const struct camera *camera = &set->cameras.list.items[i];
        double pose[7], to_world[3][3];
        camera_position(camera, pose);
        transpose3x3(to_world, camera->R);
        quaternion_from_matrix(pose + 3, to_world);
        output_printf(out, "%.6f", camera_time(set, i));
        output_numbers(out, pose, 7);
        output_printf(out, "\n");
    }
}
