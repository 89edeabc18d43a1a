/* Completion scripts for bash, zsh and fish, from a tool's option table. */
#include "cli/help.h"
#include "cli/values.h"

typedef void option_printer(struct output *out, const char *tool, const struct cli_option *option);

static void each_option(struct output *out, const struct cli_tool *tool,
                        const struct cli_option *common, option_printer *print)
{
    for (const struct cli_option *option = tool->options; option->name; option++)
        print(out, tool->name, option);
    for (; common->name; common++)
        print(out, tool->name, common);
}

/* An option that is read by a function says what it takes only in its argument's name. */
static bool takes_file(const struct cli_option *option)
{
    return option->value.type == CLI_TYPE_FILE || strstr(option->argument, "FILE") ||
           strstr(option->argument, "IMAGE");
}

static void print_choices(struct output *out, const char *before, const struct cli_option *option,
                          const char *after)
{
    char *choices = value_choices(&option->value, " ");
    output_printf(out, "%s%s%s", before, choices, after);
    free(choices);
}

/* Text between single quotes, with a backslash before each of `special`. */
static void print_quoted(struct output *out, const char *text, const char *special)
{
    for (; *text; text++)
        if (*text == '\'')
            output_printf(out, "'\\''");
        else
            output_printf(out, "%s%c", strchr(special, *text) ? "\\" : "", *text);
}

static void print_bash_case(struct output *out, const char *tool, const struct cli_option *option)
{
    (void)tool;
    if (!option->argument)
        return;
    output_printf(out, "    %s--%s) ",
                  option->letter ? (char[]){ '-', option->letter, '|', 0 } : "", option->name);
    if (option->value.choices)
        print_choices(out, "words='", option, "' ;;\n");
    else
        output_printf(out, takes_file(option) ? "return ;;\n" : "words= ;;\n");
}

static void print_bash_name(struct output *out, const char *tool, const struct cli_option *option)
{
    (void)tool;
    output_printf(out, "--%s ", option->name);
}

/* Bash breaks --name=value into three words, and passes the = as the previous one. */
void print_bash_completion(struct output *out, const struct cli_tool *tool,
                           const struct cli_option *common)
{
    output_printf(out,
                  "_%s() {\n    local words option=$3\n"
                  "    [[ $3 != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}\n"
                  "    case $option in\n",
                  tool->name);
    each_option(out, tool, common, print_bash_case);
    output_printf(out, "    *) [[ $2 == -* ]] || return 0\n       words='");
    each_option(out, tool, common, print_bash_name);
    output_printf(out,
                  "' ;;\n    esac\n    compopt +o default 2>/dev/null || :\n"
                  "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n"
                  "}\ncomplete -o default -F _%s %s\n",
                  tool->name, tool->name);
}

static void print_zsh_option(struct output *out, const char *tool, const struct cli_option *option)
{
    (void)tool;
    const char *equals = option->argument ? "=" : "";
    output_printf(out, "    %s", option->value.type == CLI_TYPE_CALL ? "'*'" : "");
    if (option->letter)
        output_printf(out, "{-%c%s,--%s%s}'[", option->letter, option->argument ? "+" : "",
                      option->name, equals);
    else
        output_printf(out, "'--%s%s[", option->name, equals);
    print_quoted(out, option->help, "[]:\\");
    output_printf(out, "]");
    if (option->argument) {
        output_printf(out, ":");
        print_quoted(out, option->argument, ":\\");
        if (option->value.choices)
            print_choices(out, ":(", option, ")");
        else
            output_printf(out, takes_file(option) ? ":_files" : ": ");
    }
    output_printf(out, "' \\\n");
}

void print_zsh_completion(struct output *out, const struct cli_tool *tool,
                          const struct cli_option *common)
{
    output_printf(out, "#compdef %s\n_arguments -s -S \\\n", tool->name);
    each_option(out, tool, common, print_zsh_option);
    output_printf(out, "    '*:file:_files'\n");
}

static void print_fish_option(struct output *out, const char *tool, const struct cli_option *option)
{
    output_printf(out, "complete -c %s -l %s", tool, option->name);
    if (option->letter)
        output_printf(out, " -s %c", option->letter);
    if (option->value.choices)
        print_choices(out, " -x -a '", option, "'");
    else if (option->argument)
        output_printf(out, takes_file(option) ? " -r" : " -x");
    output_printf(out, " -d '");
    print_quoted(out, option->help, "\\");
    output_printf(out, "'\n");
}

void print_fish_completion(struct output *out, const struct cli_tool *tool,
                           const struct cli_option *common)
{
    each_option(out, tool, common, print_fish_option);
}
