/* Texture coordinates that give every triangle a place of its own in one square picture.
 * Neighbours that face the same way form a chart, which is laid flat; all have one scale. */
#pragma once

#include "geometry/mesh.h"

/* Texels around each chart, within its box, so that filters do not mix charts. */
enum { ATLAS_MARGIN = 2 };

struct atlas_box {
    int x, y, width, height; /* texels; y runs up */
};

struct atlas {
    int size;
    struct attribute uvs;
    uint32_t *chart_of; /* by triangle */
    struct atlas_box *boxes;
    size_t chart_count;
};

/* `weights`, by triangle, may be NULL; they multiply the scale. Returns false
 * if there are more charts than the size can hold. */
bool atlas_make(struct atlas *atlas, const struct mesh *mesh, int size, const float *weights);

/* In a size from 1024 at which charts are not mostly margin and, up to 4096, texels are no wider
 * than `texel`, which may be infinite. */
struct atlas atlas_make_roomy(const struct mesh *mesh, double texel, const float *weights);

void atlas_free(struct atlas *atlas);
