#include "cli/cli.h"
#include "cli/moves.h"
#include "filter/warp.h"
#include "geometry/homography.h"
#include "stream/flow_pairs.h"
#include "stream/frame_geometry.h"

static struct frame_geometry geometry;
static size_t file_move; /* the place of --transform among the moves */
static const char *flow_path;
static struct size size;
static double center[2] = { NAN }, background[4] = { NAN };
static int filter = FILTER_BILINEAR, edge = EDGE_ZERO;
static bool expand, stored, in_step;

static void add_transform(const char *path)
{
    if (geometry.transforms.path)
        fail_usage("--transform can be given only once; add others with --matrix");
    geometry.transforms.path = path;
    file_move = cli_motion.moves.count;
    LIST_ADD(cli_motion.moves)->kind = MOVE_TO_RESULT;
}

static const struct cli_option options[] = {
    { 't', "translate", "X,Y", "move right and down by so many pixels", CLI_CALL(cli_translate) },
    { 'r', "rotate", "DEG", "turn anticlockwise", CLI_CALL(cli_rotate) },
    { 's', "scale", "FACTOR", "enlarge or shrink; X,Y for each axis", CLI_CALL(cli_scale) },
    { 0, "shear", "X[,Y]", "add X times y to x, and Y times x to y", CLI_CALL(cli_shear) },
    { 0, "reflect", "HOW", "horizontal, vertical, or across a line at this angle",
      CLI_CALL(cli_reflect) },
    { 0, "matrix", "ROWS", "a 2x3 or 3x3 matrix from input to result, as in '1 0 5; 0 1 0'",
      CLI_CALL(cli_matrix) },
    { 0, "transform", "FILE", "such a matrix from a file: plain text, or JSON from keyfit",
      CLI_CALL(add_transform) },
    { 0, "center", "X,Y", "the point that turning, scaling, shearing and reflecting keep",
      CLI_VECTOR(center) },
    { 'i', "invert", NULL, "undo the moves instead", CLI_FLAG(&cli_motion.inverted) },
    { 0, "undistort", "CAMERA", "first remove this camera's lens distortion",
      CLI_FILE(&geometry.cameras.path) },
    { 0, "flow", "FILE", "take a pair's second frame back onto its first", CLI_FILE(&flow_path) },
    { 0, "in-step", NULL, "pair N frames with N flows instead of N-1", CLI_FLAG(&in_step) },
    { 0, "size", "WxH", "the result's size (default: the input's)", CLI_SIZE(&size, MAX_SIDE) },
    { 0, "expand", NULL, "make the result just large enough for the whole input",
      CLI_FLAG(&expand) },
    { 0, "filter", "FILTER", "how pixels mix", CLI_CHOICE(&filter, filter_names) },
    { 0, "stored", NULL, "mix the stored values instead of linear light", CLI_FLAG(&stored) },
    { 'e', "edge", "MODE", "what lies beyond the border", CLI_CHOICE(&edge, edge_names) },
    { 'b', "background", "COLOR", "what --edge zero shows (default: black, clear or unknown)",
      CLI_COLOR(background) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgwarp",
    .summary =
        "rotate or move an image, by an affine or perspective map or a flow field; undistort",
    .example = "imgwarp --rotate 12 --expand --background white photo.jpg -o tilted.png",
    .options = options,
};

static struct warp_options sampling;

static struct source *move_frame(struct source *in)
{
    int from[2] = { in->info.width, in->info.height };
    int to[2] = { size.width ? size.width : from[0], size.height ? size.height : from[1] };
    double matrix[3][3], whole[2] = { to[0], to[1] };
    if (geometry.transforms.path)
        memcpy(cli_motion.moves.items[file_move].matrix, geometry.matrix, sizeof matrix);
    motion_matrix(&cli_motion, from, to, matrix);
    if (!homography_invertible(matrix))
        fail_usage("together these moves flatten the picture to a line");
    if (expand && !motion_expand(matrix, from, whole))
        fail_at(image_name(&in->info), 0, "the picture reaches the horizon; give --size");
    check_image_size("the result", (int64_t)fmin(whole[0], 1e18), (int64_t)fmin(whole[1], 1e18),
                     in->info.channels);
    sampling.width = (int)whole[0];
    sampling.height = (int)whole[1];
    return warp_undistorted(in, frame_geometry_camera(&geometry, from[0], from[1]), matrix,
                            &sampling);
}

static void write_frame(struct sink *sink, struct source *image)
{
    sink_image(sink, image);
    frame_end();
    sink_end_frame(sink);
}

static void follow_moves(const struct cli *cli, struct sink *sink)
{
    struct image_stream stream = stream_begin(cli->operands, cli->operand_count);
    struct image first = { 0 };
    for (struct source *frame; (frame = stream_next(&stream));) {
        frame_geometry_next(&geometry);
        frame_geometry_check(&geometry, stream.frame);
        image_free(&first);
        if (stream.frame == 0 && frame_geometry_may_go_on(&geometry)) {
            first = source_to_image(frame);
            frame = source_of_image(&first);
        }
        write_frame(sink, move_frame(frame));
    }
    while (frame_geometry_next(&geometry)) { /* a lone still is repeated */
        frame_geometry_check(&geometry, first.pixels ? sink->frame : stream.frame);
        write_frame(sink, move_frame(source_of_image(&first)));
    }
    image_free(&first);
}

static void follow_flow(const struct cli *cli, struct sink *sink)
{
    struct flow_pairs pairs =
        flow_pairs_begin(cli->operands, cli->operand_count, &flow_path, in_step);
    while (flow_pairs_next(&pairs)) {
        cli_refuse_drawing(pairs.flow);
        const struct image_info *flow = &pairs.flow->info, *frame = &pairs.frame->info;
        if (flow->width != frame->width || flow->height != frame->height)
            fail_at(image_name(flow), 0, "the flow is %dx%d but %s is %dx%d; imgresize scales flow",
                    flow->width, flow->height, image_name(frame), frame->width, frame->height);
        write_frame(sink, warp_by_flow(pairs.frame, pairs.flow, &sampling));
    }
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    bool moves = cli_motion.moves.count, pivots = false;
    for (size_t i = 0; i < cli_motion.moves.count; i++)
        pivots |= cli_motion.moves.items[i].kind == MOVE_ABOUT_PIVOT;
    if (!moves && !flow_path && !geometry.cameras.path)
        fail_usage("say how to warp, as with --rotate, --transform, --flow or --undistort");
    cli_only_with(&flow_path, !moves && !geometry.cameras.path, "alone; pipe into another imgwarp");
    cli_only_with(&in_step, flow_path, "to --flow");
    cli_only_with(&size, !flow_path && !expand, "without --flow and --expand");
    cli_only_with(&expand, moves && !geometry.cameras.path, "to moves, without --undistort");
    cli_only_with(&cli_motion.inverted, moves, "to moves, such as --rotate and --transform");
    cli_only_with(center, pivots, "to --rotate, --scale, --shear and --reflect");
    cli_only_with(background, edge == EDGE_ZERO, "to --edge zero");
    cli_motion.pivot = cli_given(center) ? center : NULL;
    sampling = (struct warp_options){ .filter = filter,
                                      .stored = stored,
                                      .edge = edge,
                                      .background = cli_given(background) ? background : NULL };
    struct sink sink = cli_sink(&cli);
    (flow_path ? follow_flow : follow_moves)(&cli, &sink);
    sink_close(&sink);
    return STATUS_DONE;
}
