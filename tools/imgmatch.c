#include "cli/net_descriptor_options.h"
#include "feature/draw_matches.h"
#include "feature/feature_stream.h"
#include "feature/sift_descriptor.h"

static struct match_settings settings = MATCH_DEFAULTS;
static struct sift_settings sift = SIFT_DEFAULTS;
static struct net_descriptor_settings by_net;

static const struct cli_option options[] = {
    { 'r', "ratio", "FRACTION",
      "the most that the nearest's distance may be of the second nearest's; 1 allows all",
      CLI_LEVEL(&settings.ratio, 0, 1) },
    { 0, "no-mutual", NULL, "also keep a match whose second point has a nearer partner",
      CLI_FLAG(&settings.one_way) },
    { 0, "exact", NULL, "compare all pairs of points, however many there are",
      CLI_FLAG(&settings.exact) },
    { 0, "points", "N", "use only the N strongest points of a picture",
      CLI_INTEGER(&sift.max_count, 1, MAX_MESH_ELEMENTS) },
    { 0, "coarse", NULL, "skip a picture's finest points, as in imgsift", CLI_FLAG(&sift.coarse) },
    { 0, "upright", NULL, "take it that the pictures are not turned", CLI_FLAG(&sift.upright) },
    NET_DESCRIPTOR_OPTIONS(by_net),
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgmatch",
    .summary = "match the features of two pictures or tables, and draw or list the correspondences",
    .example = "imgresize --scale 0.8 photo.jpg | imgmatch photo.jpg - -o matches.png",
    .operands = "FIRST SECOND",
    .min_operands = 2,
    .max_operands = 2,
    .writes = WRITES_IMAGES | WRITES_TABLES,
    .options = options,
};

static void check_inputs(const struct feature_stream sides[2], enum format format)
{
    int lengths[2];
    for (int i = 0; i < 2; i++) {
        lengths[i] = sides[i].is_table  ? sides[i].reader.length
                     : sides[i].network ? net_descriptor_length(sides[i].network)
                                        : SIFT_LENGTH;
        if (!lengths[i])
            fail_at(sides[i].name, 0,
                    "the table has no descriptors d0, d1, ...; imgdescribe adds them");
        if (sides[i].is_table && !is_table_format(format) && format != FORMAT_DEFAULT)
            fail_usage("%s is a table, and only pictures can be drawn; use -f tsv", sides[i].name);
    }
    if (lengths[0] != lengths[1])
        fail("descriptors differ: those of %s have %d values and those of %s have %d",
             sides[0].name, lengths[0], sides[1].name, lengths[1]);
    bool has_picture = !sides[0].is_table || !sides[1].is_table;
    cli_only_with(&sift.max_count, has_picture, "to pictures");
    cli_only_with(&by_net.model_path, has_picture, "to pictures");
    cli_only_with(&sift.coarse, has_picture, "to pictures");
    cli_only_with(&sift.upright, has_picture, "to pictures");
}

/* A lone first set is repeated; any other lengths must agree. */
static bool next_pair(struct feature_stream sides[2], long frame, bool draws)
{
    bool more[2];
    for (int i = 0; i < 2; i++)
        more[i] = sides[i].count == frame && feature_stream_next(&sides[i], &sift, draws);
    for (int i = 0; i < 2; i++)
        if (more[!i] && !more[i] && sides[i].count > 1)
            fail("%s ends after %ld frames but %s has more", sides[i].name, frame, sides[!i].name);
    return more[0] || more[1];
}

static bool may_vary(const struct feature_stream *side)
{
    return side->is_table ? side->count > 1 || side->reader.rows.has_row : !side->image;
}

static void list_matches(struct sink *sink, const struct feature_stream sides[2],
                         struct matches matches, long frame)
{
    static const char *const columns[] = { "image", "x1", "y1", "x2", "y2", "distance", NULL };
    struct table_writer *table = sink_table(sink, columns);
    const struct feature_stream *named = &sides[!may_vary(&sides[0]) || may_vary(&sides[1])];
    for (size_t i = 0; i < matches.count; i++) {
        const struct match *match = &matches.items[i];
        if (named->is_table && named->image)
            table_put_text(table, named->image);
        else
            table_put_image(table, named->image, frame);
        for (int k = 0; k < 2; k++) {
            const struct feature *point = &sides[k].set.points[k ? match->second : match->first];
            table_put_fixed(table, point->x, 3);
            table_put_fixed(table, point->y, 3);
        }
        table_put_real(table, match->distance, 5);
    }
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    if (!strcmp(cli.operands[0], "-") && !strcmp(cli.operands[1], "-"))
        fail_usage("only one of the two can be standard input");
    cli_only_with(&by_net.layer, by_net.model_path, "with --model");
    cli_only_with(&by_net.side, by_net.model_path, "with --model");
    struct net_descriptor *network = by_net.model_path ? net_descriptor_open(&by_net) : NULL;
    struct sink sink = cli_sink(&cli);
    struct feature_stream sides[2];
    for (int i = 0; i < 2; i++) {
        feature_stream_open(&sides[i], cli.operands[i]);
        sides[i].network = network;
    }
    check_inputs(sides, cli.format);
    bool draws = !is_table_format(cli.format) && !sides[0].is_table && !sides[1].is_table;
    for (long frame = 0; next_pair(sides, frame, draws); frame++) {
        struct matches matches = match_features(&sides[0].set, &sides[1].set, &settings);
        const struct image *pictures[] = { &sides[0].picture, &sides[1].picture };
        const struct feature_set *sets[] = { &sides[0].set, &sides[1].set };
        if (draws)
            sink_image(&sink, draw_matches(pictures, sets, matches));
        else
            list_matches(&sink, sides, matches, frame);
        free(matches.items);
        frame_end();
        sink_end_frame(&sink);
    }
    for (int i = 0; i < 2; i++)
        feature_stream_close(&sides[i]);
    net_descriptor_free(network);
    sink_close(&sink);
    return STATUS_DONE;
}
