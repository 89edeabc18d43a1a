#include "feature/panorama_adjust.h"

#include "math/dense.h"
#include "math/least_squares.h"
#include "math/matrix3.h"

/* A plane takes 8 parameters for each photo. A cylinder takes a turn and the log of a zoom. */
struct adjustment {
    const struct panorama *panorama;
    const struct overlap *overlaps;
    int reference, each;
    double focal;           /* at the start, in units of a photo's longer side */
    double (*starts)[3][3]; /* from those units */
};

static void centering(double m[3][3], const struct placement *photo, double focal)
{
    double unit = 1 / (focal * MAX(photo->width, photo->height));
    identity3x3(m);
    m[0][0] = m[1][1] = unit;
    m[0][2] = -unit * (photo->width - 1) / 2;
    m[1][2] = -unit * (photo->height - 1) / 2;
}

static void place(double m[3][3], const struct adjustment *job, int index, const double *parameters)
{
    const double *own = parameters + index * job->each;
    bool turns = job->panorama->projection == PROJECTION_CYLINDRICAL;
    double change[3][3], center[3][3];
    identity3x3(change);
    if (index != job->reference && turns)
        rotation_about(change, own);
    for (int k = 0; index != job->reference && !turns && k < 8; k++)
        change[k / 3][k % 3] += own[k];
    centering(center, &job->panorama->photos[index], job->focal * (turns ? exp(own[3]) : 1));
    chain3x3(m, job->starts[index], change, center);
}

/* Misses are measured in the photos, both ways, since in the panorama shrinking would hide them. */
static void misses(void *context, int block, const double *parameters, double *out)
{
    const struct adjustment *job = context;
    const struct overlap *overlap = &job->overlaps[block];
    double placed[2][3][3], inverse[3][3], across[3][3];
    for (int side = 0; side < 2; side++)
        place(placed[side], job, overlap->photos[side], parameters);
    for (int side = 0; side < 2; side++) {
        invert3x3(inverse, placed[!side]);
        multiply3x3(across, inverse, placed[side]);
        for (size_t i = 0; i < overlap->pair_count; i++) {
            const struct point_pair *p = &overlap->pairs[i];
            double ends[2][3] = { { p->x1, p->y1, 1 }, { p->x2, p->y2, 1 } }, moved[3];
            apply3x3(moved, across, ends[side]);
            for (int k = 0; k < 2; k++)
                *out++ = (moved[k] / moved[2] - ends[!side][k]) / overlap->tolerance;
        }
    }
}

/* The overlap's homography between centred units, at about unit scale. */
static void centered_map(double m[3][3], const struct panorama *panorama,
                         const struct overlap *overlap, double focal)
{
    double first[3][3], back[3][3], second[3][3];
    centering(first, &panorama->photos[overlap->photos[0]], focal);
    centering(second, &panorama->photos[overlap->photos[1]], focal);
    invert3x3(back, first);
    chain3x3(m, second, overlap->matrix, back);
    scale3x3(m, 1 / cbrt(determinant3x3(m)));
}

/* With the right focal length each homography is a rotation, whose singular values are equal. */
static double estimate_focal(const struct panorama *panorama, const struct overlaps *overlaps)
{
    double best = 1, least = INFINITY;
    for (int step = -40; step <= 80; step++) {
        double focal = exp2(step / 16.0), strain = 0, m[3][3], u[3][3], s[3], v[3][3];
        for (size_t i = 0; i < overlaps->list.count; i++) {
            centered_map(m, panorama, &overlaps->list.items[i], focal);
            svd3x3(u, s, v, m);
            strain += (double)overlaps->list.items[i].inliers * log(s[0] / s[2]);
        }
        if (strain < least) {
            least = strain;
            best = focal;
        }
    }
    return best;
}

static void make_rotation(double m[3][3])
{
    double u[3][3], s[3], v[3][3], back[3][3];
    svd3x3(u, s, v, m);
    transpose3x3(back, v);
    multiply3x3(m, u, back);
}

/* Outwards from the reference, always by the strongest overlap that reaches a further photo. */
static void chain_starts(const struct adjustment *job, const struct overlaps *overlaps)
{
    bool *reached = xcalloc(job->panorama->count, sizeof *reached);
    for (int i = 0; i < job->panorama->count; i++)
        identity3x3(job->starts[i]);
    reached[job->reference] = true;
    for (;;) {
        const struct overlap *next = NULL;
        for (size_t i = 0; i < overlaps->list.count; i++) {
            const struct overlap *overlap = &overlaps->list.items[i];
            if (reached[overlap->photos[0]] != reached[overlap->photos[1]] &&
                (!next || overlap->inliers > next->inliers))
                next = overlap;
        }
        if (!next)
            break;
        double maps[2][3][3];
        centered_map(maps[0], job->panorama, next, job->focal);
        if (job->panorama->projection == PROJECTION_CYLINDRICAL)
            make_rotation(maps[0]);
        invert3x3(maps[1], maps[0]);
        int side = reached[next->photos[0]];
        multiply3x3(job->starts[next->photos[side]], job->starts[next->photos[!side]], maps[side]);
        reached[next->photos[side]] = true;
    }
    free(reached);
}

static double mean_miss(struct adjustment *job, int block_count, const double *parameters)
{
    double sum = 0, count = 0, out[4 * MAX_OVERLAP_PAIRS] = { 0 };
    for (int b = 0; b < block_count; b++) {
        misses(job, b, parameters, out);
        for (size_t i = 0; i < 2 * job->overlaps[b].pair_count; i++, count++)
            sum += hypot(out[2 * i], out[2 * i + 1]);
    }
    return sum / count;
}

double adjust_photos(struct panorama *panorama, const struct overlaps *overlaps, int reference)
{
    bool turns = panorama->projection == PROJECTION_CYLINDRICAL;
    int block_count = (int)overlaps->list.count, each = turns ? 4 : 8;
    struct adjustment job = { panorama,
                              overlaps->list.items,
                              reference,
                              each,
                              turns ? estimate_focal(panorama, overlaps) : 1,
                              xmalloc(panorama->count * sizeof *job.starts) };
    chain_starts(&job, overlaps);
    if (!turns) { /* onto the reference's own pixels */
        double center[3][3], back[3][3], identity[3][3];
        centering(center, &panorama->photos[reference], 1);
        invert3x3(back, center);
        identity3x3(identity);
        for (int i = 0; i < panorama->count; i++)
            chain3x3(job.starts[i], back, job.starts[i], identity);
    }
    struct residual_block *blocks = xcalloc(block_count, sizeof *blocks);
    for (int b = 0; b < block_count; b++) {
        blocks[b].observations = 2 * job.overlaps[b].pair_count;
        blocks[b].parameter_count = 2 * each;
        for (int k = 0; k < 2 * each; k++)
            blocks[b].parameters[k] = job.overlaps[b].photos[k / each] * each + k % each;
    }
    double *parameters = xcalloc((size_t)panorama->count * each, sizeof *parameters);
    struct least_squares problem = { .parameter_count = panorama->count * each,
                                     .block_count = block_count,
                                     .blocks = blocks,
                                     .dimensions = 2,
                                     .residuals = misses,
                                     .context = &job,
                                     .max_steps = 20 };
    /* Lenient at first, so that a loop can close; then strict, so that a false overlap is let go.
     */
    for (int pass = 0; pass < 2; pass++) {
        problem.robust_scale = pass ? 0.2 : 2;
        minimize_squares(&problem, parameters);
    }
    for (int i = 0; i < panorama->count; i++)
        place(panorama->photos[i].matrix, &job, i, parameters);
    double miss = mean_miss(&job, block_count, parameters);
    free(parameters);
    free(blocks);
    free(job.starts);
    return miss;
}
