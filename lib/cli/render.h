/* The run loop of every renderer. It owns these options:
 *
 *   --size --camera --save-camera --view --fov --up --projection --frames --region --aov --baseline
 *   --samples --pattern --filter --background --depth --exposure --gamma --dither
 *   --crease --shading --texture-filter --unlit
 *
 * It loads each operand, frames and lights it if need be, and writes pictures, ground truth and
 * cameras. A scene's "render" key gives defaults for these and for the tool's own options, so read
 * those variables no sooner than `begin`. */
#pragma once

#include "cli/cli.h"
#include "scene/truth.h"

struct render_tool {
    struct cli_tool cli; /* `options` are the tool's own, and follow the shared ones */
    int default_samples, max_samples, max_side;
    enum film_filter default_filter;
    bool traces_rays;     /* it models lenses itself, and has no use for --pattern */
    bool has_own_pattern; /* no --pattern either */
    bool lacks_truth;     /* no --aov, and no `find_hits` */

    /* Returns the `renderer` that the others get. It may change the scene. */
    void *(*begin)(struct scene *scene);
    /* The film's region, as film_info describes it. The shot and film last until the frame ends. */
    struct source *(*picture)(void *renderer, const struct shot *shot, const struct film *film);
    /* Fills the map for the ray through each pixel's centre, from the lens's centre at the frame's
     * own time. Holes cut by alpha are passed through. Called between frames, often just after
     * `picture` for the same shot. */
    void (*find_hits)(void *renderer, const struct shot *shot, struct hit_map *map);
    /* Optional: whether anything came into view in the last picture. */
    bool (*saw_anything)(void *renderer);
    /* Optional: whether the last picture's surfaces lacked all light, and what showed anyway. */
    enum darkness (*darkness)(void *renderer);
    void (*end)(void *renderer);
};

/* Returns the exit status. */
int render_main(const struct render_tool *tool, int argc, char **argv);

/* For the hooks: the command line, and whether it or the scene set an option. */
const struct cli *render_cli(void);
bool render_given(const void *target);
bool render_samples_given(void);

/* Where the picture now being made is going: its `path`, `format` and `frame`. */
const struct sink *render_sink(void);
