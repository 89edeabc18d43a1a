/* Linear models in model files, as the tensors NAME.weight and NAME.bias. */
#pragma once

#include "learn/linear.h"
#include "net/model.h"

void linear_to_model(const struct linear_model *linear, struct model *model, const char *name);

/* A copy. With 0 outputs it has as many as the file says. */
struct linear_model linear_from_model(const struct model *model, const char *name, int outputs,
                                      int dimensions);
