/* From an extremum on the grid to a point between its samples. */
#include "feature/sift_tile.h"

#include "math/matrix3.h"

/* The quadratic through the differences around a sample, in x, y and level. */
struct quadratic {
    double value, slope[3], curvature[3][3];
};

static struct quadratic quadratic_at(const struct sift_tile *tile, const int at[3])
{
    double cube[27];
    for (int i = 0; i < 27; i++) {
        ptrdiff_t offset = (at[1] + i / 3 % 3 - 1) * tile->stride + at[0] + i % 3 - 1;
        cube[i] = tile->levels[at[2] + i / 9][offset] - tile->levels[at[2] + i / 9 - 1][offset];
    }
    static const int steps[3] = { 1, 3, 9 };
    const double *d = cube + 13;
    struct quadratic q = { .value = *d };
    for (int i = 0; i < 3; i++) {
        int a = steps[i], next = (i + 1) % 3, b = steps[next];
        q.slope[i] = (d[a] - d[-a]) / 2;
        q.curvature[i][i] = d[a] + d[-a] - 2 * *d;
        q.curvature[i][next] = q.curvature[next][i] =
            (d[a + b] - d[a - b] - d[b - a] + d[-a - b]) / 4;
    }
    return q;
}

static bool lies_on_edge(const struct quadratic *q, double ratio)
{
    const double(*c)[3] = q->curvature;
    double trace = c[0][0] + c[1][1], determinant = c[0][0] * c[1][1] - c[0][1] * c[0][1];
    return !(trace * trace * ratio < (ratio + 1) * (ratio + 1) * determinant);
}

/* Moves `at` to the sample nearest the quadratic's extremum. False if it does not settle. */
static bool settle(const struct sift_tile *tile, int at[3], double offset[3], struct quadratic *q)
{
    for (int moves = 0;; moves++) {
        double inverse[3][3];
        *q = quadratic_at(tile, at);
        invert3x3(inverse, q->curvature);
        int step[3];
        for (int i = 0; i < 3; i++) {
            offset[i] = -dot3(inverse[i], q->slope);
            if (!(fabs(offset[i]) < SIFT_DRIFT))
                return false;
            step[i] = (offset[i] > 0.6) - (offset[i] < -0.6); /* past a half, lest it swing */
        }
        if (at[2] + step[2] < 1 || at[2] + step[2] > SIFT_STEPS)
            step[2] = 0;
        if (!step[0] && !step[1] && !step[2])
            return fabs(offset[2]) < 1;
        if (moves == SIFT_DRIFT)
            return false;
        for (int i = 0; i < 3; i++)
            at[i] += step[i];
    }
}

static void add_described(struct sift_tile *tile, struct feature feature, int level, float x,
                          float y, float scale)
{
    const struct sift_settings *settings = tile->octave->settings;
    int margin = tile->margins[level];
    struct gray_plane plane = { tile->levels[level] - margin * (tile->stride + 1),
                                tile->width + 2 * margin, tile->height + 2 * margin, tile->stride };
    x += (float)margin;
    y += (float)margin;
    float angles[MAX_SIFT_ANGLES] = { 0 }, descriptor[SIFT_LENGTH] = { 0 };
    int count = settings->upright ? 1 : sift_orientations(&plane, x, y, scale, angles);
    for (int i = 0; i < count; i++) {
        struct sift_point *point = LIST_ADD(tile->points);
        feature.angle = angles[i];
        point->feature = feature;
        if (!settings->no_descriptors)
            sift_describe(&plane, x, y, scale, angles[i], descriptor);
        for (int k = 0; k < SIFT_LENGTH; k++)
            point->descriptor[k] = (uint8_t)descriptor[k];
    }
}

void sift_consider(struct sift_tile *tile, int x, int y, int level)
{
    const struct sift_octave *octave = tile->octave;
    int at[3] = { x, y, level };
    double offset[3];
    struct quadratic q;
    if (!settle(tile, at, offset, &q) || lies_on_edge(&q, octave->settings->edge_ratio))
        return;
    float response = (float)fabs(q.value + dot3(q.slope, offset) / 2);
    if (!(response >= octave->threshold))
        return;
    /* A difference of two blurs is the Laplacian at their geometric mean. */
    float scale = SIFT_SIGMA * exp2f((float)(at[2] + offset[2] + 0.5) / SIFT_STEPS);
    struct feature feature = { .x = (float)(tile->left + at[0] + offset[0]) * octave->pixel,
                               .y = (float)(tile->top + at[1] + offset[1]) * octave->pixel,
                               .scale = scale * octave->pixel,
                               .response = response };
    add_described(tile, feature, at[2], (float)(at[0] + offset[0]), (float)(at[1] + offset[1]),
                  scale);
}
