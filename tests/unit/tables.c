/* Tables as people save them. Files are written in the current folder. */
#include "check.h"
#include "io/table_reader.h"
#include "io/table_writer.h"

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

int main(void)
{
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
