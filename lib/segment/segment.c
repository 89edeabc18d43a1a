#include "segment/segment.h"

#include "base/fail.h"

#include <math.h>

struct source *segment(struct segment_job *job)
{
    static const struct {
        segment_fn *run;
        double sigma;
    } METHODS[] = {
        [SEGMENT_MERGE] = { segment_merge, 1 },
        [SEGMENT_THRESHOLD] = { segment_threshold, NAN },
        [SEGMENT_KMEANS] = { segment_kmeans, 0 },
        [SEGMENT_GROW] = { segment_grow, 0 },
        [SEGMENT_WATERSHED] = { segment_watershed, 1.5 },
        [SEGMENT_SUPERPIXEL] = { segment_superpixel, 0 },
        [SEGMENT_SNAKE] = { segment_snake, 1.5 },
        [SEGMENT_LEVELSET] = { segment_levelset, 0 },
        [SEGMENT_GRAPHCUT] = { segment_graphcut, 0 },
        [SEGMENT_SEMANTIC] = { segment_semantic, 0 },
    };
    struct source *picture = job->picture;
    if (picture && picture->info.kind == KIND_LABELS)
        fail_at(image_name(&picture->info), 0,
                "this is a label map already; imgregions measures it, and imgvis draws it");
    if (isnan(job->sigma))
        job->sigma = job->method == SEGMENT_LEVELSET && job->by == BY_CONTRAST
                         ? METHODS[SEGMENT_SNAKE].sigma
                         : METHODS[job->method].sigma;
    if (picture && may_hide_pixels(&picture->info))
        source_keep(picture);
    job->energies.count = 0;
    struct source *result = METHODS[job->method].run(job);
    return picture ? without_hidden(result, picture) : result;
}

struct features job_features(const struct segment_job *job)
{
    struct feature_image image = feature_image_of(job->picture, job->feature_kind, job->sigma);
    return features_load(&image);
}

struct feature_image job_plain_features(const struct segment_job *job)
{
    return feature_image_of(job->picture, job->feature_kind ? job->feature_kind : FEATURES_VALUES,
                            job->sigma);
}

struct runs job_start(const struct segment_job *job)
{
    if (job->markers)
        return runs_as_mask(job->markers);
    int width = job->picture->info.width, height = job->picture->info.height;
    struct box box = job->box.width ? job->box : (struct box){ 0, 0, width, height };
    struct runs runs = { width, height, box.height, frame_buffer(box.height * sizeof(struct run)),
                         frame_buffer((height + 1) * sizeof(size_t)) };
    for (int y = 0; y <= height; y++)
        runs.start[y] = CLAMP(y - box.y, 0, box.height);
    for (int i = 0; i < box.height; i++)
        runs.items[i] = (struct run){ box.x, box.x + box.width, 1 };
    return runs;
}
