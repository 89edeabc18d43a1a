#include "recon/focal_stack.h"

#include "base/fail.h"
#include "feature/padded_plane.h"
#include "filter/warp.h"
#include "image/samples.h"
#include "math/matrix3.h"
#include "recon/focal_align.h"

void focal_stack_add(struct focal_stack *stack, struct source *frame)
{
    const struct image_info *info = &frame->info;
    const struct image_info *first = stack->frames.count ? &stack->frames.items->info : info;
    if (stack->frames.count == MAX_STACK_FRAMES)
        fail_at(image_name(info), 0, "this is past the limit of %d frames", MAX_STACK_FRAMES);
    if (info->width != first->width || info->height != first->height)
        fail_at(image_name(info), 0, "this is %dx%d but the first frame is %dx%d", info->width,
                info->height, first->width, first->height);
    if (info->channels != first->channels || image_depth(info) != image_depth(first))
        fail_at(image_name(info), 0, "its depth or channels differ from the first frame's");
    struct image image = source_to_image(frame);
    *LIST_ADD(stack->frames) = image;
}

void focal_stack_free(struct focal_stack *stack)
{
    for (size_t i = 0; i < stack->frames.count; i++)
        image_free(&stack->frames.items[i]);
    free(stack->frames.items);
}

static struct plane_pyramid pyramid_of(const struct image *frame)
{
    struct padded_plane base = padded_plane_load(source_of_image(frame));
    frame_free();
    return plane_pyramid_build(base, MAX_PYRAMID_LEVELS, 24);
}

/* Resampling blurs a little, which is not worth it for less than a fifth of a pixel. */
static void move_frame(struct image *frame, const double forward[3][3])
{
    double moved = 0;
    for (int corner = 0; corner < 4; corner++) {
        double from[] = { corner % 2 * frame->info.width, (corner >> 1) * frame->info.height, 1 };
        moved =
            fmax(moved, hypot(dot3(forward[0], from) - from[0], dot3(forward[1], from) - from[1]));
    }
    if (moved < 0.2)
        return;
    struct warp_options options = { frame->info.width,  frame->info.height,
                                    FILTER_CATMULL_ROM, true,
                                    EDGE_CLAMP,         NULL };
    struct image aligned =
        source_to_image(warp_homography(source_of_image(frame), forward, &options));
    frame_free();
    image_free(frame);
    *frame = aligned;
}

void focal_stack_align(struct focal_stack *stack)
{
    int count = (int)stack->frames.count, middle = count / 2;
    struct plane_pyramid reference = pyramid_of(&stack->frames.items[middle]);
    /* Neighbours in the stack look most alike, so the moves are chained outwards. */
    for (int step = -1; step <= 1; step += 2) {
        struct plane_pyramid inner = reference;
        double forward[3][3], link[3][3], chained[3][3];
        identity3x3(forward);
        for (int i = middle + step; i >= 0 && i < count; i += step) {
            struct plane_pyramid outer = pyramid_of(&stack->frames.items[i]);
            align_refocused(link, &outer, &inner);
            multiply3x3(chained, forward, link);
            memcpy(forward, chained, sizeof forward);
            move_frame(&stack->frames.items[i], forward);
            if (i != middle + step)
                plane_pyramid_free(&inner);
            inner = outer;
        }
        if (inner.levels->origin != reference.levels->origin)
            plane_pyramid_free(&inner);
    }
    plane_pyramid_free(&reference);
}

ALWAYS_INLINE void merge_row(float *out, const struct focal_stack *stack, const float *places,
                             int y, enum sample_type type)
{
    const struct image *frames = stack->frames.items;
    size_t channels = frames->info.channels;
    float last = (float)stack->frames.count - 1;
    for (size_t x = 0; x < (size_t)frames->info.width; x++) {
        float place = CLAMP(places[x], 0, last);
        int before = (int)MIN(place, last - 1);
        float share = CLAMP(3 * (place - (float)before) - 1, 0, 1); /* mixing only blurs */
        const void *near = image_row(&frames[before], y), *far = image_row(&frames[before + 1], y);
        for (size_t i = x * channels; i < (x + 1) * channels; i++) {
            float a = sample_at(near, i, type), b = sample_at(far, i, type);
            out[i] = isnan(a) ? b : isnan(b) ? a : a + share * (b - a);
        }
    }
}

static void merge_band(const struct source *self, struct span rows)
{
    const struct image_info *info = &self->info;
    float *values = scratch_alloc(row_samples(info) * sizeof *values);
    for (int y = rows.begin; y < rows.end; y++) {
        FOR_SAMPLE_TYPE(info->type, merge_row, values, self->state,
                        (const float *)self->input->row[y], y);
        samples()->from_floats(self->row[y], values, row_samples(info), info->type, 1,
                               info->maxval);
    }
}

struct source *focal_stack_merge(const struct focal_stack *stack, struct source *places)
{
    return source_new(&(struct stage){ .info = stack->frames.items->info,
                                       .input = places,
                                       .run = merge_band,
                                       .state = FRAME_COPY(*stack) });
}
