/* A lane is a pixel, so that a vector tries one plane for each of a run of pixels. */
#include "recon/patch_match.h"

#include "base/random.h"
#include "base/simd_dot.h"
#include "base/simd_gather.h"

enum { SIDE = 5, SAMPLES = SIDE * SIDE, FRACTION = 128 };
static const int OFFSETS[SIDE] = { -3, -1, 0, 1, 3 }; /* of a window's rows and columns */

#define NOISE 0.5F         /* variance, in grey levels, that is no texture */
#define EDGE_CONTRAST 5.0F /* that halves a sample's weight */
#define LEAST_SAMPLES 8.0F /* the sum of a window's weights */
#define PLAIN 6.0F         /* the most change within an area that is plain beside an edge */
#define SOFTNESS 0.25F     /* the lack of correlation at which a view counts as half hidden */
#define STEEPEST 8.0F      /* tangent of the angle at which a plane is seen */
#define LOYALTY 0.008F     /* for each pixel's step from the level before, up to two */

struct plane {
    vfloat parts[PLANE_PARTS];
};

struct run {
    const struct patch_level *level;
    ptrdiff_t at;
    vfloat x, y, lowest, highest, coarse;
    vint active;
    vfloat weights[SAMPLES], weighted[SAMPLES]; /* the second times the sample less their mean */
    vfloat variance;
    struct plane best;
    vfloat cost, mismatch;
    uint32_t draws;
};

/* Whether the centre belongs to a plain area that has an edge to one side. The edge would match
 * well, but it may be another object's outline. */
static vint is_beside_edge(const vfloat values[SAMPLES])
{
    vfloat whole = { 0 }, sides[4] = { 0 };
    UNROLLED_FOR (int row = 0; row < SIDE; row++)
        UNROLLED_FOR (int column = 0; column < SIDE; column++) {
            vfloat change = vabs(values[row * SIDE + column] - values[SAMPLES / 2]);
            whole = vmax(whole, change);
            if (row != SIDE / 2)
                sides[row > SIDE / 2] = vmax(sides[row > SIDE / 2], change);
            if (column != SIDE / 2)
                sides[2 + (column > SIDE / 2)] = vmax(sides[2 + (column > SIDE / 2)], change);
        }
    vfloat plainest = vmin(vmin(sides[0], sides[1]), vmin(sides[2], sides[3]));
    return (plainest < PLAIN) & (whole > 8 * plainest + 4);
}

/* Samples that differ from the centre count for less, since they may lie on another surface. Where
 * that leaves too few, the texture is just strong, and the rule is eased. */
static void load_window(struct run *run)
{
    const struct padded_plane *gray = &run->level->gray;

    vfloat center = vload(gray->origin + run->at), total = { 0 }, mean = { 0 };
    for (int i = 0; i < SAMPLES; i++) {
        vfloat value =
            vload(gray->origin + run->at + OFFSETS[i / SIDE] * gray->stride + OFFSETS[i % SIDE]);
        vfloat halvings = vmin(vabs(value - center) * (1 / EDGE_CONTRAST), vsplat(40));
        run->weights[i] = vexp2_rough(-vselect(value > 0, halvings, vsplat(60)));
        run->weighted[i] = value;
        total += run->weights[i];
    }
    if (run->level->finest)
        run->active &= ~is_beside_edge(run->weighted);
    for (int easing = 0; easing < 3 && vmask_bits(total < LEAST_SAMPLES); easing++) {
        vint few = total < LEAST_SAMPLES;
        total = vsplat(0);
        for (int i = 0; i < SAMPLES; i++)
            total += run->weights[i] = vselect(few, vsqrt(run->weights[i]), run->weights[i]);
    }
    for (int i = 0; i < SAMPLES; i++)
        mean += run->weights[i] * run->weighted[i];
    total = 1 / total;
    mean *= total;
    run->variance = vsplat(0);
    for (int i = 0; i < SAMPLES; i++) {
        vfloat offset = run->weighted[i] - mean;
        run->weights[i] *= total;
        run->weighted[i] = run->weights[i] * offset;
        run->variance += run->weighted[i] * offset;
    }
    run->active &= (center > 0) & (run->variance > NOISE);
}

/* Bilinear, at places in 16.16 fixed point; the result is FRACTION^2 times the grey level. */
ALWAYS_INLINE vfloat sample_quads(const struct patch_source *source, vint u, vint v)
{
    vint place = (v & ~0xFFFF) | u >> 16;
    vint quad =
        vgather_words(source->quads, vdot_pairs(place, (vint){ 0 } + (source->stride << 16 | 1)));
    vint right = u >> 9 & (FRACTION - 1), below = v >> 9 & (FRACTION - 1);
    vint across = (right << 16) - right + FRACTION, down = (below << 16) - below + FRACTION;
    vint top = vdot_pairs(quad & 0xFF00FF, across);
    vint bottom = vdot_pairs((vint)((vu16)quad >> 8), across);
    return vto_float(vdot_pairs(top | bottom << 16, down));
}

/* Within a window the plane's homography is as good as affine. False where it leaves the source,
 * shows the plane's back or stretches too far. */
ALWAYS_INLINE vint place_window(vint fixed[2][3], const struct run *run,
                                const struct patch_source *source, const struct plane *plane)
{
    vfloat moved[3][3], place[2][3]; /* by coordinate: the centre, then its two slopes */
    UNROLLED_FOR (int i = 0; i < 3; i++) {
        const float *turn = source->turn[i];
        moved[i][0] =
            turn[0] * run->x + turn[1] * run->y + turn[2] + source->shift[i] * plane->parts[0];
        moved[i][1] = turn[0] + source->shift[i] * plane->parts[1];
        moved[i][2] = turn[1] + source->shift[i] * plane->parts[2];
    }
    vfloat inverse = 1 / moved[2][0];
    vint seen = run->active & (moved[2][0] > 0);
    UNROLLED_FOR (int i = 0; i < 2; i++) {
        place[i][0] = moved[i][0] * inverse;
        place[i][1] = (moved[i][1] - place[i][0] * moved[2][1]) * inverse;
        place[i][2] = (moved[i][2] - place[i][0] * moved[2][2]) * inverse;
        seen &= (place[i][0] > 0) &
                (place[i][0] < (float)((i ? source->height : source->width) - 1)) &
                (vabs(place[i][1]) + vabs(place[i][2]) <
                 (PLANE_BORDER - 2.0F) / (float)OFFSETS[SIDE - 1]);
    }
    seen &= place[0][1] * place[1][2] - place[0][2] * place[1][1] > 0.1F;
    UNROLLED_FOR (int i = 0; i < 2; i++) {
        place[i][0] += PLANE_BORDER + 0.5F / FRACTION;
        UNROLLED_FOR (int k = 0; k < 3; k++)
            fixed[i][k] = vtruncate((vfloat)((vint)place[i][k] & seen) * 65536);
    }
    return seen;
}

/* From 0 for a perfect likeness to 1 for none. It levels off, so that hidden views sway little. */
static vfloat view_mismatch(const struct run *run, const struct patch_source *source,
                            const struct plane *plane)
{
    vint fixed[2][3], seen = place_window(fixed, run, source, plane);
    if (!vmask_bits(seen))
        return vsplat(1);
    vfloat mean = { 0 }, square = { 0 }, product = { 0 };

    for (int row = 0; row < SIDE; row++) {
        vint u = fixed[0][0] + OFFSETS[row] * fixed[0][2],
             v = fixed[1][0] + OFFSETS[row] * fixed[1][2];
        UNROLLED_FOR (int column = 0; column < SIDE; column++) {
            vfloat value = sample_quads(source, u + OFFSETS[column] * fixed[0][1],
                                        v + OFFSETS[column] * fixed[1][1]);
            vfloat weighted = run->weights[row * SIDE + column] * value;
            mean += weighted;
            square += weighted * value;
            product += run->weighted[row * SIDE + column] * value;
        }
    }
    vfloat variance = vmax(square - mean * mean, vsplat(NOISE / 2 * 0x1p28F));
    vfloat lack = vclamp(1 - product / vsqrt(variance * run->variance), 0, 0.7F);
    return vselect(seen, lack / (lack + SOFTNESS) * ((0.7F + SOFTNESS) / 0.7F), vsplat(1));
}

/* Keeps the plane where it is better. Returns its cost; if `hasty`, only enough to rule it out. */
static vfloat try_plane(struct run *run, struct plane plane, bool hasty)
{
    const struct patch_level *level = run->level;
    vfloat depth = plane.parts[PLANE_DEPTH], steepest = depth * (STEEPEST / level->focal);
    vint allowed = run->active & (depth >= run->lowest) & (depth <= run->highest) &
                   (vabs(plane.parts[PLANE_ACROSS]) + vabs(plane.parts[PLANE_DOWN]) < steepest);
    vfloat cost = { 0 }, least = vsplat(1);
    if (level->coarse.origin)
        cost = vmin(vabs(depth - run->coarse) / level->pixel_step, vsplat(2)) *
               (LOYALTY * (float)level->source_count);
    for (int s = 0; s < level->source_count; s++) {
        if (!vmask_bits(hasty ? allowed & (cost < run->cost) : allowed))
            return vsplat(INFINITY);
        vfloat mismatch = view_mismatch(run, &level->sources[s], &plane);
        least = vmin(least, mismatch);
        cost += mismatch;
    }
    vint better = allowed & (cost < run->cost);
    UNROLLED_FOR (int k = 0; k < PLANE_PARTS; k++)
        run->best.parts[k] = vselect(better, plane.parts[k], run->best.parts[k]);
    run->cost = vselect(better, cost, run->cost);
    run->mismatch = vselect(better, least, run->mismatch);
    return vselect(allowed, cost, vsplat(INFINITY));
}

/* The plane of another pixel, as it continues to this one. */
static struct plane plane_from(const struct run *run, int right, int down)
{
    const struct padded_plane *planes = run->level->planes;
    struct plane plane;
    UNROLLED_FOR (int k = 0; k < PLANE_PARTS; k++)
        plane.parts[k] = vload(planes[k].origin + run->at + down * planes->stride + right);
    plane.parts[PLANE_DEPTH] -=
        (float)right * plane.parts[PLANE_ACROSS] + (float)down * plane.parts[PLANE_DOWN];
    return plane;
}

static void try_neighbor(struct run *run, int right, int down)
{
    struct plane plane = plane_from(run, right, down);
    vfloat apart = vabs(plane.parts[PLANE_DEPTH] - run->best.parts[PLANE_DEPTH]);
    if (vmask_bits(run->active & (apart > 0.5F * run->level->pixel_step)))
        try_plane(run, plane, true);
}

/* The plane through the depths around, which know the slopes better than one window does. */
static void try_surroundings(struct run *run, int reach)
{
    const struct padded_plane *depths = &run->level->planes[PLANE_DEPTH];
    const float *above = depths->origin + run->at - reach * depths->stride;
    const float *below = depths->origin + run->at + reach * depths->stride;
    vfloat a = vload(above - reach), b = vload(above + reach), c = vload(below - reach),
           d = vload(below + reach);
    struct plane plane = { { run->best.parts[PLANE_DEPTH], (b + d - a - c) / (float)(4 * reach),
                             (c + d - a - b) / (float)(4 * reach) } };
    try_plane(run, plane, true);
}

/* From -1 to 1. */
static vfloat draw(struct run *run)
{
    float values[LANES];
    uint64_t key = random_key(run->level->key, (uint64_t)run->level->round << 8 | run->draws++);
    for (uint32_t lane = 0; lane < LANES; lane++)
        values[lane] = 2 * random_unit(key, (uint32_t)run->at + lane) - 1;
    return vload(values);
}

static void try_random_change(struct run *run, float pixels, float tilt)
{
    struct plane plane = run->best;
    plane.parts[PLANE_DEPTH] += draw(run) * (pixels * run->level->pixel_step);
    for (int k = PLANE_ACROSS; k < PLANE_PARTS; k++)
        plane.parts[k] += draw(run) * plane.parts[PLANE_DEPTH] * (tilt / run->level->focal);
    try_plane(run, plane, true);
}

static void try_random_plane(struct run *run)
{
    const float *likely = run->level->likely;
    vfloat low = vmax(run->lowest, vsplat(likely[0])), high = vmin(run->highest, vsplat(likely[1]));
    vint unlikely = low >= high;
    low = vselect(unlikely, run->lowest, low);
    high = vselect(unlikely, run->highest, high);
    struct plane plane = { { (high + low + draw(run) * (high - low)) / 2 } };
    for (int k = PLANE_ACROSS; k < PLANE_PARTS; k++)
        plane.parts[k] = draw(run) * plane.parts[PLANE_DEPTH] * (0.7F / run->level->focal);
    try_plane(run, plane, true);
}

/* The lowest point of the parabola through the costs a little nearer and a little farther. */
static void try_between(struct run *run, float pixels)
{
    struct plane plane = run->best;
    vfloat middle = run->cost, depth = plane.parts[PLANE_DEPTH];
    float step = pixels * run->level->pixel_step;
    plane.parts[PLANE_DEPTH] = depth - step;
    vfloat before = try_plane(run, plane, false);
    plane.parts[PLANE_DEPTH] = depth + step;
    vfloat after = try_plane(run, plane, false), bend = before + after - 2 * middle;
    vint between = (middle < before) & (middle < after) & (bend < 1e6F);
    run->best.parts[PLANE_DEPTH] = vselect(between, depth + step * (before - after) / (2 * bend),
                                           run->best.parts[PLANE_DEPTH]);
}

static void improve_run(struct run *run)
{
    /* Rows of the other parity, or this row, which no other thread touches. */
    static const int near[][2] = { { 0, -1 },  { 0, 1 }, { -3, 0 }, { 3, 0 },
                                   { -2, -3 }, { 2, 3 }, { -7, 1 }, { 7, -1 } };
    static const int far[][2] = { { 0, -5 },  { 0, 5 },   { -6, 0 },   { 6, 0 },
                                  { 3, -11 }, { -3, 11 }, { -12, -3 }, { 12, 3 } };
    const struct patch_level *level = run->level;
    bool first_level = !level->coarse.origin;
    int half = level->round % 2 * 4;
    try_plane(run, run->best, false);
    for (int i = half; i < half + 4; i++)
        try_neighbor(run, near[i][0], near[i][1]);
    for (int i = half; i < half + 4; i++)
        try_neighbor(run, far[i][0], far[i][1]);
    for (int i = 0; i < (!first_level ? 0 : level->round ? 1 : 4); i++)
        try_random_plane(run);
    if (first_level || level->round + 1 < level->rounds)
        try_random_change(run, first_level ? 2 : 1, first_level ? 0.7F : 0.3F);
    try_surroundings(run, level->round % 2 ? 5 : 3);
    try_between(run, level->round + 1 < level->rounds ? 0.5F : 0.3F);
}

static void improve_rows(void *context, size_t begin, size_t end)
{
    const struct patch_level *level = context;
    for (int y = 2 * (int)begin + level->parity; y < 2 * (int)end; y += 2)
        for (int x = 0; y < level->gray.height && x < level->gray.width; x += LANES) {
            struct run run;
            run.level = level;
            run.at = y * level->gray.stride + x;
            run.x = vto_float(LANE_INDEX + x);
            run.y = vsplat((float)y);
            run.lowest = vload(level->bounds[0].origin + run.at);
            run.highest = vload(level->bounds[1].origin + run.at);
            run.coarse = level->coarse.origin ? vload(level->coarse.origin + run.at) : vsplat(0);
            run.active = (LANE_INDEX + x < level->gray.width) & (run.lowest < run.highest);
            run.best = plane_from(&run, 0, 0);
            run.cost = vsplat(INFINITY);
            run.mismatch = vsplat(1);
            run.draws = 0;
            load_window(&run);
            if (vmask_bits(run.active))
                improve_run(&run);
            for (int k = 0; k < PLANE_PARTS; k++)
                vstore(level->planes[k].origin + run.at, run.best.parts[k]);
            vstore(level->mismatch.origin + run.at, run.mismatch);
        }
}

static void make_quads(int32_t *restrict quads, const struct padded_plane *gray)
{
    const float *top = plane_row(gray, -PLANE_BORDER) - PLANE_BORDER, *bottom = top + gray->stride;
    for (ptrdiff_t i = 0; i < (gray->height + 2 * PLANE_BORDER - 1) * gray->stride; i++)
        quads[i] = (int32_t)((uint32_t)((int)(top[i] + 0.5F) | (int)(bottom[i] + 0.5F) << 8 |
                                        (int)(top[i + 1] + 0.5F) << 16) |
                             (uint32_t)(int)(bottom[i + 1] + 0.5F) << 24);
}

const struct patch_match_kernels PER_ISA(patch_match_kernels) = { make_quads, improve_rows };
