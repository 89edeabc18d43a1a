#include "stream/frame_relay.h"

#include "base/fail.h"
#include "base/threads.h"

#include <pthread.h>

/* Each runner holds a frame and its result whole; beyond so many, writing sets the pace. */
enum { SMALL_BYTES = 3 << 20, MOST_RUNNERS = 16 };

struct relay {
    struct image_stream *stream;
    struct sink *sink;
    struct source *(*filter)(struct source *);
    struct source *waiting; /* begun, but not yet taken */
    struct frame_memory waiting_memory;
    size_t largest_bytes;
    long taken;
    bool ended;
};

static pthread_mutex_t reading = PTHREAD_MUTEX_INITIALIZER, turns = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_passed = PTHREAD_COND_INITIALIZER;
static long written;
static _Thread_local long own_turn, own_frame = -1;

static bool is_small(const struct source *image, size_t largest_bytes)
{
    return row_bytes(&image->info) * image->info.height <= largest_bytes;
}

static void await_turn(void)
{
    pthread_mutex_lock(&turns);
    while (written < own_turn)
        pthread_cond_wait(&turn_passed, &turns);
    pthread_mutex_unlock(&turns);
}

static void pass_turn(void)
{
    pthread_mutex_lock(&turns);
    written++;
    pthread_cond_broadcast(&turn_passed);
    pthread_mutex_unlock(&turns);
}

/* A copy, since the stream moves on. False at a large frame or the end. */
static bool take_frame(struct relay *relay, struct image *image)
{
    if (relay->ended)
        return false;
    own_turn = relay->taken++;
    struct source *frame = relay->waiting;
    if (frame)
        frame_take_over(relay->waiting_memory);
    else
        frame = stream_next(relay->stream);
    relay->ended = !frame || !is_small(frame, relay->largest_bytes);
    relay->waiting = relay->ended ? frame : NULL;
    if (relay->waiting)
        relay->waiting_memory = frame_hand_over();
    if (relay->ended)
        return false;
    own_frame = relay->stream->frame;
    *image = source_to_image(frame);
    frame_free();
    return true;
}

static void run_frames(void *context, int runner)
{
    (void)runner;
    struct relay *relay = context;
    for (struct image image;; image_free(&image)) {
        pthread_mutex_lock(&reading);
        bool taken = take_frame(relay, &image);
        pthread_mutex_unlock(&reading);
        if (!taken)
            break;
        struct source *result = relay->filter(source_of_image(&image));
        if (is_small(result, SMALL_BYTES))
            source_load(result);
        await_turn();
        sink_image(relay->sink, result);
        frame_end();
        sink_end_frame(relay->sink);
        pass_turn();
    }
    own_turn = 0;
    own_frame = -1;
}

long relay_frame_number(const struct image_stream *stream)
{
    return own_frame >= 0 ? own_frame : stream->frame;
}

struct source *relay_frames(struct source *frame, struct image_stream *stream, struct sink *sink,
                            struct source *(*filter)(struct source *), size_t largest_bytes,
                            int most_runners)
{
    if (!frame || !is_small(frame, largest_bytes) || thread_count() == 1)
        return frame;
    struct relay relay = { stream,        sink,    filter, frame, frame_hand_over(),
                           largest_bytes, written, false };
    fail_set_wait(await_turn); /* the frames before a bad one are still written */
    parallel_for(MIN(thread_count(), most_runners), run_frames, &relay);
    fail_set_wait(NULL);
    if (relay.waiting)
        frame_take_over(relay.waiting_memory);
    return relay.waiting;
}

struct source *relay_small_frames(struct source *frame, struct image_stream *stream,
                                  struct sink *sink, struct source *(*filter)(struct source *))
{
    return relay_frames(frame, stream, sink, filter, SMALL_BYTES, MOST_RUNNERS);
}
