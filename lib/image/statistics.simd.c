#include "image/statistics.h"
#include "base/simd.h"

/* Fourth powers of floats need the range of doubles. */
enum { HALF = LANES / 2, BATCH = 2048 };
typedef double vdouble __attribute__((vector_size(VECTOR_BYTES)));

ALWAYS_INLINE vdouble vload_widened(const float *from)
{
    vdouble v;
    UNROLLED_FOR (int i = 0; i < HALF; i++)
        v[i] = from[i];
    return v;
}

ALWAYS_INLINE double vsum_doubles(vdouble v)
{
    double sum = 0;
    for (int i = 0; i < HALF; i++)
        sum += v[i];
    return sum;
}

/* Sets the mean and the sums about it, from the sums of the first four powers about `origin`. */
static void center(struct moments *m, double origin, const double sums[4])
{
    double shift = sums[0] / m->count;
    m->mean = origin + shift;
    m->m2 = sums[1] - shift * sums[0];
    m->m3 = sums[2] - shift * (3 * sums[1] - 2 * shift * sums[0]);
    m->m4 = sums[3] - shift * (4 * sums[2] - shift * (6 * sums[1] - 3 * shift * sums[0]));
}

/* Sums about the first known value, which stands in for the unknown ones, then moves to the mean.
 * In so short a run no value is far enough from the mean for that to lose much. */
static struct moments float_moments(float *values, size_t count)
{
    size_t first = 0, padded = round_up((int)count, LANES);
    while (first < count && isnan(values[first]))
        first++;
    if (first == count)
        return (struct moments){ .unknown = (double)count };
    float origin = values[first];
    for (size_t i = count; i < padded; i++)
        values[i] = origin;

    vfloat low = vsplat(origin), high = low;
    vint unknown = { 0 };
    for (size_t i = 0; i < padded; i += LANES) {
        vfloat v = vload(values + i);
        vint missing = v != v; /* NOLINT(misc-redundant-expression) */
        unknown -= missing;
        low = vmin(v, low);
        high = vmax(v, high);
        vstore(values + i, vselect(missing, vsplat(origin), v));
    }
    vdouble sums[4] = { { 0 } };
    for (size_t i = 0; i < padded; i += HALF) {
        vdouble d = vload_widened(values + i) - (double)origin, d2 = d * d;
        sums[0] += d;
        sums[1] += d2;
        sums[2] += d2 * d;
        sums[3] += d2 * d2;
    }

    struct moments m = { .unknown = vsum(vto_float(unknown)), .min = origin, .max = origin };
    for (int i = 0; i < LANES; i++) {
        m.min = MIN(m.min, low[i]);
        m.max = MAX(m.max, high[i]);
    }
    m.count = (double)count - m.unknown;
    center(&m, origin,
           (double[]){ vsum_doubles(sums[0]), vsum_doubles(sums[1]), vsum_doubles(sums[2]),
                       vsum_doubles(sums[3]) });
    return m;
}

/* Exact sums of powers about 128. Every factor fits 16 bits, and every batch's sum 32. */
static struct moments byte_moments(const uint8_t *bytes, size_t count)
{
    enum { MIDDLE = 128, BYTE_BATCH = 960 };
    int64_t sums[5] = { (int64_t)count };
    uint8_t low = UINT8_MAX, high = 0;
    for (size_t first = 0; first < count; first += BYTE_BATCH) {
        int32_t shifted = 0, squares = 0, cubes = 0, upper = 0;
        uint32_t wrapped = 0; /* with `upper`, the fourth powers */
        for (size_t i = first, end = MIN(first + BYTE_BATCH, count); i < end; i++) {
            int16_t d = (int16_t)(bytes[i] - MIDDLE), square = (int16_t)(d * d);
            shifted += (int16_t)(d + 1) * (int16_t)(d + 1);
            squares += d * d;
            cubes += square * d;
            upper += square * (int16_t)(square >> 7);
            wrapped += (uint32_t)(square * square);
            low = MIN(low, bytes[i]);
            high = MAX(high, bytes[i]);
        }
        sums[1] += shifted - squares;
        sums[2] += squares;
        sums[3] += cubes;
        sums[4] += (int64_t)upper * 128 + (wrapped - (uint32_t)upper * 128);
    }
    sums[1] = (sums[1] - sums[0]) / 2; /* products are summed faster than plain values */

    /* Moving to an integer near the mean is exact too. */
    int64_t shift = sums[1] / sums[0];
    for (int lowest = 1; lowest <= 4; lowest++)
        for (int power = 4; power >= lowest; power--)
            sums[power] -= shift * sums[power - 1];
    struct moments m = { .count = (double)count, .min = low, .max = high };
    center(&m, (double)(MIDDLE + shift),
           (double[]){ (double)sums[1], (double)sums[2], (double)sums[3], (double)sums[4] });
    return m;
}

ALWAYS_INLINE void gather(uint8_t *restrict out, const uint8_t *in, size_t count, size_t size,
                          size_t step)
{
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * size, in + i * step * size, size);
}

struct moments PER_ISA(run_moments)(struct sample_run run, enum sample_type type)
{
    if (type == SAMPLE_U8 && run.step == 1 && run.count)
        return byte_moments(run.first, run.count);
    struct moments total = { 0 }, part;
    float batch[BATCH];
    for (size_t first = 0; first < run.count; first += BATCH) {
        size_t count = MIN(run.count - first, (size_t)BATCH);
        const uint8_t *in = (const uint8_t *)run.first + first * run.step * sample_bytes(type);
        if (type == SAMPLE_U8) {
            FOR_PIXEL_BYTES(run.step, gather, (uint8_t *)batch, in, count, 1);
            part = byte_moments((uint8_t *)batch, count);
        } else {
            FOR_PIXEL_BYTES(run.step, gather, (uint8_t *)batch, in, count, sizeof(float));
            part = float_moments(batch, count);
        }
        moments_merge(&total, &part);
    }
    return total;
}
