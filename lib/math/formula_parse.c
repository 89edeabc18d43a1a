/* Recursive descent, with a function for each level of precedence, loosest last. */
#include "base/fail.h"
#include "base/message.h"
#include "base/text.h"
#include "math/formula_graph.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

enum { MAX_DEPTH = 256, MANY = -1 };

/* A function is an operation, or else a formula in its arguments p, q and r. */
static const struct function {
    const char *name;
    int arguments; /* MANY folds two or more from the left */
    enum operation operation;
    const char *definition;
} functions[] = {
#define BUILT_IN(name, arguments)         \
    {                                     \
#name, arguments, OP_##name, NULL \
    }
#define DEFINED(name, arguments, definition)      \
    {                                             \
#name, arguments, OP_CONSTANT, definition \
    }
    BUILT_IN(abs, 1),
    BUILT_IN(sqrt, 1),
    BUILT_IN(exp, 1),
    BUILT_IN(log, 1),
    BUILT_IN(log2, 1),
    BUILT_IN(pow, 2),
    BUILT_IN(mod, 2),
    BUILT_IN(sin, 1),
    BUILT_IN(cos, 1),
    BUILT_IN(atan2, 2),
    BUILT_IN(floor, 1),
    BUILT_IN(round, 1),
    BUILT_IN(known, 1),
    BUILT_IN(min, MANY),
    BUILT_IN(max, MANY),
    DEFINED(if, 3, "p ? q : r"),
    DEFINED(isnan, 1, "!known(p)"),
    DEFINED(ln, 1, "log(p)"),
    DEFINED(log10, 1, "log(p) / log(10)"),
    DEFINED(hypot, MANY, "sqrt(p * p + q * q)"),
    DEFINED(tan, 1, "sin(p) / cos(p)"),
    DEFINED(asin, 1, "atan2(p, sqrt((1 - p) * (1 + p)))"),
    DEFINED(acos, 1, "atan2(sqrt((1 - p) * (1 + p)), p)"),
    DEFINED(atan, 1, "atan2(p, 1)"),
    DEFINED(sinh, 1, "(exp(p) - exp(-p)) * 0.5"),
    DEFINED(cosh, 1, "(exp(p) + exp(-p)) * 0.5"),
    DEFINED(tanh, 1, "1 - 2 / (exp(2 * p) + 1)"),
    DEFINED(degrees, 1, "p * (180 / pi)"),
    DEFINED(radians, 1, "p * (pi / 180)"),
    DEFINED(ceil, 1, "-floor(-p)"),
    DEFINED(trunc, 1, "p < 0 ? ceil(p) : floor(p)"),
    DEFINED(fract, 1, "p - floor(p)"),
    DEFINED(sign, 1, "(p > 0) - (p < 0)"),
    DEFINED(clamp, 3, "min(max(p, q), r)"),
    DEFINED(mix, 3, "p * (1 - r) + q * r"),
    DEFINED(smoothstep, 3, "t = clamp((r - p) / (q - p), 0, 1); t * t * (3 - 2 * t)"),
};

struct definition {
    const char *name;
    size_t length;
    int node;
};

struct parser {
    struct formula *formula;
    const char *at; /* never at white space */
    int depth;
    LIST(struct definition) definitions;
};

void formula_fail(const struct formula *formula, const char *at, const char *format, ...)
{
    FORMAT_INTO(cause, format);
    if (!*at)
        fail_usage("formula, at its end: %s", cause);
    fail_usage("formula, character %td, at '%.*s': %s", at - formula->text + 1, quotable_length(at),
               at, cause);
}

static void move_to(struct parser *parser, const char *at)
{
    while (is_space(*at))
        at++;
    parser->at = at;
}

static size_t word_length(const char *at)
{
    size_t length = 0;
    while (isalnum((uint8_t)at[length]) || at[length] == '_')
        length++;
    return length;
}

static bool accept(struct parser *parser, const char *token)
{
    size_t length = strlen(token);
    if (strncmp(parser->at, token, length) != 0 ||
        (word_length(token) && word_length(parser->at) != length))
        return false;
    move_to(parser, parser->at + length);
    return true;
}

/* Fails where an operator or `wanted` should have been. */
static _Noreturn void refuse_token(const struct parser *parser, const char *wanted)
{
    char found = *parser->at;
    const char *hint = found == '='                              ? "; to compare, write =="
                       : found == '&' || found == '|'            ? "; logic is && and ||"
                       : found == '(' || word_length(parser->at) ? "; to multiply, write *"
                                                                 : "";
    formula_fail(parser->formula, parser->at, "expected %s%s", wanted, hint);
}

#define APPLY(parser, name, ...) \
    formula_operation((parser)->formula, OP_##name, (int[3]){ __VA_ARGS__ })

static int parse_choice(struct parser *parser);
static void parse_definitions(struct parser *parser);

static int apply_function(struct parser *parser, const struct function *function, const int *nodes)
{
    if (!function->definition)
        return formula_operation(parser->formula, function->operation, nodes);
    struct parser inner = { .formula = parser->formula, .at = function->definition };
    for (int i = 0; i < 3; i++)
        *LIST_ADD(inner.definitions) = (struct definition){ &"pqr"[i], 1, nodes[i] };
    parse_definitions(&inner);
    int node = parse_choice(&inner);
    free(inner.definitions.items);
    return node;
}

static const struct function *find_function(const struct parser *parser, const char *at)
{
    const char *names[COUNT(functions) + 1] = { 0 };
    for (int i = 0; i < COUNT(functions); i++)
        names[i] = functions[i].name;
    char name[32];
    snprintf(name, sizeof name, "%.*s", (int)word_length(at), at);
    int index = name_index(names, name);
    if (index < 0)
        formula_fail(parser->formula, at, "there is no function '%s'%s", name,
                     at[1] == '(' ? "; to multiply, write *" : suggest_name(names, name));
    return &functions[index];
}

static int parse_call(struct parser *parser, const char *name)
{
    const struct function *function = find_function(parser, name);
    int nodes[3] = { 0 }, count = 0, wanted = function->arguments;
    do {
        nodes[MIN(count, wanted == MANY ? 1 : 2)] = parse_choice(parser);
        if (++count > 1 && wanted == MANY)
            nodes[0] = apply_function(parser, function, nodes);
    } while (accept(parser, ","));
    if (!accept(parser, ")"))
        refuse_token(parser, "',' or ')'");
    if (wanted == MANY ? count < 2 : count != wanted)
        formula_fail(parser->formula, name, "%s takes %d%s, not %d", function->name,
                     wanted == MANY ? 2 : wanted,
                     wanted == MANY ? " or more arguments"
                     : wanted > 1   ? " arguments"
                                    : " argument",
                     count);
    return wanted == MANY ? nodes[0] : apply_function(parser, function, nodes);
}

static int parse_name(struct parser *parser)
{
    const char *name = parser->at;
    size_t length = word_length(name);
    move_to(parser, name + length);
    if (accept(parser, "("))
        return parse_call(parser, name);
    for (size_t i = parser->definitions.count; i-- > 0;) {
        const struct definition *definition = &parser->definitions.items[i];
        if (definition->length == length && memcmp(definition->name, name, length) == 0)
            return definition->node;
    }
    if (name[length] == '.' || name[length] == '[') {
        bool bracket = name[length] == '[';
        length += 1 + word_length(name + length + 1);
        if (bracket && name[length++] != ']')
            formula_fail(parser->formula, name + length - 1, "expected a number and ']'");
        move_to(parser, name + length);
    }
    return formula_variable(parser->formula, name, length);
}

static int parse_number(struct parser *parser)
{
    double value;
    const char *end = scan_real(parser->at, &value);
    if (!end || value > FLT_MAX)
        formula_fail(parser->formula, parser->at, "this is not a number that a float can hold");
    move_to(parser, end);
    if (*end == '%') {
        move_to(parser, end + 1);
        const char *next = parser->at;
        bool is_logic = accept(parser, "and") || accept(parser, "or");
        bool is_remainder = !is_logic && (word_length(next) || *next == '(' || *next == '.');
        parser->at = is_remainder ? end : next;
        value /= is_remainder ? 1 : 100;
    }
    return formula_constant(parser->formula, (float)value);
}

static int parse_value(struct parser *parser)
{
    if (is_digit(*parser->at) || *parser->at == '.')
        return parse_number(parser);
    if (accept(parser, "pi"))
        return formula_constant(parser->formula, (float)M_PI);
    if (accept(parser, "nan") || accept(parser, "unknown"))
        return formula_constant(parser->formula, NAN);
    if (word_length(parser->at))
        return parse_name(parser);
    if (!accept(parser, "("))
        formula_fail(parser->formula, parser->at, "expected a number, a name or '('");
    int node = parse_choice(parser);
    if (!accept(parser, ")"))
        refuse_token(parser, "')'");
    return node;
}

static int parse_nested(struct parser *parser, int (*parse)(struct parser *parser))
{
    if (++parser->depth > MAX_DEPTH)
        formula_fail(parser->formula, parser->at, "nesting is past the limit of %d", MAX_DEPTH);
    int node = parse(parser);
    parser->depth--;
    return node;
}

/* As in mathematics, -a^2 is -(a^2) and a^b^c is a^(b^c). */
static int parse_factor(struct parser *parser)
{
    if (accept(parser, "+"))
        return parse_nested(parser, parse_factor);
    if (accept(parser, "!"))
        return APPLY(parser, deny, parse_nested(parser, parse_factor));
    if (accept(parser, "-")) {
        int zero = formula_constant(parser->formula, 0);
        return APPLY(parser, subtract, zero, parse_nested(parser, parse_factor));
    }
    int base = parse_nested(parser, parse_value);
    if (accept(parser, "^") || accept(parser, "**"))
        return APPLY(parser, pow, base, parse_nested(parser, parse_factor));
    return base;
}

static int parse_product(struct parser *parser)
{
    for (int node = parse_factor(parser);;) {
        if (accept(parser, "*"))
            node = APPLY(parser, multiply, node, parse_factor(parser));
        else if (accept(parser, "/"))
            node = APPLY(parser, divide, node, parse_factor(parser));
        else if (accept(parser, "%"))
            node = APPLY(parser, mod, node, parse_factor(parser));
        else
            return node;
    }
}

static int parse_sum(struct parser *parser)
{
    for (int node = parse_product(parser);;) {
        if (accept(parser, "+"))
            node = APPLY(parser, add, node, parse_product(parser));
        else if (accept(parser, "-"))
            node = APPLY(parser, subtract, node, parse_product(parser));
        else
            return node;
    }
}

/* p < q < r is p < q && q < r. */
static int parse_comparison(struct parser *parser)
{
    static const struct comparison {
        const char *token;
        enum operation operation;
        bool swapped, denied;
    } comparisons[] = { { "<=", OP_less, true, true },    { ">=", OP_less, false, true },
                        { "<", OP_less, false, false },   { ">", OP_less, true, false },
                        { "==", OP_equal, false, false }, { "!=", OP_equal, false, true } };
    int left = parse_sum(parser), all = -1;
    for (;;) {
        const struct comparison *found = NULL;
        for (int i = 0; i < COUNT(comparisons) && !found; i++)
            found = accept(parser, comparisons[i].token) ? &comparisons[i] : NULL;
        if (!found)
            return all < 0 ? left : all;
        int right = parse_sum(parser), sides[] = { left, right, left };
        int node = formula_operation(parser->formula, found->operation, sides + found->swapped);
        node = found->denied ? APPLY(parser, deny, node) : node;
        all = all < 0 ? node : APPLY(parser, both, all, node);
        left = right;
    }
}

static int parse_denial(struct parser *parser)
{
    if (accept(parser, "not"))
        return APPLY(parser, deny, parse_nested(parser, parse_denial));
    return parse_comparison(parser);
}

static int parse_all(struct parser *parser)
{
    int node = parse_denial(parser);
    while (accept(parser, "&&") || accept(parser, "and"))
        node = APPLY(parser, both, node, parse_denial(parser));
    return node;
}

static int parse_any(struct parser *parser)
{
    int node = parse_all(parser);
    while (accept(parser, "||") || accept(parser, "or")) {
        int not_first = APPLY(parser, deny, node);
        int not_second = APPLY(parser, deny, parse_all(parser));
        node = APPLY(parser, deny, APPLY(parser, both, not_first, not_second));
    }
    return node;
}

static int parse_choice(struct parser *parser)
{
    int condition = parse_any(parser);
    if (!accept(parser, "?"))
        return condition;
    int yes = parse_nested(parser, parse_choice);
    if (!accept(parser, ":"))
        refuse_token(parser, "':'");
    return APPLY(parser, choose, condition, yes, parse_nested(parser, parse_choice));
}

static void parse_definitions(struct parser *parser)
{
    for (;;) {
        struct definition definition = { parser->at, word_length(parser->at), 0 };
        move_to(parser, parser->at + definition.length);
        const char *sign = parser->at;
        if (!definition.length || is_digit(*definition.name) || accept(parser, "==") ||
            !accept(parser, "=")) {
            parser->at = definition.name;
            return;
        }
        definition.node = parse_choice(parser);
        if (!*parser->at)
            formula_fail(parser->formula, sign,
                         "a definition needs ';' and a result after it; to compare, write ==");
        if (!accept(parser, ";"))
            refuse_token(parser, "';'");
        *LIST_ADD(parser->definitions) = definition;
    }
}

struct formula *formula_parse(const char *text)
{
    struct parser parser = { .formula = xcalloc(1, sizeof(struct formula)) };
    parser.formula->text = text;
    move_to(&parser, text);
    parse_definitions(&parser);
    do {
        int node = parse_choice(&parser);
        *LIST_ADD(parser.formula->results) = node;
    } while (accept(&parser, ","));
    accept(&parser, ";");
    if (*parser.at)
        refuse_token(&parser, "an operator");
    free(parser.definitions.items);
    formula_assign_blocks(parser.formula);
    return parser.formula;
}
