/* Where a tool's frames or rows go: one stream, or numbered files, in one format. */
#pragma once

#include "image/source.h"
#include "io/table_writer.h"

enum format {
    FORMAT_DEFAULT = -1, /* Netpbm for integers, and the fitting float format for floats */
    FORMAT_PNM,
    FORMAT_PBM,
    FORMAT_PGM,
    FORMAT_PPM,
    FORMAT_PAM,
    FORMAT_PNG,
    FORMAT_JPEG,
    FORMAT_HDR,
    FORMAT_PFM,
    FORMAT_FLO,
    FORMAT_NPY,
    FORMAT_TSV,
    FORMAT_JSON
};

extern const char *const format_names[];

/* By name or by a path's suffix, in any letter case. FORMAT_DEFAULT if there is none. */
enum format format_by_name(const char *name);
enum format format_by_suffix(const char *path);

static inline bool is_table_format(enum format format)
{
    return format == FORMAT_TSV || format == FORMAT_JSON;
}

static inline bool is_float_format(enum format format)
{
    return format == FORMAT_PFM || format == FORMAT_FLO || format == FORMAT_NPY;
}

/* Whether samples of this depth are written without becoming another. */
bool format_holds_depth(enum format format, int depth);

enum { DEFAULT_JPEG_QUALITY = 92 };

struct sink {
    const char *path; /* NULL for standard output; %d or %04d in it numbers the frames */
    enum format format;
    int jpeg_quality;
    long frame;
    struct output *out;
    struct table_writer table;
    /* Shows a picture instead of writing binary to a terminal. */
    void (*preview)(struct output *terminal, struct source *picture);
};

/* FORMAT_DEFAULT takes the format from the path's suffix. A single file is opened at once, so
 * that a bad path fails before any work. */
struct sink sink_open(const char *path, enum format format);

/* For a side output that is a table: TSV, or JSON by its suffix. */
struct sink table_sink_open(const char *path);

/* The frame that a numbered output's `pattern` would write to `path`, or a negative number. */
long frame_of_path(const char *pattern, const char *path);

/* The file for a frame, which is `pattern` itself if that has no counter. The caller frees it. */
char *numbered_path(const char *pattern, long frame);

/* Writes one frame, converted to what the format holds. */
void sink_image(struct sink *sink, struct source *image);

/* The table for this frame's rows; its header is written once for each file. */
struct table_writer *sink_table(struct sink *sink, const char *const *columns);

/* The stream for this frame, for a tool that writes some other text. */
struct output *sink_output(struct sink *sink);

/* Flushes the frame, or puts its numbered file in place. */
void sink_end_frame(struct sink *sink);

void sink_close(struct sink *sink);
