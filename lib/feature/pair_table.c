#include "feature/pair_table.h"

#include <math.h>

struct pair_reader pair_reader_open(const char *path)
{
    static const char *const names[] = { "x1", "y1", "x2", "y2" };
    struct pair_reader reader = { .table = table_open(path) };
    reader.image_column = table_find(reader.table, "image");
    for (int i = 0; i < COUNT(names); i++)
        reader.columns[i] = table_require(reader.table, names[i]);
    reader.has_row = table_next(reader.table);
    return reader;
}

bool pair_reader_next(struct pair_reader *reader)
{
    struct table_reader *table = reader->table;
    reader->pairs.count = 0;
    if (!reader->has_row)
        return false;
    free(reader->image);
    reader->image =
        reader->image_column < 0 ? NULL : xprintf("%s", table_text(table, reader->image_column));
    do {
        double v[4];
        for (int i = 0; i < COUNT(v); i++)
            if (fabs(v[i] = table_real(table, reader->columns[i])) > 1e12)
                table_fail(table, "'%s' is too large for a position",
                           table_text(table, reader->columns[i]));
        if (!isnan(v[0] + v[1] + v[2] + v[3]))
            *LIST_ADD(reader->pairs) = (struct point_pair){ v[0], v[1], v[2], v[3] };
        reader->has_row = table_next(table);
    } while (reader->has_row &&
             (!reader->image || !strcmp(reader->image, table_text(table, reader->image_column))));
    return true;
}

void pair_reader_close(struct pair_reader *reader)
{
    table_close(reader->table);
    free(reader->pairs.items);
    free(reader->image);
}
