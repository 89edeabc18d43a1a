/* The ways that users give a kernel: typed, named, or in a file of text or pixels. */
#include "filter/weights.h"

#include "base/fail.h"
#include "base/path.h"
#include "base/text.h"
#include "image/samples.h"
#include "io/number_lines.h"
#include "stream/image_stream.h"

#include <ctype.h>
#include <math.h>

static const double LARGEST_WEIGHT = 1e15;

struct parser {
    const char *file; /* NULL for the text of --kernel */
    const char *text, *at;
    bool semicolon_ends_row;
    LIST(double) values;
    int width, height;
    int pairs, zero_pairs;        /* rows that read as one number too, as 1,5 and 0,5 do */
    bool has_odd_zero;            /* as in -0,5 or 1,05 */
    int in_row, brackets;         /* that are open */
    bool tight_comma, bare_blank; /* what has stood between this row's numbers */
};

static _Noreturn void refuse(const struct parser *parser, const char *cause)
{
    if (parser->file)
        fail_at(parser->file, line_number(parser->text, parser->at), "%s", cause);
    fail_usage("--kernel: row %d: %s", parser->height + 1, cause);
}

static void end_row(struct parser *parser)
{
    if (!parser->in_row)
        return;
    if (parser->tight_comma && (parser->bare_blank || !parser->semicolon_ends_row))
        refuse(parser, "a comma here may be a decimal mark; write 0.5, and use one separator");
    if (parser->height && parser->in_row != parser->width)
        refuse(parser, xprintf("this row has %d weights, but the first has %d%s", parser->in_row,
                               parser->width, parser->pairs ? "; write 0.5, not 0,5" : ""));
    if (MAX(parser->in_row, parser->height + 1) > MAX_KERNEL_SIDE)
        refuse(parser, xprintf("a kernel may have %d weights a side", MAX_KERNEL_SIDE));
    parser->width = parser->in_row;
    parser->height++;
    parser->in_row = 0;
    parser->tight_comma = parser->bare_blank = false;
}

/* At the start of a row. */
static void count_pair(struct parser *parser)
{
    int64_t whole;
    const char *comma = parser->brackets ? NULL : scan_integer(parser->at, &whole);
    const char *end = comma && *comma == ',' ? comma + 1 + strspn(comma + 1, "0123456789") : NULL;
    if (!end || end == comma + 1 || !strchr("\r\n;#", *skip_blanks(end)))
        return;
    parser->pairs++;
    parser->zero_pairs += whole == 0;
    parser->has_odd_zero |=
        (whole == 0 && *parser->at == '-') || (comma[1] == '0' && end > comma + 2);
}

/* One column with decimal commas is also two columns of CSV, though at times an absurd two. */
static void check_pairs(struct parser *parser, const char *start)
{
    if (parser->pairs < parser->height)
        return;
    if (parser->has_odd_zero || (parser->zero_pairs == parser->height && parser->height > 1)) {
        parser->at = start;
        parser->height = 0;
        refuse(parser, "these commas may be decimal marks; write 0.5, or for two columns 0, 5");
    }
    if (parser->file)
        warning("%s: the commas are read as dividing two columns; for decimals write 1.5",
                parser->file);
}

/* Spreadsheets pad rows with empty cells, and keep blank rows. */
static bool skip_empty_cells(struct parser *parser)
{
    const char *end = parser->at + strspn(parser->at, ", \t");
    parser->at = is_line_end(*end) ? end : parser->at;
    return is_line_end(*end);
}

static void read_weight(struct parser *parser)
{
    static const char separators[] = " \t\r\n,;]})#";
    const char *start = parser->at + (*parser->at == '"');
    /* A typeset minus, or the dash that word processors put for one. */
    bool negated = !strncmp(start, "\xE2\x88\x92", 3) || !strncmp(start, "\xE2\x80\x93", 3);
    double value;
    const char *end = scan_level(start + (negated ? 3 : 0), &value);
    if (end && start > parser->at)
        end = *end == '"' ? end + 1 : NULL;
    else if (end && *end == 'f' && parser->brackets) /* as in C */
        end++;
    if (!end || !strchr(separators, *end) || !(fabs(value) <= LARGEST_WEIGHT)) {
        int length = (int)MIN(strcspn(parser->at + 1, separators) + 1, 40);
        refuse(parser, xprintf("weight %d, '%.*s', is %s", parser->in_row + 1, length, parser->at,
                               end && fabs(value) > LARGEST_WEIGHT ? "too large" : "not a number"));
    }
    *LIST_ADD(parser->values) = negated ? -value : value;
    parser->in_row++;
    parser->at = skip_blanks(end);
    parser->tight_comma |= *end == ',' && is_digit(end[1]);
    parser->bare_blank |= !strchr(separators, *parser->at);
    if (*parser->at == ',' || (*parser->at == ';' && !parser->semicolon_ends_row))
        parser->at++;
}

/* A spreadsheet may put semicolons between the numbers of each of several lines. */
static bool is_semicolon_table(const char *text)
{
    int lines = 0;
    for (const char *at = text; *(at += strcspn(at, ";#"));) {
        if (*at == ';' && (is_line_end(*skip_blanks(at + 1)) || *skip_blanks(at + 1) == '#')) {
            at++;
            continue;
        }
        lines += *at == ';';
        at += strcspn(at, "\r\n");
    }
    return lines > 1;
}

static struct weights parse(const char *file, const char *text, const char *start)
{
    struct parser parser = { .file = file,
                             .text = text,
                             .at = start,
                             .semicolon_ends_row = !file || !is_semicolon_table(start) };
    while (*(parser.at = skip_blanks(parser.at))) {
        char next = *parser.at;
        if ((next == '#' && !is_spreadsheet_error(parser.at)) || next == '%') {
            parser.at += strcspn(parser.at, "\r\n");
        } else if (strchr("\r\n", next) && parser.brackets > 1) {
            parser.at++; /* JSON and NumPy spread a row over lines */
        } else if (strchr("\r\n;[{(", next)) {
            end_row(&parser);
            parser.brackets += strchr("[{(", next) != NULL;
            parser.at++;
        } else if (strchr("]})", next)) {
            end_row(&parser);
            parser.brackets -= parser.brackets > 0;
            parser.at = skip_blanks(parser.at + 1);
            parser.at += *parser.at == ',';
        } else if (!skip_empty_cells(&parser)) {
            if (!parser.in_row)
                count_pair(&parser);
            read_weight(&parser);
        }
    }
    end_row(&parser);
    if (!parser.height)
        refuse(&parser, "there are no weights; a kernel looks like '1 2 1; 2 4 2; 1 2 1'");
    check_pairs(&parser, start);
    return (struct weights){ parser.width, parser.height, parser.width / 2, parser.height / 2,
                             parser.values.items };
}

struct weights weights_from_option(const char *text)
{
    static const char *const names[] = { "sharpen", "blur",    "box",     "emboss",
                                         "laplace", "sobel-x", "sobel-y", NULL };
    static const char *const texts[] = {
        "0 -1 0; -1 5 -1; 0 -1 0",
        "1/16 2/16 1/16; 2/16 4/16 2/16; 1/16 2/16 1/16",
        "1/9 1/9 1/9; 1/9 1/9 1/9; 1/9 1/9 1/9",
        "2 1 0; 1 1 -1; 0 -1 -2",
        "0 1 0; 1 -4 1; 0 1 0",
        "1 0 -1; 2 0 -2; 1 0 -1",
        "1 2 1; 0 0 0; -1 -2 -1",
    };
    int index = name_index(names, text);
    if (index < 0 && strpbrk(text, "./") && !strpbrk(text, " ,;") &&
        isalpha((uint8_t)text[strlen(text) - 1]))
        fail_usage("--kernel takes numbers; for '%s' use --kernel-file or --kernel-image", text);
    if (index < 0 && isalpha((uint8_t)*text) && !strpbrk(text, " ,;"))
        fail_usage("--kernel: no kernel is named '%s'%s", text, suggest_name(names, text));
    text = index < 0 ? text : texts[index];
    return parse(NULL, text, text);
}

/* Whether the text is just so many numbers between blanks, on so many lines. */
static bool is_table_of(const char *text, double width, double height)
{
    int rows = 0;
    for (; *(text += strspn(text, " \t\r\n")); rows++) {
        int count = 0;
        double value;
        for (const char *end; (end = scan_level(text, &value)); count++)
            text = skip_blanks(end);
        if (count != width)
            return false;
    }
    return rows == height;
}

/* A libvips matrix begins with its width, its height, and perhaps a divisor and an offset.
 * Where that line could be a row of weights, the file's name decides. */
static struct weights parse_file(const char *file, const char *text)
{
    double header[4] = { 0, 0, 1, 0 };
    int count = 0;
    if (strncmp(text, "sep=", 4) == 0) /* Excel's hint; the rows show the same */
        return parse(file, text, text + strcspn(text, "\r\n"));
    const char *at = skip_blanks(text), *suffix = path_suffix(file);
    for (const char *end; count < 4 && (end = scan_level(at, &header[count])); count++)
        at = skip_blanks(end);
    bool is_named = !strcmp(suffix, "mat") || !strcmp(suffix, "con");
    if (count < 2 || !is_line_end(*at) || header[0] < 1 || header[1] < 1 || header[2] == 0 ||
        (header[0] == count && !is_named) || !is_table_of(at, header[0], header[1]))
        return parse(file, text, text);
    if (header[3] != 0)
        fail_at(file, 1, "make this matrix's offset 0, and give --offset %g/255", header[3]);
    struct weights weights = parse(file, text, at);
    weights_scale(&weights, 1 / header[2]);
    if (weights_sum(&weights).positive + weights_sum(&weights).negative > LARGEST_WEIGHT)
        fail_at(file, 1, "this matrix's weights are too large for its divisor");
    return weights;
}

struct weights weights_from_text_file(const char *path)
{
    struct input *in = input_open(path);
    size_t length;
    if (input_starts_with(in, "P") || input_starts_with(in, "\x89PNG"))
        fail_at(in->name, 0, "this is not a table of numbers; for an image use --kernel-image");
    input_expect_text(in, "a kernel");
    const char *text = input_rest(in, &length);
    if (strlen(text) < length)
        fail_at(in->name, 0, "this is not plain text; save the kernel as ASCII or UTF-8");
    struct weights weights = parse_file(in->name, text);
    input_close(in);
    return weights;
}

struct weights weights_from_image_file(const char *path)
{
    struct image image = image_load(path);
    const struct image_info *info = &image.info;
    if (MAX(info->width, info->height) > MAX_KERNEL_SIDE)
        fail_at(path, 0, "a kernel may have %d weights a side", MAX_KERNEL_SIDE);
    struct weights weights = { info->width, info->height, info->width / 2, info->height / 2, NULL };
    double *value = weights.values = xcalloc(weight_count(&weights), sizeof(double));
    float *gray = buffer_alloc(info->width * sizeof(float));
    for (int y = 0; y < info->height; y++) {
        const void *row = image_row(&image, y);
        samples()->to_gray(gray, row, info->width, info, 1);
        for (size_t x = 0; x < (size_t)info->width; x++, value++) {
            *value = (double)gray[x] / info->maxval;
            if (info->alpha)
                *value *=
                    (double)sample_at(row, (x + 1) * info->channels - 1, info->type) / info->maxval;
            if (!(fabs(*value) <= LARGEST_WEIGHT))
                fail_at(path, 0, "the weight at %zu,%d is unknown or too large", x, y);
        }
    }
    buffer_free(gray);
    image_free(&image);
    return weights;
}
