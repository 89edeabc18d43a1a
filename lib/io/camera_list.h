/* All the cameras of a file, and which of them goes with which picture. */
#pragma once

#include "base/memory.h"
#include "geometry/camera.h"

struct camera_list {
    LIST(struct camera) list; /* it owns their names */
    const char *path;         /* for messages */
    /* Hash chains. Camera i is entry 2i by its frame and 2i + 1 by its name's stem; -1 ends one. */
    int *first_entries, *next_entries;
    size_t slots;
};

/* Takes over the name. */
void camera_list_add(struct camera_list *cameras, struct camera camera);

/* Needed after a change to names, frames or their order. */
void camera_list_reindex(struct camera_list *cameras);

/* For vision: parallel projections are refused. */
struct camera_list camera_list_read(const char *path);

/* The same where no pose is used, so none need be given. */
struct camera_list lens_list_read(const char *path);

void camera_list_free(struct camera_list *cameras);

/* The camera for the picture at this place in a stream, or -1. `name` may be NULL. Where the
 * picture and the cameras have names these decide, with or without folders and suffixes; otherwise
 * a camera's `frame` does, or else its place in the file. */
int camera_list_find(const struct camera_list *cameras, const char *name, long frame);

/* The camera for a picture of this size. It is refused if it has another shape. */
struct camera camera_list_resized(const struct camera_list *cameras, int index, int width,
                                  int height);

/* 0 for other names, 1 for the same but for the suffix, and more the longer their common end. */
size_t name_likeness(const char *a, const char *b);

/* An `image` cell is a frame's number or else a name. Returns the number, or -1. */
long frame_in_cell(const char *text);
