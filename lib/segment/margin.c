#include "segment/margin.h"

#define LIKENESS 0.04F /* the furthest that two pixels of one plain colour are apart */
enum { LINE_SAMPLES = 128, LEAST_SIDE = 16 };
enum { LEFT, RIGHT, TOP, BOTTOM, SIDES };

/* NaN if the pixel is clear or unknown. */
static float distance_to(const struct feature_image *image, int x, int y, const float *color)
{
    float features[MAX_FEATURES], sum = 0;
    if (!feature_pixel(features, image, x, y))
        return NAN;
    for (int c = 0; c < image->channels; c++)
        sum += (features[c] - color[c]) * (features[c] - color[c]);
    return sqrtf(sum / (float)image->channels);
}

struct place {
    int x, y;
};

/* A sample of the line that lies `depth` inside one side of a box. */
static struct place on_line(struct box box, int side, int depth, int sample)
{
    int length = side < TOP ? box.height : box.width;
    int along = (int)((2 * sample + 1) * (int64_t)length / (2 * LINE_SAMPLES));
    int across = side % 2 ? (side < TOP ? box.width : box.height) - 1 - depth : depth;
    return side < TOP ? (struct place){ box.x + across, box.y + along }
                      : (struct place){ box.x + along, box.y + across };
}

static bool nearly_all(int samples)
{
    return 10 * samples >= 9 * LINE_SAMPLES;
}

static int count_like(const struct margin *margin, int side, int depth, const float *color)
{
    int count = 0;
    for (int i = 0; i < LINE_SAMPLES; i++) {
        struct place at = on_line(margin->inside, side, depth, i);
        count += distance_to(&margin->image, at.x, at.y, color) <= LIKENESS;
    }
    return count;
}

/* How many lines have the outermost one's usual colour. */
static int plain_depth(const struct margin *margin, int side, float *color)
{
    int most = 0, depth = 0, room = side < TOP ? margin->inside.width : margin->inside.height;
    for (int i = 4; i < LINE_SAMPLES; i += 8) {
        float tried[MAX_FEATURES];
        struct place at = on_line(margin->inside, side, 0, i);
        int count = feature_pixel(tried, &margin->image, at.x, at.y)
                        ? count_like(margin, side, 0, tried)
                        : 0;
        if (count > most)
            memcpy(color, tried, margin->image.channels * sizeof *color);
        most = MAX(most, count);
    }
    while (most && depth < room && nearly_all(count_like(margin, side, depth, color)))
        depth++;
    return depth;
}

/* How many samples differ between two lines. */
static int count_steps(const struct margin *margin, struct box box, int side, int outer, int inner)
{
    int count = 0;
    for (int i = 0; i < LINE_SAMPLES; i++) {
        float color[MAX_FEATURES];
        struct place from = on_line(box, side, outer, i), to = on_line(box, side, inner, i);
        count += feature_pixel(color, &margin->image, from.x, from.y) &&
                 distance_to(&margin->image, to.x, to.y, color) > LIKENESS;
    }
    return count;
}

static struct box less_sides(struct box box, const int *depths)
{
    return (struct box){ box.x + depths[LEFT], box.y + depths[TOP],
                         box.width - depths[LEFT] - depths[RIGHT],
                         box.height - depths[TOP] - depths[BOTTOM] };
}

/* In a photo, many neighbours differ slightly. In a drawing they are equal, or far apart. */
static bool is_photo(const struct feature_image *image, struct box box)
{
    enum { PAIRS = 1024 };
    int slight = 0, width = box.width - 1;
    size_t pixels = (size_t)width * box.height, count = MIN(pixels, PAIRS);
    for (size_t i = 0; i < count; i++) {
        size_t at = spread_pixel(pixels, count, i);
        int x = box.x + (int)(at % width), y = box.y + (int)(at / width);
        float color[MAX_FEATURES];
        float step = feature_pixel(color, image, x, y) ? distance_to(image, x + 1, y, color) : 0;
        slight += step > 0 && step <= LIKENESS;
    }
    return 12 * (size_t)slight > count;
}

struct margin find_margin(struct source *picture)
{
    struct box whole = { 0, 0, picture->info.width, picture->info.height };
    struct margin margin = { .image = feature_image_of(picture, FEATURES_VALUES, 0),
                             .inside = whole };
    source_load(margin.image.source);
    int depths[SIDES];
    float colors[SIDES][MAX_FEATURES];
    for (int side = 0; side < SIDES; side++)
        depths[side] = plain_depth(&margin, side, colors[side]);
    struct box box = less_sides(whole, depths);
    if (MIN(box.width, box.height) < LEAST_SIDE)
        return margin;
    /* Plain background ends raggedly, at the objects. Putting it back lengthens the other edges. */
    int softness = 3 + MIN(box.width, box.height) / 400;
    for (int pass = 0; pass < 2; pass++) {
        for (int side = 0; side < SIDES; side++)
            if (depths[side] && !nearly_all(count_steps(&margin, box, side, -1, softness)))
                depths[side] = 0;
        box = less_sides(whole, depths);
    }
    for (int side = 0; side < SIDES; side++) {
        if (!depths[side])
            continue;
        memcpy(margin.colors[margin.sides++], colors[side], margin.image.channels * sizeof(float));
        int blurred = softness; /* the lines of a soft edge belong to the margin */
        while (blurred && 4 * count_steps(&margin, box, side, blurred - 1, blurred) < LINE_SAMPLES)
            blurred--;
        depths[side] += blurred;
    }
    margin.inside = box = less_sides(whole, depths);
    if (6.0 * box.width * box.height < (double)whole.width * whole.height ||
        !is_photo(&margin.image, box))
        margin.sides = 0;
    return margin;
}

bool margin_holds_objects(const struct margin *margin, const struct runs *mask)
{
    int64_t area = 0, like_margin = 0;
    for (int y = 0; y < mask->height; y++)
        for (size_t i = mask->start[y]; i < mask->start[y + 1]; i++) {
            struct run run = mask->items[i];
            int x = margin->inside.x + (run.begin + run.end) / 2;
            bool like = false;
            for (int k = 0; k < margin->sides; k++)
                like |= distance_to(&margin->image, x, margin->inside.y + y, margin->colors[k]) <=
                        LIKENESS;
            area += run.end - run.begin;
            like_margin += like ? run.end - run.begin : 0;
        }
    return 5 * like_margin < 4 * area;
}
