#include "stream/picture_names.h"

#include "base/fail.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>

/* Keys are sorted, so that the paths which end most like another lie beside its place. */
struct entry {
    char *key;
    int image;
    bool is_alias;
};

struct entries {
    struct entry *items;
    size_t count, capacity;
};

struct named_image {
    const char *name;
    bool exists;
};

struct picture_names {
    const char *source;
    LIST(struct named_image) images;
    struct entries exact; /* real paths of files that exist, and frame numbers */
    struct entries tails;
    bool loosely, sorted, has_frames, has_aliases;
    size_t piped_frames;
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

struct picture_names *picture_names_new(const char *source, bool loosely)
{
    struct picture_names *names = xcalloc(1, sizeof *names);
    names->source = source;
    names->loosely = loosely;
    return names;
}

static void free_entries(struct entries *entries)
{
    for (size_t i = 0; i < entries->count; i++)
        free(entries->items[i].key);
    free(entries->items);
}

void picture_names_free(struct picture_names *names)
{
    free_entries(&names->exact);
    free_entries(&names->tails);
    free(names->images.items);
    free(names);
}

long frame_named(const char *cell)
{
    double frame;
    const char *end = scan_real(cell, &frame);
    bool is_number = end && (!*end || (*end == ',' && !end[1 + strspn(end + 1, "0")]));
    return is_number && frame >= 0 && frame < 0x1p63 && frame == floor(frame) ? (long)frame : -1;
}

void picture_names_add(struct picture_names *names, const char *name, long frame, const char *alias)
{
    int image = (int)names->images.count;
    char *exact = frame >= 0 ? xprintf("%ld", frame) : realpath(name, NULL);
    if (exact)
        *LIST_ADD(names->exact) = (struct entry){ exact, image, false };
    *LIST_ADD(names->images) = (struct named_image){ name, exact != NULL };
    names->sorted = false;
    names->has_frames |= frame >= 0;
    names->has_aliases |= alias != NULL;
    if (frame >= 0)
        return;
    *LIST_ADD(names->tails) = (struct entry){ tail_key(name, suffix_of(name)), image, false };
    if (alias)
        *LIST_ADD(names->tails) = (struct entry){ tail_key(alias, strchr(alias, 0)), image, true };
}

static void sort_keys(struct picture_names *names)
{
    if (!names->sorted && names->exact.count)
        qsort(names->exact.items, names->exact.count, sizeof(struct entry), compare_entries);
    if (!names->sorted && names->tails.count)
        qsort(names->tails.items, names->tails.count, sizeof(struct entry), compare_entries);
    names->sorted = true;
}

void fail_two_images(const struct picture_names *names, const char *picture, int a, int b)
{
    fail_at(names->source, 0,
            "the picture %s could be its '%s' or its '%s'; name each by one full path", picture,
            names->images.items[a].name, names->images.items[b].name);
}

static int find_exact(const struct picture_names *names, const char *key)
{
    const struct entries *exact = &names->exact;
    size_t at = first_from(exact, key);
    if (at == exact->count || strcmp(exact->items[at].key, key) != 0)
        return -1;
    if (at + 1 < exact->count && strcmp(exact->items[at + 1].key, key) == 0)
        fail_two_images(names, key, exact->items[at].image, exact->items[at + 1].image);
    return exact->items[at].image;
}

/* The most parts that any name's end shares with the key. */
static int most_shared(const struct entries *tails, const char *key)
{
    size_t at = first_from(tails, key);
    int before = at > 0 ? shared_parts(key, tails->items[at - 1].key) : 0;
    int after = at < tails->count ? shared_parts(key, tails->items[at].key) : 0;
    return MAX(before, after);
}

/* 0 for a name that leads to another file of the same format, which is no converted copy. */
static int merit_of(const struct picture_names *names, const struct entry *entry, const char *key,
                    const char *suffix, bool path_exists)
{
    struct named_image image = names->images.items[entry->image];
    int parts = shared_parts(key, entry->key);
    bool same_suffix = strcmp(suffix_of(image.name), suffix) == 0;
    bool is_whole = shared_parts(entry->key, entry->key) == parts;
    if (entry->is_alias)
        return 3;
    if ((same_suffix && path_exists && image.exists) ||
        (!names->loosely && !(same_suffix && is_whole)))
        return 0;
    /* A name that is all there beats one that goes on into other folders. */
    return 1 + same_suffix +
           4 * (is_whole && shared_parts(key, key) > parts && !names->has_aliases);
}

/* The folders above a relative path count too, if they fit more of some name. */
static char *best_key(const struct entries *tails, const char *path, const char *real)
{
    char *key = tail_key(path, suffix_of(path));
    if (!real || strcmp(basename(real), basename(path)) != 0)
        return key;
    char *full = tail_key(real, suffix_of(real));
    bool is_better = most_shared(tails, full) >= most_shared(tails, key) + !!strchr(path, '/');
    free(is_better ? key : full);
    return is_better ? full : key;
}

static int find_by_tail(const struct picture_names *names, const char *path, const char *real)
{
    const struct entry *tails = names->tails.items;
    char *key = best_key(&names->tails, path, real);
    size_t at = first_from(&names->tails, key);
    int parts = most_shared(&names->tails, key), best = -1, rival = -1, best_merit = 0;
    while (parts && at > 0 && shared_parts(key, tails[at - 1].key) == parts)
        at--;
    for (; parts && at < names->tails.count && shared_parts(key, tails[at].key) == parts; at++) {
        int merit = merit_of(names, &tails[at], key, suffix_of(path), real != NULL);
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
        fail_two_images(names, path, best, rival);
    return best;
}

int picture_names_file(struct picture_names *names, const char *path)
{
    sort_keys(names);
    char *real = realpath(path, NULL);
    int image = real ? find_exact(names, real) : -1;
    if (image < 0)
        image = find_by_tail(names, path, real);
    free(real);
    return image;
}

int picture_names_frame(struct picture_names *names, long frame)
{
    char number[24];
    snprintf(number, sizeof number, "%ld", frame);
    sort_keys(names);
    return find_exact(names, number);
}

int picture_names_namesake(struct picture_names *names, const char *path)
{
    sort_keys(names);
    int64_t frame;
    int image = find_by_tail(names, path, NULL);
    bool is_numbered = image < 0 && scan_integer(basename(path), &frame) == suffix_of(path);
    return is_numbered ? picture_names_frame(names, frame) : image;
}

const char *stream_file_path(const struct image_stream *stream)
{
    return stream->in->size >= 0 ? stream->in->path : NULL;
}

bool picture_names_in_order(struct picture_names *names, const struct image_stream *stream,
                            int *image)
{
    if (stream_file_path(stream) || stream->path_count > 1 || names->has_frames)
        return false;
    *image = names->piped_frames < names->images.count ? (int)names->piped_frames : -1;
    names->piped_frames++;
    return true;
}

void picture_names_check_order(const struct picture_names *names)
{
    if (names->piped_frames && names->piped_frames != names->images.count)
        fail_at(names->source, 0,
                "it names %zu files, which do not pair with the %zu frames of a pipe; give the "
                "files by name",
                names->images.count, names->piped_frames);
}

bool picture_names_have_frames(const struct picture_names *names)
{
    return names->has_frames;
}
