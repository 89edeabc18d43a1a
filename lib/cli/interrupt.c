#include "cli/interrupt.h"

#include "base/fail.h"
#include "base/path.h"
#include "base/progress.h"
#include "base/utf8.h"

#include <sys/stat.h>

/* out.png becomes out.partial.png. A pipe or a device has no name to follow. */
static char *unused_name(const struct sink *meant, enum format format)
{
    const char *path = meant->path;
    struct stat about;
    if (!path || !strcmp(path, "-") || (stat(path, &about) == 0 && !S_ISREG(about.st_mode)))
        path = program_name;
    size_t stem = *stem_end(path) && format_by_suffix(path) != FORMAT_DEFAULT
                      ? (size_t)(stem_end(path) - path)
                      : strlen(path);
    const char *suffix = path[stem] ? path_suffix(path) : format_names[format];

    for (int copy = 1;; copy++) {
        char *name = copy == 1 ? xprintf("%.*s.partial.%s", (int)stem, path, suffix)
                               : xprintf("%.*s.partial%d.%s", (int)stem, path, copy, suffix);
        char *file = numbered_path(name, meant->frame);
        free(name);
        if (lstat(file, &about) != 0)
            return file;
        free(file);
    }
}

void interrupt_save_and_exit(const struct sink *meant, struct source *picture, double samples)
{
    enum format format = meant->format != FORMAT_DEFAULT      ? meant->format
                         : picture->info.type == SAMPLE_FLOAT ? FORMAT_NPY
                                                              : FORMAT_PNG;
    char *name = unused_name(meant, format);
    struct sink sink = sink_open(name, format);
    sink_image(&sink, picture);
    sink_end_frame(&sink);
    sink_close(&sink);
    progress_clear();
    fprintf(stderr, "%s: interrupted; the picture so far, with %.3g samples a pixel, is in %s\n",
            program_name, samples, mask_controls(name));
    interrupt_exit();
}
