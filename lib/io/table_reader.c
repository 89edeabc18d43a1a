#include "io/table_reader.h"

#include "base/fail.h"
#include "base/memory.h"
#include "base/message.h"
#include "base/text.h"
#include "base/utf8.h"
#include "io/json.h"
#include "io/user_text.h"

#include <float.h>
#include <math.h>
#include <strings.h>
#include <unistd.h>

struct cells {
    LIST(char *) list; /* followed by NULL */
};

/* The last lines with a decimal comma, and with a point that might group thousands. */
struct number_style {
    long comma_line, point_line;
};

struct table_reader {
    struct input *in;
    long line;
    char separator; /* ' ' stands for any run of blanks, and 0 for JSON */
    struct cells names, row;
    struct json_stream json;
    json_t *first_object;
    struct number_style *style; /* learnt as cells are read */
};

void table_fail(const struct table_reader *table, const char *format, ...)
{
    FORMAT_INTO(cause, format);
    fail_at(table->in->name, table->line, "%s", cause);
}

static void add_cell(struct cells *cells, char *text)
{
    *LIST_ADD(cells->list) = text;
    *LIST_ADD(cells->list) = NULL;
    cells->list.count--;
}

static void clear_cells(struct cells *cells)
{
    while (cells->list.count)
        free(cells->list.items[--cells->list.count]);
}

static const char *next_line(struct table_reader *table)
{
    table->line++;
    return input_line(table->in);
}

static const char *next_filled_line(struct table_reader *table)
{
    const char *line;
    while ((line = next_line(table)) && !line[strspn(line, " \t,;")]) {
    }
    return line;
}

static const char *skip_padding(const struct table_reader *table, const char *at)
{
    while (is_blank(*at) && (*at != table->separator || *at == ' '))
        at++;
    return at;
}

/* From the opening quote. A doubled quote stands for one, and the text may span lines. */
static const char *add_quoted(struct table_reader *table, struct cells *cells, const char *at)
{
    LIST(char) text = { 0 };
    long first_line = table->line;
    for (at++; *at != '"' || *++at == '"';) {
        if (!*at && table->in->after_cr)
            *LIST_ADD(text) = '\r';
        if (*at || !table->in->after_cr || input_next(table->in) == '\n')
            *LIST_ADD(text) = (char)(*at ? *at : '\n');
        if (!(at = *at ? at + 1 : next_line(table)))
            fail_at(table->in->name, first_line, "a quote is never closed");
    }
    *LIST_ADD(text) = 0;
    add_cell(cells, text.items);
    return at;
}

static const char *add_bare(const struct table_reader *table, struct cells *cells, const char *at)
{
    size_t span = strcspn(at, table->separator == ' ' ? " \t" : (char[]){ table->separator, 0 });
    size_t length = span;
    while (length && is_blank(at[length - 1]))
        length--;
    add_cell(cells, xstrndup(at, length));
    return at + span;
}

static void split(struct table_reader *table, struct cells *cells, const char *at)
{
    for (;;) {
        at = skip_padding(table, at);
        at = *at == '"' ? add_quoted(table, cells, at) : add_bare(table, cells, at);
        char *cell = cells->list.items[cells->list.count - 1];
        if (*cell == '\'' && passes_for_formula(cell))
            memmove(cell, cell + 1, strlen(cell));
        if (!*(at = skip_padding(table, at)))
            return;
        if (table->separator != ' ' && *at++ != table->separator)
            table_fail(table, "text follows a closing quote");
    }
}

/* Spreadsheets pad rows with empty cells. */
static void trim_cells(struct cells *cells, size_t least)
{
    while (cells->list.count > least && !*cells->list.items[cells->list.count - 1]) {
        free(cells->list.items[--cells->list.count]);
        cells->list.items[cells->list.count] = NULL;
    }
}

/* The first of tab, semicolon and comma to stand outside quotes, or else a space. */
static char find_separator(const char *header)
{
    static const char ranked[] = "\t;, ";
    const char *best = strchr(ranked, ' ');
    for (bool quoted = false; *header; header++) {
        const char *rank = strchr(ranked, *header);
        quoted ^= *header == '"' && (quoted || strchr(header + 1, '"'));
        best = rank && !quoted ? MIN(best, rank) : best;
    }
    return *best;
}

static void read_text_header(struct table_reader *table)
{
    const char *line = next_filled_line(table);
    const char *hint = line ? line + (*line == '"') : "";
    if (strncasecmp(hint, "sep=", 4) == 0) { /* Excel's; the header shows the usual ones */
        table->separator = (char)(hint[4] == '|' ? '|' : 0);
        line = next_filled_line(table);
    }
    if (!line)
        fail_at(table->in->name, 0, "the table is empty: it needs a header line");
    line = *line == '#' ? skip_blanks(line + 1) : line; /* as numpy.savetxt writes it */
    if (!table->separator)
        table->separator = find_separator(line);
    split(table, &table->names, line);
    trim_cells(&table->names, 1);
}

static void read_json_header(struct table_reader *table)
{
    table->json = json_stream_begin(table->in);
    table->json.line += table->line;
    table->first_object = json_stream_next(&table->json);
    const char *name;
    json_t *value;
    json_object_foreach (table->first_object, name, value)
        add_cell(&table->names, xprintf("%s", name));
}

struct table_reader *table_open(const char *path)
{
    struct input *in = input_open(path);
    input_expect_text(in, "a table");
    return table_of_input(in);
}

struct table_reader *table_of_input(struct input *in)
{
    struct table_reader *table = xcalloc(1, sizeof *table);
    table->style = xcalloc(1, sizeof *table->style);
    table->in = in;
    while (input_next(table->in) == '\n' || input_next(table->in) == '\r')
        table->line += input_take(table->in) == '\n';
    if (input_next(table->in) == '{' || input_next(table->in) == '[')
        read_json_header(table);
    else
        read_text_header(table);
    return table;
}

void table_close(struct table_reader *table)
{
    clear_cells(&table->names);
    clear_cells(&table->row);
    free(table->names.list.items);
    free(table->row.list.items);
    json_decref(table->first_object);
    json_decref(table->json.array);
    input_close(table->in);
    free(table->style);
    free(table);
}

const char *const *table_columns(const struct table_reader *table)
{
    static const char *const none[] = { NULL };
    return table->names.list.count ? (const char *const *)table->names.list.items : none;
}

int table_find(const struct table_reader *table, const char *name)
{
    int column = name_index(table_columns(table), name);
    if (column >= 0 && name_index(table_columns(table) + column + 1, name) >= 0)
        table_fail(table, "two columns are named '%s'", name);
    return column;
}

int table_require(const struct table_reader *table, const char *name)
{
    int column = table_find(table, name);
    if (column >= 0)
        return column;
    char found[200] = "";
    for (const char *const *other = table_columns(table); *other; other++)
        snprintf(strchr(found, 0), sizeof found - strlen(found), "%s'%s'",
                 *found ? ", " : "; it has ", *other);
    table_fail(table, "the header names no column '%s'%s", name, found);
}

static bool next_json_row(struct table_reader *table)
{
    json_t *object = table->first_object ? table->first_object : json_stream_next(&table->json);
    table->first_object = NULL;
    table->line = table->json.object_line;
    for (size_t i = 0; object && i < table->names.list.count; i++) {
        const json_t *value = json_object_get(object, table->names.list.items[i]);
        if (!value)
            table_fail(table, "the key '%s' is missing", table->names.list.items[i]);
        add_cell(&table->row, json_is_string(value) ? xprintf("%s", json_string_value(value))
                                                    : json_dumps(value, JSON_ENCODE_ANY));
    }
    json_decref(object);
    return object != NULL;
}

/* A blank row, from a program that quotes every field. */
static bool is_quoted_blanks(const char *line)
{
    while (line[0] == '"' && line[1] == '"' && line[2] && strchr("\t,;", line[2]))
        line += 3;
    return strcmp(line, "\"\"") == 0;
}

bool table_next(struct table_reader *table)
{
    clear_cells(&table->row);
    if (!table->separator)
        return next_json_row(table);
    const char *line = next_filled_line(table);
    while (line && is_quoted_blanks(line))
        line = next_filled_line(table);
    if (!line)
        return false;
    split(table, &table->row, line);
    trim_cells(&table->row, table->names.list.count);
    if (table->row.list.count != table->names.list.count)
        table_fail(table, "the row has %zu fields but the header has %zu", table->row.list.count,
                   table->names.list.count);
    return true;
}

const char *table_text(const struct table_reader *table, int column)
{
    const char *text = table->row.list.items[column];
    if (!is_utf8(text) && access(text, F_OK) != 0)
        WARN_ONCE("%s:%ld: '%s' is not UTF-8, and is taken byte for byte; save the table as UTF-8",
                  table->in->name, table->line, text);
    return text;
}

/* 1,5 can only be a decimal; 1,500 might be one and a half or fifteen hundred. */
static bool may_group_thousands(const char *text, const char *comma)
{
    const char *first = text + (*text == '-' || *text == '+');
    return *first != '0' && comma - first <= 3 && strspn(comma + 1, "0123456789") == 3;
}

/* Where commas are decimal, 1.200 is likely to be twelve hundred. */
static void check_number_style(const struct table_reader *table, const char *text)
{
    struct number_style *style = table->style;
    const char *mark = strpbrk(text, ".,");
    if (mark && *mark == ',')
        style->comma_line = table->line;
    else if (mark && may_group_thousands(text, mark))
        style->point_line = table->line;
    if (style->comma_line && style->point_line)
        table_fail(table,
                   "line %ld has a decimal comma, so the point on line %ld may mark thousands; "
                   "use decimal points only",
                   style->comma_line, style->point_line);
}

double table_real(const struct table_reader *table, int column)
{
    static const char *const unknown[] = { "", "na", "n/a", "#n/a", "null", NULL };
    const char *text = table->row.list.items[column], *name = table->names.list.items[column];
    double value;
    const char *short_end = scan_real(text, &value);
    if (short_end && !*short_end && short_end - text <= DBL_DIG) { /* then it is exact */
        check_number_style(table, text);
        return value;
    }
    if (name_index(unknown, text) >= 0)
        return NAN;
    char copy[400], *end; /* room for the largest double written out in full */
    snprintf(copy, sizeof copy, "%s", text);
    char *comma = strchr(copy, ',');
    if (comma && may_group_thousands(copy, comma))
        table_fail(table, "'%s' in column '%s' may be a decimal or thousands; use a point", text,
                   name);
    if (comma)
        *comma = '.';
    value = strtod(copy, &end);
    if (text[end - copy])
        table_fail(table, "'%s' in column '%s' is not a number", text, name);
    check_number_style(table, text);
    return value;
}
