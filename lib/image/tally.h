/* Counting an image's samples by value. Each count is one pass over the source, so a caller that
 * makes several calls source_keep first. */
#pragma once

#include "image/source.h"

enum { ALL_COLORS = -1 };

/* Which samples are meant. */
struct selection {
    int channel;  /* or ALL_COLORS, which leaves out alpha */
    bool visible; /* leaves out wholly transparent pixels */
};

struct sample_run {
    const void *first;
    size_t count, step; /* in samples */
};

/* The selected samples of `width` pixels: in place if they are evenly spaced, or else in `room`. */
struct sample_run select_samples(void *room, const void *pixels, size_t width,
                                 const struct image_info *info, struct selection selection);

/* Neighbours are often equal, and take turns among copies so as not to wait for one counter. */
enum { TALLY_COPIES = 8 };
struct byte_tally {
    uint32_t counts[TALLY_COPIES][UINT8_MAX + 1 + 8]; /* padded out of each other's cache sets */
};
void byte_tally_add(struct byte_tally *tally, struct sample_run bytes);

static inline uint32_t byte_tally_count(const struct byte_tally *tally, int value)
{
    uint32_t count = 0;
    for (int copy = 0; copy < TALLY_COPIES; copy++)
        count += tally->counts[copy][value];
    return count;
}

/* The count of each integer from 0 to maxval. The caller frees it. */
uint64_t *tally_integers(struct source *in, struct selection selection);

/* Counts floats in `bins` equal bins from low to high inclusive. The caller frees the counts. */
uint64_t *tally_evenly(struct source *in, struct selection selection, double low, double high,
                       int bins);

/* A float's key is its bits, changed so that keys sort as the numbers do. */
static inline uint32_t float_key(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 31 ? -bits : bits | 1U << 31;
}

static inline float float_of_key(uint32_t key)
{
    uint32_t bits = key >> 31 ? key ^ 1U << 31 : -key;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Bins for floats of any range. The top half of a key picks a group, and each group is divided
 * as finely as its user asks, down to single values. */
enum { GROUP_BITS = 16, KEY_GROUPS = 1 << GROUP_BITS };
struct key_bins {
    uint8_t bits[KEY_GROUPS];       /* a group has 2^bits bins */
    uint32_t first[KEY_GROUPS + 1]; /* its first bin; the last entry is the number of bins */
};

static inline uint32_t key_bin(const struct key_bins *bins, float known)
{
    uint32_t key = float_key(known), group = key >> GROUP_BITS;
    return bins->first[group] + (key % KEY_GROUPS >> (GROUP_BITS - bins->bits[group]));
}

/* The count of known floats in each group, or in each bin. tally_keys fills in bins->first from
 * bins->bits. The caller frees the counts. */
uint64_t *tally_key_groups(struct source *in, struct selection selection);
uint64_t *tally_keys(struct source *in, struct selection selection, struct key_bins *bins);
