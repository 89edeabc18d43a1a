#include "cli/relief_output.h"

void write_relief(struct relief *relief, const struct lit_view *view, struct solver chosen,
                  struct data_output *depth, struct data_output *normals)
{
    struct solver solver = thorough_solver(chosen);
    relief_find_depth(relief, &solver);
    struct image image = relief_depth_image(relief, view);
    data_output_put(depth, &image);
    if (normals->is_open) {
        image = relief_normal_image(relief, view);
        data_output_put(normals, &image);
    }
    relief_free(relief);
}
