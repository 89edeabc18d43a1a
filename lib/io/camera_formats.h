/* Other programs' camera files: see camconvert(1). */
#pragma once

#include "geometry/mesh.h"
#include "io/camera_list.h"
#include "io/input.h"
#include "io/output.h"

enum camera_format {
    CAMERAS_UNKNOWN = -1,
    CAMERAS_JSON,
    CAMERAS_COLMAP,
    CAMERAS_MIDDLEBURY,
    CAMERAS_MATRICES,
    CAMERAS_TUM,
    CAMERAS_NERF
};

extern const char *const camera_format_names[];

struct camera_sighting {
    int camera, point;
    double pixel[2];
};

/* What a file does not give stays zero: the size, or K too. */
struct camera_set {
    struct camera_list cameras;
    LIST(double) times; /* in seconds, or NaN */
    int width, height;  /* for cameras that have no size, or 0 to ask their pictures, by: */
    void (*measure)(const char *path, int *width, int *height);
    const char *images;  /* the folder that names in files start from, or NULL to look for it */
    bool wants_points;   /* of a COLMAP model, in: */
    struct mesh *points; /* or NULL */
    const char *folder;  /* of the file being read */
    bool is_own;         /* it is our JSON, whose names start from the current folder */
    LIST(struct camera_sighting) sightings; /* of the points */
};

/* Adds the cameras of a file or folder. Their names become paths from the current folder. */
void camera_set_read(struct camera_set *set, const char *path, enum camera_format format);

/* Adds the sightings in a table of image, point, x and y. The set must have its points. */
void camera_set_read_tracks(struct camera_set *set, const char *path);

/* `path` is a folder for COLMAP. NULL is standard output. */
void camera_set_write(const struct camera_set *set, const char *path, enum camera_format format);

void camera_set_free(struct camera_set *set);

/* Its own time; else that in a name such as 1305031102.175304.png; else its frame or place. */
double camera_time(const struct camera_set *set, size_t index);

/* The rest is for the formats themselves. */

/* If it has none. It may stay without. */
void camera_find_size(const struct camera_set *set, struct camera *camera);

bool same_lens(const struct camera *a, const struct camera *b);

/* Checks the camera, blaming the file and line, and looks for its image and its size. */
void camera_set_add(struct camera_set *set, struct camera camera, double time, const char *file,
                    long line);

/* From the turn that takes the camera's axes to the world's, and its place there. */
void camera_set_pose(struct camera *camera, const double to_world[3][3], const double eye[3]);

/* The name to write for an image that is found from `folder`, or one made from the camera's
 * number. The caller frees it. */
char *camera_name_from(const struct camera_set *set, size_t index, const char *folder,
                       bool allows_spaces);

/* Warns if the camera has what the format cannot hold. */
void warn_of_loss(const struct camera *camera, const char *format, bool holds_skew,
                  bool holds_distortion);

/* Lines of fields between blanks or commas. # starts a comment. */
struct field_lines {
    struct input *in;
    long number;
    LIST(char *) fields;
};

/* False at the end. Blank lines are skipped. */
bool field_lines_next(struct field_lines *lines);
void field_lines_numbers(const struct field_lines *lines, size_t first, void *numbers,
                         size_t count);

/* Each after a space, and exactly. */
void output_numbers(struct output *out, const void *numbers, size_t count);

void colmap_read(struct camera_set *set, const char *folder);
void colmap_write(const struct camera_set *set, const char *folder);
void middlebury_read(struct camera_set *set, struct input *in);
void matrices_read(struct camera_set *set, struct input *in);
void tum_read(struct camera_set *set, struct input *in);
void nerf_read(struct camera_set *set, struct input *in);

typedef void camera_writer(const struct camera_set *set, struct output *out, const char *folder);
camera_writer middlebury_write, matrices_write, tum_write, nerf_write;
