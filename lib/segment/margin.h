/* The plain margin round a photo: a scanner's rim, a frame, or bars on some sides. */
#pragma once

#include "segment/segment.h"

struct margin {
    struct feature_image image;
    struct box inside;
    int sides; /* that have a margin; 0 if there is none */
    float colors[4][MAX_FEATURES];
};

/* It loads the picture. A margin ends at a straight edge, and what it holds is no flat drawing. */
struct margin find_margin(struct source *picture);

/* Whether a mask of the inside has objects, other than holes through which the margin shows. */
bool margin_holds_objects(const struct margin *margin, const struct runs *mask);
