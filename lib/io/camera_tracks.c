#include "io/camera_formats.h"
#include "io/table_reader.h"

#include <math.h>

void camera_set_read_tracks(struct camera_set *set, const char *path)
{
    struct table_reader *table = table_open(path);
    int image = table_require(table, "image"), point = table_require(table, "point");
    int x = table_require(table, "x"), y = table_require(table, "y"), camera = -1;
    char *last = NULL;
    while (table_next(table)) {
        const char *name = table_text(table, image);
        if (!last || strcmp(last, name) != 0) {
            long frame = frame_in_cell(name);
            free(last);
            last = xprintf("%s", name);
            camera = camera_list_find(&set->cameras, frame < 0 ? name : NULL, frame);
        }
        if (camera < 0)
            table_fail(table, "%s has no camera for image %s", set->cameras.path, name);
        double number = table_real(table, point);
        if (!(number >= 0 && number < (double)set->points->vertex_count) || number != floor(number))
            table_fail(table, "the cloud has no point %s; its %zu count from 0",
                       table_text(table, point), set->points->vertex_count);
        struct camera_sighting seen = { camera,
                                        (int)number,
                                        { table_real(table, x), table_real(table, y) } };
        if (isfinite(seen.pixel[0] + seen.pixel[1]))
            *LIST_ADD(set->sightings) = seen;
    }
    free(last);
    table_close(table);
}
