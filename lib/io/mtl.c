/* Wavefront material libraries, with the common physical extension. A statement that MTL lacks
 * follows "#lightpipe", which makes it a comment to other programs. */
#include "io/input.h"
#include "io/mesh_formats.h"

#include <math.h>

const char *const mtl_map_keywords[MAP_SLOTS] = { "map_Kd", "map_Ks",   "map_Ke", "map_d",
                                                  "norm",   "map_bump", "map_Pm", "map_Pr",
                                                  "map_ao", "map_light" };
const char *const mtl_channel_names[] = { "l", "r", "g", "b", "m", NULL };
const char *const mtl_wrap_names[] = { "repeat", "clamp", "mirror", "border", NULL };

/* What has been read of a material, before the habits of exporters are allowed for. */
struct draft {
    struct material material;
    float illum, transparency;
    bool is_exact; /* we wrote it, and it means what it says */
    bool has_diffuse, has_opacity, has_filter, has_metallic, has_roughness;
};

/* One number stands for all three. Spectra and XYZ values are rare, and leave the colour as is. */
static void read_color(const struct document *file, const char *at, float color[3])
{
    if (take_keyword(&at, "spectral") || take_keyword(&at, "xyz"))
        return;
    for (int i = 0; i < 3; i++, at = skip_blanks(at)) {
        bool ended = i == 1 && (is_line_end(*at) || *at == '#');
        color[i] = ended ? color[0] : (float)fmin(fmax(take_real(file, &at), 0), 1e30);
        if (ended) {
            color[2] = color[0];
            return;
        }
    }
}

/* For the statements that exporters fill most loosely: what is not a number is passed over. */
static bool read_optional(const char *at, float *values, int count, double most)
{
    double value = 0;
    for (int i = 0; i < count; i++) {
        const char *end = scan_real(at, &value);
        if (!end && i == 0)
            return false;
        values[i] = end ? (float)CLAMP(value, 0, most) : values[0];
        at = end ? skip_blanks(end) : at;
    }
    return true;
}

/* Takes up to three numbers and keeps the first few. The last word is the name, if one is due. */
static const char *read_option_numbers(const char *at, float *kept, int keep, bool has_name)
{
    for (int i = 0; i < 3; i++) {
        double value;
        const char *end = scan_real(at, &value);
        if (!end || (has_name && (!is_blank(*end) || is_line_end(*skip_blanks(end)))))
            break;
        if (i < keep)
            kept[i] = (float)CLAMP(value, -1e30, 1e30);
        at = skip_blanks(end);
    }
    return at;
}

static const char *read_choice(const char *at, const char *const *names, uint8_t *choice)
{
    for (int i = 0; names[i]; i++) {
        if (take_keyword(&at, names[i])) {
            *choice = (uint8_t)i;
            return at;
        }
    }
    return skip_blanks(skip_word(at));
}

static const char *read_map_option(const char *at, struct material_map *map)
{
    static const char *const with_word[] = { "-blendu", "-blendv", "-cc",        "-type",
                                             "-boost",  "-texres", "-colorspace" };
    static const char *const switches[] = { "off", "on", NULL }, *const sets[] = { "0", "1", "2",
                                                                                   "3", NULL };
    if (take_keyword(&at, "-s"))
        return read_option_numbers(at, map->scale, 2, true);
    if (take_keyword(&at, "-o"))
        return read_option_numbers(at, map->offset, 2, true);
    if (take_keyword(&at, "-bm"))
        return read_option_numbers(at, &map->strength, 1, true);
    if (take_keyword(&at, "-t") || take_keyword(&at, "-mm"))
        return read_option_numbers(at, NULL, 0, true);
    if (take_keyword(&at, "-imfchan"))
        return read_choice(at, mtl_channel_names, &map->channel);
    if (take_keyword(&at, "-set"))
        return read_choice(at, sets, &map->uv_set);
    if (take_keyword(&at, "-wrap"))
        return read_choice(read_choice(at, mtl_wrap_names, map->wrap), mtl_wrap_names,
                           map->wrap + 1);
    if (take_keyword(&at, "-clamp")) {
        at = read_choice(at, switches, map->wrap);
        map->wrap[1] = map->wrap[0];
        return at;
    }
    if (take_keyword(&at, "-rotate")) {
        at = read_option_numbers(at, &map->rotation, 1, false);
        map->rotation = (float)(map->rotation * M_PI / 180);
        return at;
    }
    for (int i = 0; i < COUNT(with_word); i++)
        if (take_keyword(&at, with_word[i]))
            return skip_blanks(skip_word(at));
    return NULL;
}

static void read_map(const struct document *file, const char *at, struct material *material)
{
    int slot = take_keyword(&at, "bump") ? MAP_BUMP : take_keyword(&at, "map_Kn") ? MAP_NORMAL : -1;
    for (int i = 0; slot < 0 && i < MAP_SLOTS; i++)
        slot = take_keyword(&at, mtl_map_keywords[i]) ? i : slot;
    if (slot < 0)
        return;
    for (const char *next; (next = read_map_option(at, &material->maps[slot]));)
        at = next;
    char *reference = rest_of_line(at);
    if (*reference)
        find_map(file, reference, &material->maps[slot]);
    free(reference);
}

static float largest(const float color[3])
{
    return fmaxf(fmaxf(color[0], color[1]), color[2]);
}

static void read_statement(const struct document *file, const char *at, struct draft *draft)
{
    struct material *material = &draft->material;
    take_keyword(&at, "#lightpipe");
    if (take_keyword(&at, "Kd")) {
        read_color(file, at, material->diffuse);
        draft->has_diffuse = largest(material->diffuse) > 0;
    } else if (take_keyword(&at, "Ks")) {
        read_color(file, at, material->specular);
    } else if (take_keyword(&at, "Ke")) {
        read_color(file, at, material->emission);
    } else if (take_keyword(&at, "Ns")) {
        material->shininess = (float)fmin(take_real(file, &at), 1e6);
    } else if (take_keyword(&at, "illum")) {
        draft->illum = (float)take_real(file, &at);
    } else if (take_keyword(&at, "Ni")) {
        read_optional(at, &material->ior, 1, 10);
    } else if (take_keyword(&at, "d")) {
        draft->has_opacity = read_optional(at, &material->opacity, 1, 1);
    } else if (take_keyword(&at, "Tr")) {
        read_optional(at, &draft->transparency, 1, 1);
    } else if (take_keyword(&at, "Tf")) {
        draft->has_filter = read_optional(at, material->transmit, 3, 1);
    } else if (take_keyword(&at, "Pm")) {
        draft->has_metallic = read_optional(at, &material->metallic, 1, 1);
    } else if (take_keyword(&at, "Pr")) {
        draft->has_roughness = read_optional(at, &material->roughness, 1, 1);
    } else if (take_keyword(&at, "reflect")) {
        read_optional(at, material->reflect, 3, 1);
    } else if (take_keyword(&at, "alpha_cutoff")) {
        read_optional(at, &material->alpha_cutoff, 1, 1);
    } else {
        draft->is_exact |= take_keyword(&at, "exact");
        material->unlit |= take_keyword(&at, "unlit");
        read_map(file, at, material);
    }
}

/* Only illum 6 and 7 refract: Maya writes illum 4 and Tf 1 for what is opaque. 3ds Max writes the
 * opacity as Tf, so a dark grey one is the share that is stopped. */
static void settle_glass_and_mirror(struct draft *draft)
{
    struct material *m = &draft->material;
    bool is_glass = draft->illum == 6 || draft->illum == 7;
    bool is_mirror = draft->illum == 3 || draft->illum == 5 || draft->illum == 8;
    bool is_gray = m->transmit[0] == m->transmit[1] && m->transmit[1] == m->transmit[2];
    float clear = m->opacity < 1 ? 1 - m->opacity : 1;
    for (int i = 0; i < 3; i++) {
        float tint = draft->has_filter ? m->transmit[i] : 1;
        m->transmit[i] = !is_glass ? 0 : is_gray && tint < 0.5F ? 1 - tint : tint * clear;
        m->reflect[i] = is_mirror && !m->physical ? fminf(m->specular[i], 1) : 0;
    }
    float rest = 1 - largest(m->transmit) - largest(m->reflect);
    for (int i = 0; i < 3 && rest < 1; i++) {
        m->diffuse[i] *= is_glass ? rest : 1;
        m->specular[i] = CLAMP(rest - largest(m->diffuse), 0, m->specular[i]);
    }
    /* Exporters differ on which of 0 and 1 is clear, and none means a surface to be invisible. */
    m->opacity = is_glass || m->opacity == 0 ? 1 : m->opacity;
}

static void settle(struct draft *draft)
{
    struct material *m = &draft->material;
    /* Exporters that mean a texture to replace its colour write none, or black. */
    bool emits = largest(m->emission) > 0;
    for (int i = 0; i < 3; i++) {
        m->diffuse[i] = m->maps[MAP_DIFFUSE].path && !draft->has_diffuse ? 1 : m->diffuse[i];
        m->emission[i] = m->maps[MAP_EMISSION].path && !emits ? 1 : m->emission[i];
    }
    m->metallic = m->maps[MAP_METALLIC].path && !draft->has_metallic ? 1 : m->metallic;
    m->roughness = m->maps[MAP_ROUGHNESS].path && !draft->has_roughness ? 1 : m->roughness;
    m->opacity = draft->has_opacity ? m->opacity : 1 - draft->transparency;
    m->ior = m->ior > 0 ? m->ior : default_material().ior;
    settle_glass_and_mirror(draft);
    if (draft->illum < 2 || m->shininess < 1)
        memset(m->specular, 0, sizeof m->specular);
    if (m->physical)
        material_make_physical(m);
}

/* Reads from the name up to the next newmtl, and returns where that is. */
static const char *read_material(const struct document *file, const char *at,
                                 struct material *material)
{
    struct draft draft = { .material = default_material(), .illum = 2 };
    draft.material.name = rest_of_line(at);
    memset(draft.material.specular, 0, sizeof draft.material.specular);
    for (const char *word;
         *(at = word = skip_spaces(skip_line(at))) && !take_keyword(&word, "newmtl");)
        read_statement(file, at, &draft);
    draft.material.physical = draft.has_metallic || draft.has_roughness ||
                              draft.material.maps[MAP_METALLIC].path ||
                              draft.material.maps[MAP_ROUGHNESS].path;
    if (!draft.is_exact)
        settle(&draft);
    *material = draft.material;
    return at;
}

void mtl_parse(const struct document *file, const char *library, struct mesh_builder *builder)
{
    for (const char *at = file->begin; *(at = skip_spaces(at));) {
        if (!take_keyword(&at, "newmtl")) {
            at = skip_line(at);
            continue;
        }
        struct material material;
        at = read_material(file, at, &material);
        material.library = library ? xprintf("%s", library) : NULL;
        builder_add_material(builder, material);
    }
}

void mtl_read(const char *path, struct mesh_builder *builder)
{
    struct input *in = input_open(path);
    input_expect_text(in, "a material library");
    size_t size;
    const char *at = input_rest(in, &size);
    mtl_parse(&(struct document){ path, path, at, at + size }, path, builder);
    input_close(in);
}
