#include "base/path.h"
#include "cli/cli.h"
#include "cli/side_output.h"
#include "io/json.h"
#include "io/mesh_file.h"
#include "math/vector3.h"
#include "recon/cloud_surface.h"

static const char *const methods[] = { "poisson", "rbf", "delaunay", "algebraic", NULL };
static struct surface_settings settings;
static const char *equation_path;

static const struct cli_option options[] = {
    { 'm', "method", "NAME", "how to find the surface", CLI_CHOICE(&settings.method, methods) },
    { 'c', "close", NULL, "make a watertight solid, with surface where there are no points",
      CLI_FLAG(&settings.closed) },
    { 0, "largest", NULL, "keep only the connected piece that has most points",
      CLI_FLAG(&settings.only_largest) },
    { 'n', "resolution", "CELLS",
      "along the longest side (default: to suit the points' spacing and noise)",
      CLI_INTEGER(&settings.resolution, 4, 2048) },
    { 0, "screening", "WEIGHT",
      "how tightly poisson holds to the points; less is smoother (default: 3 to 12, by the noise)",
      CLI_REAL(&settings.screening, 0.1, 64) },
    { 0, "new-normals", NULL, "estimate normals even if the points have them",
      CLI_FLAG(&settings.fresh_normals) },
    { 0, "shape", "NAME", "what algebraic fits",
      CLI_CHOICE(&settings.shape, algebraic_shape_names) },
    { 0, "equation", "FILE", "also write algebraic's fit, as JSON", CLI_FILE(&equation_path) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "cloudmesh",
    .summary = "reconstruct a surface from a point cloud: Poisson, RBF, Delaunay or algebraic",
    .example = "objgen torus | cloudfilter --sample 3000 | cloudmesh | objrender -o torus.png",
    .operands = "[CLOUD]",
    .max_operands = 1,
    .writes = WRITES_MESHES,
    .options = options,
};

static void write_equation(struct sink *sink, const struct fitted_quadric *fit)
{
    json_t *object =
        json_pack("{s:s,s:f}", "shape", algebraic_shape_names[fit->shape], "rms", fit->rms);
    const double *normal = fit->coefficients + 6;
    double center[3], radii[3];
    if (fit->shape == SHAPE_FLAT) {
        json_object_set_new(object, "normal", json_numbers(normal, 3, 3));
        json_object_set_new(object, "offset",
                            json_real(dot3(normal, fit->origin) - fit->coefficients[9]));
    } else if (ellipsoid_extent(fit, center, radii)) {
        json_object_set_new(object, "center", json_numbers(center, 3, 3));
        if (fit->shape == SHAPE_ROUND)
            json_object_set_new(object, "radius", json_real(radii[0]));
    }
    json_object_set_new(object, "origin", json_numbers(fit->origin, 3, 3));
    json_object_set_new(object, "coefficients", json_numbers(fit->coefficients, 10, 10));
    json_write(sink_output(sink), object);
    output_write(sink_output(sink), "\n", 1);
    sink_end_frame(sink);
    sink_close(sink);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    bool is_algebraic = settings.method == SURFACE_ALGEBRAIC;
    cli_only_with(&settings.screening, settings.method == SURFACE_POISSON, "to --method poisson");
    cli_only_with(&settings.resolution, settings.method != SURFACE_DELAUNAY,
                  "to poisson, rbf and algebraic");
    cli_only_with(&settings.shape, is_algebraic, "to --method algebraic");
    cli_only_with(&equation_path, is_algebraic, "to --method algebraic");
    struct sink equation = side_text_open(equation_path);
    struct mesh_sink sink = mesh_sink_open(cli.output, cli.mesh_format);
    const char *path = cli.operand_count ? cli.operands[0] : "-";
    struct mesh cloud = mesh_read(path);
    cloud_from_vertices(&cloud);
    struct fitted_quadric fit;
    struct mesh surface = surface_of_cloud(&cloud, input_name(path), &settings, &fit);
    mesh_free(&cloud);
    mesh_sink_write(&sink, &surface);
    if (equation_path)
        write_equation(&equation, &fit);
    mesh_free(&surface);
    return STATUS_DONE;
}
