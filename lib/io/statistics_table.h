/* Statistics of a frame, as rows of a table. Each function reads the frame through before it calls
 * `begin_row`, which writes the `image` cell of a table with these columns and returns it. */
#pragma once

#include "image/statistics.h"
#include "io/table_writer.h"

struct stat_request {
    struct table_writer *(*begin_row)(void *context, const char *const *columns);
    void *context;
    bool per_channel;
    bool raw; /* stored units instead of levels */
    int percentile_count;
    double percentiles[MAX_QUANTILES];
    int bins;        /* or 0 */
    double range[2]; /* or NaN */
};

/* The sample that is reported as 1. */
double stat_unit(const struct stat_request *request, const struct image_info *info);

void list_summary(const struct stat_request *request, struct source *frame);
void list_histograms(const struct stat_request *request, struct source *frame);
void list_points(const struct stat_request *request, struct source *frame, const int (*points)[2],
                 size_t count);

/* One for each colour channel, or with `per_channel` for alpha too, all with the same bins. They
 * last for the frame. Returns how many. */
int channel_histograms(const struct stat_request *request, struct source *frame,
                       struct histogram **histograms);
