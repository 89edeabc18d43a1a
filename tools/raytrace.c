#include "cli/interrupt.h"
#include "cli/render.h"
#include "trace/render.h"

enum { PATH_SAMPLES = 256, WHITTED_SAMPLES = 64, PATH_BOUNCES = 32, WHITTED_BOUNCES = 10 };

#define USUAL_NOISE 0.01

static int method = TRACE_PATH, bounces = -1;
static double noise = NAN, seconds = NAN, clamp = NAN, ao_distance = NAN;
static const char *paths, *radiosity;
static bool denoise, no_floor;

static const struct cli_option options[] = {
    { 'm', "method", "NAME", "all light, classic ray tracing, the first hit, or ambient occlusion",
      CLI_CHOICE(&method, trace_method_names) },
    { 0, "bounces", "N",
      "the most in a path; 1 is direct light only (default 32, or 10 for whitted)",
      CLI_INTEGER(&bounces, 0, MAX_BOUNCES) },
    { 0, "noise", "LEVEL",
      "stop where the error is about this (default 1%, or 0 with --samples or --time)",
      CLI_LEVEL(&noise, 0, 1) },
    { 't', "time", "SECONDS", "refine each frame for this long", CLI_REAL(&seconds, 0.001, 1e7) },
    { 0, "denoise", NULL, "smooth what noise is left, guided by albedo and normals",
      CLI_FLAG(&denoise) },
    { 0, "clamp", "RADIANCE",
      "limit a sample's indirect light, which trades sparkles for a darker picture",
      CLI_REAL(&clamp, 1e-6, 1e30) },
    { 0, "paths", "EXPRESSION", "count only these light paths, such as 'LD?S*E'",
      CLI_TEXT(&paths) },
    { 0, "radiosity", "FILE", "take diffuse light from this solution by radiosity(1)",
      CLI_FILE(&radiosity) },
    { 0, "ao-distance", "LENGTH",
      "how far occlusion reaches (default: a quarter of the scene's diagonal)",
      CLI_REAL(&ao_distance, 1e-30, 1e30) },
    { 0, "no-floor", NULL, "put no floor under a bare mesh", CLI_FLAG(&no_floor) },
    { 0 }
};

static double or_zero(double value)
{
    return isnan(value) ? 0 : value;
}

static void *begin(struct scene *scene)
{
    bool bounces_light = method == TRACE_PATH || method == TRACE_WHITTED;
    cli_only_with(&bounces, bounces_light, "to the path and whitted methods");
    cli_only_with(&paths, method != TRACE_AO && !radiosity, "without --method ao and --radiosity");
    cli_only_with(&radiosity, bounces_light, "to the path and whitted methods");
    cli_only_with(&clamp, bounces_light, "to the path and whitted methods");
    cli_only_with(&ao_distance, method == TRACE_AO, "to --method ao");
    cli_only_with(&no_floor, method == TRACE_PATH, "to --method path");
    bool is_timed = !isnan(seconds), is_counted = render_samples_given();
    struct trace_settings settings = {
        .method = method,
        .samples = is_timed                                     ? MAX_TRACE_SAMPLES
                   : method == TRACE_PATH || method == TRACE_AO ? PATH_SAMPLES
                                                                : WHITTED_SAMPLES,
        .obeys_film = is_counted,
        .bounces = bounces >= 0 && bounces_light ? bounces
                   : method == TRACE_PATH        ? PATH_BOUNCES
                                                 : WHITTED_BOUNCES,
        .noise = isnan(noise) && !is_timed && !is_counted ? USUAL_NOISE : or_zero(noise),
        .seconds = or_zero(seconds),
        .clamp = or_zero(clamp),
        .ao_distance = or_zero(ao_distance),
        .paths = paths,
        .radiosity = bounces_light ? radiosity : NULL,
        .denoises = denoise,
        .has_floor = !no_floor && !paths,
        .stop = &interrupt_signal,
    };
    return tracer_new(scene, &settings);
}

static struct source *picture(void *tracer, const struct shot *shot, const struct film *film)
{
    interrupt_catch();
    struct source *result = tracer_picture(tracer, shot, film);
    if (interrupt_release())
        interrupt_save_and_exit(render_sink(), result, tracer_mean_samples(tracer));
    return result;
}

static void find_hits(void *tracer, const struct shot *shot, struct hit_map *map)
{
    tracer_find_hits(tracer, shot, map);
}

static bool saw_anything(void *tracer)
{
    return tracer_saw_anything(tracer);
}

static enum darkness darkness(void *tracer)
{
    return tracer_darkness(tracer);
}

static void end(void *tracer)
{
    tracer_free(tracer);
}

static const struct render_tool tool = {
    .cli = { .name = "raytrace",
             .summary =
                 "render a scene or mesh by path tracing or ray tracing, with global illumination",
             .example = "raytrace --size 160x120 model.obj -o model.png",
             .operands = "[SCENE]...",
             .options = options },
    .default_samples = PATH_SAMPLES,
    .max_samples = MAX_TRACE_SAMPLES,
    .max_side = MAX_TRACE_SIDE,
    .default_filter = FILM_BOX,
    .traces_rays = true,
    .begin = begin,
    .picture = picture,
    .find_hits = find_hits,
    .saw_anything = saw_anything,
    .darkness = darkness,
    .end = end,
};

int main(int argc, char **argv)
{
    return render_main(&tool, argc, argv);
}
