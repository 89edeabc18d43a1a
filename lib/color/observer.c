#include "color/observer.h"

#include <math.h>

const char *const illuminant_names[] = { "d65", "a", "e", NULL };

enum { ROWS = (LAST_WAVELENGTH - FIRST_WAVELENGTH) / WAVELENGTH_STEP + 1 };

/* The CIE 1931 2-degree colour-matching functions (ISO/CIE 11664-1), every 5 nm. */
static const double matching[ROWS][3] = {
    { 0.0001299, 3.917e-06, 0.0006061 },
    { 0.0002321, 6.965e-06, 0.001086 },
    { 0.0004149, 1.239e-05, 0.001946 },
    { 0.0007416, 2.202e-05, 0.003486 },
    { 0.001368, 3.9e-05, 0.006450001 },
    { 0.002236, 6.4e-05, 0.01054999 },
    { 0.004243, 0.00012, 0.02005001 },
    { 0.00765, 0.000217, 0.03621 },
    { 0.01431, 0.000396, 0.06785001 },
    { 0.02319, 0.00064, 0.1102 },
    { 0.04351, 0.00121, 0.2074 },
    { 0.07763, 0.00218, 0.3713 },
    { 0.13438, 0.004, 0.6456 },
    { 0.21477, 0.0073, 1.03905 },
    { 0.2839, 0.0116, 1.3856 },
    { 0.3285, 0.01684, 1.62296 },
    { 0.34828, 0.023, 1.74706 },
    { 0.34806, 0.0298, 1.7826 },
    { 0.3362, 0.038, 1.77211 },
    { 0.3187, 0.048, 1.7441 },
    { 0.2908, 0.06, 1.6692 },
    { 0.2511, 0.0739, 1.5281 },
    { 0.19536, 0.09098, 1.28764 },
    { 0.1421, 0.1126, 1.0419 },
    { 0.09564, 0.13902, 0.8129501 },
    { 0.05795001, 0.1693, 0.6162 },
    { 0.03201, 0.20802, 0.46518 },
    { 0.0147, 0.2586, 0.3533 },
    { 0.0049, 0.323, 0.272 },
    { 0.0024, 0.4073, 0.2123 },
    { 0.0093, 0.503, 0.1582 },
    { 0.0291, 0.6082, 0.1117 },
    { 0.06327, 0.71, 0.07824999 },
    { 0.1096, 0.7932, 0.05725001 },
    { 0.1655, 0.862, 0.04216 },
    { 0.2257499, 0.9148501, 0.02984 },
    { 0.2904, 0.954, 0.0203 },
    { 0.3597, 0.9803, 0.0134 },
    { 0.4334499, 0.9949501, 0.008749999 },
    { 0.5120501, 1, 0.005749999 },
    { 0.5945, 0.995, 0.0039 },
    { 0.6784, 0.9786, 0.002749999 },
    { 0.7621, 0.952, 0.0021 },
    { 0.8425, 0.9154, 0.0018 },
    { 0.9163, 0.87, 0.001650001 },
    { 0.9786, 0.8163, 0.0014 },
    { 1.0263, 0.757, 0.0011 },
    { 1.0567, 0.6949, 0.001 },
    { 1.0622, 0.631, 0.0008 },
    { 1.0456, 0.5668, 0.0006 },
    { 1.0026, 0.503, 0.00034 },
    { 0.9384, 0.4412, 0.00024 },
    { 0.8544499, 0.381, 0.00019 },
    { 0.7514, 0.321, 0.0001 },
    { 0.6424, 0.265, 4.999999e-05 },
    { 0.5419, 0.217, 3e-05 },
    { 0.4479, 0.175, 2e-05 },
    { 0.3608, 0.1382, 1e-05 },
    { 0.2835, 0.107, 0 },
    { 0.2187, 0.0816, 0 },
    { 0.1649, 0.061, 0 },
    { 0.1212, 0.04458, 0 },
    { 0.0874, 0.032, 0 },
    { 0.0636, 0.0232, 0 },
    { 0.04677, 0.017, 0 },
    { 0.0329, 0.01192, 0 },
    { 0.0227, 0.00821, 0 },
    { 0.01584, 0.005723, 0 },
    { 0.01135916, 0.004102, 0 },
    { 0.008110916, 0.002929, 0 },
    { 0.005790346, 0.002091, 0 },
    { 0.004109457, 0.001484, 0 },
    { 0.002899327, 0.001047, 0 },
    { 0.00204919, 0.00074, 0 },
    { 0.001439971, 0.00052, 0 },
    { 0.0009999493, 0.0003611, 0 },
    { 0.0006900786, 0.0002492, 0 },
    { 0.0004760213, 0.0001719, 0 },
    { 0.0003323011, 0.00012, 0 },
    { 0.0002348261, 8.48e-05, 0 },
    { 0.0001661505, 6e-05, 0 },
    { 0.000117413, 4.24e-05, 0 },
    { 8.307527e-05, 3e-05, 0 },
    { 5.870652e-05, 2.12e-05, 0 },
    { 4.150994e-05, 1.499e-05, 0 },
    { 2.935326e-05, 1.06e-05, 0 },
    { 2.067383e-05, 7.4657e-06, 0 },
    { 1.455977e-05, 5.2578e-06, 0 },
    { 1.025398e-05, 3.7029e-06, 0 },
    { 7.221456e-06, 2.6078e-06, 0 },
    { 5.085868e-06, 1.8366e-06, 0 },
    { 3.581652e-06, 1.2934e-06, 0 },
    { 2.522525e-06, 9.1093e-07, 0 },
    { 1.776509e-06, 6.4153e-07, 0 },
    { 1.251141e-06, 4.5181e-07, 0 },
};

/* CIE illuminant D65 (ISO/CIE 11664-2), every 10 nm to 780. The standard interpolates linearly. */
static const double d65[] = {
    46.6383, 52.0891, 49.9755, 54.6482, 82.7549, 91.486,  93.4318, 86.6823, 104.865,
    117.008, 117.812, 114.861, 115.923, 108.811, 109.354, 107.802, 104.79,  107.689,
    104.405, 104.046, 100,     96.3342, 95.788,  88.6856, 90.0062, 89.5991, 87.6987,
    83.2886, 83.6992, 80.0268, 80.2146, 82.2778, 78.2842, 69.7213, 71.6091, 74.349,
    61.604,  69.8856, 75.087,  63.5927, 46.4182, 66.8054, 63.3828,
};

void observer_at(double xyz[3], double wavelength)
{
    bool seen = wavelength >= FIRST_WAVELENGTH && wavelength <= LAST_WAVELENGTH;
    double position = seen ? (wavelength - FIRST_WAVELENGTH) / WAVELENGTH_STEP : 0;
    int first = CLAMP((int)position - 1, 0, ROWS - 4);
    for (int c = 0; c < 3; c++) {
        double sum = 0;
        for (int i = first; i < first + 4; i++) {
            double lagrange = 1;
            for (int j = first; j < first + 4; j++)
                lagrange *= j == i ? 1 : (position - j) / (i - j);
            sum += lagrange * matching[i][c];
        }
        xyz[c] = seen && sum > 0 ? sum : 0;
    }
}

static double illuminant_at(enum illuminant illuminant, double wavelength)
{
    if (illuminant == ILLUMINANT_A) /* Planck's law, with the constants that define it */
        return pow(560 / wavelength, 5) / expm1(1.435e7 / (2848 * wavelength));
    if (illuminant != ILLUMINANT_D65)
        return 1;
    double position = MIN((wavelength - FIRST_WAVELENGTH) / 10, COUNT(d65) - 1);
    int row = MIN((int)position, COUNT(d65) - 2);
    return d65[row] + (position - row) * (d65[row + 1] - d65[row]);
}

/* Adds the integral from one sample to the next by trapezia that also meet at the table's rows. */
static void integrate(double xyz[3], struct spectral_sample from, struct spectral_sample to,
                      enum illuminant illuminant)
{
    double left = MAX(from.wavelength, FIRST_WAVELENGTH), end = MIN(to.wavelength, LAST_WAVELENGTH);
    while (left < end) {
        double right = MIN((floor(left / WAVELENGTH_STEP) + 1) * WAVELENGTH_STEP, end);
        for (int side = 0; side < 2; side++) {
            double at = side ? right : left, weights[3];
            double part = (at - from.wavelength) / (to.wavelength - from.wavelength);
            double power =
                (from.value + part * (to.value - from.value)) * illuminant_at(illuminant, at);
            observer_at(weights, at);
            for (int c = 0; c < 3; c++)
                xyz[c] += 0.5 * (right - left) * power * weights[c];
        }
        left = right;
    }
}

void spectrum_to_xyz(double xyz[3], const struct spectral_sample *samples, size_t count,
                     enum illuminant illuminant)
{
    double scale = 683; /* lumens for each watt at the peak */
    xyz[0] = xyz[1] = xyz[2] = 0;
    for (size_t i = 1; i < count; i++)
        integrate(xyz, samples[i - 1], samples[i], illuminant);
    if (illuminant != ILLUMINANT_NONE) {
        struct spectral_sample first = samples[0], last = samples[count - 1];
        double white[3] = { 0 };
        integrate(xyz, (struct spectral_sample){ FIRST_WAVELENGTH, first.value }, first,
                  illuminant);
        integrate(xyz, last, (struct spectral_sample){ LAST_WAVELENGTH, last.value }, illuminant);
        integrate(white, (struct spectral_sample){ FIRST_WAVELENGTH, 1 },
                  (struct spectral_sample){ LAST_WAVELENGTH, 1 }, illuminant);
        scale = 1 / white[1];
    } else if (count == 1) {
        observer_at(xyz, samples[0].wavelength);
        scale *= samples[0].value;
    }
    for (int c = 0; c < 3; c++)
        xyz[c] *= scale;
}
