/* Options that each add a move to a motion, in the order given; for CLI_CALL. */
#pragma once

#include "geometry/motion.h"

extern struct motion cli_motion;

void cli_translate(const char *text); /* X,Y */
void cli_rotate(const char *text);    /* degrees */
void cli_scale(const char *text);     /* a factor, or X,Y */
void cli_shear(const char *text);     /* X, or X,Y */
void cli_reflect(const char *text);   /* horizontal, vertical, or the mirror line's angle */
void cli_matrix(const char *text);    /* 6 or 9 numbers */
