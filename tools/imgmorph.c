#include "cli/cli.h"
#include "draw/false_color.h"
#include "segment/distance.h"
#include "segment/fill_holes.h"
#include "segment/morphology.h"
#include "segment/read_labels.h"

enum { FILL = MORPH_CLOSE + 1, DISTANCE };
static const char *const op_names[] = {
    "erode", "dilate", "open", "close", "fill", "distance", NULL
};
static const char *const shape_names[] = { "square", "octagon", "disc", NULL };

static int op = MORPH_ERODE, shape = MORPH_SQUARE, radius = 1;
static bool outside, draws;
static const char *range;
static struct false_color look = FALSE_COLOR(SHOW_MAGNITUDE);

static const struct cli_option options[] = {
    { 0, "op", "OP", "what to do", CLI_CHOICE(&op, op_names) },
    { 'r', "radius", "PIXELS", "how far the shape reaches from its centre",
      CLI_INTEGER(&radius, 0, MAX_MORPH_RADIUS) },
    { 's', "shape", "SHAPE", "the neighbourhood", CLI_CHOICE(&shape, shape_names) },
    { 0, "outside", NULL, "distance: from the background to the objects", CLI_FLAG(&outside) },
    { 0, "range", "[LOW,]HIGH", "distance: the drawing's scale", CLI_TEXT(&range) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgmorph",
    .summary = "morphology: erode, dilate, open or close; fill holes; distance transform",
    .example = "imgseg -m threshold photo.jpg | imgmorph --op open --radius 2 -o mask.png",
    .options = options,
};

static struct source *distances(struct source *in)
{
    struct runs runs = read_labels(in).runs;
    bool has_gap = false;
    for (int y = 0; y < runs.height; y++) {
        int covered = 0;
        for (size_t i = runs.start[y]; i < runs.start[y + 1]; i++)
            covered += runs.items[i].end - runs.items[i].begin;
        has_gap |= covered < runs.width;
    }
    if (outside ? !runs.count : !has_gap)
        WARN_ONCE("the mask has no %s, so distances are unknown",
                  outside ? "object" : "background");
    struct source *map = distance_map(runs_image(&runs, KIND_MASK), outside);
    return draws ? false_color(&look, map, "distances") : map;
}

static struct source *filter(struct source *in)
{
    if (op == DISTANCE)
        return distances(in);
    return op == FILL ? fill_holes(in) : morph(in, op, shape, radius);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    draws = !is_float_format(cli.format);
    cli_only_with(&radius, op < FILL, "to erode, dilate, open and close");
    cli_only_with(&shape, op < FILL, "to erode, dilate, open and close");
    cli_only_with(&outside, op == DISTANCE, "to --op distance");
    cli_only_with(&range, op == DISTANCE && draws, "to drawings of --op distance");
    if (range)
        false_color_set_range(&look, range);
    return cli_filter(&cli, filter);
}
