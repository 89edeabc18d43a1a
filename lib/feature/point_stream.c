#include "feature/point_stream.h"

#include "base/fail.h"
#include "base/first_frame.h"
#include "base/path.h"
#include "stream/picture_names.h"

struct point_stream point_stream_open(const char *path)
{
    struct point_stream points = { .path = path, .reader = feature_reader_of(table_open(path)) };
    points.has_next = feature_reader_next(&points.reader, &points.next);
    points.is_lone = !points.reader.rows.has_row;
    return points;
}

static const char *without_dot(const char *path)
{
    return strncmp(path, "./", 2) == 0 ? path + 2 : path;
}

/* The operand of this name, from the current one on and then from the first, or -1. */
static int find_operand(const struct image_stream *stream, const char *name)
{
    bool exists = name && same_file(name, name);
    for (int i = 0; name && i < stream->path_count; i++) {
        int at = (stream->next_path - 1 + i) % stream->path_count;
        if (strcmp(without_dot(stream->paths[at]), without_dot(name)) == 0 ||
            (exists && same_file(stream->paths[at], name)))
            return at;
    }
    return -1;
}

static bool is_due(const struct point_stream *points, const struct image_stream *stream)
{
    const char *name = points->reader.rows.image;
    int operand = find_operand(stream, name);
    if (operand >= 0)
        return operand == stream->next_path - 1;
    long frame = points->is_lone ? -1 : frame_named(name);
    return frame < 0 || frame == first_frame() + stream->frame;
}

struct feature_set point_stream_read(struct point_stream *points, const struct image_stream *stream,
                                     const struct image_info *frame)
{
    struct feature_set set = { 0 };
    if (!points->has_next || !is_due(points, stream))
        return set;
    for (size_t i = 0; i < points->next.count; i++) {
        struct feature point = points->next.points[i];
        if (point.x < -1 || point.y < -1 || point.x > (float)frame->width ||
            point.y > (float)frame->height)
            fail_at(points->path, 0, "the point (%g, %g) is outside %s, which is %dx%d", point.x,
                    point.y, image_name(frame), frame->width, frame->height);
        if (point.scale <= 0 || point.scale > MAX_SIDE)
            fail_at(points->path, 0, "the point (%g, %g) has a scale of %g", point.x, point.y,
                    point.scale);
        feature_set_add(&set, point);
    }
    if (!points->is_lone) {
        feature_set_free(&points->next);
        points->has_next = feature_reader_next(&points->reader, &points->next);
    }
    return set;
}

void point_stream_close(struct point_stream *points, bool needs_all)
{
    if (needs_all && points->has_next && !points->is_lone)
        fail_at(points->path, 0, "no frame is left for the points of image '%s'",
                points->reader.rows.image);
    feature_set_free(&points->next);
    feature_reader_close(&points->reader);
}
