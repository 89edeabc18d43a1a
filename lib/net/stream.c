/* Each thread in turn reads a few frames, runs the network on them, and waits to hand them over. */
#include "base/fail.h"
#include "base/threads.h"
#include "net/picture.h"

#include <poll.h>
#include <pthread.h>

enum { MOST_TOGETHER = 48 };

struct frames {
    struct net_runner *runner;
    struct image_stream *stream;
    void (*take)(void *context, const struct net_result *result);
    void *context;
    int together;
    pthread_mutex_t reading, turns;
    pthread_cond_t turn_passed;
    long begun, handed_over; /* groups */
    bool ended;
};

struct group {
    struct frames *frames;
    long turn;
    struct tensor input; /* its count is the frames so far */
    struct net_result results[MOST_TOGETHER];
};

static _Thread_local struct group *own_group;

static bool next_frame_has_begun(const struct image_stream *stream)
{
    const struct input *in = stream->in;
    if (in->size >= 0 && input_position(in) + 2 < in->size)
        return true;
    if (in->size >= 0)
        return stream->next_path < stream->path_count &&
               strcmp(stream->paths[stream->next_path], "-") != 0;
    /* A byte or two may be the last frame's line end. */
    return in->end - in->at > 2 || poll(&(struct pollfd){ in->fd, POLLIN, 0 }, 1, 0) > 0;
}

static void read_group(struct group *group, int most)
{
    struct frames *frames = group->frames;
    struct image_stream *stream = frames->stream;
    struct tensor *input = &group->input;
    group->turn = frames->begun++;
    do {
        struct source *frame = frames->ended ? NULL : stream_next(stream);
        if ((frames->ended = !frame))
            return;
        net_fit_picture(net_runner_net(frames->runner), frame,
                        tensor_slice(input, input->count, 1).values);
        frame_end();
        group->results[input->count++] =
            (struct net_result){ .frame = stream->frame, .name = stream_still_name(stream) };
    } while (input->count < most && next_frame_has_begun(stream));
}

/* Also called on a failure, so that the frames before a bad one still get their results. */
static void finish_group(void)
{
    struct group *group = own_group;
    if (!group)
        return;
    struct frames *frames = group->frames;
    struct tensor input = group->input, output = { 0 };
    group->input.count = 0;
    if (input.count)
        output = net_run(frames->runner, &input);
    pthread_mutex_lock(&frames->turns);
    while (frames->handed_over < group->turn)
        pthread_cond_wait(&frames->turn_passed, &frames->turns);
    pthread_mutex_unlock(&frames->turns);
    for (int i = 0; i < input.count; i++) {
        group->results[i].output = tensor_slice(&output, i, 1);
        group->results[i].last_ready = i == input.count - 1;
        frames->take(frames->context, &group->results[i]);
    }
    tensor_free(&output);
}

static bool run_group(struct frames *frames, int most)
{
    const struct net_layer *size = &net_runner_net(frames->runner)->layers[0];
    struct group group = { frames,
                           .input = tensor_alloc(most, size->height, size->width, size->channels) };
    group.input.count = 0;
    own_group = &group;
    pthread_mutex_lock(&frames->reading);
    read_group(&group, most);
    bool goes_on = !frames->ended;
    pthread_mutex_unlock(&frames->reading);
    finish_group();
    own_group = NULL;
    pthread_mutex_lock(&frames->turns);
    frames->handed_over++;
    pthread_cond_broadcast(&frames->turn_passed);
    pthread_mutex_unlock(&frames->turns);
    tensor_free(&group.input);
    return goes_on;
}

static void run_groups(void *context, int thread)
{
    (void)thread;
    struct frames *frames = context;
    while (run_group(frames, frames->together))
        continue;
}

void net_run_stream(struct net_runner *runner, struct image_stream *stream,
                    void (*take)(void *context, const struct net_result *result), void *context)
{
    const struct net_layer *size = &net_runner_net(runner)->layers[0];
    struct frames frames = { runner,
                             stream,
                             take,
                             context,
                             (int)CLAMP(65536.0 / size->width / size->height, 1, MOST_TOGETHER),
                             PTHREAD_MUTEX_INITIALIZER,
                             PTHREAD_MUTEX_INITIALIZER,
                             PTHREAD_COND_INITIALIZER,
                             .ended = false };
    fail_set_wait(finish_group);
    /* While frames come no faster than they are dealt with, each has all the threads. */
    bool goes_on = run_group(&frames, 1);
    while (goes_on && !next_frame_has_begun(stream))
        goes_on = run_group(&frames, 1);
    if (goes_on)
        parallel_for(thread_count(), run_groups, &frames);
    fail_set_wait(NULL);
}
