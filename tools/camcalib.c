#include "cli/cli.h"
#include "feature/lattice.h"
#include "geometry/projection.h"
#include "geometry/triangulate.h"
#include "recon/board_views.h"
#include "recon/calibrate.h"

static const char *const model_names[] = { "auto", "none", "k1", "k1k2", "k1k2p1p2", "full", NULL };

static struct size board, size;
static double square = 1;
static int model = DISTORTION_AUTO;
static bool stereo;
static const char *points_path, *poses_path, *corners_path;

static const struct cli_option options[] = {
    { 'b', "board", "WxH", "the inner corners of the chessboard, across and down",
      CLI_SIZE(&board, MAX_BOARD_SIDE) },
    { 0, "square", "LENGTH", "the side of a square, in the unit that poses are to have",
      CLI_REAL(&square, 1e-9, 1e9) },
    { 0, "stereo", NULL, "the first half of the images are a rig's left views, the rest its right",
      CLI_FLAG(&stereo) },
    { 'p', "points", "TABLE", "known points and their pixels, instead of a board",
      CLI_FILE(&points_path) },
    { 's', "size", "WxH", "of the pictures that those were seen in", CLI_SIZE(&size, MAX_SIDE) },
    { 'd', "distortion", "TERMS", "which of the lens's terms to fit",
      CLI_CHOICE(&model, model_names) },
    { 0, "poses", "FILE", "write a camera for each view that was used", CLI_FILE(&poses_path) },
    { 0, "corners", "FILE", "write a table of their corners", CLI_FILE(&corners_path) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "camcalib",
    .summary = "find a camera's intrinsics and distortion: calibration by chessboard or points",
    .example = "campath --orbit 1 model.obj | camproject --camera - model.obj | camcalib --points "
               "- --size 800x600",
    .writes = WRITES_TABLES,
    .options = options,
};

static void write_views(const known_view_list *views, struct output *poses, struct sink *corners)
{
    for (const struct known_view *view = views->items; view < views->items + views->count; view++) {
        if (poses && view->used)
            write_fitted_camera(poses, &view->camera, view->rms, NULL);
        for (size_t i = 0; corners && view->used && i < view->points.count; i++) {
            const struct known_point *point = &view->points.items[i];
            char number[24];
            snprintf(number, sizeof number, "%zu", i);
            put_sighting(sink_table(corners, sighting_columns), &view->camera, number, point->pixel,
                         project_point(&view->camera, point->position, (double[2]){ 0 }),
                         point->position);
        }
    }
}

/* A lone view of known points is asked for its own pose and matrix. */
static void write_camera(struct output *out, const struct calibration *calibration)
{
    json_t *more =
        json_pack("{sisf}", "views", calibration->used, "focal_error", calibration->focal_error);
    bool lone = points_path && calibration->view_count == 1;
    const struct camera *camera = lone ? &calibration->views->camera : &calibration->camera;
    if (lone) {
        double P[3][4];
        projection_of_camera(P, camera);
        json_object_set_new(more, "P", json_numbers((double *)P, 12, 4));
    }
    write_fitted_camera(out, camera, calibration->rms, more);
}

static void check_usage(const struct cli *cli)
{
    cli_only_with(&board, !points_path, "without --points");
    cli_only_with(&square, !points_path, "to --board");
    cli_only_with(&stereo, !points_path, "to --board");
    cli_only_with(&corners_path, !points_path, "to --board");
    cli_only_with(&size, points_path, "to --points");
    if (points_path && (!size.width || cli->operand_count))
        fail_usage("--points takes --size WxH, and no images");
    if (!points_path && MIN(board.width, board.height) < 3)
        fail_usage("give the board's inner corners, at least 3 each way, as in --board 9x6 for "
                   "10x7 squares");
    if (cli->format == FORMAT_TSV)
        fail_usage("cameras are JSON; --corners writes a table");
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    check_usage(&cli);
    struct output *out = output_open(cli.output),
                  *poses = poses_path ? output_open(poses_path) : NULL;
    struct sink corners =
        corners_path ? sink_open(corners_path, FORMAT_DEFAULT) : (struct sink){ 0 };
    int sides = 1 + stereo;
    struct image_stream stream = stream_begin(cli.operands, cli.operand_count);
    known_view_list views =
        points_path ? known_views_read(points_path)
                    : find_board_views(&stream, board.width, board.height, square, sides);
    struct calibration rig[2];
    for (int side = 0, count = (int)views.count / sides; side < sides; side++) {
        struct known_view *own = views.items + (side ? count : 0);
        rig[side] = (struct calibration){ own, count, .camera = own->camera, .model = model,
                                          .seed = cli.seed };
        if (points_path)
            rig[side].camera = (struct camera){ .width = size.width, .height = size.height };
        calibrate(&rig[side]);
    }
    if (stereo)
        calibrate_rig(rig);
    for (int side = 0; side < sides; side++)
        write_camera(out, &rig[side]);
    write_views(&views, poses, corners_path ? &corners : NULL);
    if (poses)
        output_commit(poses);
    sink_close(&corners);
    output_commit(out);
    known_views_free(&views);
    return STATUS_DONE;
}
