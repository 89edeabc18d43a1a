/* The pixels of a detected object. A learnt head starts from the class's usual shape and the map's
 * features, then twice learns the object's own colours and lets the odds spread up to edges. */
#pragma once

#include "learn/detector_views.h"

/* One object while its mask is made. Planes have a value for each sample of mask.grid. */
struct mask_work {
    struct object_mask mask;
    float *colors; /* interleaved */
};

/* A box and its surroundings, in a few thousand square samples. */
struct sample_grid mask_grid(struct rect box);

struct mask_work mask_work_new(const struct view *view, struct rect box);

/* What a pass reads: mask_cue_count values for each sample. The caller frees them with buffer_free.
 * Only pass 0 needs the pyramid. */
float *mask_cues(const struct mask_work *work, const struct mask_head *head, int pass,
                 const struct view_pyramid *pyramid);

/* Runs a pass, which replaces the odds. */
void mask_pass(const struct mask_work *work, const struct mask_head *head, int pass,
               const struct view_pyramid *pyramid);

/* For the boxes whose windows, given by `id`, have a head. The caller frees the odds. */
void predict_masks(struct object_mask *masks, const struct view_pyramid *pyramid,
                   const struct scored_rect *boxes, size_t count);

/* By minimum cuts, with nothing learnt. For the main thread. The caller frees the odds. */
struct object_mask cut_out_mask(const struct octaves *picture, struct rect box);
