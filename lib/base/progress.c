#include "base/progress.h"

#include "base/fail.h"

#include <stdarg.h>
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

bool progress_due(void)
{
    return enabled && seconds_now() >= next_report;
}

void progress_note(const char *format, ...)
{
    if (!progress_due())
        return;
    next_report = seconds_now() + INTERVAL;
    visible = true;
    char text[120];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\r%s: %s\033[K", program_name, text);
}

void progress_report(double fraction_of_frame)
{
    progress_note("frame %ld, %.0f%%", (long)frames_done, 100 * fraction_of_frame);
}

void progress_clear(void)
{
    if (atomic_exchange(&visible, false))
        fputs("\r\033[K", stderr);
}
