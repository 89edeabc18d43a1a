#include "scene/framing.h"

#include "base/memory.h"
#include "math/vector3.h"

static const double FILL = 0.88; /* of the picture's width or height */

const char *const up_axis_names[] = { "y", "z", "x", "-y", "-z", "-x", NULL };

void up_vector(const struct mesh *mesh, enum up_axis axis, double up[3])
{
    if (axis == UP_BY_FORMAT)
        axis = mesh->z_up ? UP_Z : UP_Y;
    up[0] = up[1] = up[2] = 0;
    up[(axis + 1) % 3] = axis < UP_MINUS_Y ? 1 : -1;
}

static void aim(struct camera *camera, const struct mesh *mesh, struct view view)
{
    double up[3], front[3], forward[3], overhead[3];
    up_vector(mesh, view.up, up);
    const double right[3] = { up[0] == 0, 0 - up[0], 0 };
    cross3(front, right, up);
    double turn = fmod(view.azimuth, 360) * M_PI / 180,
           tilt = fmod(view.elevation, 360) * M_PI / 180;
    for (int i = 0; i < 3; i++) {
        double level = cos(turn) * front[i] + sin(turn) * right[i];
        forward[i] = -cos(tilt) * level - sin(tilt) * up[i];
        overhead[i] = cos(tilt) * up[i] - sin(tilt) * level;
    }
    camera_aim(camera, forward, overhead);
}

/* Each side of the view is a plane of known slope, pushed in until it touches a vertex. The eye
 * is where the pair that needs more room meets. */
void frame_mesh(struct camera *camera, const struct mesh *mesh, struct view view)
{
    aim(camera, mesh, view);
    double slope[2] = { FILL * camera->width / 2 / camera->K[0][0],
                        FILL * camera->height / 2 / camera->K[1][1] };
    double most[2] = { -INFINITY, -INFINITY }, least[2] = { INFINITY, INFINITY },
           nearest = INFINITY;
    bool *used = xcalloc(mesh->vertex_count, sizeof *used);
    for (size_t t = 0; t < mesh->triangle_count; t++)
        used[mesh->triangles[t][0]] = used[mesh->triangles[t][1]] = used[mesh->triangles[t][2]] =
            true;
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        if (mesh->triangle_count && !used[v])
            continue;
        const double point[3] = { mesh->positions[v][0], mesh->positions[v][1],
                                  mesh->positions[v][2] };
        double depth = dot3(camera->R[2], point);
        nearest = MIN(nearest, depth);
        for (int i = 0; i < 2; i++) {
            double across = dot3(camera->R[i], point);
            most[i] = MAX(most[i], across - slope[i] * depth);
            least[i] = MIN(least[i], across + slope[i] * depth);
        }
    }
    free(used);

    double size = mesh_size(mesh), eye[3] = { 0, 0, nearest - (size > 0 ? size / 8 : 1) };
    for (int i = 0; i < 2; i++) {
        eye[i] = (most[i] + least[i]) / 2;
        eye[2] = fmin(eye[2], (least[i] - most[i]) / (2 * slope[i]));
    }
    for (int i = 0; i < 3; i++)
        camera->t[i] = -eye[i] - dot3(camera->R[i], mesh->origin);
}
