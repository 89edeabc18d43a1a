/* COCO: an object with lists of images, categories and annotations, or a bare list of results.
 * Items are parsed one at a time, since a tree of the whole file would be ten times its size. */
#include "base/fail.h"
#include "base/text.h"
#include "io/box_formats.h"
#include "io/json.h"

#include <math.h>

enum { ID_BYTES = 32 };

struct coco {
    struct box_set *set;
    const char *file, *text, *at, *end;
    const char *item; /* where the current value began */
};

typedef void item_fn(struct coco *coco, const json_t *item);

#define COCO_FAIL(coco, ...) \
    fail_at((coco)->file, line_number((coco)->text, (coco)->item), __VA_ARGS__)

static bool take(struct coco *coco, char mark)
{
    while (is_space(*coco->at))
        coco->at++;
    coco->item = coco->at;
    if (coco->at == coco->end || *coco->at != mark)
        return false;
    coco->at++;
    return true;
}

static void expect(struct coco *coco, char mark)
{
    if (!take(coco, mark))
        COCO_FAIL(coco, "bad JSON: '%c' expected%s", mark,
                  coco->at == coco->end ? " at the end; is the file cut short?" : "");
}

static json_t *next_value(struct coco *coco)
{
    json_error_t error;
    take(coco, ' ');
    json_t *value = json_loadb(coco->at, (size_t)(coco->end - coco->at),
                               JSON_DISABLE_EOF_CHECK | JSON_DECODE_ANY, &error);
    if (!value)
        json_refuse(coco->file, line_number(coco->text, coco->at) + MAX(error.line, 1) - 1, &error);
    coco->at += error.position;
    return value;
}

static void read_list(struct coco *coco, item_fn *read)
{
    expect(coco, '[');
    if (take(coco, ']'))
        return;
    do {
        json_t *item = next_value(coco);
        read(coco, item);
        json_decref(item);
    } while (take(coco, ','));
    expect(coco, ']');
}

static const char *id_of(const struct coco *coco, const json_t *item, const char *key,
                         char digits[ID_BYTES])
{
    const json_t *id = json_object_get(item, key);
    if (json_is_string(id))
        return json_string_value(id);
    if (json_is_integer(id))
        snprintf(digits, ID_BYTES, "%lld", (long long)json_integer_value(id));
    else if (json_is_real(id))
        snprintf(digits, ID_BYTES, "%.17g", json_real_value(id));
    else
        COCO_FAIL(coco, "the item has no '%s'", key);
    return digits;
}

/* Annotations may come first, and have then made the entry under its id alone. */
static struct box_name *declare(const struct coco *coco, struct box_names *names,
                                const json_t *item, const char *key)
{
    char digits[ID_BYTES];
    const char *id = id_of(coco, item, "id", digits);
    const char *name = json_string_value(json_object_get(item, key));
    int place = box_names_add(names, "", id);
    struct box_name *entry = &names->items[place];
    if (*entry->name)
        COCO_FAIL(coco, "the id %s is used twice", id);
    free(entry->name);
    entry->name = xprintf("%s", name && *name ? name : id);
    return entry;
}

static void read_image(struct coco *coco, const json_t *item)
{
    struct box_name *image = declare(coco, &coco->set->images, item, "file_name");
    double width = json_number_value(json_object_get(item, "width"));
    double height = json_number_value(json_object_get(item, "height"));
    image->width = (int)CLAMP(width, 0, INT32_MAX);
    image->height = (int)CLAMP(height, 0, INT32_MAX);
}

static void read_category(struct coco *coco, const json_t *item)
{
    declare(coco, &coco->set->labels, item, "name");
}

static int refer(const struct coco *coco, struct box_names *names, const json_t *item,
                 const char *key)
{
    char digits[ID_BYTES];
    const char *id = id_of(coco, item, key, digits);
    return box_names_add(names, coco->set->format == BOXES_COCO ? "" : id, id);
}

static bool is_set(const json_t *item, const char *key)
{
    const json_t *flag = json_object_get(item, key);
    return json_is_true(flag) || json_number_value(flag) != 0;
}

static void read_annotation(struct coco *coco, const json_t *item)
{
    struct box_set *set = coco->set;
    double sides[4];
    const json_t *outline = json_object_get(item, "segmentation");
    bool has_outline = json_array_size(outline) || json_object_size(outline);
    if (!json_get_numbers(json_object_get(item, "bbox"), sides, COUNT(sides)))
        COCO_FAIL(coco, "the item needs a 'bbox' of four numbers%s",
                  has_outline ? "; its 'segmentation' is not read" : "");
    set->has_outlines |= has_outline;
    struct labelled_box box = { .rect = { sides[0], sides[1], sides[2], sides[3] },
                                .image = refer(coco, &set->images, item, "image_id"),
                                .label = refer(coco, &set->labels, item, "category_id"),
                                .crowd = is_set(item, "iscrowd"),
                                .difficult = is_set(item, "difficult") };
    if (rect_fault(box.rect))
        COCO_FAIL(coco, "%s", rect_fault(box.rect));
    const json_t *area = json_object_get(item, "area"), *score = json_object_get(item, "score");
    bool has_area = set->format == BOXES_COCO && json_is_number(area);
    box.area = has_area ? json_number_value(area) : rect_area(box.rect);
    box.score = json_is_number(score) ? json_number_value(score) : NAN;
    if (set->format == BOXES_COCO_RESULTS && isnan(box.score))
        COCO_FAIL(coco, "the result needs a number for its 'score'");
    set->has_scores &= !isnan(box.score);
    *LIST_ADD(set->boxes) = box;
}

static void check_declared(const struct coco *coco, const struct box_names *names, const char *list)
{
    for (size_t i = 0; i < names->count; i++)
        if (!*names->items[i].name)
            fail_at(coco->file, 0, "an annotation refers to the id %s, which '%s' does not list",
                    names->items[i].id, list);
}

static void read_data_set(struct coco *coco)
{
    static const char *const lists[] = { "images", "categories", "annotations", NULL };
    static item_fn *const readers[] = { read_image, read_category, read_annotation };
    bool has_annotations = false;
    do {
        json_t *key = next_value(coco);
        if (!json_is_string(key))
            COCO_FAIL(coco, "bad JSON: a key expected");
        int list = name_index(lists, json_string_value(key));
        json_decref(key);
        expect(coco, ':');
        if (list < 0)
            json_decref(next_value(coco));
        else
            read_list(coco, readers[list]);
        has_annotations |= list == 2;
    } while (take(coco, ','));
    expect(coco, '}');
    if (!has_annotations)
        fail_at(coco->file, 0, "there is no list of 'annotations', so it is not a COCO file");
    check_declared(coco, &coco->set->images, "images");
    check_declared(coco, &coco->set->labels, "categories");
}

/* A table's rows are flat objects, while COCO's first object holds a list or another object. */
bool is_coco(struct input *in)
{
    bool quoted = false, escaped = false, listed = false, opened = false;
    for (size_t at = 0; input_peek(in, at + 1) > at; at++) {
        int byte = input_bytes(in)[at];
        if (quoted) {
            quoted = escaped || byte != '"';
            escaped = !escaped && byte == '\\';
        } else if (opened) {
            if (byte == '[' || byte == '{' || byte == '}')
                return byte != '}';
            quoted = byte == '"';
        } else if (!is_space(byte)) {
            if (byte != '{' && (listed || byte != '['))
                return listed;
            opened = byte == '{';
            listed = true;
        }
    }
    return false;
}

void coco_read(struct box_set *set, struct input *in)
{
    size_t length;
    const char *text = input_rest(in, &length);
    struct coco coco = { set, in->name, text, text, text + length, text };
    set->has_scores = true;
    set->format = take(&coco, '{') ? BOXES_COCO : BOXES_COCO_RESULTS;
    if (set->format == BOXES_COCO)
        read_data_set(&coco);
    else
        read_list(&coco, read_annotation);
    take(&coco, ' ');
    if (coco.at != coco.end)
        COCO_FAIL(&coco, "bad JSON: text follows the end");
}
