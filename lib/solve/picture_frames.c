#include "solve/picture_frames.h"

#include "image/channels.h"
#include "image/samples.h"
#include "math/ranking.h"

#include <math.h>

struct extent extent_of(const struct source *in)
{
    enum { SAMPLES = 1021 };
    const struct image_info *info = &in->info;
    struct extent extent = { frame_alloc(info->channels * sizeof(float)), 0, 0 };
    int64_t pixels = (int64_t)info->width * info->height;
    for (int c = 0; c < info->channels; c++) {
        float values[SAMPLES], sum = 0;
        int count = 0;
        for (int64_t i = 0; i < SAMPLES; i++) {
            int64_t at = i * pixels / SAMPLES;
            values[count] = sample_at(in->row[at / info->width],
                                      at % info->width * info->channels + c, info->type) /
                            (float)info->maxval;
            if (!isnan(values[count]))
                sum += fabsf(values[count++]);
        }
        if (count == 0)
            continue;
        float low = ranked_value(values, count, count / 100),
              high = ranked_value(values, count, count - 1 - count / 100);
        extent.centres[c] = ranked_value(values, count, count / 2);
        extent.spread = MAX(extent.spread, high - low);
        extent.magnitude += sum / (float)(count * info->channels);
    }
    return extent;
}

static void put_band(const struct source *self, struct span rows)
{
    const struct image_info *info = &self->info;
    size_t stride = round_up(info->width, MAX_LANES);
    float *runs = scratch_alloc(stride * info->channels * sizeof *runs);
    for (int y = rows.begin; y < rows.end; y++)
        for (int i = 0; i < self->input_count; i++) {
            const struct source *from = self->inputs[i];
            channel_runs()->split(runs, stride, from->row[y], info->width, info->channels,
                                  from->info.type, from->info.maxval);
            (i ? picture_energy_put_guess : picture_energy_put_data)(self->state, y, runs, stride);
        }
}

struct reading {
    const struct picture_energy *energy;
    const struct unclipping *unclipping;
};

static void get_band(const struct source *self, struct span rows)
{
    const struct image_info *info = &self->info;
    float *runs = scratch_alloc(row_samples(info) * sizeof *runs);
    const float **planes = scratch_alloc(info->channels * sizeof *planes);
    for (int c = 0; c < info->channels; c++)
        planes[c] = runs + (size_t)c * info->width;
    for (int y = rows.begin; y < rows.end; y++) {
        const struct reading *reading = self->state;
        picture_energy_get(reading->energy, y, runs, info->width);
        unclip(runs, row_samples(info), reading->unclipping);
        channel_runs()->join(self->row[y], planes, info->width, info->channels, info->type,
                             info->maxval, info->maxval);
    }
}

static void free_energy(void *energy)
{
    picture_energy_free(energy);
}

struct picture_energy *energy_of(struct source *data, struct source *guess,
                                 const struct picture_model *model, const float *centres)
{
    const struct image_info *info = &data->info;
    struct picture_energy made =
        picture_energy_new(model, info->width, info->height, info->channels, centres);
    struct picture_energy *energy = FRAME_COPY(made);
    frame_defer(free_energy, energy);
    source_scan((struct stage){ .inputs = (struct source *[]){ data, guess },
                                .input_count = guess ? 2 : 1,
                                .run = put_band,
                                .state = energy });
    return energy;
}

struct source *minimiser_of(const struct picture_energy *energy,
                            const struct unclipping *unclipping, struct image_info result)
{
    struct reading reading = { energy, unclipping };
    return source_new(
        &(struct stage){ .info = result, .run = get_band, .state = FRAME_COPY(reading) });
}
