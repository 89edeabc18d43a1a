/* Private to mixing.c. The state of both bands is a struct mixing. */
#pragma once

#include "base/isa.h"
#include "filter/mixing.h"

ISA_DECLARE(band_fn, mixing_enter_band);
ISA_DECLARE(band_fn, mixing_leave_band);
