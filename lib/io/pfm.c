/* Portable float maps. Only the scale's sign is used: writers disagree on what its size means. */
#include "base/fail.h"
#include "base/text.h"
#include "io/image_formats.h"
#include "io/number_lines.h"
#include "io/raster.h"

#include <math.h>

/* Also takes the one byte after the number, and returns it in `delimiter`. */
static double read_number(struct input *in, const char *what, int *delimiter)
{
    for (input_skip_spaces(in); input_next(in) == '#'; input_skip_spaces(in))
        while (input_next(in) != EOF && !is_line_end(input_next(in)))
            input_take(in);
    char word[64] = "";
    for (int length = 0; !is_space(*delimiter = input_take(in)) && length < COUNT(word) - 1;) {
        if (*delimiter == EOF)
            fail_at(in->name, 0, "truncated: the data ends inside the PFM header");
        word[length++] = (char)*delimiter;
    }
    double value;
    if (!is_number(word, &value))
        fail_at(in->name, 0, "bad PFM header: the %s is '%s', not a number", what, word);
    return value;
}

static int64_t read_side(struct input *in, const char *what, int *delimiter)
{
    double side = read_number(in, what, delimiter);
    if (side != floor(side) || fabs(side) > 1e18)
        fail_at(in->name, 0, "bad PFM header: the %s is %g, not a whole number", what, side);
    return (int64_t)side;
}

struct source *pfm_read(struct input *in)
{
    input_take(in);
    int channels = input_take(in) == 'F' ? 3 : 1, after_height, delimiter;
    int64_t width = read_side(in, "width", &delimiter);
    int64_t height = read_side(in, "height", &after_height);
    double scale = read_number(in, "scale", &delimiter);
    check_image_size(in->name, width, height, channels);
    if (scale == 0)
        fail_at(in->name, 0, "bad PFM header: a scale of 0 gives no byte order");
    if (delimiter == '\r' && after_height == '\r' && input_next(in) == '\n')
        input_take(in);
    struct image_info info = picture_info((int)width, (int)height, channels, DEPTH_FLOAT);
    return raster_read(in, &info,
                       (struct raster_layout){ .big_endian = scale > 0, .bottom_up = true });
}

void pfm_write(struct output *out, struct source *source)
{
    const struct image_info *info = &source->info;
    output_printf(out, "P%c\n%d %d\n-1.0\n", info->channels == 3 ? 'F' : 'f', info->width,
                  info->height);
    raster_write(out, source, (struct raster_layout){ .bottom_up = true, .unknown = INFINITY });
}
