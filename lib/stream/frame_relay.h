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
