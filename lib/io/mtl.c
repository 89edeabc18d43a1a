/* Wavefront material libraries. Statements that no renderer here uses are passed over. */
#include "io/input.h"
#include "io/mesh_formats.h"

#include <math.h>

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

/* Takes up to three numbers, of which the first two are kept. The last word is always the name. */
static const char *read_option_numbers(const char *at, float kept[2])
{
    for (int i = 0; i < 3; i++) {
        double value;
        const char *end = scan_real(at, &value);
        if (!end || !is_blank(*end) || is_line_end(*skip_blanks(end)))
            break;
        if (i < 2)
            kept[i] = (float)value;
        at = skip_blanks(end);
    }
    return at;
}

static const char *read_texture_option(const char *at, struct material *material)
{
    static const char *const with_word[] = { "-blendu", "-blendv", "-cc",     "-imfchan",   "-type",
                                             "-bm",     "-boost",  "-texres", "-colorspace" };
    float unused[2];
    if (take_keyword(&at, "-s"))
        return read_option_numbers(at, material->texture_scale);
    if (take_keyword(&at, "-o"))
        return read_option_numbers(at, material->texture_offset);
    if (take_keyword(&at, "-t") || take_keyword(&at, "-mm"))
        return read_option_numbers(at, unused);
    if (take_keyword(&at, "-clamp")) {
        material->texture_clamps = take_keyword(&at, "on");
        return material->texture_clamps ? at : skip_blanks(skip_word(at));
    }
    for (int i = 0; i < COUNT(with_word); i++)
        if (take_keyword(&at, with_word[i]))
            return skip_blanks(skip_word(at));
    return NULL;
}

static void read_texture(const struct document *file, const char *at, struct material *material)
{
    for (const char *next; (next = read_texture_option(at, material));)
        at = next;
    char *reference = rest_of_line(at);
    free(material->texture);
    material->texture = *reference ? find_texture(file, reference) : NULL;
    free(reference);
}

/* Reads up to the next newmtl, and returns where that is. */
static const char *read_material(const struct document *file, const char *at,
                                 struct material *material)
{
    bool has_diffuse = false, is_matte = false;
    memset(material->specular, 0, sizeof material->specular);
    for (const char *word;
         *(at = word = skip_spaces(skip_line(at))) && !take_keyword(&word, "newmtl");) {
        if (take_keyword(&at, "Kd")) {
            read_color(file, at, material->diffuse);
            has_diffuse = material->diffuse[0] + material->diffuse[1] + material->diffuse[2] > 0;
        } else if (take_keyword(&at, "Ks")) {
            read_color(file, at, material->specular);
        } else if (take_keyword(&at, "Ke")) {
            read_color(file, at, material->emission);
        } else if (take_keyword(&at, "Ns")) {
            material->shininess = (float)fmin(take_real(file, &at), 1e6);
        } else if (take_keyword(&at, "illum")) {
            is_matte = take_real(file, &at) < 2;
        } else if (take_keyword(&at, "map_Kd")) {
            read_texture(file, at, material);
        }
    }
    if (is_matte || material->shininess < 1)
        memset(material->specular, 0, sizeof material->specular);
    /* Exporters that mean the texture to replace Kd write none, or black. */
    for (int i = 0; i < 3 && material->texture && !has_diffuse; i++)
        material->diffuse[i] = 1;
    return at;
}

void mtl_read(const char *path, struct mesh_builder *builder)
{
    struct input *in = input_open(path);
    input_expect_text(in, "a material library");
    size_t size;
    const char *at = input_rest(in, &size);
    struct document file = { path, path, at, at + size };
    while (*(at = skip_spaces(at))) {
        if (!take_keyword(&at, "newmtl")) {
            at = skip_line(at);
            continue;
        }
        struct material material = default_material();
        material.name = rest_of_line(at);
        at = read_material(&file, at, &material);
        builder_add_material(builder, material);
    }
    input_close(in);
}
