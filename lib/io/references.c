/* Finding the files that a mesh names, as they were written on some other computer. */
#include "base/fail.h"
#include "base/path.h"
#include "io/mesh_formats.h"

#include <dirent.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* `folder` is empty or ends in a slash. Of several matches the first in byte order wins. */
static char *entry_in_any_case(const char *folder, const char *name)
{
    struct stat status;
    char *path = xprintf("%s%s", folder, name);
    if (stat(path, &status) == 0)
        return path;
    free(path);
    path = NULL;
    DIR *listing = opendir(*folder ? folder : ".");
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (strcasecmp(entry->d_name, name) == 0 &&
            (!path || strcmp(entry->d_name, path + strlen(folder)) < 0)) {
            free(path);
            path = xprintf("%s%s", folder, entry->d_name);
        }
    }
    if (listing)
        closedir(listing);
    return path;
}

/* Only a regular file will do: a mesh must not make us wait on a pipe or read a device. */
static char *walk(const char *folder, const char *relative)
{
    char *parts = xprintf("%s", relative), *rest = parts;
    char *path = xprintf("%s", *relative == '/' ? "/" : folder);
    for (const char *part; path && (part = strsep(&rest, "/\\"));) {
        if (!*part && rest)
            continue;
        char *found = entry_in_any_case(path, part);
        free(path);
        path = found ? xprintf("%s%s", found, rest ? "/" : "") : NULL;
        free(found);
    }
    free(parts);
    struct stat status;
    if (path && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        return path;
    free(path);
    return NULL;
}

static char *search_nearby(const char *folder, const char *name)
{
    static const char *const subfolders[] = { "",      "textures/", "texture/",
                                              "maps/", "images/",   "../textures/" };
    const char *last = foreign_last_name(name);
    char *path = NULL;
    for (int i = 0; !path && i < COUNT(subfolders); i++) {
        char *guess = xprintf("%s%s", subfolders[i], last);
        path = walk(folder, guess);
        free(guess);
    }
    if (path)
        warning("%s does not exist; using %s", name, path);
    return path;
}

char *find_file(const char *path)
{
    return strcmp(path, "-") == 0 ? NULL : walk("", path);
}

char *find_referenced_file(const char *from, const char *reference)
{
    size_t length = strlen(reference);
    bool quoted = length >= 2 && reference[0] == '"' && reference[length - 1] == '"';
    char *name = xstrndup(reference + quoted, length - (quoted ? 2 : 0));
    char *folder = folder_of(from);
    char *path = walk(folder, name);
    if (!path)
        path = search_nearby(folder, name);
    free(name);
    free(folder);
    if (path && strcmp(path, "-") == 0) { /* a file of that name, not standard input */
        free(path);
        path = xprintf("./-");
    }
    return path;
}

char *mend_backslashes(char *path)
{
    if (!strchr(path, '\\') || access(path, F_OK) == 0)
        return path;
    char *turned = xprintf("%s", path);
    for (char *at = turned; (at = strchr(at, '\\'));)
        *at = '/';
    if (access(turned, F_OK) == 0)
        memcpy(path, turned, strlen(turned) + 1);
    free(turned);
    return path;
}

void find_map(const struct document *file, const char *reference, struct material_map *map)
{
    map_clear(map);
    if (!embed_data_reference(map, reference) &&
        !(map->path = find_referenced_file(file->path, reference)))
        warning("%s: the texture %s is missing; using the plain colour", file->name, reference);
}
