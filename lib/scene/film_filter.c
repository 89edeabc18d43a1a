/* Reconstruction: by weighing samples, or by drawing them from the filter. */
#include "filter/kernels.h"
#include "scene/film_bands.h"

#include <math.h>

const char *const film_filter_names[] = { "box",         "triangle", "gaussian", "mitchell",
                                          "catmull-rom", "sinc",     NULL };

static const enum filter kernels[] = { FILTER_AREA,     FILTER_BILINEAR,    FILTER_GAUSSIAN,
                                       FILTER_MITCHELL, FILTER_CATMULL_ROM, FILTER_LANCZOS };

static int margin_of(enum film_filter filter)
{
    return (int)ceil(filter_radius(kernels[filter]) - 0.5);
}

struct window film_sampled_window(const struct film *film)
{
    struct window region = film->region;
    int margin = margin_of(film->filter), x = MAX(region.x - margin, 0),
        y = MAX(region.y - margin, 0);
    return (struct window){ x, y, MIN(region.x + region.width + margin, film->width) - x,
                            MIN(region.y + region.height + margin, film->height) - y };
}

static struct span rows_under_filter(const struct source *self, int index, struct span rows)
{
    (void)index;
    const struct reconstruction *plan = self->state;
    int top = plan->film.region.y - plan->sampled.y;
    return (struct span){ top + rows.begin - plan->margin, top + rows.end + plan->margin };
}

struct source *film_reconstruct(const struct film *film, struct source *samples)
{
    struct image_info info = with_depth(film_info(film), DEPTH_FLOAT);
    struct reconstruction *plan = frame_alloc(sizeof *plan);
    *plan = (struct reconstruction){ .film = *film,
                                     .sampled = film_sampled_window(film),
                                     .margin = margin_of(film->filter),
                                     .channels = info.channels };
    for (int phase = 0; phase <= FILM_PHASES; phase++)
        for (int tap = 0; tap <= 2 * plan->margin; tap++)
            plan->weights[phase][tap] =
                film->filter == FILM_BOX
                    ? 1
                    : (float)filter_weight(kernels[film->filter],
                                           tap - plan->margin + 0.5 - (double)phase / FILM_PHASES);
    return source_new(&(struct stage){ .info = info,
                                       .input = samples,
                                       .needs = rows_under_filter,
                                       .run = ISA_PICK(reconstruct_band),
                                       .state = plan,
                                       .band_rows = 32,
                                       .costly = true });
}

enum { TABLE_STEPS = 384 }; /* so that each lobe ends on a step */

struct filter_table {
    float radius;
    float reached[TABLE_STEPS + 1]; /* the share of the filter's size that lies before each step */
    float weight[TABLE_STEPS];
};

struct filter_table *film_filter_table(enum film_filter filter)
{
    struct filter_table *table = xcalloc(1, sizeof *table);
    double radius = filter_radius(kernels[filter]), sum = 0, size = 0;
    table->radius = (float)radius;
    for (int i = 0; i < TABLE_STEPS; i++) {
        double value = filter_weight(kernels[filter], radius * ((2.0 * i + 1) / TABLE_STEPS - 1));
        sum += value;
        size += fabs(value);
        table->weight[i] = value < 0 ? -1 : 1;
        table->reached[i + 1] = (float)size;
    }
    for (int i = 0; i < TABLE_STEPS; i++) {
        table->weight[i] *= (float)(size / sum);
        table->reached[i + 1] /= (float)size;
    }
    return table;
}

float film_filter_offset(const struct filter_table *table, float uniform, float *weight)
{
    int low = 0;
    for (int count = TABLE_STEPS; count > 1; count -= count / 2)
        low += table->reached[low + count / 2] <= uniform ? count / 2 : 0;
    float within =
        (uniform - table->reached[low]) / (table->reached[low + 1] - table->reached[low] + 1e-30F);
    *weight *= table->weight[low];
    return table->radius * (((float)low + MIN(within, 1)) * (2.0F / TABLE_STEPS) - 1);
}
