/* Optimal levels, by dynamic programming over the histogram. */
#include "color/palette.h"
#include "image/samples.h"

#include <math.h>
#include <pthread.h>

enum { FLOAT_BINS = 1 << 16, MOST_GROUPS = 4096 };

struct histogram {
    int channel, bins;
    float low, high;
    int64_t *counts;
    float *least; /* for floats: the least value in each bin, so that few values stay exact */
    pthread_mutex_t lock;
};

float storable_level(const struct image_info *info, double level)
{
    if (info->type == SAMPLE_FLOAT)
        return (float)level;
    return (float)rint(CLAMP(level, 0, 1) * info->maxval) * (1.0F / (float)info->maxval);
}

ALWAYS_INLINE bool is_clear(const void *row, size_t pixel, const struct image_info *info,
                            enum sample_type type)
{
    return info->alpha && sample_at(row, pixel + info->channels - 1, type) == 0;
}

static void find_range(const struct source *self, struct span rows)
{
    struct histogram *histogram = self->state;
    float low = INFINITY, high = -INFINITY;
    for (int y = rows.begin; y < rows.end; y++)
        for (size_t i = histogram->channel; i < row_samples(&self->info);
             i += self->info.channels) {
            float value = ((const float *)self->input->row[y])[i];
            low = value < low ? value : low;
            high = value > high ? value : high;
        }
    pthread_mutex_lock(&histogram->lock);
    histogram->low = fminf(histogram->low, low);
    histogram->high = fmaxf(histogram->high, high);
    pthread_mutex_unlock(&histogram->lock);
}

ALWAYS_INLINE void count_row(const struct histogram *histogram, const void *row,
                             struct image_info info, uint32_t *counts, float *least,
                             enum sample_type type)
{
    double low = histogram->low, range = histogram->high - low;
    double scale = range > 0 ? (FLOAT_BINS - 1) / range : 0;
    size_t channel = histogram->channel;
    for (size_t i = 0; i < row_samples(&info); i += info.channels) {
        if (is_clear(row, i, &info, type))
            continue;
        float value = sample_at(row, i + channel, type);
        if (type != SAMPLE_FLOAT) {
            counts[type == SAMPLE_U8 ? ((const uint8_t *)row)[i + channel]
                                     : ((const uint16_t *)row)[i + channel]]++;
        } else if (!isnan(value)) {
            int bin = (int)((value - low) * scale);
            least[bin] = counts[bin]++ ? MIN(least[bin], value) : value;
        }
    }
}

/* Equal neighbours would wait on one counter, so they take turns among several. */
static void count_bytes(uint32_t *counts, int bins, const struct source *in, struct span rows)
{
    enum { WAYS = 8 };
    uint32_t ways[WAYS][UINT8_MAX + 17] = { 0 };
    for (int y = rows.begin; y < rows.end; y++) {
        const uint8_t *at = in->row[y], *end = at + in->info.width;
        for (; end - at >= WAYS; at += WAYS)
            for (int k = 0; k < WAYS; k++)
                ways[k][at[k]]++;
        while (at < end)
            ways[0][*at++]++;
    }
    for (int k = 0; k < WAYS; k++)
        for (int i = 0; i < bins; i++)
            counts[i] += ways[k][i];
}

static void count_band(const struct source *self, struct span rows)
{
    struct histogram *histogram = self->state;
    uint32_t *counts = scratch_zeros(histogram->bins * sizeof *counts);
    float *least = scratch_zeros(histogram->bins * sizeof *least);
    if (self->info.type == SAMPLE_U8 && self->info.channels == 1)
        count_bytes(counts, histogram->bins, self->input, rows);
    else
        for (int y = rows.begin; y < rows.end; y++)
            FOR_SAMPLE_TYPE(self->info.type, count_row, histogram, self->input->row[y], self->info,
                            counts, least);
    pthread_mutex_lock(&histogram->lock);
    for (int i = 0; i < histogram->bins; i++) {
        if (counts[i] && (!histogram->counts[i] || least[i] < histogram->least[i]))
            histogram->least[i] = least[i];
        histogram->counts[i] += counts[i];
    }
    pthread_mutex_unlock(&histogram->lock);
}

/* Running totals over groups of bins: entry i covers the groups before i. */
struct totals {
    int groups;
    double base; /* taken off each value, for precision */
    double weight[2 * MOST_GROUPS + 2], sum[2 * MOST_GROUPS + 2];
};

/* Bins stay apart if there are few; else a group ends once it is wide or holds many of them. */
static void total_up(struct totals *totals, const struct histogram *histogram,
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
        double value = info->type == SAMPLE_FLOAT ? histogram->least[i] : (double)i / info->maxval;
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
    int bins = info->type == SAMPLE_FLOAT ? FLOAT_BINS : info->maxval + 1;
    struct histogram *histogram = frame_alloc(sizeof *histogram);
    int64_t *counts = frame_alloc(bins * sizeof *counts);
    float *least = frame_alloc(bins * sizeof *least);
    source_keep(in);
    for (int c = 0; c < color_channels(info); c++) {
        memset(counts, 0, bins * sizeof *counts);
        *histogram = (struct histogram){
            c, bins, INFINITY, -INFINITY, counts, least, PTHREAD_MUTEX_INITIALIZER
        };
        struct stage scan = { .input = in, .run = find_range, .state = histogram };
        if (info->type == SAMPLE_FLOAT)
            source_scan(scan);
        scan.run = count_band;
        scan.band_rows = divide_up(1 << 19, info->width);
        source_scan(scan);
        total_up(totals, histogram, info);
        levels[c] = best_levels(totals, count, info);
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
