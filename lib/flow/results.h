/* Flow, and what can be said of it, as images of the frames' size that last for the frame. */
#pragma once

#include "flow/flow.h"

/* Unknown where the first frame is. */
struct source *flow_image(const struct flow_result *flow, const struct flow_frame *first);

/* Brings the flow to the frames' size, and returns it. */
const struct flow_field *flow_at_full_size(struct flow_result *flow,
                                           const struct flow_frame *first);

/* A mask of the pixels that leave the frame, or that the backward flow does not bring home. */
struct source *occlusion_mask(const struct flow_field *forward, const struct flow_field *backward);

/* From 0, where a window could slide or does not match, to 1. */
struct source *flow_confidence(const struct flow_field *flow, const struct flow_frame *first,
                               const struct flow_frame *second,
                               const struct flow_settings *settings);

/* The rest is private. */
struct flow_check {
    struct flow_field forward, backward;
    struct flow_level level;
};
ISA_DECLARE(band_fn, occlusion_band);

/* Four channels: the products xx, xy and yy of the gradient, and the squared mismatch. */
ISA_DECLARE(band_fn, evidence_band);
