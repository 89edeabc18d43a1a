#include "cli/preview.h"

#include "color/convert.h"
#include "color/srgb.h"
#include "filter/resize.h"

#include <math.h>
#include <sys/ioctl.h>

/* Data is stretched to its own range, since it need not lie between 0 and 1. */
struct shading {
    float low, span;
};

static struct shading find_shading(const struct source *image, bool stretches)
{
    float low = INFINITY, high = -INFINITY;
    for (int y = 0; stretches && y < image->info.height; y++) {
        for (size_t i = 0; i < row_samples(&image->info); i++) {
            low = fminf(low, ((const float *)image->row[y])[i]);
            high = fmaxf(high, ((const float *)image->row[y])[i]);
        }
    }
    bool fits = low >= 0 && high <= 1 && image->info.kind == KIND_PICTURE;
    return high > low && !fits ? (struct shading){ low, high - low } : (struct shading){ 0, 1 };
}

static void print_color(struct output *out, int layer, const struct source *image,
                        struct shading shading, int x, int y)
{
    const struct image_info *info = &image->info;
    const float *pixel = (const float *)image->row[y] + (size_t)x * info->channels;
    float alpha = info->alpha ? pixel[info->channels - 1] : 1;
    float checker = (x / 4 + y / 4) % 2 ? 0.4F : 0.6F;
    output_printf(out, "\033[%d;2", layer);
    for (int c = 0; c < 3; c++) {
        float level = (pixel[MIN(c, color_channels(info) - 1)] - shading.low) / shading.span;
        if (info->kind == KIND_RADIANCE)
            level = srgb_encode(level);
        level = fminf(fmaxf(alpha * level + (1 - alpha) * checker, 0), 1);
        output_printf(out, ";%ld", lrintf(level * UINT8_MAX));
    }
    output_printf(out, "m");
}

void preview_picture(struct output *terminal, struct source *picture)
{
    enum { FOREGROUND = 38, BACKGROUND = 48 };
    static int lines_drawn;
    struct winsize window;
    if (ioctl(fileno(terminal->file), TIOCGWINSZ, &window) != 0 || !window.ws_col ||
        window.ws_row < 3)
        window = (struct winsize){ .ws_row = 24, .ws_col = 80 };
    const struct image_info *info = &picture->info;
    double scale = fmin(
        1, fmin((double)window.ws_col / info->width, 2.0 * (window.ws_row - 2) / info->height));
    int width = MAX((int)(info->width * scale), 1), height = MAX((int)(info->height * scale), 1);
    struct source *small =
        convert_depth(resize(picture, width, height, FILTER_AREA, false), DEPTH_FLOAT);
    source_load(small);
    struct shading shading =
        find_shading(small, !is_srgb_picture(info) && info->kind != KIND_RADIANCE);

    if (lines_drawn)
        output_printf(terminal, "\033[%dA\033[J", lines_drawn);
    for (int y = 0; y < height; y += 2) {
        for (int x = 0; x < width; x++) {
            print_color(terminal, FOREGROUND, small, shading, x, y);
            if (y + 1 < height)
                print_color(terminal, BACKGROUND, small, shading, x, y + 1);
            output_printf(terminal, "\u2580");
        }
        output_printf(terminal, "\033[0m\n");
    }
    output_printf(terminal, "%dx%d preview; pipe the image on or save it with -o\n", info->width,
                  info->height);
    lines_drawn = divide_up(height, 2) + 1;
}
