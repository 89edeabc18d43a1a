/* From spectra to XYZ by the CIE 1931 standard observer (2 degrees). Wavelengths are in nm. */
#pragma once

#include "base/common.h"

enum { FIRST_WAVELENGTH = 360, LAST_WAVELENGTH = 830, WAVELENGTH_STEP = 5 };

/* The colour-matching functions: CIE's table, with cubics between its rows, and 0 outside it. */
void observer_at(double xyz[3], double wavelength);

enum illuminant { ILLUMINANT_NONE = -1, ILLUMINANT_D65, ILLUMINANT_A, ILLUMINANT_E };
extern const char *const illuminant_names[];

struct spectral_sample {
    double wavelength, value;
};

/* Samples are in order of wavelength and joined by straight lines.
 * With no illuminant they are power for each nm, and 0 beyond the ends; a lone sample is the power
 * of one line. XYZ is then in lumens for watts. With one they are reflectance, which beyond the
 * ends stays as it is there, and a perfect white has Y = 1. */
void spectrum_to_xyz(double xyz[3], const struct spectral_sample *samples, size_t count,
                     enum illuminant illuminant);
