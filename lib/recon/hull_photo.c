/* One segmentation of space into object and background, from the colours of all the photos.
 *
 * A point is as unlike the object as it looks in the few views where it looks least like it. The
 * zero level of that field, once denoised by total variation, is the surface with the least sum of
 * that cost and its own area. Its outlines then teach the colours anew. */
#include "base/threads.h"
#include "recon/hull_parts.h"

#include <math.h>

enum { BINS = 1 << 3 * COLOR_BITS, ROUNDS = 4, ROUGH_CELLS = 64, USUAL_CELLS = 160, STEPS = 40 };
enum { OBJECT, BACKGROUND };
#define SURE 3.0F /* no colour has longer odds than e to this */

struct lesson {
    const struct hull *hull;
    const struct volume *volume; /* or NULL at first */
    uint32_t (*counts)[2][BINS]; /* by view */
    float costs[BINS];
};

/* Marks the pixels that each point inside covers. */
static void draw_volume(uint8_t *covered, const struct hull_view *view, const struct volume *volume)
{
    const struct iso_grid *grid = &volume->grid;
    int width = view->camera.width, height = view->camera.height,
        area = grid->points[0] * grid->points[1];
    for (int i = 0; i < area * grid->points[2]; i++) {
        if (volume->values[i] >= 0)
            continue;
        int at[] = { i % grid->points[0], i % area / grid->points[0], i / area };
        double seen[3];
        for (int k = 0; k < 3; k++) {
            seen[k] = view->project[k][3];
            for (int axis = 0; axis < 3; axis++)
                seen[k] +=
                    view->project[k][axis] * (grid->origin[axis] + at[axis] * grid->step[axis]);
        }
        double x = seen[0] / seen[2], y = seen[1] / seen[2],
               half = 0.6 * grid->step[0] * view->camera.K[1][1] / seen[2];
        if (!(seen[2] > 0))
            continue;
        int left = (int)CLAMP(x - half + 1, 0, width), right = (int)CLAMP(x + half + 1, 0, width);
        for (int row = (int)CLAMP(y - half + 1, 0, height);
             row < (int)CLAMP(y + half + 1, 0, height); row++)
            memset(covered + (size_t)row * width + left, 1, right - left);
    }
}

/* At first the middle of each picture stands for the object, and its rim for the background. */
static void count_colors(void *context, int index)
{
    const struct lesson *lesson = context;
    const struct hull_view *view = &lesson->hull->views.items[index];
    int width = view->camera.width, height = view->camera.height;
    uint8_t *covered = xcalloc(width, height);
    if (lesson->volume)
        draw_volume(covered, view, lesson->volume);
    uint32_t(*counts)[BINS] = memset(lesson->counts[index], 0, sizeof *lesson->counts);
    for (int y = 0; y < height; y += 2) {
        for (int x = 0; x < width; x += 2) {
            size_t i = (size_t)y * width + x;
            double out = fmax(fabs(2.0 * x / width - 1), fabs(2.0 * y / height - 1));
            if (lesson->volume || out < 0.3 || out > 0.85)
                counts[(lesson->volume ? covered[i] : out < 0.3) ? OBJECT : BACKGROUND]
                      [view->colors[i]]++;
        }
    }
    free(covered);
}

static void cost_view(void *context, int index)
{
    const struct lesson *lesson = context;
    const struct hull_view *view = &lesson->hull->views.items[index];
    for (size_t i = 0; i < (size_t)view->camera.width * view->camera.height; i++)
        view->field[i] = lesson->costs[view->colors[i]];
}

/* The share of each colour, spread a little to its neighbours. */
static void find_shares(float *shares, const struct lesson *lesson, int side)
{
    double total = 1;
    float *raw = xcalloc(BINS, sizeof *raw);
    for (size_t view = 0; view < lesson->hull->views.count; view++) {
        for (int bin = 0; bin < BINS; bin++) {
            raw[bin] += (float)lesson->counts[view][side][bin];
            total += lesson->counts[view][side][bin];
        }
    }
    for (int bin = 0, last = (1 << COLOR_BITS) - 1; bin < BINS; bin++) {
        float sum = 10 * raw[bin];
        for (int shift = 0; shift < 3 * COLOR_BITS; shift += COLOR_BITS) {
            int level = bin >> shift & last;
            sum += raw[bin - ((level > 0) << shift)] + raw[bin + ((level < last) << shift)];
        }
        shares[bin] = (float)(sum / 16 / total);
    }
    free(raw);
}

/* A colour that neither side has shown leans to the object, of which less has been seen. */
static void learn_colors(struct lesson *lesson)
{
    int views = (int)lesson->hull->views.count;
    parallel_for(views, count_colors, lesson);
    float(*shares)[BINS] = xmalloc(2 * sizeof *shares);
    for (int side = 0; side < 2; side++)
        find_shares(shares[side], lesson, side);
    for (int bin = 0; bin < BINS; bin++) {
        float odds = logf((shares[BACKGROUND][bin] + 1e-6F) / (shares[OBJECT][bin] + 3e-6F));
        lesson->costs[bin] = CLAMP((odds + 0.5F) / SURE, -1, 1);
    }
    free(shares);
    parallel_for(views, cost_view, lesson);
}

static void smooth_volume(struct volume *volume, double weight)
{
    const int *points = volume->grid.points;
    size_t area = (size_t)points[0] * points[1], count = area * points[2];
    struct smoothing job = { { points[0], points[1], points[2] },
                             volume->values,
                             .weight = (float)weight };
    job.values = memcpy(xmalloc(count * sizeof(float)), job.given, count * sizeof(float));
    job.ahead = memcpy(xmalloc(count * sizeof(float)), job.given, count * sizeof(float));
    for (int axis = 0; axis < 3; axis++)
        job.flux[axis] = (float *)xcalloc(count + area, sizeof(float)) + area;
    for (int step = 0; step < STEPS; step++) {
        parallel_for(points[2], ISA_PICK(hull_kernels)->raise_flux, &job);
        parallel_for(points[2], ISA_PICK(hull_kernels)->follow_flux, &job);
    }
    for (int axis = 0; axis < 3; axis++)
        free(job.flux[axis] - area);
    free(job.ahead);
    free(volume->values);
    volume->values = job.values;
}

static struct volume segment_space(const struct hull *hull, int cells)
{
    int kept = CLAMP((int)hull->views.count / 5, 1, MAX_HULL_MISSES + 1);
    struct volume volume = hull_sample(hull, hull->box, cells, kept);
    smooth_volume(&volume, hull->smoothness * cells / 500);
    return volume;
}

struct mesh photo_hull(struct hull *hull, bool finds_box)
{
    struct lesson *lesson = xmalloc(sizeof *lesson);
    *lesson =
        (struct lesson){ hull, NULL, xmalloc(hull->views.count * sizeof *lesson->counts), { 0 } };
    int cells = hull->cells ? hull->cells : USUAL_CELLS;
    learn_colors(lesson);
    for (int round = 0; round < ROUNDS; round++) {
        struct volume rough = segment_space(hull, MIN(cells, ROUGH_CELLS));
        lesson->volume = &rough;
        learn_colors(lesson);
        if (finds_box && round > 0)
            fit_box(hull->box, &rough, 0.2F);
        free(rough.values);
    }
    free(lesson->counts);
    free(lesson);
    struct volume volume = segment_space(hull, cells);
    struct mesh mesh = isosurface_of_samples(&volume.grid, volume.values, 0);
    free(volume.values);
    return mesh;
}
