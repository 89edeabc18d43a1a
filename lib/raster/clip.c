/* Sutherland-Hodgman clipping against the clip planes and the guard band. Neighbours stay
 * watertight: a corner that is kept keeps its snapped position, and a cut is always computed from
 * the edge's inner end, whichever way the triangle runs along it. */
#include "raster/pass.h"

enum { PLANES = 6, CLIPPED_BAND = GUARD_BAND + 200 };

struct clip_vertex {
    double at[ROWS];
    const struct screen_vertex *intact; /* NULL if it needs projecting */
};

/* No rounding may cut a corner that a neighbour draws unclipped. */
static double height_inside(const struct clip_vertex *vertex, int plane)
{
    double height =
        plane < 2 ? vertex->at[ROW_CLIP + plane]
                  : CLIPPED_BAND * vertex->at[ROW_W] + (plane % 2 ? 1 : -1) * vertex->at[plane > 3];
    return vertex->intact && height < 0 ? 0 : height;
}

static int clip_to_plane(int plane, struct clip_vertex *polygon, int count)
{
    double heights[MAX_CLIPPED_CORNERS];
    bool is_cut = false;
    for (int i = 0; i < count; i++) {
        heights[i] = height_inside(&polygon[i], plane);
        is_cut |= !(heights[i] >= 0);
    }
    if (!is_cut)
        return count;
    struct clip_vertex out[2 * MAX_CLIPPED_CORNERS];
    int kept = 0;
    for (int i = 0; i < count; i++) {
        int next = i + 1 < count ? i + 1 : 0;
        bool starts_inside = heights[i] >= 0;
        if (starts_inside)
            out[kept++] = polygon[i];
        if (starts_inside == (heights[next] >= 0))
            continue;
        int inner = starts_inside ? i : next, outer = starts_inside ? next : i;
        double share = heights[inner] / (heights[inner] - heights[outer]);
        out[kept].intact = NULL;
        for (int k = 0; k < ROWS; k++)
            out[kept].at[k] =
                polygon[inner].at[k] + share * (polygon[outer].at[k] - polygon[inner].at[k]);
        kept++;
    }
    kept = MIN(kept, MAX_CLIPPED_CORNERS);
    memcpy(polygon, out, kept * sizeof *out);
    return kept;
}

static int32_t to_subpixels(double pixels, int side)
{
    double held = pixels > -CLIPPED_BAND ? MIN(pixels, CLIPPED_BAND) : -CLIPPED_BAND;
    return (int32_t)lrint(held * SUBPIXEL) + side * (SUBPIXEL / 2);
}

static int clip_and_snap(const struct projection *view, struct clip_vertex *corners, int count,
                         struct screen_vertex *polygon)
{
    for (int plane = 0; plane < PLANES; plane++)
        count = clip_to_plane(plane, corners, count);
    for (int c = 0; c < count; c++) {
        const double *at = corners[c].at;
        double per_w = 1 / MAX(at[ROW_W], 1e-30);
        polygon[c] = corners[c].intact
                         ? *corners[c].intact
                         : (struct screen_vertex){ to_subpixels(at[ROW_X] * per_w, view->width),
                                                   to_subpixels(at[ROW_Y] * per_w, view->height),
                                                   (float)(at[ROW_N] * per_w), 0 };
    }
    return count;
}

int clip_primitive(const struct pass *pass, const struct draw *draw, const uint32_t *corners,
                   int count, struct screen_vertex polygon[MAX_CLIPPED_CORNERS])
{
    const struct screen_vertex *vertices = pass->vertices + draw->first_vertex;
    int shared = OUTSIDE_VIEW, any = 0;
    for (int c = 0; c < count; c++) {
        polygon[c] = vertices[corners[c]];
        shared &= polygon[c].outside;
        any |= polygon[c].outside;
    }
    if (shared || !(any & NEEDS_CLIPPING))
        return shared ? 0 : count;
    struct clip_vertex work[MAX_CLIPPED_CORNERS];
    for (int c = 0; c < count; c++) {
        work[c].intact = polygon[c].outside & NEEDS_CLIPPING ? NULL : &vertices[corners[c]];
        for (int row = 0; row < ROWS; row++) {
            work[c].at[row] = draw->to_screen[row][3];
            for (int j = 0; j < 3; j++)
                work[c].at[row] += draw->to_screen[row][j] *
                                   ((double)draw->mesh->positions[corners[c]][j] - draw->anchor[j]);
        }
    }
    return clip_and_snap(&pass->view, work, count, polygon);
}

struct pixel_box clipped_extent(const struct projection *view, const double corners[3][3])
{
    struct clip_vertex work[MAX_CLIPPED_CORNERS];
    struct screen_vertex polygon[MAX_CLIPPED_CORNERS];
    for (int c = 0; c < 3; c++) {
        work[c].intact = NULL;
        rows_at_point(work[c].at, view, corners[c]);
    }
    struct pixel_box box = NO_BOX;
    for (int i = clip_and_snap(view, work, 3, polygon); i-- > 0;)
        box = box_around(box, point_extent(&polygon[i], 0));
    return box;
}

int cut_polygon(double (*out)[3], const double (*in)[3], int count, const double plane[4])
{
    int kept = 0;
    for (int i = 0; i < count && kept <= count; i++) {
        const double *from = in[i], *to = in[i + 1 < count ? i + 1 : 0];
        double first = height_over(plane, from), second = height_over(plane, to);
        if (first >= 0)
            memcpy(out[kept++], from, sizeof *out);
        if ((first >= 0) == (second >= 0) || kept > count)
            continue;
        for (int k = 0; k < 3; k++)
            out[kept][k] = from[k] + first / (first - second) * (to[k] - from[k]);
        kept++;
    }
    return kept;
}
