#include "recon/point_tables.h"

#include "base/fail.h"
#include "geometry/lens.h"
#include "geometry/triangulate.h"
#include "io/mesh_file.h"
#include "math/buckets.h"
#include "math/vector3.h"
#include "recon/known_views.h"

/* A table whose rows are points, each perhaps named and perhaps in one of the cameras. */
struct point_rows {
    struct table_reader *table;
    const struct camera_list *cameras;
    int image_column, name_column, camera;
    long row;
    char *image, number[24];
};

static struct point_rows rows_open(const char *path, const struct camera_list *cameras)
{
    static const char *const names[] = { "point", "track", "id", "name" };
    struct point_rows rows = {
        .table = table_open(path), .cameras = cameras, .name_column = -1, .row = -1
    };
    rows.image_column = table_find(rows.table, "image");
    for (int i = 0; i < COUNT(names) && rows.name_column < 0; i++)
        rows.name_column = table_find(rows.table, names[i]);
    return rows;
}

/* Closes the table at its end. */
static bool rows_next(struct point_rows *rows)
{
    rows->row++;
    if (table_next(rows->table))
        return true;
    table_close(rows->table);
    free(rows->image);
    return false;
}

static const char *row_name(struct point_rows *rows)
{
    if (rows->name_column >= 0)
        return table_text(rows->table, rows->name_column);
    snprintf(rows->number, sizeof rows->number, "%ld", rows->row);
    return rows->number;
}

/* A lone camera serves every image. -1 if there is none. */
static int camera_of_image(const struct camera_list *cameras, const char *name, long frame)
{
    return cameras->list.count == 1 ? 0 : camera_list_find(cameras, name, frame);
}

static const struct camera *row_camera(struct point_rows *rows)
{
    if (rows->image_column < 0 && rows->cameras->list.count > 1)
        table_fail(rows->table,
                   "with several cameras, a column 'image' must say which saw each point");
    const char *image = rows->image_column < 0 ? "0" : table_text(rows->table, rows->image_column);
    if (!rows->image || strcmp(rows->image, image) != 0) {
        long frame = frame_in_cell(image);
        free(rows->image);
        rows->image = xprintf("%s", image);
        rows->camera = camera_of_image(rows->cameras, frame < 0 ? image : NULL, frame);
    }
    if (rows->camera < 0)
        table_fail(rows->table, "%s has no camera for image %s", rows->cameras->path, image);
    return &rows->cameras->list.items[rows->camera];
}

struct named_point {
    double position[3];
    char *name;
};
typedef LIST(struct named_point) named_point_list;

static named_point_list read_world_points(const char *path, bool is_mesh)
{
    named_point_list points = { 0 };
    if (is_mesh) {
        struct mesh mesh = mesh_read(path);
        for (size_t i = 0; i < mesh.vertex_count; i++) {
            struct named_point *point = LIST_ADD(points);
            point->name = xprintf("%zu", i);
            for (int k = 0; k < 3; k++)
                point->position[k] = mesh.origin[k] + mesh.positions[i][k];
        }
        mesh_free(&mesh);
        return points;
    }
    struct point_rows rows = rows_open(path, NULL);
    int columns[3];
    find_world_columns(columns, rows.table);
    while (rows_next(&rows)) {
        struct named_point *point = LIST_ADD(points);
        table_reals(point->position, rows.table, columns, 3);
        point->name = xprintf("%s", row_name(&rows));
    }
    return points;
}

/* The pixel is unknown behind the camera, and where the lens's polynomial has turned back. */
static double see_point(double pixel[2], const struct camera *camera, double valid_square,
                        const double point[3])
{
    double depth = project_point(camera, point, pixel);
    double x = dot3(camera->R[0], point) + camera->t[0],
           y = dot3(camera->R[1], point) + camera->t[1];
    if (!(depth > 0 && x * x + y * y <= valid_square * depth * depth))
        pixel[0] = pixel[1] = NAN;
    return depth;
}

void project_points(struct sink *sink, const char *path, bool is_mesh,
                    const struct camera_list *cameras, bool only_visible)
{
    named_point_list points = read_world_points(path, is_mesh);
    struct table_writer *table = sink_table(sink, sighting_columns);
    for (size_t c = 0; c < cameras->list.count; c++) {
        struct camera camera = cameras->list.items[c];
        double valid_square = lens_valid_square(&camera), pixel[2];
        camera.frame = camera.frame < 0 ? (long)c : camera.frame;
        for (const struct named_point *point = points.items; point < points.items + points.count;
             point++) {
            double depth = see_point(pixel, &camera, valid_square, point->position);
            if (!only_visible || (pixel[0] >= -0.5 && pixel[0] < camera.width - 0.5 &&
                                  pixel[1] >= -0.5 && pixel[1] < camera.height - 0.5))
                put_sighting(table, &camera, point->name, pixel, depth, point->position);
        }
    }
    for (size_t i = 0; i < points.count; i++)
        free(points.items[i].name);
    free(points.items);
}

void back_project_points(struct sink *sink, const char *path, const struct camera_list *cameras,
                         double depth, const double plane[4])
{
    static const char *const point_columns[] = { "image", "point", "x", "y", "z", NULL };
    static const char *const ray_columns[] = { "image", "point", "x",  "y", "z",
                                               "dx",    "dy",    "dz", NULL };
    struct point_rows rows = rows_open(path, cameras);
    int columns[2], depth_column = isnan(depth) && !plane ? table_find(rows.table, "depth") : -1;
    bool rays = isnan(depth) && !plane && depth_column < 0;
    find_pixel_columns(columns, rows.table);
    struct table_writer *table = sink_table(sink, rays ? ray_columns : point_columns);
    while (rows_next(&rows)) {
        const struct camera *camera = row_camera(&rows);
        double pixel[2], eye[3], step[3];
        table_reals(pixel, rows.table, columns, 2);
        camera_position(camera, eye);
        pixel_world_ray(camera, pixel, step);
        double along = plane               ? -(dot3(plane, eye) + plane[3]) / dot3(plane, step)
                       : depth_column >= 0 ? table_real(rows.table, depth_column)
                                           : depth;
        put_point_name(table, rows.image);
        put_point_name(table, row_name(&rows));
        for (int k = 0; k < 3; k++)
            table_put_real(table,
                           rays                           ? eye[k]
                           : along > 0 && isfinite(along) ? eye[k] + along * step[k]
                                                          : NAN,
                           10);
        normalize3(step);
        for (int k = 0; k < 3 && rays; k++)
            table_put_real(table, step[k], 10);
    }
}

/* Each point's sightings, in any order. */
struct tracks {
    LIST(struct sighting) sightings;
    LIST(int) points; /* for each sighting */
    LIST(char *) names;
};

static void add_sighting(struct tracks *tracks, int point, struct sighting sighting, bool known)
{
    *LIST_ADD(tracks->sightings) = sighting;
    *LIST_ADD(tracks->points) = known ? point : -1;
}

static void read_matches(struct tracks *tracks, struct point_rows rows)
{
    static const char *const names[2][2] = { { "x1", "y1" }, { "x2", "y2" } };
    int columns[2][2];
    for (int k = 0; k < 4; k++)
        columns[k / 2][k % 2] = table_require(rows.table, names[k / 2][k % 2]);
    if (rows.cameras->list.count != 2)
        fail_at(rows.cameras->path, 0, "has %zu cameras, and a table of matches needs 2",
                rows.cameras->list.count);
    while (rows_next(&rows)) {
        for (int side = 0; side < 2; side++) {
            struct sighting sighting = { .camera = &rows.cameras->list.items[side] };
            bool known = table_reals(sighting.pixel, rows.table, columns[side], 2);
            add_sighting(tracks, (int)tracks->names.count, sighting, known);
        }
        *LIST_ADD(tracks->names) = xprintf("%s", row_name(&rows));
    }
}

static void read_tracks(struct tracks *tracks, struct point_rows rows)
{
    int columns[2];
    json_t *numbers = json_object(); /* a hash table from names */
    find_pixel_columns(columns, rows.table);
    if (rows.name_column < 0 || rows.image_column < 0)
        table_fail(rows.table,
                   "this needs columns x1 y1 x2 y2, or else image, point (or track), x and y");
    while (rows_next(&rows)) {
        const char *name = row_name(&rows);
        if (!json_object_get(numbers, name)) {
            json_object_set_new_nocheck(numbers, name,
                                        json_integer((json_int_t)tracks->names.count));
            *LIST_ADD(tracks->names) = xprintf("%s", name);
        }
        struct sighting sighting = { .camera = row_camera(&rows) };
        bool known = table_reals(sighting.pixel, rows.table, columns, 2);
        add_sighting(tracks, (int)json_integer_value(json_object_get(numbers, name)), sighting,
                     known);
    }
    json_decref(numbers);
}

static bool put_triangulated(struct table_writer *table, const struct sighting *sightings,
                             int count)
{
    double point[3], squares = 0, angle = 0;
    bool found = count > 1 && triangulate(point, sightings, count);
    for (int i = 0; found && i < count; i++) {
        squares += pow(reprojection_error(sightings[i].camera, point, sightings[i].pixel), 2);
        angle = fmax(angle, parallax_angle(sightings->camera, sightings[i].camera, point));
    }
    for (int k = 0; k < 3; k++)
        table_put_real(table, found ? point[k] : NAN, 10);
    table_put_real(table, found ? sqrt(squares / count) : NAN, 4);
    table_put_real(table, found ? angle * 180 / M_PI : NAN, 4);
    table_put_integer(table, count);
    return found;
}

void triangulate_points(struct sink *sink, const char *path, const struct camera_list *cameras)
{
    static const char *const columns[] = {
        "point", "x", "y", "z", "error", "angle", "views", NULL
    };
    struct point_rows rows = rows_open(path, cameras);
    struct tracks tracks = { 0 };
    if (cameras->list.count < 2)
        fail_at(cameras->path, 0, "has one camera, and triangulation needs two or more");
    (table_find(rows.table, "x1") >= 0 ? read_matches : read_tracks)(&tracks, rows);
    struct buckets by_point = buckets_by_key(tracks.points.items, sizeof(int), tracks.points.count,
                                             (int)tracks.names.count);
    struct sighting *own = xcalloc(tracks.sightings.count, sizeof *own);
    struct table_writer *table = sink_table(sink, columns);
    size_t found = 0;
    for (int point = 0; point < (int)tracks.names.count; point++) {
        int count = 0;
        FOR_BUCKET (item, by_point, point)
            own[count++] = tracks.sightings.items[*item];
        put_point_name(table, tracks.names.items[point]);
        found += put_triangulated(table, own, count);
        free(tracks.names.items[point]);
    }
    if (found == 0 && tracks.names.count)
        fail_no_answer("no point's rays meet in front of its cameras");
    buckets_free(&by_point);
    free(own);
    free(tracks.sightings.items);
    free(tracks.points.items);
    free(tracks.names.items);
}

/* Any three points fit some pose, so more must agree, and a fair share of them all. */
static bool write_pose(struct output *out, struct known_view *view, struct camera camera,
                       const struct resection_settings *settings)
{
    size_t count = view->points.count;
    bool *is_inlier = xcalloc(count, sizeof *is_inlier);
    size_t inliers = resect_camera(&camera, view->points.items, (int)count, settings, is_inlier);
    bool found = inliers >= MIN(MAX(count, 4), 5 + count / 8);
    view->points.count = 0;
    for (size_t i = 0; found && i < count; i++)
        if (is_inlier[i])
            view->points.items[view->points.count++] = view->points.items[i];
    free(is_inlier);
    camera.name = view->name;
    camera.frame = view->frame;
    if (found)
        write_fitted_camera(out, &camera, known_view_rms(view, &camera),
                            json_pack("{si}", "inliers", (int)inliers));
    return found;
}

void find_poses(struct sink *sink, const char *path, const struct camera_list *lenses,
                double threshold, uint64_t seed)
{
    known_view_list views = known_views_read(path);
    size_t found = 0;
    for (struct known_view *view = views.items; view < views.items + views.count; view++) {
        char *label = known_view_label(view);
        int lens = camera_of_image(lenses, view->name, view->frame);
        if (lens < 0)
            fail_at(lenses->path, 0, "has no camera for %s", label);
        if (write_pose(sink_output(sink), view, lenses->list.items[lens],
                       &(struct resection_settings){ threshold, seed, false }))
            found++;
        else if (views.count > 1)
            warning("no pose fits %s", label);
        free(label);
    }
    if (found == 0)
        fail_no_answer(
            "no pose fits; it takes 4 or more points off a line that agree to within --threshold");
    known_views_free(&views);
}
