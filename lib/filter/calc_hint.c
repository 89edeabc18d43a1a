#include "filter/calc_hint.h"

#include "base/fail.h"
#include "filter/calc_plan.h"

#include <math.h>

void calc_warn_of_steps(const struct calc_job *job)
{
    struct calc_plan plan;
    calc_make_plan(&plan, job);
    size_t count = job->formula->variables.count;
    float *limits = frame_alloc((count + 1) * sizeof *limits);
    int maxval = 1;
    for (size_t i = 0; i < count; i++) {
        struct binding binding = plan.bindings[i];
        bool has_pixels = binding.meaning >= MEANS_EACH_COLOR && binding.meaning != MEANS_MAXVAL;
        int unit = has_pixels ? unit_of(&job->images[binding.image]->info) : 1;
        limits[i] = unit > 1 ? 1 : INFINITY;
        maxval = MAX(maxval, unit);
    }
    float constant = formula_constant_out_of_reach(job->formula, limits);
    if (fabsf(constant) > 1)
        warning("levels run from 0 to 1 and never reach %g; for steps of the image, write %g/%d",
                constant, constant, maxval);
}
