/* What campath's options ask for, and the cameras that follow. See campath(1). */
#pragma once

#include "base/memory.h"
#include "cli/cli.h"
#include "geometry/camera.h"

struct camera_keys {
    LIST(struct camera) list;
};

/* Counts and lengths are 0 where no option gave them. */
struct camera_plan {
    struct size size;
    int orbit, frames, interpolation, side, up_axis;
    double fov, view[2], arc, distance, baseline, converge;
    const char *keys_path;
    bool closed, resizes, interpolates;
    struct camera_keys eyes, targets;
};

/* Paths are made of cameras, so a bare place is kept as one. */
void add_key_at(struct camera_keys *keys, const double place[3]);

/* Each writes the cameras: from those at `keys_path`, or from eyes, targets and a model or NULL. */
void follow_cameras(struct camera_plan *plan, struct sink *sink);
void look_at_targets(struct camera_plan *plan, struct sink *sink, const char *model);
