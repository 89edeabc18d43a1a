#include "recon/relative_blur.h"

#include "filter/resize.h"
#include "filter/smooth.h"

enum { SMALLEST_SIDE = 16 };
#define WINDOW 2.0 /* sigma, in blocks of an octave's pixels */
#define NOISE 1e-7F

static struct image_info data_info(int width, int height, int channels)
{
    struct image_info info = picture_info(width, height, channels, DEPTH_FLOAT);
    info.alpha = false;
    info.kind = KIND_DATA;
    return info;
}

static struct source *combine(band_fn *run, struct source *a, struct source *b)
{
    return source_new(&(struct stage){ .info = data_info(a->info.width, a->info.height, 2),
                                       .inputs = (struct source *[]){ a, b },
                                       .input_count = 2,
                                       .run = run });
}

static struct span block_rows(const struct source *self, int index, struct span rows)
{
    (void)self, (void)index;
    return (struct span){ 2 * rows.begin - 2, 2 * rows.end + 2 };
}

/* The votes of this octave and all coarser ones. */
static struct source *octave_votes(struct source *compared, float area)
{
    const struct blur_kernels *kernels = ISA_PICK(blur_kernels);
    int width = divide_up(compared->info.width, 2), height = divide_up(compared->info.height, 2);
    compared = gaussian_filter(compared, 1, EDGE_MIRROR, DEPTH_FLOAT);
    struct source *products = source_new(&(struct stage){ .info = data_info(width, height, 4),
                                                          .input = compared,
                                                          .needs = block_rows,
                                                          .run = kernels->multiply });
    float state[] = { area, NOISE / area };
    struct source *votes = source_new(
        &(struct stage){ .info = data_info(width, height, 2),
                         .input = gaussian_filter(products, WINDOW, EDGE_MIRROR, DEPTH_FLOAT),
                         .run = kernels->vote,
                         .state = FRAME_COPY(state) });
    if (MIN(width, height) < SMALLEST_SIDE)
        return votes;
    struct source *coarser =
        octave_votes(resize(compared, width, height, FILTER_AREA, true), 4 * area);
    return combine(kernels->add, votes, resize(coarser, width, height, FILTER_BILINEAR, true));
}

struct source *relative_blur(struct source *first, struct source *second)
{
    return octave_votes(combine(ISA_PICK(blur_kernels)->compare, first, second), 1);
}
