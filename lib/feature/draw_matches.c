#include "feature/draw_matches.h"

#include "color/convert.h"
#include "draw/canvas.h"
#include "draw/tiles.h"

#include <math.h>

static struct source *side_by_side(const struct image *const pictures[2])
{
    const struct image_info *a = &pictures[0]->info, *b = &pictures[1]->info;
    bool alike = image_depth(a) == image_depth(b) && a->kind == b->kind;
    bool deep = a->type != SAMPLE_U8 || b->type != SAMPLE_U8;
    struct tile tiles[2];
    for (int i = 0; i < 2; i++) {
        struct source *picture = source_of_image(pictures[i]);
        if (!alike)
            picture = convert_depth(picture, deep ? UINT16_MAX : UINT8_MAX);
        picture = convert_channels(drawing_ground(picture, "matches"), 3, a->alpha || b->alpha);
        tiles[i] = (struct tile){ picture, i * a->width, 0 };
    }
    struct image_info info = tiles[0].picture->info;
    info.width = a->width + b->width;
    info.height = MAX(a->height, b->height);
    check_image_size(image_name(b), info.width, info.height, info.channels);
    return place_tiles(&info, tiles, 2, (float[4]){ 0 });
}

/* Hues a golden section apart, so that the eye can follow one line among its neighbours. */
static void set_hue(struct pen *pen, uint32_t index)
{
    double hue = 6 * fmod(index * 0.618034, 1);
    for (int c = 0; c < 3; c++)
        pen->color[c] = (float)CLAMP(fabs(fmod(hue + 4 * c, 6) - 3) - 1, 0.15, 1);
}

struct source *draw_matches(const struct image *const pictures[2],
                            const struct feature_set *const sets[2], struct matches matches)
{
    struct canvas *canvas = canvas_new();
    float scale = drawing_scale(&pictures[0]->info);
    /* Thousands of solid lines would hide the pictures. */
    float opacity = CLAMP(150.0F / (float)(matches.count + 1), 0.06F, 0.9F);
    for (size_t i = matches.count; i-- > 0;) {
        const struct feature *a = &sets[0]->points[matches.items[i].first];
        const struct feature *b = &sets[1]->points[matches.items[i].second];
        struct spot from = { a->x, a->y }, to = { (double)b->x + pictures[0]->info.width, b->y };
        struct pen pen = { .color[3] = opacity, .width = scale };
        set_hue(&pen, matches.items[i].first);
        canvas_line(canvas, from, to, pen);
        pen.color[3] = 1;
        canvas_circle(canvas, from, 2 * scale, pen);
        canvas_circle(canvas, to, 2 * scale, pen);
    }
    return canvas_paint(canvas, side_by_side(pictures));
}
