#include "gl/scene_shaders.h"

#include "base/fail.h"

static const char UNIFORMS[] =
    "uniform mat4 model, view, model_view, projection;\n"
    "uniform mat3 normal_matrix, texture_matrix;\n"
    "uniform vec2 resolution;\n"
    "uniform int frame, object_id, reflectance;\n"
    "uniform vec3 diffuse, specular, emission, ambient_sky, ambient_ground, ambient_up;\n"
    "uniform vec3 fog_color, fog_terms;\n"
    "uniform float shininess, opacity, alpha_cutoff, texture_gain;\n"
    "uniform bool textured, flat_shaded;\n"
    "uniform sampler2D diffuse_map;\n"
    "struct Light { vec4 position, direction, color, attenuation; };\n"
    "layout(std140, binding = 0) uniform Lights { Light lights[256]; };\n";

#define SURFACE "Surface { vec3 position; vec3 normal; vec2 uv; vec3 color; }"

static const char *const INTERFACES[STAGE_COUNT] = {
    "layout(location = 0) in vec3 position;\n"
    "layout(location = 1) in vec3 normal;\n"
    "layout(location = 2) in vec2 uv;\n"
    "layout(location = 3) in vec3 color;\n"
    "out " SURFACE " outgoing;\n",
    "in " SURFACE " incoming[];\nout " SURFACE " outgoing[];\n",
    "in " SURFACE " incoming[];\nout " SURFACE " outgoing;\n",
    "in " SURFACE " incoming[];\nout " SURFACE " outgoing;\n",
    "in " SURFACE " incoming;\nout vec4 color;\n",
};

/* `reflectance` and `fog_type` take the values of the scene's enums. */
static const char SHADING[] =
    "vec3 towards_eye() {\n"
    "    return normalize(projection[3][3] == 0 ? -incoming.position\n"
    "        : cross(transpose(projection)[0].xyz, transpose(projection)[1].xyz));\n"
    "}\n"
    "vec3 surface_normal() {\n"
    "    vec3 face = cross(dFdx(incoming.position), dFdy(incoming.position));\n"
    "    face /= max(max(abs(face.x), abs(face.y)), max(abs(face.z), 1e-37));\n"
    "    face = dot(face, face) > 0 ? faceforward(face, -towards_eye(), face) : towards_eye();\n"
    "    vec3 n = incoming.normal;\n"
    "    return normalize(flat_shaded || dot(n, n) < 1e-20 ? face : dot(n, face) < 0 ? -n : n);\n"
    "}\n"
    "vec4 surface_color() {\n"
    "    vec4 c = vec4(diffuse * incoming.color, opacity);\n"
    "    vec2 st = (texture_matrix * vec3(incoming.uv, 1)).xy;\n"
    "    if (has_textures && textured) c *= texture(diffuse_map, st) * vec4(vec3(texture_gain), "
    "1);\n"
    "    if (alpha_cutoff > 0) c.a = step(alpha_cutoff, c.a);\n"
    "    return c;\n"
    "}\n"
    "vec3 light_arriving(int i, out vec3 towards) {\n"
    "    Light light = lights[i];\n"
    "    towards = light.position.xyz;\n"
    "    if (!has_local_lights || light.position.w == 0) return light.color.rgb;\n"
    "    towards -= incoming.position;\n"
    "    float r = length(towards), outer = light.attenuation.w;\n"
    "    towards /= r;\n"
    "    float share = 1 / dot(light.attenuation.xyz, vec3(1, r, r * r));\n"
    "    if (outer >= -1) {\n"
    "        float cosine = -dot(towards, light.direction.xyz);\n"
    "        share *= smoothstep(outer, light.color.w, cosine) * pow(max(cosine, 1e-9), "
    "light.direction.w);\n"
    "    }\n"
    "    return light.color.rgb * share;\n"
    "}\n"
    "vec3 lit(vec3 albedo, vec3 n) {\n"
    "    if (reflectance == 4) return albedo + emission;\n"
    "    vec3 v = towards_eye(), l;\n"
    "    vec3 sum = emission + albedo * mix(ambient_ground, ambient_sky, 0.5 + 0.5 * dot(n, "
    "ambient_up));\n"
    "    vec3 ks = specular * (reflectance == 1 ? 0 : reflectance > 2 ? (shininess + 8) / 8 : 1);\n"
    "    for (int i = 0; i < light_count; i++) {\n"
    "        vec3 irradiance = light_arriving(i, l);\n"
    "        float alignment = has_phong && reflectance == 2 ? dot(reflect(-l, n), v) : dot(n, "
    "normalize(l + "
    "v));\n"
    "        sum += irradiance * max(dot(n, l), 0) / 3.14159265\n"
    "            * (albedo + ks * pow(clamp(alignment, 1e-9, 1), shininess));\n"
    "    }\n"
    "    return sum;\n"
    "}\n"
    "vec3 fogged(vec3 light) {\n"
    "    if (fog_type == 0) return light;\n"
    "    float r = projection[3][3] == 0 ? length(incoming.position) : incoming.position.z / "
    "-towards_eye().z;\n"
    "    float depth = fog_terms.z * r;\n"
    "    return mix(fog_color, light, fog_type == 1\n"
    "        ? clamp((fog_terms.y - r) / (fog_terms.y - fog_terms.x), 0, 1)\n"
    "        : exp(fog_type == 2 ? -depth : -depth * depth));\n"
    "}\n";

static const char *const DEFAULTS[STAGE_COUNT] = {
    [STAGE_VERTEX] = "void main() {\n"
                     "    outgoing.position = (model_view * vec4(position, 1)).xyz;\n"
                     "    outgoing.normal = normal_matrix * normal;\n"
                     "    outgoing.uv = uv;\n"
                     "    outgoing.color = color;\n"
                     "    gl_Position = projection * vec4(outgoing.position, 1);\n"
                     "}\n",
    [STAGE_FRAGMENT] = "void main() {\n"
                       "    vec4 own = surface_color();\n"
                       "    color = vec4(fogged(lit(own.rgb, surface_normal())), own.a);\n"
                       "    if (has_alpha && own.a == 0) discard;\n"
                       "}\n",
};

/* What holds for a whole scene is constant, since Mesa's software runs both sides of a branch. */
static char *constants_of(const struct scene *scene)
{
    bool has_textures = false, has_alpha = false, has_phong = false, has_local_lights = false;
    for (size_t i = 0; i < scene->materials.count; i++) {
        has_textures |= scene->materials.items[i].layer_count > 0;
        has_alpha |= material_has_alpha(&scene->materials.items[i]);
        has_phong |= scene->materials.items[i].model == MODEL_PHONG;
    }
    struct camera any = camera_with_fov(1, 1, 30);
    struct shot shot = shot_new(scene, 0, &any, NULL);
    int light_count = 0;
    for (const struct scene_light *light = shot.lights; light < shot.lights + shot.light_count;
         light++) {
        light_count += light->type == LIGHT_AREA ? light->points * light->points : 1;
        has_local_lights |= light->type != LIGHT_DIRECTIONAL;
    }
    shot_free(&shot);
    if (light_count > MAX_GL_LIGHTS)
        fail("%s: shaders see up to %d lights, counting each point of an area", scene->name,
             MAX_GL_LIGHTS);
    return xprintf("const int light_count = %d, fog_type = %d;\n"
                   "const bool has_textures = bool(%d), has_alpha = bool(%d);\n"
                   "const bool has_phong = bool(%d), has_local_lights = bool(%d);\n",
                   light_count, scene->fog.type, has_textures, has_alpha, has_phong,
                   has_local_lights);
}

GLuint scene_program(const struct scene *scene, const char *const code[STAGE_COUNT],
                     const char *const names[STAGE_COUNT])
{
    static const GLenum stages[STAGE_COUNT] = { GL_VERTEX_SHADER, GL_TESS_CONTROL_SHADER,
                                                GL_TESS_EVALUATION_SHADER, GL_GEOMETRY_SHADER,
                                                GL_FRAGMENT_SHADER };
    char *constants = constants_of(scene);
    struct shader_text texts[STAGE_COUNT];
    for (int i = 0; i < STAGE_COUNT; i++)
        texts[i] = (struct shader_text){ stages[i],
                                         code[i]             ? names[i]
                                         : i == STAGE_VERTEX ? "the default vertex shader"
                                                             : "the default fragment shader",
                                         code[i] ? code[i] : DEFAULTS[i],
                                         { constants, UNIFORMS, INTERFACES[i],
                                           i == STAGE_FRAGMENT ? SHADING : NULL } };
    GLuint program = program_build(texts, STAGE_COUNT);
    free(constants);
    return program;
}
