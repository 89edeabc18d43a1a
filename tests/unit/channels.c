/* Splitting pixels into channels and joining them, for each layout and each length of tail. */
#include "image/channels.h"
#include "check.h"

enum { STRIDE = 80, MOST_CHANNELS = 5 };

static void check_run(int count, int channels, int depth)
{
    struct image image = random_image(count, 1, channels, depth);
    const struct image_info *info = &image.info;
    float planes[MOST_CHANNELS][STRIDE];
    const float *starts[MOST_CHANNELS];
    channel_runs()->split(planes[0], STRIDE, image.pixels, count, channels, info->type,
                          info->maxval);
    for (int c = 0; c < channels; c++) {
        starts[c] = planes[c];
        for (int x = 0; x < count; x++)
            CHECK(planes[c][x] == (float)level_at(&image, x, 0, c, EDGE_ZERO),
                  "depth %d: channel %d of %d is wrong at %d", depth, c, channels, x);
    }
    uint8_t joined[sizeof planes] __attribute__((aligned(sizeof(float))));
    memset(joined, 0xAB, sizeof joined);
    channel_runs()->join(joined, starts, count, channels, info->type, info->maxval, info->maxval);
    CHECK(memcmp(joined, image.pixels, row_bytes(info)) == 0, "%d pixels changed", count);
    for (size_t i = row_bytes(info); i < sizeof joined; i++)
        CHECK(joined[i] == 0xAB, "%d pixels of %d channels overran", count, channels);
    image_free(&image);
}

int main(void)
{
    static const int depths[] = { 100, UINT8_MAX, 1023, UINT16_MAX, DEPTH_FLOAT };
    for (int i = 0; i < COUNT(depths); i++)
        for (int channels = 1; channels <= MOST_CHANNELS; channels++)
            for (int count = 1; count <= 70; count++)
                check_run(count, channels, depths[i]);
    return 0;
}
