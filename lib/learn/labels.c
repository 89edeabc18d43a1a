#include "learn/labels.h"

#include "base/fail.h"
#include "base/text.h"
#include "io/input.h"

#include <jansson.h>

int label_class(struct label_set *labels, const char *name)
{
    int count = (int)labels->names.count, low = 0;
    for (int high = count; low < high;) {
        int middle = (low + high) / 2, class = labels->by_name[middle];
        int order = strverscmp(name, labels->names.items[class]);
        if (!order)
            return class;
        *(order < 0 ? &high : &low) = middle + (order > 0);
    }
    if (count == MAX_CLASSES)
        fail("there are more than %d different labels", MAX_CLASSES);
    *LIST_ADD(labels->names) = xstrndup(name, strlen(name));
    labels->by_name = xrealloc(labels->by_name, labels->names.capacity * sizeof(int));
    memmove(labels->by_name + low + 1, labels->by_name + low, (count - low) * sizeof(int));
    return labels->by_name[low] = count;
}

void labels_sort(struct label_set *labels, int *classes, size_t count)
{
    size_t names = labels->names.count;
    int *place = xcalloc(names + 1, sizeof *place);
    char **sorted = xcalloc(labels->names.capacity + 1, sizeof *sorted);
    for (int i = 0; i < (int)names; i++) {
        sorted[i] = labels->names.items[labels->by_name[i]];
        place[labels->by_name[i]] = i;
        labels->by_name[i] = i;
    }
    for (size_t i = 0; i < count; i++)
        classes[i] = place[classes[i]];
    free(labels->names.items);
    labels->names.items = sorted;
    free(place);
}

void labels_free(struct label_set *labels)
{
    for (size_t i = 0; i < labels->names.count; i++)
        free(labels->names.items[i]);
    free(labels->names.items);
    free(labels->by_name);
    *labels = (struct label_set){ 0 };
}

void check_label(const char *label, const char *file, long line)
{
    json_t *text = json_string(label);
    if (!text)
        fail_at(file, line, "the label is not UTF-8 text");
    json_decref(text);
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
