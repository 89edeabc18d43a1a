#include "math/skyline.h"

#include "base/simd.h"

typedef double vdouble __attribute__((vector_size(VECTOR_BYTES), aligned(8), may_alias));
enum { DOUBLES = LANES / 2 };

/* The products of one row with each row of a group, over columns [from, to). */
static void multiply_rows(double sums[SKYLINE_GROUP], double *const *group, const double *row,
                          int from, int to)
{
    vdouble partial[SKYLINE_GROUP] = { 0 };
    for (; from + DOUBLES <= to; from += DOUBLES)
        UNROLLED_FOR (int r = 0; r < SKYLINE_GROUP; r++)
            partial[r] += *(const vdouble *)(group[r] + from) * *(const vdouble *)(row + from);
    UNROLLED_FOR (int r = 0; r < SKYLINE_GROUP; r++) {
        sums[r] = 0;
        UNROLLED_FOR (int lane = 0; lane < DOUBLES; lane++)
            sums[r] += partial[r][lane];
    }
    for (; from < to; from++)
        UNROLLED_FOR (int r = 0; r < SKYLINE_GROUP; r++)
            sums[r] += group[r][from] * row[from];
}

bool PER_ISA(skyline_factor)(const struct skyline *system)
{
    for (int top = 0; top < system->size; top += SKYLINE_GROUP) {
        double *const *group = system->row + top, sums[SKYLINE_GROUP];
        int first = system->first[top / SKYLINE_GROUP];
        for (int j = first; j < top + SKYLINE_GROUP; j++) {
            double *row = system->row[j];
            multiply_rows(sums, group, row, MAX(first, system->first[j / SKYLINE_GROUP]), j);
            if (j >= top) {
                if (!(row[j] > sums[j - top]))
                    return false;
                row[j] = sqrt(row[j] - sums[j - top]);
            }
            double inverse = 1 / row[j];
            for (int r = MAX(j - top + 1, 0); r < SKYLINE_GROUP; r++)
                group[r][j] = (group[r][j] - sums[r]) * inverse;
        }
    }
    return true;
}
