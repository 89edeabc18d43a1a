/* Photometric stereo: normals and albedo from pictures of one view under different lights. */
#pragma once

#include "base/isa.h"
#include "io/light_table.h"
#include "recon/lit_view.h"

enum { MAX_PHOTOMETRIC_LIGHTS = 1024 };

struct photometric {
    struct lit_view *views; /* of one size; the first one's `inside` counts */
    struct light_vector *lights;
    int count;
    struct image normals, albedo; /* the results, for the frame; normals are in camera axes */
};

/* Takes over a view. The object is where any of them shows it. Start from zero. */
void photometric_add(struct photometric *job, struct lit_view view);

/* Once solved, so that integration can reuse their memory. */
void photometric_drop_pictures(struct photometric *job);

/* Frees the views and the lights. */
void photometric_free(struct photometric *job);

/* Shadows and highlights are left out. A pixel that no light reaches is unknown. */
void photometric_solve(struct photometric *job);

/* Fills in the lights. Pictures alone leave the relief's depth and lean open; the outline, taken
 * as a balloon's, and the evenness of the paint settle them. */
void photometric_find_lights(struct photometric *job);

typedef void photometric_fn(void *job, size_t begin, size_t end);
ISA_DECLARE(photometric_fn, photometric_pixels);
