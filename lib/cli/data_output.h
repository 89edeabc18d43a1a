/* Outputs for measurements that are held whole, such as depth or normals. */
#pragma once

#include "cli/cli.h"
#include "draw/false_color.h"

/* Exact floats, or a picture of them if the file's format holds only pictures. */
struct data_output {
    const char *path, *subject; /* a side output's subject is its option's name */
    struct false_color look;
    bool is_light; /* then the picture is its sRGB coding, scaled down if it passes 1 */
    struct sink sink;
    bool is_open, draws;
};

#define DATA_OUTPUT(about, style)                      \
    {                                                  \
        .subject = (about), .look = FALSE_COLOR(style) \
    }
#define LIGHT_OUTPUT(about)                                                    \
    {                                                                          \
        .subject = (about), .look = FALSE_COLOR(SHOW_SCALAR), .is_light = true \
    }

/* The main output draws unless a float format is asked for. A side output is opened only if it has
 * a path, and draws only if its suffix is a picture format's. */
void data_output_open_main(struct data_output *output, const struct cli *cli);
void data_output_open(struct data_output *output);

/* These do nothing for an output that is not open. */
void data_output_put(struct data_output *output, const struct image *data);
void data_output_close(struct data_output *output);
