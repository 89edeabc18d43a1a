/* Tables of points through cameras: see camproject(1). Each reads `path` and writes to the sink. */
#pragma once

#include "io/camera_list.h"
#include "stream/sink.h"

void project_points(struct sink *sink, const char *path, bool is_mesh,
                    const struct camera_list *cameras, bool only_visible);

/* To `depth` unless that is NaN; else to the plane unless that is NULL; else to the table's depths
 * if it has any; else as rays. */
void back_project_points(struct sink *sink, const char *path, const struct camera_list *cameras,
                         double depth, const double plane[4]);

void triangulate_points(struct sink *sink, const char *path, const struct camera_list *cameras);

/* Writes cameras. */
void find_poses(struct sink *sink, const char *path, const struct camera_list *lenses,
                double threshold, uint64_t seed);
