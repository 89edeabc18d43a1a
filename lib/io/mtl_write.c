/* The materials of an OBJ file. NAME.obj gets NAME.mtl beside it. Anything else, such as a pipe,
 * must stand alone: it names the library that the materials came from by its full path, or else
 * carries them in lines that start with #mtl. */
#include "base/fail.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "base/utf8.h"
#include "io/mesh_formats.h"
#include "io/mesh_writers.h"

#include <math.h>
#include <search.h>

static const char SIGNATURE[] = "# Materials written by lightpipe\n";

struct library {
    struct output *out;
    const char *prefix; /* of each line */
    const char *beside; /* the OBJ file, or NULL */
};

static void put_numbers(const struct library *library, const char *keyword, const float *values,
                        int count)
{
    char text[4 * LONGEST_NUMBER];
    *put_reals(text, values, count) = 0;
    output_printf(library->out, "%s%s%s\n", library->prefix, keyword, text);
}

static bool is_black(const float color[3])
{
    return color[0] + color[1] + color[2] == 0;
}

static void put_map(const struct library *library, enum map_slot slot,
                    const struct material_map *map)
{
    struct output *out = library->out;
    bool is_standard = slot < MAP_OCCLUSION;
    output_printf(out, "%s%s%s", library->prefix, is_standard ? "" : "#lightpipe ",
                  mtl_map_keywords[slot]);
    if (map->scale[0] != 1 || map->scale[1] != 1)
        output_printf(out, " -s %.9g %.9g 1", map->scale[0], map->scale[1]);
    if (map->offset[0] != 0 || map->offset[1] != 0)
        output_printf(out, " -o %.9g %.9g 0", map->offset[0], map->offset[1]);
    if (map->strength != 1)
        output_printf(out, " -bm %.9g", map->strength);
    if (map->wrap[0] == MAP_CLAMP && map->wrap[1] == MAP_CLAMP)
        output_printf(out, " -clamp on");
    if (map->channel != MAP_NATURAL)
        output_printf(out, " -imfchan %s", mtl_channel_names[map->channel]);
    char *reference = texture_reference(map, library->beside);
    output_printf(out, " %s\n", out->is_terminal ? mask_controls(reference) : reference);
    free(reference);
    if (map->wrap[0] != map->wrap[1] || map->wrap[0] > MAP_CLAMP || map->uv_set || map->rotation)
        output_printf(out, "%s#lightpipe %s -wrap %s %s -set %d -rotate %.9g\n", library->prefix,
                      mtl_map_keywords[slot], mtl_wrap_names[map->wrap[0]],
                      mtl_wrap_names[map->wrap[1]], map->uv_set, map->rotation * 180 / M_PI);
}

static void put_material(const struct library *library, const struct material *material,
                         const char *name)
{
    bool is_glass = !is_black(material->transmit), is_mirror = !is_black(material->reflect);
    output_printf(library->out, "%snewmtl %s\n%s#lightpipe exact\n", library->prefix, name,
                  library->prefix);
    put_numbers(library, "Kd", material->diffuse, 3);
    put_numbers(library, "Ks", is_mirror ? material->reflect : material->specular, 3);
    if (!is_black(material->emission))
        put_numbers(library, "Ke", material->emission, 3);
    put_numbers(library, "Ns", &material->shininess, 1);
    put_numbers(library, "Ni", &material->ior, 1);
    put_numbers(library, "d", &material->opacity, 1);
    put_numbers(library, "illum", &(float){ is_glass ? 7 : is_mirror ? 3 : 2 }, 1);
    if (is_glass)
        put_numbers(library, "Tf", material->transmit, 3);
    if (is_mirror) {
        put_numbers(library, "#lightpipe Ks", material->specular, 3);
        put_numbers(library, "#lightpipe reflect", material->reflect, 3);
    }
    if (material->physical) {
        put_numbers(library, "Pm", &material->metallic, 1);
        put_numbers(library, "Pr", &material->roughness, 1);
    }
    if (material->alpha_cutoff)
        put_numbers(library, "#lightpipe alpha_cutoff", &material->alpha_cutoff, 1);
    if (material->unlit)
        put_numbers(library, "#lightpipe unlit", NULL, 0);
    for (int slot = 0; slot < MAP_SLOTS; slot++)
        if (material->maps[slot].path)
            put_map(library, slot, &material->maps[slot]);
}

static void keep_name(void *name)
{
    (void)name;
}

/* A name must read back as it was written, and must not be another material's. */
static char *fit_name(const char *wanted, int index, void **taken)
{
    char *name = xprintf("%.1000s", wanted && *wanted ? wanted : "material");
    for (char *at = name; *at; at++) {
        bool starts_comment = *at == '#' && at > name && is_blank(at[-1]) && !is_digit(at[1]);
        if (is_line_end(*at) || starts_comment || (is_space(*at) && (at == name || !at[1])))
            *at = '_';
    }
    for (char **found; *(found = tsearch(name, taken, by_text)) != name;) {
        free(name);
        name = xprintf("%s.%d", *found, index);
    }
    return name;
}

/* The file that says all there is to say of every material, if there is one. */
static const char *common_library(const struct mesh *mesh, char *const *names)
{
    const char *common = mesh->materials[1].library;
    for (int m = 1; common && m < mesh->material_count; m++) {
        const struct material *material = &mesh->materials[m];
        if (!material->library || strcmp(material->library, common) != 0 ||
            strcmp(material->name, names[m]) != 0)
            return NULL;
    }
    return common;
}

/* Only a library of our own writing is replaced, since others may hold a user's work. */
static bool may_replace(const char *path)
{
    char start[sizeof SIGNATURE] = { 0 };
    FILE *file = fopen(path, "rb");
    if (!file)
        return true;
    bool is_ours = fread(start, sizeof start - 1, 1, file) == 1 && strcmp(start, SIGNATURE) == 0;
    fclose(file);
    return is_ours;
}

static char *library_path(const char *obj, const char *common)
{
    char *stem = companion_stem(obj), *path = xprintf("%s.mtl", stem);
    for (int n = 2; !(common && same_file(path, common)) && !may_replace(path); n++) {
        free(path);
        path = xprintf("%s-%d.mtl", stem, n);
    }
    free(stem);
    return path;
}

char **mtl_write(struct output *obj, const struct mesh *mesh)
{
    char **names = xcalloc(mesh->material_count, sizeof *names);
    void *taken = NULL;
    for (int m = 0; m < mesh->material_count; m++)
        names[m] = fit_name(m ? mesh->materials[m].name : "(null)", m, &taken);
    tdestroy(taken, keep_name);
    for (int m = 0; m < mesh->material_count && obj->is_terminal; m++)
        mask_controls(names[m]);

    struct library library = { obj, "#mtl ", output_with_suffix(obj, "obj") };
    const char *common = common_library(mesh, names);
    char *path = library.beside ? library_path(library.beside, common) : NULL;
    char *reference = path     ? xprintf("%s", last_name(path))
                      : common ? file_reference(common, NULL)
                               : NULL;
    bool is_written = reference && common && (!path || same_file(path, common));
    if (path && !is_written) {
        library = (struct library){ output_open(path), "", library.beside };
        output_printf(library.out, "%s", SIGNATURE);
    }
    for (int m = 1; m < mesh->material_count && !is_written; m++)
        put_material(&library, &mesh->materials[m], names[m]);
    if (library.out != obj)
        output_commit(library.out);
    if (reference)
        output_printf(obj, "mtllib %s\n", obj->is_terminal ? mask_controls(reference) : reference);
    free(reference);
    free(path);
    return names;
}
