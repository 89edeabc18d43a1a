#include "math/pattern_search.h"

#include <string.h>

enum { MOST_MOVES = 200 };

double climb_by_pattern(double (*score)(const void *context, const double *at), const void *context,
                        double *at, int dimensions, double step, double least_step)
{
    double best = score(context, at), trial[MAX_SEARCH_DIMENSIONS],
           heading[MAX_SEARCH_DIMENSIONS] = { 0 };
    for (int move = 0, coasts = 0; move < MOST_MOVES && step >= least_step; move++) {
        for (int i = 0; i < dimensions; i++)
            trial[i] = at[i] + heading[i];
        double reached = coasts ? score(context, trial) : best;
        for (int i = 0; i < dimensions; i++) {
            double kept = trial[i];
            for (int way = -1; way <= 1; way += 2) {
                trial[i] = kept + way * step;
                double value = score(context, trial);
                if (value > reached) {
                    reached = value;
                    kept = trial[i];
                    break;
                }
            }
            trial[i] = kept;
        }
        step /= reached > best || coasts ? 1 : 2;
        coasts = reached > best;
        for (int i = 0; i < dimensions; i++)
            heading[i] = coasts ? trial[i] - at[i] : 0;
        if (coasts) {
            memcpy(at, trial, dimensions * sizeof *at);
            best = reached;
        }
    }
    return best;
}
