/* Published ResNets, as timm and torchvision name their tensors. */
#pragma once

#include "io/safetensors.h"

/* The text of the architecture, which the caller frees, or NULL if this is no ResNet. A variant
 * with other parts is refused. `classes` is 0 for one with no classifier. */
char *resnet_architecture(const struct safetensors *file, int *classes);
