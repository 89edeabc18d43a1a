/* A picture of tangent planes, which are blended in inverse depth so that a plane stays one. */
#include "base/threads.h"
#include "math/vector3.h"
#include "recon/texture_search.h"

struct drawing {
    const struct image *depth, *normals;
    const struct camera *camera;
    const struct texture_plane *planes;
    float (*terms)[4]; /* of each plane: 1 / depth = terms . ray; then 1, or all 0 if unknown */
    int columns, rows;
};

static float grid_place(double at, double first, double last, int count)
{
    return count > 1 ? (float)CLAMP((at - first) / (last - first) * (count - 1), 0, count - 1) : 0;
}

static void draw_rows(void *context, size_t begin, size_t end)
{
    const struct drawing *job = context;
    const struct texture_plane *first = job->planes,
                               *last = first + (ptrdiff_t)job->columns * job->rows - 1;
    for (int y = (int)begin; y < (int)end; y++) {
        float *depth = image_row(job->depth, y), *normal = image_row(job->normals, y);
        float down = grid_place(y, first->y, last->y, job->rows);
        for (int x = 0; x < job->depth->info.width; x++, normal += 3) {
            float across = grid_place(x, first->x, last->x, job->columns), sum[4] = { 0 };
            for (int k = 0; k < (first == last ? 1 : 4); k++) {
                int column = (int)across + k % 2, row = (int)down + k / 2;
                float weight = (1 - fabsf(across - (float)column)) * (1 - fabsf(down - (float)row));
                for (int c = 0; c < 4 && weight > 0; c++)
                    sum[c] += weight * job->terms[row * job->columns + column][c];
            }
            double ray[3];
            ray_through(ray, job->camera, x, y);
            float inverse = sum[0] * (float)ray[0] + sum[1] * (float)ray[1] + sum[2];
            bool shows = sum[3] >= 0.5F && inverse > 0;
            float gain =
                shows ? -1 / sqrtf(sum[0] * sum[0] + sum[1] * sum[1] + sum[2] * sum[2]) : NAN;
            depth[x] = shows ? sum[3] / inverse : NAN;
            for (int c = 0; c < 3; c++)
                normal[c] = gain * sum[c];
        }
    }
}

void draw_texture_planes(struct image *depth, struct image *normals, const struct camera *camera,
                         const struct texture_plane *planes, int columns, int rows)
{
    struct image_info info = picture_info(camera->width, camera->height, 1, DEPTH_FLOAT);
    info.kind = KIND_DATA;
    *depth = frame_image(&info);
    info.channels = 3;
    *normals = frame_image(&info);
    struct drawing job = {
        depth,   normals, camera, planes, frame_alloc(sizeof(float[4]) * columns * rows),
        columns, rows
    };
    for (int i = 0; i < columns * rows; i++) {
        double ray[3];
        ray_through(ray, camera, planes[i].x, planes[i].y);
        for (int c = 0; c < 4 && !isnan(planes[i].score); c++)
            job.terms[i][c] =
                c < 3 ? (float)(planes[i].normal[c] / dot3(planes[i].normal, ray) / planes[i].depth)
                      : 1;
    }
    parallel_ranges(info.height, (1 << 16) / info.width + 1, draw_rows, &job);
}
