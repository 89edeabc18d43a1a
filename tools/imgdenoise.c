#include "cli/solver_options.h"
#include "filter/mixing.h"
#include "solve/restore.h"

static const char *const method_names[] = { "sparse", "tv", "tikhonov", NULL };
static const char *const noise_names[] = { "gauss", "multiplicative", "impulse", NULL };

static int method = RESTORE_SPARSE, noise = NOISE_ADDITIVE, iterations;
static double sigma = NAN, weight = NAN, tolerance;
static struct cli cli;

static const struct cli_option options[] = {
    { 'm', "method", "METHOD", "the model of a clean picture", CLI_CHOICE(&method, method_names) },
    { 'n', "noise", "KIND", "the kind of noise", CLI_CHOICE(&noise, noise_names) },
    { 's', "sigma", "LEVEL", "the noise's standard deviation (default: estimated for each frame)",
      CLI_LEVEL(&sigma, 0, 1e9) },
    { 'w', "weight", "W", "of roughness against the data (default: from sigma and the picture)",
      CLI_LEVEL(&weight, 0, 1e4) },
    CLI_SOLVER_OPTIONS,
    { 0, "iterations", "N", "stop after so many", CLI_INTEGER(&iterations, 1, 1000000) },
    { 0, "tolerance", "SHARE",
      "stop at this residual (default 0.03 for tv, 1e-5 for tikhonov, or 4e-4 at 8 bits)",
      CLI_REAL(&tolerance, 1e-7, 1) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgdenoise",
    .summary = "remove noise by sparse coding, total variation or a quadratic energy",
    .example = "imgnoise --sigma 25/255 photo.jpg | imgdenoise -o clean.png",
    .writes = WRITES_IMAGES | WRITES_TABLES,
    .options = options,
};

static void process(struct cli_run *run, struct source *frame)
{
    const struct image_info *info = &frame->info;
    cli_refuse_drawing(frame);
    if (sigma > 1 && noise != NOISE_PROPORTIONAL && info->type != SAMPLE_FLOAT)
        fail_usage("levels run from 0 to 1; for %g steps of this image, write %g/%d", sigma, sigma,
                   info->maxval);
    struct denoising settings = { method, noise, sigma, weight, cli_solver(run->stream.frame) };
    settings.solver.iterations = iterations;
    settings.solver.tolerance = tolerance;
    if (is_table_format(cli.format)) {
        static const char *const columns[] = { "image", "sigma", NULL };
        double estimate = denoise_sigma(frame, &settings);
        struct table_writer *table = sink_table(&run->sink, columns);
        cli_put_image(table, &run->stream);
        table_put_real(table, estimate, 4);
        return;
    }
    struct image_info mixed = mixed_info(frame);
    sink_image(
        &run->sink,
        denoise(frame, &settings, is_float_format(cli.format) ? DEPTH_FLOAT : image_depth(&mixed)));
}

int main(int argc, char **argv)
{
    cli = cli_parse(&tool, argc, argv);
    bool measures = is_table_format(cli.format);
    bool solves = method != RESTORE_SPARSE || noise == NOISE_OUTLIERS;
    const char *cases = "to --method tv and tikhonov, and to --noise impulse";
    cli_only_with(&method, !measures, "to a picture, not to the table of noise levels");
    cli_only_with(&sigma, !measures, "to a picture, not to the table of noise levels");
    cli_only_with(&weight, solves, cases);
    cli_only_with(&iterations, solves, cases);
    cli_only_with(&tolerance, solves, cases);
    cli_only_with(&sigma, method == RESTORE_SPARSE || noise != NOISE_OUTLIERS,
                  "to impulse noise with --method sparse; give --weight");
    cli_only_with(&sigma, method == RESTORE_SPARSE || isnan(weight) || noise == NOISE_PROPORTIONAL,
                  "without --weight");
    cli_solver_begin(solves, cases);
    int status = cli_each_frame(&cli, process);
    cli_solver_end();
    return status;
}
