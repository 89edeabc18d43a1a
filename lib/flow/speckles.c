#include "flow/speckles.h"

#include <math.h>

void drop_speckles(const struct flow_field *matches, float step, int least)
{
    int width = matches->u.width, height = matches->u.height, stride = matches->u.stride;
    float *u = matches->u.origin, *v = matches->v.origin;
    bool *open = (bool *)xcalloc((size_t)(height + 3) * stride, sizeof(bool)) + 2 * stride;
    int *members = xmalloc((size_t)width * height * sizeof *members);
    for (int y = 0; y < height; y++)
        for (int at = y * stride; at < y * stride + width; at++)
            open[at] = !isnan(u[at]);
    for (int start = 0; start < height * stride; start++) {
        if (!open[start])
            continue;
        int count = 1;
        members[0] = start;
        open[start] = false;
        for (int i = 0; i < count; i++) {
            for (int k = 0, at = members[i]; k < 9; k++) {
                int next = at + (k / 3 - 1) * stride + k % 3 - 1;
                if (open[next] && fabsf(u[next] - u[at]) <= step &&
                    fabsf(v[next] - v[at]) <= step) {
                    open[next] = false;
                    members[count++] = next;
                }
            }
        }
        for (int i = 0; count < least && i < count; i++)
            u[members[i]] = v[members[i]] = NAN;
    }
    free(open - 2 * stride);
    free(members);
}
