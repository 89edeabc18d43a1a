#include "feature/lucas_kanade.h"

#include <math.h>

struct lk_window lk_window_new(int width, int height, double sigma, bool any_lighting)
{
    size_t work = (size_t)4 * round_up(width, MAX_LANES) * height;
    float *buffer = buffer_alloc((work + width + height) * sizeof(float));
    float *across = buffer + work, *down = across + width;
    for (int i = 0; i < width; i++)
        across[i] = (float)exp(-0.5 * pow((i - 0.5 * (width - 1)) / sigma, 2));
    for (int j = 0; j < height; j++)
        down[j] = (float)exp(-0.5 * pow((j - 0.5 * (height - 1)) / sigma, 2));
    return (struct lk_window){ width, height, across, down, any_lighting, buffer };
}

void lk_window_free(struct lk_window *window)
{
    buffer_free(window->work);
}

bool lk_polish(const struct lk_window *window, const struct padded_plane *from,
               const struct padded_plane *to, struct lk_move *move)
{
    struct lk_move polished = *move;
    if (!ISA_PICK(lk_align)(window, from, to, &polished, 0.002F))
        return false;
    if (fabsf(polished.dx - move->dx) < 1 && fabsf(polished.dy - move->dy) < 1)
        *move = polished;
    return true;
}
