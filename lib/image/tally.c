#include "image/tally.h"

#include "image/samples.h"

#include <math.h>
#include <pthread.h>

ALWAYS_INLINE size_t pack_selected(uint8_t *out, const uint8_t *in, size_t width, size_t channels,
                                   struct selection selection, enum sample_type type)
{
    size_t size = sample_bytes(type), count = 0;
    size_t first = MAX(selection.channel, 0);
    size_t end = selection.channel == ALL_COLORS ? channels - 1 : first + 1;
    for (size_t x = 0; x < width; x++, in += channels * size)
        if (!selection.visible || sample_at(in, channels - 1, type) > 0)
            for (size_t c = first; c < end; c++)
                memcpy(out + count++ * size, in + c * size, size);
    return count;
}

struct sample_run select_samples(void *room, const void *pixels, size_t width,
                                 const struct image_info *info, struct selection selection)
{
    size_t channels = info->channels;
    if (info->alpha && (selection.visible || selection.channel == ALL_COLORS))
        return (struct sample_run){
            room,
            FOR_SAMPLE_TYPE(info->type, pack_selected, room, pixels, width, channels, selection), 1
        };
    if (selection.channel == ALL_COLORS)
        return (struct sample_run){ pixels, width * channels, 1 };
    return (struct sample_run){
        (const uint8_t *)pixels + selection.channel * sample_bytes(info->type), width, channels
    };
}

ALWAYS_INLINE void count_bytes(struct byte_tally *tally, const uint8_t *in, size_t count,
                               size_t step)
{
    for (; count >= TALLY_COPIES; count -= TALLY_COPIES, in += TALLY_COPIES * step)
        UNROLLED_FOR (size_t copy = 0; copy < TALLY_COPIES; copy++)
            tally->counts[copy][in[copy * step]]++;
    for (size_t i = 0; i < count; i++)
        tally->counts[i][in[i * step]]++;
}

void byte_tally_add(struct byte_tally *tally, struct sample_run bytes)
{
    FOR_PIXEL_BYTES(bytes.step, count_bytes, tally, bytes.first, bytes.count);
}

struct tally {
    struct selection selection;
    size_t bins;
    void (*add)(uint32_t *counts, struct sample_run run, const struct tally *tally);
    double low, high;
    const struct key_bins *keys;
    uint64_t *totals;
};

static void tally_band(const struct source *self, struct span rows)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const struct tally *tally = self->state;
    const struct image_info *info = &self->input->info;
    bool bytes = info->type == SAMPLE_U8;
    void *room = scratch_alloc(row_bytes(info));
    void *counts =
        scratch_zeros(bytes ? sizeof(struct byte_tally) : tally->bins * sizeof(uint32_t));
    for (int y = rows.begin; y < rows.end; y++) {
        struct sample_run run =
            select_samples(room, self->input->row[y], info->width, info, tally->selection);
        if (bytes)
            byte_tally_add(counts, run);
        else
            tally->add(counts, run, tally);
    }
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < tally->bins; i++)
        tally->totals[i] += bytes ? byte_tally_count(counts, (int)i) : ((uint32_t *)counts)[i];
    pthread_mutex_unlock(&lock);
}

static uint64_t *run_tally(struct source *in, struct tally tally)
{
    /* A band has enough samples to pay for clearing and adding up its counts. */
    size_t band_samples = MAX(8 * tally.bins, (size_t)1 << 17);
    tally.totals = xcalloc(tally.bins, sizeof(uint64_t));
    source_scan((struct stage){ .input = in,
                                .run = tally_band,
                                .state = &tally,
                                .band_rows = (int)(band_samples / row_samples(&in->info)) + 1 });
    return tally.totals;
}

static void add_words(uint32_t *counts, struct sample_run run, const struct tally *tally)
{
    (void)tally;
    for (size_t i = 0; i < run.count; i++)
        counts[((const uint16_t *)run.first)[i * run.step]]++;
}

uint64_t *tally_integers(struct source *in, struct selection selection)
{
    return run_tally(in, (struct tally){ selection, in->info.maxval + 1, .add = add_words });
}

static void add_evenly(uint32_t *counts, struct sample_run run, const struct tally *tally)
{
    double low = tally->low, high = tally->high;
    double scale = high > low ? (double)tally->bins / (high - low) : 0;
    int last = (int)tally->bins - 1;
    for (size_t i = 0; i < run.count; i++) {
        double value = ((const float *)run.first)[i * run.step];
        if (value >= low && value <= high)
            counts[MIN((int)((value - low) * scale), last)]++;
    }
}

uint64_t *tally_evenly(struct source *in, struct selection selection, double low, double high,
                       int bins)
{
    /* As floats, a bound such as 0.1 takes in the samples that print the same. */
    return run_tally(
        in, (struct tally){ selection, bins, add_evenly, .low = (float)low, .high = (float)high });
}

static void add_keys(uint32_t *counts, struct sample_run run, const struct tally *tally)
{
    const struct key_bins *keys = tally->keys;
    for (size_t i = 0; i < run.count; i++) {
        float value = ((const float *)run.first)[i * run.step];
        if (!isnan(value))
            counts[keys ? key_bin(keys, value) : float_key(value) >> GROUP_BITS]++;
    }
}

uint64_t *tally_key_groups(struct source *in, struct selection selection)
{
    return run_tally(in, (struct tally){ selection, KEY_GROUPS, .add = add_keys });
}

uint64_t *tally_keys(struct source *in, struct selection selection, struct key_bins *bins)
{
    bins->first[0] = 0;
    for (int group = 0; group < KEY_GROUPS; group++)
        bins->first[group + 1] = bins->first[group] + (1U << bins->bits[group]);
    return run_tally(in,
                     (struct tally){ selection, bins->first[KEY_GROUPS], add_keys, .keys = bins });
}
