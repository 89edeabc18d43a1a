#include "base/simd.h"
#include "feature/edges_bands.h"

/* Two pixels may straddle an edge equally. Rounding must not choose between them. */
static const float TIE = 1.0001F;

/* Whether the squared gradient, in `own`, peaks across the edge: along the nearest of 4 lines. */
ALWAYS_INLINE vint is_ridge(const float *own, const float *dx_at, const float *dy_at,
                            ptrdiff_t stride, float sharpness)
{
    const float tan_eighth = 0.41421356F;
    vfloat dx = vload(dx_at), dy = vload(dy_at), here = vload(own);
    vint level = vabs(dy) <= tan_eighth * vabs(dx), upright = vabs(dx) <= tan_eighth * vabs(dy);
    vint rising = ((vint)dx ^ (vint)dy) < 0;
    vfloat sides[2];
    UNROLLED_FOR (ptrdiff_t i = 0; i < 2; i++) {
        ptrdiff_t way = 2 * i - 1;
        const float *row = own + way * stride;
        vfloat diagonal = vselect(rising, vload(row - way), vload(row + way));
        sides[i] = vselect(level, vload(own + way), vselect(upright, vload(row), diagonal));
    }
    vfloat both = sides[0] + sides[1];
    return ~((here <= sides[0] * TIE) | (here * TIE < sides[1]) |
             (both >= here * (2 - 2 * sharpness)));
}

/* Whether the Laplacian changes sign towards a neighbour that is further from 0, and falls in
 * the uphill direction. Where it rises, the gradient is at its least. */
ALWAYS_INLINE vint is_crossing(const float *own, const float *dx_at, const float *dy_at,
                               ptrdiff_t stride, float sharpness)
{
    vfloat dx = vload(dx_at), dy = vload(dy_at), here = vload(own);
    vfloat left = vload(own - 1), right = vload(own + 1);
    vfloat up = vload(own - stride), down = vload(own + stride);
    vfloat least = vmin(vmin(left, right), vmin(up, down));
    vfloat most = vmax(vmax(left, right), vmax(up, down));
    vint crosses = vselect_int(here > 0, -least * TIE >= here, most > -here * TIE);
    vfloat fall = (left - right) * dx + (up - down) * dy;
    return crosses & (fall > 2 * sharpness * (dx * dx + dy * dy));
}

/* The squared gradient for Canny, or else the Laplacian. */
static void measure(float *restrict into, const struct derivative_tile *tile, int rows, int width,
                    enum edge_method method)
{
    bool canny = method == EDGES_CANNY;
    const float *a = tile->planes[canny ? TERM_DX : TERM_DXX];
    const float *b = tile->planes[canny ? TERM_DY : TERM_DYY];
    for (size_t first = 0; first < rows * tile->stride; first += tile->stride) {
        for (size_t i = first; i < first + width; i += LANES) {
            vfloat u = vload(a + i), v = vload(b + i);
            vstore(into + i, canny ? u * u + v * v : u + v);
        }
    }
}

/* Marks `width` pixels from `at` in the tile, into the words from `word` on. */
ALWAYS_INLINE void mark_row(const struct edge_plan *plan, const struct derivative_tile *tile,
                            const float *measures, size_t at, int width, size_t word, bool canny)
{
    const float *dx = tile->planes[TERM_DX] + at, *dy = tile->planes[TERM_DY] + at;
    ptrdiff_t stride = (ptrdiff_t)tile->stride;
    float low = plan->low, high = plan->high, sharpness = plan->sharpness;
    measures += at;
    for (int first = 0; first < width; first += 64, word++) {
        uint64_t edges = 0, strong = 0;
        for (int x = first; x < MIN(first + 64, width); x += LANES) {
            vfloat steepness = canny
                                   ? vload(measures + x)
                                   : vload(dx + x) * vload(dx + x) + vload(dy + x) * vload(dy + x);
            vint found =
                (canny ? is_ridge : is_crossing)(measures + x, dx + x, dy + x, stride, sharpness);
            edges |= (uint64_t)vmask_bits(found & (steepness > low)) << (x - first);
            strong |= (uint64_t)vmask_bits(steepness > high) << (x - first);
        }
        edges &= UINT64_MAX >> MAX(first + 64 - width, 0);
        plan->map.strong[word] = edges & strong;
        plan->map.weak[word] = edges & ~strong;
    }
}

/* Mirrored about two borders, a slope makes a short ridge, so no edge may begin in a corner. */
static void weaken_corners(const struct edge_plan *plan, int width, struct span rows)
{
    const struct hysteresis *map = &plan->map;
    int size = MIN(plan->terms.radius + 1, MIN(width, map->height) / 4);
    for (int y = rows.begin; y < rows.end; y++) {
        for (int i = 0; i < 2 * size && (y < size || y >= map->height - size); i++) {
            int x = i < size ? i : width - 2 * size + i;
            size_t word = y * map->words + x / 64;
            uint64_t bit = map->strong[word] & (uint64_t)1 << x % 64;
            map->strong[word] ^= bit;
            map->weak[word] |= bit;
        }
    }
}

void PER_ISA(mark_edges_band)(const struct source *self, struct span rows)
{
    const struct edge_plan *plan = self->state;
    struct derivative_tile tile = derivative_tile_new(self, &plan->terms);
    float *measures = scratch_alloc((TILE_HEIGHT + 2) * tile.stride * sizeof(float));
    for (int x = 0; x < self->info.width; x += tile.width) {
        int width = MIN(tile.width, self->info.width - x);
        PER_ISA(derivative_tile_fill)
        (&tile, self, &plan->terms, (struct span){ x - 1, x + width + 1 },
         (struct span){ rows.begin - 1, rows.end + 1 });
        measure(measures, &tile, rows.end - rows.begin + 2, width + 2, plan->method);
        for (int y = rows.begin; y < rows.end; y++) {
            size_t at = (y - rows.begin + 1) * tile.stride + 1, word = y * plan->map.words + x / 64;
            if (plan->method == EDGES_CANNY)
                mark_row(plan, &tile, measures, at, width, word, true);
            else
                mark_row(plan, &tile, measures, at, width, word, false);
        }
    }
    weaken_corners(plan, self->info.width, rows);
    hysteresis_within(&plan->map, rows);
}
