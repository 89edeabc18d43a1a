#include "image/statistics.h"

#include "base/fail.h"

#include <math.h>

/* The pairwise formulas of Chan and Pebay. */
void moments_merge(struct moments *total, const struct moments *part)
{
    struct moments a = *total, b = *part;
    if (a.count == 0)
        *total = b;
    total->unknown = a.unknown + b.unknown;
    if (a.count == 0 || b.count == 0)
        return;
    double n = a.count + b.count, p = a.count / n, q = b.count / n, d = b.mean - a.mean;
    double between = d * d * n * p * q;
    total->count = n;
    total->min = MIN(a.min, b.min);
    total->max = MAX(a.max, b.max);
    total->mean += d * q;
    total->m2 += b.m2 + between;
    total->m3 += b.m3 + between * d * (p - q) + 3 * d * (p * b.m2 - q * a.m2);
    total->m4 += b.m4 + between * d * d * (p * p - p * q + q * q) +
                 6 * d * d * (p * p * b.m2 + q * q * a.m2) + 4 * d * (p * b.m3 - q * a.m3);
}

struct moments_job {
    struct selection selection;
    struct moments *bands;
};

static void moments_band(const struct source *self, struct span rows)
{
    const struct moments_job *job = self->state;
    const struct image_info *info = &self->input->info;
    void *room = scratch_alloc(row_bytes(info));
    for (int y = rows.begin; y < rows.end; y++) {
        struct moments row = ISA_PICK(run_moments)(
            select_samples(room, self->input->row[y], info->width, info, job->selection),
            info->type);
        moments_merge(&job->bands[rows.begin / source_band_rows(self)], &row);
    }
}

static struct moments moments_of_rows(struct source *in, struct selection selection)
{
    int band_rows = (int)((1 << 17) / row_samples(&in->info)) + 1;
    int bands = divide_up(in->info.height, band_rows);
    struct moments_job job = { selection, xcalloc(bands, sizeof(struct moments)) };
    source_scan(
        (struct stage){ .input = in, .run = moments_band, .state = &job, .band_rows = band_rows });
    struct moments total = { 0 };
    for (int band = 0; band < bands; band++)
        moments_merge(&total, &job.bands[band]);
    free(job.bands);
    return total;
}

static struct moments moments_of_counts(const uint64_t *counts, int maxval)
{
    struct moments m = { 0 };
    for (int value = 0; value <= maxval; value++) {
        if (!counts[value])
            continue;
        m.min = m.count > 0 ? m.min : value;
        m.max = value;
        m.count += (double)counts[value];
        m.mean += (double)counts[value] * value;
    }
    m.mean /= m.count;
    for (int value = (int)m.min; value <= (int)m.max; value++) {
        double d = value - m.mean, weighted = (double)counts[value] * d * d;
        m.m2 += weighted;
        m.m3 += weighted * d;
        m.m4 += weighted * d * d;
    }
    return m;
}

/* The bin that holds the sample of this rank. The rank becomes one within the bin. */
static uint32_t find_rank(const uint64_t *counts, uint64_t *rank)
{
    uint32_t bin = 0;
    while (*rank >= counts[bin])
        *rank -= counts[bin++];
    return bin;
}

/* One pass finds each rank's group of keys, and a second counts those groups value by value. */
static void find_floats(struct source *in, struct selection selection, uint64_t *ranks, int count,
                        double *values)
{
    uint32_t groups[2 * MAX_QUANTILES];
    struct key_bins *bins = xcalloc(1, sizeof *bins);
    uint64_t *counts = tally_key_groups(in, selection);
    for (int i = 0; i < count; i++) {
        groups[i] = find_rank(counts, &ranks[i]);
        bins->bits[groups[i]] = GROUP_BITS;
    }
    free(counts);
    counts = tally_keys(in, selection, bins);
    for (int i = 0; i < count; i++)
        values[i] = float_of_key(groups[i] << GROUP_BITS |
                                 find_rank(counts + bins->first[groups[i]], &ranks[i]));
    free(counts);
    free(bins);
}

struct moments measure_quantiles(struct source *in, struct selection selection,
                                 const double *fractions, int count, double *values)
{
    bool floats = in->info.type == SAMPLE_FLOAT;
    if (floats && count)
        source_keep(in);
    bool tallies = !floats && (count > 0 || in->info.type == SAMPLE_U16);
    uint64_t *counts = tallies ? tally_integers(in, selection) : NULL;
    struct moments m =
        tallies ? moments_of_counts(counts, in->info.maxval) : moments_of_rows(in, selection);
    if (m.count == 0) {
        m.min = m.max = m.mean = NAN;
        for (; count > 0; count--)
            values[count - 1] = NAN;
    }

    uint64_t ranks[2 * MAX_QUANTILES];
    double sorted[2 * MAX_QUANTILES] = { 0 };
    for (int i = 0; i < 2 * count; i++) {
        double place = fractions[i / 2] * (m.count - 1);
        ranks[i] = (uint64_t)(i % 2 ? ceil(place) : floor(place));
        if (tallies)
            sorted[i] = find_rank(counts, &ranks[i]);
    }
    if (floats && count > 0)
        find_floats(in, selection, ranks, 2 * count, sorted);
    for (int i = 0; i < count; i++) {
        double between = fmod(fractions[i] * (m.count - 1), 1);
        values[i] = sorted[2 * i] + between * (sorted[2 * i + 1] - sorted[2 * i]);
    }
    free(counts);
    return m;
}

struct moments measure_moments(struct source *in, struct selection selection)
{
    return measure_quantiles(in, selection, NULL, 0, NULL);
}

void histogram_bounds(const struct histogram *histogram, int bin, double bounds[2])
{
    double span = histogram->high - histogram->low + histogram->whole;
    for (int side = 0; side < 2; side++) {
        double offset = span * (bin + side) / histogram->bins;
        bounds[side] = histogram->low + (histogram->whole ? ceil(offset) - side : offset);
    }
}

struct histogram measure_histogram(struct source *in, struct selection selection, double low,
                                   double high, int bins)
{
    enum { USUAL_BINS = 256 };
    const struct image_info *info = &in->info;
    bool floats = info->type == SAMPLE_FLOAT, labels = info->kind == KIND_LABELS;
    if (floats && !labels) {
        bins = bins ? bins : USUAL_BINS;
        return (struct histogram){ bins, low, high, false,
                                   tally_evenly(in, selection, low, high, bins) };
    }
    const double slack = 1e-6, largest = floats ? 1 << 24 : info->maxval;
    low = MAX(ceil(low - slack), floats ? -largest : 0) + 0.0; /* not -0 */
    high = MIN(floor(high + slack), largest);
    if (high < low)
        fail_at(image_name(info), 0, "no sample can lie in the histogram's range");
    int values = (int)(high - low) + 1;
    bins = MIN(bins ? bins : labels ? values : USUAL_BINS, values);
    struct histogram histogram = { bins, low, high, true, NULL };
    uint64_t *counts =
        floats ? tally_evenly(in, selection, low, high, values) : tally_integers(in, selection);
    histogram.counts = xcalloc(bins, sizeof(uint64_t));
    for (int64_t i = 0; i < values; i++)
        histogram.counts[i * bins / values] += counts[floats ? i : i + (int)low];
    free(counts);
    return histogram;
}
