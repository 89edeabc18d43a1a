/* Naming the files that a written mesh depends on, and carrying pictures that have no file. */
#include "base/fail.h"
#include "base/path.h"
#include "base/random.h"
#include "io/input.h"
#include "io/mesh_formats.h"
#include "io/mesh_writers.h"

#include <libgen.h>

static const char BASE64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
static const char DATA_PREFIX[] = "data:;base64,";

char *companion_stem(const char *mesh_path)
{
    char *stem = xstrndup(mesh_path, (size_t)(stem_end(mesh_path) - mesh_path));
    for (char *at = (char *)last_name(stem); *at; at++)
        *at = is_space(*at) || strchr("#\\\"", *at) ? '_' : *at; /* what readers split or skip */
    return stem;
}

/* Links in the folder are resolved, but not the last name, from where its own files are sought. */
static char *full_folder(const char *path)
{
    char *copy = xprintf("%s", path), *real = realpath(dirname(copy), NULL);
    char *folder = real ? xprintf("%s%s", real, real[1] ? "/" : "") : NULL;
    free(copy);
    free(real);
    return folder;
}

char *file_reference(const char *path, const char *beside)
{
    char *to = full_folder(path), *from = beside ? full_folder(beside) : NULL, *reference = NULL;
    size_t shared = 0, climbs = 0;
    for (size_t i = 0; to && from && from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;
    shared = shared > 1 ? shared : 0; /* files that share only the root will not move together */
    for (size_t i = shared; shared && from[i]; i++)
        climbs += from[i] == '/';
    if (to) {
        const char *name = last_name(path);
        char *end = reference = xmalloc(3 * climbs + strlen(to) + strlen(name) + 3);
        for (size_t i = 0; i < climbs; i++)
            end = stpcpy(end, "../");
        if (!climbs && (to[shared] ? to[shared] : *name) == '-') /* not an option */
            end = stpcpy(end, "./");
        stpcpy(stpcpy(end, to + shared), name);
    }
    free(to);
    free(from);
    char *as_read = reference ? rest_of_line(skip_blanks(reference)) : NULL;
    if (as_read && (strcmp(as_read, reference) != 0 || strchr(reference, '\\'))) {
        free(reference);
        reference = NULL;
    }
    free(as_read);
    return reference;
}

static char *data_reference(const uint8_t *bytes, size_t count)
{
    char *text = xmalloc(sizeof DATA_PREFIX + (count + 2) / 3 * 4), *at = stpcpy(text, DATA_PREFIX);
    for (size_t i = 0; i < count; i += 3) {
        uint32_t bits = 0;
        for (size_t k = 0; k < 3; k++)
            bits = bits << 8 | (i + k < count ? bytes[i + k] : 0);
        for (size_t k = 0; k < 4; k++)
            *at++ = (char)(i + k <= count ? BASE64[bits >> (18 - 6 * k) & 63] : '=');
    }
    *at = 0;
    return text;
}

bool embed_data_reference(struct material_map *map, const char *reference)
{
    const char *text = strncmp(reference, "data:", 5) == 0 ? strstr(reference, ";base64,") : NULL;
    if (!text)
        return false;
    uint8_t value_of[256] = { 0 }, *bytes = xmalloc(strlen(text)), *at = bytes;
    for (int i = 0; i < 64; i++)
        value_of[(uint8_t)BASE64[i]] = (uint8_t)(i + 1);
    text += strlen(";base64,");
    for (uint32_t bits = 0, held = 0; value_of[(uint8_t)*text]; text++) {
        bits = (bits & 0xff) << 6 | (value_of[(uint8_t)*text] - 1U);
        if ((held += 6) >= 8)
            *at++ = (uint8_t)(bits >> (held -= 8));
    }
    map_embed(map, bytes, (size_t)(at - bytes));
    free(bytes);
    return true;
}

static const char *suffix_for(const char *bytes)
{
    static const char *const known[][2] = { { "\x89PNG", "png" }, { "\xFF\xD8", "jpg" },
                                            { "#?", "hdr" },      { "PF", "pfm" },
                                            { "P", "pam" },       { "RIFF", "webp" },
                                            { "BM", "bmp" },      { "DDS", "dds" } };
    for (int i = 0; i < COUNT(known); i++)
        if (strncmp(bytes, known[i][0], strlen(known[i][0])) == 0)
            return known[i][1];
    return "bin";
}

/* The name holds a hash of the picture, so that no other picture is replaced. */
static char *write_beside(const char *bytes, size_t count, const char *beside)
{
    uint64_t hash = count;
    for (size_t i = 0; i < count; i += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, bytes + i, MIN(sizeof word, count - i));
        hash = random_key(hash, word);
    }
    char *stem = companion_stem(beside);
    char *path = xprintf("%s-%08x.%s", stem, (unsigned)hash, suffix_for(bytes));
    struct output *out = output_open(path);
    output_write(out, bytes, count);
    output_commit(out);
    char *reference = file_reference(path, beside);
    free(stem);
    free(path);
    return reference;
}

char *texture_reference(const struct material_map *map, const char *beside)
{
    char *reference = map->embedded ? NULL : file_reference(map->path, beside);
    if (reference)
        return reference;
    struct input *in = input_open(map->path);
    size_t count;
    const char *bytes = input_rest(in, &count);
    reference = beside ? write_beside(bytes, count, beside) : NULL;
    reference = reference ? reference : data_reference((const uint8_t *)bytes, count);
    input_close(in);
    return reference;
}
