#include "learn/octaves.h"

#include "base/fail.h"
#include "color/convert.h"
#include "image/samples.h"

#include <math.h>

enum { SURVEY_ROWS = 32 };

static void find_peak(const struct source *self, struct span rows)
{
    const struct image_info *info = &self->input->info;
    float *levels = scratch_alloc(row_samples(info) * sizeof *levels), peak = 0;
    for (int y = rows.begin; y < rows.end; y++) {
        load_levels(levels, self->input->row[y], row_samples(info), info);
        for (int x = 0; x < info->width; x++)
            for (int c = 0; c < color_channels(info); c++)
                peak = MAX(levels[(size_t)x * info->channels + c], peak);
    }
    ((float *)self->state)[rows.begin / SURVEY_ROWS] = peak;
}

static float fitting_gain(struct source *picture)
{
    if (picture->info.type == SAMPLE_U8)
        return 1;
    int bands = divide_up(picture->info.height, SURVEY_ROWS);
    float *peaks = frame_alloc(bands * sizeof *peaks), peak = 0;
    source_keep(picture);
    source_scan((struct stage){
        .input = picture, .run = find_peak, .state = peaks, .band_rows = SURVEY_ROWS });
    for (int i = 0; i < bands; i++)
        peak = MAX(peak, peaks[i]);
    return peak > 1.5F || (peak > 1e-20F && peak < 0.26F) ? 1 / peak : 1;
}

static void flatten_band(const struct source *self, struct span rows)
{
    const struct image_info *info = &self->input->info;
    float gain = *(const float *)self->state;
    float *levels = scratch_alloc(row_samples(info) * sizeof *levels);
    float *colors = scratch_alloc(row_samples(&self->info) * sizeof *colors);
    size_t step = color_channels(info) == 3;
    for (int y = rows.begin; y < rows.end; y++) {
        load_levels(levels, self->input->row[y], row_samples(info), info);
        for (size_t x = 0; x < (size_t)info->width; x++) {
            const float *pixel = levels + x * info->channels;
            float opacity = info->alpha ? pixel[info->channels - 1] : 1;
            for (size_t c = 0; c < 3; c++) {
                float level = 0.5F + (pixel[c * step] * gain - 0.5F) * opacity;
                colors[3 * x + c] = isnan(level) ? 0.5F : level;
            }
        }
        store_levels(self->row[y], colors, row_samples(&self->info), &self->info);
    }
}

static struct source *as_rgb_bytes(struct source *picture)
{
    if (picture->info.kind == KIND_RADIANCE)
        picture = convert_depth(picture, UINT8_MAX);
    const struct image_info *info = &picture->info;
    if (info->kind == KIND_LABELS || (color_channels(info) != 1 && color_channels(info) != 3))
        fail_at(image_name(info), 0, "objects are found in grey or RGB pictures, not in %s",
                info->kind == KIND_LABELS ? "label maps" : "data of other channels");
    if (info->maxval == UINT8_MAX && !info->alpha)
        return convert_channels(picture, 3, false);
    float gain = fitting_gain(picture);
    return source_new(
        &(struct stage){ .info = picture_info(info->width, info->height, 3, UINT8_MAX),
                         .input = picture,
                         .run = flatten_band,
                         .state = FRAME_COPY(gain) });
}

static struct image halved(const struct image *image)
{
    struct image_info info =
        picture_info(image->info.width / 2, image->info.height / 2, 3, UINT8_MAX);
    struct image half = image_alloc(&info);
    halve_rgb_fn *halve = ISA_PICK(halve_rgb_rows);
    for (int y = 0; y < info.height; y++)
        halve(image_row(&half, y), image_row(image, 2 * y), image_row(image, 2 * y + 1),
              info.width);
    return half;
}

struct octaves octaves_of(struct source *picture, float finest_step)
{
    struct octaves octaves = {
        .width = picture->info.width, .height = picture->info.height, .count = 1, .first_step = 1
    };
    struct image *last = octaves.level;
    *last = source_to_image(as_rgb_bytes(picture));
    while (MIN(last->info.width, last->info.height) >= 8) {
        struct image half = halved(last);
        if (2 * octaves.first_step <= finest_step) {
            image_free(last);
            octaves.first_step *= 2;
        } else {
            last = &octaves.level[octaves.count++];
        }
        *last = half;
    }
    return octaves;
}

void octaves_free(struct octaves *octaves)
{
    for (int i = 0; i < octaves->count; i++)
        image_free(&octaves->level[i]);
    octaves->count = 0;
}

struct row_sampler row_sampler_new(const struct octaves *octaves, const struct sample_grid *grid)
{
    int level = 0, padded = round_up(grid->width, MAX_LANES);
    float unit = octaves->first_step, step = sqrtf(fabsf(grid->step_x * grid->step_y));
    for (; level + 1 < octaves->count && step > 1.9F * unit; level++)
        unit *= 2;
    struct row_sampler sampler = { .image = &octaves->level[level],
                                   .width = grid->width,
                                   .top = (grid->top + grid->step_y / 2) / unit - 0.5F,
                                   .step_y = grid->step_y / unit,
                                   .offsets = buffer_alloc(padded * sizeof(int32_t)),
                                   .fractions = buffer_alloc(padded * sizeof(float)) };
    for (int x = 0; x < padded; x++) {
        float place = (grid->left + ((float)MIN(x, grid->width - 1) + 0.5F) * grid->step_x) / unit;
        place = CLAMP(place - 0.5F, 0.0F, (float)(sampler.image->info.width - 1));
        sampler.offsets[x] = (int)place;
        sampler.fractions[x] = place - (float)sampler.offsets[x];
    }
    sampler.first = MIN(sampler.offsets[0], sampler.offsets[padded - 1]);
    sampler.span = abs(sampler.offsets[0] - sampler.offsets[padded - 1]) + 1;
    for (int x = 0; x < padded; x++)
        sampler.offsets[x] = 3 * (sampler.offsets[x] - sampler.first);
    sampler.blended = buffer_alloc((3 * (size_t)sampler.span + 4 + MAX_LANES) * sizeof(float));
    return sampler;
}

void row_sampler_free(struct row_sampler *sampler)
{
    buffer_free(sampler->offsets);
    buffer_free(sampler->fractions);
    buffer_free(sampler->blended);
}

void octaves_sample(float *levels, int channels, const struct octaves *octaves,
                    const struct sample_grid *grid)
{
    struct row_sampler sampler = row_sampler_new(octaves, grid);
    size_t stride = round_up(grid->width, MAX_LANES);
    float *red = buffer_alloc(3 * stride * sizeof *red), *green = red + stride;
    const float *blue = green + stride;
    for (int y = 0; y < grid->height; y++) {
        ISA_PICK(sample_octave_row)(red, stride, &sampler, y);
        for (int x = 0; x < grid->width; x++, levels += channels)
            if (channels == 1)
                *levels = LUMA_RED * red[x] + LUMA_GREEN * green[x] + LUMA_BLUE * blue[x];
            else
                levels[0] = red[x], levels[1] = green[x], levels[2] = blue[x];
    }
    buffer_free(red);
    row_sampler_free(&sampler);
}
