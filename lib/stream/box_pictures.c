#include "stream/box_pictures.h"

#include "base/fail.h"
#include "base/first_frame.h"
#include "base/text.h"

#include <sys/stat.h>

/* Keys are sorted, so that the paths which end most like another lie beside its place. */
struct entry {
    char *key;
    int image;
    bool is_own_name; /* of a VOC file, which is trusted before the name inside it */
};

struct entries {
    struct entry *items;
    size_t count, capacity;
};

struct box_pictures {
    const struct box_set *set;
    struct entries exact; /* real paths of files that exist, and frame numbers */
    struct entries tails;
    bool *exists, has_numbers;
    char **taken_by; /* for each image, the exact key of its picture */
    size_t frames;
    bool by_order;
};

static const char *suffix_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && dot > path && !strpbrk(dot, "/\\") ? dot : path + strlen(path);
}

/* The path backwards from `end`, with a slash after each part. */
static char *tail_key(const char *path, const char *end)
{
    char *key = xmalloc((size_t)(end - path) + 2), *to = key;
    while (end-- > path)
        if (*end != '/' && *end != '\\')
            *to++ = *end;
        else if (to > key && to[-1] != '/')
            *to++ = '/';
    if (to == key || to[-1] != '/')
        *to++ = '/';
    *to = 0;
    return key;
}

static int shared_parts(const char *a, const char *b)
{
    int parts = 0;
    for (; *a && *a == *b; a++, b++)
        parts += *a == '/';
    return parts;
}

static int compare_entries(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    int order = strcmp(a->key, b->key);
    return order ? order : a->image - b->image;
}

static size_t first_from(const struct entries *entries, const char *key)
{
    size_t low = 0, high = entries->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(entries->items[middle].key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Zeros in front mark a file's name, as 000005 is. */
long box_frame_number(const struct box_set *set, int image)
{
    const char *name = set->images.items[image].name;
    int64_t frame;
    const char *end = is_digit(*name) ? scan_integer(name, &frame) : NULL;
    if (!end || (set->format == BOXES_VOC && set->has_images) || (*name == '0' && end > name + 1))
        return -1;
    return !*end || (*end == '.' && !end[1 + strspn(end + 1, "0")]) ? frame : -1;
}

static void add_image(struct box_pictures *pictures, int image)
{
    const struct box_name *item = &pictures->set->images.items[image];
    long frame = box_frame_number(pictures->set, image);
    char *exact = frame >= 0 ? xprintf("%ld", frame) : realpath(item->name, NULL);
    if (exact)
        *LIST_ADD(pictures->exact) = (struct entry){ exact, image, false };
    pictures->exists[image] = exact != NULL;
    pictures->has_numbers |= frame >= 0;
    if (frame >= 0)
        return;
    *LIST_ADD(pictures->tails) =
        (struct entry){ tail_key(item->name, suffix_of(item->name)), image, false };
    if (pictures->set->format == BOXES_VOC)
        *LIST_ADD(pictures->tails) =
            (struct entry){ tail_key(item->id, item->id + strlen(item->id)), image, true };
}

struct box_pictures *box_pictures_new(const struct box_set *set)
{
    struct box_pictures *pictures = xcalloc(1, sizeof *pictures);
    pictures->set = set;
    pictures->exists = xcalloc(set->images.count + 1, sizeof *pictures->exists);
    pictures->taken_by = xcalloc(set->images.count + 1, sizeof *pictures->taken_by);
    for (size_t i = 0; i < set->images.count; i++)
        add_image(pictures, (int)i);
    if (pictures->exact.count)
        qsort(pictures->exact.items, pictures->exact.count, sizeof(struct entry), compare_entries);
    if (pictures->tails.count)
        qsort(pictures->tails.items, pictures->tails.count, sizeof(struct entry), compare_entries);
    return pictures;
}

static _Noreturn void fail_ambiguous(const struct box_set *set, const char *picture, int a, int b)
{
    fail_at(set->name, 0,
            "the picture %s could be its '%s' or its '%s'; name each by one full path", picture,
            set->images.items[a].name, set->images.items[b].name);
}

static int find_exact(const struct box_pictures *pictures, const char *key)
{
    const struct entries *exact = &pictures->exact;
    size_t at = first_from(exact, key);
    if (at == exact->count || strcmp(exact->items[at].key, key) != 0)
        return -1;
    if (at + 1 < exact->count && strcmp(exact->items[at + 1].key, key) == 0)
        fail_ambiguous(pictures->set, key, exact->items[at].image, exact->items[at + 1].image);
    return exact->items[at].image;
}

/* 0 for a name that leads to another file of the same format, which is no converted copy. */
static int merit_of(const struct box_pictures *pictures, const struct entry *entry,
                    const char *path, bool path_exists)
{
    const char *name = pictures->set->images.items[entry->image].name;
    bool same_suffix = strcmp(suffix_of(name), suffix_of(path)) == 0;
    if (entry->is_own_name)
        return 3;
    return same_suffix && path_exists && pictures->exists[entry->image] ? 0 : 1 + same_suffix;
}

static int find_by_tail(const struct box_pictures *pictures, const char *path, const char *real)
{
    const struct entry *tails = pictures->tails.items;
    size_t count = pictures->tails.count;
    const char *full =
        real && !strchr(path, '/') && strcmp(basename(real), path) == 0 ? real : path;
    char *key = tail_key(full, suffix_of(full));
    size_t at = first_from(&pictures->tails, key);
    int before = at > 0 ? shared_parts(key, tails[at - 1].key) : 0;
    int parts = at < count ? shared_parts(key, tails[at].key) : 0;
    parts = MAX(parts, before);
    while (parts && at > 0 && shared_parts(key, tails[at - 1].key) == parts)
        at--;
    int best = -1, rival = -1, best_merit = 0;
    for (; parts && at < count && shared_parts(key, tails[at].key) == parts; at++) {
        int merit = merit_of(pictures, &tails[at], path, real != NULL);
        /* A name that is all there beats one that goes on into other folders. */
        merit += merit && shared_parts(tails[at].key, tails[at].key) == parts &&
                         shared_parts(key, key) > parts && pictures->set->format != BOXES_VOC
                     ? 4
                     : 0;
        if (merit > best_merit) {
            best = tails[at].image;
            best_merit = merit;
            rival = -1;
        } else if (merit && merit == best_merit && tails[at].image != best) {
            rival = tails[at].image;
        }
    }
    free(key);
    if (rival >= 0)
        fail_ambiguous(pictures->set, path, best, rival);
    return best;
}

static int take(struct box_pictures *pictures, int image, const char *key)
{
    if (image < 0)
        return image;
    char **taken_by = &pictures->taken_by[image];
    if (*taken_by && strcmp(*taken_by, key) != 0)
        fail_at(pictures->set->name, 0, "its '%s' could be the picture %s or %s",
                pictures->set->images.items[image].name, *taken_by, key);
    if (!*taken_by)
        *taken_by = xprintf("%s", key);
    return image;
}

int box_pictures_find_name(struct box_pictures *pictures, const char *path, long frame)
{
    char number[24], *real = path ? realpath(path, NULL) : NULL;
    snprintf(number, sizeof number, "%ld", frame);
    int image = real ? find_exact(pictures, real) : -1;
    if (image < 0 && path)
        image = find_by_tail(pictures, path, real);
    int numbered = find_exact(pictures, number);
    if (image >= 0 && numbered >= 0)
        fail_ambiguous(pictures->set, path, image, numbered);
    image =
        image >= 0 ? take(pictures, image, real ? real : path) : take(pictures, numbered, number);
    free(real);
    return image;
}

int box_pictures_find_namesake(struct box_pictures *pictures, const char *path)
{
    int64_t frame;
    int image = find_by_tail(pictures, path, NULL);
    if (image < 0 && scan_integer(basename(path), &frame) == suffix_of(path)) {
        char number[24];
        snprintf(number, sizeof number, "%lld", (long long)frame);
        image = find_exact(pictures, number);
    }
    return take(pictures, image, path);
}

int box_pictures_find(struct box_pictures *pictures, const struct image_stream *stream)
{
    const struct box_set *set = pictures->set;
    const struct input *in = stream->in;
    bool has_name = in->path && in->size >= 0;
    pictures->frames++;
    if (!has_name && stream->path_count == 1 && !pictures->has_numbers) {
        pictures->by_order = true;
        return (size_t)stream->frame < set->images.count ? take(pictures, (int)stream->frame, "-")
                                                         : -1;
    }
    bool is_first = has_name && stream->frames_in_file == 1;
    return box_pictures_find_name(pictures, is_first ? in->path : NULL,
                                  first_frame() + stream->frame);
}

size_t box_pictures_finish(struct box_pictures *pictures)
{
    const struct box_set *set = pictures->set;
    size_t missing = 0;
    for (size_t i = 0; i < set->images.count; i++)
        missing += !pictures->taken_by[i];
    if (pictures->by_order && pictures->frames != set->images.count)
        fail_at(set->name, 0,
                "it names %zu files, which do not pair with the %zu frames of a pipe; give the "
                "files by name",
                set->images.count, pictures->frames);
    if (missing && missing == set->images.count)
        fail_at(set->name, 0, "none of its images, such as '%s', is among the pictures",
                set->images.items->name);
    box_pictures_free(pictures);
    return missing;
}

static void free_entries(struct entries *entries)
{
    for (size_t i = 0; i < entries->count; i++)
        free(entries->items[i].key);
    free(entries->items);
}

void box_pictures_free(struct box_pictures *pictures)
{
    for (size_t i = 0; i < pictures->set->images.count; i++)
        free(pictures->taken_by[i]);
    free_entries(&pictures->exact);
    free_entries(&pictures->tails);
    free(pictures->taken_by);
    free(pictures->exists);
    free(pictures);
}

char *box_picture_path(const struct box_set *set, int image)
{
    static const char *const folders[] = { "", "../JPEGImages/", "images/", "../images/" };
    const struct box_name *item = &set->images.items[image];
    const char *near = set->format == BOXES_VOC ? item->id : set->name, *slash = strrchr(near, '/');
    int length = slash ? (int)(slash - near) + 1 : 0;
    for (int i = -1; i < COUNT(folders); i++) {
        char *path = xprintf("%.*s%s%s", i < 0 ? 0 : length, near, folders[MAX(i, 0)], item->name);
        struct stat status;
        if (stat(path, &status) == 0 && !S_ISDIR(status.st_mode))
            return path;
        free(path);
    }
    fail_at(set->name, 0, "cannot find its picture '%s'; give the pictures as operands",
            item->name);
}
