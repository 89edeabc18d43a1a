#include "base/progress.h"

#include "base/fail.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

static const double FIRST_DELAY = 1.0, INTERVAL = 0.1;

static bool enabled;
static atomic_bool visible;
static _Atomic double next_report;
static atomic_long frames_done;

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void progress_start(void)
{
    enabled = !quiet && isatty(STDERR_FILENO);
    next_report = seconds_now() + FIRST_DELAY;
}

void progress_next_frame(void)
{
    frames_done++;
}

void progress_report(double fraction_of_frame)
{
    if (!enabled || seconds_now() < next_report)
        return;
    next_report = seconds_now() + INTERVAL;
    visible = true;
    fprintf(stderr, "\r%s: frame %ld, %.0f%%\033[K", program_name, (long)frames_done,
            100 * fraction_of_frame);
}

void progress_clear(void)
{
    if (atomic_exchange(&visible, false))
        fputs("\r\033[K", stderr);
}
