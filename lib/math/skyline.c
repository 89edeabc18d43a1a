#include "math/skyline.h"

#include "base/memory.h"

/* Appends the blocks that `start` reaches, breadth first, and returns the queue's new length. */
static int visit_from(int start, int *queue, int length, bool *seen,
                      const struct buckets *neighbors)
{
    int next = length;
    queue[length++] = start;
    seen[start] = true;
    for (; next < length; next++) {
        int first_new = length;
        FOR_BUCKET (other, *neighbors, queue[next]) {
            if (seen[*other])
                continue;
            seen[*other] = true;
            int at = length++, degree = bucket_size(neighbors, *other);
            for (; at > first_new && bucket_size(neighbors, queue[at - 1]) > degree; at--)
                queue[at] = queue[at - 1];
            queue[at] = *other;
        }
    }
    return length;
}

/* The reverse of Cuthill and McKee's order, from a far end of each connected part. */
static void place_blocks(struct skyline *system, const int *sizes, int count, int trailing,
                         const struct buckets *neighbors)
{
    int *queue = xcalloc((size_t)count + 1, sizeof *queue), length = 0;
    bool *seen = xcalloc((size_t)count + 1, sizeof *seen);
    memset(seen + count - trailing, true, trailing);
    for (int block = 0; block < count; block++) {
        if (seen[block])
            continue;
        int end = visit_from(block, queue, length, seen, neighbors);
        for (int i = length; i < end; i++)
            seen[queue[i]] = false;
        length = visit_from(queue[end - 1], queue, length, seen, neighbors);
    }
    for (int i = 0; i < count; i++) {
        int block = i < length ? queue[length - 1 - i] : i;
        system->column[block] = system->unknowns;
        system->unknowns += sizes[block];
    }
    free(queue);
    free(seen);
}

static size_t row_length(const struct skyline *system, int row)
{
    return row + MAX_SKYLINE_BLOCK - system->first[row / SKYLINE_GROUP];
}

struct skyline skyline_new(const int *sizes, int block_count, int trailing,
                           const struct buckets *neighbors)
{
    struct skyline system = { .column = xcalloc((size_t)block_count + 1, sizeof(int)) };
    place_blocks(&system, sizes, block_count, trailing, neighbors);
    system.size = round_up(MAX(system.unknowns, 1), SKYLINE_GROUP);
    system.first = xcalloc(system.size / SKYLINE_GROUP, sizeof(int));
    for (int group = 0; group < system.size / SKYLINE_GROUP; group++)
        system.first[group] = group * SKYLINE_GROUP;
    for (int block = 0; block < block_count; block++) {
        int first = system.column[block];
        FOR_BUCKET (other, *neighbors, block)
            first = MIN(first, system.column[*other]);
        for (int i = system.column[block]; i < system.column[block] + sizes[block]; i++)
            system.first[i / SKYLINE_GROUP] = MIN(system.first[i / SKYLINE_GROUP], first);
    }
    for (int i = 0; i < system.size; i++)
        system.value_count += row_length(&system, i);
    system.values = xcalloc(system.value_count, sizeof(double));
    system.right = xcalloc(system.size, sizeof(double));
    system.row = xcalloc(system.size, sizeof(double *));
    double *next = system.values;
    for (int i = 0; i < system.size; next += row_length(&system, i++))
        system.row[i] = next - system.first[i / SKYLINE_GROUP];
    return system;
}

void skyline_free(struct skyline *system)
{
    free(system->column);
    free(system->first);
    free((void *)system->row);
    free(system->right);
    free(system->values);
}

void skyline_clear(const struct skyline *system)
{
    memset(system->values, 0, system->value_count * sizeof(double));
    memset(system->right, 0, system->size * sizeof(double));
    for (int i = system->unknowns; i < system->size; i++)
        system->row[i][i] = 1;
}

bool skyline_solve(const struct skyline *system)
{
    if (!ISA_PICK(skyline_factor)(system))
        return false;
    double *x = system->right;
    for (int i = 0; i < system->size; i++) {
        double sum = x[i];
        for (int j = system->first[i / SKYLINE_GROUP]; j < i; j++)
            sum -= system->row[i][j] * x[j];
        x[i] = sum / system->row[i][i];
    }
    skyline_back_substitute(system);
    return true;
}

void skyline_back_substitute(const struct skyline *system)
{
    double *x = system->right;
    for (int i = system->size - 1; i >= 0; i--) {
        double value = x[i] /= system->row[i][i];
        for (int j = system->first[i / SKYLINE_GROUP]; j < i; j++)
            x[j] -= system->row[i][j] * value;
    }
}
