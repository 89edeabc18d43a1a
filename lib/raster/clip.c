/* Sutherland-Hodgman clipping against the near plane and the guard band. Neighbours stay
 * watertight: a corner that is kept keeps its snapped position, and a cut is always computed from
 * the edge's inner end, whichever way the triangle runs along it. */
#include "raster/pipeline.h"

#include <math.h>

enum { PLANES = 5 };

struct clip_vertex {
    double screen[3];                   /* x and y times depth, and depth */
    const struct screen_vertex *intact; /* NULL if it needs projecting */
};

/* The planes lie a little outside where project.simd.c draws the line, so that no rounding makes
 * them cut a corner that a neighbour draws unclipped. */
static double height_inside(const struct projection *view, const struct clip_vertex *vertex,
                            int plane)
{
    double depth = vertex->screen[2];
    if (plane == 0)
        return depth - view->near / 2;
    return (GUARD_BAND + 200) * depth + (plane % 2 ? 1 : -1) * vertex->screen[plane > 2];
}

static int clip_to_plane(const struct projection *view, int plane, const struct clip_vertex *in,
                         int count, struct clip_vertex *out)
{
    int kept = 0;
    for (int i = 0; i < count; i++) {
        const struct clip_vertex *ends[2] = { &in[i], &in[(i + 1) % count] };
        double heights[2] = { height_inside(view, ends[0], plane),
                              height_inside(view, ends[1], plane) };
        bool starts_inside = heights[0] >= 0;
        if (starts_inside && kept < MAX_CLIPPED_CORNERS)
            out[kept++] = *ends[0];
        if (starts_inside == (heights[1] >= 0) || kept == MAX_CLIPPED_CORNERS)
            continue;
        int inner = !starts_inside, outer = starts_inside;
        double share = heights[inner] / (heights[inner] - heights[outer]);
        out[kept].intact = NULL;
        for (int k = 0; k < 3; k++)
            out[kept].screen[k] =
                ends[inner]->screen[k] + share * (ends[outer]->screen[k] - ends[inner]->screen[k]);
        kept++;
    }
    return kept;
}

static int32_t to_subpixels(double pixels, int side)
{
    return (int32_t)lrint(fmin(fmax(pixels, -GUARD_BAND - 200), GUARD_BAND + 200) * SUBPIXEL) +
           side * (SUBPIXEL / 2);
}

int clip_triangle(const struct renderer *renderer, uint32_t triangle,
                  struct screen_vertex polygon[MAX_CLIPPED_CORNERS])
{
    const struct mesh *mesh = &renderer->model->mesh;
    const struct projection *view = &renderer->projection;
    struct clip_vertex stages[2][MAX_CLIPPED_CORNERS] = { 0 };
    int count = 3;
    for (int c = 0; c < count; c++) {
        uint32_t v = mesh->triangles[triangle][c];
        stages[0][c].intact =
            renderer->vertices[v].outside & NEEDS_CLIPPING ? NULL : &renderer->vertices[v];
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++)
                stages[0][c].screen[i] +=
                    view->to_screen[i][j] *
                    (((double)mesh->positions[v][j] - view->eye[j]) * view->per_unit);
    }
    for (int plane = 0; plane < PLANES; plane++)
        count = clip_to_plane(view, plane, stages[plane % 2], count, stages[(plane + 1) % 2]);
    for (int c = 0; c < count; c++) {
        const struct clip_vertex *vertex = &stages[PLANES % 2][c];
        double nearness = 1 / vertex->screen[2];
        polygon[c] =
            vertex->intact
                ? *vertex->intact
                : (struct screen_vertex){ to_subpixels(vertex->screen[0] * nearness, view->width),
                                          to_subpixels(vertex->screen[1] * nearness, view->height),
                                          (float)nearness, 0 };
    }
    return count;
}
