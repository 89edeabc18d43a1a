#include "trace/few_triangles.h"

#include "math/vector3.h"

struct outline {
    double corners[3][3], edges[3][3], normal[3];
};

/* False if the triangle has no area. */
static bool outline_of(struct outline *outline, const float (*positions)[3],
                       const uint32_t triangle[3])
{
    for (int i = 0; i < 9; i++)
        outline->corners[i / 3][i % 3] = positions[triangle[i / 3]][i % 3];
    for (int k = 0; k < 3; k++)
        for (int i = 0; i < 3; i++)
            outline->edges[k][i] =
                outline->corners[(k + 2) % 3][i] - outline->corners[(k + 1) % 3][i];
    cross3(outline->normal, outline->edges[0], outline->edges[1]);
    return normalize3(outline->normal) > 0;
}

static bool turns_left(const double from[3], const double to[3], const double normal[3])
{
    double turn[3];
    cross3(turn, from, to);
    return dot3(turn, normal) > 0;
}

/* Whether edge i of one is edge j of the other, and the diagonal of such a face. */
static bool is_diagonal(const struct outline *a, int i, const struct outline *b, int j)
{
    for (int k = 0; k < 6; k++)
        if (a->corners[(i + 1 + k / 3) % 3][k % 3] != b->corners[(j + 2 - k / 3) % 3][k % 3])
            return false;
    const double *reach = b->edges[(j + 1) % 3];
    return fabs(dot3(a->normal, reach)) < 3e-8 * sqrt(dot3(reach, reach)) &&
           dot3(a->normal, b->normal) > 0 && turns_left(a->edges[(i + 2) % 3], reach, a->normal) &&
           turns_left(b->edges[(j + 2) % 3], a->edges[(i + 1) % 3], a->normal);
}

static bool joins_last_face(struct few_triangles *few, const struct outline *last,
                            const struct outline *next)
{
    struct listed_face *face = &few->faces[few->face_count - 1];
    const struct listed_triangle *pair = &few->items[face->first];
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            if (is_diagonal(last, i, next, j)) {
                face->diagonal = pair[0].edges[i];
                for (int k = 0; k < 4; k++)
                    face->edges[k] = pair[k / 2].edges[((k < 2 ? i : j) + 1 + k % 2) % 3];
                return true;
            }
    return false;
}

void few_triangles_add(struct few_triangles *few, const float (*positions)[3],
                       const uint32_t (*triangles)[3], size_t count, int body)
{
    struct outline last, next;
    bool last_is_single = false;
    for (size_t t = 0; t < count; t++) {
        if (!outline_of(&next, positions, triangles[t]))
            continue;
        struct listed_triangle *listed = &few->items[few->count++];
        *listed = (struct listed_triangle){ .body = body, .number = (int32_t)t };
        for (int k = 0; k < 3; k++) {
            double moment[3];
            cross3(moment, next.corners[(k + 1) % 3], next.corners[(k + 2) % 3]);
            for (int i = 0; i < 3; i++) {
                listed->edges[k].direction[i] = (float)next.edges[k][i];
                listed->edges[k].moment[i] = (float)moment[i];
            }
        }
        last_is_single = !(last_is_single && joins_last_face(few, &last, &next));
        if (last_is_single)
            few->faces[few->face_count++] = (struct listed_face){
                .plane = { (float)next.normal[0], (float)next.normal[1], (float)next.normal[2] },
                .offset = (float)dot3(next.normal, next.corners[0]),
                .first = few->count - 1,
                .edges = { listed->edges[0], listed->edges[1], listed->edges[2], listed->edges[2] }
            };
        last = next;
    }
}
