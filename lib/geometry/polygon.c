#include "geometry/polygon.h"

#include "base/memory.h"
#include "math/vector3.h"

/* Twice the area of (a, b, c) as a vector. */
static void area_vector(double out[3], const double a[3], const double b[3], const double c[3])
{
    cross3(out, (double[]){ b[0] - a[0], b[1] - a[1], b[2] - a[2] },
           (double[]){ c[0] - a[0], c[1] - a[1], c[2] - a[2] });
}

static double turn(const double normal[3], const double a[3], const double b[3], const double c[3])
{
    double area[3];
    area_vector(area, a, b, c);
    return dot3(area, normal);
}

static void mean_normal(double normal[3], const double (*corners)[3], int count)
{
    normal[0] = normal[1] = normal[2] = 0;
    for (int i = 2; i < count; i++) {
        double area[3];
        area_vector(area, corners[0], corners[i - 1], corners[i]);
        for (int k = 0; k < 3; k++)
            normal[k] += area[k];
    }
}

bool polygon_fans(const double (*corners)[3], int count)
{
    double normal[3];
    mean_normal(normal, corners, count);
    double tolerance = -1e-9 * dot3(normal, normal);
    for (int i = 2; i < count; i++)
        if (turn(normal, corners[0], corners[i - 1], corners[i]) < tolerance)
            return false;
    return true;
}

struct ring {
    const double (*corners)[3];
    double normal[3];
    int *previous, *next;
    int *reflex, reflex_count; /* only these can lie inside an ear; clipped ones have next -1 */
};

static double turn_at(const struct ring *ring, int i)
{
    return turn(ring->normal, ring->corners[ring->previous[i]], ring->corners[i],
                ring->corners[ring->next[i]]);
}

static bool same_point(const double a[3], const double b[3])
{
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

static bool is_ear(const struct ring *ring, int tip)
{
    const double *a = ring->corners[ring->previous[tip]], *b = ring->corners[tip];
    const double *c = ring->corners[ring->next[tip]];
    double area = turn_at(ring, tip);
    for (int i = 0; area > 0 && i < ring->reflex_count; i++) {
        const double *p = ring->corners[ring->reflex[i]];
        /* A bridge to a hole visits its two ends twice. */
        if (ring->next[ring->reflex[i]] >= 0 && turn(ring->normal, c, a, p) >= 0 &&
            turn(ring->normal, a, b, p) >= 0 && turn(ring->normal, b, c, p) >= 0 &&
            !same_point(p, a) && !same_point(p, b) && !same_point(p, c))
            return false;
    }
    return area >= 0;
}

void polygon_triangulate(const double (*corners)[3], int count, int (*triangles)[3])
{
    int *memory = xcalloc(3 * (size_t)count, sizeof(int));
    struct ring ring = { corners, { 0 }, memory, memory + count, memory + 2 * (size_t)count, 0 };
    mean_normal(ring.normal, corners, count);
    for (int i = 0; i < count; i++) {
        ring.previous[i] = modulo(i - 1, count);
        ring.next[i] = (i + 1) % count;
        if (turn_at(&ring, i) <= 0)
            ring.reflex[ring.reflex_count++] = i;
    }
    bool has_ears = true; /* until a whole lap finds none, as where the outline crosses itself */
    for (int left = count, tip = 0, misses = 0; left >= 3;) {
        int before = ring.previous[tip], after = ring.next[tip];
        has_ears &= misses++ < left;
        if (has_ears && left > 3 && !is_ear(&ring, tip)) {
            tip = after;
            continue;
        }
        memcpy(triangles++, (int[]){ before, tip, after }, sizeof *triangles);
        ring.next[before] = after;
        ring.previous[after] = before;
        ring.next[tip] = -1;
        tip = before;
        misses = 0;
        left--;
    }
    free(memory);
}
