#include "filter/calc_plan.h"

#include "base/text.h"

enum { LETTERED_IMAGES = 'w' - 'a' + 1 };

/* In the order of enum meaning. */
static const char *const place_names[] = { "x",       "y",     "width",  "height",
                                           "channel", "frame", "random", NULL };

static void read_suffix(const struct formula *formula, const struct formula_variable *variable,
                        const char *suffix, struct binding *binding)
{
    static const char *const names[] = { "r", "g", "b", "red",   "green", "blue",   "x", "y", "z",
                                         "u", "v", "w", "alpha", "luma",  "maxval", "a", NULL };
    enum { CHANNEL_NAMES = 12 };
    int64_t number;
    const char *end = scan_integer(suffix + 1, &number);
    int index = name_index(names, suffix + 1);
    binding->meaning = MEANS_ONE_CHANNEL;
    if (end && (!*end || *end == ']'))
        binding->channel = (int)MIN(number, MAX_CHANNELS);
    else if (index >= CHANNEL_NAMES)
        binding->meaning = MEANS_ALPHA + (index - CHANNEL_NAMES) % 3;
    else if (index >= 0)
        binding->channel = index % 3;
    else
        formula_fail(formula, variable->at,
                     "expected .r, .g, .b, .alpha, .luma, .u, .v, .maxval or a number, as in a[0]");
}

static struct binding read_name(const struct formula *formula, int index)
{
    const struct formula_variable *variable = &formula->variables.items[index];
    const char *name = variable->name, *suffix = name + strcspn(name, ".[");
    int place = name_index(place_names, name);
    if (place >= 0)
        return (struct binding){ .meaning = place };
    int64_t number = suffix == name + 1 && *name - 'a' < LETTERED_IMAGES ? *name - 'a' + 1 : 0;
    if (strncmp(name, "image", 5) == 0 && scan_integer(name + 5, &number) != suffix)
        number = 0;
    if (number < 1) {
        const char *hint = name[1] ? suggest_name(place_names, name) : "";
        formula_fail(formula, variable->at, "'%s' means nothing%s", name,
                     *hint ? hint : "; the images are a, b, c and so on");
    }
    struct binding binding = { MEANS_EACH_COLOR, (int)MIN(number, INT32_MAX) - 1, 0 };
    if (*suffix)
        read_suffix(formula, variable, suffix, &binding);
    return binding;
}

int calc_images_named(const struct formula *formula, const char **place)
{
    int count = 0;
    for (int i = 0; i < (int)formula->variables.count; i++) {
        struct binding binding = read_name(formula, i);
        if (binding.meaning >= MEANS_EACH_COLOR && binding.image >= count) {
            count = binding.image + 1;
            *place = formula->variables.items[i].at;
        }
    }
    return count;
}

bool calc_reads_vectors(const struct formula *formula, int image)
{
    static const char *const parts[] = { ".u", ".v", ".w", ".x", ".y", ".z", NULL };
    for (int i = 0; i < (int)formula->variables.count; i++) {
        const char *suffix = strchrnul(formula->variables.items[i].name, '.');
        if (name_index(parts, suffix) >= 0 && read_name(formula, i).image == image)
            return true;
    }
    return false;
}

/* The image whose pixels a variable stands for, or NULL. */
static const struct image_info *image_of(const struct calc_plan *plan, int variable)
{
    const struct binding *binding = &plan->bindings[variable];
    bool has_pixels = binding->meaning >= MEANS_EACH_COLOR && binding->meaning != MEANS_MAXVAL;
    return has_pixels ? &plan->job.images[binding->image]->info : NULL;
}

/* Grey has red, green and blue too, all alike. */
static void bind_variable(struct calc_plan *plan, int variable)
{
    const struct formula *formula = plan->job.formula;
    struct binding *binding = &plan->bindings[variable];
    *binding = read_name(formula, variable);
    const struct image_info *info = image_of(plan, variable);
    if (binding->meaning != MEANS_ONE_CHANNEL)
        return;
    const char *name = formula->variables.items[variable].name;
    if (color_channels(info) == 1 && !is_digit(name[strcspn(name, ".[") + 1]))
        binding->channel = 0;
    if (binding->channel >= info->channels)
        formula_fail(formula, formula->variables.items[variable].at,
                     "%s has no such channel: its last is number %d", image_name(info),
                     info->channels - 1);
    if (binding->channel == color_channels(info))
        binding->meaning = MEANS_ALPHA;
}

static int count_channels(const struct calc_plan *plan, int result)
{
    const struct formula *formula = plan->job.formula;
    bool *used = frame_alloc(formula->variables.count + 1);
    formula_find_uses(formula, result, used);
    int count = 1;
    for (int i = 0; i < (int)formula->variables.count; i++) {
        if (!used[i] || plan->bindings[i].meaning != MEANS_EACH_COLOR)
            continue;
        int colors = color_channels(image_of(plan, i));
        if (colors > 1 && count > 1 && colors != count)
            formula_fail(formula, formula->variables.items[i].at,
                         "%s has %d channels but another image has %d; name the channels to use",
                         image_name(image_of(plan, i)), colors, count);
        count = MAX(count, colors);
    }
    return count;
}

static enum formula_range range_of_results(const struct calc_plan *plan)
{
    const struct formula *formula = plan->job.formula;
    enum formula_range *ranges = frame_alloc((formula->variables.count + 1) * sizeof *ranges);
    for (int i = 0; i < (int)formula->variables.count; i++) {
        const struct image_info *info = image_of(plan, i);
        enum meaning meaning = plan->bindings[i].meaning;
        ranges[i] = meaning == MEANS_RANDOM                             ? RANGE_REAL
                    : !info || info->kind == KIND_LABELS                ? RANGE_WHOLE
                    : info->kind == KIND_MASK || image_depth(info) == 1 ? RANGE_TRUTH
                                                                        : RANGE_REAL;
    }
    enum formula_range range = formula->variables.count ? RANGE_TRUTH : RANGE_REAL;
    for (int i = 0; i < (int)formula->results.count; i++) {
        enum formula_range one = formula_range(formula, i, ranges);
        range = MAX(range, one);
    }
    return range;
}

/* The output takes after the first image, except that masks and labels usually only select. */
static const struct image_info *find_model(const struct calc_plan *plan)
{
    const struct image_info *model = NULL;
    int best = INT32_MAX;
    for (int i = 0; i < (int)plan->job.formula->variables.count; i++) {
        const struct image_info *info = image_of(plan, i);
        if (!info)
            continue;
        int selects = info->kind == KIND_MASK || info->bitmap ? 2 : info->kind == KIND_LABELS;
        int rank = selects * plan->job.image_count + plan->bindings[i].image;
        model = rank < best ? info : model;
        best = MIN(best, rank);
    }
    return model;
}

static enum image_kind choose_kind(const struct calc_plan *plan, const struct image_info *model,
                                   int channels)
{
    enum formula_range range = range_of_results(plan);
    if (range == RANGE_TRUTH && (channels == 1 || channels == 3))
        return KIND_MASK;
    switch (model ? model->kind : KIND_PICTURE) {
    case KIND_LABELS:
        return range == RANGE_REAL || channels > 1 ? KIND_DATA : KIND_LABELS;
    case KIND_FLOW:
        return channels == 2 ? KIND_FLOW : KIND_DATA;
    case KIND_MASK:
        return KIND_DATA;
    default:
        return channels > 4 ? KIND_DATA : model ? model->kind : KIND_PICTURE;
    }
}

/* That of the deepest image. Labels lend theirs only to labels. */
static int choose_depth(const struct calc_plan *plan, enum image_kind kind)
{
    if (plan->job.depth != CALC_NATURAL_DEPTH)
        return plan->job.depth;
    int depth = 1;
    for (int i = 0; i < plan->job.image_count && kind != KIND_MASK; i++) {
        const struct image_info *info = &plan->job.images[i]->info;
        if (info->kind == KIND_MASK || (info->kind == KIND_LABELS && kind != KIND_LABELS))
            continue;
        if (info->type == SAMPLE_FLOAT)
            return DEPTH_FLOAT;
        depth = MAX(depth, info->maxval);
    }
    return depth == 1 ? UINT8_MAX : depth;
}

/* The first image with alpha lends it, if the formula made colours and left alpha alone. */
static int find_kept_alpha(const struct calc_plan *plan, int channels)
{
    int found = -1;
    for (int i = 0; i < (int)plan->job.formula->variables.count; i++) {
        const struct binding *binding = &plan->bindings[i];
        const struct image_info *info = image_of(plan, i);
        if (binding->meaning == MEANS_ALPHA)
            return -1;
        if (info && info->alpha && (channels == 3 || channels == color_channels(info)) &&
            (found < 0 || binding->image < found))
            found = binding->image;
    }
    return found;
}

static bool is_flat(const struct calc_plan *plan, const struct image_info *out)
{
    bool flat = plan->job.formula->results.count == 1 && !out->alpha;
    for (int i = 0; i < (int)plan->job.formula->variables.count; i++) {
        enum meaning meaning = plan->bindings[i].meaning;
        const struct image_info *info = image_of(plan, i);
        if (info)
            flat &= meaning == MEANS_EACH_COLOR && info->channels == out->channels && !info->alpha;
        else
            flat &= meaning != MEANS_X && meaning != MEANS_CHANNEL && meaning != MEANS_RANDOM;
    }
    return flat;
}

struct image_info calc_make_plan(struct calc_plan *plan, const struct calc_job *job)
{
    const struct formula *formula = job->formula;
    *plan = (struct calc_plan){
        .job = *job,
        .bindings = frame_alloc((formula->variables.count + 1) * sizeof(struct binding)),
        .result_channels = frame_alloc(formula->results.count * sizeof(int)),
        .tolerant = true
    };
    for (int i = 0; i < (int)formula->variables.count; i++) {
        bind_variable(plan, i);
        plan->tolerant &= !image_of(plan, i) || image_of(plan, i)->type != SAMPLE_FLOAT;
    }
    int channels = 0;
    for (int i = 0; i < (int)formula->results.count; i++) {
        channels += plan->result_channels[i] = count_channels(plan, i);
        plan->passes = MAX(plan->passes, plan->result_channels[i]);
    }
    check_image_size("the result", job->width, job->height, channels);

    const struct image_info *model = find_model(plan);
    struct image_info info = model ? *model : (struct image_info){ 0 };
    info.width = job->width;
    info.height = job->height;
    info.kind = choose_kind(plan, model, channels);
    info = with_depth(info, choose_depth(plan, info.kind));
    if (channels == 2 && info.type == SAMPLE_FLOAT && !info.alpha)
        info.kind = KIND_FLOW;
    if (info.type != SAMPLE_FLOAT && info.kind == KIND_FLOW)
        info.kind = KIND_DATA;
    plan->alpha_from = info.kind == KIND_MASK ? -1 : find_kept_alpha(plan, channels);
    info.channels = channels + (plan->alpha_from >= 0);
    bool all_colors = plan->passes == info.channels || info.kind == KIND_FLOW;
    info.alpha = !all_colors && (info.channels == 2 || info.channels == 4);
    plan->flat = is_flat(plan, &info);
    return info;
}
