/* PASCAL VOC: a file for each picture. Corners count from 1, and the box includes both. */
#include "base/fail.h"
#include "base/path.h"
#include "base/text.h"
#include "io/box_formats.h"
#include "io/number_lines.h"

#include <expat.h>
#include <math.h>

enum { LONGEST_PATH = 64, LONGEST_TEXT = 4096, READ_BYTES = 1 << 16 };

static const char *const corner_names[] = { "xmin", "ymin", "xmax", "ymax", NULL };

struct voc {
    struct box_set *set;
    struct input *in;
    XML_Parser parser;
    char path[LONGEST_PATH]; /* of the open elements, as "/annotation/size" */
    int unlisted;            /* open elements that did not fit there */
    char text[LONGEST_TEXT];
    size_t length;
    char file_name[LONGEST_TEXT];
    double size[2], corners[4];
    struct labelled_box box;
};

static _Noreturn void voc_fail(const struct voc *voc, const char *cause, const char *detail)
{
    fail_at(voc->in->name, (long)XML_GetCurrentLineNumber(voc->parser), "%s%s", cause, detail);
}

static void open_element(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    struct voc *voc = context;
    size_t used = strlen(voc->path);
    if (!used && strcmp(name, "annotation") != 0)
        voc_fail(voc, "not a VOC file, whose outermost element is annotation, but ", name);
    voc->length = 0;
    if (voc->unlisted || used + strlen(name) + 2 > sizeof voc->path) {
        voc->unlisted++;
        return;
    }
    snprintf(voc->path + used, sizeof voc->path - used, "/%s", name);
    if (strcmp(voc->path, "/annotation/object") == 0) {
        voc->box = (struct labelled_box){ .image = (int)voc->set->images.count,
                                          .label = -1,
                                          .score = NAN };
        for (int i = 0; i < COUNT(voc->corners); i++)
            voc->corners[i] = NAN;
    }
}

static void add_text(void *context, const char *text, int length)
{
    struct voc *voc = context;
    size_t taken = MIN((size_t)length, sizeof voc->text - 1 - voc->length);
    memcpy(voc->text + voc->length, text, taken);
    voc->length += taken;
}

static const char *trimmed_text(struct voc *voc)
{
    while (voc->length && is_space(voc->text[voc->length - 1]))
        voc->length--;
    voc->text[voc->length] = 0;
    return voc->text + strspn(voc->text, " \t\r\n");
}

static double number_of(const struct voc *voc, const char *text)
{
    double value;
    if (!is_number(text, &value))
        voc_fail(voc, "not a number: ", *text ? text : "the element is empty");
    return value;
}

static void finish_object(struct voc *voc)
{
    const double *corners = voc->corners;
    if (voc->box.label < 0)
        voc_fail(voc, "the object has no ", "name");
    for (int i = 0; i < COUNT(voc->corners); i++)
        if (isnan(corners[i]))
            voc_fail(voc, "the object has no bndbox with ", corner_names[i]);
    voc->box.rect = (struct rect){ corners[0] - 1, corners[1] - 1, corners[2] - corners[0] + 1,
                                   corners[3] - corners[1] + 1 };
    if (rect_fault(voc->box.rect))
        voc_fail(voc, rect_fault(voc->box.rect), "");
    voc->box.area = rect_area(voc->box.rect);
    *LIST_ADD(voc->set->boxes) = voc->box;
}

/* Whole paths are compared, since a person's head and hands have names and boxes too. */
static void take_element(struct voc *voc, const char *path, const char *text)
{
    static const char *const easy[] = { "", "0", "false", "no", "unspecified", NULL };
    static const char BOX[] = "/object/bndbox/";
    if (strcmp(path, "/filename") == 0) {
        snprintf(voc->file_name, sizeof voc->file_name, "%s", text);
    } else if (*text && (strcmp(path, "/size/width") == 0 || strcmp(path, "/size/height") == 0)) {
        voc->size[strcmp(path, "/size/height") == 0] = number_of(voc, text);
    } else if (*text && strcmp(path, "/object/name") == 0) {
        voc->box.label = box_names_add(&voc->set->labels, text, NULL);
    } else if (strcmp(path, "/object/difficult") == 0) {
        voc->box.difficult = name_index(easy, text) < 0;
    } else if (strncmp(path, BOX, strlen(BOX)) == 0) {
        int corner = name_index(corner_names, path + strlen(BOX));
        if (corner >= 0)
            voc->corners[corner] = number_of(voc, text);
    } else if (strcmp(path, "/object") == 0) {
        finish_object(voc);
    }
}

static void close_element(void *context, const char *name)
{
    (void)name;
    struct voc *voc = context;
    if (voc->unlisted) {
        voc->unlisted--;
        return;
    }
    take_element(voc, voc->path + strlen("/annotation"), trimmed_text(voc));
    *strrchr(voc->path, '/') = 0;
    voc->length = 0;
}

/* The file's own name is kept too: pictures are often renamed along with it, but not within it. */
static void add_image(const struct voc *voc)
{
    const char *path = voc->in->size >= 0 && voc->in->path ? voc->in->path : voc->file_name;
    char *id = xstrndup(path, (size_t)(stem_end(path) - path));
    struct box_names *images = &voc->set->images;
    if (box_names_find(images, id) >= 0)
        fail_at(voc->in->name, 0, "the annotation is given twice");
    voc->set->has_images = *id;
    int place = box_names_add(images, *voc->file_name ? voc->file_name : *id ? id : "0", id);
    images->items[place].width = (int)CLAMP(voc->size[0], 0, INT32_MAX);
    images->items[place].height = (int)CLAMP(voc->size[1], 0, INT32_MAX);
    free(id);
}

void voc_read(struct box_set *set, struct input *in)
{
    struct voc voc = { .set = set, .in = in, .parser = XML_ParserCreate(NULL) };
    if (!voc.parser)
        fail("out of memory");
    XML_SetUserData(voc.parser, &voc);
    XML_SetElementHandler(voc.parser, open_element, close_element);
    XML_SetCharacterDataHandler(voc.parser, add_text);
    input_skip_spaces(in);
    for (size_t count = 1; count; in->at += count) {
        count = input_peek(in, 1);
        count = MIN(count, READ_BYTES);
        if (!XML_Parse(voc.parser, (const char *)input_bytes(in), (int)count, count == 0))
            voc_fail(&voc, "bad XML: ", XML_ErrorString(XML_GetErrorCode(voc.parser)));
    }
    XML_ParserFree(voc.parser);
    add_image(&voc);
}
