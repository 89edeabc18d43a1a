#include "stream/flow_pairs.h"

#include "base/fail.h"

#include <sys/stat.h>

static struct source *read_frame(struct held_stream *from)
{
    struct source *frame = from->ended ? NULL : stream_next(&from->stream);
    from->ended = !frame;
    return frame;
}

static void hold(struct held_stream *from, struct source *frame)
{
    from->held[from->held_count++] = source_to_image(frame);
    frame_end();
}

static void hold_up_to(struct held_stream *from, int count)
{
    for (struct source *frame; from->held_count < count && (frame = read_frame(from));)
        hold(from, frame);
    from->repeats = from->ended && from->held_count == 1;
}

static struct source *take(struct held_stream *from)
{
    long index = from->repeats ? 0 : from->taken;
    if (index > 0 && index <= from->held_count)
        image_free(&from->held[index - 1]);
    from->taken++;
    return index < from->held_count ? source_of_image(&from->held[index]) : read_frame(from);
}

static void release(struct held_stream *from)
{
    for (int i = 0; i < from->held_count; i++)
        image_free(&from->held[i]);
    stream_close(&from->stream);
}

struct flow_pairs flow_pairs_begin(const char *const *frame_paths, int count,
                                   const char *const *flow_path, bool in_step)
{
    struct flow_pairs pairs = { .frames.stream = stream_begin(frame_paths, count),
                                .flows.stream = stream_begin(flow_path, 1) };
    struct stat status;
    if (strcmp(*flow_path, "-") != 0 && stat(*flow_path, &status) == 0 && S_ISREG(status.st_mode)) {
        struct image_stream probe = stream_begin(flow_path, 1);
        stream_next(&probe);
        frame_end();
        pairs.reopens_flow = stream_still_name(&probe);
        stream_close(&probe);
    }
    if (pairs.reopens_flow)
        return pairs;
    /* Whatever makes the flows may need three frames to pass before it gives the second. */
    hold_up_to(&pairs.frames, 3);
    hold_up_to(&pairs.flows, 2);
    if (!in_step && !pairs.frames.repeats && !pairs.flows.repeats)
        pairs.frames.taken = 1;
    return pairs;
}

bool flow_pairs_next(struct flow_pairs *pairs)
{
    struct held_stream *frames = &pairs->frames, *flows = &pairs->flows;
    bool lone_flow = pairs->reopens_flow || flows->repeats;
    if (pairs->reopens_flow) {
        stream_close(&flows->stream);
        flows->stream = stream_begin(flows->stream.paths, 1);
    }
    pairs->frame = frames->repeats && lone_flow && frames->taken ? NULL : take(frames);
    pairs->flow = lone_flow && !pairs->frame ? NULL : take(flows);
    if (pairs->frame && pairs->flow)
        return true;
    if (pairs->flow && !frames->repeats)
        fail_at(flows->stream.paths[0], 0,
                "too many flows for %ld frames: N frames take N-1 flows, or N with --in-step",
                frames->stream.frame + 1);
    if (pairs->frame && !frames->repeats)
        fail_at(flows->stream.paths[0], 0, "ends after %ld flows, but more frames follow",
                flows->stream.frame + 1);
    frame_end();
    release(frames);
    release(flows);
    return false;
}
