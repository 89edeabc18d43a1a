/* An object's "pipeline" key: the per-fragment tests and operations of a rasteriser, as OpenGL
 * defines them. Ray tracers have no use for it. */
#pragma once

#include "scene/fields.h"

enum cull { CULL_NONE, CULL_BACK, CULL_FRONT };
extern const char *const cull_names[];

/* Bits for the outcomes that pass. Each value is OpenGL's less GL_NEVER. */
enum comparison { PASS_NEVER, PASS_LESS = 1, PASS_EQUAL = 2, PASS_GREATER = 4, PASS_ALWAYS = 7 };

enum stencil_action {
    STENCIL_KEEP,
    STENCIL_ZERO,
    STENCIL_REPLACE,
    STENCIL_INCREMENT,
    STENCIL_DECREMENT,
    STENCIL_INVERT,
    STENCIL_INCREMENT_WRAP,
    STENCIL_DECREMENT_WRAP
};

/* Each is followed by one minus itself. */
enum blend_factor {
    FACTOR_ZERO = 0,
    FACTOR_ONE = 1,
    FACTOR_SOURCE_COLOR = 2,
    FACTOR_SOURCE_ALPHA = 4,
    FACTOR_DESTINATION_COLOR = 6,
    FACTOR_DESTINATION_ALPHA = 8,
    FACTOR_CONSTANT_COLOR = 10,
    FACTOR_CONSTANT_ALPHA = 12,
    FACTOR_ALPHA_SATURATE = 14,
    FACTOR_COMPLEMENT = 1
};

enum blend_equation {
    EQUATION_ADD,
    EQUATION_SUBTRACT,
    EQUATION_REVERSE_SUBTRACT,
    EQUATION_MIN,
    EQUATION_MAX
};

/* Otherwise a logic operation is its truth table, which is OpenGL's value less GL_CLEAR. */
enum { NO_LOGIC = -1 };

struct stencil_state {
    int test; /* enum comparison, of the reference against what is held */
    int reference, read_mask, write_mask;
    int on_fail, on_depth_fail, on_pass; /* enum stencil_action */
};

struct blend_state {
    int source, destination; /* enum blend_factor */
    int equation;
};

struct pipeline_state {
    int cull;
    bool acts_on_fragments; /* a key other than "cull" was given */
    int scissor[4];         /* x, y, width and height in pixels */
    int alpha_test;
    float alpha_reference;
    struct stencil_state stencil[2]; /* for front faces, and back */
    int depth_test;
    bool writes_depth, writes_color[4];
    bool blends;                 /* otherwise fragments are opaque */
    struct blend_state blend[2]; /* for colour, and alpha */
    float blend_constant[4];
    int logic;
};

/* Passes what is nearer, replaces its depth, and lays its colour over what is there. */
struct pipeline_state default_pipeline_state(void);

/* `inherited`, or if that is NULL the default, with what the field changes. Free it when done. */
struct pipeline_state *pipeline_state_read(const struct field *field,
                                           const struct pipeline_state *inherited);
