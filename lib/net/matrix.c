#include "net/matrix.h"

#include "base/memory.h"
#include "base/threads.h"
#include "net/matrix_kernels.h"

/* A block's share of `a` stays in the second cache, and its rows repay the copy of `b`. */
enum { BLOCK_ROWS = 192, BLOCK_COLUMNS = 128, FEW_ROWS = 64, WORTH_THREADS = 1 << 21 };

struct blocks {
    const struct product *product;
    int rows, columns, across;
};

static void multiply_block(void *context, int index)
{
    const struct blocks *blocks = context;
    const struct product *product = blocks->product;
    int row = index / blocks->across * blocks->rows;
    int column = index % blocks->across * blocks->columns;
    ISA_PICK(matrix_kernels)
        ->multiply(product, (struct matrix_block){
                                row, MIN(blocks->rows, product->a.rows.count - row), column,
                                MIN(blocks->columns, product->b.columns.count - column) });
}

void matrix_multiply(const struct product *product)
{
    int rows = product->a.rows.count, columns = product->b.columns.count;
    if (!rows || !columns)
        return;
    int panel = ISA_PICK(matrix_kernels)->panel, down = divide_up(rows, BLOCK_ROWS);
    bool threaded = (double)rows * columns * product->a.columns.count >= WORTH_THREADS;
    struct blocks blocks = { product, round_up(divide_up(rows, down), 6), BLOCK_COLUMNS, 0 };
    down = divide_up(rows, blocks.rows);
    /* With few rows, reading `b` sets the pace, and it comes quickest a panel at a time. */
    while (threaded && blocks.columns > panel &&
           (rows <= FEW_ROWS || down * divide_up(columns, blocks.columns) < 8 * thread_count()))
        blocks.columns /= 2;
    blocks.across = divide_up(columns, blocks.columns);
    if (threaded)
        parallel_for(down * blocks.across, multiply_block, &blocks);
    else
        for (int i = 0; i < down * blocks.across; i++)
            multiply_block(&blocks, i);
}

struct packing {
    struct matrix_view b;
    float *out;
};

static void pack_panel(void *context, int index)
{
    const struct packing *packing = context;
    const struct matrix_kernels *kernels = ISA_PICK(matrix_kernels);
    int column = index * kernels->panel, rows = packing->b.rows.count;
    kernels->pack(packing->out + (size_t)column * rows, &packing->b, column, 0, rows);
}

float *matrix_pack(struct matrix_view b)
{
    int panel = ISA_PICK(matrix_kernels)->panel, panels = divide_up(b.columns.count, panel);
    struct packing packing = { b, buffer_alloc((size_t)panels * panel * b.rows.count *
                                               sizeof(float)) };
    parallel_for(panels, pack_panel, &packing);
    return packing.out;
}
