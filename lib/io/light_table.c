#include "io/light_table.h"

#include "base/fail.h"
#include "base/text.h"
#include "io/number_lines.h"
#include "io/table_reader.h"
#include "math/vector3.h"

const char *const light_columns[] = { "image", "x", "y", "z", "intensity", NULL };

void lights_from_user_axes(struct light_vector *lights, size_t count)
{
    double forward = 0;
    for (size_t i = 0; i < count; i++)
        forward += lights[i].to[2];
    for (size_t i = 0; i < count; i++)
        lights[i].to[forward <= 0 ? 2 : 1] *= -1;
}

/* `values` are x, y, z and the intensity, which is NaN to keep their length. */
static void add_light(light_list *lights, const struct table_reader *table, double values[4])
{
    double length = normalize3(values), strength = isnan(values[3]) ? length : values[3];
    if (!(length > 0 && strength > 0) || !isfinite(length + strength))
        table_fail(table, "a light needs a direction of three numbers, and a positive intensity");
    *LIST_ADD(*lights) = (struct light_vector){ { values[0] * strength, values[1] * strength,
                                                  values[2] * strength } };
}

light_list light_table_read(const char *path)
{
    struct table_reader *table = table_open(path);
    const char *const *names = table_columns(table);
    light_list lights = { 0 };
    double values[4] = { NAN, NAN, NAN, NAN };
    int numbers = 0, columns[4];
    while (numbers < 4 && names[numbers] && is_number(names[numbers], &values[numbers]))
        numbers++;
    bool bare = numbers >= 3 && !names[numbers];
    if (bare)
        add_light(&lights, table, values);
    for (int i = 0; i < 4; i++)
        columns[i] = bare    ? (i < numbers ? i : -1)
                     : i < 3 ? table_require(table, light_columns[i + 1])
                             : table_find(table, light_columns[i + 1]);
    while (table_next(table)) {
        for (int i = 0; i < 4; i++)
            values[i] = columns[i] < 0 ? NAN : table_real(table, columns[i]);
        add_light(&lights, table, values);
    }
    table_close(table);
    lights_from_user_axes(lights.items, lights.count);
    return lights;
}

void put_light(struct table_writer *table, struct light_vector light)
{
    double strength = normalize3(light.to);
    for (int i = 0; i < 3; i++)
        table_put_fixed(table, i < 2 ? light.to[i] : -light.to[i], 5);
    table_put_real(table, strength, 5);
}
