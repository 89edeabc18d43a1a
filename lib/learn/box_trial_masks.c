/* Instance masks from label maps. A pair of maps is read and reduced to its areas at a time. */
#include "learn/box_trial.h"

#include "base/fail.h"
#include "segment/pair_index.h"
#include "segment/read_labels.h"
#include "stream/box_pictures.h"
#include "stream/picture_files.h"

#include <sys/stat.h>

struct maps {
    const char *path;
    struct box_set *set;
    int *own_image; /* for each of the trial's images, or -1 */
    char **files;   /* the same, if the path is a folder */
    struct image_stream stream;
};

static void list_folder(struct maps *maps, const struct box_trial *trial)
{
    struct picture_files files = picture_files_list(&maps->path, 1, false);
    struct box_pictures *pictures = box_pictures_new(&trial->truth);
    maps->files = xcalloc(trial->image_count, sizeof *maps->files);
    for (size_t i = 0; i < files.paths.count; i++) {
        int image = box_pictures_find_namesake(pictures, files.paths.items[i]);
        if (image >= 0)
            maps->files[image] = xprintf("%s", files.paths.items[i]);
    }
    box_pictures_free(pictures);
    picture_files_finish(&files);
}

static void open_maps(struct maps *maps, const struct box_trial *trial)
{
    maps->own_image = xmalloc(trial->image_count * sizeof(int));
    for (int i = 0; i < trial->image_count; i++)
        maps->own_image[i] = -1;
    for (int i = 0; (size_t)i < maps->set->images.count; i++)
        maps->own_image[maps->set == &trial->truth ? i : trial->truth_image_of[i]] = i;
    struct stat status;
    if (stat(maps->path, &status) == 0 && S_ISDIR(status.st_mode))
        list_folder(maps, trial);
    else
        maps->stream = stream_begin(&maps->path, 1);
}

static const char *name_of(const struct box_trial *trial, const struct maps maps[2], int image)
{
    return (size_t)image < trial->truth.images.count
               ? trial->truth.images.items[image].name
               : trial->results.images.items[maps[1].own_image[image]].name;
}

static int count_boxes(const struct maps *maps, int image)
{
    return image < 0 || maps->own_image[image] < 0
               ? 0
               : bucket_size(&maps->set->by_image, maps->own_image[image]);
}

/* A folder need not hold a map for a picture that has no boxes. False if there is none. */
static bool read_map(struct runs *runs, struct maps *maps, int image, const char *name)
{
    if (maps->files && (image < 0 || !maps->files[image])) {
        if (count_boxes(maps, image))
            fail_at(maps->path, 0, "the folder has no label map for '%s'", name);
        return false;
    }
    if (maps->files) {
        stream_close(&maps->stream);
        maps->stream = stream_begin((const char *const *)&maps->files[image], 1);
    }
    struct source *map = stream_next(&maps->stream);
    if (!map)
        fail_at(maps->path, 0, "it ends after %ld label maps, before that of '%s'",
                maps->stream.frame + 1, name);
    *runs = read_labels(map).runs;
    return true;
}

/* Turns each run's label into the index of its box, and gives each box its mask's area. A mask
 * that misses its box shows that the maps are in another order than was taken. */
static void attach_runs(struct runs *runs, const struct maps *maps, int image, const char *name)
{
    int count = count_boxes(maps, image);
    if (runs_largest_label(runs) > count)
        fail_at(maps->path, 0, "the map for '%s' has the label %d, but %s has %d boxes there", name,
                runs_largest_label(runs), maps->set->name, count);
    if (!count)
        return;
    const int *indices =
        maps->set->by_image.items + maps->set->by_image.starts[maps->own_image[image]];
    struct labelled_box *boxes = maps->set->boxes.items;
    bool *meets_box = frame_alloc(count);
    for (int i = 0; i < count; i++)
        boxes[indices[i]].area = 0;
    for (int y = 0; y < runs->height; y++)
        for (struct run *run = runs->items + runs->start[y]; run < runs->items + runs->start[y + 1];
             run++) {
            struct labelled_box *box = &boxes[indices[run->label - 1]];
            struct rect near = { run->begin - 1, y - 1, run->end - run->begin + 2, 3 };
            box->area += run->end - run->begin;
            meets_box[run->label - 1] |= rect_shared_area(near, box->rect) > 0;
            run->label = indices[run->label - 1];
        }
    for (int i = 0; i < count; i++)
        if (boxes[indices[i]].area > 0 && !meets_box[i])
            fail_at(maps->path, 0,
                    "mask %d of '%s' lies outside its box; are the maps in the truth's order?",
                    i + 1, name);
}

static void add_contacts(struct box_trial *trial, const struct runs *truth,
                         const struct runs *result)
{
    struct pair_index index = { 0 };
    size_t first = trial->contacts.count;
    for (int y = 0; y < truth->height; y++)
        for (size_t i = truth->start[y], k = result->start[y];
             i < truth->start[y + 1] && k < result->start[y + 1];) {
            const struct run *a = &truth->items[i], *b = &result->items[k];
            int shared = MIN(a->end, b->end) - MAX(a->begin, b->begin);
            if (shared > 0) {
                size_t place = first + pair_number(&index, a->label, b->label);
                if (place == trial->contacts.count)
                    *LIST_ADD(trial->contacts) = (struct mask_contact){ b->label, a->label, 0 };
                trial->contacts.items[place].shared += shared;
            }
            *(a->end < b->end ? &i : &k) += 1;
        }
    pair_index_free(&index);
}

/* An image of -1 is a frame that neither file mentions. */
static void read_pair(struct box_trial *trial, struct maps maps[2], int image)
{
    const char *name = image < 0 ? "a frame with no boxes" : name_of(trial, maps, image);
    struct runs runs[2];
    bool has[2];
    for (int k = 0; k < 2; k++)
        if ((has[k] = read_map(&runs[k], &maps[k], image, name)))
            attach_runs(&runs[k], &maps[k], image, name);
    if (has[0] && has[1] && (runs[0].width != runs[1].width || runs[0].height != runs[1].height))
        fail_at(maps[1].path, 0, "the map for '%s' is %dx%d, but the true one is %dx%d", name,
                runs[1].width, runs[1].height, runs[0].width, runs[0].height);
    if (has[0] && has[1])
        add_contacts(trial, &runs[0], &runs[1]);
    frame_end();
}

struct turn {
    long frame;
    int image;
};

static int earlier_first(const void *first, const void *second)
{
    const struct turn *a = first, *b = second;
    return (a->frame > b->frame) - (a->frame < b->frame);
}

/* By frame number if the truth has only those. Returns whether it does. */
static bool order_images(struct turn *turns, const struct box_trial *trial,
                         const struct maps maps[2])
{
    bool numbered = trial->truth.format == BOXES_TABLE;
    for (int i = 0; i < trial->image_count; i++) {
        const struct maps *side = &maps[(size_t)i >= trial->truth.images.count];
        turns[i] = (struct turn){ box_frame_number(side->set, side->own_image[i]), i };
        numbered &= turns[i].frame >= 0;
    }
    for (int i = 0; i < trial->image_count && !numbered; i++)
        turns[i].frame = i;
    qsort(turns, trial->image_count, sizeof *turns, earlier_first);
    return numbered && trial->truth.has_images;
}

static void close_maps(struct maps *maps, int image_count, bool may_go_on)
{
    if (!maps->files && !may_go_on && stream_next(&maps->stream))
        fail_at(maps->path, 0,
                "it has more label maps than the %d images; list every picture in "
                "the truth, if need be by a row with no numbers",
                image_count);
    stream_close(&maps->stream);
    for (int i = 0; maps->files && i < image_count; i++)
        free(maps->files[i]);
    free(maps->files);
    free(maps->own_image);
}

void box_trial_read_masks(struct box_trial *trial, const char *truth_path, const char *result_path)
{
    struct maps maps[] = { { .path = truth_path, .set = &trial->truth },
                           { .path = result_path, .set = &trial->results } };
    for (int k = 0; k < 2; k++)
        open_maps(&maps[k], trial);
    struct turn *turns = xmalloc(trial->image_count * sizeof *turns);
    bool numbered = order_images(turns, trial, maps), has_stream = !maps[0].files || !maps[1].files;
    long frame = 0;
    for (int i = 0; i < trial->image_count; i++, frame++) {
        for (; has_stream && frame < turns[i].frame; frame++)
            read_pair(trial, maps, -1);
        read_pair(trial, maps, turns[i].image);
    }
    for (int k = 0; k < 2; k++)
        close_maps(&maps[k], trial->image_count, numbered);
    free(turns);
    trial->has_masks = true;
    trial->contacts_by_result = buckets_by_key(
        trial->contacts.count ? &trial->contacts.items->result : NULL,
        sizeof *trial->contacts.items, trial->contacts.count, (int)trial->results.boxes.count);
}
