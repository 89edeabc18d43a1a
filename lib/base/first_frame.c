#include "base/first_frame.h"

#include "base/fail.h"
#include "base/text.h"

#include <stdlib.h>

enum { LATEST_FIRST_FRAME = 100000000 };

long first_frame(void)
{
    static atomic_long first = -1;
    if (first < 0) {
        const char *text = getenv("LIGHTPIPE_FIRST_FRAME"), *end;
        int64_t number = 0;
        if (text && *text &&
            (!(end = scan_integer(text, &number)) || *end || number < 0 ||
             number > LATEST_FIRST_FRAME))
            fail_usage("LIGHTPIPE_FIRST_FRAME is '%s'; it takes a whole number from 0 to %d", text,
                       LATEST_FIRST_FRAME);
        first = number;
    }
    return first;
}
