/* A further stream of images that an option names, beside a tool's main output. */
#pragma once

#include "cli/cli.h"

/* Its format is that of its suffix, or else `fallback`. A NULL path gives a sink that is not open.
 * Refuses a table. */
struct sink side_output_open(const char *option, const char *path, enum format fallback);

/* The same for JSON, which the caller writes and closes. */
struct sink side_text_open(const char *path);

/* Each does nothing to a sink of images that is not open. */
void side_output_end_frame(struct sink *sink);
void side_output_close(struct sink *sink);
