#include "cli/gl_options.h"

int gl_device = -1;

void cli_list_devices(const char *unused)
{
    (void)unused;
    struct sink sink = sink_open(NULL, FORMAT_TSV);
    gl_list_devices(sink_table(&sink, gl_device_columns));
    sink_close(&sink);
    exit(STATUS_DONE);
}
