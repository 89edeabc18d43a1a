#include "draw/tiles.h"

#include "draw/shapes.h"
#include "image/background.h"
#include "image/samples.h"

struct placement {
    const struct tile *tiles;
    const uint8_t *ground_row;
};

static struct span tile_rows(const struct source *self, int index, struct span rows)
{
    const struct placement *placement = self->state;
    int top = placement->tiles[index].y;
    return (struct span){ rows.begin - top, rows.end - top };
}

static void place_band(const struct source *self, struct span rows)
{
    const struct placement *placement = self->state;
    size_t pixel_bytes = self->info.channels * sample_bytes(self->info.type);
    const struct tile **met = scratch_alloc(self->input_count * sizeof(struct tile *));
    int count = 0;
    for (const struct tile *tile = placement->tiles; tile < placement->tiles + self->input_count;
         tile++)
        if (tile->y < rows.end && tile->y + tile->picture->info.height > rows.begin)
            met[count++] = tile;
    for (int y = rows.begin; y < rows.end; y++) {
        size_t done = 0; /* the ground is laid only where tiles leave a gap */
        for (int i = 0; i < count; i++) {
            const struct tile *tile = met[i];
            const struct image_info *info = &tile->picture->info;
            int left = MAX(tile->x, 0), right = MIN(tile->x + info->width, self->info.width);
            if (y < tile->y || y >= tile->y + info->height || left >= right)
                continue;
            if (done < left * pixel_bytes)
                memcpy(self->row[y] + done, placement->ground_row, left * pixel_bytes - done);
            memcpy(self->row[y] + left * pixel_bytes,
                   tile->picture->row[y - tile->y] + (left - tile->x) * pixel_bytes,
                   (right - left) * pixel_bytes);
            done = MAX(done, right * pixel_bytes);
        }
        memcpy(self->row[y] + done, placement->ground_row, row_bytes(&self->info) - done);
    }
}

static const uint8_t *plain_row(const struct image_info *info, const float color[4])
{
    uint8_t *row = frame_alloc(row_bytes(info));
    float levels[4];
    if (color_channels(info) == 1 || color_channels(info) == 3) {
        levels_of_color(levels, color, info);
        store_levels(row, levels, info->channels, info);
    }
    repeat_bytes(row, info->channels * sample_bytes(info->type), row_bytes(info));
    return row;
}

struct source *place_tiles(const struct image_info *info, const struct tile *tiles, int count,
                           const float ground[4])
{
    struct tile *copy = frame_alloc(count * sizeof *copy);
    struct source **inputs = frame_alloc(count * sizeof(struct source *));
    for (int i = 0; i < count; i++) {
        copy[i] = tiles[i];
        inputs[i] = tiles[i].picture;
    }
    struct placement placement = { copy, plain_row(info, ground) };
    return source_new(&(struct stage){ .info = *info,
                                       .inputs = inputs,
                                       .input_count = count,
                                       .needs = tile_rows,
                                       .run = place_band,
                                       .state = FRAME_COPY(placement) });
}

struct source *plain_ground(const struct image_info *info, const float color[4])
{
    return place_tiles(info, NULL, 0, color);
}
