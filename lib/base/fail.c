#include "base/fail.h"

#include "base/message.h"
#include "base/progress.h"
#include "base/utf8.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

const char *program_name = "lightpipe";
bool quiet;

static void (*clean_up_hook)(void), (*wait_hook)(void);
static void (*interceptor)(enum status status, const char *message);

/* File names and quoted input may hold line ends or terminal escapes. */
static void print_line(const char *label, char *message)
{
    progress_clear();
    fprintf(stderr, "%s: %s%s\n", program_name, label, mask_controls(message));
}

static _Noreturn void stop(enum status status, char *message)
{
    static pthread_mutex_t first_to_fail = PTHREAD_MUTEX_INITIALIZER;
    if (interceptor)
        interceptor(status, message);
    if (wait_hook)
        wait_hook();
    pthread_mutex_lock(&first_to_fail);
    print_line("", message);
    if (clean_up_hook)
        clean_up_hook();
    _exit((int)status);
}

void fail(const char *format, ...)
{
    FORMAT_INTO(message, format);
    stop(STATUS_BAD_INPUT, message);
}

void fail_usage(const char *format, ...)
{
    FORMAT_INTO(message, format);
    stop(STATUS_BAD_USAGE, message);
}

void fail_no_answer(const char *format, ...)
{
    FORMAT_INTO(message, format);
    stop(STATUS_NO_ANSWER, message);
}

void fail_at(const char *file, long line, const char *format, ...)
{
    FORMAT_INTO(cause, format);
    if (line > 0)
        fail("%s:%ld: %s", file, line, cause);
    fail("%s: %s", file, cause);
}

void warning(const char *format, ...)
{
    if (quiet)
        return;
    FORMAT_INTO(message, format);
    print_line("warning: ", message);
}

static void end_by_signal(int number)
{
    clean_up_hook();
    raise(number);
}

void fail_set_clean_up(void (*clean_up)(void))
{
    static const int fatal_signals[] = { SIGHUP, SIGINT, SIGTERM, SIGPIPE };
    clean_up_hook = clean_up;
    for (int i = 0; i < COUNT(fatal_signals); i++) {
        struct sigaction before, action = { .sa_handler = end_by_signal, .sa_flags = SA_RESETHAND };
        if (sigaction(fatal_signals[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(fatal_signals[i], &action, NULL);
    }
}

void fail_set_wait(void (*wait)(void))
{
    wait_hook = wait;
}

void fail_intercept(void (*handler)(enum status status, const char *message))
{
    interceptor = handler;
}
