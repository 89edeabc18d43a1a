/* The strip driver: each band runs once, after its inputs, whatever the threads and the graph. */
#include "base/threads.h"
#include "check.h"

enum { WIDTH = 900, HEIGHT = 701, MARGIN = 9, SKIPPED = 300 };

static atomic_int rows_made;

static void number_rows(const struct source *self, struct span rows)
{
    CHECK(atomic_fetch_add(&rows_made, rows.end - rows.begin) == rows.begin, "out of order");
    for (int y = rows.begin; y < rows.end; y++)
        *(float *)self->row[y] = (float)y;
}

static void add_far_rows(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++)
        *(float *)self->row[y] =
            *(const float *)source_edge_row(self->inputs[0], y - MARGIN, EDGE_CLAMP) +
            *(const float *)source_edge_row(self->inputs[1], y + MARGIN, EDGE_CLAMP);
}

static struct span rows_further_down(const struct source *self, int index, struct span rows)
{
    (void)self, (void)index;
    return (struct span){ rows.begin + SKIPPED, rows.end + SKIPPED };
}

static void take_further_down(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++)
        *(float *)self->row[y] = *(const float *)self->input->row[y + SKIPPED];
}

static void check_rows(void *next_row, const struct source *source, struct span rows)
{
    CHECK(rows.begin == *(int *)next_row, "band %d came out of order", rows.begin);
    *(int *)next_row = rows.end;
    for (int y = rows.begin; y < rows.end; y++)
        CHECK(*(float *)source->row[y] == (float)(3 * (y + SKIPPED) - MARGIN), "row %d is wrong",
              y);
}

int main(void)
{
    for (int round = 0; round < 60; round++) {
        set_thread_count(1 + round % 8);
        rows_made = 0;
        struct image_info info = picture_info(WIDTH, HEIGHT, 1, DEPTH_FLOAT);
        struct source *numbers = source_new(&(struct stage){
            .info = info, .run = number_rows, .sequential = true, .band_rows = 1 + round % 7 });
        struct source *inputs[] = { numbers, numbers };
        struct stage sum = { .info = info,
                             .inputs = inputs,
                             .input_count = 2,
                             .run = add_far_rows,
                             .margin = MARGIN,
                             .band_rows = 1 + round % 13 };
        inputs[0] = source_new(&sum);
        info.height = 200;
        struct source *middle = source_new(&(struct stage){ .info = info,
                                                            .input = source_new(&sum),
                                                            .run = take_further_down,
                                                            .needs = rows_further_down,
                                                            .band_rows = 5 });
        int next_row = 0;
        source_drain(middle, check_rows, &next_row);
        CHECK(next_row == info.height, "only %d rows came out", next_row);
        CHECK(source_rows_released(numbers) > SKIPPED, "rows that were passed are still held");
        frame_end();
        CHECK(rows_made == HEIGHT, "the input was not read to its end");
    }
}
