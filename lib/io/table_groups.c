#include "io/table_groups.h"

#include "base/memory.h"

struct table_groups table_groups_open(const char *path)
{
    return table_groups_of(table_open(path));
}

struct table_groups table_groups_of(struct table_reader *table)
{
    return (struct table_groups){ .table = table, .image_column = table_find(table, "image") };
}

void table_groups_start(struct table_groups *groups)
{
    groups->has_row = table_next(groups->table);
}

bool table_group_begin(struct table_groups *groups)
{
    if (groups->has_row && groups->image_column >= 0) {
        free(groups->image);
        groups->image = xprintf("%s", table_text(groups->table, groups->image_column));
    }
    return groups->has_row;
}

bool table_group_next(struct table_groups *groups)
{
    groups->has_row = table_next(groups->table);
    return groups->has_row &&
           (!groups->image ||
            strcmp(groups->image, table_text(groups->table, groups->image_column)) == 0);
}

void table_groups_close(struct table_groups *groups)
{
    table_close(groups->table);
    free(groups->image);
}
