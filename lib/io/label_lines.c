#include "io/label_lines.h"

#include "base/fail.h"
#include "base/text.h"
#include "base/utf8.h"
#include "io/input.h"

void check_label(const char *label, const char *file, long line)
{
    if (!is_utf8(label))
        fail_at(file, line, "the label is not UTF-8 text");
    if (strpbrk(label, "\t\r\n"))
        fail_at(file, line, "a label cannot hold a tab or a line end; give one label a line");
}

struct label_lines label_lines_read(const char *path)
{
    struct label_lines read = { 0 };
    struct input *in = input_open(path);
    input_expect_text(in, "a list of labels");
    long number = 0;
    for (const char *line; (line = input_line(in));) {
        number++;
        line = skip_blanks(line);
        size_t length = strlen(line);
        while (length && is_blank(line[length - 1]))
            length--;
        if (!length)
            continue;
        if ((long)read.lines.count + 1 < number)
            fail_at(in->name, (long)read.lines.count + 1, "the line is blank, and needs a label");
        *LIST_ADD(read.lines) = xstrndup(line, length);
        check_label(read.lines.items[number - 1], in->name, number);
    }
    input_close(in);
    return read;
}

void label_lines_free(struct label_lines *lines)
{
    for (size_t i = 0; i < lines->lines.count; i++)
        free(lines->lines.items[i]);
    free(lines->lines.items);
}
