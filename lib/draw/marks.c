#include "draw/marks.h"

#include "base/fail.h"
#include "color/convert.h"
#include "image/samples.h"

#include <math.h>
#include <stdio.h>

/* A dark rim keeps the bright ring visible on any ground. */
static const float RING_COLOR[4] = { 0.2F, 1, 0.3F, 1 }, RIM_COLOR[4] = { 0, 0, 0, 1 };
static const float RIM_OPACITY = 0.7F;

struct rings {
    const struct mark *marks;
    size_t count;
    float radius, half_width;
};

/* Straight alpha over straight alpha. */
static void paint(float *pixel, const float color[4], float opacity, bool has_alpha)
{
    float beneath = (has_alpha ? pixel[3] : 1) * (1 - opacity), total = beneath + opacity;
    for (int c = 0; c < 3 && opacity > 0; c++)
        pixel[c] = ((isnan(pixel[c]) ? 0 : pixel[c]) * beneath + color[c] * opacity) / total;
    if (has_alpha)
        pixel[3] = total;
}

static void draw_ring(const struct source *self, struct span rows, struct mark mark, float *levels)
{
    const struct rings *rings = self->state;
    const struct image_info *info = &self->info;
    float reach = rings->radius + 2 * rings->half_width + 0.5F;
    int top = MAX((int)ceilf(mark.y - reach), rows.begin),
        bottom = MIN((int)(mark.y + reach), rows.end - 1);
    int left = MAX((int)ceilf(mark.x - reach), 0),
        right = MIN((int)(mark.x + reach), info->width - 1);
    for (int y = top; y <= bottom && left <= right; y++) {
        uint8_t *stored = self->row[y] + (size_t)left * info->channels * sample_bytes(info->type);
        size_t count = (size_t)(right - left + 1) * info->channels;
        load_levels(levels, stored, count, info);
        for (int x = left; x <= right; x++) {
            float dx = (float)x - mark.x, dy = (float)y - mark.y,
                  *pixel = levels + (size_t)(x - left) * info->channels;
            float inside =
                rings->half_width + 0.5F - fabsf(sqrtf(dx * dx + dy * dy) - rings->radius);
            paint(pixel, RIM_COLOR, RIM_OPACITY * CLAMP(inside + rings->half_width, 0.0F, 1.0F),
                  info->alpha);
            paint(pixel, RING_COLOR, CLAMP(inside, 0.0F, 1.0F), info->alpha);
        }
        store_levels(stored, levels, count, info);
    }
}

static void draw_band(const struct source *self, struct span rows)
{
    const struct rings *rings = self->state;
    float *levels = scratch_alloc(row_samples(&self->info) * sizeof(float)),
          reach = 2 * rings->radius;
    for (int y = rows.begin; y < rows.end; y++)
        memcpy(self->row[y], self->input->row[y], row_bytes(&self->info));
    for (size_t i = 0; i < rings->count; i++)
        if (rings->marks[i].y + reach >= (float)rows.begin &&
            rings->marks[i].y - reach < (float)rows.end)
            draw_ring(self, rows, rings->marks[i], levels);
}

struct source *draw_marks(struct source *picture, const struct mark *marks, size_t count,
                          const char *subject)
{
    if (picture->info.kind == KIND_LABELS)
        fail_at(image_name(&picture->info), 0,
                "this is a label map, which is no picture to draw on; -f tsv gives the %s",
                subject);
    if (image_depth(&picture->info) == 1)
        picture = convert_depth(picture, UINT8_MAX);
    picture = convert_channels(picture, 3, picture->info.alpha);
    struct image_info info = picture->info;
    float scale = fmaxf(1, sqrtf((float)info.width * (float)info.height) / 1000);
    struct rings rings = { marks, count, 3.5F * scale, 0.7F * scale };
    info.kind = info.kind == KIND_RADIANCE ? KIND_RADIANCE : KIND_DRAWING;
    snprintf(info.subject, sizeof info.subject, "%s", subject);
    return source_new(&(struct stage){
        .info = info, .input = picture, .run = draw_band, .state = FRAME_COPY(rings) });
}
