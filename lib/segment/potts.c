#include "segment/potts.h"

#include "base/threads.h"
#include "solve/max_flow.h"

struct linking {
    const struct features *features;
    const struct potts *potts;
    float falloff, strength;
};

static void link_rows(void *context, size_t top, size_t bottom)
{
    const struct linking *linking = context;
    const struct potts *potts = linking->potts;
    int width = potts->width;
    float *squares = buffer_alloc(width * sizeof *squares);
    for (size_t y = top; y < bottom; y++)
        for (int way = 0; way < potts->neighbors; way += 2) {
            int dx = cut_step_x[way], dy = cut_step_y[way], count = width - abs(dx);
            int16_t *links = memset(potts->links[way / 2] + y * width, 0, width * sizeof *links);
            if (y + dy >= (size_t)potts->height)
                continue;
            ISA_PICK(step_squares)
            (squares, linking->features, y * width + (dx < 0), dy * width + dx, count);
            ISA_PICK(link_run)
            (links + (dx < 0), squares, count, linking->falloff,
             linking->strength * (dx && dy ? (float)M_SQRT1_2 : 1));
        }
    buffer_free(squares);
}

/* The mean squared difference of neighbours, from some of the rows. */
static double usual_step(const struct features *features)
{
    int width = features->width, height = features->height;
    float *squares = frame_buffer(width * sizeof *squares);
    double sum = 0, count = 0;
    for (int y = 0; y < height; y += 2 * (height / 512) + 1)
        for (int down = 0; down <= (y + 1 < height); down++) {
            ISA_PICK(step_squares)
            (squares, features, (size_t)y * width, down ? width : 1, width - !down);
            for (int x = 0; x < width - !down; x++, count++)
                sum += squares[x];
        }
    return fmax(sum / fmax(count, 1), 1e-8);
}

struct potts potts_new(const struct features *features, int neighbors, double smoothness)
{
    size_t pixels = (size_t)features->width * features->height;
    struct potts potts = { .width = features->width,
                           .height = features->height,
                           .neighbors = neighbors,
                           .labels = frame_buffer(pixels * sizeof *potts.labels) };
    for (int i = 0; i < neighbors / 2; i++)
        potts.links[i] = frame_buffer(pixels * sizeof **potts.links);
    /* Four neighbours cross a straight boundary less often than eight. */
    double strength = POTTS_UNIT * smoothness * (neighbors == 4 ? 2 : 1);
    struct linking linking = { features, &potts, (float)(1 / (3 * usual_step(features))),
                               (float)fmin(strength, MAX_LINK_CAPACITY - 1) };
    parallel_ranges(potts.height, job_rows(potts.width), link_rows, &linking);
    return potts;
}

int64_t potts_boundary_cost(const struct potts *potts)
{
    ptrdiff_t pixels = (ptrdiff_t)potts->width * potts->height;
    int64_t cost = 0;
    for (int way = 0; way < potts->neighbors; way += 2) {
        ptrdiff_t step = cut_step_y[way] * potts->width + cut_step_x[way];
        const int16_t *links = potts->links[way / 2];
        for (ptrdiff_t i = 0; i < pixels - step; i++)
            cost += links[i] & -(potts->labels[i] != potts->labels[i + step]);
    }
    return cost;
}

struct move {
    const struct potts *potts;
    int label;
    int32_t *gains;
    ptrdiff_t steps[8];
    struct span *open; /* by row: the pixels that may move lie in here */
    int left, top;
    struct cut_grid grid;
};

/* Links that would leave the picture are 0, so a step may wrap round to another row. */
ALWAYS_INLINE int link_at(const struct move *move, ptrdiff_t at, int way)
{
    at += way & 1 ? move->steps[way] : 0;
    return at < 0 ? 0 : move->potts->links[way / 2][at];
}

/* A pixel that would lose more than all its links can never gain by moving. */
static void close_hopeless(void *context, size_t top, size_t bottom)
{
    const struct move *move = context;
    int width = move->potts->width;
    for (size_t y = top; y < bottom; y++) {
        struct span open = { width, 0 };
        for (int x = 0; x < width; x++) {
            ptrdiff_t at = (ptrdiff_t)y * width + x;
            int32_t best = move->gains[at];
            if (best == KEEPS_LABEL)
                continue;
            for (int way = 0; way < move->potts->neighbors && best <= 0; way++)
                best += link_at(move, at, way);
            if (best <= 0 || move->potts->labels[at] == move->label)
                move->gains[at] = KEEPS_LABEL;
            else
                open = (struct span){ MIN(open.begin, x), x + 1 };
        }
        move->open[y] = open;
    }
}

/* Any flow that fits the links leaves the cut as it is, and the last one leaves little to find. */
ALWAYS_INLINE int earlier_flow(const struct move *move, ptrdiff_t at, int way)
{
    const int16_t(*flows)[4] = (const int16_t(*)[4])move->potts->flows;
    return !flows ? 0 : way & 1 ? -flows[at + move->steps[way]][way / 2] : flows[at][way / 2];
}

static void keep_flows(const struct move *move, int y)
{
    for (int x = move->open[y].begin; x < move->open[y].end; x++) {
        ptrdiff_t at = (ptrdiff_t)y * move->potts->width + x;
        const struct cut_node *node = cut_node(&move->grid, x - move->left, y - move->top);
        for (int way = 0; way < move->potts->neighbors && move->gains[at] != KEEPS_LABEL;
             way += 2) {
            int link = link_at(move, at, way);
            if (link && move->gains[at + move->steps[way]] != KEEPS_LABEL)
                move->potts->flows[at][way / 2] = (int16_t)(link - node->spare[way]);
        }
    }
}

/* The source's side moves. Two open pixels that differ now pay unless both move. */
static void build_node(const struct move *move, struct cut_node *node, ptrdiff_t at)
{
    const uint16_t *labels = move->potts->labels;
    int32_t excess = move->gains[at];
    for (int way = 0; way < move->potts->neighbors; way++) {
        int link = link_at(move, at, way);
        if (!link)
            continue;
        ptrdiff_t other = at + move->steps[way];
        bool differs = labels[other] != labels[at];
        if (move->gains[other] == KEEPS_LABEL) {
            excess += link * (differs - (labels[other] != move->label));
        } else if (!differs || way % 2 == 0) {
            int flow = differs ? 0 : earlier_flow(move, at, way);
            node->spare[way] = (int16_t)(link - flow);
            excess += differs ? link : -flow;
        }
    }
    node->excess = excess;
}

static void build_rows(void *context, size_t top, size_t bottom)
{
    const struct move *move = context;
    for (int y = move->top + (int)top; y < move->top + (int)bottom; y++)
        for (int x = move->open[y].begin; x < move->open[y].end; x++) {
            ptrdiff_t at = (ptrdiff_t)y * move->potts->width + x;
            if (move->gains[at] != KEEPS_LABEL)
                build_node(move, cut_node(&move->grid, x - move->left, y - move->top), at);
        }
}

size_t potts_expand(const struct potts *potts, int label, int32_t *gains)
{
    struct move move = { .potts = potts,
                         .label = label,
                         .gains = gains,
                         .open = xmalloc(potts->height * sizeof *move.open),
                         .left = potts->width,
                         .top = potts->height };
    for (int way = 0; way < 8; way++)
        move.steps[way] = cut_step_y[way] * potts->width + cut_step_x[way];
    parallel_ranges(potts->height, job_rows(potts->width), close_hopeless, &move);
    int right = 0, bottom = 0;
    for (int y = 0; y < potts->height; y++)
        if (move.open[y].end) {
            move.left = MIN(move.left, move.open[y].begin);
            right = MAX(right, move.open[y].end);
            move.top = MIN(move.top, y);
            bottom = y + 1;
        }
    size_t moved = 0;
    if (bottom) {
        move.grid = cut_grid_new(right - move.left, bottom - move.top, potts->neighbors);
        parallel_ranges(move.grid.height, job_rows(move.grid.width), build_rows, &move);
        cut_grid_solve(&move.grid);
    }
    for (int y = move.top; potts->flows && y < bottom; y++)
        keep_flows(&move, y);
    for (int y = move.top; y < bottom; y++)
        for (int x = move.open[y].begin; x < move.open[y].end; x++)
            if (cut_node(&move.grid, x - move.left, y - move.top)->side == CUT_SOURCE) {
                potts->labels[(size_t)y * potts->width + x] = (uint16_t)label;
                moved++;
            }
    cut_grid_free(&move.grid);
    free(move.open);
    return moved;
}
