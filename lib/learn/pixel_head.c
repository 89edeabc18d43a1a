/* The head of a per-pixel classifier, trained on the hypercolumns of a sample of the pixels. */
#include "base/progress.h"
#include "base/random.h"
#include "base/threads.h"
#include "learn/linear_kernels.h"
#include "learn/pixel_classifier.h"
#include "learn/trainer.h"

#include <math.h>

enum { MOST_SAMPLES = 50000, MOST_VALUES = 48 << 20 };

struct samples {
    const struct pixel_course *course;
    const struct column_source *columns;
    int each, count; /* from a picture, and in all */
    float *values;
    const float **rows;
    int *classes;
    float *mean, *gains; /* a value is (its feature - mean) * gain */
};

/* Pixels are drawn at even steps of their summed weights. A picture may give none. */
static void sample_picture(void *context, int index)
{
    const struct samples *job = context;
    const struct pixel_course *course = job->course;
    const struct class_map *map = &course->all.maps[course->order[index]];
    size_t pixels = (size_t)map->width * map->height, length = job->columns->length;
    double total = 0, passed = 0;
    for (size_t i = 0; i < pixels; i++)
        total += map->classes[i] < 0 ? 0 : course->class_weights[map->classes[i]];
    struct column_map maps[MOST_COLUMN_MAPS];
    column_maps(maps, job->columns, &course->all.examples.pictures[course->order[index]],
                map->width, map->height);
    uint64_t key = random_key(course->options->seed, index);
    for (size_t i = 0, next = 0; i < (size_t)job->each && total > 0; i++) {
        double due = ((double)i + random_unit(key, i)) / job->each * total;
        for (; passed < due && next < pixels; next++)
            passed += map->classes[next] < 0 ? 0 : course->class_weights[map->classes[next]];
        size_t slot = (size_t)index * job->each + i, y = (next - 1) / map->width;
        float *row = memset(job->values + slot * length, 0, length * sizeof *row);
        job->rows[slot] = row;
        job->classes[slot] = map->classes[next - 1];
        for (int m = 0; m < job->columns->count; row += job->columns->channels[m++])
            add_map_sample(row, &maps[m], (float)((next - 1) % map->width), (float)y);
    }
    for (int m = 0; m < job->columns->count; m++)
        tensor_free(&maps[m].cells);
    progress_report((double)index / course->count);
}

/* Each map of a network gets the same spread, and each cue of a pyramid. */
static void standardize(struct samples *job)
{
    const struct column_source *columns = job->columns;
    int length = columns->length;
    double *squares = xcalloc(length, sizeof *squares);
    feature_spread(job->mean, (struct feature_rows){ job->rows, job->count, length }, NULL);
    for (int i = 0; i < job->count; i += 1 + job->count / 4096)
        for (int k = 0; k < length; k++)
            squares[k] +=
                (double)(job->rows[i][k] - job->mean[k]) * (job->rows[i][k] - job->mean[k]);
    int measured = divide_up(job->count, 1 + job->count / 4096);
    for (int m = 0, first = 0; m < columns->count; first += columns->channels[m++]) {
        double sum = 0;
        for (int k = first; k < first + columns->channels[m]; k++)
            sum += squares[k];
        for (int k = first; k < first + columns->channels[m]; k++) {
            double spread = columns->net ? sum * columns->count / length
                                         : squares[k] + 0.01 * sum / columns->channels[m];
            job->gains[k] = spread > 0 ? (float)sqrt(measured / spread) : 0;
        }
    }
    for (int i = 0; i < job->count; i++) {
        float *row = job->values + (job->rows[i] - job->values);
        for (int k = 0; k < length; k++)
            row[k] = (row[k] - job->mean[k]) * job->gains[k];
    }
    free(squares);
}

static void fill_sample(const void *context, int example, uint64_t key, float *input, int *class)
{
    const struct samples *job = context;
    (void)key;
    memcpy(input, job->rows[example], job->columns->length * sizeof *input);
    *class = job->classes[example];
}

static struct linear_model layer_weights(const struct net *net, const char *name, int dimensions)
{
    const struct net_layer *layer = &net->layers[net_find_layer(net, name)];
    struct linear_model linear = linear_alloc(layer->channels, dimensions);
    memcpy(linear.weights, layer->parameters[NET_WEIGHT],
           sizeof(float) * layer->channels * dimensions);
    memcpy(linear.bias, layer->parameters[NET_BIAS], sizeof(float) * layer->channels);
    return linear;
}

static void train_two_layers(struct pixel_classifier *classifier, const struct samples *job)
{
    int length = job->columns->length, hidden = classifier->classes > 16 ? 128 : 32;
    char *text =
        xprintf("input size=%dx1 channels=1\ndropout rate=0.3\nfc name=head outputs=%d\nrelu\n"
                "fc name=top outputs=%d\nsoftmax\n",
                length, hidden, classifier->classes);
    struct net *net = net_parse(text, "the head", (struct net_defaults){ 0 });
    struct lesson lesson = { .count = job->count, .fill = fill_sample, .context = job };
    lesson.fingerprint = fingerprint_add(fingerprint_add(0, job->mean, length * sizeof(float)),
                                         job->classes, job->count * sizeof(int));
    train_network(net, &lesson, job->course->options, (struct training_defaults){ 4, 128 });
    classifier->head = layer_weights(net, "head", length);
    classifier->top = layer_weights(net, "top", hidden);
    net_free(net);
    free(text);
}

static struct linear_model train_one_layer(const struct samples *job, int classes)
{
    enum { MARGIN_NATS = 2 }; /* makes an SVM's scores about the logarithms of probabilities */
    const struct learn_options *options = job->course->options;
    int length = job->columns->length;
    struct linear_settings settings = { options->method == LEARN_SVM ? LOSS_SVM : LOSS_LOGISTIC,
                                        options->cost, options->seed };
    /* Pixels of one picture are much alike, and each is worth less than a picture of its own. */
    if (options->cost == 0)
        settings.cost = usual_cost(settings.loss, length) * (job->columns->net ? 0.03 : 0.3);
    struct linear_model head = linear_train((struct feature_rows){ job->rows, job->count, length },
                                            job->classes, classes, &settings);
    for (int k = 0; k < classes && settings.loss == LOSS_SVM; k++) {
        head.bias[k] *= MARGIN_NATS;
        for (int i = 0; i < length; i++)
            head.weights[(size_t)k * length + i] *= MARGIN_NATS;
    }
    return head;
}

void train_pixel_head(struct pixel_classifier *classifier, const struct pixel_course *course)
{
    int length = classifier->columns.length;
    double pixels = 0;
    for (int i = 0; i < course->count; i++)
        pixels += (double)course->all.maps[course->order[i]].width *
                  course->all.maps[course->order[i]].height;
    int wanted = MIN(MOST_SAMPLES, MOST_VALUES / length);
    struct samples job = { course, &classifier->columns,
                           .each = (int)fmax(fmin(wanted, pixels) / course->count, 16) };
    size_t slots = (size_t)job.each * course->count;
    job.values = buffer_alloc((slots + 2) * length * sizeof(float));
    job.mean = job.values + slots * length;
    job.gains = job.mean + length;
    job.rows = xcalloc(slots, sizeof *job.rows);
    job.classes = xcalloc(slots, sizeof *job.classes);
    parallel_for(course->count, sample_picture, &job);
    for (size_t i = 0; i < slots; i++) {
        job.rows[job.count] = job.rows[i];
        job.classes[job.count] = job.classes[i];
        job.count += job.rows[i] && job.classes[i] >= 0;
    }
    standardize(&job);
    if (course->options->method == LEARN_CNN)
        train_two_layers(classifier, &job);
    else
        classifier->head = train_one_layer(&job, classifier->classes);
    for (size_t k = 0; k < (size_t)classifier->head.outputs; k++) {
        float *weights = classifier->head.weights + k * length;
        for (int i = 0; i < length; i++)
            weights[i] *= job.gains[i];
        classifier->head.bias[k] -= ISA_PICK(linear_kernels)->dot(weights, job.mean, length);
    }
    free(job.classes);
    free(job.rows);
    buffer_free(job.values);
}
