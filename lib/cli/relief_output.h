#pragma once

#include "cli/data_output.h"
#include "recon/relief.h"

/* Integrates the relief's normals by the chosen solver, writes both, and frees it. */
void write_relief(struct relief *relief, const struct lit_view *view, struct solver chosen,
                  struct data_output *depth, struct data_output *normals);
