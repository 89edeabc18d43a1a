#include "recon/relative_blur.h"
#include "base/simd.h"

enum { DIFFERENCE_BY_LAPLACIAN, LAPLACIAN_SQUARED, DIFFERENCE_SQUARED, CHANGE_SQUARED, PRODUCTS };

/* Interleaves their difference and their mean; both are 0 where either is unknown. */
static void compare(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++) {
        const float *a = (const float *)self->inputs[0]->row[y];
        const float *b = (const float *)self->inputs[1]->row[y];
        float *restrict out = (float *)self->row[y];
        for (size_t x = 0; x < (size_t)self->info.width; x++) {
            float sum = a[x] + b[x], difference = b[x] - a[x];
            out[2 * x] = isnan(sum) ? 0 : difference;
            out[2 * x + 1] = isnan(sum) ? 0 : sum / 2;
        }
    }
}

/* Of fourth order, at index i of rows with two channels. */
ALWAYS_INLINE float laplacian_at(const float *const row[5], size_t i)
{
    float near = row[2][i - 2] + row[2][i + 2] + row[1][i] + row[3][i];
    float far = row[2][i - 4] + row[2][i + 4] + row[0][i] + row[4][i];
    return (16 * (near - 4 * row[2][i]) - (far - 4 * row[2][i])) * (1 / 12.0F);
}

/* Adds a row's products to sums[product][x]. The two columns at each end have none. */
static void add_products(float *restrict sums, const struct source *in, int y)
{
    size_t width = in->info.width;
    const float *row[5];
    for (int i = 0; i < 5; i++)
        row[i] = (const float *)in->row[y + i - 2];
    float *restrict by = sums + DIFFERENCE_BY_LAPLACIAN * width;
    float *restrict curvature = sums + LAPLACIAN_SQUARED * width;
    float *restrict squares = sums + DIFFERENCE_SQUARED * width;
    float *restrict changes = sums + CHANGE_SQUARED * width;
    for (size_t x = 2; x + 2 < width; x++) {
        float difference = row[2][2 * x], laplacian = laplacian_at(row, 2 * x + 1);
        float change = laplacian_at(row, 2 * x);
        by[x] += difference * laplacian;
        curvature[x] += laplacian * laplacian;
        squares[x] += difference * difference;
        changes[x] += change * change;
    }
}

/* The products, summed over blocks of four pixels. */
static void multiply(const struct source *self, struct span rows)
{
    size_t width = self->input->info.width;
    float *sums = scratch_alloc(PRODUCTS * width * sizeof *sums);
    for (int y = rows.begin; y < rows.end; y++) {
        memset(sums, 0, PRODUCTS * width * sizeof *sums);
        for (int from = MAX(2 * y, 2); from < MIN(2 * y + 2, self->input->info.height - 2); from++)
            add_products(sums, self->input, from);
        float *restrict out = memset(self->row[y], 0, row_bytes(&self->info));
        for (size_t x = 0; x < width / 2; x++)
            UNROLLED_FOR (size_t k = 0; k < PRODUCTS; k++)
                out[PRODUCTS * x + k] = sums[k * width + 2 * x] + sums[k * width + 2 * x + 1];
    }
}

/* Its state is the area of one of the octave's pixels, and then the least squared difference that
 * is trusted. For one frequency w, difference / Laplacian = 2 tanh(blur w^2 / 4) / w^2, and
 * `unlike` is that tanh squared. It nears 1 where either picture has only noise in this octave. */
static void vote(const struct source *self, struct span rows)
{
    const float *state = self->state, area = state[0], noise = state[1];
    for (int y = rows.begin; y < rows.end; y++) {
        float *out = (float *)self->row[y];
        for (int x = 0; x < self->info.width; x += LANES) {
            vfloat sums[PRODUCTS];
            vload_transposed(sums, (const float *)self->input->row[y] + (size_t)PRODUCTS * x,
                             PRODUCTS);
            vfloat curvature = sums[LAPLACIAN_SQUARED] + 1e-6F * noise;
            vfloat ratio = sums[DIFFERENCE_BY_LAPLACIAN] / curvature;
            vfloat explained = ratio * sums[DIFFERENCE_BY_LAPLACIAN];
            vfloat left = vmax(sums[DIFFERENCE_SQUARED] - explained, vsplat(0)) + noise;
            vfloat unlike = vmin(sums[CHANGE_SQUARED] / (4 * curvature), vsplat(1));
            vfloat blur = 2 * ratio * (1 + 0.6F * unlike * explained / (explained + left));
            vfloat error = 0.2F * left / curvature + 1e-3F + unlike * unlike * blur * blur;
            vfloat trust = vmax(1 - 2 * unlike, vsplat(0));
            vfloat weight = trust * trust * trust / (error * (area * area));
            for (int i = 0; i < MIN(LANES, self->info.width - x); i++) {
                *out++ = weight[i];
                *out++ = weight[i] * blur[i] * area;
            }
        }
    }
}

static void add(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++) {
        const float *a = (const float *)self->inputs[0]->row[y];
        const float *b = (const float *)self->inputs[1]->row[y];
        for (size_t i = 0; i < row_samples(&self->info); i++)
            ((float *)self->row[y])[i] = a[i] + b[i];
    }
}

const struct blur_kernels PER_ISA(blur_kernels) = { compare, multiply, vote, add };
