#include "geometry/material.h"

#include "base/fail.h"
#include "base/memory.h"

#include <errno.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

struct material default_material(void)
{
    struct material material = { .diffuse = { 0.7F, 0.7F, 0.7F },
                                 .specular = { 0.15F, 0.15F, 0.15F },
                                 .shininess = 40,
                                 .ior = 1.5F,
                                 .opacity = 1,
                                 .roughness = 0.5F };
    for (int slot = 0; slot < MAP_SLOTS; slot++)
        material.maps[slot] = (struct material_map){ .scale = { 1, 1 }, .strength = 1 };
    return material;
}

static char *copy_text(const char *text)
{
    return text ? xstrndup(text, strlen(text)) : NULL;
}

static struct material_map map_copy(const struct material_map *map)
{
    struct material_map copy = *map;
    copy.path = copy_text(map->path);
    if (copy.embedded)
        copy.embedded->users++;
    return copy;
}

struct material material_copy(const struct material *material)
{
    struct material copy = *material;
    copy.name = copy_text(material->name);
    copy.library = copy_text(material->library);
    for (int slot = 0; slot < MAP_SLOTS; slot++)
        copy.maps[slot] = map_copy(&material->maps[slot]);
    return copy;
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Compares the members from `first` to `last`, which have no padding between them. */
#define SAME_RUN(a, b, first, last)   \
    (memcmp(&(a)->first, &(b)->first, \
            (size_t)((const char *)(&(a)->last + 1) - (const char *)&(a)->first)) == 0)

bool materials_equal(const struct material *a, const struct material *b)
{
    bool same = same_text(a->name, b->name) && same_text(a->library, b->library) &&
                SAME_RUN(a, b, diffuse, unlit);
    for (int slot = 0; same && slot < MAP_SLOTS; slot++)
        same = same_text(a->maps[slot].path, b->maps[slot].path) &&
               SAME_RUN(&a->maps[slot], &b->maps[slot], scale, strength);
    return same;
}

void material_free(struct material *material)
{
    free(material->name);
    free(material->library);
    for (int slot = 0; slot < MAP_SLOTS; slot++)
        map_clear(&material->maps[slot]);
}

void map_assign(struct material_map *to, const struct material_map *from)
{
    struct material_map copy = map_copy(from);
    map_clear(to);
    *to = copy;
}

void map_clear(struct material_map *map)
{
    if (map->embedded && --map->embedded->users == 0) {
        close(map->embedded->fd);
        free(map->embedded);
    }
    free(map->path);
    map->path = NULL;
    map->embedded = NULL;
}

void map_embed(struct material_map *map, const void *bytes, size_t count)
{
    map_clear(map);
    int fd = memfd_create("texture", MFD_CLOEXEC);
    for (size_t done = 0; fd < 0 || done < count;) {
        ssize_t written = fd < 0 ? -1 : write(fd, (const char *)bytes + done, count - done);
        if (written < 0)
            fail("cannot hold an embedded picture: %s", strerror(errno));
        done += (size_t)written;
    }
    map->embedded = xmalloc(sizeof *map->embedded);
    *map->embedded = (struct embedded_picture){ fd, 1 };
    map->path = xprintf("/proc/self/fd/%d", fd);
}

void material_make_physical(struct material *material)
{
    static const float DIELECTRIC_REFLECTANCE = 0.04F;
    material->physical = true;
    for (int i = 0; i < 3; i++)
        material->specular[i] =
            DIELECTRIC_REFLECTANCE +
            (material->diffuse[i] - DIELECTRIC_REFLECTANCE) * material->metallic;
    /* The exponent whose lobe is as wide as that of microfacets with slope roughness^2. */
    float slope = fmaxf(material->roughness * material->roughness, 0.01F);
    material->shininess = fmaxf(2 / (slope * slope) - 2, 1);
}
