/* Taubin's fit: the least sum of squared values for a given sum of squared gradients. A plane and a
 * sphere are the same problem over fewer terms. Reweighting makes it robust. */
#include "base/fail.h"
#include "base/memory.h"
#include "math/dense.h"
#include "math/matrix3.h"
#include "math/ranking.h"
#include "recon/cloud_surface.h"

const char *const algebraic_shape_names[] = { "auto", "plane", "sphere", "quadric", NULL };

enum { TERMS = 9, MOST_POINTS = 100000, ROUNDS = 12 };

struct fitting {
    LIST(uint32_t) chosen;
    double (*points)[3]; /* from the centre, in units of the scale */
    double center[3], scale;
    float *distances;
};

/* Each row is a term's value and then its gradient. Returns how many terms the shape has. */
static int terms_at(double terms[TERMS][4], const double p[3], int shape)
{
    const double x = p[0], y = p[1], z = p[2];
    const double all[TERMS][4] = { { x, 1, 0, 0 },         { y, 0, 1, 0 },
                                   { z, 0, 0, 1 },         { x * x, 2 * x, 0, 0 },
                                   { y * y, 0, 2 * y, 0 }, { z * z, 0, 0, 2 * z },
                                   { x * y, y, x, 0 },     { x * z, z, 0, x },
                                   { y * z, 0, z, y } };
    memcpy(terms, all, sizeof all);
    for (int i = 0; i < 4 && shape == SHAPE_ROUND; i++)
        terms[3][i] += all[4][i] + all[5][i];
    return shape == SHAPE_FLAT ? 3 : shape == SHAPE_ROUND ? 4 : TERMS;
}

static double quadric_at(const double c[10], const double p[3], double gradient[3])
{
    const double x = p[0], y = p[1], z = p[2];
    gradient[0] = 2 * c[0] * x + c[3] * y + c[4] * z + c[6];
    gradient[1] = 2 * c[1] * y + c[3] * x + c[5] * z + c[7];
    gradient[2] = 2 * c[2] * z + c[4] * x + c[5] * y + c[8];
    return (dot3(gradient, p) + dot3(c + 6, p)) / 2 + c[9];
}

/* The least eigenvector of values against slopes, after whitening the slopes. */
static void least_ratio(double *answer, const double *values, double *slopes, int n)
{
    double sizes[TERMS], white[TERMS * TERMS], reduced[TERMS * TERMS] = { 0 }, axes[TERMS * TERMS];
    symmetric_eigen(sizes, white, slopes, n);
    for (int i = 0; i < n * n; i++)
        white[i] /= sqrt(fmax(sizes[i / n], 1e-12 * sizes[0]));
    for (int i = 0; i < n * n; i++)
        for (int k = 0; k < n * n; k++)
            reduced[i] += white[i / n * n + k / n] * values[k] * white[i % n * n + k % n];
    symmetric_eigen(sizes, axes, reduced, n);
    for (int i = 0; i < n * n; i++)
        answer[i % n] += axes[(n - 1) * n + i / n] * white[i];
}

static void fit_once(const struct fitting *work, int shape, double cutoff, double c[10])
{
    double values[TERMS * TERMS] = { 0 }, slopes[TERMS * TERMS] = { 0 }, means[TERMS] = { 0 };
    double terms[TERMS][4], total = 0, answer[TERMS] = { 0 };
    int n = 0;
    for (size_t p = 0; p < work->chosen.count; p++) {
        double part = work->distances[p] / cutoff, weight = part < 1 ? pow(1 - part * part, 2) : 0;
        n = terms_at(terms, work->points[p], shape);
        total += weight;
        for (int i = 0; i < n; i++) {
            means[i] += weight * terms[i][0];
            for (int j = 0; j < n; j++) {
                values[i * n + j] += weight * terms[i][0] * terms[j][0];
                slopes[i * n + j] += weight * dot3(terms[i] + 1, terms[j] + 1);
            }
        }
    }
    for (int i = 0; i < n * n; i++) {
        values[i] = (values[i] - means[i / n] * means[i % n] / total) / total;
        slopes[i] /= total;
    }
    least_ratio(answer, values, slopes, n);
    c[9] = 0;
    for (int i = 0; i < TERMS; i++) {
        c[(i + 6) % TERMS] = answer[shape == SHAPE_ROUND && (i == 4 || i == 5) ? 3 : i];
        c[9] -= answer[i] * means[i] / total;
    }
}

/* `spread` is the distance that most points lie within, by which shapes are compared. */
static struct fitted_quadric fit_shape(struct fitting *work, int shape, double *spread)
{
    struct fitted_quadric fit = { .shape = shape };
    size_t count = work->chosen.count;
    float *sorted = xcalloc(count, sizeof *sorted);
    double cutoff = 1, gradient[3], squares = 0, inliers = 0;
    memset(work->distances, 0, count * sizeof(float));
    for (int round = 0; round < ROUNDS; round++) {
        fit_once(work, shape, cutoff, fit.coefficients);
        for (size_t p = 0; p < count; p++) {
            double value = quadric_at(fit.coefficients, work->points[p], gradient);
            sorted[p] = work->distances[p] = (float)fmin(fabs(value) / normalize3(gradient), 1e6);
        }
        double next = fmax(7 * quantile_of(sorted, count, 0.5), 1e-6);
        bool settled = round > 1 && next > 0.99 * cutoff;
        cutoff = next;
        if (settled)
            break;
    }
    for (size_t p = 0; p < count; p++) {
        inliers += work->distances[p] < cutoff;
        squares += work->distances[p] < cutoff ? pow(work->distances[p], 2) : 0;
    }
    fit.rms = sqrt(squares / inliers) * work->scale;
    *spread = fmax(quantile_of(sorted, count, 0.7), 1e-6);
    free(sorted);
    return fit;
}

static struct fitting choose_points(const struct surface_job *job)
{
    struct fitting work = { 0 };
    size_t count = job->cloud->vertex_count, step = count / MOST_POINTS + 1;
    for (size_t i = 0, kept = 0; i < count; i++)
        if (job->areas[job->survey.tree.items[i].index] > 0 && kept++ % step == 0)
            *LIST_ADD(work.chosen) = job->survey.tree.items[i].index;
    struct plane_fit plane = fit_plane(job->cloud->positions, work.chosen.items, work.chosen.count);
    memcpy(work.center, plane.center, sizeof work.center);
    work.scale = sqrt(plane.variances[0] + plane.variances[1] + plane.variances[2]);
    work.points = xcalloc(work.chosen.count, sizeof *work.points);
    work.distances = xcalloc(work.chosen.count, sizeof *work.distances);
    for (size_t p = 0; p < work.chosen.count; p++)
        for (int i = 0; i < 3; i++)
            work.points[p][i] =
                (job->cloud->positions[work.chosen.items[p]][i] - work.center[i]) / work.scale;
    return work;
}

/* In the cloud's units, and facing as its normals do. Without a shape, more terms must earn their
 * place. */
static struct fitted_quadric fit_quadric(const struct surface_job *job)
{
    struct fitting work = choose_points(job);
    double least, spread, agreement = 0, gradient[3];
    int wanted = job->settings->shape;
    struct fitted_quadric best = fit_shape(&work, SHAPE_FLAT, &least);
    if (wanted > SHAPE_FLAT && least <= 1e-6)
        fail_no_answer("the points lie in one plane, which fixes no %s; use --shape plane",
                       algebraic_shape_names[wanted]);
    for (int shape = SHAPE_ROUND; shape <= SHAPE_ANY_QUADRIC && least > 1e-6; shape++) {
        if (wanted && wanted != shape)
            continue;
        struct fitted_quadric fit = fit_shape(&work, shape, &spread);
        /* A pair of planes, one each side of the noise, would halve it. */
        if (wanted || (spread < 0.75 * least && least * work.scale > 1.5 * job->survey.noise) ||
            spread < 0.25 * least) {
            best = fit;
            least = spread;
        }
    }
    for (size_t p = 0; p < work.chosen.count; p++) {
        quadric_at(best.coefficients, work.points[p], gradient);
        for (int i = 0; i < 3; i++)
            agreement += gradient[i] * cloud_normal(job->cloud, work.chosen.items[p])[i];
    }
    for (int i = 0; i < 10; i++)
        best.coefficients[i] *= (agreement < 0 ? -1 : 1) * (i < 6   ? 1 / work.scale
                                                            : i < 9 ? 1
                                                                    : work.scale);
    memcpy(best.origin, work.center, sizeof best.origin);
    free(work.chosen.items);
    free(work.points);
    free(work.distances);
    return best;
}

bool ellipsoid_extent(const struct fitted_quadric *quadric, double center[3], double radii[3])
{
    const double *c = quadric->coefficients;
    const double form[3][3] = { { 2 * c[0], c[3], c[4] },
                                { c[3], 2 * c[1], c[5] },
                                { c[4], c[5], 2 * c[2] } };
    double inverse[3][3], gradient[3];
    if (!(invert3x3(inverse, form) * c[0] > 0 && form[0][0] * form[1][1] > c[3] * c[3]))
        return false;
    apply3x3(center, inverse, (double[]){ -c[6], -c[7], -c[8] });
    double depth = quadric_at(c, center, gradient);
    for (int i = 0; i < 3; i++) {
        radii[i] = sqrt(-2 * depth * inverse[i][i]);
        center[i] += quadric->origin[i];
    }
    return radii[0] > 0;
}

struct quadric_field {
    struct fitted_quadric quadric;
    struct iso_grid grid;
};

static float field_at(const struct quadric_field *field, double x, double y, double z)
{
    const double *origin = field->quadric.origin;
    return (float)quadric_at(field->quadric.coefficients,
                             (double[]){ x - origin[0], y - origin[1], z - origin[2] },
                             (double[3]){ 0 });
}

static void sample_block(void *context, const struct iso_block *block, float *values)
{
    const struct quadric_field *field = context;
    const double *origin = field->grid.origin, *step = field->grid.step;
    for (int z = block->first[2]; z < block->first[2] + block->count[2]; z++)
        for (int y = block->first[1]; y < block->first[1] + block->count[1]; y++)
            for (int x = block->first[0]; x < block->first[0] + block->count[0]; x++)
                *values++ = field_at(field, origin[0] + x * step[0], origin[1] + y * step[1],
                                     origin[2] + z * step[2]);
}

static void evaluate(void *context, float *const xyz[3], size_t count, float *values)
{
    for (size_t i = 0; i < count; i++)
        values[i] = field_at(context, xyz[0][i], xyz[1][i], xyz[2][i]);
}

struct mesh algebraic_surface(const struct surface_job *job, struct fitted_quadric *quadric)
{
    struct quadric_field field = { .quadric = fit_quadric(job) };
    struct surface_job framed = *job;
    struct surface_settings settings = *job->settings;
    framed.settings = &settings;
    settings.resolution = settings.resolution ? settings.resolution : 96;
    settings.closed = false; /* caps stay near the bounds */
    framed.survey.spacing *= job->settings->closed ? 0 : 1;
    double center[3], radii[3], size = sqrtf(squared_distance(job->bounds.low, job->bounds.high));
    bool is_whole = job->settings->closed && ellipsoid_extent(&field.quadric, center, radii) &&
                    dot3(radii, radii) < 100 * size * size;
    for (int i = 0; i < 3 && is_whole; i++) {
        framed.bounds.low[i] = (float)(center[i] - radii[i]);
        framed.bounds.high[i] = (float)(center[i] + radii[i]);
    }
    field.grid = surface_grid(&framed, 0);
    field.grid.open = is_whole || !job->settings->closed;
    struct mesh surface = isosurface(
        &field.grid, &(struct iso_field){ sample_block, NULL, evaluate, 2, .context = &field });
    finish_surface(job, &surface, field.grid.step[0] / 2 + 2 * field.quadric.rms);
    *quadric = field.quadric;
    for (int i = 0; i < 3; i++)
        quadric->origin[i] += job->cloud->origin[i];
    return surface;
}
