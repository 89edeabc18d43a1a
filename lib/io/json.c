#include "io/json.h"

#include "base/fail.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/decimal.h"
#include "io/user_text.h"

#include <math.h>

struct json_stream json_stream_begin(struct input *in)
{
    return (struct json_stream){ .in = in, .line = 1 };
}

void json_refuse(const char *file, long line, const json_error_t *error)
{
    static const char *const causes[][2] = {
        { "unable to decode", "the file is not UTF-8, so save it as that" },
        { "invalid escape", "write / in paths, or double each backslash" },
        { "unexpected token near ']'", "no comma may follow the last item" },
        { "string or '}' expected near '}'", "no comma may follow the last item" },
        { "near '/'", "JSON has no comments" },
        { "near '#'", "JSON has no comments" },
        { "near '''", "write straight double quotes" },
        { "near '\u2018'", "write straight double quotes" },
        { "near '\u201C'", "write straight double quotes" },
        { "near '\u201D'", "write straight double quotes" },
        { "near '\u201E'", "write straight double quotes" },
        { "near '\u00A0'", "that is a no-break space, so type a plain one" },
        { "near '\u2212'", "write a plain minus" },
        { "near '\u2013'", "write a plain minus" },
    };
    for (int i = 0; i < COUNT(causes); i++)
        if (strstr(error->text, causes[i][0]))
            fail_at(file, line, "bad JSON: %s; %s", error->text, causes[i][1]);
    fail_at(file, line, "bad JSON: %s", error->text);
}

/* One byte at a time, so that jansson stops at the end of its value. */
static size_t feed_byte(void *to, size_t room, void *context)
{
    (void)room;
    struct json_stream *stream = context;
    int byte = input_take(stream->in);
    stream->line += byte == '\n';
    *(char *)to = (char)byte;
    return byte != EOF;
}

static json_t *next_value(struct json_stream *stream)
{
    char skipped;
    while (is_space(input_next(stream->in)))
        feed_byte(&skipped, 1, stream);
    if (input_next(stream->in) == EOF)
        return NULL;
    json_error_t error;
    stream->object_line = stream->line;
    json_t *value = json_load_callback(feed_byte, stream,
                                       JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &error);
    if (!value)
        json_refuse(stream->in->name, stream->object_line + error.line - 1, &error);
    return value;
}

json_t *json_stream_next(struct json_stream *stream)
{
    while (stream->next_in_array == json_array_size(stream->array)) {
        json_decref(stream->array);
        json_t *value = next_value(stream);
        stream->array = json_is_array(value) ? value : NULL;
        stream->next_in_array = 0;
        if (!stream->array)
            return value;
    }
    json_t *item = json_array_get(stream->array, stream->next_in_array++);
    if (!json_is_object(item))
        fail_at(stream->in->name, stream->object_line, "item %zu of the array is not an object",
                stream->next_in_array);
    return json_incref(item);
}

bool json_get_numbers(const json_t *array, double *values, size_t count)
{
    size_t rows = json_array_size(array), columns = json_array_size(json_array_get(array, 0));
    if (rows * MAX(columns, 1) != count)
        return false;
    for (size_t i = 0; i < count; i++) {
        const json_t *row = columns ? json_array_get(array, i / columns) : array;
        const json_t *number = json_array_get(row, columns ? i % columns : i);
        if (!json_is_number(number) || (columns && json_array_size(row) != columns))
            return false;
        values[i] = json_number_value(number);
    }
    return true;
}

json_t *json_numbers(const double *values, size_t count, size_t columns)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i += columns < count ? columns : 1)
        json_array_append_new(array, columns < count ? json_numbers(values + i, columns, columns)
                                                     : json_real(values[i] + 0.0));
    return array;
}

json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    if (!string)
        fail("'%s' is not UTF-8, which JSON requires; rename it or use -f tsv", text);
    return string;
}

/* The 17 digits of a size from 0.001 to 1e15, rounded exactly as printf does but far sooner. */
static uint64_t round_to_17_digits(double size, int *decimals)
{
    int exponent;
    unsigned __int128 scaled = (uint64_t)ldexp(frexp(size, &exponent), 53);
    int shift = 53 - exponent;
    for (*decimals = 0; scaled >> shift < 10000000000000000; ++*decimals)
        scaled *= 10;
    scaled += ((unsigned __int128)1 << (shift - 1)) - 1 + (scaled >> shift & 1);
    return (uint64_t)(scaled >> shift);
}

static void write_plain_real(struct output *out, double value)
{
    char text[32], *end = text + sizeof text;
    int decimals = 1;
    uint64_t digits = value ? round_to_17_digits(fabs(value), &decimals) : 0;
    for (; decimals > 1 && digits % 10 == 0; decimals--)
        digits /= 10;
    char *first = put_decimal_before(end, digits, decimals);
    if (signbit(value))
        *--first = '-';
    output_write(out, first, (size_t)(end - first));
}

static int write_piece(const char *text, size_t size, void *out)
{
    char *piece = ((struct output *)out)->is_terminal ? xstrndup(text, size) : NULL;
    if (piece)
        output_user_text(out, piece);
    else
        output_write(out, text, size);
    free(piece);
    return 0;
}

/* The same bytes as jansson's, which spends most of its time on reals. */
static void write_value(struct output *out, json_t *value)
{
    double size = fabs(json_real_value(value));
    if (json_is_real(value) && (!size || (size >= 1e-3 && size < 1e15))) {
        write_plain_real(out, json_real_value(value));
    } else if (json_array_size(value)) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            output_write(out, i ? "," : "[", 1);
            write_value(out, json_array_get(value, i));
        }
        output_write(out, "]", 1);
    } else if (json_object_size(value)) {
        void *first = json_object_iter(value);
        for (void *at = first; at; at = json_object_iter_next(value, at)) {
            output_write(out, at == first ? "{" : ",", 1);
            json_write(out, json_text(json_object_iter_key(at)));
            output_write(out, ":", 1);
            write_value(out, json_object_iter_value(at));
        }
        output_write(out, "}", 1);
    } else if (json_dump_callback(value, write_piece, out, JSON_COMPACT | JSON_ENCODE_ANY)) {
        fail("out of memory");
    }
}

void json_write(struct output *out, json_t *value)
{
    write_value(out, value);
    json_decref(value);
}
