/* What mesh files say of a surface. */
#pragma once

#include "base/common.h"

enum map_slot {
    MAP_DIFFUSE,   /* sRGB; multiplies `diffuse`. Its own alpha counts only through MAP_ALPHA. */
    MAP_SPECULAR,  /* sRGB; multiplies `specular` */
    MAP_EMISSION,  /* sRGB; multiplies `emission` */
    MAP_ALPHA,     /* data; multiplies `opacity` */
    MAP_NORMAL,    /* data; tangent space, green up; `strength` scales x and y */
    MAP_BUMP,      /* data; height, times `strength` */
    MAP_METALLIC,  /* data; multiplies `metallic` */
    MAP_ROUGHNESS, /* data; multiplies `roughness` */
    MAP_OCCLUSION, /* data; multiplies ambient light */
    MAP_LIGHT,     /* sRGB or radiance; times `strength`, it is irradiance / pi from all lights */
    MAP_SLOTS
};

enum map_wrap { MAP_REPEAT, MAP_CLAMP, MAP_MIRROR, MAP_BORDER };

/* Where a one-number map finds it. MAP_NATURAL is the grey level, but for MAP_ALPHA it is the
 * picture's alpha if there is any. MAP_ONLY_ALPHA is 1 in a picture without alpha. */
enum map_channel { MAP_NATURAL, MAP_RED, MAP_GREEN, MAP_BLUE, MAP_ONLY_ALPHA };

/* A picture that came inside a mesh file, held in a nameless file while any material uses it. */
struct embedded_picture {
    int fd, users;
};

/* The picture is sampled at offset + turn(rotation) * (scale * uv), with v up. */
struct material_map {
    char *path; /* NULL if there is no map. An embedded picture has a path that opens, too. */
    float scale[2], offset[2];
    uint8_t wrap[2]; /* enum map_wrap, for u and v */
    uint8_t channel; /* enum map_channel */
    uint8_t uv_set;
    float rotation; /* radians, anticlockwise */
    float strength;
    struct embedded_picture *embedded; /* or NULL */
};

/* Colours are linear. Start from default_material(). */
struct material {
    char *name;
    char *library; /* the MTL file that says all this, or NULL */
    float diffuse[3], specular[3], emission[3];
    float shininess;   /* Blinn-Phong's exponent */
    float reflect[3];  /* a perfect mirror's share */
    float transmit[3]; /* glass: the tint of what is refracted; Fresnel's terms come on top */
    float ior;
    float opacity;      /* coverage: the rest of the light passes straight through */
    float alpha_cutoff; /* if not 0, coverage below it is none and any other is full */
    /* With `physical`, diffuse is glTF's base colour and these two rule; specular and shininess
     * hold the nearest Blinn-Phong values. */
    float metallic, roughness;
    bool physical;
    bool unlit; /* shows its diffuse colour whatever the light */
    struct material_map maps[MAP_SLOTS];
};

struct material default_material(void);
struct material material_copy(const struct material *material);
bool materials_equal(const struct material *a, const struct material *b);
void material_free(struct material *material);

/* Replaces a map, and what it owns, by a copy of another. */
void map_assign(struct material_map *to, const struct material_map *from);

/* Drops the picture and keeps the settings. */
void map_clear(struct material_map *map);

/* Makes the bytes of a picture file the map's picture. */
void map_embed(struct material_map *map, const void *bytes, size_t count);

/* Sets `physical`, and specular and shininess to match diffuse, metallic and roughness. */
void material_make_physical(struct material *material);
