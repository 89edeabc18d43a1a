/* The tables and plots that score boxes. */
#pragma once

#include "cli/cli.h"
#include "learn/precision.h"

enum report_form { REPORT_FIGURES, REPORT_CURVES, REPORT_PLOT };

struct box_report {
    enum report_form form;
    enum precision_rule rule;
    double overlap; /* or NaN for the usual */
    int most;       /* or -1 for the usual */
    struct size size;
};

void report_precision(struct sink *sink, const struct box_trial *trial,
                      const struct box_report *report);

/* For proposals. The trial must ignore labels. */
void report_recall(struct sink *sink, const struct box_trial *trial,
                   const struct box_report *report);
