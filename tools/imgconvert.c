#include "cli/cli.h"
#include "cli/frame_range.h"
#include "color/convert.h"
#include "image/samples.h"

enum channels { GRAY, RGB, RGBA, GRAY_ALPHA };
static const char *const channel_names[] = { "gray", "rgb", "rgba", "gray-alpha", NULL };
static const char *const kind_names[] = { "picture", "labels", "mask", "data", NULL };

static int depth = -1, channels = -1, kind = -1, quality = DEFAULT_JPEG_QUALITY;
static struct frame_range frames = ALL_FRAMES;
static bool picks_frames;

static void parse_frames(const char *text)
{
    frames = frame_range_parse(text);
    picks_frames = true;
}

static const struct cli_option options[] = {
    { 'd', "depth", "BITS", "sample depth", CLI_CHOICE(&depth, depth_names) },
    { 'c', "channels", "LAYOUT", "channels", CLI_CHOICE(&channels, channel_names) },
    { 0, "frames", "A:B:STEP", "keep frame A alone, or frames A to B inclusive, counting from 0",
      CLI_CALL(parse_frames) },
    { 0, "kind", "KIND", "declare what the samples are", CLI_CHOICE(&kind, kind_names) },
    { 0, "quality", "N", "JPEG quality, from 1 to 100", CLI_INTEGER(&quality, 1, 100) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgconvert",
    .summary =
        "change an image's format (PNG, JPEG...), depth or channels (gray, RGB); pick frames",
    .example = "imgconvert --channels gray photo.jpg -o gray.png",
    .options = options,
};

static void copy_whole_numbers(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++) {
        const float *values = memcpy(self->row[y], self->input->row[y], row_bytes(&self->info));
        for (size_t i = 0; i < row_samples(&self->info); i++)
            if (values[i] != rintf(values[i]) || fabsf(values[i]) > 1 << 24)
                fail_at(image_name(&self->info), 0,
                        "labels are whole numbers up to 2^24, but row %d holds %g", y, values[i]);
    }
}

static void copy_mask(const struct source *self, struct span rows)
{
    const struct image_info *info = &self->info;
    size_t colors = color_channels(info), stride = info->channels;
    for (int y = rows.begin; y < rows.end; y++) {
        const void *row = memcpy(self->row[y], self->input->row[y], row_bytes(info));
        for (size_t i = 0; i < row_samples(info); i++) {
            float value = sample_at(row, i, info->type);
            if (value != 0 && value != (float)info->maxval && !isnan(value) && i % stride < colors)
                fail_at(image_name(info), 0,
                        "a mask holds only 0 and %d, but row %d holds %g; make one with imgcalc "
                        "'a > 0' or imgseg --method threshold",
                        info->maxval, y, value);
        }
    }
}

static struct source *convert(struct source *image)
{
    if (kind == KIND_LABELS && image->info.channels > 1)
        fail_at(image_name(&image->info), 0, "a label map has one channel, not %d",
                image->info.channels);
    if (kind >= 0)
        image->info.kind = (enum image_kind)kind;
    if (kind == KIND_LABELS && image->info.type == SAMPLE_FLOAT)
        image = source_new(
            &(struct stage){ .info = image->info, .input = image, .run = copy_whole_numbers });
    if (kind == KIND_MASK)
        image =
            source_new(&(struct stage){ .info = image->info, .input = image, .run = copy_mask });
    /* Grey is computed at the finer of the two depths. */
    if (depth >= 0 && with_depth(image->info, depth_values[depth]).type >= image->info.type)
        image = convert_depth(image, depth_values[depth]);
    if (channels >= 0)
        image =
            convert_channels(image, channels == RGB || channels == RGBA ? 3 : 1, channels >= RGBA);
    return depth >= 0 ? convert_depth(image, depth_values[depth]) : image;
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    cli_only_with(&quality, cli.format == FORMAT_JPEG, "to JPEG output");
    cli_check_depth(&cli, depth);
    struct image_stream stream = stream_begin(cli.operands, cli.operand_count);
    struct sink sink = cli_sink(&cli);
    sink.jpeg_quality = quality;
    for (struct source *frame; stream.frame < frames.last && (frame = stream_next(&stream));) {
        bool wanted =
            stream.frame >= frames.first && (stream.frame - frames.first) % frames.step == 0;
        if (wanted)
            sink_image(&sink, convert(frame));
        frame_end();
        if (wanted)
            sink_end_frame(&sink);
    }
    if (picks_frames && !sink.frame)
        fail("there is no frame %lld: the last is %ld", (long long)frames.first, stream.frame);
    stream_close(&stream);
    sink_close(&sink);
    return STATUS_DONE;
}
