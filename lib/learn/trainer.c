#include "learn/trainer.h"

#include "base/fail.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/stop_signal.h"
#include "base/threads.h"
#include "learn/checkpoint.h"
#include "learn/losses.h"
#include "math/shuffle.h"

#include <math.h>
#include <unistd.h>

enum { MAX_SHARDS = 32 };
enum { KEY_WEIGHTS, KEY_ORDER, KEY_VARIATION, KEY_DROPOUT };

static const double DEFAULT_RATE = 0.04, DEFAULT_DECAY = 0.03;

/* All that decides the result, besides the lesson and the network. It has no padding. */
struct plan {
    long epochs, batch, shards, last_frozen, seed;
    long steps, settling; /* the last steps only measure batch normalisation's moments */
    double rate, decay;
};

struct trainer {
    const struct lesson *lesson;
    struct plan plan;
    struct backprop *graph;
    struct optimizer optimizer;
    struct backprop_pass *passes[MAX_SHARDS];
    float *gradients[MAX_SHARDS];
    struct loss losses[MAX_SHARDS];
    int *order, *chosen; /* the examples of an epoch and of a batch */
    long epoch, step;
    bool training;
    int count, shards; /* of the batch at hand */
    atomic_int next_shard;
};

uint64_t fingerprint_add(uint64_t fingerprint, const void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i += sizeof(uint64_t)) {
        uint64_t word = 0;
        if (count - i >= sizeof word)
            memcpy(&word, (const char *)bytes + i, sizeof word);
        else
            memcpy(&word, (const char *)bytes + i, count - i);
        fingerprint = random_key(fingerprint, word);
    }
    return random_key(fingerprint, count);
}

static double layer_products(const struct net *net, int index)
{
    const struct net_layer *layer = &net->layers[index];
    struct tensor_shape shape = net_parameter_shape(net, index, NET_WEIGHT);
    double places = layer->type == NET_CONV ? (double)layer->height * layer->width : 1;
    return shape.rank > 1 ? places * (double)shape_count(&shape) : 0;
}

double network_products(const struct net *net)
{
    double total = 0;
    for (int i = 1; i < net->layer_count; i++)
        total += layer_products(net, i);
    return total;
}

/* Of a large network that is already trained, only the last quarter or so of the work is tuned. */
static int frozen_by_default(const struct net *net, const enum layer_origin *origins)
{
    double total = network_products(net), before = 0;
    for (int i = 1; total > LARGE_NETWORK && i < net->layer_count; i++) {
        double products = layer_products(net, i);
        if (products && (before > 0.75 * total || origins[i] != ORIGIN_TRAINED))
            return i - 1;
        before += products;
    }
    return 0;
}

static int last_frozen(const struct net *net, const enum layer_origin *origins, const char *name)
{
    if (!name)
        return frozen_by_default(net, origins);
    int last = strcmp(name, "none") == 0 ? 0 : net_find_layer(net, name);
    for (int i = 1; i <= last; i++)
        if (origins[i] != ORIGIN_TRAINED && net->layers[i].parameters[NET_WEIGHT])
            fail_usage("--freeze %s would leave the new layer %s untrained", name,
                       net->layers[i].name);
    return last;
}

/* A shard must be large enough for batch normalisation, and for pairs to have rivals. */
static int shard_count(const struct net *net, int batch, bool paired)
{
    int size = paired ? 64 : CLAMP(batch / 4, 4, 16);
    for (int i = 1; i < net->layer_count; i++) {
        const struct net_layer *layer = &net->layers[i];
        if (layer->type != NET_BATCHNORM || (double)layer->height * layer->width >= 8)
            continue;
        size = MAX(size, 16);
        if (batch == 1 && layer->height * layer->width == 1)
            fail_usage("%s needs a --batch of at least 2", layer->name);
    }
    return CLAMP(batch / size, 1, MAX_SHARDS);
}

static struct plan plan_for(const struct net *net, const struct lesson *lesson,
                            const struct learn_options *options, struct training_defaults defaults)
{
    struct plan plan = { .epochs = options->epochs ? options->epochs : defaults.epochs,
                         .batch = options->batch ? options->batch : defaults.batch,
                         .seed = options->seed,
                         .rate = options->rate ? options->rate : DEFAULT_RATE,
                         .decay = options->decay >= 0 ? options->decay : DEFAULT_DECAY };
    plan.batch = MIN(plan.batch, MAX(lesson->count, 2));
    if (lesson->paired && plan.batch < 2)
        fail_usage("telling patches apart needs a --batch of at least 2");
    plan.shards = shard_count(net, (int)plan.batch, lesson->paired);
    plan.steps = (plan.epochs * lesson->count + plan.batch - 1) / plan.batch;
    plan.settling = CLAMP(plan.steps / 16, 2, 16);
    plan.steps += plan.settling;
    return plan;
}

static uint64_t run_fingerprint(const struct trainer *trainer)
{
    char *text = net_architecture(trainer->graph->net);
    uint64_t print = fingerprint_add(trainer->lesson->fingerprint, text, strlen(text));
    free(text);
    print = fingerprint_add(print, LIGHTPIPE_VERSION, sizeof LIGHTPIPE_VERSION);
    print = fingerprint_add(print, &trainer->plan, sizeof trainer->plan);
    print = random_key(print, trainer->lesson->count);
    if (trainer->lesson->class_weights)
        print = fingerprint_add(print, trainer->lesson->class_weights,
                                trainer->graph->net->layers[trainer->graph->last].channels *
                                    sizeof(float));
    return fingerprint_add(print, trainer->graph->values, trainer->graph->count * sizeof(float));
}

static uint64_t key_for(const struct trainer *trainer, int purpose, long index)
{
    return random_key(random_key(trainer->plan.seed, purpose), index);
}

/* Batches run on from one epoch into the next, so that all are full. */
static void choose_batch(struct trainer *trainer)
{
    int examples = trainer->lesson->count;
    for (int i = 0; i < trainer->plan.batch; i++) {
        long turn = trainer->step * trainer->plan.batch + i;
        if (turn / examples != trainer->epoch) {
            trainer->epoch = turn / examples;
            free(trainer->order);
            trainer->order = random_order(examples, key_for(trainer, KEY_ORDER, trainer->epoch));
        }
        trainer->chosen[i] = trainer->order[turn % examples];
    }
}

static void run_shard(struct trainer *trainer, struct backprop_pass *pass, int shard)
{
    const struct lesson *lesson = trainer->lesson;
    const struct net_layer *last = &trainer->graph->net->layers[trainer->graph->last];
    int first = (int)((long)shard * trainer->count / trainer->shards);
    int end = (int)((long)(shard + 1) * trainer->count / trainer->shards);
    int views = lesson->paired ? 2 : 1;
    size_t places = (size_t)last->height * last->width;
    struct tensor input = backprop_begin(pass, (end - first) * views);
    int *classes = xmalloc(input.count * places * sizeof *classes);
    uint64_t variation = key_for(trainer, KEY_VARIATION, trainer->training ? trainer->step : -1);
    for (int i = 0; i < input.count; i++) {
        int example = trainer->chosen[first + i / views];
        uint64_t key = random_key(random_key(variation, example), i);
        lesson->fill(lesson->context, example, trainer->training || lesson->paired ? key : 0,
                     tensor_slice(&input, i, 1).values, classes + i * places);
    }
    struct tensor output = backprop_forward(
        pass, trainer->training, random_key(key_for(trainer, KEY_DROPOUT, trainer->step), shard));
    float *gradient = backprop_output_gradient(pass);
    trainer->losses[shard] = lesson->paired
                                 ? pair_loss(gradient, &output)
                                 : class_loss(gradient, &output, classes, lesson->class_weights);
    if (trainer->training)
        backprop_backward(pass, trainer->gradients[shard]);
    free(classes);
}

/* Memory belongs to the workers, while results belong to the shards. */
static void run_worker(void *context, int worker)
{
    struct trainer *trainer = context;
    for (int shard; (shard = trainer->next_shard++) < trainer->shards;)
        run_shard(trainer, trainer->passes[worker], shard);
}

static struct loss run_batch(struct trainer *trainer, int count, bool training)
{
    trainer->training = training;
    trainer->count = count;
    trainer->shards = (int)((count * trainer->plan.shards - 1) / trainer->plan.batch + 1);
    trainer->next_shard = 0;
    parallel_for(MIN(trainer->shards, thread_count()), run_worker, trainer);
    struct loss total = { 0 };
    for (const struct loss *loss = trainer->losses; loss < trainer->losses + trainer->shards;
         loss++)
        total = (struct loss){ total.sum + loss->sum, total.weight + loss->weight,
                               total.right + loss->right, total.count + loss->count };
    if (!isfinite(total.sum))
        fail_no_answer("training diverged at step %ld; try a lower --rate", trainer->step + 1);
    return total;
}

static struct training_score score_held_out(struct trainer *trainer, int examples)
{
    struct training_score score = { 0 };
    for (int first = 0; first < examples; first += (int)trainer->plan.batch) {
        int count = MIN((int)trainer->plan.batch, examples - first);
        for (int i = 0; i < count; i++)
            trainer->chosen[i] = trainer->lesson->count + first + i;
        struct loss loss = run_batch(trainer, count, false);
        score.right += loss.right;
        score.count += loss.count;
    }
    return score;
}

/* The rate rises over the first twentieth of the steps, and then falls evenly to 0. */
static double take_step(struct trainer *trainer)
{
    const struct plan *plan = &trainer->plan;
    choose_batch(trainer);
    struct loss loss = run_batch(trainer, (int)plan->batch, true);
    double moving = (double)(plan->steps - plan->settling), step = (double)trainer->step;
    double share = fmin((step + 1) / (0.05 * moving + 1), (moving - step) / (0.95 * moving));
    optimizer_step(
        &trainer->optimizer,
        &(struct descent){ .gradients = trainer->gradients,
                           .shards = trainer->shards,
                           .scale = loss.weight ? (float)(1 / loss.weight) : 0,
                           .step = trainer->step,
                           .rate = (float)(plan->rate * CLAMP(share, 0, 1)),
                           .decay = (float)plan->decay,
                           .moments_rate = step < moving ? 0.1F : 1 / (step - moving + 1) });
    trainer->step++;
    return loss.weight ? loss.sum / loss.weight : 0;
}

struct progress {
    double start, loss, next_score;
    long first_step;
    char score[32];
};

/* Held-out examples are scored for the display in at most a fiftieth of the time. */
static void show_progress(struct trainer *trainer, struct progress *progress, double loss)
{
    long taken = trainer->step - progress->first_step;
    progress->loss += (loss - progress->loss) / (double)MIN(taken, 20);
    if (!progress_due())
        return;
    double now = seconds_now();
    if (trainer->lesson->held_out && now >= progress->next_score) {
        struct training_score score = score_held_out(trainer, trainer->lesson->held_out);
        snprintf(progress->score, sizeof progress->score, ", held-out %.1f%%",
                 100.0 * (double)score.right / (double)MAX(score.count, 1));
        progress->next_score = now + 50 * (seconds_now() - now);
    }
    progress_note(
        "epoch %ld of %ld, loss %.3f%s, %.0f s left", MIN(trainer->epoch + 1, trainer->plan.epochs),
        trainer->plan.epochs, progress->loss, progress->score,
        (now - progress->start) / (double)taken * (double)(trainer->plan.steps - trainer->step));
}

static void descend(struct trainer *trainer, const struct learn_options *options)
{
    struct checkpoint checkpoint = checkpoint_for(options, run_fingerprint(trainer));
    trainer->step = checkpoint_load(&checkpoint, &trainer->optimizer, trainer->plan.steps);
    struct progress progress = { .start = seconds_now(), .first_step = trainer->step };
    if (checkpoint.path)
        interrupt_catch();
    while (trainer->step < trainer->plan.steps && !interrupt_signal) {
        show_progress(trainer, &progress, take_step(trainer));
        if (checkpoint_due(&checkpoint))
            checkpoint_save(&checkpoint, &trainer->optimizer, trainer->step);
    }
    progress_clear();
    if (checkpoint.path && interrupt_release()) {
        checkpoint_save(&checkpoint, &trainer->optimizer, trainer->step);
        warning("interrupted at step %ld of %ld; the same command goes on from %s", trainer->step,
                trainer->plan.steps, checkpoint.path);
        interrupt_exit();
    }
    free(checkpoint.path);
}

struct training_score train_network(struct net *net, const struct lesson *lesson,
                                    const struct learn_options *options,
                                    struct training_defaults defaults)
{
    struct trainer trainer = { .lesson = lesson,
                               .plan = plan_for(net, lesson, options, defaults),
                               .epoch = -1 };
    enum layer_origin *origins =
        start_parameters(net, !lesson->paired, key_for(&trainer, KEY_WEIGHTS, 0));
    int last = net->layer_count - 1;
    if (net->layers[last].type == NET_SOFTMAX && !lesson->paired)
        last = net->layers[last].input;
    trainer.plan.last_frozen = last_frozen(net, origins, options->freeze);
    trainer.graph = backprop_new(net, last, (int)trainer.plan.last_frozen);
    if (!trainer.graph->layers[last].learns)
        fail_at(net->name, 0, "no layer has weights to learn");
    trainer.optimizer = optimizer_new(trainer.graph, origins);
    trainer.chosen = xcalloc(trainer.plan.batch, sizeof(int));
    for (int i = 0; i < trainer.plan.shards; i++) {
        trainer.passes[i] = backprop_pass_new(trainer.graph);
        trainer.gradients[i] =
            buffer_alloc((trainer.graph->count - trainer.graph->frozen) * sizeof(float));
    }

    descend(&trainer, options);
    struct training_score score = score_held_out(&trainer, lesson->held_out);
    backprop_store(trainer.graph, net);

    for (int i = 0; i < trainer.plan.shards; i++) {
        backprop_pass_free(trainer.passes[i]);
        buffer_free(trainer.gradients[i]);
    }
    free(trainer.order);
    free(trainer.chosen);
    optimizer_free(&trainer.optimizer);
    backprop_free(trainer.graph);
    free(origins);
    return score;
}

void training_write(const struct model *model, const struct learn_options *options,
                    struct output *out)
{
    model_write(model, out);
    output_flush(out);
    char *path = checkpoint_for(options, 0).path;
    if (path)
        unlink(path);
    free(path);
}
