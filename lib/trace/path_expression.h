/* Heckbert's light path expressions, such as LD?S*E, as an automaton that reads a path from the
 * eye, the way that paths are traced. */
#pragma once

#include "base/common.h"

enum scattering { SCATTER_DIFFUSE, SCATTER_SPECULAR };

enum { PATH_DEAD, PATH_START, MAX_PATH_STATES = 256 };

struct path_automaton {
    uint8_t next[MAX_PATH_STATES][2]; /* by enum scattering; PATH_DEAD if no match can follow */
    bool accepts[MAX_PATH_STATES];    /* light that is met in this state counts */
    bool takes_all;
};

/* NULL takes every path. A malformed expression, or one that no path matches, is a usage error. */
struct path_automaton path_automaton_of(const char *expression);
