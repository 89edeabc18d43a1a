/* Streams of JSON objects, through jansson. */
#pragma once

#include "io/input.h"
#include "io/output.h"

#include <jansson.h>

/* Objects may come one a line, spread over lines, or inside one array. */
struct json_stream {
    struct input *in;
    long line;        /* where reading stands, from 1 */
    long object_line; /* where the last object began */
    json_t *array;
    size_t next_in_array;
};

struct json_stream json_stream_begin(struct input *in);

/* The next object, which the caller releases, or NULL at the end. Never waits for more than it. */
json_t *json_stream_next(struct json_stream *stream);

/* Fails with jansson's message, and the likely cause of it. */
_Noreturn void json_refuse(const char *file, long line, const json_error_t *error);

/* Fills `values` from an array of `count` numbers, flat or in equal rows. False if it is not. */
bool json_get_numbers(const json_t *array, double *values, size_t count);

/* An array of numbers, in rows of `columns` if that is less than `count`. */
json_t *json_numbers(const double *values, size_t count, size_t columns);

/* A string. Text that is not UTF-8 is refused, since JSON cannot hold it. */
json_t *json_text(const char *text);

/* Writes compactly, with no line end, and releases the value. */
void json_write(struct output *out, json_t *value);
