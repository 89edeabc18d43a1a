#include "math/fft.h"

#include "base/fail.h"
#include "base/memory.h"

#include <fftw3.h>
#include <pthread.h>

struct fft {
    int length, count;
    enum fft_direction direction;
    fftwf_plan plan;
    struct fft *next;
};

static const struct fft *find_or_plan(int length, int count, enum fft_direction direction)
{
    static struct fft *known;
    for (const struct fft *fft = known; fft; fft = fft->next)
        if (fft->length == length && fft->count == count && fft->direction == direction)
            return fft;
    /* An estimated plan looks at the buffers' alignment, but touches neither. */
    size_t values = (size_t)length * count;
    fftwf_complex *in = buffer_alloc(values * sizeof *in), *out = buffer_alloc(values * sizeof *in);
    fftwf_plan plan =
        fftwf_plan_many_dft(1, &length, count, in, NULL, count, 1, out, NULL, count, 1,
                            direction == FFT_FORWARD ? FFTW_FORWARD : FFTW_BACKWARD,
                            FFTW_ESTIMATE | FFTW_DESTROY_INPUT);
    buffer_free(in);
    buffer_free(out);
    if (!plan)
        fail("FFTW cannot transform %zu values", values);
    struct fft *fft = xmalloc(sizeof *fft);
    *fft = (struct fft){ length, count, direction, plan, known };
    return known = fft;
}

const struct fft *fft_of_lines(int length, int count, enum fft_direction direction)
{
    static pthread_mutex_t planner = PTHREAD_MUTEX_INITIALIZER; /* FFTW's is not thread-safe */
    pthread_mutex_lock(&planner);
    const struct fft *fft = find_or_plan(length, count, direction);
    pthread_mutex_unlock(&planner);
    return fft;
}

void fft_run(const struct fft *fft, float *out, float *in)
{
    fftwf_execute_dft(fft->plan, (fftwf_complex *)in, (fftwf_complex *)out);
}
