#include "math/strip_chirp.h"

#include "base/memory.h"

#include <math.h>
#include <pthread.h>

static const struct strip_chirp *find_or_plan(int length)
{
    static LIST(struct strip_chirp *) known;
    for (size_t i = 0; i < known.count; i++)
        if (known.items[i]->length == length)
            return known.items[i];
    struct strip_chirp plan = { .length = length, .chirp = xcalloc(length, sizeof *plan.chirp) };
    /* Fours are the cheapest factors. */
    for (int wide = round_up(2 * length - 1, 16); !plan.fft; wide += 16)
        plan.fft = strip_fft_of(wide);
    size_t wide = plan.fft->length;
    float(*strips)[STRIP] = xcalloc(wide, sizeof *strips);
    for (int64_t k = 0; k < length; k++) {
        double angle = M_PI * (double)(k * k % (2 * (int64_t)length)) / length;
        plan.chirp[k][0] = (float)cos(angle);
        plan.chirp[k][1] = (float)sin(angle);
        memcpy(strips[k], plan.chirp[k], sizeof *plan.chirp);
        memcpy(strips[k ? wide - k : 0], plan.chirp[k], sizeof *plan.chirp);
    }
    ISA_PICK(strip_fft_to_scrambled)(plan.fft, *strips, STRIP, FFT_FORWARD);
    plan.spectrum = xcalloc(wide, sizeof *plan.spectrum);
    for (size_t k = 0; k < 2 * wide; k++)
        plan.spectrum[k / 2][k % 2] = strips[k / 2][k % 2] / (float)wide;
    free(strips);
    return *LIST_ADD(known) = memcpy(xmalloc(sizeof plan), &plan, sizeof plan);
}

const struct strip_chirp *strip_chirp_of(int length)
{
    static pthread_mutex_t planner = PTHREAD_MUTEX_INITIALIZER; /* small frames run at once */
    pthread_mutex_lock(&planner);
    const struct strip_chirp *plan = find_or_plan(length);
    pthread_mutex_unlock(&planner);
    return plan;
}
