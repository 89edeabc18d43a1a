#include "segment/objects.h"

#include "segment/components.h"
#include "segment/read_labels.h"
#include "segment/split.h"

static bool is_wanted(const struct measures *object, const struct runs *runs,
                      const struct object_settings *settings)
{
    double area = object->area * settings->pixel_size * settings->pixel_size;
    bool on_border = object->left == 0 || object->top == 0 || object->right == runs->width - 1 ||
                     object->bottom == runs->height - 1;
    /* The margins allow for rounding in the product. */
    return !(area * (1 + 1e-12) < settings->min_area || area * (1 - 1e-12) > settings->max_area ||
             (settings->clear_border && on_border));
}

static void drop_unwanted(struct objects *objects, const struct object_settings *settings)
{
    int32_t kept = 0, *places = frame_alloc((objects->count + 1) * sizeof *places);
    for (int32_t i = 1; i <= objects->count; i++)
        if (is_wanted(&objects->measures[i], &objects->runs, settings)) {
            objects->measures[places[i] = ++kept] = objects->measures[i];
            objects->classes[kept] = objects->classes[i];
        }
    if (kept == objects->count)
        return;
    int32_t *labels = frame_buffer(objects->runs.count * sizeof *labels);
    for (size_t i = 0; i < objects->runs.count; i++)
        labels[i] = places[objects->runs.items[i].label];
    objects->runs = runs_relabelled(&objects->runs, labels);
    objects->count = kept;
}

static void name_objects(struct objects *objects, int32_t largest_class)
{
    bool *taken = frame_alloc((size_t)largest_class + 1);
    objects->labels = frame_alloc((objects->count + 1) * sizeof(int32_t));
    for (int32_t i = 1, next = largest_class; i <= objects->count; i++) {
        objects->labels[i] = taken[objects->classes[i]] ? ++next : objects->classes[i];
        taken[objects->classes[i]] = true;
    }
}

struct objects find_objects(struct source *map, const struct object_settings *settings)
{
    struct runs given = read_labels(map).runs;
    int32_t largest_class = runs_largest_label(&given);
    struct runs runs = settings->split ? split_at_necks(&given, settings->neck) : given;
    struct components components = find_components(&runs, settings->diagonal);
    struct objects objects = { .runs = runs,
                               .count = components.count,
                               .classes = frame_alloc((components.count + 1) * sizeof(int32_t)) };
    for (int y = 0, seen = 0; y < runs.height; y++)
        for (size_t i = runs.start[y]; i < runs.start[y + 1]; i++) {
            if (components.of_run[i] > seen)
                objects.classes[++seen] = settings->split
                                              ? run_at(&given, runs.items[i].begin, y)->label
                                              : runs.items[i].label;
            runs.items[i].label = components.of_run[i];
        }
    objects.measures = measure_objects(&objects.runs, objects.count);
    drop_unwanted(&objects, settings);
    name_objects(&objects, largest_class);
    return objects;
}

struct runs object_labels(const struct objects *objects)
{
    int32_t *labels = frame_buffer(objects->runs.count * sizeof *labels);
    for (size_t i = 0; i < objects->runs.count; i++)
        labels[i] = objects->labels[objects->runs.items[i].label];
    return runs_relabelled(&objects->runs, labels);
}
