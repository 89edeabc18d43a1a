#include "trace/render.h"

#include "base/fail.h"
#include "base/progress.h"
#include "base/threads.h"
#include "trace/eye.h"
#include "trace/sky_openings.h"
#include "trace/two_pass.h"

const char *const trace_method_names[] = { "path", "whitted", "cast", "ao", NULL };

enum { FIRST_PASS_SAMPLES = 4, SURE_PATH_SAMPLES = 16 }; /* the latter, before noise is judged */

#define SURVEY_SHARE 0.3     /* rays from the sky for each path */
#define PATHS_PER_SECOND 5e5 /* on a slow machine */
#define AO_SHARE 0.25        /* of the scene's diagonal */

struct tracer {
    struct trace_settings settings;
    struct world *world;
    struct finishes *finishes;
    struct path_automaton automaton;
    struct sky_map *sky_map;
    struct two_pass *two_pass;
    unsigned sights;
    double mean_samples;
};

/* The tiles that cover a window of the picture. */
struct frame {
    struct trace_job job;
    struct window window;
    struct tile *tiles;
    int columns, tile_count;
    int pass_samples;
    double start;
    atomic_llong samples_spent; /* on a pixel of each tile, those that were spared included */
    float (*denoised)[4];       /* the window, or NULL */
};

struct tracer *tracer_new(const struct scene *scene, const struct trace_settings *settings)
{
    struct tracer *tracer = xcalloc(1, sizeof *tracer);
    tracer->settings = *settings;
    tracer->automaton = path_automaton_of(settings->paths);
    tracer->world = world_new(scene);
    tracer->finishes = finishes_new(scene, settings->method == TRACE_CAST);
    if (settings->method == TRACE_PATH)
        tracer->sky_map = sky_map_new(scene->environment);
    if (settings->radiosity)
        tracer->two_pass = two_pass_load(settings->radiosity);
    return tracer;
}

void tracer_free(struct tracer *tracer)
{
    two_pass_free(tracer->two_pass);
    free(tracer->sky_map);
    finishes_free(tracer->finishes);
    world_free(tracer->world);
    free(tracer);
}

bool tracer_saw_anything(const struct tracer *tracer)
{
    return tracer->sights & SAW_SURFACE;
}

enum darkness tracer_darkness(const struct tracer *tracer)
{
    if (tracer->settings.paths || tracer->sights & SAW_REFLECTED_LIGHT ||
        !(tracer->sights & SAW_MATTE))
        return DARKNESS_NONE;
    return tracer->sights & SAW_LIGHT ? DARKNESS_BUT_FOR_GLOW : DARKNESS_TOTAL;
}

double tracer_mean_samples(const struct tracer *tracer)
{
    return tracer->mean_samples;
}

static struct trace_job job_of(struct tracer *tracer, const struct shot *shot, int samples)
{
    const struct trace_settings *settings = &tracer->settings;
    world_arrange(tracer->world, shot,
                  (double)shot->camera.width * shot->camera.height * settings->samples);
    return (struct trace_job){ .settings = settings,
                               .world = tracer->world,
                               .finishes = tracer->finishes,
                               .automaton = &tracer->automaton,
                               .sky_map = tracer->sky_map,
                               .two_pass = tracer->two_pass,
                               .shot = shot,
                               .eye = eye_of(shot, tracer->world, samples) };
}

static enum last_ray last_ray_of(const struct trace_job *job)
{
    const struct world *world = job->world;
    unsigned features = job->finishes->features;
    bool is_baked = features & HAS_NO_LIGHTING;
    for (size_t i = 0; i < job->finishes->count; i++)
        is_baked |= job->finishes->items[i].material->maps[MAP_LIGHT] != NULL;
    bool glows = job->lights.panel_count || features & HAS_EMISSION;
    if (!is_baked && !glows && job->is_dark_outside)
        return LAST_RAY_NEEDLESS;
    if (!is_baked && !glows && !world->has_ghosts && !(features & HAS_ALPHA))
        return LAST_RAY_SEEKS_SKY;
    bool is_bounded = !world->has_motion && !world->flats.count && !world->boundless.count;
    return !is_baked && job->is_dark_outside && is_bounded ? LAST_RAY_SEEKS_EMITTER
                                                           : LAST_RAY_SHADED;
}

static void light_job(struct trace_job *job, const struct film *film)
{
    const struct trace_settings *settings = job->settings;
    const struct world *world = job->world;
    job->film = film;
    job->lights = lights_new(job->shot, world, job->finishes, settings->method == TRACE_PATH);
    job->is_dark_outside =
        settings->method == TRACE_PATH && !job->lights.has_sky && !job->lights.has_discs;
    job->last_ray = last_ray_of(job);
    while (1 << job->sample_bits < settings->samples)
        job->sample_bits++;
    if (settings->has_floor && job->lights.has_discs)
        job->floor = studio_floor_of(job->shot, world, film);
    double sides[3];
    for (int i = 0; i < 3; i++)
        sides[i] = world->high[i] - world->low[i];
    job->ao_distance = (float)(settings->ao_distance > 0 ? settings->ao_distance * world->scale
                                                         : AO_SHARE * sqrt(dot3(sides, sides)));
}

/* It goes by the whole picture, so that a region has the same. */
static struct sky_openings *survey_openings(const struct trace_job *job)
{
    const struct trace_settings *settings = job->settings;
    if (settings->method != TRACE_PATH || !job->lights.has_sky || job->sky_map ||
        job->shot->studio_lit || settings->radiosity)
        return NULL;
    double paths =
        (double)job->film->width * job->film->height *
        (settings->noise > 0 ? MIN(settings->samples, 2 * SURE_PATH_SAMPLES) : settings->samples);
    if (settings->seconds > 0)
        paths = fmin(paths, PATHS_PER_SECOND * settings->seconds);
    return sky_openings_new(job, SURVEY_SHARE * paths);
}

static void lay_tiles(struct frame *frame)
{
    const struct film *film = frame->job.film;
    bool denoises = frame->job.settings->denoises;
    int margin = denoises ? DENOISE_REACH : 0;
    struct window *window = &frame->window, region = film->region;
    window->x = MAX(region.x - margin, 0) / TILE_SIDE * TILE_SIDE;
    window->y = MAX(region.y - margin, 0) / TILE_SIDE * TILE_SIDE;
    window->width = MIN(region.x + region.width + margin, film->width) - window->x;
    window->height = MIN(region.y + region.height + margin, film->height) - window->y;
    frame->columns = divide_up(window->width, TILE_SIDE);
    size_t count = frame->tile_count = frame->columns * divide_up(window->height, TILE_SIDE);
    frame->tiles = frame_alloc(count * sizeof *frame->tiles);
    struct tile_sums *sums = buffer_alloc(count * sizeof *sums);
    frame_defer(buffer_free, sums);
    struct pixel_guide *guides =
        denoises ? frame_alloc(count * TILE_PIXELS * sizeof *guides) : NULL;
    for (int i = 0; i < frame->tile_count; i++)
        frame->tiles[i] =
            (struct tile){ .x = window->x + i % frame->columns * TILE_SIDE,
                           .y = window->y + i / frame->columns * TILE_SIDE,
                           .sums = sums + i,
                           .guides = guides ? guides + (size_t)i * TILE_PIXELS : NULL };
}

/* The halves of each pixel's samples differ by about its error. That is taken through a square
 * root, as the eye takes it, and what is far past white is left alone. */
static double tile_noise(const struct tile *tile, const struct film *film)
{
    float scale = film->exposure / (float)tile->samples, sum = 0;
    for (int i = 0; i < TILE_PIXELS; i++) {
        const float *light = tile->sums->light[i];
        float level =
            fabsf(mean_of(light) + tile->sums->clear[i] * mean_of(film->background)) * scale;
        float error = light[3] * scale;
        sum += error * error / (4 * level * MAX(level * level, 1) + 0.01F);
    }
    return sqrtf(sum / TILE_PIXELS);
}

static bool must_stop(const struct frame *frame, bool has_picture)
{
    const struct trace_settings *settings = frame->job.settings;
    return (settings->stop && *settings->stop) ||
           (has_picture && settings->seconds > 0 &&
            seconds_now() - frame->start > settings->seconds);
}

static void refine_tile(void *context, int index)
{
    struct frame *frame = context;
    const struct trace_settings *settings = frame->job.settings;
    struct tile *tile = &frame->tiles[index];
    if (tile->is_done || must_stop(frame, tile->samples))
        return;
    ISA_PICK(trace_tile)(&frame->job, tile, frame->pass_samples);
    int sure = settings->method == TRACE_PATH || settings->method == TRACE_AO ? SURE_PATH_SAMPLES
                                                                              : FIRST_PASS_SAMPLES;
    tile->is_done =
        tile->samples == settings->samples || (settings->noise > 0 && tile->samples >= sure &&
                                               tile_noise(tile, frame->job.film) < settings->noise);
    frame->samples_spent +=
        frame->pass_samples + (tile->is_done ? settings->samples - tile->samples : 0);
    double spent = (double)frame->samples_spent / frame->tile_count / settings->samples;
    progress_report(settings->seconds > 0
                        ? fmax(spent, fmin((seconds_now() - frame->start) / settings->seconds, 1))
                        : spent);
}

/* Passes start small, so that there is soon a picture to stop at. */
static void refine(struct frame *frame)
{
    const struct trace_settings *settings = frame->job.settings;
    int first = settings->seconds > 0 ? 1 : FIRST_PASS_SAMPLES;
    for (int done = 0; frame->samples_spent < (long long)frame->tile_count * settings->samples &&
                       !must_stop(frame, done);
         done += frame->pass_samples) {
        frame->pass_samples = MIN(CLAMP(done, first, MAX_PASS_SAMPLES), settings->samples - done);
        parallel_for(frame->tile_count, refine_tile, frame);
    }
}

/* A pixel's sums, and what turns them into means. */
struct summed {
    const struct tile *tile;
    int index;
    float scale;
};

static inline struct summed summed_at(const struct frame *frame, int x, int y)
{
    static const uint8_t spread[TILE_SIDE] = { 0,  1,  4,  5,  16, 17, 20, 21,
                                               64, 65, 68, 69, 80, 81, 84, 85 };
    const struct tile *tile = &frame->tiles[(y >> TILE_BITS) * frame->columns + (x >> TILE_BITS)];
    int index = spread[x & (TILE_SIDE - 1)] | spread[y & (TILE_SIDE - 1)] << 1;
    float weight = (float)tile->samples;
    if (frame->job.filter && tile->samples && tile->sums->weight[index] > weight / 4)
        weight = tile->sums->weight[index]; /* otherwise negative lobes all but cancel it */
    return (struct summed){ tile, index, tile->samples ? 1 / weight : 0 };
}

/* Light, and the share that is clear. */
static inline void mean_pixel(struct summed at, float pixel[4])
{
    for (int c = 0; c < 3; c++)
        pixel[c] = at.tile->samples ? at.tile->sums->light[at.index][c] * at.scale : 0;
    pixel[3] = at.tile->samples ? at.tile->sums->clear[at.index] * at.scale : 1;
}

static void denoise_frame(struct frame *frame)
{
    int width = frame->window.width, height = frame->window.height;
    size_t count = (size_t)width * height;
    frame->denoised = frame_alloc(count * sizeof *frame->denoised);
    struct pixel_guide *guides = xmalloc(count * sizeof *guides);
    float *errors = xmalloc(count * sizeof *errors);
    for (size_t i = 0; i < count; i++) {
        struct summed at = summed_at(frame, (int)(i % width), (int)(i / width));
        mean_pixel(at, frame->denoised[i]);
        errors[i] = at.tile->samples ? at.tile->sums->light[at.index][3] * at.scale : 0;
        const struct pixel_guide *sums = &at.tile->guides[at.index];
        for (int c = 0; c < 3; c++) {
            guides[i].sharp[c] = sums->sharp[c] * at.scale;
            guides[i].albedo[c] = sums->albedo[c] * at.scale;
            guides[i].normal[c] = sums->normal[c] * at.scale;
        }
        guides[i].distance = sums->distance * at.scale;
    }
    denoise_render(frame->denoised, errors, guides, width, height);
    free(guides);
    free(errors);
}

static void develop_band(const struct source *self, struct span rows)
{
    const struct frame *frame = self->state;
    const struct film *film = frame->job.film;
    int width = self->info.width, channels = self->info.channels;
    int left = film->region.x - frame->window.x, top = film->region.y - frame->window.y;
    float *light = scratch_alloc((row_samples(&self->info) + MAX_LANES) * sizeof *light);
    const float *background = film->background;
    for (int y = rows.begin; y < rows.end; y++) {
        for (int x = 0; x < width; x++) {
            float pixel[4], *out = light + (size_t)x * channels;
            if (frame->denoised)
                memcpy(pixel, frame->denoised[(size_t)(top + y) * frame->window.width + left + x],
                       sizeof pixel);
            else
                mean_pixel(summed_at(frame, left + x, top + y), pixel);
            for (int c = 0; c < 3; c++)
                out[c] = pixel[c] + pixel[3] * background[3] * background[c];
            out[3] = CLAMP(1 - pixel[3] * (1 - background[3]), 0, 1);
        }
        film_develop(film, self->row[y], light, film->region.x, film->region.y + y, width);
    }
}

static void take_stock(struct tracer *tracer, const struct frame *frame)
{
    double lookups = 0, misses = 0;
    tracer->sights = 0;
    tracer->mean_samples = 0;
    for (const struct tile *tile = frame->tiles; tile < frame->tiles + frame->tile_count; tile++) {
        tracer->sights |= tile->sights;
        tracer->mean_samples += (double)tile->samples / frame->tile_count;
        lookups += (double)tile->lookups;
        misses += (double)tile->misses;
    }
    if (misses > 0.9 * lookups)
        fail_at(tracer->settings.radiosity, 0, "the solution is not for this scene");
    if (misses > 0.1 * lookups)
        WARN_ONCE("%s: the solution lacks %.0f%% of what is in view, which is left dark",
                  tracer->settings.radiosity, 100 * misses / lookups);
}

struct source *tracer_picture(struct tracer *tracer, const struct shot *shot,
                              const struct film *film)
{
    struct frame *frame = frame_alloc(sizeof *frame);
    frame->start = seconds_now();
    if (tracer->settings.obeys_film)
        tracer->settings.samples = film->samples;
    frame->job = job_of(tracer, shot, tracer->settings.samples);
    light_job(&frame->job, film);
    if (film->filter != FILM_BOX) {
        struct filter_table *filter = film_filter_table(film->filter);
        frame_defer(free, filter);
        frame->job.filter = filter;
    }
    struct sky_openings *openings = survey_openings(&frame->job);
    frame->job.openings = openings;
    lay_tiles(frame);
    refine(frame);
    sky_openings_free(openings);
    lights_free(&frame->job.lights);
    take_stock(tracer, frame);
    if (tracer->settings.denoises)
        denoise_frame(frame);
    return source_new(
        &(struct stage){ .info = film_info(film), .run = develop_band, .state = frame });
}

struct hit_search {
    struct trace_job job;
    struct hit_map *map;
};

static void search_row(void *context, int row)
{
    struct hit_search *search = context;
    ISA_PICK(find_row_hits)(&search->job, search->map, row);
}

void tracer_find_hits(struct tracer *tracer, const struct shot *shot, struct hit_map *map)
{
    struct hit_search search = { job_of(tracer, shot, 1), map };
    parallel_for(map->window.height, search_row, &search);
}
