/* Streams of images in every format that is read. */
#include "harness.h"

#include "base/fail.h"
#include "image/samples.h"
#include "stream/image_stream.h"

#include <math.h>

enum { CHECKED_SAMPLES = 1 << 10, MOST_BYTES = 4 << 20 };

/* Filters index tables by a sample, and count on floats being finite or unknown. */
static void check_rows(void *context, const struct source *frame, struct span rows)
{
    size_t *seen = context, count = row_samples(&frame->info);
    for (int y = rows.begin; y < rows.end; y++, *seen += row_bytes(&frame->info)) {
        fuzz_touch(frame->row[y], row_bytes(&frame->info));
        for (size_t i = 0; i < count && *seen + i < CHECKED_SAMPLES; i++) {
            float sample = sample_at(frame->row[y], i, frame->info.type);
            REQUIRE(frame->info.type == SAMPLE_FLOAT ? !isinf(sample)
                                                     : sample <= (float)frame->info.maxval);
        }
    }
    if (*seen > MOST_BYTES)
        fail("a large picture in a small file is lawful, but slow");
}

void fuzz_target(const char *bytes, size_t size)
{
    const char *path = fuzz_file_or_pipe("input", bytes, size);
    struct image_stream stream = stream_begin(&path, 1);
    size_t seen = 0;
    for (struct source *frame; (frame = stream_next(&stream)); frame_end()) {
        const struct image_info *info = &frame->info;
        REQUIRE(info->width > 0 && info->height > 0 && info->channels > info->alpha);
        REQUIRE(info->maxval > 0 && info->maxval <= (info->type == SAMPLE_U8 ? 255 : 65535));
        source_drain(frame, check_rows, &seen);
    }
}
