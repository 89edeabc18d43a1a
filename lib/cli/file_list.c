#include "cli/file_list.h"

#include <getopt.h>
#include <sys/stat.h>

void file_list_add(struct file_list *list, const char *value, char **argv)
{
    *LIST_ADD(list->words) = value;
    for (char **word = argv + optind; *word && **word != '-'; word++) {
        *LIST_ADD(list->words) = *word;
        list->has_run = true;
    }
}

static bool is_one_still(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    struct image_stream stream = stream_begin(&path, 1);
    stream_next(&stream);
    frame_free();
    bool still = stream_still_name(&stream) != NULL;
    stream_close(&stream);
    return still;
}

struct picture_files file_list_finish(struct file_list *list, const struct cli *cli,
                                      struct file_list *operands)
{
    const char **words = list->words.items;
    size_t count = list->words.count;
    for (int i = 0; i < cli->operand_count; i++) {
        size_t at = 0;
        while (at < count && words[at] != cli->operands[i])
            at++;
        if (at == count)
            *LIST_ADD(operands->words) = cli->operands[i];
    }
    if (count && list->has_run && !operands->words.count) {
        bool halves = is_one_still(words[0]);
        if (halves && count % 2)
            fail_usage("%s starts a list of %zu files that leaves no pictures; name the pictures "
                       "first, or - for standard input",
                       words[0], count);
        count = halves ? count / 2 : 1;
        for (size_t i = count; i < list->words.count; i++)
            *LIST_ADD(operands->words) = words[i];
    }
    struct picture_files files = picture_files_list(words, (int)count, false);
    free(words);
    return files;
}
