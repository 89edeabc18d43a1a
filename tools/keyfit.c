#include "base/text.h"
#include "cli/cli.h"
#include "feature/pair_table.h"
#include "io/camera_json.h"
#include "io/transform_json.h"

static int model = MODEL_HOMOGRAPHY;
static const char *camera_path, *inlier_path;
static struct fit_settings settings;

static const struct cli_option options[] = {
    { 'm', "model", "MODEL", "what relates the two pictures", CLI_CHOICE(&model, model_names) },
    { 't', "threshold", "PIXELS",
      "the most that an inlier may miss by (default 3, or 1.5 for fundamental and essential)",
      CLI_REAL(&settings.threshold, 1e-9, 1e9) },
    { 0, "min-inliers", "N", "accept a model with N inliers, instead of testing it against chance",
      CLI_INTEGER(&settings.min_inliers, 1, INT32_MAX) },
    { 'c', "camera", "FILE", "for essential: the camera of both pictures, or one for each",
      CLI_FILE(&camera_path) },
    { 0, "inliers", "FILE", "also write the matches that agree, as a table",
      CLI_FILE(&inlier_path) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "keyfit",
    .summary = "fit a homography, fundamental matrix or other model to matches by RANSAC",
    .example = "imgresize --scale 0.8 photo.jpg | imgmatch -f tsv photo.jpg - | keyfit",
    .operands = "[MATCHES]",
    .max_operands = 1,
    .writes = WRITES_TABLES,
    .options = options,
};

static void read_cameras(void)
{
    static struct camera cameras[3];
    struct camera_reader reader = camera_open(camera_path);
    reader.lens_only = true;
    int count = 0;
    while (camera_next(&reader, &cameras[count]))
        if (++count > 2)
            fail_at(camera_path, 0, "more than two cameras: give one, or the pair's two in order");
    settings.cameras[0] = &cameras[0];
    settings.cameras[1] = &cameras[count - 1];
}

static _Noreturn void refuse(const char *image, const struct fit *fit, size_t count)
{
    char start[512];
    snprintf(start, sizeof start, "%s%.400s%sno %s model fits", image ? "image " : "",
             image ? image : "", image ? ": " : "", model_names[model]);
    int needed = model_sample_size(settings.kind);
    if (fit->verdict == FIT_TOO_FEW)
        fail_no_answer("%s: %zu matches are too few, since it takes %d", start, count, needed);
    if (fit->verdict == FIT_COLLINEAR)
        fail_no_answer("%s: %zu of %zu matches lie along one line or in one place", start,
                       fit->inliers ? fit->inliers : count, count);
    if (fit->verdict == FIT_PLANAR)
        fail_no_answer("%s: %zu of %zu matches agree, but show one plane or a camera that only "
                       "turned; use --model homography",
                       start, fit->inliers ? fit->inliers : count, count);
    const char *remedy = fit->inliers == count ? "; --min-inliers accepts them" : "";
    fail_no_answer("%s: only %zu of %zu matches agree, %s%s", start, fit->inliers, count,
                   settings.min_inliers ? "fewer than --min-inliers" : "as they might by chance",
                   settings.min_inliers ? "" : remedy);
}

static void write_model(struct sink *sink, const struct pair_reader *reader, const struct fit *fit)
{
    json_t *object = json_object();
    if (reader->rows.image)
        json_object_set_new(object, "image", json_text(reader->rows.image));
    json_object_set_new(object, "model", json_string(model_names[model]));
    json_object_set_new(object, "matches", json_integer((json_int_t)reader->pairs.count));
    json_object_set_new(object, "inliers", json_integer((json_int_t)fit->inliers));
    json_object_set_new(object, "rms", json_real(fit->rms));
    if (model == MODEL_ESSENTIAL) {
        json_object_set_new(object, "R", json_numbers((const double *)fit->pose.R, 9, 3));
        json_object_set_new(object, "t", json_numbers(fit->pose.t, 3, 3));
    }
    transform_write(sink_output(sink), fit->matrix, object);
    sink_end_frame(sink);
}

static void write_inliers(struct sink *sink, const struct pair_reader *reader, const bool *agrees)
{
    static const char *const columns[] = { "image", "x1", "y1", "x2", "y2", NULL };
    struct table_writer *table = sink_table(sink, columns);
    for (size_t i = 0; i < reader->pairs.count; i++) {
        const struct point_pair *pair = &reader->pairs.items[i];
        if (!agrees[i])
            continue;
        table_put_text(table, reader->rows.image ? reader->rows.image : "0");
        for (int k = 0; k < 4; k++)
            table_put_real(table, (double[]){ pair->x1, pair->y1, pair->x2, pair->y2 }[k], 15);
    }
    sink_end_frame(sink);
}

/* A frame with no matches has no rows, and passing over it would put later models out of step. */
static void refuse_gap(const char *image, int64_t *previous)
{
    int64_t frame;
    const char *end = image ? scan_integer(image, &frame) : NULL;
    if (!end || *end)
        frame = -1;
    if (*previous >= 0 && frame > *previous + 1)
        refuse(xprintf("%lld", (long long)*previous + 1), &(struct fit){ .verdict = FIT_TOO_FEW },
               0);
    *previous = frame;
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    cli_only_with(&camera_path, model == MODEL_ESSENTIAL, "to --model essential");
    if (cli.format == FORMAT_TSV)
        fail_usage("a model is written as JSON; --inliers FILE gives a table");
    if (model == MODEL_ESSENTIAL && !camera_path)
        fail_usage("--model essential needs --camera FILE; without one, use --model fundamental");
    if (camera_path)
        read_cameras();
    settings.kind = (enum model_kind)model;
    settings.seed = cli.seed;
    struct sink sink = cli_sink(&cli), inliers = { 0 };
    if (inlier_path)
        inliers = table_sink_open(inlier_path);
    struct pair_reader reader = pair_reader_open(cli.operand_count ? cli.operands[0] : "-");
    if (!reader.rows.has_row)
        refuse(NULL, &(struct fit){ .verdict = FIT_TOO_FEW }, 0);
    for (int64_t frame = -1; pair_reader_next(&reader); frame_end()) {
        refuse_gap(reader.rows.image, &frame);
        bool *agrees = frame_alloc(reader.pairs.count);
        struct fit fit = fit_model(reader.pairs.items, reader.pairs.count, &settings, agrees);
        if (fit.verdict != FIT_GOOD)
            refuse(reader.rows.image, &fit, reader.pairs.count);
        write_model(&sink, &reader, &fit);
        if (inlier_path)
            write_inliers(&inliers, &reader, agrees);
    }
    pair_reader_close(&reader);
    if (inlier_path)
        sink_close(&inliers);
    sink_close(&sink);
    return STATUS_DONE;
}
