#include "math/fft.h"

#include "base/fail.h"
#include "base/memory.h"

#include <fftw3.h>

struct layout {
    fftwf_iodim axes[2]; /* the last `rank` are transformed, and any other is looped over */
    int rank, direction;
};

struct fft {
    struct layout layout;
    fftwf_plan plan;
    struct fft *next;
};

static const struct fft *plan_for(struct layout layout, size_t values)
{
    static struct fft *known;
    for (const struct fft *fft = known; fft; fft = fft->next)
        if (memcmp(&fft->layout, &layout, sizeof layout) == 0)
            return fft;
    /* An estimated plan looks at the buffers' alignment, but touches neither. */
    fftwf_complex *in = buffer_alloc(values * sizeof *in), *out = buffer_alloc(values * sizeof *in);
    int loops = 2 - layout.rank;
    fftwf_plan plan =
        fftwf_plan_guru_dft(layout.rank, layout.axes + loops, loops, layout.axes, in, out,
                            layout.direction == FFT_FORWARD ? FFTW_FORWARD : FFTW_BACKWARD,
                            FFTW_ESTIMATE | FFTW_DESTROY_INPUT);
    buffer_free(in);
    buffer_free(out);
    if (!plan)
        fail("FFTW cannot transform %zu values", values);
    struct fft *fft = xmalloc(sizeof *fft);
    *fft = (struct fft){ layout, plan, known };
    return known = fft;
}

const struct fft *fft_of_lines(int length, int count, enum fft_direction direction)
{
    return plan_for((struct layout){ { { count, 1, 1 }, { length, count, count } }, 1, direction },
                    (size_t)length * count);
}

const struct fft *fft_of_grid(int width, int height, int stride, enum fft_direction direction)
{
    return plan_for(
        (struct layout){ { { height, stride, stride }, { width, 1, 1 } }, 2, direction },
        (size_t)height * stride);
}

void fft_run(const struct fft *fft, float *out, float *in)
{
    fftwf_execute_dft(fft->plan, (fftwf_complex *)in, (fftwf_complex *)out);
}
