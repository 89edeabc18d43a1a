/* A tool is one table of options and a call into lib/. The table gives parsing, range checks,
 * --help, the manual's SYNOPSIS and OPTIONS, and completion. A default is the variable's
 * initial value; a value outside the option's range, such as NAN or -1, means there is none. */
#pragma once

#include "base/fail.h"
#include "io/mesh_sink.h"
#include "stream/image_stream.h"
#include "stream/sink.h"

#include <math.h>

enum cli_type {
    CLI_TYPE_FLAG,
    CLI_TYPE_INTEGER,
    CLI_TYPE_REAL,
    CLI_TYPE_LEVEL,
    CLI_TYPE_CHOICE,
    CLI_TYPE_SIZE,
    CLI_TYPE_REGION,
    CLI_TYPE_VECTOR,
    CLI_TYPE_COLOR,
    CLI_TYPE_TEXT,
    CLI_TYPE_FILE,
    CLI_TYPE_CALL
};

struct cli_value {
    enum cli_type type;
    void *target;
    double low, high;
    const char *const *choices;
    void (*call)(const char *text);
};

struct size {
    int width, height;
};

struct region {
    int width, height, x, y;
};

#define CLI_TARGET(type, pointer) _Generic((pointer), type * : (pointer))
#define CLI_VALUE(kind, c_type, pointer, ...)                                       \
    {                                                                               \
        .type = CLI_TYPE_##kind, .target = CLI_TARGET(c_type, pointer), __VA_ARGS__ \
    }

#define CLI_FLAG(pointer) CLI_VALUE(FLAG, bool, pointer, )
#define CLI_INTEGER(pointer, from, to) CLI_VALUE(INTEGER, int, pointer, .low = (from), .high = (to))
#define CLI_REAL(pointer, from, to) CLI_VALUE(REAL, double, pointer, .low = (from), .high = (to))
/* 0.1, 10% or 25/255 */
#define CLI_LEVEL(pointer, from, to) CLI_VALUE(LEVEL, double, pointer, .low = (from), .high = (to))
/* The index in a list of names that ends with NULL. */
#define CLI_CHOICE(pointer, names) CLI_VALUE(CHOICE, int, pointer, .choices = (names))
/* WxH. CLI_OPEN_SIZE also takes Wx and xH, with 0 for the side left out. */
#define CLI_SIZE(pointer, largest) \
    CLI_VALUE(SIZE, struct size, pointer, .low = 1, .high = (largest))
#define CLI_OPEN_SIZE(pointer) CLI_VALUE(SIZE, struct size, pointer, .high = MAX_SIDE)
/* WxH+X+Y */
#define CLI_REGION(pointer) CLI_VALUE(REGION, struct region, pointer, )
/* Numbers between commas, one for each element of the array. */
#define CLI_VECTOR(array) CLI_VALUE(VECTOR, double, &(array)[0], .high = COUNT(array))
/* Into double[4], as levels and alpha: a name, #rrggbb, a grey level, R,G,B or R,G,B,A. */
#define CLI_COLOR(array) CLI_VALUE(COLOR, double, &(array)[0], )
#define CLI_TEXT(pointer) CLI_VALUE(TEXT, const char *, pointer, )
#define CLI_FILE(pointer) CLI_VALUE(FILE, const char *, pointer, )
/* Calls the function each time the option is given, in order; with NULL if it takes no value. */
#define CLI_CALL(function)                        \
    {                                             \
        .type = CLI_TYPE_CALL, .call = (function) \
    }

struct cli_option {
    char letter; /* or 0 */
    const char *name, *argument, *help;
    struct cli_value value;
};

enum cli_writes {
    WRITES_IMAGES = 1,
    WRITES_TABLES = 2,
    WRITES_MESHES = 4,
    WRITES_CAMERAS = 8,
    WRITES_MODELS = 16
};

struct cli_tool {
    const char *name, *summary, *example;
    const char *operands;           /* as the synopsis shows them; NULL is "[IMAGE]..." */
    int min_operands, max_operands; /* max_operands 0 is any number */
    int writes;                     /* which formats -f takes; 0 is WRITES_IMAGES */
    const struct cli_option *options;
};

/* What the common options and the operands said. */
struct cli {
    const char *const *operands;
    int operand_count;
    const char *output;
    enum format format;           /* from -f, or else from the suffix of -o */
    enum mesh_format mesh_format; /* from -f alone; mesh_sink_open reads the suffix */
    int seed;
};

/* Exits after --help, --version or bad usage. */
struct cli cli_parse(const struct cli_tool *tool, int argc, char **argv);

/* Whether the option that sets this variable was given. */
bool cli_given(const void *target);

/* Refuses that option, if given, unless it `applies`: "--radius applies only <cases>". */
void cli_only_with(const void *target, bool applies, const char *cases);

/* The main output, with previews on a terminal. */
struct sink cli_sink(const struct cli *cli);

/* Runs each frame of the operands through `filter` to the output. Returns the exit status. */
int cli_filter(const struct cli *cli, struct source *(*filter)(struct source *frame));

/* The same for a filter that changes nothing outside its frame: small frames then run at once. */
int cli_pure_filter(const struct cli *cli, struct source *(*filter)(struct source *frame));

/* The same for a tool that writes to the sink itself, as when it may print a table. */
struct cli_run {
    struct image_stream stream;
    struct sink sink;
    /* `process` may set this once a pure filter can stand in for it, as when a scale is fixed. */
    struct source *(*pure_filter)(struct source *frame);
};
int cli_each_frame(const struct cli *cli,
                   void (*process)(struct cli_run *run, struct source *frame));

/* Starts a row with its `image` column. Call it once the frame has been read through. */
void cli_put_image(struct table_writer *table, struct image_stream *stream);

/* Refuses a drawing where its data is needed, and says which -f gives that. */
void cli_refuse_drawing(const struct source *frame);

/* For a --depth option: the names, and what each means to with_depth(). */
extern const char *const depth_names[];
extern const int depth_values[];

/* Refuses a --depth, as an index into those or -1 for none, that the output's format would change.
 */
void cli_check_depth(const struct cli *cli, int choice);
