#include "segment/components.h"

#include "base/threads.h"

#include "segment/sets.h"

enum { BAND_RUNS = 1 << 15 };

struct joining {
    const struct runs *runs;
    int32_t *parents;
    int reach;
};

/* Most runs touch just one above them, and need no search for roots. */
ALWAYS_INLINE void join_runs(int32_t *parents, size_t above, size_t below)
{
    if (parents[below] == (int32_t)below)
        parents[below] = parents[above];
    else if (parents[below] != parents[above])
        sets_join(parents, (int32_t)above, (int32_t)below);
}

static void join_to_row_above(const struct joining *joining, int y)
{
    const struct runs *runs = joining->runs;
    const struct run *items = runs->items;
    size_t above = runs->start[y - 1], first = runs->start[y], last = runs->start[y + 1];
    for (size_t i = first; i < last && above < first;) {
        struct run a = items[above], b = items[i];
        if (a.label == b.label &&
            MAX(a.begin, b.begin) < MIN(a.end, b.end) + (joining->reach && a.label))
            join_runs(joining->parents, above, i);
        /* Where both end together, each may still touch the other's successor at a corner. */
        if (joining->reach && a.label && a.end == b.end && i + 1 < last &&
            items[i + 1].begin == a.end && items[i + 1].label == a.label)
            join_runs(joining->parents, above, i + 1);
        above += a.end <= b.end;
        i += a.end > b.end;
    }
}

static void join_band(void *joining, size_t begin, size_t end)
{
    for (size_t y = begin + 1; y < end; y++)
        join_to_row_above(joining, (int)y);
}

struct components find_components(const struct runs *runs, bool diagonal)
{
    struct joining joining = { runs, sets_new(runs->count), diagonal };
    int band_rows = divide_up(runs->height, (int)(runs->count / BAND_RUNS) + 1);
    parallel_ranges(runs->height, band_rows, join_band, &joining);
    for (int y = band_rows; y < runs->height; y += band_rows)
        join_to_row_above(&joining, y);
    return (struct components){ sets_number(joining.parents, runs->count, 1), joining.parents };
}

int64_t *component_areas(const struct runs *runs, struct components components)
{
    int64_t *areas = frame_alloc((components.count + 1) * sizeof *areas);
    for (size_t i = 0; i < runs->count; i++)
        areas[components.of_run[i]] += runs->items[i].end - runs->items[i].begin;
    return areas;
}

void keep_components(struct runs *runs, struct components components, const bool *stays)
{
    size_t kept = 0, i = 0;
    for (int y = 0; y < runs->height; runs->start[++y] = kept)
        for (; i < runs->start[y + 1]; i++) {
            runs->items[kept] = runs->items[i];
            kept += stays[components.of_run[i]];
        }
    runs->count = kept;
}

/* Calls `visit` with the indices of each two runs that share some sides of pixels, and how many. */
ALWAYS_INLINE void each_contact(const struct runs *runs, void (*visit)(void *, size_t, size_t, int),
                                void *context)
{
    const struct run *items = runs->items;
    for (int y = 0; y < runs->height; y++)
        for (size_t i = runs->start[y], above = runs->start[MAX(y - 1, 0)]; i < runs->start[y + 1];
             i++) {
            if (i > runs->start[y])
                visit(context, i - 1, i, 1);
            above = y ? run_reaching(runs, y - 1, above, items[i].begin) : 0;
            for (size_t k = above; k < runs->start[y] && items[k].begin < items[i].end; k++)
                visit(context, k, i,
                      MIN(items[k].end, items[i].end) - MAX(items[k].begin, items[i].begin));
        }
}

enum { OPEN = -1 };

struct enclosure {
    const struct runs *runs;
    const int32_t *piece;
    int32_t *around; /* by piece: the one label that it touches, 0 for none yet, or OPEN */
};

static void note_surround(void *context, size_t a, size_t b, int length)
{
    (void)length;
    const struct enclosure *enclosure = context;
    int32_t first = enclosure->runs->items[a].label, second = enclosure->runs->items[b].label;
    int32_t *around = &enclosure->around[enclosure->piece[first ? b : a]];
    if (!first != !second)
        *around = !*around || *around == first + second ? first + second : OPEN;
}

/* With one label, only the gaps need be joined, and those that reach the border stay. */
static struct runs fill_mask(const struct runs *mask)
{
    struct runs gaps = runs_inverted(mask);
    struct components pieces = find_components(&gaps, false);
    bool *is_open = frame_alloc(pieces.count + 1);
    for (int y = 0; y < gaps.height; y++)
        for (size_t i = gaps.start[y]; i < gaps.start[y + 1]; i++)
            if (y == 0 || y == gaps.height - 1 || gaps.items[i].begin == 0 ||
                gaps.items[i].end == gaps.width)
                is_open[pieces.of_run[i]] = true;
    keep_components(&gaps, pieces, is_open);
    return runs_inverted(&gaps);
}

struct runs fill_enclosed(const struct runs *runs)
{
    if (runs_largest_label(runs) <= 1)
        return fill_mask(runs);
    struct runs all = runs_with_background(runs);
    struct components pieces = find_components(&all, false);
    struct enclosure enclosure = { &all, pieces.of_run,
                                   frame_alloc((pieces.count + 1) * sizeof(int32_t)) };
    for (int y = 0; y < all.height; y++)
        for (size_t i = all.start[y]; i < all.start[y + 1]; i++)
            if (y == 0 || y == all.height - 1 || i == all.start[y] || i + 1 == all.start[y + 1])
                enclosure.around[pieces.of_run[i]] = OPEN;
    each_contact(&all, note_surround, &enclosure);
    for (size_t i = 0; i < all.count; i++)
        pieces.of_run[i] =
            all.items[i].label ? all.items[i].label : MAX(enclosure.around[pieces.of_run[i]], 0);
    return runs_relabelled(&all, pieces.of_run);
}

struct contact {
    int32_t stray, other, length;
};

struct strays {
    const int32_t *piece;
    int32_t *home; /* by piece: the new label, or 0 while it is a stray */
    LIST(struct contact) contacts;
};

static void note_contact(void *context, size_t a, size_t b, int length)
{
    struct strays *strays = context;
    int32_t pair[] = { strays->piece[a], strays->piece[b] };
    for (int i = 0; i < 2 && pair[0] != pair[1]; i++)
        if (!strays->home[pair[i]])
            *LIST_ADD(strays->contacts) = (struct contact){ pair[i], pair[1 - i], length };
}

/* Strays that touch only other strays wait for a later round. */
static void settle_strays(struct strays *strays, int32_t piece_count)
{
    struct contact *best = frame_alloc((piece_count + 1) * sizeof *best);
    struct contact *contacts = strays->contacts.items;
    for (size_t count = strays->contacts.count, waiting; count; count = waiting) {
        for (const struct contact *at = contacts; at < contacts + count; at++)
            if (strays->home[at->other] && at->length > best[at->stray].length)
                best[at->stray] = *at;
        waiting = 0;
        for (const struct contact *at = contacts; at < contacts + count; at++)
            if (best[at->stray].length)
                strays->home[at->stray] = strays->home[best[at->stray].other];
            else
                contacts[waiting++] = *at;
    }
}

struct runs absorb_strays(const struct runs *runs)
{
    struct components pieces = find_components(runs, false);
    const int64_t *areas = component_areas(runs, pieces);
    int32_t largest = runs_largest_label(runs), count = 0;
    int32_t *kept = frame_alloc((largest + 1) * sizeof *kept);
    for (size_t i = 0; i < runs->count; i++)
        if (areas[pieces.of_run[i]] > areas[kept[runs->items[i].label]])
            kept[runs->items[i].label] = pieces.of_run[i];
    struct strays strays = { .piece = pieces.of_run,
                             .home = frame_alloc((pieces.count + 1) * sizeof(int32_t)) };
    for (int32_t label = 1; label <= largest; label++)
        if (kept[label])
            strays.home[kept[label]] = ++count;
    each_contact(runs, note_contact, &strays);
    settle_strays(&strays, pieces.count);

    free(strays.contacts.items);
    for (size_t i = 0; i < runs->count; i++)
        pieces.of_run[i] = strays.home[pieces.of_run[i]];
    return runs_relabelled(runs, pieces.of_run);
}
