/* Regions shown on their picture. */
#pragma once

#include "segment/runs.h"

enum overlay_style {
    OVERLAY_COLORS,   /* outlined, and tinted by label */
    OVERLAY_OUTLINES, /* only outlined */
    OVERLAY_MEANS     /* filled with their mean colour */
};

/* A drawing. A NULL picture is black. This keeps the picture whole. */
struct source *draw_overlay(const struct runs *runs, struct source *picture,
                            enum overlay_style style);

/* The picture as RGBA, clear outside the runs. */
struct source *cut_out(const struct runs *runs, struct source *picture);
