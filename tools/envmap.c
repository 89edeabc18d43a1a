#include "cli/cli.h"
#include "color/convert.h"
#include "color/srgb.h"
#include "filter/crop.h"
#include "raster/capture.h"
#include "scene/map_convert.h"

enum { SIX_FACES = LAYOUT_CROSS + 1, CAPTURE_SIDE = 512 };
static const char *const layouts[] = { "latlong", "cube", "sphere", "cross", "faces", NULL };

static int from = -1, to = LAYOUT_LATLONG, depth = -1, samples = 4, frame_number;
static struct size size;
static double degrees[3], eye[3] = { NAN }, background[4] = { 0.16, 0.17, 0.2, 1 };
static bool stored;

static const struct cli_option options[] = {
    { 0, "from", "LAYOUT", "what the input is, if its shape does not tell",
      CLI_CHOICE(&from, layouts) },
    { 't', "to", "LAYOUT", "what to make", CLI_CHOICE(&to, layouts) },
    { 's', "size", "WxH", "the result's size, or each face's (default: about the same detail)",
      CLI_SIZE(&size, MAX_SIDE) },
    { 0, "rotate", "X,Y,Z", "turn the surroundings by these degrees about each axis in turn",
      CLI_VECTOR(degrees) },
    { 'd', "depth", "BITS", "the result's depth, if not the input's",
      CLI_CHOICE(&depth, depth_names) },
    { 0, "stored", NULL, "mix stored values, not linear light", CLI_FLAG(&stored) },
    { 0, "at", "X,Y,Z", "the operands are scenes: capture what is seen from this point",
      CLI_VECTOR(eye) },
    { 0, "frame", "N", "capture this frame of an animation",
      CLI_INTEGER(&frame_number, 0, INT32_MAX) },
    { 0, "samples", "N", "samples in a pixel of a capture",
      CLI_INTEGER(&samples, 1, MAX_RENDER_SAMPLES) },
    { 'b', "background", "COLOR",
      "behind a capture: an sRGB colour or 'none'; it hides an environment",
      CLI_COLOR(background) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "envmap",
    .summary = "convert an environment map (equirectangular, cube map, sphere), or capture one",
    .example = "envmap --at 0,1,0 --size 256x128 model.obj | envmap --to cross -o cross.png",
    .operands = "[MAP|SCENE]...",
    .options = options,
};

static struct map_conversion conversion;

static void write_frame(struct sink *sink, struct source *image)
{
    sink_image(sink, depth < 0 ? image : convert_depth(image, depth_values[depth]));
    frame_end();
    sink_end_frame(sink);
}

static void convert_and_write(struct sink *sink, struct source *map, int layout)
{
    conversion.from = map_layout_for(&map->info, layout);
    struct source *result = map_convert(map, conversion);
    if (to != SIX_FACES) {
        write_frame(sink, result);
        return;
    }
    struct image cube = source_to_image(result);
    for (int face = 0, side = cube.info.height; face < 6; face++)
        write_frame(sink,
                    crop(source_of_image(&cube), face * side, 0, side, side, EDGE_ZERO, NULL));
    image_free(&cube);
}

static void convert_faces(struct sink *sink, struct image faces[6])
{
    convert_and_write(sink, cube_of_faces(faces), LAYOUT_CUBE);
    for (int face = 0; face < 6; face++)
        image_free(&faces[face]);
}

static void convert_stream(const struct cli *cli, struct sink *sink)
{
    struct image_stream stream = stream_begin(cli->operands, cli->operand_count);
    struct image faces[6];
    int held = 0;
    for (struct source *frame; (frame = stream_next(&stream));) {
        if (from != SIX_FACES) {
            convert_and_write(sink, frame, from);
            continue;
        }
        faces[held] = source_to_image(frame);
        faces[held].info.file = NULL;
        frame_end();
        if ((held = (held + 1) % 6) == 0)
            convert_faces(sink, faces);
    }
    if (held)
        fail("a cube has six faces, +x -x +y -y +z -z, and the input ends after %d", held);
}

static void capture(const char *path, struct sink *sink)
{
    struct scene *scene = scene_load(path, &(struct scene_options){ 40, true, true });
    if (frame_number >= scene->frame_count)
        fail("there is no frame %d: the last is %ld", frame_number, scene->frame_count - 1);
    scene->shows_environment &= !cli_given(background);
    int unit_width, unit_height;
    map_size(conversion.to, 1, &unit_width, &unit_height);
    int side = conversion.width ? MIN(divide_up(conversion.width, unit_width), MAX_RENDER_SIDE)
                                : CAPTURE_SIDE;
    bool wants_floats = is_float_format(sink->format) || sink->format == FORMAT_HDR;
    struct film film = { side, side, { 0, 0, side, side }, samples, .exposure = 1 };
    film.depth = depth >= 0 ? depth_values[depth] : wants_floats ? DEPTH_FLOAT : UINT8_MAX;
    for (int c = 0; c < 4; c++)
        film.background[c] =
            c < 3 ? srgb_decode((float)fmax(background[c], 0)) : (float)CLAMP(background[c], 0, 1);
    struct image faces[6];
    capture_faces(faces, scene, eye, frame_number, &film);
    scene_free(scene);
    convert_faces(sink, faces);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    bool captures = cli_given(eye);
    cli_only_with(&from, !captures, "without --at");
    cli_only_with(&frame_number, captures, "with --at");
    cli_only_with(&samples, captures, "with --at");
    cli_only_with(background, captures, "with --at");
    cli_only_with(&size, to != SIX_FACES || size.width == size.height, "as a square to faces");
    cli_only_with(&size, to != LAYOUT_CUBE || size.width == 6 * size.height,
                  "in the ratio 6:1 to a cube");
    cli_only_with(&size, to != LAYOUT_CROSS || 3 * size.width == 4 * size.height,
                  "in the ratio 4:3 to a cross");
    cli_check_depth(&cli, depth);
    conversion = (struct map_conversion){ .to = to == SIX_FACES ? LAYOUT_CUBE : to,
                                          .width = size.width * (to == SIX_FACES ? 6 : 1),
                                          .height = size.height,
                                          .degrees = { degrees[0], degrees[1], degrees[2] },
                                          .stored = stored };
    struct sink sink = cli_sink(&cli);
    for (int i = 0; captures && i < MAX(cli.operand_count, 1); i++)
        capture(cli.operand_count ? cli.operands[i] : "-", &sink);
    if (!captures)
        convert_stream(&cli, &sink);
    sink_close(&sink);
    return STATUS_DONE;
}
