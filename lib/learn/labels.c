#include "learn/labels.h"

#include "base/fail.h"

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
