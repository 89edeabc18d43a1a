#include "draw/table_marks.h"

#include "base/fail.h"
#include "base/path.h"
#include "base/random.h"
#include "base/text.h"
#include "draw/false_color.h"
#include "draw/marks.h"

#include <stdio.h>
#include <strings.h>

const char *const mark_form_names[] = { "auto",     "points", "boxes", "circles",
                                        "ellipses", "arrows", "lines", NULL };

enum { MOST_FIELDS = 5 };

/* The columns that make each form, in order of preference. The third and fourth are a second
 * point, a step to one, or sizes. */
static const struct layout {
    enum mark_form form;
    enum { SECOND_POINT, STEP, SIZES } rest;
    const char *columns[MOST_FIELDS];
    bool angled;
} layouts[] = {
    { MARKS_ELLIPSES, SIZES, { "x", "y", "major", "minor" }, true },
    { MARKS_BOXES, SIZES, { "x", "y", "width", "height" }, false },
    { MARKS_BOXES, SIZES, { "x", "y", "w", "h" }, false },
    { MARKS_ARROWS, SECOND_POINT, { "x1", "y1", "x2", "y2" }, false },
    { MARKS_ARROWS, STEP, { "x", "y", "dx", "dy" }, false },
    { MARKS_ARROWS, STEP, { "x", "y", "u", "v" }, false },
    { MARKS_CIRCLES, SIZES, { "x", "y", "radius" }, true },
    { MARKS_CIRCLES, SIZES, { "x", "y", "scale" }, true },
    { MARKS_POINTS, SIZES, { "x", "y" }, false },
    { MARKS_POINTS, SIZES, { "x1", "y1" }, false },
    { MARKS_BOXES, SECOND_POINT, { "x1", "y1", "x2", "y2" }, false },
};

struct mark_row {
    double fields[MOST_FIELDS]; /* x, y, a second point or two sizes, and the angle */
    char *caption;              /* or NULL */
    float label;                /* picks the colour; 0 for none */
};

struct table_marks {
    enum mark_form form;
    LIST(struct mark_row) rows;
    struct row_index *index;
};

struct columns {
    const struct layout *layout;
    int fields[MOST_FIELDS], label;
    LIST(int) captions;
};

static void find_layout(struct columns *columns, const struct table_reader *table,
                        enum mark_form form)
{
    const struct layout *wanted = NULL;
    for (const struct layout *layout = layouts; layout < layouts + COUNT(layouts); layout++) {
        if (form != MARKS_AUTO && layout->form != (form == MARKS_LINES ? MARKS_ARROWS : form))
            continue;
        bool complete = true;
        for (int i = 0; i < MOST_FIELDS; i++) {
            columns->fields[i] = layout->columns[i] ? table_find(table, layout->columns[i]) : -1;
            complete &= !layout->columns[i] || columns->fields[i] >= 0;
        }
        if (complete) {
            columns->layout = layout;
            columns->fields[4] = layout->angled ? table_find(table, "angle") : -1;
            return;
        }
        wanted = wanted ? wanted : layout;
    }
    for (int i = 0; form != MARKS_AUTO && wanted && wanted->columns[i]; i++)
        table_require(table, wanted->columns[i]);
    table_fail(table, "the first line must be a header that names x y, or x1 y1 x2 y2");
}

static void find_captions(struct columns *columns, const struct table_reader *table,
                          const char *names)
{
    static const char *const identifiers[] = { "label", "track", "id" };
    columns->label = -1;
    for (int i = 0; i < COUNT(identifiers) && columns->label < 0; i++)
        columns->label = table_find(table, identifiers[i]);
    if (!names) {
        int label = table_find(table, "label"), score = table_find(table, "score");
        if (label >= 0)
            *LIST_ADD(columns->captions) = label;
        if (score >= 0 && (label >= 0 || columns->layout->form == MARKS_BOXES))
            *LIST_ADD(columns->captions) = score;
        return;
    }
    while (*names && strcmp(names, "none") != 0) {
        size_t length = strcspn(names, ",");
        char *name = xstrndup(names, length);
        *LIST_ADD(columns->captions) = table_require(table, skip_blanks(name));
        free(name);
        names += length + (names[length] == ',');
    }
}

/* Cells appear as they are written, but for a score's many decimals. */
static char *read_caption(const struct table_reader *table, const struct columns *columns)
{
    char *caption = NULL;
    for (size_t i = 0; i < columns->captions.count; i++) {
        int column = columns->captions.items[i];
        const char *cell = table_text(table, column), *end;
        char rounded[32];
        double score;
        if (strcasecmp(table_columns(table)[column], "score") == 0 &&
            (end = scan_real(cell, &score)) && (!*end || *end == ',')) {
            score = table_real(table, column);
            snprintf(rounded, sizeof rounded, "%.*g", fabs(score) < 1 ? 2 : 4, score);
            cell = rounded;
        }
        if (!*cell)
            continue;
        char *longer = caption ? xprintf("%s %s", caption, cell) : xprintf("%s", cell);
        free(caption);
        caption = longer;
    }
    return caption;
}

/* A whole number keeps the colour that it has in a label map. */
static float label_number(const char *text)
{
    int64_t number;
    const char *end = scan_integer(text, &number);
    if (!*text || (end && !*end && number))
        return *text ? (float)number : 0;
    uint32_t hash = 1;
    for (; *text; text++)
        hash = scramble(hash + (uint8_t)*text);
    return (float)(hash >> 9 | 1);
}

static struct mark_row read_row(const struct table_reader *table, const struct columns *columns)
{
    const struct layout *layout = columns->layout;
    struct mark_row row = { .label = 0 };
    double *fields = row.fields;
    for (int i = 0; i < MOST_FIELDS; i++) {
        fields[i] = columns->fields[i] < 0 ? NAN : table_real(table, columns->fields[i]);
        if ((i == 2 || i == 3) && layout->rest == SIZES && fields[i] < 0)
            table_fail(table, "the %s is negative: %g", layout->columns[i], fields[i]);
    }
    for (int i = 0; i < 2; i++) {
        if (layout->rest == STEP)
            fields[2 + i] += fields[i];
        if (layout->rest == SECOND_POINT && layout->form == MARKS_BOXES) {
            double size = fabs(fields[2 + i] - fields[i]) + 1;
            fields[i] = fmin(fields[i], fields[2 + i]);
            fields[2 + i] = size;
        }
    }
    row.caption = read_caption(table, columns);
    if (columns->label >= 0)
        row.label = label_number(table_text(table, columns->label));
    return row;
}

struct table_marks *table_marks_read(const char *path, enum mark_form form, const char *captions)
{
    struct table_reader *table = table_open(path);
    struct table_marks *marks = xcalloc(1, sizeof *marks);
    struct columns columns = { 0 };
    marks->index = row_index_new(table, input_name(path));
    if (table_columns(table)[0]) { /* JSON with no rows has no names either */
        find_layout(&columns, table, form);
        find_captions(&columns, table, captions);
        marks->form = form == MARKS_AUTO ? columns.layout->form : form;
        bool any_known = false;
        while (table_next(table)) {
            const struct mark_row row = *LIST_ADD(marks->rows) = read_row(table, &columns);
            any_known |= !isnan(row.fields[0]) && !isnan(row.fields[1]);
            row_index_add(marks->index, table);
        }
        if (marks->rows.count && !any_known)
            warning("%s: no row has a known position", path);
    }
    free(columns.captions.items);
    table_close(table);
    return marks;
}

struct row_index *table_marks_index(struct table_marks *marks)
{
    return marks->index;
}

void table_marks_free(struct table_marks *marks)
{
    for (size_t i = 0; i < marks->rows.count; i++)
        free(marks->rows.items[i].caption);
    free(marks->rows.items);
    free(marks);
}

static void draw_mark(struct canvas *canvas, enum mark_form form, const double *fields,
                      double point_radius, struct pen pen)
{
    struct spot at = { fields[0], fields[1] }, second = { fields[2], fields[3] };
    double angle = fields[4] * M_PI / 180;
    switch (form) {
    case MARKS_BOXES:
        canvas_box(canvas, at, fields[2], fields[3], pen);
        break;
    case MARKS_CIRCLES:
        canvas_circle(canvas, at, fields[2], pen);
        second = (struct spot){ at.x + fields[2] * cos(angle), at.y - fields[2] * sin(angle) };
        canvas_line(canvas, at, second, pen);
        break;
    case MARKS_ELLIPSES:
        canvas_ellipse(canvas, at, fields[2], fields[3], isnan(angle) ? 0 : fields[4], pen);
        break;
    case MARKS_ARROWS:
        canvas_arrow(canvas, at, second, pen);
        break;
    case MARKS_LINES:
        canvas_line(canvas, at, second, pen);
        break;
    default:
        canvas_circle(canvas, at, point_radius, pen);
    }
}

/* On top of a box or beside another mark, and kept inside the picture. */
static void draw_caption(struct canvas *canvas, enum mark_form form, const struct mark_row *row,
                         const struct image_info *picture, int size, struct pen pen)
{
    double x = row->fields[0], y = row->fields[1];
    bool box = form == MARKS_BOXES;
    if (!(x + (box ? row->fields[2] : 1) > 0 && y + (box ? row->fields[3] : 1) > 0 &&
          x < picture->width && y < picture->height))
        return;
    struct text_size extent = caption_measure(row->caption, size);
    double gap = box ? 0 : MARK_RADIUS * drawing_scale(picture);
    struct spot first = { MAX(MIN(round(x + gap), picture->width - extent.width), 0),
                          MAX(round(y - gap) - extent.height, 0) };
    pen.color[3] = pen.fill ? 1 : pen.color[3];
    canvas_caption(canvas, first, row->caption, size, pen);
}

void table_marks_draw(const struct table_marks *marks, struct canvas *canvas,
                      const struct image_info *picture, const struct row_group *rows,
                      const struct mark_style *style)
{
    double radius = MARK_RADIUS * drawing_scale(picture);
    for (int captions = 0; captions < 2; captions++) { /* last, so that no mark crosses them */
        for (size_t i = 0; i < rows->rows.count; i++) {
            const struct mark_row *row = &marks->rows.items[rows->rows.items[i]];
            struct pen pen = style->pen;
            if (style->picks_color && row->label)
                label_color(row->label, pen.color);
            if (captions) {
                if (row->caption)
                    draw_caption(canvas, marks->form, row, picture, style->text_size, pen);
                continue;
            }
            if (style->rimmed)
                draw_mark(canvas, marks->form, row->fields, radius, rim_pen(pen));
            draw_mark(canvas, marks->form, row->fields, radius, pen);
        }
    }
}

void draw_scored_boxes(struct canvas *canvas, const struct image_info *picture,
                       const struct scored_rect *boxes, size_t count, char *const *labels)
{
    struct table_marks marks = { .form = MARKS_BOXES };
    struct row_group rows = { 0 };
    for (size_t i = count; i-- > 0;) {
        struct rect box = boxes[i].rect;
        *LIST_ADD(rows.rows) = marks.rows.count;
        *LIST_ADD(marks.rows) = (struct mark_row){
            .fields = { box.x, box.y, box.width, box.height, NAN },
            .label = label_number(labels[boxes[i].label]),
            .caption = xprintf("%s %.2f", labels[boxes[i].label], boxes[i].score),
        };
    }
    struct mark_style style = { marking_pen(picture), .picks_color = true, .rimmed = true,
                                .text_size = (int)(13 * drawing_scale(picture)) };
    table_marks_draw(&marks, canvas, picture, &rows, &style);
    for (size_t i = 0; i < marks.rows.count; i++)
        free(marks.rows.items[i].caption);
    free(marks.rows.items);
    free(rows.rows.items);
}
