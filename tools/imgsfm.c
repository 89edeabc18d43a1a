#include "base/progress.h"
#include "cli/cli.h"
#include "io/camera_json.h"
#include "io/camera_list.h"
#include "io/mesh_sink.h"
#include "recon/sfm.h"

static struct sfm_settings settings = { .most_points = 4000 };
static const char *points_path, *tracks_path, *camera_path, *priors_path;
static double focal = NAN;

static const struct cli_option options[] = {
    { 'p', "points", "FILE", "also write the sparse points, with colours, as PLY or OBJ",
      CLI_FILE(&points_path) },
    { 0, "tracks", "FILE", "also write where each point was seen, as a table",
      CLI_FILE(&tracks_path) },
    { 'c', "camera", "FILE", "known K and distortion: one camera for all images, or one for each",
      CLI_FILE(&camera_path) },
    { 0, "focal", "PIXELS", "about the focal length, instead of what EXIF says",
      CLI_REAL(&focal, 1, 1e7) },
    { 0, "lens", "KIND", "whether images of one size share a focal length or each has its own",
      CLI_CHOICE(&settings.lens, sfm_lens_names) },
    { 0, "priors", "FILE", "rough cameras for some images, in whose world the result will be",
      CLI_FILE(&priors_path) },
    { 0, "prior-sigma", "DISTANCE",
      "how far the priors' centres may be off (default: as far as they prove to be)",
      CLI_REAL(&settings.center_sigma, 1e-9, 1e9) },
    { 0, "prior-angle", "DEGREES", "how far their directions may be off (default: any amount)",
      CLI_REAL(&settings.turn_sigma, 1e-6, 180) },
    { 0, "no-loops", NULL, "match only neighbours in the given order, and so close no loops",
      CLI_FLAG(&settings.no_loops) },
    { 'n', "max", "N", "the most features in an image",
      CLI_INTEGER(&settings.most_points, 50, 100000) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgsfm",
    .summary = "find the cameras of photos or a video: structure from motion, SLAM, photogrammetry",
    .example = "imgsfm view?.png --points sparse.ply > cameras.json",
    .writes = WRITES_TABLES,
    .options = options,
};

static void take_known_lens(struct sfm_view *view, const struct camera_list *known)
{
    struct camera *camera = &view->camera;
    int index = known->list.count == 1 ? 0 : camera_list_find(known, camera->name, camera->frame);
    if (index < 0 && camera->name)
        fail_at(known->path, 0, "there is no camera for %s", camera->name);
    if (index < 0)
        fail_at(known->path, 0, "there is no camera for frame %ld", camera->frame);
    struct camera lens = camera_list_resized(known, index, camera->width, camera->height);
    memcpy(camera->K, lens.K, sizeof lens.K);
    memcpy(camera->dist, lens.dist, sizeof lens.dist);
    view->lens_known = true;
}

static void read_views(struct sfm *sfm, const struct cli *cli)
{
    struct camera_list known = { 0 }, priors = { 0 };
    if (camera_path)
        known = lens_list_read(camera_path);
    if (priors_path)
        priors = camera_list_read(priors_path);
    struct image_stream stream = stream_begin(cli->operands, cli->operand_count);
    int with_prior = 0;
    for (struct source *frame; (frame = stream_next(&stream));) {
        struct sfm_view *view = sfm_add(sfm, frame);
        frame_end();
        progress_next_frame();
        const char *name = stream_still_name(&stream);
        view->camera.name = name ? xprintf("%s", name) : NULL;
        view->camera.frame = stream.frame;
        view->stated_focal = cli_given(&focal) ? focal : view->stated_focal;
        if (camera_path)
            take_known_lens(view, &known);
        int prior = priors.list.items ? camera_list_find(&priors, name, stream.frame) : -1;
        view->has_prior = prior >= 0;
        if (view->has_prior)
            view->prior = priors.list.items[prior];
        with_prior += view->has_prior;
    }
    if (priors_path && !with_prior)
        fail_at(priors.path, 0, "no camera has the name or frame of any of the images");
    camera_list_free(&known);
    camera_list_free(&priors);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    cli_only_with(&focal, !camera_path, "without --camera");
    cli_only_with(&settings.lens, !camera_path, "without --camera");
    cli_only_with(&settings.center_sigma, priors_path, "with --priors");
    cli_only_with(&settings.turn_sigma, priors_path, "with --priors");
    if (cli.format == FORMAT_TSV)
        fail_usage("cameras are written as JSON; camconvert writes other formats");
    settings.seed = cli.seed;
    struct output *out = output_open(cli.output);
    struct output *tracks = tracks_path ? output_open(tracks_path) : NULL;
    struct mesh_sink points = { 0 };
    if (points_path)
        points = mesh_sink_open(points_path, MESH_FORMAT_DEFAULT);
    struct sfm sfm = { .settings = settings };
    read_views(&sfm, &cli);
    sfm_solve(&sfm);
    progress_clear();
    for (struct sfm_view *view = sfm.views.items; view < sfm.views.items + sfm.views.count;
         view++) {
        if (!view->fault)
            camera_write(out, &view->camera);
        else if (view->camera.name)
            warning("%s is not placed: %s", view->camera.name, view->fault);
        else
            warning("frame %ld is not placed: %s", view->camera.frame, view->fault);
    }
    if (points_path)
        mesh_sink_write(&points, &sfm.cloud);
    if (tracks) {
        sfm_write_tracks(&sfm, tracks,
                         format_by_suffix(tracks_path) == FORMAT_JSON ? TABLE_JSON : TABLE_TSV);
        output_commit(tracks);
    }
    output_commit(out);
    sfm_free(&sfm);
    return STATUS_DONE;
}
