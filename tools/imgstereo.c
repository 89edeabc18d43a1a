#include "cli/side_output.h"
#include "draw/false_color.h"
#include "recon/stereo.h"
#include "stream/stream_pairs.h"

static struct stereo_settings settings = { .low = OPEN_DISPARITY,
                                           .high = OPEN_DISPARITY,
                                           .radius = 4 };
static const char *occlusion_path, *range;
static struct false_color look = FALSE_COLOR(SHOW_DISPARITY);

static const struct cli_option options[] = {
    { 'm', "method", "METHOD", "semi-global or block matching",
      CLI_CHOICE(&settings.method, stereo_method_names) },
    { 'p', "preset", "PRESET", "time against accuracy",
      CLI_CHOICE(&settings.preset, flow_preset_names) },
    { 'd', "max-disparity", "N", "the largest to try (default found for each pair)",
      CLI_INTEGER(&settings.high, -MAX_SIDE, MAX_SIDE) },
    { 0, "min-disparity", "N", "the smallest to try (default found, or 0 with --max-disparity)",
      CLI_INTEGER(&settings.low, -MAX_SIDE, MAX_SIDE) },
    { 0, "radius", "PIXELS", "of a block", CLI_INTEGER(&settings.radius, 1, MAX_BLOCK_RADIUS) },
    { 0, "sparse", NULL, "leave unknown the pixels that the right view does not confirm",
      CLI_FLAG(&settings.sparse) },
    { 0, "occlusion", "FILE", "also write a mask of those pixels", CLI_FILE(&occlusion_path) },
    { 'r', "range", "[LOW,]HIGH", "the drawing's scale", CLI_TEXT(&range) },
    { 0, "colormap", "NAME", "the drawing's colours", CLI_CHOICE(&look.colormap, colormap_names) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgstereo",
    .summary = "find depth as the disparity of a rectified stereo pair",
    .example = "imgcrop --region 300x240+0+0 photo.jpg | imgstereo - <(imgcrop --region "
               "300x240+9+0 photo.jpg) -o disparity.pfm",
    .operands = "[LEFT [RIGHT]]",
    .max_operands = 2,
    .options = options,
};

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    bool draws = !is_float_format(cli.format);
    cli_only_with(&settings.radius, settings.method == STEREO_BLOCK, "to --method block");
    cli_only_with(&range, draws, "to drawings, not to pfm or npy");
    cli_only_with(&look.colormap, draws, "to drawings, not to pfm or npy");
    if (cli_given(&settings.high) && settings.low > settings.high)
        fail_usage("--min-disparity is above --max-disparity");
    settings.wants_mask = occlusion_path;
    if (range)
        false_color_set_range(&look, range);
    struct sink sink = cli_sink(&cli);
    struct sink masks = side_output_open("occlusion", occlusion_path, FORMAT_DEFAULT);
    struct stream_pairs pairs = stream_pairs_begin(cli.operands, cli.operand_count);
    long lost = 0;
    while (stream_pairs_next(&pairs)) {
        stream_pairs_check_sizes(&pairs);
        struct disparity disparity = find_disparity(pairs.frames[0], pairs.frames[1], &settings);
        struct source *data = plane_source(&disparity.values);
        sink_image(&sink, draws ? false_color(&look, data, "disparity") : data);
        if (occlusion_path)
            sink_image(&masks, unconfirmed_mask(&disparity));
        lost += !disparity.found;
        frame_end();
        sink_end_frame(&sink);
        side_output_end_frame(&masks);
    }
    report_unmatched_pairs(lost, pairs.pair);
    sink_close(&sink);
    side_output_close(&masks);
    return STATUS_DONE;
}
