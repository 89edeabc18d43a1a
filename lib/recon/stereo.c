#include "recon/stereo.h"

#include "base/fail.h"
#include "filter/smooth.h"
#include "flow/guided_median.h"
#include "flow/speckles.h"
#include "recon/stereo_clean.h"
#include "recon/stereo_noise.h"
#include "recon/stereo_planes.h"
#include "recon/stereo_volume.h"

#include <math.h>

const char *const stereo_method_names[] = { "sgm", "block", NULL };

static const struct stereo_search searches[] = {
    [FLOW_DEFAULT] = { .paths = 4,
                       .tile_rows = 64,
                       .margin = 10,
                       .stiffness = 8,
                       .least_patch = 24 },
    [FLOW_FAST] = { .paths = 3, .tile_rows = 64, .margin = 4, .stiffness = 4 },
    [FLOW_BEST] = { .paths = 4, .tile_rows = 128, .margin = 48 },
};

struct tones {
    float low, high, mean[FLOW_COLORS];
};

static struct tones survey_tones(const struct flow_frame *frame)
{
    int level = frame->pyramids->count - 1;
    while (level > 0 &&
           frame->pyramids->levels[level].width * frame->pyramids->levels[level].height < 1000)
        level--;
    struct tones tones = { INFINITY, -INFINITY, { 0 } };
    for (int c = 0; c < frame->channels; c++) {
        const struct padded_plane *plane = &frame->pyramids[c].levels[level];
        double sum = 0, count = 1e-30;
        for (int y = 0; y < plane->height; y++) {
            for (const float *at = plane_row(plane, y), *end = at + plane->width; at < end; at++) {
                tones.low = c == 0 && *at < tones.low ? *at : tones.low;
                tones.high = c == 0 && *at > tones.high ? *at : tones.high;
                sum += isnan(*at) ? 0 : *at;
                count += !isnan(*at);
            }
        }
        tones.mean[c] = (float)(sum / count);
    }
    return tones;
}

/* Bytes stay as they are. Other pictures are stretched, with room for what the survey blurred. */
static struct flow_level pair_in_bytes(const struct flow_frame frames[2], const bool are_bytes[2])
{
    struct flow_level pair = { .channels = MIN(frames[0].channels, frames[1].channels) };
    for (int i = 0; i < 2; i++) {
        pair.gain[i] = UINT8_MAX;
        struct tones tones = survey_tones(&frames[i]);
        float room = 0.25F * (tones.high - tones.low);
        bool stretches = !(are_bytes[0] && are_bytes[1]) && room > 1e-30F;
        if (stretches) {
            pair.gain[i] = UINT8_MAX / (6 * room);
            pair.offset[i][0] = (room - tones.low) * pair.gain[i];
        }
        for (int c = 1; c < pair.channels; c++)
            pair.offset[i][c] = 128 - tones.mean[c] * pair.gain[i];
    }
    return pair;
}

static void look_at_level(struct flow_level *pair, const struct flow_frame frames[2], int level)
{
    pair->index = level;
    for (int c = 0; c < pair->channels; c++) {
        pair->first[c] = &frames[0].pyramids[c].levels[level];
        pair->second[c] = &frames[1].pyramids[c].levels[level];
    }
}

/* The confirmed matches of small copies, over most of their width. */
static struct stereo_search search_small(const int range[2], struct flow_level pair,
                                         const struct flow_frame frames[2])
{
    enum { SMALL_WIDTH = 200, LEAST_PATCH = 40 };
    const struct plane_pyramid *pyramid = frames->pyramids;
    int level = 0;
    while (level + 1 < pyramid->count && pyramid->levels[level].width > SMALL_WIDTH)
        level++;
    look_at_level(&pair, frames, level);
    int reach = MIN(pair.first[0]->width, MAX_DISPARITIES);
    struct stereo_search search = searches[FLOW_DEFAULT];
    search.pair = pair;
    search.stiffness = search.least_patch = 0; /* thin things must show */
    search.low = range[0] != OPEN_DISPARITY ? CLAMP(range[0] >> level, -reach, reach) : -reach / 4;
    int high = range[1] != OPEN_DISPARITY ? MAX((range[1] >> level) + 1, -reach)
                                          : MAX(search.low, 0) + reach / 2;
    search.low = MIN(search.low, high - reach / 4);
    search.count = high - search.low + 1;
    search_disparities(&search);
    drop_speckles(&(struct flow_field){ search.result, search.result }, 0.8F, LEAST_PATCH);
    return search;
}

/* Parallel cameras give no negative disparity. So a few such matches, well apart from all the
 * others, are of repeated patterns that the other view hides. */
static void drop_beyond_infinity(const struct padded_plane *small)
{
    static const float GAP = 3;
    int known = 0, near_zero = 0, beyond = 0;
    for (int y = 0; y < small->height; y++) {
        for (const float *at = plane_row(small, y), *end = at + small->width; at < end; at++) {
            known += !isnan(*at);
            near_zero += fabsf(*at) <= GAP;
            beyond += *at < -GAP;
        }
    }
    for (int y = 0; beyond < known / 8 && near_zero < beyond / 2 && y < small->height; y++)
        for (float *at = plane_row(small, y), *end = at + small->width; at < end; at++)
            *at = *at < GAP ? NAN : *at;
}

/* The full-size disparities that those show near these full-size rows, with some to spare. */
static struct span range_near(const struct stereo_search *small, int top, int bottom)
{
    enum { SPARE_ROWS = 3 };
    int level = small->pair.index, end = MIN((bottom >> level) + SPARE_ROWS, small->result.height);
    float least = INFINITY, most = -INFINITY;
    for (int y = MAX((top >> level) - SPARE_ROWS, 0); y < end; y++) {
        for (const float *at = plane_row(&small->result, y), *last = at + small->result.width;
             at < last; at++) {
            least = *at < least ? *at : least;
            most = *at > most ? *at : most;
        }
    }
    if (least > most) {
        least = (float)small->low;
        most = (float)(small->low + small->count);
    }
    float spare = 1 + 0.05F * (most - least), scale = (float)(1 << level);
    return (struct span){ (int)floorf((least - spare) * scale),
                          (int)ceilf((most + spare) * scale) + 1 };
}

static void choose_range(struct stereo_search *search, const struct stereo_settings *settings,
                         const struct flow_frame frames[2])
{
    int range[] = { settings->low, settings->high };
    int last = frames->pyramids->levels->width - 1, height = frames->pyramids->levels->height;
    if (range[0] == OPEN_DISPARITY && range[1] >= 0)
        range[0] = 0;
    if (range[0] == OPEN_DISPARITY || range[1] == OPEN_DISPARITY) {
        struct stereo_search small = search_small(range, search->pair, frames);
        if (range[0] == OPEN_DISPARITY)
            drop_beyond_infinity(&small.result);
        struct span all = range_near(&small, 0, height);
        range[0] = range[0] == OPEN_DISPARITY ? all.begin : range[0];
        range[1] = range[1] == OPEN_DISPARITY ? all.end - 1 : range[1];
        int rows = search->tile_rows, count = divide_up(height, rows);
        struct span *bands =
            settings->preset == FLOW_FAST ? frame_alloc(count * sizeof *bands) : NULL;
        for (int i = 0; bands && i < count; i++)
            bands[i] = range_near(&small, i * rows, (i + 1) * rows);
        search->band_ranges = bands;
        padded_plane_free(&small.result);
    }
    search->low = CLAMP(range[0], -last, last);
    search->count = CLAMP(range[1], search->low, last) - search->low + 1;
    if (search->count > MAX_DISPARITIES)
        fail("disparities from %d to %d are more than the limit of %d; shrink the views",
             search->low, search->low + search->count - 1, MAX_DISPARITIES);
}

/* Whether the views' slopes correlate once they are aligned. Chance and smoothing give a little. */
static bool views_agree(const struct flow_level *pair, const struct padded_plane *values)
{
    double both = 0, squares[2] = { 0 };
    int step = MAX((int)sqrt((double)values->width * values->height / 4000), 1);
    for (int y = step / 2; y < values->height; y += step) {
        for (int x = 0; x < values->width; x += step) {
            float there = x - plane_row(values, y)[x];
            if (!(there >= 0 && there < values->width))
                continue;
            const float *left = plane_row(pair->first[0], y) + x;
            const float *right = plane_row(pair->second[0], y) + (int)(there + 0.5F);
            double a = left[1] - left[-1], b = right[1] - right[-1];
            if (isnan(a + b))
                continue;
            both += a * b;
            squares[0] += a * a;
            squares[1] += b * b;
        }
    }
    return both > 0.4 * sqrt(squares[0] * squares[1]);
}

/* Each takes the last row that had a match, or else the first. */
static void fill_empty_rows(const struct padded_plane *plane)
{
    int source = 0;
    while (source < plane->height && isnan(*plane_row(plane, source)))
        source++;
    for (int y = 0; source < plane->height && y < plane->height; y++) {
        if (!isnan(*plane_row(plane, y))) {
            source = y;
            continue;
        }
        memcpy(plane_row(plane, y), plane_row(plane, source), plane->width * sizeof(float));
        fill_plane_border(plane, (struct span){ y, y + 1 });
    }
}

/* Moves the boundaries of the filled map onto the left view's edges. */
static void sharpen(struct stereo_cleaning *job, const struct stereo_search *search,
                    struct flow_level pair, int preset)
{
    for (int i = 0; i < 2; i++) {
        pair.gain[i] /= UINT8_MAX;
        for (int c = 0; c < pair.channels; c++)
            pair.offset[i][c] /= UINT8_MAX;
    }
    struct guided_median median = { &pair,
                                    &(struct flow_field){ .u = job->filled },
                                    preset == FLOW_BEST ? 13 : 9,
                                    2.5F,
                                    job->doubt,
                                    { .u = job->matches } };
    for_plane_bands(&job->filled, ISA_PICK(guided_median_rows), &median);
    job->matches = job->filled;
    job->filled = median.result.u;
    if (preset != FLOW_BEST || isnan(*job->filled.origin))
        return;
    fit_disparity_planes((struct plane_fitting){ .pair = pair,
                                                 .guess = &job->filled,
                                                 .doubt = &job->doubt,
                                                 .low = search->low,
                                                 .high = search->low + search->count - 1 });
    plane_replace(&job->filled, smooth_median(plane_source(&job->filled), 1, EDGE_CLAMP));
}

static struct disparity clean(const struct stereo_search *search, const struct flow_level *sharp,
                              int preset)
{
    int width = search->result.width, height = search->result.height;
    struct stereo_cleaning job = { .pair = &search->pair,
                                   .matches = search->result,
                                   .checked = padded_plane_alloc(width, height),
                                   .filled = padded_plane_alloc(width, height) };
    if (preset != FLOW_FAST)
        job.doubt = padded_plane_alloc(width, height);
    for_plane_bands(&job.matches, ISA_PICK(clean_disparity_rows), &job);
    fill_empty_rows(&job.filled);
    if (preset != FLOW_FAST)
        sharpen(&job, search, *sharp, preset);
    padded_plane_free(&job.matches);
    padded_plane_free(&job.doubt);
    return (struct disparity){ job.filled, job.checked, true };
}

static void hide_unknown(const struct disparity *disparity, const struct padded_plane *left,
                         bool sparse)
{
    for (int y = 0; y < left->height; y++) {
        float *values = plane_row(&disparity->values, y),
              *checked = plane_row(&disparity->checked, y);
        for (int x = 0; x < left->width; x++) {
            bool unknown = !disparity->found || isnan(plane_row(left, y)[x]);
            checked[x] = unknown ? NAN : checked[x];
            values[x] = unknown || (sparse && isnan(checked[x])) ? NAN : values[x];
        }
    }
}

static void free_disparity(void *context)
{
    struct disparity *disparity = context;
    padded_plane_free(&disparity->values);
    padded_plane_free(&disparity->checked);
}

struct disparity find_disparity(struct source *left, struct source *right,
                                const struct stereo_settings *settings)
{
    bool in_color = settings->preset != FLOW_FAST &&
                    color_channels(&left->info) == color_channels(&right->info);
    struct flow_frame frames[] = { flow_frame_load(left, in_color, 0),
                                   flow_frame_load(right, in_color, 0) };
    struct stereo_search search = searches[settings->preset];
    if (settings->method == STEREO_BLOCK) {
        search.radius = settings->radius;
        search.paths = search.margin = 0;
    }
    search.pair = pair_in_bytes(
        frames, (bool[]){ left->info.type == SAMPLE_U8, right->info.type == SAMPLE_U8 });
    choose_range(&search, settings, frames);
    look_at_level(&search.pair, frames, 0);
    struct flow_level sharp = search.pair;
    struct padded_plane blurred[2] = { 0 };
    search_through_noise(&search, blurred);
    struct disparity disparity = clean(&search, &sharp, settings->preset);
    disparity.found = left->info.width == 1 || views_agree(&search.pair, &disparity.values);
    if (settings->sparse || settings->wants_mask)
        drop_speckles(&(struct flow_field){ disparity.checked, disparity.checked }, 1.5F, 50);
    if (!disparity.found || settings->sparse || sharp.first[0]->may_be_unknown)
        hide_unknown(&disparity, sharp.first[0], settings->sparse);
    for (int view = 0; view < 2; view++) {
        flow_frame_free(&frames[view]);
        padded_plane_free(&blurred[view]);
    }
    frame_defer(free_disparity, FRAME_COPY(disparity));
    return disparity;
}

void report_unmatched_pairs(long unmatched, long all)
{
    if (unmatched == all)
        fail_no_answer("the views have no detail in common along their rows; are they rectified, "
                       "and in the disparity range?");
    if (unmatched)
        warning("%ld of %ld pairs have no detail in common, so their disparity is unknown",
                unmatched, all);
}

static void mask_band(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++)
        for (int x = 0, width = self->info.width; x < width; x++)
            self->row[y][x] = isnan(((const float *)self->input->row[y])[x]) ? UINT8_MAX : 0;
}

struct source *unconfirmed_mask(const struct disparity *disparity)
{
    struct image_info info =
        picture_info(disparity->values.width, disparity->values.height, 1, UINT8_MAX);
    info.kind = KIND_MASK;
    return source_new(&(struct stage){
        .info = info, .input = plane_source(&disparity->checked), .run = mask_band });
}
