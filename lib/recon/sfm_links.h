/* Private to structure from motion: which views share what. */
#pragma once

#include "feature/fit.h"
#include "recon/sfm.h"

enum { LEAST_LINK = 14 }; /* inliers */

/* Once all pictures are there: the last choice of key frames, and then the links between them. */
void sfm_settle_keys(struct sfm *sfm);
void sfm_link_keys(struct sfm *sfm);

/* A link's matches in pixels. The caller frees them. */
struct point_pair *sfm_link_pixels(const struct sfm *sfm, const struct sfm_link *link);

/* Sets its inliers and parallax; no inliers if chance would explain it. Any thread may call it. */
void sfm_verify_link(const struct sfm *sfm, struct sfm_link *link);
