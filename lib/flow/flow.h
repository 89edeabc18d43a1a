/* Dense optical flow from coarse to fine. */
#pragma once

#include "flow/frame.h"
#include "solve/solver.h"

enum flow_method { FLOW_BROX, FLOW_HORN_SCHUNCK, FLOW_LUCAS_KANADE };
enum flow_preset { FLOW_DEFAULT, FLOW_FAST, FLOW_BEST };
enum flow_window { WINDOW_GAUSS, WINDOW_BOX };
extern const char *const flow_method_names[], *const flow_preset_names[],
                                                  *const flow_window_names[];

struct flow_settings {
    int method, preset, window;
    double smoothness;             /* 1 is the method's usual weight */
    int radius;                    /* of the window; a Gaussian's sigma is half of it */
    int levels, warps, iterations; /* 0 leaves each to the preset */
    bool wants_confidence;
    uint64_t seed;
    struct solver solver; /* its method and trace */
};

/* What is kept from one pair of frames to the next. Start from zero. */
struct flow_workspace {
    struct grid_system systems[MAX_PYRAMID_LEVELS];
};
void flow_workspace_free(struct flow_workspace *workspace);

struct flow_frame prepare_flow_frame(struct source *picture, const struct flow_settings *settings);

/* The flow at the finest pyramid level that the preset visits. */
struct flow_result {
    struct flow_field field;
    int level;
};

/* The frames must be one size. It builds sources, so it needs a frame_end() some time after. */
struct flow_result estimate_flow(const struct flow_frame *first, const struct flow_frame *second,
                                 const struct flow_settings *settings,
                                 struct flow_workspace *workspace);
