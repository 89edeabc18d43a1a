#include "learn/linear_file.h"

#include "learn/labels.h"

void linear_to_model(const struct linear_model *linear, struct model *model, const char *name)
{
    char *weight = xprintf("%s.weight", name), *bias = xprintf("%s.bias", name);
    model_put_floats(model, weight, SHAPE(linear->outputs, linear->dimensions), linear->weights);
    model_put_floats(model, bias, SHAPE(linear->outputs), linear->bias);
    free(weight);
    free(bias);
}

struct linear_model linear_from_model(const struct model *model, const char *name, int outputs,
                                      int dimensions)
{
    char *weight = xprintf("%s.weight", name), *bias = xprintf("%s.bias", name);
    int64_t stored = model_shape(model, bias, 1).sides[0];
    outputs = outputs ? outputs : (int)CLAMP(stored, 1, MAX_CLASSES);
    const float *weights = model_finite_floats(model, weight, SHAPE(outputs, dimensions));
    struct linear_model linear = linear_alloc(outputs, dimensions);
    memcpy(linear.weights, weights, (size_t)outputs * dimensions * sizeof *weights);
    memcpy(linear.bias, model_finite_floats(model, bias, SHAPE(outputs)),
           outputs * sizeof *weights);
    free(weight);
    free(bias);
    return linear;
}
