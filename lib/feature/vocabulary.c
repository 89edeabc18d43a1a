#include "feature/vocabulary.h"

#include "base/random.h"
#include "base/threads.h"
#include "feature/descriptor_means.h"

#include <math.h>

/* The tree grows with the pictures, so a word's list stays short and a query's cost constant. */
enum { BRANCHES = 32, WORD_SIZE = 12, SAMPLES_FOR_A_BRANCH = 40, ROUNDS = 3 };

struct node {
    const struct packed_descriptors *all;
    uint32_t *members;
    int count;
    uint64_t key;
    int *words; /* for each descriptor: its word's first member */
};

/* Places in node->members, by their nearest centre. */
static struct buckets cluster(const struct node *node, int branches)
{
    uint32_t picks[BRANCHES * SAMPLES_FOR_A_BRANCH] = { 0 };
    struct descriptor_subset samples = { node->all, picks,
                                         MIN(node->count, branches * SAMPLES_FOR_A_BRANCH) };
    size_t spacing = node->count / MAX(samples.count, 1);
    for (uint32_t i = 0; i < samples.count; i++)
        picks[i] = node->members[(size_t)i * node->count / samples.count +
                                 random_bits(node->key, i) % spacing];
    struct packed_descriptors centers = descriptor_means(samples, branches, ROUNDS);
    struct nearest *homes = find_nearest(
        (struct descriptor_subset){ node->all, node->members, node->count }, &centers, true);
    struct buckets clusters =
        buckets_by_key((const int *)homes->index, sizeof *homes, node->count, branches);
    free(homes);
    packed_descriptors_free(&centers);
    return clusters;
}

static void split_node(void *nodes, int index)
{
    const struct node *node = (struct node *)nodes + index;
    int branches = MIN(node->count / WORD_SIZE, BRANCHES), largest = 0;
    for (int i = 0; i < node->count; i++)
        node->words[node->members[i]] = (int)node->members[0];
    if (branches < 2)
        return;
    struct buckets clusters = cluster(node, branches);
    for (int i = 0; i < node->count; i++)
        clusters.items[i] = (int)node->members[clusters.items[i]];
    struct node children[BRANCHES];
    for (int c = 0; c < branches; c++) {
        children[c] =
            (struct node){ node->all, (uint32_t *)clusters.items + clusters.starts[c],
                           bucket_size(&clusters, c), random_key(node->key, c), node->words };
        largest = MAX(largest, children[c].count);
    }
    if (largest < 0.95 * node->count) /* or else they are all much the same */
        parallel_for(branches, split_node, children);
    buckets_free(&clusters);
}

/* Strikes out a word's further uses in one picture. */
static void drop_repeats(int *words, const int *pictures, int count)
{
    int *last_user = xcalloc((size_t)count + 1, sizeof *last_user);
    for (int i = 0; i < count; i++) {
        bool repeats = last_user[words[i]] == pictures[i] + 1;
        last_user[words[i]] = pictures[i] + 1;
        words[i] = repeats ? -1 : words[i];
    }
    free(last_user);
}

struct vocabulary vocabulary_learn(const struct packed_descriptors *descriptors,
                                   const int *pictures, int picture_count, uint64_t seed)
{
    int count = (int)descriptors->count, kept = 0;
    struct node root = { descriptors, all_indices(count), count, seed,
                         xcalloc((size_t)count + 1, sizeof(int)) };
    split_node(&root, 0);
    drop_repeats(root.words, pictures, count);
    int(*uses)[2] = xcalloc((size_t)count + 1, sizeof *uses);
    for (int i = 0; i < count; i++)
        if (root.words[i] >= 0)
            memcpy(uses[kept++], (int[]){ pictures[i], root.words[i] }, sizeof *uses);
    struct vocabulary vocabulary = { picture_count, buckets_of_pairs(uses, kept, picture_count),
                                     .word_weights = xcalloc((size_t)count + 1, sizeof(float)),
                                     .picture_weights = xcalloc(picture_count, sizeof(float)) };
    for (int i = 0; i < kept; i++)
        memcpy(uses[i], (int[]){ uses[i][1], uses[i][0] }, sizeof *uses);
    vocabulary.pictures_of = buckets_of_pairs(uses, kept, count);
    for (int picture = 0; picture < picture_count; picture++) {
        float sum = 0;
        FOR_BUCKET (word, vocabulary.words_of, picture) {
            float rarity =
                log1pf((float)picture_count / (float)bucket_size(&vocabulary.pictures_of, *word));
            sum += vocabulary.word_weights[*word] = rarity * rarity;
        }
        vocabulary.picture_weights[picture] = sum > 0 ? 1 / sqrtf(sum) : 0;
    }
    free(uses);
    free(root.members);
    free(root.words);
    return vocabulary;
}

void vocabulary_free(struct vocabulary *vocabulary)
{
    buckets_free(&vocabulary->words_of);
    buckets_free(&vocabulary->pictures_of);
    free(vocabulary->word_weights);
    free(vocabulary->picture_weights);
}

void vocabulary_likeness(float *likeness, const struct vocabulary *vocabulary, int picture)
{
    memset(likeness, 0, vocabulary->picture_count * sizeof *likeness);
    FOR_BUCKET (word, vocabulary->words_of, picture)
        FOR_BUCKET (other, vocabulary->pictures_of, *word)
            likeness[*other] += vocabulary->word_weights[*word];
    for (int other = 0; other < vocabulary->picture_count; other++)
        likeness[other] *=
            vocabulary->picture_weights[picture] * vocabulary->picture_weights[other];
    likeness[picture] = 0;
}
