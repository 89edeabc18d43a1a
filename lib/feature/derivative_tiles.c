#include "feature/derivative_tiles.h"

#include "feature/gray.h"
#include "filter/signed_mixing.h"

static const double WIDEST_IN_TILE = 7;

static const float *half_weights(const struct derivative_terms *terms, int order)
{
    const double *weights = derivative_weights(terms->sigma, order, terms->radius);
    float *half = frame_alloc(((size_t)terms->radius + 1) * sizeof *half);
    for (int i = 0; i <= terms->radius; i++)
        half[i] = (float)weights[terms->radius + i];
    return half;
}

struct stage derivative_stage(struct source *picture, struct derivative_terms *terms, int overlap)
{
    struct stage stage = { .info = gray_info(picture), .band_rows = TILE_HEIGHT };
    terms->per_channel &= picture->info.channels > 1;
    terms->in_tile =
        picture->info.type != SAMPLE_FLOAT && !terms->per_channel && terms->sigma < WIDEST_IN_TILE;
    if (terms->in_tile) {
        int order = 0;
        for (int t = 0; t < terms->count; t++)
            order = MAX(order, MAX(terms->orders[t][0], terms->orders[t][1]));
        terms->radius = terms->radius ? terms->radius : derivative_radius(terms->sigma, order);
        for (int t = 0; t < terms->count; t++)
            for (int axis = 0; axis < 2; axis++)
                terms->weights[t][axis] = half_weights(terms, terms->orders[t][axis]);
        stage.input = picture;
        stage.margin = terms->radius + overlap;
        return stage;
    }
    struct source *in = terms->per_channel ? picture : one_channel(picture);
    struct source **inputs = frame_alloc(MAX_TERMS * sizeof(struct source *));
    for (int t = 0; t < terms->count; t++) {
        struct derivative term = { terms->orders[t][0], terms->orders[t][1], terms->sigma,
                                   terms->edge, terms->radius };
        inputs[t] = mix_signed(in, 0, DEPTH_FLOAT, gaussian_derivative, &term);
    }
    stage.info.channels = in->info.channels;
    stage.info.alpha = in->info.alpha;
    stage.inputs = inputs;
    stage.input_count = terms->count;
    stage.margin = overlap;
    return stage;
}

struct derivative_tile derivative_tile_new(const struct source *self,
                                           const struct derivative_terms *terms)
{
    int channels = terms->in_tile ? 1 : self->input->info.channels;
    int border = terms->in_tile ? 2 * terms->radius : 0, width = divide_up(TILE_WIDTH, channels);
    size_t stride = round_up((width + 2) * channels + border, 4 * MAX_LANES) + MAX_LANES;
    size_t rows = TILE_HEIGHT + 2, row_size = stride * sizeof(float);
    struct derivative_tile tile = { .stride = stride, .width = width };
    for (int t = 0; t < terms->count; t++)
        tile.planes[t] = scratch_alloc(rows * row_size);
    if (terms->in_tile) {
        tile.gray = scratch_alloc((rows + border) * row_size);
        tile.columns = scratch_zeros(((size_t)MAX_TERMS + 1) * row_size);
    }
    return tile;
}
