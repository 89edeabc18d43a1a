#include "flow/speckles.h"

#include <math.h>

enum standing { UNSEEN, VISITED, KEPT };

struct speckle_search {
    float *u, *v, step;
    uint8_t *standings;
    int stride, least, *members;
};

static inline bool are_alike(const struct speckle_search *it, int a, int b)
{
    return fabsf(it->u[a] - it->u[b]) <= it->step && fabsf(it->v[a] - it->v[b]) <= it->step;
}

/* A region is explored only until it proves large, or meets a part of itself that has. */
static void settle_region(const struct speckle_search *it, int start)
{
    int count = 1;
    bool kept = it->least <= 1;
    it->members[0] = start;
    it->standings[start] = VISITED;
    for (int i = 0; i < count && !kept; i++) {
        for (int k = 0, at = it->members[i]; k < 9 && !kept; k++) {
            int next = at + (k / 3 - 1) * it->stride + k % 3 - 1;
            if (it->standings[next] == VISITED || !are_alike(it, at, next))
                continue;
            it->members[count++] = next;
            kept = it->standings[next] == KEPT || count >= it->least;
            it->standings[next] = VISITED;
        }
    }
    for (int i = 0; i < count; i++) {
        if (kept)
            it->standings[it->members[i]] = KEPT;
        else
            it->u[it->members[i]] = it->v[it->members[i]] = NAN;
    }
}

void drop_speckles(const struct flow_field *matches, float step, int least)
{
    int width = matches->u.width, height = matches->u.height, stride = matches->u.stride;
    size_t bytes = (size_t)(height + 3) * stride;
    uint8_t *block = memset(xmalloc(bytes), VISITED, bytes);
    struct speckle_search it = { matches->u.origin,
                                 matches->v.origin,
                                 step,
                                 block + 2 * stride,
                                 stride,
                                 least,
                                 xmalloc(MAX(least, 1) * sizeof(int)) };
    for (int y = 0; y < height; y++)
        memset(it.standings + y * stride, UNSEEN, width);
    for (int y = 0; y < height; y++) {
        bool follows_kept = false;
        for (int at = y * stride, end = at + width; at < end; at++) {
            if (follows_kept && are_alike(&it, at, at - 1)) {
                it.standings[at] = KEPT;
                continue;
            }
            if (it.standings[at] == UNSEEN && !isnan(it.u[at]))
                settle_region(&it, at);
            follows_kept = it.standings[at] == KEPT;
        }
    }
    free(block);
    free(it.members);
}
