#include "math/rank.h"

float ranked_value(float *values, int count, int rank)
{
    for (int low = 0, high = count - 1; low < high;) {
        float pivot = values[rank];
        int i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (pivot < values[j])
                j--;
            if (i <= j) {
                float swapped = values[i];
                values[i++] = values[j];
                values[j--] = swapped;
            }
        }
        low = j < rank ? i : low;
        high = rank < i ? j : high;
    }
    return values[rank];
}
