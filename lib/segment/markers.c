#include "segment/markers.h"

#include "base/fail.h"
#include "segment/components.h"
#include "segment/read_labels.h"

#include <math.h>

struct runs markers_of_image(struct source *image, bool apart)
{
    struct labelling marks = read_labels(image);
    if (!marks.is_mask || !apart)
        return marks.runs;
    return runs_relabelled(&marks.runs, find_components(&marks.runs, true).of_run);
}

struct dots {
    const double (*points)[2];
    size_t count;
    int reach;
};

/* The centres come last, so that close points all keep one. */
static void dot_band(const struct source *self, struct span rows)
{
    const struct dots *dots = self->state;
    for (int y = rows.begin; y < rows.end; y++)
        memset(self->row[y], 0, row_bytes(&self->info));
    for (int reach = dots->reach; reach >= 0; reach--)
        for (size_t i = 0; i < dots->count; i++) {
            int at_x = (int)lrint(dots->points[i][0]), at_y = (int)lrint(dots->points[i][1]);
            for (int y = MAX(at_y - reach, rows.begin); y < MIN(at_y + reach + 1, rows.end); y++)
                for (int x = MAX(at_x - reach, 0); x < MIN(at_x + reach + 1, self->info.width); x++)
                    put_label(self->row[y], x, (int32_t)i + 1, self->info.type);
        }
}

struct runs markers_of_points(const double (*points)[2], size_t count, int reach,
                              const struct image_info *like)
{
    for (size_t i = 0; i < count; i++) {
        double x = rint(points[i][0]), y = rint(points[i][1]);
        if (x < 0 || y < 0 || x >= like->width || y >= like->height)
            fail_at(image_name(like), 0, "the point %g,%g lies outside the %dx%d picture",
                    points[i][0], points[i][1], like->width, like->height);
    }
    struct dots dots = { points, count, reach };
    return runs_of(
        source_new(&(struct stage){ .info = labels_info(like->width, like->height, (int64_t)count),
                                    .run = dot_band,
                                    .state = FRAME_COPY(dots) }),
        NULL, NULL);
}
