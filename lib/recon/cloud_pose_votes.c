/* Two points with normals have a distance and three angles that no motion changes. Each pair of the
 * scan looks up its likes, which vote for a partner of its first point and a turn about the normal.
 */
#include "base/memory.h"
#include "base/threads.h"
#include "math/buckets.h"
#include "math/matrix3.h"
#include "math/ranking.h"
#include "recon/cloud_register.h"

enum { LENGTHS = 24, ANGLES = 15, TURNS = 32, KEYS = LENGTHS * ANGLES * ANGLES * ANGLES };
enum { MOST_VOTERS = 200 };

struct pair {
    int key;
    uint16_t first;
    uint8_t turn; /* in 256ths */
};

struct election {
    const struct mesh *from, *to;
    float step;
    struct pair *pairs;
    struct buckets by_key;
    int voters;
    struct similarity guesses[MOST_VOTERS];
    float scores[MOST_VOTERS];
};

/* Rows: two tangents and the normal. */
static void frame_at(double frame[3][3], const struct mesh *cloud, size_t point)
{
    const float *normal = cloud_normal(cloud, point);
    double aside[3] = { 0 };
    aside[fabsf(normal[0]) > 0.7F] = 1;
    for (int i = 0; i < 3; i++)
        frame[2][i] = normal[i];
    cross3(frame[0], aside, frame[2]);
    normalize3(frame[0]);
    cross3(frame[1], frame[2], frame[0]);
}

/* Bins need only be nearly even, so these two stand in for acos and atan2. */
static int angle_bin(double cosine)
{
    double size = MIN(fabs(cosine), 0.9999), part = sqrt(1 - size) * (0.5 - 0.055 * size);
    return (int)((0.5 + copysign(0.5 - part, -cosine)) * ANGLES);
}

static uint8_t turn_of(double x, double y)
{
    double slant = (fabs(y) - fabs(x)) / (fabs(y) + fabs(x) + 1e-12);
    double in_quadrant = 32 + slant * (40 - 8 * slant * slant);
    return (uint8_t)(int)(copysign(64 - copysign(64 - in_quadrant, x), y) + 256.5);
}

/* The key is -1 for pairs that are too long, or so flat that they would match anywhere. */
static struct pair pair_of(const struct mesh *cloud, const double frame[3][3], size_t first,
                           size_t second, float step)
{
    double way[3], normal[3];
    for (int i = 0; i < 3; i++) {
        way[i] = (double)cloud->positions[second][i] - cloud->positions[first][i];
        normal[i] = cloud_normal(cloud, second)[i];
    }
    double length = normalize3(way) / step, rise = dot3(way, frame[2]),
           bend = dot3(normal, frame[2]);
    if (!(length > 0.5 && length < LENGTHS) || (bend > 0.98 && fabs(rise) < 0.1))
        return (struct pair){ .key = -1 };

    int key = ((int)length * ANGLES + angle_bin(rise)) * ANGLES + angle_bin(dot3(way, normal));
    return (struct pair){ key * ANGLES + angle_bin(bend), (uint16_t)first,
                          turn_of(dot3(way, frame[0]), dot3(way, frame[1])) };
}

static void list_pairs(void *context, int first)
{
    const struct election *work = context;
    size_t count = work->to->vertex_count;
    double frame[3][3];
    frame_at(frame, work->to, first);
    for (size_t second = 0; second < count; second++)
        work->pairs[first * count + second] = pair_of(work->to, frame, first, second, work->step);
}

static void cast_votes(void *context, int voter)
{
    struct election *work = context;
    size_t first = voter * work->from->vertex_count / work->voters, best = 0;
    size_t bins = work->to->vertex_count * TURNS;
    uint32_t *tally = xcalloc(bins, sizeof *tally);
    double frame[3][3], partner[3][3], back[3][3], turn[3][3];
    frame_at(frame, work->from, first);
    for (size_t second = 0; second < work->from->vertex_count; second++) {
        struct pair pair = pair_of(work->from, frame, first, second, work->step);
        if (pair.key < 0)
            continue;
        FOR_BUCKET (like, work->by_key, pair.key)
            tally[(*like >> 8) * TURNS + (uint8_t)(*like - pair.turn) / (256 / TURNS)]++;
    }
    for (size_t bin = 0; bin < bins; bin++)
        best = tally[bin] > tally[best] ? bin : best;
    work->scores[voter] = (float)tally[best];
    free(tally);
    struct similarity *guess = &work->guesses[voter];
    frame_at(partner, work->to, best / TURNS);
    transpose3x3(back, partner);
    rotation_about(turn, (double[]){ 0, 0, ((double)(best % TURNS) + 0.5) * 2 * M_PI / TURNS });
    chain3x3(guess->R, back, turn, frame);
    const float *at = work->from->positions[first];
    guess->scale = 1;
    for (int i = 0; i < 3; i++)
        guess->t[i] = work->to->positions[best / TURNS][i] -
                      dot3(guess->R[i], (double[]){ at[0], at[1], at[2] });
}

static bool are_alike(const struct similarity *a, const struct similarity *b,
                      const struct mesh *cloud, double step)
{
    for (size_t probe = 0; probe < 8; probe++) {
        const float *at = cloud->positions[probe * cloud->vertex_count / 8];
        for (int i = 0; i < 3; i++) {
            const double point[3] = { at[0], at[1], at[2] };
            if (fabs(dot3(a->R[i], point) + a->t[i] - dot3(b->R[i], point) - b->t[i]) > 1.5 * step)
                return false;
        }
    }
    return true;
}

int vote_for_poses(const struct mesh *from, const struct mesh *to, double step,
                   struct similarity *guesses, int most)
{
    size_t pairs = to->vertex_count * to->vertex_count;
    struct election work = { from, to, (float)step, xcalloc(pairs, sizeof(struct pair)),
                             .voters = (int)MIN(from->vertex_count, MOST_VOTERS) };
    parallel_for((int)to->vertex_count, list_pairs, &work);
    work.by_key = buckets_by_key(&work.pairs->key, sizeof *work.pairs, pairs, KEYS);
    for (int *item = work.by_key.items; item < work.by_key.items + work.by_key.starts[KEYS]; item++)
        *item = work.pairs[*item].first << 8 | work.pairs[*item].turn;
    free(work.pairs);
    parallel_for(work.voters, cast_votes, &work);
    buckets_free(&work.by_key);
    int order[MOST_VOTERS];
    int ranked = highest_scores(order, MIN(most, MOST_VOTERS), work.scores, work.voters), count = 0;
    for (int i = 0; i < ranked; i++) {
        bool is_new = true;
        for (int earlier = 0; earlier < count; earlier++)
            is_new &= !are_alike(&guesses[earlier], &work.guesses[order[i]], from, step);
        if (is_new)
            guesses[count++] = work.guesses[order[i]];
    }
    return count;
}
