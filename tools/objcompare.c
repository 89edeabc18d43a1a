#include "cli/cli.h"
#include "draw/colormap.h"
#include "geometry/mesh_distance.h"
#include "geometry/mesh_edit.h"
#include "io/mesh_file.h"

static int samples = 200000;
static double tolerance = NAN, range = NAN;
static double most_mean = NAN, most_hausdorff = NAN, least_completeness = NAN;
static const char *errors_path;

static const struct cli_option options[] = {
    { 't', "tolerance", "DISTANCE",
      "what counts as on a surface (default: 1% of the diagonal of TRUTH's bounds)",
      CLI_REAL(&tolerance, 0, 1e30) },
    { 0, "samples", "N", "at how many points each mesh's faces are measured",
      CLI_INTEGER(&samples, 1, 1 << 26) },
    { 'e', "errors", "FILE", "also write RESULT, coloured by its distance from TRUTH",
      CLI_FILE(&errors_path) },
    { 0, "range", "DISTANCE", "the top of that scale (default: the tolerance)",
      CLI_REAL(&range, 1e-30, 1e30) },
    { 0, "max-mean", "DISTANCE", "exit with status 3 above this", CLI_REAL(&most_mean, 0, 1e30) },
    { 0, "max-hausdorff", "DISTANCE", "likewise", CLI_REAL(&most_hausdorff, 0, 1e30) },
    { 0, "min-completeness", "SHARE", "exit with status 3 below this",
      CLI_LEVEL(&least_completeness, 0, 1) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "objcompare",
    .summary = "measure the distance between two meshes or clouds, mean and Hausdorff",
    .example = "objxform --scale 1.01 model.obj | objcompare --samples 5000 model.obj",
    .operands = "TRUTH [RESULT]",
    .min_operands = 1,
    .max_operands = 2,
    .writes = WRITES_TABLES,
    .options = options,
};

static const char *const columns[] = { "image",    "mean",       "rms",       "hausdorff",
                                       "to_truth", "from_truth", "precision", "completeness",
                                       "fscore",   "tolerance",  NULL };

/* Materials would hide the colours. */
static void write_errors(struct mesh_sink *sink, const struct distance_target *truth,
                         const struct mesh *result)
{
    const uint32_t *scale = colormap_table(COLORMAP_TURBO);
    float *distances = distances_to(truth, result);
    struct mesh painted = mesh_copy_surface(result);
    for (int set = 0; set < MAX_UV_SETS; set++)
        attribute_free(&painted.uv_sets[set]);
    mesh_alloc_colors(&painted);
    for (size_t v = 0; v < painted.vertex_count; v++) {
        double level = distances[v] > 0 ? fmin(distances[v] / range, 1) : 0;
        for (int i = 0; i < 3; i++)
            painted.colors[v][i] =
                (float)(scale[lround(level * (COLORMAP_STEPS - 1))] >> 8 * i & 255) / 255;
    }
    mesh_sink_write(sink, &painted);
    mesh_free(&painted);
    free(distances);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    const char *path = cli.operand_count > 1 ? cli.operands[1] : "-";
    if (strcmp(path, "-") == 0 && strcmp(cli.operands[0], "-") == 0)
        fail_usage("only one of TRUTH and RESULT can be standard input");
    cli_only_with(&range, errors_path, "with --errors");
    struct sink sink = cli_sink(&cli);
    struct mesh_sink errors = { 0 };
    if (errors_path)
        errors = mesh_sink_open(errors_path, MESH_FORMAT_DEFAULT);
    struct mesh truth = mesh_read(cli.operands[0]), result = mesh_read(path);
    double size = fmax(mesh_size(&truth), mesh_size(&result));
    if (size > 0 && size < 1e-12) /* squared distances are floats */
        fail("the meshes must span 1e-12 or more; scale them with objxform");
    tolerance = isnan(tolerance) ? mesh_size(&truth) / 100 : tolerance;
    range = isnan(range) ? tolerance : range;

    struct distance_target target = distance_target_of(&result);
    struct distance_summary back =
        summarize_distances(&target, &truth, samples, cli.seed, tolerance);
    box_tree_free(&target.tree);
    target = distance_target_of(&truth);
    struct distance_summary forth =
        summarize_distances(&target, &result, samples, cli.seed, tolerance);
    if (!isfinite(forth.largest + back.largest))
        fail("distances must be below 1e19; scale the meshes with objxform");
    if (errors_path)
        write_errors(&errors, &target, &result);
    box_tree_free(&target.tree);
    mesh_free(&truth);
    mesh_free(&result);

    double mean = (forth.mean + back.mean) / 2, hausdorff = fmax(forth.largest, back.largest);
    double both = forth.within + back.within;
    const double cells[] = { mean,        sqrt((forth.mean_square + back.mean_square) / 2),
                             hausdorff,   forth.mean,
                             back.mean,   forth.within,
                             back.within, both > 0 ? 2 * forth.within * back.within / both : 0,
                             tolerance };
    struct table_writer *table = sink_table(&sink, columns);
    table_put_image(table, strcmp(path, "-") == 0 ? NULL : path, 0);
    for (int i = 0; i < COUNT(cells); i++)
        table_put_real(table, cells[i], 6);
    sink_end_frame(&sink);
    sink_close(&sink);
    if (mean > most_mean)
        fail_no_answer("the mean distance, %g, is above %g", mean, most_mean);
    if (hausdorff > most_hausdorff)
        fail_no_answer("the Hausdorff distance, %g, is above %g", hausdorff, most_hausdorff);
    if (back.within < least_completeness)
        fail_no_answer("the completeness, %g, is below %g", back.within, least_completeness);
    return STATUS_DONE;
}
