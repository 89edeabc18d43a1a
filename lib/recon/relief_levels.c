/* Shape from shading, from coarse to fine. */
#include "recon/relief_kernels.h"

#include <math.h>

enum { COARSEST_AREA = 500, COARSEST_SIDE = 8, ROUNDS_FOR_A_LIGHT = 10 };

/* The sum over a block of four of a plane that is 0 outside. */
static float block_sum(const struct relief *fine, const float *plane, int x, int y)
{
    const struct grid *grid = &fine->grid;
    return cell(grid, plane, 2 * x, 2 * y) + cell(grid, plane, 2 * x + 1, 2 * y) +
           cell(grid, plane, 2 * x, 2 * y + 1) + cell(grid, plane, 2 * x + 1, 2 * y + 1);
}

/* Makes or refreshes the next coarser level, unless this one is small enough. */
static void coarsen(struct relief *relief)
{
    int width = divide_up(relief->grid.width, 2), height = divide_up(relief->grid.height, 2);
    if (relief->area < 4 * COARSEST_AREA || MIN(width, height) < COARSEST_SIDE)
        return;
    if (!relief->coarser) {
        uint8_t *inside = xmalloc((size_t)width * height);
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++)
                inside[(size_t)y * width + x] = block_sum(relief, relief->inside, x, y) >= 2;
        relief->coarser = relief_new(inside, width, height);
        free(inside);
    }
    struct relief *coarser = relief->coarser;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            ptrdiff_t i = grid_index(&coarser->grid, x, y);
            if (coarser->inside[i])
                coarser->brightness[i] = block_sum(relief, relief->brightness, x, y) /
                                         block_sum(relief, relief->inside, x, y);
        }
    }
}

static void refine_rows(void *context, int begin, int end)
{
    const struct relief *relief = context, *coarser = relief->coarser;
    const struct grid *grid = &coarser->grid;
    const float *from[] = { coarser->turns.u[0], coarser->turns.u[1], coarser->heights.u[0] };
    float *to[] = { relief->turns.u[0], relief->turns.u[1], relief->heights.u[0] };
    for (int y = begin; y < end; y++) {
        int rows[] = { y / 2, CLAMP(y / 2 + y % 2 * 2 - 1, 0, grid->height - 1) };
        for (int x = 0; x < relief->grid.width; x++) {
            ptrdiff_t i = grid_index(&relief->grid, x, y);
            int columns[] = { x / 2, CLAMP(x / 2 + x % 2 * 2 - 1, 0, grid->width - 1) };
            float sums[3] = { 0 }, total = 1e-6F;
            for (int k = 0; k < 4 && relief->inside[i]; k++) {
                ptrdiff_t at = grid_index(grid, columns[k % 2], rows[k / 2]);
                float weight = coarser->inside[at] * (k % 2 ? 1.0F : 3) * (k / 2 ? 1.0F : 3);
                total += weight;
                for (int c = 0; c < 3; c++)
                    sums[c] += weight * from[c][at];
            }
            for (int c = 0; c < 3; c++)
                to[c][i] = sums[c] / total * (c == 2 ? 2.0F : 1);
        }
    }
}

void relief_from_shading(struct relief *relief, struct relief_energy *energy, light_fit *fit_light)
{
    coarsen(relief);
    if (relief->coarser) {
        relief_from_shading(relief->coarser, energy, fit_light);
        grid_bands(&relief->grid, refine_rows, relief);
        relief_unfold_normals(relief);
    } else {
        relief_inflate(relief);
    }
    /* Small levels cost little, and settle what large ones would take long to. */
    int rounds = (int)CLAMP(4000 / sqrt((double)relief->area + 1), 4, 200);
    for (int done = 0; done < rounds; done += ROUNDS_FOR_A_LIGHT) {
        for (int i = 0; fit_light && i < 3; i++)
            fit_light(relief, energy);
        relief_fit_shading(relief, energy, MIN(ROUNDS_FOR_A_LIGHT, rounds - done));
    }
}
