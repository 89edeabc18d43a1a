/* Compiling and linking. */
#include "gl/program.h"

#include "base/fail.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/input.h"

#include <ctype.h>

enum { LOG_BYTES = 4096 };

char *shader_read(const char *path)
{
    struct input *in = input_open(path);
    input_expect_text(in, "a shader");
    size_t length = input_peek(in, SIZE_MAX);
    if (!length || memchr(input_bytes(in), 0, length))
        fail_at(in->name, 0, "this is not a shader: it is %s", length ? "not text" : "empty");
    char *code = xstrndup((const char *)input_bytes(in), length);
    input_close(in);
    return code;
}

static bool is_in_name(char c)
{
    return isalnum((uint8_t)c) || c == '_';
}

static const char *past_comment(const char *at)
{
    if (at[0] == '/' && at[1] == '/')
        return at + strcspn(at, "\n");
    const char *end = at[0] == '/' && at[1] == '*' ? strstr(at + 2, "*/") : NULL;
    return end ? end + 2 : at;
}

const char *shader_mentions(const char *code, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = code; *at; at = MAX(past_comment(at), at + 1))
        if (strncmp(at, word, length) == 0 && !is_in_name(at[length]) &&
            (at == code || !is_in_name(at[-1])))
            return at;
    return NULL;
}

/* The first line of a driver's log that is not a warning. */
static char *first_error(char *log)
{
    char *rest = log;
    for (char *line; (line = strsep(&rest, "\n"));)
        if (strcasestr(line, "error") && !strstr(line, ": warning"))
            return line;
    return log;
}

/* Mesa writes "0:12(5): error: ...", NVIDIA "0(12) : error C0000: ..." and AMD "ERROR: 0:12: ...".
 */
static _Noreturn void report(const char *name, char *log)
{
    const char *at = first_error(log);
    int64_t file, line = 0;
    at += strncasecmp(at, "error: ", 7) == 0 ? 7 : 0;
    const char *end = scan_integer(at, &file);
    if (end && (*end == ':' || *end == '(') && scan_integer(end + 1, &line) && strstr(end, ": "))
        at = strstr(end, ": ") + 2;
    fail_at(name, line, "%s", at + (strncmp(at, "error: ", 7) == 0 ? 7 : 0));
}

static GLuint compile(const struct shader_text *text)
{
    const char *parts[COUNT(text->prelude) + 4], *rest = text->code;
    char *head = NULL, numbering[32];
    int count = 0;
    if (!shader_mentions(text->code, "#version")) {
        /* Extensions must come before any declaration. */
        for (const char *found; (found = shader_mentions(rest, "#extension"));)
            rest = found + strcspn(found, "\n");
        int line = 1;
        for (const char *at = text->code; at < rest; at++)
            line += *at == '\n';
        head = xprintf("#version 450\n#line 1\n%.*s\n", (int)(rest - text->code), text->code);
        snprintf(numbering, sizeof numbering, "#line %d\n", line);
        parts[count++] = head;
        for (int i = 0; i < COUNT(text->prelude) && text->prelude[i]; i++)
            parts[count++] = text->prelude[i];
        parts[count++] = numbering;
    }
    parts[count++] = rest;
    GLuint shader = glCreateShader(text->stage);
    GLint compiled;
    glShaderSource(shader, count, parts, NULL);
    free(head);
    glCompileShader(shader);
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    if (!compiled) {
        char log[LOG_BYTES] = "";
        glGetShaderInfoLog(shader, sizeof log, NULL, log);
        report(text->name, log);
    }
    return shader;
}

GLuint program_build(const struct shader_text *shaders, int count)
{
    GLuint program = glCreateProgram();
    char names[LOG_BYTES] = "";
    for (int i = 0; i < count; i++) {
        if (!shaders[i].code)
            continue;
        GLuint shader = compile(&shaders[i]);
        glAttachShader(program, shader);
        glDeleteShader(shader);
        snprintf(strchr(names, 0), sizeof names - strlen(names), "%s%s", *names ? ", " : "",
                 shaders[i].name);
    }
    GLint linked;
    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (!linked) {
        char log[LOG_BYTES] = "";
        glGetProgramInfoLog(program, sizeof log, NULL, log);
        report(names, log);
    }
    glUseProgram(program);
    program_note_unset(program, shaders, count);
    return program;
}
