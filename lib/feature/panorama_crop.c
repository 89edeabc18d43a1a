#include "feature/panorama_crop.h"

#include "base/memory.h"
#include "math/matrix3.h"

/* So that a photo keeps its outer pixels, though it was placed a little off the grid. */
#define SLACK 0.05

struct reach {
    const struct placement *photo;
    struct extent extent;
    double to_photo[3][3];
};

/* `columns` has each column's ray, less the `height` that is the row's. */
static void mark_covered(bool *covered, int width, const struct reach *reach,
                         const double (*columns)[3], double height)
{
    double right = reach->photo->width - 1 + SLACK, bottom = reach->photo->height - 1 + SLACK;
    int end = (int)CLAMP(reach->extent.right + 1, 0, width);
    for (int x = (int)CLAMP(reach->extent.left - 1, 0, width); x < end; x++) {
        double v[3];
        apply3x3(v, reach->to_photo, (double[]){ columns[x][0], height, columns[x][2] });
        covered[x] |= v[2] > 0 && fmin(v[0], v[1]) >= -SLACK * v[2] && v[0] <= right * v[2] &&
                      v[1] <= bottom * v[2];
    }
}

/* `runs` counts the covered pixels from row y upwards, and ends in a 0. The stack holds columns of
 * rising runs, each of which gives its widest rectangle when a lower run is met. */
static void try_rectangles(struct extent *best, const int *runs, int width, int y, int *stack)
{
    for (int x = 0, depth = 0; x <= width; stack[depth++] = x++)
        while (depth && runs[stack[depth - 1]] >= runs[x]) {
            int height = runs[stack[--depth]], left = depth ? stack[depth - 1] + 1 : 0;
            if ((double)height * (x - left) >
                (best->right - best->left) * (best->bottom - best->top))
                *best = (struct extent){ left, y + 1 - height, x, y + 1 };
        }
}

void panorama_crop(struct panorama *panorama)
{
    bool is_round = panorama->projection == PROJECTION_CYLINDRICAL;
    int width = panorama->width;
    LIST(struct reach) reaches = { 0 };
    for (int i = 0; i < panorama->count; i++) {
        const struct placement *photo = &panorama->photos[i];
        if (!photo->used)
            continue;
        struct reach *reach = LIST_ADD(reaches);
        *reach = (struct reach){ .photo = photo, .extent = photo_extent(panorama, photo) };
        invert3x3(reach->to_photo, photo->matrix);
    }
    double(*columns)[3] = xcalloc(width, sizeof *columns);
    for (int x = 0; x < width; x++) {
        double angle = is_round ? (x - panorama->center[0]) / panorama->radius : 0;
        columns[x][0] = is_round ? sin(angle) : x;
        columns[x][2] = cos(angle);
    }
    int *runs = xcalloc(width + 1, sizeof *runs), *stack = xcalloc(width + 1, sizeof *stack);
    bool *covered = xcalloc(width, sizeof *covered);
    struct extent best = { 0 };
    for (int y = 0; y < panorama->height; y++) {
        double height = is_round ? (y - panorama->center[1]) / panorama->radius : y;
        memset(covered, false, width);
        for (size_t i = 0; i < reaches.count; i++)
            if (y + 1 >= reaches.items[i].extent.top && y <= reaches.items[i].extent.bottom)
                mark_covered(covered, width, &reaches.items[i], columns, height);
        for (int x = 0; x < width; x++)
            runs[x] = covered[x] ? runs[x] + 1 : 0;
        try_rectangles(&best, runs, width, y, stack);
    }
    free(covered);
    free(stack);
    free(runs);
    free(columns);
    free(reaches.items);
    panorama_reframe(panorama, best);
}
