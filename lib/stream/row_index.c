#include "stream/row_index.h"

#include "base/fail.h"
#include "base/first_frame.h"
#include "base/text.h"

#include <math.h>
#include <search.h>
#include <stdio.h>

struct row_index {
    const char *name;
    int column; /* or -1 */
    LIST(struct row_group *) groups;
    void *tree; /* of the groups, by key */
    char *last_cell;
    struct row_group *last_group;
    size_t rows, named_groups, frames, frames_with_rows;
    bool by_order;
};

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const struct row_group *)a)->key, ((const struct row_group *)b)->key);
}

static struct row_group *look_up(const struct row_index *index, char *key)
{
    struct row_group **found = tfind(&(struct row_group){ .key = key }, &index->tree, compare_keys);
    return found ? *found : NULL;
}

struct row_index *row_index_new(const struct table_reader *table, const char *name)
{
    struct row_index *index = xcalloc(1, sizeof *index);
    index->name = name;
    index->column = table_find(table, "image");
    if (index->column < 0)
        index->column = table_find(table, "frame");
    return index;
}

/* One spelling for each file that exists. Other paths only lose what leads up to their names. */
static char *path_key(const char *path)
{
    char *key = realpath(path, NULL);
    if (key)
        return key;
    while (*path == '.' && strchr("/\\", path[strspn(path, ".")]) && path[strspn(path, ".")])
        path += strspn(path, ".") + 1;
    key = xprintf("/%s", path + (*path == '/'));
    for (char *at = key; (at = strchr(at, '\\'));)
        *at = '/';
    return key;
}

static struct row_group *group_of_cell(struct row_index *index, const struct table_reader *table,
                                       const char *cell)
{
    double frame;
    const char *end = scan_real(cell, &frame);
    bool numbered = end && (!*end || (*end == ',' && !end[1 + strspn(end + 1, "0")]));
    if (!*cell || (numbered && (frame < 0 || frame != floor(frame))))
        table_fail(table, "the image '%s' is neither a file name nor a frame number", cell);
    char *key = numbered ? xprintf("%.0f", frame) : path_key(cell);
    struct row_group *group = look_up(index, key);
    if (group) {
        free(key);
        return group;
    }
    group = *LIST_ADD(index->groups) = xcalloc(1, sizeof *group);
    group->key = key;
    index->named_groups += !numbered;
    if (!tsearch(group, &index->tree, compare_keys))
        fail("out of memory");
    return group;
}

void row_index_add(struct row_index *index, const struct table_reader *table)
{
    const char *cell = index->column < 0 ? "0" : table_text(table, index->column);
    if (!index->last_cell || strcmp(cell, index->last_cell) != 0) {
        index->last_group = group_of_cell(index, table, cell);
        free(index->last_cell);
        index->last_cell = xprintf("%s", cell);
    }
    *LIST_ADD(index->last_group->rows) = index->rows++;
}

/* The table may have been made in another folder, so a path that leads nowhere from here still
 * names the file whose path ends with it. */
static const struct row_group *find_file(const struct row_index *index, const char *path)
{
    char *key = path_key(path);
    const struct row_group *group = NULL;
    for (char *tail = key; tail && !group; tail = strchr(tail + 1, '/'))
        group = look_up(index, tail);
    free(key);
    return group;
}

static const struct row_group *find_rows(struct row_index *index, const struct image_stream *stream)
{
    if (!stream && index->groups.count > 1)
        fail_at(index->name, 0, "its rows are for %zu images, but there is one blank picture",
                index->groups.count);
    if (index->column < 0 || !stream)
        return index->groups.items[0];
    char number[24];
    snprintf(number, sizeof number, "%ld", first_frame() + stream->frame);
    const struct input *in = stream->in;
    bool has_name = in->path && in->size >= 0;
    const struct row_group *group = has_name ? find_file(index, in->path) : NULL;
    if (!group)
        group = look_up(index, number);
    if (group || stream->path_count > 1 || index->named_groups < index->groups.count)
        return group;
    if (index->groups.count == 1) {
        if (has_name)
            WARN_ONCE("%s names only another file; its rows are drawn on %s", index->name,
                      in->name);
        return index->groups.items[0];
    }
    index->by_order = !has_name;
    return !has_name && index->frames < index->groups.count ? index->groups.items[index->frames]
                                                            : NULL;
}

const struct row_group *row_index_find(struct row_index *index, const struct image_stream *stream)
{
    const struct row_group *group = index->rows ? find_rows(index, stream) : NULL;
    index->frames++;
    index->frames_with_rows += group != NULL;
    return group;
}

static void free_group(void *context)
{
    struct row_group *group = context;
    free(group->rows.items);
    free(group->key);
    free(group);
}

void row_index_finish(struct row_index *index)
{
    if (index->by_order && index->frames != index->groups.count)
        fail_at(index->name, 0,
                "it names %zu files, which do not pair with the %zu frames of a pipe; give the "
                "files by name",
                index->groups.count, index->frames);
    if (index->rows && !index->frames_with_rows)
        warning("%s: the image column names none of these frames", index->name);
    tdestroy(index->tree, free_group);
    free(index->groups.items);
    free(index->last_cell);
    free(index);
}
