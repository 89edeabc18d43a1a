#include "learn/picture_batches.h"

#include "base/fail.h"
#include "base/path.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/threads.h"
#include "learn/picture_input.h"
#include "stream/image_stream.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BATCH_BYTES = 8 << 20, FILES_FOR_A_THREAD = 8, MOST_OPEN_FILES = 128 };

struct file {
    struct image_stream stream;
    struct batch_picture first;
    atomic_bool is_read;
};

/* One for the process, since a failure must find it. */
static struct {
    const struct batch_plan *plan;
    struct batch_picture *batch;
    int count, first_path;
    size_t bytes;
    long frames;
    struct file files[MOST_OPEN_FILES];
    atomic_bool delivering;
} reader;
static _Thread_local int own_file = -1;

static void deliver(void)
{
    int count = reader.count;
    reader.count = 0;
    reader.bytes = 0;
    reader.delivering = true;
    if (count)
        reader.plan->take(reader.plan->context, reader.batch, count);
    reader.delivering = false;
    for (int i = 0; i < count; i++) {
        image_free(&reader.batch[i].image);
        progress_next_frame();
    }
}

static bool read_picture(struct batch_picture *picture, struct image_stream *stream)
{
    struct source *frame = stream_next(stream);
    if (!frame)
        return false;
    int side = reader.plan->side;
    *picture = (struct batch_picture){
        .image = source_to_image(side ? picture_reduce(frame, side) : frame),
        .width = frame->info.width,
        .height = frame->info.height,
    };
    frame_free();
    picture->name = stream_still_name(stream) ? stream->paths[0] : NULL;
    picture->image.info.file = input_name(stream->in->path ? stream->paths[0] : "-");
    return true;
}

static bool would_wait(const struct input *in)
{
    for (size_t at = in->at; at < in->end; at++)
        if (!is_space(in->buffer[at]))
            return false;
    return in->size < 0 && poll(&(struct pollfd){ in->fd, POLLIN, 0 }, 1, 0) <= 0;
}

static void queue_file(int index)
{
    struct file *file = &reader.files[index];
    struct batch_picture picture = file->first;
    do {
        picture.frame = reader.frames++;
        picture.path = reader.first_path + index;
        reader.batch[reader.count++] = picture;
        reader.bytes += row_bytes(&picture.image.info) * picture.image.info.height;
        if (reader.count == reader.plan->most || would_wait(file->stream.in) ||
            (reader.bytes > BATCH_BYTES && reader.count % thread_count() == 0))
            deliver();
    } while (read_picture(&picture, &file->stream));
}

static void open_file(void *context, int index)
{
    static const char *const standard_input[] = { "-" };
    const struct batch_plan *plan = reader.plan;
    struct file *file = (struct file *)context + index;
    own_file = index;
    file->stream = stream_begin(
        plan->path_count ? plan->paths + reader.first_path + index : standard_input, 1);
    read_picture(&file->first, &file->stream);
    own_file = -1;
    file->is_read = true;
}

/* Before a failure is reported. If an earlier file fails too, its thread ends the program. */
static void finish_earlier_pictures(void)
{
    if (own_file < 0 && reader.delivering)
        return;
    int earlier = own_file;
    own_file = -1;
    for (int i = 0; i < earlier; i++)
        while (!reader.files[i].is_read)
            usleep(1000);
    frame_hand_over();
    for (int i = 0; i < earlier; i++)
        queue_file(i);
    deliver();
}

static bool is_regular_file(const struct batch_plan *plan, int index)
{
    struct stat status;
    return index < plan->path_count && strcmp(plan->paths[index], "-") != 0 &&
           stat(plan->paths[index], &status) == 0 && S_ISREG(status.st_mode);
}

void read_picture_batches(const struct batch_plan *plan)
{
    int at_once = MIN(thread_count() * (plan->side ? FILES_FOR_A_THREAD : 1), MOST_OPEN_FILES);
    reader.plan = plan;
    reader.batch = xcalloc(plan->most, sizeof *reader.batch);
    reader.frames = reader.first_path = 0;
    fail_set_wait(finish_earlier_pictures);
    for (int count; reader.first_path < MAX(plan->path_count, 1); reader.first_path += count) {
        for (count = 0; count < at_once && is_regular_file(plan, reader.first_path + count);
             count++)
            reader.files[count].is_read = false;
        if (!count)
            deliver();
        count = MAX(count, 1);
        parallel_for(count, open_file, reader.files);
        for (int i = 0; i < count; i++)
            queue_file(i);
    }
    deliver();
    fail_set_wait(NULL);
    free(reader.batch);
}
