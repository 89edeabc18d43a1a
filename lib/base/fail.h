/* Failure ends the program, so callers carry no error plumbing. Any thread may fail. */
#pragma once

#include "base/common.h"

#include <stdatomic.h>

enum status { STATUS_DONE, STATUS_BAD_INPUT, STATUS_BAD_USAGE, STATUS_NO_ANSWER };

extern const char *program_name;
extern bool quiet; /* silences warnings and progress */

/* Each prints one line, "tool: cause", and exits with its status. */
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void fail_usage(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void fail_no_answer(const char *format, ...) PRINTF_LIKE(1);

/* "tool: file:line: cause" with status 1. Line 0 is left out. */
_Noreturn void fail_at(const char *file, long line, const char *format, ...) PRINTF_LIKE(3);

void warning(const char *format, ...) PRINTF_LIKE(1);

/* For what would otherwise be said of every frame in a video. */
#define WARN_ONCE(...)                                \
    do {                                              \
        static atomic_flag warned = ATOMIC_FLAG_INIT; \
        if (!atomic_flag_test_and_set(&warned))       \
            warning(__VA_ARGS__);                     \
    } while (0)

/* `clean_up` runs before a failure or a fatal signal ends the program: keep it signal-safe. */
void fail_set_clean_up(void (*clean_up)(void));

/* A thread that fails calls `wait` first, so that others can finish earlier work. May be NULL. */
void fail_set_wait(void (*wait)(void));

/* Tests take failures instead of the exit. The handler must not return; NULL restores the exit. */
void fail_intercept(void (*handler)(enum status status, const char *message));
