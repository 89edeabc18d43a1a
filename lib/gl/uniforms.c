/* Values and pictures for a program's uniforms. */
#include "base/fail.h"
#include "base/text.h"
#include "color/convert.h"
#include "gl/pixels.h"
#include "gl/program.h"
#include "stream/image_stream.h"

#include <math.h>

enum { MAX_SETTINGS = 64, MAX_VALUES = 1024, MAX_USER_TEXTURES = 15 };

static struct setting {
    char name[128];
    const char *text;
    bool is_texture;
    GLuint texture;
} settings[MAX_SETTINGS];
static int setting_count;
static char unset[1024]; /* a warning, held back until the settings are known to be good */

static const struct uniform_type {
    GLenum name;
    int count;
    bool is_whole, is_unsigned;
} types[] = {
    { GL_FLOAT, 1, 0, 0 },
    { GL_FLOAT_VEC2, 2, 0, 0 },
    { GL_FLOAT_VEC3, 3, 0, 0 },
    { GL_FLOAT_VEC4, 4, 0, 0 },
    { GL_INT, 1, 1, 0 },
    { GL_INT_VEC2, 2, 1, 0 },
    { GL_INT_VEC3, 3, 1, 0 },
    { GL_INT_VEC4, 4, 1, 0 },
    { GL_BOOL, 1, 1, 0 },
    { GL_UNSIGNED_INT, 1, 1, 1 },
    { GL_UNSIGNED_INT_VEC2, 2, 1, 1 },
    { GL_UNSIGNED_INT_VEC3, 3, 1, 1 },
    { GL_UNSIGNED_INT_VEC4, 4, 1, 1 },
    { GL_FLOAT_MAT2, 4, 0, 0 },
    { GL_FLOAT_MAT3, 9, 0, 0 },
    { GL_FLOAT_MAT4, 16, 0, 0 },
};

struct uniform {
    GLint location, type_name, length; /* the location is negative if there is none */
    const struct uniform_type *type;   /* NULL if it is not numeric */
};

static struct uniform find_uniform(GLuint program, const char *name)
{
    GLuint index = glGetProgramResourceIndex(program, GL_UNIFORM, name);
    GLint facts[3] = { -1 };
    if (index != GL_INVALID_INDEX)
        glGetProgramResourceiv(program, GL_UNIFORM, index, 3,
                               (GLenum[]){ GL_LOCATION, GL_TYPE, GL_ARRAY_SIZE }, 3, NULL, facts);
    struct uniform uniform = { facts[0], facts[1], facts[2], NULL };
    for (int i = 0; i < COUNT(types); i++)
        uniform.type = (GLint)types[i].name == uniform.type_name ? &types[i] : uniform.type;
    return uniform;
}

static void store(const struct uniform *uniform, const double *values, int count)
{
    const struct uniform_type *type = uniform->type;
    GLfloat reals[MAX_VALUES];
    GLuint wholes[MAX_VALUES];
    for (int i = 0; i < count; i++) {
        reals[i] = (float)values[i];
        wholes[i] = type->is_whole ? (GLuint)(int64_t)CLAMP(values[i], INT32_MIN, UINT32_MAX) : 0;
    }
    int at = uniform->location, length = MIN(count / type->count, uniform->length),
        width = type->count;
    if (type->name >= GL_FLOAT_MAT2 && type->name <= GL_FLOAT_MAT4)
        (width == 4   ? glUniformMatrix2fv
         : width == 9 ? glUniformMatrix3fv
                      : glUniformMatrix4fv)(at, length, true, reals);
    else if (type->is_unsigned)
        (PFNGLUNIFORM1UIVPROC[]){ glUniform1uiv, glUniform2uiv, glUniform3uiv,
                                  glUniform4uiv }[width - 1](at, length, wholes);
    else if (type->is_whole)
        (PFNGLUNIFORM1IVPROC[]){ glUniform1iv, glUniform2iv, glUniform3iv,
                                 glUniform4iv }[width - 1](at, length, (GLint *)wholes);
    else
        (PFNGLUNIFORM1FVPROC[]){ glUniform1fv, glUniform2fv, glUniform3fv,
                                 glUniform4fv }[width - 1](at, length, reals);
}

void program_set(GLuint program, const char *name, const double *values, int count)
{
    struct uniform uniform = find_uniform(program, name);
    if (uniform.location < 0)
        return;
    if (!uniform.type || uniform.type->count != count)
        fail("the shader's uniform '%s' must hold %d number%s, as the manual has it", name, count,
             count > 1 ? "s" : "");
    store(&uniform, values, count);
}

static void add_setting(const char *text, bool is_texture)
{
    size_t length = strcspn(text, "=");
    if (!length || length >= sizeof settings->name || !text[length] || !text[length + 1])
        fail_usage("--%s, not '%s'",
                   is_texture ? "texture takes NAME=FILE" : "set takes NAME=NUMBERS", text);
    if (setting_count == MAX_SETTINGS)
        fail_usage("--set and --texture may be given %d times in all", MAX_SETTINGS);
    settings[setting_count] =
        (struct setting){ .text = text + length + 1, .is_texture = is_texture };
    memcpy(settings[setting_count++].name, text, length);
}

void program_add_value(const char *text)
{
    add_setting(text, false);
}

void program_add_texture(const char *text)
{
    add_setting(text, true);
}

static void apply_value(const struct setting *setting, const struct uniform *uniform)
{
    if (!uniform->type)
        fail_usage(
            "--set %s: that uniform does not hold floats or integers; a sampler takes --texture",
            setting->name);
    double values[MAX_VALUES];
    int count = 0, wanted = uniform->type->count * uniform->length;
    const char *at = setting->text;
    bool fits = true;
    for (; at && count < MAX_VALUES && (!count || *at == ','); count++) {
        at = scan_level(skip_blanks(at + (count > 0)), &values[count]);
        fits &= at && (!uniform->type->is_whole || values[count] == floor(values[count]));
    }
    /* A driver may drop the unused end of an array. */
    if (!fits || !at || *at || count < wanted || count % uniform->type->count ||
        (count > wanted && uniform->length == 1))
        fail_usage("--set %s takes %d %snumber%s, not '%s'", setting->name, wanted,
                   uniform->type->is_whole ? "whole " : "", wanted > 1 ? "s between commas" : "",
                   setting->text);
    store(uniform, values, count);
}

static GLuint load_texture(const char *path, bool upwards)
{
    struct image_stream stream = stream_begin(&path, 1);
    struct source *picture = stream_next(&stream);
    struct image image =
        source_to_image(to_gl_layout(upwards ? convert_to_light(picture) : picture));
    GLuint texture = gl_texture_for(&image.info, true);
    struct gl_layout layout = gl_layout_of(&image.info);
    for (int y = 0; y < image.info.height; y++)
        glTextureSubImage2D(texture, 0, 0, upwards ? image.info.height - 1 - y : y,
                            image.info.width, 1, layout.format, layout.type, image_row(&image, y));
    glGenerateTextureMipmap(texture);
    glTextureParameteri(texture, GL_TEXTURE_WRAP_S, GL_REPEAT);
    glTextureParameteri(texture, GL_TEXTURE_WRAP_T, GL_REPEAT);
    image_free(&image);
    frame_end();
    stream_close(&stream);
    return texture;
}

void program_apply_settings(GLuint program, bool upwards)
{
    int unit = 0;
    for (struct setting *setting = settings; setting < settings + setting_count; setting++) {
        struct uniform uniform = find_uniform(program, setting->name);
        if (uniform.location < 0)
            fail_usage("--%s %s: the shaders use no uniform of that name",
                       setting->is_texture ? "texture" : "set", setting->name);
        if (!setting->is_texture) {
            apply_value(setting, &uniform);
            continue;
        }
        if (uniform.type_name != GL_SAMPLER_2D || ++unit > MAX_USER_TEXTURES)
            fail_usage("--texture %s: it must be a sampler2D, and one of at most %d", setting->name,
                       MAX_USER_TEXTURES);
        if (!setting->texture)
            setting->texture = load_texture(setting->text, upwards);
        glBindTextureUnit(unit, setting->texture);
        glUniform1i(uniform.location, unit);
    }
    gl_check("loading textures");
    if (*unset)
        WARN_ONCE("%s", unset);
}

static bool is_supplied(const char *name, const struct shader_text *shaders, int count)
{
    bool supplied = false;
    for (int i = 0; i < setting_count; i++)
        supplied |= strcmp(settings[i].name, name) == 0;
    for (const struct shader_text *text = shaders; text < shaders + count; text++)
        for (int i = 0; i < COUNT(text->prelude) && text->prelude[i]; i++)
            supplied |= shader_mentions(text->prelude[i], name) != NULL;
    return supplied;
}

void program_note_unset(GLuint program, const struct shader_text *shaders, int count)
{
    GLint active = 0;
    glGetProgramiv(program, GL_ACTIVE_UNIFORMS, &active);
    for (int index = 0; index < active; index++) {
        char name[sizeof settings->name];
        glGetActiveUniformName(program, index, sizeof name, NULL, name);
        if (!find_uniform(program, name).type || is_supplied(name, shaders, count))
            continue;
        for (int i = 0; i < count; i++) {
            const char *first = shaders[i].code ? shader_mentions(shaders[i].code, name) : NULL;
            if (first && *skip_blanks(first + strlen(name)) == ';')
                snprintf(unset, sizeof unset,
                         "%s: the uniform %s has no value, so it is 0; use --set %s=NUMBERS",
                         shaders[i].name, name, name);
        }
    }
}
