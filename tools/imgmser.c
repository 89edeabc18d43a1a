#include "cli/side_output.h"
#include "draw/canvas.h"
#include "feature/descriptors.h"
#include "feature/mser.h"

static int polarity = POLARITY_BOTH, descriptor = DESCRIPTOR_SIFT, patch_side = 32;
static double max_share = 0.25, extent = 3;
static const char *patches_path;
static struct sink patches;
static struct mser_settings settings = { .delta = 0.02,
                                         .max_variation = 0.25,
                                         .min_diversity = 0.2,
                                         .min_area = 30,
                                         .max_count = MAX_MESH_ELEMENTS + 1 };

static const struct cli_option options[] = {
    { 'n', "max", "N", "keep only the most stable regions",
      CLI_INTEGER(&settings.max_count, 1, MAX_MESH_ELEMENTS) },
    { 0, "polarity", "KIND", "which regions to find", CLI_CHOICE(&polarity, polarity_names) },
    { 0, "delta", "FRACTION", "step of the threshold, as a part of the picture's range",
      CLI_LEVEL(&settings.delta, 0.002, 1) },
    { 0, "max-variation", "FRACTION", "most that a region's area may grow over that step",
      CLI_LEVEL(&settings.max_variation, 0, 10) },
    { 0, "min-diversity", "FRACTION", "least that the areas of nested regions differ",
      CLI_LEVEL(&settings.min_diversity, 0, 0.9) },
    { 0, "min-area", "PIXELS", "smallest region", CLI_REAL(&settings.min_area, 1, INT32_MAX) },
    { 0, "max-area", "FRACTION", "largest region, as a part of the picture",
      CLI_LEVEL(&max_share, 0, 1) },
    { 'd', "descriptor", "KIND", "for tables: what to say of each patch",
      CLI_CHOICE(&descriptor, descriptor_names) },
    { 0, "extent", "FACTOR", "a patch's width, over that of the ellipse",
      CLI_REAL(&extent, 0.5, 20) },
    { 0, "patches", "FILE", "also write each region's patch, as a stream",
      CLI_FILE(&patches_path) },
    { 0, "patch-size", "PIXELS", "side of those patches",
      CLI_INTEGER(&patch_side, 2, MAX_PATCH_SIDE) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgmser",
    .summary = "find blobs as maximally stable regions, and draw or describe their ellipses",
    .example = "imgmser -f tsv --patches patches.pgm photo.jpg",
    .writes = WRITES_IMAGES | WRITES_TABLES,
    .options = options,
};

static float degrees(float radians)
{
    return radians * (float)(180 / M_PI);
}

static void draw_regions(struct sink *sink, struct source *picture, struct stable_regions regions)
{
    static const float BRIGHT_COLOR[4] = { 1, 0.6F, 0.1F, 1 };
    struct canvas *canvas = canvas_new();
    for (size_t i = regions.count; i-- > 0;) {
        const struct stable_region *region = &regions.items[i];
        struct pen pen = marking_pen(&picture->info);
        if (region->bright)
            memcpy(pen.color, BRIGHT_COLOR, sizeof pen.color);
        for (int rim = 1; rim >= 0; rim--)
            canvas_ellipse(canvas, (struct spot){ region->x, region->y }, region->major,
                           region->minor, degrees(region->angle), rim ? rim_pen(pen) : pen);
    }
    sink_image(sink, canvas_paint(canvas, drawing_ground(picture, "regions")));
}

/* The `angle` column is the ellipse's, so the patch's own moves to `orientation`. */
static void list_regions(struct cli_run *run, struct stable_regions regions,
                         struct feature_set *set)
{
    static const char *const names[] = { "major",     "minor",       "area", "polarity",
                                         "variation", "orientation", NULL };
    enum { EXTRAS = COUNT(names) - 1 };
    float *values = frame_alloc(sizeof(float) * EXTRAS * regions.count);
    for (size_t i = 0; i < regions.count; i++) {
        const struct stable_region *region = &regions.items[i];
        float row[EXTRAS] = { region->major,       region->minor,
                              (float)region->area, region->bright ? 1 : -1,
                              region->variation,   roundf(100 * set->points[i].angle) / 100 };
        memcpy(values + EXTRAS * i, row, sizeof row);
        set->points[i].angle = degrees(region->angle);
    }
    feature_set_write(&run->sink, set, stream_still_name(&run->stream), run->stream.frame,
                      &(struct feature_extras){ names, values });
}

static void describe_regions(struct cli_run *run, struct stable_regions regions,
                             const struct plane_pyramid *pyramid, int depth)
{
    bool lists = is_table_format(run->sink.format);
    struct feature_set set = { 0 };
    struct stretch *stretches = frame_alloc(regions.count * sizeof *stretches);
    for (size_t i = 0; i < regions.count; i++) {
        const struct stable_region *region = &regions.items[i];
        float scale = sqrtf(region->major * region->minor) * (float)extent / PATCH_REACH;
        feature_set_add(&set, (struct feature){ region->x, region->y, scale, NAN, region->margin });
        stretches[i] = (struct stretch){ region->major / region->minor, region->angle };
    }
    describe_features(&set, pyramid, stretches,
                      &(struct descriptor_settings){ lists ? descriptor : DESCRIPTOR_NONE,
                                                     DEFAULT_PATCH_SIDE, DEFAULT_HISTOGRAM_BINS });
    if (patches_path)
        write_patches(&patches, &set, pyramid, stretches, patch_side, depth);
    if (lists)
        list_regions(run, regions, &set);
    feature_set_free(&set);
}

static void process(struct cli_run *run, struct source *picture)
{
    struct plane_pyramid pyramid = patch_pyramid(padded_plane_load(picture));
    settings.max_area = max_share * picture->info.width * picture->info.height;
    struct stable_regions regions = find_stable_regions(pyramid.levels, &settings);
    if (is_table_format(run->sink.format) || patches_path)
        describe_regions(run, regions, &pyramid, image_depth(&picture->info));
    plane_pyramid_free(&pyramid);
    if (!is_table_format(run->sink.format))
        draw_regions(&run->sink, picture, regions);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    cli_only_with(&descriptor, is_table_format(cli.format), "to tables; add -f tsv");
    cli_only_with(&extent, is_table_format(cli.format) || patches_path, "to tables and --patches");
    cli_only_with(&patch_side, patches_path, "with --patches");
    settings.polarity = (enum polarity)polarity;
    patches = side_output_open("patches", patches_path, FORMAT_DEFAULT);
    cli_each_frame(&cli, process);
    if (patches_path)
        sink_close(&patches);
    return STATUS_DONE;
}
