/* The loop from input frames to the output. */
#include "cli/cli.h"
#include "cli/preview.h"
#include "stream/frame_relay.h"

const char *const depth_names[] = { "8", "16", "float", NULL };
const int depth_values[] = { UINT8_MAX, UINT16_MAX, DEPTH_FLOAT };

void cli_check_depth(const struct cli *cli, int choice)
{
    if (choice >= 0 && !format_holds_depth(cli->format, depth_values[choice]))
        fail_usage("%s cannot hold --depth %s", format_names[cli->format], depth_names[choice]);
}

struct sink cli_sink(const struct cli *cli)
{
    struct sink sink = sink_open(cli->output, cli->format);
    sink.preview = preview_picture;
    return sink;
}

int cli_each_frame(const struct cli *cli,
                   void (*process)(struct cli_run *run, struct source *frame))
{
    struct cli_run run = { stream_begin(cli->operands, cli->operand_count), cli_sink(cli), NULL };
    for (struct source *frame; (frame = stream_next(&run.stream));) {
        if (run.pure_filter)
            frame = relay_small_frames(frame, &run.stream, &run.sink, run.pure_filter);
        if (!frame)
            break;
        process(&run, frame);
        frame_end();
        sink_end_frame(&run.sink);
    }
    sink_close(&run.sink);
    return STATUS_DONE;
}

static struct source *(*frame_filter)(struct source *frame);

static void filter_frame(struct cli_run *run, struct source *frame)
{
    sink_image(&run->sink, frame_filter(frame));
}

int cli_filter(const struct cli *cli, struct source *(*filter)(struct source *frame))
{
    frame_filter = filter;
    return cli_each_frame(cli, filter_frame);
}

static void filter_pure_frame(struct cli_run *run, struct source *frame)
{
    filter_frame(run, frame);
    run->pure_filter = frame_filter;
}

int cli_pure_filter(const struct cli *cli, struct source *(*filter)(struct source *frame))
{
    frame_filter = filter;
    return cli_each_frame(cli, filter_pure_frame);
}

void cli_put_image(struct table_writer *table, struct image_stream *stream)
{
    table_put_image(table, stream_still_name(stream), stream->frame);
}

void cli_refuse_drawing(const struct source *frame)
{
    const char *subject = frame->info.subject;
    if (frame->info.kind == KIND_DRAWING)
        fail_at(image_name(&frame->info), 0,
                "this is a drawing of %s, not the data; add -f %s to the tool that made it",
                subject, strcmp(subject, "flow") == 0 ? "flo" : "pfm");
}
