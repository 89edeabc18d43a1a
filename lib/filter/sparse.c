/* The stages around the tiles. Between them, a row holds one channel after another. */
#include "filter/sparse.h"

#include "filter/sparse_tile.h"
#include "image/channels.h"

#include <math.h>

float channel_basis(int k, int channel, int channels)
{
    return (float)(sqrt((k ? 2.0 : 1.0) / channels) * cos(M_PI * k * (channel + 0.5) / channels));
}

/* out[i] = the sum over j of matrix[i][j] x in[j], for planes of `width` floats */
static void mix_planes(float *restrict out, const float *restrict in, size_t in_stride,
                       const float *matrix, size_t channels, size_t width)
{
    memset(out, 0, channels * width * sizeof *out);
    for (size_t i = 0; i < channels; i++)
        for (size_t j = 0; j < channels; j++)
            for (size_t x = 0; x < width; x++)
                out[i * width + x] += matrix[i * channels + j] * in[j * in_stride + x];
}

static void enter_band(const struct source *self, struct span rows)
{
    const struct image_info *info = &self->input->info;
    size_t stride = round_up(info->width, MAX_LANES);
    float *planes = scratch_alloc(stride * info->channels * sizeof *planes);
    for (int y = rows.begin; y < rows.end; y++) {
        channel_runs()->split(planes, stride, self->input->row[y], info->width, info->channels,
                              info->type, info->maxval);
        mix_planes((float *)self->row[y], planes, stride, self->state, info->channels, info->width);
    }
}

struct leaving {
    float *matrix;
    const struct unclipping *unclipping;
};

static void leave_band(const struct source *self, struct span rows)
{
    const struct leaving *leaving = self->state;
    const struct image_info *info = &self->info;
    float *levels = scratch_alloc(row_samples(info) * sizeof *levels);
    const float **planes = scratch_alloc(info->channels * sizeof *planes);
    for (int c = 0; c < info->channels; c++)
        planes[c] = levels + (size_t)c * info->width;
    for (int y = rows.begin; y < rows.end; y++) {
        mix_planes(levels, (const float *)self->input->row[y], info->width, leaving->matrix,
                   info->channels, info->width);
        unclip(levels, row_samples(info), leaving->unclipping);
        channel_runs()->join(self->row[y], planes, info->width, info->channels, info->type,
                             info->maxval, info->maxval);
    }
}

static struct span rows_in_reach(const struct source *self, int index, struct span bands)
{
    (void)index;
    int top = sparse_band_top(self->state, bands.begin);
    return (struct span){ top, top + sparse_band_height(self->state) };
}

static struct span bands_in_reach(const struct source *self, int index, struct span rows)
{
    (void)index;
    const struct sparse_pass *pass = self->state;
    int step = pass->patch_rows * PATCH_STEP, top = sparse_band_top(pass, 0);
    return (struct span){ MAX(rows.begin - top - TILE_BORDER, 0) / step,
                          (rows.end - 1 - top) / step + 1 };
}

static void average_band(const struct source *self, struct span rows)
{
    const struct sparse_pass *pass = self->state;
    size_t width = pass->width, count = width * (pass->channels + 1);
    float *sums = scratch_alloc(count * sizeof *sums), *weights = sums + count - width;
    for (int y = rows.begin; y < rows.end; y++) {
        struct span bands = bands_in_reach(self, 0, (struct span){ y, y + 1 });
        memset(sums, 0, count * sizeof *sums);
        for (int band = bands.begin; band < MIN(bands.end, self->input->info.height); band++) {
            const float *part =
                (const float *)self->input->row[band] + (y - sparse_band_top(pass, band)) * count;
            for (size_t i = 0; i < count; i++)
                sums[i] += part[i];
        }
        for (size_t first = 0; first < count - width; first += width)
            for (size_t x = 0; x < width; x++)
                ((float *)self->row[y])[first + x] = sums[first + x] / weights[x];
    }
}

static struct source *run_pass(struct source *noisy, struct source *pilot, int overhang)
{
    const struct image_info *info = &noisy->info;
    struct sparse_pass pass = { info->width, info->height, info->channels, overhang, 0 };
    /* Tall bands repeat less of each other, but a small picture needs enough to share out. */
    int references = reference_count(&pass, info->height);
    int band_count = round_up(divide_up(references, info->height > 600 ? 16 : 12), 2);
    pass.patch_rows = divide_up(references, band_count);
    struct image_info sums = *info;
    sums.height = divide_up(references, pass.patch_rows);
    sums.channels = sparse_band_height(&pass) * (info->channels + 1);
    struct source *bands =
        source_new(&(struct stage){ .info = sums,
                                    .inputs = (struct source *[]){ noisy, pilot },
                                    .input_count = pilot ? 2 : 1,
                                    .needs = rows_in_reach,
                                    .run = ISA_PICK(sparse_filter_band),
                                    .state = FRAME_COPY(pass),
                                    .band_rows = 1,
                                    .costly = true });
    return source_new(&(struct stage){ .info = *info,
                                       .input = bands,
                                       .needs = bands_in_reach,
                                       .run = average_band,
                                       .state = bands->state,
                                       .band_rows = 16 });
}

struct source *sparse_denoise(struct source *in, const struct sparse_settings *settings,
                              struct image_info result)
{
    int channels = in->info.channels;
    float *entering = frame_alloc(sizeof(float) * channels * channels), largest = 0;
    struct leaving leaving = { .matrix = frame_alloc(sizeof(float) * channels * channels),
                               .unclipping = settings->unclipping };
    for (int k = 0; k < channels; k++)
        largest = MAX(largest, settings->sigmas[k]);
    for (int k = 0; k < channels; k++)
        for (int c = 0; c < channels; c++) {
            float sigma = MAX(settings->sigmas[k], 1e-3F * largest);
            entering[k * channels + c] = channel_basis(k, c, channels) / sigma;
            leaving.matrix[c * channels + k] = channel_basis(k, c, channels) * sigma;
        }
    struct source *noisy = source_new(&(struct stage){ .info = with_depth(in->info, DEPTH_FLOAT),
                                                       .input = in,
                                                       .run = enter_band,
                                                       .state = entering,
                                                       .band_rows = 16 });
    struct source *clean = run_pass(noisy, NULL, PATCH_STEP - settings->phase % PATCH_STEP);
    if (!settings->first_pass_only)
        clean =
            run_pass(noisy, clean, PATCH_STEP - (settings->phase + PATCH_STEP / 2) % PATCH_STEP);
    return source_new(&(struct stage){ .info = result,
                                       .input = clean,
                                       .run = leave_band,
                                       .state = FRAME_COPY(leaving),
                                       .band_rows = 16 });
}
