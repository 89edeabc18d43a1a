#include "segment/fill_holes.h"

#include "image/samples.h"
#include "segment/basins.h"
#include "segment/components.h"
#include "segment/read_labels.h"
#include "segment/sets.h"

#include <math.h>

struct lakes {
    struct label_map map;
    float *levels; /* by basin */
};

/* The outside is one more basin, number 0, that the border pixels lead to. */
static void add_outside(struct basins *basins, const float *relief)
{
    int width = basins->map.width, height = basins->map.height;
    struct pass *passes =
        frame_buffer((basins->pass_count + 2 * (size_t)(width + height)) * sizeof *passes);
    for (size_t i = 0; i < basins->pass_count; i++)
        passes[i] = (struct pass){ basins->passes[i].a + 1, basins->passes[i].b + 1,
                                   basins->passes[i].height };
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x += y == 0 || y == height - 1 ? 1 : MAX(width - 1, 1)) {
            size_t at = (size_t)y * width + x;
            passes[basins->pass_count++] = (struct pass){ 0, basins->map.at[at] + 1, relief[at] };
        }
    basins->passes = passes;
}

static float *spill_levels(struct basins *basins, const float *relief)
{
    add_outside(basins, relief);
    sort_passes(basins);
    int32_t count = basins->map.count + 1, *sets = sets_new(count);
    int32_t *joined_to = sets_new(count);
    float *levels = frame_buffer(count * sizeof *levels);
    levels[0] = -INFINITY;
    for (size_t i = 0; i < basins->pass_count; i++) {
        int32_t a = set_root(sets, basins->passes[i].a), b = set_root(sets, basins->passes[i].b);
        if (a == b)
            continue;
        joined_to[MAX(a, b)] = sets_join(sets, a, b);
        levels[MAX(a, b)] = basins->passes[i].height;
    }
    for (int32_t i = 1; i < count; i++)
        levels[i] = MAX(levels[i], levels[joined_to[i]]);
    return levels + 1;
}

static void raise_band(const struct source *self, struct span rows)
{
    const struct lakes *lakes = self->state;
    size_t width = self->info.width;
    float *values = scratch_alloc(width * sizeof *values);
    for (int y = rows.begin; y < rows.end; y++) {
        samples()->to_floats(values, self->input->row[y], width, self->info.type, 1);
        for (size_t x = 0; x < width; x++)
            values[x] = MAX(lakes->levels[lakes->map.at[y * width + x]], values[x]);
        samples()->from_floats(self->row[y], values, width, self->info.type, 1, self->info.maxval);
    }
}

/* Unknown pixels lie lowest, so water passes through them, and they stay unknown. */
static struct source *fill_hollows(struct source *in)
{
    int width = in->info.width, height = in->info.height;
    float *relief = plane_of(in, 1);
    if (in->info.type == SAMPLE_FLOAT)
        samples()->mark_unknown(relief, relief, (size_t)width * height, INFINITY, -INFINITY);
    struct basins basins =
        find_basins(&(struct terrain){ width, height, relief, NULL, 0, 1, NULL });
    struct lakes lakes = { basins.map, spill_levels(&basins, relief) };
    return source_new(&(struct stage){
        .info = in->info, .input = in, .run = raise_band, .state = FRAME_COPY(lakes) });
}

struct source *fill_holes(struct source *in)
{
    const struct image_info *info = &in->info;
    bool is_gray = info->channels == 1 && info->kind != KIND_MASK && info->kind != KIND_LABELS;
    struct labelling found;
    source_keep(in);
    if (is_gray && image_depth(info) != 1) {
        if (info->maxval != UINT8_MAX)
            return fill_hollows(in);
        /* Runs are quicker, and give the same for black and white. */
        found.runs = runs_of(in, NULL, NULL);
        found.is_mask = true;
        for (size_t i = 0; i < found.runs.count; i++) {
            found.is_mask &= found.runs.items[i].label == UINT8_MAX;
            found.runs.items[i].label = 1;
        }
        if (!found.is_mask)
            return fill_hollows(in);
    } else {
        found = read_labels(in);
    }
    found.runs = fill_enclosed(&found.runs);
    return runs_image(&found.runs, found.is_mask ? KIND_MASK : KIND_LABELS);
}
