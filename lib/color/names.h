/* Colours as people type them. */
#pragma once

#include "base/common.h"

/* A name, #rgb, #rrggbb, #rrggbbaa, a grey level, R,G,B or R,G,B,A, as levels and alpha. */
bool parse_color(const char *text, double rgba[4]);
