/* Optimal levels, by dynamic programming over the histogram. */
#include "color/palette.h"
#include "image/samples.h"
#include "image/statistics.h"

#include <math.h>
#include <pthread.h>

enum { FLOAT_BINS = 1 << 16, MOST_GROUPS = 4096 };

struct value_counts {
    int channel, bins;
    uint64_t *counts;
    double low, high; /* this and the rest are for floats */
    float *least;     /* in each bin, so that few values stay exact */
    pthread_mutex_t lock;
};

float storable_level(const struct image_info *info, double level)
{
    if (info->type == SAMPLE_FLOAT)
        return (float)level;
    return (float)rint(CLAMP(level, 0, 1) * info->maxval) * (1.0F / (float)info->maxval);
}

static void count_band(const struct source *self, struct span rows)
{
    struct value_counts *histogram = self->state;
    uint32_t *counts = scratch_zeros(FLOAT_BINS * sizeof *counts);
    float *least = scratch_zeros(FLOAT_BINS * sizeof *least);
    float *room = scratch_alloc(row_bytes(&self->info));
    double low = histogram->low, range = histogram->high - low;
    double scale = range > 0 ? (FLOAT_BINS - 1) / range : 0;
    for (int y = rows.begin; y < rows.end; y++) {
        struct sample_run run =
            select_samples(room, self->input->row[y], self->info.width, &self->info,
                           (struct selection){ histogram->channel, true });
        for (size_t i = 0; i < run.count; i++) {
            float value = ((const float *)run.first)[i * run.step];
            if (isnan(value))
                continue;
            int bin = (int)((value - low) * scale);
            least[bin] = counts[bin]++ ? MIN(least[bin], value) : value;
        }
    }
    pthread_mutex_lock(&histogram->lock);
    for (int i = 0; i < FLOAT_BINS; i++) {
        if (counts[i] && (!histogram->counts[i] || least[i] < histogram->least[i]))
            histogram->least[i] = least[i];
        histogram->counts[i] += counts[i];
    }
    pthread_mutex_unlock(&histogram->lock);
}

/* The caller frees `counts` and `least`. */
static void count_values(struct value_counts *histogram, struct source *in)
{
    struct selection visible = { histogram->channel, true };
    if (in->info.type != SAMPLE_FLOAT) {
        histogram->bins = in->info.maxval + 1;
        histogram->counts = tally_integers(in, visible);
        return;
    }
    struct moments found = measure_moments(in, visible);
    histogram->low = found.min;
    histogram->high = found.max;
    histogram->bins = FLOAT_BINS;
    histogram->counts = xcalloc(FLOAT_BINS, sizeof *histogram->counts);
    histogram->least = xcalloc(FLOAT_BINS, sizeof *histogram->least);
    source_scan((struct stage){ .input = in,
                                .run = count_band,
                                .state = histogram,
                                .band_rows = divide_up(1 << 19, in->info.width) });
}

/* Running totals over groups of bins: entry i covers the groups before i. */
struct totals {
    int groups;
    double base; /* taken off each value, for precision */
    double weight[2 * MOST_GROUPS + 2], sum[2 * MOST_GROUPS + 2];
};

/* Bins stay apart if there are few; else a group ends once it is wide or holds many of them. */
static void total_up(struct totals *totals, const struct value_counts *histogram,
                     const struct image_info *info)
{
    int used = 0, members = 0, first = 0;
    for (int i = 0; i < histogram->bins; i++)
        used += histogram->counts[i] > 0;
    int most = divide_up(used, MOST_GROUPS), widest = divide_up(histogram->bins, MOST_GROUPS);
    totals->groups = 0;
    totals->base = info->type == SAMPLE_FLOAT && used ? histogram->low : 0;
    for (int i = 0; i < histogram->bins; i++) {
        if (!histogram->counts[i])
            continue;
        if (!totals->groups || members == most || i - first >= widest) {
            int next = ++totals->groups;
            totals->weight[next] = totals->weight[next - 1];
            totals->sum[next] = totals->sum[next - 1];
            members = 0;
            first = i;
        }
        double value = histogram->least ? histogram->least[i] : (double)i / info->maxval;
        totals->weight[totals->groups] += (double)histogram->counts[i];
        totals->sum[totals->groups] += (double)histogram->counts[i] * (value - totals->base);
        members++;
    }
}

/* One more level. The least error is the greatest sum of weight times mean squared. */
struct round {
    const struct totals *totals;
    const double *before;
    double *best;     /* by the number of groups covered */
    uint16_t *starts; /* of the last level's groups */
};

/* The best start never moves back as the end grows, so each half searches only its own side. */
static void solve(const struct round *round, struct span ends, struct span starts)
{
    if (ends.begin >= ends.end)
        return;
    const double *weight = round->totals->weight, *sum = round->totals->sum;
    int end = (ends.begin + ends.end) / 2, chosen = starts.begin;
    double best = -INFINITY;
    for (int start = starts.begin; start < MIN(starts.end, end); start++) {
        double part = sum[end] - sum[start];
        double gain = round->before[start] + part * part / (weight[end] - weight[start]);
        chosen = gain > best ? start : chosen;
        best = MAX(gain, best);
    }
    round->best[end] = best;
    round->starts[end] = (uint16_t)chosen;
    solve(round, (struct span){ ends.begin, end }, (struct span){ starts.begin, chosen + 1 });
    solve(round, (struct span){ end + 1, ends.end }, (struct span){ chosen, starts.end });
}

static struct levels best_levels(const struct totals *totals, int count,
                                 const struct image_info *info)
{
    int groups = totals->groups;
    count = MIN(count, groups);
    struct levels levels = { MAX(count, 1), frame_alloc((count + 1) * sizeof(float)) };
    size_t stride = groups + 1;
    double *best = xcalloc(2 * stride, sizeof *best);
    uint16_t *starts = xcalloc(count * stride, sizeof *starts);
    for (int k = 0; k < count; k++)
        solve(&(struct round){ totals, best + k % 2 * stride, best + (k + 1) % 2 * stride,
                               starts + k * stride },
              (struct span){ k + 1, groups - count + k + 2 }, (struct span){ k, k ? groups : 1 });
    for (int k = count - 1, end = groups; k >= 0; k--) {
        int start = starts[k * stride + end];
        double mean =
            (totals->sum[end] - totals->sum[start]) / (totals->weight[end] - totals->weight[start]);
        levels.values[k] = storable_level(info, totals->base + mean);
        end = start;
    }
    free(best);
    free(starts);
    return levels;
}

struct levels *optimal_levels(struct source *in, int count)
{
    const struct image_info *info = &in->info;
    struct levels *levels = frame_alloc(color_channels(info) * sizeof *levels);
    struct totals *totals = frame_alloc(sizeof *totals);
    source_keep(in);
    for (int c = 0; c < color_channels(info); c++) {
        struct value_counts histogram = { .channel = c, .lock = PTHREAD_MUTEX_INITIALIZER };
        count_values(&histogram, in);
        total_up(totals, &histogram, info);
        levels[c] = best_levels(totals, count, info);
        free(histogram.counts);
        free(histogram.least);
    }
    return levels;
}

struct source *levels_image(const struct levels *levels, const struct image_info *like)
{
    struct image_info info = *like;
    info.channels = color_channels(like);
    info.alpha = false;
    info.width = info.height = 1;
    for (int c = 0; c < info.channels; c++)
        info.width = MAX(info.width, levels[c].count);
    float *row = frame_alloc(row_samples(&info) * sizeof *row);
    for (int x = 0; x < info.width; x++)
        for (int c = 0; c < info.channels; c++)
            row[x * info.channels + c] = levels[c].values[MIN(x, levels[c].count - 1)];
    struct image image = frame_image(&info);
    store_levels(image.pixels, row, row_samples(&info), &info);
    return source_of_image(&image);
}
