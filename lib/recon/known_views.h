/* Pictures of known points, and the tables that hold them: see camproject(1). */
#pragma once

#include "base/memory.h"
#include "io/json.h"
#include "io/table_reader.h"
#include "io/table_writer.h"
#include "recon/resection.h"

struct known_view {
    char *name; /* or NULL */
    long frame;
    LIST(struct known_point) points;
    struct camera camera; /* once it is found */
    double rms;
    bool used;
};

typedef LIST(struct known_view) known_view_list;

/* Views come in the order in which their `image` first appears. Rows with unknowns are left out. */
known_view_list known_views_read(const char *path);
void known_views_free(known_view_list *views);

/* Its name, or "frame N", for a message. The caller frees it. */
char *known_view_label(const struct known_view *view);

/* The root mean square of its points' misses, in pixels. */
double known_view_rms(const struct known_view *view, const struct camera *camera);

/* A camera as one line of JSON, with an `rms` key and the keys of `more`, which is released. */
void write_fitted_camera(struct output *out, const struct camera *camera, double rms, json_t *more);

/* Where a table keeps its points. The world's are world_x, world_y, world_z, or else x, y, z;
 * a pixel's are u, v, or else x, y. Each fails if they are missing. */
void find_world_columns(int columns[3], const struct table_reader *table);
void find_pixel_columns(int columns[2], const struct table_reader *table);

/* False if any is unknown. */
bool table_reals(double *values, const struct table_reader *table, const int *columns, int count);

/* A row for each camera and point, as camproject and camcalib write them. */
extern const char *const sighting_columns[];
void put_sighting(struct table_writer *table, const struct camera *camera, const char *point,
                  const double pixel[2], double depth, const double position[3]);

/* As a number if it is one, which matters in JSON. */
void put_point_name(struct table_writer *table, const char *point);
