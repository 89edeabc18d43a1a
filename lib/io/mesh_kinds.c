/* Recognising the formats that are left to Assimp, without loading it. */
#include "base/path.h"
#include "io/assimp.h"
#include "io/binary.h"

/* glTF requires "asset" with a "version", which no scene has. */
bool is_gltf_text(const char *text, size_t size)
{
    static const char key[] = "\"asset\"";
    const char *end = text + size;
    for (const char *at = text; (at = memmem(at, (size_t)(end - at), key, sizeof key - 1));) {
        at = skip_spaces(at + sizeof key - 1);
        if (*at == ':' && *skip_spaces(at + 1) == '{' && strstr(at, "\"version\""))
            return true;
    }
    return false;
}

static bool starts(const char *text, const char *magic)
{
    return strncmp(text, magic, strlen(magic)) == 0;
}

/* Pairs of lines: comments under the code 999, then SECTION under the code 0. */
static bool is_dxf(const char *at)
{
    while (take_keyword(&at, "999"))
        at = skip_spaces(skip_line(skip_spaces(at)));
    return take_keyword(&at, "0") && starts(skip_spaces(at), "SECTION");
}

/* A main chunk, and in it the version, the editor's data or the keyframes. */
static bool is_3ds(const char *bytes, size_t size)
{
    uint64_t inner = size > 16 ? load_unsigned(bytes + 6, 2, false) : 0;
    return starts(bytes, "MM") && (inner == 2 || inner == 0x3D3D || inner == 0xB000);
}

const char *format_by_content(const struct document *file)
{
    size_t size = (size_t)(file->end - file->begin), head = MIN(size, 4096);
    const char *first = skip_spaces(file->begin), *word = first;
    if (starts(file->begin, "glTF"))
        return "glb";
    if (*first == '{' && is_gltf_text(file->begin, size))
        return "gltf";
    if (starts(file->begin, "Kaydara FBX") || starts(first, "; FBX") ||
        starts(first, "FBXHeaderExtension"))
        return "fbx";
    if (*first == '<' && memmem(file->begin, head, "<COLLADA", 8))
        return "dae";
    if (starts(file->begin, "PK\3\4"))
        return memmem(file->begin, size, ".model", 6) ? "3mf"
               : memmem(file->begin, size, ".dae", 4) ? "zae"
                                                      : NULL;
    if (is_3ds(file->begin, size))
        return "3ds";
    if (is_dxf(first))
        return "dxf";
    return take_keyword(&word, "OFF") || take_keyword(&word, "COFF") ? "off" : NULL;
}

const char *format_by_path(const char *path)
{
    static const char *const suffixes[] = {
        "3d",    "3ds",  "3mf", "ac",      "ac3d", "acc",  "amf",  "ase", "ask", "assbin",  "b3d",
        "blend", "bvh",  "cob", "csm",     "dae",  "dxf",  "enff", "fbx", "glb", "gltf",    "hmp",
        "ifc",   "iqm",  "irr", "irrmesh", "lwo",  "lws",  "lxo",  "md2", "md3", "md5mesh", "mdc",
        "mdl",   "ms3d", "ndo", "nff",     "off",  "ogex", "pmx",  "q3o", "q3s", "raw",     "sib",
        "smd",   "ter",  "uc",  "x",       "x3d",  "x3db", "xgl",  "zae", "zgl", NULL
    };
    if (path && strcasestr(path, ".mesh.xml"))
        return "mesh.xml";
    int index = name_index(suffixes, path_suffix(path));
    return index < 0 ? NULL : suffixes[index];
}
