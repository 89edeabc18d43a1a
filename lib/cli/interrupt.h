/* Long work that can be stopped early, and still leave what it has. */
#pragma once

#include "base/stop_signal.h"
#include "stream/sink.h"

/* Writes the picture to a new file beside the one that it was meant for, says so, and ends the
 * program by the signal. */
_Noreturn void interrupt_save_and_exit(const struct sink *meant, struct source *picture,
                                       double samples);
