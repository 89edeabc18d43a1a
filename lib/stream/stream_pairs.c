#include "stream/stream_pairs.h"

#include "base/fail.h"

struct stream_pairs stream_pairs_begin(const char *const *paths, int count)
{
    if (count == 2)
        return (struct stream_pairs){ .pair = -1, .both = stream_set_begin(paths, 2) };
    return (struct stream_pairs){ .pair = -1, .turns = stream_begin(paths, count) };
}

bool stream_pairs_next(struct stream_pairs *pairs)
{
    pairs->pair++;
    if (pairs->both.count) {
        if (!stream_set_next(&pairs->both))
            return false;
        memcpy(pairs->frames, pairs->both.frames, sizeof pairs->frames);
        return true;
    }
    image_free(&pairs->left);
    struct source *left = stream_next(&pairs->turns);
    if (!left)
        return false;
    pairs->left = source_to_image(left);
    pairs->left.info.file = NULL; /* the name goes when the file ends */
    frame_end();
    pairs->frames[1] = stream_next(&pairs->turns);
    if (!pairs->frames[1])
        fail("frame %ld is a left view with no right one; give two files, or one in which the "
             "views take turns",
             2 * pairs->pair);
    pairs->frames[0] = source_of_image(&pairs->left);
    return true;
}

void stream_pairs_check_sizes(const struct stream_pairs *pairs)
{
    const struct image_info *left = &pairs->frames[0]->info, *right = &pairs->frames[1]->info;
    if (left->width != right->width || left->height != right->height)
        fail_at(image_name(right), 0, "sizes differ: the left view is %dx%d and the right %dx%d",
                left->width, left->height, right->width, right->height);
}
