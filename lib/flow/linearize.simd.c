/* The robust model is that of Brox, Bruhn, Papenberg and Weickert (2004). As Zimmer, Bruhn and
 * Weickert (2011) do, each constraint is divided by its gradient, so that it is in pixels. */
#include "flow/linearize.h"
#include "flow/sampling.h"
#include "solve/grid_simd.h"

enum { REACH = 2, WINDOW = 2 * REACH + 1 };

static const float BRIGHTNESS_SHARE = 0.07F; /* beside gradient constancy */
static const float FLAT = 0.005F;            /* a gradient that may be noise, on the finest level */
static const float EXACT = 0.03F, SMOOTH = 0.01F; /* pixels within which penalties are quadratic */
static const float EDGE = 15, LEAST_LINK = 0.1F;  /* halvings of a link for a unit of contrast */

/* A row of the first frame beside the warped second. */
struct paired_row {
    float *mean[FLOW_COLORS], *change[FLOW_COLORS];
    float *inside; /* a mask */
};

static void pair_row(const struct paired_row *out, const struct linearization *job, int y)
{
    const struct flow_level *level = job->level;
    const float *u = plane_row(&job->flow->u, y), *v = plane_row(&job->flow->v, y);
    int width = job->flow->u.width;
    for (int x = 0; x < width; x += LANES) {
        struct places places = places_of(level->second[0], x, y, vload(u + x), vload(v + x));
        vfloat across[4], down[4];
        cubic_weights(across, places.x);
        cubic_weights(down, places.y);
        vstore(out->inside + x, (vfloat)places.inside);
        for (int c = 0; c < level->channels; c++) {
            vfloat first =
                vload(plane_row(level->first[c], y) + x) * level->gain[0] + level->offset[0][c];
            vfloat second = sample_cubic(level->second[c], &places, across, down) * level->gain[1] +
                            level->offset[1][c];
            vstore(out->mean[c] + x, 0.5F * (first + second));
            vstore(out->change[c] + x, second - first);
        }
    }
    for (int c = 0; c < level->channels; c++) {
        for (int i = 1; i <= REACH; i++) {
            out->mean[c][-i] = out->mean[c][0];
            out->mean[c][width - 1 + i] = out->mean[c][width - 1];
            out->change[c][-i] = out->change[c][0];
            out->change[c][width - 1 + i] = out->change[c][width - 1];
        }
    }
}

/* Sums of products over constraints x du + y dv + t = 0. */
struct tensor {
    vfloat xx, xy, yy, xt, yt, tt;
};

ALWAYS_INLINE void add_constraint(struct tensor *sum, vfloat x, vfloat y, vfloat t)
{
    sum->xx += x * x;
    sum->xy += x * y;
    sum->yy += y * y;
    sum->xt += x * t;
    sum->yt += y * t;
    sum->tt += t * t;
}

ALWAYS_INLINE vfloat slope(vfloat far_before, vfloat before, vfloat after, vfloat far_after)
{
    return (after - before) * (8 / 12.0F) - (far_after - far_before) * (1 / 12.0F);
}

ALWAYS_INLINE void add_channel(struct tensor *brightness, struct tensor *gradient,
                               const struct paired_row *rows, int c, int x)
{
    const float *up = rows[-1].mean[c] + x, *at = rows->mean[c] + x, *down = rows[1].mean[c] + x;
    const float *change = rows->change[c] + x;
    vfloat dx = slope(vload(at - 2), vload(at - 1), vload(at + 1), vload(at + 2));
    vfloat dy =
        slope(vload(rows[-2].mean[c] + x), vload(up), vload(down), vload(rows[2].mean[c] + x));
    add_constraint(brightness, dx, dy, vload(change));
    vfloat dxx = vload(at - 1) + vload(at + 1) - 2 * vload(at);
    vfloat dyy = vload(up) + vload(down) - 2 * vload(at);
    vfloat dxy = 0.25F * (vload(down + 1) - vload(down - 1) - vload(up + 1) + vload(up - 1));
    add_constraint(gradient, dxx, dxy, 0.5F * (vload(change + 1) - vload(change - 1)));
    add_constraint(gradient, dxy, dyy,
                   0.5F * (vload(rows[1].change[c] + x) - vload(rows[-1].change[c] + x)));
}

/* Also adds the penalty to `cost`. */
ALWAYS_INLINE vfloat robust_weight(const struct tensor *of, float share, float flat, vfloat *cost)
{
    vfloat steepness = of->xx + of->yy + flat * flat, miss = of->tt + EXACT * EXACT * steepness;
    vfloat weight = share / vsqrt(steepness * miss);
    *cost += 2 * weight * miss;
    return weight;
}

enum { A11, A12, A22, B1, B2, RIGHT, DOWN, TERMS, SLOPE_ROWS = 8 };

static double write_data(float *out, const struct linearization *job, const struct paired_row *rows,
                         int y)
{
    const float *u = plane_row(&job->flow->u, y), *v = plane_row(&job->flow->v, y);
    ptrdiff_t stride = job->flow->u.stride;
    vfloat energy = { 0 };
    float flat = FLAT * powf(0.6F, job->level->index);
    for (int x = 0, width = job->flow->u.width; x < width; x += LANES) {
        struct tensor b = { 0 }, g = { 0 };
        for (int c = 0; c < job->level->channels; c++)
            add_channel(&b, &g, rows, c, x);
        vfloat of_b = vsplat(1), of_g = { 0 }, cost = b.tt;
        if (job->robust) {
            cost = vsplat(0);
            of_b = robust_weight(&b, BRIGHTNESS_SHARE, flat, &cost);
            of_g = robust_weight(&g, 1, flat, &cost);
        }
        vfloat xx = of_b * b.xx + of_g * g.xx, xy = of_b * b.xy + of_g * g.xy;
        vfloat yy = of_b * b.yy + of_g * g.yy, now_u = vload(u + x), now_v = vload(v + x);
        vfloat terms[] = { xx, xy, yy, xx * now_u + xy * now_v - of_b * b.xt - of_g * g.xt,
                           xy * now_u + yy * now_v - of_b * b.yt - of_g * g.yt };
        vint usable =
            (vint)vload(rows->inside + x) & (vabs(terms[B1]) + vabs(terms[B2]) < INFINITY);
        UNROLLED_FOR (int i = 0; i < COUNT(terms); i++)
            vstore(out + i * stride + x, (vfloat)((vint)terms[i] & usable));
        energy += (vfloat)((vint)cost & usable & (LANE_INDEX < width - x));
    }
    return vsum(energy);
}

/* For one axis, a row of the expected slopes of u and v, and of the pull that they give a link. */
struct slope_rows {
    int taken; /* the row of the slopes that is held */
    float *slope[2], *pull[2];
};

static void take_slopes(struct slope_rows *rows, const struct linearization *job, int axis, int y)
{
    const struct flow_field *slopes = &job->slopes->along[axis];
    int shift = job->slopes->level - job->level->index;
    if (!slopes->u.origin || rows->taken == y >> shift)
        return;
    rows->taken = y >> shift;
    const float *u = plane_row(&slopes->u, rows->taken), *v = plane_row(&slopes->v, rows->taken);
    for (int x = 0; x < job->flow->u.width; x++) {
        rows->slope[0][x] = u[x >> shift];
        rows->slope[1][x] = v[x >> shift];
    }
}

/* Weak across a jump in the flow, and across an edge in the picture, where one is likely. */
static double write_links(float *out, struct slope_rows *rows, const struct linearization *job,
                          int axis, int y)
{
    const struct flow_level level = *job->level;
    const struct padded_plane *plane = &job->flow->u;
    const float *u = plane_row(plane, y), *v = plane_row(&job->flow->v, y);
    ptrdiff_t step = axis ? plane->stride : 1;
    int links = axis ? (y + 1 < plane->height) * plane->width : plane->width - 1;
    vfloat energy = { 0 };
    take_slopes(rows, job, axis, y);
    for (int x = 0, width = plane->width; x < width; x += LANES) {
        vfloat link = (vfloat)((vint)vsplat(job->smoothness) & (LANE_INDEX < links - x));
        vfloat slope_u = vload(rows->slope[0] + x), slope_v = vload(rows->slope[1] + x);
        vfloat du = vload(u + x + step) - vload(u + x) - slope_u;
        vfloat dv = vload(v + x + step) - vload(v + x) - slope_v, jump = du * du + dv * dv;
        if (job->robust) {
            vfloat contrast = { 0 };
            for (int c = 0; c < level.channels; c++) {
                const float *at = plane_row(level.first[c], y) + x;
                contrast += vabs(vload(at + step) - vload(at));
            }
            jump += SMOOTH * SMOOTH;
            link *= (LEAST_LINK + vexp2_rough(-vclamp(contrast * (level.gain[0] * EDGE), 0, 20))) /
                    vsqrt(jump);
            jump *= 2;
        }
        vstore(out + x, link);
        vstore(rows->pull[0] + x, link * slope_u);
        vstore(rows->pull[1] + x, link * slope_v);
        energy += link * jump;
    }
    return vsum(energy);
}

static void add_pull(float *terms, ptrdiff_t stride, const struct slope_rows *rows, int width,
                     int shift, float sign)
{
    for (int c = 0; c < 2; c++) {
        float *b = terms + (B1 + c) * stride;
        for (int x = 0; x < width; x += LANES)
            vstore(b + x, vload(b + x) + sign * vload(rows->pull[c] + x - shift));
    }
}

static double write_smoothness(float *terms, struct slope_rows rows[2],
                               const struct linearization *job, int y)
{
    ptrdiff_t stride = job->flow->u.stride;
    int width = job->slopes->along->u.origin ? job->flow->u.width : 0;
    add_pull(terms, stride, &rows[1], width, 0, 1); /* from the row above */
    double energy = write_links(terms + RIGHT * stride, &rows[0], job, 0, y) +
                    write_links(terms + DOWN * stride, &rows[1], job, 1, y);
    add_pull(terms, stride, &rows[0], width, 1, 1);
    add_pull(terms, stride, &rows[0], width, 0, -1);
    add_pull(terms, stride, &rows[1], width, 0, -1);
    return energy;
}

struct grid_sums PER_ISA(linearize_rows)(void *context, int begin, int end)
{
    const struct linearization *job = context;
    const struct padded_plane *plane = &job->flow->u;
    size_t stride = plane->stride;
    float *buffer = xcalloc((TERMS + SLOPE_ROWS + WINDOW * (2 * job->level->channels + 1)) * stride,
                            sizeof(float));
    float *next = buffer + TERMS * stride + PLANE_BORDER;
    const struct grid_system *system = job->system;
    float *planes[TERMS] = { system->a[0], system->a[1],  system->a[2], system->b[0],
                             system->b[1], system->right, system->down };
    double energy = 0;
    struct paired_row window[WINDOW] = { 0 };
    for (struct paired_row *row = window; row < window + WINDOW; row++) {
        for (int c = 0; c < job->level->channels; c++, next += 2 * stride) {
            row->mean[c] = next;
            row->change[c] = next + stride;
        }
        row->inside = next;
        next += stride;
    }
    struct slope_rows slopes[2];
    for (int axis = 0; axis < 2; axis++, next += 4 * stride)
        slopes[axis] = (struct slope_rows){ -1,
                                            { next, next + stride },
                                            { next + 2 * stride, next + 3 * stride } };
    if (begin > 0)
        write_links(buffer, &slopes[1], job, 1, begin - 1);
    for (int y = begin - 2 * REACH; y < end; y++) {
        struct paired_row oldest = window[0];
        memmove(window, window + 1, (WINDOW - 1) * sizeof *window);
        window[WINDOW - 1] = oldest;
        pair_row(&oldest, job, CLAMP(y + REACH, 0, plane->height - 1));
        if (y < begin)
            continue;
        energy += write_data(buffer, job, window + REACH, y);
        energy += write_smoothness(buffer, slopes, job, y);
        for (int i = 0; i < TERMS; i++)
            for (int x = 0; x < plane->width; x += 2 * LANES)
                grid_store(grid_row(&system->grid, planes[i], y), system->grid.half, x,
                           vload(buffer + i * stride + x), vload(buffer + i * stride + x + LANES));
        grid_seal_row(system, y);
    }
    free(buffer);
    return (struct grid_sums){ energy, 0 };
}
