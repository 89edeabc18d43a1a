#include "segment/label_map.h"

#include "image/samples.h"

struct label_map label_map_new(int width, int height)
{
    return (struct label_map){ width, height, 0,
                               frame_buffer((size_t)width * height * sizeof(int32_t)) };
}

struct naming {
    struct label_map map;
    const int32_t *names;
};

ALWAYS_INLINE void name_row(void *restrict out, const int32_t *labels, const int32_t *names,
                            int width, enum sample_type type)
{
    for (int x = 0; x < width; x++)
        put_label(out, x, names[labels[x]], type);
}

static void name_band(const struct source *self, struct span rows)
{
    const struct naming *naming = self->state;
    for (int y = rows.begin; y < rows.end; y++)
        FOR_SAMPLE_TYPE(self->info.type, name_row, self->row[y],
                        naming->map.at + (size_t)y * self->info.width, naming->names,
                        self->info.width);
}

struct source *label_map_image(const struct label_map *map, const int32_t *names)
{
    struct naming naming = { *map, names };
    int32_t largest = 0;
    for (int32_t i = 0; i < map->count; i++)
        largest = MAX(largest, names[i]);
    return source_new(&(struct stage){ .info = labels_info(map->width, map->height, largest),
                                       .run = name_band,
                                       .state = FRAME_COPY(naming) });
}

struct runs label_map_runs(const struct label_map *map, const int32_t *names)
{
    return runs_of(label_map_image(map, names), NULL, NULL);
}

float *plane_new(int width, int height)
{
    float *plane = frame_buffer(((size_t)width * height + MAX_LANES) * sizeof *plane);
    return (float *)memset(plane, 0, MAX_LANES * sizeof *plane) + MAX_LANES;
}

struct loading {
    float *plane, scale;
};

static void load_band(const struct source *self, struct span rows)
{
    const struct loading *loading = self->state;
    for (int y = rows.begin; y < rows.end; y++)
        samples()->to_floats(loading->plane + (size_t)y * self->info.width, self->input->row[y],
                             self->info.width, self->info.type, loading->scale);
}

float *plane_of(struct source *in, float scale)
{
    check_holdable(image_name(&in->info), &in->info);
    struct loading loading = { plane_new(in->info.width, in->info.height), scale };
    source_scan((struct stage){ .input = in, .run = load_band, .state = &loading });
    return loading.plane;
}
