#include "recon/lit_view.h"

#include "base/fail.h"
#include "color/convert.h"
#include "feature/gray.h"
#include "image/samples.h"
#include "math/ranking.h"

#include <math.h>

struct loading {
    struct lit_view *view;
    const struct source *levels, *mask;
};

ALWAYS_INLINE void load_row(float *restrict light, uint8_t *restrict inside, const float *in,
                            size_t width, size_t channels, size_t colors)
{
    for (size_t x = 0; x < width; x++) {
        int shows = channels == colors || in[x * channels + colors] >= 0.5F;
        for (size_t c = 0; c < colors; c++) {
            float value = in[x * channels + c];
            shows &= !isnan(value);
            light[x * colors + c] = isnan(value) ? 0 : value;
        }
        inside[x] = (uint8_t)shows;
    }
}

static void load_band(const struct source *self, struct span rows)
{
    const struct loading *job = self->state;
    size_t width = job->view->width, channels = job->levels->info.channels,
           colors = job->view->colors;
    for (int y = rows.begin; y < rows.end; y++) {
        const float *in = (const float *)job->levels->row[y];
        const float *mask = job->mask ? (const float *)job->mask->row[y] : NULL;
        float *light = job->view->light + y * width * colors;
        uint8_t *restrict inside = job->view->inside + y * width;
        if (channels == 1)
            load_row(light, inside, in, width, 1, 1);
        else if (channels == 3)
            load_row(light, inside, in, width, 3, 3);
        else
            load_row(light, inside, in, width, channels, colors);
        for (size_t x = 0; mask && x < width; x++)
            inside[x] &= mask[x] >= 0.5F;
    }
}

static bool has_color(const struct lit_view *view, size_t pixel, const float *color, float slack)
{
    for (int c = 0; c < view->colors; c++)
        if (fabsf(view->light[pixel * view->colors + c] - color[c]) > slack)
            return false;
    return true;
}

/* The pixel so far along the border, going round. */
static size_t border_pixel(const struct lit_view *view, int along)
{
    int width = view->width, height = view->height, side = along % (width + height);
    bool far = along >= width + height;
    return side < width ? side + (far ? (size_t)(height - 1) * width : 0)
                        : (size_t)(side - width) * width + (far ? width - 1 : 0);
}

struct surround {
    const float *color;
    float slack,
        step; /* how near to that colour a pixel has it, and how far off it makes an edge */
};

enum { TO_VISIT = 1, VISITED = 2, LEAST_HOLE = 12 };

/* Marks the patch of the surround's colour that holds `seed`. It is left out if it reaches the
 * border, or if it is a hole, which unlike a shade of that colour has a sharp edge. */
static void visit_patch(const struct lit_view *view, const struct surround *surround, size_t seed)
{
    LIST(size_t) patch = { 0 };
    size_t width = view->width, edge = 0, sharp = 0;
    bool is_outside = false;
    view->inside[*LIST_ADD(patch) = seed] = VISITED;
    for (size_t next = 0; next < patch.count; next++) {
        size_t pixel = patch.items[next], x = pixel % width;
        size_t beside[] = { pixel - width, pixel + width, pixel - (x > 0),
                            pixel + (x + 1 < width) };
        for (int i = 0; i < COUNT(beside); i++) {
            size_t at = beside[i], beyond = 2 * at - pixel;
            if (at >= lit_pixels(view) || at == pixel) {
                is_outside = true;
            } else if (view->inside[at] != TO_VISIT) {
                continue;
            } else if (has_color(view, at, surround->color, surround->slack)) {
                view->inside[*LIST_ADD(patch) = at] = VISITED;
            } else if (beyond < lit_pixels(view)) {
                edge++;
                sharp += !has_color(view, beyond, surround->color, surround->step);
            }
        }
    }
    is_outside |= patch.count >= LEAST_HOLE && 2 * sharp > edge;
    for (size_t i = 0; is_outside && i < patch.count; i++)
        view->inside[patch.items[i]] = 0;
    free(patch.items);
}

static void leave_out_patches(const struct lit_view *view, const struct surround *surround)
{
    for (size_t i = 0; i < lit_pixels(view); i++)
        if (view->inside[i] == TO_VISIT && has_color(view, i, surround->color, surround->slack))
            visit_patch(view, surround, i);
    for (size_t i = 0; i < lit_pixels(view); i++)
        view->inside[i] = view->inside[i] != 0;
}

/* A surround is a corner's colour, if most of the border has it. */
static void leave_out_surround(const struct lit_view *view)
{
    int length = 2 * (view->width + view->height);
    float white = lit_quantile(view, 0.999);
    for (int corner = 0; corner < 4; corner++) {
        size_t pixel =
            (corner & 1 ? view->width - 1 : 0) + (corner & 2 ? lit_pixels(view) - view->width : 0);
        const float *color = view->light + pixel * view->colors;
        float slack = 0.06F * fabsf(lit_brightness(view, pixel));
        slack = MAX(slack, 0.004F * white);
        int alike = 0;
        for (int i = 0; i < length; i++)
            alike += has_color(view, border_pixel(view, i), color, slack);
        if (alike > 0.6 * length) {
            leave_out_patches(view, &(struct surround){ color, slack, slack + 0.15F * white });
            return;
        }
    }
}

struct lit_view lit_view_load(struct source *picture, struct source *mask, bool stored,
                              bool finds_outline)
{
    const struct image_info *info = &picture->info;
    struct lit_view view = { info->width, info->height, color_channels(info),
                             NULL,        NULL,         image_name(info) };
    if ((view.colors != 1 && view.colors != 3) || info->kind == KIND_LABELS)
        fail_at(view.name, 0, "expected a grey or colour picture");
    if (mask && (mask->info.width != view.width || mask->info.height != view.height))
        fail_at(image_name(&mask->info), 0, "the mask is %dx%d but %s is %dx%d", mask->info.width,
                mask->info.height, view.name, view.width, view.height);
    check_holdable(view.name, info);
    view.light = buffer_alloc(lit_pixels(&view) * view.colors * sizeof(float));
    view.inside = xmalloc(lit_pixels(&view));
    bool coded = !stored && info->type == SAMPLE_U8;
    struct source *inputs[] = { coded ? convert_to_light(picture)
                                      : convert_depth(picture, DEPTH_FLOAT),
                                mask ? gray_levels(mask) : NULL };
    source_scan((struct stage){ .inputs = inputs,
                                .input_count = mask ? 2 : 1,
                                .run = load_band,
                                .state = &(struct loading){ &view, inputs[0], inputs[1] } });
    if (!memchr(view.inside, 1, lit_pixels(&view)))
        fail_no_answer("%s: no pixel shows the object", mask ? image_name(&mask->info) : view.name);
    if (finds_outline && !mask && !memchr(view.inside, 0, lit_pixels(&view)))
        leave_out_surround(&view);
    if (!memchr(view.inside, 1, lit_pixels(&view))) /* all one colour */
        memset(view.inside, 1, lit_pixels(&view));
    return view;
}

void lit_view_free(struct lit_view *view)
{
    buffer_free(view->light);
    free(view->inside);
    *view = (struct lit_view){ 0 };
}

float lit_quantile(const struct lit_view *view, double share)
{
    enum { SAMPLES = 8192 };
    size_t total = 0, count = 0;
    for (size_t i = 0; i < lit_pixels(view); i++)
        total += view->inside[i];
    float sample[SAMPLES];
    for (size_t i = 0, step = total / SAMPLES + 1, due = 0; i < lit_pixels(view); i++) {
        if (view->inside[i] && due-- == 0) {
            sample[count++] = lit_brightness(view, i);
            due = step - 1;
        }
    }
    return (float)quantile_of(sample, count, share);
}

struct image lit_view_result(const struct lit_view *view, int channels)
{
    struct image_info info = picture_info(view->width, view->height, channels, DEPTH_FLOAT);
    info.kind = KIND_DATA;
    info.file = view->name;
    struct image image = frame_image(&info);
    float *values = (float *)image.pixels;
    for (size_t i = 0; i < lit_pixels(view) * channels; i++)
        values[i] = NAN;
    return image;
}
