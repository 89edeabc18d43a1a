/* Reading an image against its backdrop. backdrop_fit.c finds that. */
#include "segment/backdrop.h"

enum { LONGEST_RUN = 512, STRIDE = LONGEST_RUN + MAX_LANES };

struct backdrop backdrop_plain(const struct feature_image *image, const float *color,
                               float threshold)
{
    struct backdrop backdrop = { .image = *image,
                                 .across = 1,
                                 .down = 1,
                                 .corners = frame_alloc(4 * sizeof *backdrop.corners),
                                 .threshold = threshold,
                                 .is_plain = true };
    for (int i = 0; i < 4; i++)
        for (int c = 0; c <= image->channels; c++)
            backdrop.corners[i][c] = c < image->channels ? color[c] : 1;
    return backdrop;
}

static inline float between(float (*above)[MAX_FEATURES + 1], float (*below)[MAX_FEATURES + 1],
                            int c, float u, float v)
{
    float left = above[0][c] + v * (below[0][c] - above[0][c]);
    float right = above[1][c] + v * (below[1][c] - above[1][c]);
    return left + u * (right - left);
}

/* The backdrop at a pixel and its slope, and for how many pixels that holds, up to `end`. */
static int straight_part(const struct backdrop *backdrop, int x, int y, int end, float *first,
                         float *slope)
{
    const struct image_info *info = &backdrop->image.source->info;
    int column = x * backdrop->across / info->width, row = y * backdrop->down / info->height;
    float step = (float)backdrop->across / (float)info->width, u = (float)x * step - (float)column;
    float v = (float)(y * backdrop->down) / (float)info->height - (float)row;
    float(*above)[MAX_FEATURES + 1] = backdrop->corners + row * (backdrop->across + 1) + column;
    float(*below)[MAX_FEATURES + 1] = above + backdrop->across + 1;
    for (int c = 0; c <= backdrop->image.channels; c++) {
        first[c] = between(above, below, c, u, v);
        slope[c] = step * (between(above, below, c, 1, v) - between(above, below, c, 0, v));
    }
    return MIN(MIN(divide_up((column + 1) * info->width, backdrop->across), end) - x, LONGEST_RUN);
}

/* Scores the pixels from x on, and returns how many. */
static int score_part(float *scores, const struct backdrop *backdrop, int x, int y, int end)
{
    float features[(MAX_FEATURES + 1) * STRIDE], first[MAX_FEATURES + 1], slope[MAX_FEATURES + 1];
    int count = straight_part(backdrop, x, y, end, first, slope);
    feature_row(features, STRIDE, &backdrop->image, x, y, count);
    ISA_PICK(score_run)(scores, features, STRIDE, count, backdrop, first, slope);
    return count;
}

/* The kernel sees differences from a backdrop of zeros, with their gains already applied. */
void backdrop_score_samples(float *scores, const struct backdrop *backdrop,
                            const struct backdrop_sample *samples, int count)
{
    const struct image_info *info = &backdrop->image.source->info;
    int channels = backdrop->image.channels, side = backdrop->across + 1;
    float across = (float)backdrop->across / (float)info->width;
    float down = (float)backdrop->down / (float)info->height;
    float differences[(MAX_FEATURES + 1) * STRIDE], first[MAX_FEATURES + 1] = { 0 };
    first[channels] = 1;
    for (int start = 0; start < count; start += LONGEST_RUN) {
        int some = MIN(count - start, LONGEST_RUN);
        for (int i = 0; i < some; i++) {
            const struct backdrop_sample *at = &samples[start + i];
            float u = (float)at->x * across, v = (float)at->y * down, sum = 0;
            int column = MIN((int)u, side - 2), row = MIN((int)v, backdrop->down - 1);
            float(*above)[MAX_FEATURES + 1] = backdrop->corners + row * side + column;
            u -= (float)column;
            v -= (float)row;
            for (int c = 0; c < channels; c++)
                sum += differences[c * STRIDE + i] =
                    at->features[c] - between(above, above + side, c, u, v);
            float gains[2] = { 1, between(above, above + side, channels, u, v) };
            for (int c = 0; c < channels; c++)
                differences[c * STRIDE + i] *= gains[sum < 0];
        }
        ISA_PICK(score_run)
        (scores + start, differences, STRIDE, some, backdrop, first,
         (float[MAX_FEATURES + 1]){ 0 });
    }
}

int backdrop_count_above(const struct backdrop *backdrop, struct run run, int y, float level)
{
    float scores[STRIDE];
    int above = 0;
    for (int x = run.begin, count; x < run.end; x += count) {
        count = score_part(scores, backdrop, x, y, run.end);
        for (int i = 0; i < count; i++)
            above += scores[i] > level;
    }
    return above;
}

struct masking {
    struct backdrop backdrop;
    bool inverse;
};

static void mask_band(const struct source *self, struct span rows)
{
    const struct masking *masking = self->state;
    int width = self->info.width;
    float *scores = scratch_alloc(width * sizeof *scores), weak = masking->backdrop.weak_threshold;
    uint8_t *restrict loose = scratch_alloc(width);
    for (int y = rows.begin; y < rows.end; y++) {
        for (int x = 0; x < width;)
            x += score_part(scores + x, &masking->backdrop, x, y, width);
        ISA_PICK(mask_above)
        (self->row[y], scores, width, masking->backdrop.threshold, masking->inverse);
        if (weak == 0)
            continue;
        ISA_PICK(mask_above)(loose, scores, width, weak, false);
        for (uint8_t *out = self->row[y], *end = out + width, *in = loose; out < end; out++)
            *out |= *in++ & WEAK;
    }
}

static void mask_bytes_band(const struct source *self, struct span rows)
{
    const struct masking *masking = self->state;
    float first[MAX_FEATURES + 1], slope[MAX_FEATURES + 1];
    for (int y = rows.begin; y < rows.end; y++)
        for (int x = 0, count; x < self->info.width; x += count) {
            count = straight_part(&masking->backdrop, x, y, self->info.width, first, slope);
            ISA_PICK(mask_gray_bytes)
            (self->row[y] + x, self->input->row[y] + x, count, &masking->backdrop, first, slope,
             masking->inverse);
        }
}

/* Against one colour, the bytes that score little are an interval. */
static void mask_interval_band(const struct source *self, struct span rows)
{
    const struct masking *masking = self->state;
    uint8_t all[UINT8_MAX + 1], within[UINT8_MAX + 1], low = 0,
                                                       flip = masking->inverse ? 0 : UINT8_MAX;
    int count = 0;
    for (int i = 0; i <= UINT8_MAX; i++)
        all[i] = (uint8_t)i;
    ISA_PICK(mask_gray_bytes)
    (within, all, COUNT(all), &masking->backdrop, masking->backdrop.corners[0], (float[2]){ 0 },
     true);
    for (int i = UINT8_MAX; i >= 0; i--) {
        low = within[i] ? (uint8_t)i : low;
        count += within[i] != 0;
    }
    uint8_t span = (uint8_t)(count - 1), any = count ? UINT8_MAX : 0;
    for (int y = rows.begin; y < rows.end; y++) {
        const uint8_t *in = self->input->row[y];
        uint8_t *restrict out = self->row[y];
        for (int x = 0, width = self->info.width; x < width; x++)
            out[x] = (-((uint8_t)(in[x] - low) <= span) & any) ^ flip;
    }
}

static bool is_gray_bytes(const struct feature_image *image)
{
    const struct image_info *info = &image->source->info;
    return info->type == SAMPLE_U8 && info->channels == 1 && image->scale == 1 &&
           image->offset[0] == 0;
}

struct source *backdrop_mask(const struct backdrop *backdrop, bool inverse)
{
    struct source *in = backdrop->image.source;
    struct masking masking = { *backdrop, inverse };
    return source_new(&(struct stage){ .info = mask_info(in->info.width, in->info.height),
                                       .input = in,
                                       .run = !is_gray_bytes(&backdrop->image) ? mask_band
                                              : backdrop->is_plain             ? mask_interval_band
                                                                               : mask_bytes_band,
                                       .state = FRAME_COPY(masking) });
}

static void removal_band(const struct source *self, struct span rows)
{
    const struct backdrop *backdrop = self->state;
    float features[2 * STRIDE], first[2] = { 0 }, slope[2] = { 0 };
    for (int y = rows.begin; y < rows.end; y++)
        for (int x = 0, count; x < self->info.width; x += count) {
            count = straight_part(backdrop, x, y, self->info.width, first, slope);
            feature_row(features, STRIDE, &backdrop->image, x, y, count);
            for (int i = 0; i < count; i++) {
                float difference = features[i] - (first[0] + slope[0] * (float)i);
                ((float *)self->row[y])[x + i] =
                    difference * (difference < 0 ? first[1] + slope[1] * (float)i : 1);
            }
        }
}

struct source *backdrop_removed(const struct backdrop *backdrop)
{
    struct source *in = backdrop->image.source;
    return source_new(
        &(struct stage){ .info = picture_info(in->info.width, in->info.height, 1, DEPTH_FLOAT),
                         .input = in,
                         .run = removal_band,
                         .state = FRAME_COPY(*backdrop) });
}
