/* Finding the floors and mirrors of a shot. */
#include "raster/pipeline.h"

void world_triangle(double corners[3][3], const struct instance *instance, size_t triangle)
{
    const struct mesh *mesh = &instance->geometry->mesh;
    for (int c = 0; c < 3; c++) {
        const float *at = mesh->positions[mesh->triangles[triangle][c]];
        affine_point(corners[c], &instance->to_world, (double[]){ at[0], at[1], at[2] });
    }
}

static double scaled_normal(double normal[3], const double corners[3][3])
{
    double edges[2][3];
    for (int i = 0; i < 6; i++)
        edges[i / 3][i % 3] = corners[1 + i / 3][i % 3] - corners[0][i % 3];
    cross3(normal, edges[0], edges[1]);
    return normalize3(normal);
}

bool plane_through(double plane[4], const double corners[3][3])
{
    double area = scaled_normal(plane, corners);
    plane[3] = -dot3(plane, corners[0]);
    return area > 0;
}

/* `parts` goes by the mesh's material. Each gets the plane of its largest triangle. */
static void measure_parts(struct part *parts, int count, const struct instance *instance)
{
    const struct mesh *mesh = &instance->geometry->mesh;
    double *largest = xcalloc(count, sizeof *largest);
    for (int sweep = 0; sweep < 2; sweep++) {
        for (size_t t = 0; t < mesh->triangle_count; t++) {
            int index = instance_material(instance, t) - parts[0].material;
            struct part *part = &parts[index];
            if (!part->is_flat)
                continue;
            double corners[3][3], normal[3], center[3];
            world_triangle(corners, instance, t);
            double area = sweep ? 0 : scaled_normal(normal, corners);
            if (area > largest[index]) {
                largest[index] = area;
                plane_through(part->plane, corners);
            }
            for (int c = 0; c < 3 && !sweep; c++)
                bounds_add(&part->bounds, corners[c]);
            for (int c = 0; c < 3 && sweep; c++)
                part->is_flat &= fabs(height_over(part->plane, corners[c])) <=
                                 1e-4 * bounds_center(center, &part->bounds);
        }
    }
    for (int i = 0; i < count; i++)
        parts[i].instance = largest[i] > 0 ? instance : NULL;
    free(largest);
}

void find_parts(struct part_list *list, const struct renderer *renderer,
                bool (*wanted)(const struct renderer *renderer, const struct instance *instance,
                               int material))
{
    list->parts.count = 0;
    for (size_t i = 0; i < renderer->shot->instance_count; i++) {
        const struct instance *instance = &renderer->shot->instances[i];
        int first, count = materials_of(instance, &first);
        size_t start = list->parts.count;
        bool any = false;
        LIST_RESERVE(list->parts, start + count);
        struct part *parts = list->parts.items + start;
        for (int m = 0; m < count; m++) {
            parts[m] = (struct part){ .instance_index = i,
                                      .material = first + m,
                                      .bounds = NO_BOUNDS,
                                      .is_flat = wanted(renderer, instance, first + m) };
            any |= parts[m].is_flat;
        }
        if (any && primitive_kind_of(instance) == TRIANGLES)
            measure_parts(parts, count, instance);
        for (int m = 0; m < count; m++)
            if (parts[m].instance)
                list->parts.items[list->parts.count++] = parts[m];
    }
}
