/* The command line, through getopt_long. */
#include "base/first_frame.h"
#include "base/isa.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/threads.h"
#include "cli/help.h"
#include "cli/values.h"

#include <getopt.h>
#include <signal.h>

enum { MAX_OPTIONS = 96, FIRST_CODE = 256 };

static const char *const descriptions[] = { "man", "bash", "zsh", "fish", NULL };
static describer *const describers[] = { print_manual, print_bash_completion, print_zsh_completion,
                                         print_fish_completion };
static const char *format_choices[FORMAT_JSON + MESH_FORMAT_STL_TEXT + 3];

static struct cli parsed;
static int format_choice = -1, threads, description = -1;
static bool wants_help, wants_version;

static const struct cli_option common[] = {
    { 'o', "output", "FILE",
      "write to FILE, replacing it only on success; %d or %04d numbers frames from 0",
      CLI_FILE(&parsed.output) },
    { 'f', "format", "FORMAT", "the output's format, if not that of FILE's suffix",
      CLI_CHOICE(&format_choice, format_choices) },
    { 'j', "threads", "N", "threads to use (default: one for each processor)",
      CLI_INTEGER(&threads, 1, MAX_THREADS) },
    { 0, "seed", "N", "seed for any random numbers", CLI_INTEGER(&parsed.seed, 0, INT32_MAX) },
    { 'q', "quiet", NULL, "print no warnings and no progress", CLI_FLAG(&quiet) },
    { 'h', "help", NULL, "print this help", CLI_FLAG(&wants_help) },
    { 0, "version", NULL, "print the version", CLI_FLAG(&wants_version) },
    { 0, "describe", "FORM", "print these options for a manual page or for completion",
      CLI_CHOICE(&description, descriptions) },
    { 0 }
};

static struct {
    int count;
    const struct cli_option *option[MAX_OPTIONS];
    const char *name[MAX_OPTIONS + 1];
    bool given[MAX_OPTIONS];
    struct option longs[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 2];
} table = { .letters = ":" };

static void add_options(const struct cli_option *option)
{
    for (; option->name && table.count < MAX_OPTIONS; option++, table.count++) {
        table.option[table.count] = option;
        table.name[table.count] = option->name;
        table.longs[table.count] = (struct option){ .name = option->name,
                                                    .has_arg = option->argument != NULL,
                                                    .val = FIRST_CODE + table.count };
        char *end = strchr(table.letters, 0);
        end[0] = option->letter;
        end[1] = option->letter && option->argument ? ':' : 0;
    }
}

static int index_of_code(int code)
{
    for (int i = 0; i < table.count; i++)
        if (code == FIRST_CODE + i || (code && code == table.option[i]->letter))
            return i;
    return -1;
}

static _Noreturn void refuse_option(int code, const char *word)
{
    int index = index_of_code(optopt);
    if (index >= 0)
        fail_usage("--%s %s", table.name[index], code == ':' ? "needs a value" : "takes no value");
    if (optopt)
        fail_usage("unknown option -%c; see --help", optopt);
    char *name = xstrndup(word + 2, strcspn(word + 2, "="));
    const char *hint = suggest_name(table.name, name);
    fail_usage("unknown option --%s%s", name, *hint ? hint : "; see --help");
}

static void read_options(const struct cli_tool *tool, int argc, char **argv)
{
    add_options(tool->options);
    add_options(common);
    for (int code; (code = getopt_long(argc, argv, table.letters, table.longs, NULL)) != -1;) {
        int index = index_of_code(code);
        if (index < 0)
            refuse_option(code, argv[optind - 1]);
        const struct cli_option *option = table.option[index];
        bool is_jpg =
            option->value.target == &format_choice && format_by_name(optarg) == FORMAT_JPEG;
        value_parse(option, is_jpg ? format_names[FORMAT_JPEG] : optarg);
        table.given[index] = true;
    }
}

static bool tool_writes(const struct cli_tool *tool, enum format format)
{
    int writes = tool->writes ? tool->writes : WRITES_IMAGES;
    if (format == FORMAT_JSON && (writes & WRITES_CAMERAS))
        return true;
    return writes & (is_table_format(format) ? WRITES_TABLES : WRITES_IMAGES);
}

static void list_formats(const struct cli_tool *tool)
{
    int count = 0;
    for (int format = 0; format_names[format]; format++)
        if (tool_writes(tool, (enum format)format))
            format_choices[count++] = format_names[format];
    for (int format = 0; mesh_format_names[format] && (tool->writes & WRITES_MESHES); format++)
        format_choices[count++] = mesh_format_names[format];
    if (tool->writes & WRITES_MODELS)
        format_choices[count] = "safetensors";
}

static void choose_format(const struct cli_tool *tool)
{
    const char *name = format_choice >= 0 ? format_choices[format_choice] : NULL;
    parsed.format = name ? format_by_name(name) : format_by_suffix(parsed.output);
    parsed.mesh_format = name ? name_index(mesh_format_names, name) : MESH_FORMAT_DEFAULT;
    if (parsed.format != FORMAT_DEFAULT && !tool_writes(tool, parsed.format))
        fail_usage("%s: this tool does not write %s; see --help", parsed.output,
                   format_names[parsed.format]);
}

/* Help shows defaults, so it is printed before any option has changed one. */
static void answer_questions(const struct cli_tool *tool, int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        wants_help |= strcmp(argv[i], "-h") == 0 || strcmp(argv[i], "--help") == 0;
    if (!wants_help)
        read_options(tool, argc, argv);
    if (!wants_help && !wants_version && description < 0)
        return;
    struct output *out = output_open(NULL);
    if (wants_help)
        print_help(out, tool, common);
    else if (wants_version)
        output_printf(out, "%s (lightpipe) %s\n", tool->name, LIGHTPIPE_VERSION);
    else
        describers[description](out, tool, common);
    output_commit(out);
    exit(STATUS_DONE);
}

static void choose_threads(void)
{
    const char *text = getenv("LIGHTPIPE_THREADS"), *end;
    int64_t count = threads;
    if (!threads && text && *text && (!(end = scan_integer(text, &count)) || *end || count < 1))
        fail_usage("LIGHTPIPE_THREADS is '%s'; it takes a whole number of at least 1", text);
    if (count)
        set_thread_count((int)MIN(count, MAX_THREADS));
    thread_count();
}

/* As when f*.png lists f10.png before f2.png, and the output is f%d.png. */
static void protect_unread_operands(void)
{
    for (int i = 0; i < parsed.operand_count; i++) {
        long frame = frame_of_path(parsed.output, parsed.operands[i]);
        if (frame >= 0 && frame < i)
            fail_usage("%s would be overwritten before it is read; give -o another name",
                       parsed.operands[i]);
    }
}

struct cli cli_parse(const struct cli_tool *tool, int argc, char **argv)
{
    program_name = tool->name;
    memory_tune();
    signal(SIGPIPE, SIG_DFL); /* some parents ignore it, and a closed pipe must end us quietly */
    signal(SIGXFSZ, SIG_IGN); /* so that a file size limit is reported as a failed write */
    list_formats(tool);
    answer_questions(tool, argc, argv);

    parsed.operands = (const char *const *)argv + optind;
    parsed.operand_count = argc - optind;
    if (parsed.operand_count < tool->min_operands ||
        (tool->max_operands && parsed.operand_count > tool->max_operands))
        fail_usage("expected %s but got %d operands; see --help", tool_operands(tool),
                   parsed.operand_count);
    choose_format(tool);
    protect_unread_operands();
    choose_threads();
    isa_chosen();
    first_frame();
    progress_start();
    atexit(progress_clear);
    return parsed;
}

static int index_of_target(const void *target)
{
    for (int i = 0; i < table.count; i++)
        if (table.given[i] && table.option[i]->value.target == target)
            return i;
    return -1;
}

bool cli_given(const void *target)
{
    return index_of_target(target) >= 0;
}

void cli_only_with(const void *target, bool applies, const char *cases)
{
    if (!applies && cli_given(target))
        fail_usage("--%s applies only %s", table.name[index_of_target(target)], cases);
}
