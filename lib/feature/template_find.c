/* From the map of scores to matches. The map is rounded, so its peaks are scored again exactly. */
#include "base/threads.h"
#include "feature/gray.h"
#include "feature/lucas_kanade.h"
#include "feature/template.h"
#include "image/samples.h"

#include <math.h>

struct peak {
    int x, y;
    float merit;
};

/* Two places in one cell overlap too much to be two matches, so a cell keeps its best peak. */
struct search {
    const struct pattern *pattern;
    struct source *picture;
    enum match_score score;
    int cell_width, cell_height, columns, rows;
    struct peak *cells;
    struct template_match *matches;
};

static bool is_peak(const struct source *map, enum match_score score, int x, int y, float merit)
{
    for (int j = MAX(y - 1, 0); j <= MIN(y + 1, map->info.height - 1); j++)
        for (int i = MAX(x - 1, 0); i <= MIN(x + 1, map->info.width - 1); i++)
            if (match_merit(score, ((const float *)map->row[j])[i]) > merit)
                return false;
    return true;
}

/* The best of each column first, which vectorises. */
static void find_peaks_band(const struct source *self, struct span rows)
{
    const struct search *search = self->state;
    const struct source *map = self->input;
    int width = map->info.width, *restrict best_y = scratch_zeros(width * sizeof(int));
    float *restrict best = scratch_alloc(width * sizeof(float));
    float sign = match_merit(search->score, 1);
    for (int top = rows.begin; top < rows.end; top += search->cell_height) {
        for (int x = 0; x < width; x++)
            best[x] = -INFINITY;
        for (int y = top; y < MIN(top + search->cell_height, rows.end); y++) {
            const float *row = (const float *)map->row[y];
            for (int x = 0; x < width; x++) {
                int better = -(sign * row[x] > best[x]);
                best_y[x] = (y & better) | (best_y[x] & ~better);
                best[x] = MAX(sign * row[x], best[x]);
            }
        }
        struct peak *cell = search->cells + (size_t)(top / search->cell_height) * search->columns;
        for (int left = 0; left < width; left += search->cell_width, cell++) {
            *cell = (struct peak){ left, top, -INFINITY };
            for (int x = left; x < MIN(left + search->cell_width, width); x++)
                if (best[x] > cell->merit && is_peak(map, search->score, x, best_y[x], best[x]))
                    *cell = (struct peak){ x, best_y[x], best[x] };
        }
    }
}

/* Of the pixels known in both, or the worst possible if those are under half of the template. */
static float exact_merit(const struct search *search, int left, int top)
{
    const struct pattern *pattern = search->pattern;
    size_t width = pattern->width, area = width * pattern->height;
    float *run = xmalloc(width * sizeof(float));
    double total = 0, squared = 0, product = 0, mine = 0, theirs = 0;
    for (int c = 0; c < pattern->colors; c++) {
        double w = 0, t = 0, s = 0, tt = 0, ss = 0, ts = 0;
        for (int y = 0; y < pattern->height; y++) {
            const double *weights = pattern->weights + y * width;
            const double *values = pattern->values + c * area + y * width;
            template_load_run(run, pattern, search->picture, c, left, top + y, pattern->width);
            for (size_t x = 0; x < width; x++) {
                if (isnan(run[x]))
                    continue;
                double a = (float)values[x], b = run[x], weight = weights[x];
                w += weight, t += weight * a, s += weight * b;
                tt += weight * a * a, ss += weight * b * b, ts += weight * a * b;
                squared += weight * (a - b) * (a - b);
            }
        }
        double spread = ss - s * s / w;
        total += w, product += ts - t * s / w, mine += tt - t * t / w;
        theirs += spread > 1e-12 * ss ? spread : 0;
    }
    free(run);
    if (total < 0.5 * pattern->colors * pattern->total_weight)
        return -INFINITY;
    if (search->score == MATCH_SSD)
        return (float)(-squared / total);
    return mine * theirs > 0 ? (float)(product / sqrt(mine * theirs)) : 0;
}

static void rescore(void *context, size_t begin, size_t end)
{
    const struct search *search = context;
    for (struct peak *peak = search->cells + begin; peak < search->cells + end; peak++)
        peak->merit = exact_merit(search, peak->x, peak->y);
}

static int best_first(const void *first, const void *second)
{
    const struct peak *a = first, *b = second;
    if (a->merit != b->merit)
        return a->merit > b->merit ? -1 : 1;
    return a->y != b->y ? a->y - b->y : a->x - b->x;
}

/* Keeps, at the front, the sorted peaks that no better one overlaps. */
static size_t drop_overlapped(struct search *search, size_t count, size_t wanted, float slack)
{
    uint32_t *owners = frame_alloc(sizeof *owners * search->columns * search->rows);
    struct peak *peaks = search->cells;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        enum { MOST_NEAR_TIES = 32 };
        if (kept >= wanted && (kept >= wanted + MOST_NEAR_TIES ||
                               !(peaks[i].merit > peaks[wanted - 1].merit - slack)))
            break;
        int column = peaks[i].x / search->cell_width, row = peaks[i].y / search->cell_height;
        bool is_clear = true;
        for (int y = MAX(row - 1, 0); y <= MIN(row + 1, search->rows - 1); y++) {
            for (int x = MAX(column - 1, 0); x <= MIN(column + 1, search->columns - 1); x++) {
                uint32_t owner = owners[(size_t)y * search->columns + x];
                is_clear &= !owner || abs(peaks[owner - 1].x - peaks[i].x) >= search->cell_width ||
                            abs(peaks[owner - 1].y - peaks[i].y) >= search->cell_height;
            }
        }
        if (is_clear) {
            peaks[kept++] = peaks[i];
            owners[(size_t)row * search->columns + column] = (uint32_t)kept;
        }
    }
    return kept;
}

static void refine(void *context, size_t begin, size_t end)
{
    enum { MARGIN = 2 };
    const struct search *search = context;
    const struct pattern *pattern = search->pattern;
    const struct image_info *info = &search->picture->info;
    struct lk_window window =
        lk_window_new(pattern->width, pattern->height, INFINITY, search->score == MATCH_NCC);
    for (size_t i = begin; i < end; i++) {
        struct peak peak = search->cells[i];
        int left = MAX(peak.x - MARGIN, 0), top = MAX(peak.y - MARGIN, 0);
        struct padded_plane near =
            padded_plane_alloc(MIN(peak.x + pattern->width + MARGIN, info->width) - left,
                               MIN(peak.y + pattern->height + MARGIN, info->height) - top);
        for (int y = 0; y < near.height; y++)
            load_gray_run(plane_row(&near, y), search->picture, top + y, left, left + near.width);
        fill_plane_border(&near, (struct span){ 0, near.height });
        near.may_be_unknown = info->type == SAMPLE_FLOAT;
        struct lk_move move = { 0.5F * (float)(pattern->width - 1),
                                0.5F * (float)(pattern->height - 1), (float)(peak.x - left),
                                (float)(peak.y - top), 0 };
        float score = match_merit(search->score, peak.merit);
        search->matches[i] = (struct template_match){ peak.x, peak.y, score };
        bool is_exact = score == (search->score == MATCH_NCC);
        if (!is_exact && lk_polish(&window, &pattern->gray, &near, &move))
            search->matches[i] =
                (struct template_match){ left + (double)move.dx, top + (double)move.dy, score };
        padded_plane_free(&near);
    }
    lk_window_free(&window);
}

struct template_matches template_find(const struct pattern *pattern, struct source *picture,
                                      enum match_score score, float limit, int max_count)
{
    source_keep(picture);
    struct source *map = template_scores(pattern, picture, score);
    struct search search = { .pattern = pattern,
                             .picture = picture,
                             .score = score,
                             .cell_width = divide_up(pattern->width, 2),
                             .cell_height = divide_up(pattern->height, 2) };
    search.columns = divide_up(map->info.width, search.cell_width);
    search.rows = divide_up(map->info.height, search.cell_height);
    size_t cells = (size_t)search.columns * search.rows, count = 0;
    search.cells = frame_alloc(cells * sizeof *search.cells);
    source_scan((struct stage){ .input = map,
                                .run = find_peaks_band,
                                .state = &search,
                                .margin = 1,
                                .band_rows = round_up(64, search.cell_height) });
    source_load(picture);

    /* Unknowns lower a score in the map, but not the exact one. */
    bool has_unknowns = picture->info.type == SAMPLE_FLOAT || picture->info.alpha;
    float slack =
        score == MATCH_NCC ? 1e-3F : 1e-4F * (float)(pattern->energy / pattern->total_weight);
    float least = match_merit(score, limit), best = -INFINITY;
    for (size_t i = 0; i < cells; i++)
        best = MAX(best, search.cells[i].merit);
    float cutoff = has_unknowns ? -INFINITY : max_count == 1 ? best : MIN(least, best);
    for (size_t i = 0; i < cells; i++)
        if (search.cells[i].merit >= cutoff - slack && search.cells[i].merit > -INFINITY)
            search.cells[count++] = search.cells[i];
    qsort(search.cells, count, sizeof *search.cells, best_first);
    count = drop_overlapped(&search, count, max_count, has_unknowns ? 100 * slack : slack);
    size_t grain = divide_up(1 << 16, pattern->width * pattern->height);
    parallel_ranges(count, grain, rescore, &search);
    qsort(search.cells, count, sizeof *search.cells, best_first);

    struct template_matches found = { .best_score = NAN };
    if (count && search.cells->merit > -INFINITY)
        found.best_score = match_merit(score, search.cells->merit);
    while (found.count < MIN(count, (size_t)max_count) &&
           search.cells[found.count].merit >= least && search.cells[found.count].merit > -INFINITY)
        found.count++;
    search.matches = found.items = frame_alloc(found.count * sizeof *found.items);
    parallel_ranges(found.count, grain, refine, &search);
    return found;
}
