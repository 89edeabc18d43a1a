/* Long work that can be stopped early, and still leave what it has. */
#pragma once

#include "stream/sink.h"

#include <stdatomic.h>

/* Between these two calls, SIGINT, SIGTERM and SIGHUP only set the variable, which the second
 * returns. */
extern atomic_int interrupt_signal;
void interrupt_catch(void);
int interrupt_release(void);

/* Writes the picture to a new file beside the one that it was meant for, says so, and ends the
 * program by the signal. */
_Noreturn void interrupt_save_and_exit(const struct sink *meant, struct source *picture,
                                       double samples);
