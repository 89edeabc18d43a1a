/* Distant lights as a table: columns x, y and z, and perhaps intensity; or just those numbers. */
#pragma once

#include "base/memory.h"
#include "io/table_writer.h"

/* Towards the light, with x right, y down and z towards the viewer; as long as it is strong. */
struct light_vector {
    double to[3];
};
typedef LIST(struct light_vector) light_list;

/* Lights are on the viewer's side, so the sign of their mean z tells which axes users gave them in:
 * camera axes if it is negative, and otherwise y up and z towards the viewer. Changes them to ours.
 */
void lights_from_user_axes(struct light_vector *lights, size_t count);

light_list light_table_read(const char *path);

/* The columns are image, x, y, z and intensity, with a unit vector in camera axes. */
extern const char *const light_columns[];
void put_light(struct table_writer *table, struct light_vector light);
