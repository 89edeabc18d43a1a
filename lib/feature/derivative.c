#include "feature/derivative_bands.h"

struct source *derive(struct source *picture, enum derivative_op op,
                      const struct derivative *derivative, bool per_channel)
{
    int order = op == DERIVE_LAPLACIAN ? 2 : 1;
    struct derivative_plan plan = { op,
                                    { .count = 2,
                                      .orders = { { order, 0 }, { 0, order } },
                                      .sigma = derivative->sigma,
                                      .edge = derivative->edge,
                                      .per_channel = per_channel } };
    if (op == DERIVE_PARTIAL) {
        plan.terms.count = 1;
        plan.terms.orders[0][0] = derivative->order_x;
        plan.terms.orders[0][1] = derivative->order_y;
    }
    struct stage stage = derivative_stage(picture, &plan.terms, 0);
    if (op == DERIVE_GRADIENT) {
        stage.info.channels = 2;
        stage.info.kind = KIND_FLOW;
    }
    stage.run = ISA_PICK(derivative_band);
    stage.state = FRAME_COPY(plan);
    /* Rows of floats must stay in the cache until they are drawn or written. */
    if (row_bytes(&stage.info) * TILE_HEIGHT > 512 << 10)
        stage.band_rows = TILE_HEIGHT / 2;
    return source_new(&stage);
}
