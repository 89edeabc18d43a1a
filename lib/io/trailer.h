/* What cameras and phones leave after a JPEG or PNG. */
#pragma once

#include "io/input.h"

/* Steps over bytes of 0 and 255, but not the 255 that starts a JPEG. */
static inline void skip_padding(struct input *in)
{
    while (input_next(in) == 0 ||
           (input_next(in) == UINT8_MAX && !input_starts_with(in, "\xFF\xD8")))
        in->at++;
}
