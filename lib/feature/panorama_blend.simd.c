#include "feature/seams.h"

#include "base/simd.h"
#include "color/srgb.h"
#include "image/samples.h"

/* One row of the panorama. */
struct tally {
    vquad *sums; /* weighted light, and the weight */
    float *covers;
    vquad *controls; /* of one photo, for each column of cells */
};

static vquad control_at(const struct sketch *sketch, int x, int y)
{
    const struct cell_box *box = &sketch->box;
    vquad control;
    memcpy(&control,
           sketch->controls[cell_index(box, CLAMP(x, box->x, box->x + box->width - 1),
                                       CLAMP(y, box->y, box->y + box->height - 1))],
           sizeof control);
    return control;
}

ALWAYS_INLINE void add_row(const struct blend *blend, const struct tally *tally, const void *row,
                           struct cell_box box, float per_level, enum sample_type type)
{
    float per_cell = 1.0F / (float)blend->cell;
    for (int i = 0, x = box.x; i < box.width; i++, x++) {
        float alpha = sample_at(row, 4 * (size_t)i + 3, type) * per_level;
        vquad light = { 0, 0, 0, 1 };
        UNROLLED_FOR (size_t c = 0; c < 3; c++) {
            float sample = sample_at(row, 4 * (size_t)i + c, type);
            light[c] = type == SAMPLE_FLOAT ? sample : blend->light[(int)sample];
        }
        if (!(alpha > 0) || (type == SAMPLE_FLOAT && isnan(light[0] + light[1] + light[2])))
            continue;
        float place = ((float)x + 0.5F) * per_cell + 0.5F;
        const vquad *near = tally->controls + (int)place;
        vquad control = near[0] + (place - (float)(int)place) * (near[1] - near[0]);
        float weight = control[3] * alpha;
        control[3] = 1;
        tally->sums[x] += light * control * weight;
        tally->covers[x] = MAX(tally->covers[x], alpha);
    }
}

static void add_photo(const struct source *self, int index, int y, const struct tally *tally)
{
    const struct blend *blend = self->state;
    const struct sketch *sketch = &blend->sketches.items[index];
    const struct source *layer = self->inputs[index];
    struct cell_box box = shown_pixels(sketch, blend->cell, self->info.width, self->info.height);
    if (y < box.y || y >= box.y + box.height)
        return;
    float place = ((float)y + 0.5F) / (float)blend->cell + 0.5F, down = place - floorf(place);
    for (int x = box.x / blend->cell; x <= (box.x + box.width) / blend->cell + 2; x++) {
        vquad above = control_at(sketch, x - 1, (int)place - 1);
        tally->controls[x] = above + down * (control_at(sketch, x - 1, (int)place) - above);
    }
    FOR_SAMPLE_TYPE(layer->info.type, add_row, blend, tally, layer->row[y - box.y], box,
                    1.0F / (float)layer->info.maxval);
}

/* Over the background, and packed to the panorama's own channels. */
static void resolve(float *out, const struct tally *tally, const struct image_info *info,
                    const float background[4])
{
    vquad ground = { background[0], background[1], background[2], 1 };
    int colors = color_channels(info);
    for (int x = 0; x < info->width; x++, out += info->channels) {
        float cover = MIN(tally->covers[x], 1), behind = background[3] * (1 - cover);
        vquad pixel = cover > 0 ? tally->sums[x] / tally->sums[x][3] : ground;
        if (cover > 0 && cover < 1 && !isnan(ground[0]))
            pixel += (ground - pixel) * (behind / (cover + behind));
        memcpy(out, &pixel, sizeof pixel);
        out[colors] = cover + behind; /* the next pixel overwrites it if there is no alpha */
    }
}

void PER_ISA(blend_band)(const struct source *self, struct span rows)
{
    const struct blend *blend = self->state;
    size_t width = self->info.width;
    struct tally tally = { scratch_alloc(width * sizeof(vquad)),
                           scratch_alloc(width * sizeof(float)),
                           scratch_alloc((width / blend->cell + 3) * sizeof(vquad)) };
    float *light = scratch_alloc((width + 1) * sizeof(vquad));
    for (int y = rows.begin; y < rows.end; y++) {
        memset(tally.sums, 0, width * sizeof(vquad));
        memset(tally.covers, 0, width * sizeof(float));
        for (int i = 0; i < self->input_count; i++)
            add_photo(self, i, y, &tally);
        resolve(light, &tally, &self->info, blend->background);
        if (blend->encodes)
            srgb_store_light(self->row[y], light, width, &self->info);
        else
            store_levels(self->row[y], light, row_samples(&self->info), &self->info);
    }
}
