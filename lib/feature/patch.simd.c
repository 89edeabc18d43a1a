#include "feature/patch.h"

#include "feature/gray_plane_sample.h"

enum { MOST_BLUR_RADIUS = 5, MOST_TAPS = 6, ROOM = MAX_PATCH_SIDE + 2 * MOST_BLUR_RADIUS };

/* In the pixels of one level. Each sample is the mean of `taps` along the longer axis. */
struct lattice {
    const struct padded_plane *plane;
    float x, y, right[2], down[2], tap[2];
    int taps;
    float blur; /* that the level already has, in steps */
};

static struct lattice lay_out(const struct plane_pyramid *pyramid, const struct feature *point,
                              struct stretch stretch, float step)
{
    float root = sqrtf(stretch.ratio), major = step * root, minor = step / root;
    float finest = MAX(minor, major / 4);
    int level = 0;
    while (level + 1 < pyramid->count && (float)(2 << level) < (float)M_SQRT2 * finest)
        level++;
    float pixel = (float)(1 << level), radians = point->angle * (float)(M_PI / 180);
    /* A level is blurred by a third of a pixel squared, and interpolation adds a sixth. */
    struct lattice lattice = { .plane = &pyramid->levels[level],
                               .x = point->x / pixel,
                               .y = point->y / pixel,
                               .taps = 1,
                               .blur = (float)M_SQRT1_2 * pixel / minor };
    major /= pixel, minor /= pixel;
    float axis[2] = { cosf(stretch.tilt), -sinf(stretch.tilt) };
    float right[2] = { cosf(radians), -sinf(radians) }, down[2] = { -right[1], right[0] };
    if (stretch.ratio > 1.5F)
        lattice.taps = (int)CLAMP(ceilf(major), 1, MOST_TAPS);
    for (int i = 0; i < 2; i++) {
        float extra = (major - minor) * axis[i];
        lattice.right[i] = minor * right[i] + extra * (axis[0] * right[0] + axis[1] * right[1]);
        lattice.down[i] = minor * down[i] + extra * (axis[0] * down[0] + axis[1] * down[1]);
        lattice.tap[i] = 1.3F * major * axis[i] / (float)lattice.taps;
    }
    return lattice;
}

static void sample(float (*rows)[PATCH_STRIDE], const struct lattice *at, int side)
{
    const struct padded_plane *level = at->plane;
    const struct gray_plane plane = { level->origin, level->width, level->height, level->stride };
    float middle = 0.5F * (float)(side - 1), share = 1 / (float)at->taps;
    for (int j = 0; j < side; j++) {
        for (int i = 0; i < side; i += LANES) {
            vfloat u = vto_float(LANE_INDEX + i) - middle, sum = { 0 };
            float v = (float)j - middle;
            for (int k = 0; k < at->taps; k++) {
                float t = (float)k - 0.5F * (float)(at->taps - 1);
                sum += sample_bilinear(&plane,
                                       at->x + v * at->down[0] + t * at->tap[0] + u * at->right[0],
                                       at->y + v * at->down[1] + t * at->tap[1] + u * at->right[1]);
            }
            vstore(rows[j] + i, sum * share);
        }
    }
}

static void fill_unknowns(float (*rows)[PATCH_STRIDE], int side)
{
    vfloat sum = { 0 }, count = { 0 };
    for (int j = 0; j < side; j++) {
        for (int i = 0; i < side; i += LANES) {
            vint known = (vabs(vload(rows[j] + i)) >= 0) & (LANE_INDEX < side - i);
            sum += vselect(known, vload(rows[j] + i), vsplat(0));
            count -= vto_float(known);
        }
    }
    vfloat mean = vsplat((float)(vsum(sum) / fmax(vsum(count), 1)));
    for (int j = 0; j < side; j++)
        for (int i = 0; i < side; i += LANES)
            vstore(rows[j] + i, vselect(vabs(vload(rows[j] + i)) >= 0, vload(rows[j] + i), mean));
}

static void blur(struct patch *patch, float (*rows)[PATCH_STRIDE], int side, float variance,
                 int radius)
{
    float weights[MOST_BLUR_RADIUS + 1] = { 1 }, total = 1;
    for (int k = 1; k <= radius; k++) {
        /* Sampled, a narrow Gaussian falls short of its variance. */
        weights[k] =
            radius == 1 ? variance / (2 - 2 * variance) : expf(-0.5F * (float)(k * k) / variance);
        total += 2 * weights[k];
    }
    for (int k = 0; k <= radius; k++)
        weights[k] /= total;
    float across[ROOM][PATCH_STRIDE];
    for (int j = 0; j < side + 2 * radius; j++)
        vstore(rows[j] + side + 2 * radius - 1, vsplat(rows[j][side + 2 * radius - 1]));
    for (int i = 0; i < side; i += LANES) {
        for (int j = 0; j < side + 2 * radius; j++) {
            const float *center = rows[j] + i + radius;
            vfloat sum = weights[0] * vload(center);
            for (int k = 1; k <= radius; k++)
                sum += weights[k] * (vload(center - k) + vload(center + k));
            vstore(across[j] + i, sum);
        }
        for (int j = radius; j < side + radius; j++) {
            vfloat sum = weights[0] * vload(across[j] + i);
            for (int k = 1; k <= radius; k++)
                sum += weights[k] * (vload(across[j - k] + i) + vload(across[j + k] + i));
            vstore(patch->rows[j - radius] + i, sum);
        }
    }
}

void PER_ISA(cut_patch)(struct patch *patch, const struct plane_pyramid *pyramid,
                        const struct feature *point, struct stretch stretch,
                        struct patch_layout layout)
{
    struct lattice lattice = lay_out(pyramid, point, stretch, layout.step * point->scale);
    float variance = layout.blur * layout.blur - lattice.blur * lattice.blur;
    int radius = variance < 0.05F ? 0 : variance < 0.45F ? 1 : (int)ceilf(2.2F * sqrtf(variance));
    float wider[ROOM][PATCH_STRIDE], (*rows)[PATCH_STRIDE] = radius ? wider : patch->rows;
    sample(rows, &lattice, layout.side + 2 * radius);
    if (lattice.plane->may_be_unknown)
        fill_unknowns(rows, layout.side + 2 * radius);
    if (radius)
        blur(patch, rows, layout.side, variance, radius);
}
