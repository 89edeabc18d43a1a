/* What radiosity leaves for the ray tracer's second pass: the lit mesh, as a PLY file. */
#pragma once

#include "base/common.h"

struct radiosity_solution {
    size_t vertex_count, triangle_count;
    float (*positions)[3];  /* in the world; followed by BUFFER_SLACK */
    float (*irradiance)[3]; /* linear RGB by vertex, direct and indirect */
    /* Anticlockwise seen from the side that the irradiance is for. A surface that is lit on both
     * sides appears twice, its back lifted by about BACK_LIFT times the scene's diagonal. A side
     * that no light reaches is left out. */
    uint32_t (*triangles)[3];
};

#define BACK_LIFT 1e-4

struct radiosity_solution radiosity_solution_load(const char *path);
void radiosity_solution_free(struct radiosity_solution *solution);
