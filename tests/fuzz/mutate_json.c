/* Changed bytes seldom get past jansson, so JSON is mostly changed a value at a time. */
#include "base/memory.h"
#include "base/random.h"

#include <jansson.h>

enum { REMEMBERED = 2048 };

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chose these
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
// NOLINTEND(readability-identifier-naming)

static uint64_t state;

/* Members of earlier inputs, each under the name of the object that held it. */
static json_t *members;

static size_t below(size_t count)
{
    state = random_key(state, 1);
    return state % count;
}

static const char *any_key(json_t *object)
{
    void *at = json_object_iter(object);
    for (size_t i = below(MAX(json_object_size(object), 1)); i > 0; i--)
        at = json_object_iter_next(object, at);
    return json_object_iter_key(at);
}

static json_t *change_text(const json_t *string)
{
    char text[256] = "";
    size_t length = MIN(json_string_length(string), sizeof text);
    memcpy(text, length ? json_string_value(string) : "", length);
    length = LLVMFuzzerMutate((uint8_t *)text, MAX(length, 1), sizeof text);
    json_t *changed = json_stringn(text, length);
    return changed ? changed : json_string("");
}

static json_t *replacement(json_t *old)
{
    static const double numbers[] = { 0,          1,          2,      3,       -1,    0.5,
                                      90,         180,        255,    65536,   1e-30, 1e-46,
                                      1e18,       1e30,       -1e30,  1e300,   1e-8,  1e9,
                                      2147483647, 4294967296, 1e-320, 16777217 };
    double number = numbers[below(COUNT(numbers))];
    if (json_is_string(old) && below(4))
        return change_text(old);
    if (json_is_number(old) ? below(8) : !below(4))
        return number >= 1 && number < 1e19 ? json_integer((json_int_t)number) : json_real(number);
    json_t *plain[] = { json_null(), json_true(), json_false() };
    size_t kind = below(6);
    return kind < 3    ? plain[kind]
           : kind == 3 ? json_array()
           : kind == 4 ? json_object()
                       : json_pack("[O]", old);
}

static void change(json_t *value, const char *name);

static void change_object(json_t *object, const char *name)
{
    const char *key = any_key(object);
    json_t *member = key ? json_object_get(object, key) : NULL;
    json_t *known = json_object_get(members, name);
    if (!known && json_object_size(members) < REMEMBERED)
        json_object_set_new(members, name, known = json_array());
    if (member && known) {
        if (json_array_size(known) == REMEMBERED)
            json_array_remove(known, below(REMEMBERED));
        json_array_append_new(known, json_pack("[so]", key, json_deep_copy(member)));
    }
    size_t action = below(10);
    json_t *other = json_array_get(known, below(MAX(json_array_size(known), 1)));
    if (other && (action < 2 || !member))
        json_object_set_new(object, json_string_value(json_array_get(other, 0)),
                            json_deep_copy(json_array_get(other, 1)));
    else if (member && action == 2)
        json_object_del(object, key);
    else if (action > 3 && (json_is_object(member) || json_is_array(member)))
        change(member, key);
    else if (member)
        json_object_set_new(object, key, replacement(member));
}

static void change(json_t *value, const char *name)
{
    size_t count = json_array_size(value), at = below(MAX(count, 1)), action = below(12);
    json_t *item = json_array_get(value, at);
    if (json_is_object(value))
        change_object(value, name);
    else if (!item)
        json_array_append_new(value, replacement(json_null()));
    else if (action == 0)
        json_array_remove(value, at);
    else if (action == 1)
        json_array_insert_new(value, below(count + 1), json_deep_copy(item));
    else if (action > 2 && (json_is_object(item) || json_is_array(item)))
        change(item, name);
    else
        json_array_set_new(value, at, replacement(item));
}

/* The JSON may follow a byte that picks a reader, and anything may follow it. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    state = seed;
    members = members ? members : json_object();
    size_t start = size && *data != '{' && *data != '[';
    json_error_t error;
    json_t *root =
        below(4) && size > start && data[start] && strchr("{[", data[start])
            ? json_loadb((char *)data + start, size - start, JSON_DISABLE_EOF_CHECK, &error)
            : NULL;
    if (!root)
        return LLVMFuzzerMutate(data, size, room);
    change(root, "");
    char *text = json_dumps(root, JSON_COMPACT);
    size_t length = text ? strlen(text) : room, rest = size - start - (size_t)error.position;
    if (start + length + rest < room) {
        memmove(data + start + length, data + size - rest, rest);
        memcpy(data + start, text, length); // NOLINT(*-not-null-terminated-result,*NonNull*)
        size = start + length + rest;
    }
    free(text);
    json_decref(root);
    return size;
}
