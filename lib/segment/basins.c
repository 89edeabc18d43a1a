#include "segment/basins.h"

#include "base/threads.h"
#include "segment/sets.h"

#include <math.h>

enum { BAND_PIXELS = 1 << 15, LEAST_BAND_ROWS = 16, RECENT_BITS = 12 };

/* A pixel that drains nowhere, or out of its band. */
struct outlet {
    int32_t pixel, drains_to;
};

struct band {
    LIST(struct outlet) outlets;
    LIST(struct pass) passes;
    int32_t first; /* outlets before this band */
};

struct survey {
    const struct terrain *terrain;
    struct label_map map;
    int band_rows;
    struct band *bands;
    const int32_t *basin_of; /* by outlet */
};

static void place_springs(int32_t *to, const struct runs *springs, int y, int32_t first)
{
    for (size_t i = springs->start[y]; i < springs->start[y + 1]; i++)
        for (int x = springs->items[i].begin; x < springs->items[i].end; x++)
            to[x] = first + springs->items[i].begin;
}

/* Paths shorten from both directions without a branch, until each pixel points at its end. */
static void follow_paths(int32_t *to, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        to[i] = to[to[i]];
    for (int32_t i = count; i-- > 0;)
        to[i] = to[to[i]];
    for (int32_t i = 0; i < count; i++) {
        int32_t end = to[to[to[i]]];
        while (to[end] != end)
            end = to[end] = to[to[end]];
        to[i] = end;
    }
}

/* Leaves in the map each pixel's outlet, counted within the band. */
static void drain_band(void *context, size_t top, size_t bottom)
{
    const struct survey *survey = context;
    const struct terrain *terrain = survey->terrain;
    struct band band = { 0 };
    int32_t width = terrain->width, count = (int32_t)(bottom - top) * width;
    int32_t start = (int32_t)top * width, *labels = survey->map.at + start;
    int32_t *to = buffer_alloc(count * sizeof *to), *ends = buffer_alloc(width * sizeof *ends);
    for (int32_t first = 0, y = (int)top; first < count; first += width, y++) {
        ISA_PICK(drain_row)(to + first, terrain, y, first);
        if (terrain->springs)
            place_springs(to + first, terrain->springs, y, first);
        int found = 0;
        for (int32_t i = first; i < first + width; i++) {
            ends[found] = i;
            found += (to[i] == i) | ((uint32_t)to[i] >= (uint32_t)count);
        }
        for (const int32_t *end = ends; end < ends + found; end++) {
            labels[*end] = (int32_t)band.outlets.count;
            *LIST_ADD(band.outlets) = (struct outlet){ start + *end, start + to[*end] };
            to[*end] = *end;
        }
    }
    follow_paths(to, count);
    for (int32_t i = 0; i < count; i++)
        labels[i] = labels[to[i]];
    survey->bands[top / survey->band_rows] = band;
    buffer_free(to);
    buffer_free(ends);
}

static void rename_band(void *context, size_t top, size_t bottom)
{
    const struct survey *survey = context;
    const int32_t *basin_of = survey->basin_of + survey->bands[top / survey->band_rows].first;
    int32_t *at = survey->map.at;
    for (size_t i = top * survey->map.width, end = bottom * survey->map.width; i < end; i++)
        at[i] = basin_of[at[i]];
}

static void note_passes(struct band *band, int32_t *recent, const int32_t *places, int count,
                        const int32_t *labels, const float *relief, int step)
{
    LIST_RESERVE(band->passes, band->passes.count + count + 1);
    struct pass *passes = band->passes.items;
    int32_t next = (int32_t)band->passes.count;
    for (const int32_t *x = places; x < places + count; x++) {
        int32_t a = MIN(labels[*x], labels[*x + step]), b = MAX(labels[*x], labels[*x + step]);
        float height = MAX(relief[*x], relief[*x + step]);
        int32_t *slot =
            &recent[((uint32_t)a * 0x9E3779B9U + b * 0x85EBCA6BU) >> (32 - RECENT_BITS)];
        passes[next] = (struct pass){ a, b, height };
        int32_t is_new = (passes[*slot].a != a) | (passes[*slot].b != b) | (*slot == next);
        *slot += -is_new & (next - *slot);
        next += is_new;
        passes[*slot].height = MIN(passes[*slot].height, height);
    }
    band->passes.count = next;
}

/* A small cache of recent pairs catches most repeats. */
static void find_passes(void *context, size_t top, size_t bottom)
{
    const struct survey *survey = context;
    struct band band = survey->bands[top / survey->band_rows];
    int width = survey->map.width;
    int32_t recent[1 << RECENT_BITS] = { 0 }, *places = xmalloc(width * sizeof *places);
    for (size_t y = top; y < bottom; y++)
        for (int down = 0; down <= ((int)y + 1 < survey->map.height); down++) {
            const int32_t *labels = survey->map.at + y * width;
            int step = down ? width : 1;
            int count = ISA_PICK(list_changes)(places, labels, labels + step, width - !down);
            note_passes(&band, recent, places, count, labels, survey->terrain->relief + y * width,
                        step);
        }
    survey->bands[top / survey->band_rows] = band;
    free(places);
}

/* Outlets that drain into another band belong to the basin that they reach. */
static float *join_outlets(struct survey *survey, int band_count)
{
    int32_t total = 0, band_pixels = survey->band_rows * survey->map.width;
    for (int i = 0; i < band_count; total += (int32_t)survey->bands[i++].outlets.count)
        survey->bands[i].first = total;
    int32_t *sets = sets_new(total);
    for (const struct band *band = survey->bands; band < survey->bands + band_count; band++)
        for (size_t i = 0; i < band->outlets.count; i++) {
            int32_t to = band->outlets.items[i].drains_to;
            if (to != band->outlets.items[i].pixel)
                sets_join(sets, band->first + (int32_t)i,
                          survey->bands[to / band_pixels].first + survey->map.at[to]);
        }
    survey->map.count = sets_number(sets, total, 0);
    survey->basin_of = sets;
    float *floors = frame_buffer(survey->map.count * sizeof *floors);
    for (struct band *band = survey->bands; band < survey->bands + band_count; band++) {
        for (size_t i = 0; i < band->outlets.count; i++)
            if (band->outlets.items[i].drains_to == band->outlets.items[i].pixel)
                floors[sets[band->first + i]] =
                    survey->terrain->relief[band->outlets.items[i].pixel];
        free(band->outlets.items);
    }
    return floors;
}

struct basins find_basins(const struct terrain *terrain)
{
    int height = terrain->height;
    int rows = MIN(MAX(BAND_PIXELS / terrain->width, LEAST_BAND_ROWS), height);
    int band_count = divide_up(height, rows);
    struct survey survey = { terrain, label_map_new(terrain->width, height), rows,
                             frame_alloc(band_count * sizeof(struct band)), NULL };
    parallel_ranges(height, rows, drain_band, &survey);
    struct basins basins = { .floors = join_outlets(&survey, band_count) };
    basins.map = survey.map;
    parallel_ranges(height, rows, rename_band, &survey);
    parallel_ranges(height, rows, find_passes, &survey);
    size_t total = 0;
    for (int i = 0; i < band_count; i++)
        total += survey.bands[i].passes.count;
    basins.passes = frame_buffer(total * sizeof *basins.passes);
    for (struct band *band = survey.bands; band < survey.bands + band_count; band++) {
        memcpy(basins.passes + basins.pass_count, band->passes.items,
               band->passes.count * sizeof *basins.passes);
        basins.pass_count += band->passes.count;
        free(band->passes.items);
    }
    return basins;
}

void sort_passes(struct basins *basins)
{
    enum { BITS = 11, DIGITS = 1 << BITS };
    static const int SHIFTS[] = { 0, 32 - 2 * BITS, 32 - BITS };
    struct pass *spare = frame_buffer(basins->pass_count * sizeof *spare);
    uint32_t(*places)[DIGITS] = frame_alloc(3 * sizeof *places);
    for (size_t i = 0; i < basins->pass_count; i++)
        for (int k = 0; k < 3; k++)
            places[k][ordered_bits(basins->passes[i].height) >> SHIFTS[k] & (DIGITS - 1)]++;
    for (int k = 0; k < 3; k++) {
        for (uint32_t digit = 0, before = 0; digit < DIGITS; digit++) {
            before += places[k][digit];
            places[k][digit] = before - places[k][digit];
        }
        struct pass *from = basins->passes;
        for (size_t i = 0; i < basins->pass_count; i++)
            spare[places[k][ordered_bits(from[i].height) >> SHIFTS[k] & (DIGITS - 1)]++] = from[i];
        basins->passes = spare;
        spare = from;
    }
}
