#include "feature/descriptors.h"
#include "base/simd_math.h"
#include "feature/descriptor_kernels.h"

ALWAYS_INLINE float to_byte(float value)
{
    return (float)(int)(MIN(MAX(value, 0), UINT8_MAX) + 0.5F);
}

/* Roots of shares, so that Euclidean distance is Hellinger's. */
static void put_roots(float *out, const float *counts, int bins)
{
    float total = 1e-30F;
    for (int i = 0; i < bins; i++)
        total += counts[i];
    for (int i = 0; i < bins; i++)
        out[i] = to_byte(UINT8_MAX * sqrtf(counts[i] / total));
}

static void normalize(float *out, const struct patch *patch, int side)
{
    vfloat sum = { 0 }, squares = { 0 };
    float pivot = patch->rows[side / 2][side / 2];
    for (int j = 0; j < side; j++) {
        for (int i = 0; i < side; i += LANES) {
            vfloat v = vselect(LANE_INDEX < side - i, vload(patch->rows[j] + i) - pivot, vsplat(0));
            sum += v, squares += v * v;
        }
    }
    double mean = vsum(sum) / (side * side), variance = vsum(squares) / (side * side) - mean * mean;
    float gain = variance > 0 ? (float)(32 / sqrt(variance)) : 0;
    for (int j = 0; j < side; j++)
        for (int i = 0; i < side; i++)
            out[j * side + i] = to_byte(128 + gain * (patch->rows[j][i] - pivot - (float)mean));
}

/* A sample is shared between the two bins whose centres are nearest. */
static void histogram(float *out, const struct patch *patch, const struct polar_bins *polar,
                      int bins)
{
    enum { TALLIES = 4 }; /* so that like neighbours do not wait for each other */
    float tallies[MAX_HISTOGRAM_BINS][TALLIES][2], counts[MAX_HISTOGRAM_BINS + 1] = { 0 };
    memset(tallies, 0, bins * sizeof *tallies);
    for (int j = 0; j < FIELD; j++) {
        for (int i = 0; i < FIELD; i += LANES) {
            vfloat place =
                vclamp(vload(patch->rows[j] + i) * (float)bins - 0.5F, 0, (float)(bins - 1));
            vint bin = vtruncate(place);
            vfloat weight = -vto_float(vload_u8(polar->of[j] + i) < RINGS * SECTORS);
            vfloat upper = weight * (place - vto_float(bin)), lower = weight - upper;
            UNROLLED_FOR (int k = 0; k < LANES; k++) {
                tallies[bin[k]][k % TALLIES][0] += lower[k];
                tallies[bin[k]][k % TALLIES][1] += upper[k];
            }
        }
    }
    for (int bin = 0; bin < bins; bin++)
        for (int k = 0; k < 2 * TALLIES; k++)
            counts[bin + k % 2] += tallies[bin][k / 2][k % 2];
    put_roots(out, counts, bins);
}

ALWAYS_INLINE vfloat tent(vfloat distance)
{
    return vmax(1 - vabs(distance), vsplat(0));
}

/* Each gradient is shared between the nearest directions and cells. */
static void pool_gradients(float cells[HOG_CELLS][HOG_CELLS][HOG_BINS], const struct patch *patch)
{
    enum { CELL = FIELD / HOG_CELLS };
    vfloat totals[HOG_CELLS][HOG_CELLS][HOG_BINS] = { 0 };
    for (int i = 0; i < FIELD; i += LANES) {
        vfloat columns[HOG_CELLS + 2][HOG_BINS] = { 0 };
        for (int j = 0; j < FIELD; j++) {
            const float *at = patch->rows[j + 1] + i + 1;
            vfloat right = vload(at + 1) - vload(at - 1);
            vfloat up = vload(patch->rows[j] + i + 1) - vload(patch->rows[j + 2] + i + 1);
            vfloat size = vsqrt(right * right + up * up);
            vfloat place = vatan2(up, right) * (float)(HOG_BINS / M_PI);
            place = vselect(place < 0, place + HOG_BINS, place);
            int cell = (j + CELL / 2) / CELL;
            float lower = ((float)((j + CELL / 2) % CELL) + 0.5F) / CELL;
            UNROLLED_FOR (int k = 0; k < HOG_BINS; k++) {
                vfloat share = size * tent(k ? place - (float)k : vmin(place, HOG_BINS - place));
                columns[cell][k] += share * (1 - lower);
                columns[cell + 1][k] += share * lower;
            }
        }
        for (int x = 0; x < HOG_CELLS; x++) {
            vfloat weight = tent((vto_float(LANE_INDEX + i) + 0.5F) / CELL - 0.5F - (float)x);
            for (int y = 0; y < HOG_CELLS; y++)
                for (int k = 0; k < HOG_BINS; k++)
                    totals[y][x][k] += weight * columns[y + 1][k];
        }
    }
    for (int y = 0; y < HOG_CELLS; y++)
        for (int x = 0; x < HOG_CELLS; x++)
            for (int k = 0; k < HOG_BINS; k++)
                cells[y][x][k] = (float)vsum(totals[y][x][k]);
}

static float length_of(const float *values, int count)
{
    vquad squares = { 0 }, quad;
    for (int i = 0; i < count; i += 4) {
        memcpy(&quad, values + i, sizeof quad);
        squares += quad * quad;
    }
    return sqrtf(squares[0] + squares[1] + squares[2] + squares[3]) + 1e-30F;
}

/* Dalal and Triggs's overlapping blocks of 2x2 cells: normalised, capped and normalised again. */
static void hog(float *out, const struct patch *patch)
{
    enum { BLOCK = 4 * HOG_BINS };
    float cells[HOG_CELLS][HOG_CELLS][HOG_BINS];
    pool_gradients(cells, patch);
    for (int y = 0; y + 1 < HOG_CELLS; y++) {
        for (int x = 0; x + 1 < HOG_CELLS; x++, out += BLOCK) {
            memcpy(out, cells[y] + x, sizeof(float) * BLOCK / 2);
            memcpy(out + BLOCK / 2, cells[y + 1] + x, sizeof(float) * BLOCK / 2);
            float cap = 0.2F * length_of(out, BLOCK);
            for (int i = 0; i < BLOCK; i++)
                out[i] = MIN(out[i], cap);
            float gain = UINT8_MAX / length_of(out, BLOCK);
            for (int i = 0; i < BLOCK; i++)
                out[i] = to_byte(out[i] * gain);
        }
    }
}

/* Belongie, Malik and Puzicha's count of edge points by distance and bearing. An edge point is a
 * crest of the gradient's size; it counts in full from 30% of the strongest, and not below 10%. */
static void shape_context(float *out, const struct patch *patch, const struct polar_bins *polar)
{
    enum { SIDE = FIELD + 2 };
    float right[SIDE][PATCH_STRIDE], down[SIDE][PATCH_STRIDE], size[SIDE][PATCH_STRIDE];
    float strongest[LANES] = { 0 }, counts[RINGS * SECTORS + 1] = { 0 }, top = 1e-30F;
    for (int j = 0; j < SIDE; j++) {
        for (int i = 0; i < SIDE; i += LANES) {
            vfloat x = vload(patch->rows[j + 1] + i + 2) - vload(patch->rows[j + 1] + i);
            vfloat y = vload(patch->rows[j + 2] + i + 1) - vload(patch->rows[j] + i + 1);
            vfloat length = vselect(LANE_INDEX < SIDE - i, vsqrt(x * x + y * y), vsplat(0));
            vstore(right[j] + i, x), vstore(down[j] + i, y), vstore(size[j] + i, length);
            vstore(strongest, vmax(length, vload(strongest)));
        }
    }
    for (int i = 0; i < LANES; i++)
        top = MAX(top, strongest[i]);
    for (int j = 1; j <= FIELD; j++) {
        for (int i = 1; i <= FIELD; i += LANES) {
            vfloat x = vload(right[j] + i), y = vload(down[j] + i), here = vload(size[j] + i);
            vfloat major = vmax(vabs(x), vabs(y)), slant = vmin(vabs(x), vabs(y)) / major;
            vint crest = here > 0.1F * top;
            UNROLLED_FOR (int way = -1; way <= 1; way += 2) {
                const float *row = size[j + way] + i;
                vint falling = x * y > 0;
                vfloat beside =
                    vselect(falling, vload(size[j] + i + way), vload(size[j] + i - way));
                vfloat straight = vselect(vabs(x) > vabs(y), beside, vload(row));
                vfloat diagonal = vselect(falling, vload(row + way), vload(row - way));
                crest &= here * 1.001F >= straight + slant * (diagonal - straight);
            }
            vfloat weight = vmin(here * (5 / top) - 0.5F, vsplat(1));
            for (unsigned lanes = vmask_bits(crest); lanes; lanes &= lanes - 1)
                counts[polar->of[j - 1][i - 1 + __builtin_ctz(lanes)]] +=
                    weight[__builtin_ctz(lanes)];
        }
    }
    put_roots(out, counts, RINGS * SECTORS);
}

const struct descriptor_kernels PER_ISA(descriptor_kernels) = { normalize, histogram, hog,
                                                                shape_context };
