/* Neighbours vote on whether their normals agree. In each round every group of points joins the
 * group that it has the clearest sum of votes with, so no single link decides, as in a tree. */
#include "base/memory.h"
#include "math/buckets.h"
#include "math/vector3.h"
#include "recon/cloud_survey.h"

struct vote {
    int low, high; /* groups */
    float weight;  /* negative if they disagree */
};

struct groups {
    int count;
    int *parent;
    bool *flipped; /* against the parent */
    struct vote *votes;
    size_t vote_count;
};

/* A link across a thin wall joins parallel normals that should differ, so it counts for little. */
static float link_weight(const struct mesh *cloud, const struct cloud_survey *survey, size_t a,
                         size_t b)
{
    const struct point_patch *p = &survey->patches[a], *q = &survey->patches[b];
    float step[3];
    for (int i = 0; i < 3; i++)
        step[i] = cloud->positions[b][i] - cloud->positions[a][i];
    float length = dot3f(step, step), up = dot3f(step, p->normal), down = dot3f(step, q->normal);
    float level = length > 0 ? 1.001F - MAX(up * up, down * down) / length : 1e-3F;
    float agreement = dot3f(p->normal, q->normal), doubt = 0.1F + p->roughness + q->roughness;
    return agreement * agreement * agreement * level * level / (doubt * doubt);
}

/* Leaves the item's parent a root, so that its `flipped` is against that. */
static int settle(struct groups *groups, int item)
{
    int root = item;
    bool flipped = false;
    for (; groups->parent[root] != root; root = groups->parent[root])
        flipped ^= groups->flipped[root];
    while (item != root) {
        int next = groups->parent[item];
        bool rest = flipped ^ groups->flipped[item];
        groups->parent[item] = root;
        groups->flipped[item] = flipped;
        item = next;
        flipped = rest;
    }
    return root;
}

static void join_clearest(struct groups *groups)
{
    struct vote *best = xcalloc(groups->count, sizeof *best);
    for (const struct vote *vote = groups->votes; vote < groups->votes + groups->vote_count; vote++)
        for (int end = 0; end < 2; end++) {
            struct vote *held = &best[end ? vote->high : vote->low];
            *held = fabsf(vote->weight) > fabsf(held->weight) ? *vote : *held;
        }
    for (const struct vote *vote = best; vote < best + groups->count; vote++) {
        int a = settle(groups, vote->low), b = settle(groups, vote->high);
        if (a == b)
            continue;
        groups->flipped[MAX(a, b)] =
            groups->flipped[vote->low] ^ groups->flipped[vote->high] ^ (vote->weight < 0);
        groups->parent[MAX(a, b)] = MIN(a, b);
    }
    free(best);
}

/* Restates the votes as being between roots, with one sum for each pair. */
static void gather_votes(struct groups *groups)
{
    size_t kept = 0, summed = 0;
    for (int i = 0; i < groups->count; i++)
        settle(groups, i);
    for (size_t i = 0; i < groups->vote_count; i++) {
        struct vote vote = groups->votes[i];
        int a = groups->parent[vote.low], b = groups->parent[vote.high];
        bool turns = groups->flipped[vote.low] != groups->flipped[vote.high];
        if (a != b && fabsf(vote.weight) > 0)
            groups->votes[kept++] =
                (struct vote){ MIN(a, b), MAX(a, b), turns ? -vote.weight : vote.weight };
    }
    struct buckets by_low =
        buckets_by_key(&groups->votes->low, sizeof(struct vote), kept, groups->count);
    struct vote *sums = xmalloc((kept + 1) * sizeof *sums);
    uint32_t *place = xcalloc(groups->count, sizeof *place); /* in sums, from 1 */
    for (int low = 0; low < groups->count; low++) {
        size_t first = summed;
        FOR_BUCKET (index, by_low, low) {
            struct vote vote = groups->votes[*index];
            if (place[vote.high] > first) {
                sums[place[vote.high] - 1].weight += vote.weight;
            } else {
                sums[summed++] = vote;
                place[vote.high] = (uint32_t)summed;
            }
        }
    }
    buckets_free(&by_low);
    free(place);
    free(groups->votes);
    groups->votes = sums;
    groups->vote_count = summed;
}

struct piece {
    double count, center[3], normal[3], bulge, reach;
    bool turns;
};

/* The mean normal is long only for an open sheet. */
static bool is_sheet(const struct piece *piece)
{
    return sqrt(dot3(piece->normal, piece->normal)) > 0.4 * piece->count;
}

static bool faces_inwards(const struct piece *piece)
{
    if (fabs(piece->bulge) > 0.05 * piece->reach)
        return piece->bulge < 0;
    int axis = 0;
    for (int i = 1; i < 3; i++)
        axis = fabs(piece->normal[i]) > fabs(piece->normal[axis]) ? i : axis;
    return piece->normal[axis] < 0;
}

/* A piece bulges outwards, and a flat one faces up its axis. Lesser sheets follow the largest
 * piece, since they are mostly parts of one scan. */
static void decide_sides(struct piece *pieces, size_t count)
{
    struct piece *largest = pieces;
    for (struct piece *piece = pieces; piece < pieces + count; piece++) {
        piece->turns = faces_inwards(piece);
        largest = piece->count > largest->count ? piece : largest;
    }
    for (struct piece *piece = pieces; piece < pieces + count; piece++) {
        double out[3];
        for (int i = 0; i < 3; i++)
            out[i] = is_sheet(largest) ? largest->normal[i] * (largest->turns ? -1 : 1)
                                       : piece->center[i] - largest->center[i];
        if (piece != largest && is_sheet(piece))
            piece->turns = dot3(out, piece->normal) < 0;
    }
}

static void set_normal(struct mesh *cloud, const struct cloud_survey *survey, size_t v, bool turns)
{
    for (int i = 0; i < 3; i++)
        cloud_normal(cloud, v)[i] = survey->patches[v].normal[i] * (turns ? -1.0F : 1.0F) + 0.0F;
}

static void turn_outwards(struct mesh *cloud, const struct cloud_survey *survey,
                          struct groups *groups)
{
    LIST(struct piece) pieces = { 0 };
    int *piece_of = groups->parent;
    for (int v = 0; v < groups->count; v++) {
        bool is_root = piece_of[v] == v;
        piece_of[v] = is_root ? (int)pieces.count : piece_of[piece_of[v]];
        if (is_root || !pieces.items)
            *LIST_ADD(pieces) = (struct piece){ 0 };
        struct piece *piece = &pieces.items[piece_of[v]];
        set_normal(cloud, survey, v, groups->flipped[v]);
        if (survey_is_stray(survey, v, GROSS_SIGMAS))
            continue;
        piece->count++;
        for (int i = 0; i < 3; i++) {
            piece->center[i] += (cloud->positions[v][i] - piece->center[i]) / piece->count;
            piece->normal[i] += cloud_normal(cloud, v)[i];
        }
    }
    for (int v = 0; v < groups->count; v++) {
        if (survey_is_stray(survey, v, GROSS_SIGMAS))
            continue;
        struct piece *piece = &pieces.items[piece_of[v]];
        double out[3];
        for (int i = 0; i < 3; i++) {
            out[i] = cloud->positions[v][i] - piece->center[i];
            piece->bulge += out[i] * cloud_normal(cloud, v)[i];
        }
        piece->reach += sqrt(dot3(out, out));
    }
    decide_sides(pieces.items, pieces.count);
    for (int v = 0; v < groups->count; v++)
        set_normal(cloud, survey, v, groups->flipped[v] != pieces.items[piece_of[v]].turns);
    free(pieces.items);
}

void orient_normals(struct mesh *cloud, const struct cloud_survey *survey, const double *viewpoint)
{
    size_t count = cloud->vertex_count;
    mesh_alloc_normals(cloud);
    for (size_t v = 0; viewpoint && v < count; v++) {
        double facing = 0;
        for (int i = 0; i < 3; i++)
            facing += (viewpoint[i] - cloud->origin[i] - cloud->positions[v][i]) *
                      survey->patches[v].normal[i];
        set_normal(cloud, survey, v, facing < 0);
    }
    if (viewpoint || !count)
        return;
    struct groups groups = { (int)count, xcalloc(count, sizeof(int)), xcalloc(count, sizeof(bool)),
                             xcalloc(count * SURVEY_LINKS, sizeof(struct vote)), 0 };
    for (int v = 0; v < groups.count; v++) {
        groups.parent[v] = v;
        for (const uint32_t *link = survey->links[v]; link < survey->links[v] + SURVEY_LINKS;
             link++)
            groups.votes[groups.vote_count++] =
                (struct vote){ v, (int)*link, link_weight(cloud, survey, v, *link) };
    }
    while (groups.vote_count) {
        join_clearest(&groups);
        gather_votes(&groups);
    }
    turn_outwards(cloud, survey, &groups);
    free(groups.parent);
    free(groups.flipped);
    free(groups.votes);
}
