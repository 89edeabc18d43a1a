/* One band of a picture, a map of hits or a shadow map, a tile at a time. */
#include "raster/fragments.h"

struct band {
    const struct source *picture;
    struct tile_light light;
    struct band_order opaque_order, clear_order;
    float *blank_light; /* one tile row of the background */
    uint8_t *blank_row; /* the same as stored, or NULL where that varies */
    uint32_t *room;
};

ALWAYS_INLINE void average_samples(const struct tile_light *light, int channels)
{
    int count = light->tile.pattern->count;
    for (int pixel = 0; pixel < TILE_PIXELS; pixel++) {
        vquad sum = { 0 };
        for (int s = 0; s < count; s++)
            sum += light->samples[pixel * count + s];
        sum *= 1.0F / (float)count;
        memcpy(light->pixels + pixel * channels, &sum, sizeof sum);
    }
}

/* Every sample keeps its own colour, for blending or for a wide filter. */
static void light_samples(struct band *band, const struct tile_lists *lists)
{
    struct tile_light *light = &band->light;
    NEED_PLANES(light, light->samples, 4);
    vquad background;
    memcpy(&background, light->tile.view->background, sizeof background);
    for (int i = 0, count = TILE_PIXELS * light->tile.pattern->count; i < count; i++)
        light->samples[i] = background;
    PER_ISA(shade_layer)(light, &light->tile, REPLACE);
    if (lists->custom.count)
        PER_ISA(draw_custom)(light, lists->custom);
    if (lists->clear.count)
        PER_ISA(draw_clear)(light, lists->clear, &band->clear_order);
}

static void light_tile(struct band *band, struct primitive_list list)
{
    struct tile_light *light = &band->light;
    const struct view *view = light->tile.view;
    struct tile_lists lists = PER_ISA(split_list)(&light->tile, list, band->room);
    PER_ISA(find_visible)
    (&light->tile, &lists, view->renderer->opaque_tree ? &band->opaque_order : NULL);
    if (view->film.filter != FILM_BOX || lists.custom.count || lists.clear.count) {
        light_samples(band, &lists);
        if (view->film.filter == FILM_BOX)
            average_samples(light, view->channels);
        return;
    }
    size_t stride = (size_t)TILE_WIDTH * view->channels;
    for (size_t y = 0; y < TILE_HEIGHT; y++)
        memcpy(light->pixels + y * stride, band->blank_light, stride * sizeof(float));
    PER_ISA(shade_layer)(light, &light->tile, INTO_PIXELS);
}

static void render_tile(struct band *band, struct primitive_list list)
{
    const struct tile_light *light = &band->light;
    const struct view *view = light->tile.view;
    const struct image_info *info = &band->picture->info;
    bool is_blank = !list.count && !view->shows_sky && band->blank_row;
    if (!is_blank)
        light_tile(band, list);
    struct pixel_box box = box_within(light->tile.box, box_of_window(view->window));
    size_t pixel_bytes = info->channels * sample_bytes(info->type), channels = view->channels;
    int width = box.right - box.left + 1, samples = light->tile.pattern->count;
    for (int y = light->tile.box.top; y <= box.bottom; y++) {
        uint8_t *out = band->picture->row[y - view->pass.window.top] +
                       (box.left - view->window.x) * pixel_bytes;
        size_t first = y % TILE_HEIGHT * TILE_WIDTH + box.left % TILE_WIDTH;
        if (is_blank)
            memcpy(out, band->blank_row, width * pixel_bytes);
        else if (view->film.filter == FILM_BOX)
            film_develop(&view->film, out, light->pixels + first * channels, box.left, y, width);
        else
            for (int i = 0; i < width * samples; i++)
                for (size_t c = 0; c < channels; c++)
                    ((float *)out)[i * channels + c] = light->samples[first * samples + i][c];
    }
}

static void prepare_background(struct band *band)
{
    const struct view *view = band->light.tile.view;
    size_t count = (size_t)TILE_WIDTH * view->channels;
    band->blank_light = scratch_alloc(count * sizeof(float));
    for (size_t i = 0; i < count; i++)
        band->blank_light[i] = band->light.pixels[i] = view->background[i % view->channels];
    if (view->film.filter != FILM_BOX || view->film.dither)
        return;
    band->blank_row = scratch_alloc(count * sizeof(float));
    film_develop(&view->film, band->blank_row, band->light.pixels, 0, 0, TILE_WIDTH);
}

void PER_ISA(render_band)(const struct source *self, struct span rows)
{
    struct view *view = self->state;
    struct pixel_box window = view->pass.window;
    int index = (window.top + rows.begin) / TILE_HEIGHT;
    struct primitive_list *lists = sort_into_tiles(&view->pass, index);
    struct band *band = scratch_zeros(sizeof *band);
    struct tile_light *light = &band->light;
    band->picture = self;
    band->opaque_order = PER_ISA(order_in_band)(&view->opaque_order, index);
    band->clear_order = PER_ISA(order_in_band)(&view->clear_order, index);
    band->room = PER_ISA(room_to_split)(view, lists);
    light->tile = PER_ISA(tile_new)(view, &view->pass.pattern, FOR_PICTURE);
    /* Clipped before it is averaged, a highlight cannot make an edge jagged again. */
    light->ceiling = view->film.depth == DEPTH_FLOAT ? 1e30F : 1 / view->film.exposure;
    light->pixels = scratch_alloc(TILE_PIXELS * sizeof(float) * view->channels);
    light->stencil_lists = scratch_alloc(view->stencils.count * sizeof *light->stencil_lists);
    for (size_t bit = 0; bit < view->stencils.count; bit++)
        light->stencil_lists[bit] = sort_into_tiles(&view->stencils.items[bit].pass, index);
    prepare_background(band);
    for (int column = window.left / TILE_WIDTH; column <= window.right / TILE_WIDTH; column++) {
        PER_ISA(tile_move)(&light->tile, column, index);
        render_tile(band, lists[column]);
    }
    if (light->saw_anything)
        view->saw_anything = true;
}

static void store_hits(const struct tile *tile, struct pixel_box box, struct pixel_hit *out,
                       size_t stride)
{
    const struct pass *pass = &tile->view->pass;
    const struct draw *draw = pass->draws.items;
    const struct instance *instances = tile->view->renderer->shot->instances;
    int width = box.right - box.left + 1;
    for (int y = box.top; y <= box.bottom; y++, out += stride) {
        int32_t row[TILE_WIDTH], *owners = row + box.left % TILE_WIDTH;
        const int32_t *blocks = tile->primitives + plane_index(y % TILE_HEIGHT * TILE_WIDTH);
        for (size_t x = 0; x < TILE_WIDTH; x += BLOCK_WIDTH)
            memcpy(row + x, blocks + x * BLOCK_HEIGHT, sizeof(vquad));
        uint32_t least = UINT32_MAX;
        int32_t most = NOTHING;
        for (int x = 0; x < width; x++) {
            least = MIN(least, (uint32_t)owners[x]);
            most = MAX(most, owners[x]);
        }
        draw = most < 0 ? draw : draw_of(pass, draw, most);
        struct pixel_hit base = { 0 };
        if (most >= 0)
            base = (struct pixel_hit){ (int32_t)(draw->instance - instances), draw->first };
        for (int x = 0; x < width; x++) {
            int32_t absent = owners[x] >> 31;
            out[x].instance = base.instance | absent;
            out[x].primitive = (owners[x] - base.primitive) & ~absent;
        }
        /* Most rows of a tile show just one draw. */
        for (int x = 0; least < base.primitive && x < width; x++) {
            if (owners[x] < 0)
                continue;
            draw = draw_of(pass, draw, owners[x]);
            out[x] = (struct pixel_hit){ (int32_t)(draw->instance - instances),
                                         owners[x] - draw->first };
        }
    }
}

/* The box begins on a tile's left side. */
static void store_nearness(const struct tile *tile, struct pixel_box box, float *out, size_t stride)
{
    int width = box.right - box.left + 1;
    for (int y = 0; y <= box.bottom - box.top; y++, out += stride) {
        const float *row = tile->nearness + plane_index(y * TILE_WIDTH);
        int x = 0;
        for (; x + BLOCK_WIDTH <= width; x += BLOCK_WIDTH)
            memcpy(out + x, row + x * BLOCK_HEIGHT, sizeof(vquad));
        memcpy(out + x, row + x * BLOCK_HEIGHT, (width - x) * sizeof(float));
    }
}

static void fill_plane(const struct plane_job *job, struct span rows, enum purpose purpose)
{
    const struct view *view = job->view;
    struct pixel_box window = job->window;
    int index = window.top / TILE_HEIGHT + rows.begin / TILE_HEIGHT;
    struct primitive_list *lists = sort_into_tiles(&view->pass, index);
    uint32_t *room = PER_ISA(room_to_split)(view, lists);
    struct tile_light *light = scratch_zeros(sizeof *light);
    struct tile *tile = &light->tile;
    *tile = PER_ISA(tile_new)(view, &job->pattern, purpose);
    size_t stride = window.right - window.left + 1;
    for (int column = window.left / TILE_WIDTH; column <= window.right / TILE_WIDTH; column++) {
        PER_ISA(tile_move)(tile, column, index);
        struct tile_lists split = PER_ISA(split_list)(tile, lists[column], room);
        PER_ISA(find_visible)(tile, &split, NULL);
        if (split.custom.count)
            PER_ISA(draw_custom)(light, split.custom);
        struct pixel_box box = box_within(tile->box, window);
        size_t first = (box.top - window.top) * stride + (box.left - window.left);
        if (purpose == FOR_HITS)
            store_hits(tile, box, (struct pixel_hit *)job->out + first, stride);
        else
            store_nearness(tile, box, (float *)job->out + first, stride);
    }
}

void PER_ISA(find_hits_band)(const struct source *self, struct span rows)
{
    fill_plane(self->state, rows, FOR_HITS);
}

void PER_ISA(find_nearness_band)(const struct source *self, struct span rows)
{
    fill_plane(self->state, rows, FOR_SHADOW_MAP);
}
