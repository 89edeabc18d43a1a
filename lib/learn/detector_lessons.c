#include "learn/detector_lessons.h"

#include "base/fail.h"
#include "base/random.h"
#include "learn/detector_masks.h"
#include "learn/pairing.h"
#include "math/ranking.h"
#include "segment/read_labels.h"
#include "stream/box_pictures.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_SHAPES = 4, LEAST_SIDE = 2, EMPTY_TILES = 4 };
#define SHAPE_SPAN 2.6 /* of the aspects that one window serves */
#define MOST_ASPECT 24.0

static float symmetric_unit(uint64_t key, uint32_t index)
{
    return 2 * random_unit(key, index) - 1;
}

struct rect jittered(struct rect box, double share, uint64_t key)
{
    double width = box.width * exp(share * symmetric_unit(key, 0));
    double height = box.height * exp(share * symmetric_unit(key, 1));
    return (struct rect){ box.x + box.width * (0.5 + share * symmetric_unit(key, 2)) - width / 2,
                          box.y + box.height * (0.5 + share * symmetric_unit(key, 3)) - height / 2,
                          width, height };
}

static bool is_usable(const struct labelled_box *box)
{
    return !box->difficult && !box->crowd && box->rect.width >= LEAST_SIDE &&
           box->rect.height >= LEAST_SIDE;
}

static void choose_smallest(struct detector *detector, const struct box_set *set)
{
    float *sizes = xmalloc((set->boxes.count + 1) * sizeof *sizes);
    size_t count = 0;
    for (size_t i = 0; i < set->boxes.count; i++)
        if (is_usable(&set->boxes.items[i]))
            sizes[count++] = rect_size(set->boxes.items[i].rect);
    if (!count)
        fail_at(set->name, 0, "there is no box to learn from");
    /* Enlarging a picture is slow, so it is done only as far as the examples need. */
    double small = quantile_of(sizes, count, 0.1), sampled = sampled_size(detector);
    detector->smallest =
        (float)fmax(fmax(0.6 * small, fmin(sampled, 0.8 * small)), least_searchable_size(detector));
    free(sizes);
}

static double log_aspect(double width, double height)
{
    return CLAMP(log(width / height), -log(MOST_ASPECT), log(MOST_ASPECT));
}

static void add_window(struct detector *detector, int label, double aspect)
{
    struct object_window window = { .label = label,
                                    .width = (float)(detector->window_cells * exp(aspect / 2)),
                                    .height = (float)(detector->window_cells * exp(-aspect / 2)) };
    float surroundings = detector->backbone.net ? 1.6F : 2;
    window.columns = (int)fminf(roundf(window.width + surroundings), MAX_WINDOW_SIDE);
    window.rows = (int)fminf(roundf(window.height + surroundings), MAX_WINDOW_SIDE);
    *LIST_ADD(detector->windows) = window;
}

/* The aspects' range is cut into equal parts, and each has a window of its median. */
static void add_windows(struct detector *detector, int label, float *aspects, size_t count)
{
    double low = quantile_of(aspects, count, 0.05), high = quantile_of(aspects, count, 0.95);
    int shapes = (int)CLAMP(ceil((high - low) / log(SHAPE_SPAN)), 1, MOST_SHAPES);
    float *own = xmalloc(count * sizeof *own);
    for (int shape = 0; shape < shapes; shape++) {
        size_t members = 0;
        for (size_t i = 0; i < count; i++)
            if (shapes == 1 ||
                CLAMP((int)((aspects[i] - low) / (high - low) * shapes), 0, shapes - 1) == shape)
                own[members++] = aspects[i];
        if (members)
            add_window(detector, label, quantile_of(own, members, 0.5));
    }
    free(own);
}

/* Objects come with the set's labels, and leave with the detector's. */
static void choose_windows(struct detector *detector, const struct lessons *lessons,
                           const struct box_set *set, const struct learn_options *options)
{
    int *renamed = xmalloc(set->labels.count * sizeof *renamed);
    float *aspects = xmalloc(set->boxes.count * sizeof *aspects);
    const struct lesson *first = lessons->all.items, *end = first + lessons->all.count;
    for (size_t label = 0; label < set->labels.count; label++) {
        size_t count = 0;
        for (const struct lesson *lesson = first; lesson < end; lesson++)
            for (size_t i = 0; i < lesson->objects.count; i++) {
                const struct known_object *object = &lesson->objects.items[i];
                if (object->label == (int)label && !object->ignored)
                    aspects[count++] = (float)log_aspect(object->rect.width, object->rect.height);
            }
        renamed[label] = count ? (int)detector->labels.count : -1;
        if (!count)
            continue;
        *LIST_ADD(detector->labels) = xprintf("%s", set->labels.items[label].name);
        if (options->width)
            add_window(detector, renamed[label], log_aspect(options->width, options->height));
        else
            add_windows(detector, renamed[label], aspects, count);
    }
    if (!detector->windows.count)
        fail_at(set->name, 0, "none of its boxes lies within the pictures and is large enough");
    for (const struct lesson *lesson = first; lesson < end; lesson++)
        for (size_t i = 0; i < lesson->objects.count; i++)
            lesson->objects.items[i].label = renamed[lesson->objects.items[i].label];
    free(aspects);
    free(renamed);
}

static double misfit(const struct object_window *window, struct rect box)
{
    return fabs(log_aspect(box.width, box.height) - log_aspect(window->width, window->height));
}

bool window_suits(const struct detector *detector, int window, const struct view *view,
                  const struct known_object *object)
{
    const struct object_window *own = &detector->windows.items[window];
    if (object->ignored || object->label != own->label ||
        !view_answers_for(view, view_rect(view, object->rect)))
        return false;
    double own_misfit = misfit(own, object->rect);
    for (size_t i = 0; own_misfit > log(1.5) && i < detector->windows.count; i++) {
        const struct object_window *other = &detector->windows.items[i];
        if (other->label == own->label && misfit(other, object->rect) < own_misfit)
            return false;
    }
    return true;
}

/* Of a map that numbers instances or classes alike, the label that lies most within the box and
 * least about it. 0 if there is none. */
static int32_t label_in_box(const struct runs *runs, struct rect box)
{
    struct tally {
        int32_t label;
        double inside, all;
    } tallies[64], best = { 0, 0, 1 };
    int count = 0, top = (int)fmax(box.y - box.height / 2, 0);
    for (int y = top; y < fmin(box.y + 1.5 * box.height, runs->height); y++)
        for (size_t i = runs->start[y]; i < runs->start[y + 1]; i++) {
            const struct run *run = &runs->items[i];
            struct rect strip = { run->begin, y, run->end - run->begin, 1 };
            struct rect about = { box.x - box.width / 2, y, 2 * box.width, 1 };
            int k = 0;
            while (k < count && tallies[k].label != run->label)
                k++;
            if (k == COUNT(tallies) || rect_shared_area(strip, about) == 0)
                continue;
            if (k == count)
                tallies[count++] = (struct tally){ run->label, 0, 0 };
            tallies[k].inside += rect_shared_area(strip, box);
            tallies[k].all += rect_shared_area(strip, about);
        }
    for (int k = 0; k < count; k++)
        if (pow(tallies[k].inside, 3) * pow(best.all, 2) >
            pow(best.inside, 3) * pow(tallies[k].all, 2))
            best = tallies[k];
    return best.label;
}

static void sample_mask(struct known_object *object, const struct runs *runs, uint64_t key)
{
    int32_t label = object->ignored ? 0 : label_in_box(runs, object->rect);
    if (!label)
        return;
    object->mask_box = jittered(object->rect, 0.06, key);
    struct sample_grid grid = mask_grid(object->mask_box);
    uint8_t *mask = object->mask = xmalloc((size_t)grid.width * grid.height);
    for (int row = 0; row < grid.height; row++)
        for (int column = 0; column < grid.width; column++) {
            struct rect pixel = { floor(grid.left + (column + 0.5) * grid.step_x),
                                  floor(grid.top + (row + 0.5) * grid.step_y), 1, 1 };
            const struct run *run = run_at(runs, (int)pixel.x, (int)pixel.y);
            *mask++ = run && run->label == label && rect_shared_area(pixel, object->rect) > 0;
        }
}

static void add_lesson(struct lessons *lessons, const struct detector *detector,
                       const struct box_set *set, int image, struct source *frame,
                       struct source *mask)
{
    const struct image_info *info = &frame->info;
    const struct box_name *name = &set->images.items[image];
    if (name->width && name->height && (name->width != info->width || name->height != info->height))
        fail_at(image_name(info), 0, "it is %dx%d, but %s has boxes for one of %dx%d", info->width,
                info->height, set->name, name->width, name->height);
    if (mask && (mask->info.width != info->width || mask->info.height != info->height))
        fail_at(image_name(&mask->info), 0, "the mask is %dx%d, but %s is %dx%d", mask->info.width,
                mask->info.height, image_name(info), info->width, info->height);
    struct lesson lesson = { .picture = searched_picture_of(detector, frame) };
    struct runs runs = mask ? read_labels(mask).runs : (struct runs){ 0 };
    FOR_BUCKET (index, set->by_image, image) {
        struct labelled_box box = set->boxes.items[*index];
        struct rect given = box.rect;
        box.rect = rect_clipped(given, info->width, info->height);
        if (rect_area(given) > 0 && rect_area(box.rect) == 0)
            fail_at(set->name, 0, "the box at %g,%g lies outside %s, which is %dx%d", given.x,
                    given.y, name->name, info->width, info->height);
        struct known_object object = { .rect = box.rect, .label = box.label };
        object.ignored = !is_usable(&box) || rect_size(box.rect) < 0.7 * lesson.picture.smallest;
        if (mask)
            sample_mask(&object, &runs, random_key(lessons->seed, *index));
        *LIST_ADD(lesson.objects) = object;
    }
    *LIST_ADD(lessons->all) = lesson;
}

static bool standard_input_is_idle(void)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0 || S_ISCHR(status.st_mode))
        return true;
    int waiting = 1; /* none, once it is ready, is an empty pipe */
    return S_ISFIFO(status.st_mode) &&
           poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, -1) > 0 &&
           ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && !waiting;
}

static void read_pictures(struct lessons *lessons, const struct detector *detector,
                          const struct box_set *set, const struct learn_options *options)
{
    LIST(char *) named = { 0 };
    if (!options->path_count && (standard_input_is_idle() || strcmp(options->boxes_path, "-") == 0))
        for (size_t i = 0; i < set->images.count; i++)
            *LIST_ADD(named) = box_picture_path(set, (int)i);
    const char *const *paths = named.count ? (const char *const *)named.items : options->paths;
    int path_count = named.count ? (int)named.count : options->path_count;
    const char **mask_paths =
        masks_in_order(paths, path_count, options->mask_paths, options->mask_count);
    struct image_stream frames = stream_begin(paths, path_count);
    struct image_stream masks = stream_begin(mask_paths, options->mask_count);
    struct box_pictures *pictures = box_pictures_new(set);
    long unlisted = 0, count = 0;
    for (struct source *frame; (frame = stream_next(&frames)); frame_end(), count++) {
        struct source *mask = options->mask_count ? stream_next(&masks) : NULL;
        if (options->mask_count && !mask)
            fail("there are more pictures than the %ld masks; give one for each, in order", count);
        int image = box_pictures_find(pictures, &frames);
        if (image >= 0)
            add_lesson(lessons, detector, set, image, frame, mask);
        unlisted += image < 0;
    }
    if (options->mask_count && stream_next(&masks))
        fail("there are more masks than the %ld pictures; give one for each, in order", count);
    box_pictures_finish(pictures);
    if (unlisted)
        warning("%ld of the %ld pictures are left out, since %s does not name them; a row with no "
                "box makes one background",
                unlisted, count, set->name);
    for (size_t i = 0; i < named.count; i++)
        free(named.items[i]);
    free(named.items);
    free(mask_paths);
}

static bool has_object(const struct detector *detector, const struct view *view)
{
    const struct lesson *lesson = lesson_of(view);
    for (size_t i = 0; i < lesson->objects.count; i++)
        for (size_t k = 0; k < detector->windows.count; k++)
            if (window_suits(detector, (int)k, view, &lesson->objects.items[i]))
                return true;
    return false;
}

/* A few of a large picture's empty tiles are background enough. */
static void choose_views(struct lessons *lessons, const struct detector *detector, bool mirror)
{
    for (size_t i = 0; i < lessons->all.count; i++) {
        struct views views = { 0 };
        add_views(&views, detector, &lessons->all.items[i].picture);
        size_t every = views.all.count / EMPTY_TILES + 1;
        for (size_t k = 0; k < views.all.count; k++) {
            struct view view = views.all.items[k];
            bool occupied = has_object(detector, &view);
            if (occupied || (k + i) % every == 0)
                *LIST_ADD(lessons->views.all) = view;
            view.mirrored = true;
            view.region = view_rect(&view, view.region), view.core = view_rect(&view, view.core);
            if (occupied && mirror)
                *LIST_ADD(lessons->views.all) = view;
        }
        free(views.all.items);
    }
}

struct lessons lessons_read(struct detector *detector, const struct learn_options *options)
{
    struct box_set set = box_set_read(&options->boxes_path, 1);
    struct lessons lessons = { .seed = options->seed };
    choose_smallest(detector, &set);
    read_pictures(&lessons, detector, &set, options);
    choose_windows(detector, &lessons, &set, options);
    choose_views(&lessons, detector, !options->augment || strcmp(options->augment, "none") != 0);
    box_set_free(&set);
    return lessons;
}

void lessons_free(struct lessons *lessons)
{
    for (size_t i = 0; i < lessons->views.all.count; i++)
        buffer_free(lessons->views.all.items[i].base.values);
    free(lessons->views.all.items);
    for (size_t i = 0; i < lessons->all.count; i++) {
        struct lesson *lesson = &lessons->all.items[i];
        for (size_t k = 0; k < lesson->objects.count; k++)
            free(lesson->objects.items[k].mask);
        free(lesson->objects.items);
        searched_picture_free(&lesson->picture);
    }
    free(lessons->all.items);
}
