/* Photos of one view at different focus settings. */
#pragma once

#include "image/source.h"

enum { MAX_STACK_FRAMES = 1024 };

struct focal_stack {
    LIST(struct image) frames; /* as stored, and of one size and type */
};

/* Reads a frame through. Start from zero. */
void focal_stack_add(struct focal_stack *stack, struct source *frame);
void focal_stack_free(struct focal_stack *stack);

/* Focusing changes the magnification, and hands shake. This scales, turns and shifts each frame
 * onto the middle one. */
void focal_stack_align(struct focal_stack *stack);

/* Each pixel from the frames on either side of its place in the stack, which counts frames from 0.
 */
struct source *focal_stack_merge(const struct focal_stack *stack, struct source *places);
