/* Groups go through cosines across each patch and Haar's transform across the group, are shrunk,
 * and are added back where they came from. Each four lanes work on a group of their own. */
#include "filter/cosine8.h"
#include "filter/sparse_tile.h"

#define HARD_THRESHOLD 2.7F /* deviations */

/* Kaiser's window with beta 2: a patch is least sure of its border. */
static const float taper[PATCH] = { 0.4387F, 0.6813F, 0.8768F, 0.9858F,
                                    0.9858F, 0.8768F, 0.6813F, 0.4387F };

typedef vfloat group_spectra[GROUP][PATCH_VECTORS];

static void transform_groups(group_spectra out, const float *plane, const uint16_t *const *groups)
{
    for (int k = 0; k < GROUP; k++) {
        const float *at[PATCHES_AT_ONCE];
        UNROLLED_FOR (int p = 0; p < PATCHES_AT_ONCE; p++)
            at[p] = plane + groups[p][k];
        cosine8_patches(out[k], at, TILE_STRIDE);
    }
}

/* Sums and differences in place, unscaled. Each step is its own inverse but for a factor of 2. */
ALWAYS_INLINE void haar_step(vfloat v[GROUP], int span)
{
    UNROLLED_FOR (int k = 0; k < GROUP; k += 2 * span) {
        vfloat first = v[k];
        v[k] = first + v[k + span];
        v[k + span] = first - v[k + span];
    }
}

/* The variance that noise of variance 1 has in coefficient k. */
ALWAYS_INLINE float haar_gain(int k)
{
    return (float)(k ? 2 * (k & -k) : GROUP);
}

ALWAYS_INLINE void haar_load(vfloat v[GROUP], group_spectra spectra, int i)
{
    UNROLLED_FOR (int k = 0; k < GROUP; k++)
        v[k] = spectra[k][i];
    haar_step(v, 1);
    haar_step(v, 2);
    haar_step(v, 4);
    haar_step(v, 8);
}

ALWAYS_INLINE void haar_store(group_spectra spectra, int i, vfloat v[GROUP])
{
    haar_step(v, 8);
    haar_step(v, 4);
    haar_step(v, 2);
    haar_step(v, 1);
    UNROLLED_FOR (int k = 0; k < GROUP; k++)
        spectra[k][i] = v[k];
}

/* Lanes that hold a group's mean, which is always kept, if vector i is of the Haar sums. */
ALWAYS_INLINE vint is_mean(int i)
{
    return LANE_INDEX % 4 + i == 0;
}

/* These two return the variance of the noise that is left, spread over each group's lanes. */
static vfloat drop_small(group_spectra spectra)
{
    vint kept = { 0 };
    for (int i = 0; i < PATCH_VECTORS; i++) {
        vfloat v[GROUP];
        haar_load(v, spectra, i);
        UNROLLED_FOR (int k = 0; k < GROUP; k++) {
            vint large = vabs(v[k]) > HARD_THRESHOLD * sqrtf(haar_gain(k));
            if (k == 0)
                large |= is_mean(i);
            kept -= large;
            v[k] = (vfloat)((vint)(v[k] * (1 / haar_gain(k))) & large);
        }
        haar_store(spectra, i, v);
    }
    return vto_float(kept);
}

static vfloat shrink_by_pilot(group_spectra spectra, group_spectra pilot)
{
    vfloat kept = { 0 };
    for (int i = 0; i < PATCH_VECTORS; i++) {
        vfloat v[GROUP];
        haar_load(v, pilot, i);
        UNROLLED_FOR (int k = 0; k < GROUP; k++) {
            vfloat power = v[k] * v[k], gain = power / (power + haar_gain(k));
            if (k == 0)
                gain = vselect(is_mean(i), vsplat(1), gain);
            kept += gain * gain;
            pilot[k][i] = gain * (1 / haar_gain(k));
        }
    }
    for (int i = 0; i < PATCH_VECTORS; i++) {
        vfloat v[GROUP];
        haar_load(v, spectra, i);
        UNROLLED_FOR (int k = 0; k < GROUP; k++)
            v[k] *= pilot[k][i];
        haar_store(spectra, i, v);
    }
    return kept;
}

/* One patch after another, since those of different groups may overlap. */
ALWAYS_INLINE void add_quads(float *const *corners, int offset, vfloat v)
{
    union {
        vfloat whole;
        vquad quads[PATCHES_AT_ONCE];
    } parts = { v };
    UNROLLED_FOR (int p = 0; p < PATCHES_AT_ONCE; p++) {
        vquad sum;
        float *to = corners[p] + offset;
        memcpy(&sum, to, sizeof sum);
        sum += parts.quads[p];
        memcpy(to, &sum, sizeof sum);
    }
}

static void add_groups(float *plane, const uint16_t *const *groups, group_spectra spectra,
                       vfloat weights)
{
    vfloat tapered[2][PATCH];
    for (int half = 0; half < 2; half++) {
        vfloat across;
        UNROLLED_FOR (int i = 0; i < LANES; i++)
            across[i] = taper[4 * half + i % 4];
        UNROLLED_FOR (int y = 0; y < PATCH; y++)
            tapered[half][y] = weights * across * taper[y];
    }
    for (int k = 0; k < GROUP; k++) {
        float *corners[PATCHES_AT_ONCE];
        UNROLLED_FOR (int p = 0; p < PATCHES_AT_ONCE; p++)
            corners[p] = plane + groups[p][k];
        cosine8_inverse(spectra[k]);
        cosine8_inverse(spectra[k] + 8);
        UNROLLED_FOR (int half = 0; half < 2; half++) {
            vfloat v[8];
            UNROLLED_FOR (int i = 0; i < 8; i++)
                v[i] = spectra[k][i / 4 * 8 + 4 * half + i % 4];
            vtranspose_quads(v);
            vtranspose_quads(v + 4);
            cosine8_inverse(v);
            UNROLLED_FOR (int y = 0; y < PATCH; y++)
                add_quads(corners, y * TILE_STRIDE + 4 * half, v[y] * tapered[half][y]);
        }
    }
}

/* A group counts for more the less noise its first channel keeps. */
static void filter_groups(const struct sparse_tile *tile, int first, int count)
{
    const uint16_t *groups[PATCHES_AT_ONCE];
    group_spectra spectra, pilot;
    vfloat weights = { 0 };
    for (int p = 0; p < PATCHES_AT_ONCE; p++)
        groups[p] = tile->groups[first + MIN(p, count - 1)];
    for (int c = 0; c < tile->pass->channels; c++) {
        transform_groups(spectra, tile->noisy + c * tile->plane, groups);
        if (tile->pilot)
            transform_groups(pilot, tile->pilot + c * tile->plane, groups);
        vfloat kept = tile->pilot ? shrink_by_pilot(spectra, pilot) : drop_small(spectra);
        if (c == 0) {
            kept += SHUFFLE_QUADS(kept, kept, 1, 0, 3, 2);
            kept += SHUFFLE_QUADS(kept, kept, 2, 3, 0, 1);
            weights = vselect(LANE_INDEX / 4 < count, 1 / kept, vsplat(0));
        }
        add_groups(tile->sums + c * tile->plane, groups, spectra, weights);
    }
    for (int p = 0; p < count; p++)
        for (int k = 0; k < GROUP; k++)
            tile->weights[groups[p][k]] += weights[4 * p];
}

static void load_tile(float *planes, const struct sparse_tile *tile, const struct source *from)
{
    const struct sparse_pass *pass = tile->pass;
    for (int y = 0; y < tile->height; y++) {
        const float *row = (const float *)source_edge_row(from, tile->top + y, EDGE_MIRROR);
        for (size_t c = 0; c < (size_t)pass->channels; c++)
            edge_copy(planes + c * tile->plane + (size_t)y * TILE_STRIDE, row + c * pass->width,
                      tile->left, tile->left + TILE_STRIDE, pass->width, sizeof(float),
                      EDGE_MIRROR);
    }
    planes[(size_t)tile->height * TILE_STRIDE] = 0; /* the last pair's second half */
}

/* Row y of the weights, with each spread over its patch as the sums were. */
static void spread_weights(float *out, const struct sparse_tile *tile, int y)
{
    float padded[PATCH + TILE_STRIDE] = { 0 }, *row = padded + PATCH;
    for (int x = 0; x < TILE_STRIDE; x += LANES) {
        vfloat sum = { 0 };
        for (int k = 0; k < PATCH && k <= y; k++)
            sum += vload(tile->weights + ((y - k) * TILE_STRIDE + x)) * taper[k];
        vstore(row + x, sum);
    }
    for (int x = 0; x < TILE_STRIDE; x += LANES) {
        vfloat sum = { 0 };
        UNROLLED_FOR (int k = 0; k < PATCH; k++)
            sum += vload(row + x - k) * taper[k];
        vstore(out + x, sum);
    }
}

static void add_tile(float *band, const struct sparse_tile *tile)
{
    const struct sparse_pass *pass = tile->pass;
    int begin = MAX(0, -tile->left), end = MIN(tile->width, pass->width - tile->left);
    for (int y = MAX(0, -tile->top); y < MIN(tile->height, pass->height - tile->top); y++) {
        float weights[TILE_STRIDE];
        spread_weights(weights, tile, y);
        for (size_t c = 0; c <= (size_t)pass->channels; c++) {
            const float *from = c < (size_t)pass->channels
                                    ? tile->sums + c * tile->plane + (size_t)y * TILE_STRIDE
                                    : weights;
            float *to = band + ((size_t)y * (pass->channels + 1) + c) * pass->width;
            for (int x = begin; x < end; x++)
                to[tile->left + x] += from[x];
        }
    }
}

void PER_ISA(sparse_filter_band)(const struct source *self, struct span rows)
{
    const struct sparse_pass *pass = self->state;
    int all_columns = reference_count(pass, pass->width);
    int most_columns = divide_up(all_columns, divide_up(all_columns, TILE_PATCHES));
    struct sparse_tile tile = { .pass = pass, .top = sparse_band_top(pass, rows.begin) };
    tile.rows =
        MIN(pass->patch_rows, reference_count(pass, pass->height) - rows.begin * pass->patch_rows);
    tile.height = tile.rows * PATCH_STEP + TILE_BORDER;
    tile.plane = (size_t)(tile.height + 1) * TILE_STRIDE;
    size_t bytes = tile.plane * sizeof(float);
    tile.noisy = scratch_alloc(pass->channels * bytes);
    tile.pilot = self->input_count > 1 ? scratch_alloc(pass->channels * bytes) : NULL;
    tile.sums = scratch_alloc((pass->channels + 1) * bytes);
    tile.weights = tile.sums + pass->channels * tile.plane;
    tile.pairs = (int32_t *)scratch_zeros(bytes);
    tile.energies = scratch_alloc(bytes);
    tile.products = scratch_alloc(MATCH_PRODUCTS * sizeof *tile.products);
    tile.groups = scratch_alloc((size_t)tile.rows * TILE_PATCHES * sizeof *tile.groups);
    memset(self->row[rows.begin], 0, row_bytes(&self->info));
    for (int column = 0; column < all_columns; column += most_columns) {
        tile.columns = MIN(most_columns, all_columns - column);
        tile.left = column * PATCH_STEP - pass->overhang - REACH;
        tile.width = tile.columns * PATCH_STEP + TILE_BORDER;
        load_tile(tile.noisy, &tile, self->inputs[0]);
        if (tile.pilot)
            load_tile(tile.pilot, &tile, self->inputs[1]);
        PER_ISA(sparse_match)(&tile);
        memset(tile.sums, 0, (pass->channels + 1) * bytes);
        for (int first = 0, count = tile.rows * tile.columns; first < count;
             first += PATCHES_AT_ONCE)
            filter_groups(&tile, first, MIN(PATCHES_AT_ONCE, count - first));
        add_tile((float *)self->row[rows.begin], &tile);
    }
}
