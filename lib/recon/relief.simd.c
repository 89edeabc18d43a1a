#include "math/vector3_simd.h"
#include "recon/relief_kernels.h"
#include "solve/grid_simd.h"

#define STEEPEST 0.97F /* in stereographic radius: 88 degrees */
#define AT_RIM 0.85F
#define DAMPING 0.01F

static void unfold_normals(void *context, int begin, int end)
{
    const struct relief *relief = ((struct relief_job *)context)->relief;
    float *const *u = relief->turns.u;
    for (size_t i = begin * relief->grid.stride; i < end * relief->grid.stride; i += LANES) {
        vfloat f = vload(u[0] + i), g = vload(u[1] + i), inside = vload(relief->inside + i);
        vfloat shrink = inside * STEEPEST / vmax(vsqrt(f * f + g * g), vsplat(STEEPEST));
        vstore(u[0] + i, f *= shrink);
        vstore(u[1] + i, g *= shrink);
        vfloat twice = 2 / (1 + f * f + g * g);
        vstore(relief->normal[0] + i, twice * f);
        vstore(relief->normal[1] + i, twice * g);
        vstore(relief->normal[2] + i, (twice - 1) * inside);
    }
}

ALWAYS_INLINE struct v3 normal_at(const struct relief *relief, ptrdiff_t i)
{
    return (struct v3){ vload(relief->normal[0] + i), vload(relief->normal[1] + i),
                        vload(relief->normal[2] + i) };
}

ALWAYS_INLINE vfloat cauchy_weight(vfloat squared, float scale)
{
    return 1 / (1 + squared * (1 / (scale * scale)));
}

/* The step from a cell to a neighbour, and how far it leaves the plane of their mean normal. */
struct link {
    vfloat exists, rise, across, upward; /* the last two are parts of that normal */
    vfloat inverse_length, sine;
};

ALWAYS_INLINE struct link link_of(const struct relief *relief, ptrdiff_t i, ptrdiff_t step,
                                  int axis, float sign)
{
    const float *heights = relief->heights.u[0] + i, *side = relief->normal[axis] + i;
    struct link link = {
        .exists = vload(relief->inside + i) * vload(relief->inside + i + step),
        .rise = vload(heights + step) - vload(heights),
        .across = (vload(side) + vload(side + step)) * (sign / 2),
        .upward = (vload(relief->normal[2] + i) + vload(relief->normal[2] + i + step)) / 2
    };
    link.inverse_length = 1 / vsqrt(1 + link.rise * link.rise);
    link.sine = (link.across + link.upward * link.rise) * link.inverse_length;
    return link;
}

/* Adds a link's share of b, and returns its weight. */
ALWAYS_INLINE vfloat pull_height(struct link link, float edge_scale, vfloat *pull)
{
    vfloat weight = link.exists * cauchy_weight(link.sine * link.sine, edge_scale);
    *pull += weight * link.upward * link.across;
    return weight * (link.upward * link.upward + 1e-4F);
}

static void pose_heights(void *context, int begin, int end)
{
    const struct relief_job *job = context;
    const struct relief *relief = job->relief;
    const struct grid_system *system = &relief->heights;
    /* A faint pull to the present heights fixes the level of each separate piece. */
    float anchor = 1e-3F / ((float)relief->grid.width * (float)relief->grid.height);
    float scale = job->edge_scale;
    for (int y = begin; y < end; y++) {
        for (int odd = 0; odd < 2; odd++) {
            struct grid_run run = grid_run_of(&relief->grid, y, odd);
            for (ptrdiff_t i = run.begin; i < run.end; i += LANES) {
                vfloat b = anchor * vload(system->u[0] + i);
                vstore(system->right + i,
                       pull_height(link_of(relief, i, run.right, 0, 1), scale, &b));
                vstore(system->down + i,
                       pull_height(link_of(relief, i, run.down, 1, 1), scale, &b));
                pull_height(link_of(relief, i, run.left, 0, -1), scale, &b);
                pull_height(link_of(relief, i, -run.down, 1, -1), scale, &b);
                vstore(system->a[0] + i, anchor * vto_float(-(LANE_INDEX < (int)(run.end - i))));
                vstore(system->b[0] + i, b);
            }
        }
    }
}

/* The gradient, by the cell's normal, of half the squared sines of its four links. */
ALWAYS_INLINE struct v3 misfit_gradient(const struct relief *relief, struct grid_run run,
                                        ptrdiff_t i, float edge_scale)
{
    ptrdiff_t steps[] = { run.right, run.left, run.down, -run.down };
    vfloat sides[2] = { { 0 } }, upward = { 0 };
    UNROLLED_FOR (int k = 0; k < 4; k++) {
        float sign = k % 2 ? -1 : 1;
        struct link link = link_of(relief, i, steps[k], k / 2, sign);
        vfloat force = link.exists * cauchy_weight(link.sine * link.sine, edge_scale) * link.sine *
                       link.inverse_length;
        sides[k / 2] += force * sign;
        upward += force * link.rise;
    }
    return (struct v3){ sides[0], sides[1], upward };
}

/* From a gradient by the normal to one by its stereographic coordinates. */
ALWAYS_INLINE void to_turns(vfloat out[2], struct v3 gradient, struct v3 n)
{
    vfloat twice = 1 + n.z, along = gradient.x * n.x + gradient.y * n.y + gradient.z * twice;
    out[0] = twice * gradient.x - along * n.x;
    out[1] = twice * gradient.y - along * n.y;
}

/* Returns the brightness that the map gives, and leaves its gradient. */
ALWAYS_INLINE vfloat shade(const float *c, struct v3 n, struct v3 *gradient)
{
    vfloat basis[] = SHADING_BASIS(vsplat(1), n.x, n.y, n.z), sum = { 0 };
    UNROLLED_FOR (int k = 0; k < SHADING_TERMS; k++)
        sum += c[k] * basis[k];
    *gradient = (struct v3){ c[1] + c[4] * n.y + c[5] * n.z + 2 * c[7] * n.x,
                             c[2] + c[4] * n.x + c[6] * n.z - 2 * c[7] * n.y,
                             c[3] + c[5] * n.x + c[6] * n.y + 6 * c[8] * n.z };
    return sum;
}

ALWAYS_INLINE vfloat smoothing_weight(const struct relief_job *job, ptrdiff_t i, ptrdiff_t step)
{
    const struct relief *relief = job->relief;
    struct v3 change = v3_sub(normal_at(relief, i + step), normal_at(relief, i));
    return job->energy->smoothness * vload(relief->inside + i) * vload(relief->inside + i + step) *
           cauchy_weight(v3_dot(change, change), job->energy->crease_scale);
}

ALWAYS_INLINE void pose_cells(const struct relief_job *job, struct grid_run run, ptrdiff_t i)
{
    const struct relief *relief = job->relief;
    const struct relief_energy *energy = job->energy;
    const struct grid_system *system = &relief->turns;
    struct v3 n = normal_at(relief, i), gradient;
    vfloat u[] = { vload(system->u[0] + i), vload(system->u[1] + i) }, slope[2], misfit[2];
    vfloat rim[] = { vload(relief->rim[0] + i), vload(relief->rim[1] + i) };
    vfloat seen = vload(relief->brightness + i), shown = shade(energy->map.terms, n, &gradient);
    vfloat error = seen - shown;
    vfloat trust = vload(relief->inside + i) * cauchy_weight(error * error, energy->error_scale);
    if (energy->map.has_shadow) { /* which says only that the surface faces away from the light */
        float ambient = energy->map.terms[0];
        trust = vselect((seen < ambient + 0.02F) & (shown < seen), vsplat(0), trust);
    }
    to_turns(slope, gradient, n);
    to_turns(misfit, misfit_gradient(relief, run, i, job->edge_scale), n);
    vfloat off[] = { AT_RIM * rim[0] - u[0], AT_RIM * rim[1] - u[1] };
    vfloat outline = energy->outline * (rim[0] * rim[0] + rim[1] * rim[1]) *
                     cauchy_weight(off[0] * off[0] + off[1] * off[1], energy->outline_scale);
    vfloat stay = energy->integrability * (1 + n.z) * (1 + n.z) + DAMPING;
    stay = vselect(LANE_INDEX < (int)(run.end - i), stay, vsplat(0));
    vfloat diagonal = stay + outline +
                      energy->facing / sqrtf((float)relief->area + 1) * vload(relief->inside + i);
    vfloat wanted = trust * (error + slope[0] * u[0] + slope[1] * u[1]);
    UNROLLED_FOR (int c = 0; c < 2; c++) {
        vstore(system->a[2 * c] + i, trust * slope[c] * slope[c] + diagonal);
        vstore(system->b[c] + i, wanted * slope[c] + stay * u[c] + outline * AT_RIM * rim[c] -
                                     energy->integrability / 2 * misfit[c]);
    }
    vstore(system->a[1] + i, trust * slope[0] * slope[1]);
    vstore(system->right + i, smoothing_weight(job, i, run.right));
    vstore(system->down + i, smoothing_weight(job, i, run.down));
}

static void pose_turns(void *context, int begin, int end)
{
    const struct relief_job *job = context;
    for (int y = begin; y < end; y++) {
        for (int odd = 0; odd < 2; odd++) {
            struct grid_run run = grid_run_of(&job->relief->grid, y, odd);
            for (ptrdiff_t i = run.begin; i < run.end; i += LANES)
                pose_cells(job, run, i);
        }
    }
}

const struct relief_kernels PER_ISA(relief_kernels) = { unfold_normals, pose_turns, pose_heights };
