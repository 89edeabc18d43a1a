#include "cli/data_output.h"

#include "cli/side_output.h"
#include "color/convert.h"

void data_output_open_main(struct data_output *output, const struct cli *cli)
{
    output->sink = cli_sink(cli);
    output->is_open = true;
    output->draws = !is_float_format(cli->format) && !is_table_format(cli->format);
    if (!output->draws && !isnan(output->look.high))
        fail_usage("--range applies only to a drawing");
}

void data_output_open(struct data_output *output)
{
    if (!output->path)
        return;
    output->sink = side_output_open(output->subject, output->path, FORMAT_DEFAULT);
    output->is_open = true;
    output->draws = output->sink.format != FORMAT_DEFAULT && !is_float_format(output->sink.format);
}

static struct source *draw_light(struct false_color *look, const struct image *data)
{
    struct image coded = frame_image(&data->info);
    const float *light = (const float *)data->pixels;
    float *levels = (float *)coded.pixels, high = 1;
    size_t count = row_samples(&data->info) * data->info.height;
    for (size_t i = 0; i < count && isnan(look->high); i++)
        high = light[i] > high ? light[i] : high;
    look->high = isnan(look->high) ? high : look->high;
    for (size_t i = 0; i < count; i++)
        levels[i] = light[i] > 0 ? fminf(light[i] / (float)look->high, 1) : 0;
    coded.info.kind = KIND_RADIANCE;
    return convert_depth(source_of_image(&coded), UINT8_MAX);
}

void data_output_put(struct data_output *output, const struct image *data)
{
    if (!output->is_open)
        return;
    sink_image(&output->sink, !output->draws     ? source_of_image(data)
                              : output->is_light ? draw_light(&output->look, data)
                                                 : false_color(&output->look, source_of_image(data),
                                                               output->subject));
    sink_end_frame(&output->sink);
}

void data_output_close(struct data_output *output)
{
    if (output->is_open)
        sink_close(&output->sink);
}
