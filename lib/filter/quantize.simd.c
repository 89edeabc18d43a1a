#include "base/fail.h"
#include "base/random.h"
#include "base/simd_bytes.h"
#include "color/srgb.h"
#include "filter/quantize_plan.h"
#include "image/samples.h"

enum { RUN_SAMPLES = 3072 }; /* a run's floats stay in the first-level cache */

/* Shares of a pixel's error: for the next two in its row, then for five in each row below. */
static const struct diffusion {
    float onward[2], below[2][5], total;
} diffusions[] = {
    { { 7, 0 }, { { 0, 3, 5, 1, 0 } }, 16 },                    /* Floyd and Steinberg */
    { { 7, 5 }, { { 3, 5, 7, 5, 3 }, { 1, 3, 5, 3, 1 } }, 48 }, /* Jarvis, Judice and Ninke */
    { { 8, 4 }, { { 2, 4, 8, 4, 2 }, { 1, 2, 4, 2, 1 } }, 42 }, /* Stucki */
    { { 1, 1 }, { { 0, 1, 1, 1, 0 }, { 0, 0, 1, 0, 0 } }, 8 },  /* Atkinson, who drops a quarter */
};

/* Some pixels of a row. */
struct run {
    const struct quantize_plan *plan;
    const struct image_info *info;
    const uint8_t *in;
    int x, y, width;
    size_t count; /* of samples */
    float *values, *thresholds;
};

/* Adding 1.5 x 2^23 leaves no room for a fraction. */
#define NEAREST_WHOLE(value) ((value) + 0x1.8p23F - 0x1.8p23F)

/* A position among even levels is the level times 1 / step, plus this. */
static float even_offset(const struct quantize_plan *plan, float unit)
{
    float scale = 1 / plan->step, offset = -plan->low * scale;
    return plan->truncates ? offset + (unit * scale / 2 - (unit ? 0.5F : 0.49999F)) : offset;
}

static void find_even_positions(const struct run *run)
{
    const struct quantize_plan *plan = run->plan;
    float unit = run->info->type == SAMPLE_FLOAT ? 0 : 1.0F / (float)run->info->maxval;
    float scale = 1 / plan->step, offset = even_offset(plan, unit), last = (float)(plan->count - 1);
    samples()->to_floats(run->values, run->in, run->count, run->info->type,
                         scale / (float)run->info->maxval);
    /* A sample that is a level as nearly as its depth allows must not be dithered. */
    float snap = plan->dithering.method ? 0.501F * unit * scale : 0;
    for (size_t i = 0; i < run->count; i += LANES) {
        vfloat position = vclamp(vload(run->values + i) + offset, 0, last);
        vfloat whole = NEAREST_WHOLE(position);
        vstore(run->values + i, vselect(vabs(position - whole) < snap, whole, position));
    }
    float high = plan->low + plan->step * (last + (float)plan->truncates), slack = plan->step / 2;
    if (!unit && !run->info->alpha &&
        samples()->count_outside((const float *)run->in, run->count, plan->low - slack,
                                 high + slack) >
            samples()->count_outside((const float *)run->in, run->count, -INFINITY, INFINITY))
        WARN_ONCE("values outside %g to %g are clipped; give --range or --method optimal",
                  plan->low, high);
}

ALWAYS_INLINE void find_listed_positions(const struct run *run, enum sample_type type)
{
    size_t channels = run->info->channels, colors = color_channels(run->info);
    for (size_t c = 0; c < colors; c++) {
        const float *table =
            type == SAMPLE_FLOAT ? NULL : run->plan->positions + c * (run->info->maxval + 1);
        for (size_t i = c; i < run->count; i += channels)
            run->values[i] =
                type == SAMPLE_FLOAT
                    ? position_among(&run->plan->levels[c], sample_at(run->in, i, type))
                    : table[type == SAMPLE_U8 ? run->in[i] : ((const uint16_t *)run->in)[i]];
    }
    for (size_t i = colors; i < run->count && colors < channels; i += channels)
        run->values[i] = 0;
}

static void load_colors(const struct run *run)
{
    if (run->plan->light_table)
        srgb_load_light(run->values, run->in, run->width, run->info, run->plan->light_table);
    else
        load_levels(run->values, run->in, run->count, run->info);
    for (size_t i = 0; i < run->count && run->info->type == SAMPLE_FLOAT; i++)
        run->values[i] = isnan(run->values[i]) ? 0 : run->values[i];
}

/* A pixel's channels share its threshold, so that grey stays grey. */
ALWAYS_INLINE void fill_thresholds(const struct run *run, size_t channels)
{
    const struct dithering *dithering = &run->plan->dithering;
    float *restrict out = run->thresholds;
    size_t width = run->width, cell = dithering->cell, first = run->x;
    if (dithering->method == DITHER_RANDOM) {
        uint64_t key = random_key(dithering->key, run->y);
        for (size_t x = 0; x < width; x++)
            for (size_t c = 0; c < channels; c++)
                out[x * channels + c] = random_unit(key, (uint32_t)(first + x));
        return;
    }
    const float *row = run->plan->thresholds + run->y % cell * cell;
    for (size_t x = 0; x < MIN(cell, width); x++)
        for (size_t c = 0; c < channels; c++)
            out[x * channels + c] = row[(first + x) % cell];
    for (size_t done = cell * channels; done < run->count; done *= 2)
        memcpy(out + done, out, MIN(done, run->count - done) * sizeof(float));
}

ALWAYS_INLINE color4 load_color(const float *from)
{
    color4 color;
    memcpy(&color, from, sizeof color);
    return color;
}

static void choose_colors(const struct run *run)
{
    const struct quantize_plan *plan = run->plan;
    const struct palette_grid grid = plan->grid;
    for (size_t i = 0; i < run->count; i += run->info->channels) {
        color4 color = load_color(run->values + i);
        int index = palette_nearest(&grid, color);
        if (plan->spreads) {
            color += (0.5F - run->thresholds[i]) * plan->spreads[index];
            for (int c = 0; c < 4; c++)
                color[c] = CLAMP(color[c], grid.low, grid.high);
            index = palette_nearest(&grid, color);
        }
        memcpy(run->values + i, plan->palette->colors[index], 3 * sizeof(float));
    }
}

static void choose_levels(const struct run *run)
{
    float *values = run->values;
    size_t count = run->count;
    if (!run->plan->dithering.method)
        for (size_t i = 0; i < count; i += LANES)
            vstore(values + i, NEAREST_WHOLE(vload(values + i)));
    else
        for (size_t i = 0; i < count; i += LANES) {
            vfloat position = vload(values + i), below = vto_float(vtruncate(position));
            vstore(values + i, below - vto_float(position - below > vload(run->thresholds + i)));
        }
}

static float *error_row(const struct run *run, int y)
{
    return run->plan->errors + modulo(y, 3) * error_stride(run->info) + error_margin(run->info);
}

/* Rows run left and right in turn, which keeps the error from drifting into streaks. */
static void add_errors_from_above(const struct run *run, const struct diffusion *diffusion)
{
    for (int up = 0; up < 2 && diffusion->below[up][2]; up++) {
        const float *errors = error_row(run, run->y - 1 - up);
        ptrdiff_t step = (run->y - 1 - up) % 2 ? -run->info->channels : run->info->channels;
        float shares[5], *restrict values = run->values;
        for (int k = 0; k < 5; k++)
            shares[k] = diffusion->below[up][k] / diffusion->total;
        for (ptrdiff_t i = 0; i < (ptrdiff_t)run->count; i++)
            values[i] += shares[0] * errors[i + 2 * step] + shares[1] * errors[i + step] +
                         shares[2] * errors[i] + shares[3] * errors[i - step] +
                         shares[4] * errors[i - 2 * step];
    }
}

/* Takes `lanes` channels from `channel` on along the row. Each pixel waits for the one before. */
ALWAYS_INLINE void diffuse_along(const struct run *run, const struct diffusion *diffusion,
                                 int channel, size_t lanes, bool to_palette)
{
    const struct quantize_plan *plan = run->plan;
    const struct palette_grid grid = plan->grid;
    float *values = run->values + channel, *errors = error_row(run, run->y) + channel;
    float next = diffusion->onward[0] / diffusion->total;
    float after = diffusion->onward[1] / diffusion->total;
    ptrdiff_t step = run->y % 2 ? -run->info->channels : run->info->channels;
    ptrdiff_t i = step < 0 ? (ptrdiff_t)run->count + step : 0;
    color4 error = { 0 }, older = { 0 }, carried = { 0 }, taken = { 0 };
    color4_bits used = (color4_bits){ 0, 1, 2, 3 } < (int)lanes;
    /* Results wait in `thresholds`: a wide load after a narrow store there would stall. */
    float *results = run->thresholds + channel;
    for (int left = run->width; left > 0; left--, i += step) {
        color4 wanted = (color4)((color4_bits)load_color(values + i) & used), result;
        if (to_palette) {
            wanted = wanted + after * older + next * error;
            older = error;
            /* Errors towards a colour beyond the palette's would otherwise grow without end. */
            for (int c = 0; c < 4; c++)
                wanted[c] = CLAMP(wanted[c], grid.low, grid.high);
            int index = palette_nearest(&grid, wanted);
            error = wanted - load_color(plan->mixed.colors[index]);
            result = load_color(plan->palette->colors[index]);
        } else {
            /* The last error, carried - taken, enters in two parts so that neither waits for the
             * other. The level's whole part stays outside, and so an exact level stays exact. */
            color4 whole = NEAREST_WHOLE(wanted);
            carried = (wanted - whole + after * older + next * carried) - next * taken;
            older = error;
            for (int c = 0; c < 4; c++)
                taken[c] = rintf(carried[c]);
            result = whole + taken;
            error = carried - taken;
        }
        memcpy(results + i, &result, lanes * sizeof(float));
        memcpy(errors + i, &error, lanes * sizeof(float));
    }
}

static void diffuse(struct run *run)
{
    const struct diffusion *diffusion =
        &diffusions[run->plan->dithering.method - DITHER_FLOYD_STEINBERG];
    int colors = color_channels(run->info);
    add_errors_from_above(run, diffusion);
    if (run->plan->palette)
        diffuse_along(run, diffusion, 0, 3, true);
    else if (colors == 3)
        diffuse_along(run, diffusion, 0, 3, false);
    else
        for (int c = 0; c < colors; c++)
            diffuse_along(run, diffusion, c, 1, false);
    float *results = run->thresholds;
    run->thresholds = run->values;
    run->values = results;
}

static void look_up_levels(const struct run *run)
{
    const struct quantize_plan *plan = run->plan;
    float *restrict values = run->values;
    size_t count = run->count, channels = run->info->channels;
    if (!plan->levels) {
        float low = plan->low, step = plan->step, last = (float)(plan->count - 1);
        for (size_t i = 0; i < count; i += LANES)
            vstore(values + i, low + step * vclamp(vload(values + i), 0, last));
        return;
    }
    for (int c = 0; c < color_channels(run->info); c++) {
        struct levels levels = plan->levels[c];
        for (size_t i = c; i < count; i += channels)
            values[i] = levels.values[CLAMP((int)values[i], 0, levels.count - 1)];
    }
}

ALWAYS_INLINE void restore_alpha_and_unknowns(const struct run *run, uint8_t *out,
                                              enum sample_type type)
{
    size_t size = sample_bytes(type), channels = run->info->channels, count = run->count;
    const uint8_t *in = run->in;
    if (run->info->alpha)
        for (size_t i = channels - 1; i < count; i += channels)
            memcpy(out + i * size, in + i * size, size);
    for (size_t i = 0; i < count && type == SAMPLE_FLOAT; i++)
        ((float *)out)[i] = isnan(sample_at(in, i, type)) ? NAN : ((float *)out)[i];
}

static void quantize_run(struct run *run, uint8_t *out)
{
    const struct quantize_plan *plan = run->plan;
    if (plan->palette)
        load_colors(run);
    else if (plan->levels)
        FOR_SAMPLE_TYPE(run->info->type, find_listed_positions, run);
    else
        find_even_positions(run);

    if (plan->errors) {
        diffuse(run);
    } else {
        if (plan->dithering.method)
            FOR_PIXEL_BYTES(run->info->channels, fill_thresholds, run);
        (plan->palette ? choose_colors : choose_levels)(run);
    }

    if (!plan->palette)
        look_up_levels(run);
    store_levels(out, run->values, run->count, run->info);
    FOR_SAMPLE_TYPE(run->info->type, restore_alpha_and_unknowns, run, out);
}

/* The same steps in one pass, for a row of bytes, even levels and no dither. */
static void round_bytes(const struct quantize_plan *plan, const struct image_info *info,
                        const uint8_t *in, uint8_t *out)
{
    enum { STEP = 4 * LANES };
    float maxval = (float)info->maxval, low = plan->low, step = plan->step;
    float scale = 1 / step / maxval, offset = even_offset(plan, 1 / maxval);
    float top = (float)(plan->count - 1);
    for (size_t i = 0, count = row_samples(info); i < count; i += STEP) {
        vfloat levels[4];
        UNROLLED_FOR (size_t k = 0; k < 4; k++) {
            vfloat position =
                vclamp(vto_float(vload_u8(in + i + k * LANES)) * scale + offset, 0, top);
            levels[k] = vclamp((low + step * NEAREST_WHOLE(position)) * maxval, 0, maxval);
        }
        vstore_u8_up_to(out + i, levels, count - i);
    }
}

void PER_ISA(quantize_band)(const struct source *self, struct span rows)
{
    const struct image_info *info = &self->info;
    const struct quantize_plan *plan = self->state;
    if (info->type == SAMPLE_U8 && !info->alpha && !plan->palette && !plan->levels &&
        !plan->dithering.method) {
        for (int y = rows.begin; y < rows.end; y++)
            round_bytes(plan, info, self->input->row[y], self->row[y]);
        return;
    }
    struct run run = { .plan = plan, .info = info };
    int longest = run.plan->errors ? info->width : divide_up(RUN_SAMPLES, info->channels);
    size_t bytes = ((size_t)longest * info->channels + LANES) * sizeof(float);
    size_t pixel_bytes = info->channels * sample_bytes(info->type);
    run.values = scratch_zeros(bytes);
    run.thresholds = scratch_zeros(bytes);
    for (run.y = rows.begin; run.y < rows.end; run.y++)
        for (run.x = 0; run.x < info->width; run.x += longest) {
            run.width = MIN(longest, info->width - run.x);
            run.count = (size_t)run.width * info->channels;
            run.in = self->input->row[run.y] + run.x * pixel_bytes;
            quantize_run(&run, self->row[run.y] + run.x * pixel_bytes);
        }
}
