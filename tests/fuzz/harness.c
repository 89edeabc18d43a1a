#include "harness.h"

#include "base/fail.h"
#include "base/threads.h"
#include "image/frame.h"
#include "image/source.h"
#include "io/input.h"

#include <fcntl.h>
#include <iconv.h>
#include <libexif/exif-tag.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 10, PIPE_ROOM = 1 << 16, SLOTS = 1 << 16, MOST_INPUTS = 256 };

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,readability-identifier-naming): others chose these
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
                                              void (*)(const volatile void *));
struct input *__real_input_open(const char *path), *__wrap_input_open(const char *path);
void __real_input_close(struct input *in), __wrap_input_close(struct input *in);
FILE *__real_fopencookie(void *cookie, const char *mode, cookie_io_functions_t calls);
FILE *__wrap_fopencookie(void *cookie, const char *mode, cookie_io_functions_t calls);
FILE *__real_open_memstream(char **text, size_t *size);
FILE *__wrap_open_memstream(char **text, size_t *size);
int __real_fclose(FILE *file), __wrap_fclose(FILE *file);
typedef void failure_handler(enum status status, const char *message);
void __real_fail_intercept(failure_handler *take), __wrap_fail_intercept(failure_handler *take);
_Noreturn void __wrap_assimp_read(void);

/* A tool that fails exits, and leaves the tidying to the system. Here an attempt's blocks, inputs
 * and stream are noted, and released if it fails. */
static _Thread_local struct attempt {
    jmp_buf refusal;
    struct input *inputs[MOST_INPUTS];
    int input_count;
    FILE *stream;
    bool must_succeed;
} * attempt;

/* In order of allocation, and chained by address. The table is static, as hooks cannot allocate. */
static struct {
    void *address;
    uint32_t next;
} blocks[1 << 22];
static uint32_t chains[SLOTS], block_count = 1;

static volatile iconv_t decoder;
static int pipe_end = -1;
static char pipe_path[32];

static uint32_t *chain_of(const volatile void *address)
{
    return &chains[(uintptr_t)address * 0x9E3779B97F4A7C15U >> 48];
}

static void note_block(const volatile void *address, size_t size)
{
    (void)size;
    if (!attempt || block_count == COUNT(blocks))
        return;
    blocks[block_count].address = (void *)address;
    blocks[block_count].next = *chain_of(address);
    *chain_of(address) = block_count++;
}

static void forget_block(const volatile void *address)
{
    for (uint32_t *link = chain_of(address); attempt && *link; link = &blocks[*link].next) {
        if (blocks[*link].address == address) {
            blocks[*link].address = NULL;
            *link = blocks[*link].next;
            return;
        }
    }
}

/* Files may name other files, but only those in the current folder are opened. */
struct input *__wrap_input_open(const char *path)
{
    bool outside = *path == '/' || strstr(path, "..") || strcmp(path, "-") == 0;
    if ((outside && strcmp(path, pipe_path) != 0) || attempt->input_count == MOST_INPUTS)
        fail("not opened");
    struct input *in = __real_input_open(path);
    return attempt->inputs[attempt->input_count++] = in;
}

void __wrap_input_close(struct input *in)
{
    for (int i = 0; i < attempt->input_count; i++)
        if (attempt->inputs[i] == in)
            attempt->inputs[i] = attempt->inputs[--attempt->input_count];
    __real_input_close(in);
}

FILE *__wrap_fopencookie(void *cookie, const char *mode, cookie_io_functions_t calls)
{
    return attempt->stream = __real_fopencookie(cookie, mode, calls);
}

FILE *__wrap_open_memstream(char **text, size_t *size)
{
    return attempt->stream = __real_open_memstream(text, size);
}

int __wrap_fclose(FILE *file)
{
    if (attempt && file == attempt->stream)
        attempt->stream = NULL;
    return __real_fclose(file);
}

void __wrap_assimp_read(void)
{
    fail("Assimp's parsers are not ours");
}

static void take_refusal(enum status status, const char *message)
{
    if (attempt->must_succeed)
        fuzz_broken(message);
    REQUIRE(status != STATUS_DONE && *message);
    if (attempt->stream) /* now, since it may write to its owner's stack */
        fclose(attempt->stream);
    longjmp(attempt->refusal, 1);
}

/* A reader may take failures for a while, to add to their messages. */
void __wrap_fail_intercept(failure_handler *take)
{
    __real_fail_intercept(take ? take : take_refusal);
}

static void end_attempt(bool refused)
{
    if (refused) {
        frame_hand_over();
        scratch_release(0);
        while (attempt->input_count)
            input_close(attempt->inputs[0]);
    }
    while (block_count > 1) {
        void *address = blocks[--block_count].address;
        if (address && refused)
            free(address);
        else if (address)
            forget_block(address);
        blocks[block_count].address = NULL; /* or it would hide a leak */
    }
    attempt = NULL;
}

static void attempt_input(const char *bytes, size_t size)
{
    attempt = &(struct attempt){ 0 };
    if (setjmp(attempt->refusal)) {
        end_attempt(true);
        return;
    }
    fuzz_target(bytes, size);
    end_attempt(false);
}

const char *fuzz_file(const char *name, const char *bytes, size_t size)
{
    int fd = open(name, O_WRONLY | O_CREAT, 0600);
    REQUIRE(write(fd, bytes, size) == (ssize_t)size && ftruncate(fd, (off_t)size) == 0);
    close(fd);
    return name;
}

const char *fuzz_file_or_pipe(const char *name, const char *bytes, size_t size)
{
    int ends[2];
    if (size % 4 != 3 || size > PIPE_ROOM)
        return fuzz_file(name, bytes, size);
    REQUIRE(pipe(ends) == 0 && write(ends[1], bytes, size) == (ssize_t)size);
    close(ends[1]);
    close(pipe_end);
    snprintf(pipe_path, sizeof pipe_path, "/dev/fd/%d", pipe_end = ends[0]);
    return pipe_path;
}

size_t fuzz_next_part(const char **bytes, size_t *size)
{
    static const char cut[] = "\n--8<--\n";
    const char *end = memmem(*bytes, *size, cut, strlen(cut));
    size_t length = end ? (size_t)(end - *bytes) : *size, step = length + (end ? strlen(cut) : 0);
    *bytes += step;
    *size -= step;
    return length;
}

const char *fuzz_next_file(const char *name, const char **bytes, size_t *size)
{
    const char *part = *bytes;
    return fuzz_file(name, part, fuzz_next_part(bytes, size));
}

void fuzz_forbid_refusal(bool forbidden)
{
    attempt->must_succeed = forbidden;
}

void fuzz_touch(const void *bytes, size_t size)
{
    static char sink[4096];
    for (size_t at = 0; at < size; at += sizeof sink)
        memcpy(sink, (const char *)bytes + at, MIN(size - at, sizeof sink));
    __asm__ volatile("" : : "r"(sink) : "memory");
}

void fuzz_broken(const char *promise)
{
    fprintf(stderr, "broken promise: %s\n", promise); // NOLINT(*-signal-handler)
    abort();
}

/* Limits are in processor time, so that a busy machine changes nothing. */
static void on_limit(int number)
{
    if (number == SIGPROF)
        fuzz_broken("an input takes only moments"); // NOLINT(*-signal-handler)
    raise(SIGUSR1);                                 /* libFuzzer prints its figures and stops */
}

int LLVMFuzzerInitialize(int *argc, char ***argv) // NOLINT(readability-non-const-parameter)
{
    (void)argc, (void)argv;
    quiet = true;
    set_thread_count(1);
    fail_intercept(NULL);
    signal(SIGXCPU, on_limit);
    signal(SIGPROF, on_limit);
    for (int i = 0; i < 1000; i++) /* the list of scratch buffers outlasts any attempt */
        fuzz_touch(scratch_alloc(1), 1);
    scratch_release(0);
    decoder = iconv_open("UTF-8", "UTF-16");  /* as does what iconv loads */
    exif_tag_get_title(EXIF_TAG_ORIENTATION); /* and gettext's list of domains */
    __sanitizer_install_malloc_and_free_hooks(note_block, forget_block);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *bytes = xmalloc(size + 1);
    memcpy(bytes, data, size);
    bytes[size] = 0;
    setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = PATIENCE_SECONDS }, NULL);
    attempt_input(bytes, size);
    setitimer(ITIMER_PROF, &(struct itimerval){ 0 }, NULL);
    free(bytes);
    return 0;
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,readability-identifier-naming)
