#include "color/curve.h"

#include "image/samples.h"

const char *const transfer_names[] = { "srgb", "cineon", "rec709", "adobe", "prophoto", NULL };

static void run_curve(float *values, size_t count, const void *context)
{
    const struct curve *curve = context;
    for (int i = 0; i < curve->count; i++)
        ISA_PICK(curve_step_run)(values, count, curve->steps[i]);
}

float *curve_table(const struct curve *curve, int maxval)
{
    float *table = frame_alloc((size_t)(maxval + 1) * sizeof(float));
    for (int i = 0; i <= maxval; i++)
        table[i] = (float)i / (float)maxval;
    run_curve(table, (size_t)maxval + 1, curve);
    return table;
}

struct tables {
    void *color, *alpha; /* of output samples */
};

ALWAYS_INLINE void look_up_sized(uint8_t *restrict out, const void *in, size_t first, size_t count,
                                 size_t step, const uint8_t *table, bool words, size_t size)
{
    UNROLLED_FOR (size_t i = first; i < count; i += step) {
        size_t sample = words ? ((const uint16_t *)in)[i] : ((const uint8_t *)in)[i];
        memcpy(out + i * size, table + sample * size, size);
    }
}

ALWAYS_INLINE void look_up_row(const struct source *self, int y, bool words, enum sample_type type)
{
    const struct tables *tables = self->state;
    size_t count = row_samples(&self->info), step = self->info.channels, size = sample_bytes(type);
    const uint8_t *in = self->input->row[y];
    look_up_sized(self->row[y], in, 0, count, 1, tables->color, words, size);
    if (tables->alpha)
        look_up_sized(self->row[y], in, step - 1, count, step, tables->alpha, words, size);
}

static void look_up_band(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++)
        if (self->input->info.type == SAMPLE_U16)
            FOR_SAMPLE_TYPE(self->info.type, look_up_row, self, y, true);
        else
            FOR_SAMPLE_TYPE(self->info.type, look_up_row, self, y, false);
}

static void *stored_table(const float *levels, int maxval, const struct image_info *info)
{
    void *table = frame_alloc((size_t)(maxval + 1) * sample_bytes(info->type));
    store_levels(table, levels, (size_t)maxval + 1, info);
    return table;
}

struct source *apply_table(struct source *in, const float *levels, int depth)
{
    struct image_info info = with_depth(in->info, depth);
    int maxval = in->info.maxval;
    struct tables tables = { stored_table(levels, maxval, &info), NULL };
    if (info.alpha)
        tables.alpha = stored_table(curve_table(&(struct curve){ 0 }, maxval), maxval, &info);
    return source_new(&(struct stage){
        .info = info, .input = in, .run = look_up_band, .state = FRAME_COPY(tables) });
}

struct function {
    levels_fn *run;
    const void *context;
};

static void function_band(const struct source *self, struct span rows)
{
    const struct function *function = self->state;
    const struct image_info *info = &self->info;
    size_t step = info->channels, total = row_samples(info), size = sample_bytes(info->type);
    size_t batch = MIN(total, step * divide_up(2048, (int)step));
    float *values = scratch_zeros(batch * sizeof(float));
    for (int y = rows.begin; y < rows.end; y++) {
        for (size_t first = 0; first < total; first += batch) {
            const float *in = (const float *)self->input->row[y] + first;
            size_t count = MIN(batch, total - first);
            function->run(memcpy(values, in, count * sizeof(float)), count, function->context);
            for (size_t i = step - 1; info->alpha && i < count; i += step)
                values[i] = in[i];
            store_levels(self->row[y] + first * size, values, count, info);
        }
    }
}

struct source *apply_function(struct source *in, levels_fn *function, const void *context,
                              int depth)
{
    struct function state = { function, context };
    return source_new(&(struct stage){ .info = with_depth(in->info, depth),
                                       .input = in,
                                       .run = function_band,
                                       .state = FRAME_COPY(state) });
}

struct source *apply_curve(struct source *in, const struct curve *curve, int depth)
{
    if (!curve->count && depth == image_depth(&in->info))
        return in;
    if (in->info.type == SAMPLE_FLOAT)
        return apply_function(in, run_curve, FRAME_COPY(*curve), depth);
    return apply_table(in, curve_table(curve, in->info.maxval), depth);
}
