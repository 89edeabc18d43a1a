/* Tables of spectra: a column of wavelengths in nm, and a column for each spectrum. */
#pragma once

#include "color/observer.h"
#include "image/source.h"

struct spectrum {
    char *name;
    const char *file;
    LIST(struct spectral_sample) samples; /* in order */
};
typedef LIST(struct spectrum) spectrum_list;

/* Adds the file's spectra to the list. Empty cells are skipped. */
void read_spectra(spectrum_list *spectra, const char *path);

/* The spectra as one row of XYZ pixels that lasts for the frame. Unless `absolute` or lit by an
 * illuminant, each is scaled to Y = 1. */
struct source *spectra_as_xyz(const spectrum_list *spectra, enum illuminant illuminant,
                              bool absolute);

void free_spectra(spectrum_list *spectra);
