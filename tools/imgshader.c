#include "base/first_frame.h"
#include "cli/gl_options.h"
#include "gl/image_shader.h"
#include "stream/frame_relay.h"

/* One frame is read while a second is shaded and a third written. */
enum { FRAMES_IN_FLIGHT = 3, LARGEST_IN_FLIGHT = 1 << 27 };

static const char *const channel_names[] = { "gray", "rgb", "rgba", NULL };
static struct size size;
static int depth = -1, channels = -1;
static struct image_stream stream;

static const struct cli_option options[] = {
    { 's', "size", "WxH", "the result's size (default: the input's)", CLI_SIZE(&size, MAX_SIDE) },
    { 'd', "depth", "BITS", "the result's depth, if not the input's",
      CLI_CHOICE(&depth, depth_names) },
    { 'c', "channels", "LAYOUT", "the result's channels, if not the input's",
      CLI_CHOICE(&channels, channel_names) },
    GL_OPTIONS,
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgshader",
    .summary = "run a GLSL fragment or compute shader over each frame",
    .example = "imgshader <(echo 'void main() { color = texture(image, uv).bgra; }') photo.jpg -o "
               "swapped.png",
    .operands = "SHADER [IMAGE]...",
    .min_operands = 1,
    .options = options,
};

static struct source *shade(struct source *frame)
{
    return image_shader_run(frame, first_frame() + relay_frame_number(&stream));
}

int main(int argc, char **argv)
{
    static const int channel_counts[] = { 1, 3, 4 };
    struct cli cli = cli_parse(&tool, argc, argv);
    cli_check_depth(&cli, depth);
    struct sink sink = cli_sink(&cli);
    gl_open(gl_device);
    image_shader_begin(cli.operands[0],
                       (struct shader_result){ size.width, size.height,
                                               depth < 0 ? -1 : depth_values[depth],
                                               channels < 0 ? 0 : channel_counts[channels] });
    stream = stream_begin(cli.operands + 1, cli.operand_count - 1);
    for (struct source *frame; (frame = relay_frames(stream_next(&stream), &stream, &sink, shade,
                                                     LARGEST_IN_FLIGHT, FRAMES_IN_FLIGHT));) {
        sink_image(&sink, shade(frame));
        frame_end();
        sink_end_frame(&sink);
    }
    sink_close(&sink);
    return STATUS_DONE;
}
