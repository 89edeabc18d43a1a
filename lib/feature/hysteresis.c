#include "feature/hysteresis.h"

struct hysteresis hysteresis_new(int width, int height)
{
    size_t words = divide_up(width, 64), bytes = words * height * sizeof(uint64_t);
    return (struct hysteresis){ height, words, frame_alloc(bytes), frame_alloc(bytes) };
}

/* Pixels of one word that have become strong, and whose neighbours are still to be looked at. */
struct front {
    int y, word;
    uint64_t bits;
};

struct flood {
    const struct hysteresis *map;
    struct span rows;
    LIST(struct front) fronts;
};

ALWAYS_INLINE uint64_t widen(uint64_t bits)
{
    return bits | bits << 1 | bits >> 1;
}

ALWAYS_INLINE void claim(struct flood *flood, int y, int word, uint64_t touched)
{
    size_t at = y * flood->map->words + word;
    uint64_t weak = flood->map->weak[at], bits = touched & weak;
    if (!bits)
        return;
    for (uint64_t more; (more = widen(bits) & weak) != bits;)
        bits = more;
    flood->map->weak[at] ^= bits;
    flood->map->strong[at] |= bits;
    *LIST_ADD(flood->fronts) = (struct front){ y, word, bits };
}

static void spread(struct flood *flood)
{
    while (flood->fronts.count) {
        struct front front = flood->fronts.items[--flood->fronts.count];
        if (front.y > flood->rows.begin)
            claim(flood, front.y - 1, front.word, widen(front.bits));
        if (front.y + 1 < flood->rows.end)
            claim(flood, front.y + 1, front.word, widen(front.bits));
        if (!(front.bits << 63 | front.bits >> 63))
            continue;
        for (int y = MAX(front.y - 1, flood->rows.begin); y < MIN(front.y + 2, flood->rows.end);
             y++) {
            if (front.word > 0)
                claim(flood, y, front.word - 1, front.bits << 63);
            if ((size_t)front.word + 1 < flood->map->words)
                claim(flood, y, front.word + 1, front.bits >> 63);
        }
    }
}

/* Starts from the weak pixels of a row that touch a strong one. */
static void seed_row(struct flood *flood, int y)
{
    size_t words = flood->map->words;
    const uint64_t *own = flood->map->strong + y * words;
    const uint64_t *above = y > flood->rows.begin ? own - words : own;
    const uint64_t *below = y + 1 < flood->rows.end ? own + words : own;
    uint64_t before = 0, here = above[0] | own[0] | below[0];
    for (size_t i = 0; i < words; i++) {
        uint64_t after = i + 1 < words ? above[i + 1] | own[i + 1] | below[i + 1] : 0;
        claim(flood, y, (int)i, widen(here) | before >> 63 | after << 63);
        before = here;
        here = after;
    }
    spread(flood);
}

void hysteresis_within(const struct hysteresis *map, struct span rows)
{
    struct flood flood = { map, rows, { 0 } };
    for (int y = rows.begin; y < rows.end; y++)
        seed_row(&flood, y);
    free(flood.fronts.items);
}

struct expansion {
    struct hysteresis map;
    uint8_t pixels[256][8]; /* for each eight bits */
};

static void expand_band(const struct source *self, struct span rows)
{
    const struct expansion *expansion = self->state;
    size_t whole = self->info.width / 8, rest = self->info.width % 8;
    for (int y = rows.begin; y < rows.end; y++) {
        const uint8_t *bits = (const uint8_t *)(expansion->map.strong + y * expansion->map.words);
        uint8_t *out = self->row[y];
        UNROLLED_FOR (size_t i = 0; i < whole; i++)
            memcpy(out + 8 * i, expansion->pixels[bits[i]], 8);
        if (rest)
            memcpy(out + 8 * whole, expansion->pixels[bits[whole]], rest);
    }
}

struct source *hysteresis_mask(const struct hysteresis *map, const struct image_info *like,
                               int band_rows)
{
    struct flood flood = { map, { 0, map->height }, { 0 } };
    for (int y = band_rows; y < map->height; y += band_rows) {
        seed_row(&flood, y - 1);
        seed_row(&flood, y);
    }
    free(flood.fronts.items);

    struct expansion expansion = { .map = *map };
    for (int bits = 0; bits < 256; bits++)
        for (int i = 0; i < 8; i++)
            expansion.pixels[bits][i] = bits >> i & 1 ? UINT8_MAX : 0;
    struct image_info info = picture_info(like->width, like->height, 1, UINT8_MAX);
    info.kind = KIND_MASK;
    info.file = like->file;
    return source_new(
        &(struct stage){ .info = info, .run = expand_band, .state = FRAME_COPY(expansion) });
}
