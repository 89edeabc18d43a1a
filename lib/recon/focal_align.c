#include "recon/focal_align.h"

#include "math/dense.h"
#include "math/ranking.h"

#include <math.h>

enum { SHIFT_X, SHIFT_Y, GROWTH, TURN, GAIN, BLUR, UNKNOWNS };
enum { SAMPLES = 12000, STEPS = 5, FINEST_PIXELS = 1 << 20 };

/* A level's pixels are measured from the picture's centre, and shifts are in them. */
struct alignment {
    double values[UNKNOWNS], centre[2];
    float (*rows)[UNKNOWNS + 1]; /* each sample's derivatives, and its error */
    float *sizes;
};

static float between(const float *at, ptrdiff_t stride, float across, float down)
{
    float top = at[0] + across * (at[1] - at[0]);
    return top + down * (at[stride] + across * (at[stride + 1] - at[stride]) - top);
}

static bool linearise(float *row, const struct alignment *job, const struct padded_plane *from,
                      const struct padded_plane *to, int x, int y)
{
    const double *p = job->values;
    float u = (float)(x - job->centre[0]), v = (float)(y - job->centre[1]);
    float there[] = { (float)(x + p[SHIFT_X] + p[GROWTH] * u - p[TURN] * v),
                      (float)(y + p[SHIFT_Y] + p[GROWTH] * v + p[TURN] * u) };
    if (!(there[0] >= 1 && there[1] >= 1 && there[0] < to->width - 2 && there[1] < to->height - 2))
        return false;
    const float *own = plane_row(from, y) + x, *at = plane_row(to, (int)there[1]) + (int)there[0];
    float across = there[0] - floorf(there[0]), down = there[1] - floorf(there[1]), mean[5];
    ptrdiff_t stride = from->stride, offsets[] = { 0, -1, 1, -stride, stride };
    for (int i = 0; i < 5; i++)
        mean[i] = (own[offsets[i]] + between(at + offsets[i], stride, across, down)) / 2;
    float dx = (mean[2] - mean[1]) / 2, dy = (mean[4] - mean[3]) / 2;
    float laplacian = mean[1] + mean[2] + mean[3] + mean[4] - 4 * mean[0];
    float error = 2 * (mean[0] - own[0]) + (float)(p[GAIN] * mean[0] + p[BLUR] * laplacian);
    memcpy(row, (float[]){ dx, dy, dx * u + dy * v, dy * u - dx * v, mean[0], laplacian, error },
           sizeof *job->rows);
    return !isnan(error);
}

/* One Gauss-Newton step under Cauchy's loss. */
static void improve(struct alignment *job, const struct padded_plane *from,
                    const struct padded_plane *to)
{
    size_t pixels = (size_t)from->width * from->height, count = 0;
    for (size_t i = 0, step = (pixels / SAMPLES + 1) | 1; i < pixels; i += step)
        if (linearise(job->rows[count], job, from, to, (int)(i % from->width),
                      (int)(i / from->width)))
            count++;
    size_t few = divide_up((int)count, 16);
    for (size_t i = 0; i < few; i++)
        job->sizes[i] = fabsf(job->rows[16 * i][UNKNOWNS]);
    float scale = 2 * (float)quantile_of(job->sizes, few, 0.9) + 1e-12F;
    double matrix[UNKNOWNS][UNKNOWNS] = { { 0 } }, sums[UNKNOWNS] = { 0 };
    for (size_t i = 0; i < count; i++) {
        const float *row = job->rows[i];
        float error = row[UNKNOWNS] / scale, weight = 1 / (1 + error * error);
        for (int j = 0; j < UNKNOWNS; j++) {
            sums[j] -= weight * row[j] * row[UNKNOWNS];
            for (int k = 0; k <= j; k++)
                matrix[j][k] += weight * row[j] * row[k];
        }
    }
    /* Stripes leave a move along them open, and it then stays 0. */
    double shifts = 1e-3 * (matrix[SHIFT_X][SHIFT_X] + matrix[SHIFT_Y][SHIFT_Y]) + 1e-20;
    for (int j = 0; j < UNKNOWNS; j++)
        matrix[j][j] += j == GROWTH || j == TURN ? shifts * (double)pixels / 12 : shifts;
    if (count > 10 * (size_t)UNKNOWNS && cholesky_solve(*matrix, sums, UNKNOWNS))
        for (int j = 0; j < UNKNOWNS; j++)
            job->values[j] += sums[j];
}

void align_refocused(double forward[3][3], const struct plane_pyramid *from,
                     const struct plane_pyramid *to)
{
    struct alignment job = { .rows = xmalloc(SAMPLES * sizeof *job.rows),
                             .sizes = xmalloc(SAMPLES * sizeof *job.sizes) };
    double *p = job.values;
    for (int level = from->count - 1; level >= 0; level--) {
        const struct padded_plane *plane = &from->levels[level];
        job.centre[0] = ldexp(from->levels->width - 1, -level - 1);
        job.centre[1] = ldexp(from->levels->height - 1, -level - 1);
        p[SHIFT_X] *= 2;
        p[SHIFT_Y] *= 2;
        /* The finest detail differs most between two focus settings. */
        bool serves = level > 0 && (size_t)plane->width * plane->height <= FINEST_PIXELS;
        for (int step = 0; step < STEPS && serves; step++)
            improve(&job, plane, &to->levels[level]);
    }
    double x = job.centre[0], y = job.centre[1];
    double matrix[3][3] = { { 1 + p[GROWTH], -p[TURN], p[SHIFT_X] - p[GROWTH] * x + p[TURN] * y },
                            { p[TURN], 1 + p[GROWTH], p[SHIFT_Y] - p[GROWTH] * y - p[TURN] * x },
                            { 0, 0, 1 } };
    memcpy(forward, matrix, sizeof matrix);
    free(job.rows);
    free(job.sizes);
}
