#include "feature/sift_tile.h"

#include "base/simd.h"

enum { MAX_RADIUS = 10, BATCH = 4, BORDER = 5 };
enum { PAD = 64 }; /* around each level: its margin, and what whole vectors and batches add */

/* What a sharp photograph is taken to have already. */
#define CAMERA_SIGMA 0.3F

/* Of the blur that makes each level from the one before: a little over three sigmas. */
static const int radii[SIFT_LEVELS] = { 5, 4, 5, 6, 8, 10 };
/* Descriptors reach furthest, on level 3; each level before it must also feed the next. */
static const int margins[SIFT_LEVELS] = { 48, 44, 39, 33, SIFT_DRIFT + 11, SIFT_DRIFT + 1 };

/* Weights at the distances first, first + 1, ... for a kernel that is mirrored about 0. */
static void gaussian_half(float *weights, int count, float first, float sigma)
{
    float total = 0;
    for (int i = 0; i < count; i++) {
        float distance = first + (float)i;
        weights[i] = expf(-0.5F * distance * distance / (sigma * sigma));
        total += distance > 0 ? 2 * weights[i] : weights[i];
    }
    for (int i = 0; i < count; i++)
        weights[i] /= total;
}

/* Down a batch of rows first, so that each input vector is loaded once for all of them. */
ALWAYS_INLINE void blur_rows(float *out, const float *in, ptrdiff_t stride, int from, int to,
                             float *lines, const float *weights, int radius)
{
    vfloat w[MAX_RADIUS + 1];
    UNROLLED_FOR (int i = 0; i <= radius; i++)
        w[i] = vsplat(weights[i]);
    for (int x = from - round_up(radius, LANES); x < to + radius; x += LANES) {
        vfloat sums[BATCH] = { 0 };
        const float *at = in + x - radius * stride;
        _Pragma("GCC unroll 24") for (int y = -radius; y < BATCH + radius; y++, at += stride)
        {
            vfloat v = vload(at);
            UNROLLED_FOR (int k = 0; k < BATCH; k++)
                if (abs(y - k) <= radius)
                    sums[k] += w[abs(y - k)] * v;
        }
        UNROLLED_FOR (int k = 0; k < BATCH; k++)
            vstore(lines + k * stride + x, sums[k]);
    }
    for (int k = 0; k < BATCH; k++, lines += stride, out += stride)
        for (int x = from; x < to; x += LANES) {
            vfloat sum = w[0] * vload(lines + x);
            UNROLLED_FOR (int i = 1; i <= radius; i++)
                sum += w[i] * (vload(lines + x - i) + vload(lines + x + i));
            vstore(out + x, sum);
        }
}

ALWAYS_INLINE void blur_level(const struct sift_tile *tile, const float *in, float sigma,
                              float *lines, int level)
{
    float weights[MAX_RADIUS + 1];
    int margin = margins[level];
    gaussian_half(weights, radii[level] + 1, 0, sigma);
    for (int y = -margin; y < tile->height + margin; y += BATCH)
        blur_rows(tile->levels[level] + y * tile->stride, in + y * tile->stride, tile->stride,
                  -round_up(margin, LANES), tile->width + margin, lines, weights, radii[level]);
}

/* Mirroring commutes with the blurs, so after this no step needs to know of the border. */
static void copy_mirrored(float *out, ptrdiff_t stride, const struct gray_plane *in, int left,
                          int top, int width, int height, int margin)
{
    for (int y = -margin; y < height + margin; y++)
        edge_copy(out + y * stride - margin,
                  in->pixels + edge_index(EDGE_MIRROR, top + y, in->height) * in->stride,
                  left - margin, left + width + margin, in->width, sizeof(float), EDGE_MIRROR);
}

/* One Gaussian both interpolates and blurs, on a pixel and halfway to the next. */
ALWAYS_INLINE void double_run(float *restrict on, float *restrict between, ptrdiff_t out_step,
                              const float *restrict in, ptrdiff_t step, int count, const float a[3],
                              const float b[3])
{
    float a0 = a[0], a1 = a[1], a2 = a[2], b0 = b[0], b1 = b[1], b2 = b[2];
    for (ptrdiff_t x = 0; x < count; x++) {
        const float *p = in + x;
        on[x * out_step] =
            a0 * p[0] + a1 * (p[-step] + p[step]) + a2 * (p[-2 * step] + p[2 * step]);
        between[x * out_step] = b0 * (p[0] + p[step]) + b1 * (p[-step] + p[2 * step]) +
                                b2 * (p[-2 * step] + p[3 * step]);
    }
}

static void start_doubled(const struct sift_tile *tile)
{
    int margin = margins[0] / 2, width = divide_up(tile->width, 2);
    int height = divide_up(tile->height, 2);
    ptrdiff_t stride = tile->stride;
    float *small = tile->levels[1], *wide = tile->levels[2], on[3], between[3];
    float sigma = sqrtf(SIFT_SIGMA * SIFT_SIGMA / 4 - CAMERA_SIGMA * CAMERA_SIGMA);
    gaussian_half(on, 3, 0, sigma);
    gaussian_half(between, 3, 0.5F, sigma);
    copy_mirrored(small, stride, &tile->octave->input, tile->left / 2, tile->top / 2, width, height,
                  margin + 3);
    for (int y = -margin - 3; y < height + margin + 3; y++) {
        float *out = wide + y * stride - 2 * margin;
        double_run(out, out + 1, 2, small + y * stride - margin, 1, width + 2 * margin, on,
                   between);
    }
    for (int y = -margin; y < height + margin; y++) {
        float *out = tile->levels[0] + 2 * (y * stride - margin);
        double_run(out, out + stride, 1, wide + y * stride - 2 * margin, stride,
                   2 * (width + 2 * margin), on, between);
    }
}

static void build_levels(const struct sift_tile *tile, float *lines)
{
    const struct sift_octave *octave = tile->octave;
    bool sharp = octave->start == START_PICTURE;
    if (octave->start == START_DOUBLED)
        start_doubled(tile);
    else
        copy_mirrored(tile->levels[sharp], tile->stride, &octave->input, tile->left, tile->top,
                      tile->width, tile->height, margins[0] + sharp * radii[0]);
    if (sharp)
        blur_level(tile, tile->levels[1],
                   sqrtf(SIFT_SIGMA * SIFT_SIGMA - CAMERA_SIGMA * CAMERA_SIGMA), lines, 0);
    float growth = sqrtf(1 - exp2f(-2.0F / SIFT_STEPS));
    UNROLLED_FOR (int level = 1; level < SIFT_LEVELS; level++)
        blur_level(tile, tile->levels[level - 1],
                   SIFT_SIGMA * exp2f((float)level / SIFT_STEPS) * growth, lines, level);
}

static void pass_on(const struct sift_tile *tile)
{
    const struct gray_plane *next = &tile->octave->next;
    for (int y = 0; next->pixels && y < tile->height; y += 2) {
        const float *in = tile->levels[SIFT_STEPS] + y * tile->stride;
        float *out = next->pixels + (tile->top + y) / 2 * next->stride + tile->left / 2;
        for (ptrdiff_t x = 0; x < divide_up(tile->width, 2); x++)
            out[x] = in[2 * x];
    }
}

/* Which lanes of `value` lie beyond all nine neighbours in another level of differences. */
ALWAYS_INLINE vint beyond_level(const struct sift_tile *tile, int level, ptrdiff_t at, vfloat value)
{
    vfloat high = vsplat(-INFINITY), low = vsplat(INFINITY);
    UNROLLED_FOR (int i = 0; i < 9; i++) {
        ptrdiff_t near = at + (i / 3 - 1) * tile->stride + i % 3 - 1;
        vfloat v = vload(tile->levels[level + 1] + near) - vload(tile->levels[level] + near);
        high = vmax(high, v);
        low = vmin(low, v);
    }
    return ((value > high) & (value > 0)) | ((value < low) & (value < 0));
}

/* Of two equal neighbours the first counts, so that a symmetric blob is found once. */
static void search_row(struct sift_tile *tile, int level, int y, float *const rows[3], int from,
                       int to)
{
    vfloat least = vsplat(0.7F * tile->octave->threshold);
    const float *above = rows[0], *middle = rows[1], *below = rows[2];
    for (int x = from; x < to; x += LANES) {
        vfloat value = vload(middle + x);
        vfloat a = vload(above + x - 1), b = vload(above + x), c = vload(above + x + 1);
        vfloat d = vload(middle + x - 1), e = vload(middle + x + 1);
        vfloat f = vload(below + x - 1), g = vload(below + x), h = vload(below + x + 1);
        vint peak = (value > vmax(vmax(vmax(a, b), vmax(c, d)), least)) &
                    (value >= vmax(vmax(e, f), vmax(g, h)));
        vint pit = (value < vmin(vmin(vmin(a, b), vmin(c, d)), -least)) &
                   (value <= vmin(vmin(e, f), vmin(g, h)));
        if (!vmask_bits(peak | pit))
            continue;
        ptrdiff_t at = y * tile->stride + x;
        vint found = (peak | pit) & (LANE_INDEX < to - x) &
                     beyond_level(tile, level - 1, at, value) &
                     beyond_level(tile, level + 1, at, value);
        for (unsigned bits = vmask_bits(found); bits; bits &= bits - 1)
            sift_consider(tile, x + __builtin_ctz(bits), y, level);
    }
}

static void search_levels(struct sift_tile *tile, float *lines)
{
    const struct sift_octave *octave = tile->octave;
    int left = MAX(0, BORDER - tile->left), top = MAX(0, BORDER - tile->top);
    int right = MIN(tile->width, octave->width - BORDER - tile->left);
    int bottom = MIN(tile->height, octave->height - BORDER - tile->top);
    for (int y = top - 1; y <= bottom; y++)
        for (int level = 1; level <= SIFT_STEPS; level++) {
            float *rows[3];
            for (int i = 0; i < 3; i++)
                rows[i] = lines + (3 * (level - 1) + (y + 2 + i) % 3) * tile->stride;
            const float *fine = tile->levels[level] + y * tile->stride;
            const float *coarse = tile->levels[level + 1] + y * tile->stride;
            for (int x = -LANES; x <= right; x += LANES)
                vstore(rows[2] + x, vload(coarse + x) - vload(fine + x));
            if (y > top)
                search_row(tile, level, y - 1, rows, left, right);
        }
}

/* Lanes past a margin hold leftovers, which reach no result. */
void PER_ISA(sift_search_tile)(struct sift_tile *tile)
{
    enum { LINES = 3 * SIFT_STEPS };
    tile->stride =
        (round_up(tile->width, MAX_LANES) + 2 * PAD) | MAX_LANES; /* spreads cache sets */
    size_t rows = LINES + 1;
    for (int level = 0; level < SIFT_LEVELS; level++)
        rows += tile->height + 2 * (margins[level] + PAD / 4);
    float *memory = buffer_alloc(rows * tile->stride * sizeof(float));
    float *at = memory + PAD + LINES * tile->stride;
    for (int level = 0; level < SIFT_LEVELS; level++) {
        int above = margins[level] + PAD / 4;
        tile->margins[level] = margins[level];
        tile->levels[level] = at + above * tile->stride;
        at += (tile->height + 2 * above) * tile->stride;
    }
    build_levels(tile, memory + PAD);
    pass_on(tile);
    search_levels(tile, memory + PAD);
    buffer_free(memory);
}
