/* Other programs count in steps of 255, and people bring those numbers to a formula of levels. */
#pragma once

#include "filter/calc.h"

/* Warns of a comparison, such as a > 128, that no level of an integer image can change. */
void calc_warn_of_steps(const struct calc_job *job);
