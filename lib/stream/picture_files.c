#include "stream/picture_files.h"

#include "base/fail.h"
#include "base/path.h"
#include "base/text.h"
#include "stream/image_stream.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

struct walk {
    struct picture_files files;
    bool alone, sorted_only;
};

/* The folders above, to notice a link that leads back to one. */
struct ancestor {
    struct stat status;
    const struct ancestor *parent;
};

static const char *keep(struct walk *walk, char *text)
{
    return *LIST_ADD(walk->files.texts) = text;
}

/* What desktops and archivers leave about. */
static bool is_litter(const char *name)
{
    static const char *const litter[] = { ".DS_Store", "Thumbs.db", "ehthumbs.db", "desktop.ini",
                                          "__MACOSX",  "@eaDir",    NULL };
    return name_index(litter, name) >= 0 || strncmp(name, "._", 2) == 0;
}

/* Notes and annotations lie beside pictures, and are not worth a warning. */
static bool is_companion(const char *name)
{
    static const char *const suffixes[] = { ".txt", ".md",  ".csv", ".tsv",         ".json",
                                            ".xml", ".xmp", ".aae", ".safetensors", NULL };
    return name_index(suffixes, stem_end(name)) >= 0;
}

static const char *folder_name(struct walk *walk, const char *path, size_t length)
{
    while (length > 1 && path[length - 1] == '/')
        length--;
    const char *folder = keep(walk, length ? xstrndup(path, length) : xprintf("."));
    const char *name = last_name(folder);
    char *real = strspn(name, ".") == strlen(name) ? realpath(folder, NULL) : NULL;
    return real ? last_name(keep(walk, real)) : name;
}

static void add(struct walk *walk, const char *path, const char *folder)
{
    *LIST_ADD(walk->files.paths) = path;
    *LIST_ADD(walk->files.folders) = folder;
}

static int is_shown(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && !is_litter(entry->d_name);
}

/* A subfolder's pictures are sorted into `name`, or with NULL into the subfolder itself. Those of
 * the folder itself are sorted into `name`. */
static void walk_folder(struct walk *walk, const char *folder, const char *name,
                        const struct ancestor *self)
{
    for (const struct ancestor *above = self->parent; above; above = above->parent)
        if (above->status.st_ino == self->status.st_ino &&
            above->status.st_dev == self->status.st_dev)
            return;
    struct dirent **entries;
    int count = scandir(folder, &entries, is_shown, alphasort);
    if (count < 0)
        fail_at(folder, 0, "%s", strerror(errno));
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    for (int i = 0; i < count; free(entries[i++])) {
        const char *path = keep(walk, xprintf("%s%s%s", folder, slash, entries[i]->d_name));
        struct ancestor entry = { .parent = self };
        bool exists = stat(path, &entry.status) == 0;
        if (exists && S_ISDIR(entry.status.st_mode))
            walk_folder(walk, path, name ? name : last_name(path), &entry);
        else if (is_companion(last_name(path)))
            continue;
        else if (exists && S_ISREG(entry.status.st_mode) && is_readable_image(path))
            add(walk, path, name);
        else if (!walk->files.unreadable++)
            walk->files.first_unreadable = path;
    }
    free(entries);
}

static void add_folder(struct walk *walk, const char *folder, const struct stat *status)
{
    struct picture_files *files = &walk->files;
    size_t first = files->paths.count, loose = 0, kept = first;
    walk_folder(walk, folder, NULL, &(struct ancestor){ *status, NULL });
    size_t count = files->paths.count - first;
    if (!count)
        fail_at(folder, 0, "the folder holds no Netpbm, PNG, JPEG or other readable pictures");
    for (size_t i = first; i < first + count; i++)
        loose += !files->folders.items[i];
    const char *own = folder_name(walk, folder, strlen(folder));
    bool drops = walk->sorted_only && walk->alone && loose < count;
    for (size_t i = first; i < first + count; i++) {
        const char *name = files->folders.items[i];
        if (drops && !name)
            continue;
        files->paths.items[kept] = files->paths.items[i];
        files->folders.items[kept++] = !name || (loose && !walk->alone) ? own : name;
    }
    files->paths.count = files->folders.count = kept;
    if (drops && loose)
        warning("%s: pictures in no subfolder have no class, and are left out (%zu)", folder,
                loose);
}

struct picture_files picture_files_list(const char *const *operands, int count, bool sorted_only)
{
    struct walk walk = { .alone = count == 1, .sorted_only = sorted_only };
    for (int i = 0; i < count; i++) {
        const char *path = operands[i], *name = last_name(path);
        struct stat status;
        if (count > 1 && is_litter(name))
            continue;
        if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
            add_folder(&walk, path, &status);
        else
            add(&walk, path, folder_name(&walk, path, name - path));
    }
    if (count && !walk.files.paths.count)
        fail_at(operands[0], 0, "not an image");
    return walk.files;
}

void picture_files_finish(struct picture_files *files)
{
    if (files->unreadable)
        warning("files that are not readable pictures are left out (%d), such as %s",
                files->unreadable, files->first_unreadable);
    for (size_t i = 0; i < files->texts.count; i++)
        free(files->texts.items[i]);
    free(files->texts.items);
    free(files->paths.items);
    free(files->folders.items);
}
