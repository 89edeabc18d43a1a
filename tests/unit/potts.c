/* Expansion moves against every possible one. */
#include "segment/potts.h"

#include "check.h"

enum { WIDTH = 4, HEIGHT = 3, CLASSES = 3 };

static int64_t energy_of(const struct potts *potts, int (*costs)[CLASSES])
{
    int64_t energy = potts_boundary_cost(potts);
    for (int i = 0; i < potts->width * potts->height; i++)
        energy += costs[i][potts->labels[i]];
    return energy;
}

static void check_move(int width, int neighbors, int label)
{
    int pixels = width * HEIGHT, costs[WIDTH * HEIGHT][CLASSES];
    struct features features = { width, HEIGHT, 1, { plane_new(width, HEIGHT) }, 1 };
    uint16_t start[WIDTH * HEIGHT];
    int32_t gains[WIDTH * HEIGHT];
    for (int i = 0; i < pixels; i++) {
        features.plane[0][i] = (float)next_random();
        for (int k = 0; k < CLASSES; k++)
            costs[i][k] = (int)(next_random() * 4 * POTTS_UNIT);
        start[i] = (uint16_t)(next_random() * CLASSES);
        gains[i] = costs[i][start[i]] - costs[i][label];
    }
    struct potts potts = potts_new(&features, neighbors, next_random());
    int64_t least = INT64_MAX;
    for (int set = (1 << pixels) - 1; set >= 0; set--) {
        for (int i = 0; i < pixels; i++)
            potts.labels[i] = set >> i & 1 ? label : start[i];
        int64_t energy = energy_of(&potts, costs);
        least = MIN(least, energy);
    }
    potts_expand(&potts, label, gains);
    CHECK(energy_of(&potts, costs) == least, "a better move exists");
    frame_end();
}

int main(void)
{
    for (int i = 0; i < 72; i++)
        check_move(1 + i % WIDTH, i / WIDTH % 2 ? 4 : 8, i % CLASSES);
    return 0;
}
