#include "math/ranking.h"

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

double quantile_of(float *values, size_t count, double share)
{
    int rank = MIN((int)(share * (double)count), (int)count - 1);
    return count ? ranked_value(values, (int)count, rank) : 0;
}

int highest_scores(int *indices, int most, const float *scores, int count)
{
    int found = 0;
    for (int i = 0; i < count && most > 0; i++) {
        if (!(scores[i] > (found == most ? scores[indices[most - 1]] : 0)))
            continue;
        found += found < most;
        int at = found - 1;
        for (; at > 0 && scores[indices[at - 1]] < scores[i]; at--)
            indices[at] = indices[at - 1];
        indices[at] = i;
    }
    return found;
}
