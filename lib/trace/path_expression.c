/* Glushkov's construction gives a state for each letter in the text, and sets of those states,
 * as bits, become the automaton's. */
#include "trace/path_expression.h"

#include "base/fail.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum { MAX_LETTERS = 64, MAX_NESTING = 64 };
enum { LETTER_L = 2, LETTER_E, LETTER_COUNT };
static const char letters[] = "DSLE";

struct parser {
    const char *text, *at;
    int count, nesting;
    uint64_t matching[LETTER_COUNT]; /* the places that take each letter */
    uint64_t before[MAX_LETTERS];    /* the places that may precede each */
};

struct piece {
    uint64_t first, last;
    bool may_be_empty;
};

static _Noreturn void refuse(const struct parser *parser, const char *cause)
{
    fail_usage("light paths '%s', character %d: %s", parser->text,
               (int)(parser->at - parser->text) + 1, cause);
}

static int peek(struct parser *parser)
{
    parser->at = skip_blanks(parser->at);
    return toupper((unsigned char)*parser->at);
}

static bool take(struct parser *parser, int wanted)
{
    bool found = peek(parser) == wanted;
    parser->at += found;
    return found;
}

static void join(struct parser *parser, uint64_t earlier, uint64_t later)
{
    for (int place = 0; place < parser->count; place++)
        if (later >> place & 1)
            parser->before[place] |= earlier;
}

static void take_letter(struct parser *parser, uint64_t place)
{
    const char *letter = peek(parser) ? strchr(letters, peek(parser)) : NULL;
    if (!letter)
        refuse(parser, "expected L, S, D or E");
    parser->matching[letter - letters] |= place;
    parser->at++;
}

static struct piece parse_choice(struct parser *parser);

static struct piece parse_atom(struct parser *parser)
{
    if (take(parser, '(')) {
        if (++parser->nesting > MAX_NESTING)
            refuse(parser, "too many brackets");
        struct piece inner = parse_choice(parser);
        if (!take(parser, ')'))
            refuse(parser, "expected ')'");
        parser->nesting--;
        return inner;
    }
    if (parser->count == MAX_LETTERS)
        refuse(parser, "more than 64 letters");
    uint64_t place = (uint64_t)1 << parser->count++;
    if (take(parser, '.')) {
        parser->matching[SCATTER_DIFFUSE] |= place;
        parser->matching[SCATTER_SPECULAR] |= place;
    } else if (take(parser, '[')) {
        do
            take_letter(parser, place);
        while (!take(parser, ']'));
    } else {
        take_letter(parser, place);
    }
    return (struct piece){ place, place, false };
}

static struct piece parse_repeat(struct parser *parser)
{
    struct piece piece = parse_atom(parser);
    for (int sign; (sign = peek(parser)) == '*' || sign == '+' || sign == '?'; parser->at++) {
        if (sign != '?')
            join(parser, piece.last, piece.first);
        piece.may_be_empty |= sign != '+';
    }
    return piece;
}

static struct piece parse_sequence(struct parser *parser)
{
    struct piece all = { .may_be_empty = true };
    while (peek(parser) && peek(parser) != '|' && peek(parser) != ')') {
        struct piece next = parse_repeat(parser);
        join(parser, all.last, next.first);
        all = (struct piece){ all.first | (all.may_be_empty ? next.first : 0),
                              next.last | (next.may_be_empty ? all.last : 0),
                              all.may_be_empty && next.may_be_empty };
    }
    return all;
}

static struct piece parse_choice(struct parser *parser)
{
    struct piece all = parse_sequence(parser);
    while (take(parser, '|')) {
        struct piece next = parse_sequence(parser);
        all = (struct piece){ all.first | next.first, all.last | next.last,
                              all.may_be_empty || next.may_be_empty };
    }
    return all;
}

static uint64_t places_before(const struct parser *parser, uint64_t places)
{
    uint64_t earlier = 0;
    for (int place = 0; place < parser->count; place++)
        if (places >> place & 1)
            earlier |= parser->before[place];
    return earlier;
}

/* Sends to PATH_DEAD the steps after which nothing is accepted. Returns whether the start lives. */
static bool prune(struct path_automaton *automaton, int count)
{
    bool lives[MAX_PATH_STATES];
    memcpy(lives, automaton->accepts, sizeof lives);
    for (int round = 0; round < count; round++)
        for (int state = 0; state < count; state++)
            lives[state] |= lives[automaton->next[state][0]] || lives[automaton->next[state][1]];
    automaton->takes_all = true;
    for (int state = PATH_START; state < count; state++)
        for (int kind = 0; kind < 2; kind++) {
            if (!lives[automaton->next[state][kind]])
                automaton->next[state][kind] = PATH_DEAD;
            automaton->takes_all &= automaton->accepts[state] && automaton->next[state][kind];
        }
    return lives[PATH_START];
}

struct path_automaton path_automaton_of(const char *expression)
{
    struct parser parser = { .text = expression ? expression : "L.*E" };
    parser.at = parser.text;
    struct piece whole = parse_choice(&parser);
    if (peek(&parser))
        refuse(&parser, "')' closes nothing");
    struct path_automaton automaton = { 0 };
    uint64_t sets[MAX_PATH_STATES] = { [PATH_START] = whole.last & parser.matching[LETTER_E] };
    int count = PATH_START + 1;
    for (int state = PATH_START; state < count; state++) {
        uint64_t earlier = places_before(&parser, sets[state]);
        automaton.accepts[state] = earlier & parser.matching[LETTER_L] & whole.first;
        for (int kind = 0; kind < 2; kind++) {
            int next = 0;
            while (next < count && sets[next] != (earlier & parser.matching[kind]))
                next++;
            if (next == MAX_PATH_STATES)
                fail_usage("light paths '%s': the expression is too intricate", parser.text);
            sets[next] = earlier & parser.matching[kind];
            count += next == count;
            automaton.next[state][kind] = (uint8_t)next;
        }
    }
    if (!prune(&automaton, count))
        fail_usage("light paths '%s': no path matches; each runs from L over S and D to E",
                   parser.text);
    return automaton;
}
