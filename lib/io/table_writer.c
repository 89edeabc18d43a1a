#include "io/table_writer.h"

#include "base/first_frame.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/decimal.h"
#include "io/json.h"
#include "io/number_lines.h"
#include "io/user_text.h"

#include <float.h>
#include <math.h>

/* Quoted as spreadsheets and CSV readers expect, where the text would break its row. */
static void write_field(struct output *out, const char *text)
{
    size_t length = strlen(text);
    bool guarded = passes_for_formula(text);
    bool quoted = !length || strpbrk(text, "\t\r\n\"") || text[0] == ' ' || text[length - 1] == ' ';
    if (!guarded && !quoted) {
        output_user_text(out, text);
        return;
    }
    char *field = xmalloc(2 * length + 4), *at = stpcpy(field, quoted ? "\"" : "");
    for (at = stpcpy(at, guarded ? "'" : ""); *text; *at++ = *text++)
        if (*text == '"')
            *at++ = '"';
    stpcpy(at, quoted ? "\"" : "");
    output_user_text(out, field);
    free(field);
}

struct table_writer table_begin(struct output *out, enum table_format format,
                                const char *const *columns)
{
    for (int i = 0; format == TABLE_TSV && columns[i]; i++) {
        write_field(out, columns[i]);
        output_write(out, columns[i + 1] ? "\t" : "\n", 1);
    }
    return (struct table_writer){ .out = out, .format = format, .columns = columns };
}

/* A column may be named for a user's label. */
static void write_key(struct output *out, char before, const char *name)
{
    const char *at = name;
    while (*at >= ' ' && *at <= '~' && *at != '"' && *at != '\\')
        at++;
    if (!*at) {
        output_printf(out, "%c\"%s\":", before, name);
        return;
    }
    output_write(out, &before, 1);
    json_write(out, json_text(name));
    output_write(out, ":", 1);
}

static void begin_cell(struct table_writer *table)
{
    if (table->format == TABLE_JSON)
        write_key(table->out, table->next_column ? ',' : '{', table->columns[table->next_column]);
    else if (table->next_column)
        output_write(table->out, "\t", 1);
}

/* A whole cell of count / 10^decimals in one write. */
static void write_decimal(struct table_writer *table, int64_t count, int decimals)
{
    char text[32], *end = text + sizeof text;
    char *at = put_decimal_before(end, count < 0 ? -(uint64_t)count : (uint64_t)count, decimals);
    if (count < 0)
        *--at = '-';
    if (table->format == TABLE_TSV && table->next_column)
        *--at = '\t';
    else
        begin_cell(table);
    output_write(table->out, at, end - at);
}

static void end_cell(struct table_writer *table)
{
    if (table->columns[++table->next_column])
        return;
    table->next_column = 0;
    if (table->format == TABLE_JSON)
        output_write(table->out, "}", 1);
    output_write(table->out, "\n", 1);
}

void table_put_text(struct table_writer *table, const char *text)
{
    begin_cell(table);
    if (table->format == TABLE_JSON)
        json_write(table->out, json_text(text));
    else
        write_field(table->out, text);
    end_cell(table);
}

void table_put_integer(struct table_writer *table, int64_t value)
{
    write_decimal(table, value, 0);
    end_cell(table);
}

/* The nearest integer to the exact product, which may have become a tie only by rounding. */
static int64_t rounded_product(double value, double unit)
{
    double product = value * unit;
    int64_t nearest = llrint(product);
    if (fabs(product - (double)nearest) != 0.5)
        return nearest;
    double lost = fma(value, unit, -product);
    return lost == 0 ? nearest : llrint(product + copysign(0.5, lost));
}

/* As %g, where that has no exponent. Returns false elsewhere. */
static bool write_plain_real(struct table_writer *table, double value, int digits)
{
    double size = fabs(value), least = 1, unit = 1;
    for (int i = 1; i < digits; i++)
        least *= 10;
    if (digits < 1 || digits >= DBL_DIG || !(size >= 1e-4 && size < 10 * least - 1))
        return false;
    int decimals = 0;
    for (; size * unit < least; unit *= 10)
        decimals++;
    int64_t count = rounded_product(value, unit);
    for (; decimals && count % 10 == 0; count /= 10)
        decimals--;
    write_decimal(table, count, decimals);
    return true;
}

void table_put_real(struct table_writer *table, double value, int digits)
{
    if (!write_plain_real(table, value, digits)) {
        begin_cell(table);
        if (table->format == TABLE_JSON && !isfinite(value))
            output_printf(table->out, "null");
        else
            output_printf(table->out, "%.*g", digits, isnan(value) ? NAN : value + 0.0);
    }
    end_cell(table);
}

void table_put_fixed(struct table_writer *table, double value, int decimals)
{
    static const double units[] = { 1, 10, 100, 1000, 10000, 100000, 1000000 };
    if (!(fabs(value) < 1e12)) {
        table_put_real(table, value, 17);
        return;
    }
    if (fabs(value) * units[decimals] < 0x1p52) {
        write_decimal(table, rounded_product(value, units[decimals]), decimals);
    } else {
        begin_cell(table);
        output_printf(table->out, "%.*f", decimals, value);
    }
    end_cell(table);
}

void table_put_image(struct table_writer *table, const char *name, long frame)
{
    if (!name) {
        table_put_integer(table, first_frame() + frame);
        return;
    }
    /* "./" names the same file, and keeps a name from passing for a formula or a frame number. */
    bool misleads = strchr("=+-@", name[0]) || is_number(name, &(double){ 0 });
    char *path = misleads && table->format == TABLE_TSV ? xprintf("./%s", name) : NULL;
    table_put_text(table, path ? path : name);
    free(path);
}
