#include "base/fail.h"
#include "filter/mixing.h"
#include "filter/planes.h"

#include <math.h>

struct totals {
    double sum, count;
};

static void add_known(void *context, const struct source *in, struct span rows)
{
    size_t channels = in->info.channels;
    for (int y = rows.begin; y < rows.end; y++) {
        const float *row = (const float *)in->row[y];
        for (size_t c = 0; c < channels; c++) {
            struct totals *channel = (struct totals *)context + c, totals = *channel;
            for (size_t i = c; i < row_samples(&in->info); i += channels) {
                totals.sum += isnan(row[i]) ? 0 : row[i];
                totals.count += !isnan(row[i]);
            }
            *channel = totals;
        }
    }
}

static const float *known_means(struct source *in)
{
    int channels = in->info.channels;
    struct totals *totals = frame_alloc(channels * sizeof *totals);
    float *means = frame_alloc(channels * sizeof *means);
    source_keep(in);
    source_drain(in, add_known, totals);
    for (int c = 0; c < channels; c++)
        means[c] = (float)(totals[c].sum / fmax(totals[c].count, 1));
    return means;
}

static struct image_info data_like(const struct source *in, int channels)
{
    struct image_info info = with_depth(mixed_info(in), DEPTH_FLOAT);
    check_image_size(image_name(&info), info.width, info.height, channels);
    info.alpha &= channels == info.channels;
    info.channels = channels;
    info.kind = KIND_DATA;
    return info;
}

struct source *fourier_spectrum(struct source *in, enum spectrum_part part, bool all_known,
                                double *peak)
{
    struct image_info info = data_like(in, in->info.channels * (part == SPECTRUM_COMPLEX ? 2 : 1));
    const float *means = all_known ? NULL : known_means(in);
    struct source *hartley =
        planes_hartley(in, (double[]){ 1.0 / info.width, 1.0 / info.height }, means);
    struct source *out =
        planes_reader(hartley, info, ISA_PICK(plane_kernels)->spectrum, FRAME_COPY(part));
    source_drain(hartley, NULL, NULL);
    *peak = 0;
    for (int i = 0; i < divide_up(info.width, STRIP); i++)
        *peak = fmax(*peak, ((const struct planes *)hartley->state)->peaks[i]);
    return out;
}

struct source *spectrum_from_polar(struct source *magnitude, struct source *phase)
{
    return source_new(&(struct stage){ .info = data_like(magnitude, 2 * magnitude->info.channels),
                                       .inputs = (struct source *[]){ magnitude, phase },
                                       .input_count = 2,
                                       .run = ISA_PICK(plane_kernels)->from_polar });
}

static float or_zero(float value)
{
    return isnan(value) ? 0 : value;
}

/* T(u, v) = Re F(u, -v) - Im F(u, v), of the part of F that a real image can have. */
static void to_hartley(const struct source *self, struct span rows)
{
    int width = self->info.width, height = self->info.height;
    size_t step = self->input->info.channels;
    for (int v = rows.begin; v < rows.end; v++) {
        const float *own = (const float *)self->input->row[modulo(height / 2 + v, height)];
        const float *opposite = (const float *)self->input->row[modulo(height / 2 - v, height)];
        float *out = (float *)self->row[v];
        for (int u = 0; u < width; u++) {
            size_t plus = (width / 2 + u - (width / 2 + u < width ? 0 : width)) * step;
            size_t minus = (width / 2 - u + (u <= width / 2 ? 0 : width)) * step;
            for (size_t c = 0; c < step; c += 2)
                *out++ = (or_zero(opposite[plus + c]) + or_zero(own[minus + c]) -
                          or_zero(own[plus + c + 1]) + or_zero(opposite[minus + c + 1])) /
                         2;
        }
    }
}

static void copy_planes(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++)
        for (int c = 0; c < self->info.channels; c++)
            copy_spaced((float *)self->row[y] + c, self->info.channels,
                        plane_row(self->input->state, c, y), 1, self->info.width);
}

/* Hartley's transform is its own inverse. */
struct source *fourier_inverse(struct source *spectrum)
{
    const struct image_info *from = &spectrum->info;
    check_holdable(image_name(from), from);
    struct image_info info =
        picture_info(from->width, from->height, from->channels / 2, DEPTH_FLOAT);
    info.alpha &= info.channels != 2;
    info.file = from->file;
    struct source *hartley = source_new(&(struct stage){
        .info = info, .input = spectrum, .run = to_hartley, .needs = all_input_rows });
    return planes_reader(planes_hartley(hartley, (double[]){ 1, 1 }, NULL), info, copy_planes,
                         NULL);
}
