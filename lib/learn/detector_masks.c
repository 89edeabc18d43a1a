#include "learn/detector_masks.h"

#include "base/threads.h"
#include "feature/gray_plane.h"
#include "image/samples.h"
#include "segment/segment.h"

enum { MASK_SIZE = 80, CUT_SIZE = 128, MOST_SAMPLES_ACROSS = 512, COLOR_BINS = 10 };
#define SURROUNDINGS 0.12 /* of a box's side, on each side */
#define LEAST_SPAN 0.8
#define EDGE_COST 45.0F /* the distance, in samples, that a step in colour of 1 counts as */

static struct sample_grid grid_about(struct rect box, double size)
{
    double width = box.width * (1 + 2 * SURROUNDINGS), height = box.height * (1 + 2 * SURROUNDINGS);
    double step = sqrt(width * height) / size;
    int columns = (int)CLAMP(width / step, 8, MOST_SAMPLES_ACROSS);
    int rows = (int)CLAMP(height / step, 8, MOST_SAMPLES_ACROSS);
    return (struct sample_grid){ (float)(box.x - SURROUNDINGS * box.width),
                                 (float)(box.y - SURROUNDINGS * box.height),
                                 (float)(width / columns),
                                 (float)(height / rows),
                                 columns,
                                 rows };
}

struct sample_grid mask_grid(struct rect box)
{
    return grid_about(box, MASK_SIZE);
}

static size_t samples_of(const struct sample_grid *grid)
{
    return (size_t)grid->width * (size_t)grid->height;
}

struct mask_work mask_work_new(const struct view *view, struct rect box)
{
    struct sample_grid grid = mask_grid(box), sampled = view_grid(view, grid);
    struct mask_work work = { { grid, xcalloc(samples_of(&grid), sizeof(float)) },
                              xmalloc(3 * samples_of(&grid) * sizeof(float)) };
    octaves_sample(work.colors, 3, &view->picture->octaves, &sampled);
    return work;
}

/* Bilinear, where (0, 0) is the plane's top-left corner. */
static float plane_at(const float *plane, int width, int height, float x, float y)
{
    return plane_level(&(struct gray_plane){ (float *)plane, width, height, width }, x - 0.5F,
                       y - 0.5F);
}

static void map_cues(float *cues, const struct sample_grid *grid, const struct mask_head *head,
                     const struct view_pyramid *pyramid)
{
    float size = sqrtf((float)samples_of(grid) * grid->step_x * grid->step_y);
    const struct cell_map *map = pyramid_map(pyramid, size / 2);
    size_t channels = map->channels;
    float *row = buffer_alloc(sizeof *row * channels * grid->width);
    for (int y = 0; y < grid->height; y++) {
        struct sample_grid bins = *grid;
        bins.top += (float)y * grid->step_y, bins.height = 1;
        ISA_PICK(cell_kernels)->pool(row, 0, map, &bins);
        for (int x = 0; x < grid->width; x++, cues += channels + 1) {
            memcpy(cues, row + x * channels, channels * sizeof *row);
            cues[channels] = plane_at(head->shape, SHAPE_SIDE, SHAPE_SIDE,
                                      ((float)x + 0.5F) * SHAPE_SIDE / (float)grid->width,
                                      ((float)y + 0.5F) * SHAPE_SIDE / (float)grid->height);
        }
    }
    buffer_free(row);
}

/* Finer in hue than in brightness. The offsets keep grey in the middle of a bin. */
static int color_bin(const float *rgb)
{
    float places[] = { sqrtf(fmaxf((rgb[0] + rgb[1] + rgb[2]) / 3, 0)),
                       0.55F + 1.8F * (rgb[0] - rgb[1]),
                       0.55F + 1.8F * ((rgb[0] + rgb[1]) / 2 - rgb[2]) };
    int bin = 0;
    for (int c = 0; c < 3; c++)
        bin = bin * COLOR_BINS + CLAMP((int)(places[c] * COLOR_BINS), 0, COLOR_BINS - 1);
    return bin;
}

static float chance_of(float odds)
{
    return 1 / (1 + expf(-odds));
}

/* One sweep of a recursive blur, each way along a line, over the cues from 2 on. */
static void spread_line(float *cues, const float *colors, int count, ptrdiff_t step)
{
    float carried[MOST_SAMPLES_ACROSS][2];
    for (ptrdiff_t i = 1; i < count; i++) {
        const float *a = colors + 3 * i * step, *b = a - 3 * step;
        float change = (fabsf(a[0] - b[0]) + fabsf(a[1] - b[1]) + fabsf(a[2] - b[2])) / 3;
        float far = expf(-(1 + EDGE_COST * change) / 10), squared = far * far;
        carried[i][0] = squared * squared, carried[i][1] = far;
    }
    for (int turn = 1; turn >= -1; turn -= 2)
        for (ptrdiff_t i = 1; i < count; i++) {
            ptrdiff_t place = turn > 0 ? i : count - 1 - i;
            float *at = cues + MASK_CUES * place * step;
            const float *from = at - MASK_CUES * step * turn,
                        *weights = carried[place + (turn < 0)];
            for (int k = 2; k < MASK_CUES; k++)
                at[k] += (from[k] - at[k]) * weights[k == MASK_CUES - 1];
        }
}

/* The odds, what the colour alone says, the same blurred, and the chance blurred a little and more.
 */
static void color_cues(float *cues, const struct mask_work *work)
{
    const struct sample_grid *grid = &work->mask.grid;
    float counts[COLOR_BINS * COLOR_BINS * COLOR_BINS][2] = { 0 };
    for (size_t i = 0; i < samples_of(grid); i++) {
        float chance = chance_of(work->mask.odds[i]),
              *count = counts[color_bin(work->colors + 3 * i)];
        count[0] += 1 - chance, count[1] += chance;
        cues[MASK_CUES * i] = work->mask.odds[i];
        cues[MASK_CUES * i + 3] = cues[MASK_CUES * i + 4] = 8 * chance - 4;
    }
    for (int i = 0; i < COUNT(counts); i++)
        counts[i][0] = logf((counts[i][1] + 2) / (counts[i][0] + 2));
    for (size_t i = 0; i < samples_of(grid); i++)
        cues[MASK_CUES * i + 1] = cues[MASK_CUES * i + 2] =
            counts[color_bin(work->colors + 3 * i)][0];
    for (size_t first = 0; first < samples_of(grid); first += grid->width)
        spread_line(cues + MASK_CUES * first, work->colors + 3 * first, grid->width, 1);
    for (size_t x = 0; x < (size_t)grid->width; x++)
        spread_line(cues + MASK_CUES * x, work->colors + 3 * x, grid->height, grid->width);
}

float *mask_cues(const struct mask_work *work, const struct mask_head *head, int pass,
                 const struct view_pyramid *pyramid)
{
    int count = pass ? MASK_CUES : mask_cue_count(pyramid->detector, 0);
    float *cues = buffer_alloc(sizeof *cues * count * samples_of(&work->mask.grid));
    if (pass)
        color_cues(cues, work);
    else
        map_cues(cues, &work->mask.grid, head, pyramid);
    return cues;
}

void mask_pass(const struct mask_work *work, const struct mask_head *head, int pass,
               const struct view_pyramid *pyramid)
{
    const struct linear_model *model = &head->passes[pass];
    float *cues = mask_cues(work, head, pass, pyramid), odds;
    for (size_t i = 0; i < samples_of(&work->mask.grid); i++) {
        linear_scores(&odds, model, cues + i * model->dimensions);
        work->mask.odds[i] = odds > -12 ? MIN(odds, 12) : -12;
    }
    buffer_free(cues);
}

struct prediction {
    struct object_mask *masks;
    const struct view_pyramid *pyramid;
    const struct scored_rect *boxes;
};

static void predict_mask(void *context, int index)
{
    const struct prediction *job = context;
    const struct mask_head *head =
        &job->pyramid->detector->windows.items[job->boxes[index].id].mask;
    if (!head->shape)
        return;
    struct mask_work work = mask_work_new(job->pyramid->view, job->boxes[index].rect);
    for (int pass = 0; pass < MASK_PASSES; pass++)
        mask_pass(&work, head, pass, job->pyramid);
    free(work.colors);
    job->masks[index] = work.mask;
}

void predict_masks(struct object_mask *masks, const struct view_pyramid *pyramid,
                   const struct scored_rect *boxes, size_t count)
{
    parallel_for((int)count, predict_mask, &(struct prediction){ masks, pyramid, boxes });
}

/* The oval in the middle of the grid that has this share of the box's sides, or else one pixel. */
static struct runs central_oval(const struct sample_grid *grid, struct box box, double share)
{
    struct runs oval = { grid->width, grid->height, 0,
                         frame_alloc(grid->height * sizeof(struct run)),
                         frame_alloc((grid->height + 1) * sizeof(size_t)) };
    for (int y = 0; y < grid->height; y++) {
        int from_middle = y - grid->height / 2;
        double off = 2.0 * from_middle / box.height;
        if (fabs(off) <= share) {
            int reach = (int)(sqrt(share * share - off * off) * box.width / 2);
            oval.items[oval.count++] =
                (struct run){ grid->width / 2 - reach, grid->width / 2 + MAX(reach, 1), 1 };
        }
        oval.start[y + 1] = oval.count;
    }
    return oval;
}

/* A detection's box is tight, so its object comes near all four sides. */
static bool spans_box(const struct runs *object, struct box box)
{
    int left = object->width, right = 0, rows = 0;
    for (size_t i = 0; i < object->count; i++) {
        left = MIN(left, object->items[i].begin);
        right = MAX(right, object->items[i].end);
    }
    for (int y = 0; y < object->height; y++)
        rows += object->start[y + 1] > object->start[y];
    return right - left > LEAST_SPAN * box.width && rows > LEAST_SPAN * box.height;
}

/* A cut that loses much of the object is tried again with the middle marked. Even the first marks a
 * pixel, so that finding nothing is no failure. The last resort is the oval that fills the box. */
static struct runs cut_box(const struct octaves *picture, const struct sample_grid *grid,
                           struct box box)
{
    struct image_info info = picture_info(grid->width, grid->height, 3, UINT8_MAX);
    struct image image = frame_image(&info);
    float *levels = frame_buffer(3 * samples_of(grid) * sizeof *levels);
    octaves_sample(levels, 3, picture, grid);
    store_levels(image.pixels, levels, 3 * samples_of(grid), &info);
    for (int attempt = 0; attempt < 2; attempt++) {
        struct runs marker = central_oval(grid, box, 0.5 * attempt);
        struct segment_job job = { SEGMENT_DEFAULTS, .method = SEGMENT_GRAPHCUT,
                                   .picture = source_of_image(&image), .box = box,
                                   .markers = &marker };
        job.sigma = 0;
        struct runs object = runs_of(segment_graphcut(&job), NULL, NULL);
        if (spans_box(&object, box))
            return object;
    }
    return central_oval(grid, box, 1);
}

struct object_mask cut_out_mask(const struct octaves *picture, struct rect box)
{
    struct sample_grid grid = grid_about(box, CUT_SIZE);
    struct object_mask mask = { grid, xmalloc(samples_of(&grid) * sizeof(float)) };
    double margin = SURROUNDINGS / (1 + 2 * SURROUNDINGS);
    int left = MAX((int)(margin * grid.width), 1), top = MAX((int)(margin * grid.height), 1);
    struct frame_memory outer = frame_hand_over();
    struct runs object = cut_box(
        picture, &grid, (struct box){ left, top, grid.width - 2 * left, grid.height - 2 * top });
    for (int y = 0; y < grid.height; y++)
        for (int x = 0; x < grid.width; x++) {
            bool is_marker = x == grid.width / 2 && y == grid.height / 2; /* it may be in a hole */
            mask.odds[(size_t)y * grid.width + x] = run_at(&object, x - is_marker, y) ? 2 : -2;
        }
    frame_free();
    frame_take_over(outer);
    return mask;
}

/* A pixel that several masks claim goes to the likeliest. */
static void label_band(const struct source *self, struct span rows)
{
    const struct detections *found = self->state;
    int width = self->info.width;
    float *claims = scratch_zeros(sizeof *claims * width * (rows.end - rows.begin));
    for (int y = rows.begin; y < rows.end; y++)
        memset(self->row[y], 0, row_bytes(&self->info));
    for (size_t i = 0; i < found->count; i++) {
        const struct scored_rect *box = &found->boxes[i];
        const struct object_mask *mask = &found->masks[box->id];
        const struct sample_grid *grid = &mask->grid;
        int right = MIN((int)(box->rect.x + box->rect.width), width);
        int bottom = MIN((int)(box->rect.y + box->rect.height), rows.end);
        for (int y = MAX((int)box->rect.y, rows.begin); y < bottom; y++)
            for (int x = (int)box->rect.x; x < right; x++) {
                float odds = plane_at(mask->odds, grid->width, grid->height,
                                      ((float)x + 0.5F - grid->left) / grid->step_x,
                                      ((float)y + 0.5F - grid->top) / grid->step_y);
                float *best = &claims[(size_t)(y - rows.begin) * width + x];
                float claim = odds > 0 ? box->score * odds / (odds + 1) : 0;
                if (claim > *best) {
                    *best = claim;
                    put_label(self->row[y], x, (int32_t)i + 1, self->info.type);
                }
            }
    }
}

struct source *instance_labels(const struct detections *found, int width, int height)
{
    return source_new(&(struct stage){ .info = labels_info(width, height, (int64_t)found->count),
                                       .run = label_band,
                                       .state = FRAME_COPY(*found) });
}
