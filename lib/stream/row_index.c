#include "stream/row_index.h"

#include "base/fail.h"
#include "base/first_frame.h"
#include "base/text.h"
#include "io/box_set.h"
#include "stream/picture_names.h"

struct row_index {
    const char *name;
    int column;            /* or -1 */
    struct box_names keys; /* one for each group */
    struct picture_names *names;
    LIST(struct row_group) groups;
    char *last_cell;
    int last_group;
    size_t rows, frames_with_rows;
};

struct row_index *row_index_new(const struct table_reader *table, const char *name)
{
    struct row_index *index = xcalloc(1, sizeof *index);
    index->name = name;
    index->names = picture_names_new(name, false);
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
    key = xprintf("%s", path);
    for (char *at = key; (at = strchr(at, '\\'));)
        *at = '/';
    return key;
}

static int group_of_cell(struct row_index *index, const struct table_reader *table,
                         const char *cell)
{
    double number;
    const char *end = scan_real(cell, &number);
    long frame = frame_named(cell);
    if (!*cell || (frame < 0 && end && !*end))
        table_fail(table, "the image '%s' is neither a file name nor a frame number", cell);
    char *key = frame >= 0 ? xprintf("%ld", frame) : path_key(cell);
    int group = box_names_add(&index->keys, key, NULL);
    free(key);
    if ((size_t)group == index->groups.count) {
        *LIST_ADD(index->groups) = (struct row_group){ 0 };
        picture_names_add(index->names, index->keys.items[group].name, frame, NULL);
    }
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
    *LIST_ADD(index->groups.items[index->last_group].rows) = index->rows++;
}

static int find_group(struct row_index *index, const struct image_stream *stream)
{
    if (!stream && index->groups.count > 1)
        fail_at(index->name, 0, "its rows are for %zu images, but there is one blank picture",
                index->groups.count);
    if (index->column < 0 || !stream)
        return 0;
    const char *path = stream_file_path(stream);
    int group = path ? picture_names_file(index->names, path) : -1;
    if (group < 0)
        group = picture_names_frame(index->names, first_frame() + stream->frame);
    if (group >= 0 || stream->path_count > 1 || picture_names_have_frames(index->names))
        return group;
    if (index->groups.count > 1)
        return picture_names_in_order(index->names, stream, &group) ? group : -1;
    if (path)
        WARN_ONCE("%s names only another file; its rows are drawn on %s", index->name,
                  stream->in->name);
    return 0;
}

const struct row_group *row_index_find(struct row_index *index, const struct image_stream *stream)
{
    int group = index->rows ? find_group(index, stream) : -1;
    index->frames_with_rows += group >= 0;
    return group < 0 ? NULL : &index->groups.items[group];
}

void row_index_finish(struct row_index *index)
{
    picture_names_check_order(index->names);
    if (index->rows && !index->frames_with_rows)
        warning("%s: the image column names none of these frames", index->name);
    for (size_t i = 0; i < index->groups.count; i++)
        free(index->groups.items[i].rows.items);
    picture_names_free(index->names);
    box_names_free(&index->keys);
    free(index->groups.items);
    free(index->last_cell);
    free(index);
}
