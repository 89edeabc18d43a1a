#include "feature/panorama_adjust.h"

#include "base/fail.h"
#include "geometry/homography.h"
#include "math/dense.h"
#include "math/matrix3.h"

/* How many times the photos' own area a plane may take: by choice, and on request. */
enum { COMFORTABLE_STRETCH = 3, GREATEST_STRETCH = 30 };

static void keep_largest_group(struct panorama *panorama, struct overlaps *overlaps)
{
    int *sizes = xcalloc(panorama->count, sizeof *sizes), largest = 0;
    for (int i = 0; i < panorama->count; i++)
        if (++sizes[overlaps->groups[i]] > sizes[largest])
            largest = overlaps->groups[i];
    free(sizes);
    for (int i = 0; i < panorama->count; i++) {
        struct placement *photo = &panorama->photos[i];
        photo->used = overlaps->groups[i] == largest;
        if (!photo->used && photo->name)
            warning("%s is left out: it does not overlap the panorama", photo->name);
        else if (!photo->used)
            warning("frame %d is left out: it does not overlap the panorama", i);
    }
    size_t kept = 0;
    for (size_t i = 0; i < overlaps->list.count; i++)
        if (panorama->photos[overlaps->list.items[i].photos[0]].used)
            overlaps->list.items[kept++] = overlaps->list.items[i];
    overlaps->list.count = kept;
}

static double farthest_from(int start, const struct overlaps *overlaps, int count)
{
    double *distances = xmalloc(count * sizeof *distances), farthest = 0;
    for (int i = 0; i < count; i++)
        distances[i] = i == start ? 0 : INFINITY;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < 2 * overlaps->list.count; i++) {
            const struct overlap *overlap = &overlaps->list.items[i / 2];
            double distance =
                distances[overlap->photos[i % 2]] + 1 / sqrt((double)overlap->inliers);
            double *known = &distances[overlap->photos[1 - i % 2]];
            changed |= distance < *known;
            *known = fmin(*known, distance);
        }
    }
    for (int i = 0; i < count; i++)
        farthest = isinf(distances[i]) ? farthest : fmax(farthest, distances[i]);
    free(distances);
    return farthest;
}

/* The photo from which all others are reached by few and strong overlaps. */
static int central_photo(const struct panorama *panorama, const struct overlaps *overlaps)
{
    int best = 0;
    double least = INFINITY;
    for (int i = 0; i < panorama->count; i++) {
        double farthest =
            panorama->photos[i].used ? farthest_from(i, overlaps, panorama->count) : INFINITY;
        best = farthest < least ? i : best;
        least = fmin(least, farthest);
    }
    return best;
}

static double stretch_of(const struct panorama *panorama)
{
    struct extent extent = panorama_extent(panorama);
    double area = 0;
    for (int i = 0; i < panorama->count; i++)
        area += (double)panorama->photos[i].used * panorama->photos[i].width *
                panorama->photos[i].height;
    return (extent.right - extent.left) * (extent.bottom - extent.top) / area;
}

/* The camera's right, down and forward in the rays' axes. Returns its focal length. */
static double camera_axes(double axes[3][3], const struct placement *photo)
{
    transpose3x3(axes, photo->matrix);
    double focal = 1 / normalize3(axes[0]);
    normalize3(axes[1]);
    cross3(axes[2], axes[0], axes[1]);
    return focal;
}

/* People keep a camera level as they turn it, so the axis is square to every photo's horizontal.
 * Where those are all alike, the photos' own verticals decide. */
static void find_axis(double down[3], const struct panorama *panorama)
{
    double moments[3][3] = { 0 }, values[3], vectors[3][3], axes[3][3];
    for (int i = 0; i < panorama->count; i++) {
        camera_axes(axes, &panorama->photos[i]);
        int level = fabs(axes[0][1]) > fabs(axes[1][1]) && fabs(axes[2][1]) < 0.7; /* on its side */
        for (int k = 0; panorama->photos[i].used && k < 9; k++)
            moments[k / 3][k % 3] +=
                axes[level][k / 3] * axes[level][k % 3] + 0.003 * axes[2][k / 3] * axes[2][k % 3];
    }
    symmetric_eigen(values, (double *)vectors, (double *)moments, 3);
    for (int k = 0; k < 3; k++)
        down[k] = copysign(1, vectors[2][1]) * vectors[2][k];
}

static double heading(const struct placement *photo)
{
    double axes[3][3];
    camera_axes(axes, photo);
    return atan2(axes[2][0], axes[2][2]);
}

/* The direction opposite the widest gap between photos, which is where the cylinder is cut. */
static double middle_heading(const struct panorama *panorama)
{
    double widest = 0, middle = 0;
    for (int i = 0; i < panorama->count; i++) {
        double from = heading(&panorama->photos[i]), gap = 2 * M_PI;
        for (int j = 0; j < panorama->count; j++) {
            double onward = fmod(heading(&panorama->photos[j]) - from + 4 * M_PI, 2 * M_PI);
            gap = panorama->photos[j].used && onward > 1e-9 ? fmin(gap, onward) : gap;
        }
        if (panorama->photos[i].used && gap > widest) {
            widest = gap;
            middle = from + gap / 2 + M_PI;
        }
    }
    return middle;
}

static void turn_all(struct panorama *panorama, const double rotation[3][3])
{
    for (int i = 0; i < panorama->count; i++)
        homography_append(panorama->photos[i].matrix, rotation);
}

static void straighten(struct panorama *panorama, int reference)
{
    double axes[3][3];
    /* A whole number of pixels goes round, so that the ends of a full turn meet. */
    panorama->radius = round(M_PI * camera_axes(axes, &panorama->photos[reference])) / M_PI;
    panorama->center[0] = panorama->center[1] = -0.5;
    find_axis(axes[1], panorama);
    cross3(axes[2], (double[]){ 1, 0, 0 }, axes[1]);
    normalize3(axes[2]);
    cross3(axes[0], axes[1], axes[2]);
    turn_all(panorama, axes);
    rotation_about(axes, (double[]){ 0, -middle_heading(panorama), 0 });
    turn_all(panorama, axes);
}

static void choose_surface(struct panorama *panorama, const struct overlaps *overlaps)
{
    int reference = central_photo(panorama, overlaps);
    enum projection wanted = panorama->projection;
    if (wanted != PROJECTION_CYLINDRICAL) {
        panorama->projection = PROJECTION_PLANAR;
        adjust_photos(panorama, overlaps, reference);
        double stretch = stretch_of(panorama);
        if (stretch < (wanted == PROJECTION_PLANAR ? GREATEST_STRETCH : COMFORTABLE_STRETCH))
            return;
        if (wanted == PROJECTION_PLANAR)
            fail_no_answer("the view is too wide for a plane; use --projection cylindrical");
        if (stretch < GREATEST_STRETCH) { /* a cylinder, but only if the photos fit one */
            panorama->projection = PROJECTION_CYLINDRICAL;
            if (adjust_photos(panorama, overlaps, reference) < 1) {
                straighten(panorama, reference);
                return;
            }
            panorama->projection = PROJECTION_PLANAR;
            adjust_photos(panorama, overlaps, reference);
            return;
        }
    }
    panorama->projection = PROJECTION_CYLINDRICAL;
    if (adjust_photos(panorama, overlaps, reference) > 1)
        warning("the photos fit a cylinder badly: the camera did not just turn on the spot");
    straighten(panorama, reference);
}

void panorama_align(struct panorama *panorama, const struct image *photos, uint64_t seed)
{
    if (panorama->count < 2)
        fail_no_answer("a panorama takes at least two photos, and there is one");
    struct overlaps overlaps = find_overlaps(photos, panorama->count, seed);
    if (!overlaps.list.count)
        fail_no_answer("no two of the %d photos overlap: at best %zu of %zu matches agree",
                       panorama->count, overlaps.best_inliers, overlaps.best_matches);
    keep_largest_group(panorama, &overlaps);
    choose_surface(panorama, &overlaps);
    panorama_reframe(panorama, panorama_extent(panorama));
    overlaps_free(&overlaps);
}
