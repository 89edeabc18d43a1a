#include "scene/map_convert.h"

#include "base/fail.h"
#include "draw/tiles.h"
#include "filter/mixing.h"
#include "filter/resize.h"
#include "image/samples.h"
#include "math/matrix3.h"

/* By layout: a picture's width over its pixels in a quarter turn. */
static const int QUARTERS_ACROSS[] = { 4, 6, 2, 4 };

enum { MOST_SAMPLES = 4 }; /* along a pixel's side */

struct plan {
    struct map_conversion conversion;
    float to_source[3][3];
    int samples;
    bool picks; /* the nearest pixel, as labels need */
};

void map_size(enum map_layout layout, int quarter, int *width, int *height)
{
    int cells[2];
    map_cells(layout, cells);
    *width = QUARTERS_ACROSS[layout] * quarter;
    *height = *width / cells[0] * cells[1];
}

/* A ball's corners take its rim's colour, so that filtering there stays clean. */
static bool find_taps(const struct source *self, float x, float y, struct map_taps *taps)
{
    const struct plan *plan = self->state;
    float d[3], turned[3];
    if (!map_direction(plan->conversion.to,
                       (float[]){ x / (float)self->info.width, y / (float)self->info.height }, d) &&
        plan->conversion.to != LAYOUT_SPHERE)
        return false;
    for (int i = 0; i < 3; i++)
        turned[i] = plan->to_source[i][0] * d[0] + plan->to_source[i][1] * d[1] +
                    plan->to_source[i][2] * d[2];
    *taps =
        map_taps(plan->conversion.from, self->input->info.width, self->input->info.height, turned);
    return true;
}

ALWAYS_INLINE void blend_row(const struct source *self, float *out, int y, enum sample_type type)
{
    const struct plan *plan = self->state;
    size_t channels = self->info.channels;
    int samples = plan->samples;
    float step = 1 / (float)samples, scale = step * step / (float)self->input->info.maxval;
    for (int x = 0; x < self->info.width; x++, out += channels) {
        for (int down = 0; down < samples; down++) {
            for (int across = 0; across < samples; across++) {
                struct map_taps taps;
                if (!find_taps(self, (float)x + ((float)across + 0.5F) * step,
                               (float)y + ((float)down + 0.5F) * step, &taps))
                    continue;
                for (size_t c = 0; c < channels; c++) {
                    float sum = 0;
                    UNROLLED_FOR (int k = 0; k < 4; k++)
                        sum += taps.weight[k] * sample_at(self->input->row[taps.y[k]],
                                                          taps.x[k] * channels + c, type);
                    out[c] += scale * sum;
                }
            }
        }
    }
}

static void blend_band(const struct source *self, struct span rows)
{
    size_t count = row_samples(&self->info);
    float *levels = scratch_alloc(count * sizeof(float));
    for (int y = rows.begin; y < rows.end; y++) {
        memset(levels, 0, count * sizeof(float));
        FOR_SAMPLE_TYPE(self->input->info.type, blend_row, self, levels, y);
        store_levels(self->row[y], levels, count, &self->info);
    }
}

static void pick_band(const struct source *self, struct span rows)
{
    size_t bytes = self->info.channels * sample_bytes(self->info.type);
    for (int y = rows.begin; y < rows.end; y++) {
        memset(self->row[y], 0, row_bytes(&self->info));
        for (int x = 0; x < self->info.width; x++) {
            struct map_taps taps;
            int best = 0;
            if (!find_taps(self, (float)x + 0.5F, (float)y + 0.5F, &taps))
                continue;
            for (int k = 1; k < 4; k++)
                best = taps.weight[k] > taps.weight[best] ? k : best;
            memcpy(self->row[y] + x * bytes, self->input->row[taps.y[best]] + taps.x[best] * bytes,
                   bytes);
        }
    }
}

static struct source *remap(struct source *in, int depth, const void *context)
{
    const struct plan *plan = context;
    struct image_info info = with_depth(in->info, depth);
    check_holdable(image_name(&in->info), &in->info);
    info.width = plan->conversion.width;
    info.height = plan->conversion.height;
    return source_new(&(struct stage){ .info = info,
                                       .input = in,
                                       .needs = all_input_rows,
                                       .run = plan->picks ? pick_band : blend_band,
                                       .state = (void *)plan,
                                       .costly = true });
}

struct source *map_convert(struct source *map, struct map_conversion conversion)
{
    if (map->info.kind == KIND_FLOW)
        fail_at(image_name(&map->info), 0,
                "this is flow, whose vectors would lose their meaning in another layout");
    int quarter = MAX(map->info.width / QUARTERS_ACROSS[conversion.from], 1);
    if (!conversion.width)
        map_size(conversion.to, quarter, &conversion.width, &conversion.height);
    check_image_size(image_name(&map->info), conversion.width, conversion.height,
                     map->info.channels);
    double turn[3][3], shrink = (double)quarter * QUARTERS_ACROSS[conversion.to] / conversion.width;
    struct plan *plan = frame_alloc(sizeof *plan);
    *plan = (struct plan){ .conversion = conversion,
                           .samples = (int)CLAMP(ceil(shrink - 0.25), 1, MOST_SAMPLES),
                           .picks = map->info.kind == KIND_LABELS || map->info.kind == KIND_MASK };
    rotation_by_angles(turn, conversion.degrees);
    for (int k = 0; k < 9; k++)
        plan->to_source[k / 3][k % 3] = (float)turn[k % 3][k / 3];
    if (plan->picks)
        return remap(map, image_depth(&map->info), plan);
    if (shrink > MOST_SAMPLES) { /* averaged first, so that no small bright lamp is missed */
        int width, height;
        map_size(conversion.from, MAX((int)(quarter * 2 / shrink), 1), &width, &height);
        map = resize(map, width, height, FILTER_AREA, conversion.stored);
    }
    return mix(map, MIX_MOVES | (conversion.stored ? MIX_STORED : MIX_LIGHT), remap, plan);
}

struct source *cube_of_faces(const struct image faces[6])
{
    struct image_info info = faces[0].info;
    struct tile tiles[6];
    for (int i = 0; i < 6; i++) {
        const struct image_info *own = &faces[i].info;
        if (own->width != own->height || own->width != info.width ||
            own->channels != info.channels || image_depth(own) != image_depth(&info))
            fail("face %d, of %dx%d, does not fit: a cube needs six squares of one size, depth and "
                 "channels",
                 i + 1, own->width, own->height);
        tiles[i] = (struct tile){ source_of_image(&faces[i]), i * info.width, 0 };
    }
    info.width *= 6;
    check_image_size("the cube", info.width, info.height, info.channels);
    return place_tiles(&info, tiles, 6, (float[4]){ 0 });
}
