/* A curved surface, as a tangent plane for each patch. */
#include "base/threads.h"
#include "math/matrix3.h"
#include "math/pattern_search.h"
#include "recon/relief.h"
#include "recon/texture_search.h"

struct patch_fit {
    const struct spectrum *patch, *reference;
    double at[PARAMETERS], score;
    double turn; /* of the reference, which holds for all patches */
};

/* Seen along its own ray, a patch's frequencies grow by 1 / cos slant along the tilt. */
static double score_patch(const void *context, const double *at)
{
    const struct patch_fit *fit = context;
    double slant = hypot(at[LEAN_X], at[LEAN_Y]), scale = exp(at[LOG_SCALE]), map[2][2];
    if (slant > 1.35 || fabs(at[LOG_SCALE]) > LARGEST_LOG_SCALE)
        return -1;
    double stretch = slant > 0 ? (1 / cos(slant) - 1) / (slant * slant) : 0;
    for (int i = 0; i < 4; i++)
        map[i / 2][i % 2] = scale * ((i % 3 == 0) + stretch * at[i / 2] * at[i % 2]);
    double cosine = cos(at[TURN]), sine = sin(at[TURN]);
    double alike = compare_under(fit->patch, map, fit->reference,
                                 (double[2][2]){ { cosine, -sine }, { sine, cosine } });
    return alike - 0.02 * pow(at[TURN] - fit->turn, 2);
}

static void try_start(struct patch_fit *fit, int lean, double log_scale, double turn)
{
    double at[] = { 0, 0, log_scale, turn };
    lean_on_rings(at, lean);
    double score = at[LEAN_Y] < -1e-9 ? -1 : score_patch(fit, at); /* the opposite looks the same */
    if (score > fit->score) {
        fit->score = score;
        memcpy(fit->at, at, sizeof at);
    }
}

static void fit_patch(void *context, int index)
{
    struct patch_fit *fit = (struct patch_fit *)context + index;
    double log_scale = fit->at[LOG_SCALE];
    if (!fit->patch)
        return;
    for (int i = 0; i < 5 * LEANS; i++)
        try_start(fit, i / 5, log_scale + SCALE_STEP * (i % 5 - 1), fit->turn);
    fit->score = climb_by_pattern(score_patch, fit, fit->at, PARAMETERS, 0.1, 0.005);
}

/* The patch whose power lies at the lowest frequencies, for its area. */
static int coarsest_patch(const struct spectra *grid, double least_contrast)
{
    int best = 0;
    double lowest = INFINITY;
    for (int i = 0; i < grid->columns * grid->rows; i++) {
        double total = 0, xx = 0, xy = 0, yy = 0;
        for (int k = 0; k < SPECTRUM_SIDE * SPECTRUM_SIDE; k++) {
            int x = k % SPECTRUM_SIDE - SPECTRUM_SIDE / 2,
                y = k / SPECTRUM_SIDE - SPECTRUM_SIDE / 2;
            double root = x * x + y * y > 4 ? grid->cells[i].roots[2 * k] : 0,
                   power = root * root * root * root;
            total += power;
            xx += power * x * x;
            xy += power * x * y;
            yy += power * y * y;
        }
        double spread = (xx * yy - xy * xy) / (total * total);
        if (grid->cells[i].contrast > 5 * least_contrast && spread < lowest) {
            lowest = spread;
            best = i;
        }
    }
    return best;
}

static double log_density(const struct patch_fit *fit)
{
    return 2 * fit->at[LOG_SCALE] - log(cos(hypot(fit->at[LEAN_X], fit->at[LEAN_Y])));
}

/* A lean and its opposite look alike, but the texture gets denser where the surface recedes. */
static double density_along_lean(const struct patch_fit *fits, const struct spectra *grid,
                                 int index)
{
    const struct patch_fit *own = &fits[index];
    int x = index % grid->columns, y = index / grid->columns;
    double sum = 0;
    for (int down = MAX(-3, -y); down <= MIN(3, grid->rows - 1 - y); down++) {
        for (int across = MAX(-3, -x); across <= MIN(3, grid->columns - 1 - x); across++) {
            const struct patch_fit *other = own + (ptrdiff_t)down * grid->columns + across;
            if (other->patch)
                sum += (log_density(other) - log_density(own)) *
                       (across * own->at[LEAN_X] + down * own->at[LEAN_Y]);
        }
    }
    return sum;
}

static void set_plane(struct texture_plane *plane, const struct patch_fit *fit, double sign,
                      const struct camera *camera, double unit_depth)
{
    double ray[3], local[3], turn[3][3];
    ray_through(ray, camera, plane->x, plane->y);
    double off_axis = hypot(ray[0], ray[1]), gain = off_axis > 0 ? atan(off_axis) / off_axis : 0;
    normal_of_lean(local, (double[]){ sign * fit->at[LEAN_X], sign * fit->at[LEAN_Y] });
    rotation_about(turn, (double[]){ -ray[1] * gain, ray[0] * gain, 0 });
    apply3x3(plane->normal, turn, local);
    plane->depth = unit_depth * exp(fit->at[LOG_SCALE]);
    plane->score = fit->score;
}

/* Normals give far better differences of depth than scales do, which keep only their mean.
 * In perspective the log of depth has the slopes of a normal (nx, ny, n . ray). */
static void integrate_depths(struct texture_plane *planes, const struct texture_view *view)
{
    int columns = view->patches.columns, rows = view->patches.rows, count = columns * rows;
    struct image_info info = picture_info(columns, rows, 3, DEPTH_FLOAT);
    struct image normals = frame_image(&info);
    double across = columns > 1 ? planes[1].x - planes->x : 1,
           down = rows > 1 ? planes[columns].y - planes->y : across;
    for (int i = 0; i < count; i++) {
        double ray[3], *n = planes[i].normal;
        ray_through(ray, &view->camera, planes[i].x, planes[i].y);
        float slopes[] = { (float)n[0], (float)(n[1] * down / across), (float)dot3(n, ray) };
        memcpy(normals.pixels + i * sizeof slopes, slopes, sizeof slopes);
    }
    struct relief *relief = relief_of_normals(&normals);
    struct solver solver = thorough_solver((struct solver){ 0 });
    relief_integrate(relief, INFINITY, &solver);
    double offset = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < count; i++) {
            double level =
                relief->heights.u[0][grid_index(&relief->grid, i % columns, i / columns)] *
                -across / view->camera.K[0][0];
            if (!isnan(planes[i].score) && pass == 0)
                offset += (log(planes[i].depth) - level) / (double)relief->area;
            else if (!isnan(planes[i].score))
                planes[i].depth = exp(level + offset);
        }
    }
    relief_free(relief);
}

struct texture_plane *fit_texture_patches(const struct texture_view *view)
{
    const struct spectra *grid = &view->patches;
    int count = grid->columns * grid->rows;
    double least = least_texture_contrast(view), unit_depth = 1;
    const struct spectrum *front = &grid->cells[coarsest_patch(grid, least)];
    struct patch_fit first = { front, view->known ? view->known : front, .score = -1 };
    if (view->known) {
        for (int i = 0; i < SCALES * TURNS * LEANS; i++) {
            int scale = i / LEANS / TURNS - SCALES / 2;
            first.turn = i / LEANS % TURNS * M_PI / TURNS;
            try_start(&first, i % LEANS, SCALE_STEP * scale, first.turn);
        }
        unit_depth = view->camera.K[1][1] * view->known->unit / front->unit;
    }
    struct patch_fit *fits = xmalloc(count * sizeof *fits);
    for (int i = 0; i < count; i++)
        fits[i] = (struct patch_fit){ grid->cells[i].contrast > least ? &grid->cells[i] : NULL,
                                      first.reference,
                                      { 0, 0, first.at[LOG_SCALE], 0 },
                                      -1,
                                      first.at[TURN] };
    parallel_for(count, fit_patch, fits);
    for (int i = 0; i < count; i++)
        fits[i].patch = fits[i].score < LEAST_TEXTURE_SCORE ? NULL : fits[i].patch;
    struct texture_plane *planes = xmalloc(count * sizeof *planes);
    for (int i = 0; i < count; i++) {
        planes[i] = (struct texture_plane){
            grid->cells[i].x, grid->cells[i].y, { NAN, NAN, NAN }, NAN, NAN
        };
        if (fits[i].patch)
            set_plane(&planes[i], &fits[i], copysign(1, density_along_lean(fits, grid, i)),
                      &view->camera, unit_depth);
    }
    free(fits);
    integrate_depths(planes, view);
    return planes;
}
