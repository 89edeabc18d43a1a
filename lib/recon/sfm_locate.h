/* Private to structure from motion: one view's pose from the model's points. */
#pragma once

#include "recon/resection.h"
#include "recon/sfm_model.h"

enum { LEAST_SUPPORT = 12, LEAST_SCALE_SUPPORT = 4 };

/* The points that a view's matches lead to. */
struct evidence {
    LIST(struct known_point) points;
    bool *listed;                /* by keypoint */
    const struct sfm_link *link; /* that gave the most */
    int link_support;
};

/* For a key frame, and for the other frame of this pair of links. */
struct evidence sfm_evidence(const struct sfm_model *model, int view);
struct evidence sfm_frame_evidence(const struct sfm_model *model, const struct sfm_link links[2]);
void sfm_evidence_free(struct evidence *evidence);

/* Sets the view's camera and parent, if the evidence agrees on a pose. */
bool sfm_locate(struct sfm_model *model, int view, const struct evidence *evidence);
