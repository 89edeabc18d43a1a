/* Tables and the other small text files. The first byte picks the reader, and the rest is the file.
 */
#include "harness.h"

#include "color/names.h"
#include "draw/table_marks.h"
#include "feature/feature_set.h"
#include "feature/panorama.h"
#include "filter/weights.h"
#include "io/bezier_file.h"
#include "io/box_set.h"
#include "io/light_table.h"
#include "io/spectrum_table.h"
#include "io/transform_json.h"
#include "learn/labels.h"
#include "recon/known_views.h"

#include <math.h>

static void read_cells(const char *path)
{
    struct table_reader *table = table_open(path);
    while (table_next(table))
        for (int i = 0; table_columns(table)[i]; i++)
            if (table_find(table, "image") == i)
                fuzz_touch(table_text(table, i), strlen(table_text(table, i)) + 1);
            else
                table_real(table, i);
    table_close(table);
}

static void check_weights(struct weights weights)
{
    REQUIRE(weights.width > 0 && weights.height > 0 && isfinite(weights_sum(&weights).total));
    free(weights.values);
}

static void read_kernel(const char *path)
{
    check_weights(weights_from_text_file(path));
}

static void read_transforms(const char *path)
{
    struct transform_reader reader = transform_open(path);
    for (double matrix[3][3]; transform_next(&reader, matrix);)
        for (int i = 0; i < 9; i++)
            REQUIRE(isfinite(matrix[i / 3][i % 3]));
}

static void read_panorama(const char *path)
{
    struct panorama panorama = panorama_read(path);
    REQUIRE(panorama.count > 0);
    panorama_free(&panorama);
}

static void read_lights(const char *path)
{
    light_list lights = light_table_read(path);
    for (size_t i = 0; i < 3 * lights.count; i++)
        REQUIRE(isfinite(lights.items[i / 3].to[i % 3]));
    free(lights.items);
}

static void read_spectrum(const char *path)
{
    spectrum_list spectra = { 0 };
    read_spectra(&spectra, path);
    source_load(spectra_as_xyz(&spectra, 0, false));
    frame_end();
    free_spectra(&spectra);
}

static void read_patches(const char *path)
{
    size_t count;
    bezier_patch *patches = bezier_read(path, &count);
    fuzz_touch(patches, count * sizeof *patches);
    free(patches);
}

static void read_features(const char *path)
{
    struct feature_reader reader = feature_reader_of(table_open(path));
    for (struct feature_set set; feature_reader_next(&reader, &set);)
        feature_set_free(&set);
    feature_reader_close(&reader);
}

static void read_views(const char *path)
{
    known_view_list views = known_views_read(path);
    known_views_free(&views);
}

static void read_marks(const char *path)
{
    struct table_marks *marks = table_marks_read(path, MARKS_AUTO, NULL);
    row_index_finish(table_marks_index(marks));
    table_marks_free(marks);
}

static void read_boxes(const char *path)
{
    struct box_set set = box_set_read(&path, 1);
    for (size_t i = 0; i < set.boxes.count; i++) {
        const struct labelled_box *box = &set.boxes.items[i];
        REQUIRE((size_t)box->image < set.images.count && (size_t)box->label < set.labels.count);
        REQUIRE(isfinite(rect_overlap(box->rect, set.boxes.items[0].rect)) && !isnan(box->area));
    }
    box_set_free(&set);
}

static void read_labels(const char *path)
{
    struct label_lines lines = label_lines_read(path);
    struct label_set labels = { 0 };
    int *classes = xcalloc(lines.lines.count, sizeof *classes);
    for (size_t i = 0; i < lines.lines.count; i++)
        classes[i] = label_class(&labels, lines.lines.items[i]);
    labels_sort(&labels, classes, lines.lines.count);
    for (size_t i = 0; i < lines.lines.count; i++)
        REQUIRE(strcmp(labels.names.items[classes[i]], lines.lines.items[i]) == 0);
    free(classes);
    labels_free(&labels);
    label_lines_free(&lines);
}

void fuzz_target(const char *bytes, size_t size)
{
    static void (*const readers[])(const char *path) = {
        ['c' - 'a'] = read_cells,    ['k' - 'a'] = read_kernel,   ['t' - 'a'] = read_transforms,
        ['p' - 'a'] = read_panorama, ['l' - 'a'] = read_lights,   ['s' - 'a'] = read_spectrum,
        ['z' - 'a'] = read_patches,  ['f' - 'a'] = read_features, ['v' - 'a'] = read_views,
        ['m' - 'a'] = read_marks,    ['b' - 'a'] = read_boxes,    ['n' - 'a'] = read_labels,
    };
    if (*bytes == 'K') /* these two come from the command line */
        check_weights(weights_from_option(bytes + 1));
    else if (*bytes == 'C')
        parse_color(bytes + 1, (double[4]){ 0 });
    else if (*bytes >= 'a' && *bytes <= 'z' && readers[*bytes - 'a'])
        readers[*bytes - 'a'](fuzz_file_or_pipe("input", bytes + 1, size - 1));
}
