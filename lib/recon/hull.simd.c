#include "feature/gray_plane_sample.h"
#include "recon/hull_parts.h"

#define FAR_OUTSIDE 1e15F
#define PRIMAL_STEP 0.12F
#define DUAL_STEP (1 / (12 * PRIMAL_STEP))

static vfloat sample_view(const struct hull_view *view, const struct hull_run *run, vfloat x)
{
    vfloat seen[3];
    UNROLLED_FOR (int i = 0; i < 3; i++) {
        const float *row = view->project[i];
        seen[i] = row[0] * x + (row[1] * run->first[1] + row[2] * run->first[2] + row[3]);
    }
    struct gray_plane plane = { view->field, view->camera.width, view->camera.height,
                                view->camera.width };
    vfloat inverse = 1 / seen[2], u = seen[0] * inverse, v = seen[1] * inverse;
    vfloat value = sample_bilinear(&plane, u, v);
    vfloat beyond = vmax(vabs(u - vclamp(u, 0, (float)plane.width - 1)),
                         vabs(v - vclamp(v, 0, (float)plane.height - 1)));
    if (!view->is_cropped)
        value += beyond;
    if (!run->is_distance)
        return vselect(seen[2] > 0, value, vsplat(1));
    return vselect(seen[2] > 0, value * seen[2] / (float)view->camera.K[1][1], vsplat(FAR_OUTSIDE));
}

static void sample_run(float *out, const struct hull_run *run)
{
    for (int first = 0; first < run->count; first += LANES) {
        vfloat greatest[MAX_HULL_MISSES + 1], sum = { 0 };
        vfloat x = run->first[0] + run->step * vto_float(LANE_INDEX + (run->skipped + first));
        for (int k = 0; k < run->kept; k++)
            greatest[k] = vsplat(-FAR_OUTSIDE);
        for (int i = 0; i < run->view_count; i++) {
            vfloat value = sample_view(run->views[i], run, x);
            for (int k = 0; k < run->kept; k++) {
                vfloat lesser = vmin(value, greatest[k]);
                greatest[k] = vmax(value, greatest[k]);
                value = lesser;
            }
        }
        vfloat least = vsplat(FAR_OUTSIDE);
        for (int k = 0; k < run->kept; k++) {
            sum += greatest[k] / (float)run->kept;
            least = greatest[k];
        }
        vfloat result[] = { run->is_distance ? least : sum };
        memcpy(out + first, result, MIN(LANES, run->count - first) * sizeof *out);
    }
}

/* The flux out through a far wall stays 0, so the first cell of a row may read the one before. */
static void raise_flux(void *context, int layer)
{
    const struct smoothing *job = context;
    size_t width = job->points[0], area = width * job->points[1];
    float weight = job->weight;
    for (int y = 0; y < job->points[1]; y++) {
        size_t first = layer * area + y * width;
        const float *u = job->ahead + first;
        const float *below = u + (y + 1 < job->points[1] ? width : 0);
        const float *behind = u + (layer + 1 < job->points[2] ? area : 0);
        float *restrict px = job->flux[0] + first, *restrict py = job->flux[1] + first,
                        *restrict pz = job->flux[2] + first;
        for (size_t x = 0; x + 1 < width; x++) {
            float a = px[x] + DUAL_STEP * (u[x + 1] - u[x]),
                  b = py[x] + DUAL_STEP * (below[x] - u[x]);
            float c = pz[x] + DUAL_STEP * (behind[x] - u[x]), length = sqrtf(a * a + b * b + c * c);
            float shrink = weight / (length > weight ? length : weight);
            px[x] = a * shrink;
            py[x] = b * shrink;
            pz[x] = c * shrink;
        }
    }
}

/* The fluxes have a layer of zeros before them. */
static void follow_flux(void *context, int layer)
{
    const struct smoothing *job = context;
    ptrdiff_t width = job->points[0], area = width * job->points[1];
    const float *px = job->flux[0], *py = job->flux[1], *pz = job->flux[2], *given = job->given;
    float *restrict values = job->values, *restrict ahead = job->ahead;
    for (ptrdiff_t i = layer * area; i < (layer + 1) * area; i++) {
        float outflow = px[i] - px[i - 1] + py[i] - py[i - width] + pz[i] - pz[i - area];
        float next = (values[i] + PRIMAL_STEP * (outflow + given[i])) * (1 / (1 + PRIMAL_STEP));
        ahead[i] = 2 * next - values[i];
        values[i] = next;
    }
}

const struct hull_kernels PER_ISA(hull_kernels) = { sample_run, raise_flux, follow_flux };
