#include "scene/truth_runs.h"

enum { RUN = 64, CACHE_BITS = 10 };

/* Depth is gap / facing. Each is the product of its terms with (x, y, 1), so that no value depends
 * on where a region cuts the row. */
struct face_terms {
    double facing[3], gap[3], least_facing;
};

/* The rows of a band mostly meet the same faces. */
struct face_cache {
    struct pixel_hit keys[1 << CACHE_BITS];
    struct face_terms terms[1 << CACHE_BITS];
};

ALWAYS_INLINE void terms_along(double terms[3], const double v[3], const double rays[3][3])
{
    UNROLLED_FOR (int j = 0; j < 3; j++)
        terms[j] = v[0] * rays[0][j] + v[1] * rays[1][j] + v[2] * rays[2][j];
}

ALWAYS_INLINE double value_at(const double terms[3], double x, double y)
{
    return terms[0] * x + (terms[1] * y + terms[2]);
}

static void find_terms(struct face_terms *terms, const struct mesh *mesh, uint32_t triangle,
                       const struct camera_rays *rays)
{
    if (triangle == EXACT_SURFACE) {
        *terms = (struct face_terms){ 0 };
        return;
    }
    const uint32_t *corners = mesh->triangles[triangle];
    double corner[3], edges[2][3], normal[3], origins[3];
    UNROLLED_FOR (int i = 0; i < 3; i++) {
        corner[i] = mesh->positions[corners[0]][i];
        edges[0][i] = mesh->positions[corners[1]][i] - corner[i];
        edges[1][i] = mesh->positions[corners[2]][i] - corner[i];
    }
    cross3(normal, edges[0], edges[1]);
    terms_along(terms->facing, normal, rays->step);
    terms_along(origins, normal, rays->origin);
    UNROLLED_FOR (int j = 0; j < 3; j++)
        terms->gap[j] = (j == 2 ? dot3(normal, corner) : 0) - origins[j];
    terms->least_facing =
        1e-9 * (fabs(terms->facing[0]) + fabs(terms->facing[1]) + fabs(terms->facing[2]));
}

/* Pixels of one row that show one instance. */
struct run {
    const struct pixel_hit *hits;
    const struct instance_view *view;
    int x, y, count;
    double facing[RUN], gap[RUN];
};

/* Returns a bit for each pixel whose plane is of no use. */
ALWAYS_INLINE uint64_t meet_planes(struct run *run, struct face_cache *cache,
                                   const struct mesh *mesh)
{
    uint64_t failed = 0;
    const struct pixel_hit *hits = run->hits;
    double x = run->x, y = run->y;
    for (int i = 0, count = run->count; i < count; i++) {
        uint32_t slot =
            (hits[i].primitive + 7919U * hits[i].instance) * 0x9E3779B9U >> (32 - CACHE_BITS);
        struct face_terms *terms = &cache->terms[slot];
        if (memcmp(&cache->keys[slot], &hits[i], sizeof *hits) != 0) {
            cache->keys[slot] = hits[i];
            find_terms(terms, mesh, hits[i].primitive, &run->view->rays);
        }
        run->facing[i] = value_at(terms->facing, x, y);
        run->gap[i] = value_at(terms->gap, x++, y);
        if (__builtin_expect(!(fabs(run->facing[i]) > terms->least_facing), 0))
            failed |= (uint64_t)1 << i;
    }
    return failed;
}

ALWAYS_INLINE void find_flow(float *restrict out, const struct run *run)
{
    double origins[4][3], steps[4][3];
    UNROLLED_FOR (int k = 0; k < 4; k++) {
        terms_along(origins[k], run->view->to_next[k], run->view->rays.origin);
        origins[k][2] += run->view->to_next[k][3];
        terms_along(steps[k], run->view->to_next[k], run->view->rays.step);
    }
    for (int i = 0; i < run->count; i++) {
        double seen[4], x = run->x + i, y = run->y;
        UNROLLED_FOR (int k = 0; k < 4; k++)
            seen[k] = value_at(origins[k], x, y) * run->facing[i] +
                      value_at(steps[k], x, y) * run->gap[i];
        double scale = 1 / (seen[3] * run->facing[i] > 0 ? seen[2] : NAN);
        out[2 * (size_t)i] = (float)(seen[0] * scale - x);
        out[2 * (size_t)i + 1] = (float)(seen[1] * scale - y);
    }
}

static uint64_t measure_run(float *out, struct run *run, struct face_cache *cache,
                            const struct instance *instance, bool is_flow)
{
    enum geometry_kind kind = instance->geometry->kind;
    if (kind == GEOMETRY_POINTS || kind == GEOMETRY_LINES || instance->style.draw == DRAW_POINTS ||
        instance->style.draw == DRAW_LINES)
        return UINT64_MAX;
    uint64_t failed = meet_planes(run, cache, &instance->geometry->mesh);
    if (is_flow)
        find_flow(out, run);
    for (int i = 0; !is_flow && i < run->count; i++)
        out[i] = (float)(run->gap[i] / run->facing[i]);
    return failed;
}

ALWAYS_INLINE int same_instance(const struct pixel_hit *hits, int most)
{
    int32_t differs = 0;
    for (int i = 0; most >= RUN && i < RUN; i++)
        differs |= hits[i].instance ^ hits->instance;
    if (most >= RUN && !differs)
        return RUN;
    int count = 1;
    while (count < most && hits[count].instance == hits->instance)
        count++;
    return count;
}

void PER_ISA(truth_rows)(const struct source *self, struct span rows,
                         const struct sighting *sighting, bool is_flow,
                         void (*measure)(const struct source *self, int row, struct span columns))
{
    const struct window window = sighting->map->window;
    struct face_cache *cache = scratch_alloc(sizeof *cache);
    memset(cache->keys, NO_INSTANCE, sizeof cache->keys);
    struct run run;
    for (int row = rows.begin; row < rows.end; row++) {
        for (int at = 0; at < window.width; at += run.count) {
            float *out = (float *)self->row[row] + ((size_t)at << is_flow);
            run.hits = sighting->map->hits + (size_t)row * window.width + at;
            run.count = same_instance(run.hits, window.width - at);
            if (run.hits->instance == NO_INSTANCE) {
                for (int i = 0; i < run.count << is_flow; i++)
                    out[i] = NAN;
                continue;
            }
            run.view = &sighting->views[run.hits->instance];
            run.x = window.x + at;
            run.y = window.y + row;
            uint64_t failed = measure_run(out, &run, cache,
                                          &sighting->shot->instances[run.hits->instance], is_flow);
            for (int i = 0; failed && i < run.count; i++)
                if (failed >> i & 1)
                    measure(self, row, (struct span){ at + i, at + i + 1 });
        }
    }
}
