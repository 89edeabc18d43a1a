/* Buffered reading of a file, pipe or standard input, with look-ahead for recognising formats. */
#pragma once

#include "base/common.h"

#include <stdio.h>

/* What may follow an image without being a further frame. */
enum trailer { TRAILER_NONE, TRAILER_LIKELY, TRAILER_COMPANIONS };

struct input {
    const char *name; /* for messages */
    const char *path; /* NULL for standard input */
    int fd;
    int64_t size;   /* of a regular file; -1 for a pipe */
    int64_t offset; /* in the file, of buffer[end] */
    uint8_t *buffer;
    size_t at, end, capacity;
    bool ended;   /* nothing follows the buffer */
    int relay[2]; /* a private pipe for bulk reads from a pipe, or zeros */
    uint8_t *map;
    int64_t populated; /* mapped pages up to this offset have been asked for */
    int64_t forgotten; /* mapped pages before this offset are dropped */
    enum trailer trailer;
    bool after_cr; /* input_line's last line ended in CR, so an LF may follow */
};

/* "-" is standard input. */
struct input *input_open(const char *path);
void input_close(struct input *in);

/* Waits for `count` bytes, unless the input ends first, and returns how many are ready at
 * input_bytes(). Those are followed by a NUL. */
size_t input_peek(struct input *in, size_t count);

static inline const uint8_t *input_bytes(const struct input *in)
{
    return in->buffer + in->at;
}

/* The next byte or EOF, left in place or taken. */
static inline int input_next(struct input *in)
{
    return in->at < in->end || input_peek(in, 1) ? in->buffer[in->at] : EOF;
}

static inline int input_take(struct input *in)
{
    return input_next(in) == EOF ? EOF : in->buffer[in->at++];
}

static inline int64_t input_position(const struct input *in)
{
    return in->offset - (int64_t)(in->end - in->at);
}

bool input_starts_with(struct input *in, const char *magic);
void input_skip_spaces(struct input *in);

/* The next line without its end (LF, CRLF or CR), valid until the next read; NULL at the end. */
char *input_line(struct input *in);

/* Reads exactly `count` bytes, or fails saying that the file is truncated. */
void input_read(struct input *in, void *to, size_t count);

/* Regular files only. Steps over `count` bytes, failing as input_read would, and returns the
 * offset at which input_read_at finds them, from any thread. */
int64_t input_claim(struct input *in, int64_t count);
void input_read_at(const struct input *in, void *to, size_t count, int64_t offset);

/* The whole of a regular file in memory, followed by zeros; NULL if it cannot be mapped. */
const uint8_t *input_map(struct input *in);

/* Maps the pages of a range in one call, which is cheaper than a fault for each. */
void input_populate(struct input *in, int64_t begin, int64_t end);

/* Lets the mapped pages before `offset` go, so that resident memory stays small. */
void input_forget(struct input *in, int64_t offset);

/* All that is left, followed by a NUL, valid until the input is closed. */
const char *input_rest(struct input *in, size_t *length);

bool input_is_utf16(struct input *in);

/* At the start of a text: steps over a byte order mark, and if that says UTF-16, makes it UTF-8. */
void input_decode_text(struct input *in);

/* The same, and refuses known other formats. */
void input_expect_text(struct input *in, const char *what);
