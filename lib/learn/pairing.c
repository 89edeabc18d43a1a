#include "learn/pairing.h"

#include "base/fail.h"
#include "base/memory.h"
#include "base/path.h"

/* The part of a file's name that tells it from the others of its list. */
struct mark {
    const char *text;
    int length, file;
};

static struct mark *marks_of(const char *const *paths, int count)
{
    struct mark *marks = xcalloc((size_t)count + 1, sizeof *marks);
    int shortest = INT32_MAX;
    for (int i = 0; i < count; i++) {
        const char *name = last_name(paths[i]);
        marks[i] = (struct mark){ name, (int)(stem_end(name) - name), i };
        shortest = MIN(shortest, marks[i].length);
    }
    int before = shortest, after = shortest;
    for (const struct mark *mark = marks; mark < marks + count; mark++) {
        int start = 0, end = 0;
        while (start < before && mark->text[start] == marks->text[start])
            start++;
        while (end < after &&
               mark->text[mark->length - 1 - end] == marks->text[marks->length - 1 - end])
            end++;
        before = start, after = end;
    }
    before = MIN(before, shortest - after);
    for (int i = 0; i < count; i++)
        marks[i] = (struct mark){ marks[i].text + before, marks[i].length - before - after, i };
    return marks;
}

/* Shorter ones first, which puts numbers in order. */
static int compare_marks(const void *first, const void *second)
{
    const struct mark *a = first, *b = second;
    return a->length != b->length ? a->length - b->length : memcmp(a->text, b->text, a->length);
}

void warn_of_numbering(const char *const *pictures, int count, const char *list)
{
    struct mark *marks = marks_of(pictures, count);
    bool sorted_numbers = true;
    int late = 0;
    for (int i = 0; i < count; i++) {
        sorted_numbers &= (int)strspn(marks[i].text, "0123456789") >= marks[i].length &&
                          (!i || strcmp(pictures[i - 1], pictures[i]) < 0);
        if (i && !late && marks[i].length < marks[i - 1].length)
            late = i;
    }
    free(marks);
    if (sorted_numbers && late)
        warning("%s comes before %s; if %s goes by number, name the pictures in that order, as "
                "ls -v does",
                pictures[late - 1], pictures[late], list);
}

const char **masks_in_order(const char *const *pictures, int picture_count,
                            const char *const *masks, int mask_count)
{
    const char **ordered = xcalloc((size_t)mask_count + 1, sizeof *ordered);
    for (int i = 0; i < mask_count; i++)
        ordered[i] = masks[i];
    if (mask_count == 1)
        warn_of_numbering(pictures, picture_count, masks[0]);
    if (mask_count != picture_count)
        return ordered;
    struct mark *wanted = marks_of(pictures, mask_count), *given = marks_of(masks, mask_count);
    qsort(wanted, mask_count, sizeof *wanted, compare_marks);
    qsort(given, mask_count, sizeof *given, compare_marks);
    bool named_alike = true;
    for (int i = 0; i < mask_count; i++)
        named_alike &= compare_marks(&wanted[i], &given[i]) == 0 &&
                       (!i || compare_marks(&wanted[i - 1], &wanted[i]) != 0);
    for (int i = 0; i < mask_count && named_alike; i++)
        ordered[wanted[i].file] = masks[given[i].file];
    free(wanted);
    free(given);
    return ordered;
}
