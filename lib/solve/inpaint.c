/* Each cluster of holes is cut out as floats, filled, and written back. Colour is premultiplied. */
#include "base/fail.h"
#include "base/threads.h"
#include "color/convert.h"
#include "filter/mixing.h"
#include "filter/sparse.h"
#include "image/samples.h"
#include "solve/holes.h"
#include "solve/picture_energy.h"
#include "solve/restore.h"
#include "solve/thin_holes.h"

#include <math.h>

enum { SPARSE_MARGIN = 16, SMALL_BOX = 1 << 16, TV_ROUNDS = 200 };
#define TV_SOFTNESS 0.004F /* of the spread */
#define TV_TOLERANCE 0.05

struct filling {
    const struct source *in;
    struct image out;
    struct holes holes;
    enum restoration method;
    const struct solver *solver;
};

struct cutout {
    const struct filling *filling;
    int cluster;
    struct hole_box box;
    int width, height, channels;
    float *levels;          /* each row holds one channel after another */
    float *centres, spread; /* of the known values beside the holes */
    struct picture_energy energy;
};

static const uint8_t *marks_of(const struct cutout *cut, int y)
{
    const struct holes *holes = &cut->filling->holes;
    return holes->marks + (size_t)(cut->box.top + y) * holes->width + cut->box.left;
}

static float *runs_of(const struct cutout *cut, int y)
{
    return cut->levels + (size_t)y * cut->width * cut->channels;
}

static void cut_band(void *context, int begin, int end)
{
    const struct cutout *cut = context;
    const struct source *in = cut->filling->in;
    size_t channels = cut->channels, width = cut->width;
    float *pixels = buffer_alloc(width * channels * sizeof *pixels);
    for (int y = begin; y < end; y++) {
        const uint8_t *marks = marks_of(cut, y);
        float *runs = runs_of(cut, y);
        load_levels(pixels,
                    in->row[cut->box.top + y] +
                        cut->box.left * channels * sample_bytes(in->info.type),
                    width * channels, &in->info);
        for (size_t c = 0; c < channels; c++) {
            bool weighted = in->info.alpha && c + 1 < channels;
            for (size_t x = 0; x < width; x++)
                runs[c * width + x] = marks[x]
                                          ? NAN
                                          : pixels[x * channels + c] *
                                                (weighted ? pixels[(x + 1) * channels - 1] : 1);
        }
    }
    buffer_free(pixels);
}

static void measure_rim(struct cutout *cut)
{
    float *lows = xmalloc(sizeof(float) * 2 * cut->channels), *highs = lows + cut->channels;
    bool found = false;
    for (int y = 0; y < cut->height; y++) {
        const uint8_t *marks = marks_of(cut, y), *above = marks_of(cut, MAX(y - 1, 0));
        const uint8_t *below = marks_of(cut, MIN(y + 1, cut->height - 1));
        for (int x = 0; x < cut->width; x++) {
            if (!(above[x] | below[x] | marks[MAX(x - 1, 0)] | marks[MIN(x + 1, cut->width - 1)]) ||
                marks[x])
                continue;
            for (int c = 0; c < cut->channels; c++) {
                float level = runs_of(cut, y)[(size_t)c * cut->width + x];
                lows[c] = found ? MIN(lows[c], level) : level;
                highs[c] = found ? MAX(highs[c], level) : level;
            }
            found = true;
        }
    }
    if (!found)
        fail_no_answer("%s: every pixel is a hole, so there is nothing to fill them from",
                       image_name(&cut->filling->in->info));
    for (int c = 0; c < cut->channels; c++) {
        cut->spread = MAX(cut->spread, highs[c] - lows[c]);
        lows[c] = lows[c] / 2 + highs[c] / 2;
    }
    cut->centres = lows;
}

static void put_band(void *context, int begin, int end)
{
    const struct cutout *cut = context;
    for (int y = begin; y < end; y++)
        picture_energy_put_data(&cut->energy, y, runs_of(cut, y), cut->width);
}

static void get_band(void *context, int begin, int end)
{
    const struct cutout *cut = context;
    for (int y = begin; y < end; y++)
        picture_energy_get(&cut->energy, y, runs_of(cut, y), cut->width);
}

/* The smooth fill is also the other methods' first guess, for which a rough one will do. */
static void minimise(struct cutout *cut)
{
    const struct solver *asked = cut->filling->solver;
    enum restoration method = cut->filling->method;
    struct solver solver = *asked;
    solver.method = asked->method == SOLVER_FASTEST ? SOLVER_FULL_MULTIGRID : asked->method;
    solver.iterations = asked->iterations && method != RESTORE_TV ? asked->iterations : 20000;
    solver.tolerance = method != RESTORE_TIKHONOV ? 1e-3
                       : asked->tolerance > 0     ? asked->tolerance
                                                  : 1e-5;
    bool converged = picture_energy_minimise(&cut->energy, &solver, 0);
    if (method == RESTORE_TV && cut->spread > 1e-12F) {
        cut->energy.model.weight = cut->energy.model.softness = TV_SOFTNESS * cut->spread;
        solver.method = asked->method == SOLVER_FASTEST ? SOLVER_V_CYCLE : asked->method;
        solver.iterations = asked->iterations ? asked->iterations : TV_ROUNDS;
        solver.tolerance = asked->tolerance > 0 ? asked->tolerance : TV_TOLERANCE;
        converged = picture_energy_minimise(&cut->energy, &solver, 5);
    }
    check_converged(converged, asked);
}

static void fill_as_grid(struct cutout *cut)
{
    struct grid size = { .width = cut->width, .height = cut->height };
    cut->energy = picture_energy_new(&(struct picture_model){ .data = DATA_PINNED, .weight = 1 },
                                     cut->width, cut->height, cut->channels, cut->centres);
    grid_bands(&size, put_band, cut);
    minimise(cut);
    grid_bands(&size, get_band, cut);
    picture_energy_free(&cut->energy);
}

static bool fill_as_list(const struct cutout *cut)
{
    const struct solver *asked = cut->filling->solver;
    if (cut->filling->method != RESTORE_TV || asked->method != SOLVER_FASTEST || asked->trace ||
        cut->spread <= 1e-12F)
        return false;
    struct thin_job job = { .levels = cut->levels,
                            .width = cut->width,
                            .height = cut->height,
                            .channels = cut->channels,
                            .centres = cut->centres,
                            .spread = cut->spread,
                            .softness = TV_SOFTNESS,
                            .tolerance =
                                (float)(asked->tolerance > 0 ? asked->tolerance : TV_TOLERANCE),
                            .rounds = asked->iterations ? asked->iterations : TV_ROUNDS };
    bool converged = true, filled = fill_thin_holes(&job, &converged);
    check_converged(converged, asked);
    return filled;
}

/* Denoises ever more gently, and puts the known pixels back each time. */
static void refine_sparsely(const struct cutout *cut)
{
    struct image_info info = { .width = cut->width,
                               .height = cut->height,
                               .channels = cut->channels,
                               .type = SAMPLE_FLOAT,
                               .maxval = 1 };
    struct image image = image_alloc(&info);
    int rounds = cut->filling->solver->iterations ? cut->filling->solver->iterations : 12;
    float *sigmas = frame_alloc(cut->channels * sizeof *sigmas);
    for (int round = 0; round < rounds; round++) {
        for (int y = 0; y < cut->height; y++)
            for (size_t i = 0; i < row_samples(&info); i++)
                ((float *)image_row(&image, y))[i] =
                    runs_of(cut, y)[i % cut->channels * cut->width + i / cut->channels];
        for (int c = 0; c < cut->channels; c++)
            sigmas[c] = 0.15F * cut->spread * powf(0.1F, (float)round / (float)rounds);
        struct sparse_settings settings = { .sigmas = sigmas,
                                            .first_pass_only = true,
                                            .phase = round };
        struct image clean =
            source_to_image(sparse_denoise(source_of_image(&image), &settings, info));
        for (int y = 0; y < cut->height; y++)
            for (size_t x = 0; x < (size_t)cut->width; x++)
                for (size_t c = 0; marks_of(cut, y)[x] && c < (size_t)cut->channels; c++)
                    runs_of(cut, y)[c * cut->width + x] =
                        ((float *)image_row(&clean, y))[x * cut->channels + c];
        image_free(&clean);
    }
    image_free(&image);
}

/* Of a pixel that is not masked, only the unknown values change. */
static void paste_band(void *context, int begin, int end)
{
    const struct cutout *cut = context;
    const struct image *out = &cut->filling->out;
    size_t channels = cut->channels, width = cut->width;
    float *pixel = buffer_alloc(channels * sizeof *pixel);
    for (int y = begin; y < end; y++) {
        const uint8_t *marks = marks_of(cut, y);
        for (int x = 0; x < cut->width; x++) {
            if (!marks[x] || cluster_at(&cut->filling->holes, cut->box.left + x,
                                        cut->box.top + y) != cut->cluster)
                continue;
            const float *found = runs_of(cut, y) + x;
            void *to = (uint8_t *)image_row(out, cut->box.top + y) +
                       (cut->box.left + x) * channels * sample_bytes(out->info.type);
            float alpha = out->info.alpha ? found[(channels - 1) * width] : 1;
            for (size_t c = 0; c < channels; c++) {
                bool weighted = c < (size_t)color_channels(&out->info);
                pixel[c] = !weighted ? alpha : alpha > 1e-4F ? found[c * width] / alpha : 0;
                if (marks[x] == HOLE_UNKNOWN && !isnan(((const float *)to)[c]))
                    pixel[c] = ((const float *)to)[c];
            }
            store_levels(to, pixel, channels, &out->info);
        }
    }
    buffer_free(pixel);
}

static void fill_cluster(const struct filling *filling, int cluster)
{
    struct hole_box box = filling->holes.boxes[cluster];
    struct cutout cut = { .filling = filling,
                          .cluster = cluster,
                          .box = box,
                          .width = box.right - box.left,
                          .height = box.bottom - box.top,
                          .channels = filling->in->info.channels };
    struct grid size = { .width = cut.width, .height = cut.height };
    cut.levels = buffer_alloc(sizeof(float) * cut.width * cut.height * cut.channels);
    grid_bands(&size, cut_band, &cut);
    measure_rim(&cut);
    if (!fill_as_list(&cut))
        fill_as_grid(&cut);
    if (filling->method == RESTORE_SPARSE && cut.spread > 1e-12F)
        refine_sparsely(&cut);
    grid_bands(&size, paste_band, &cut);
    buffer_free(cut.levels);
    free(cut.centres);
}

/* Small clusters take a thread each; the others use all threads in turn. */
static bool takes_one_thread(const struct filling *filling, int cluster)
{
    struct hole_box box = filling->holes.boxes[cluster];
    return filling->method != RESTORE_SPARSE && !filling->solver->trace &&
           (int64_t)(box.right - box.left) * (box.bottom - box.top) < SMALL_BOX;
}

static void fill_if_small(void *context, int cluster)
{
    if (takes_one_thread(context, cluster))
        fill_cluster(context, cluster);
}

static void free_image(void *image)
{
    image_free(image);
}

struct source *inpaint(struct source *in, struct source *mask, enum restoration method,
                       const struct solver *solver)
{
    struct image_info info = mixed_info(in);
    source_load(in);
    struct filling filling = { .in = in,
                               .method = method,
                               .solver = solver,
                               .holes = find_holes(in, mask,
                                                   method == RESTORE_SPARSE ? SPARSE_MARGIN : 2) };
    if (filling.holes.count == 0)
        return in;
    filling.out = source_to_image(convert_depth(in, image_depth(&info)));
    filling.out.info = info;
    frame_defer(free_image, FRAME_COPY(filling.out));
    parallel_for(filling.holes.count, fill_if_small, &filling);
    for (int cluster = 0; cluster < filling.holes.count; cluster++)
        if (!takes_one_thread(&filling, cluster))
            fill_cluster(&filling, cluster);
    return source_of_image(&filling.out);
}
