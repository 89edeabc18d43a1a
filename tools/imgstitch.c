#include "cli/cli.h"
#include "feature/panorama_crop.h"
#include "stream/stream_set.h"

static int projection = PROJECTION_AUTO;
static const char *save_path, *load_path;
static double background[4] = { NAN };
static bool crop;
static struct blend_settings settings;

static const struct cli_option options[] = {
    { 'p', "projection", "SURFACE", "what the photos are laid on",
      CLI_CHOICE(&projection, projection_names) },
    { 0, "save-transforms", "FILE", "also write where each photo went, as JSON",
      CLI_FILE(&save_path) },
    { 't', "transforms", "FILE", "place the photos by saved transforms instead of matching them",
      CLI_FILE(&load_path) },
    { 0, "crop", NULL, "keep the largest rectangle that the photos fill", CLI_FLAG(&crop) },
    { 'b', "background", "COLOR",
      "where no photo reaches (default black, or none if a photo has alpha)",
      CLI_COLOR(background) },
    { 0, "keep-exposure", NULL, "change no photo's brightness, except where they overlap",
      CLI_FLAG(&settings.keep_exposure) },
    { 0, "stored", NULL, "mix stored values instead of linear light", CLI_FLAG(&settings.stored) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgstitch",
    .summary = "join overlapping photos, in any order, into a panorama or mosaic",
    .example = "imgresize --scale 0.8 photo.jpg | imgstitch photo.jpg - -o panorama.png",
    .options = options,
};

struct album {
    LIST(struct image) images;
    LIST(struct placement) places;
};

static struct album read_album(const struct cli *cli)
{
    struct album album = { 0 };
    struct image_stream stream = stream_begin(cli->operands, cli->operand_count);
    for (struct source *frame; (frame = stream_next(&stream));) {
        struct image image = source_to_image(frame);
        frame_end();
        const char *name = stream_still_name(&stream);
        *LIST_ADD(album.images) = image;
        *LIST_ADD(album.places) = (struct placement){ .name = name ? xprintf("%s", name) : NULL,
                                                      .width = image.info.width,
                                                      .height = image.info.height };
    }
    return album;
}

static int place_named(const struct panorama *panorama, const char *name)
{
    for (int i = 0; name && i < panorama->count; i++)
        if (panorama->photos[i].name && !strcmp(panorama->photos[i].name, name))
            return i;
    return -1;
}

/* The very files that the transforms were made from may come in another order. */
static const char *const *in_saved_order(const struct panorama *panorama, const char *const *paths)
{
    const char **ordered = xcalloc(panorama->count, sizeof *ordered);
    for (int i = 0; i < panorama->count; i++) {
        int place = place_named(panorama, paths[i]);
        if (place < 0 || ordered[place])
            return memcpy(ordered, paths, panorama->count * sizeof *ordered);
        ordered[place] = paths[i];
    }
    return ordered;
}

static void check_saved(struct panorama *panorama, const struct image *images, int count)
{
    if (count != panorama->count)
        fail_at(load_path, 0, "there are %d transforms but %d photos", panorama->count, count);
    for (int i = 0; i < count; i++) {
        struct placement *photo = &panorama->photos[i];
        const struct image_info *info = &images[i].info;
        if (photo->width && (photo->width != info->width || photo->height != info->height))
            fail_at(image_name(info), 0, "this is %dx%d, but transform %d was made for %dx%d",
                    info->width, info->height, i + 1, photo->width, photo->height);
        photo->width = info->width;
        photo->height = info->height;
    }
    if (!panorama->width)
        panorama_reframe(panorama, panorama_extent(panorama));
}

/* Frees the images' pixels. */
static void render(struct sink *sink, struct panorama *panorama, struct image *images)
{
    if (crop && sink->frame == 0)
        panorama_crop(panorama);
    sink_image(sink, panorama_render(panorama, images, &settings));
    frame_end();
    sink_end_frame(sink);
    for (int i = 0; i < panorama->count; i++)
        image_free(&images[i]);
}

/* One stream for each transform, as from a rig of cameras. */
static void stitch_streams(struct sink *sink, struct panorama *panorama, const char *const *paths)
{
    const char *const *ordered = in_saved_order(panorama, paths);
    struct stream_set set = stream_set_begin(ordered, panorama->count);
    struct image *images = xcalloc(panorama->count, sizeof *images);
    while (stream_set_next(&set)) {
        for (int i = 0; i < panorama->count; i++)
            images[i] = source_to_image(set.frames[i]);
        check_saved(panorama, images, panorama->count);
        render(sink, panorama, images);
    }
    free(images);
    free((void *)ordered);
}

static void stitch_album(struct sink *sink, struct panorama *panorama, const struct cli *cli)
{
    struct album album = read_album(cli);
    struct panorama found = { .projection = (enum projection)projection,
                              .photos = album.places.items,
                              .count = (int)album.places.count };
    if (load_path) {
        check_saved(panorama, album.images.items, found.count);
        panorama_free(&found);
    } else {
        *panorama = found;
        panorama_align(panorama, album.images.items, cli->seed);
    }
    render(sink, panorama, album.images.items);
    free(album.images.items);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    cli_only_with(&projection, !load_path, "without --transforms, which fix the projection");
    settings.background = cli_given(background) ? background : NULL;
    struct panorama panorama = load_path ? panorama_read(load_path) : (struct panorama){ 0 };
    struct sink sink = cli_sink(&cli);
    struct output *saved = save_path ? output_open(save_path) : NULL;
    if (load_path && cli.operand_count == panorama.count)
        stitch_streams(&sink, &panorama, cli.operands);
    else
        stitch_album(&sink, &panorama, &cli);
    if (saved) {
        panorama_write(saved, &panorama);
        output_commit(saved);
    }
    sink_close(&sink);
    panorama_free(&panorama);
    return STATUS_DONE;
}
