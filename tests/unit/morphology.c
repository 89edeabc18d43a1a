/* Morphology, distances, components and filling, against their definitions. */
#include "segment/morphology.h"

#include "check.h"
#include "segment/components.h"
#include "segment/distance.h"
#include "segment/fill_holes.h"

static bool in_shape(int x, int y, enum morph_shape shape, int radius)
{
    int cut = MIN((int)(0.293 * radius + 0.5), (radius - 1) / 2);
    if (shape == MORPH_DISC)
        return x * x + y * y <= radius * radius;
    return shape == MORPH_SQUARE || abs(x) + abs(y) <= 2 * (radius - cut);
}

static void check_extremes(struct image *in, bool greatest, enum morph_shape shape, int radius)
{
    const struct image_info *info = &in->info;
    struct image out = finish(morph(source_of_image(in), (enum morph_op)greatest, shape, radius));
    for (int i = 0; i < info->width * info->height * info->channels; i++) {
        int c = i % info->channels, x = i / info->channels % info->width;
        int y = i / info->channels / info->width;
        double best = level_at(in, x, y, c, EDGE_ZERO);
        for (int v = MAX(y - radius, 0); v <= MIN(y + radius, info->height - 1); v++)
            for (int u = MAX(x - radius, 0); u <= MIN(x + radius, info->width - 1); u++)
                if (in_shape(u - x, v - y, shape, radius))
                    best = (greatest ? fmax : fmin)(best, level_at(in, u, v, c, EDGE_ZERO));
        CHECK(level_at(&out, x, y, c, EDGE_ZERO) == best, "shape %d, radius %d, at %d,%d of %dx%d",
              shape, radius, x, y, info->width, info->height);
    }
    image_free(&out);
    image_free(in);
}

static struct image random_mask(int width, int height, double share)
{
    struct image_info info = mask_info(width, height);
    struct image mask = image_alloc(&info);
    for (int i = 0; i < width * height; i++)
        mask.pixels[i] = i == width * height / 3 || next_random() < share ? UINT8_MAX : 0;
    return mask;
}

static void check_distances(int width, int height, double share)
{
    struct image mask = random_mask(width, height, share);
    struct image found = finish(distance_map(source_of_image(&mask), true));
    struct image grown = finish(offset_mask(source_of_image(&mask), 30, true));
    int *least = xmalloc(width * height * sizeof *least);
    memset(least, INT8_MAX, width * height * sizeof *least);
    for (int site = 0; site < width * height; site++)
        for (int i = 0; mask.pixels[site] && i < width * height; i++) {
            int x = i % width - site % width, y = i / width - site / width;
            least[i] = MIN(least[i], x * x + y * y);
        }
    for (int i = 0; i < width * height; i++)
        CHECK(((float *)found.pixels)[i] == sqrtf((float)least[i]) &&
                  !grown.pixels[i] == (least[i] > 900),
              "distance at %d of %dx%d", i, width, height);
    free(least);
    image_free(&mask);
    image_free(&found);
    image_free(&grown);
}

static void flood(uint8_t *pixels, int side, int x, int y, int value, bool diagonal)
{
    if (x < 0 || y < 0 || x >= side || y >= side || pixels[y * side + x] != value)
        return;
    pixels[y * side + x] = 0;
    for (int i = 0; i < 9; i++)
        if (diagonal || i % 2)
            flood(pixels, side, x + i % 3 - 1, y + i / 3 - 1, value, diagonal);
}

static void check_components(int maxval, bool diagonal)
{
    enum { SIDE = 23 };
    struct image map = random_image(SIDE, SIDE, 1, maxval);
    struct runs runs = runs_of(source_of_image(&map), NULL, NULL);
    int found = find_components(&runs, diagonal).count, count = 0;
    frame_end();
    for (int i = 0; i < SIDE * SIDE; i++)
        if (map.pixels[i] && ++count)
            flood(map.pixels, SIDE, i % SIDE, i / SIDE, map.pixels[i], diagonal);
    CHECK(found == count, "%d components, not %d", found, count);
    image_free(&map);
}

/* Water drains from the border inwards until nothing changes. */
static void check_filling(int width, int height, int maxval)
{
    struct image in = random_image(width, height, 1, maxval), water = image_alloc(&in.info);
    struct image out = finish(fill_holes(source_of_image(&in)));
    memset(water.pixels, maxval, (size_t)width * height);
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 0; i < width * height; i++) {
            double least = 1;
            for (int k = 1; k < 9; k += 2)
                least = fmin(least, level_at(&water, i % width + k % 3 - 1, i / width + k / 3 - 1,
                                             0, EDGE_ZERO));
            uint8_t level = MAX(in.pixels[i], (uint8_t)lrint(least * maxval));
            changed |= level != water.pixels[i];
            water.pixels[i] = level;
        }
    }
    for (int i = 0; i < width * height; i++)
        CHECK(out.pixels[i] * maxval == water.pixels[i] * out.info.maxval, "filling at %d", i);
    image_free(&in);
    image_free(&water);
    image_free(&out);
}

int main(void)
{
    static const int depths[] = { UINT8_MAX, UINT16_MAX, DEPTH_FLOAT };
    for (int i = 0; i < 54; i++) {
        struct image in =
            random_image(1 + i * 7 % 38, 1 + i * 11 % 41, i % 4 ? 1 : 3, depths[i / 3 % 3]);
        check_extremes(&in, i % 2, (enum morph_shape)(i % 3), 1 + i * 5 % 11);
    }
    check_distances(1, 1, 0);
    check_distances(1, 70, 0.01);
    check_distances(1100, 5, 0.002);
    for (int i = 0; i < 5; i++)
        check_distances(150 + i, 70, 0.0001 * pow(3, i));
    for (int i = 0; i < 12; i++)
        check_components(1 + i / 2 % 3, i % 2);
    check_filling(31, 17, 1);
    check_filling(40, 30, UINT8_MAX);
    check_filling(2100, 20, 5); /* several bands */
    return 0;
}
