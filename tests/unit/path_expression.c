/* Light path expressions against the C library's regular expressions, on every short path. */
#include "trace/path_expression.h"
#include "check.h"

#include <regex.h>

static void compare(const char *expression)
{
    char *anchored = xprintf("^(%s)$", expression);
    regex_t regex;
    CHECK(regcomp(&regex, anchored, REG_EXTENDED | REG_NOSUB) == 0, "%s", anchored);
    struct path_automaton automaton = path_automaton_of(expression);
    bool all = true;
    for (int length = 0; length <= 6; length++)
        for (int bits = 0; bits < 1 << length; bits++) {
            char path[9] = "L";
            int state = PATH_START;
            for (int i = 0; i < length; i++) {
                path[length - i] = "DS"[bits >> i & 1];
                state = automaton.next[state][bits >> i & 1];
            }
            path[length + 1] = 'E';
            bool matches = regexec(&regex, path, 0, NULL, 0) == 0;
            CHECK(matches == automaton.accepts[state], "%s on %s", expression, path);
            all &= matches;
        }
    CHECK(all == automaton.takes_all, "whether %s takes all", expression);
    regfree(&regex);
    free(anchored);
}

int main(void)
{
    static const char *const expressions[] = {
        "LD?S*E",    "LD*E",      "L(S|D)*E", "LE",      "LS+DE",
        "LDE|LSSDE", "L[SD]+D.E", "L.*E",     "L(DS)*E", "L(D|SD+)?S(S*D)*E"
    };
    for (int i = 0; i < COUNT(expressions); i++)
        compare(expressions[i]);
    return 0;
}
