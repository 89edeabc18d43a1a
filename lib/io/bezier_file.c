#include "io/bezier_file.h"

#include "io/input.h"
#include "io/mesh_formats.h"
#include "io/number_lines.h"

#include <math.h>

struct reader {
    struct document file;
    const char *at;
};

static const char *next_word(struct reader *reader)
{
    while (*reader->at == ',' || *reader->at == '#' || is_space(*reader->at))
        reader->at = *reader->at == '#' ? skip_line(reader->at) : reader->at + 1;
    return reader->at;
}

static double take(struct reader *reader)
{
    double value;
    const char *start = next_word(reader);
    if (!(reader->at = scan_real(start, &value)))
        refuse_number(&reader->file, start);
    return value;
}

static size_t take_whole(struct reader *reader, size_t most, const char *what)
{
    const char *start = next_word(reader);
    double value = take(reader);
    if (value < 1 || value > (double)most || value != floor(value))
        document_fail(&reader->file, start, "%s must be a whole number from 1 to %zu, not %g", what,
                      most, value);
    return (size_t)value;
}

/* Newell's layout: 16 indices for each patch, then a count of points and the points. */
static void read_indexed(struct reader *reader, bezier_patch *patches, size_t count, size_t most)
{
    struct reader indices = *reader;
    for (size_t i = 0; i < 16 * count; i++)
        take(reader);
    size_t point_count = take_whole(reader, most, "the count of points");
    double(*points)[3] = xcalloc(point_count, sizeof *points);
    for (size_t i = 0; i < 3 * point_count; i++)
        points[i / 3][i % 3] = take(reader);
    for (size_t i = 0; i < 16 * count; i++)
        memcpy(patches[i / 16][i / 4 % 4][i % 4],
               points[take_whole(&indices, point_count, "an index") - 1], sizeof *points);
    free(points);
}

/* The .bpt layout: for each patch, its degrees and its points. */
static void read_listed(struct reader *reader, bezier_patch *patches, size_t count)
{
    for (size_t p = 0; p < count; p++) {
        for (int i = 0; i < 2; i++)
            if (take(reader) != 3)
                document_fail(&reader->file, reader->at, "only patches of degree 3 by 3 are read");
        for (int i = 0; i < 48; i++)
            patches[p][i / 12][i / 3 % 4][i % 3] = take(reader);
    }
}

bezier_patch *bezier_read(const char *path, size_t *count)
{
    struct input *in = input_open(path);
    input_expect_text(in, "a list of patches");
    size_t size;
    const char *text = input_rest(in, &size);
    struct reader reader = { { in->name, in->path, text, text + size }, text };
    long number = 1;
    for (const char *line = text; *line; line += *line != 0, number++) {
        check_number_line(line, in->name, number);
        line = skip_line(line);
        line += line[0] == '\r' && line[1] == '\n';
    }
    *count = take_whole(&reader, MAX(size / 32, 1), "the count of patches");
    bezier_patch *patches = xcalloc(*count, sizeof *patches);
    struct reader ahead = reader;
    take(&ahead);
    take(&ahead);
    const char *rest = skip_blanks(ahead.at);
    if (is_line_end(*rest) || *rest == '#')
        read_listed(&reader, patches, *count);
    else
        read_indexed(&reader, patches, *count, size);
    if (*next_word(&reader))
        document_fail(&reader.file, reader.at, "there is more data than the counts say");
    input_close(in);
    return patches;
}
