#include "io/spectrum_table.h"

#include "base/fail.h"
#include "base/path.h"
#include "base/text.h"
#include "io/number_lines.h"
#include "io/table_reader.h"

#include <math.h>
#include <strings.h>

static int wavelength_column(const char *const *names)
{
    for (int i = 0; names[i]; i++)
        if (strncasecmp(names[i], "wavelength", strlen("wavelength")) == 0 ||
            name_index((const char *const[]){ "nm", "lambda", NULL }, names[i]) >= 0)
            return i;
    return 0;
}

static int by_wavelength(const void *a, const void *b)
{
    double first = ((const struct spectral_sample *)a)->wavelength;
    double second = ((const struct spectral_sample *)b)->wavelength;
    return (first > second) - (first < second);
}

static void sort_and_check(struct spectrum *spectrum)
{
    struct spectral_sample *samples = spectrum->samples.items;
    size_t count = spectrum->samples.count;
    if (!count)
        fail_at(spectrum->file, 0, "spectrum '%s' has no values", spectrum->name);
    qsort(samples, count, sizeof *samples, by_wavelength);
    for (size_t i = 1; i < count; i++)
        if (samples[i].wavelength == samples[i - 1].wavelength)
            fail_at(spectrum->file, 0, "wavelength %g comes twice", samples[i].wavelength);
    if (samples[0].wavelength > LAST_WAVELENGTH || samples[count - 1].wavelength < FIRST_WAVELENGTH)
        fail_at(spectrum->file, 0, "wavelengths %g to %g are outside %d to %d; give them in nm",
                samples[0].wavelength, samples[count - 1].wavelength, FIRST_WAVELENGTH,
                LAST_WAVELENGTH);
}

void read_spectra(spectrum_list *spectra, const char *path)
{
    struct table_reader *table = table_open(path);
    const char *const *names = table_columns(table);
    const char *file = input_name(path);
    int along = wavelength_column(names);
    size_t first = spectra->count;
    /* Published spectra often have no header, so what was read as one may be a row. */
    struct spectral_sample top;
    bool headless = names[along] && is_number(names[along], &top.wavelength);
    for (int i = 0; names[i]; i++) {
        if (i == along)
            continue;
        struct spectrum *spectrum = LIST_ADD(*spectra);
        *spectrum =
            (struct spectrum){ .name = headless ? xprintf("%d", i) : xprintf("%s", names[i]),
                               .file = file };
        if (headless && is_number(names[i], &top.value))
            *LIST_ADD(spectrum->samples) = top;
    }
    if (spectra->count == first)
        fail_at(file, 1, "a spectrum needs a column of wavelengths and a column of values");

    while (table_next(table)) {
        double wavelength = table_real(table, along);
        if (!(wavelength > 0) || isinf(wavelength))
            table_fail(table, "the wavelength must be a positive number");
        for (int i = 0; names[i]; i++) {
            struct spectral_sample sample = { wavelength, table_real(table, i) };
            if (isinf(sample.value))
                table_fail(table, "a spectrum's values must be finite");
            if (i != along && !isnan(sample.value))
                *LIST_ADD(spectra->items[first + i - (i > along)].samples) = sample;
        }
    }
    table_close(table);
    for (size_t i = first; i < spectra->count; i++)
        sort_and_check(&spectra->items[i]);
}

struct source *spectra_as_xyz(const spectrum_list *spectra, enum illuminant illuminant,
                              bool absolute)
{
    struct image_info info = picture_info((int)spectra->count, 1, 3, DEPTH_FLOAT);
    struct image image = frame_image(&info);
    float *pixels = image_row(&image, 0);
    for (size_t i = 0; i < spectra->count; i++) {
        const struct spectrum *spectrum = &spectra->items[i];
        double xyz[3];
        spectrum_to_xyz(xyz, spectrum->samples.items, spectrum->samples.count, illuminant);
        bool scaled = !absolute && illuminant == ILLUMINANT_NONE && xyz[1] > 0;
        for (int c = 0; c < 3; c++)
            pixels[3 * i + c] = (float)(scaled ? xyz[c] / xyz[1] : xyz[c]);
    }
    return source_of_image(&image);
}

void free_spectra(spectrum_list *spectra)
{
    for (size_t i = 0; i < spectra->count; i++) {
        free(spectra->items[i].name);
        free(spectra->items[i].samples.items);
    }
    free(spectra->items);
}
