/* Numbers as text, ten times quicker than printf, and records written from all threads. */
#include "base/memory.h"
#include "base/threads.h"
#include "io/decimal.h"
#include "io/mesh_writers.h"

#include <math.h>

static const double tens[] = { 1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                               1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15 };

/* The number digits / 10^decimals, without trailing zeros. */
static char *put_decimal(char *at, uint64_t digits, int decimals)
{
    for (; decimals && digits % 10 == 0; decimals--)
        digits /= 10;
    char reversed[2 * LONGEST_NUMBER], *end = reversed + LONGEST_NUMBER,
                                       *first = put_decimal_before(end, digits, decimals);
    memcpy(at, first, LONGEST_NUMBER - 8); /* a fixed size is quicker, and records have room */
    return at + (end - first);
}

char *put_integer(char *at, uint64_t value)
{
    *at++ = ' ';
    return put_decimal(at, value, 0);
}

static char *put_real(char *at, float value)
{
    double size = fabsf(value);
    if (size == 0)
        return put_integer(at, 0);
    if (!(size >= 1e-6 && size < 1e6))
        return at + snprintf(at, LONGEST_NUMBER, " %.9g", value);
    int decimals = 0;
    while (size * tens[decimals] < 1e5)
        decimals++;
    uint64_t digits = (uint64_t)(int64_t)(size * tens[decimals] + 0.5);
    while (decimals + 1 < COUNT(tens) && (float)((double)(int64_t)digits / tens[decimals]) != size)
        digits = (uint64_t)(int64_t)(size * tens[++decimals] + 0.5);
    *at++ = ' ';
    *at = '-';
    return put_decimal(at + (value < 0), digits, decimals);
}

char *put_reals(char *at, const float *values, int count)
{
    for (int i = 0; i < count; i++)
        at = put_real(at, values[i]);
    return at;
}

char *put_position(char *at, const struct mesh *mesh, size_t vertex)
{
    for (int i = 0; i < 3; i++) {
        float offset = mesh->positions[vertex][i];
        if (mesh->origin[i] == 0) {
            at = put_real(at, offset);
            continue;
        }
        /* Two digits more than the offset's float has at the mesh's edge. */
        double extra = ceil(log10(fabs(mesh->origin[i]) / mesh_size(mesh)));
        at += snprintf(at, LONGEST_NUMBER, " %.*g", 8 + (int)CLAMP(extra, 0, 7),
                       mesh->origin[i] + offset);
    }
    return at;
}

enum { RECORDS_IN_RUN = 4096, RUNS_IN_BATCH = 16 };

struct batch {
    put_record_fn *put;
    const void *context;
    size_t first, end;
    char *text[RUNS_IN_BATCH];
    size_t length[RUNS_IN_BATCH];
};

static void put_run(void *context, int run)
{
    struct batch *batch = context;
    size_t first = batch->first + (size_t)run * RECORDS_IN_RUN;
    char *at = batch->text[run];
    for (size_t i = first; i < MIN(first + RECORDS_IN_RUN, batch->end); i++)
        at = batch->put(at, batch->context, i);
    batch->length[run] = (size_t)(at - batch->text[run]);
}

void write_records(struct output *out, size_t count, size_t longest, put_record_fn *put,
                   const void *context)
{
    struct batch batch = { .put = put, .context = context };
    for (; batch.first < count; batch.first = batch.end) {
        batch.end = MIN(count, batch.first + (size_t)RECORDS_IN_RUN * RUNS_IN_BATCH);
        int runs = divide_up((int)(batch.end - batch.first), RECORDS_IN_RUN);
        for (int run = 0; run < runs && !batch.first; run++)
            batch.text[run] = xmalloc(MIN(count, RECORDS_IN_RUN) * longest + LONGEST_NUMBER);
        parallel_for(runs, put_run, &batch);
        for (int run = 0; run < runs; run++)
            output_write(out, batch.text[run], batch.length[run]);
    }
    for (int run = 0; run < RUNS_IN_BATCH; run++)
        free(batch.text[run]);
}
