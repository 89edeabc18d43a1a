/* Medians and other ranks, without sorting. */
#pragma once

/* The value that has `rank` others below it. Spoils their order. None may be NaN. */
float ranked_value(float *values, int count, int rank);
