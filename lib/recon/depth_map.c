#include "recon/depth_map.h"

#include "base/fail.h"
#include "geometry/lens.h"
#include "image/samples.h"
#include "math/vector3.h"

bool depth_view_of_pair(struct depth_view *view, const struct camera *left,
                        const struct camera *right)
{
    double eyes[2][3], apart[3], error = 0;
    camera_position(left, eyes[0]);
    camera_position(right, eyes[1]);
    for (int i = 0; i < 3; i++)
        apart[i] = eyes[1][i] - eyes[0][i];
    view->camera = *left;
    view->baseline = dot3(apart, left->R[0]);
    view->offset = right->K[0][2] - left->K[0][2];
    for (int i = 0; i < 3; i++) {
        error += i > 0 ? fabs(dot3(apart, left->R[i]) / view->baseline) : 0;
        for (int j = 0; j < 3; j++) {
            error += fabs(left->R[i][j] - right->R[i][j]);
            error += i == 0 && j == 2 ? 0 : fabs(left->K[i][j] - right->K[i][j]) / left->K[0][0];
        }
    }
    return error < 2e-3 && !camera_distorts(left) && !camera_distorts(right);
}

static void depth_band(const struct source *self, struct span rows)
{
    const struct depth_view *view = self->state;
    enum sample_type type = self->input->info.type;
    float product = (float)(view->camera.K[0][0] * view->baseline), offset = (float)view->offset;
    float least = type == SAMPLE_FLOAT ? -INFINITY : 0;
    int width = self->info.width;
    for (int y = rows.begin; y < rows.end; y++) {
        float *out = (float *)self->row[y];
        samples()->to_floats(out, self->input->row[y], width, type, (float)view->unit);
        for (int x = 0; x < width; x++) {
            float depth = product != 0 ? product / (out[x] + offset) : out[x];
            out[x] = out[x] > least && depth > 0 && depth < 1e30F ? depth : NAN;
        }
    }
}

struct source *depth_of_map(struct source *map, const struct depth_view *view)
{
    if (map->info.channels != 1 || map->info.kind == KIND_LABELS || map->info.kind == KIND_MASK)
        fail_at(image_name(&map->info), 0, "this is not %s, which is one channel of measurements",
                view->baseline != 0 ? "disparity" : "depth");
    struct image_info info = with_depth(map->info, DEPTH_FLOAT);
    info.kind = KIND_DATA;
    return source_new(&(struct stage){
        .info = info, .input = map, .run = depth_band, .state = FRAME_COPY(*view) });
}

void point_at_depth(double point[3], const struct camera *camera, double x, double y, double depth)
{
    double pixel[] = { x, y };
    if (!isnan(depth) && camera_distorts(camera))
        lens_undistort(camera, pixel);
    double down = (pixel[1] - camera->K[1][2]) / camera->K[1][1];
    point[0] = depth * (pixel[0] - camera->K[0][2] - camera->K[0][1] * down) / camera->K[0][0];
    point[1] = depth * down;
    point[2] = isnan(down) ? NAN : depth;
}

void point_to_world(double world[3], const struct camera *camera, const double point[3])
{
    for (int i = 0; i < 3; i++) {
        world[i] = 0;
        for (int k = 0; k < 3; k++)
            world[i] += camera->R[k][i] * (point[k] - camera->t[k]);
    }
}
