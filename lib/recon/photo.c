#include "recon/photo.h"

#include "color/convert.h"
#include "feature/match.h"
#include "feature/nearest.h"
#include "feature/sift.h"
#include "filter/resize.h"
#include "image/samples.h"

#include <math.h>

enum { LONGEST_DOUBLED = 1400, LONGEST_SEARCHED = 3200 };

void pixel_color(uint8_t color[3], const struct source *picture, int x, int y)
{
    const struct image_info *info = &picture->info;
    const uint8_t *row = picture->row[CLAMP(y, 0, info->height - 1)];
    size_t first = (size_t)CLAMP(x, 0, info->width - 1) * info->channels;
    for (int c = 0; c < 3; c++) {
        float sample = sample_at(row, first + (color_channels(info) == 3 ? c : 0), info->type);
        color[c] = (uint8_t)(fminf(fmaxf(sample / (float)info->maxval, 0), 1) * UINT8_MAX + 0.5F);
    }
}

static void add_point(struct photo *photo, const struct feature *found,
                      const struct source *picture)
{
    float across = (float)photo->width / (float)picture->info.width;
    float down = (float)photo->height / (float)picture->info.height;
    float spread = fminf(found->scale * across / (float)photo->pixel / 2.5F, 3);
    struct keypoint *point = &photo->points[photo->point_count++];
    *point = (struct keypoint){ (found->x + 0.5F) * across - 0.5F,
                                (found->y + 0.5F) * down - 0.5F,
                                1 / (sqrtf(0.6F + spread * spread) * (float)photo->pixel),
                                { 0 } };
    pixel_color(point->color, picture, (int)lrintf(found->x), (int)lrintf(found->y));
}

/* A plain subject needs its faint features too, which elsewhere only cost time. */
static struct feature_set find_points(struct source *picture, int most_points, bool coarse)
{
    enum { FEW_POINTS = 600, PIXELS_FOR_A_POINT = 300 };
    struct sift_settings settings = {
        .threshold = 0.007, .edge_ratio = 10, .max_count = most_points, .coarse = coarse
    };
    struct feature_set set = find_sift(picture, &settings);
    size_t pixels = (size_t)picture->info.width * picture->info.height;
    if (set.count >= (size_t)MIN(most_points / 2, FEW_POINTS) ||
        set.count >= pixels / (coarse ? 4 : 1) / PIXELS_FOR_A_POINT)
        return set;
    feature_set_free(&set);
    settings.threshold = 0.002;
    return find_sift(picture, &settings);
}

struct photo photo_describe(struct source *picture, int most_points, bool coarse)
{
    struct photo photo = { .width = picture->info.width, .height = picture->info.height };
    int longest = MAX(photo.width, photo.height);
    photo.pixel = fmax(1, (double)longest / LONGEST_DOUBLED);
    if (picture->info.kind == KIND_RADIANCE)
        picture = convert_depth(picture, UINT16_MAX);
    if (longest > LONGEST_SEARCHED)
        picture = resize(picture, divide_up(photo.width, divide_up(longest, LONGEST_SEARCHED)),
                         divide_up(photo.height, divide_up(longest, LONGEST_SEARCHED)), FILTER_AREA,
                         true);
    check_holdable(image_name(&picture->info), &picture->info);
    source_load(picture);
    struct feature_set set = find_points(picture, most_points, coarse || longest > LONGEST_DOUBLED);
    photo.points = xcalloc(set.count + 1, sizeof *photo.points);
    struct packed_descriptors packed = pack_coarsely(&set);
    photo.descriptors = (uint8_t(*)[SIFT_LENGTH])packed.values;
    photo.half_norms = packed.half_norms;
    photo.owners = xmalloc(set.count * sizeof *photo.owners);
    photo.descriptor_count = (int)set.count;
    for (size_t i = 0; i < set.count; i++) {
        const struct feature *found = &set.points[i];
        if (!i || found->x != found[-1].x || found->y != found[-1].y)
            add_point(&photo, found, picture);
        photo.owners[i] = photo.point_count - 1;
    }
    feature_set_free(&set);
    return photo;
}

void photo_drop_descriptors(struct photo *photo)
{
    free(photo->descriptors);
    free(photo->half_norms);
    free(photo->owners);
    photo->descriptors = NULL;
    photo->half_norms = NULL;
    photo->owners = NULL;
    photo->descriptor_count = 0;
}

void photo_free(struct photo *photo)
{
    photo_drop_descriptors(photo);
    free(photo->points);
}

static struct packed_descriptors strongest(const struct photo *photo, int most)
{
    return (struct packed_descriptors){ (int16_t *)photo->descriptors, photo->half_norms,
                                        MIN(photo->descriptor_count, most), SIFT_LENGTH / 4, true };
}

struct photo_matches photo_match(const struct photo *a, const struct photo *b, int most)
{
    if (a->descriptor_count < 2 || b->descriptor_count < 2)
        return (struct photo_matches){ 0 };
    struct packed_descriptors packed[2] = { strongest(a, most), strongest(b, most) };
    struct matches found =
        match_packed(packed, &(struct match_settings){ .ratio = 0.8, .one_way = true });
    struct photo_matches matches = { xmalloc(found.count * sizeof *matches.pairs), 0 };
    bool *used = xcalloc((size_t)a->point_count + b->point_count, sizeof *used);
    for (size_t i = 0; i < found.count; i++) {
        int first = a->owners[found.items[i].first], second = b->owners[found.items[i].second];
        if (used[first] || used[a->point_count + second])
            continue;
        used[first] = used[a->point_count + second] = true;
        memcpy(matches.pairs[matches.count++], (int[]){ first, second }, sizeof *matches.pairs);
    }
    free(used);
    free(found.items);
    return matches;
}
