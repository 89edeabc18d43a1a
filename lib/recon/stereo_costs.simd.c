/* The cost of a match: the Hamming distance of census transforms (Zabih and Woodfill, 1994), which
 * no change of exposure alters, and a little for differences in slope. */
#include "base/simd_words.h"
#include "recon/stereo_volume.h"

enum { V = VECTOR_BYTES, SLOPE_LIMIT = 8, UNSEEN_COST = 12 };

static void load_byte_row(uint8_t *out, const struct flow_level *pair, int view, int y)
{
    const struct padded_plane *plane = (view ? pair->second : pair->first)[0];
    const float *in = plane_row(plane, CLAMP(y, 0, plane->height - 1));
    int width = plane->width;
    for (int x = 0; x < width; x += V) {
        vfloat values[4];
        UNROLLED_FOR (int i = 0; i < 4; i++)
            values[i] = vclamp(vload(in + x + i * LANES) * pair->gain[view] + pair->offset[view][0],
                               0, UINT8_MAX);
        vstore_u8x4(out + x, values);
    }
    memset(out - WIDEST, out[0], WIDEST);
    memset(out + width, out[width - 1], 2 * WIDEST);
}

static void describe(const struct stereo_search *search, const struct stereo_features *features,
                     int view, struct span rows)
{
    /* Each stands for four pixels, a quarter turn apart. */
    static const int arms[NIBBLES][2] = {
        { 1, 0 }, { 1, 1 }, { 2, 0 }, { 2, 1 }, { 1, 2 }, { 2, 2 }
    };
    ptrdiff_t down = features->stride;
    for (int y = rows.begin - CENSUS_REACH; y < rows.end + CENSUS_REACH; y++)
        load_byte_row(feature_row(features, GRAY_PLANE, y), &search->pair, view, y);
    int width = search->result.width;
    for (int y = rows.begin; y < rows.end; y++) {
        const uint8_t *gray = feature_row(features, GRAY_PLANE, y);
        for (int i = 0; i < NIBBLES; i++) {
            uint8_t *out = feature_row(features, CENSUS_PLANE + i, y);
            ptrdiff_t arm = arms[i][0] + arms[i][1] * down, turned = arms[i][0] * down - arms[i][1];
            for (int x = 0; x < width; x += V) {
                const uint8_t *at = gray + x;
                vu8 center = vload_bytes(at);
                vstore_bytes(out + x, ((vu8)(vload_bytes(at + arm) < center) & 1) |
                                          ((vu8)(vload_bytes(at - arm) < center) & 2) |
                                          ((vu8)(vload_bytes(at + turned) < center) & 4) |
                                          ((vu8)(vload_bytes(at - turned) < center) & 8));
            }
        }
        uint8_t *slope = feature_row(features, SLOPE_PLANE, y);
        for (int x = 0; x < width; x += V) {
            vu8 before = vload_bytes(gray + x - 1), after = vload_bytes(gray + x + 1);
            vstore_bytes(slope + x,
                         vsubtract_held(vadd_held(vsplat_u8(128), vsubtract_held(after, before)),
                                        vsubtract_held(before, after)));
        }
    }
}

/* A mask of the lanes from x on that lie outside a row. */
ALWAYS_INLINE vu8 outside_row(int x, int width)
{
    vu8 lanes = (vu8)(LANE_INDEX * 0x04040404 + 0x03020100);
    return (vu8)(lanes < vsplat_u8(CLAMP(-x, 0, V))) |
           (vu8)(lanes >= vsplat_u8(CLAMP(width - x, 0, V)));
}

/* A run of pixels at every disparity. */
static void measure_run(uint8_t *out, ptrdiff_t step, const struct stereo_tile *tile, int x, int y)
{
    const struct stereo_search *search = tile->search;
    const uint8_t *left = feature_row(&tile->views[0], 0, y) + x,
                  *right = feature_row(&tile->views[1], 0, y);
    ptrdiff_t plane = tile->views[0].plane;
    int width = search->result.width, first = x - search->low;
    vu8 own[FEATURE_PLANES], beyond = outside_row(x, width);
    UNROLLED_FOR (int i = SLOPE_PLANE; i < FEATURE_PLANES; i++)
        own[i] = vload_bytes(left + i * plane);
    for (int there = first, end = first - search->count; there > end; there--, out += step) {
        if (there <= -V || there >= width || x >= width) {
            vstore_bytes(out, vsplat_u8(UNSEEN_COST));
            continue;
        }
        const uint8_t *at = right + there;
        vu8 cost = vmin_u8(vdistance_u8(own[SLOPE_PLANE], vload_bytes(at + SLOPE_PLANE * plane)),
                           vsplat_u8(SLOPE_LIMIT));
        UNROLLED_FOR (int i = CENSUS_PLANE; i < FEATURE_PLANES; i++)
            cost += vcount_nibble_bits(own[i] ^ vload_bytes(at + i * plane));
        if (there < 0 || MAX(there, x) + V > width)
            cost = vselect_u8(outside_row(there, width) | beyond, vsplat_u8(UNSEEN_COST), cost);
        vstore_bytes(out, cost);
    }
}

/* `gain` times the mean of a block's side. `out` may be the first tap. */
static void average_run(uint8_t *out, const uint8_t *in, ptrdiff_t next_disparity,
                        ptrdiff_t next_tap, const struct stereo_search *search, int gain)
{
    int taps = 2 * search->radius + 1;
    uint16_t scale = (uint16_t)(256 * gain / taps);
    for (int d = search->count; d > 0; d--, in += next_disparity, out += V) {
        vu16 even = { 0 }, odd = { 0 };
        for (int k = 0; k < taps; k++) {
            vu16 costs = (vu16)vload_bytes(in + k * next_tap);
            even += costs & UINT8_MAX;
            odd += costs >> 8;
        }
        vstore_bytes(out, (vu8)(even * scale >> 8 | (odd * scale & 0xFF00)));
    }
}

static void measure(const struct stereo_tile *tile)
{
    const struct stereo_search *search = tile->search;
    int radius = search->radius, count = search->count;
    ptrdiff_t stride = tile->width + 2 * V;
    uint8_t *raw = tile->work + V, *row = tile->costs;
    for (int y = tile->reached.begin - radius; y < tile->reached.end + radius;
         y++, row += tile->row_bytes) {
        for (int x = 0; x < tile->width; x += V)
            measure_run(radius ? raw + x : row + x * count, radius ? stride : V, tile,
                        tile->left + x, y);
        if (!radius)
            continue;
        for (uint8_t *at = raw; at < raw + count * stride; at += stride) {
            vstore_bytes(at - V, vsplat_u8(at[0]));
            vstore_bytes(at + tile->width, vsplat_u8(at[tile->width - 1]));
        }
        uint8_t *done =
            y - radius < tile->reached.begin ? NULL : row - 2 * radius * tile->row_bytes;
        for (int x = 0; x < tile->width; x += V) {
            average_run(row + x * count, raw + x - radius, stride, 1, search, 7);
            if (done)
                average_run(done + x * count, done + x * count, V, tile->row_bytes, search, 1);
        }
    }
}

const struct stereo_cost_kernels PER_ISA(stereo_cost_kernels) = { describe, measure };
