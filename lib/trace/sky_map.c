#include "trace/sky_map.h"

#include "base/memory.h"
#include "base/threads.h"
#include "trace/finish.h"

/* Reflection's own samples cover dim light well, so this share of the mean is left to them
 * (Karlik et al., "MIS Compensation"). */
#define LEFT_TO_REFLECTION 0.75

struct survey {
    const struct environment *environment;
    struct sky_map *map;
    double texel; /* radians */
};

/* Looks at least once a texel, so that no sun is missed. */
static void survey_row(void *context, int row)
{
    const struct survey *survey = context;
    double low = 2.0 * row / SKY_ROWS - 1, high = low + 2.0 / SKY_ROWS;
    double widest = sqrt(1 - fmin(low * low, high * high));
    int down = (int)ceil((asin(high) - asin(low)) / survey->texel);
    int across = (int)ceil(2 * M_PI * widest / SKY_COLUMNS / survey->texel);
    for (int column = 0; column < SKY_COLUMNS * across; column++) {
        float angle = (float)(2 * M_PI * (column + 0.5) / (SKY_COLUMNS * across));
        float x = cosf(angle), z = sinf(angle), sum = 0, radiance[3];
        for (int i = 0; i < down; i++) {
            float y = (float)(low + (high - low) * (i + 0.5) / down), radius = sqrtf(1 - y * y);
            environment_radiance(survey->environment, (float[]){ radius * x, y, radius * z },
                                 radiance);
            sum += mean_of(radiance) > 0 ? mean_of(radiance) : 0;
        }
        survey->map->cells[row][column / across + 1] += sum / (float)(down * across);
    }
}

/* Turns sums[1 .. count], less `floor`, into running sums, and returns the total. */
static double accumulate(float *sums, int count, double floor)
{
    double total = 0, sum = 0;
    for (int i = 1; i <= count; i++)
        total += fmax(sums[i] - floor, 0);
    for (int i = 1; i <= count; i++) {
        sum += fmax(sums[i] - floor, 0);
        sums[i] = (float)(total > 0 ? sum / total : (double)i / count);
    }
    return total;
}

struct sky_map *sky_map_new(const struct environment *environment)
{
    if (!environment || !environment->map.pixels)
        return NULL;
    const struct image_info *info = &environment->map.info;
    struct sky_map *map = xcalloc(1, sizeof *map);
    struct survey survey = { environment, map, sqrt(2 * M_PI * M_PI / info->width / info->height) };
    parallel_for(SKY_ROWS, survey_row, &survey);
    double mean = 0;
    for (int row = 0; row < SKY_ROWS; row++)
        for (int column = 1; column <= SKY_COLUMNS; column++)
            mean += map->cells[row][column] / (double)(SKY_ROWS * SKY_COLUMNS);
    for (int row = 0; row < SKY_ROWS; row++)
        map->rows[row + 1] =
            (float)accumulate(map->cells[row], SKY_COLUMNS, LEFT_TO_REFLECTION * mean);
    if (accumulate(map->rows, SKY_ROWS, 0) > 0)
        return map;
    free(map);
    return NULL;
}
