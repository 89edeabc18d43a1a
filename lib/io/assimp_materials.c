/* Assimp's materials, which are lists of properties by key, texture type and index. */
#include "base/path.h"
#include "color/srgb.h"
#include "io/assimp.h"
#include "io/binary.h"

#include <stdio.h>
#include <strings.h>

static const struct aiMaterialProperty *find(const struct aiMaterial *from, const char *key,
                                             unsigned type)
{
    for (unsigned p = 0; p < from->mNumProperties; p++) {
        const struct aiMaterialProperty *property = from->mProperties[p];
        if (property->mSemantic == type && property->mIndex == 0 &&
            strcmp(property->mKey.data, key) == 0)
            return property;
    }
    return NULL;
}

/* Leaves the values alone, and is false, unless there are that many finite ones. */
static bool get_numbers(const struct aiMaterial *from, const char *key, unsigned type,
                        float *values, size_t count)
{
    const struct aiMaterialProperty *property = find(from, key, type);
    if (!property || property->mType == aiPTI_String)
        return false;
    bool is_real = property->mType == aiPTI_Float || property->mType == aiPTI_Double || count > 1;
    size_t size = property->mType == aiPTI_Double ? 8 : property->mDataLength < 4 ? 1 : 4;
    float found[5];
    for (size_t i = 0; i < count; i++) {
        if (property->mDataLength < count * size)
            return false;
        found[i] = (float)load_number(property->mData + i * size, is_real ? 'f' : 'i', size,
                                      needs_swap(false));
        if (!isfinite(found[i]))
            return false;
    }
    memcpy(values, found, count * sizeof *values);
    return true;
}

static float get_number(const struct aiMaterial *from, const char *key, unsigned type, float value)
{
    get_numbers(from, key, type, &value, 1);
    return value;
}

/* A string is stored as its length in 4 bytes, its text and a NUL. */
static const char *get_text(const struct aiMaterial *from, const char *key, unsigned type)
{
    const struct aiMaterialProperty *property = find(from, key, type);
    return property && property->mType == aiPTI_String ? property->mData + 4 : "";
}

/* An embedded picture is named by its number after a star, or by the file that it once was. */
static int find_embedded(const struct aiScene *scene, const char *reference)
{
    int64_t number;
    if (*reference == '*' && scan_integer(reference + 1, &number))
        return number >= 0 && number < scene->mNumTextures ? (int)number : -1;
    for (unsigned i = 0; i < scene->mNumTextures; i++)
        if (strcasecmp(foreign_last_name(scene->mTextures[i]->mFilename.data),
                       foreign_last_name(reference)) == 0)
            return (int)i;
    return -1;
}

/* One with no height is a file's bytes; any other is texels, which become a PAM. */
static void embed(struct material_map *map, const struct aiTexture *texture)
{
    if (!texture->mHeight) {
        map_embed(map, texture->pcData, texture->mWidth);
        return;
    }
    size_t count = (size_t)texture->mWidth * texture->mHeight;
    char *pam = xmalloc(4 * count + 128), *at = pam;
    at += snprintf(pam, 128,
                   "P7\nWIDTH %u\nHEIGHT %u\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n",
                   texture->mWidth, texture->mHeight);
    for (const struct aiTexel *texel = texture->pcData; texel < texture->pcData + count; texel++)
        at = mempcpy(at, (uint8_t[]){ texel->r, texel->g, texel->b, texel->a }, 4);
    map_embed(map, pam, (size_t)(at - pam));
    free(pam);
}

/* glTF and COLLADA name files by URI, where a space is %20. */
static char *decode_uri(const char *uri)
{
    char *path = xprintf("%s", uri + (strncmp(uri, "file://", 7) == 0 ? 7 : 0)), *to = path;
    for (const char *at = path; *at; at++) {
        bool is_escape = *at == '%' && strspn(at + 1, "0123456789abcdefABCDEF") >= 2;
        *to++ = (char)(is_escape ? strtol((char[]){ at[1], at[2], 0 }, NULL, 16) : *at);
        at += is_escape ? 2 : 0;
    }
    *to = 0;
    return path;
}

/* Assimp turns about the picture's centre. For glTF it moves the offset to suit, by a formula of
 * its own, which is undone here. */
static void place_map(struct material_map *map, const float transform[5], bool is_gltf)
{
    float rotation = is_gltf ? -transform[4] : transform[4], c = cosf(rotation), s = sinf(rotation);
    memcpy(map->scale, transform + 2, sizeof map->scale);
    map->rotation = rotation + 0.0F;
    float across = map->scale[0], up = map->scale[1];
    map->offset[0] = transform[0] + (is_gltf ? s * up - across * (1 + s - c) / 2 : (1 + s - c) / 2);
    map->offset[1] = transform[1] + (is_gltf ? up * (3 - s - 3 * c) : 1 - s - c) / 2;
}

static bool import_map(const struct import *import, const struct aiMaterial *from, unsigned type,
                       struct material_map *map, struct material_map *embedded)
{
    static const uint8_t wraps[] = { MAP_REPEAT, MAP_CLAMP, MAP_MIRROR, MAP_BORDER };
    const char *reference = get_text(from, _AI_MATKEY_TEXTURE_BASE, type);
    if (!*reference)
        return false;
    int number = find_embedded(import->scene, reference);
    if (number >= 0) {
        if (!embedded[number].path)
            embed(&embedded[number], import->scene->mTextures[number]);
        map_assign(map, &embedded[number]);
    } else {
        char *path = import->is_gltf ? decode_uri(reference) : xprintf("%s", reference);
        find_map(import->file, path, map);
        free(path);
    }
    float transform[5];
    if (get_numbers(from, _AI_MATKEY_UVTRANSFORM_BASE, type, transform, COUNT(transform)) &&
        (transform[2] || transform[3]))
        place_map(map, transform, import->is_gltf);
    map->wrap[0] = wraps[(int)get_number(from, _AI_MATKEY_MAPPINGMODE_U_BASE, type, 0) & 3];
    map->wrap[1] = wraps[(int)get_number(from, _AI_MATKEY_MAPPINGMODE_V_BASE, type, 0) & 3];
    float set = get_number(from, _AI_MATKEY_UVWSRC_BASE, type, 0);
    map->uv_set = set >= 0 && set < MAX_UV_SETS ? (uint8_t)set : 0;
    map->strength =
        get_number(from, "$tex.scale", type, get_number(from, "$tex.strength", type, 1));
    return true;
}

static void import_maps(const struct import *import, const struct aiMaterial *from,
                        struct material *to, struct material_map *embedded)
{
    static const enum aiTextureType types[MAP_LIGHT][2] = {
        { aiTextureType_DIFFUSE, aiTextureType_BASE_COLOR },
        { aiTextureType_SPECULAR },
        { aiTextureType_EMISSIVE, aiTextureType_EMISSION_COLOR },
        { aiTextureType_OPACITY },
        { aiTextureType_NORMALS, aiTextureType_NORMAL_CAMERA },
        { aiTextureType_HEIGHT },
        { aiTextureType_METALNESS },
        { aiTextureType_DIFFUSE_ROUGHNESS },
        { aiTextureType_AMBIENT_OCCLUSION, aiTextureType_LIGHTMAP },
    };
    for (int slot = 0; slot < COUNT(types); slot++)
        if (!import_map(import, from, types[slot][0], &to->maps[slot], embedded) && types[slot][1])
            import_map(import, from, types[slot][1], &to->maps[slot], embedded);
}

static bool get_color(const struct aiMaterial *from, const char *key, float color[3])
{
    bool found = get_numbers(from, key, 0, color, 3);
    for (int i = 0; i < 3; i++)
        color[i] = fmaxf(color[i], 0);
    return found;
}

static void settle_gltf(const struct aiMaterial *from, struct material *to)
{
    const char *mode = get_text(from, "$mat.gltf.alphaMode", 0);
    if (!*mode) /* version 1 */
        return;
    if (strcmp(mode, "OPAQUE") == 0) {
        to->opacity = 1;
    } else {
        map_assign(&to->maps[MAP_ALPHA], &to->maps[MAP_DIFFUSE]);
        to->maps[MAP_ALPHA].channel = MAP_ONLY_ALPHA;
    }
    if (strcmp(mode, "MASK") == 0)
        to->alpha_cutoff = fmaxf(get_number(from, "$mat.gltf.alphaCutoff", 0, 0.5F), 1e-6F);
    to->maps[MAP_OCCLUSION].channel = MAP_RED;
    to->maps[MAP_ROUGHNESS].channel = MAP_GREEN;
    to->maps[MAP_METALLIC].channel = MAP_BLUE;
    to->unlit = get_number(from, "$mat.shadingm", 0, 0) == aiShadingMode_NoShading;
    float clear = CLAMP(get_number(from, "$mat.transmission.factor", 0, 0), 0, 1);
    float glow = fmaxf(get_number(from, "$mat.emissiveIntensity", 0, 1), 0);
    for (int i = 0; i < 3; i++) {
        to->transmit[i] = clear * to->diffuse[i];
        to->diffuse[i] *= 1 - clear;
        to->emission[i] *= glow;
    }
    if (find(from, "$mat.glossinessFactor", 0)) /* the older model, which is close to Phong's */
        return;
    to->metallic = CLAMP(get_number(from, "$mat.metallicFactor", 0, 1), 0, 1);
    to->roughness = CLAMP(get_number(from, "$mat.roughnessFactor", 0, 1), 0, 1);
    material_make_physical(to);
}

struct material import_material(const struct import *import, unsigned index,
                                struct material_map *embedded)
{
    const struct aiMaterial *from = import->scene->mMaterials[index];
    struct material to = default_material();
    to.name = xprintf("%s", get_text(from, "?mat.name", 0));
    memset(to.specular, 0, sizeof to.specular);
    if (!get_color(from, "$clr.diffuse", to.diffuse))
        get_color(from, "$clr.base", to.diffuse);
    get_color(from, "$clr.specular", to.specular);
    get_color(from, "$clr.emissive", to.emission);
    to.shininess = fminf(get_number(from, "$mat.shininess", 0, 0), 1e6F);
    to.ior = get_number(from, "$mat.refracti", 0, 0) > 1 ? get_number(from, "$mat.refracti", 0, 0)
                                                         : to.ior;
    to.opacity = CLAMP(get_number(from, "$mat.opacity", 0, 1), 0, 1);
    import_maps(import, from, &to, embedded);
    float shine = to.shininess < 1 ? 0 : CLAMP(get_number(from, "$mat.shinpercent", 0, 1), 0, 1);
    for (int i = 0; i < 3; i++) {
        to.specular[i] *= shine;
        if (strcmp(import->format, "3mf") == 0)
            to.diffuse[i] = srgb_decode(to.diffuse[i]);
        /* Elsewhere than in glTF, a texture takes the colour's place. */
        if (!import->is_gltf && to.maps[MAP_DIFFUSE].path)
            to.diffuse[i] = 1;
    }
    if (import->is_gltf)
        settle_gltf(from, &to);
    else if (to.opacity == 0) /* exporters differ on which end is clear */
        to.opacity = 1;
    return to;
}
