#include "filter/planes.h"

#include <complex.h>
#include <math.h>

const char *const filter_shape_names[] = { "butterworth", "gaussian", "ideal", NULL };

/* FFTW has vector code for the primes up to 13. */
static bool has_large_factor(int length)
{
    for (int factor = 2; factor <= 13; factor++)
        while (length % factor == 0)
            length /= factor;
    return length > 1;
}

/* Makhoul (1980): with the even samples first and the odd ones backwards after them, an FFT of the
 * same length gives the cosine transform, but for a turn of each value. */
static struct line_transform plan_line(int length, bool cosines, enum fft_direction direction,
                                       double gain)
{
    int *places = frame_alloc(round_up(length, STRIP) * sizeof *places);
    float(*mixes)[4] = frame_alloc(length * sizeof *mixes);
    for (int i = 0; i < round_up(length, STRIP); i++)
        places[i] = i >= length || !cosines ? i : i % 2 ? length - 1 - i / 2 : i / 2;
    const struct strip_fft *quick = strip_fft_of(length);
    for (int i = 0; quick && i < length; i++)
        places[i] = strip_fft_place(quick, places[i]);
    double complex step = cosines ? cexp(-I * M_PI / 2 / length) : 1, turn = cosines ? 1 : 1 + I;
    for (int k = 0; k < length; k++, turn *= step) {
        double complex own = turn / 2, other = conj(turn) / 2;
        if (direction == FFT_INVERSE) {
            own = cosines ? conj(turn) : other;
            other = !cosines ? turn / 2 : k ? -I * conj(turn) : 0;
        }
        mixes[k][0] = (float)(gain * creal(own));
        mixes[k][1] = (float)(gain * cimag(own));
        mixes[k][2] = (float)(gain * creal(other));
        mixes[k][3] = (float)(gain * cimag(other));
    }
    const struct strip_chirp *chirp = has_large_factor(length) ? strip_chirp_of(length) : NULL;
    const struct fft *fft = quick || chirp ? NULL : fft_of_lines(length, STRIP / 2, direction);
    return (struct line_transform){ length, quick, fft, chirp, places, (const float(*)[4])mixes };
}

static struct planes *new_planes(const struct image_info *info, bool cosines, const double gain[2])
{
    check_holdable(image_name(info), info);
    struct planes *planes = frame_alloc(sizeof *planes);
    struct image_info padded = with_depth(*info, DEPTH_FLOAT);
    /* An odd number of strips keeps a column's rows from fighting over the cache. */
    padded.width = (divide_up(info->width, STRIP) | 1) * STRIP;
    padded.height = round_up(info->height, STRIP);
    *planes = (struct planes){
        .info = *info,
        .values = (float *)frame_image(&padded).pixels,
        .stride = padded.width,
        .size = (size_t)padded.width * padded.height,
        .forward = { plan_line(info->width, cosines, FFT_FORWARD, gain[0] / info->maxval),
                     plan_line(info->height, cosines, FFT_FORWARD, gain[1]) },
        .peaks = frame_alloc(padded.width / STRIP * sizeof(float)),
    };
    return planes;
}

/* The second stage's rows are the planes' columns. */
static struct source *transform(struct source *in, struct planes *planes)
{
    const struct plane_kernels *kernels = ISA_PICK(plane_kernels);
    struct stage stage = { .info = in->info,
                           .input = in,
                           .run = kernels->rows_forward,
                           .state = planes,
                           .band_rows = STRIP,
                           .borrows = true };
    stage.input = source_new(&stage);
    stage.info.width = in->info.height;
    stage.info.height = in->info.width;
    stage.run = kernels->columns;
    stage.needs = all_input_rows;
    stage.band_rows = 4 * STRIP;
    return source_new(&stage);
}

struct source *planes_hartley(struct source *in, const double gain[2], const float *stand_ins)
{
    struct planes *planes = new_planes(&in->info, false, gain);
    planes->stand_ins = stand_ins;
    return transform(in, planes);
}

struct source *planes_reader(struct source *planes, struct image_info info, band_fn *run,
                             void *state)
{
    return source_new(&(struct stage){ .info = info,
                                       .input = planes,
                                       .run = run,
                                       .state = state,
                                       .needs = all_input_rows,
                                       .band_rows = STRIP });
}

struct source *fourier_filter(struct source *in, int depth, const void *context)
{
    struct frequency_filter filter = *(const struct frequency_filter *)context;
    struct image_info info = with_depth(in->info, depth);
    struct planes *planes =
        new_planes(&in->info, !filter.wraps, (double[]){ 1.0 / info.width, 1.0 / info.height });
    planes->filter = FRAME_COPY(filter);
    planes->inverse[0] = plan_line(info.width, !filter.wraps, FFT_INVERSE, 1);
    planes->inverse[1] = plan_line(info.height, !filter.wraps, FFT_INVERSE, 1);
    return planes_reader(transform(in, planes), info, ISA_PICK(plane_kernels)->rows_inverse, NULL);
}
