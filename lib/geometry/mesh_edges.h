/* The edges of a list of triangles. Side 3 t + i runs from corner i of triangle t to the next. */
#pragma once

#include "geometry/mesh.h"

struct mesh_edges {
    size_t count;
    uint32_t *of_side;    /* its edge, or NO_INDEX where an end is NO_INDEX */
    uint32_t *sides;      /* grouped by edge, in rising order */
    uint32_t *first_side; /* edge e has those from sides[first_side[e]] up to the next edge's */
};

/* The corners may index an attribute's values instead of vertices. */
struct mesh_edges mesh_edges_of(const uint32_t (*triangles)[3], size_t triangle_count,
                                size_t vertex_count);
void mesh_edges_free(struct mesh_edges *edges);

static inline uint32_t edge_side_count(const struct mesh_edges *edges, size_t edge)
{
    return edges->first_side[edge + 1] - edges->first_side[edge];
}

/* Steps 0 and 1 are a side's ends, and 2 is the opposite corner. */
static inline uint32_t side_corner(const uint32_t (*triangles)[3], uint32_t side, uint32_t step)
{
    return triangles[side / 3][(side + step) % 3];
}

/* The other side on an edge that has just two, else NO_INDEX. */
static inline uint32_t twin_side(const struct mesh_edges *edges, uint32_t side)
{
    uint32_t edge = edges->of_side[side];
    const uint32_t *pair = edges->sides + edges->first_side[edge];
    return edge_side_count(edges, edge) == 2 ? pair[pair[0] == side] : NO_INDEX;
}
