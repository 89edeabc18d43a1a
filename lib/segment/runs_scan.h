/* Private to runs.c. */
#pragma once

#include "base/common.h"
#include "base/isa.h"

/* Lists where each run of equal bytes ends, and returns how many there are. */
typedef size_t find_byte_steps_fn(int32_t *ends, const uint8_t *row, int width);
ISA_DECLARE(find_byte_steps_fn, find_byte_steps);
