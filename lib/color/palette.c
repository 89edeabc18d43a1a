/* A palette starts from cuts that each remove the most error, and Lloyd's iteration refines it. */
#include "color/palette.h"

#include "base/random.h"
#include "color/palette_grid.h"
#include "image/samples.h"

#include <math.h>

enum { FEWEST_SAMPLES = 1 << 15, MOST_SAMPLES = 1 << 19, BIN_SIDE = 64, MOST_ROUNDS = 24 };

/* A colour's fourth lane is its weight, which is 0 if it is clear or unknown. */
ALWAYS_INLINE color4 weighted_color(const void *row, int x, const struct image_info *info,
                                    enum sample_type type)
{
    color4 color = { 0, 0, 0, (float)info->maxval };
    for (int c = 0; c < 3 + info->alpha; c++)
        color[c] = sample_at(row, (size_t)x * info->channels + c, type);
    color *= 1.0F / (float)info->maxval;
    return color[3] > 0 && !isnan(color[0] + color[1] + color[2]) ? color : (color4){ 0 };
}

static color4 color_at(const struct source *in, int x, int y)
{
    return FOR_SAMPLE_TYPE(in->info.type, weighted_color, in->row[y], x, &in->info);
}

bool distinct_colors(struct source *in, int most, struct palette *palette)
{
    enum { SLOTS = 4 * MAX_PALETTE };
    uint16_t *slots = frame_alloc(SLOTS * sizeof *slots); /* an index plus 1 */
    *palette = (struct palette){ 0, frame_alloc(most * sizeof *palette->colors) };
    source_load(in);
    for (int y = 0; y < in->info.height; y++)
        for (int x = 0; x < in->info.width; x++) {
            color4 color = color_at(in, x, y);
            if (color[3] == 0)
                continue;
            color4_bits bits = (color4_bits)color;
            uint32_t slot = scramble(bits[0] * 0x9E3779B9U + bits[1] * 0x7FEB352DU + bits[2]);
            for (; slots[slot %= SLOTS]; slot++) {
                const float *known = palette->colors[slots[slot] - 1];
                if (known[0] == color[0] && known[1] == color[1] && known[2] == color[2])
                    break;
            }
            if (slots[slot])
                continue;
            if (palette->count == most)
                return false;
            memcpy(palette->colors[palette->count], &color, 3 * sizeof(float));
            slots[slot] = (uint16_t)++palette->count;
        }
    return true;
}

/* Weighted sums of R, G and B, and the weight. */
struct mass {
    double sum[4];
};

static void add_color(struct mass *mass, color4 color)
{
    for (int c = 0; c < 4; c++)
        mass->sum[c] += c < 3 ? (double)color[c] * color[3] : color[3];
}

static color4 mean_color(const struct mass *mass)
{
    const double *sum = mass->sum;
    return (color4){ (float)(sum[0] / sum[3]), (float)(sum[1] / sum[3]), (float)(sum[2] / sum[3]),
                     (float)sum[3] };
}

/* The squared error about the mean is a constant less this. */
static double gain_of(const double sum[4])
{
    return (sum[0] * sum[0] + sum[1] * sum[1] + sum[2] * sum[2]) / sum[3];
}

struct points {
    color4 *colors;
    int count;
};

/* One pixel from each of `wanted` equal runs: the first that counts, from a random start. */
static struct points sample_colors(const struct source *in, int wanted)
{
    int64_t pixels = (int64_t)in->info.width * in->info.height;
    wanted = (int)MIN(wanted, pixels);
    struct points points = { frame_alloc(wanted * sizeof(color4)), 0 };
    for (int i = 0; i < wanted; i++) {
        uint32_t first = pixels * i / wanted, length = pixels * (i + 1) / wanted - first;
        for (uint32_t tried = 0, start = random_bits(0, i) % length; tried < length; tried++) {
            uint32_t at = first + (start + tried) % length;
            color4 color = color_at(in, (int)(at % in->info.width), (int)(at / in->info.width));
            if (color[3] > 0) {
                points.colors[points.count++] = color;
                break;
            }
        }
    }
    return points;
}

static void find_bounds(struct points points, color4 *low, color4 *high)
{
    *low = *high = points.colors[0];
    for (int i = 1; i < points.count; i++)
        for (int c = 0; c < 4; c++) {
            (*low)[c] = MIN((*low)[c], points.colors[i][c]);
            (*high)[c] = MAX((*high)[c], points.colors[i][c]);
        }
}

/* Which of BIN_SIDE slices of the bounds holds a colour, on each axis. */
static color4_bits slice_of(color4 color, color4 low, color4 high)
{
    color4 share = (color / 2 - low / 2) / (high / 2 - low / 2 + 1e-30F);
    return __builtin_convertvector(share * (BIN_SIDE - 0.01F), color4_bits);
}

/* Near colours become one weighted point, unless that leaves too few to choose from. */
static void merge_near_colors(struct points *points, int fewest)
{
    color4 low, high;
    find_bounds(*points, &low, &high);
    int *bins = xcalloc((size_t)BIN_SIDE * BIN_SIDE * BIN_SIDE, sizeof *bins), count = 0;
    struct mass *masses = xmalloc(points->count * sizeof *masses);
    for (int i = 0; i < points->count; i++) {
        color4_bits at = slice_of(points->colors[i], low, high);
        int *bin = &bins[(at[0] * BIN_SIDE + at[1]) * BIN_SIDE + at[2]];
        if (!*bin)
            masses[(*bin = ++count) - 1] = (struct mass){ 0 };
        add_color(&masses[*bin - 1], points->colors[i]);
    }
    for (int i = 0; i < count && count >= fewest; i++)
        points->colors[i] = mean_color(&masses[i]);
    points->count = count >= fewest ? count : points->count;
    free(bins);
    free(masses);
}

struct cluster {
    struct points points;
    struct mass mass;
    color4 low, high;
    int axis, last_slice; /* its best cut */
    double gain;
};

static struct cluster plan_cut(struct points points)
{
    struct cluster cluster = { .points = points };
    struct mass slices[3][BIN_SIDE] = { 0 };
    find_bounds(points, &cluster.low, &cluster.high);
    for (int i = 0; i < points.count; i++) {
        color4_bits at = slice_of(points.colors[i], cluster.low, cluster.high);
        add_color(&cluster.mass, points.colors[i]);
        for (int axis = 0; axis < 3; axis++)
            add_color(&slices[axis][at[axis]], points.colors[i]);
    }
    for (int axis = 0; axis < 3; axis++) {
        double below[4] = { 0 }, above[4];
        int top = slice_of(cluster.high, cluster.low, cluster.high)[axis];
        for (int slice = 0; slice < top; slice++) {
            for (int c = 0; c < 4; c++) {
                below[c] += slices[axis][slice].sum[c];
                above[c] = cluster.mass.sum[c] - below[c];
            }
            double gain = gain_of(below) + gain_of(above) - gain_of(cluster.mass.sum);
            if (gain > cluster.gain) {
                cluster.gain = gain;
                cluster.axis = axis;
                cluster.last_slice = slice;
            }
        }
    }
    return cluster;
}

static void cut_into_clusters(struct points points, int wanted, struct palette *palette)
{
    struct cluster *clusters = frame_alloc(wanted * sizeof *clusters);
    clusters[0] = plan_cut(points);
    for (palette->count = 1; palette->count < wanted; palette->count++) {
        struct cluster *best = clusters;
        for (int i = 1; i < palette->count; i++)
            best = clusters[i].gain > best->gain ? &clusters[i] : best;
        if (best->gain <= 0)
            break;
        color4 *colors = best->points.colors;
        int below = 0, count = best->points.count;
        for (int i = 0; i < count; i++) {
            color4 color = colors[i];
            if (slice_of(color, best->low, best->high)[best->axis] <= best->last_slice) {
                colors[i] = colors[below];
                colors[below++] = color;
            }
        }
        *best = plan_cut((struct points){ colors, below });
        clusters[palette->count] = plan_cut((struct points){ colors + below, count - below });
    }
    for (int i = 0; i < palette->count; i++) {
        color4 mean = mean_color(&clusters[i].mass);
        memcpy(palette->colors[i], &mean, 3 * sizeof(float));
    }
}

/* Moves each colour to the mean of the points nearest to it. Returns the error before that. */
static double refine(struct palette *palette, struct points points)
{
    struct palette_grid grid = palette_grid_build(palette, points.count > 20000 ? 16 : 8);
    struct mass *masses = xcalloc(palette->count, sizeof *masses);
    double error = 0;
    for (int i = 0; i < points.count; i++) {
        color4 color = points.colors[i];
        int nearest = palette_nearest(&grid, color);
        add_color(&masses[nearest], color);
        for (int c = 0; c < 3; c++) {
            double miss = color[c] - palette->colors[nearest][c];
            error += color[3] * miss * miss;
        }
    }
    for (int i = 0; i < palette->count; i++)
        for (int c = 0; c < 3 && masses[i].sum[3] > 0; c++)
            palette->colors[i][c] = mean_color(&masses[i])[c];
    free(masses);
    palette_grid_free(&grid);
    return error;
}

static int by_luma(const void *first, const void *second)
{
    const float *a = first, *b = second;
    float more = LUMA_RED * (a[0] - b[0]) + LUMA_GREEN * (a[1] - b[1]) + LUMA_BLUE * (a[2] - b[2]);
    return (more > 0) - (more < 0);
}

struct palette optimal_palette(struct source *in, int count)
{
    struct palette palette;
    if (!distinct_colors(in, count, &palette)) {
        int64_t share = (int64_t)in->info.width * in->info.height / 8;
        struct points points = sample_colors(in, (int)CLAMP(share, FEWEST_SAMPLES, MOST_SAMPLES));
        merge_near_colors(&points, 8 * count);
        cut_into_clusters(points, count, &palette);
        double before = INFINITY;
        for (int round = 0; round < MOST_ROUNDS; round++) {
            double error = refine(&palette, points);
            if (error > 0.997 * before)
                break;
            before = error;
        }
    }
    palette.count = MAX(palette.count, 1);
    for (int i = 0; i < palette.count; i++)
        for (int c = 0; c < 3; c++)
            palette.colors[i][c] = storable_level(&in->info, palette.colors[i][c]);
    qsort(palette.colors, palette.count, sizeof *palette.colors, by_luma);
    return palette;
}

struct levels *palette_grays(struct palette *palette, const struct image_info *like)
{
    struct levels grays = { palette->count, frame_alloc(palette->count * sizeof(float)) };
    qsort(palette->colors, palette->count, sizeof *palette->colors, by_luma);
    for (int i = 0; i < palette->count; i++) {
        const float *color = palette->colors[i];
        if (color[0] != color[1] || color[0] != color[2])
            return NULL;
        grays.values[i] = storable_level(like, color[0]);
    }
    return FRAME_COPY(grays);
}

struct source *palette_image(const struct palette *palette, const struct image_info *like)
{
    struct image_info info = picture_info(palette->count, 1, 3, image_depth(like));
    struct image image = frame_image(&info);
    for (size_t i = 0; i < (size_t)palette->count; i++)
        store_levels(image.pixels + 3 * i * sample_bytes(info.type), palette->colors[i], 3, &info);
    return source_of_image(&image);
}
