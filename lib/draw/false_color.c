#include "draw/false_color.h"

#include "base/fail.h"
#include "base/random.h"
#include "base/text.h"
#include "draw/false_color_bands.h"
#include "io/raster.h"

#include <stdio.h>

const char *const false_color_names[] = { "scalar", "magnitude", "signed", "depth",  "disparity",
                                          "angle",  "flow",      "normal", "labels", NULL };

void false_color_set_range(struct false_color *look, const char *text)
{
    double low = NAN, high = NAN;
    const char *end = scan_level(skip_blanks(text), &high);
    if (end && *skip_blanks(end) == ',') {
        low = high;
        end = scan_level(skip_blanks(skip_blanks(end) + 1), &high);
    }
    if (!end || *skip_blanks(end) || (isnan(low) ? !(high > 0) : (float)low == (float)high))
        fail_usage("--range takes LOW,HIGH, which must differ, or a positive HIGH, not '%s'", text);
    look->low = low;
    look->high = high;
}

struct survey {
    enum false_color_style style;
    float (*extremes)[2]; /* of each row */
    float *sample;        /* values from random places: `each` from every `every`th row */
    int each, every;
};

static void survey_band(const struct source *self, struct span rows)
{
    const struct false_color_kernels *kernels = ISA_PICK(false_color_kernels);
    const struct survey *survey = self->state;
    const struct image_info *info = &self->input->info;
    float *values = scratch_alloc(info->width * sizeof(float));
    for (int y = rows.begin; y < rows.end; y++) {
        kernels->measure(values, self->input->row[y], info->width, info, survey->style, 1);
        survey->extremes[y][0] = INFINITY;
        survey->extremes[y][1] = -INFINITY;
        kernels->widen(survey->extremes[y], values, info->width);
        for (int i = 0; i < survey->each && y % survey->every == 0; i++) {
            int x = survey->each == info->width ? i : (int)(random_bits(y, i) % info->width);
            survey->sample[y / survey->every * survey->each + i] = values[x];
        }
    }
}

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* A few wild values would leave one colour for all the rest. Wild is further from the middle
 * 99.8% of the values than that is wide. */
static void leave_out_strays(float extremes[2], float *sample, size_t count)
{
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(sample[i]))
            sample[known++] = sample[i];
    if (known < 1000)
        return;
    qsort(sample, known, sizeof *sample, compare_floats);
    size_t first = known / 1000, last = known - 1 - first;
    float spread = sample[last] - sample[first];
    float floor = sample[first] - spread, ceiling = sample[last] + spread;
    while (first && sample[first - 1] >= floor)
        first--;
    while (last + 1 < known && sample[last + 1] <= ceiling)
        last++;
    if (spread > 0 && extremes[0] < floor)
        extremes[0] = sample[first];
    if (spread > 0 && extremes[1] > ceiling)
        extremes[1] = sample[last];
}

static void find_extremes(float extremes[2], struct source *data, enum false_color_style style)
{
    enum { SAMPLED_ROWS = 1024, SAMPLE = 8192 };
    int height = data->info.height, every = divide_up(height, SAMPLED_ROWS);
    int rows = divide_up(height, every), each = MIN(data->info.width, SAMPLE / rows);
    struct survey survey = { style, frame_alloc(height * sizeof(float[2])),
                             frame_alloc(SAMPLE * sizeof(float)), each, every };
    source_scan(
        (struct stage){ .input = raster_first_pass(data), .run = survey_band, .state = &survey });
    extremes[0] = INFINITY;
    extremes[1] = -INFINITY;
    for (int y = 0; y < height; y++) {
        extremes[0] = MIN(extremes[0], survey.extremes[y][0]);
        extremes[1] = MAX(extremes[1], survey.extremes[y][1]);
    }
    leave_out_strays(extremes, survey.sample, (size_t)rows * each);
}

/* `extremes` are as stored. A frame with no signal leaves the scale open. */
static void fix_scale(struct false_color *look, const float extremes[2], int maxval)
{
    enum false_color_style style = look->style;
    /* Whole depths and disparities are in some unit of their own, not levels. */
    bool stored = (style == SHOW_DEPTH || style == SHOW_DISPARITY) && extremes[1] > 1;
    float unit = stored ? 1 : 1 / (float)maxval;
    float least = extremes[0] * unit, most = extremes[1] * unit;
    most = maxval > 1 && !stored ? MIN(most, 1) : most;
    if (style == SHOW_SIGNED && least <= most)
        most = fmaxf(most, -least);
    if (style == SHOW_SIGNED || style == SHOW_MAGNITUDE || style == SHOW_FLOW) {
        look->high = most > 0 ? most : NAN;
    } else if (least < most) {
        look->low = least;
        look->high = most;
    }
}

static void complete_scale(struct false_color *look, struct source *data)
{
    if (look->style == SHOW_ANGLE && isnan(look->high)) {
        look->low = data->info.type == SAMPLE_FLOAT ? -180 : 0;
        look->high = data->info.type == SAMPLE_FLOAT ? 180 : 1;
    }
    if (isnan(look->high) && look->style < SHOW_NORMAL) {
        float extremes[2];
        find_extremes(extremes, data, look->style);
        fix_scale(look, extremes, data->info.maxval);
    }
    if (isnan(look->low) && !isnan(look->high))
        look->low = look->style == SHOW_SIGNED ? -look->high : 0;
}

/* Whether nearly all the vectors that are known and not zero have length 1. */
static bool holds_normals(struct source *data)
{
    const struct image_info *info = &data->info;
    size_t known = 0, unit = 0, pixels = (size_t)info->width * info->height;
    source_load(data);
    for (size_t i = 0; i < pixels; i += pixels / 65536 | 1) {
        const float *v =
            (const float *)data->row[i / info->width] + i % info->width * info->channels;
        float square = v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
        known += square > 0;
        unit += fabsf(square - 1) < 0.02F;
    }
    return unit * 10 > known * 8;
}

void false_color_guess(struct false_color *look, struct source *data)
{
    const struct image_info *info = &data->info;
    bool floats = info->type == SAMPLE_FLOAT;
    int colors = color_channels(info);
    if (info->kind == KIND_LABELS || (floats && colors == 2)) {
        look->style = info->kind == KIND_LABELS ? SHOW_LABELS : SHOW_FLOW;
        look->guessed_channels = 0;
        return;
    }
    if (look->guessed_channels == colors)
        return;
    if (floats && colors == 3 && info->kind != KIND_RADIANCE && holds_normals(data)) {
        look->style = SHOW_NORMAL;
    } else if (!isnan(look->low) || !floats) {
        look->style = look->low == -look->high ? SHOW_SIGNED : SHOW_SCALAR;
    } else {
        /* A filter's slight undershoot does not make data signed. */
        float extremes[2];
        find_extremes(extremes, data, SHOW_SCALAR);
        float below = -extremes[0], above = extremes[1];
        look->style = MIN(below, above) > 0.1F * MAX(below, above) ? SHOW_SIGNED : SHOW_SCALAR;
        if (isnan(look->high))
            fix_scale(look, extremes, 1);
        if (isnan(look->high))
            return;
    }
    look->guessed_channels = colors;
}

struct coloring coloring_of(const struct false_color *look)
{
    static const enum colormap usual[] = {
        [SHOW_SIGNED] = COLORMAP_BLUE_RED, [SHOW_DEPTH] = COLORMAP_TURBO,
        [SHOW_DISPARITY] = COLORMAP_TURBO, [SHOW_ANGLE] = COLORMAP_TWILIGHT,
        [SHOW_LABELS] = COLORMAP_VIRIDIS,
    };
    bool open = isnan(look->high);
    return (struct coloring){
        .style = look->style,
        .low = open ? -(float)(look->style == SHOW_SIGNED) : (float)look->low,
        .high = open ? 1 : (float)look->high,
        .colormap =
            colormap_table(look->colormap < 0 ? usual[look->style] : (enum colormap)look->colormap),
    };
}

static const uint32_t *tabulate(const struct coloring *coloring, int maxval)
{
    size_t count = (size_t)maxval + 1;
    float *values = frame_alloc((count + MAX_LANES) * sizeof *values);
    uint32_t *colors = frame_alloc((count + MAX_LANES) * sizeof *colors);
    for (int i = 0; i <= maxval; i++)
        values[i] = (float)i * coloring->unit;
    ISA_PICK(false_color_kernels)->color_values(colors, values, count, coloring);
    return colors;
}

static void check_channels(enum false_color_style style, const struct image_info *info)
{
    int due = style == SHOW_FLOW ? 2 : style == SHOW_NORMAL ? 3 : 1;
    if (style >= SHOW_FLOW && color_channels(info) != due)
        fail_at(image_name(info), 0, "to be shown as %s it needs %d channel%s, not %d",
                false_color_names[style], due, due > 1 ? "s" : "", color_channels(info));
    if (style == SHOW_FLOW && (info->type != SAMPLE_FLOAT || info->alpha))
        fail_at(image_name(info), 0, "flow must be two channels of floats");
}

struct source *false_color(struct false_color *look, struct source *data, const char *subject)
{
    const struct image_info *from = &data->info;
    check_channels(look->style, from);
    complete_scale(look, data);
    struct coloring coloring = coloring_of(look);
    bool stored =
        look->style == SHOW_LABELS || fmaxf(fabsf(coloring.low), fabsf(coloring.high)) > 1;
    coloring.unit = stored ? 1 : 1 / (float)from->maxval;
    int colors = look->colormap == COLORMAP_GRAY && look->style < SHOW_FLOW ? 1 : 3;
    if (from->type != SAMPLE_FLOAT && from->channels == 1 && colors == 3)
        coloring.by_sample = tabulate(&coloring, from->maxval);
    struct image_info info =
        picture_info(from->width, from->height, colors + from->alpha, UINT8_MAX);
    info.kind = KIND_DRAWING;
    info.file = from->file;
    snprintf(info.subject, sizeof info.subject, "%s", subject);
    return source_new(&(struct stage){ .info = info,
                                       .input = data,
                                       .run = ISA_PICK(false_color_kernels)->color_band,
                                       .state = FRAME_COPY(coloring) });
}

void label_color(double label, float color[4])
{
    float values[MAX_LANES] = { (float)label };
    uint32_t colors[MAX_LANES];
    ISA_PICK(false_color_kernels)
        ->color_values(colors, values, 1, &(struct coloring){ .style = SHOW_LABELS, .high = 1 });
    for (int c = 0; c < 4; c++)
        color[c] = c < 3 ? (float)(colors[0] >> 8 * c & 255) / 255 : 1;
}
