#include "learn/detector_views.h"

#include "base/threads.h"
#include "segment/proposals.h"

enum { TILE_SIDE = 1280, PROPOSAL_SIDE = 1024 };
#define MOST_OVERHANG 1.3 /* an object's side over the picture's */
#define SIZE_SLACK 1.25F

static void add_proposals(struct searched_picture *picture)
{
    const struct octaves *octaves = &picture->octaves;
    const struct image *image = octaves->level, *last = image + octaves->count - 1;
    double unit = octaves->first_step;
    for (; image < last && MAX(image->info.width, image->info.height) > PROPOSAL_SIDE; image++)
        unit *= 2;
    struct frame_memory outer = frame_hand_over();
    struct proposals proposals = propose_regions(source_of_image(image), DEFAULT_PROPOSALS);
    for (int i = 0; i < proposals.count; i++) {
        struct rect box = proposals.boxes[i].rect;
        *LIST_ADD(picture->proposals) =
            (struct rect){ box.x * unit, box.y * unit, box.width * unit, box.height * unit };
    }
    frame_free();
    frame_take_over(outer);
}

struct searched_picture searched_picture_of(const struct detector *detector, struct source *source)
{
    struct searched_picture picture = { .smallest = detector->smallest };
    float side = sqrtf((float)source->info.width * (float)source->info.height);
    if (!detector->smallest_is_fixed) /* the pictures that it learnt from may have been larger */
        picture.smallest = fminf(picture.smallest, fmaxf(sampled_size(detector), side / 10));
    picture.octaves = octaves_of(source, picture.smallest / sampled_size(detector));
    if (detector->backbone.net)
        add_proposals(&picture);
    return picture;
}

void searched_picture_free(struct searched_picture *picture)
{
    octaves_free(&picture->octaves);
    free(picture->proposals.items);
}

static bool any_window_fits(const struct detector *detector, const struct octaves *picture,
                            float size)
{
    double cell = size / detector->window_cells / MOST_OVERHANG;
    for (size_t i = 0; i < detector->windows.count; i++)
        if (detector->windows.items[i].width * cell <= picture->width &&
            detector->windows.items[i].height * cell <= picture->height)
            return true;
    return false;
}

/* Tiles overlap by enough to hold objects of up to twice the smallest size. */
static void add_tiles(struct views *views, const struct detector *detector, struct view view)
{
    int width = view.picture->octaves.width, height = view.picture->octaves.height, longest = 0;
    for (size_t i = 0; i < detector->windows.count; i++) {
        const struct object_window *window = &detector->windows.items[i];
        longest = MAX(longest, MAX(window->columns, window->rows));
    }
    double margin = (longest + 2) * (double)view.smallest / detector->window_cells;
    double side = TILE_SIDE * (double)view.smallest / sampled_size(detector);
    side = fmax(side - 2 * margin, side / 2);
    int columns = (int)ceil(width / side), rows = (int)ceil(height / side);
    double across = (double)width / columns, down = (double)height / rows;
    view.largest = 2 * view.smallest;
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < columns; x++) {
            view.core = (struct rect){ x * across, y * down, across, down };
            view.region = rect_clipped((struct rect){ view.core.x - margin, view.core.y - margin,
                                                      across + 2 * margin, down + 2 * margin },
                                       width, height);
            *LIST_ADD(views->all) = view;
        }
}

void add_views(struct views *views, const struct detector *detector,
               const struct searched_picture *picture)
{
    struct rect whole = { 0, 0, picture->octaves.width, picture->octaves.height };
    struct view view = { picture,          whole, whole, picture->smallest, INFINITY, false,
                         { .channels = 0 } };
    for (; any_window_fits(detector, &picture->octaves, view.smallest); view.smallest *= 2) {
        if (rect_size(whole) * sampled_size(detector) / view.smallest <= TILE_SIDE) {
            *LIST_ADD(views->all) = view;
            return;
        }
        add_tiles(views, detector, view);
    }
}

bool view_answers_for(const struct view *view, struct rect box)
{
    box = rect_clipped(box, view->picture->octaves.width, view->picture->octaves.height);
    struct rect core = view->core;
    /* Two tiles may place one object a little differently, and it must not fall between them. */
    double x = box.x + box.width / 2, y = box.y + box.height / 2, slack = view->smallest / 4;
    return rect_size(box) >= view->smallest / (SIZE_SLACK * SIZE_SLACK) &&
           rect_size(box) < view->largest * SIZE_SLACK && x >= core.x - slack &&
           x < core.x + core.width + slack && y >= core.y - slack &&
           y < core.y + core.height + slack;
}

struct rect view_rect(const struct view *view, struct rect rect)
{
    if (view->mirrored)
        rect.x = view->picture->octaves.width - rect.x - rect.width;
    return rect;
}

struct sample_grid view_grid(const struct view *view, struct sample_grid grid)
{
    if (view->mirrored) {
        grid.left = (float)view->picture->octaves.width - grid.left;
        grid.step_x = -grid.step_x;
    }
    return grid;
}

static float level_size(const struct view_pyramid *pyramid, int level)
{
    return pyramid->view->smallest * exp2f((float)level * level_step(pyramid->detector));
}

static void make_level(void *context, int level)
{
    const struct view_pyramid *pyramid = context;
    const struct view *view = pyramid->view;
    struct rect region = view->region;
    float cell = level_size(pyramid, level) / pyramid->detector->window_cells;
    int width = MAX((int)lround(region.width / cell), 1);
    int height = MAX((int)lround(region.height / cell), 1);
    struct sample_grid grid = { (float)(region.x + region.width / 2) - cell * (float)width / 2,
                                (float)(region.y + region.height / 2) - cell * (float)height / 2,
                                cell,
                                cell,
                                width,
                                height };
    struct cell_map map = pyramid->levels[level] = cell_map_new(grid, pyramid->detector->channels);
    if (view->base.values) {
        ISA_PICK(cell_kernels)
            ->pool(map_cell(&map, 0, 0), map_cell(&map, 0, 1) - map_cell(&map, 0, 0), &view->base,
                   &grid);
        return;
    }
    grid.step_x = grid.step_y = cell / GRADIENT_CELL;
    grid.width *= GRADIENT_CELL, grid.height *= GRADIENT_CELL;
    grid = view_grid(view, grid);
    ISA_PICK(cell_kernels)->gradients(&map, &view->picture->octaves, &grid);
}

struct view_pyramid view_pyramid_of(const struct detector *detector, const struct view *view)
{
    struct view_pyramid pyramid = { .detector = detector, .view = view, .count = 1 };
    while (level_size(&pyramid, pyramid.count) < view->largest * 1.01F &&
           any_window_fits(detector, &view->picture->octaves, level_size(&pyramid, pyramid.count)))
        pyramid.count++;
    pyramid.levels = xcalloc(pyramid.count, sizeof *pyramid.levels);
    parallel_for(pyramid.count, make_level, &pyramid);
    return pyramid;
}

void view_pyramid_free(struct view_pyramid *pyramid)
{
    for (int i = 0; i < pyramid->count; i++)
        buffer_free(pyramid->levels[i].values);
    free(pyramid->levels);
}

const struct cell_map *pyramid_map(const struct view_pyramid *pyramid, float size)
{
    if (pyramid->view->base.values)
        return &pyramid->view->base;
    float level = log2f(size / pyramid->view->smallest) / level_step(pyramid->detector);
    return &pyramid->levels[(int)fminf(fmaxf(level + 0.5F, 0), (float)pyramid->count - 1)];
}

void describe_box(float *out, const struct view_pyramid *pyramid,
                  const struct object_window *window, struct rect box)
{
    double across = box.width / window->width, down = box.height / window->height;
    struct sample_grid bins = { (float)(box.x + (box.width - across * window->columns) / 2),
                                (float)(box.y + (box.height - down * window->rows) / 2),
                                (float)across,
                                (float)down,
                                window->columns,
                                window->rows };
    const struct cell_map *map = pyramid_map(pyramid, rect_size(box));
    ISA_PICK(cell_kernels)->pool(out, (size_t)window->columns * map->channels, map, &bins);
}
