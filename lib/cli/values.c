#include "cli/values.h"

#include "base/text.h"
#include "cli/lists.h"
#include "color/names.h"

static bool in_range(const struct cli_value *value, double number)
{
    return number >= value->low && number <= value->high;
}

char *value_choices(const struct cli_value *value, const char *separator)
{
    char *list = xprintf("%s", value->choices[0]);
    for (int i = 1; value->choices[i]; i++) {
        char *longer = xprintf("%s%s%s", list, separator, value->choices[i]);
        free(list);
        list = longer;
    }
    return list;
}

/* What an option takes, as a phrase. */
static char *expectation(const struct cli_value *value)
{
    const char *noun = value->type == CLI_TYPE_INTEGER ? "a whole number"
                       : value->type == CLI_TYPE_LEVEL ? "a level (0.1, 10% or 25/255)"
                                                       : "a number";
    switch (value->type) {
    case CLI_TYPE_CHOICE:
        return value_choices(value, ", ");
    case CLI_TYPE_SIZE:
        return xprintf("WxH%s, from 1 to %.0f a side", value->low ? "" : ", Wx or xH", value->high);
    case CLI_TYPE_REGION:
        return xprintf("WxH+X+Y");
    case CLI_TYPE_VECTOR:
        return xprintf("%.0f numbers between commas", value->high);
    case CLI_TYPE_COLOR:
        return xprintf("a colour: a name, #rrggbb, a grey level, R,G,B or R,G,B,A");
    default:
        if (isinf(value->low))
            return xprintf("%s", noun);
        if (isinf(value->high))
            return xprintf("%s of at least %.10g", noun, value->low);
        return xprintf("%s from %.10g to %.10g", noun, value->low, value->high);
    }
}

static const char *scan_side(const char *text, int *side, const struct cli_value *value)
{
    int64_t number = 0;
    const char *end = is_digit(*text) ? scan_integer(text, &number) : text;
    *side = (int)number;
    bool left_out = end == text && value->low == 0;
    return left_out || (number >= 1 && (double)number <= value->high) ? end : NULL;
}

static const char *scan_size(const char *text, int *width, int *height,
                             const struct cli_value *value)
{
    if (!(text = scan_side(text, width, value)) || (*text != 'x' && *text != 'X'))
        return NULL;
    text = scan_side(text + 1, height, value);
    return text && (*width || *height) ? text : NULL;
}

static const char *scan_offset(const char *text, int *offset)
{
    int64_t number;
    if (!text || (*text != '+' && *text != '-'))
        return NULL;
    text = scan_integer(text + (text[0] == '+' && text[1] == '-'), &number);
    *offset = (int)number;
    return llabs(number) <= MAX_SIDE ? text : NULL;
}

static const char *scan_region(const char *text, struct region *region)
{
    text = scan_size(text, &region->width, &region->height,
                     &(struct cli_value){ .low = 1, .high = MAX_SIDE });
    region->x = region->y = 0;
    return text && *text ? scan_offset(scan_offset(text, &region->x), &region->y) : text;
}

/* The end of what was understood, or NULL. */
static const char *scan_value(const struct cli_value *value, const char *text)
{
    int64_t whole;
    const char *end = strchr(text, 0);
    struct size *size = value->target;
    switch (value->type) {
    case CLI_TYPE_INTEGER:
        end = scan_integer(text, &whole);
        *(int *)value->target = (int)whole;
        return in_range(value, (double)whole) ? end : NULL;
    case CLI_TYPE_REAL:
    case CLI_TYPE_LEVEL:
        end = scan_level(text, value->target);
        return in_range(value, *(double *)value->target) ? end : NULL;
    case CLI_TYPE_CHOICE:
        return (*(int *)value->target = name_index(value->choices, text)) >= 0 ? end : NULL;
    case CLI_TYPE_SIZE:
        return scan_size(text, &size->width, &size->height, value);
    case CLI_TYPE_REGION:
        return scan_region(text, value->target);
    case CLI_TYPE_VECTOR:
        return scan_numbers(text, value->target, (int)value->high) == value->high ? end : NULL;
    case CLI_TYPE_COLOR:
        return parse_color(text, value->target) ? end : NULL;
    case CLI_TYPE_CALL:
        value->call(text);
        return end;
    default:
        *(const char **)value->target = text;
        return end;
    }
}

void value_parse(const struct cli_option *option, const char *text)
{
    const struct cli_value *value = &option->value;
    if (value->type == CLI_TYPE_FLAG) {
        *(bool *)value->target = true;
        return;
    }
    if (!option->argument) {
        value->call(NULL);
        return;
    }
    const char *end = scan_value(value, text);
    if (!end || *end)
        fail_usage("--%s takes %s, not '%s'%s", option->name, expectation(value), text,
                   value->choices ? suggest_name(value->choices, text) : "");
}

static char *join_numbers(const double *numbers, int count)
{
    char text[256] = "";
    for (int i = 0; i < count; i++)
        snprintf(strchr(text, 0), sizeof text - strlen(text), "%s%g", i ? "," : "", numbers[i]);
    return isnan(numbers[0]) ? NULL : xprintf("%s", text);
}

static char *default_text(const struct cli_value *value)
{
    const int *whole = value->target;
    const double *real = value->target;
    const struct size *size = value->target;
    const char *const *text = value->target;
    switch (value->type) {
    case CLI_TYPE_INTEGER:
        return in_range(value, *whole) ? xprintf("%d", *whole) : NULL;
    case CLI_TYPE_REAL:
    case CLI_TYPE_LEVEL:
        return in_range(value, *real) ? xprintf("%g", *real) : NULL;
    case CLI_TYPE_CHOICE:
        return value->choices && *whole >= 0 ? xprintf("%s", value->choices[*whole]) : NULL;
    case CLI_TYPE_SIZE:
        return size->width ? xprintf("%dx%d", size->width, size->height) : NULL;
    case CLI_TYPE_VECTOR:
        return join_numbers(real, (int)value->high);
    case CLI_TYPE_COLOR:
        return join_numbers(real, real[3] == 1 ? 3 : 4);
    case CLI_TYPE_TEXT:
    case CLI_TYPE_FILE:
        return *text ? xprintf("%s", *text) : NULL;
    default:
        return NULL;
    }
}

char *value_describe(const struct cli_option *option)
{
    char *choices = option->value.choices ? value_choices(&option->value, ", ") : NULL;
    char *initial = default_text(&option->value);
    char *text = xprintf("%s%s%s%s%s%s", option->help, choices ? ": " : "", choices ? choices : "",
                         initial ? " (default " : "", initial ? initial : "", initial ? ")" : "");
    free(choices);
    free(initial);
    return text;
}
