/* Indoors the sky shows through a few openings, which reflection finds only by luck. So rays are
 * first sent in from the sky, and each cell of the scene notes the directions from which they land
 * on it. Those guide shadow rays; the picture stays unbiased whatever they miss. */
#pragma once

#include "trace/job.h"

/* Directions are binned on an octahedron that is unfolded into a square, with y at its centre. */
enum { OPENING_SIDE = 16, OPENING_BINS = OPENING_SIDE * OPENING_SIDE };
enum { FACINGS = 6 }; /* a cell keeps apart the surfaces that face along each axis */

struct sky_openings {
    float low[3], per_length;
    int counts[3];
    int32_t *table_of;                 /* by cell and facing; -1 where reflection does as well */
    float (*tables)[OPENING_BINS + 1]; /* running sums from 0 to 1 */
};

/* From about that many rays. NULL if no part of the scene is so enclosed. */
struct sky_openings *sky_openings_new(const struct trace_job *job, double rays);
void sky_openings_free(struct sky_openings *openings);

/* Private to the survey. */

enum { SURVEY_RUN = 4096 };

/* Sends a run of rays, and leaves where each landed: (cell and facing) * OPENING_BINS + bin, or -1.
 */
typedef void survey_sky_fn(const struct trace_job *job, const struct sky_openings *grid, int run,
                           int32_t landings[SURVEY_RUN]);
ISA_DECLARE(survey_sky_fn, survey_sky);
