/* Signals that ask long work to stop, noted so that it can first save what it has. */
#pragma once

#include <stdatomic.h>

/* Between these two calls, SIGINT, SIGTERM and SIGHUP only set the variable, which the second
 * returns. */
extern atomic_int interrupt_signal;
void interrupt_catch(void);
int interrupt_release(void);

/* Ends the program by the signal that was noted. */
_Noreturn void interrupt_exit(void);
