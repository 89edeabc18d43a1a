/* For functions that take a format, and add a place to it before they fail or warn. */
#pragma once

#include <stdarg.h>
#include <stdio.h>

enum { MESSAGE_BYTES = 8192 };

/* Declares `buffer`, and fills it from `format` and the arguments after it. It takes no heap. */
#define FORMAT_INTO(buffer, format)                           \
    char buffer[MESSAGE_BYTES];                               \
    va_list arguments;                                        \
    va_start(arguments, format);                              \
    vsnprintf(buffer, sizeof(buffer), (format), (arguments)); \
    va_end(arguments)
