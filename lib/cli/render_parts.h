/* Private to the renderers' run loop. */
#pragma once

#include "cli/frame_range.h"
#include "cli/render.h"
#include "io/camera_json.h"
#include "scene/camera_rig.h"
#include "scene/framing.h"

struct render_options {
    struct size size;
    struct region region;
    const char *camera_path, *camera_out_path, *aov_paths[AOV_COUNT];
    double view[2], fov, crease, background[4], exposure, gamma, baseline;
    int up, projection, depth, samples, pattern, filter, shading, texture_filter;
    bool dither, unlit, picks_frames;
    struct frame_range frames;
};

extern struct render_options render_options;

/* render_options.c */
struct cli render_parse(const struct render_tool *tool, int argc, char **argv);

/* Sets options from the scene's "render" key, unless the command line did, until they are undone.
 */
void render_apply_settings(const struct scene *scene);
void render_undo_settings(void);

struct film render_film(const struct camera *camera, long frame, enum format format);

/* render_cameras.c: a camera for each frame, from a file, the scene or automatic framing. */
struct camera_feed {
    const struct render_tool *tool;
    const struct scene *scene;
    struct camera_reader reader;
    bool reading;
    long count; /* that have been read */
    struct camera recent[3];
    const struct camera_rig *rig; /* or NULL where recent[0] serves throughout */
    struct lens_choice lens;
};

struct camera_feed camera_feed_begin(const struct render_tool *tool, const struct scene *scene);

/* False past the last frame. It reads no further than it must, and can go back two frames. */
bool camera_feed_at(struct camera_feed *feed, long frame, struct camera *camera);

/* The other camera of a rectified pair, by --baseline or from the file. */
struct camera camera_feed_partner(struct camera_feed *feed, long frame,
                                  const struct camera *camera);
void camera_feed_end(struct camera_feed *feed);
