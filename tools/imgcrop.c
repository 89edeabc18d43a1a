#include "base/text.h"
#include "cli/cli.h"
#include "cli/lists.h"
#include "filter/crop.h"
#include "image/orient.h"

enum { LEFT, TOP, RIGHT, BOTTOM, SIDES };

static struct region region;
static int trim[SIDES], pad[SIDES], edge = EDGE_ZERO;
static double background[4] = { NAN };
static enum orientation orientation;
static bool asked, pads;

static void add_margins(int margins[SIDES], const char *option, const char *text)
{
    double numbers[SIDES];
    int count = scan_numbers(text, numbers, SIDES);
    bool good = count && count != 3 && !strchr(text, '%');
    for (int i = 0; i < SIDES && good; i++) {
        double pixels = numbers[i % count];
        good = pixels >= 0 && pixels + margins[i] <= MAX_SIDE && pixels == floor(pixels);
        margins[i] += good ? (int)pixels : 0;
    }
    if (!good)
        fail_usage("--%s takes whole pixels as N, X,Y or LEFT,TOP,RIGHT,BOTTOM, not '%s'", option,
                   text);
    asked = true;
}

static void add_trim(const char *text)
{
    add_margins(trim, "trim", text);
}

static void add_pad(const char *text)
{
    add_margins(pad, "pad", text);
    pads = true;
}

static void add_flip(const char *text)
{
    static const char *const diagonals[] = { "transpose", "transverse", NULL };
    int diagonal = name_index(diagonals, text);
    enum orientation flip = diagonal < 0 ? flip_by_name(text)
                            : diagonal   ? ORIENT_TRANSVERSE
                                         : ORIENT_TRANSPOSE;
    if (flip == ORIENT_SAME)
        fail_usage("--flip takes horizontal, vertical, transpose or transverse, not '%s'", text);
    orientation = orientation_then(orientation, flip);
    asked = true;
}

static void add_turn(const char *text)
{
    double degrees;
    if (!scan_numbers(text, &degrees, 1) || fmod(degrees, 90) != 0)
        fail_usage("--rotate takes a multiple of 90, not '%s'; imgwarp turns by any angle", text);
    for (int turns = modulo((int)fmod(degrees, 360), 360) / 90; turns > 0; turns--)
        orientation = orientation_then(orientation, ORIENT_ANTICLOCKWISE);
    asked = true;
}

static const struct cli_option options[] = {
    { 0, "region", "WxH+X+Y", "keep this box, which may reach past the border",
      CLI_REGION(&region) },
    { 't', "trim", "PIXELS", "cut off each edge: N, X,Y or LEFT,TOP,RIGHT,BOTTOM",
      CLI_CALL(add_trim) },
    { 'p', "pad", "PIXELS", "add to each edge, in the same forms", CLI_CALL(add_pad) },
    { 'e', "edge", "MODE", "what lies beyond the border", CLI_CHOICE(&edge, edge_names) },
    { 'b', "background", "COLOR", "what --edge zero shows (default: black, clear or unknown)",
      CLI_COLOR(background) },
    { 0, "flip", "HOW", "horizontal, vertical, transpose or transverse", CLI_CALL(add_flip) },
    { 'r', "rotate", "DEG", "turn anticlockwise by a multiple of 90", CLI_CALL(add_turn) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgcrop",
    .summary = "cut, pad, flip or mirror an image, or give it quarter turns",
    .example = "imgcrop --region 200x100+40+60 photo.jpg -o detail.png",
    .options = options,
};

static struct source *cut(struct source *in, struct region box)
{
    check_image_size("the result", box.width, box.height, in->info.channels);
    return crop(in, box.x, box.y, box.width, box.height, edge,
                cli_given(background) ? background : NULL);
}

static struct region grown(struct region box, const int margins[SIDES], int sign)
{
    return (struct region){ box.width + sign * (margins[LEFT] + margins[RIGHT]),
                            box.height + sign * (margins[TOP] + margins[BOTTOM]),
                            box.x - sign * margins[LEFT], box.y - sign * margins[TOP] };
}

static struct source *crop_frame(struct source *in)
{
    int width = in->info.width, height = in->info.height;
    struct region whole = region.width ? region : (struct region){ width, height, 0, 0 };
    struct region box = grown(whole, trim, -1);
    if (box.width < 1 || box.height < 1)
        fail_at(image_name(&in->info), 0, "--trim leaves nothing of %dx%d", whole.width,
                whole.height);
    if (edge == EDGE_ZERO &&
        (box.x >= width || box.y >= height || box.x + box.width <= 0 || box.y + box.height <= 0))
        fail_at(image_name(&in->info), 0, "the region %dx%d%+d%+d lies outside the %dx%d image",
                box.width, box.height, box.x, box.y, width, height);
    struct source *kept = cut(in, box);
    return orient(cut(kept, grown((struct region){ box.width, box.height, 0, 0 }, pad, 1)),
                  orientation);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    if (!asked && !cli_given(&region))
        fail_usage("give --region, --trim, --pad, --flip or --rotate");
    cli_only_with(&edge, pads || cli_given(&region), "to --pad and --region");
    cli_only_with(background, (pads || cli_given(&region)) && edge == EDGE_ZERO,
                  "to --pad and --region, with --edge zero");
    return cli_filter(&cli, crop_frame);
}
