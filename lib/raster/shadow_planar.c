/* Planar shadows: everything is drawn again, flattened from the light onto each flat part. */
#include "base/fail.h"
#include "raster/shadow.h"

enum { MAX_FLOORS = 16 };

static bool receives(const struct renderer *renderer, const struct instance *instance, int material)
{
    (void)renderer, (void)material;
    return instance->style.receives_shadows && !instance->faces_camera;
}

void find_floors(struct renderer *renderer)
{
    struct part_list *floors = &renderer->floors;
    find_parts(floors, renderer, receives);
    size_t kept = 0;
    for (size_t i = 0; i < floors->parts.count; i++)
        if (floors->parts.items[i].is_flat)
            floors->parts.items[kept++] = floors->parts.items[i];
    floors->parts.count = kept;
    if (!kept || kept > MAX_FLOORS)
        fail_at(renderer->scene->name, 0,
                "planar shadows fall on 1 to %d flat objects, and there are %zu; use --shadows map",
                MAX_FLOORS, kept);
}

/* With the plane p turned to the light L, points go through (p.L) I - L p'. Only what lies between
 * the plane and the light is kept. */
static void flattening_rows(double rows[ROWS][4], const struct projection *view,
                            const struct part *floor, const struct scene_light *light)
{
    const double clearance = 1e-5;
    double plane[4], source[4];
    plane_in_view(plane, view, floor->plane);
    light_point(source, light);
    if (source[3])
        point_in_view(source, view, light->position);
    double side = dot4(plane, source) < 0 ? -1 : 1, height = side * dot4(plane, source);
    for (int j = 0; j < 4; j++) {
        for (int row = 0; row < ROW_CLIP; row++)
            rows[row][j] =
                height * view->rows[row][j] - dot4(view->rows[row], source) * side * plane[j];
        rows[ROW_CLIP][j] = side * plane[j] - (j == 3) * clearance;
        rows[ROW_SECOND_CLIP][j] =
            (j == 3) * height * (1 - clearance) - source[3] * side * plane[j];
    }
}

void add_planar_shadows(struct stencil_pass *stencil, const struct view *view,
                        const struct lamp *lamp)
{
    const struct renderer *renderer = view->renderer;
    for (size_t f = 0; f < renderer->floors.parts.count; f++) {
        const struct part *floor = &renderer->floors.parts.items[f];
        double rows[ROWS][4];
        flattening_rows(rows, &view->pass.view, floor, &lamp->light);
        for (size_t i = 0; i < renderer->shot->instance_count; i++) {
            const struct instance *instance = &renderer->shot->instances[i];
            struct draw *draw = may_cast(renderer, instance, &lamp->light)
                                    ? pass_add(&stencil->pass, instance, NULL, rows)
                                    : NULL;
            if (draw)
                draw->extra = floor;
        }
    }
}
