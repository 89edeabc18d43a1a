#include "io/transform_json.h"

#include "base/fail.h"
#include "base/text.h"
#include "geometry/homography.h"
#include "io/number_lines.h"

#include <string.h>

/* An array of numbers is read as text, which also takes what NumPy and MATLAB print. */
static bool holds_objects(struct input *in)
{
    for (size_t i = 0; input_peek(in, i + 1) > i; i++)
        if (!is_space(input_bytes(in)[i]) && input_bytes(in)[i] != '[')
            return input_bytes(in)[i] == '{';
    return false;
}

struct transform_reader transform_open(const char *path)
{
    struct input *in = input_open(path);
    input_expect_text(in, "a transform");
    return (struct transform_reader){ .json = json_stream_begin(in), .is_json = holds_objects(in) };
}

static bool read_object(struct json_stream *json, double *numbers)
{
    json_t *object = json_stream_next(json);
    if (!object)
        return false;
    const json_t *rows = json_object_get(object, "matrix");
    const char *name = json->in->name, *model = json_string_value(json_object_get(object, "model"));
    if (model && (strcmp(model, "fundamental") == 0 || strcmp(model, "essential") == 0))
        fail_at(name, json->object_line,
                "the %s matrix takes points to lines, not to points; fit a homography", model);
    if (!rows)
        fail_at(name, json->object_line, "the transform has no \"matrix\"");
    size_t columns = json_array_size(json_array_get(rows, 0));
    if ((columns && columns != 3) ||
        (!json_get_numbers(rows, numbers, 9) && !json_get_numbers(rows, numbers, 6)))
        fail_at(name, json->object_line, "\"matrix\" must be 2 or 3 rows of 3 numbers");
    json_decref(object);
    return true;
}

static void read_text(struct input *in, double *numbers)
{
    static const char separators[] = " \t,;[]()";
    int count = 0;
    long line = 1;
    for (const char *at; (at = input_line(in)); line++) {
        int before = count;
        check_number_line(at, in->name, line);
        while (*(at += strspn(at, separators)) && *at != '#') {
            double number;
            const char *end = scan_real(at, &number);
            if (!end || (*end && *end != '#' && !strchr(separators, *end)))
                fail_at(in->name, line, "'%.*s' is not a number", quotable_length(at), at);
            if (count == 9)
                fail_at(in->name, line, "more than 9 numbers; several transforms must be JSON");
            numbers[count++] = number;
            at = end;
        }
        if (count % 3)
            fail_at(in->name, line, "a row of the matrix needs 3 numbers, not %d", count - before);
    }
    if (count == 0)
        fail_at(in->name, 0, "the input is empty: there is no transform");
    if (count < 6)
        fail_at(in->name, 0, "a transform needs 2 or 3 rows of 3 numbers, not %d", count / 3);
}

bool transform_next(struct transform_reader *reader, double matrix[3][3])
{
    struct input *in = reader->json.in;
    double numbers[9] = { [8] = 1 };
    if (reader->is_json ? !read_object(&reader->json, numbers) : reader->count > 0) {
        input_close(in);
        return false;
    }
    if (!reader->is_json)
        read_text(in, numbers);
    memcpy(matrix, numbers, sizeof numbers);
    if (!homography_invertible(matrix))
        fail_at(in->name, reader->json.object_line,
                "the matrix is singular: it flattens the picture to a line");
    reader->count++;
    return true;
}

void transform_write(struct output *out, const double matrix[3][3], json_t *object)
{
    if (!object)
        object = json_object();
    json_object_set_new(object, "matrix", json_numbers((const double *)matrix, 9, 3));
    json_write(out, object);
    output_printf(out, "\n");
}
