#include "color/srgb_bytes.h"
#include "scene/film_bands.h"

void PER_ISA(develop_bytes)(uint8_t *bytes, const float *light, size_t count)
{
    srgb_light_to_bytes(bytes, light, count);
}

void PER_ISA(raise_run)(float *values, size_t count, float power)
{
    for (size_t i = 0; i < count; i += LANES) {
        vfloat v = vload(values + i);
        vstore(values + i,
               vselect(v > 1e-30F, vpow(vclamp(v, 1e-30F, 1e30F), vsplat(power)), vsplat(0)));
    }
}

/* Planes of colour and then of weight. A sample's plane holds one sample of each pixel in a row. */
struct planes {
    float *values;
    size_t stride;
};

static float *plane(const struct planes *planes, size_t index)
{
    return planes->values + index * planes->stride;
}

static struct planes planes_new(size_t count, size_t stride)
{
    return (struct planes){ scratch_zeros(count * stride * sizeof(float)), stride };
}

struct work {
    const struct reconstruction *plan;
    int taps, plane_count;
    struct planes sample;  /* with a margin of zeros on both sides */
    struct planes weights; /* by tap: across, and then down */
    struct planes sums;    /* by row of the band */
    float (*places)[2];
};

static void split_sample(const struct work *work, const float *row, int s)
{
    const struct reconstruction *plan = work->plan;
    size_t samples = plan->film.samples, channels = plan->channels;
    size_t lead = plan->margin - (plan->film.region.x - plan->sampled.x);
    for (size_t c = 0; c <= channels; c++) {
        float *out = plane(&work->sample, c) + lead;
        for (size_t x = 0; x < (size_t)plan->sampled.width; x++)
            out[x] = c < channels ? row[(x * samples + s) * channels + c] : 1;
    }
    for (size_t x = 0; plan->film.pattern == PATTERN_STOCHASTIC && x < (size_t)plan->sampled.width;
         x++) {
        for (int axis = 0; axis < 2; axis++) {
            const float *weights =
                plan->weights[(int)(work->places[x * samples + s][axis] * FILM_PHASES + 0.5F)];
            for (int tap = 0; tap < work->taps; tap++)
                plane(&work->weights, axis * work->taps + tap)[lead + x] = weights[tap];
        }
    }
}

/* Output pixel x takes tap `tap` of the sample at x + taps - 1 - tap in the padded planes. */
static void spread_sample(const struct work *work, int s, int first_row, struct span down)
{
    const struct reconstruction *plan = work->plan;
    const float *across = plan->weights[(int)(work->places[s][0] * FILM_PHASES + 0.5F)];
    const float *along = plan->weights[(int)(work->places[s][1] * FILM_PHASES + 0.5F)];
    bool is_regular = plan->film.pattern == PATTERN_REGULAR;
    int taps = work->taps;
    for (int c = 0; c < work->plane_count; c++) {
        for (int x = 0; x < plan->film.region.width; x += LANES) {
            vfloat terms[MAX_FILM_TAPS], total = { 0 };
            for (int tap = 0; tap < taps; tap++) {
                int from = x + taps - 1 - tap;
                terms[tap] =
                    vload(plane(&work->sample, c) + from) *
                    (is_regular ? vsplat(across[tap]) : vload(plane(&work->weights, tap) + from));
                total += terms[tap];
            }
            for (int row = down.begin; row < down.end; row++) {
                float *sum =
                    plane(&work->sums, (size_t)(first_row + row) * work->plane_count + c) + x;
                vfloat added = total * (is_regular ? along[row] : 0);
                for (int tap = 0; !is_regular && tap < taps; tap++)
                    added +=
                        terms[tap] * vload(plane(&work->weights, taps + row) + x + taps - 1 - tap);
                vstore(sum, vload(sum) + added);
            }
        }
    }
}

/* Negative lobes can leave a few random samples with next to no weight; the pixel then takes the
 * mean of its own. */
static void finish_row(const struct work *work, float *out, size_t row, const float *own)
{
    const struct reconstruction *plan = work->plan;
    size_t samples = plan->film.samples, channels = plan->channels;
    const float *weights = plane(&work->sums, row * work->plane_count + channels);
    for (size_t c = 0; c < channels; c++) {
        const float *sums = plane(&work->sums, row * work->plane_count + c);
        for (size_t x = 0; x < (size_t)plan->film.region.width; x++) {
            bool is_sound = weights[x] > 0.2F * (float)samples;
            float value = is_sound ? sums[x] / weights[x] : 0;
            for (size_t s = 0; !is_sound && s < samples; s++)
                value += own[(x * samples + s) * channels + c] / (float)samples;
            out[x * channels + c] = CLAMP(value, 0, c < 3 ? INFINITY : 1);
        }
    }
}

void PER_ISA(reconstruct_band)(const struct source *self, struct span rows)
{
    const struct reconstruction *plan = self->state;
    const struct film *film = &plan->film;
    int taps = 2 * plan->margin + 1, height = rows.end - rows.begin,
        top = film->region.y - plan->sampled.y;
    size_t stride = round_up(film->region.width + taps, MAX_LANES) + MAX_LANES;
    struct work work = { plan,
                         taps,
                         plan->channels + 1,
                         planes_new(plan->channels + 1, stride),
                         planes_new((size_t)2 * taps, stride),
                         planes_new((size_t)height * (plan->channels + 1), stride),
                         scratch_alloc((size_t)plan->sampled.width * film->samples *
                                       sizeof *work.places) };
    for (int y = MAX(top + rows.begin - plan->margin, 0);
         y < MIN(top + rows.end + plan->margin, plan->sampled.height); y++) {
        for (int x = 0; x < (film->pattern == PATTERN_REGULAR ? 1 : plan->sampled.width); x++)
            film_sample_places(film, plan->sampled.x + x, plan->sampled.y + y,
                               work.places + (size_t)x * film->samples);
        int first_row = y - top - plan->margin - rows.begin;
        for (int s = 0; s < film->samples; s++) {
            split_sample(&work, (const float *)self->input->row[y], s);
            spread_sample(&work, s, first_row,
                          (struct span){ MAX(-first_row, 0), MIN(taps, height - first_row) });
        }
    }
    size_t lead = (size_t)(film->region.x - plan->sampled.x) * self->input->info.channels;
    for (int y = rows.begin; y < rows.end; y++)
        finish_row(&work, (float *)self->row[y], y - rows.begin,
                   (const float *)self->input->row[top + y] + lead);
}
