/* A texture as a material uses it: a place on the surface becomes coordinates, those a value, and
 * the value joins the colour beneath. v runs up the picture. */
#pragma once

#include "base/isa.h"
#include "geometry/mesh.h"
#include "math/perlin.h"
#include "scene/texture.h"

enum projector { PROJECT_UV, PROJECT_PLANAR, PROJECT_CYLINDRICAL, PROJECT_SPHERICAL };
enum texture_filter { TEXTURE_TRILINEAR, TEXTURE_NEAREST, TEXTURE_BILINEAR, TEXTURE_ANISOTROPIC };
enum combine { COMBINE_MULTIPLY, COMBINE_REPLACE, COMBINE_BLEND, COMBINE_ADD, COMBINE_SUBTRACT };
extern const char *const texture_filter_names[];

enum { MAX_ANISOTROPY = 16 };

struct noise_texture {
    struct fractal fractal; /* solid: it fills the projector's space */
    float colors[2][4];     /* at -1 and 1, and beyond */
    float contrast;         /* multiplies the noise */
};

struct layer {
    const struct texture *image; /* or else: */
    struct noise_texture *noise;
    enum projector projector;
    int uv_set;
    /* From the geometry's space to the projector's. There planar is (x, y), and the round ones turn
     * about y, with u = 1/2 on +z and v from 0 at y = -1 to 1 at y = 1, or from pole to pole. */
    float to_projector[3][4];
    float matrix[2][3]; /* on (u, v, 1) */
    enum map_wrap wrap[2];
    float border[4];
    enum texture_filter filter;
    bool has_color_matrix;
    float color_matrix[4][5]; /* on (r, g, b, a, 1) */
    enum combine combine;
    float amount; /* of the result, against the colour beneath */
};

static inline bool layer_uses_position(const struct layer *layer)
{
    return layer->noise || layer->projector != PROJECT_UV;
}

/* An image by the first coordinate set, trilinear and repeating, that multiplies. */
struct layer default_layer(void);

/* Scales, turns anticlockwise, and then moves the coordinates. */
void layer_set_matrix(struct layer *layer, const float scale[2], float radians,
                      const float offset[2]);

/* Each has its value, then its change across the footprint in two directions: a pixel's step right
 * and down, or a ray cone's axes. Only what the layers use need be filled in. */
struct texture_place {
    float position[3][3]; /* in the geometry's own space */
    float uv[MAX_UV_SETS][3][2];
};

/* Straight RGBA after the colour matrix. It costs as much as a vector of places does. */
void layer_sample(const struct layer *layer, const struct texture_place *place, float value[4]);

/* Joins one channel of a value to the colour beneath. For floats and for vectors of them.
 * Multiply and replace act on alpha too; the others weigh by the value's alpha and keep the old. */
#define LAYER_COMBINE(layer, beneath, value, alpha, is_alpha)                                       \
    ((beneath) + (layer)->amount * ((layer)->combine == COMBINE_MULTIPLY  ? (beneath) * ((value)-1) \
                                    : (layer)->combine == COMBINE_REPLACE ? (value) - (beneath)     \
                                    : (is_alpha)                          ? (value)*0               \
                                    : (layer)->combine == COMBINE_BLEND                             \
                                        ? (alpha) * ((value) - (beneath))                           \
                                    : (layer)->combine == COMBINE_ADD ? (alpha) * (value)           \
                                                                      : -(alpha) * (value)))

/* One layer at a vector of places. Each array uses its first LANES floats. */
struct place_lanes {
    float position[3][3][MAX_LANES];
    float uv[MAX_UV_SETS][3][2][MAX_LANES];
};
struct layer_kernels {
    /* (u, v) and its two changes, after the projector and the matrix. */
    void (*coordinates)(const struct layer *layer, const struct place_lanes *place,
                        float uv[3][2][MAX_LANES]);
    /* The value at such coordinates; or with `sample`, both steps in one. */
    void (*look_up)(const struct layer *layer, const float uv[3][2][MAX_LANES],
                    float value[4][MAX_LANES]);
    void (*sample)(const struct layer *layer, const struct place_lanes *place,
                   float value[4][MAX_LANES]);
};
ISA_DECLARE(const struct layer_kernels, layer_kernels);
