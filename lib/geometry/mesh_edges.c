/* Sides are sorted by their lesser end, by counting, and each short run by the other end. */
#include "geometry/mesh_edges.h"

#include "base/memory.h"

static int by_value(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void sort_run(uint64_t *run, size_t count)
{
    if (count > 32) {
        qsort(run, count, sizeof *run, by_value);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        uint64_t moving = run[i];
        size_t at = i;
        for (; at > 0 && run[at - 1] > moving; at--)
            run[at] = run[at - 1];
        run[at] = moving;
    }
}

struct mesh_edges mesh_edges_of(const uint32_t (*triangles)[3], size_t triangle_count,
                                size_t vertex_count)
{
    size_t sides = 3 * triangle_count;
    uint32_t *starts = xcalloc(vertex_count + 2, sizeof *starts);
    uint64_t *keys = xmalloc((sides + 1) * sizeof *keys); /* the greater end, then the side */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t t = 0; t < triangle_count; t++) {
            UNROLLED_FOR (int i = 0; i < 3; i++) {
                uint32_t a = triangles[t][i], b = triangles[t][(i + 1) % 3];
                if (MAX(a, b) == NO_INDEX)
                    continue;
                if (pass)
                    keys[starts[MIN(a, b) + 1]++] = (uint64_t)MAX(a, b) << 32 | (3 * t + i);
                else
                    starts[MIN(a, b) + 2]++;
            }
        }
        for (size_t v = 0; v < vertex_count && !pass; v++)
            starts[v + 2] += starts[v + 1];
    }
    struct mesh_edges edges = { .of_side = xmalloc((sides + 1) * sizeof(uint32_t)),
                                .sides = xmalloc((sides + 1) * sizeof(uint32_t)),
                                .first_side = xmalloc((sides + 1) * sizeof(uint32_t)) };
    memset(edges.of_side, 0xff, sides * sizeof(uint32_t));
    for (size_t v = 0; v < vertex_count; v++) {
        sort_run(keys + starts[v], starts[v + 1] - starts[v]);
        for (uint32_t i = starts[v]; i < starts[v + 1]; i++) {
            if (i == starts[v] || keys[i] >> 32 != keys[i - 1] >> 32)
                edges.first_side[edges.count++] = i;
            edges.sides[i] = (uint32_t)keys[i];
            edges.of_side[edges.sides[i]] = (uint32_t)edges.count - 1;
        }
    }
    edges.first_side[edges.count] = starts[vertex_count];
    free(keys);
    free(starts);
    return edges;
}

void mesh_edges_free(struct mesh_edges *edges)
{
    free(edges->of_side);
    free(edges->sides);
    free(edges->first_side);
}
