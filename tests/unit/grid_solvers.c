/* Every grid solver against Cholesky's factorisation of the same equations. */
#include "base/threads.h"
#include "check.h"
#include "math/dense.h"
#include "solve/solver.h"

/* Weights vary by a factor of 100, a fifth of the cells have no data, and with two components
 * the rest see one direction only, as in optical flow. */
static struct grid_system random_system(int width, int height, int components)
{
    struct grid_system s = grid_system_new(width, height, components);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            ptrdiff_t i = grid_index(&s.grid, x, y);
            double seen = x + y == 0 || next_random() > 0.2, angle = 6 * next_random();
            double g[2] = { seen * cos(angle), seen * sin(angle) }, value = next_random();
            for (int k = 0; k < 2 * components - 1; k++)
                s.a[k][i] = (float)(g[k / 2] * g[(k + 1) / 2] + (x + y == 0 && k != 1));
            for (int c = 0; c < components; c++)
                s.b[c][i] = (float)(g[c] * value);
            s.right[i] = (float)pow(100, next_random() - 0.5);
            s.down[i] = (float)pow(100, next_random() - 0.5);
        }
        grid_seal_row(&s, y);
    }
    return s;
}

static void add_link(double *matrix, size_t n, size_t p, size_t q, double weight)
{
    matrix[p * n + p] += weight;
    matrix[q * n + q] += weight;
    matrix[q * n + p] -= weight;
}

static double *solve_directly(const struct grid_system *s)
{
    size_t width = s->grid.width, m = s->components, n = width * s->grid.height * m;
    double *matrix = xcalloc(n * n, sizeof *matrix), *solution = xcalloc(n, sizeof *solution);
    for (size_t p = 0; p < n; p++) {
        size_t c = p % m, x = p / m % width;
        ptrdiff_t i = grid_index(&s->grid, (int)x, (int)(p / m / width));
        solution[p] = s->b[c][i];
        matrix[p * n + p] += s->a[2 * c][i];
        if (c == 1)
            matrix[p * n + p - 1] = s->a[1][i];
        if (x + 1 < width)
            add_link(matrix, n, p, p + m, s->right[i]);
        if (p + width * m < n)
            add_link(matrix, n, p, p + width * m, s->down[i]);
    }
    CHECK(cholesky_solve(matrix, solution, (int)n), "the system is singular");
    free(matrix);
    return solution;
}

static void clear_solution(const struct grid_system *s)
{
    for (int c = 0; c < s->components; c++)
        memset(s->u[c], 0, s->grid.height * s->grid.stride * sizeof(float));
}

static void all_reach_the_minimiser(int width, int height, int components)
{
    struct grid_system s = random_system(width, height, components);
    double *truth = solve_directly(&s);
    for (int method = 0; solver_names[method]; method++) {
        clear_solution(&s);
        CHECK(grid_solve(
                  &s, &(struct solver){ .method = method, .iterations = 20000, .tolerance = 1e-5 }),
              "%s did not converge on %dx%dx%d", solver_names[method], width, height, components);
        for (int p = 0; p < width * height * components; p++) {
            int cell = p / components;
            float found = s.u[p % components][grid_index(&s.grid, cell % width, cell / width)];
            CHECK(fabs(found - truth[p]) < 5e-4, "%s on %dx%dx%d: %g for %g", solver_names[method],
                  width, height, components, found, truth[p]);
        }
    }
    free(truth);
    grid_system_free(&s);
}

static void fused_sweeps_are_whole_sweeps(void)
{
    struct grid_system s = random_system(301, 211, 2);
    size_t bytes = s.grid.height * s.grid.stride * sizeof(float);
    set_thread_count(1);
    for (int i = 0; i < 11; i++)
        grid_relax(&s, 1, 1.7F);
    float *expected = memcpy(xmalloc(bytes), s.u[1], bytes);
    clear_solution(&s);
    set_thread_count(5);
    grid_relax(&s, 11, 1.7F);
    CHECK(memcmp((void *)expected, (void *)s.u[1], bytes) == 0, "fused sweeps differ");
    set_thread_count(1);
    free(expected);
    grid_system_free(&s);
}

static int iterations_traced;
static double last_energy;

static void watch(const struct solver_trace *trace, int iteration, double energy, double residual)
{
    CHECK(iteration == 0 || energy < last_energy + 1e-6 * fabs(last_energy),
          "the energy rose in stage %d, at a residual of %g", trace->stage, residual);
    iterations_traced = iteration;
    last_energy = energy;
}

/* The hard case: a field that only its corner holds, so errors of every scale remain. */
static void cycles_do_not_grow_with_size(int side)
{
    struct grid_system s = grid_system_new(side, side - 3, 1);
    for (int y = 0; y < s.grid.height; y++) {
        for (int x = 0; x < side; x++) {
            ptrdiff_t i = grid_index(&s.grid, x, y);
            s.right[i] = s.down[i] = 1;
            s.a[0][i] = x < side / 8 && y < side / 8 ? 1 : 0;
            s.b[0][i] = s.a[0][i] * (float)next_random();
        }
        grid_seal_row(&s, y);
    }
    const int methods[] = { SOLVER_MULTIGRID_CG, SOLVER_V_CYCLE, SOLVER_W_CYCLE,
                            SOLVER_FULL_MULTIGRID };
    for (int i = 0; i < COUNT(methods); i++) {
        clear_solution(&s);
        struct solver_trace trace = { .report = watch };
        grid_solve(
            &s, &(struct solver){
                    .method = methods[i], .iterations = 100, .tolerance = 1e-5, .trace = &trace });
        CHECK(iterations_traced <= 10, "%s took %d cycles at side %d", solver_names[methods[i]],
              iterations_traced, side);
    }
    grid_system_free(&s);
}

/* Flat frames give optical flow no data term at all. */
static void a_singular_system_settles(void)
{
    struct grid_system s = random_system(20, 13, 2);
    for (int method = 0; solver_names[method]; method++) {
        for (int p = 0; p < 20 * 13; p++) {
            ptrdiff_t i = grid_index(&s.grid, p % 20, p / 20);
            s.a[0][i] = s.a[1][i] = s.a[2][i] = s.b[0][i] = s.b[1][i] = s.u[1][i] = 0;
            s.u[0][i] = (float)next_random();
        }
        grid_solve(&s, &(struct solver){ .method = method, .iterations = 60 });
        CHECK(fabs(s.u[0][0] - 0.5) < 1 && s.u[1][0] == 0, "%s drifted to %g", solver_names[method],
              s.u[0][0]);
    }
    grid_system_free(&s);
}

int main(void)
{
    const int sizes[][2] = { { 1, 1 }, { 1, 9 }, { 67, 1 }, { 33, 6 }, { 12, 15 }, { 64, 3 } };
    for (int i = 0; i < COUNT(sizes); i++)
        for (int components = 1; components <= 2; components++)
            all_reach_the_minimiser(sizes[i][0], sizes[i][1], components);
    fused_sweeps_are_whole_sweeps();
    cycles_do_not_grow_with_size(40);
    cycles_do_not_grow_with_size(300);
    a_singular_system_settles();
    return 0;
}
