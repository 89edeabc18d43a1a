#include "gl/scene_draw.h"

#include "base/fail.h"

/* The one layer that the shaders are given, or NULL. */
static const struct layer *diffuse_layer(const struct scene_material *material)
{
    const struct layer *layer = material->layer_count ? material->layers : NULL;
    return layer && layer->image && layer->projector == PROJECT_UV && !layer->uv_set ? layer : NULL;
}

static bool is_fully_drawn(const struct scene_material *material)
{
    const struct layer *layer = diffuse_layer(material);
    bool is_plain = layer && layer->combine == COMBINE_MULTIPLY && layer->amount == 1 &&
                    !layer->has_color_matrix;
    bool complete = material->layer_count == is_plain && !material->relief &&
                    material->model != MODEL_GLASS &&
                    material->reflect[0] + material->reflect[1] + material->reflect[2] == 0;
    for (int slot = 0; slot < MAP_SLOTS; slot++)
        complete &= !material->maps[slot];
    return complete;
}

static void load_material(struct gl_scene *gl, size_t index)
{
    const struct scene_material *materials = gl->scene->materials.items;
    const struct layer *layer = diffuse_layer(&materials[index]);
    if (!layer)
        return;
    struct gl_material *own = &gl->materials[index];
    for (size_t i = 0; i < index && !own->texture; i++)
        if (gl->materials[i].texture && materials[i].layers->image == layer->image)
            own->texture = gl->materials[i].texture;
    if (!own->texture)
        own->texture = gl_texture_new(layer->image);
    own->sampler = gl_sampler_new(layer);
}

void gl_scene_load(struct gl_scene *gl, struct scene *scene, bool shades_itself)
{
    gl->scene = scene;
    gl->meshes = xcalloc(scene->geometries.count + 1, sizeof *gl->meshes);
    for (size_t i = 0; i < scene->instances.count; i++) {
        const struct instance *instance = &scene->instances.items[i];
        struct gl_mesh *mesh = &gl->meshes[instance->geometry->index];
        if (!mesh->array)
            *mesh = gl_mesh_new(instance->geometry);
        if (gl->tessellates && mesh->mode != GL_TRIANGLES)
            fail("%s: tessellation needs triangles, and %s has none", scene->name,
                 instance->geometry->name);
        if (instance->style.pipeline)
            WARN_ONCE("%s: \"pipeline\" is left to objrender", scene->name);
    }
    gl->materials = xcalloc(scene->materials.count + 1, sizeof *gl->materials);
    for (size_t i = 0; i < scene->materials.count; i++) {
        load_material(gl, i);
        if (!shades_itself && !is_fully_drawn(&scene->materials.items[i]))
            WARN_ONCE(
                "%s: the default shader draws one plain texture and no other map, mirror or glass; "
                "objrender draws them all",
                scene->name);
    }
    glCreateBuffers(1, &gl->lights);
    glNamedBufferStorage(gl->lights, MAX_GL_LIGHTS * sizeof(struct gl_light), NULL,
                         GL_DYNAMIC_STORAGE_BIT);
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, gl->lights);
}

void gl_scene_free(struct gl_scene *gl)
{
    for (size_t i = 0; i < gl->scene->geometries.count; i++)
        gl_mesh_free(&gl->meshes[i]);
    for (size_t i = 0; i < gl->scene->materials.count; i++) {
        glDeleteTextures(1, &gl->materials[i].texture);
        glDeleteSamplers(1, &gl->materials[i].sampler);
    }
    glDeleteBuffers(1, &gl->lights);
    free(gl->meshes);
    free(gl->materials);
}

static void set_number(const struct gl_scene *gl, const char *name, double value)
{
    program_set(gl->program, name, &value, 1);
}

static void set_color(const struct gl_scene *gl, const char *name, const float v[3])
{
    program_set(gl->program, name, (double[]){ v[0], v[1], v[2] }, 3);
}

static void set_affine(const struct gl_scene *gl, const char *name, const struct affine *map)
{
    double rows[16] = { [15] = 1 };
    memcpy(rows, map->m, sizeof map->m);
    program_set(gl->program, name, rows, 16);
}

/* OpenGL's view looks along -z, with y up. */
static struct affine view_of(const struct camera *camera)
{
    struct affine view = affine_of(camera->R, camera->t);
    for (int k = 4; k < 12; k++)
        view.m[k / 4][k % 4] *= -1;
    return view;
}

/* A perspective view has no far plane, and its near one is a thousandth of the scene's reach. */
static void set_projection(const struct gl_scene *gl, const struct shot *shot,
                           const struct affine *view, const double offset[2])
{
    struct camera at_origin = shot->camera;
    memcpy(at_origin.R, (double[3][3]){ { 1, 0, 0 }, { 0, -1, 0 }, { 0, 0, -1 } },
           sizeof at_origin.R);
    memset(at_origin.t, 0, sizeof at_origin.t);
    double P[4][4], clip[4][4], middle[3], half[3];
    camera_projection(&at_origin, P);
    for (int i = 0; i < 3; i++) {
        half[i] = (shot->high[i] - shot->low[i]) / 2;
        middle[i] = shot->low[i] + half[i];
    }
    affine_point(middle, view, middle);
    double reach = fmax(sqrt(dot3(middle, middle)) + sqrt(dot3(half, half)), 1e-30);
    for (int j = 0; j < 4; j++) {
        clip[0][j] = 2 * (P[0][j] + (0.5 - offset[0]) * P[2][j]) / at_origin.width - P[2][j];
        clip[1][j] = P[2][j] - 2 * (P[1][j] + (0.5 - offset[1]) * P[2][j]) / at_origin.height;
        clip[2][j] = at_origin.parallel ? P[3][j] / (32 * reach) - P[2][j]
                                        : P[3][j] - (j == 3) * 2e-3 * reach;
        clip[3][j] = P[2][j];
    }
    program_set(gl->program, "projection", (const double *)clip, 16);
}

static void to_view(float out[3], const struct affine *view, const float v[3], double sign)
{
    for (int i = 0; i < 3; i++)
        out[i] = (float)(sign * dot3(view->m[i], (double[]){ v[0], v[1], v[2] }));
}

static struct gl_light light_in_view(const struct scene_light *light, const struct affine *view)
{
    struct gl_light out = { .is_local = light->type != LIGHT_DIRECTIONAL,
                            .exponent = light->exponent,
                            .cos_inner = fmaxf(light->cos_inner, light->cos_outer + 1e-6F),
                            .cos_outer = light->type == LIGHT_SPOT ? light->cos_outer : -2 };
    double position[3];
    affine_point(position, view, light->position);
    to_view(out.direction, view, light->direction, 1);
    for (int i = 0; i < 3; i++) {
        out.position[i] = light->type == LIGHT_DIRECTIONAL ? -out.direction[i] : (float)position[i];
        out.color[i] = light->color[i];
        out.attenuation[i] = light->attenuation[i];
    }
    return out;
}

static void set_lights(const struct gl_scene *gl, const struct shot *shot,
                       const struct affine *view)
{
    struct gl_light lights[MAX_GL_LIGHTS] = { 0 };
    int count = 0;
    for (const struct scene_light *light = shot->lights; light < shot->lights + shot->light_count;
         light++) {
        bool is_area = light->type == LIGHT_AREA;
        for (int i = 0; i < (is_area ? light->points * light->points : 1); i++) {
            struct scene_light one = is_area ? area_light_point(light, i) : *light;
            lights[count++] = light_in_view(&one, view);
        }
    }
    glNamedBufferSubData(gl->lights, 0, sizeof lights, lights);
    set_number(gl, "light_count", count);
    const struct ambient *ambient = &shot->ambient_with_environment;
    const struct fog *fog = &gl->scene->fog;
    float up[3];
    to_view(up, view, ambient->up, 1);
    set_color(gl, "ambient_up", up);
    set_color(gl, "ambient_sky", ambient->sky);
    set_color(gl, "ambient_ground", ambient->ground);
    set_number(gl, "fog_type", fog->type);
    set_color(gl, "fog_color", fog->color);
    set_color(gl, "fog_terms", (float[]){ fog->start, fog->end, fog->density });
}

static void set_material(const struct gl_scene *gl, int index, const struct gl_part *part,
                         bool is_lit)
{
    const struct scene_material *material = &gl->scene->materials.items[index];
    const struct layer *layer = part->has_uvs ? diffuse_layer(material) : NULL;
    set_color(gl, "diffuse", material->diffuse);
    set_color(gl, "specular", material->specular);
    set_color(gl, "emission", material->emission);
    set_number(gl, "shininess", material->shininess);
    set_number(gl, "opacity", material->opacity);
    set_number(gl, "alpha_cutoff", material->alpha_cutoff);
    set_number(gl, "reflectance", is_lit ? material->model : MODEL_UNLIT);
    set_number(gl, "flat_shaded", material->shading == SHADING_FLAT);
    set_number(gl, "textured", layer != NULL);
    glBindTextureUnit(0, gl->materials[index].texture);
    glBindSampler(0, gl->materials[index].sampler);
    if (!layer)
        return;
    const float(*m)[3] = layer->matrix;
    set_number(gl, "texture_gain", layer->image->gain);
    program_set(gl->program, "texture_matrix",
                (double[]){ m[0][0], m[0][1], m[0][2], -m[1][0], -m[1][1], 1 - m[1][2], 0, 0, 1 },
                9);
}

static void set_instance(const struct gl_scene *gl, const struct instance *instance,
                         const struct affine *view)
{
    static const GLenum modes[] = { GL_FILL, GL_FILL, GL_LINE, GL_POINT };
    struct affine model_view = affine_compose(view, &instance->to_world);
    double normals[3][3];
    affine_normal_matrix(normals, &model_view);
    set_affine(gl, "model", &instance->to_world);
    set_affine(gl, "model_view", &model_view);
    program_set(gl->program, "normal_matrix", (const double *)normals, 9);
    set_number(gl, "object_id", instance->id);
    glFrontFace(instance->mirrored ? GL_CW : GL_CCW);
    glPolygonMode(GL_FRONT_AND_BACK, modes[instance->style.draw]);
    glLineWidth(instance->style.line_width);
    glPointSize(instance->style.point_size > 0 ? instance->style.point_size : 2);
    glBindVertexArray(gl->meshes[instance->geometry->index].array);
    glVertexAttrib3f(1, 0, 0, 0);
    glVertexAttrib2f(2, 0, 0);
    glVertexAttrib3f(3, 1, 1, 1);
}

static void draw_instance(const struct gl_scene *gl, const struct instance *instance,
                          const struct affine *view, bool clear_parts)
{
    const struct gl_mesh *mesh = &gl->meshes[instance->geometry->index];
    bool is_set = false;
    for (const struct gl_part *part = mesh->parts.items;
         part < mesh->parts.items + mesh->parts.count; part++) {
        int index = instance_material(instance, part->triangle);
        const struct scene_material *material = &gl->scene->materials.items[index];
        if (clear_parts != (material_has_alpha(material) && material->alpha_cutoff == 0))
            continue;
        if (!is_set)
            set_instance(gl, instance, view);
        is_set = true;
        set_material(gl, index, part, instance->geometry->mesh.normals.count > 0);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): OpenGL takes an offset as a pointer
        const void *offset = (const void *)(part->first * sizeof(uint32_t));
        glDrawElements(gl->tessellates ? GL_PATCHES : mesh->mode, (GLsizei)part->count,
                       GL_UNSIGNED_INT, offset);
    }
}

struct ranked {
    double z;
    const struct instance *instance;
};

static int furthest_first(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return a->z != b->z ? (a->z > b->z ? 1 : -1) : a->instance > b->instance ? 1 : -1;
}

static void draw_clear_parts(const struct gl_scene *gl, const struct shot *shot,
                             const struct affine *view)
{
    struct ranked *order = xcalloc(shot->instance_count + 1, sizeof *order);
    for (size_t i = 0; i < shot->instance_count; i++) {
        const struct mesh *mesh = &shot->instances[i].geometry->mesh;
        double middle[3];
        for (int k = 0; k < 3; k++)
            middle[k] = ((double)mesh->low[k] + mesh->high[k]) / 2;
        affine_point(middle, &shot->instances[i].to_world, middle);
        order[i] = (struct ranked){ dot3(view->m[2], middle), &shot->instances[i] };
    }
    qsort(order, shot->instance_count, sizeof *order, furthest_first);
    glEnable(GL_BLEND);
    glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
    glDepthMask(false);
    for (size_t i = 0; i < shot->instance_count; i++)
        draw_instance(gl, order[i].instance, view, true);
    glDepthMask(true);
    glDisable(GL_BLEND);
    free(order);
}

void gl_scene_draw(const struct gl_scene *gl, const struct shot *shot, const double offset[2])
{
    struct affine view = view_of(&shot->camera);
    set_affine(gl, "view", &view);
    set_projection(gl, shot, &view, offset);
    set_lights(gl, shot, &view);
    set_number(gl, "frame", (double)shot->frame);
    program_set(gl->program, "resolution", (double[]){ shot->camera.width, shot->camera.height },
                2);
    glEnable(GL_DEPTH_TEST);
    for (size_t i = 0; i < shot->instance_count; i++)
        draw_instance(gl, &shot->instances[i], &view, false);
    draw_clear_parts(gl, shot, &view);
    glBindSampler(0, 0);
    gl_check("drawing; do the shaders take the scene's kind of primitive?");
}
