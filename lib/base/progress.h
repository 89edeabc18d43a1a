/* One status line on a terminal's standard error, for work that takes over a second. */
#pragma once

void progress_start(void);
void progress_next_frame(void);
void progress_report(double fraction_of_frame);
void progress_clear(void);

/* From an arbitrary start; it never goes back. */
double seconds_now(void);
