#include "feature/ransac.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/threads.h"
#include "math/least_squares.h"
#include "math/matrix3.h"

enum { CHUNK = 64, LOCAL_PAIRS = 160, LEAST_SAMPLES = 300, GUIDED_SAMPLES = 2000 };
enum { LARGEST_BATCH = 1024, BATCH_GRAIN = 32 };
#define MISS_CHANCE 1e-3

struct pair_list select_pairs(struct pair_list pairs, const struct model *model, double threshold,
                              bool inside)
{
    struct pair_list chosen = { xmalloc(pairs.count * sizeof *pairs.items), 0 };
    double errors[CHUNK];
    for (size_t first = 0; first < pairs.count; first += CHUNK) {
        size_t count = MIN(pairs.count - first, CHUNK);
        ISA_PICK(model_errors)(errors, model, pairs.items + first, count, threshold);
        for (size_t i = 0; i < count; i++)
            if ((errors[i] < threshold * threshold) == inside)
                chosen.items[chosen.count++] = pairs.items[first + i];
    }
    return chosen;
}

/* Tight inliers count for most, so that a model which straddles two surfaces loses to either.
 * Gives up with 0 once the score is well behind the pace for `to_beat`. */
static double score_model(const struct search *search, const struct model *model, double to_beat,
                          size_t *inliers)
{
    double errors[CHUNK], score = 0;
    *inliers = 0;
    if (search->shunned && dot3(search->shunned, model->pose.t) > cos(15 * M_PI / 180))
        return 0;
    for (size_t first = 0; first < search->pairs.count; first += CHUNK) {
        size_t count = MIN(search->pairs.count - first, CHUNK);
        ISA_PICK(model_errors)
        (errors, model, search->pairs.items + first, count, search->threshold);
        for (size_t i = count; i < CHUNK; i++)
            errors[i] = INFINITY;
        score += ISA_PICK(score_errors)(errors, count, search->threshold, inliers);
        double pace = to_beat * (double)(first + count) / (double)search->pairs.count;
        if (score < pace - 3 * sqrt(pace))
            return 0;
    }
    return score;
}

struct refinement {
    const struct model *start;
    struct pair_list pairs;
};

static void residuals_after(void *context, int block, const double *step, double *out)
{
    (void)block;
    const struct refinement *job = context;
    struct model moved = model_moved(job->start, step);
    ISA_PICK(model_residuals)(out, &moved, job->pairs.items, job->pairs.count);
}

static struct model refine(const struct model *model, struct pair_list pairs, double robust_scale,
                           int max_steps)
{
    struct residual_block block = { pairs.count, model_parameter_count(model->kind), { 0 } };
    for (int i = 0; i < block.parameter_count; i++)
        block.parameters[i] = i;
    double step[MAX_MODEL_PARAMETERS] = { 0 };
    minimize_squares(&(struct least_squares){ .parameter_count = block.parameter_count,
                                              .block_count = 1,
                                              .blocks = &block,
                                              .dimensions = is_epipolar(model->kind) ? 1 : 2,
                                              .residuals = residuals_after,
                                              .context = &(struct refinement){ model, pairs },
                                              .robust_scale = robust_scale,
                                              .max_steps = max_steps },
                     step);
    return model_moved(model, step);
}

/* A sample's model is right only near its points, so the net is cast wider than the threshold. */
static void improve_locally(struct search *search, struct model model, double score, size_t inliers)
{
    for (int round = 0; round < 8; round++) {
        struct pair_list near = select_pairs(search->pairs, &model, 2 * search->threshold, true);
        near.count = MIN(near.count, LOCAL_PAIRS);
        struct model next = refine(&model, near, search->threshold / 2, 2);
        free(near.items);
        size_t next_inliers;
        double next_score = score_model(search, &next, 0, &next_inliers), gain = next_score / score;
        if (gain > 1) {
            model = next;
            score = next_score;
            inliers = next_inliers;
        }
        if (!(gain > 1.01))
            break;
    }
    if (score > search->score) {
        search->best = model;
        search->score = score;
        search->inliers = inliers;
    }
}

void search_offer(struct search *search, const struct model *model)
{
    size_t inliers;
    double score = score_model(search, model, search->sample_score, &inliers);
    if (score > search->sample_score) {
        search->sample_score = score;
        improve_locally(search, *model, score, inliers);
    }
}

/* At first, every other sample comes from a growing number of the likeliest pairs. */
static void draw_sample(struct point_pair *sample, const struct search *search, int size,
                        int number)
{
    uint64_t key = random_key(search->key, number);
    size_t pool = search->pairs.count;
    if (search->by_rank && number % 2 && number < GUIDED_SAMPLES)
        pool = MIN(pool, (size_t)(3 * size + 3 * sqrt(number)));
    uint32_t places[MAX_SAMPLE], draws = 0;
    for (int i = 0; i < size;) {
        places[i] = random_below(random_bits(key, draws++), pool);
        int same = 0;
        while (places[same] != places[i])
            same++;
        i += same == i;
    }
    for (int i = 0; i < size; i++)
        sample[i] = search->pairs.items[search->by_rank ? search->by_rank[places[i]] : places[i]];
}

/* Samples are tried on all threads against the score that stood when their batch began. The few
 * that beat it are then offered in order, so threads decide nothing. */
struct batch {
    const struct search *search;
    enum model_kind kind;
    int first;
    bool *promising;
};

static int solve_numbered(struct model *solutions, const struct batch *batch, int index)
{
    struct point_pair sample[MAX_SAMPLE];
    draw_sample(sample, batch->search, model_sample_size(batch->kind), batch->first + index);
    return solve_sample(solutions, batch->kind, sample);
}

static void try_samples(void *context, size_t begin, size_t end)
{
    const struct batch *batch = context;
    double to_beat = batch->search->sample_score;
    for (size_t index = begin; index < end; index++) {
        struct model solutions[MAX_SOLUTIONS];
        size_t inliers;
        bool promising = false;
        for (int i = solve_numbered(solutions, batch, (int)index); i-- > 0 && !promising;)
            promising = score_model(batch->search, &solutions[i], to_beat, &inliers) > to_beat;
        batch->promising[index] = promising;
    }
}

void search_samples(struct search *search, enum model_kind kind, int max_samples)
{
    int size = model_sample_size(kind);
    double count = (double)search->pairs.count, needed = max_samples, orders = 1;
    for (int i = 0; i < size; i++)
        orders *= (count - i) / (i + 1);
    needed = fmin(needed, 20 * orders); /* by then every sample has most likely been drawn */
    bool promising[LARGEST_BATCH];
    struct batch batch = { search, kind, 0, promising };
    for (int tried; batch.first < needed; batch.first += tried) {
        /* Small at first, while the score to beat is still rising quickly. */
        tried = (int)fmin(CLAMP(batch.first / 2, 1, LARGEST_BATCH), ceil(needed) - batch.first);
        parallel_ranges(tried, BATCH_GRAIN, try_samples, &batch);
        double before = search->score;
        for (int index = 0; index < tried; index++) {
            struct model solutions[MAX_SOLUTIONS];
            for (int i = promising[index] ? solve_numbered(solutions, &batch, index) : 0; i-- > 0;)
                search_offer(search, &solutions[i]);
        }
        if (search->score > before) {
            double clean = pow((double)search->inliers / count, size);
            double even = log(MISS_CHANCE) / log1p(-clean);
            needed = fmin(needed, LEAST_SAMPLES + even + fmin(even, GUIDED_SAMPLES / 2.0));
        }
    }
}

/* The mean distance, which the few large ones near the threshold sway less than the rms. */
static double typical_error(const struct model *model, struct pair_list inliers, double threshold)
{
    double *errors = xmalloc(inliers.count * sizeof *errors), sum = 0;
    ISA_PICK(model_errors)(errors, model, inliers.items, inliers.count, threshold);
    for (size_t i = 0; i < inliers.count; i++)
        sum += sqrt(errors[i]);
    free(errors);
    return sum / (double)inliers.count;
}

void search_polish(struct search *search)
{
    for (int round = 0; round < 3 && search->inliers; round++) {
        struct pair_list inliers =
            select_pairs(search->pairs, &search->best, search->threshold, true);
        double noise = typical_error(&search->best, inliers, search->threshold);
        search->best = refine(&search->best, inliers, 1.5 * noise + 1e-9, 5);
        search->score = score_model(search, &search->best, 0, &search->inliers);
        free(inliers.items);
    }
}
