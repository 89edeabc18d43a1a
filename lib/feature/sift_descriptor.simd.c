/* Each point's surroundings are first resampled to one small grid, so that the cost does not
 * depend on the scale and every spatial weight is a constant. */
#include "feature/sift_descriptor.h"

#include "base/simd_math.h"
#include "feature/gray_plane_sample.h"

enum { SIDE = 16, GRADIENTS = SIDE - 1, CELLS = 4, DIRECTIONS = 8, ANGLE_BINS = 36 };

/* Between the samples, so the last column is not used. Directions are in turns, from 0 to 1. */
struct gradients {
    float size[GRADIENTS][SIDE], direction[GRADIENTS][SIDE];
};

ALWAYS_INLINE vfloat direction_of(vfloat x, vfloat y)
{
    vfloat turns = vatan2(y, x) * (float)(M_1_PI / 2);
    return vclamp(vselect(turns < 0, 1 + turns, turns), 0, 1);
}

/* The grid's x axis steps by (step_x, step_y) in the plane. */
static void measure_gradients(struct gradients *out, const struct gray_plane *plane, float x,
                              float y, float step_x, float step_y)
{
    float patch[SIDE * SIDE + 1];
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column += LANES) {
            vfloat u = vto_float(LANE_INDEX + column) - GRADIENTS / 2.0F;
            float v = (float)row - GRADIENTS / 2.0F;
            vstore(patch + row * SIDE + column, sample_bilinear(plane, x - v * step_y + u * step_x,
                                                                y + v * step_x + u * step_y));
        }
    patch[SIDE * SIDE] = 0;
    for (int row = 0; row < GRADIENTS; row++)
        for (int column = 0; column < SIDE; column += LANES) {
            const float *at = patch + row * SIDE + column;
            vfloat falling = vload(at + SIDE + 1) - vload(at);
            vfloat rising = vload(at + 1) - vload(at + SIDE);
            vfloat right = rising + falling, up = rising - falling;
            vstore(&out->size[row][column], vclamp(vsqrt(right * right + up * up), 0, 1e30F));
            vstore(&out->direction[row][column], direction_of(right, up));
        }
}

/* Votes from a Gaussian window of 1.5 scales, which is 2.5 steps of the grid. */
static void vote_for_angles(float votes[ANGLE_BINS], struct gradients *gradients)
{
    static const float window[SIDE] = { 0.0198F, 0.0561F, 0.1353F, 0.2780F, 0.4868F,
                                        0.7261F, 0.9231F, 1,       0.9231F, 0.7261F,
                                        0.4868F, 0.2780F, 0.1353F, 0.0561F, 0.0198F };
    int bin[GRADIENTS][SIDE];
    float lower[GRADIENTS][SIDE], upper[GRADIENTS][SIDE];
    for (int row = 0; row < GRADIENTS; row++)
        for (int column = 0; column < SIDE; column++) {
            float place = gradients->direction[row][column] * ANGLE_BINS;
            float weight = gradients->size[row][column] * window[row] * window[column];
            bin[row][column] = (int)place;
            upper[row][column] = weight * (place - (float)(int)place);
            lower[row][column] = weight - upper[row][column];
        }
    /* Neighbours vote alike; separate tallies keep their additions from waiting on each other. */
    float tallies[4][ANGLE_BINS + 1][2] = { 0 };
    for (int row = 0; row < GRADIENTS; row++)
        UNROLLED_FOR (int column = 0; column < GRADIENTS; column++) {
            float *tally = tallies[column % 4][bin[row][column]];
            tally[0] += lower[row][column];
            tally[1] += upper[row][column];
        }
    memset(votes, 0, ANGLE_BINS * sizeof *votes);
    for (int i = 0; i <= ANGLE_BINS; i++)
        for (int k = 0; k < 2; k++)
            votes[(i + k) % ANGLE_BINS] +=
                tallies[0][i][k] + tallies[1][i][k] + tallies[2][i][k] + tallies[3][i][k];
}

static int orientations(const struct gray_plane *plane, float x, float y, float scale,
                        float *angles)
{
    struct gradients gradients;
    measure_gradients(&gradients, plane, x, y, 0.6F * scale, 0);
    float votes[ANGLE_BINS + 6], smooth[ANGLE_BINS + 2], highest = 0;
    vote_for_angles(votes + 3, &gradients);
    memcpy(votes, votes + ANGLE_BINS, 3 * sizeof *votes);
    memcpy(votes + ANGLE_BINS + 3, votes + 3, 3 * sizeof *votes);
    for (int i = 0; i < COUNT(smooth); i++)
        smooth[i] = votes[i] + votes[i + 4] + 4 * (votes[i + 1] + votes[i + 3]) + 6 * votes[i + 2];
    for (int i = 0; i < ANGLE_BINS; i++)
        highest = MAX(highest, smooth[i]);
    float heights[MAX_SIFT_ANGLES + 1], found[MAX_SIFT_ANGLES + 1];
    int count = 0;
    for (int i = 0; i < ANGLE_BINS; i++) {
        float before = smooth[i], peak = smooth[i + 1], after = smooth[i + 2];
        if (peak < 0.8F * highest || peak <= before || peak < after)
            continue;
        float place = (float)i + 0.5F * (before - after) / (before - 2 * peak + after);
        int at = count;
        for (; at > 0 && heights[at - 1] < peak; at--) {
            heights[at] = heights[at - 1];
            found[at] = found[at - 1];
        }
        heights[at] = peak;
        found[at] = (place < 0 ? place + ANGLE_BINS : place) * (360.0F / ANGLE_BINS);
        count = MIN(count + 1, MAX_SIFT_ANGLES);
    }
    memcpy(angles, found, count * sizeof *angles);
    return count;
}

/* Cell c takes gradients 3c to 3c + 5, by a tent times a Gaussian window of two cells. */
static const float cell_weights[CELLS][6] = {
    { 0.0844F, 0.3033F, 0.5889F, 0.6673F, 0.4412F, 0.1577F },
    { 0.1335F, 0.4412F, 0.7883F, 0.8218F, 0.5000F, 0.1644F },
    { 0.1644F, 0.5000F, 0.8218F, 0.7883F, 0.4412F, 0.1335F },
    { 0.1577F, 0.4412F, 0.6673F, 0.5889F, 0.3033F, 0.0844F },
};

static void pool_cells(float *histogram, const struct gradients *gradients)
{
    float shares[GRADIENTS][DIRECTIONS][SIDE];
    for (int row = 0; row < GRADIENTS; row++)
        for (int column = 0; column < SIDE; column += LANES) {
            vfloat size = vload(&gradients->size[row][column]);
            vfloat place = vload(&gradients->direction[row][column]) * DIRECTIONS;
            UNROLLED_FOR (int k = 0; k < DIRECTIONS; k++) {
                vfloat distance = k ? vabs(place - (float)k) : vmin(place, DIRECTIONS - place);
                vstore(&shares[row][k][column], vmax(size - size * distance, vsplat(0)));
            }
        }
    for (int cell_y = 0; cell_y < CELLS; cell_y++) {
        vquad columns[SIDE][DIRECTIONS / 4];
        for (int column = 0; column < SIDE; column += LANES)
            for (int quad = 0; quad < DIRECTIONS / 4; quad++) {
                vfloat sums[4] = { 0 };
                UNROLLED_FOR (int k = 0; k < 4; k++)
                    UNROLLED_FOR (int i = 0; i < 6; i++)
                        sums[k] += cell_weights[cell_y][i] *
                                   vload(&shares[3 * cell_y + i][4 * quad + k][column]);
                vstore_transposed((float *)&columns[column][quad], DIRECTIONS, sums);
            }
        for (int cell_x = 0; cell_x < CELLS; cell_x++)
            for (int quad = 0; quad < DIRECTIONS / 4; quad++, histogram += 4) {
                vquad sum = { 0 };
                UNROLLED_FOR (int i = 0; i < 6; i++)
                    sum += cell_weights[cell_x][i] * columns[3 * cell_x + i][quad];
                memcpy(histogram, &sum, sizeof sum);
            }
    }
}

static void describe(const struct gray_plane *plane, float x, float y, float scale, float angle,
                     float *descriptor)
{
    struct gradients gradients;
    float radians = angle * (float)(M_PI / 180);
    measure_gradients(&gradients, plane, x, y, scale * cosf(radians), -scale * sinf(radians));
    pool_cells(descriptor, &gradients);
    vfloat squares = { 0 }, total = { 0 };
    for (int i = 0; i < SIFT_LENGTH; i += LANES)
        squares += vload(descriptor + i) * vload(descriptor + i);
    /* The cap keeps one hard edge, which lighting changes most, from ruling the rest. */
    vfloat cap = vsplat(0.2F * (float)sqrt(vsum(squares)));
    for (int i = 0; i < SIFT_LENGTH; i += LANES)
        total += vmin(vload(descriptor + i), cap);
    float gain = (float)(512 * 512 / (vsum(total) + 1e-30));
    for (int i = 0; i < SIFT_LENGTH; i += LANES) {
        vfloat root = vsqrt(vmin(vload(descriptor + i), cap) * gain);
        vstore(descriptor + i, vto_float(vtruncate(vclamp(root + 0.5F, 0, UINT8_MAX))));
    }
}

const struct sift_descriptor_kernels PER_ISA(sift_descriptor_kernels) = { orientations, describe };
