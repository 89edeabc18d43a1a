/* Each block makes a vertex on every crossed edge that it owns, and names the others by their edge.
 * A second pass finds those in the neighbours' sorted lists, so nothing is hashed or locked.
 * A closed surface sees one more layer of points all round, which are infinitely far outside. */
#include "geometry/isosurface.h"

#include "base/fail.h"
#include "base/threads.h"
#include "geometry/cube_cases.h"
#include "geometry/mesh_edit.h"

#include <math.h>

enum { CELLS = 32, SIDE = CELLS + 1, BLOCK_POINTS = SIDE * SIDE * SIDE };
static const uint32_t BORROWED = 1U << 31;

/* Keeps vertices off the grid points, where several would coincide and triangles collapse. */
static const float MARGIN = 1e-3F;

struct crossing {
    uint32_t edge;  /* from edge_key */
    float fraction; /* along the edge */
    float from, to; /* the field at its ends */
};

struct loop_center {
    uint32_t first_triangle, count;
};

typedef uint32_t triangle[3];

/* Triangles index the crossings, then the centres; with BORROWED, they hold an edge's key. */
struct piece {
    LIST(struct crossing) crossings;
    LIST(struct loop_center) centers;
    LIST(triangle) triangles;
    size_t first_vertex, first_triangle;
};

struct extraction {
    const struct iso_grid *grid;
    const struct iso_field *field;
    int blocks[3], padding;
    struct piece **pieces; /* by block; NULL where there is no surface */
    struct mesh mesh;
};

struct block {
    int first[3], count[3]; /* of points, padding included */
    int owned[3];           /* how many of those layers start edges that belong to this block */
};

struct workspace {
    float values[BLOCK_POINTS + MAX_LANES], sampled[BLOCK_POINTS + MAX_LANES];
    uint64_t inside[SIDE * SIDE], unknown[SIDE * SIDE];
    uint32_t vertex_at[3][BLOCK_POINTS];
};

/* Keys rise in the order that crossings are found. */
static uint32_t edge_key(int x, int y, int z, int axis)
{
    return (uint32_t)(z << 14 | y << 8 | axis << 6 | x);
}

static int decode_key(uint32_t key, int point[3])
{
    point[0] = (int)(key & 63);
    point[1] = (int)(key >> 8 & 63);
    point[2] = (int)(key >> 14 & 63);
    return (int)(key >> 6 & 3);
}

static struct block block_at(const struct extraction *job, int index)
{
    struct block block;
    for (int i = 0; i < 3; index /= job->blocks[i++]) {
        int place = index % job->blocks[i];
        block.first[i] = place * CELLS - job->padding;
        block.count[i] = MIN(SIDE, job->grid->points[i] + job->padding - block.first[i]);
        block.owned[i] = block.count[i] - (place + 1 < job->blocks[i]);
    }
    return block;
}

static struct iso_block real_part(const struct iso_grid *grid, const struct block *block)
{
    struct iso_block real;
    for (int i = 0; i < 3; i++) {
        real.first[i] = MAX(block->first[i], 0);
        real.count[i] = MIN(block->first[i] + block->count[i], grid->points[i]) - real.first[i];
    }
    return real;
}

static void sample_padded(const struct iso_field *field, const struct block *block,
                          const struct iso_block *real, struct workspace *work)
{
    field->sample(field->context, real, work->sampled);
    for (int i = 0; i < block->count[0] * block->count[1] * block->count[2]; i++)
        work->values[i] = INFINITY;
    const float *from = work->sampled;
    for (int z = real->first[2] - block->first[2], k = 0; k < real->count[2]; k++, z++)
        for (int y = real->first[1] - block->first[1], j = 0; j < real->count[1];
             j++, y++, from += real->count[0])
            memcpy(&work->values[(z * block->count[1] + y) * block->count[0] + real->first[0] -
                                 block->first[0]],
                   from, real->count[0] * sizeof *from);
}

static float secant(float from, float to)
{
    float fraction = from / (from - to);
    return isfinite(from) && isfinite(to) ? fraction : 0.5F;
}

static void cross_row(struct piece *piece, const struct block *block, struct workspace *work, int y,
                      int z)
{
    const int row = z * block->count[1] + y;
    const int steps[3] = { 1, block->count[0], block->count[0] * block->count[1] };
    const uint64_t here = work->inside[row];
    const uint64_t crossed[3] = {
        (here ^ here >> 1) & (((uint64_t)1 << (block->count[0] - 1)) - 1),
        y + 1 < block->count[1] ? here ^ work->inside[row + 1] : 0,
        z + 1 < block->count[2] ? here ^ work->inside[row + block->count[1]] : 0,
    };
    for (int axis = 0; axis < 3; axis++) {
        for (uint64_t bits = crossed[axis]; bits; bits &= bits - 1) {
            int x = __builtin_ctzll(bits), at = row * block->count[0] + x;
            uint32_t key = edge_key(x, y, z, axis);
            if (x >= block->owned[0] || y >= block->owned[1] || z >= block->owned[2]) {
                work->vertex_at[axis][at] = BORROWED | key;
                continue;
            }
            float from = work->values[at], to = work->values[at + steps[axis]];
            work->vertex_at[axis][at] = (uint32_t)piece->crossings.count;
            *LIST_ADD(piece->crossings) = (struct crossing){ key, secant(from, to), from, to };
        }
    }
}

static void add_triangle(struct piece *piece, uint32_t a, uint32_t b, uint32_t c)
{
    memcpy(LIST_ADD(piece->triangles), (triangle){ a, b, c }, sizeof(triangle));
}

static void fill_cell(struct piece *piece, const struct workspace *work, int at,
                      const int corner_offsets[8])
{
    float values[8];
    UNROLLED_FOR (int corner = 0; corner < 8; corner++)
        values[corner] = work->values[at + corner_offsets[corner]];
    const struct cube_case *found = cube_case_of(values);
    const uint8_t *edge = found->edges;
    for (int loop = 0; loop < found->loop_count; loop++) {
        uint32_t ring[12] = { 0 }, length = found->lengths[loop];
        for (uint32_t i = 0; i < length; i++, edge++)
            ring[i] = work->vertex_at[*edge / 8][at + corner_offsets[*edge % 8]];
        if (found->centered >> loop & 1) {
            uint32_t center = (uint32_t)(piece->crossings.count + piece->centers.count);
            *LIST_ADD(piece->centers) =
                (struct loop_center){ (uint32_t)piece->triangles.count, length };
            for (uint32_t i = 0; i < length; i++)
                add_triangle(piece, center, ring[i], ring[(i + 1) % length]);
        } else {
            for (uint32_t i = 2; i < length; i++)
                add_triangle(piece, ring[0], ring[i - 1], ring[i]);
        }
    }
}

static void fill_cells(struct piece *piece, const struct block *block, const struct workspace *work,
                       bool skips_unknown)
{
    const int width = block->count[0], rows = block->count[1];
    int corner_offsets[8];
    for (int c = 0; c < 8; c++)
        corner_offsets[c] = (c & 1) + ((c >> 1 & 1) + (c >> 2) * rows) * width;
    for (int z = 0; z + 1 < block->count[2]; z++) {
        for (int row = z * rows; row + 1 < (z + 1) * rows; row++) {
            const uint64_t *in = work->inside + row, *nan = work->unknown + row;
            uint64_t any = in[0] | in[1] | in[rows] | in[rows + 1];
            uint64_t all = in[0] & in[1] & in[rows] & in[rows + 1];
            uint64_t holes = skips_unknown ? nan[0] | nan[1] | nan[rows] | nan[rows + 1] : 0;
            uint64_t cells = (any | any >> 1) & ~(all & all >> 1) & ~(holes | holes >> 1) &
                             (((uint64_t)1 << (width - 1)) - 1);
            for (; cells; cells &= cells - 1)
                fill_cell(piece, work, row * width + __builtin_ctzll(cells), corner_offsets);
        }
    }
}

/* Relative to `origin`. An edge that leaves the grid is crossed at the wall. */
static void place_crossing(const struct iso_grid *grid, const struct block *block,
                           struct crossing crossing, const double origin[3], float position[3])
{
    int point[3], axis = decode_key(crossing.edge, point);
    for (int i = 0; i < 3; i++) {
        double place = block->first[i] + point[i];
        if (i == axis)
            place += place < 0                      ? 1 - MARGIN
                     : place + 1 >= grid->points[i] ? MARGIN
                                                    : CLAMP(crossing.fraction, MARGIN, 1 - MARGIN);
        position[i] = (float)(grid->origin[i] - origin[i] + place * grid->step[i]);
    }
}

/* False position, which is bisection for a field of two values. An end that stays twice running
 * counts for half (the Illinois rule), unless the field is such a step. */
static void refine(const struct extraction *job, const struct block *block, struct piece *piece)
{
    size_t count = piece->crossings.count, stride = count + MAX_LANES;
    float *planes = xcalloc(4 * stride, sizeof *planes), *values = planes + 3 * stride;
    struct {
        float low, high;
        int last_side;
    } *brackets = xcalloc(count, sizeof *brackets);
    for (int round = 0; round < job->field->refinements; round++) {
        for (size_t v = 0; v < count; v++) {
            float position[3];
            place_crossing(job->grid, block, piece->crossings.items[v], (double[3]){ 0 }, position);
            for (int i = 0; i < 3; i++)
                planes[i * stride + v] = position[i];
        }
        job->field->evaluate(job->field->context,
                             (float *[]){ planes, planes + stride, planes + 2 * stride }, count,
                             values);
        for (size_t v = 0; v < count; v++) {
            struct crossing *at = &piece->crossings.items[v];
            __auto_type bracket = &brackets[v];
            bracket->high = round ? bracket->high : 1;
            int side = (values[v] < 0) == (at->from < 0) ? -1 : 1;
            float *moved = side < 0 ? &at->from : &at->to, *kept = side < 0 ? &at->to : &at->from;
            *kept *= side == bracket->last_side && values[v] != *moved ? 0.5F : 1;
            *moved = values[v];
            *(side < 0 ? &bracket->low : &bracket->high) = CLAMP(at->fraction, MARGIN, 1 - MARGIN);
            bracket->last_side = side;
            at->fraction = bracket->low + (bracket->high - bracket->low) * secant(at->from, at->to);
        }
    }
    free(brackets);
    free(planes);
}

static void extract_block(void *context, int index)
{
    struct extraction *job = context;
    const struct iso_field *field = job->field;
    struct block block = block_at(job, index);
    struct iso_block real = real_part(job->grid, &block);
    bool is_padded = memcmp(real.count, block.count, sizeof real.count) != 0;
    if (!is_padded && field->is_uniform && field->is_uniform(field->context, &real))
        return;
    struct workspace *work = xmalloc(sizeof *work);
    if (is_padded)
        sample_padded(field, &block, &real, work);
    else
        field->sample(field->context, &real, work->values);
    ISA_PICK(classify_rows)
    (work->values, block.count[0], block.count[1] * block.count[2], work->inside, work->unknown);
    struct piece piece = { 0 };
    for (int z = 0; z < block.count[2]; z++)
        for (int y = 0; y < block.count[1]; y++)
            cross_row(&piece, &block, work, y, z);
    fill_cells(&piece, &block, work, job->grid->open);
    free(work);
    if (piece.crossings.count && field->evaluate)
        refine(job, &block, &piece);
    if (piece.crossings.count || piece.triangles.count)
        job->pieces[index] = memcpy(xmalloc(sizeof piece), &piece, sizeof piece);
}

static uint32_t find_borrowed(const struct extraction *job, int index, const struct block *block,
                              uint32_t key)
{
    int point[3], axis = decode_key(key, point);
    for (int i = 0, stride = 1; i < 3; stride *= job->blocks[i++]) {
        index += point[i] >= block->owned[i] ? stride : 0;
        point[i] = point[i] >= block->owned[i] ? 0 : point[i];
    }
    key = edge_key(point[0], point[1], point[2], axis);
    const struct piece *owner = job->pieces[index];
    size_t low = 0, high = owner ? owner->crossings.count : 0, count = high;
    while (low < high) {
        size_t middle = (low + high) / 2;
        *(owner->crossings.items[middle].edge < key ? &low : &high) =
            middle + (owner->crossings.items[middle].edge < key);
    }
    if (low == count || owner->crossings.items[low].edge != key)
        fail("the field differs between two samplings of one point");
    return (uint32_t)(owner->first_vertex + low);
}

static void store_piece(void *context, int index)
{
    struct extraction *job = context;
    const struct piece *piece = job->pieces[index];
    if (!piece)
        return;
    struct block block = block_at(job, index);
    for (size_t v = 0; v < piece->crossings.count; v++)
        place_crossing(job->grid, &block, piece->crossings.items[v], job->mesh.origin,
                       job->mesh.positions[piece->first_vertex + v]);
    for (size_t t = 0; t < piece->triangles.count; t++) {
        for (int i = 0; i < 3; i++) {
            uint32_t local = piece->triangles.items[t][i];
            job->mesh.triangles[piece->first_triangle + t][i] =
                local & BORROWED ? find_borrowed(job, index, &block, local)
                                 : (uint32_t)piece->first_vertex + local;
        }
    }
}

static void finish_piece(const struct mesh *mesh, struct piece *piece)
{
    for (size_t c = 0; c < piece->centers.count; c++) {
        struct loop_center center = piece->centers.items[c];
        triangle *fan = mesh->triangles + piece->first_triangle + center.first_triangle;
        for (int i = 0; i < 3; i++) {
            double sum = 0;
            for (uint32_t t = 0; t < center.count; t++)
                sum += mesh->positions[fan[t][1]][i];
            mesh->positions[fan[0][0]][i] = (float)(sum / center.count);
        }
    }
    free(piece->crossings.items);
    free(piece->centers.items);
    free(piece->triangles.items);
    free(piece);
}

struct mesh isosurface(const struct iso_grid *grid, const struct iso_field *field)
{
    struct extraction job = { .grid = grid, .field = field, .padding = !grid->open };
    double blocks = 1, low[3], high[3];
    for (int i = 0; i < 3; i++) {
        blocks *= job.blocks[i] = divide_up(grid->points[i] + 2 * job.padding - 1, CELLS);
        low[i] = grid->origin[i];
        high[i] = low[i] + (grid->points[i] - 1) * grid->step[i];
    }
    if (blocks > 1 << 25)
        fail("the grid is past the limit of 2^40 cells");
    int count = (int)blocks;
    job.pieces = xcalloc(count, sizeof(struct piece *));
    cube_cases_prepare();
    parallel_for(count, extract_block, &job);
    size_t vertices = 0, triangles = 0;
    for (struct piece **piece = job.pieces; piece < job.pieces + count; piece++) {
        if (!*piece)
            continue;
        (*piece)->first_vertex = vertices;
        (*piece)->first_triangle = triangles;
        vertices += (*piece)->crossings.count + (*piece)->centers.count;
        triangles += (*piece)->triangles.count;
    }
    job.mesh = mesh_alloc(triangles ? vertices : 0, triangles);
    choose_origin(job.mesh.origin, low, high);
    parallel_for(triangles ? count : 0, store_piece, &job);
    for (int i = 0; i < count; i++)
        if (job.pieces[i])
            finish_piece(&job.mesh, job.pieces[i]);
    free(job.pieces);
    if (grid->open) /* cells with an unknown corner leave their crossings behind */
        mesh_drop_unused_vertices(&job.mesh);
    mesh_find_bounds(&job.mesh);
    return job.mesh;
}
