/* A picture for each camera: from the files that the cameras name, or from a stream. */
#pragma once

#include "image/source.h"
#include "io/camera_list.h"

/* The camera is scaled to the picture. */
typedef void posed_image_fn(void *context, const struct camera *camera, struct source *picture);

/* Returns each camera's place in the order of the calls, counting from 1. The caller frees it. */
int *read_posed_images(const struct camera_list *cameras, const char *const *paths, int count,
                       posed_image_fn *take, void *context);
