#include "io/output.h"

#include "base/fail.h"
#include "base/memory.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIPE_BYTES = 1 << 20, MAX_LINKS = 40, LONG_RUN = 1024 };

static struct output *unfinished;
static bool standard_output_taken;

static void remove_unfinished(void)
{
    for (const struct output *out = unfinished; out; out = out->next_unfinished)
        if (out->temporary)
            unlink(out->temporary);
}

static void check(const struct output *out, bool succeeded)
{
    if (!succeeded)
        fail_at(out->name, 0, "cannot write: %s", strerror(errno));
}

static char *path_beside(const char *path, const char *name)
{
    char *copy = xprintf("%s", path), *joined = xprintf("%s/%s", dirname(copy), name);
    free(copy);
    return joined;
}

/* The file that a path names in the end, so that a link stays a link. NULL if the path leads to
 * an open descriptor, as /dev/stdout does: that must be written, not replaced. */
static char *follow_links(const char *path)
{
    char *current = xprintf("%s", path), link[PATH_MAX];
    for (int i = 0; i < MAX_LINKS; i++) {
        if (strncmp(current, "/proc/", 6) == 0 || strncmp(current, "/dev/fd/", 8) == 0) {
            free(current);
            return NULL;
        }
        ssize_t length = readlink(current, link, sizeof link - 1);
        if (length < 0)
            break;
        link[length] = 0;
        char *next = link[0] == '/' ? xprintf("%s", link) : path_beside(current, link);
        free(current);
        current = next;
    }
    return current;
}

static void name_temporary(struct output *out)
{
    static int serial;
    char name[64];
    snprintf(name, sizeof name, ".lightpipe-%ld-%lx-%d", (long)getpid(), (long)(uintptr_t)out,
             serial++);
    out->temporary = path_beside(out->target, name);
}

/* Nameless where the file system allows, so that even SIGKILL leaves nothing behind. */
static int open_unfinished(struct output *out)
{
    out->next_unfinished = unfinished;
    unfinished = out;
    fail_set_clean_up(remove_unfinished);
    char *folder = path_beside(out->target, ".");
    int fd = access("/proc/self/fd", X_OK) ? -1 : open(folder, O_TMPFILE | O_WRONLY, 0666);
    free(folder);
    if (fd >= 0)
        return fd;
    name_temporary(out);
    return open(out->temporary, O_WRONLY | O_CREAT | O_EXCL, 0666);
}

static int open_path(struct output *out, const char *path)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    check(out, exists || (errno == ENOENT && *path));
    if (!exists || S_ISREG(old.st_mode))
        out->target = follow_links(path);
    if (!out->target)
        return open(path, O_WRONLY | (exists && S_ISREG(old.st_mode) ? O_APPEND : 0));
    check(out, !exists || access(path, W_OK) == 0);
    int fd = open_unfinished(out);
    if (fd >= 0 && exists) {
        /* Only root may give a file away; for others the new file stays their own. */
        bool owner_kept = fchown(fd, old.st_uid, old.st_gid) == 0;
        fchmod(fd, old.st_mode & (owner_kept ? 07777 : 0777));
    }
    return fd;
}

/* Neither file need exist yet. */
static bool same_file_name(const char *a, const char *b)
{
    if (strcmp(last_name(a), last_name(b)) != 0)
        return false;
    char *paths[] = { path_beside(a, "."), path_beside(b, ".") };
    bool same = same_file(paths[0], paths[1]);
    free(paths[0]);
    free(paths[1]);
    return same;
}

void output_refuse_shared(const char *name)
{
    fail_usage("two outputs go to %s; give each its own file", name);
}

/* Of two outputs to one file, one would be lost; on standard output they would be mixed. */
static void claim_destination(const struct output *out)
{
    if (out->file == stdout && !out->is_terminal) {
        if (standard_output_taken)
            output_refuse_shared(out->name);
        standard_output_taken = true;
    }
    for (const struct output *other = unfinished; other && out->target;
         other = other->next_unfinished)
        if (other != out && same_file_name(other->target, out->target))
            output_refuse_shared(out->name);
}

struct output *output_open(const char *path)
{
    struct output *out = xcalloc(1, sizeof *out);
    bool standard = !path || strcmp(path, "-") == 0;
    out->name = xprintf("%s", standard ? "standard output" : path);
    int fd = standard ? STDOUT_FILENO : open_path(out, path);
    struct stat status;
    check(out, fd >= 0 && fstat(fd, &status) == 0);
    out->file = standard ? stdout : fdopen(fd, "wb");
    check(out, out->file);
    out->is_terminal = S_ISCHR(status.st_mode) && isatty(fd);
    out->is_seekable = S_ISREG(status.st_mode) && !(fcntl(fd, F_GETFL) & O_APPEND);
    out->takes_pages = S_ISFIFO(status.st_mode);
    if (out->takes_pages)
        fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES);
    claim_destination(out);
    return out;
}

void output_write(struct output *out, const void *bytes, size_t count)
{
    check(out, fwrite(bytes, 1, count, out->file) == count);
}

void output_write_runs(struct output *out, struct iovec *runs, int count, bool in_file)
{
    if (runs[0].iov_len < LONG_RUN) {
        for (int i = 0; i < count; i++)
            output_write(out, runs[i].iov_base, runs[i].iov_len);
        return;
    }
    output_flush(out);
    while (count > 0) {
        bool lends = in_file && out->takes_pages;
        ssize_t done = lends ? vmsplice(fileno(out->file), runs, count, 0)
                             : writev(fileno(out->file), runs, count);
        if (done < 0 && lends) {
            out->takes_pages = false; /* some sandboxes forbid it */
            continue;
        }
        check(out, done >= 0);
        for (; count > 0 && (size_t)done >= runs->iov_len; count--)
            done -= (ssize_t)runs++->iov_len;
        if (count > 0)
            *runs = (struct iovec){ (uint8_t *)runs->iov_base + done, runs->iov_len - done };
    }
}

void output_printf(struct output *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    check(out, vfprintf(out->file, format, arguments) >= 0);
    va_end(arguments);
}

void output_flush(struct output *out)
{
    check(out, fflush(out->file) == 0 && !ferror(out->file));
}

int64_t output_position(struct output *out)
{
    output_flush(out);
    return lseek(fileno(out->file), 0, SEEK_CUR);
}

void output_seek(struct output *out, int64_t offset)
{
    check(out, fseeko(out->file, offset, SEEK_SET) == 0);
}

static void put_in_place(struct output *out)
{
    if (!out->temporary) {
        char self[64];
        snprintf(self, sizeof self, "/proc/self/fd/%d", fileno(out->file));
        name_temporary(out);
        check(out, linkat(AT_FDCWD, self, AT_FDCWD, out->temporary, AT_SYMLINK_FOLLOW) == 0);
    }
    check(out, fclose(out->file) == 0 && rename(out->temporary, out->target) == 0);
    struct output **link = &unfinished;
    while (*link != out)
        link = &(*link)->next_unfinished;
    *link = out->next_unfinished;
}

void output_commit(struct output *out)
{
    output_flush(out);
    if (out->target)
        put_in_place(out);
    else if (out->file == stdout)
        standard_output_taken = false;
    else
        check(out, fclose(out->file) == 0);
    free((char *)out->name);
    free(out->target);
    free(out->temporary);
    free(out);
}
