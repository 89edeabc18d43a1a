/* Cameras as JSON, one object a line: see lightpipe-cameras(5). */
#pragma once

#include "geometry/camera.h"
#include "io/json.h"

struct camera_reader {
    struct json_stream json;
    json_t *current;
    long count;
    bool takes_parallel; /* otherwise only pinholes, as vision needs */
    bool lens_only;      /* R and t may both be left out, for a camera at the origin */
};

struct camera_reader camera_open(const char *path);

/* False at the end, which closes the file; a file with no camera is refused.
 * The camera's name lasts until the next call. */
bool camera_next(struct camera_reader *reader, struct camera *camera);

/* For a file that is left before its end. */
void camera_close(struct camera_reader *reader);

/* Failures blame `file` and `line`, unless the file is NULL. The name belongs to `object`. */
struct camera camera_from_json(const json_t *object, const char *file, long line);

json_t *camera_to_json(const struct camera *camera);
void camera_write(struct output *out, const struct camera *camera);
