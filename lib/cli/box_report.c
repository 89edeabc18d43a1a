#include "cli/box_report.h"

#include "draw/curve_plot.h"

enum { DECIMALS = 6, MOST_FIGURES = 12, MOST_BUDGETS = 11, RECALL_STEPS = 100 };

struct figures {
    const char *columns[3 + MOST_FIGURES + 1];
    double values[MOST_FIGURES];
    int count;
};

static void add_figure(struct figures *figures, const char *name, double value)
{
    figures->columns[3 + figures->count] = name;
    figures->values[figures->count++] = value;
}

static struct figures figures_of(const struct label_precision *label,
                                 const struct precision_settings *settings)
{
    static const char *const ap_names[] = { "ap", "ap_small", "ap_medium", "ap_large" };
    static const char *const ar_names[] = { "ar", "ar_small", "ar_medium", "ar_large" };
    struct figures figures = { .columns = { "label", "objects", "results" } };
    add_figure(&figures, "ap", label->ap[SIZE_ANY]);
    if (settings->rule != RULE_COCO) {
        double hits = label->recall[SIZE_ANY] * label->objects;
        add_figure(&figures, "recall", label->recall[SIZE_ANY]);
        add_figure(&figures, "precision", label->results ? hits / label->results : NAN);
        return figures;
    }
    if (settings->overlap_count == COCO_OVERLAPS) {
        add_figure(&figures, "ap50", label->ap_at[0]);
        add_figure(&figures, "ap75", label->ap_at[COCO_OVERLAPS / 2]);
    }
    for (int size = SIZE_SMALL; size < SIZE_KINDS; size++)
        add_figure(&figures, ap_names[size], label->ap[size]);
    add_figure(&figures, "ar1", label->recall_of_1);
    add_figure(&figures, "ar10", label->recall_of_10);
    for (int size = SIZE_ANY; size < SIZE_KINDS; size++)
        add_figure(&figures, ar_names[size], label->recall[size]);
    return figures;
}

static void put_row(struct table_writer *table, const char *label, int64_t objects, int64_t results,
                    const struct figures *figures)
{
    table_put_text(table, label);
    table_put_integer(table, objects);
    table_put_integer(table, results);
    for (int i = 0; i < figures->count; i++)
        table_put_fixed(table, figures->values[i], DECIMALS);
}

static void list_figures(struct sink *sink, const struct box_trial *trial,
                         const struct label_precision *labels,
                         const struct precision_settings *settings)
{
    struct figures mean = figures_of(labels, settings);
    struct table_writer *table = sink_table(sink, FRAME_COPY(mean.columns));
    double sums[MOST_FIGURES] = { 0 }, counts[MOST_FIGURES] = { 0 };
    int64_t objects = 0, results = 0;
    for (int label = 0; label < trial->label_count; label++) {
        struct figures figures = figures_of(&labels[label], settings);
        put_row(table, trial_label(trial, label), labels[label].objects, labels[label].results,
                &figures);
        objects += labels[label].objects;
        results += labels[label].results;
        for (int i = 0; i < figures.count; i++) {
            sums[i] += isnan(figures.values[i]) ? 0 : figures.values[i];
            counts[i] += !isnan(figures.values[i]);
        }
    }
    for (int i = 0; i < mean.count; i++)
        mean.values[i] = counts[i] > 0 ? sums[i] / counts[i] : NAN;
    put_row(table, "mean", objects, results, &mean);
}

static void list_curves(struct sink *sink, const struct box_trial *trial,
                        const struct label_precision *labels)
{
    static const char *const columns[] = { "label", "score", "recall", "precision", NULL };
    struct table_writer *table = sink_table(sink, columns);
    for (int label = 0; label < trial->label_count; label++)
        for (size_t i = 0; i < labels[label].curve.count; i++) {
            const struct curve_point *point = &labels[label].curve.items[i];
            table_put_text(table, trial_label(trial, label));
            table_put_real(table, point->score, 9);
            table_put_fixed(table, point->recall, DECIMALS);
            table_put_fixed(table, point->precision, DECIMALS);
        }
}

static const char *until_frame_end(char *text)
{
    frame_defer(free, text);
    return text;
}

static struct source *plot_precision(const struct box_trial *trial,
                                     const struct label_precision *labels, struct size size)
{
    struct plotted_curve *curves = frame_alloc(trial->label_count * sizeof *curves);
    int count = 0;
    for (int label = 0; label < trial->label_count; label++) {
        const struct label_precision *from = &labels[label];
        if (!from->objects)
            continue;
        struct spot *spots = frame_alloc((from->curve.count + 1) * sizeof *spots);
        spots[0].y = from->curve.count ? from->curve.items->precision : 0;
        for (size_t i = 0; i < from->curve.count; i++)
            spots[i + 1] =
                (struct spot){ from->curve.items[i].recall, from->curve.items[i].precision };
        const char *name =
            until_frame_end(xprintf("%.3f %s", from->ap_at[0], trial_label(trial, label)));
        curves[count++] = (struct plotted_curve){ name, spots, from->curve.count + 1 };
    }
    return plot_curves(curves, count,
                       &(struct curve_plot){ size.width, size.height, "recall", "precision", 0 });
}

static void require_objects(const struct box_trial *trial)
{
    for (size_t i = 0; i < trial->truth.boxes.count; i++)
        if (!trial->truth.boxes.items[i].crowd && !trial->truth.boxes.items[i].difficult)
            return;
    fail_no_answer("%s: every object is difficult or a crowd", trial->truth.name);
}

void report_precision(struct sink *sink, const struct box_trial *trial,
                      const struct box_report *report)
{
    bool is_coco = report->rule == RULE_COCO, is_usual = isnan(report->overlap);
    struct precision_settings settings = {
        report->rule, is_usual ? coco_overlaps : &report->overlap,
        is_usual && is_coco && report->form == REPORT_FIGURES ? COCO_OVERLAPS : 1,
        report->most > 0 ? report->most
        : is_coco        ? 100
                         : INT32_MAX
    };
    require_objects(trial);
    struct label_precision *labels = measure_precision(trial, &settings);
    if (report->form == REPORT_FIGURES)
        list_figures(sink, trial, labels, &settings);
    else if (report->form == REPORT_CURVES)
        list_curves(sink, trial, labels);
    else
        sink_image(sink, plot_precision(trial, labels, report->size));
    free_precision(labels, trial->label_count);
}

/* The best overlaps with so many boxes an image. */
struct budget {
    int boxes;
    double *overlaps;
    size_t count;
};

static double recall_at(const struct budget *budget, double least)
{
    size_t found = 0;
    for (size_t i = 0; i < budget->count; i++)
        found += budget->overlaps[i] >= least;
    return (double)found / (double)budget->count;
}

static void list_recall(struct sink *sink, const struct budget *budget, double overlap)
{
    static const char *const usual[] = { "boxes", "objects", "recall50", "recall70",
                                         "ar",    "overlap", NULL };
    static const char *const chosen[] = { "boxes", "objects", "recall", "ar", "overlap", NULL };
    struct table_writer *table = sink_table(sink, isnan(overlap) ? usual : chosen);
    double recalls = 0, overlaps = 0;
    for (int t = 0; t < COCO_OVERLAPS; t++)
        recalls += recall_at(budget, coco_overlaps[t]);
    for (size_t i = 0; i < budget->count; i++)
        overlaps += budget->overlaps[i];
    table_put_integer(table, budget->boxes);
    table_put_integer(table, (int64_t)budget->count);
    table_put_fixed(table, recall_at(budget, isnan(overlap) ? 0.5 : overlap), DECIMALS);
    if (isnan(overlap))
        table_put_fixed(table, recall_at(budget, 0.7), DECIMALS);
    table_put_fixed(table, recalls / COCO_OVERLAPS, DECIMALS);
    table_put_fixed(table, overlaps / (double)budget->count, DECIMALS);
}

static struct plotted_curve recall_curve(const struct budget *budget)
{
    struct spot *spots = frame_alloc((RECALL_STEPS / 2 + 1) * sizeof *spots);
    size_t count = 0;
    for (int step = RECALL_STEPS / 2; step <= RECALL_STEPS; step++) {
        double overlap = (double)step / RECALL_STEPS;
        spots[count++] = (struct spot){ overlap, recall_at(budget, overlap) };
    }
    char *name = xprintf("%d box%s", budget->boxes, budget->boxes > 1 ? "es" : "");
    return (struct plotted_curve){ until_frame_end(name), spots, count };
}

static void list_recall_curve(struct sink *sink, const struct budget *budget)
{
    static const char *const columns[] = { "boxes", "overlap", "recall", NULL };
    struct table_writer *table = sink_table(sink, columns);
    struct plotted_curve curve = recall_curve(budget);
    for (size_t i = 0; i < curve.count; i++) {
        table_put_integer(table, budget->boxes);
        table_put_fixed(table, curve.spots[i].x, 2);
        table_put_fixed(table, curve.spots[i].y, DECIMALS);
    }
}

void report_recall(struct sink *sink, const struct box_trial *trial,
                   const struct box_report *report)
{
    require_objects(trial);
    int most = MAX(report->most, 1), count = 0;
    for (int i = 0; (size_t)i < trial->results.images.count && report->most < 0; i++)
        most = MAX(most, bucket_size(&trial->results.by_image, i));
    struct buckets ranked = rank_results(trial, false);
    struct plotted_curve curves[MOST_BUDGETS];
    for (int64_t power = 1; power < 10 * (int64_t)most; power *= 10) {
        struct budget budget = { .boxes = (int)MIN(power, most) };
        budget.count = best_overlaps(&budget.overlaps, trial, &ranked, budget.boxes);
        if (report->form == REPORT_FIGURES)
            list_recall(sink, &budget, report->overlap);
        else if (report->form == REPORT_CURVES)
            list_recall_curve(sink, &budget);
        else
            curves[count++] = recall_curve(&budget);
        free(budget.overlaps);
    }
    buckets_free(&ranked);
    struct curve_plot plot = { report->size.width, report->size.height, "overlap", "recall", 0.5 };
    if (report->form == REPORT_PLOT)
        sink_image(sink, plot_curves(curves, count, &plot));
}
