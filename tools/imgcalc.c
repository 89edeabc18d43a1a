#include "base/first_frame.h"
#include "cli/cli.h"
#include "filter/calc_hint.h"
#include "stream/stream_set.h"

static int depth_choice = -1, frame_count = 1;
static struct size size;

static const struct cli_option options[] = {
    { 0, "depth", "DEPTH", "of the result, if not that of the deepest image",
      CLI_CHOICE(&depth_choice, depth_names) },
    { 0, "size", "WxH", "of the result, for a formula that reads no image",
      CLI_SIZE(&size, MAX_SIDE) },
    { 0, "frames", "N", "how many frames to make with --size",
      CLI_INTEGER(&frame_count, 1, INT32_MAX) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgcalc",
    .summary = "do pixel arithmetic, such as a difference, by a formula over images a, b, c...",
    .example = "imgsmooth photo.jpg | imgcalc '4 * abs(a - b)' photo.jpg -o detail.png",
    .operands = "FORMULA [IMAGE]...",
    .min_operands = 1,
    .options = options,
};

/* A formula may start with a minus, as no option does: "-a" and "-floor(a)", but not "-fpng". */
static bool is_negated_formula(const char *word)
{
    bool is_call = word[strspn(word, "-abcdefghijklmnopqrstuvwxyz")] == '(';
    return word[0] == '-' && word[1] != '-' && (!strchr("ofjqh", word[1]) || is_call);
}

/* Where the first operand is, so that getopt can be kept from reading it as options. */
static int find_formula(int argc, char **argv)
{
    int i = 1;
    for (; i < argc && argv[i][0] == '-' && argv[i][1] && !is_negated_formula(argv[i]); i++) {
        const char *word = argv[i];
        bool is_flag = strchr("qhv", word[1 + (word[1] == '-')]);
        i += !is_flag && (word[1] == '-' ? !strchr(word, '=') : !word[2]);
    }
    return i;
}

/* The paths of the images. If the operands are one short, the last is standard input. */
static const char **find_images(const struct cli *cli, const struct formula *formula, int *count)
{
    const char *place = NULL;
    int named = calc_images_named(formula, &place), given = cli->operand_count - 1;
    cli_only_with(&size, !named && !given, "to a formula that reads no image");
    cli_only_with(&frame_count, size.width, "with --size");
    *count = MAX(named, !size.width);
    bool reads_stdin = false;
    for (int i = 1; i <= given; i++)
        reads_stdin |= strcmp(cli->operands[i], "-") == 0;
    if (*count > given + !reads_stdin)
        formula_fail(formula, place, "this is image %d, but %d %s given", named, given,
                     given == 1 ? "was" : "were");
    if (given > *count)
        fail_usage("the formula does not use %s; operands are the images a, b, c and so on, "
                   "so join the frames of a stream with imgconvert",
                   cli->operands[*count + 1]);
    const char **paths = xcalloc(*count + 1, sizeof *paths);
    for (int i = 0; i < *count; i++)
        paths[i] = i < given ? cli->operands[i + 1] : "-";
    return paths;
}

/* The colours of drawn flow would pass for its u and v. */
static void refuse_drawn_vectors(const struct calc_job *job)
{
    for (int i = 0; i < job->image_count; i++)
        if (calc_reads_vectors(job->formula, i))
            cli_refuse_drawing(job->images[i]);
}

static void write_frame(struct sink *sink, struct calc_job *job)
{
    sink_image(sink, calc(job));
    frame_end();
    sink_end_frame(sink);
    job->frame++;
}

int main(int argc, char **argv)
{
    int place = find_formula(argc, argv);
    const char *negated = place < argc && is_negated_formula(argv[place]) ? argv[place] : NULL;
    if (negated)
        argv[place] = "FORMULA";
    struct cli cli = cli_parse(&tool, argc, argv);
    cli_check_depth(&cli, depth_choice);
    struct formula *formula = formula_parse(negated ? negated : cli.operands[0]);
    struct calc_job job = { .formula = formula,
                            .width = size.width,
                            .height = size.height,
                            .depth = depth_choice >= 0             ? depth_values[depth_choice]
                                     : is_float_format(cli.format) ? DEPTH_FLOAT
                                                                   : CALC_NATURAL_DEPTH,
                            .frame = first_frame(),
                            .seed = cli.seed };
    const char **paths = find_images(&cli, formula, &job.image_count);
    struct sink sink = cli_sink(&cli);
    while (size.width && sink.frame < frame_count)
        write_frame(&sink, &job);
    if (!size.width) {
        struct stream_set set = stream_set_begin(paths, job.image_count);
        while (stream_set_next(&set)) {
            stream_set_check_sizes(&set);
            job.images = set.frames;
            refuse_drawn_vectors(&job);
            job.width = set.frames[0]->info.width;
            job.height = set.frames[0]->info.height;
            if (sink.frame == 0)
                calc_warn_of_steps(&job);
            write_frame(&sink, &job);
        }
    }
    sink_close(&sink);
    free(paths);
    formula_free(formula);
    return STATUS_DONE;
}
