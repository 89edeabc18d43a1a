#include "io/input.h"

#include "base/fail.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "io/foreign.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_AHEAD = 16 << 10,
    PIPE_BYTES = 1 << 20,
    POPULATE_STEP = 1 << 20,
    FORGET_STEP = 2 << 20
};

struct input *input_open(const char *path)
{
    static bool standard_input_taken;
    struct input *in = xcalloc(1, sizeof *in);
    in->name = input_name(path);
    if (strcmp(path, "-") == 0) {
        if (standard_input_taken)
            fail_usage("standard input can be read only once; name a file for the other input");
        if (isatty(STDIN_FILENO))
            fail_usage("no input: name a file or pipe one in; see --help");
        standard_input_taken = true;
    } else {
        in->path = path;
        in->fd = open(path, O_RDONLY | O_CLOEXEC);
    }
    struct stat status;
    if (in->fd < 0 || fstat(in->fd, &status) != 0)
        fail_at(
            in->name, 0, "%m%s",
            errno == ENOENT && find_counter(path, &(size_t){ 0 })
                ? "; only outputs are numbered, so use a wildcard, or <(cat FILES) for one operand"
                : "");
    in->size = S_ISREG(status.st_mode) && status.st_size > 0 ? status.st_size : -1;
    if (in->size >= 0)
        in->offset = lseek(in->fd, 0, SEEK_CUR);
    if (S_ISFIFO(status.st_mode) && fcntl(in->fd, F_SETPIPE_SZ, PIPE_BYTES) > 0 &&
        pipe2(in->relay, O_CLOEXEC) == 0)
        fcntl(in->relay[1], F_SETPIPE_SZ, PIPE_BYTES / 4);
    in->capacity = READ_AHEAD;
    in->buffer = xmalloc(in->capacity + BUFFER_SLACK);
    return in;
}

static size_t mapped_bytes(const struct input *in)
{
    return (size_t)in->size + (size_t)getpagesize();
}

void input_close(struct input *in)
{
    if (in->map)
        munmap(in->map, mapped_bytes(in));
    if (in->path)
        close(in->fd);
    for (int i = 0; i < 2 && in->relay[1]; i++)
        close(in->relay[i]);
    free(in->buffer);
    free(in);
}

/* A pipe is locked while its reader copies, which stalls the writer. Splicing only moves pages,
 * so the copy is made from a pipe of our own. */
static ssize_t read_pipe(const struct input *in, void *to, size_t count)
{
    ssize_t moved = in->relay[1] && count > READ_AHEAD
                        ? splice(in->fd, NULL, in->relay[1], NULL, count, 0)
                        : -1;
    return moved > 0 ? read(in->relay[0], to, (size_t)moved) : read(in->fd, to, count);
}

static size_t read_some(const struct input *in, void *to, size_t count, int64_t offset)
{
    ssize_t got = in->size < 0 ? read_pipe(in, to, count) : pread(in->fd, to, count, offset);
    if (got < 0)
        fail_at(in->name, 0, "%s", strerror(errno));
    return (size_t)got;
}

size_t input_peek(struct input *in, size_t count)
{
    if (in->end - in->at >= count)
        return in->end - in->at;
    in->end -= in->at;
    memmove(in->buffer, in->buffer + in->at, in->end);
    in->at = 0;
    while (!in->ended && in->end < count) {
        if (in->end == in->capacity) {
            in->capacity *= 2;
            in->buffer = xrealloc(in->buffer, in->capacity + BUFFER_SLACK);
        }
        size_t got = read_some(in, in->buffer + in->end, in->capacity - in->end, in->offset);
        in->ended = !got;
        in->end += got;
        in->offset += (int64_t)got;
    }
    in->buffer[in->end] = 0;
    return in->end;
}

bool input_starts_with(struct input *in, const char *magic)
{
    /* A byte at a time, so that a mismatch never waits on a slow pipe. */
    for (size_t i = 0; magic[i]; i++)
        if (input_peek(in, i + 1) <= i || input_bytes(in)[i] != (uint8_t)magic[i])
            return false;
    return true;
}

void input_skip_spaces(struct input *in)
{
    while (is_space(input_next(in)))
        in->at++;
}

static _Noreturn void refuse_nul(const struct input *in)
{
    fail_at(in->name, 0, "there is a NUL byte where text is expected; save it as plain UTF-8");
}

char *input_line(struct input *in)
{
    if (in->after_cr && input_next(in) == '\n')
        in->at++;
    size_t length = 0;
    while (input_peek(in, length + 1) > length && !is_line_end(input_bytes(in)[length]))
        length++;
    if (in->at == in->end)
        return NULL;
    char *line = (char *)in->buffer + in->at;
    if (in->at + length < in->end && !line[length])
        refuse_nul(in);
    in->after_cr = line[length] == '\r';
    in->at = MIN(in->at + length + 1, in->end);
    line[length] = 0;
    return line;
}

void input_read_at(const struct input *in, void *to, size_t count, int64_t offset)
{
    for (size_t done = 0, got; done < count; done += got)
        if (!(got = read_some(in, (uint8_t *)to + done, count - done, offset + (int64_t)done)))
            fail_at(in->name, 0, "truncated: the data ends before the image does");
}

void input_read(struct input *in, void *to, size_t count)
{
    size_t ready = count < READ_AHEAD / 2 ? input_peek(in, count) : in->end - in->at;
    ready = MIN(ready, count);
    memcpy(to, input_bytes(in), ready);
    in->at += ready;
    input_read_at(in, (uint8_t *)to + ready, count - ready, in->offset);
    in->offset += (int64_t)(count - ready);
}

int64_t input_claim(struct input *in, int64_t count)
{
    int64_t start = input_position(in);
    if (count > in->size - start)
        fail_at(in->name, 0,
                "truncated: the header promises %" PRId64 " bytes of data but %" PRId64 " follow",
                count, in->size - start);
    in->at = in->end = 0;
    in->offset = start + count;
    return start;
}

static void report_lost_page(int signal_number)
{
    (void)signal_number;
    /* The fault is synchronous and arises only in our own loops, which hold no library lock. */
    fail("an input file shrank or became unreadable while it was read"); // NOLINT(*-signal-handler)
}

const uint8_t *input_map(struct input *in)
{
    if (in->map || in->size < 0)
        return in->map;
    /* The file goes over the front of an anonymous mapping, whose last page supplies zeros. */
    void *map = mmap(NULL, mapped_bytes(in), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (map == MAP_FAILED)
        return NULL;
    if (mmap(map, (size_t)in->size, PROT_READ, MAP_PRIVATE | MAP_FIXED, in->fd, 0) == MAP_FAILED) {
        munmap(map, mapped_bytes(in));
        return NULL;
    }
    signal(SIGBUS, report_lost_page);
    return in->map = map;
}

void input_populate(struct input *in, int64_t begin, int64_t end)
{
    /* Small bands are mapped several at a time, so that threads do not fight over a page table. */
    int64_t done = __atomic_load_n(&in->populated, __ATOMIC_RELAXED);
    if (begin <= done) {
        if (end + POPULATE_STEP / 2 <= done)
            return;
        begin = done;
        end = MIN(MAX(end, done + POPULATE_STEP), in->size);
    }
    if (begin >= end)
        return;
    __atomic_store_n(&in->populated, end, __ATOMIC_RELAXED);
    begin -= begin % getpagesize();
    madvise(in->map + begin, (size_t)(end - begin), MADV_POPULATE_READ);
}

void input_forget(struct input *in, int64_t offset)
{
    offset -= offset % FORGET_STEP;
    int64_t from = __atomic_load_n(&in->forgotten, __ATOMIC_RELAXED);
    if (offset > from && __sync_bool_compare_and_swap(&in->forgotten, from, offset))
        madvise(in->map + from, (size_t)(offset - from), MADV_DONTNEED);
}

const char *input_rest(struct input *in, size_t *length)
{
    if (!in->ended && in->size > READ_AHEAD && input_map(in)) {
        *length = (size_t)(in->size - input_position(in));
        return (const char *)in->map + input_claim(in, (int64_t)*length);
    }
    *length = input_peek(in, SIZE_MAX);
    in->at = in->end;
    return (const char *)in->buffer;
}

bool input_is_utf16(struct input *in)
{
    return input_starts_with(in, "\xFF\xFE") || input_starts_with(in, "\xFE\xFF");
}

static void decode_utf16(struct input *in)
{
    size_t left = input_peek(in, SIZE_MAX), capacity = 2 * left, room = capacity;
    char *from = (char *)in->buffer, *text = xmalloc(capacity + BUFFER_SLACK), *to = text;
    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)decoder == -1 || iconv(decoder, &from, &left, &to, &room) == (size_t)-1)
        fail_at(in->name, 0, "its UTF-16 cannot be decoded at byte %td; save it as UTF-8",
                from - (char *)in->buffer);
    iconv_close(decoder);
    *to = 0;
    free(in->buffer);
    in->buffer = (uint8_t *)text;
    in->capacity = capacity;
    in->end = capacity - room;
}

void input_decode_text(struct input *in)
{
    if (input_is_utf16(in))
        decode_utf16(in);
    if (input_starts_with(in, "\xEF\xBB\xBF"))
        in->at += 3;
}

void input_expect_text(struct input *in, const char *what)
{
    input_decode_text(in);
    size_t ready = input_peek(in, 1);
    bool is_binary = memchr(input_bytes(in), 0, ready);
    if (is_binary || input_next(in) == '<' || input_starts_with(in, "```"))
        refuse_foreign(in->name, input_bytes(in), ready, what);
    if (is_binary)
        refuse_nul(in);
}
