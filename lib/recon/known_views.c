#include "recon/known_views.h"

#include "base/fail.h"
#include "base/first_frame.h"
#include "base/text.h"
#include "geometry/triangulate.h"
#include "io/camera_json.h"
#include "io/camera_list.h"

#include <math.h>

void find_world_columns(int columns[3], const struct table_reader *table)
{
    static const char *const names[2][3] = { { "x", "y", "z" },
                                             { "world_x", "world_y", "world_z" } };
    for (int k = 0; k < 3; k++)
        columns[k] = table_require(table, names[table_find(table, "world_x") >= 0][k]);
}

void find_pixel_columns(int columns[2], const struct table_reader *table)
{
    static const char *const names[2][2] = { { "x", "y" }, { "u", "v" } };
    for (int k = 0; k < 2; k++)
        columns[k] = table_require(table, names[table_find(table, "u") >= 0][k]);
}

bool table_reals(double *values, const struct table_reader *table, const int *columns, int count)
{
    bool known = true;
    for (int k = 0; k < count; k++) {
        values[k] = table_real(table, columns[k]);
        known &= isfinite(values[k]) != 0;
    }
    return known;
}

/* A view's rows mostly come together, so the search runs back from the last. */
static struct known_view *view_named(known_view_list *views, const char *image)
{
    long frame = image ? frame_in_cell(image) : -1;
    const char *name = frame < 0 ? image : NULL;
    for (size_t i = views->count; i-- > 0;) {
        struct known_view *view = &views->items[i];
        if (view->frame == frame && (!name || strcmp(view->name, name) == 0))
            return view;
    }
    struct known_view *view = LIST_ADD(*views);
    *view = (struct known_view){ .name = name ? xprintf("%s", name) : NULL,
                                 .frame = frame,
                                 .used = true };
    return view;
}

known_view_list known_views_read(const char *path)
{
    known_view_list views = { 0 };
    struct table_reader *table = table_open(path);
    int world[3], pixel[2], image = table_find(table, "image");
    find_world_columns(world, table);
    find_pixel_columns(pixel, table);
    if (world[0] == pixel[0])
        table_fail(table, "this needs columns x y z and u v, or world_x world_y world_z and x y");
    while (table_next(table)) {
        struct known_view *view = view_named(&views, image >= 0 ? table_text(table, image) : NULL);
        struct known_point point;
        if (table_reals(point.position, table, world, 3) &&
            table_reals(point.pixel, table, pixel, 2))
            *LIST_ADD(view->points) = point;
    }
    if (views.count == 0)
        table_fail(table, "the table has no rows");
    table_close(table);
    return views;
}

void known_views_free(known_view_list *views)
{
    for (size_t i = 0; i < views->count; i++) {
        free(views->items[i].name);
        free(views->items[i].points.items);
    }
    free(views->items);
}

char *known_view_label(const struct known_view *view)
{
    return view->name         ? xprintf("%s", view->name)
           : view->frame >= 0 ? xprintf("frame %ld", view->frame)
                              : xprintf("the table");
}

double known_view_rms(const struct known_view *view, const struct camera *camera)
{
    double sum = 0;
    for (size_t i = 0; i < view->points.count; i++)
        sum += pow(
            reprojection_error(camera, view->points.items[i].position, view->points.items[i].pixel),
            2);
    return sqrt(sum / (double)view->points.count);
}

void write_fitted_camera(struct output *out, const struct camera *camera, double rms, json_t *more)
{
    json_t *object = camera_to_json(camera);
    json_object_set_new(object, "rms", json_real(rms));
    json_object_update(object, more);
    json_decref(more);
    json_write(out, object);
    output_printf(out, "\n");
}

const char *const sighting_columns[] = { "image",   "point",   "x",       "y", "depth",
                                         "world_x", "world_y", "world_z", NULL };

void put_sighting(struct table_writer *table, const struct camera *camera, const char *point,
                  const double pixel[2], double depth, const double position[3])
{
    table_put_image(table, camera->name, MAX(camera->frame, 0) - first_frame());
    put_point_name(table, point);
    table_put_fixed(table, pixel[0], 5);
    table_put_fixed(table, pixel[1], 5);
    table_put_real(table, depth, 10);
    for (int k = 0; k < 3; k++)
        table_put_real(table, position[k], 12);
}

void put_point_name(struct table_writer *table, const char *point)
{
    long number = point[0] == '0' && point[1] ? -1 : frame_in_cell(point);
    if (number >= 0)
        table_put_integer(table, number);
    else
        table_put_text(table, point);
}
