#include "raster/pass.h"

#include "base/fail.h"
#include "base/threads.h"

struct sample_pattern sample_pattern_of(const struct film *film)
{
    struct sample_pattern pattern = { .count = film ? film->samples : 1,
                                      .least = SUBPIXEL / 2,
                                      .most = SUBPIXEL / 2 };
    float places[MAX_RENDER_SAMPLES][2] = { { 0.5F, 0.5F } };
    if (film)
        film_sample_places(film, 0, 0, places);
    for (int s = 0; s < pattern.count; s++) {
        pattern.x[s] = MIN((int)lroundf(places[s][0] * SUBPIXEL), SUBPIXEL - 1);
        pattern.y[s] = MIN((int)lroundf(places[s][1] * SUBPIXEL), SUBPIXEL - 1);
        pattern.least = MIN(pattern.least, MIN(pattern.x[s], pattern.y[s]));
        pattern.most = MAX(pattern.most, MAX(pattern.x[s], pattern.y[s]));
    }
    if (film && film->pattern == PATTERN_STOCHASTIC) {
        pattern.jitter = film;
        pattern.least = 0;
        pattern.most = SUBPIXEL - 1;
    }
    return pattern;
}

struct sample_pattern sample_pattern_for_hits(const struct hit_map *map)
{
    _Static_assert((int)HIT_PLACES == SUBPIXEL, "a map's places are subpixels");
    return map->places ? (struct sample_pattern){ .count = 1, .most = SUBPIXEL - 1, .probes = map }
                       : sample_pattern_of(NULL);
}

void pass_begin(struct pass *pass, const struct projection *view, struct pixel_box window,
                const struct sample_pattern *pattern)
{
    pass->view = *view;
    pass->window = (struct pixel_box){ window.left / TILE_WIDTH * TILE_WIDTH,
                                       window.top / TILE_HEIGHT * TILE_HEIGHT,
                                       MIN(window.right | (TILE_WIDTH - 1), view->width - 1),
                                       MIN(window.bottom | (TILE_HEIGHT - 1), view->height - 1) };
    pass->pattern = *pattern;
    pass->draws.count = pass->primitive_count = 0;
    pass->vertex_count = 0;
}

enum primitive_kind primitive_kind_of(const struct instance *instance)
{
    if (instance->geometry->kind == GEOMETRY_POINTS || instance->style.draw == DRAW_POINTS)
        return POINTS;
    if (instance->geometry->kind == GEOMETRY_LINES)
        return SEGMENTS;
    return instance->style.draw == DRAW_LINES ? OUTLINES : TRIANGLES;
}

int primitive_corners(const struct draw *draw, uint32_t primitive, uint32_t corners[3])
{
    uint32_t index = primitive - draw->first;
    int count = draw->kind == POINTS ? 1 : draw->kind == SEGMENTS ? 2 : 3;
    for (int c = 0; c < count; c++)
        corners[c] = count == 1   ? index
                     : count == 2 ? draw->instance->geometry->segments[index][c]
                                  : draw->mesh->triangles[index][c];
    return count;
}

/* Vertices near the eye keep their detail if the eye is subtracted before anything else. */
static void choose_anchor(struct draw *draw, const struct projection *view)
{
    struct affine to_local = affine_inverse(&draw->instance->to_world);
    double eye[3], linear[3][3], inverse[3][3];
    affine_point(eye, &to_local, view->origin);
    affine_linear(linear, &draw->instance->to_world);
    affine_linear(inverse, &to_local);
    bool is_steady = norm3x3(linear) * norm3x3(inverse) < 1e3 && dot3(eye, eye) < 1e70;
    for (int i = 0; i < 3; i++)
        draw->anchor[i] = is_steady ? (float)eye[i] : draw->mesh->low[i];
}

static void place_draw(struct draw *draw, const struct projection *view, const double (*rows)[4])
{
    const struct affine *to_world = &draw->instance->to_world;
    double anchor[3], columns[4][4] = { 0 }, normal_matrix[3][3];
    choose_anchor(draw, view);
    affine_point(anchor, to_world, (double[]){ draw->anchor[0], draw->anchor[1], draw->anchor[2] });
    point_in_view(columns[3], view, anchor);
    affine_normal_matrix(normal_matrix, to_world);
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++) {
            columns[j][i] = to_world->m[i][j] * view->per_unit;
            draw->normal_matrix[i][j] = (float)normal_matrix[i][j];
            draw->is_turned |= to_world->m[i][j] != (i == j) * fabs(to_world->m[0][0]);
        }
    }
    for (int j = 0; j < 4; j++) {
        for (int i = 0; i < 3; i++)
            draw->to_view[i][j] = (float)columns[j][i];
        for (int row = 0; row < ROWS; row++)
            draw->to_screen[row][j] = (float)dot4(rows[row], columns[j]);
    }
}

/* Frustum culling: whether all corners of the mesh's box lie beyond one side of the window. */
static bool is_out_of_sight(const struct pass *pass, const struct draw *draw)
{
    struct bounds bounds = mesh_bounds(draw->mesh);
    struct pixel_box box = box_grown(pass->window, draw->kind == TRIANGLES ? 2 : MAX_MARK_WIDTH);
    double x = pass->view.width / 2.0, y = pass->view.height / 2.0;
    unsigned shared = OUTSIDE_VIEW;
    for (int i = 0; i < 8 && shared; i++) {
        double corner[3], at[ROWS];
        bounds_corner(corner, &bounds, i);
        for (int row = 0; row < ROWS; row++) {
            at[row] = draw->to_screen[row][3];
            for (int j = 0; j < 3; j++)
                at[row] += draw->to_screen[row][j] * (corner[j] - draw->anchor[j]);
        }
        shared &= (at[ROW_X] < (box.left - x) * at[ROW_W]) * OUTSIDE_LEFT |
                  (at[ROW_X] > (box.right - x) * at[ROW_W]) * OUTSIDE_RIGHT |
                  (at[ROW_Y] < (box.top - y) * at[ROW_W]) * OUTSIDE_TOP |
                  (at[ROW_Y] > (box.bottom - y) * at[ROW_W]) * OUTSIDE_BOTTOM |
                  (at[ROW_CLIP] < 0) * OUTSIDE_CLIP |
                  (at[ROW_SECOND_CLIP] < 0) * OUTSIDE_SECOND_CLIP;
    }
    return shared;
}

/* Discs are by default about as wide as the gaps between points that are spread over a surface. */
static void size_marks(struct draw *draw, const struct projection *view)
{
    const struct object_style *style = &draw->instance->style;
    float width = draw->kind == POINTS ? style->point_size : style->line_width;
    draw->radius = MIN(width, MAX_MARK_WIDTH) * SUBPIXEL / 2;
    if (draw->kind != POINTS || width > 0)
        return;
    double linear[3][3];
    affine_linear(linear, &draw->instance->to_world);
    double spacing = mesh_size(draw->mesh) * norm3x3(linear) / sqrt(3.0 * draw->count);
    float radius = (float)(SUBPIXEL * 0.7 * spacing * view->per_unit * view->focal);
    draw->points_shrink = !view->parallel && draw->instance->geometry->kind == GEOMETRY_POINTS;
    draw->radius = draw->points_shrink                                 ? radius
                   : draw->instance->geometry->kind == GEOMETRY_POINTS ? HELD_POINT_RADIUS(radius)
                                                                       : SUBPIXEL;
}

struct draw *pass_add(struct pass *pass, const struct instance *instance, const struct mesh *mesh,
                      const double (*rows)[4])
{
    struct draw draw = { .instance = instance,
                         .mesh = mesh ? mesh : &instance->geometry->mesh,
                         .kind = primitive_kind_of(instance),
                         .first = pass->primitive_count,
                         .first_vertex = pass->vertex_count,
                         .flipped = instance->mirrored != pass->view.mirrored,
                         .hidden_material = -1 };
    draw.count = (uint32_t)(draw.kind == POINTS     ? draw.mesh->vertex_count
                            : draw.kind == SEGMENTS ? instance->geometry->segment_count
                                                    : draw.mesh->triangle_count);
    place_draw(&draw, &pass->view, rows ? rows : (const double(*)[4])pass->view.rows);
    if (!draw.count || is_out_of_sight(pass, &draw))
        return NULL;
    size_marks(&draw, &pass->view);
    pass->primitive_count += draw.count;
    pass->vertex_count += round_up((int)draw.mesh->vertex_count, MAX_LANES);
    if (MAX(pass->primitive_count, pass->vertex_count) > MAX_MESH_ELEMENTS)
        fail("more than %d triangles or vertices are in view, which is the renderer's limit",
             MAX_MESH_ELEMENTS);
    struct draw *added = LIST_ADD(pass->draws);
    *added = draw;
    return added;
}

void pass_finish(struct pass *pass)
{
    if (pass->vertex_count > pass->vertex_room) {
        buffer_free(pass->vertices);
        pass->vertex_room = pass->vertex_count;
        pass->vertices = buffer_alloc(pass->vertex_room * sizeof *pass->vertices);
    }
    parallel_ranges(pass->vertex_count, 1 << 15, ISA_PICK(project_vertices), pass);
    bin_primitives(pass);
}

void pass_free(struct pass *pass)
{
    free_bins(pass);
    buffer_free(pass->vertices);
    free(pass->draws.items);
    *pass = (struct pass){ 0 };
}

const struct draw *search_draws(const struct pass *pass, uint32_t primitive)
{
    const struct draw *draw = pass->draws.items;
    for (size_t left = pass->draws.count; left > 1; left -= left / 2)
        draw += draw[left / 2].first <= primitive ? left / 2 : 0;
    return draw;
}

void scan_bands(struct pixel_box window, band_fn *run, void *state)
{
    int rows = window.bottom + 1 - window.top / TILE_HEIGHT * TILE_HEIGHT;
    source_scan((struct stage){ .info = picture_info(1, rows, 1, UINT8_MAX),
                                .run = run,
                                .state = state,
                                .band_rows = TILE_HEIGHT,
                                .costly = true });
}
