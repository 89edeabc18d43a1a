#include "cli/cli.h"
#include "io/mesh_file.h"
#include "recon/pose_error.h"

static const char *const fit_names[] = { "similarity", "rigid", "none", NULL };

static int from = CAMERAS_UNKNOWN, to = CAMERAS_JSON, fit = FIT_SIMILARITY;
static const char *images, *lens_path, *points_path, *tracks_path, *compare_path, *align_path;
static struct size size;
static bool each;

static const struct cli_option options[] = {
    { 0, "from", "KIND", "what is read (default: by its content)",
      CLI_CHOICE(&from, camera_format_names) },
    { 't', "to", "KIND", "what is written; colmap needs -o FOLDER",
      CLI_CHOICE(&to, camera_format_names) },
    { 0, "images", "FOLDER", "where the names in the other program's files start from",
      CLI_FILE(&images) },
    { 's', "size", "WxH", "of the pictures, where the file does not say and they are not at hand",
      CLI_SIZE(&size, MAX_SIDE) },
    { 'c', "camera", "FILE", "give every pose the size and lens of this file's first camera",
      CLI_FILE(&lens_path) },
    { 0, "points", "FILE", "the cloud to put into a COLMAP model, or to take out of one",
      CLI_FILE(&points_path) },
    { 0, "tracks", "TABLE", "where that cloud's points were seen, for a COLMAP model",
      CLI_FILE(&tracks_path) },
    { 0, "compare", "TRUTH", "print the error of the poses against these cameras",
      CLI_FILE(&compare_path) },
    { 0, "each", NULL, "print it for each camera", CLI_FLAG(&each) },
    { 0, "align", "TRUTH", "move the cameras into the world of these", CLI_FILE(&align_path) },
    { 0, "fit", "KIND", "how the two worlds may differ", CLI_CHOICE(&fit, fit_names) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "camconvert",
    .summary = "convert camera files (COLMAP, NeRF, TUM and others), and compare poses",
    .example = "campath --orbit 12 model.obj | camconvert --to colmap -o sparse",
    .operands = "[CAMERAS]...",
    .writes = WRITES_TABLES,
    .options = options,
};

static void measure(const char *path, int *width, int *height)
{
    if (!is_readable_image(path))
        return;
    struct image_stream stream = stream_begin(&path, 1);
    const struct source *frame = stream_next(&stream);
    *width = frame->info.width;
    *height = frame->info.height;
    frame_end();
    stream_close(&stream);
}

static struct camera_set empty_set(bool needs_sizes)
{
    return (struct camera_set){ .width = size.width,
                                .height = size.height,
                                .measure = needs_sizes ? measure : NULL,
                                .images = images };
}

static void share_lens(struct camera_set *set)
{
    struct camera_set lenses = empty_set(true);
    camera_set_read(&lenses, lens_path, CAMERAS_UNKNOWN);
    for (size_t i = 0; i < set->times.count; i++) {
        struct camera *camera = &set->cameras.list.items[i], lens = lenses.cameras.list.items[0];
        memcpy(lens.R, camera->R, sizeof lens.R);
        memcpy(lens.t, camera->t, sizeof lens.t);
        lens.name = camera->name;
        lens.frame = camera->frame;
        *camera = lens;
    }
    camera_set_free(&lenses);
}

static bool needs_sizes(void)
{
    return to == CAMERAS_JSON || to == CAMERAS_COLMAP || to == CAMERAS_NERF;
}

static void check_complete(const struct camera_set *set)
{
    for (size_t i = 0; i < set->times.count && to != CAMERAS_TUM; i++) {
        const struct camera *camera = &set->cameras.list.items[i];
        if (size.width && (camera->width != size.width || camera->height != size.height))
            fail_usage("%s gives a size of its own, %dx%d; leave out --size", set->cameras.path,
                       camera->width, camera->height);
        if (camera->K[2][2] == 0 && !isnan(set->times.items[i]))
            fail_usage("%s holds poses alone; give a lens with --camera FILE", set->cameras.path);
        if (camera->K[2][2] == 0 || (needs_sizes() && !(camera->width && camera->height)))
            fail_usage("%s does not give the size of %s; give --size WxH, or --images FOLDER",
                       set->cameras.path, camera->name ? camera->name : "its pictures");
    }
}

static void compare_or_align(struct camera_set *set, const struct cli *cli)
{
    struct camera_set truth = empty_set(false);
    camera_set_read(&truth, compare_path ? compare_path : align_path, CAMERAS_UNKNOWN);
    struct camera_pairs pairs = pair_cameras(set, &truth, fit);
    if (compare_path) {
        struct sink sink = cli_sink(cli);
        (each ? put_pose_errors : put_pose_summary)(
            sink_table(&sink, each ? pose_error_columns : pose_summary_columns), &pairs);
        sink_close(&sink);
    }
    for (size_t i = 0; i < set->times.count; i++)
        similarity_move_camera(&pairs.map, &set->cameras.list.items[i]);
    free(pairs.partners);
    camera_set_free(&truth);
}

static void check_usage(const struct cli *cli)
{
    cli_only_with(&each, compare_path, "to --compare");
    cli_only_with(&fit, compare_path || align_path, "to --compare and --align");
    cli_only_with(&align_path, !compare_path, "without --compare, which aligns by itself");
    cli_only_with(&to, !compare_path, "without --compare, which prints a table");
    cli_only_with(&points_path, !compare_path && !align_path, "without --compare and --align");
    cli_only_with(&tracks_path, points_path && to == CAMERAS_COLMAP,
                  "with --to colmap and --points");
    if (to == CAMERAS_COLMAP && (!cli->output || strcmp(cli->output, "-") == 0))
        fail_usage("a COLMAP model is a folder; name it with -o");
    if (cli->format == FORMAT_TSV && !compare_path)
        fail_usage("cameras are not written as a table; choose their format with --to");
    if (points_path && to != CAMERAS_COLMAP && cli->operand_count > 1)
        fail_usage("--points takes the cloud out of one model");
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    check_usage(&cli);
    struct camera_set set = empty_set(!compare_path && !lens_path && to != CAMERAS_TUM);
    set.wants_points = points_path && to != CAMERAS_COLMAP;
    for (int i = 0; i < MAX(cli.operand_count, 1); i++)
        camera_set_read(&set, cli.operand_count ? cli.operands[i] : "-", from);
    if (set.wants_points && !set.points)
        fail_usage("--points applies only to and from a COLMAP model");
    if (lens_path)
        share_lens(&set);
    if (compare_path || align_path)
        compare_or_align(&set, &cli);
    if (points_path && !set.wants_points) {
        set.points = xmalloc(sizeof *set.points);
        *set.points = mesh_read(points_path);
    }
    if (tracks_path)
        camera_set_read_tracks(&set, tracks_path);
    if (!compare_path) {
        check_complete(&set);
        camera_set_write(&set, cli.output, to);
    }
    if (set.wants_points) {
        struct mesh_sink sink = mesh_sink_open(points_path, MESH_FORMAT_DEFAULT);
        mesh_sink_write(&sink, set.points);
    }
    camera_set_free(&set);
    return STATUS_DONE;
}
