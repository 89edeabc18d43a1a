/* What is known about each pixel: maps at several resolutions, read between their cells. They are
 * a network's layers or, without one, a pyramid of colours and their differences. */
#pragma once

#include "learn/picture_input.h"
#include "net/forward.h"

enum { MOST_COLUMN_MAPS = 5 };

struct column_source {
    struct net *net; /* or NULL */
    struct net_runner *runner;
    int count, layers[MOST_COLUMN_MAPS], channels[MOST_COLUMN_MAPS];
    int colors, length;
};

/* Takes over the network, and uses the last layer at each of its `most` coarsest resolutions. */
struct column_source columns_of_net(struct net *net, int most);
struct column_source columns_of_pyramid(int colors);
void column_source_free(struct column_source *source);

/* Cell (x, y) is centred on pixel (left + x * stride, top + y * stride). */
struct column_map {
    struct tensor cells;
    float left, top, stride;
};

/* Of the picture at that size, finest first. Any thread may call it. The caller frees the cells. */
void column_maps(struct column_map *maps, const struct column_source *source,
                 const struct image *picture, int width, int height);

/* Adds the map's channels at that pixel to `sums`. */
void add_map_sample(float *sums, const struct column_map *map, float x, float y);
