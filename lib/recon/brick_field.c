#include "recon/brick_field.h"

static bool is_within(int level, const int place[3])
{
    return (unsigned)(place[0] | place[1] | place[2]) < 1U << level;
}

static int octant(const int place[3], int shift)
{
    return (place[0] >> shift & 1) | (place[1] >> shift & 1) << 1 | (place[2] >> shift & 1) << 2;
}

int brick_find(const struct brick_field *field, int level, const int place[3])
{
    int brick = is_within(level, place) ? 0 : -1;
    for (int above = 0; above < level && brick >= 0; above++)
        brick = field->levels[above].bricks.items[brick].children[octant(place, level - above - 1)];
    return brick;
}

void brick_add(struct brick_field *field, int level, const int place[3])
{
    int root = field->levels[0].bricks.count ? 0 : -1, *slot = &root;
    for (int at = 0; at <= level && is_within(level, place); at++) {
        __auto_type bricks = &field->levels[at].bricks;
        int shift = level - at;
        if (*slot < 0) {
            *slot = (int)bricks->count;
            *LIST_ADD(*bricks) =
                (struct brick){ { place[0] >> shift, place[1] >> shift, place[2] >> shift },
                                { -1, -1, -1, -1, -1, -1, -1, -1 } };
        }
        if (shift)
            slot = &bricks->items[*slot].children[octant(place, shift - 1)];
    }
}

static size_t block_cells(const struct iso_block *block)
{
    return (size_t)block->count[0] * block->count[1] * block->count[2];
}

struct iso_block block_above(const struct iso_block *block)
{
    struct iso_block above;
    for (int i = 0; i < 3; i++) {
        above.first[i] = (block->first[i] - 1) >> 1;
        above.count[i] = ((block->first[i] + block->count[i]) >> 1) - above.first[i] + 1;
    }
    return above;
}

/* Three parts of the nearer cell to one of the further, in steps that fusing cannot change. */
ALWAYS_INLINE void double_axis(float *restrict to, const float *restrict from, int first, int count,
                               size_t run)
{
    for (int cell = first; cell < first + count; cell++, to += run) {
        const float *near = from + ((cell >> 1) - ((first - 1) >> 1)) * run;
        const float *far = cell & 1 ? near + run : near - run;
        for (size_t i = 0; i < run; i++)
            to[i] = (2 * near[i] + (near[i] + far[i])) * 0.25F;
    }
}

void block_from_above(const struct iso_block *block, const float *above, float *values)
{
    const struct iso_block coarse = block_above(block);
    const size_t width = block->count[0], area = width * block->count[1];
    float *planes = xmalloc((area * coarse.count[2] + width * coarse.count[1]) * sizeof *planes);
    float *rows = planes + area * coarse.count[2];
    for (int z = 0; z < coarse.count[2]; z++) {
        for (int y = 0; y < coarse.count[1]; y++, above += coarse.count[0])
            double_axis(rows + y * width, above, block->first[0], block->count[0], 1);
        double_axis(planes + z * area, rows, block->first[1], block->count[1], width);
    }
    double_axis(values, planes, block->first[2], block->count[2], area);
    free(planes);
}

static void copy_overlap(const float *brick, const int place[3], const struct iso_block *block,
                         float *values)
{
    int low[3], high[3];
    for (int i = 0; i < 3; i++) {
        low[i] = MAX(block->first[i], place[i] * BRICK);
        high[i] = MIN(block->first[i] + block->count[i], (place[i] + 1) * BRICK);
    }
    for (int z = low[2]; z < high[2]; z++)
        for (int y = low[1]; y < high[1]; y++)
            memcpy(&values[((z - block->first[2]) * block->count[1] + y - block->first[1]) *
                               block->count[0] +
                           low[0] - block->first[0]],
                   &brick[(z % BRICK * BRICK + y % BRICK) * BRICK + low[0] % BRICK],
                   (high[0] - low[0]) * sizeof *values);
}

/* Counts the places that lack a brick, then those with one, whose part is copied if asked. */
static void visit_bricks(const struct brick_field *field, int level,
                         const float (*source)[BRICK_CELLS], const struct iso_block *block,
                         float *values, int tally[2])
{
    int low[3], high[3], at[3];
    for (int i = 0; i < 3; i++) {
        low[i] = block->first[i] >> 3;
        high[i] = (block->first[i] + block->count[i] - 1) >> 3;
    }
    tally[0] = tally[1] = 0;
    for (at[2] = low[2]; at[2] <= high[2]; at[2]++)
        for (at[1] = low[1]; at[1] <= high[1]; at[1]++)
            for (at[0] = low[0]; at[0] <= high[0]; at[0]++) {
                int brick = brick_find(field, level, at);
                tally[brick >= 0]++;
                if (brick >= 0 && source)
                    copy_overlap(source[brick], at, block, values);
            }
}

void bricks_copy(const struct brick_field *field, int level, const float (*source)[BRICK_CELLS],
                 const struct iso_block *block, float *values)
{
    visit_bricks(field, level, source, block, values, (int[2]){ 0 });
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each level */
void brick_field_read(const struct brick_field *field, int level, const struct iso_block *block,
                      float *values)
{
    if (level < 0) {
        for (size_t i = 0; i < block_cells(block); i++)
            values[i] = field->outside;
        return;
    }
    int tally[2];
    visit_bricks(field, level, NULL, block, NULL, tally);
    if (tally[0]) {
        struct iso_block above = block_above(block);
        float *coarse = xcalloc(block_cells(&above), sizeof *coarse);
        brick_field_read(field, level - 1, &above, coarse);
        block_from_above(block, coarse, values);
        free(coarse);
    }
    if (tally[1])
        bricks_copy(field, level, field->levels[level].values, block, values);
}

bool brick_field_is_uniform(const struct brick_field *field, const struct iso_block *block)
{
    struct iso_block part = *block;
    int level = field->finest, tally[2];
    for (; level > 0; level--, part = block_above(&part)) {
        visit_bricks(field, level, NULL, &part, NULL, tally);
        if (tally[1])
            break;
    }
    if (level == field->finest)
        return false;
    size_t cells = block_cells(&part), inside = 0;
    float *values = xcalloc(cells, sizeof *values);
    brick_field_read(field, level, &part, values);
    for (size_t i = 0; i < cells; i++)
        inside += values[i] < 0;
    free(values);
    return inside == 0 || inside == cells;
}

void brick_field_free(struct brick_field *field)
{
    for (int level = 0; level < MAX_BRICK_LEVELS; level++) {
        free(field->levels[level].bricks.items);
        free(field->levels[level].values);
    }
}
