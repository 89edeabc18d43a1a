#include "scene/pipeline_state.h"

#include "base/memory.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

const char *const cull_names[] = { "none", "back", "front", NULL };

static const char *const comparison_names[] = { "never",         "less",    "equal",
                                                "less-equal",    "greater", "not-equal",
                                                "greater-equal", "always",  NULL };
static const char *const action_names[] = { "keep",           "zero",           "replace",
                                            "increment",      "decrement",      "invert",
                                            "increment-wrap", "decrement-wrap", NULL };
static const char *const factor_names[] = { "zero",
                                            "one",
                                            "src-color",
                                            "one-minus-src-color",
                                            "src-alpha",
                                            "one-minus-src-alpha",
                                            "dst-color",
                                            "one-minus-dst-color",
                                            "dst-alpha",
                                            "one-minus-dst-alpha",
                                            "constant-color",
                                            "one-minus-constant-color",
                                            "constant-alpha",
                                            "one-minus-constant-alpha",
                                            "src-alpha-saturate",
                                            NULL };
static const char *const equation_names[] = { "add", "subtract", "reverse-subtract",
                                              "min", "max",      NULL };
static const char *const logic_names[] = {
    "clear", "and",    "and-reverse", "copy",          "and-inverted", "noop", "xor", "or", "nor",
    "equiv", "invert", "or-reverse",  "copy-inverted", "or-inverted",  "nand", "set", NULL
};

struct pipeline_state default_pipeline_state(void)
{
    struct stencil_state stencil = { .test = PASS_ALWAYS, .read_mask = 255, .write_mask = 255 };
    int what_is_left = FACTOR_SOURCE_ALPHA + FACTOR_COMPLEMENT;
    return (struct pipeline_state){
        .scissor = { 0, 0, MAX_SIDE, MAX_SIDE },
        .alpha_test = PASS_ALWAYS,
        .stencil = { stencil, stencil },
        .depth_test = PASS_LESS,
        .writes_depth = true,
        .writes_color = { true, true, true, true },
        .blends = true,
        .blend = { { FACTOR_SOURCE_ALPHA, what_is_left, EQUATION_ADD },
                   { FACTOR_ONE, what_is_left, EQUATION_ADD } },
        .logic = NO_LOGIC,
    };
}

static void read_scissor(int scissor[4], const struct field *pipeline)
{
    double box[4];
    if (!field_numbers(pipeline, "scissor", box, 4))
        return;
    for (int i = 0; i < 4; i++) {
        if (!(box[i] >= 0 && box[i] <= MAX_SIDE) || box[i] != (int)box[i]) {
            struct field field = field_at(pipeline, "scissor");
            field_fail(&field, "must be x, y, width and height in whole pixels");
        }
        scissor[i] = (int)box[i];
    }
}

static void read_alpha_test(struct pipeline_state *state, const struct field *alpha)
{
    if (!alpha->value)
        return;
    field_check_keys(alpha, NAMES("test", "reference"));
    state->alpha_test = field_choice(alpha, "test", comparison_names, PASS_GREATER);
    state->alpha_reference = (float)field_number(alpha, "reference", 0, 1, 0.5);
}

static void read_stencil(struct stencil_state *state, const struct field *stencil)
{
    if (!stencil->value)
        return;
    field_check_keys(stencil, NAMES("test", "reference", "read_mask", "write_mask", "fail",
                                    "depth_fail", "pass"));
    state->test = field_choice(stencil, "test", comparison_names, state->test);
    state->reference = field_integer(stencil, "reference", 0, 255, state->reference);
    state->read_mask = field_integer(stencil, "read_mask", 0, 255, state->read_mask);
    state->write_mask = field_integer(stencil, "write_mask", 0, 255, state->write_mask);
    state->on_fail = field_choice(stencil, "fail", action_names, state->on_fail);
    state->on_depth_fail = field_choice(stencil, "depth_fail", action_names, state->on_depth_fail);
    state->on_pass = field_choice(stencil, "pass", action_names, state->on_pass);
}

static struct blend_state read_blend_terms(const struct field *blend)
{
    struct blend_state terms = { field_choice(blend, "source", factor_names, FACTOR_ONE),
                                 field_choice(blend, "destination", factor_names, FACTOR_ONE),
                                 field_choice(blend, "equation", equation_names, EQUATION_ADD) };
    field_only_with(blend, "source", terms.equation < EQUATION_MIN, "to sums and differences");
    field_only_with(blend, "destination", terms.equation < EQUATION_MIN, "to sums and differences");
    return terms;
}

static void read_blend(struct pipeline_state *state, const struct field *pipeline)
{
    struct field blend = field_at(pipeline, "blend"), alpha = field_at(pipeline, "blend_alpha");
    if (blend.value) {
        state->blends = !json_is_false(blend.value);
        state->logic = NO_LOGIC;
        memcpy(state->blend, default_pipeline_state().blend, sizeof state->blend);
    }
    if (blend.value && !json_is_boolean(blend.value)) {
        field_check_keys(&blend, NAMES("source", "destination", "equation", "constant"));
        state->blend[0] = read_blend_terms(&blend);
        state->blend_constant[3] = 1;
        field_color(&blend, "constant", state->blend_constant, 4);
    }
    field_only_with(pipeline, "blend_alpha", state->blends, "with blending");
    if (alpha.value) {
        field_check_keys(&alpha, NAMES("source", "destination", "equation"));
        state->blend[1] = read_blend_terms(&alpha);
    }
    field_only_with(pipeline, "logic", !blend.value && !alpha.value, "without blending");
    state->logic = field_choice(pipeline, "logic", logic_names, state->logic);
}

static void read_color_mask(bool writes[4], const struct field *pipeline)
{
    const char *channels = field_text(pipeline, "color_write");
    if (!channels)
        return;
    if (channels[strspn(channels, "rgba")] && strcmp(channels, "none") != 0) {
        struct field field = field_at(pipeline, "color_write");
        field_fail(&field, "must be some of the letters \"rgba\", or \"none\"");
    }
    for (int c = 0; c < 4; c++)
        writes[c] = strchr(channels, "rgba"[c]);
}

struct pipeline_state *pipeline_state_read(const struct field *field,
                                           const struct pipeline_state *inherited)
{
    field_check_keys(field,
                     NAMES("cull", "scissor", "alpha", "stencil", "stencil_back", "depth_test",
                           "depth_write", "blend", "blend_alpha", "logic", "color_write"));
    struct pipeline_state state = inherited ? *inherited : default_pipeline_state();
    struct field alpha = field_at(field, "alpha"), stencil = field_at(field, "stencil"),
                 back = field_at(field, "stencil_back");
    state.acts_on_fragments |=
        json_object_size(field->value) > (json_object_get(field->value, "cull") != NULL);
    state.cull = field_choice(field, "cull", cull_names, state.cull);
    read_scissor(state.scissor, field);
    read_alpha_test(&state, &alpha);
    read_stencil(&state.stencil[0], &stencil);
    read_stencil(&state.stencil[1], &stencil);
    read_stencil(&state.stencil[1], &back);
    state.depth_test = field_choice(field, "depth_test", comparison_names, state.depth_test);
    state.writes_depth = field_flag(field, "depth_write", state.writes_depth);
    read_blend(&state, field);
    read_color_mask(state.writes_color, field);
    return memcpy(xmalloc(sizeof state), &state, sizeof state);
}
