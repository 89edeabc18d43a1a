#include "flow/field.h"

#include "base/threads.h"

struct flow_field flow_field_alloc(int width, int height)
{
    return (struct flow_field){ padded_plane_alloc(width, height),
                                padded_plane_alloc(width, height) };
}

struct flow_field flow_field_zeros(int width, int height)
{
    struct flow_field field = flow_field_alloc(width, height);
    for (int y = 0; y < height; y++) {
        memset(plane_row(&field.u, y), 0, width * sizeof(float));
        memset(plane_row(&field.v, y), 0, width * sizeof(float));
    }
    flow_field_pad(&field, (struct span){ 0, height });
    return field;
}

void flow_field_free(struct flow_field *field)
{
    padded_plane_free(&field->u);
    padded_plane_free(&field->v);
}

void flow_field_pad(const struct flow_field *field, struct span rows)
{
    fill_plane_border(&field->u, rows);
    fill_plane_border(&field->v, rows);
}

static void double_rows(const void *context, struct span rows)
{
    const struct flow_field *coarse = context, *fine = coarse + 1;
    for (int y = rows.begin; y < rows.end; y++) {
        ISA_PICK(double_flow_row)(plane_row(&fine->u, y), &coarse->u, y);
        ISA_PICK(double_flow_row)(plane_row(&fine->v, y), &coarse->v, y);
    }
    flow_field_pad(fine, rows);
}

struct flow_field flow_field_double(struct flow_field field, int width, int height)
{
    struct flow_field both[] = { field, flow_field_alloc(width, height) };
    for_plane_bands(&both[1].u, double_rows, both);
    flow_field_free(&field);
    return both[1];
}

struct banding {
    rows_fn *job;
    const void *context;
};

static void run_band(void *context, size_t begin, size_t end)
{
    const struct banding *banding = context;
    banding->job(banding->context, (struct span){ (int)begin, (int)end });
}

void for_plane_bands(const struct padded_plane *plane, rows_fn *job, const void *context)
{
    enum { LEAST_PIXELS = 8000, LEAST_ROWS = 48 };
    int rows = round_up(MAX(LEAST_PIXELS / plane->width, LEAST_ROWS), 16);
    parallel_ranges(plane->height, rows, run_band, &(struct banding){ job, context });
}

static void point_at_plane(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++)
        self->row[y] = (uint8_t *)plane_row(self->state, y);
}

struct source *plane_source(const struct padded_plane *plane)
{
    struct image_info info = picture_info(plane->width, plane->height, 1, DEPTH_FLOAT);
    info.kind = KIND_DATA;
    return source_new(&(struct stage){
        .info = info, .run = point_at_plane, .state = FRAME_COPY(*plane), .borrows = true });
}

static void copy_to_plane(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++)
        memcpy(plane_row(self->state, y), self->input->row[y], row_bytes(&self->input->info));
    fill_plane_border(self->state, rows);
}

struct padded_plane plane_from_source(struct source *values)
{
    struct padded_plane result = padded_plane_alloc(values->info.width, values->info.height);
    source_scan((struct stage){ .input = values,
                                .run = copy_to_plane,
                                .state = &result,
                                .band_rows = source_band_rows(values) });
    return result;
}

void plane_replace(struct padded_plane *plane, struct source *values)
{
    struct padded_plane result = plane_from_source(values);
    result.may_be_unknown = plane->may_be_unknown;
    padded_plane_free(plane);
    *plane = result;
}
