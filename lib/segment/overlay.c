#include "segment/overlay.h"

#include "color/convert.h"
#include "draw/canvas.h"
#include "draw/false_color.h"
#include "image/samples.h"
#include "segment/measures.h"
#include "segment/morphology.h"
#include "segment/outlines.h"

struct overlay {
    struct runs runs;
    float (*colors)[4]; /* by label; the fourth is how much of the picture it hides */
};

static void overlay_band(const struct source *self, struct span rows)
{
    static const float OUTLINE[3] = { 1, 1, 0 };
    const struct overlay *overlay = self->state;
    const struct runs *runs = &overlay->runs;
    size_t count = row_samples(&self->info), channels = self->info.channels;
    float *levels = scratch_alloc(count * sizeof *levels);
    for (int y = rows.begin; y < rows.end; y++) {
        load_levels(levels, self->input->row[y], count, &self->info);
        for (size_t i = runs->start[y]; i < runs->start[y + 1] && overlay->colors; i++) {
            const float *color = overlay->colors[runs->items[i].label];
            for (int x = runs->items[i].begin; x < runs->items[i].end; x++)
                for (float *level = levels + x * channels, *end = level + 3; level < end; level++)
                    *level += color[3] * (color[level + 3 - end] - *level);
        }
        for (int x = 0; self->input_count > 1 && x < self->info.width; x++)
            if (self->inputs[1]->row[y][x])
                memcpy(levels + x * channels, OUTLINE, sizeof OUTLINE);
        store_levels(self->row[y], levels, count, &self->info);
    }
}

static void black_band(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++)
        memset(self->row[y], 0, row_bytes(&self->info));
}

/* Data is shown in false colour, at one scale for the stream. */
static struct source *ground_for(const struct runs *runs, struct source *picture)
{
    static struct false_color look = FALSE_COLOR(SHOW_SCALAR);
    if (!picture)
        picture = source_new(&(struct stage){
            .info = picture_info(runs->width, runs->height, 3, UINT8_MAX), .run = black_band });
    int colors = color_channels(&picture->info);
    if ((colors != 1 && colors != 3) || (colors == 1 && picture->info.type != SAMPLE_U8)) {
        look.style = picture->info.kind == KIND_FLOW ? SHOW_FLOW : SHOW_SCALAR;
        look.colormap = look.style == SHOW_FLOW ? -1 : COLORMAP_GRAY;
        picture = false_color(&look, picture, "regions");
    }
    return drawing_ground(picture, "regions");
}

struct source *draw_overlay(const struct runs *runs, struct source *picture,
                            enum overlay_style style)
{
    struct source *inputs[2] = { ground_for(runs, picture) };
    struct overlay overlay = { style == OVERLAY_MEANS ? runs_with_background(runs) : *runs, NULL };
    int32_t largest = runs_largest_label(runs);
    if (style != OVERLAY_OUTLINES)
        overlay.colors = frame_alloc(((size_t)largest + 1) * sizeof *overlay.colors);
    if (style == OVERLAY_MEANS) {
        source_keep(inputs[0]);
        const struct mean_color *means = measure_colors(&overlay.runs, largest, inputs[0]);
        for (int32_t label = 0; label <= largest; label++)
            for (int c = 0; c < 4 && means[label].weight > 0; c++)
                overlay.colors[label][c] = c < 3 ? (float)means[label].level[c] : 1;
    } else {
        inputs[1] = morph(boundary_mask(runs_image(runs, KIND_LABELS)), MORPH_DILATE, MORPH_SQUARE,
                          (int)(drawing_scale(&inputs[0]->info) / 2));
    }
    for (size_t i = 0; i < runs->count && style == OVERLAY_COLORS; i++) {
        float *color = overlay.colors[runs->items[i].label];
        if (color[3] == 0)
            label_color(runs->items[i].label, color);
        color[3] = picture ? 0.4F : 0.8F;
    }
    return source_new(&(struct stage){ .info = inputs[0]->info,
                                       .inputs = inputs,
                                       .input_count = inputs[1] ? 2 : 1,
                                       .run = overlay_band,
                                       .state = FRAME_COPY(overlay) });
}

static void cut_band(const struct source *self, struct span rows)
{
    const struct runs *runs = self->state;
    size_t size = self->info.channels * sample_bytes(self->info.type);
    for (int y = rows.begin; y < rows.end; y++) {
        memset(self->row[y], 0, row_bytes(&self->info));
        for (const struct run *run = runs->items + runs->start[y];
             run < runs->items + runs->start[y + 1]; run++)
            memcpy(self->row[y] + run->begin * size, self->input->row[y] + run->begin * size,
                   (run->end - run->begin) * size);
    }
}

struct source *cut_out(const struct runs *runs, struct source *picture)
{
    picture = convert_channels(picture, 3, true);
    return source_new(&(struct stage){
        .info = picture->info, .input = picture, .run = cut_band, .state = FRAME_COPY(*runs) });
}
