#include "base/first_frame.h"
#include "base/random.h"
#include "cli/cli.h"
#include "filter/noise.h"

static const char *const method_names[] = { "gauss",   "multiplicative", "uniform",
                                            "impulse", "salt-pepper",    NULL };

static int method = NOISE_GAUSS, depth_choice = -1;
static double sigma = 0.1, amplitude = NAN, fraction = 0.05;
static bool mono;
static struct cli cli;

static const struct cli_option options[] = {
    { 'm', "method", "METHOD", "the kind of noise", CLI_CHOICE(&method, method_names) },
    { 's', "sigma", "LEVEL", "standard deviation for gauss, multiplicative and uniform",
      CLI_LEVEL(&sigma, 0, 1e9) },
    { 'a', "amplitude", "LEVEL", "uniform: the largest change, instead of --sigma",
      CLI_LEVEL(&amplitude, 0, 1e9) },
    { 'p', "fraction", "LEVEL", "share of the samples that impulse and salt-pepper replace",
      CLI_LEVEL(&fraction, 0, 1) },
    { 0, "mono", NULL, "give all channels of a pixel the same noise", CLI_FLAG(&mono) },
    { 0, "depth", "DEPTH", "of the result, if not the input's; float is never clipped",
      CLI_CHOICE(&depth_choice, depth_names) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgnoise",
    .summary = "add Gaussian, multiplicative, uniform, impulse or salt-and-pepper noise",
    .example = "imgnoise --sigma 25/255 photo.jpg -o noisy.png",
    .options = options,
};

static void process(struct cli_run *run, struct source *frame)
{
    const struct image_info *info = &frame->info;
    /* The literature counts sigma in levels of 255, and that would leave nothing of the picture. */
    double strength = isnan(amplitude) ? sigma : amplitude;
    if (strength > 1 && method != NOISE_MULTIPLICATIVE && info->type != SAMPLE_FLOAT)
        fail_usage("levels run from 0 to 1; for %g steps of this image, write %g/%d", strength,
                   strength, info->maxval);
    /* Methods get streams of their own, so that one may follow another in a pipe. */
    struct noise noise = { .method = method,
                           .sigma = (float)(isnan(amplitude) ? sigma : amplitude / sqrt(3)),
                           .fraction = (float)fraction,
                           .mono = mono,
                           .key = random_key(random_key(cli.seed, method),
                                             first_frame() + run->stream.frame) };
    int depth = depth_choice >= 0             ? depth_values[depth_choice]
                : is_float_format(cli.format) ? DEPTH_FLOAT
                                              : image_depth(info);
    sink_image(&run->sink, add_noise(frame, &noise, depth));
}

int main(int argc, char **argv)
{
    cli = cli_parse(&tool, argc, argv);
    cli_check_depth(&cli, depth_choice);
    cli_only_with(&sigma, method < NOISE_IMPULSE,
                  "to gauss, multiplicative and uniform; give --fraction");
    cli_only_with(&fraction, method >= NOISE_IMPULSE, "to --method impulse and salt-pepper");
    cli_only_with(&amplitude, method == NOISE_UNIFORM, "to --method uniform");
    cli_only_with(&sigma, isnan(amplitude), "without --amplitude");
    return cli_each_frame(&cli, process);
}
