#include "learn/cell_map.h"

#include "base/simd_math.h"
#include "image/samples.h"

/* A cell's channels: gradients by direction, the same without their sign, then the rest. */
enum { DIRECTIONS = 18, AXES = DIRECTIONS / 2, TEXTURE = DIRECTIONS + AXES, CONTRAST, COLOR };
/* A square between four cells' centres gathers for all four at once. One slot is for the
 * direction that wraps round, and three are for colour. */
enum { SLOTS = DIRECTIONS + 1 + 3, CELL = GRADIENT_CELL };
#define CEILING 0.2F /* of a normalised bin, so that one strong edge does not rule */
#define NOISE_ENERGY 0.01F

struct gradient_rows {
    size_t stride;
    float *colors[3]; /* three rows in turn, each of three planes */
    float *shares;    /* of the two nearest directions, `stride` apart */
    int32_t *slots;
    float *color_sums; /* down a square's rows, for the cells above and below */
    vquad *squares;
};

/* By the steepest of the three colours. The rows have one more sample at each end. */
static void measure_row(const struct gradient_rows *rows, const float *above, const float *middle,
                        const float *below, int width, float lower)
{
    size_t stride = rows->stride;
    for (int x = 0; x < width; x += LANES) {
        vfloat across = { 0 }, down = { 0 }, square = { 0 };
        UNROLLED_FOR (size_t c = 0; c < 3; c++) {
            size_t at = c * stride + x;
            vfloat dx = vload(middle + at + 2) - vload(middle + at);
            vfloat dy = vload(below + at + 1) - vload(above + at + 1), size = dx * dx + dy * dy;
            vint steeper = size > square * 1.001F;
            across = vselect(steeper, dx, across), down = vselect(steeper, dy, down);
            square = vselect(steeper, size, square);
            float *sums = rows->color_sums + at;
            vstore(sums, vload(sums) + vload(middle + at + 1) * (1 - lower));
            vstore(sums + 3 * stride, vload(sums + 3 * stride) + vload(middle + at + 1) * lower);
        }
        vfloat place = vatan2(down, across) * (float)(AXES / M_PI) + AXES;
        place = vclamp(place, 0, DIRECTIONS - 1e-4F);
        vint slot = vtruncate(place);
        vfloat size = vsqrt(square), next = size * (place - vto_float(slot));
        vstore(rows->shares + x, size - next);
        vstore(rows->shares + stride + x, next);
        memcpy(rows->slots + x, &slot, sizeof slot);
    }
}

/* Successive additions go to different squares, so none waits for the last. */
static void gather_row(const struct gradient_rows *rows, int squares, float lower)
{
    const float *first = rows->shares, *second = first + rows->stride;
    const int32_t *slots = rows->slots;
    for (int phase = 0; phase < CELL; phase++) {
        float right = ((float)phase + 0.5F) / CELL;
        vquad weights = { (1 - right) * (1 - lower), right * (1 - lower), (1 - right) * lower,
                          right * lower };
        vquad *square = rows->squares;
        for (int x = phase; x < squares * CELL; x += CELL, square += SLOTS) {
            vquad *bins = square + slots[x], one = weights * first[x], two = weights * second[x];
            bins[0] += one;
            bins[1] += two;
        }
    }
}

/* Hands a row of squares to the cells above, which it completes, and to those below. */
static void spread_squares(const struct gradient_rows *rows, const struct cell_map *map, int y)
{
    int width = map->grid.width;
    for (int x = 0; x <= width; x++) {
        vquad *square = rows->squares + (size_t)x * SLOTS;
        square[0] += square[DIRECTIONS];
        for (size_t c = 0; c < 3; c++) {
            const float *upper = rows->color_sums + c * rows->stride + (size_t)x * CELL;
            const float *lower = upper + 3 * rows->stride;
            vquad sum = { 0 };
            UNROLLED_FOR (int i = 0; i < CELL; i++) {
                float right = ((float)i + 0.5F) / CELL;
                sum += (vquad){ upper[i], upper[i], lower[i], lower[i] } *
                       (vquad){ 1 - right, right, 1 - right, right };
            }
            square[DIRECTIONS + c] = sum;
        }
    }
    for (int x = 0; x < width; x++) {
        const vquad *left = rows->squares + (size_t)x * SLOTS, *right = left + SLOTS;
        float *above = map_cell(map, x, y - 1), *below = map_cell(map, x, y);
        for (int k = 0; y > 0 && k < DIRECTIONS + 3; k++)
            above[k] += left[k][1] + right[k][0];
        for (int k = 0; y < map->grid.height && k < DIRECTIONS + 3; k++)
            below[k] = left[k][3] + right[k][2];
    }
}

/* Lays a cell's sums out as its channels, and returns the energy of its gradients. */
static float arrange_cell(float *cell)
{
    const float *sums = cell + DIRECTIONS;
    float red = sums[0] / (CELL * CELL), green = sums[1] / (CELL * CELL);
    float blue = sums[2] / (CELL * CELL), energy = 0;
    for (int k = 0; k < AXES; k++) {
        float both = cell[DIRECTIONS + k] = cell[k] + cell[k + AXES];
        energy += both * both;
    }
    cell[TEXTURE] = cell[CONTRAST] = 0;
    cell[COLOR] = 0.5F * (LUMA_RED * red + LUMA_GREEN * green + LUMA_BLUE * blue - 0.5F);
    cell[COLOR + 1] = 0.7F * (red - green);
    cell[COLOR + 2] = 0.7F * ((red + green) / 2 - blue);
    return energy;
}

/* By each of the four blocks of 2x2 cells that the cell is in. */
static void normalize_cell(float *cell, const float inverses[4], float energy)
{
    float color[3];
    memcpy(color, cell + COLOR, sizeof color);
    for (int k = 0; k < GRADIENT_CHANNELS; k += LANES) {
        vfloat bins = vload(cell + k), sum = { 0 };
        UNROLLED_FOR (int i = 0; i < 4; i++)
            sum += vmin(bins * inverses[i], vsplat(CEILING));
        vstore(cell + k, sum / 2);
    }
    float texture = 0, strength = sqrtf(energy);
    for (int k = 0; k < AXES; k++)
        texture += cell[DIRECTIONS + k];
    cell[TEXTURE] = 0.2F * texture;
    cell[CONTRAST] = 0.5F * strength / (strength + 2);
    memcpy(cell + COLOR, color, sizeof color);
}

static void normalize_map(const struct cell_map *map)
{
    int width = map->grid.width, height = map->grid.height;
    size_t stride = width + 2, cells = stride * (height + 2);
    float *energies = buffer_alloc(2 * cells * sizeof *energies), *inverses = energies + cells;
    for (int y = 0; y < height; y++) {
        float *row = energies + (y + 1) * stride;
        for (int x = 0; x < width; x++)
            row[x + 1] = arrange_cell(map_cell(map, x, y));
        row[0] = row[1], row[width + 1] = row[width];
    }
    memcpy(energies, energies + stride, stride * sizeof *energies);
    memcpy(energies + cells - stride, energies + cells - 2 * stride, stride * sizeof *energies);
    for (size_t i = 0; i + stride + 1 < cells; i++)
        inverses[i] = 1 / sqrtf(energies[i] + energies[i + 1] + energies[i + stride] +
                                energies[i + stride + 1] + NOISE_ENERGY);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            const float *at = inverses + y * stride + x;
            normalize_cell(map_cell(map, x, y),
                           (float[]){ at[0], at[1], at[stride], at[stride + 1] },
                           energies[(y + 1) * stride + x + 1]);
        }
    buffer_free(energies);
}

static void gradients(const struct cell_map *map, const struct octaves *picture,
                      const struct sample_grid *pixels)
{
    enum { MARGIN = CELL / 2 + 1 };
    int squares = map->grid.width + 1;
    struct sample_grid wider = *pixels;
    wider.left -= MARGIN * wider.step_x, wider.top -= MARGIN * wider.step_y;
    wider.width += 2 * MARGIN;
    struct row_sampler sampler = row_sampler_new(picture, &wider);
    size_t stride = round_up(wider.width, MAX_LANES) + MAX_LANES;
    size_t square_bytes = sizeof(vquad) * SLOTS * squares;
    float *memory = memset(buffer_alloc(17 * stride * sizeof *memory), 0, 9 * stride * 4);
    struct gradient_rows rows = { .stride = stride,
                                  .colors = { memory, memory + 3 * stride, memory + 6 * stride },
                                  .shares = memory + 9 * stride,
                                  .color_sums = memory + 11 * stride,
                                  .slots = buffer_alloc(stride * sizeof(int32_t)),
                                  .squares = buffer_alloc(square_bytes) };
    for (int y = 0; y < 2; y++)
        PER_ISA(sample_octave_row)(rows.colors[y], stride, &sampler, y);
    for (int row = 0, y = 0; row <= map->grid.height; row++) {
        memset(rows.squares, 0, square_bytes);
        memset(rows.color_sums, 0, 6 * stride * sizeof(float));
        for (int phase = 0; phase < CELL; phase++, y++) {
            float lower = ((float)phase + 0.5F) / CELL, *newest = rows.colors[(y + 2) % 3];
            PER_ISA(sample_octave_row)(newest, stride, &sampler, y + 2);
            measure_row(&rows, rows.colors[y % 3], rows.colors[(y + 1) % 3], newest, squares * CELL,
                        lower);
            gather_row(&rows, squares, lower);
        }
        spread_squares(&rows, map, row);
    }
    normalize_map(map);
    buffer_free(rows.squares);
    buffer_free(rows.slots);
    buffer_free(memory);
    row_sampler_free(&sampler);
}

/* What a bin covers along one axis, in cells. */
struct cover {
    float from, to, scale;
    int begin, end;
};

ALWAYS_INLINE struct cover cover_of(float center, float size, int cells)
{
    size = MAX(size, 1.0F);
    float from = CLAMP(center - size / 2, 0.0F, (float)cells);
    float to = CLAMP(center + size / 2, 0.0F, (float)cells);
    return (struct cover){ from, to, 1 / size, (int)(from + 1e-3F), (int)(to + 0.999F) };
}

ALWAYS_INLINE float cover_weight(const struct cover *cover, int cell)
{
    return (MIN((float)cell + 1, cover->to) - MAX((float)cell, cover->from)) * cover->scale;
}

static void pool(float *out, size_t stride, const struct cell_map *map,
                 const struct sample_grid *bins)
{
    const struct sample_grid *cells = &map->grid;
    float wide = bins->step_x / cells->step_x, tall = bins->step_y / cells->step_y;
    float left = (bins->left - cells->left) / cells->step_x + wide / 2;
    float top = (bins->top - cells->top) / cells->step_y + tall / 2;
    int channels = map->channels;
    for (int row = 0; row < bins->height; row++) {
        struct cover down = cover_of(top + (float)row * tall, tall, cells->height);
        float *bin = memset(out + row * stride, 0, sizeof *bin * bins->width * channels);
        for (int column = 0; column < bins->width; column++, bin += channels) {
            struct cover across = cover_of(left + (float)column * wide, wide, cells->width);
            for (int y = down.begin; y < down.end; y++)
                for (int x = across.begin; x < across.end; x++) {
                    const float *cell = map_cell(map, x, y);
                    float weight = cover_weight(&down, y) * cover_weight(&across, x);
                    for (int k = 0; k < channels; k += LANES)
                        vstore(bin + k, vload(bin + k) + vload(cell + k) * weight);
                }
        }
    }
}

static void slide(float scores[SLIDE_RUN], const struct cell_map *map, int x, int y,
                  const float *weights, int columns, int rows)
{
    size_t channels = map->channels, length = columns * channels;
    vfloat sums[SLIDE_RUN] = { 0 };
    for (int row = 0; row < rows; row++, weights += length) {
        const float *cells = map_cell(map, x, y + row);
        for (size_t k = 0; k < length; k += LANES) {
            vfloat weight = vload(weights + k);
            UNROLLED_FOR (size_t i = 0; i < SLIDE_RUN; i++)
                sums[i] += weight * vload(cells + k + i * channels);
        }
    }
    UNROLLED_FOR (int i = 0; i < SLIDE_RUN; i++) {
        vquad quads[LANES / 4], total = { 0 };
        memcpy(quads, &sums[i], sizeof quads);
        UNROLLED_FOR (int k = 0; k < LANES / 4; k++)
            total += quads[k];
        scores[i] = total[0] + total[1] + total[2] + total[3];
    }
}

const struct cell_kernels PER_ISA(cell_kernels) = { gradients, pool, slide };
