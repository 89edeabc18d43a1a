/* Classes of like pixels. The centres come from a sample, and are numbered darkest first. */
#include "segment/clusters.h"
#include "segment/segment.h"

enum { DEFAULT_CLASSES = 4, LEAST_SAMPLES = 1 << 15 };

struct assignment {
    struct features features;
    struct centers centers;
    float position, *across;
};

static void assign_band(const struct source *self, struct span rows)
{
    const struct assignment *assignment = self->state;
    int width = self->info.width;
    int32_t *nearest = scratch_alloc(width * sizeof *nearest);
    float *down = scratch_alloc(width * sizeof *down);
    for (int y = rows.begin; y < rows.end; y++) {
        for (int x = 0; assignment->across && x < width; x++)
            down[x] = assignment->position * (float)y;
        struct point_planes row =
            row_points(&assignment->features, 0, y, width, assignment->across, down);
        ISA_PICK(nearest_centers)(nearest, NULL, &row, assignment->centers);
        uint8_t *restrict out = self->row[y];
        for (int x = 0; x < width; x++)
            out[x] = (uint8_t)(nearest[x] + 1);
    }
}

static void note_error(void *job, double error)
{
    note_energy(job, error);
}

static int by_first_value(const void *first, const void *second)
{
    float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

struct source *segment_kmeans(struct segment_job *job)
{
    struct assignment assignment = { .features = job_features(job) };
    int width = assignment.features.width, height = assignment.features.height;
    if (job->position > 0) {
        assignment.position = (float)(job->position / MAX(width, height));
        assignment.across = frame_buffer(width * sizeof(float));
        for (int x = 0; x < width; x++)
            assignment.across[x] = assignment.position * (float)x;
    }
    int most = (int)MAX(LEAST_SAMPLES, (int64_t)width * height / 256);
    struct point_planes points =
        sample_points(&assignment.features, NULL, 0, most, assignment.position);
    assignment.centers = find_clusters(&points, job->classes ? job->classes : DEFAULT_CLASSES,
                                       job->seed, NULL, note_error, job);
    qsort(assignment.centers.at, assignment.centers.count, points.dimensions * sizeof(float),
          by_first_value);
    return source_new(&(struct stage){ .info = labels_info(width, height, assignment.centers.count),
                                       .run = assign_band,
                                       .state = FRAME_COPY(assignment),
                                       .costly = true });
}
