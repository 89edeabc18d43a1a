/* Mikolajczyk and Schmid's Harris-Laplace points.
 *
 * The picture shrinks by a third of an octave at a time while the window keeps its size in pixels,
 * so responses compare across scales as they are, and all levels together cost under three. */
#include "base/threads.h"
#include "feature/gray.h"
#include "feature/harris_bands.h"
#include "filter/mixing.h"
#include "filter/smooth.h"

#include <math.h>

static const double SHRINK = 1.2599210498948732; /* the cube root of 2 */
static const double CAMERA_BLUR = 0.5;
/* In sigmas of the window. With less blur points repeat worse; with more, a spot peaks in a ring.
 */
static const double GRADIENT_BLUR = 0.7, LAPLACIAN_SCALE = 1.1;

struct level {
    struct source *gray;
    double blur, pixel; /* its blur in its own pixels, and their size in the picture's */
    double left, top;   /* where its first pixel is in the picture */
    struct keypoints corners;
};

/* Blurs by `sigma` and takes samples `step` apart, centred on the old ones. */
static struct level next_level(struct level level, double sigma, double step, bool has_unknowns)
{
    struct axis *axes = frame_alloc(2 * sizeof *axes);
    for (int i = 0; i < 2; i++) {
        int size = i ? level.gray->info.height : level.gray->info.width;
        axes[i] = gaussian_axis((int)((size - 1) / step) + 1, sigma, 1, EDGE_MIRROR);
        axes[i].radius = 3.5 * sigma;
        axes[i].step = step;
        axes[i].origin = (size - 1 - (axes[i].size - 1) * step) / 2;
    }
    level.gray = has_unknowns ? mix(level.gray, MIX_MOVES, resample_by, axes)
                              : resample_by(level.gray, DEPTH_FLOAT, axes);
    level.left += axes[0].origin * level.pixel;
    level.top += axes[1].origin * level.pixel;
    level.pixel *= step;
    return level;
}

/* Moves the corners into the picture's pixels. Those with no scale of their own get response 0. */
static void select_scales(void *context, size_t begin, size_t end)
{
    static const float ROUNDING = 1e-4F;
    const struct level *level = context;
    laplacian_fn *laplacian = ISA_PICK(laplacian_at);
    for (size_t i = begin; i < end; i++) {
        struct keypoint *corner = &level->corners.items[i];
        corner->scale *= (float)LAPLACIAN_SCALE;
        float sizes[3], scale = (float)(corner->scale / SHRINK);
        for (int k = 0; k < 3; k++, scale *= (float)SHRINK) {
            float sigma = sqrtf(scale * scale - (float)(level->blur * level->blur));
            sizes[k] = scale * scale * fabsf(laplacian(level->gray, corner->x, corner->y, sigma));
        }
        float value = ((const float *)level->gray->row[(int)corner->y])[(int)corner->x];
        if (sizes[1] > sizes[0] && sizes[1] >= sizes[2] && sizes[1] > ROUNDING * fabsf(value))
            corner->scale *=
                (float)(level->pixel * pow(SHRINK, peak_offset(sizes[0], sizes[1], sizes[2])));
        else
            corner->response = 0;
        corner->x = (float)(level->left + corner->x * level->pixel);
        corner->y = (float)(level->top + corner->y * level->pixel);
    }
}

struct keypoints find_scaled_corners(struct source *picture, const struct corner_settings *settings)
{
    struct harris harris = harris_prepare(picture, settings);
    bool has_unknowns = picture->info.type == SAMPLE_FLOAT;
    double blur = GRADIENT_BLUR * settings->sigma;
    source_keep(picture);
    struct level level = { .gray = gray_levels(picture), .blur = blur, .pixel = 1 };
    level = next_level(level, sqrt(blur * blur - CAMERA_BLUR * CAMERA_BLUR), 1, has_unknowns);

    LIST(struct keypoint) found = { 0 };
    float strongest = 0;
    while (MIN(level.gray->info.width, level.gray->info.height) > 2 * harris.radius) {
        level.corners = harris_peaks(&harris, level.gray);
        parallel_ranges(level.corners.count, 512, select_scales, &level);
        for (size_t i = 0; i < level.corners.count; i++) {
            strongest = fmaxf(strongest, level.corners.items[i].response);
            if (level.corners.items[i].response > 0)
                *LIST_ADD(found) = level.corners.items[i];
        }
        level = next_level(level, blur * sqrt(SHRINK * SHRINK - 1), SHRINK, has_unknowns);
    }
    struct keypoints candidates = { found.items, 0 };
    for (size_t i = 0; i < found.count; i++)
        if (found.items[i].response >= harris.fraction * strongest)
            candidates.items[candidates.count++] = found.items[i];
    struct spread_rule rule = harris_spread_rule(&harris);
    struct keypoints chosen = choose_spread_points(candidates, &rule);
    free(found.items);
    return chosen;
}
