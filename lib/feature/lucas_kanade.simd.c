/* Lucas and Kanade's steps in the inverse form: gradients come from the first window, once.
 *
 * The window sits on whole pixels of the first plane, so only the second is interpolated. For any
 * lighting, what a gain or an offset could explain is projected out of the gradients. */
#include "feature/lucas_kanade.h"
#include "base/simd.h"

enum { MOST_STEPS = 20 };

/* The part of the window that is inside both planes, and weighted means over it of its values t
 * and gradients x and y. Values have `pivot` taken off, to keep the precision of squares. */
struct moments {
    int left, top, width, height;
    const vfloat *terms; /* w, w t, w x and w y, down each column of vectors */
    float pivot, per_weight;
    float t, x, y, tt, tx, ty, xx, xy, yy;
};

/* The sum of each of four vectors. It spoils them. */
ALWAYS_INLINE vquad sum_each(vfloat v[4])
{
    vquad parts[LANES / 4], total = { 0 };
    vtranspose_quads(v);
    vfloat sums = (v[0] + v[1]) + (v[2] + v[3]);
    memcpy(parts, &sums, sizeof sums);
    for (int i = 0; i < LANES / 4; i++)
        total += parts[i];
    return total;
}

ALWAYS_INLINE vfloat where(vint mask, vfloat v)
{
    return (vfloat)(mask & (vint)v);
}

ALWAYS_INLINE void measure(struct moments *p, const struct padded_plane *from, const float *across,
                           const float *down, vfloat *terms, bool may_be_unknown)
{
    vfloat first[4] = { 0 }, second[4] = { 0 }, third[4] = { 0 };
    for (int i = 0; i < p->width; i += LANES) {
        const float *at = plane_row(from, p->top) + p->left + i;
        vint inside = LANE_INDEX < p->width - i;
        vfloat column = where(inside, vload(across + i));
        for (int j = 0; j < p->height; j++, at += from->stride, terms += 4) {
            vfloat w = column * down[j], t = vload(at) - p->pivot;
            vfloat x = 0.5F * (vload(at + 1) - vload(at - 1));
            vfloat y = 0.5F * (vload(at + from->stride) - vload(at - from->stride));
            if (may_be_unknown) {
                vint known = vabs(t + x + y) >= 0;
                w = where(known, w), t = where(known, t), x = where(known, x), y = where(known, y);
            }
            vfloat wt = w * t, wx = w * x, wy = w * y;
            terms[0] = w, terms[1] = wt, terms[2] = wx, terms[3] = wy;
            first[0] += w, first[1] += wt, first[2] += wx, first[3] += wy;
            second[0] += wt * t, second[1] += wt * x, second[2] += wt * y;
            third[0] += wx * x, third[1] += wx * y, third[2] += wy * y;
        }
    }
    vquad a = sum_each(first);
    p->per_weight = 1 / a[0];
    a *= p->per_weight;
    vquad b = sum_each(second) * p->per_weight, c = sum_each(third) * p->per_weight;
    p->t = a[1], p->x = a[2], p->y = a[3];
    p->tt = b[0], p->tx = b[1], p->ty = b[2], p->xx = c[0], p->xy = c[1], p->yy = c[2];
}

/* Weighted means of the second plane's values s: of s, s t, s x and s y, and of s s. */
ALWAYS_INLINE vquad compare(const struct moments *p, const struct padded_plane *to, float dx,
                            float dy, float *ss, bool may_be_unknown)
{
    float whole_x = floorf(dx), whole_y = floorf(dy), part_x = dx - whole_x, part_y = dy - whole_y;
    const vfloat *terms = p->terms;
    vfloat sums[4] = { 0 }, squares[4] = { 0 };
    for (int i = 0; i < p->width; i += LANES) {
        const float *at = plane_row(to, p->top + (int)whole_y) + p->left + (int)whole_x + i;
        vfloat above = vload(at) * (1 - part_x) + (vload(at + 1) * part_x - p->pivot);
        for (int j = 0; j < p->height; j++, terms += 4) {
            at += to->stride;
            vfloat below = vload(at) * (1 - part_x) + (vload(at + 1) * part_x - p->pivot);
            vfloat s = above + part_y * (below - above);
            if (may_be_unknown)
                s = where(terms[0] > 0, s);
            vfloat ws = terms[0] * s;
            sums[0] += ws, squares[0] += ws * s;
            sums[1] += terms[1] * s, sums[2] += terms[2] * s, sums[3] += terms[3] * s;
            above = below;
        }
    }
    *ss = sum_each(squares)[0] * p->per_weight;
    return sum_each(sums) * p->per_weight;
}

/* Moments about the means, and then of the gradients less their share of t. */
ALWAYS_INLINE void discount_lighting(struct moments *p)
{
    p->tx -= p->t * p->x;
    p->ty -= p->t * p->y;
    p->xx -= p->x * p->x + p->tx * p->tx / p->tt;
    p->xy -= p->x * p->y + p->tx * p->ty / p->tt;
    p->yy -= p->y * p->y + p->ty * p->ty / p->tt;
}

/* Narrows [*first, *first + *count) to what is inside both planes. Returns how much went before. */
ALWAYS_INLINE int clip(int *first, int *count, int from_size, int to_size, float shift)
{
    int moved = (int)lrintf(shift), begin = MAX(*first, MAX(0, -moved)), cut = begin - *first;
    *count = MIN(*first + *count, MIN(from_size, to_size - moved)) - begin;
    *first = begin;
    return cut;
}

ALWAYS_INLINE bool is_readable(int first, int count, float shift, int size)
{
    return (float)first + shift > -PLANE_BORDER &&
           (float)(first + count) + shift < (float)(size + PLANE_BORDER - 2);
}

ALWAYS_INLINE bool descend(const struct moments *p, const struct padded_plane *to,
                           struct lk_move *move, float tolerance, bool any_lighting,
                           bool may_be_unknown)
{
    static const float LEAST_ROUNDNESS = 0.002F;
    float determinant = p->xx * p->yy - p->xy * p->xy, trace = p->xx + p->yy;
    if (!(determinant > LEAST_ROUNDNESS * trace * trace && trace > 1e-5F * p->tt))
        return false;
    float dx = move->dx, dy = move->dy, last_x = 0, last_y = 0, likeness = 0, pace = 1;
    for (int step = 0; step < MOST_STEPS; step++) {
        if (!is_readable(p->left, p->width, dx, to->width) ||
            !is_readable(p->top, p->height, dy, to->height))
            return false;
        float ss;
        vquad means = compare(p, to, dx, dy, &ss, may_be_unknown);
        float s = means[0], st = means[1] - s * p->t, gain = sqrtf(p->tt / (ss - s * s));
        float pull_x = means[2] - p->tx, pull_y = means[3] - p->ty;
        if (any_lighting) {
            pull_x = gain * (means[2] - s * p->x - st * (p->tx / p->tt));
            pull_y = gain * (means[3] - s * p->y - st * (p->ty / p->tt));
        }
        likeness = st * gain / p->tt;
        float step_x = (p->xy * pull_y - p->yy * pull_x) / determinant;
        float step_y = (p->xy * pull_x - p->xx * pull_y) / determinant;
        /* Central differences understate fine detail, whose steps then overshoot. */
        if (step_x * last_x + step_y * last_y < -0.4F * (last_x * last_x + last_y * last_y))
            pace *= 0.6F;
        last_x = step_x, last_y = step_y;
        dx += pace * step_x, dy += pace * step_y;
        if (pace * pace * (step_x * step_x + step_y * step_y) < tolerance * tolerance)
            break;
    }
    if (!isfinite(dx + dy))
        return false;
    move->dx = dx, move->dy = dy, move->likeness = likeness;
    return true;
}

ALWAYS_INLINE bool align(const struct lk_window *window, const struct padded_plane *from,
                         const struct padded_plane *to, struct lk_move *move, float tolerance,
                         bool may_be_unknown)
{
    struct moments p = { .left = (int)lrintf(move->x - 0.5F * (float)(window->width - 1)),
                         .top = (int)lrintf(move->y - 0.5F * (float)(window->height - 1)),
                         .width = window->width,
                         .height = window->height,
                         .terms = (vfloat *)window->work };
    int cut_x = clip(&p.left, &p.width, from->width, to->width, move->dx);
    int cut_y = clip(&p.top, &p.height, from->height, to->height, move->dy);
    if (4 * p.width < window->width || 4 * p.height < window->height)
        return false;
    p.pivot = plane_row(from, p.top + p.height / 2)[p.left + p.width / 2];
    p.pivot = isnan(p.pivot) ? 0 : p.pivot;
    measure(&p, from, window->across + cut_x, window->down + cut_y, (vfloat *)window->work,
            may_be_unknown);
    p.tt -= p.t * p.t;
    if (window->any_lighting)
        discount_lighting(&p);
    return descend(&p, to, move, tolerance, window->any_lighting, may_be_unknown);
}

bool PER_ISA(lk_align)(const struct lk_window *window, const struct padded_plane *from,
                       const struct padded_plane *to, struct lk_move *move, float tolerance)
{
    if (!(fabsf(move->dx) + fabsf(move->dy) < 2 * MAX_SIDE))
        return false;
    if (from->may_be_unknown || to->may_be_unknown)
        return align(window, from, to, move, tolerance, true);
    return align(window, from, to, move, tolerance, false);
}
