#include "cli/side_output.h"
#include "feature/match.h"
#include "feature/pair_table.h"
#include "feature/sift.h"
#include "filter/warp.h"
#include "io/camera_json.h"
#include "io/camera_list.h"
#include "io/transform_json.h"
#include "recon/rectify.h"
#include "stream/stream_pairs.h"

static const char *camera_path, *match_path, *right_path, *camera_out_path, *transform_path;
static int fit = RECTIFY_CENTER, filter = FILTER_BILINEAR;
static bool stored;

static const struct cli_option options[] = {
    { 'c', "camera", "FILE", "the left and the right camera", CLI_FILE(&camera_path) },
    { 0, "matches", "FILE", "instead, a table of matches (default: found in the first pair)",
      CLI_FILE(&match_path) },
    { 0, "fit", "FIT", "keep the scale, zoom in until no border shows, or zoom out to keep all",
      CLI_CHOICE(&fit, rectified_fit_names) },
    { 0, "filter", "FILTER", "how pixels are mixed", CLI_CHOICE(&filter, filter_names) },
    { 0, "stored", NULL, "mix stored values, not light", CLI_FLAG(&stored) },
    { 0, "right", "FILE", "write the right views here, and not after the left ones",
      CLI_FILE(&right_path) },
    { 0, "save-camera", "FILE", "also write the two cameras of the results",
      CLI_FILE(&camera_out_path) },
    { 0, "save-transform", "FILE",
      "also write the two maps, which apply once distortion is removed",
      CLI_FILE(&transform_path) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgrectify",
    .summary = "warp a stereo pair so that its epipolar lines are rows",
    .example = "for turn in 30 34; do objrender --view $turn,20 --save-camera - -o $turn.ppm "
               "model.obj; done | imgrectify -c - 30.ppm 34.ppm | imgstereo -o disparity.pfm",
    .operands = "[LEFT [RIGHT]]",
    .max_operands = 2,
    .options = options,
};

static struct rectification from_cameras(const struct camera sizes[2])
{
    struct camera_list list = camera_list_read(camera_path);
    if (list.list.count != 2)
        fail_at(camera_path, 0, "holds %zu cameras; give the left one and then the right",
                list.list.count);
    struct camera cameras[2];
    for (int i = 0; i < 2; i++) {
        cameras[i] = camera_list_resized(&list, i, sizes[i].width, sizes[i].height);
        cameras[i].name = NULL;
    }
    camera_list_free(&list);
    return rectify_cameras(cameras, fit);
}

static struct rectification from_table(const struct camera sizes[2], int seed)
{
    struct pair_reader reader = pair_reader_open(match_path);
    LIST(struct point_pair) all = { 0 };
    while (pair_reader_next(&reader)) /* the rig is the same in every frame */
        for (size_t i = 0; i < reader.pairs.count; i++)
            *LIST_ADD(all) = reader.pairs.items[i];
    pair_reader_close(&reader);
    frame_defer(free, all.items);
    return rectify_matches(all.items, all.count, sizes, fit, seed);
}

static struct rectification from_pictures(struct source *const views[2],
                                          const struct camera sizes[2], int seed)
{
    struct sift_settings settings = SIFT_DEFAULTS;
    struct feature_set sets[2];
    settings.max_count = 4000;
    settings.coarse = (int64_t)sizes->width * sizes->height > 1000000;
    for (int i = 0; i < 2; i++) {
        source_keep(views[i]);
        sets[i] = find_sift(views[i], &settings);
    }
    struct matches matches =
        match_features(&sets[0], &sets[1], &(struct match_settings)MATCH_DEFAULTS);
    struct point_pair *pairs = frame_alloc(matches.count * sizeof *pairs);
    for (size_t i = 0; i < matches.count; i++) {
        const struct feature *a = &sets[0].points[matches.items[i].first],
                             *b = &sets[1].points[matches.items[i].second];
        pairs[i] = (struct point_pair){ a->x, a->y, b->x, b->y };
    }
    free(matches.items);
    feature_set_free(&sets[0]);
    feature_set_free(&sets[1]);
    return rectify_matches(pairs, matches.count, sizes, fit, seed);
}

static struct rectification plan(struct source *const views[2], int seed)
{
    struct camera sizes[2];
    for (int i = 0; i < 2; i++)
        sizes[i] =
            (struct camera){ .width = views[i]->info.width, .height = views[i]->info.height };
    return camera_path  ? from_cameras(sizes)
           : match_path ? from_table(sizes, seed)
                        : from_pictures(views, sizes, seed);
}

static void write_view(struct sink *sink, struct source *view, const struct rectification *it,
                       int side)
{
    const struct camera *camera = &it->before[side];
    if (view->info.width != camera->width || view->info.height != camera->height)
        fail_at(image_name(&view->info), 0, "a view is %dx%d, but the first was %dx%d",
                view->info.width, view->info.height, camera->width, camera->height);
    struct warp_options sampling = { it->width, it->height, filter, stored, EDGE_ZERO, NULL };
    sink_image(sink, warp_undistorted(view, camera, it->maps[side], &sampling));
}

static void save_plan(struct sink *cameras, struct sink *maps, const struct rectification *it)
{
    for (int side = 0; side < 2; side++) {
        if (camera_out_path) {
            camera_write(sink_output(cameras), &it->after[side]);
            sink_end_frame(cameras);
        }
        if (transform_path) {
            transform_write(sink_output(maps), it->maps[side], NULL);
            sink_end_frame(maps);
        }
    }
    /* Before any picture, so that a later stage of the pipe finds them. */
    if (camera_out_path)
        sink_close(cameras);
    if (transform_path)
        sink_close(maps);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    cli_only_with(&match_path, !camera_path, "without --camera");
    cli_only_with(&camera_out_path, camera_path,
                  "with --camera; matches alone give only --save-transform");
    struct sink sink = cli_sink(&cli), rights = side_output_open("right", right_path, cli.format);
    struct sink cameras = side_text_open(camera_out_path);
    struct sink maps = side_text_open(transform_path);
    struct stream_pairs pairs = stream_pairs_begin(cli.operands, cli.operand_count);
    for (struct rectification it = { 0 }; stream_pairs_next(&pairs);) {
        if (pairs.pair == 0) {
            it = plan(pairs.frames, cli.seed);
            save_plan(&cameras, &maps, &it);
        }
        write_view(&sink, pairs.frames[0], &it, 0);
        if (!right_path)
            sink_end_frame(&sink);
        write_view(right_path ? &rights : &sink, pairs.frames[1], &it, 1);
        frame_end();
        sink_end_frame(&sink);
        side_output_end_frame(&rights);
    }
    sink_close(&sink);
    side_output_close(&rights);
    return STATUS_DONE;
}
