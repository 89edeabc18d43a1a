/* Small frames, one to a thread. Their few bands would keep few threads busy, and each pass over
 * them would move rows from one core's cache to another's. */
#pragma once

#include "stream/image_stream.h"
#include "stream/sink.h"

/* Filters `frame` and those that follow it in the stream, and writes them in order, for as long as
 * they are small. Returns the first that is not, or NULL at the end. `filter` runs on several
 * threads at once, so it must change nothing that outlasts its frame. */
struct source *relay_small_frames(struct source *frame, struct image_stream *stream,
                                  struct sink *sink, struct source *(*filter)(struct source *));

/* The same with other limits on a frame's size and on the frames in flight. */
struct source *relay_frames(struct source *frame, struct image_stream *stream, struct sink *sink,
                            struct source *(*filter)(struct source *), size_t largest_bytes,
                            int most_runners);

/* For a filter: the number of its frame, in a relay or out of one. */
long relay_frame_number(const struct image_stream *stream);
