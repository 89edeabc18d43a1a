/* Cutting off a panorama's ragged edge. */
#pragma once

#include "feature/panorama.h"

/* Makes the panorama the largest upright rectangle in it that its photos cover. */
void panorama_crop(struct panorama *panorama);
