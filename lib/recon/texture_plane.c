#include "base/fail.h"
#include "base/threads.h"
#include "math/matrix3.h"
#include "math/pattern_search.h"
#include "math/ranking.h"
#include "recon/texture_search.h"

enum { STARTS = 6 };

void slant_and_tilt(const double normal[3], double *slant, double *tilt)
{
    *slant = atan2(hypot(normal[0], normal[1]), -normal[2]) * 180 / M_PI;
    *tilt = atan2(-normal[1], normal[0]) * 180 / M_PI;
}

double least_texture_contrast(const struct texture_view *view)
{
    int count = view->patches.columns * view->patches.rows, usable = 0;
    float *contrasts = xmalloc(count * sizeof *contrasts);
    for (int i = 0; i < count; i++)
        contrasts[i] = (float)view->patches.cells[i].contrast;
    double least = fmax(quantile_of(contrasts, count, 0.9) / 10, 1e-3);
    for (int i = 0; i < count; i++)
        usable += contrasts[i] > least;
    free(contrasts);
    if (usable < 4 || (view->known && !(view->known->contrast > 1e-3)))
        fail_no_answer("%s: there is too little texture", view->name);
    return least;
}

/* The map of frequencies, from the plane's own to the picture's, at a point of the picture.
 * False beyond the plane's horizon. */
static bool frequency_map(double map[2][2], const struct camera *camera, const double normal[3],
                          double x, double y)
{
    double focal[] = { camera->K[0][0], camera->K[1][1] }, turn[3][3], ray[3];
    ray_through(ray, camera, x, y);
    double facing = dot3(normal, ray), axis[] = { normal[1], -normal[0], 0 };
    if (facing > -0.05)
        return false;
    /* The plane's axes are the picture's, turned the shortest way. */
    double slant = atan2(normalize3(axis), -normal[2]);
    rotation_about(turn, (double[]){ axis[0] * slant, axis[1] * slant, 0 });
    for (int i = 0; i < 2; i++) {
        double step[3], gain = normal[2] / facing / focal[i];
        for (int k = 0; k < 3; k++)
            step[k] = gain * ((k == i) - ray[k] * normal[i] / facing);
        for (int j = 0; j < 2; j++)
            map[i][j] = step[0] * turn[0][j] + step[1] * turn[1][j] + step[2] * turn[2][j];
    }
    return true;
}

void normal_of_lean(double normal[3], const double *at)
{
    double slant = hypot(at[LEAN_X], at[LEAN_Y]), sine = slant > 0 ? sin(slant) / slant : 1;
    memcpy(normal, (double[]){ sine * at[LEAN_X], sine * at[LEAN_Y], -cos(slant) },
           sizeof(double[3]));
}

static void multiply2x2(double out[2][2], const double a[2][2], const double b[2][2], double gain)
{
    for (int i = 0; i < 4; i++)
        out[i / 2][i % 2] = gain * (a[i / 2][0] * b[0][i % 2] + a[i / 2][1] * b[1][i % 2]);
}

static double determinant2x2(const double m[2][2])
{
    return m[0][0] * m[1][1] - m[0][1] * m[1][0];
}

/* The ring is laid out half way between the two, so that neither is sampled far outside it. */
double compare_under(const struct spectrum *a, const double to_a[2][2], const struct spectrum *b,
                     const double to_b[2][2])
{
    double sizes[] = { sqrt(fabs(determinant2x2(to_a))), sqrt(fabs(determinant2x2(to_b))) };
    double back[2][2] = { { to_a[1][1], -to_a[0][1] }, { -to_a[1][0], to_a[0][0] } }, across[2][2];
    multiply2x2(across, to_b, back, 1 / determinant2x2(to_a));
    /* A 2x2 matrix's square root is (M + sqrt(det) I) / sqrt(trace + 2 sqrt(det)). A half turn
     * changes no spectrum, so the trace may be made positive. */
    double ratio = sizes[1] / sizes[0], trace = across[0][0] + across[1][1];
    double half[2][2], norm = sqrt(fabs(trace) + 2 * ratio);
    for (int i = 0; i < 4; i++)
        half[i / 2][i % 2] =
            (copysign(1, trace) * across[i / 2][i % 2] + (i % 3 ? 0 : ratio)) / norm;
    double inverse[2][2] = { { half[1][1] / ratio, -half[0][1] / ratio },
                             { -half[1][0] / ratio, half[0][0] / ratio } };
    struct probe first, second;
    probe_spectrum(&first, a, inverse);
    probe_spectrum(&second, b, half);
    return probe_correlation(&first, &second);
}

struct plane_search {
    const struct texture_view *view;
    double least_contrast;
    struct start {
        double at[PARAMETERS], score;
    } * starts;
    int stride; /* between the patches that are looked at */
};

static bool map_of(double map[2][2], const struct plane_search *search, const double normal[3],
                   const struct spectrum *patch)
{
    return frequency_map(map, &search->view->camera, normal, patch->x, patch->y);
}

/* Each patch against those a third of the picture to its right, and below it. */
static double score_alike(const void *context, const double *at)
{
    const struct plane_search *search = context;
    const struct spectra *grid = &search->view->patches;
    int across = divide_up(grid->columns, 3), down = divide_up(grid->rows, 3);
    int steps[][2] = { { across, 0 }, { 0, down }, { across, down }, { -across, down } };
    double normal[3], sum = 0, count = 1e-9, first[2][2], second[2][2];
    normal_of_lean(normal, at);
    for (int i = 0; i < 4 * grid->columns * grid->rows; i += search->stride) {
        int x = i / 4 % grid->columns + steps[i % 4][0],
            y = i / 4 / grid->columns + steps[i % 4][1];
        if (x < 0 || x >= grid->columns || y >= grid->rows)
            continue;
        const struct spectrum *a = &grid->cells[i / 4], *b = &grid->cells[y * grid->columns + x];
        if (MIN(a->contrast, b->contrast) <= search->least_contrast)
            continue;
        count++;
        if (map_of(first, search, normal, a) && map_of(second, search, normal, b))
            sum += compare_under(a, first, b, second);
    }
    return sum / count;
}

/* The scale is a patch's pixels in the known texture's, if it faced the camera on the axis. */
static double score_known(const void *context, const double *at)
{
    const struct plane_search *search = context;
    const struct texture_view *view = search->view;
    double size = exp(-at[LOG_SCALE]) / view->camera.K[1][1], normal[3], sum = 0, count = 1e-9;
    double cosine = size * cos(at[TURN]), sine = size * sin(at[TURN]), map[2][2];
    if (fabs(at[LOG_SCALE]) > LARGEST_LOG_SCALE)
        return -1;
    normal_of_lean(normal, at);
    for (int i = 0; i < view->patches.columns * view->patches.rows; i += search->stride) {
        const struct spectrum *patch = &view->patches.cells[i];
        count += patch->contrast > search->least_contrast;
        if (patch->contrast > search->least_contrast && map_of(map, search, normal, patch))
            sum += compare_under(patch, map, view->known,
                                 (double[2][2]){ { cosine, -sine }, { sine, cosine } });
    }
    return sum / count;
}

static double score(const void *context, const double *at)
{
    const struct plane_search *search = context;
    if (!search->view->known)
        return score_alike(context, at);
    double known = score_known(context, at);
    return search->stride > 1 ? known : (known + score_alike(context, at)) / 2;
}

void lean_on_rings(double *at, int index)
{
    int ring = index < 1 ? 0 : index < 7 ? 1 : index < 19 ? 2 : 3;
    double angle = ring ? index * 2 * M_PI / (6 * ring) : 0, slant = ring * M_PI / 9;
    at[LEAN_X] = slant * cos(angle);
    at[LEAN_Y] = slant * sin(angle);
}

/* A known texture also needs its scale and its turn. */
static void try_lean(void *context, int index)
{
    const struct plane_search *search = context;
    struct start *best = &search->starts[index];
    best->score = -INFINITY;
    for (int i = 0; i < (search->view->known ? SCALES * TURNS : 1); i++) {
        int scale = i / TURNS - SCALES / 2;
        struct start start = { { 0, 0, SCALE_STEP * scale, i % TURNS * M_PI / TURNS }, 0 };
        lean_on_rings(start.at, index);
        start.score = score(search, start.at);
        *best = start.score > best->score ? start : *best;
    }
}

static void climb_from(void *context, int index)
{
    const struct plane_search *search = context;
    struct start *start = &search->starts[index];
    bool known = search->view->known; /* without it, a rough climb tells the peaks apart */
    start->score =
        climb_by_pattern(score, search, start->at, known ? 4 : 2, 0.1, known ? 0.01 : 0.04);
}

static int best_first(const void *a, const void *b)
{
    double first = ((const struct start *)a)->score, second = ((const struct start *)b)->score;
    return (first < second) - (first > second);
}

struct texture_plane fit_texture_plane(const struct texture_view *view)
{
    struct start starts[LEANS];
    int patches = view->patches.columns * view->patches.rows;
    struct plane_search search = { view, least_texture_contrast(view), starts,
                                   view->known ? (patches / 6 + 2) | 1 : 1 };
    parallel_for(LEANS, try_lean, &search);
    qsort(starts, LEANS, sizeof *starts, best_first);
    search.stride = 1;
    parallel_for(STARTS, climb_from, &search);
    qsort(starts, STARTS, sizeof *starts, best_first);
    struct texture_plane plane = { view->camera.K[0][2], view->camera.K[1][2], .depth = 1 };
    plane.score = climb_by_pattern(score, &search, starts->at, view->known ? 4 : 2,
                                   view->known ? 0.01 : 0.025, 0.001);
    if (plane.score < LEAST_TEXTURE_SCORE)
        fail_no_answer("%s: no plane makes the texture alike throughout", view->name);
    if (view->known && fabs(starts->at[LOG_SCALE]) > 0.95 * LARGEST_LOG_SCALE)
        fail_no_answer("%s: the known texture fits at no size; try without --texture", view->name);
    normal_of_lean(plane.normal, starts->at);
    if (view->known)
        plane.depth = view->camera.K[1][1] * exp(starts->at[LOG_SCALE]) * view->known->unit /
                      view->patches.cells->unit;
    return plane;
}
