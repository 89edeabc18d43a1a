#include "base/path.h"
#include "cli/cli.h"
#include "cli/side_output.h"
#include "geometry/mesh_edit.h"
#include "io/json.h"
#include "io/mesh_file.h"
#include "math/affine.h"
#include "recon/cloud_register.h"
#include "recon/cloud_survey.h"

static int samples, neighbors;
static bool registers, refines, drops_outliers, makes_normals;
static double least_overlap = 0.2, sigmas = 4, cell = NAN, viewpoint[3] = { NAN, NAN, NAN };
static const char *poses_path;

static const struct cli_option options[] = {
    { 0, "sample", "N", "take this many points from the faces of each mesh, not its vertices",
      CLI_INTEGER(&samples, 1, MAX_MESH_ELEMENTS) },
    { 'r', "register", NULL, "move the scans onto the first, from any poses",
      CLI_FLAG(&registers) },
    { 0, "refine", NULL, "the same for scans that are nearly in place", CLI_FLAG(&refines) },
    { 0, "min-overlap", "SHARE", "how much of each scan must then lie on others",
      CLI_LEVEL(&least_overlap, 0.01, 1) },
    { 0, "poses", "FILE", "also write each scan's motion, as JSON", CLI_FILE(&poses_path) },
    { 0, "outliers", NULL, "remove points that lie off the surface", CLI_FLAG(&drops_outliers) },
    { 0, "sigmas", "K", "how far off, in standard deviations", CLI_REAL(&sigmas, 1, 100) },
    { 't', "thin", "SIZE", "keep the mean of the points in each cube of this size",
      CLI_REAL(&cell, 1e-30, 1e30) },
    { 'n', "normals", NULL, "estimate normals, turned alike and outwards",
      CLI_FLAG(&makes_normals) },
    { 0, "toward", "X,Y,Z", "turn them to face this place instead, such as the scanner's",
      CLI_VECTOR(viewpoint) },
    { 0, "neighbors", "N",
      "how many points a normal or outlier is judged by (default: by the noise)",
      CLI_INTEGER(&neighbors, 4, 10000) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "cloudfilter",
    .summary = "register (ICP), merge, clean and thin point clouds, and give them normals",
    .example = "cloudfilter --sample 5000 --thin 0.05 --normals model.obj -o points.ply",
    .operands = "[CLOUD]...",
    .writes = WRITES_MESHES,
    .options = options,
};

static struct mesh read_cloud(const char *path, const char *name, uint64_t seed)
{
    struct mesh mesh = mesh_read(path);
    if (!samples) {
        cloud_from_vertices(&mesh);
        return mesh;
    }
    if (!mesh_has_area(&mesh))
        fail_at(name, 0, "--sample needs faces; --thin makes a cloud sparser");
    struct mesh cloud = cloud_from_faces(&mesh, samples, seed);
    mesh_free(&mesh);
    return cloud;
}

static void align(struct mesh *scans, const char *const *names, int count, struct sink *sink)
{
    struct scan_pose *poses = xcalloc(count, sizeof *poses);
    register_scans(scans, names, count, registers, least_overlap, poses);
    for (int s = 0; s < count; s++) {
        struct affine map = affine_of(poses[s].map.R, poses[s].map.t);
        if (s)
            mesh_transform(&scans[s], map.m);
        if (!poses_path)
            continue;
        json_write(sink_output(sink), json_pack("{s:o,s:o,s:f,s:f}", "name", json_text(names[s]),
                                                "matrix", json_numbers((double *)map.m, 12, 4),
                                                "overlap", poses[s].overlap, "rms", poses[s].rms));
        output_write(sink_output(sink), "\n", 1);
    }
    free(poses);
}

/* Normals that only some scans have would leave the others' zero. */
static struct mesh merge(struct mesh *scans, int count)
{
    int with_normals = 0;
    for (int s = 0; s < count; s++)
        with_normals += scans[s].normals.count > 0;
    if (with_normals && with_normals < count && !makes_normals)
        warning("only some clouds have normals, so all are dropped; --normals makes new ones");
    for (int s = 0; s < count && with_normals < count; s++)
        attribute_free(&scans[s].normals);
    return mesh_merge(scans, count);
}

static void drop_outliers(struct mesh *cloud, const char *name)
{
    cloud_require_surface(cloud, name, 4);
    struct cloud_survey survey = survey_cloud(cloud, neighbors);
    survey_drop_strays(cloud, &survey, sigmas);
    survey_free(&survey);
    if (!cloud->vertex_count)
        fail_no_answer("%s: every point is an outlier; raise --sigmas", name);
}

static void make_normals(struct mesh *cloud, const char *name)
{
    cloud_require_surface(cloud, name, 3);
    struct cloud_survey survey = survey_cloud(cloud, neighbors);
    orient_normals(cloud, &survey, cli_given(viewpoint) ? viewpoint : NULL);
    survey_free(&survey);
}

static void check_options(int count)
{
    bool aligns = registers || refines;
    if (registers && refines)
        fail_usage("give --register or --refine, not both");
    if (aligns && count < 2)
        fail_usage("--%s needs two clouds or more", registers ? "register" : "refine");
    cli_only_with(&least_overlap, aligns, "with --register or --refine");
    cli_only_with(&poses_path, aligns, "with --register or --refine");
    cli_only_with(&sigmas, drops_outliers, "with --outliers");
    cli_only_with(viewpoint, makes_normals, "with --normals");
    cli_only_with(&neighbors, makes_normals || drops_outliers, "with --normals or --outliers");
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    int count = MAX(cli.operand_count, 1);
    check_options(count);
    struct sink poses = side_text_open(poses_path);
    struct mesh_sink sink = mesh_sink_open(cli.output, cli.mesh_format);
    struct mesh *scans = xcalloc(count, sizeof *scans);
    const char **names = xcalloc(count, sizeof *names);
    for (int s = 0; s < count; s++) {
        const char *path = cli.operand_count ? cli.operands[s] : "-";
        names[s] = input_name(path);
        scans[s] = read_cloud(path, names[s], (uint64_t)cli.seed << 32 | (unsigned)s);
    }
    if (registers || refines)
        align(scans, names, count, &poses);
    const char *name = count == 1 ? names[0] : "the merged clouds";
    struct mesh cloud = merge(scans, count);
    if (drops_outliers)
        drop_outliers(&cloud, name);
    if (cli_given(&cell)) {
        struct mesh thin = cloud_thin(&cloud, cell, NULL);
        mesh_free(&cloud);
        cloud = thin;
    }
    if (makes_normals)
        make_normals(&cloud, name);
    mesh_sink_write(&sink, &cloud);
    if (poses_path) {
        sink_end_frame(&poses);
        sink_close(&poses);
    }
    mesh_free(&cloud);
    free(scans);
    free(names);
    return STATUS_DONE;
}
