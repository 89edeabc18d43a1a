#include "scene/light.h"

#include "math/vector3.h"

float spot_falloff(const struct scene_light *light, float cosine)
{
    if (cosine <= light->cos_outer)
        return 0;
    float t = cosine >= light->cos_inner
                  ? 1
                  : (cosine - light->cos_outer) / (light->cos_inner - light->cos_outer);
    return t * t * (3 - 2 * t) *
           (light->exponent > 0 ? powf(fmaxf(cosine, 0), light->exponent) : 1);
}

double light_arriving(const struct scene_light *light, const double point[3], float towards[3],
                      float irradiance[3])
{
    bool is_distant = light->type == LIGHT_DIRECTIONAL;
    double offset[3], cosine = 0, share = 1;
    for (int i = 0; i < 3; i++)
        offset[i] = is_distant ? -light->direction[i] : light->position[i] - point[i];
    double distance = normalize3(offset);
    for (int i = 0; i < 3; i++)
        cosine -= offset[i] * light->direction[i];
    const float *terms = light->attenuation;
    if (!is_distant)
        share = 1 / fmax(terms[0] + distance * (terms[1] + distance * terms[2]), 1e-30);
    if (light->type == LIGHT_SPOT)
        share *= spot_falloff(light, (float)cosine);
    for (int i = 0; i < 3; i++) {
        towards[i] = (float)offset[i];
        irradiance[i] = (float)(share * light->color[i]);
    }
    return is_distant ? INFINITY : distance;
}

/* A small patch of the area has the intensity of its radiance times its projected area. */
struct scene_light area_light_point(const struct scene_light *light, int index)
{
    struct scene_light spot = *light;
    const int cells[2] = { index % light->points, index / light->points };
    double edges[2][3], normal[3];
    for (int e = 0; e < 2; e++) {
        for (int i = 0; i < 3; i++) {
            edges[e][i] = light->edges[e][i];
            spot.position[i] += edges[e][i] * ((cells[e] + 0.5) / light->points - 0.5);
        }
    }
    cross3(normal, edges[0], edges[1]);
    for (int c = 0; c < 3; c++)
        spot.color[c] *= (float)(sqrt(dot3(normal, normal)) / (light->points * light->points));
    spot.type = LIGHT_SPOT;
    spot.cos_outer = 0;
    spot.cos_inner = 1e-6F;
    spot.exponent = 1;
    return spot;
}

struct ambient ambient_of(const double mean[3], const double slopes[3][3])
{
    struct ambient ambient;
    double up[3];
    for (int i = 0; i < 3; i++)
        up[i] = slopes[0][i] + slopes[1][i] + slopes[2][i];
    if (!(normalize3(up) > 0))
        up[1] = 1;
    for (int c = 0; c < 3; c++) {
        double rise = CLAMP(dot3(slopes[c], up), -mean[c], mean[c]);
        ambient.sky[c] = (float)(mean[c] + rise);
        ambient.ground[c] = (float)(mean[c] - rise);
        ambient.up[c] = (float)up[c];
    }
    return ambient;
}

struct ambient ambient_sum(const struct ambient *a, const struct ambient *b)
{
    double mean[3], slopes[3][3];
    for (int c = 0; c < 3; c++) {
        mean[c] = (a->sky[c] + a->ground[c] + b->sky[c] + b->ground[c]) / 2;
        for (int i = 0; i < 3; i++)
            slopes[c][i] =
                ((a->sky[c] - a->ground[c]) * a->up[i] + (b->sky[c] - b->ground[c]) * b->up[i]) / 2;
    }
    return ambient_of(mean, slopes);
}

float fog_clearness(const struct fog *fog, float distance)
{
    float thickness = fog->density * distance;
    switch (fog->type) {
    case FOG_LINEAR:
        return CLAMP((fog->end - distance) / (fog->end - fog->start), 0, 1);
    case FOG_EXP:
        return expf(-thickness);
    case FOG_EXP2:
        return expf(-thickness * thickness);
    default:
        return 1;
    }
}
