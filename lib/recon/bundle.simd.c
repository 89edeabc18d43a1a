/* The work of one step that grows with the observations. Each job writes only its own part. */
#include "recon/bundle_system.h"

#include "geometry/lens.h"
#include "math/matrix3.h"

struct projection {
    double local[3], ideal[2], bent[2], miss[2], square;
};

ALWAYS_INLINE bool project(struct projection *out, const struct bundle *bundle,
                           const struct bundle_observation *seen)
{
    const struct camera *camera = &bundle->views[seen->view].camera;
    for (int i = 0; i < 3; i++)
        out->local[i] = dot3(camera->R[i], bundle->points[seen->point].position) + camera->t[i];
    double x = out->ideal[0] = out->local[0] / out->local[2];
    double y = out->ideal[1] = out->local[1] / out->local[2];
    LENS_DISTORT(x, y, camera->dist);
    out->bent[0] = x, out->bent[1] = y;
    out->miss[0] = seen->pixel[0] - (camera->K[0][0] * x + camera->K[0][1] * y + camera->K[0][2]);
    out->miss[1] = seen->pixel[1] - (camera->K[1][1] * y + camera->K[1][2]);
    out->square =
        (out->miss[0] * out->miss[0] + out->miss[1] * out->miss[1]) * seen->weight * seen->weight;
    return out->local[2] > 0 && out->square < BUNDLE_LOST_MISS;
}

/* How the pixel moves, times the root of its robust weight. */
struct slopes {
    double miss[2];
    double camera[2][POSE_TERMS + LENS_TERMS + 1];
};

ALWAYS_INLINE void lens_slopes(struct slopes *out, const struct camera *camera,
                               const struct projection *at, const struct free_lens *lens,
                               double weight)
{
    double x = at->ideal[0], y = at->ideal[1], r2 = x * x + y * y;
    double fx = camera->K[0][0] * weight, fy = camera->K[1][1] * weight;
    double all[LENS_TERMS][2] = { { fx * at->bent[0], fy * at->bent[1] },
                                  { 0, fy * at->bent[1] },
                                  { weight, 0 },
                                  { 0, weight },
                                  { fx * x * r2, fy * y * r2 },
                                  { fx * x * r2 * r2, fy * y * r2 * r2 },
                                  { fx * 2 * x * y, fy * (r2 + 2 * y * y) },
                                  { fx * (r2 + 2 * x * x), fy * 2 * x * y },
                                  { fx * x * r2 * r2 * r2, fy * y * r2 * r2 * r2 } };
    for (int i = 0; i < lens->size; i++)
        for (int k = 0; k < 2; k++)
            out->camera[k][POSE_TERMS + i] = all[lens->terms[i]][k];
}

ALWAYS_INLINE bool find_slopes(struct slopes *out, const struct bundle_system *system,
                               const struct bundle_observation *seen)
{
    struct projection at;
    if (!project(&at, &system->bundle, seen))
        return false;
    const struct camera *camera = &system->bundle.views[seen->view].camera;
    double knee = system->bundle.robust_scale * system->bundle.robust_scale;
    double weight = seen->weight * (knee > 0 ? sqrt(knee / (knee + at.square)) : 1);
    const double *k = camera->dist, x = at.ideal[0], y = at.ideal[1], r2 = x * x + y * y;
    double gain = 1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4])) + 2 * (k[2] * y + k[3] * x);
    double rise = 2 * (k[0] + r2 * (2 * k[1] + r2 * 3 * k[4]));
    double xx = gain + x * (rise * x + 4 * k[3]), yy = gain + y * (rise * y + 4 * k[2]);
    double xy = rise * x * y + 2 * (k[2] * x + k[3] * y), scale = weight / at.local[2];
    double by_ideal[2][2] = { { camera->K[0][0] * xx + camera->K[0][1] * xy,
                                camera->K[0][0] * xy + camera->K[0][1] * yy },
                              { camera->K[1][1] * xy, camera->K[1][1] * yy } };
    for (int i = 0; i < 2; i++) {
        double *shift = out->camera[i] + 3;
        shift[0] = by_ideal[i][0] * scale;
        shift[1] = by_ideal[i][1] * scale;
        shift[2] = -shift[0] * x - shift[1] * y;
        cross3(out->camera[i], at.local, shift);
        out->miss[i] = at.miss[i] * weight;
    }
    if (system->lenses[seen->view].size)
        lens_slopes(out, camera, &at, &system->lenses[seen->view], weight);
    return true;
}

/* Zeros, which hold the point still, if its block is singular. */
static void invert_factor(double out[3][3], const double m[3][3])
{
    double a = 1 / sqrt(m[0][0]), l10 = m[1][0] * a, l20 = m[2][0] * a;
    double b = 1 / sqrt(m[1][1] - l10 * l10), l21 = (m[2][1] - l20 * l10) * b;
    double c = 1 / sqrt(m[2][2] - l20 * l20 - l21 * l21);
    memset(out, 0, sizeof(double[3][3]));
    if (!isfinite(a + b + c))
        return;
    out[0][0] = a, out[1][1] = b, out[2][2] = c;
    out[1][0] = -l10 * a * b;
    out[2][1] = -l21 * b * c;
    out[2][0] = -(l20 * a + l21 * out[1][0]) * c;
}

ALWAYS_INLINE void add_coupling(const struct coupling *coupling, int block, int size,
                                const double by_point[2][3], const struct slopes *slopes, int first)
{
    while (coupling->block != block)
        coupling++;
    double *restrict values = coupling->values;
    for (int k = 0; k < 3; k++)
        for (int i = 0; i < size; i++)
            values[k * size + i] += by_point[0][k] * slopes->camera[0][first + i] +
                                    by_point[1][k] * slopes->camera[1][first + i];
}

static void build_point(const struct bundle_system *system, int point)
{
    const struct coupling *first = system->couplings + system->coupling_starts[point];
    const struct coupling *end = system->couplings + system->coupling_starts[point + 1];
    if (first < end)
        memset(first->values, 0,
               (end[-1].values + 3 * end[-1].size - first->values) * sizeof(double));
    double block[3][3] = { 0 }, right[3] = { 0 }, by_point[2][3];
    FOR_BUCKET (index, system->by_point, point) {
        const struct bundle_observation *seen = &system->bundle.observations[*index];
        const double(*R)[3] = system->bundle.views[seen->view].camera.R;
        struct slopes slopes;
        if (!find_slopes(&slopes, system, seen))
            continue;
        for (int i = 0; i < 2; i++) {
            const double *shift = slopes.camera[i] + 3;
            for (int k = 0; k < 3; k++)
                by_point[i][k] = shift[0] * R[0][k] + shift[1] * R[1][k] + shift[2] * R[2][k];
            for (int k = 0; k < 3; k++) {
                right[k] += by_point[i][k] * slopes.miss[i];
                for (int j = 0; j <= k; j++)
                    block[k][j] += by_point[i][k] * by_point[i][j];
            }
        }
        const struct free_lens *lens = &system->lenses[seen->view];
        if (system->pose_blocks[seen->view] >= 0)
            add_coupling(first, system->pose_blocks[seen->view], POSE_TERMS, by_point, &slopes, 0);
        if (lens->size)
            add_coupling(first, lens->block, lens->size, by_point, &slopes, POSE_TERMS);
    }
    struct point_system *out = &system->points[point];
    double added = system->damping * (block[0][0] + block[1][1] + block[2][2]) / 3;
    for (int k = 0; k < 3; k++)
        block[k][k] += added;
    invert_factor(out->whiten, block);
    apply3x3(out->right, out->whiten, right);
    const double(*w)[3] = out->whiten;
    for (; first < end; first++) {
        double *x = first->values, *y = x + first->size, *z = y + first->size;
        for (int i = 0; i < first->size; i++) {
            z[i] = w[2][0] * x[i] + w[2][1] * y[i] + w[2][2] * z[i];
            y[i] = w[1][0] * x[i] + w[1][1] * y[i];
            x[i] *= w[0][0];
        }
    }
}

static void build_points(void *context, size_t begin, size_t end)
{
    const struct bundle_system *system = context;
    for (size_t point = begin; point < end; point++)
        if (!system->bundle.points[point].fixed)
            build_point(system, (int)point);
}

ALWAYS_INLINE void add_outer_products(struct view_system *out, const struct slopes *slopes,
                                      int size)
{
    for (int i = 0; i < size; i++) {
        double x = slopes->camera[0][i], y = slopes->camera[1][i];
        out->right[i] += x * slopes->miss[0] + y * slopes->miss[1];
        for (int j = 0; j < size; j++)
            out->matrix[i][j] += x * slopes->camera[0][j] + y * slopes->camera[1][j];
    }
}

static void build_views(void *context, size_t begin, size_t end)
{
    const struct bundle_system *system = context;
    for (size_t view = begin; view < end; view++) {
        struct view_system sums = { 0 };
        struct slopes slopes = { 0 };
        int size = POSE_TERMS + system->lenses[view].size;
        if (system->pose_blocks[view] >= 0 || size > POSE_TERMS)
            FOR_BUCKET (index, system->by_view, view) {
                if (!find_slopes(&slopes, system, &system->bundle.observations[*index]))
                    continue;
                if (size <= 8) /* a constant that fills whole vectors */
                    add_outer_products(&sums, &slopes, 8);
                else
                    add_outer_products(&sums, &slopes, size);
            }
        system->views[view] = sums;
    }
}

ALWAYS_INLINE void subtract_product(double *const *rows, const struct coupling *own, int height,
                                    const struct coupling *other, int width)
{
    double b[3 * MAX_SKYLINE_BLOCK];
    for (int j = 0; j < 3 * width; j++)
        b[j] = other->values[j];
    for (int i = 0; i < height; i++) {
        double x = own->values[i], y = own->values[height + i], z = own->values[2 * height + i];
        double *restrict out = rows[i] + other->column;
        for (int j = 0; j < width; j++)
            out[j] = out[j] - x * b[j] - y * b[width + j] - z * b[2 * width + j];
    }
}

static void eliminate_points(void *context, size_t first_block, size_t end)
{
    const struct bundle_system *system = context;
    for (size_t block = first_block; block < end; block++) {
        int size = system->block_sizes[block], column = system->reduced.column[block];
        double *const *rows = system->reduced.row + column, right[MAX_SKYLINE_BLOCK] = { 0 };
        FOR_BUCKET (index, system->by_block, block) {
            const struct coupling *own = system->couplings + *index;
            const double *point_right = system->points[own->point].right;
            for (int k = 0; k < 3; k++)
                for (int i = 0; i < size; i++)
                    right[i] -= own->values[k * size + i] * point_right[k];
            const struct coupling *other = system->couplings + system->coupling_starts[own->point];
            for (; other <= own; other++)
                if (other->size != POSE_TERMS)
                    subtract_product(rows, own, size, other, other->size);
                else if (size != POSE_TERMS)
                    subtract_product(rows, own, size, other, POSE_TERMS);
                else
                    subtract_product(rows, own, POSE_TERMS, other, POSE_TERMS);
        }
        memcpy(system->reduced.right + column, right, size * sizeof(double));
    }
}

/* Cauchy's losses are logarithms, so a run of them is that of one product. */
static double view_loss(const struct bundle_system *system, int view)
{
    double knee = system->bundle.robust_scale * system->bundle.robust_scale;
    double sum = 0, excess = 0, per_knee = knee > 0 ? 1 / knee : 0;
    FOR_BUCKET (index, system->by_view, view) {
        struct projection at;
        bool seen = project(&at, &system->bundle, &system->bundle.observations[*index]);
        double square = seen ? at.square : BUNDLE_LOST_MISS;
        sum += knee > 0 ? 0 : square;
        excess += (1 + excess) * square * per_knee;
        if (excess > 1e100) {
            sum += knee * log1p(excess);
            excess = 0;
        }
    }
    return sum + knee * log1p(excess);
}

const struct bundle_kernels PER_ISA(bundle_kernels) = { build_points, build_views, eliminate_points,
                                                        view_loss };
