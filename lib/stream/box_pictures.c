#include "stream/box_pictures.h"

#include "base/fail.h"
#include "base/first_frame.h"
#include "base/path.h"
#include "base/text.h"
#include "stream/picture_names.h"

#include <sys/stat.h>

struct box_pictures {
    const struct box_set *set;
    struct picture_names *names;
    char **taken_by; /* for each image, its picture's path */
};

/* Zeros in front mark a file's name, as 000005 is. */
long box_frame_number(const struct box_set *set, int image)
{
    const char *name = set->images.items[image].name;
    if ((set->format == BOXES_VOC && set->has_images) || (*name == '0' && is_digit(name[1])))
        return -1;
    return frame_named(name);
}

/* A VOC file's own name is trusted before the name inside it. */
struct box_pictures *box_pictures_new(const struct box_set *set)
{
    struct box_pictures *pictures = xmalloc(sizeof *pictures);
    *pictures = (struct box_pictures){ set, picture_names_new(set->name, true),
                                       xcalloc(set->images.count + 1, sizeof(char *)) };
    for (int i = 0; (size_t)i < set->images.count; i++)
        picture_names_add(pictures->names, set->images.items[i].name, box_frame_number(set, i),
                          set->format == BOXES_VOC ? set->images.items[i].id : NULL);
    return pictures;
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
    int image = path ? picture_names_file(pictures->names, path) : -1;
    int numbered = picture_names_frame(pictures->names, frame);
    if (image < 0)
        return take(pictures, numbered, "-");
    if (numbered >= 0)
        fail_two_images(pictures->names, path, image, numbered);
    char *real = realpath(path, NULL);
    take(pictures, image, real ? real : path);
    free(real);
    return image;
}

int box_pictures_find_namesake(struct box_pictures *pictures, const char *path)
{
    return take(pictures, picture_names_namesake(pictures->names, path), path);
}

int box_pictures_find(struct box_pictures *pictures, const struct image_stream *stream)
{
    int image;
    if (picture_names_in_order(pictures->names, stream, &image))
        return take(pictures, image, "-");
    const char *path = stream->frames_in_file == 1 ? stream_file_path(stream) : NULL;
    return box_pictures_find_name(pictures, path, first_frame() + stream->frame);
}

size_t box_pictures_finish(struct box_pictures *pictures)
{
    const struct box_set *set = pictures->set;
    size_t missing = 0;
    for (size_t i = 0; i < set->images.count; i++)
        missing += !pictures->taken_by[i];
    picture_names_check_order(pictures->names);
    if (missing && missing == set->images.count)
        fail_at(set->name, 0, "none of its images, such as '%s', is among the pictures",
                set->images.items->name);
    box_pictures_free(pictures);
    return missing;
}

void box_pictures_free(struct box_pictures *pictures)
{
    for (size_t i = 0; i < pictures->set->images.count; i++)
        free(pictures->taken_by[i]);
    picture_names_free(pictures->names);
    free(pictures->taken_by);
    free(pictures);
}

char *box_picture_path(const struct box_set *set, int image)
{
    static const char *const folders[] = { "", "../JPEGImages/", "images/", "../images/" };
    const struct box_name *item = &set->images.items[image];
    const char *near = set->format == BOXES_VOC ? item->id : set->name;
    int length = (int)(last_name(near) - near);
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
