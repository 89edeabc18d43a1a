#include "stream/sink.h"

#include "base/fail.h"
#include "base/first_frame.h"
#include "base/path.h"
#include "base/text.h"
#include "color/convert.h"
#include "io/image_formats.h"

#include <strings.h>

const char *const format_names[] = { "pnm", "pbm", "pgm", "ppm", "pam", "png",  "jpeg",
                                     "hdr", "pfm", "flo", "npy", "tsv", "json", NULL };

enum format format_by_name(const char *name)
{
    if (strcasecmp(name, "jpg") == 0 || strcasecmp(name, "jpe") == 0 ||
        strcasecmp(name, "jfif") == 0)
        return FORMAT_JPEG;
    if (strcasecmp(name, "jsonl") == 0)
        return FORMAT_JSON;
    return (enum format)name_index(format_names, name);
}

enum format format_by_suffix(const char *path)
{
    static const struct {
        const char *remedy, *suffixes[28];
    } unwritten[] = {
        { "pipe the frames to `ffmpeg -f image2pipe -i - FILE`",
          { "mp4", "mkv", "avi", "mov", "webm", "y4m", "m4v", "mpg", "mpeg", "wmv", "flv" } },
        { "name a .tsv file, which spreadsheets open too", { "csv", "xlsx" } },
        { "name a .pfm or .npy file for floats", { "exr", "npz" } },
        { "choose another suffix, or a format with -f",
          { "gif",  "tif", "tiff", "webp", "bmp", "avif", "heic", "jxl", "svg",
            "pdf",  "gz",  "tga",  "dds",  "ico", "jp2",  "psd",  "qoi", "heif",
            "apng", "eps", "ps",   "zip",  "xz",  "bz2",  "zst" } },
    };
    const char *suffix = path_suffix(path);
    for (int i = 0; i < COUNT(unwritten); i++)
        if (name_index(unwritten[i].suffixes, suffix) >= 0)
            fail_usage("%s: .%s files are not written; %s", path, suffix, unwritten[i].remedy);
    return format_by_name(suffix);
}

bool format_holds_depth(enum format format, int depth)
{
    if (format == FORMAT_DEFAULT || format == FORMAT_NPY)
        return true;
    if (is_float_format(format) || format == FORMAT_HDR)
        return depth == DEPTH_FLOAT;
    int largest = format == FORMAT_PBM ? 1 : format == FORMAT_JPEG ? UINT8_MAX : UINT16_MAX;
    return depth != DEPTH_FLOAT && depth <= largest;
}

static bool is_numbered(const struct sink *sink)
{
    size_t length;
    return find_counter(sink->path, &length) != NULL;
}

char *numbered_path(const char *pattern, long frame)
{
    size_t length = 0;
    const char *counter = find_counter(pattern, &length);
    if (!counter)
        return xprintf("%s", pattern);
    return xprintf("%.*s%0*ld%s", (int)(counter - pattern), pattern,
                   length == 4 ? counter[2] - '0' : 1, first_frame() + frame, counter + length);
}

long frame_of_path(const char *pattern, const char *path)
{
    size_t length;
    const char *counter = find_counter(pattern, &length);
    if (!counter || strncmp(path, pattern, (size_t)(counter - pattern)) != 0)
        return -1;
    long frame = strtol(path + (counter - pattern), NULL, 10) - first_frame();
    char *written = numbered_path(pattern, frame);
    bool same = strcmp(written, path) == 0;
    free(written);
    return same ? frame : -1;
}

struct output *sink_output(struct sink *sink)
{
    if (sink->out)
        return sink->out;
    if (!is_numbered(sink))
        return sink->out = output_open(sink->path);
    char *path = numbered_path(sink->path, sink->frame);
    sink->out = output_open(path);
    free(path);
    return sink->out;
}

/* Numbered files are open only briefly, so output_open cannot see that two series collide. */
static void claim_pattern(const char *pattern)
{
    static LIST(const char *) patterns;
    for (size_t i = 0; i < patterns.count; i++)
        if (strcmp(patterns.items[i], pattern) == 0)
            output_refuse_shared(pattern);
    *LIST_ADD(patterns) = xprintf("%s", pattern);
}

struct sink sink_open(const char *path, enum format format)
{
    struct sink sink = { .path = path,
                         .format = format == FORMAT_DEFAULT ? format_by_suffix(path) : format,
                         .jpeg_quality = DEFAULT_JPEG_QUALITY };
    if (is_numbered(&sink))
        claim_pattern(path);
    else
        sink_output(&sink);
    return sink;
}

struct sink table_sink_open(const char *path)
{
    enum format format = format_by_suffix(path);
    if (format != FORMAT_DEFAULT && !is_table_format(format))
        fail_usage("%s: a table goes here; name a .tsv or .json file", path);
    return sink_open(path, format == FORMAT_JSON ? FORMAT_JSON : FORMAT_TSV);
}

static enum format natural_format(const struct image_info *info)
{
    if (info->type != SAMPLE_FLOAT)
        return FORMAT_PNM;
    if (info->kind == KIND_FLOW)
        return FORMAT_FLO;
    bool fits_pfm = (info->channels == 1 || info->channels == 3) && info->kind != KIND_LABELS;
    return fits_pfm ? FORMAT_PFM : FORMAT_NPY;
}

/* `colors` of 0 keeps grey or RGB as it is. */
static struct source *without_alpha(struct source *image, int colors, enum format format)
{
    if (image->info.alpha)
        WARN_ONCE("%s holds no alpha, so it is dropped; pam, png and npy keep it",
                  format_names[format]);
    if (!colors)
        colors = color_channels(&image->info) == 1 ? 1 : 3;
    return convert_channels(image, colors, false);
}

static struct source *as_integers(struct source *image)
{
    if (image->info.kind == KIND_FLOW)
        fail("flow needs a float format: use -f flo or -f npy");
    if (image->info.type != SAMPLE_FLOAT)
        return image;
    return convert_depth(image, image->info.kind == KIND_LABELS ? UINT16_MAX : UINT8_MAX);
}

static struct source *as_full_range(struct source *image)
{
    image = as_integers(image);
    return convert_depth(image, image->info.type == SAMPLE_U8 ? UINT8_MAX : UINT16_MAX);
}

static struct source *as_netpbm(struct source *image, enum format format)
{
    if (format == FORMAT_PNM)
        return as_integers(image);
    image = as_integers(without_alpha(image, format == FORMAT_PPM ? 3 : 1, format));
    if (format == FORMAT_PBM)
        image = convert_depth(image, 1);
    image->info.bitmap = format == FORMAT_PBM;
    return image;
}

static struct source *as_array(struct source *image)
{
    const struct image_info *info = &image->info;
    if (info->kind == KIND_LABELS || (info->maxval != UINT8_MAX && info->maxval != UINT16_MAX))
        image = convert_depth(image, DEPTH_FLOAT);
    /* Two float channels would be read back as flow. */
    if (image->info.type == SAMPLE_FLOAT && info->alpha)
        image = convert_channels(image, 3, true);
    return image;
}

static void write_image(const struct sink *sink, struct source *image, enum format format)
{
    struct output *out = sink->out;
    const struct image_info *info = &image->info;
    int colors = color_channels(info) == 1 ? 1 : 3;
    if (info->kind == KIND_LABELS && (format == FORMAT_JPEG || format == FORMAT_HDR))
        fail("%s would change the labels; use pgm, png or npy", format_names[format]);
    switch (format) {
    case FORMAT_PAM:
        pam_write(out, as_integers(image));
        break;
    case FORMAT_PNG:
        png_write(out, as_full_range(convert_channels(image, colors, info->alpha)));
        break;
    case FORMAT_JPEG:
        jpeg_write(out, convert_depth(without_alpha(image, 0, format), UINT8_MAX),
                   sink->jpeg_quality);
        break;
    case FORMAT_HDR:
        radiance_write(out, without_alpha(convert_to_light(image), 3, format));
        break;
    case FORMAT_PFM:
        pfm_write(out, convert_depth(without_alpha(image, 0, format), DEPTH_FLOAT));
        break;
    case FORMAT_FLO:
        if (info->channels != 2 || info->alpha)
            fail("flo holds flow, which has two channels and no alpha; use -f pfm or -f npy");
        flo_write(out, convert_depth(image, DEPTH_FLOAT));
        break;
    case FORMAT_NPY:
        npy_write(out, as_array(image));
        break;
    default:
        netpbm_write(out, as_netpbm(image, format));
    }
}

void sink_image(struct sink *sink, struct source *image)
{
    struct output *out = sink_output(sink);
    enum format format =
        sink->format == FORMAT_DEFAULT ? natural_format(&image->info) : sink->format;
    if (is_table_format(format))
        fail_usage("%s: an image cannot be written as %s", out->name, format_names[format]);
    /* Other programs would show the first picture in such a file and hide the rest. */
    bool holds_one = format == FORMAT_PNG || format == FORMAT_JPEG || format == FORMAT_HDR;
    if (holds_one && sink->frame > 0 && out->target && !is_numbered(sink))
        fail_at(out->name, 0, "a %s file holds one frame; number the files, as in -o out%%04d.%s",
                format_names[format], format_names[format]);
    if (!out->is_terminal)
        write_image(sink, image, format);
    else if (sink->preview)
        sink->preview(out, image);
    else
        fail_usage("%s is a terminal; name a file for the image", out->name);
}

struct table_writer *sink_table(struct sink *sink, const char *const *columns)
{
    if (!sink->table.out)
        sink->table = table_begin(sink_output(sink),
                                  sink->format == FORMAT_JSON ? TABLE_JSON : TABLE_TSV, columns);
    return &sink->table;
}

void sink_end_frame(struct sink *sink)
{
    sink->frame++;
    if (is_numbered(sink))
        sink_close(sink);
    else
        output_flush(sink->out);
}

void sink_close(struct sink *sink)
{
    if (sink->out)
        output_commit(sink->out);
    sink->out = sink->table.out = NULL;
}
