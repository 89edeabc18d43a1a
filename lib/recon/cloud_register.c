/* Scans join a growing model one at a time: guesses are refined by point-to-plane ICP, and the one
 * with most points on the model wins. Then each is refined against all the others. */
#include "recon/cloud_register.h"

#include "base/fail.h"
#include "base/memory.h"
#include "base/progress.h"
#include "base/threads.h"
#include "geometry/mesh_edit.h"
#include "math/dense.h"
#include "math/matrix3.h"
#include "recon/cloud_survey.h"

enum { GUESSES = 32, ROUGH_POINTS = 300, FINE_POINTS = 4000, KEPT_POINTS = 60000 };
enum { SPARSE_POINTS = 500, MOST_SPARSE_POINTS = 2500, JOINT_ROUNDS = 3 };

/* Surfaces in a wrong pose cross, so many points are near the other but not on it. */
static const double SNUG = 0.65;

/* Poses here take a scan's stored floats to the first scan's. */
struct scan {
    struct mesh points; /* with normals, and no more than needed */
    struct box_tree tree;
    double spacing, noise, area;
    struct similarity pose, inverse;
    bool placed;
};

struct registration {
    struct scan *scans;
    int count, moving;
    struct scan_pose trials[GUESSES + 1];
    double reach;
};

static struct scan prepare_scan(const struct mesh *cloud, const char *name)
{
    cloud_require_surface(cloud, name, 30);
    struct scan scan = { .points = mesh_copy_surface(cloud) };
    struct cloud_survey survey = survey_cloud(cloud, 0);
    if (!(survey.spacing > 0))
        fail_at(name, 0, "the points lie in coincident heaps or collinear runs, not on a surface");
    orient_normals(&scan.points, &survey, NULL);
    survey_drop_strays(&scan.points, &survey, GROSS_SIGMAS);
    scan.area = pow(survey.spacing, 2) * (double)cloud->vertex_count;
    scan.spacing = fmax(fmaxf(survey.spacing, survey.clump_spacing), sqrt(scan.area / KEPT_POINTS));
    scan.noise = survey.noise;
    if (scan.spacing > survey.spacing) {
        struct mesh thin = cloud_thin(&scan.points, scan.spacing, NULL);
        mesh_free(&scan.points);
        scan.points = thin;
    }
    survey_free(&survey);
    scan.tree = box_tree_new(scan.points.positions, scan.points.vertex_count, 12);
    return scan;
}

static void place(struct scan *scan, const struct similarity *pose)
{
    scan->pose = *pose;
    scan->inverse = similarity_inverse(pose);
    scan->placed = true;
}

static void move_point(double to[3], double normal[3], const struct mesh *cloud, size_t point,
                       const struct similarity *pose)
{
    const float *n = cloud_normal(cloud, point);
    for (int i = 0; i < 3; i++)
        to[i] = cloud->positions[point][i];
    similarity_apply(pose, to);
    apply3x3(normal, pose->R, (double[]){ n[0], n[1], n[2] });
}

/* The normal equations of a small turn about `center`, in units of `size`, and a shift. */
struct step_sums {
    double center[3], size, matrix[6][6], vector[6], squares, close, near;
};

/* Returns the point's height above the scan, or infinity if it has no partner there. One that
 * cuts across the scan is as high as the reach. */
static double pull_towards(struct step_sums *sums, const struct scan *scan, const double at[3],
                           const double normal[3], double reach, double width)
{
    double local[3] = { at[0], at[1], at[2] }, partner[3], row[6], arm[3], height = 0;
    similarity_apply(&scan->inverse, local);
    struct nearest_points near;
    box_tree_nearest(&scan->tree, (float[]){ (float)local[0], (float)local[1], (float)local[2] }, 1,
                     (float)reach, &near);
    if (!near.count)
        return INFINITY;
    move_point(partner, row + 3, &scan->points, near.index[0], &scan->pose);
    double agreement = dot3(row + 3, normal);
    if (fabs(agreement) < 0.75)
        return reach;
    for (int i = 0; i < 3; i++) { /* the mean normal cancels the curvature between the two */
        row[3 + i] = (row[3 + i] + copysign(1, agreement) * normal[i]) / 2;
        height += (at[i] - partner[i]) * row[3 + i];
        arm[i] = (at[i] - sums->center[i]) / sums->size;
    }
    cross3(row, arm, row + 3);
    double doubt = 1 + height * height / (width * width), weight = 1 / (doubt * doubt);
    for (int i = 0; i < 6; i++) {
        sums->vector[i] -= weight * height * row[i];
        for (int j = 0; j <= i; j++)
            sums->matrix[i][j] += weight * row[i] * row[j];
    }
    return fabs(height);
}

/* Damping leaves alone what the shapes do not fix, such as sliding along a plane. */
static void take_step(struct similarity *pose, struct step_sums *sums)
{
    double damping = 1e-5 * (sums->matrix[3][3] + sums->matrix[4][4] + sums->matrix[5][5]);
    for (int i = 0; i < 6; i++)
        sums->matrix[i][i] += damping;
    if (!cholesky_solve((double *)sums->matrix, sums->vector, 6))
        return;
    struct similarity step = { .scale = 1 };
    const double *x = sums->vector;
    rotation_about(step.R, (double[]){ x[0] / sums->size, x[1] / sums->size, x[2] / sums->size });
    for (int i = 0; i < 3; i++)
        step.t[i] = sums->center[i] - dot3(step.R[i], sums->center) + x[3 + i];
    *pose = similarity_chain(&step, pose);
}

/* The reach for partners shrinks from the one given to what the sampling needs. */
static void refine(const struct registration *work, int moving, struct scan_pose *trial,
                   size_t samples, double reach, int rounds)
{
    const struct scan *scan = &work->scans[moving];
    samples = MIN(samples, scan->tree.count);
    for (int round = 0; round <= rounds; round++, reach *= 0.75) {
        struct step_sums sums = { .size = mesh_size(&scan->points) / 2 };
        for (int i = 0; i < 3; i++)
            sums.center[i] = ((double)scan->points.low[i] + scan->points.high[i]) / 2;
        similarity_apply(&trial->map, sums.center);
        for (size_t s = 0; s < samples; s++) {
            double at[3], normal[3], least = INFINITY;
            bool is_near = false;
            move_point(at, normal, &scan->points,
                       scan->tree.items[s * scan->tree.count / samples].index, &trial->map);
            for (const struct scan *other = work->scans; other < work->scans + work->count;
                 other++) {
                if (!other->placed || other == scan)
                    continue;
                double noise = sqrt(scan->noise * scan->noise + other->noise * other->noise),
                       near = 2 * (other->spacing + noise);
                double close = 2 * noise + 0.15 * other->spacing;
                double height = pull_towards(&sums, other, at, normal, fmax(reach, near),
                                             fmax(reach / 2, 1.5 * close));
                least = height < close ? fmin(least, height) : least;
                is_near |= height < INFINITY;
            }
            sums.near += is_near;
            sums.close += least < INFINITY;
            sums.squares += least < INFINITY ? least * least : 0;
        }
        trial->overlap = sums.close / (double)samples;
        trial->snugness = sums.close / fmax(sums.near, 1);
        trial->rms = sqrt(sums.squares / fmax(sums.close, 1));
        if (round < rounds)
            take_step(&trial->map, &sums);
    }
}

static void try_guess(void *context, int index)
{
    struct registration *work = context;
    refine(work, work->moving, &work->trials[index], ROUGH_POINTS, work->reach * (index ? 1 : 3),
           index ? 10 : 24);
}

static struct mesh sparse_model(const struct registration *work, double *step)
{
    struct mesh *parts = xcalloc(work->count, sizeof *parts);
    size_t count = 0;
    for (const struct scan *scan = work->scans; scan < work->scans + work->count; scan++) {
        if (!scan->placed)
            continue;
        struct mesh *part = &parts[count++];
        *part = cloud_thin(&scan->points, *step / 2, NULL);
        for (size_t v = 0; v < part->vertex_count; v++) {
            double at[3], normal[3];
            move_point(at, normal, part, v, &scan->pose);
            for (int i = 0; i < 3; i++) {
                part->positions[v][i] = (float)at[i];
                cloud_normal(part, v)[i] = (float)normal[i];
            }
        }
        /* Bounds about 0 keep the merged cloud from taking an origin of its own. */
        for (int i = 0; i < 3; i++) {
            part->origin[i] = 0;
            part->low[i] = part->high[i] = 0;
        }
    }
    struct mesh whole = mesh_merge(parts, count), sparse = { 0 };
    mesh_find_bounds(&whole);
    for (*step /= 1.25; !sparse.vertex_count || sparse.vertex_count > MOST_SPARSE_POINTS;) {
        mesh_free(&sparse);
        sparse = cloud_thin(&whole, *step *= 1.25, NULL);
    }
    mesh_free(&whole);
    free(parts);
    return sparse;
}

/* Which side of an open scan is out is itself a guess, so `inside_out` tries the other. */
static bool join_model(struct registration *work, int moving, bool search, bool inside_out,
                       double least_overlap)
{
    struct scan *scan = &work->scans[moving];
    struct similarity guesses[GUESSES];
    double step = fmax(sqrt(scan->area / SPARSE_POINTS), 1.5 * scan->spacing);
    int count = 0, best = 0;
    if (inside_out)
        mesh_flip(&scan->points);
    if (search) {
        struct mesh model = sparse_model(work, &step),
                    sparse = cloud_thin(&scan->points, step, NULL);
        count = vote_for_poses(&sparse, &model, step, guesses, GUESSES);
        mesh_free(&model);
        mesh_free(&sparse);
    }
    for (int i = 0; i <= count; i++)
        work->trials[i].map = i ? guesses[i - 1] : scan->pose;
    work->moving = moving;
    work->reach = 2 * step;
    parallel_for(count + 1, try_guess, work);
    /* The scan stays near where it lay unless a guess is clearly better: shapes may be symmetric.
     */
    work->trials[0].overlap *= 1.3;
    for (int i = 1; i <= count; i++)
        best = work->trials[i].overlap > work->trials[best].overlap ? i : best;
    refine(work, moving, &work->trials[best], FINE_POINTS / 2, step / 2, 10);
    if (work->trials[best].overlap >= least_overlap && work->trials[best].snugness > SNUG)
        place(scan, &work->trials[best].map);
    else if (inside_out)
        mesh_flip(&scan->points);
    return scan->placed;
}

/* Scans that fit well go first, since the model that they make decides the doubtful ones. */
static void place_all(struct registration *work, bool search, double least_overlap)
{
    const double demands[] = { 0.45, 0.45, 0.3, 0.3, 0, 0 };
    int placed = 1;
    for (int stage = 0; stage < COUNT(demands) && placed < work->count; stage++) {
        int before = placed;
        for (int i = 1; i < work->count && (search || stage % 2 == 0); i++) {
            if (!work->scans[i].placed)
                placed +=
                    join_model(work, i, search, stage % 2, fmax(demands[stage], least_overlap));
            progress_report((double)placed / work->count);
        }
        stage = placed > before ? -1 : stage;
    }
}

void register_scans(const struct mesh *scans, const char *const *names, int count, bool search,
                    double least_overlap, struct scan_pose *poses)
{
    struct registration work = { xcalloc(count, sizeof(struct scan)), count, .moving = 0 };
    progress_start();
    for (int s = 0; s < count; s++) {
        work.scans[s] = prepare_scan(&scans[s], names[s]);
        work.scans[s].pose = SIMILARITY_IDENTITY;
        for (int i = 0; i < 3; i++)
            work.scans[s].pose.t[i] = scans[s].origin[i] - scans[0].origin[i];
    }
    place(work.scans, &SIMILARITY_IDENTITY);
    place_all(&work, search, least_overlap);
    progress_clear();
    for (int s = 0; s < count; s++)
        if (!work.scans[s].placed)
            fail_no_answer("%s: no pose puts %g%% of it on the other scans; see --min-overlap",
                           names[s], 100 * least_overlap);
    for (int round = 0; round < JOINT_ROUNDS; round++) {
        for (int s = 0; s < count; s++) {
            poses[s].map = work.scans[s].pose;
            refine(&work, s, &poses[s], FINE_POINTS, 0, 1);
            place(&work.scans[s], &poses[s].map);
        }
    }
    for (int s = 0; s < count; s++) {
        struct similarity *map = &poses[s].map;
        *map = s ? similarity_chain(&work.scans[0].inverse, map) : SIMILARITY_IDENTITY;
        for (int i = 0; i < 3; i++)
            map->t[i] += scans[0].origin[i] - dot3(map->R[i], scans[s].origin);
        mesh_free(&work.scans[s].points);
        box_tree_free(&work.scans[s].tree);
    }
    free(work.scans);
}
