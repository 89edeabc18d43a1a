/* The colour and evenness of a green or blue screen. */
#include "base/fail.h"
#include "color/srgb.h"
#include "filter/composite_bands.h"
#include "image/samples.h"

#include <math.h>

enum { GRID = 64, BINS = 1024 }; /* a screen is measured at GRID x GRID points */
static const float USUAL_TOLERANCE = 0.1F, LEAST_TOLERANCE = 0.02F, MOST_TOLERANCE = 0.85F;

static float strength_of(const float color[3], const bool bright[3])
{
    float least_bright = INFINITY, most_dark = -INFINITY;
    for (int c = 0; c < 3; c++) {
        least_bright = bright[c] ? MIN(least_bright, color[c]) : least_bright;
        most_dark = bright[c] ? most_dark : MAX(most_dark, color[c]);
    }
    return least_bright - most_dark;
}

/* Packs the grid's colours that are clearly of the screen's hue, and returns how many they are. */
static int collect_samples(float (*colors)[3], const struct source *front, const bool bright[3])
{
    const struct image_info *info = &front->info;
    int count = 0;
    for (int j = 0; j < GRID; j++) {
        const uint8_t *row = front->row[(2 * j + 1) * info->height / (2 * GRID)];
        for (int i = 0; i < GRID; i++) {
            size_t first = (size_t)((2 * i + 1) * info->width / (2 * GRID)) * info->channels;
            float *color = colors[count], peak = 0;
            for (int c = 0; c < 3; c++) {
                color[c] = sample_at(row, first + c, info->type) / (float)info->maxval;
                peak = MAX(peak, color[c]);
            }
            bool shows = !info->alpha || sample_at(row, first + 3, info->type) > 0;
            count += shows && !isnan(color[0] + color[1] + color[2]) &&
                     strength_of(color, bright) > MAX(0.05F, 0.2F * peak);
        }
    }
    return count;
}

static float quantile(const int histogram[BINS], int count, float share)
{
    int bin = 0;
    for (int below = histogram[0]; below <= share * (float)count; below += histogram[bin])
        bin++;
    return ((float)bin + 0.5F) / BINS;
}

/* The colour is that of median strength. The tolerance covers shading and noise, which spread
 * the strengths both ways; soft edges and shadows only lower them, and are kept. */
static void measure(struct screen *screen, float (*colors)[3], int count)
{
    float greatest = 0, sum[3] = { 0 };
    int histogram[BINS] = { 0 }, typical = 0;
    for (int i = 0; i < count; i++)
        greatest = MAX(greatest, strength_of(colors[i], screen->bright));
    for (int i = 0; i < count; i++)
        histogram[(int)(strength_of(colors[i], screen->bright) / greatest * (BINS - 0.5F))]++;
    float median = quantile(histogram, count, 0.5F), weak = quantile(histogram, count, 0.1F);
    for (int i = 0; i < count; i++) {
        if (fabsf(strength_of(colors[i], screen->bright) / greatest - median) > 2.0F / BINS)
            continue;
        for (int c = 0; c < 3; c++)
            sum[c] += colors[i][c];
        typical++;
    }
    for (int c = 0; c < 3; c++)
        screen->color[c] = sum[c] / (float)typical;
    float spread = MIN(median - weak, 2 * (quantile(histogram, count, 0.9F) - median));
    screen->tolerance = CLAMP(2 * spread / median, LEAST_TOLERANCE, MOST_TOLERANCE);
}

struct screen find_screen(struct source *front, const struct screen_key *key, enum curve curve)
{
    if (color_channels(&front->info) != 3)
        fail_at(image_name(&front->info), 0, "only an RGB picture can be keyed");
    const double *color = key->color;
    double middle =
        (fmin(fmin(color[0], color[1]), color[2]) + fmax(fmax(color[0], color[1]), color[2])) / 2;
    struct screen screen = { .tolerance = USUAL_TOLERANCE };
    for (int c = 0; c < 3; c++) {
        screen.bright[c] = color[c] > middle;
        screen.color[c] = curve ? srgb_decode((float)color[c]) : (float)color[c];
    }
    if (key->measured) {
        source_load(front);
        float(*colors)[3] = frame_alloc(sizeof(float[GRID * GRID][3]));
        int count = collect_samples(colors, front, screen.bright);
        if (curve)
            ISA_PICK(srgb_decode_run)(colors[0], 3 * (size_t)count);
        if (count > GRID * GRID / 100)
            measure(&screen, colors, count);
        else
            WARN_ONCE("%s shows no screen of that colour", image_name(&front->info));
    }
    if (!isnan(key->tolerance))
        screen.tolerance = (float)key->tolerance;
    screen.strength = strength_of(screen.color, screen.bright);
    return screen;
}
