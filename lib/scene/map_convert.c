#include "scene/map_convert.h"

#include "base/fail.h"
#include "draw/tiles.h"
#include "filter/mixing.h"
#include "filter/resize.h"
#include "math/matrix3.h"
#include "scene/map_plan.h"

/* By layout: a picture's width over its pixels in a quarter turn. */
static const int QUARTERS_ACROSS[] = { 4, 6, 2, 4 };

enum { MOST_SAMPLES = 4 }; /* along a pixel's side */

void map_size(enum map_layout layout, int quarter, int *width, int *height)
{
    int cells[2];
    map_cells(layout, cells);
    *width = QUARTERS_ACROSS[layout] * quarter;
    *height = *width / cells[0] * cells[1];
}

static struct source *remap(struct source *in, int depth, const void *context)
{
    const struct map_plan *plan = context;
    struct image_info info = with_depth(in->info, depth);
    check_holdable(image_name(&in->info), &in->info);
    info.width = plan->conversion.width;
    info.height = plan->conversion.height;
    return source_new(&(struct stage){ .info = info,
                                       .input = in,
                                       .needs = all_input_rows,
                                       .run = ISA_PICK(convert_map_band),
                                       .state = (void *)plan,
                                       .costly = true });
}

struct source *map_convert(struct source *map, struct map_conversion conversion)
{
    if (map->info.kind == KIND_FLOW)
        fail_at(image_name(&map->info), 0,
                "this is flow, whose vectors would lose their meaning in another layout");
    int quarter = MAX(map->info.width / QUARTERS_ACROSS[conversion.from], 1);
    if (!conversion.width)
        map_size(conversion.to, quarter, &conversion.width, &conversion.height);
    check_image_size(image_name(&map->info), conversion.width, conversion.height,
                     map->info.channels);
    double turn[3][3], shrink = (double)quarter * QUARTERS_ACROSS[conversion.to] / conversion.width;
    struct map_plan *plan = frame_alloc(sizeof *plan);
    *plan =
        (struct map_plan){ .conversion = conversion,
                           .samples = (int)CLAMP(ceil(shrink - 0.25), 1, MOST_SAMPLES),
                           .picks = map->info.kind == KIND_LABELS || map->info.kind == KIND_MASK };
    rotation_by_angles(turn, conversion.degrees);
    for (int k = 0; k < 9; k++)
        plan->to_source[k / 3][k % 3] = (float)turn[k % 3][k / 3];
    if (plan->picks)
        return remap(map, image_depth(&map->info), plan);
    if (shrink > MOST_SAMPLES) { /* averaged first, so that no small bright lamp is missed */
        int width, height;
        map_size(conversion.from, MAX((int)(quarter * 2 / shrink), 1), &width, &height);
        map = resize(map, width, height, FILTER_AREA, conversion.stored);
    }
    return mix(map, MIX_MOVES | (conversion.stored ? MIX_STORED : MIX_LIGHT), remap, plan);
}

struct source *cube_of_faces(const struct image faces[6])
{
    struct image_info info = faces[0].info;
    struct tile tiles[6];
    for (int i = 0; i < 6; i++) {
        const struct image_info *own = &faces[i].info;
        if (own->width != own->height || own->width != info.width ||
            own->channels != info.channels || image_depth(own) != image_depth(&info))
            fail("face %d, of %dx%d, does not fit: a cube needs six squares of one size, depth and "
                 "channels",
                 i + 1, own->width, own->height);
        tiles[i] = (struct tile){ source_of_image(&faces[i]), i * info.width, 0 };
    }
    info.width *= 6;
    check_image_size("the cube", info.width, info.height, info.channels);
    return place_tiles(&info, tiles, 6, (float[4]){ 0 });
}
