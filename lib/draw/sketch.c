#include "draw/sketch.h"

#include "base/fail.h"
#include "base/text.h"
#include "color/convert.h"
#include "draw/table_marks.h"

#include <limits.h>
#include <math.h>

struct figure {
    enum figure_type type;
    struct figure_settings settings;
    LIST(double) numbers;
    const char *text; /* to write, or the table's path */
    struct table_marks *marks;
};

static const struct syntax {
    const char *option, *pattern;
    size_t least, most;
} syntaxes[] = {
    [FIGURE_POINT] = { "point", "X,Y", 2, 2 },
    [FIGURE_LINE] = { "line", "two or more points X,Y", 4, INT_MAX },
    [FIGURE_ARROW] = { "arrow", "X1,Y1,X2,Y2", 4, 4 },
    [FIGURE_BOX] = { "box", "WxH+X+Y or X,Y,W,H", 4, 4 },
    [FIGURE_CIRCLE] = { "circle", "X,Y,RADIUS", 3, 3 },
    [FIGURE_ELLIPSE] = { "ellipse", "X,Y,MAJOR,MINOR[,ANGLE]", 4, 5 },
    [FIGURE_POLYGON] = { "polygon", "three or more points X,Y", 6, INT_MAX },
    [FIGURE_TEXT] = { "text", "X,Y,TEXT", 2, 2 },
};

static _Noreturn void refuse(enum figure_type type, const char *text, const char *at,
                             const char *problem)
{
    fail_usage("--%s takes %s; at character %d of '%.60s%s' %s", syntaxes[type].option,
               syntaxes[type].pattern, (int)(at - text) + 1, text, strlen(text) > 60 ? "..." : "",
               problem);
}

static const char *skip_spaces(const char *at)
{
    while (is_space(*at))
        at++;
    return at;
}

/* Numbers stand between commas, semicolons or spaces, and brackets may group them. */
static const char *skip_separator(const char *at)
{
    at += strspn(at, " \t\r\n)]");
    at += *at == ',' || *at == ';';
    return at + strspn(at, " \t\r\n([");
}

static const char *take_number(struct figure *figure, const char *text, const char *at)
{
    double *number = LIST_ADD(figure->numbers);
    const char *end = scan_real(at, number);
    if (!end)
        refuse(figure->type, text, at, "a number is due");
    if (fabs(*number) > 1e12)
        refuse(figure->type, text, at, "the number is past the limit of 1e12");
    return end;
}

static void parse_region(struct figure *figure, const char *text)
{
    const char *at = take_number(figure, text, skip_spaces(text));
    for (int i = 1; i < 4; i++) {
        if (i == 1 ? (*at | 0x20) != 'x' : *at != '+' && *at != '-')
            refuse(figure->type, text, at, i == 1 ? "an x is due" : "a + or - is due");
        at = take_number(figure, text, at + (*at != '-' || i == 1));
    }
    if (*skip_spaces(at))
        refuse(figure->type, text, at, "it should end");
    double *n = figure->numbers.items;
    memcpy(n, (double[]){ n[2], n[3], n[0], n[1] }, sizeof(double[4]));
}

static void parse_numbers(struct figure *figure, const char *text)
{
    const struct syntax *syntax = &syntaxes[figure->type];
    const char *at = text + strspn(text, " \t\r\n([");
    while (*at || figure->numbers.count < syntax->least ||
           (syntax->most == INT_MAX && figure->numbers.count % 2)) {
        if (figure->numbers.count == syntax->most)
            refuse(figure->type, text, at, "it should end");
        const char *end = take_number(figure, text, at);
        if (figure->type == FIGURE_TEXT && figure->numbers.count == 2) {
            if (*end != ',' && *end != ' ')
                refuse(figure->type, text, end, "a comma and the text are due");
            figure->text = end + 1;
            return;
        }
        if ((at = skip_separator(end)) == end && *end)
            refuse(figure->type, text, at, "a comma is due");
    }
}

void sketch_add(struct sketch *sketch, enum figure_type type, const char *text,
                const struct figure_settings *settings)
{
    struct figure *figure = LIST_ADD(sketch->figures);
    *figure = (struct figure){ .type = type, .settings = *settings, .text = text };
    if (type == FIGURE_BOX && strpbrk(text, "xX"))
        parse_region(figure, text);
    else if (type != FIGURE_TABLE)
        parse_numbers(figure, text);
    for (size_t i = 2; type >= FIGURE_BOX && type <= FIGURE_ELLIPSE && i < syntaxes[type].least;
         i++)
        if (figure->numbers.items[i] < 0)
            fail_usage("--%s '%s' has a negative size", syntaxes[type].option, text);
}

#define BIT(type) (1U << FIGURE_##type)
#define CLOSED (BIT(BOX) | BIT(CIRCLE) | BIT(ELLIPSE) | BIT(POLYGON) | BIT(TABLE))
#define FILLED (1U << 31) /* stands in for the type of a filled shape */
#define SETTING(option, member, users)                                                 \
    {                                                                                  \
        option, offsetof(struct figure_settings, member), sizeof UNSET.member, (users) \
    }

static const struct figure_settings UNSET = UNSET_FIGURE_SETTINGS;
static const struct setting {
    const char *option;
    size_t offset, size;
    unsigned users;
} all_settings[] = {
    SETTING("--color", color, ~0U),
    SETTING("--fill or --outline", fill, CLOSED),
    SETTING("--width", width, ~(BIT(TEXT) | FILLED)),
    SETTING("--font-size", text_size, BIT(TEXT) | BIT(TABLE)),
    SETTING("--aliased or --smooth", aliased, ~0U),
    SETTING("--marks", form, BIT(TABLE)),
    SETTING("--caption", captions, BIT(TABLE)),
};

static bool differs(const struct setting *setting, const struct figure_settings *a,
                    const struct figure_settings *b)
{
    return memcmp((const char *)a + setting->offset, (const char *)b + setting->offset,
                  setting->size) != 0;
}

static void settle(struct sketch *sketch, const struct setting *setting,
                   const struct figure_settings *final)
{
    const struct figure_settings *last = &sketch->figures.items[sketch->figures.count - 1].settings;
    bool trails = differs(setting, final, last), used = !differs(setting, final, &UNSET);
    if (trails && differs(setting, last, &UNSET))
        fail_usage("the last %s has no shape after it; put each before its shapes",
                   setting->option);
    for (size_t i = 0; i < sketch->figures.count; i++) {
        struct figure *figure = &sketch->figures.items[i];
        if (trails)
            memcpy((char *)&figure->settings + setting->offset,
                   (const char *) final + setting->offset, setting->size);
        unsigned bit = 1U << figure->type;
        if (bit & CLOSED & ~BIT(TABLE) && figure->settings.fill == true && setting->users != CLOSED)
            bit = FILLED;
        used |= setting->users & bit && !differs(setting, &figure->settings, final);
    }
    if (!used)
        fail_usage("%s applies to none of the shapes that it is given for", setting->option);
}

void sketch_prepare(struct sketch *sketch, const struct figure_settings *settings)
{
    for (int i = 0; i < COUNT(all_settings); i++)
        settle(sketch, &all_settings[i], settings);
    for (size_t i = 0; i < sketch->figures.count; i++) {
        struct figure *figure = &sketch->figures.items[i];
        if (figure->type == FIGURE_TABLE)
            figure->marks = table_marks_read(figure->text, MAX(figure->settings.form, MARKS_AUTO),
                                             figure->settings.captions);
    }
}

int sketch_standard_inputs(const struct sketch *sketch)
{
    int count = 0;
    for (size_t i = 0; i < sketch->figures.count; i++)
        count += sketch->figures.items[i].type == FIGURE_TABLE &&
                 strcmp(sketch->figures.items[i].text, "-") == 0;
    return count;
}

bool sketch_may_write(const struct sketch *sketch)
{
    for (size_t i = 0; i < sketch->figures.count; i++)
        if (sketch->figures.items[i].type >= FIGURE_TEXT)
            return true;
    return false;
}

static bool has_color(const struct sketch *sketch)
{
    for (size_t i = 0; i < sketch->figures.count; i++) {
        const double *color = sketch->figures.items[i].settings.color;
        if (color[0] != color[1] || color[1] != color[2]) /* the default, NaN, too */
            return true;
    }
    return false;
}

static bool has_soft_edges(const struct sketch *sketch)
{
    for (size_t i = 0; i < sketch->figures.count; i++)
        if (sketch->figures.items[i].settings.aliased == false)
            return true;
    return false;
}

static struct mark_style style_of(const struct figure *figure, const struct image_info *picture)
{
    const struct figure_settings *settings = &figure->settings;
    struct mark_style style = { .pen = marking_pen(picture),
                                .picks_color = isnan(settings->color[0]),
                                .text_size = settings->text_size };
    for (int c = 0; c < 4 && !style.picks_color; c++)
        style.pen.color[c] = (float)settings->color[c];
    style.pen.fill = settings->fill == true;
    style.pen.aliased = settings->aliased == true;
    style.rimmed = style.picks_color && !style.pen.fill && !style.pen.aliased;
    if (!isnan(settings->width))
        style.pen.width = (float)settings->width;
    else if (figure->type != FIGURE_TABLE || style.pen.aliased)
        style.pen.width = 1;
    if (style.text_size < 0)
        style.text_size = (int)((figure->marks ? 13 : 16) * drawing_scale(picture));
    return style;
}

static void draw_figure(struct canvas *canvas, const struct figure *figure,
                        const struct mark_style *style)
{
    const double *n = figure->numbers.items;
    size_t count = figure->numbers.count / 2;
    struct spot *spots = xcalloc(count, sizeof *spots);
    for (size_t i = 0; i < count; i++)
        spots[i] = (struct spot){ n[2 * i], n[2 * i + 1] };
    switch (figure->type) {
    case FIGURE_ARROW:
        canvas_arrow(canvas, spots[0], spots[1], style->pen);
        break;
    case FIGURE_BOX:
        canvas_box(canvas, spots[0], n[2], n[3], style->pen);
        break;
    case FIGURE_CIRCLE:
        canvas_circle(canvas, spots[0], n[2], style->pen);
        break;
    case FIGURE_ELLIPSE:
        canvas_ellipse(canvas, spots[0], n[2], n[3], figure->numbers.count > 4 ? n[4] : 0,
                       style->pen);
        break;
    case FIGURE_POLYGON:
        canvas_polygon(canvas, spots, count, style->pen);
        break;
    case FIGURE_TEXT:
        canvas_text(canvas, spots[0], figure->text, style->text_size, style->pen);
        break;
    default:
        canvas_polyline(canvas, spots, count, style->pen);
    }
    free(spots);
}

static struct source *ground_for(const struct sketch *sketch, struct source *picture)
{
    const struct image_info *info = &picture->info;
    bool colored = has_color(sketch);
    if (info->kind == KIND_LABELS && (colored || has_soft_edges(sketch)))
        fail_at(image_name(info), 0,
                "a label map takes only labels, as in --color 7/%d; imgvis makes a picture of it",
                info->maxval);
    if (!colored && !has_soft_edges(sketch))
        return picture;
    if (info->kind == KIND_MASK ||
        (info->kind == KIND_DATA && color_channels(info) == 1 && colored))
        return drawing_ground(picture, "shapes");
    if (image_depth(info) == 1)
        picture = convert_depth(picture, UINT8_MAX);
    return colored && color_channels(info) == 1 ? convert_channels(picture, 3, info->alpha)
                                                : picture;
}

struct source *sketch_paint(const struct sketch *sketch, struct source *picture,
                            const struct image_stream *stream)
{
    picture = ground_for(sketch, picture);
    struct canvas *canvas = canvas_new();
    for (size_t i = 0; i < sketch->figures.count; i++) {
        const struct figure *figure = &sketch->figures.items[i];
        struct mark_style style = style_of(figure, &picture->info);
        if (!figure->marks) {
            draw_figure(canvas, figure, &style);
            continue;
        }
        const struct row_group *rows = row_index_find(table_marks_index(figure->marks), stream);
        if (rows)
            table_marks_draw(figure->marks, canvas, &picture->info, rows, &style);
    }
    return canvas_paint(canvas, picture);
}

void sketch_finish(struct sketch *sketch)
{
    for (size_t i = 0; i < sketch->figures.count; i++) {
        struct figure *figure = &sketch->figures.items[i];
        if (figure->marks) {
            row_index_finish(table_marks_index(figure->marks));
            table_marks_free(figure->marks);
        }
        free(figure->numbers.items);
    }
    free(sketch->figures.items);
}
