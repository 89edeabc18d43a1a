#include "cli/help.h"

#include "cli/values.h"

enum { HELP_COLUMN = 28, LINE_WIDTH = 80 };

static void print_wrapped(struct output *out, const char *text, int column)
{
    for (const char *word = text; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (column + 1 + length > LINE_WIDTH || (word == text && column > HELP_COLUMN - 2)) {
            output_printf(out, "\n");
            column = 0;
        }
        int gap = MAX(HELP_COLUMN - column, 1);
        output_printf(out, "%*s%.*s", gap, "", length, word);
        column += gap + length;
        word += length;
    }
    output_printf(out, "\n");
}

static void print_options(struct output *out, const char *title, const struct cli_option *option)
{
    if (option->name)
        output_printf(out, "\n%s:\n", title);
    for (; option->name; option++) {
        char *usage = xprintf(
            "  %s --%s%s%s", option->letter ? (char[]){ '-', option->letter, ',', 0 } : "   ",
            option->name, option->argument ? " " : "", option->argument ? option->argument : "");
        char *description = value_describe(option);
        output_printf(out, "%s", usage);
        print_wrapped(out, description, (int)strlen(usage));
        free(usage);
        free(description);
    }
}

void print_help(struct output *out, const struct cli_tool *tool, const struct cli_option *common)
{
    output_printf(out, "%s - %s\n\nUsage: %s [OPTION]... %s\n", tool->name, tool->summary,
                  tool->name, tool_operands(tool));
    print_options(out, "Options", tool->options);
    print_options(out, "Common options", common);
    output_printf(out, "\nExample:\n  %s\n\nMore: man %s, man lightpipe\n", tool->example,
                  tool->name);
}

/* One line of roff text, broken between words to suit the source's width. */
static void print_roff(struct output *out, const char *text, bool may_break)
{
    for (int column = 0; *text; text++, column++) {
        if (may_break && *text == ' ' && column + (int)strcspn(text + 1, " ") > 70) {
            output_printf(out, "\n");
            column = -1;
            continue;
        }
        if (column == 0 && (*text == '.' || *text == '\''))
            output_printf(out, "\\&");
        output_printf(out, "%s",
                      *text == '-'    ? "\\-"
                      : *text == '\\' ? "\\e"
                                      : (char[]){ *text, 0 });
    }
}

static void print_roff_options(struct output *out, const struct cli_option *option)
{
    for (; option->name; option++) {
        output_printf(out, ".TP\n");
        if (option->letter)
            output_printf(out, "\\fB\\-%c\\fR, ", option->letter);
        output_printf(out, "\\fB\\-\\-");
        print_roff(out, option->name, false);
        output_printf(out, "%s", option->argument ? "\\fR \\fI" : "");
        print_roff(out, option->argument ? option->argument : "", false);
        output_printf(out, "\\fR\n");
        char *description = value_describe(option);
        print_roff(out, description, true);
        output_printf(out, "\n");
        free(description);
    }
}

void print_manual(struct output *out, const struct cli_tool *tool, const struct cli_option *common)
{
    output_printf(out, ".SH NAME\n%s \\- ", tool->name);
    print_roff(out, tool->summary, false);
    output_printf(out, "\n.SH SYNOPSIS\n.B %s\n[\\fIOPTION\\fR]... \\fI", tool->name);
    print_roff(out, tool_operands(tool), false);
    output_printf(out, "\\fR\n.SH OPTIONS\n");
    print_roff_options(out, tool->options);
    output_printf(out, "%s.BR lightpipe (7)\ndescribes the common options:\n.BR",
                  tool->options->name ? ".PP\n" : "");
    for (; common->name; common++)
        output_printf(out, " \\-\\-%s %s", common->name, common[1].name ? "\", \"" : ".\n");
}
