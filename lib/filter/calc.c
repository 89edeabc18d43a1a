#include "filter/calc_plan.h"

#include "base/fail.h"
#include "base/random.h"
#include "color/convert.h"
#include "image/channels.h"
#include "image/samples.h"
#include "math/formula_bytes.h"

#include <float.h>
#include <math.h>

enum { BLOCK = FORMULA_BLOCK, COST_OF_A_TABLE = 4 };

/* One band's working memory. Each block of floats belongs to the same run of pixels. */
struct workspace {
    const struct source *self;
    const struct calc_plan *plan;
    struct formula_machine machine;
    float **planes; /* by image: a block for each channel, or NULL if none is needed */
    float *own;     /* a block for each variable */
    float *outputs; /* a block for each channel of the output */
    const float **results;
    int x, y;
    size_t count;
};

static float *blocks_alloc(size_t count)
{
    return scratch_zeros(count * BLOCK * sizeof(float));
}

static void fill(float *block, float value)
{
    for (int i = 0; i < BLOCK; i++)
        block[i] = value;
}

static void prepare_variable(struct workspace *work, int variable)
{
    const struct calc_job *job = &work->plan->job;
    const struct binding *binding = &work->plan->bindings[variable];
    enum meaning meaning = binding->meaning;
    float *own = work->own + variable * BLOCK;
    formula_bind(&work->machine, variable, own);
    if (meaning < MEANS_EACH_COLOR) {
        fill(own, (float)(meaning == MEANS_WIDTH    ? job->width
                          : meaning == MEANS_HEIGHT ? job->height
                          : meaning == MEANS_FRAME  ? job->frame
                                                    : 0));
        return;
    }
    const struct image_info *info = &work->self->inputs[binding->image]->info;
    if (meaning == MEANS_MAXVAL || (meaning == MEANS_ALPHA && !info->alpha)) {
        fill(own, meaning == MEANS_ALPHA ? 1 : (float)info->maxval);
        return;
    }
    if (!work->planes[binding->image])
        work->planes[binding->image] = blocks_alloc(info->channels);
    int channel = meaning == MEANS_ALPHA ? info->channels - 1 : binding->channel;
    if (meaning != MEANS_LUMA || color_channels(info) == 1)
        formula_bind(&work->machine, variable, work->planes[binding->image] + channel * BLOCK);
}

static struct workspace workspace_new(const struct source *self)
{
    const struct calc_plan *plan = self->state;
    const struct formula *formula = plan->job.formula;
    struct workspace work = { .self = self,
                              .plan = plan,
                              .machine = formula_machine_new(formula),
                              .planes = scratch_zeros((self->input_count + 1) * sizeof(float *)),
                              .own = blocks_alloc(formula->variables.count),
                              .outputs = blocks_alloc(self->info.channels),
                              .results = scratch_alloc(self->info.channels * sizeof(float *)) };
    work.machine.tolerant = plan->tolerant;
    for (int i = 0; i < (int)formula->variables.count; i++)
        prepare_variable(&work, i);
    return work;
}

/* About green, so that a grey pixel's luma is exactly its level. */
static void find_luma(float *restrict luma, const float *planes, int colors)
{
    const float *red = planes, *green = planes + BLOCK, *blue = planes + 2 * BLOCK;
    for (int i = 0; colors == 3 && i < BLOCK; i++)
        luma[i] = green[i] + LUMA_RED * (red[i] - green[i]) + LUMA_BLUE * (blue[i] - green[i]);
    for (int c = 0; colors != 3 && c < colors; c++)
        for (int i = 0; i < BLOCK; i++)
            luma[i] = (c ? luma[i] : 0) + planes[c * BLOCK + i] / (float)colors;
}

static void update_variable(struct workspace *work, int variable, int pass)
{
    const struct calc_job *job = &work->plan->job;
    const struct binding *binding = &work->plan->bindings[variable];
    float *own = work->own + variable * BLOCK, *planes = work->planes[binding->image];
    int colors = planes ? color_channels(&work->self->inputs[binding->image]->info) : 1;
    if (binding->meaning == MEANS_EACH_COLOR && colors > pass)
        formula_bind(&work->machine, variable, planes + pass * BLOCK);
    if (binding->meaning == MEANS_CHANNEL)
        fill(own, (float)pass);
    if (pass > 0)
        return;
    if (binding->meaning == MEANS_LUMA && colors > 1)
        find_luma(own, planes, colors);
    if (binding->meaning == MEANS_Y && work->x == 0)
        fill(own, (float)work->y);
    for (int i = 0, x = work->x; binding->meaning == MEANS_X && i < BLOCK; i++)
        own[i] = (float)(x + i);
    for (int i = 0; binding->meaning == MEANS_RANDOM && i < BLOCK; i += RANDOM_RUN) {
        uint64_t key = random_key(random_key(job->seed, job->frame), work->y);
        ISA_PICK(random_unit_run)(own + i, key, (work->x + i) / RANDOM_RUN);
    }
}

/* From the planes to the results. */
static void evaluate(struct workspace *work)
{
    const struct calc_plan *plan = work->plan;
    const struct formula *formula = plan->job.formula;
    int passes = plan->flat ? 1 : plan->passes;
    for (int pass = 0; pass < passes; pass++) {
        for (int i = 0; i < (int)formula->variables.count; i++)
            update_variable(work, i, pass);
        formula_run(&work->machine, work->count);
        int channel = pass;
        for (int i = 0; i < (int)formula->results.count; channel += plan->result_channels[i++]) {
            if (pass >= plan->result_channels[i])
                continue;
            work->results[channel] = formula_result(&work->machine, i);
            if (pass < passes - 1)
                work->results[channel] = memcpy(work->outputs + channel * BLOCK,
                                                work->results[channel], BLOCK * sizeof(float));
        }
    }
    if (plan->alpha_from >= 0) {
        int alpha = work->self->inputs[plan->alpha_from]->info.channels - 1;
        work->results[work->self->info.channels - 1] =
            work->planes[plan->alpha_from] + alpha * BLOCK;
    }
}

static bool fits(const float *values, size_t count, const struct image_info *info)
{
    return info->type == SAMPLE_FLOAT || info->kind == KIND_MASK ||
           fits_samples(values, count, unit_of(info), info->maxval);
}

/* Once clipping has been reported, nothing more is checked. */
static atomic_bool has_warned;

static void warn_of_loss(const float *values, size_t count, const struct image_info *info)
{
    if (info->kind == KIND_LABELS)
        fail("the labels do not fit 0 to %d; give a greater --depth", info->maxval);
    if (!atomic_exchange(&has_warned, true))
        warn_if_clipped(values, count, info->maxval);
}

static bool is_checked(const struct image_info *info)
{
    return !has_warned || info->kind == KIND_LABELS;
}

static void store_results(const struct workspace *work, void *out, int channels)
{
    const struct image_info *info = &work->self->info;
    channel_runs()->join(out, work->results, work->count, channels, info->type, unit_of(info),
                         info->maxval);
    if (info->type == SAMPLE_FLOAT)
        samples()->mark_unknown(out, out, work->count * channels, FLT_MAX, NAN);
}

static void calculate_row(struct workspace *work, int y)
{
    const struct source *self = work->self;
    const struct image_info *to = &self->info;
    bool flat = work->plan->flat;
    int width = flat ? (int)row_samples(to) : to->width, channels = flat ? 1 : to->channels;
    for (work->y = y, work->x = 0; work->x < width; work->x += BLOCK) {
        work->count = MIN(width - work->x, BLOCK);
        for (int i = 0; i < self->input_count; i++) {
            const struct image_info *from = &self->inputs[i]->info;
            int step = flat ? 1 : from->channels;
            if (work->planes[i])
                channel_runs()->split(work->planes[i], BLOCK,
                                      self->inputs[i]->row[y] +
                                          sample_bytes(from->type) * step * work->x,
                                      work->count, step, from->type, unit_of(from));
        }
        evaluate(work);
        for (int c = 0; c < channels && is_checked(to); c++)
            if (!fits(work->results[c], work->count, to))
                warn_of_loss(work->results[c], work->count, to);
        store_results(work, self->row[y] + sample_bytes(to->type) * channels * work->x, channels);
    }
}

ALWAYS_INLINE void look_up(uint8_t *restrict out, const void *in, size_t count,
                           const uint8_t *table, enum sample_type from, enum sample_type to)
{
    size_t size = sample_bytes(to);
    UNROLLED_FOR (size_t i = 0; i < count; i++) {
        size_t sample = from == SAMPLE_U8 ? ((const uint8_t *)in)[i] : ((const uint16_t *)in)[i];
        memcpy(out + i * size, table + sample * size, size);
    }
}

static void calculate_band(const struct source *self, struct span rows)
{
    const struct calc_plan *plan = self->state;
    const struct image_info *to = &self->info;
    struct workspace work = workspace_new(self);
    for (int y = rows.begin; y < rows.end; y++) {
        /* Only the formula itself can tell whether the samples that clip are in the image. */
        if (!plan->table || (plan->table_clips && is_checked(to)))
            calculate_row(&work, y);
        else if (self->input->info.type == SAMPLE_U8)
            FOR_SAMPLE_TYPE(to->type, look_up, self->row[y], self->input->row[y], row_samples(to),
                            plan->table, SAMPLE_U8);
        else
            FOR_SAMPLE_TYPE(to->type, look_up, self->row[y], self->input->row[y], row_samples(to),
                            plan->table, SAMPLE_U16);
    }
    formula_machine_free(&work.machine);
}

static void calculate_bytes(const struct source *self, struct span rows)
{
    const struct calc_plan *plan = self->state;
    const struct formula *formula = plan->job.formula;
    const uint8_t **in = scratch_alloc(formula->variables.count * sizeof *in);
    int16_t *blocks = scratch_zeros(formula->nodes.count * BLOCK * sizeof *blocks);
    bool fitted = true;
    for (int y = rows.begin; y < rows.end; y++) {
        for (size_t i = 0; i < formula->variables.count; i++)
            in[i] = self->inputs[plan->bindings[i].image]->row[y];
        fitted &=
            ISA_PICK(formula_on_bytes)(self->row[y], in, row_samples(&self->info), formula, blocks);
    }
    if (!fitted && is_checked(&self->info))
        calculate_band(self, rows); /* which tells of the loss */
}

static bool has_byte_levels(const struct image_info *info)
{
    return unit_of(info) == UINT8_MAX && info->kind != KIND_RADIANCE;
}

static bool can_stay_in_bytes(const struct calc_plan *plan, const struct image_info *out)
{
    const struct formula *formula = plan->job.formula;
    bool can = plan->flat && has_byte_levels(out) && formula->variables.count;
    for (size_t i = 0; i < formula->variables.count; i++)
        can = can && plan->bindings[i].meaning == MEANS_EACH_COLOR &&
              has_byte_levels(&plan->job.images[plan->bindings[i].image]->info);
    return can && formula_suits_bytes(formula);
}

static bool is_worth_a_table(const struct source *self)
{
    const struct calc_plan *plan = self->state;
    const struct formula *formula = plan->job.formula;
    bool worth = plan->flat && self->input_count == 1 && self->input->info.type != SAMPLE_FLOAT &&
                 formula_cost(formula) > COST_OF_A_TABLE &&
                 row_samples(&self->info) * self->info.height > 4U * self->input->info.maxval;
    bool reads_image = false;
    for (size_t i = 0; i < formula->variables.count; i++) {
        worth &= plan->bindings[i].meaning != MEANS_Y;
        reads_image |= plan->bindings[i].meaning == MEANS_EACH_COLOR;
    }
    return worth && reads_image;
}

static void tabulate(struct source *self)
{
    struct calc_plan *plan = self->state;
    const struct image_info *from = &self->input->info;
    size_t size = sample_bytes(self->info.type);
    uint8_t *table = frame_alloc((from->maxval + 1) * size);
    struct workspace work = workspace_new(self);
    for (int first = 0; first <= from->maxval; first += BLOCK) {
        work.count = MIN(from->maxval + 1 - first, BLOCK);
        for (int i = 0; i < BLOCK; i++)
            work.planes[0][i] = (float)(first + i) / (float)unit_of(from);
        evaluate(&work);
        plan->table_clips |= !fits(work.results[0], work.count, &self->info);
        store_results(&work, table + first * size, 1);
    }
    formula_machine_free(&work.machine);
    plan->table = table;
}

struct source *calc(const struct calc_job *job)
{
    struct calc_plan *plan = frame_alloc(sizeof *plan);
    struct image_info info = calc_make_plan(plan, job);
    /* Light gets its curve on the way to integers, as it does in any other tool. */
    int depth = image_depth(&info);
    bool in_bytes = can_stay_in_bytes(plan, &info);
    struct source *result = source_new(
        &(struct stage){ .info = info.kind == KIND_RADIANCE ? with_depth(info, DEPTH_FLOAT) : info,
                         .inputs = job->images,
                         .input_count = job->image_count,
                         .run = in_bytes ? calculate_bytes : calculate_band,
                         .state = plan });
    if (!in_bytes && is_worth_a_table(result))
        tabulate(result);
    return convert_depth(result, depth);
}
