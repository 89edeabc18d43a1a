/* Each blur against its definition, summed directly in doubles, at sizes that cross tiles and
 * bands, with windows wider than the image, and with unknown samples. */
#include "filter/smooth.h"
#include "check.h"

enum method { GAUSS, BOX, DERICHE, MEDIAN, BILATERAL };
static const double RANGE_SIGMA = 0.3;

struct trial {
    enum method method;
    double width; /* sigma or radius */
    double tolerance;
};

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double weight_at(const struct image *in, struct trial trial, int x, int y, int dx, int dy,
                        enum edge edge)
{
    double apart = 0, squared = dx * dx + dy * dy;
    for (int c = 0; c < in->info.channels && trial.method == BILATERAL; c++)
        apart += pow(level_at(in, x + dx, y + dy, c, edge) - level_at(in, x, y, c, edge), 2);
    if (trial.method == BILATERAL && (squared > 9 * trial.width * trial.width || isnan(apart)))
        return 0;
    if (trial.method == BOX || trial.method == MEDIAN)
        return 1;
    return exp(-squared / (2 * trial.width * trial.width) -
               apart / (2 * RANGE_SIGMA * RANGE_SIGMA));
}

static double expected(const struct image *in, struct trial trial, int x, int y, int c,
                       enum edge edge)
{
    int radius = (int)(trial.width * (trial.method == BOX || trial.method == MEDIAN ? 1 : 5.5)),
        count = 0;
    double sum = 0, total = 0, known[19 * 19];
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++) {
            double value = level_at(in, x + dx, y + dy, c, edge);
            if (isnan(value))
                continue;
            double weight = weight_at(in, trial, x, y, dx, dy, edge);
            sum += weight * value;
            total += weight;
            if (trial.method == MEDIAN)
                known[count++] = value;
        }
    }
    qsort(known, count, sizeof *known, ascending);
    double own = level_at(in, x, y, c, edge);
    return isnan(own) || total == 0 ? own : count ? known[(count - 1) / 2] : sum / total;
}

static struct source *apply(struct source *in, struct trial trial, enum edge edge)
{
    switch (trial.method) {
    case BOX:
        return smooth_box(in, (int)trial.width, 1, edge);
    case DERICHE:
        return smooth_deriche(in, trial.width, edge);
    case MEDIAN:
        return smooth_median(in, (int)trial.width, edge);
    case BILATERAL:
        return smooth_bilateral(in, trial.width, RANGE_SIGMA, (int)(3 * trial.width), edge);
    default:
        return smooth_gaussian(in, trial.width, edge);
    }
}

static void check_trial(const struct image *in, struct trial trial, enum edge edge)
{
    const struct image_info *info = &in->info;
    struct image out = finish(apply(source_of_image(in), trial, edge));
    double rounding =
        info->type == SAMPLE_FLOAT ? 0 : (info->type == SAMPLE_U8 ? 0.75 : 0.51) / info->maxval;
    int probes = (int)CLAMP(4000 / (trial.width * trial.width), 6, 300);
    for (int i = 0; i < MIN(probes, 4 + info->width * info->height); i++) {
        int x = i < 4 ? i % 2 * (info->width - 1) : (int)(next_random() * info->width);
        int y = i < 4 ? i / 2 * (info->height - 1) : (int)(next_random() * info->height);
        double want = expected(in, trial, x, y, i % info->channels, edge);
        double got = level_at(&out, x, y, i % info->channels, edge);
        CHECK(isnan(want) ? isnan(got) : fabs(got - want) <= trial.tolerance + rounding,
              "method %d, width %g, edge %d, %dx%dx%d, maxval %d, at (%d, %d): %g, not %g",
              trial.method, trial.width, edge, info->width, info->height, info->channels,
              info->maxval, x, y, got, want);
    }
    image_free(&out);
}

int main(void)
{
    static const struct trial trials[] = {
        { GAUSS, 0.5, 1e-4 },   { GAUSS, 1, 2e-5 },   { GAUSS, 2, 2e-5 },    { GAUSS, 3, 2e-5 },
        { GAUSS, 6.5, 4e-5 },   { GAUSS, 15, 4e-5 },  { BOX, 1, 1e-6 },      { BOX, 7, 1e-6 },
        { BOX, 40, 3e-6 },      { DERICHE, 1, 4e-4 }, { DERICHE, 12, 4e-4 }, { MEDIAN, 1, 0 },
        { MEDIAN, 2, 0 },       { MEDIAN, 3, 0 },     { MEDIAN, 7, 0 },      { MEDIAN, 9, 0 },
        { BILATERAL, 1, 1e-5 },
    };
    static const int shapes[][3] = { { 1, 1, 3 },    { 1, 37, 1 },   { 35, 2, 2 },
                                     { 45, 150, 1 }, { 720, 35, 3 }, { 23, 19, 5 } };
    static const int depths[] = { 255, 1023, 65535, DEPTH_FLOAT, DEPTH_FLOAT };
    for (int s = 0; s < COUNT(shapes); s++) {
        for (int d = 0; d < COUNT(depths); d++) {
            struct image in = random_image(shapes[s][0], shapes[s][1], shapes[s][2], depths[d]);
            /* The last has holes, in its lower half only, so that bands take both routes. */
            size_t count = row_samples(&in.info) * in.info.height;
            for (size_t i = count / 2; d == COUNT(depths) - 1 && i < count; i += 11)
                ((float *)in.pixels)[i] = NAN;
            for (int t = 0; t < COUNT(trials); t++)
                check_trial(&in, trials[t], (enum edge)((s + d + t) % 3));
            image_free(&in);
        }
    }
}
