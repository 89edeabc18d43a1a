#include "image/row_sample.h"

enum { ONE_IN = 10 };

bool is_worth_sampling(const struct image_info *info)
{
    return info->height >= 1500 && info->width >= 1500;
}

static struct span sampled_rows(const struct source *self, int index, struct span rows)
{
    int size = source_band_rows(self->inputs[index]);
    int first = MIN(rows.begin * ONE_IN + ONE_IN / 2 * size, self->input->info.height - size);
    return (struct span){ first, first + rows.end - rows.begin };
}

static void copy_band(const struct source *self, struct span rows)
{
    int first = sampled_rows(self, 0, rows).begin;
    for (int y = rows.begin; y < rows.end; y++)
        memcpy(self->row[y], self->input->row[first++], row_bytes(&self->info));
}

struct source *sample_bands(struct source *in)
{
    struct image_info info = in->info;
    int size = source_band_rows(in);
    info.height = MAX(info.height / size / ONE_IN, 1) * size;
    /* One band at a time, or the driver would compute the rows between two that are running. */
    return source_new(&(struct stage){ .info = info,
                                       .input = in,
                                       .run = copy_band,
                                       .needs = sampled_rows,
                                       .band_rows = size,
                                       .sequential = true });
}
