#include "feature/pair_table.h"

#include <math.h>

struct pair_reader pair_reader_open(const char *path)
{
    static const char *const names[] = { "x1", "y1", "x2", "y2" };
    struct pair_reader reader = { .rows = table_groups_open(path) };
    for (int i = 0; i < COUNT(names); i++)
        reader.columns[i] = table_require(reader.rows.table, names[i]);
    table_groups_start(&reader.rows);
    return reader;
}

bool pair_reader_next(struct pair_reader *reader)
{
    struct table_reader *table = reader->rows.table;
    reader->pairs.count = 0;
    if (!table_group_begin(&reader->rows))
        return false;
    do {
        double v[4];
        for (int i = 0; i < COUNT(v); i++)
            if (fabs(v[i] = table_real(table, reader->columns[i])) > 1e12)
                table_fail(table, "'%s' is too large for a position",
                           table_text(table, reader->columns[i]));
        if (!isnan(v[0] + v[1] + v[2] + v[3]))
            *LIST_ADD(reader->pairs) = (struct point_pair){ v[0], v[1], v[2], v[3] };
    } while (table_group_next(&reader->rows));
    return true;
}

void pair_reader_close(struct pair_reader *reader)
{
    table_groups_close(&reader->rows);
    free(reader->pairs.items);
}
