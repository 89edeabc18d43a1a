#include "cli/side_output.h"

#include "cli/preview.h"

static void claim_place(const struct cli *cli, const char *option, const char *path)
{
    static bool has_standard_output;
    if (strcmp(path, "-") != 0)
        return;
    if (has_standard_output || !cli->output || strcmp(cli->output, "-") == 0)
        fail_usage("--%s and another result cannot share standard output; give each a file",
                   option);
    has_standard_output = true;
}

struct sink side_text_open(const struct cli *cli, const char *option, const char *path)
{
    if (!path)
        return (struct sink){ 0 };
    claim_place(cli, option, path);
    return sink_open(path, FORMAT_JSON);
}

struct sink side_output_open(const struct cli *cli, const char *option, const char *path,
                             enum format fallback)
{
    if (!path)
        return (struct sink){ 0 };
    claim_place(cli, option, path);
    enum format format = format_by_suffix(path);
    if (is_table_format(format))
        fail_usage("--%s writes images, not a table", option);
    struct sink sink = sink_open(path, format == FORMAT_DEFAULT ? fallback : format);
    sink.preview = preview_picture;
    return sink;
}

void side_output_end_frame(struct sink *sink)
{
    if (sink->preview)
        sink_end_frame(sink);
}

void side_output_close(struct sink *sink)
{
    if (sink->preview)
        sink_close(sink);
}
