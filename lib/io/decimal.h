/* Decimal digits without printf, which would be most of a long table's or mesh's time. */
#pragma once

#include "base/common.h"

/* Writes digits / 10^decimals backwards from `end`, and returns where it starts. */
static inline char *put_decimal_before(char *end, uint64_t digits, int decimals)
{
    for (int i = 0; i < decimals; i++, digits /= 10)
        *--end = (char)('0' + digits % 10);
    if (decimals)
        *--end = '.';
    do
        *--end = (char)('0' + digits % 10);
    while (digits /= 10);
    return end;
}
