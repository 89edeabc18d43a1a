#include "base/stop_signal.h"

#include "base/common.h"

#include <signal.h>
#include <unistd.h>

static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
static struct sigaction usual[COUNT(signals)];

atomic_int interrupt_signal;

static void take_note(int number)
{
    interrupt_signal = number;
}

void interrupt_catch(void)
{
    for (int i = 0; i < COUNT(signals); i++)
        if (sigaction(signals[i], NULL, &usual[i]) == 0 && usual[i].sa_handler != SIG_IGN)
            sigaction(signals[i],
                      &(struct sigaction){ .sa_handler = take_note, .sa_flags = SA_RESTART }, NULL);
}

static void restore(void)
{
    for (int i = 0; i < COUNT(signals); i++)
        sigaction(signals[i], &usual[i], NULL);
}

/* After a signal they stay caught, since a second often follows at once. */
int interrupt_release(void)
{
    if (!interrupt_signal)
        restore();
    return interrupt_signal;
}

void interrupt_exit(void)
{
    int number = interrupt_signal;
    restore();
    raise(number);
    _exit(128 + number);
}
