#include "math/strip_fft.h"

#include "base/memory.h"

#include <math.h>
#include <pthread.h>

static const struct strip_fft *find_or_plan(int length)
{
    static LIST(struct strip_fft *) known;
    for (size_t i = 0; i < known.count; i++)
        if (known.items[i]->length == length)
            return known.items[i];
    /* The last pass turns nothing, which saves most at the largest radix. */
    static const int radices[] = { 4, 2, 3, 5 };
    struct strip_fft fft = { .length = length };
    int rest = length;
    for (int i = 0; i < COUNT(radices); i++)
        for (; rest % radices[i] == 0; rest /= radices[i])
            fft.radices[fft.passes++] = radices[i];
    if (rest > 1)
        return NULL;
    fft.turns = xcalloc(length, sizeof *fft.turns);
    for (int i = 0; i < length; i++) {
        fft.turns[i][0] = (float)cos(2 * M_PI * i / length);
        fft.turns[i][1] = (float)sin(2 * M_PI * i / length);
    }
    return *LIST_ADD(known) = memcpy(xmalloc(sizeof fft), &fft, sizeof fft);
}

const struct strip_fft *strip_fft_of(int length)
{
    static pthread_mutex_t planner = PTHREAD_MUTEX_INITIALIZER; /* small frames run at once */
    pthread_mutex_lock(&planner);
    const struct strip_fft *plan = find_or_plan(length);
    pthread_mutex_unlock(&planner);
    return plan;
}

int strip_fft_place(const struct strip_fft *fft, int index)
{
    int place = 0;
    for (int pass = 0; pass < fft->passes; index /= fft->radices[pass++])
        place = place * fft->radices[pass] + index % fft->radices[pass];
    return place;
}
