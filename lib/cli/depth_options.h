/* How the tools that read depth or disparity learn where each pixel looks. */
#pragma once

#include "cli/cli.h"
#include "recon/depth_map.h"

struct depth_options {
    const char *camera_path;
    double fov, baseline, unit;
};
extern struct depth_options depth_options;

/* Four rows of an option table. */
#define CLI_DEPTH_OPTIONS                                                                          \
    { 'c', "camera", "FILE", "one camera or one for each frame; for disparity, pairs of them",     \
      CLI_FILE(&depth_options.camera_path) },                                                      \
        { 0, "fov", "DEGREES", "instead, a camera at the origin with this vertical field of view", \
          CLI_REAL(&depth_options.fov, 0.01, 179) },                                               \
        { 0, "baseline", "LENGTH",                                                                 \
          "for disparity without a right camera: how far to the right it is",                      \
          CLI_REAL(&depth_options.baseline, 1e-12, 1e12) },                                        \
    {                                                                                              \
        0, "unit", "FACTOR", "what a stored 1 stands for, such as 0.001 for millimetres",          \
            CLI_REAL(&depth_options.unit, 1e-12, 1e12)                                             \
    }

bool has_depth_camera(void);

/* Checks the options against each other, and reads no file yet. */
void depth_options_begin(bool is_disparity);

/* For the map at this place in its stream. */
struct depth_view depth_view_for(const struct image_info *map, long frame);

/* Refuses cameras that no frame has used. */
void depth_options_end(long frame_count);
