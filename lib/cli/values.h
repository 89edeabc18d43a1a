/* Private to lib/cli: option values from and to text. */
#pragma once

#include "cli/cli.h"

/* Stores the value, or fails with a usage error that says what the option takes. */
void value_parse(const struct cli_option *option, const char *text);

/* The option's help with its choices or range and its default. The caller frees it. */
char *value_describe(const struct cli_option *option);

/* The choices with `separator` between them. The caller frees it. */
char *value_choices(const struct cli_value *value, const char *separator);
