#include "feature/feature_set.h"

#include "base/text.h"

#include <float.h>
#include <math.h>

static const char *const point_columns[] = { "x", "y", "scale", "angle", "response" };
enum { ANGLE_COLUMN = 3 };

void feature_set_reserve(struct feature_set *set, size_t capacity)
{
    if (capacity <= set->capacity)
        return;
    set->capacity = capacity;
    set->points = xrealloc(set->points, capacity * sizeof *set->points);
    set->descriptors =
        xrealloc(set->descriptors, capacity * set->length * sizeof(float) + BUFFER_SLACK);
}

void feature_set_resize(struct feature_set *set, int length)
{
    free(set->descriptors);
    set->descriptors = xmalloc(set->capacity * length * sizeof(float) + BUFFER_SLACK);
    set->length = length;
}

float *feature_set_add(struct feature_set *set, struct feature point)
{
    if (set->count == set->capacity)
        feature_set_reserve(set, 2 * set->capacity + 16);
    set->points[set->count] = point;
    return feature_descriptor(set, set->count++);
}

void feature_set_free(struct feature_set *set)
{
    free(set->points);
    free(set->descriptors);
    *set = (struct feature_set){ .length = set->length };
}

/* The sink keeps the list from frame to frame, so it lasts as long as the program. */
static const char *const *column_names(int length, const struct feature_extras *extras)
{
    static LIST(const char *) names;
    static char(*numbered)[16];
    names.count = 0;
    numbered = xrealloc(numbered, length * sizeof *numbered);
    *LIST_ADD(names) = "image";
    for (int i = 0; i < COUNT(point_columns); i++)
        *LIST_ADD(names) = point_columns[i];
    for (int i = 0; extras && extras->names[i]; i++)
        *LIST_ADD(names) = extras->names[i];
    for (int i = 0; i < length; i++) {
        snprintf(numbered[i], sizeof *numbered, "d%d", i);
        *LIST_ADD(names) = numbered[i];
    }
    *LIST_ADD(names) = NULL;
    return names.items;
}

/* A tab and up to three digits. */
struct byte_cell {
    char text[7];
    uint8_t length;
};

/* Ends a TSV row in one write if all its values are bytes, as SIFT's millions are. */
static bool put_bytes(struct table_writer *table, const float *values, int count,
                      const struct byte_cell cells[256], char *line)
{
    char *at = line;
    for (int i = 0; i < count; i++) {
        if (!(values[i] >= 0 && values[i] <= UINT8_MAX) || (float)(int)values[i] != values[i])
            return false;
        memcpy(at, &cells[(int)values[i]], sizeof *cells);
        at += cells[(int)values[i]].length;
    }
    *at++ = '\n';
    output_write(table->out, line, at - line);
    table->next_column = 0;
    return true;
}

void feature_set_write(struct sink *sink, const struct feature_set *set, const char *name,
                       long frame, const struct feature_extras *extras)
{
    struct table_writer *table = sink_table(sink, column_names(set->length, extras));
    struct byte_cell cells[256] = { 0 };
    for (int i = 0; i < COUNT(cells); i++)
        cells[i].length = (uint8_t)snprintf(cells[i].text, sizeof cells[i].text, "\t%d", i);
    char *line = xmalloc((set->length + 1) * sizeof *cells);
    const float *extra = extras ? extras->values : NULL;
    for (size_t i = 0; i < set->count; i++) {
        const struct feature *point = &set->points[i];
        const float *values = feature_descriptor(set, i);
        table_put_image(table, name, frame);
        table_put_fixed(table, point->x, 3);
        table_put_fixed(table, point->y, 3);
        table_put_fixed(table, point->scale, 3);
        table_put_fixed(table, point->angle, 2);
        table_put_real(table, point->response, 5);
        for (int k = 0; extras && extras->names[k]; k++)
            table_put_real(table, *extra++, 6);
        if (set->length && table->format == TABLE_TSV &&
            put_bytes(table, values, set->length, cells, line))
            continue;
        for (int k = 0; k < set->length; k++)
            table_put_real(table, values[k], 5);
    }
    free(line);
}

struct feature_reader feature_reader_of(struct table_reader *table)
{
    struct feature_reader reader = { .rows = table_groups_of(table) };
    for (int i = 0; i < COUNT(point_columns); i++)
        reader.columns[i] =
            (i < 2 ? table_require : table_find)(reader.rows.table, point_columns[i]);
    /* An ellipse's angle is that of an axis, which points both ways. */
    if (table_find(reader.rows.table, "major") >= 0)
        reader.columns[ANGLE_COLUMN] = -1;
    LIST(int) columns = { 0 };
    for (;;) {
        char name[24];
        snprintf(name, sizeof name, "d%zu", columns.count);
        int column = table_find(reader.rows.table, name);
        if (column < 0)
            break;
        *LIST_ADD(columns) = column;
    }
    reader.descriptor_columns = columns.items;
    reader.length = (int)columns.count;
    table_groups_start(&reader.rows);
    return reader;
}

static float read_cell(const struct table_reader *table, int column, bool needed)
{
    if (column < 0)
        return NAN;
    double value;
    const char *end = scan_real(table_text(table, column), &value);
    if (!end || *end)
        value = table_real(table, column);
    if (fabs(value) > FLT_MAX || (needed && isnan(value)))
        table_fail(table, "column '%s' needs a finite number", table_columns(table)[column]);
    return (float)value;
}

bool feature_reader_next(struct feature_reader *reader, struct feature_set *set)
{
    struct table_reader *table = reader->rows.table;
    *set = (struct feature_set){ .length = reader->length };
    if (!table_group_begin(&reader->rows))
        return false;
    do {
        float v[COUNT(point_columns)];
        for (int i = 0; i < COUNT(v); i++)
            v[i] = read_cell(table, reader->columns[i], i < 2);
        float *values = feature_set_add(set, (struct feature){ v[0], v[1], v[2], v[3], v[4] });
        for (int i = 0; i < set->length; i++)
            values[i] = read_cell(table, reader->descriptor_columns[i], true);
    } while (table_group_next(&reader->rows));
    return true;
}

void feature_reader_close(struct feature_reader *reader)
{
    table_groups_close(&reader->rows);
    free(reader->descriptor_columns);
}
