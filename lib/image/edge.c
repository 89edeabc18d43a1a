#include "image/edge.h"

#include <string.h>

const char *const edge_names[] = { "mirror", "zero", "clamp", NULL };

static void copy_outside(uint8_t *out, const uint8_t *row, int from, int to, int width,
                         size_t pixel_bytes, enum edge edge)
{
    for (int x = from; x < to; x++, out += pixel_bytes) {
        int inside = edge_index(edge, x, width);
        if (inside < 0)
            memset(out, 0, pixel_bytes);
        else
            memcpy(out, row + inside * pixel_bytes, pixel_bytes);
    }
}

void edge_copy(void *out, const void *row, int from, int to, int width, size_t pixel_bytes,
               enum edge edge)
{
    if (!row) {
        memset(out, 0, (to - from) * pixel_bytes);
        return;
    }
    uint8_t *bytes = out;
    int left = CLAMP(0, from, to), right = CLAMP(width, left, to);
    copy_outside(bytes, row, from, left, width, pixel_bytes, edge);
    if (right > left)
        memcpy(bytes + (left - from) * pixel_bytes, (const uint8_t *)row + left * pixel_bytes,
               (right - left) * pixel_bytes);
    copy_outside(bytes + (right - from) * pixel_bytes, row, right, to, width, pixel_bytes, edge);
}
