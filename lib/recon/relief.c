#include "recon/relief_kernels.h"

#include <math.h>

/* The picture's own border is no outline: the surface goes on beyond it. */
static void find_outline(struct relief *relief)
{
    const struct grid *grid = &relief->grid;
    const float *inside = relief->inside;
    for (int y = 0; y < grid->height; y++) {
        for (int x = 0; x < grid->width; x++) {
            ptrdiff_t i = grid_index(grid, x, y);
            if (!inside[i])
                continue;
            relief->area++;
            if (cell(grid, inside, x - 1, y) && cell(grid, inside, x + 1, y) &&
                cell(grid, inside, x, y - 1) && cell(grid, inside, x, y + 1))
                continue;
            float out[2] = { 0 };
            for (int dy = -3; dy <= 3; dy++) {
                for (int dx = -3; dx <= 3; dx++) {
                    float weight = (float)MAX(12 - dx * dx - dy * dy, 0);
                    weight *= 1 - cell(grid, inside, x + dx, y + dy);
                    out[0] += weight * (float)dx;
                    out[1] += weight * (float)dy;
                }
            }
            for (int c = 0; c < 2; c++) /* a thin part has no one direction */
                relief->rim[c][i] = out[c] / fmaxf(hypotf(out[0], out[1]), 40);
            relief->outline++;
        }
    }
}

static void run_kernel(relief_kernel *kernel, struct relief_job job)
{
    grid_bands(&job.relief->grid, kernel, &job);
}

void relief_unfold_normals(struct relief *relief)
{
    run_kernel(ISA_PICK(relief_kernels)->unfold_normals, (struct relief_job){ .relief = relief });
}

struct relief *relief_new(const uint8_t *inside, int width, int height)
{
    struct relief *relief = xcalloc(1, sizeof *relief);
    relief->turns = grid_system_new(width, height, 2);
    relief->heights = grid_system_new(width, height, 1);
    relief->grid = relief->turns.grid;
    float **planes[] = { &relief->inside,   &relief->brightness, &relief->rim[0],
                         &relief->rim[1],   &relief->normal[0],  &relief->normal[1],
                         &relief->normal[2] };
    for (int i = 0; i < COUNT(planes); i++)
        *planes[i] = grid_plane(&relief->turns);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            relief->inside[grid_index(&relief->grid, x, y)] = *inside++;
    find_outline(relief);
    relief_unfold_normals(relief);
    return relief;
}

void relief_free(struct relief *relief)
{
    for (struct relief *next; relief; relief = next) {
        next = relief->coarser;
        grid_system_free(&relief->turns);
        grid_system_free(&relief->heights);
        free(relief);
    }
}

struct solver thorough_solver(struct solver chosen)
{
    chosen.iterations = solver_iterations_like(chosen.method, 400);
    chosen.tolerance = 2e-3;
    return chosen;
}

static void turn_towards(struct relief *relief, ptrdiff_t i, const float normal[3])
{
    float length = sqrtf(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]);
    for (int c = 0; c < 2; c++)
        relief->turns.u[c][i] = normal[c] / fmaxf(length + fmaxf(normal[2], 0), 1e-30F);
}

/* A ball's squared height has a Laplacian of -4, and vanishes on its outline. */
void relief_inflate(struct relief *relief)
{
    const struct grid *grid = &relief->grid;
    struct grid_system *system = &relief->heights;
    if (!relief->outline)
        return;
    for (int y = 0; y < grid->height; y++) {
        for (int x = 0; x < grid->width; x++) {
            ptrdiff_t i = grid_index(grid, x, y);
            system->a[0][i] = 100 * (1 - relief->inside[i]);
            system->b[0][i] = 4 * relief->inside[i];
            system->right[i] = system->down[i] = 1;
        }
        grid_seal_row(system, y);
    }
    struct solver solver = thorough_solver((struct solver){ 0 });
    grid_solve(system, &solver);
    float *squared = system->u[0];
    for (int y = 0; y < grid->height; y++) {
        for (int x = 0; x < grid->width; x++) {
            float normal[] = { cell(grid, squared, x - 1, y) - cell(grid, squared, x + 1, y),
                               cell(grid, squared, x, y - 1) - cell(grid, squared, x, y + 1),
                               4 * sqrtf(fmaxf(cell(grid, squared, x, y), 0)) };
            turn_towards(relief, grid_index(grid, x, y), normal);
        }
    }
    for (size_t i = 0; i < grid->height * grid->stride; i++)
        squared[i] = sqrtf(fmaxf(squared[i], 0)) * relief->inside[i];
    relief_unfold_normals(relief);
}

void relief_integrate(struct relief *relief, float edge_scale, const struct solver *solver)
{
    run_kernel(ISA_PICK(relief_kernels)->pose_heights,
               (struct relief_job){ .relief = relief, .edge_scale = edge_scale });
    grid_solve(&relief->heights, solver);
}

void relief_find_depth(struct relief *relief, const struct solver *solver)
{
    struct solver brief = *solver;
    brief.iterations = solver_iterations_like(solver->method, 10);
    relief_integrate(relief, INFINITY, solver);
    relief_integrate(relief, 0.2F, &brief);
    relief_integrate(relief, 0.1F, &brief);
}

void relief_fit_shading(struct relief *relief, const struct relief_energy *energy, int rounds)
{
    struct relief_job job = { relief, energy, 1 };
    struct solver cycle = { .method = SOLVER_MULTIGRID_CG, .iterations = 1 };
    for (int round = 0; round < rounds; round++) {
        relief_integrate(relief, job.edge_scale, &cycle);
        run_kernel(ISA_PICK(relief_kernels)->pose_turns, job);
        grid_relax(&relief->turns, 3, 1.3F);
        relief_unfold_normals(relief);
    }
}

void relief_light_equations(const struct relief *relief, const struct relief_energy *energy,
                            float floor, int terms, double *matrix, double *sums)
{
    size_t cells = relief->grid.height * relief->grid.stride, step = relief->area / 4096 | 1;
    double lower[SHADING_TERMS][SHADING_TERMS] = { 0 }, products[SHADING_TERMS] = { 0 };
    for (size_t i = 0, due = 0; i < cells; i++) {
        if (!relief->inside[i] || due--)
            continue;
        due = step - 1;
        if (relief->brightness[i] <= floor)
            continue;
        double x = relief->normal[0][i], y = relief->normal[1][i], t = relief->normal[2][i];
        double basis[] = SHADING_BASIS(1, x, y, t), error = relief->brightness[i];
        for (int k = 0; k < SHADING_TERMS; k++)
            error -= energy->map.terms[k] * basis[k];
        error /= energy->error_scale;
        double weight = (double)step / (double)relief->area / (1 + error * error);
        UNROLLED_FOR (int j = 0; j < SHADING_TERMS; j++) {
            products[j] += weight * basis[j] * relief->brightness[i];
            UNROLLED_FOR (int k = 0; k <= j; k++)
                lower[j][k] += weight * basis[j] * basis[k];
        }
    }
    for (int i = 0; i < terms * terms; i++)
        matrix[i] = lower[MAX(i / terms, i % terms)][MIN(i / terms, i % terms)];
    memcpy(sums, products, terms * sizeof *sums);
}

struct image relief_normal_image(const struct relief *relief, const struct lit_view *view)
{
    struct image image = lit_view_result(view, 3);
    for (int y = 0; y < view->height; y++) {
        float *row = image_row(&image, y);
        for (int x = 0; x < view->width; x++) {
            ptrdiff_t i = grid_index(&relief->grid, x, y);
            for (int c = 0; c < 3 && relief->inside[i]; c++)
                row[3 * x + c] = c < 2 ? relief->normal[c][i] : -relief->normal[c][i];
        }
    }
    return image;
}

struct image relief_depth_image(const struct relief *relief, const struct lit_view *view)
{
    const float *heights = relief->heights.u[0];
    float top = -INFINITY, nearest = (float)MAX(view->width, view->height);
    for (size_t i = 0; i < relief->grid.height * relief->grid.stride; i++)
        top = relief->inside[i] ? MAX(top, heights[i]) : top;
    struct image image = lit_view_result(view, 1);
    for (int y = 0; y < view->height; y++) {
        float *row = image_row(&image, y);
        for (int x = 0; x < view->width; x++) {
            ptrdiff_t i = grid_index(&relief->grid, x, y);
            row[x] = relief->inside[i] ? top - heights[i] + nearest : NAN;
        }
    }
    return image;
}

struct relief *relief_of_normals(const struct image *normals)
{
    int width = normals->info.width, height = normals->info.height;
    const float *n = (const float *)normals->pixels;
    uint8_t *inside = xmalloc((size_t)width * height);
    for (size_t i = 0; i < (size_t)width * height; i++)
        inside[i] = !isnan(n[3 * i]);
    struct relief *relief = relief_new(inside, width, height);
    free(inside);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++, n += 3)
            if (!isnan(n[0]))
                turn_towards(relief, grid_index(&relief->grid, x, y),
                             (float[]){ n[0], n[1], -n[2] });
    relief_unfold_normals(relief);
    return relief;
}
