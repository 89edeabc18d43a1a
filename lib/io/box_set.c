#include "base/fail.h"
#include "base/path.h"
#include "base/text.h"
#include "io/box_formats.h"
#include "io/table_reader.h"

#include <dirent.h>
#include <fnmatch.h>
#include <math.h>
#include <search.h>
#include <sys/stat.h>

const char *const box_columns[] = { "image", "x", "y", "width", "height", "label", "score", NULL };

void table_put_rect(struct table_writer *table, struct rect rect)
{
    const double cells[] = { rect.x, rect.y, rect.width, rect.height };
    for (int i = 0; i < COUNT(cells); i++)
        if (fabs(cells[i]) < 1e9 && cells[i] == floor(cells[i]))
            table_put_integer(table, (int64_t)cells[i]);
        else
            table_put_fixed(table, cells[i], 2);
}

struct key {
    const char *text;
    int place;
};

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const struct key *)a)->text, ((const struct key *)b)->text);
}

int box_names_find(const struct box_names *names, const char *key)
{
    struct key **found = tfind(&(struct key){ .text = key }, &names->tree, compare_keys);
    return found ? (*found)->place : -1;
}

int box_names_add(struct box_names *names, const char *name, const char *id)
{
    int place = box_names_find(names, id ? id : name);
    if (place >= 0)
        return place;
    struct box_name *item = LIST_ADD(*names);
    *item = (struct box_name){ .name = xprintf("%s", name), .id = id ? xprintf("%s", id) : NULL };
    struct key *key = xmalloc(sizeof *key);
    *key = (struct key){ id ? item->id : item->name, (int)names->count - 1 };
    if (!tsearch(key, &names->tree, compare_keys))
        fail("out of memory");
    return key->place;
}

const char *rect_fault(struct rect rect)
{
    if (!(fabs(rect.x) + fabs(rect.y) + fabs(rect.width) + fabs(rect.height) < 1e12))
        return "a box needs four finite numbers";
    return rect.width < 0 || rect.height < 0 ? "the box has a negative width or height" : NULL;
}

static int find_first(const struct table_reader *table, const char *const *names)
{
    int column = -1;
    while (column < 0 && *names)
        column = table_find(table, *names++);
    return column;
}

#define FIND_FIRST(table, ...) find_first(table, (const char *[]){ __VA_ARGS__, NULL })

static bool read_flag(const struct table_reader *table, int column)
{
    static const char *const words[] = { "", "0", "false", "no", "1", "true", "yes", NULL };
    int word = column < 0 ? 0 : name_index(words, table_text(table, column));
    if (word < 0)
        table_fail(table, "'%s' in column '%s' is neither 0 nor 1", table_text(table, column),
                   table_columns(table)[column]);
    return word >= 4;
}

struct box_table {
    const struct table_reader *table;
    int sides[4], image, label, score, difficult, crowd;
};

/* Beside the names of a corner, as from imgregions, x and y are the middle. */
static struct box_table find_columns(const struct table_reader *table)
{
    static const char *const spellings[][4] = { { "box_x", "box_y", "box_width", "box_height" },
                                                { "left", "top", "width", "height" },
                                                { "x", "y", "width", "height" } };
    const char *const *names = spellings[0];
    for (int i = 1; i < COUNT(spellings) &&
                    (table_find(table, names[0]) < 0 || table_find(table, names[1]) < 0);
         i++)
        names = spellings[i];
    struct box_table columns = { .table = table };
    for (int i = 0; i < COUNT(columns.sides); i++)
        columns.sides[i] = table_require(table, names[i]);
    columns.image = FIND_FIRST(table, "image", "frame", "filename", "file_name", "image_id");
    columns.label =
        FIND_FIRST(table, "class", "label", "category", "class_name", "category_id", "class_id");
    columns.score = FIND_FIRST(table, "score", "confidence", "conf");
    columns.difficult = table_find(table, "difficult");
    columns.crowd = FIND_FIRST(table, "iscrowd", "crowd");
    return columns;
}

/* Under any name, or else the boxes of all pictures would be taken for those of one. */
static int find_picture_column(const struct table_reader *table)
{
    for (int column = 0; table_columns(table)[column]; column++)
        if (!fnmatch("*.@(png|jpg|jpeg|p[abfgnp]m|tif|tiff|bmp|webp)", table_text(table, column),
                     FNM_EXTMATCH | FNM_CASEFOLD))
            return column;
    return -1;
}

/* A row with no numbers lists a picture that has no objects. */
static void read_row(struct box_set *set, const struct box_table *columns)
{
    const struct table_reader *table = columns->table;
    const char *image = set->has_images ? table_text(table, columns->image) : "0";
    if (!*image)
        table_fail(table, "the row names no image");
    struct labelled_box box = { .image = box_names_add(&set->images, image, NULL), .score = NAN };
    double sides[4];
    int unknown = 0;
    for (int i = 0; i < COUNT(sides); i++)
        unknown += isnan(sides[i] = table_real(table, columns->sides[i])) != 0;
    if (unknown == COUNT(sides))
        return;
    box.rect = (struct rect){ sides[0], sides[1], sides[2], sides[3] };
    if (rect_fault(box.rect))
        table_fail(table, "%s", rect_fault(box.rect));
    const char *label = set->has_labels ? table_text(table, columns->label) : "object";
    if (!*label)
        table_fail(table, "the box has no label");
    box.label = box_names_add(&set->labels, label, NULL);
    if (set->has_scores && isnan(box.score = table_real(table, columns->score)))
        table_fail(table, "the box has no score");
    box.area = rect_area(box.rect);
    box.difficult = read_flag(table, columns->difficult);
    box.crowd = read_flag(table, columns->crowd);
    *LIST_ADD(set->boxes) = box;
}

static void read_table(struct box_set *set, struct table_reader *table)
{
    struct box_table columns = find_columns(table);
    bool has_row = table_next(table);
    if (has_row && columns.image < 0)
        columns.image = find_picture_column(table);
    set->has_images = columns.image >= 0;
    set->has_labels = columns.label >= 0;
    set->has_scores = columns.score >= 0;
    for (; has_row; has_row = table_next(table))
        read_row(set, &columns);
    table_close(table);
}

/* UTF-16 is left to the XML parser, which knows it. */
static bool is_xml(struct input *in)
{
    enum { LOOK_AHEAD = 256 };
    size_t count = input_peek(in, LOOK_AHEAD), at = 0;
    const uint8_t *bytes = input_bytes(in);
    if (input_starts_with(in, "\xFF\xFE<"))
        return true;
    at += input_starts_with(in, "\xEF\xBB\xBF") ? 3 : 0;
    while (at < count && is_space(bytes[at]))
        at++;
    return bytes[at] == '<';
}

static void read_file(struct box_set *set, const char *path, bool only_voc)
{
    struct input *in = input_open(path);
    if (is_xml(in)) {
        set->format = BOXES_VOC;
        voc_read(set, in);
        input_close(in);
        return;
    }
    if (only_voc)
        fail_at(in->name, 0, "not VOC XML, the only format whose boxes may be in several files");
    input_expect_text(in, "a list of boxes");
    if (is_coco(in)) {
        coco_read(set, in);
        input_close(in);
    } else {
        read_table(set, table_of_input(in));
    }
}

static int has_xml_suffix(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && strcasecmp(path_suffix(entry->d_name), "xml") == 0;
}

static void read_folder(struct box_set *set, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, has_xml_suffix, alphasort);
    if (count < 0)
        fail_at(folder, 0, "cannot list the folder: %m");
    if (count == 0)
        fail_at(folder, 0, "the folder holds no .xml files");
    for (int i = 0; i < count; i++) {
        char *path = xprintf("%s/%s", folder, entries[i]->d_name);
        read_file(set, path, true);
        free(path);
        free(entries[i]);
    }
    free(entries);
}

struct box_set box_set_read(const char *const *paths, int count)
{
    struct box_set set = { .name = input_name(*paths), .has_images = true, .has_labels = true };
    for (int i = 0; i < count; i++) {
        struct stat status;
        if (strcmp(paths[i], "-") != 0 && stat(paths[i], &status) == 0 && S_ISDIR(status.st_mode))
            read_folder(&set, paths[i]);
        else
            read_file(&set, paths[i], count > 1);
    }
    set.by_image = buckets_by_key(set.boxes.count ? &set.boxes.items->image : NULL,
                                  sizeof *set.boxes.items, set.boxes.count, (int)set.images.count);
    return set;
}

void box_names_free(struct box_names *names)
{
    for (size_t i = 0; i < names->count; i++) {
        free(names->items[i].name);
        free(names->items[i].id);
    }
    free(names->items);
    tdestroy(names->tree, free);
}

void box_set_free(struct box_set *set)
{
    box_names_free(&set->images);
    box_names_free(&set->labels);
    free(set->boxes.items);
    buckets_free(&set->by_image);
}
