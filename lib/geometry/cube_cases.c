/* The cases of marching cubes, derived by tracing the surface over the cube's faces. A face whose
 * corners alternate is settled by its bilinear saddle (Nielson and Hamann's asymptotic decider),
 * on which the two cubes that share it agree, so no crack can open. */
#include "geometry/cube_cases.h"

#include <string.h>

enum { CASES = 656, NO_EDGE = 0xff };

/* Anticlockwise from outside the cube. */
static const uint8_t faces[6][4] = { { 0, 4, 6, 2 }, { 1, 3, 7, 5 }, { 0, 1, 5, 4 },
                                     { 2, 6, 7, 3 }, { 0, 2, 3, 1 }, { 4, 5, 7, 6 } };

static struct cube_case cases[CASES];
static struct {
    uint16_t first_case;
    uint8_t alternating_faces;
} patterns[256];

static bool is_inside(unsigned pattern, int face, int place)
{
    return pattern >> faces[face][place % 4] & 1;
}

static uint8_t edge_after(int face, int place)
{
    unsigned a = faces[face][place % 4], b = faces[face][(place + 1) % 4];
    return (uint8_t)(8 * ((a ^ b) >> 1) + (a & b));
}

/* `joined` has a bit for each alternating face, set where its inside corners meet. */
static struct cube_case trace_case(unsigned pattern, unsigned joined)
{
    uint8_t next[24], face_of[24] = { 0 };
    memset(next, NO_EDGE, sizeof next);
    for (int face = 0; face < 6; face++) {
        bool alternates = patterns[pattern].alternating_faces >> face & 1;
        for (int place = 0; place < 4; place++) {
            if (is_inside(pattern, face, place) || !is_inside(pattern, face, place + 1))
                continue;
            int last = place + (alternates && (joined & 1) ? 3 : 1);
            while (is_inside(pattern, face, last + 1))
                last++;
            next[edge_after(face, place)] = edge_after(face, last);
            face_of[edge_after(face, place)] = (uint8_t)face;
        }
        joined >>= alternates;
    }
    struct cube_case traced = { 0 };
    for (int start = 0, count = 0; start < COUNT(next); start++) {
        unsigned crossed = 0;
        for (int edge = start; next[edge] != NO_EDGE;) {
            traced.edges[count++] = (uint8_t)edge;
            traced.lengths[traced.loop_count]++;
            traced.centered |= (crossed >> face_of[edge] & 1) << traced.loop_count;
            crossed |= 1U << face_of[edge];
            int following = next[edge];
            next[edge] = NO_EDGE;
            edge = following;
        }
        traced.loop_count += crossed != 0;
    }
    return traced;
}

void cube_cases_prepare(void)
{
    if (patterns[1].first_case)
        return;
    for (unsigned pattern = 0, count = 0; pattern < 256; pattern++) {
        unsigned choices = 1;
        for (int face = 0; face < 6; face++) {
            bool alternates = true;
            for (int place = 0; place < 3; place++)
                alternates &=
                    is_inside(pattern, face, place) != is_inside(pattern, face, place + 1);
            patterns[pattern].alternating_faces |= alternates << face;
            choices <<= alternates;
        }
        patterns[pattern].first_case = (uint16_t)count;
        for (unsigned joined = 0; joined < choices; joined++)
            cases[count++] = trace_case(pattern, joined);
    }
}

const struct cube_case *cube_case_of(const float values[8])
{
    unsigned pattern = 0, joined = 0;
    UNROLLED_FOR (int corner = 0; corner < 8; corner++)
        pattern |= (unsigned)(values[corner] < 0) << corner;
    unsigned alternating = patterns[pattern].alternating_faces;
    for (int bit = 0; alternating; alternating &= alternating - 1, bit++) {
        const uint8_t *corner = faces[__builtin_ctz(alternating)];
        double even = (double)values[corner[0]] * values[corner[2]];
        double odd = (double)values[corner[1]] * values[corner[3]];
        joined |= (unsigned)(values[corner[0]] < 0 ? even > odd : odd > even) << bit;
    }
    return &cases[patterns[pattern].first_case + joined];
}
