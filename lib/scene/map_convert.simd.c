/* Directions and places go a vector at a time where they take trigonometry or run along one face.
 */
#include "base/simd_bytes.h"
#include "base/simd_math.h"
#include "image/channels.h"
#include "image/samples.h"
#include "math/vector3_simd.h"
#include "scene/map_plan.h"

struct lane_taps {
    int32_t x[4][LANES], y[4][LANES];
    float weight[4][LANES];
};

/* The last row of a cube's face that was met: along it the direction is linear in u. */
struct face_row {
    float v, left, right, first[3], slope[3];
};

static void find_face_row(struct face_row *row, enum map_layout layout, float u, float v)
{
    int cells[2];
    float place[2], last[3];
    int face = cube_face_at(layout, (float[]){ u, v }, place);
    if (face < 0)
        return;
    map_cells(layout, cells);
    float column = rintf(u * (float)cells[0] - place[0]);
    *row = (struct face_row){ .v = v,
                              .left = column / (float)cells[0],
                              .right = (column + 1) / (float)cells[0] };
    cube_face_direction(face, (float[]){ 0, place[1] }, row->first);
    cube_face_direction(face, (float[]){ 1, place[1] }, last);
    for (int i = 0; i < 3; i++)
        row->slope[i] = (last[i] - row->first[i]) * (float)cells[0];
}

ALWAYS_INLINE bool is_on_face_row(const struct face_row *row, vfloat u, float v)
{
    return v == row->v && u[0] > row->left && u[LANES - 1] < row->right;
}

/* Returns the lanes that show a direction. A ball's corners take its rim's, so that filtering there
 * stays clean. */
static unsigned find_directions(enum map_layout layout, vfloat u, float v, struct v3 *d,
                                struct face_row *row)
{
    if (layout == LAYOUT_LATLONG) {
        vfloat sine, cosine, ring, up;
        vsincos_turns(u - 0.5F, &sine, &cosine);
        vsincos_turns(vsplat(v / 2), &ring, &up);
        *d = (struct v3){ ring * sine, up, -ring * cosine };
        return ~0U;
    }
    if (layout != LAYOUT_SPHERE && !is_on_face_row(row, u, v))
        find_face_row(row, layout, u[0], v);
    if (is_on_face_row(row, u, v)) {
        *d = v3_unit(v3_add_scaled(v3_splat(row->first), v3_splat(row->slope), u - row->left));
        return ~0U;
    }
    unsigned shown = 0;
    *d = (struct v3){ 0 };
    for (int lane = 0; lane < LANES; lane++) {
        float one[3] = { 0, 0, 1 };
        shown |= (unsigned)(map_direction(layout, (float[]){ u[lane], v }, one) ||
                            layout == LAYOUT_SPHERE)
                 << lane;
        d->x[lane] = one[0];
        d->y[lane] = one[1];
        d->z[lane] = one[2];
    }
    return shown;
}

static void find_taps(enum map_layout layout, const struct image_info *map, struct v3 d,
                      struct lane_taps *taps)
{
    for (int lane = 0; layout != LAYOUT_LATLONG && lane < LANES; lane++) {
        struct map_taps one =
            map_taps(layout, map->width, map->height, (float[]){ d.x[lane], d.y[lane], d.z[lane] });
        UNROLLED_FOR (int k = 0; k < 4; k++) {
            taps->x[k][lane] = one.x[k];
            taps->y[k][lane] = one.y[k];
            taps->weight[k][lane] = one.weight[k];
        }
    }
    if (layout != LAYOUT_LATLONG)
        return;
    vfloat across =
        vclamp(0.5F + vatan2(d.x, -d.z) * (float)(M_1_PI / 2), 0, 1) * (float)map->width + 0.5F;
    vfloat down = vclamp(vatan2(vsqrt(d.x * d.x + d.z * d.z), d.y) * (float)M_1_PI, 0, 1) *
                      (float)map->height +
                  0.5F;
    vint right = vtruncate(across), below = vtruncate(down);
    across -= vto_float(right);
    down -= vto_float(below);
    const vint columns[2] = { right - 1 + ((right == 0) & map->width),
                              right & (right < map->width) };
    const vint rows[2] = { below + (below > 0), below + (below >= map->height) };
    UNROLLED_FOR (int k = 0; k < 4; k++) {
        memcpy(taps->x[k], &columns[k % 2], sizeof taps->x[k]);
        memcpy(taps->y[k], &rows[k / 2], sizeof taps->y[k]);
        vstore(taps->weight[k], (k % 2 ? across : 1 - across) * (k / 2 ? down : 1 - down));
    }
}

static unsigned taps_at(const struct source *self, int x, float across, float y,
                        struct lane_taps *taps, struct face_row *row)
{
    const struct map_plan *plan = self->state;
    struct v3 d;
    unsigned shown = find_directions(plan->conversion.to,
                                     (vto_float(LANE_INDEX + x) + across) / (float)self->info.width,
                                     y / (float)self->info.height, &d, row);
    find_taps(plan->conversion.from, &self->input->info,
              (struct v3){ v3_dot(v3_splat(plan->to_source[0]), d),
                           v3_dot(v3_splat(plan->to_source[1]), d),
                           v3_dot(v3_splat(plan->to_source[2]), d) },
              taps);
    return shown;
}

/* Adds to four channels from `first` on, a vector each. */
ALWAYS_INLINE void add_taps(vfloat sums[4], const struct source *map, const struct lane_taps *taps,
                            vfloat share, size_t first, enum sample_type type)
{
    for (int k = 0; k < 4; k++) {
        const float *at[LANES];
        UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
            at[lane] = (const void *)(map->row[taps->y[k][lane]] +
                                      ((size_t)taps->x[k][lane] * map->info.channels + first) *
                                          sample_bytes(type));
        vfloat words[4], weight = share * vload(taps->weight[k]);
        vgather_transposed(words, at);
        UNROLLED_FOR (int c = 0; c < 4; c++)
            sums[c] += weight * (type == SAMPLE_FLOAT ? words[c]
                                 : type == SAMPLE_U8
                                     ? vto_float((vint)words[0] >> 8 * c & 0xff)
                                     : vto_float((vint)words[c / 2] >> 16 * (c % 2) & 0xffff));
    }
}

/* The same for RGB bytes whose taps lie side by side, so that one load takes two. */
static void add_tap_pairs(vfloat sums[3], const struct source *map, const struct lane_taps *taps,
                          vfloat share)
{
    for (int k = 0; k < 4; k += 2) {
        const float *at[LANES];
        UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
            at[lane] = (const void *)(map->row[taps->y[k][lane]] + 3 * (size_t)taps->x[k][lane]);
        vfloat loaded[4], left = share * vload(taps->weight[k]),
                          right = share * vload(taps->weight[k + 1]);
        vgather_transposed(loaded, at);
        vint words[2] = { (vint)loaded[0], (vint)loaded[1] };
        UNROLLED_FOR (int c = 0; c < 3; c++)
            sums[c] += left * vbyte_at(words, c) + right * vbyte_at(words, 3 + c);
    }
}

ALWAYS_INLINE bool are_side_by_side(const struct lane_taps *taps)
{
    vint left, right;
    memcpy(&left, taps->x[0], sizeof left);
    memcpy(&right, taps->x[1], sizeof right);
    return !vmask_bits(left + 1 != right);
}

/* Each channel's levels go to a plane, which has room for whole vectors. */
static void blend_row(const struct source *self, float *const *planes, int y, vfloat *sums)
{
    const struct map_plan *plan = self->state;
    int samples = plan->samples;
    size_t channels = self->info.channels, padded = round_up(self->info.channels, 4);
    float step = 1 / (float)samples, scale = step * step / (float)self->input->info.maxval;
    bool may_pair = plan->conversion.from == LAYOUT_LATLONG && channels == 3 &&
                    self->input->info.type == SAMPLE_U8;
    struct face_row row = { 0 };
    memset(sums, 0, padded * sizeof *sums);
    for (int x = 0; x < self->info.width; x += LANES) {
        for (int down = 0; down < samples; down++) {
            for (int across = 0; across < samples; across++) {
                struct lane_taps taps;
                unsigned shown = taps_at(self, x, ((float)across + 0.5F) * step,
                                         (float)y + ((float)down + 0.5F) * step, &taps, &row);
                vfloat share =
                    scale * vto_float(((vint){ 0 } + (int32_t)(shown & 0xffff)) >> LANE_INDEX & 1);
                if (may_pair && are_side_by_side(&taps))
                    add_tap_pairs(sums, self->input, &taps, share);
                else
                    for (size_t c = 0; c < channels; c += 4)
                        FOR_SAMPLE_TYPE(self->input->info.type, add_taps, sums + c, self->input,
                                        &taps, share, c);
            }
        }
        for (size_t c = 0; c < channels; c++) {
            vstore(planes[c] + x, sums[c]);
            sums[c] = vsplat(0);
        }
    }
}

static void pick_row(const struct source *self, int y)
{
    size_t bytes = self->info.channels * sample_bytes(self->info.type);
    struct face_row row = { 0 };
    memset(self->row[y], 0, row_bytes(&self->info));
    for (int x = 0; x < self->info.width; x += LANES) {
        struct lane_taps taps;
        unsigned shown = taps_at(self, x, 0.5F, (float)y + 0.5F, &taps, &row);
        for (int lane = 0; lane < MIN(LANES, self->info.width - x); lane++) {
            int best = 0;
            for (int k = 1; k < 4; k++)
                best = taps.weight[k][lane] > taps.weight[best][lane] ? k : best;
            if (shown >> lane & 1)
                memcpy(self->row[y] + (x + lane) * bytes,
                       self->input->row[taps.y[best][lane]] + taps.x[best][lane] * bytes, bytes);
        }
    }
}

void PER_ISA(convert_map_band)(const struct source *self, struct span rows)
{
    const struct map_plan *plan = self->state;
    size_t channels = self->info.channels;
    size_t stride = round_up(self->info.width, LANES);
    float *levels = scratch_alloc(stride * channels * sizeof *levels);
    float **planes = scratch_alloc(channels * sizeof *planes);
    for (size_t c = 0; c < channels; c++)
        planes[c] = levels + c * stride;
    vfloat *sums = scratch_alloc((channels + 3) * sizeof *sums);
    for (int y = rows.begin; y < rows.end; y++) {
        if (plan->picks) {
            pick_row(self, y);
            continue;
        }
        blend_row(self, planes, y, sums);
        channel_runs()->join(self->row[y], (const float *const *)planes, self->info.width,
                             self->info.channels, self->info.type, self->info.maxval,
                             self->info.maxval);
    }
}
