#include "geometry/projection.h"

#include "math/matrix3.h"

void projection_of_camera(double P[3][4], const struct camera *camera)
{
    double whole[4][4];
    camera_projection(camera, whole);
    memcpy(P, whole, sizeof(double[3][4]));
}

bool projection_is_negated(const double P[3][4])
{
    double cofactors[3];
    cross3(cofactors, P[1], P[2]);
    return dot3(P[0], cofactors) < 0;
}

/* Gram and Schmidt's process from the last row up gives the triangular K and the rotation. */
bool camera_of_projection(struct camera *camera, const double P[3][4])
{
    double factor = (projection_is_negated(P) ? -1 : 1) / sqrt(dot3(P[2], P[2]));
    double(*K)[3] = camera->K, (*R)[3] = camera->R;
    memset(camera->K, 0, sizeof camera->K);
    for (int i = 2; i >= 0; i--) {
        for (int j = 0; j < 3; j++)
            R[i][j] = factor * P[i][j];
        double length = sqrt(dot3(R[i], R[i])), rest = factor * P[i][3];
        for (int k = 2; k > i; k--) {
            K[i][k] = dot3(R[i], R[k]);
            for (int j = 0; j < 3; j++)
                R[i][j] -= K[i][k] * R[k][j];
            rest -= K[i][k] * camera->t[k];
        }
        K[i][i] = normalize3(R[i]);
        camera->t[i] = rest / K[i][i];
        if (!(K[i][i] > 1e-9 * length) || !isfinite(camera->t[i]))
            return false;
    }
    K[2][2] = 1;
    return true;
}
