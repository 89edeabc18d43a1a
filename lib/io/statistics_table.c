#include "io/statistics_table.h"

#include "base/fail.h"
#include "image/samples.h"

#include <math.h>
#include <stdio.h>

double stat_unit(const struct stat_request *request, const struct image_info *info)
{
    return request->raw || info->kind == KIND_LABELS ? 1 : info->maxval;
}

/* Enough digits to tell any two floats apart, where fewer do not. */
static void put_sample(struct table_writer *table, double value)
{
    char text[32];
    int digits = 7;
    for (; digits < 9 && value == (float)value; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtof(text, NULL) == value)
            break;
    }
    table_put_real(table, value, digits);
}

/* The selections that get a row each. */
static int selection_count(const struct stat_request *request, struct source *frame)
{
    int count = request->per_channel ? frame->info.channels : 1;
    if (count > 1)
        source_keep(frame);
    return count;
}

static struct selection selection_at(const struct stat_request *request, int index)
{
    return (struct selection){ request->per_channel ? index : ALL_COLORS, false };
}

/* A table keeps its columns until it is closed. */
static const char *const *summary_columns(const struct stat_request *request)
{
    static const char *const fixed[] = { "image",   "width",  "height", "channels", "min",
                                         "max",     "mean",   "stddev", "skewness", "kurtosis",
                                         "unknown", "maxval", "kind" };
    static const char *columns[COUNT(fixed) + MAX_QUANTILES + 2];
    static char names[MAX_QUANTILES][24];
    int count = COUNT(fixed);
    memcpy(columns, fixed, sizeof fixed);
    if (request->per_channel)
        columns[count++] = "channel";
    for (int i = 0; i < request->percentile_count; i++) {
        snprintf(names[i], sizeof *names, "p%.10g", request->percentiles[i]);
        columns[count++] = names[i];
    }
    columns[count] = NULL;
    return columns;
}

static void put_summary(struct table_writer *table, const struct image_info *info,
                        const struct moments *m, double unit)
{
    static const char *const kinds[] = { "picture", "labels", "mask",    "data",
                                         "drawing", "flow",   "radiance" };
    double variance = m->max > m->min ? m->m2 / m->count : m->max - m->min;
    bool varies = variance > 0;
    table_put_integer(table, info->width);
    table_put_integer(table, info->height);
    table_put_integer(table, info->channels);
    put_sample(table, m->min / unit);
    put_sample(table, m->max / unit);
    table_put_real(table, m->mean / unit, 7);
    table_put_real(table, sqrt(variance) / unit, 7);
    table_put_real(table, varies ? m->m3 / m->count / pow(variance, 1.5) : NAN, 7);
    table_put_real(table, varies ? m->m4 / m->count / (variance * variance) - 3 : NAN, 7);
    table_put_integer(table, (int64_t)m->unknown);
    table_put_real(table, info->type == SAMPLE_FLOAT ? NAN : (double)info->maxval, 7);
    table_put_text(table, kinds[info->kind]);
}

void list_summary(const struct stat_request *request, struct source *frame)
{
    double unit = stat_unit(request, &frame->info), fractions[MAX_QUANTILES], values[MAX_QUANTILES];
    for (int i = 0; i < request->percentile_count; i++)
        fractions[i] = request->percentiles[i] / 100;
    for (int row = 0, rows = selection_count(request, frame); row < rows; row++) {
        struct moments moments = measure_quantiles(frame, selection_at(request, row), fractions,
                                                   request->percentile_count, values);
        struct table_writer *table = request->begin_row(request->context, summary_columns(request));
        put_summary(table, &frame->info, &moments, unit);
        if (request->per_channel)
            table_put_integer(table, row);
        for (int i = 0; i < request->percentile_count; i++)
            put_sample(table, values[i] / unit);
    }
}

/* In stored units. */
static void find_range(const struct stat_request *request, struct source *frame, double range[2])
{
    const struct image_info *info = &frame->info;
    for (int side = 0; side < 2; side++)
        range[side] = isnan(request->range[0]) ? side * info->maxval
                                               : request->range[side] * stat_unit(request, info);
    if (!isnan(request->range[0]) || (info->type != SAMPLE_FLOAT && info->kind != KIND_LABELS))
        return;
    source_keep(frame);
    struct moments found = measure_moments(frame, (struct selection){ ALL_COLORS, false });
    if (request->per_channel && info->alpha) {
        struct moments alpha =
            measure_moments(frame, (struct selection){ info->channels - 1, false });
        moments_merge(&found, &alpha);
    }
    if (found.count > 0) {
        range[0] = found.min;
        range[1] = found.max;
    }
}

void list_histograms(const struct stat_request *request, struct source *frame)
{
    static const char *const pooled[] = { "image", "low", "high", "count", "cumulative", NULL };
    static const char *const apart[] = { "image",      "low",     "high", "count",
                                         "cumulative", "channel", NULL };
    double unit = stat_unit(request, &frame->info), range[2], bounds[2];
    int count = selection_count(request, frame);
    find_range(request, frame, range);
    for (int i = 0; i < count; i++) {
        struct histogram histogram =
            measure_histogram(frame, selection_at(request, i), range[0], range[1], request->bins);
        int64_t sum = 0;
        for (int bin = 0; bin < histogram.bins; bin++) {
            struct table_writer *table =
                request->begin_row(request->context, request->per_channel ? apart : pooled);
            histogram_bounds(&histogram, bin, bounds);
            put_sample(table, bounds[0] / unit);
            put_sample(table, bounds[1] / unit);
            table_put_integer(table, (int64_t)histogram.counts[bin]);
            table_put_integer(table, sum += (int64_t)histogram.counts[bin]);
            if (request->per_channel)
                table_put_integer(table, i);
        }
        free(histogram.counts);
    }
}

int channel_histograms(const struct stat_request *request, struct source *frame,
                       struct histogram **histograms)
{
    int count = request->per_channel ? frame->info.channels : color_channels(&frame->info);
    double range[2];
    if (count > 1)
        source_keep(frame);
    find_range(request, frame, range);
    *histograms = frame_alloc(count * sizeof **histograms);
    for (int c = 0; c < count; c++) {
        (*histograms)[c] = measure_histogram(frame, (struct selection){ c, false }, range[0],
                                             range[1], request->bins);
        frame_defer(free, (*histograms)[c].counts);
    }
    return count;
}

struct probe {
    const int (*points)[2];
    size_t count;
    float *values;
};

static void probe_rows(void *context, const struct source *frame, struct span rows)
{
    const struct probe *probe = context;
    size_t channels = frame->info.channels;
    for (size_t i = 0; i < probe->count; i++) {
        int x = probe->points[i][0], y = probe->points[i][1];
        for (size_t c = 0; y >= rows.begin && y < rows.end && c < channels; c++)
            probe->values[i * channels + c] =
                sample_at(frame->row[y], x * channels + c, frame->info.type);
    }
}

void list_points(const struct stat_request *request, struct source *frame, const int (*points)[2],
                 size_t count)
{
    static const char *const columns[] = { "image", "x", "y", "channel", "value", NULL };
    const struct image_info *info = &frame->info;
    for (size_t i = 0; i < count; i++)
        if (points[i][0] >= info->width || points[i][1] >= info->height)
            fail_at(image_name(info), 0, "%d,%d is outside the image, whose last pixel is %d,%d",
                    points[i][0], points[i][1], info->width - 1, info->height - 1);
    struct probe probe = { points, count, frame_alloc(count * info->channels * sizeof(float)) };
    source_drain(frame, probe_rows, &probe);
    for (size_t i = 0; i < count; i++) {
        for (int c = 0; c < info->channels; c++) {
            struct table_writer *table = request->begin_row(request->context, columns);
            table_put_integer(table, points[i][0]);
            table_put_integer(table, points[i][1]);
            table_put_integer(table, c);
            put_sample(table, probe.values[i * info->channels + c] / stat_unit(request, info));
        }
    }
}
