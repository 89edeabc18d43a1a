#include "scene/truth_runs.h"

struct line {
    double start, slope;
};

/* v . (rays (x + i, y, 1)), as i goes along the run. */
ALWAYS_INLINE struct line along_run(const double v[3], const double rays[3][3], int x, int y)
{
    double terms[3];
    UNROLLED_FOR (int j = 0; j < 3; j++)
        terms[j] = v[0] * rays[0][j] + v[1] * rays[1][j] + v[2] * rays[2][j];
    return (struct line){ terms[0] * x + terms[1] * y + terms[2], terms[0] };
}

ALWAYS_INLINE double value_at(struct line line, int i)
{
    return line.start + line.slope * i;
}

/* Each value is taken from the picture's left edge, so that it does not depend on where a region
 * cuts the run. */
bool PER_ISA(truth_run)(float *out, const struct surface *face, int x, int y, int count,
                        bool is_flow)
{
    const struct camera_rays *rays = &face->view->rays;
    struct line facing = along_run(face->normal, rays->step, 0, y),
                gap = along_run(face->normal, rays->origin, 0, y);
    gap = (struct line){ dot3(face->normal, face->corners[0]) - gap.start, -gap.slope };
    double least = 1e-9 * (fabs(facing.start) + fabs(facing.slope));
    if (!(value_at(facing, x) * value_at(facing, x + count - 1) > least * least))
        return false;
    for (int i = 0; !is_flow && i < count; i++)
        out[i] = (float)(value_at(gap, x + i) / value_at(facing, x + i));
    if (!is_flow)
        return true;
    struct line origins[4], steps[4];
    UNROLLED_FOR (int k = 0; k < 4; k++) {
        origins[k] = along_run(face->view->to_next[k], rays->origin, 0, y);
        origins[k].start += face->view->to_next[k][3];
        steps[k] = along_run(face->view->to_next[k], rays->step, 0, y);
    }
    for (int i = 0; i < count; i++) {
        double seen[4], tilt = value_at(facing, x + i), reach = value_at(gap, x + i);
        UNROLLED_FOR (int k = 0; k < 4; k++)
            seen[k] = value_at(origins[k], x + i) * tilt + value_at(steps[k], x + i) * reach;
        double scale = 1 / (seen[3] * tilt > 0 ? seen[2] : NAN);
        out[2 * (size_t)i] = (float)(seen[0] * scale - (x + i));
        out[2 * (size_t)i + 1] = (float)(seen[1] * scale - y);
    }
    return true;
}
