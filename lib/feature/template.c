#include "feature/template.h"

#include "base/fail.h"
#include "filter/convolve.h"
#include "image/samples.h"

#include <math.h>

const char *const match_score_names[] = { "ncc", "ssd", NULL };

ALWAYS_INLINE void load_color(float *restrict out, const void *in, size_t c, size_t count,
                              size_t channels, float per_level, enum sample_type type)
{
    for (size_t i = 0; i < count; i++)
        out[i] = sample_at(in, i * channels + c, type) * per_level;
}

void template_load_run(float *out, const struct pattern *pattern, const struct source *picture,
                       int c, int x, int y, int count)
{
    const struct image_info *info = &picture->info;
    const uint8_t *in = picture->row[y] + (size_t)x * info->channels * sample_bytes(info->type);
    float per_level = 1.0F / (float)info->maxval, mean = (float)pattern->means[c];
    if (pattern->colors == 1)
        samples()->to_gray(out, in, count, info, per_level);
    else
        FOR_SAMPLE_TYPE(info->type, load_color, out, in, c, count, info->channels, per_level);
    for (int i = 0; i < count; i++)
        out[i] -= mean;
    for (size_t i = 0; info->alpha && i < (size_t)count; i++)
        if (!(sample_at(in, (i + 1) * info->channels - 1, info->type) > 0))
            out[i] = NAN;
}

static void read_template(struct pattern *pattern, struct source *pixels)
{
    const struct image_info *info = &pixels->info;
    size_t width = info->width, area = width * info->height;
    float *run = frame_alloc(width * sizeof(float));
    for (int y = 0; y < info->height; y++) {
        double *weights = pattern->weights + y * width;
        for (size_t x = 0; x < width; x++) {
            float alpha = sample_at(pixels->row[y], (x + 1) * info->channels - 1, info->type);
            weights[x] = info->alpha ? CLAMP(alpha / (float)info->maxval, 0, 1) : 1;
        }
        for (int c = 0; c < pattern->colors; c++) {
            template_load_run(run, pattern, pixels, c, 0, y, info->width);
            for (size_t x = 0; x < width; x++) {
                weights[x] = isnan(run[x]) ? 0 : weights[x];
                pattern->values[c * area + y * width + x] = isnan(run[x]) ? 0 : run[x];
            }
        }
        for (size_t x = 0; x < width; x++) {
            pattern->total_weight += weights[x];
            pattern->is_masked |= weights[x] < 1;
            if (weights[x] < 0.5)
                plane_row(&pattern->gray, y)[x] = NAN;
        }
    }
    pattern->gray.may_be_unknown = pattern->is_masked;
    fill_plane_border(&pattern->gray, (struct span){ 0, info->height });
}

static void free_plane(void *plane)
{
    padded_plane_free(plane);
}

struct pattern template_prepare(const struct image *image, const struct image_info *picture,
                                enum match_score score, bool gray)
{
    const struct image_info *info = &image->info;
    if (info->width > picture->width || info->height > picture->height)
        fail_at(image_name(picture), 0, "%dx%d cannot hold the %dx%d template, which goes first",
                picture->width, picture->height, info->width, info->height);
    size_t area = (size_t)info->width * info->height;
    struct source *pixels = source_of_image(image);
    bool in_color = !gray && color_channels(info) == 3 && color_channels(picture) == 3;
    struct pattern pattern = { .width = info->width,
                               .height = info->height,
                               .colors = in_color ? 3 : 1,
                               .weights = frame_alloc(area * sizeof(double)),
                               .gray = padded_plane_load(pixels) };
    pattern.values = frame_alloc(pattern.colors * area * sizeof(double));
    frame_defer(free_plane, FRAME_COPY(pattern.gray));
    source_load(pixels);
    read_template(&pattern, pixels);
    if (!(pattern.total_weight > 0))
        fail_at(image_name(info), 0, "the template is all transparent or unknown");
    for (int c = 0; c < pattern.colors; c++) {
        double *values = pattern.values + c * area, sum = 0;
        for (size_t i = 0; i < area; i++)
            sum += pattern.weights[i] * values[i];
        pattern.means[c] = (float)(sum / pattern.total_weight);
        for (size_t i = 0; i < area; i++) {
            values[i] -= pattern.means[c];
            pattern.energy += pattern.weights[i] * values[i] * values[i];
        }
    }
    if (score == MATCH_NCC && pattern.energy == 0)
        fail_at(image_name(info), 0, "a flat template has no correlation; give --score ssd");
    return pattern;
}

struct color_choice {
    struct pattern pattern;
    int color;
};

static void color_band(const struct source *self, struct span rows)
{
    const struct color_choice *choice = self->state;
    const struct image_info *from = &self->input->info;
    for (int y = rows.begin; y < rows.end; y++) {
        float *out = (float *)self->row[y];
        template_load_run(out, &choice->pattern, self->input, choice->color, 0, y, from->width);
        if (from->type == SAMPLE_FLOAT || from->alpha)
            samples()->mark_unknown(out, out, from->width, INFINITY, 0);
    }
}

static void squares_band(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++) {
        float *out = memset(self->row[y], 0, row_bytes(&self->info));
        for (int c = 0; c < self->input_count; c++) {
            const float *in = (const float *)self->inputs[c]->row[y];
            for (int x = 0, width = self->info.width; x < width; x++)
                out[x] += in[x] * in[x];
        }
    }
}

static struct source *weigh(struct source *plane, const struct pattern *pattern, double *values)
{
    struct correlation correlation = { .weights = { pattern->width, pattern->height, 0, 0, values },
                                       .edge = EDGE_ZERO };
    return correlate(plane, FRAME_COPY(correlation), DEPTH_FLOAT);
}

static struct span rows_under_template(const struct source *self, int index, struct span rows)
{
    const struct pattern *pattern = &((const struct template_scoring *)self->state)->pattern;
    bool is_summed = index < pattern->colors || pattern->is_masked;
    return (struct span){ rows.begin, rows.end + (is_summed ? 0 : pattern->height - 1) };
}

struct source *template_scores(const struct pattern *pattern, struct source *picture,
                               enum match_score score)
{
    int colors = pattern->colors;
    size_t area = (size_t)pattern->width * pattern->height;
    struct image_info info =
        picture_info(picture->info.width, picture->info.height, 1, DEPTH_FLOAT);
    info.kind = KIND_DATA;
    struct source *planes[3], *inputs[7];
    for (int c = 0; c < colors; c++) {
        struct color_choice choice = { *pattern, c };
        planes[c] = source_new(&(struct stage){
            .info = info, .input = picture, .run = color_band, .state = FRAME_COPY(choice) });
        double *weighted = frame_alloc(area * sizeof(double));
        for (size_t i = 0; i < area; i++)
            weighted[i] = pattern->weights[i] * pattern->values[c * area + i];
        /* These weights sum to 0, so plain grey needs no mean taken off, and no float copy. */
        bool is_plain = picture->info.channels == 1 && picture->info.type != SAMPLE_FLOAT &&
                        picture->info.kind == KIND_PICTURE && picture->info.maxval > 1;
        inputs[c] = weigh(is_plain ? picture : planes[c], pattern, weighted);
        inputs[colors + c] =
            pattern->is_masked ? weigh(planes[c], pattern, pattern->weights) : planes[c];
    }
    int count = 2 * colors;
    if (pattern->is_masked)
        inputs[count++] =
            weigh(source_new(&(struct stage){
                      .info = info, .inputs = planes, .input_count = colors, .run = squares_band }),
                  pattern, pattern->weights);
    info.width -= pattern->width - 1;
    info.height -= pattern->height - 1;
    struct template_scoring scoring = { *pattern, score };
    return source_new(&(struct stage){ .info = info,
                                       .inputs = inputs,
                                       .input_count = count,
                                       .run = ISA_PICK(template_score_band),
                                       .state = FRAME_COPY(scoring),
                                       .needs = rows_under_template,
                                       .band_rows = round_up(pattern->height, 128) });
}
