/* Private to lib/cli: the descriptions of a tool. Option lists end with a NULL name. */
#pragma once

#include "cli/cli.h"

void print_help(struct output *out, const struct cli_tool *tool, const struct cli_option *common);

/* The NAME, SYNOPSIS and OPTIONS sections, which scripts/refresh-man puts into the page. */
void print_manual(struct output *out, const struct cli_tool *tool, const struct cli_option *common);

/* Completion scripts, in completion.c. */
typedef void describer(struct output *out, const struct cli_tool *tool,
                       const struct cli_option *common);
describer print_bash_completion, print_zsh_completion, print_fish_completion;

static inline const char *tool_operands(const struct cli_tool *tool)
{
    return tool->operands ? tool->operands : "[IMAGE]...";
}
