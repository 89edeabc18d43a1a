/* Tables as people save them. Files are written in the current folder. */
#include "check.h"
#include "io/table_reader.h"
#include "io/table_writer.h"

#include <inttypes.h>
#include <setjmp.h>

static void save(const char *text)
{
    struct output *out = output_open("table");
    output_printf(out, "%s", text);
    output_commit(out);
}

static void check_saved_table(const char *name)
{
    struct table_reader *table = table_open("table");
    int image = table_require(table, "image"), x = table_require(table, "x");
    CHECK(table_next(table) && strcmp(table_text(table, image), name) == 0, "'%s' was lost", name);
    CHECK(table_real(table, x) == 1.5, "x is %g", table_real(table, x));
    CHECK(table_next(table) && isnan(table_real(table, x)), "the unknown x was lost");
    CHECK(!table_next(table) && table_find(table, "y") < 0, "there is too much");
    table_close(table);
}

static jmp_buf after_failure;
static char failure[256];

static void record_failure(enum status status, const char *message)
{
    snprintf(failure, sizeof failure, "%d %s", status, message);
    longjmp(after_failure, 1);
}

static void check_refused(const char *text, const char *wanted)
{
    static struct table_reader *table;
    save(text);
    table = table_open("table");
    *failure = 0;
    fail_intercept(record_failure);
    if (!setjmp(after_failure))
        for (int x = table_require(table, "x"); table_next(table);)
            table_real(table, x);
    fail_intercept(NULL);
    table_close(table);
    CHECK(strstr(failure, wanted), "expected '%s', got '%s'", wanted, failure);
}

static void check_round_trip(enum table_format format, const char *name)
{
    struct output *out = output_open("table");
    struct table_writer table = table_begin(out, format, (const char *[]){ "image", "x", NULL });
    table_put_text(&table, name);
    table_put_fixed(&table, 1.5, 3);
    table_put_image(&table, NULL, 1);
    table_put_real(&table, NAN, 6);
    output_commit(out);
    check_saved_table(name);
}

static double awkward_number(int i)
{
    double sign = i & 1 ? -1 : 1, tie = (floor(2000 * next_random()) + 0.5) / pow(10, 1 + i % 6);
    return sign * (i % 5 < 3 ? tie : next_random() * pow(10, i % 19 - 7));
}

static void check_numbers_as_printf(void)
{
    enum { COUNT = 6000 };
    static const int64_t integers[] = { 0, -1, 9, 10, -100, INT64_MAX, INT64_MIN };
    static double values[COUNT];
    struct output *out = output_open("table");
    struct table_writer table =
        table_begin(out, TABLE_TSV, (const char *[]){ "n", "x", "g", NULL });
    for (int i = 0; i < COUNT; i++) {
        table_put_integer(&table, integers[i % 7]);
        table_put_fixed(&table, values[i] = awkward_number(i), 1 + i % 6);
        table_put_real(&table, values[i], 1 + i % 17);
    }
    output_commit(out);
    struct table_reader *saved = table_open("table");
    for (int i = 0; i < COUNT; i++) {
        char wanted[32];
        CHECK(table_next(saved), "row %d is missing", i);
        snprintf(wanted, sizeof wanted, "%" PRId64, integers[i % 7]);
        CHECK(!strcmp(table_text(saved, 0), wanted), "%s is not %s", table_text(saved, 0), wanted);
        snprintf(wanted, sizeof wanted, "%.*f", 1 + i % 6, values[i]);
        CHECK(!strcmp(table_text(saved, 1), wanted + (*wanted == '-' && !strtod(wanted, NULL))),
              "%s is not %s", table_text(saved, 1), wanted);
        snprintf(wanted, sizeof wanted, "%.*g", 1 + i % 17, values[i]);
        CHECK(!strcmp(table_text(saved, 2), wanted), "%s is not %s", table_text(saved, 2), wanted);
        CHECK(table_real(saved, 2) == strtod(wanted, NULL), "%s is misread", wanted);
    }
    table_close(saved);
}

int main(void)
{
    check_numbers_as_printf();
    static const char *const variants[] = {
        "image\tx\na b\t1.5\nc\t\n",
        "\xEF\xBB\xBFImage,X\r\n\r\na b, 1.5\r\nc,nan\r\n,\r\n",
        "sep=;\nX;IMAGE;;\n1,5;a b;;\nNA;c;;",
        "\n  image   x\r\"a b\"  15e-1\rc\tnan\r",
        "# image x\n\"a b\" 1.5\nc NaN\n",
        "{\"x\":1.5,\"image\":\"a b\"}\n{\"image\":2,\"x\":null}\n",
        "[\n {\"image\": \"a b\", \"x\": 1.5},\n {\"image\": \"c\", \"x\": null}\n]",
    };
    for (int i = 0; i < COUNT(variants); i++) {
        save(variants[i]);
        check_saved_table("a b");
    }
    check_round_trip(TABLE_TSV, " say \"a\tb\"\n\nagain");
    check_round_trip(TABLE_JSON, " say \"a\tb\"\n\\");
    check_refused("x,y\n1,2\n\n1,5,2\n", "1 table:4: the row has 3 fields");
    check_refused("x;y\n1,500;2\n", "table:2: '1,500' in column 'x' may be a decimal or thousands");
    check_refused("x;y\n1,5;2\n1.200;3\n", "table:3: line 2 has a decimal comma");
    check_refused("x\n3px\n", "table:2: '3px' in column 'x' is not a number");
    check_refused("1 2\n3 4\n", "table:1: the header names no column 'x'");
    check_refused("x X\n", "two columns");
}
