#include "cli/side_output.h"

#include "cli/preview.h"

struct sink side_text_open(const char *path)
{
    return path ? sink_open(path, FORMAT_JSON) : (struct sink){ 0 };
}

struct sink side_output_open(const char *option, const char *path, enum format fallback)
{
    if (!path)
        return (struct sink){ 0 };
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
