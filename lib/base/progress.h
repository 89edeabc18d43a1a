/* One status line on a terminal's standard error, for work that takes over a second. */
#pragma once

#include "base/common.h"

void progress_start(void);
void progress_next_frame(void);
void progress_report(double fraction_of_frame);

/* For work that has no frames. progress_due tells whether the note would be shown. */
bool progress_due(void);
void progress_note(const char *format, ...) PRINTF_LIKE(1);

void progress_clear(void);

/* From an arbitrary start; it never goes back. */
double seconds_now(void);
