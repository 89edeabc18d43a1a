#include "scene/fields.h"

#include "base/fail.h"
#include "base/memory.h"
#include "base/message.h"
#include "base/text.h"
#include "color/names.h"
#include "color/srgb.h"
#include "io/json.h"

#include <math.h>

static const double LARGEST = 1e30; /* so that sums stay finite in floats */

static struct field child(const struct field *parent, json_t *value, const char *key, size_t index)
{
    return (struct field){ json_is_null(value) ? NULL : value, parent->file, parent, key, index };
}

struct field field_at(const struct field *object, const char *key)
{
    return child(object, json_object_get(object->value, key), key, 0);
}

struct field field_item(const struct field *array, size_t index)
{
    return child(array, json_array_get(array->value, index), NULL, index);
}

static void append_path(char *text, size_t room, const struct field *field)
{
    if (!field->parent)
        return;
    append_path(text, room, field->parent);
    size_t used = strlen(text);
    if (field->key)
        snprintf(text + used, room - used, "%s%s", used ? "." : "", field->key);
    else
        snprintf(text + used, room - used, "[%zu]", field->index);
}

void field_fail(const struct field *field, const char *format, ...)
{
    char path[2048] = "";
    FORMAT_INTO(cause, format);
    append_path(path, sizeof path, field);
    fail_at(field->file, 0, "%s%s%s", path, *path ? ": " : "", cause);
}

static const struct field *blamed;

static void fail_as_blamed(enum status status, const char *message)
{
    (void)status;
    fail_intercept(NULL);
    field_fail(blamed, "%s", message);
}

void field_blame(const struct field *field)
{
    blamed = field;
    fail_intercept(field ? fail_as_blamed : NULL);
}

static bool is_listed(const char *const *keys, const char *key)
{
    while (*keys && strcmp(*keys, key) != 0)
        keys++;
    return *keys != NULL;
}

void field_check_keys(const struct field *object, const char *const *keys)
{
    if (!json_is_object(object->value))
        field_fail(object, "must be an object, in { }");
    for (void *at = json_object_iter(object->value); at;
         at = json_object_iter_next(object->value, at)) {
        const char *key = json_object_iter_key(at);
        if (!is_listed(keys, key) && strcmp(key, "comment") != 0)
            field_fail(object, "unknown key \"%s\"%s", key, suggest_name(keys, key));
    }
}

bool field_has(const struct field *object, const char *key)
{
    return field_at(object, key).value != NULL;
}

bool field_flag(const struct field *object, const char *key, bool fallback)
{
    struct field field = field_at(object, key);
    if (field.value && !json_is_boolean(field.value))
        field_fail(&field, "must be true or false");
    return field.value ? json_is_true(field.value) : fallback;
}

double field_number(const struct field *object, const char *key, double low, double high,
                    double fallback)
{
    struct field field = field_at(object, key);
    if (!field.value)
        return fallback;
    double number = json_number_value(field.value);
    if (json_is_number(field.value) && number >= fmax(low, -LARGEST) &&
        number <= fmin(high, LARGEST))
        return number;
    if (isinf(low) || (isinf(high) && number > LARGEST))
        field_fail(&field, "must be a number, at most %g in size", LARGEST);
    if (isinf(high))
        field_fail(&field, "must be a number of at least %g", low);
    field_fail(&field, "must be a number from %g to %g", low, high);
}

int field_integer(const struct field *object, const char *key, int low, int high, int fallback)
{
    struct field field = field_at(object, key);
    if (!field.value)
        return fallback;
    double number = json_number_value(field.value);
    if (!json_is_number(field.value) || number != floor(number) || number < low || number > high)
        field_fail(&field, "must be a whole number from %d to %d", low, high);
    return (int)number;
}

const char *field_string(const struct field *field)
{
    if (field->value && !json_is_string(field->value))
        field_fail(field, "must be text, in quotes");
    return json_string_value(field->value);
}

const char *field_text(const struct field *object, const char *key)
{
    struct field field = field_at(object, key);
    return field_string(&field);
}

int field_name_index(const struct field *field, const char *const *names)
{
    const char *text = json_string_value(field->value);
    int index = text ? name_index(names, text) : -1;
    if (index >= 0)
        return index;
    char list[1024] = "";
    for (int i = 0; names[i]; i++)
        snprintf(strchr(list, 0), sizeof list - strlen(list), "%s%s", i ? ", " : "", names[i]);
    field_fail(field, "must be one of %s%s", list, text ? suggest_name(names, text) : "");
}

int field_choice(const struct field *object, const char *key, const char *const *names,
                 int fallback)
{
    struct field field = field_at(object, key);
    return field.value ? field_name_index(&field, names) : fallback;
}

size_t field_length(const struct field *list)
{
    if (list->value && !json_is_array(list->value))
        field_fail(list, "must be a list, in [ ]");
    return json_array_size(list->value);
}

void field_values(const struct field *field, double *values, size_t count)
{
    if (!json_get_numbers(field->value, values, count))
        field_fail(field, "must be a list of %zu numbers", count);
    for (size_t i = 0; i < count; i++)
        if (fabs(values[i]) > LARGEST)
            field_fail(field, "its numbers must be at most %g in size", LARGEST);
}

bool field_numbers(const struct field *object, const char *key, double *values, size_t count)
{
    struct field field = field_at(object, key);
    if (field.value)
        field_values(&field, values, count);
    return field.value != NULL;
}

bool field_spread(const struct field *object, const char *key, double *values, size_t count)
{
    const json_t *value = field_at(object, key).value;
    if (count > 1 && !json_is_number(value))
        return field_numbers(object, key, values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = field_number(object, key, -INFINITY, INFINITY, values[i]);
    return field_has(object, key);
}

void field_as_color(const struct field *field, float *color, int channels)
{
    double rgba[4] = { 0, 0, 0, 1 };
    const char *name = json_string_value(field->value);
    bool valid = true;
    if (json_is_number(field->value))
        rgba[0] = rgba[1] = rgba[2] = json_number_value(field->value);
    else if (name)
        valid = parse_color(name, rgba);
    else
        valid = json_get_numbers(field->value, rgba, 3) ||
                json_get_numbers(field->value, rgba, (size_t)channels);
    for (int c = 0; c < channels; c++) {
        valid &= rgba[c] >= 0 && rgba[c] <= (c < 3 ? LARGEST : 1);
        color[c] = name && c < 3 ? srgb_decode((float)rgba[c]) : (float)rgba[c];
    }
    if (!valid)
        field_fail(field,
                   "must be a colour: a grey, [r, g, b%s] with none below 0, a name or \"#rrggbb\"",
                   channels == 4 ? ", a" : "");
}

bool field_color(const struct field *object, const char *key, float *color, int channels)
{
    struct field field = field_at(object, key);
    if (field.value)
        field_as_color(&field, color, channels);
    return field.value != NULL;
}

void field_only_with(const struct field *object, const char *key, bool applies, const char *cases)
{
    if (applies)
        return;
    struct field field = field_at(object, key);
    if (field.value)
        field_fail(&field, "applies only %s", cases);
}
