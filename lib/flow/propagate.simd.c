#include "flow/propagate.h"
#include "flow/sampling.h"

enum { RADIUS = 2, MARGIN = RADIUS + 1, SPAN = 32, INNER = SPAN - 2 * MARGIN, INNER_ROWS = 24 };
enum { ROWS = INNER_ROWS + 2 * MARGIN };

/* With a spare row, since shifted loads run past the last. */
typedef float tile_values[ROWS + 1][SPAN];

struct tile {
    int x, y, rows; /* with the margin */
};

/* A run of the candidate, with its shift held so that the run stays within the border. */
ALWAYS_INLINE const float *run_of(const struct padded_plane *plane, int x, int y)
{
    return plane_row(plane, CLAMP(y, 0, plane->height - 1)) + CLAMP(x, -PLANE_BORDER, plane->width);
}

static bool offers_change(const struct flow_field *flow, const struct flow_candidate *other,
                          struct tile tile)
{
    static const float LEAST_CHANGE = 0.7F;
    vint differs = { 0 };
    for (int y = tile.y + MARGIN; y < tile.y + tile.rows - MARGIN; y += 2) {
        for (int x = tile.x; x < tile.x + SPAN; x += LANES) {
            vfloat du = vload(run_of(&flow->u, x, y)) -
                        vload(run_of(&other->field->u, x + other->dx, y + other->dy));
            vfloat dv = vload(run_of(&flow->v, x, y)) -
                        vload(run_of(&other->field->v, x + other->dx, y + other->dy));
            differs |= du * du + dv * dv > LEAST_CHANGE * LEAST_CHANGE;
        }
    }
    return vmask_bits(differs);
}

/* Mostly the change in the gradient, which lighting affects least. NaN where there is no telling.
 */
static void measure(tile_values cost, const struct flow_level *level,
                    const struct flow_candidate *candidate, struct tile tile)
{
    tile_values change;
    const struct flow_field *field = candidate->field;
    for (int j = 0; j < tile.rows; j++) {
        int y = CLAMP(tile.y + j, 0, field->u.height - 1);
        for (int i = 0, x = tile.x; i < SPAN; i += LANES, x += LANES) {
            vfloat u = vload(run_of(&field->u, x + candidate->dx, y + candidate->dy));
            vfloat v = vload(run_of(&field->v, x + candidate->dx, y + candidate->dy));
            struct places places = places_of(level->second[0], x, y, u, v);
            vfloat by = brightness_change(level, &places, MIN(x, field->u.width), y);
            vstore(&change[j][i], vselect(places.inside, by, vsplat(NAN)));
        }
    }
    static const float BRIGHTNESS = 0.5F, WORST = 0.1F;
    for (int i = SPAN; i < (tile.rows - 1) * SPAN; i += LANES) {
        const float *at = (const float *)change + i;
        vfloat miss = vabs(vload(at + 1) - vload(at - 1)) +
                      vabs(vload(at + SPAN) - vload(at - SPAN)) + BRIGHTNESS * vabs(vload(at));
        vstore((float *)cost + i, vmin(vsplat(WORST), miss));
    }
}

/* Window sums of how much a candidate's cost exceeds a share of the present one. */
static void sum_excess(tile_values cost, tile_values present, int rows)
{
    static const float SHARE = 0.65F, DOUBT = 0.001F;
    tile_values columns;
    float *excess = (float *)cost;
    for (int i = SPAN; i < (rows - 1) * SPAN; i += LANES) {
        vfloat more = vload(excess + i) - SHARE * vload((float *)present + i);
        vstore(excess + i, DOUBT + (vfloat)((vint)more & (vabs(more) < INFINITY)));
    }
    memset(columns[MARGIN - 1], 0, sizeof *columns);
    memset(columns[rows - MARGIN], 0, sizeof *columns);
    for (int i = MARGIN * SPAN; i < (rows - MARGIN) * SPAN; i += LANES) {
        vfloat sum = { 0 };
        UNROLLED_FOR (int k = -RADIUS; k <= RADIUS; k++)
            sum += vload(excess + i + k * SPAN);
        vstore((float *)columns + i, sum);
    }
    for (int i = MARGIN * SPAN; i < (rows - MARGIN) * SPAN; i += LANES) {
        vfloat sum = { 0 };
        UNROLLED_FOR (int k = -RADIUS; k <= RADIUS; k++)
            sum += vload((float *)columns + i + k);
        vstore(excess + i, sum);
    }
}

static void propagate_tile(const struct propagation *job, struct tile tile)
{
    tile_values present, cost, best;
    bool measured = false;
    int width = job->flow->u.width;
    for (const struct flow_candidate *it = job->candidates; it < job->candidates + job->count;
         it++) {
        if (!offers_change(job->flow, it, tile))
            continue;
        if (!measured) {
            measure(present, job->level, &(struct flow_candidate){ job->flow, 0, 0 }, tile);
            memset(best, 0, sizeof best);
            measured = true;
        }
        measure(cost, job->level, it, tile);
        sum_excess(cost, present, tile.rows);
        for (int j = MARGIN, y = tile.y + j; j < tile.rows - MARGIN; j++, y++) {
            for (int i = 0, x = tile.x; i < SPAN && x < width; i += LANES, x += LANES) {
                vint better = (vload(&cost[j][i]) < vload(&best[j][i])) &
                              (LANE_INDEX + i >= MARGIN) & (LANE_INDEX + i < MARGIN + INNER);
                vstore(&best[j][i], vmin(vload(&cost[j][i]), vload(&best[j][i])));
                float *u = plane_row(&job->result.u, y) + x, *v = plane_row(&job->result.v, y) + x;
                vstore(u, vselect(better, vload(run_of(&it->field->u, x + it->dx, y + it->dy)),
                                  vload(u)));
                vstore(v, vselect(better, vload(run_of(&it->field->v, x + it->dx, y + it->dy)),
                                  vload(v)));
            }
        }
    }
}

void PER_ISA(propagate_rows)(const void *context, struct span rows)
{
    const struct propagation *job = context;
    int width = job->flow->u.width;
    for (int y = rows.begin; y < rows.end; y++) {
        memcpy(plane_row(&job->result.u, y), plane_row(&job->flow->u, y), width * sizeof(float));
        memcpy(plane_row(&job->result.v, y), plane_row(&job->flow->v, y), width * sizeof(float));
    }
    for (int y = rows.begin; y < rows.end; y += INNER_ROWS) {
        int height = MIN(INNER_ROWS, rows.end - y) + 2 * MARGIN;
        for (int x = 0; x < width; x += INNER)
            propagate_tile(job, (struct tile){ x - MARGIN, y - MARGIN, height });
    }
    flow_field_pad(&job->result, rows);
}
