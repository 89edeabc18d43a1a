#include "geometry/tetrahedra.h"

#include "base/fail.h"
#include "base/memory.h"

#include <libqhull_r/libqhull_r.h>

static struct tetrahedron *read_facets(qhT *qh, int *count)
{
    int *number = xcalloc(qh->facet_id, sizeof *number);
    *count = 0;
    for (facetT *facet = qh->facet_list; facet && facet->next; facet = facet->next)
        number[facet->id] = facet->upperdelaunay ? -1 : (*count)++;
    struct tetrahedron *cells = xcalloc(*count, sizeof *cells);
    for (facetT *facet = qh->facet_list; facet && facet->next; facet = facet->next) {
        for (int i = 0; i < 4 && !facet->upperdelaunay; i++) {
            struct tetrahedron *cell = &cells[number[facet->id]];
            cell->corners[i] = qh_pointid(qh, SETelemt_(facet->vertices, i, vertexT)->point);
            cell->neighbors[i] = number[SETelemt_(facet->neighbors, i, facetT)->id];
        }
    }
    free(number);
    return cells;
}

struct tetrahedron *delaunay_tetrahedra(const double (*points)[3], int point_count, int *count)
{
    /* QJ joggles the points until every facet is a simplex, whose neighbours match its corners. */
    char command[] = "qhull d QJ Qbb Pp", *messages = NULL;
    size_t length = 0;
    FILE *errors = open_memstream(&messages, &length);
    qhT *qh = xmalloc(sizeof *qh);
    qh_zero(qh, errors);
    if (!errors ||
        qh_new_qhull(qh, 3, point_count, (coordT *)points, False, command, NULL, errors)) {
        const char *cause = errors && fflush(errors) == 0 ? messages + strspn(messages, "\n") : "";
        fail("Qhull cannot triangulate the points: %.*s", (int)strcspn(cause, "\n"), cause);
    }
    struct tetrahedron *cells = read_facets(qh, count);
    int unfreed, unfreed_bytes;
    qh_freeqhull(qh, !qh_ALL);
    qh_memfreeshort(qh, &unfreed, &unfreed_bytes);
    fclose(errors);
    free(messages);
    free(qh);
    return cells;
}
