/* Shaders from users' files, and the values that users give them. */
#pragma once

#include "gl/context.h"

struct shader_text {
    GLenum stage;
    const char *name;       /* for messages */
    const char *code;       /* NULL for a stage that is left out */
    const char *prelude[4]; /* comes first, unless the code names its own #version */
};

/* The caller frees it. */
char *shader_read(const char *path);

/* Where the word first appears outside comments, or NULL. */
const char *shader_mentions(const char *code, const char *word);

/* A failure names the file and line of the first error. The program is left in use. */
GLuint program_build(const struct shader_text *shaders, int count);

/* For --set NAME=NUMBERS and --texture NAME=FILE. The text must outlast the programs. */
void program_add_value(const char *text);
void program_add_texture(const char *text);

/* Gives the program those. Unit 0 is left for the tool's own texture. Pictures have their first row
 * at v = 0, or with `upwards` at v = 1 and are then decoded to light. Ends the current frame. */
void program_apply_settings(GLuint program, bool upwards);

/* Sets a uniform of any numeric type, if the program uses it. Matrices are given by rows. */
void program_set(GLuint program, const char *name, const double *values, int count);

/* Finds any number that is declared with no value, and that neither we nor --set supply.
 * program_apply_settings warns of it. */
void program_note_unset(GLuint program, const struct shader_text *shaders, int count);
