#include "recon/bundle_system.h"

#include "base/memory.h"

static int add_block(struct bundle_system *system, int size)
{
    system->block_sizes[system->block_count] = size;
    return system->block_count++;
}

/* Returns how many blocks at the end are lenses that many views share. */
static int number_blocks(struct bundle_system *system)
{
    const struct bundle *bundle = &system->bundle;
    for (int v = 0; v < bundle->view_count; v++) {
        system->pose_blocks[v] = bundle->views[v].fixed ? -1 : add_block(system, POSE_TERMS);
        system->lenses[v].block = -1;
    }
    if (!bundle->lenses)
        return 0;
    struct buckets users = buckets_by_key(&bundle->views->lens, sizeof *bundle->views,
                                          bundle->view_count, bundle->lens_count);
    int trailing = 0;
    for (int shared = 0; shared < 2; shared++)
        for (int l = 0; l < bundle->lens_count; l++) {
            struct free_lens lens = { 0 };
            for (int term = 0; term < LENS_TERMS; term++)
                if (bundle->lenses[l].slack[term] > 0)
                    lens.terms[lens.size++] = term;
            if (!lens.size || !bucket_size(&users, l) || (bucket_size(&users, l) > 1) != shared)
                continue;
            lens.block = add_block(system, lens.size);
            trailing += shared;
            FOR_BUCKET (view, users, l)
                system->lenses[*view] = lens;
        }
    buckets_free(&users);
    return trailing;
}

static int list_couplings(struct bundle_system *system)
{
    const struct bundle *bundle = &system->bundle;
    int *last_point = xcalloc((size_t)system->block_count + 1, sizeof *last_point), count = 0;
    for (int p = 0; p < bundle->point_count; p++) {
        FOR_BUCKET (index, system->by_point, p) {
            int view = bundle->observations[*index].view;
            int blocks[2] = { system->pose_blocks[view], system->lenses[view].block };
            for (int i = 0; i < 2 && !bundle->points[p].fixed; i++) {
                if (blocks[i] < 0 || last_point[blocks[i]] == p + 1)
                    continue;
                last_point[blocks[i]] = p + 1;
                system->couplings[count++] = (struct coupling){
                    .block = blocks[i], .point = p, .size = system->block_sizes[blocks[i]]
                };
            }
        }
        system->coupling_starts[p + 1] = count;
    }
    free(last_point);
    return count;
}

static struct buckets find_neighbors(const struct bundle_system *system)
{
    LIST(int) pairs = { 0 };
    int *last_block = xcalloc((size_t)system->block_count + 1, sizeof *last_block);
    for (int block = 0; block < system->block_count; block++)
        FOR_BUCKET (index, system->by_block, block) {
            const int *starts = system->coupling_starts + system->couplings[*index].point;
            for (int c = starts[0]; c < starts[1]; c++) {
                int other = system->couplings[c].block;
                if (last_block[other] == block + 1)
                    continue;
                last_block[other] = block + 1;
                *LIST_ADD(pairs) = block;
                *LIST_ADD(pairs) = other;
            }
        }
    for (int v = 0; v < system->bundle.view_count; v++) {
        int pose = system->pose_blocks[v], lens = system->lenses[v].block;
        for (int i = 0; i < 4 && pose >= 0 && lens >= 0; i++)
            *LIST_ADD(pairs) = i % 3 ? lens : pose;
    }
    struct buckets neighbors =
        buckets_of_pairs((const int(*)[2])pairs.items, pairs.count / 2, system->block_count);
    free(pairs.items);
    free(last_block);
    return neighbors;
}

static void index_couplings(struct bundle_system *system, int count)
{
    buckets_free(&system->by_block);
    system->by_block = buckets_by_key(&system->couplings->block, sizeof *system->couplings, count,
                                      system->block_count);
}

static void sort_couplings(struct bundle_system *system, int count)
{
    size_t values = 0;
    for (int c = 0; c < count; c++) {
        struct coupling next = system->couplings[c];
        next.column = system->reduced.column[next.block];
        int at = c, first = system->coupling_starts[next.point];
        for (; at > first && system->couplings[at - 1].column > next.column; at--)
            system->couplings[at] = system->couplings[at - 1];
        system->couplings[at] = next;
        values += 3 * (size_t)next.size;
    }
    double *next = system->coupling_values = buffer_alloc(values * sizeof(double));
    for (int c = 0; c < count; next += 3 * system->couplings[c++].size)
        system->couplings[c].values = next;
    index_couplings(system, count);
}

struct bundle_system bundle_system_new(const struct bundle *bundle)
{
    size_t views = (size_t)bundle->view_count + 1, points = (size_t)bundle->point_count + 1;
    const struct bundle_observation *seen = bundle->observations;
    size_t count = bundle->observation_count;
    struct bundle_system system = {
        .bundle = *bundle,
        .by_point = buckets_by_key(&seen->point, sizeof *seen, count, bundle->point_count),
        .by_view = buckets_by_key(&seen->view, sizeof *seen, count, bundle->view_count),
        .block_sizes = xcalloc(2 * views, sizeof(int)),
        .pose_blocks = xcalloc(views, sizeof(int)),
        .lenses = xcalloc(views, sizeof(struct free_lens)),
        .couplings = xmalloc(2 * count * sizeof(struct coupling)),
        .coupling_starts = xcalloc(points, sizeof(int)),
        .points = xmalloc(points * sizeof(struct point_system)),
        .views = xmalloc(views * sizeof(struct view_system)),
    };
    int trailing = number_blocks(&system), couplings = list_couplings(&system);
    index_couplings(&system, couplings);
    struct buckets neighbors = find_neighbors(&system);
    system.reduced = skyline_new(system.block_sizes, system.block_count, trailing, &neighbors);
    buckets_free(&neighbors);
    sort_couplings(&system, couplings);
    return system;
}

void bundle_system_free(struct bundle_system *system)
{
    buckets_free(&system->by_point);
    buckets_free(&system->by_view);
    buckets_free(&system->by_block);
    free(system->block_sizes);
    free(system->pose_blocks);
    free(system->lenses);
    free(system->couplings);
    free(system->coupling_starts);
    buffer_free(system->coupling_values);
    free(system->points);
    free(system->views);
    skyline_free(&system->reduced);
}
