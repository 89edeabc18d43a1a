/* Reading a scene's JSON. Every refusal names the file and the path of keys. */
#pragma once

#include "base/common.h"

#include <jansson.h>

/* A value and the way to it. Its parent must outlast it. */
struct field {
    json_t *value; /* NULL where the key is absent or null */
    const char *file;
    const struct field *parent;
    const char *key; /* or NULL, and then: */
    size_t index;
};

struct field field_at(const struct field *object, const char *key);
struct field field_item(const struct field *array, size_t index);

/* "scene.json: objects[2].scale: cause" */
_Noreturn void field_fail(const struct field *field, const char *format, ...) PRINTF_LIKE(2);

/* Refuses what is not an object, or has a key outside the list, which ends with NULL. */
void field_check_keys(const struct field *object, const char *const *keys);

/* Each reads a key of an object, and gives or leaves the fallback if it is absent. */
bool field_flag(const struct field *object, const char *key, bool fallback);
double field_number(const struct field *object, const char *key, double low, double high,
                    double fallback);
int field_integer(const struct field *object, const char *key, int low, int high, int fallback);
int field_choice(const struct field *object, const char *key, const char *const *names,
                 int fallback);
const char *field_text(const struct field *object, const char *key); /* or NULL */
size_t field_length(const struct field *list);                       /* 0 if it is absent */

/* These return whether the key is there. Numbers may come flat or in rows. A colour is a grey, 3
 * numbers, 4 if `channels` is, or an sRGB name or "#rrggbb". */
bool field_numbers(const struct field *object, const char *key, double *values, size_t count);
bool field_color(const struct field *object, const char *key, float *color, int channels);

/* Refuses the key, if it is there, unless it `applies`: "applies only <cases>". */
void field_only_with(const struct field *object, const char *key, bool applies, const char *cases);

bool field_has(const struct field *object, const char *key);

/* As field_numbers, but one number may stand for them all. */
bool field_spread(const struct field *object, const char *key, double *values, size_t count);

/* These read the field itself, not a key of it. */
const char *field_string(const struct field *field);
int field_name_index(const struct field *field, const char *const *names);
void field_values(const struct field *field, double *values, size_t count);
void field_as_color(const struct field *field, float *color, int channels);

/* Until it is called with NULL, any failure is reported as this field's. For handing text from the
 * file to a parser that expects it from the command line. */
void field_blame(const struct field *field);
