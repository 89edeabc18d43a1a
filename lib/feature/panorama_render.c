/* Photos are laid out twice: small, to plan gains and seams, and then at full size in bands. */
#include "feature/panorama.h"
#include "feature/seams.h"

#include "base/fail.h"
#include "color/convert.h"
#include "color/srgb.h"
#include "filter/resize.h"
#include "filter/warp.h"
#include "image/samples.h"
#include "math/matrix3.h"

enum { CELLS_IN_PHOTO = 25000, MOST_CELLS = 1 << 24 };

struct job {
    const struct panorama *panorama;
    struct image_info info;
    struct blend blend;
};

/* Pixel x of a layer shows the ray at the angle first[0] + x step, and likewise for its height. */
struct unrolling {
    double to_photo[3][3], first[2], step;
};

static void cylinder_flow(const struct source *self, struct span rows)
{
    const struct unrolling *map = self->state;
    int width = self->info.width;
    double(*rays)[3] = scratch_alloc(width * sizeof *rays);
    for (int x = 0; x < width; x++) {
        double angle = map->first[0] + x * map->step;
        apply3x3(rays[x], map->to_photo, (double[]){ sin(angle), 0, cos(angle) });
    }
    for (int y = rows.begin; y < rows.end; y++) {
        float *flow = (float *)self->row[y];
        double drop[3];
        apply3x3(drop, map->to_photo, (double[]){ 0, map->first[1] + y * map->step, 0 });
        for (int x = 0; x < width; x++) {
            double depth = rays[x][2] + drop[2], inverse = depth > 0.05 ? 1 / depth : NAN;
            *flow++ = (float)((rays[x][0] + drop[0]) * inverse - x);
            *flow++ = (float)((rays[x][1] + drop[1]) * inverse - y);
        }
    }
}

/* A photo, at any size, as RGBA on a box of cells that are `cell` pixels a side. */
static struct source *lay_out(const struct job *job, const struct placement *photo,
                              struct source *picture, struct cell_box box, int cell)
{
    const struct panorama *panorama = job->panorama;
    double enlarge[3][3];
    scaling_matrix(enlarge, (double)photo->width / picture->info.width,
                   (double)photo->height / picture->info.height);
    double x = (box.x + 0.5) * cell - 0.5, y = (box.y + 0.5) * cell - 0.5, forward[3][3];
    struct warp_options options = { .width = box.width,
                                    .height = box.height,
                                    .filter = cell > 1 ? FILTER_BILINEAR : FILTER_CATMULL_ROM,
                                    .stored = !job->blend.encodes,
                                    .edge = EDGE_ZERO,
                                    .background = (double[4]){ 0 } };
    picture = convert_channels(convert_depth(picture, image_depth(&job->info)), 3, true);
    if (panorama->projection == PROJECTION_PLANAR) {
        chain3x3(forward, (double[3][3]){ { 1, 0, -x }, { 0, 1, -y }, { 0, 0, cell } },
                 photo->matrix, enlarge);
        return warp_homography(picture, forward, &options);
    }
    struct unrolling map = { .first = { (x - panorama->center[0]) / panorama->radius,
                                        (y - panorama->center[1]) / panorama->radius },
                             .step = cell / panorama->radius };
    multiply3x3(forward, photo->matrix, enlarge);
    invert3x3(map.to_photo, forward);
    struct stage flow = { .info = picture_info(box.width, box.height, 2, DEPTH_FLOAT),
                          .run = cylinder_flow,
                          .state = FRAME_COPY(map) };
    flow.info.alpha = false;
    flow.info.kind = KIND_FLOW;
    return warp_by_flow(picture, source_new(&flow), &options);
}

static struct cell_box box_of(const struct job *job, const struct placement *photo)
{
    struct extent extent = photo_extent(job->panorama, photo);
    const struct cell_box *grid = &job->blend.sketches.grid;
    double cell = job->blend.cell, right = grid->x + grid->width, bottom = grid->y + grid->height;
    int x = (int)CLAMP(extent.left / cell - 3, grid->x, right - 1);
    int y = (int)CLAMP(extent.top / cell - 3, grid->y, bottom - 1);
    return (struct cell_box){ x, y, (int)CLAMP(extent.right / cell + 3, x + 1, right) - x,
                              (int)CLAMP(extent.bottom / cell + 3, y + 1, bottom) - y };
}

static void sketch_band(const struct source *self, struct span rows)
{
    const struct blend *blend = self->state;
    const struct sketch *sketch = &blend->sketches.items[blend->sketches.count];
    const struct image_info *info = &self->input->info;
    for (int y = rows.begin; y < rows.end; y++) {
        float(*colors)[4] = sketch->colors + (size_t)y * info->width;
        if (blend->light)
            srgb_load_light(*colors, self->input->row[y], info->width, info, blend->light);
        else
            load_levels(*colors, self->input->row[y], row_samples(info), info);
        for (int x = 0; x < info->width; x++) {
            if (isnan(colors[x][0] + colors[x][1] + colors[x][2] + colors[x][3]))
                memset(colors[x], 0, sizeof *colors);
            for (int c = 0; c < 3; c++)
                sketch->controls[(size_t)y * info->width + x][c] = 1;
        }
    }
}

static void add_sketch(struct job *job, const struct placement *photo, const struct image *image)
{
    struct sketches *sketches = &job->blend.sketches;
    struct cell_box box = box_of(job, photo);
    size_t bytes = (size_t)box.width * box.height * sizeof(float[4]);
    sketches->items[sketches->count] =
        (struct sketch){ .box = box, .colors = frame_alloc(bytes), .controls = frame_alloc(bytes) };
    struct source *small = resize(source_of_image(image), divide_up(photo->width, job->blend.cell),
                                  divide_up(photo->height, job->blend.cell), FILTER_AREA, true);
    source_scan((struct stage){ .input = lay_out(job, photo, small, box, job->blend.cell),
                                .run = sketch_band,
                                .state = &job->blend });
    sketches->count++;
}

/* Deep and colourful enough for every photo. */
static struct image_info common_info(const struct panorama *panorama, const struct image *photos,
                                     const double *background)
{
    int colors =
        background && (background[0] != background[1] || background[0] != background[2]) ? 3 : 1;
    bool alpha = background && background[3] < 1;
    const struct image_info *deepest = &photos[0].info;
    for (int i = 0; i < panorama->count; i++) {
        const struct image_info *info = &photos[i].info;
        if (info->kind == KIND_LABELS || (color_channels(info) != 1 && color_channels(info) != 3))
            fail_at(image_name(info), 0, "only grey and colour pictures can be blended");
        colors = MAX(colors, color_channels(info));
        alpha |= info->alpha;
        if (info->type > deepest->type ||
            (info->type == deepest->type && info->maxval > deepest->maxval))
            deepest = info;
    }
    struct image_info info = picture_info(
        panorama->width, panorama->height, colors + alpha,
        deepest->maxval == 1 && deepest->type != SAMPLE_FLOAT ? UINT8_MAX : image_depth(deepest));
    if (deepest->kind == KIND_RADIANCE || deepest->kind == KIND_DATA)
        info.kind = deepest->kind;
    return info;
}

static void set_levels(struct blend *blend, const struct image_info *info,
                       const struct blend_settings *settings)
{
    bool floats = info->type == SAMPLE_FLOAT;
    blend->encodes = is_srgb_picture(info) && !settings->stored;
    blend->sketches.white = floats ? INFINITY : 1;
    if (blend->encodes) {
        blend->light = srgb_light_table(info->maxval);
    } else if (!floats) {
        float *levels = frame_alloc((info->maxval + 1) * sizeof *levels);
        for (int i = 0; i <= info->maxval; i++)
            levels[i] = (float)i / (float)info->maxval;
        blend->light = levels;
    }
    bool unknown = floats && !info->alpha && info->kind != KIND_RADIANCE;
    for (int c = 0; c < 3; c++) {
        float level = settings->background ? (float)settings->background[c] : unknown ? NAN : 0;
        blend->background[c] =
            blend->encodes || info->kind == KIND_RADIANCE ? srgb_decode(level) : level;
    }
    blend->background[3] =
        settings->background ? (float)settings->background[3] : (float)!info->alpha;
}

static void set_grid(struct blend *blend, const struct panorama *panorama)
{
    double pixels = 0;
    for (int i = 0; i < panorama->count; i++)
        pixels += (double)panorama->photos[i].width * panorama->photos[i].height / panorama->count;
    double area =
        fmax(pixels / CELLS_IN_PHOTO, (double)panorama->width * panorama->height / MOST_CELLS);
    blend->cell = MAX((int)lrint(sqrt(area)), 2);
    blend->sketches.grid = (struct cell_box){ 0, 0, divide_up(panorama->width, blend->cell),
                                              divide_up(panorama->height, blend->cell) };
    blend->sketches.items = frame_alloc(panorama->count * sizeof(struct sketch));
}

static struct span layer_rows(const struct source *self, int index, struct span rows)
{
    const struct blend *blend = self->state;
    struct cell_box box = shown_pixels(&blend->sketches.items[index], blend->cell, self->info.width,
                                       self->info.height);
    return (struct span){ CLAMP(rows.begin - box.y, 0, box.height),
                          CLAMP(rows.end - box.y, 0, box.height) };
}

struct source *panorama_render(const struct panorama *panorama, const struct image *photos,
                               const struct blend_settings *settings)
{
    struct job job = { panorama,
                       common_info(panorama, photos, settings->background),
                       { .cell = 0 } };
    struct sketches *sketches = &job.blend.sketches;
    check_image_size("the panorama", job.info.width, job.info.height, 4);
    set_levels(&job.blend, &job.info, settings);
    set_grid(&job.blend, panorama);
    for (int i = 0; i < panorama->count; i++)
        if (panorama->photos[i].used)
            add_sketch(&job, &panorama->photos[i], &photos[i]);
    if (!settings->keep_exposure)
        match_exposures(sketches);
    lay_seams(sketches);
    struct source **layers = frame_alloc(sketches->count * sizeof *layers);
    for (int i = 0, k = 0; i < panorama->count; i++) {
        if (!panorama->photos[i].used)
            continue;
        struct cell_box box =
            shown_pixels(&sketches->items[k], job.blend.cell, job.info.width, job.info.height);
        layers[k++] = lay_out(&job, &panorama->photos[i], source_of_image(&photos[i]), box, 1);
    }
    return source_new(&(struct stage){ .info = job.info,
                                       .inputs = layers,
                                       .input_count = sketches->count,
                                       .run = ISA_PICK(blend_band),
                                       .needs = layer_rows,
                                       .state = FRAME_COPY(job.blend),
                                       .band_rows = 64,
                                       .costly = true });
}
