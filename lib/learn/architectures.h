/* The networks that training starts from. Layers that are new have no parameters. */
#pragma once

#include "learn/learn.h"
#include "learn/picture_input.h"
#include "net/net.h"

/* The text of --architecture, read once, since it may be a pipe. */
struct architecture {
    char *text; /* NULL without the option; the caller frees it */
    int side;   /* the longer side that its input states, or 0 */
};

struct architecture architecture_read(const struct learn_options *options);

/* Its input takes from the shape whatever it leaves out. */
struct net *architecture_net(const struct architecture *architecture,
                             const struct learn_options *options, struct input_shape shape,
                             int classes);

/* Its depth follows the shape, and its head the number of examples. */
struct net *default_classifier(struct input_shape shape, int classes, int examples);

/* The last layer is the descriptor. */
struct net *default_descriptor(struct input_shape shape);

/* The model's network up to --layer or its features, at any --size, and then a new layer for the
 * classes. The model must outlast it. */
struct net *with_new_head(const struct model *model, const struct learn_options *options,
                          int classes);
