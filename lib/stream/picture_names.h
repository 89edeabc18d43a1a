/* Which of a table's images a picture is. A name fits the same file; or else, since the table may
 * come from another folder, the path that ends most like it. A picture that fits two is an error.
 */
#pragma once

#include "stream/image_stream.h"

struct picture_names;

/* `source` is the table's name, for messages. `loosely`, a name fits down to its base name and
 * with any suffix; otherwise the picture's path must end with all of it. */
struct picture_names *picture_names_new(const char *source, bool loosely);
void picture_names_free(struct picture_names *names);

/* The frame that a cell stands for, however a spreadsheet or numpy spells it; or -1. */
long frame_named(const char *cell);

/* Adds the next image, counted from 0: a path, or a frame if that is not -1. An `alias` is a path
 * without a suffix that is trusted before the name, or NULL. `name` must outlast the index. */
void picture_names_add(struct picture_names *names, const char *name, long frame,
                       const char *alias);

/* Each gives an image, or -1. The file need not exist. */
int picture_names_file(struct picture_names *names, const char *path);
int picture_names_frame(struct picture_names *names, long frame);

/* The same for a file that is only named after a picture, as its mask is, or after a frame. */
int picture_names_namesake(struct picture_names *names, const char *path);

/* The stream's current file, or NULL for a pipe. */
const char *stream_file_path(const struct image_stream *stream);

/* A lone pipe has no file names, so its frames take the images in order, unless those are frames.
 * Returns whether that holds, and then sets `image`, to -1 if none is left. */
bool picture_names_in_order(struct picture_names *names, const struct image_stream *stream,
                            int *image);

/* After the last frame: fails if a pipe's frames did not pair with the names. */
void picture_names_check_order(const struct picture_names *names);

bool picture_names_have_frames(const struct picture_names *names);

_Noreturn void fail_two_images(const struct picture_names *names, const char *picture, int a,
                               int b);
