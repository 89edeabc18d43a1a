#include "recon/texture_spectra.h"

#include "base/fail.h"
#include "base/threads.h"
#include "math/fft.h"

#include <math.h>
#include <pthread.h>

enum { SIDE = SPECTRUM_SIDE, AREA = SIDE * SIDE };

/* The Laplacian's mean square, which peaks where the texture's period is some four pixels. */
static double fine_energy(const struct padded_plane *plane)
{
    double sum = 0, count = 1;
    for (int y = 0; y < plane->height; y += plane->height / 64 + 1) {
        const float *at = plane_row(plane, y);
        for (int x = 0; x < plane->width; x++, at++) {
            float curve = at[-1] + at[1] + at[-plane->stride] + at[plane->stride] - 4 * at[0];
            sum += isnan(curve) ? 0 : curve * curve;
            count++;
        }
    }
    return sum / count;
}

/* One octave finer than that peak, so that the texture lies well inside the ring. But windows must
 * be small beside the picture, unless the texture's period would then be most of one. */
static int choose_level(const struct plane_pyramid *pyramid)
{
    double energies[MAX_PYRAMID_LEVELS];
    for (int level = 1; level < pyramid->count; level++)
        energies[level] = fine_energy(&pyramid->levels[level]);
    int best = 0;
    for (int level = 1; level + 1 < pyramid->count; level++) {
        int side = MIN(pyramid->levels[level].width, pyramid->levels[level].height);
        bool is_coarse = level + 2 < pyramid->count && best == level - 1 &&
                         energies[level + 2] > 1.2 * energies[level + 1];
        if (side >= 4 * SIDE ? energies[level + 1] > energies[best + 1]
                             : side >= 3 * SIDE / 2 && is_coarse)
            best = level;
    }
    return best;
}

struct survey {
    struct spectra grid;
    const struct padded_plane *plane;
    const struct fft *fft;
    double step[2], unit; /* between cells, and of a pixel */
    int most_windows;     /* along a side of a cell */
    float taper[SIDE];
};

/* Adds a window's power, transposed, and returns its variance; NaN if part of it is unknown. */
static double add_window(float *power, const struct survey *survey, int left, int top, float *room)
{
    float *values = room, *other = room + 2 * (size_t)AREA;
    float sums[SIDE] = { 0 }, squares[SIDE] = { 0 }; /* by column, to fit vectors */
    double sum = 0, total = 0, variance = 0;
    for (int y = 0; y < SIDE; y++) {
        const float *row = plane_row(survey->plane, top + y) + left;
        for (int x = 0; x < SIDE; x++)
            sums[x] += survey->taper[y] * row[x];
    }
    for (int x = 0; x < SIDE; x++) {
        sum += (double)survey->taper[x] * sums[x];
        total += survey->taper[x];
    }
    if (isnan(sum))
        return NAN;
    float mean = (float)(sum / (total * total));
    for (size_t y = 0; y < SIDE; y++) {
        const float *restrict row = plane_row(survey->plane, top + (int)y) + left;
        float *restrict out = values + 2 * y * SIDE;
        for (size_t x = 0; x < SIDE; x++) {
            float value = (row[x] - mean) * survey->taper[y] * survey->taper[x];
            out[2 * x] = value;
            out[2 * x + 1] = 0;
            squares[x] += value * value;
        }
    }
    for (int x = 0; x < SIDE; x++)
        variance += squares[x] / (total * total);
    fft_run(survey->fft, other, values);
    for (size_t i = 0; i < AREA; i++)
        memcpy(values + 2 * i, other + 2 * (i % SIDE * SIDE + i / SIDE), sizeof(float[2]));
    fft_run(survey->fft, other, values);
    for (size_t i = 0; i < AREA; i++)
        power[i] += other[2 * i] * other[2 * i] + other[2 * i + 1] * other[2 * i + 1];
    return variance;
}

/* Smoothing steadies a random texture's spectrum, and widens a regular one's peaks. The camera's
 * blur is divided out, since it would make what is far look coarser than it is. */
static void take_roots(struct spectrum *spectrum, const float *power)
{
    const double camera_variance = 0.17;
    float sharpen[SIDE];
    for (int i = 0; i < SIDE; i++)
        sharpen[i] = (float)exp(camera_variance * pow(M_PI * (2.0 * i / SIDE - 1), 2));
    for (int x = 0; x < SIDE; x++) { /* transposed back, and centred */
        const float *lines[3];
        float sums[SIDE + 2];
        for (int k = 0; k < 3; k++)
            lines[k] = power + (ptrdiff_t)((x + k - 1 + SIDE / 2) % SIDE) * SIDE;
        for (unsigned y = 0; y < SIDE + 2; y++) {
            unsigned at = (y + SIDE / 2 - 1) % SIDE;
            sums[y] = lines[0][at] + 2 * lines[1][at] + lines[2][at];
        }
        for (int y = 0; y < SIDE; y++)
            sums[y] =
                sqrtf(sqrtf((sums[y] + 2 * sums[y + 1] + sums[y + 2]) * sharpen[y] * sharpen[x]));
        for (int y = 0; y < SIDE; y++) {
            float *pair = spectrum->roots + 2 * (ptrdiff_t)(y * SIDE + x);
            pair[0] = sums[y];
            pair[1] = sums[MIN(y + 1, SIDE - 1)];
        }
    }
}

static void measure_cell(void *context, int index)
{
    const struct survey *survey = context;
    struct spectrum *spectrum = &survey->grid.cells[index];
    int place[] = { index % survey->grid.columns, index / survey->grid.columns }, windows[2];
    int room[] = { survey->plane->width - SIDE, survey->plane->height - SIDE };
    for (int axis = 0; axis < 2; axis++)
        windows[axis] = (int)CLAMP(survey->step[axis] / (SIDE / 4.0), 1, survey->most_windows);
    float *buffer = buffer_alloc(sizeof(float[5][AREA])), *power = buffer + 4 * (size_t)AREA;
    memset(power, 0, sizeof(float[AREA]));
    int count = windows[0] * windows[1];
    double variance = 0, centre[2] = { 0 };
    for (int i = 0; i < count; i++) {
        int window[] = { i % windows[0], i / windows[0] }, corner[2];
        for (int axis = 0; axis < 2; axis++) {
            double at = (place[axis] + (window[axis] + 0.5) / windows[axis]) * survey->step[axis];
            corner[axis] = (int)CLAMP(at, 0, room[axis]);
            centre[axis] += (corner[axis] + (SIDE - 1) / 2.0) * survey->unit / count;
        }
        variance += add_window(power, survey, corner[0], corner[1], buffer);
    }
    *spectrum = (struct spectrum){
        centre[0], centre[1], survey->unit, isnan(variance) ? 0 : sqrt(variance / count), { 0 }
    };
    take_roots(spectrum, power);
    buffer_free(buffer);
}

struct spectra measure_spectra(struct source *picture, int most)
{
    const struct image_info *info = &picture->info;
    if (MIN(info->width, info->height) < SIDE)
        fail_no_answer("%s: a texture needs at least %d pixels a side", image_name(info), SIDE);
    struct plane_pyramid pyramid =
        plane_pyramid_build(padded_plane_load(picture), MAX_PYRAMID_LEVELS, SIDE / 4);
    int level = choose_level(&pyramid);
    struct survey survey = { .plane = &pyramid.levels[level],
                             .fft = fft_of_lines(SIDE, SIDE, FFT_FORWARD),
                             .unit = 1 << level,
                             .most_windows = most == 1 ? 12 : 4 };
    int room[] = { survey.plane->width - SIDE, survey.plane->height - SIDE }, cells[2];
    double step = fmax((double)MAX(room[0], room[1]) / most, SIDE / 4.0);
    for (int axis = 0; axis < 2; axis++) {
        cells[axis] = MAX((int)lround(room[axis] / step), 1);
        survey.step[axis] = (double)room[axis] / cells[axis];
    }
    for (int i = 0; i < SIDE; i++)
        survey.taper[i] = (float)pow(sin(M_PI * (i + 0.5) / SIDE), 1.5);
    survey.grid = (struct spectra){ cells[0], cells[1],
                                    xmalloc(sizeof(struct spectrum) * cells[0] * cells[1]) };
    parallel_for(cells[0] * cells[1], measure_cell, &survey);
    plane_pyramid_free(&pyramid);
    return survey.grid;
}

static float ring[3][SPECTRUM_PROBES];

/* A golden-angle spiral over half of the ring, since a spectrum is symmetric. */
static void make_ring(void)
{
    const double inner = 3, outer = 16;
    for (int i = 0; i < SPECTRUM_PROBES; i++) {
        double radius = inner + (outer - inner) * (i + 0.5) / SPECTRUM_PROBES;
        double angle = M_PI * fmod(i * 0.6180339887, 1);
        ring[0][i] = (float)(radius * cos(angle));
        ring[1][i] = (float)(radius * sin(angle));
        ring[2][i] = (float)sqrt(radius);
    }
}

void probe_spectrum(struct probe *out, const struct spectrum *spectrum, const double map[2][2])
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_ring);
    float narrow[2][2];
    for (int i = 0; i < 4; i++)
        narrow[i / 2][i % 2] = (float)map[i / 2][i % 2];
    ISA_PICK(probe_kernels)->sample(out->values, spectrum->roots, narrow, ring);
}

double probe_correlation(const struct probe *a, const struct probe *b)
{
    return ISA_PICK(probe_kernels)->dot(a->values, b->values);
}
