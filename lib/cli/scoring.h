/* Which scores suit a truth and a result, and a table of them. */
#pragma once

#include "filter/compare.h"
#include "stream/sink.h"

/* In the order of the columns. Missing values fail the limits on those before them. */
enum score {
    SCORE_PSNR,
    SCORE_SNR,
    SCORE_SSIM,
    SCORE_EPE,
    SCORE_AAE,
    SCORE_RMSE,
    SCORE_MAX_ERROR,
    SCORE_MISSING,
    SCORE_OUTLIERS,
    SCORE_OVERLAP,
    SCORE_COVERING,
    SCORE_RAND,
    SCORE_BOUNDARY,
    SCORE_COUNT
};

struct score_kind {
    const char *name;
    bool higher_is_better;
    int subjects;      /* private */
    const char *cases; /* in which it is given, for cli_only_with */
};
extern const struct score_kind score_kinds[SCORE_COUNT];

struct scoring {
    bool flow, disparity, regions, regions_guessed;
    double peak;
    double outlier;   /* in pixels, or NaN for the usual */
    double tolerance; /* as for compare_regions */
    const char *columns[SCORE_COUNT + 2];
};

struct scored_frame {
    long number;
    struct source *truth, *result;
    struct source *mask, *excluded; /* or NULL */
};

/* Adds to what the options said whatever the first frame shows. */
void choose_scores(struct scoring *scoring, const struct scored_frame *first);
bool has_score(const struct scoring *scoring, enum score score);

void score_frame(double scores[SCORE_COUNT], const struct scoring *scoring,
                 struct scored_frame frame);
void write_scores(struct sink *sink, const struct scoring *scoring, const char *name, long frame,
                  const double scores[SCORE_COUNT]);
