/* Which of a box set's images a picture is, loosely, as in picture_names.h. An image that two
 * pictures fit is an error. */
#pragma once

#include "io/box_set.h"
#include "stream/image_stream.h"

struct box_pictures;

/* The set must outlast it. */
struct box_pictures *box_pictures_new(const struct box_set *set);

/* The place in set->images of the stream's current frame, or -1. A lone pipe has no file names, so
 * its frames take the set's names in order. */
int box_pictures_find(struct box_pictures *pictures, const struct image_stream *stream);

/* The same for a path, which need not exist, or a frame number. Leave one out as NULL or -1. */
int box_pictures_find_name(struct box_pictures *pictures, const char *path, long frame);

/* For a file that is named after a picture, as its mask is, or after a frame's number. */
int box_pictures_find_namesake(struct box_pictures *pictures, const char *path);

/* After the last frame: fails if a pipe's frames did not pair with the names, or if no picture
 * fitted. Frees all, and returns how many images had no picture. */
size_t box_pictures_finish(struct box_pictures *pictures);

void box_pictures_free(struct box_pictures *pictures);

/* The frame that an image's name stands for, or -1 if it is a path. */
long box_frame_number(const struct box_set *set, int image);

/* An image's file, for when no pictures are given: by its name, from here, from the set's folder,
 * or from the JPEGImages or images folder near it. Fails if there is none. The caller frees it. */
char *box_picture_path(const struct box_set *set, int image);
