#include "trace/few_triangles.h"

#include "math/vector3.h"

void few_triangles_add(struct few_triangles *few, const float (*positions)[3],
                       const uint32_t (*triangles)[3], size_t count, int body)
{
    for (size_t t = 0; t < count; t++) {
        struct listed_triangle *listed = &few->items[few->count];
        *listed = (struct listed_triangle){ .body = body, .number = (int32_t)t };
        double corners[3][3], edges[3][3], moment[3], normal[3];
        for (int i = 0; i < 9; i++)
            corners[i / 3][i % 3] = positions[triangles[t][i / 3]][i % 3];
        for (int k = 0; k < 3; k++) {
            const double *from = corners[(k + 1) % 3], *to = corners[(k + 2) % 3];
            cross3(moment, from, to);
            for (int i = 0; i < 3; i++) {
                edges[k][i] = to[i] - from[i];
                listed->edges[k][i] = (float)edges[k][i];
                listed->edges[k][4 + i] = (float)moment[i];
            }
        }
        cross3(normal, edges[0], edges[1]);
        few->count += normalize3(normal) > 0;
        for (int i = 0; i < 4; i++)
            listed->plane[i] = (float)(i < 3 ? normal[i] : dot3(normal, corners[0]));
    }
}
