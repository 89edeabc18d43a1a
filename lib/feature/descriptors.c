#include "feature/descriptors.h"

#include "base/fail.h"
#include "base/threads.h"
#include "feature/descriptor_kernels.h"
#include "feature/sift_descriptor.h"
#include "image/samples.h"

#include <math.h>

const char *const descriptor_names[] = { "sift",          "patch", "histogram", "hog",
                                         "shape-context", "none",  NULL };

enum { SIFT_SIDE = 16 };

struct description {
    struct feature_set *set;
    const struct plane_pyramid *pyramid;
    const struct stretch *stretches;
    const struct descriptor_settings *settings;
    struct polar_bins polar;
};

int descriptor_length(const struct descriptor_settings *settings)
{
    const int lengths[] = { [DESCRIPTOR_SIFT] = SIFT_LENGTH,
                            [DESCRIPTOR_PATCH] = settings->side * settings->side,
                            [DESCRIPTOR_HISTOGRAM] = settings->bins,
                            [DESCRIPTOR_HOG] = HOG_LENGTH,
                            [DESCRIPTOR_SHAPE_CONTEXT] = RINGS * SECTORS,
                            [DESCRIPTOR_NONE] = 0 };
    return lengths[settings->kind];
}

static struct patch_layout whole_patch(int side)
{
    return (struct patch_layout){ side, 2 * PATCH_REACH / (float)side, 0.6F };
}

static struct patch_layout layout_of(const struct descriptor_settings *settings)
{
    const float step = 2 * PATCH_REACH / FIELD;
    const struct patch_layout layouts[] = { [DESCRIPTOR_SIFT] = { SIFT_SIDE, 1, 1 },
                                            [DESCRIPTOR_PATCH] = whole_patch(settings->side),
                                            [DESCRIPTOR_HISTOGRAM] = { FIELD, step, 0 },
                                            [DESCRIPTOR_HOG] = { FIELD + 2, step, 0.9F },
                                            [DESCRIPTOR_SHAPE_CONTEXT] = { FIELD + 4, step,
                                                                           1.2F } };
    return layouts[settings->kind];
}

struct plane_pyramid patch_pyramid(struct padded_plane plane)
{
    return plane_pyramid_build(plane, MAX_PYRAMID_LEVELS, 2);
}

static struct polar_bins map_polar_bins(void)
{
    static const double RING_RATIO = 1.6;
    struct polar_bins polar;
    for (int j = 0; j < FIELD; j++) {
        for (int i = 0; i < FIELD; i++) {
            double x = (i + 0.5) * 2 / FIELD - 1, up = 1 - (j + 0.5) * 2 / FIELD;
            int ring = (int)fmax(RINGS + log(hypot(x, up)) / log(RING_RATIO), 0);
            int sector = modulo((int)floor(atan2(up, x) * SECTORS / (2 * M_PI)), SECTORS);
            polar.of[j][i] = (uint8_t)MIN(ring * SECTORS + sector, RINGS * SECTORS);
        }
    }
    return polar;
}

static struct stretch stretch_at(const struct stretch *stretches, size_t index)
{
    return stretches ? stretches[index] : (struct stretch){ 1, 0 };
}

/* Rounding must not pass for detail once contrast is normalised. */
static void level_if_flat(struct patch *patch, int side)
{
    float first = patch->rows[0][0], tolerance = 4e-6F * fabsf(first);
    for (int j = 0; j < side; j++)
        for (int i = 0; i < side; i++)
            if (fabsf(patch->rows[j][i] - first) > tolerance)
                return;
    for (int j = 0; j < side; j++)
        for (int i = 0; i < side; i++)
            patch->rows[j][i] = first;
}

static void describe_range(void *context, size_t begin, size_t end)
{
    static const struct patch_layout FOR_ANGLE = { SIFT_SIDE, 0.6F, 1 / 0.6F };
    const struct description *job = context;
    const struct descriptor_kernels *kernels = ISA_PICK(descriptor_kernels);
    const struct descriptor_settings *settings = job->settings;
    cut_patch_fn *cut = ISA_PICK(cut_patch);
    struct patch patch = { 0 };
    struct gray_plane plane = { patch.rows[0], SIFT_SIDE, SIFT_SIDE, PATCH_STRIDE };
    const float middle = (SIFT_SIDE - 1) / 2.0F;
    for (size_t i = begin; i < end; i++) {
        struct feature *point = &job->set->points[i];
        if (isnan(point->angle)) {
            float angles[MAX_SIFT_ANGLES];
            point->angle = 0;
            cut(&patch, job->pyramid, point, stretch_at(job->stretches, i), FOR_ANGLE);
            level_if_flat(&patch, SIFT_SIDE);
            if (sift_orientations(&plane, middle, middle, FOR_ANGLE.blur, angles))
                point->angle = angles[0];
        }
        if (settings->kind == DESCRIPTOR_NONE)
            continue;
        float *values = feature_descriptor(job->set, i);
        struct patch_layout layout = layout_of(settings);
        cut(&patch, job->pyramid, point, stretch_at(job->stretches, i), layout);
        level_if_flat(&patch, layout.side);
        if (settings->kind == DESCRIPTOR_SIFT)
            sift_describe(&plane, middle, middle, 1, 0, values);
        else if (settings->kind == DESCRIPTOR_PATCH)
            kernels->normalize(values, &patch, layout.side);
        else if (settings->kind == DESCRIPTOR_HISTOGRAM)
            kernels->histogram(values, &patch, &job->polar, settings->bins);
        else if (settings->kind == DESCRIPTOR_HOG)
            kernels->hog(values, &patch);
        else
            kernels->shape_context(values, &patch, &job->polar);
    }
}

void describe_features(struct feature_set *set, const struct plane_pyramid *pyramid,
                       const struct stretch *stretches, const struct descriptor_settings *settings)
{
    feature_set_resize(set, descriptor_length(settings));
    parallel_ranges(set->count, 64, describe_range,
                    &(struct description){ set, pyramid, stretches, settings, map_polar_bins() });
}

void write_patches(struct sink *sink, const struct feature_set *set,
                   const struct plane_pyramid *pyramid, const struct stretch *stretches, int side,
                   int depth)
{
    struct image_info info = picture_info(side, side, 1, depth == 1 ? UINT8_MAX : depth);
    struct patch patch;
    for (size_t i = 0; i < set->count; i++) {
        struct image image = frame_image(&info);
        ISA_PICK(cut_patch)
        (&patch, pyramid, &set->points[i], stretch_at(stretches, i), whole_patch(side));
        for (int y = 0; y < side; y++)
            store_levels(image_row(&image, y), patch.rows[y], side, &info);
        sink_image(sink, source_of_image(FRAME_COPY(image)));
        sink_end_frame(sink);
    }
}
