#include "learn/checkpoint.h"

#include "base/fail.h"
#include "base/progress.h"

#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

static const char KIND[] = "checkpoint";
static const char *const tensor_names[] = { "values", "first", "second" };

static bool names_a_file(const char *path)
{
    struct stat about;
    return path && strcmp(path, "-") != 0 && (stat(path, &about) != 0 || S_ISREG(about.st_mode));
}

struct checkpoint checkpoint_for(const struct learn_options *options, uint64_t fingerprint)
{
    struct checkpoint checkpoint = { .fingerprint = fingerprint, .interval = 0.02 };
    const char *model = options->model_path, *named = options->checkpoint_path;
    if (named && (!names_a_file(named) || (model && !strcmp(named, model))))
        fail_usage("--checkpoint needs a regular file of its own");
    checkpoint.named = named;
    if (named)
        checkpoint.path = xprintf("%s", named);
    else if (names_a_file(model) && strncmp(model, "/dev/fd/", 8) != 0 &&
             strncmp(model, "/dev/std", 8) != 0 && strncmp(model, "/proc/", 6) != 0)
        checkpoint.path = xprintf("%s.%s", model, KIND);
    return checkpoint;
}

static float *tensor_of(const struct optimizer *optimizer, int which)
{
    float *tensors[] = { optimizer->graph->values + optimizer->graph->frozen, optimizer->first,
                         optimizer->second };
    return tensors[which];
}

long checkpoint_load(const struct checkpoint *checkpoint, struct optimizer *optimizer, long steps)
{
    struct stat about; /* An empty file is what mktemp leaves. */
    if (!checkpoint->path || stat(checkpoint->path, &about) != 0 || !about.st_size)
        return 0;
    struct model *model = model_open(checkpoint->path);
    const char *run = model_text(model, "run");
    if (strcmp(model->kind, KIND) != 0 || !run)
        fail_at(checkpoint->path, 0, "not a checkpoint; name another file with --checkpoint");
    long step = 0;
    if (strtoull(run, NULL, 16) == checkpoint->fingerprint) {
        struct backprop *graph = optimizer->graph;
        size_t count = graph->count - graph->frozen;
        step = (long)model_number(model, "step", 0, (double)steps);
        for (int i = 0; i < COUNT(tensor_names); i++)
            memcpy(tensor_of(optimizer, i), model_floats(model, tensor_names[i], SHAPE(count)),
                   count * sizeof(float));
        for (int i = 0; i < optimizer->layer_count; i++)
            backprop_refresh(graph, optimizer->order[i]);
        warning("resuming from %s, at step %ld of %ld", checkpoint->path, step, steps);
    } else if (checkpoint->named) {
        fail_at(checkpoint->path, 0,
                "a checkpoint of other pictures or options; remove it to start afresh");
    } else {
        warning("%s is of other pictures or options; starting afresh", checkpoint->path);
    }
    model_free(model);
    return step;
}

bool checkpoint_due(const struct checkpoint *checkpoint)
{
    return checkpoint->path && seconds_now() >= checkpoint->due;
}

void checkpoint_save(struct checkpoint *checkpoint, const struct optimizer *optimizer, long step)
{
    double start = seconds_now();
    char run[17];
    snprintf(run, sizeof run, "%016" PRIx64, checkpoint->fingerprint);
    struct model *model = model_new(KIND);
    model_put_text(model, "run", run);
    model_put_number(model, "step", (double)step);
    for (int i = 0; i < COUNT(tensor_names); i++)
        model_put_floats(model, tensor_names[i],
                         SHAPE(optimizer->graph->count - optimizer->graph->frozen),
                         tensor_of(optimizer, i));
    struct output *out = output_open(checkpoint->path);
    model_write(model, out);
    output_commit(out);
    model_free(model);
    double now = seconds_now();
    checkpoint->interval = fmax(fmin(2 * checkpoint->interval, 30), 50 * (now - start));
    checkpoint->due = now + checkpoint->interval;
}
