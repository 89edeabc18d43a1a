#include "base/path.h"

#include "base/memory.h"
#include "base/text.h"

#include <sys/stat.h>

const char *input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

const char *last_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *foreign_last_name(const char *path)
{
    const char *name = last_name(path), *backslash = strrchr(name, '\\');
    return backslash ? backslash + 1 : name;
}

char *folder_of(const char *path)
{
    return path ? xstrndup(path, (size_t)(last_name(path) - path)) : xstrndup("", 0);
}

const char *stem_end(const char *path)
{
    const char *dot = strrchr(last_name(path), '.');
    return dot ? dot : strchr(path, 0);
}

const char *path_suffix(const char *path)
{
    return path && *stem_end(path) ? stem_end(path) + 1 : "";
}

bool same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

const char *find_counter(const char *path, size_t *length)
{
    for (const char *at = path; at && (at = strchr(at, '%')); at++) {
        *length = at[1] == '0' && is_digit(at[2]) ? 4 : 2;
        if (at[*length - 1] == 'd')
            return at;
    }
    return NULL;
}
