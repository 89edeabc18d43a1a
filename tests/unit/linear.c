/* Linear models, against the conditions that hold at their optima. */
#include "learn/linear.h"

#include "check.h"

enum { ROWS = 300, LENGTH = 37, CLASSES = 3 };
static const double COST = 0.075;

static float values[ROWS + 2][LENGTH];
static const float *pointers[ROWS];
static int classes[ROWS], sides[ROWS];
static const struct feature_rows rows = { pointers, ROWS, LENGTH };

/* Overlapping clouds far from the origin. */
static void make_rows(void)
{
    for (int i = 0; i < ROWS; i++) {
        classes[i] = i % 5 % CLASSES;
        sides[i] = classes[i] == 2;
        pointers[i] = values[i];
        for (int k = 0; k < LENGTH; k++)
            values[i][k] =
                20 + 2 * (float)next_random() + 0.4F * (float)(k % CLASSES == classes[i]);
    }
}

static double loss_slope(const struct linear_model *model, enum linear_loss loss, int row,
                         int output)
{
    float scores[CLASSES];
    linear_scores(scores, model, values[row]);
    bool own = model->outputs == 1 ? sides[row] : classes[row] == output;
    double sign = own ? 1 : -1, sum = model->outputs == 1;
    if (loss == LOSS_SVM)
        return -2 * sign * fmax(1 - sign * scores[output], 0);
    for (int k = 0; k < model->outputs; k++)
        sum += exp((double)scores[k]);
    return exp((double)scores[output]) / sum - own;
}

/* The objective's gradient vanishes: the weights balance the pull of the losses. */
static void check_optimum(enum linear_loss loss, bool binary)
{
    struct linear_settings settings = { loss, COST, 0 };
    struct linear_model model = binary ? linear_train_binary(rows, sides, &settings)
                                       : linear_train(rows, classes, CLASSES, &settings);
    float mean[LENGTH + MAX_LANES];
    feature_spread(mean, rows, NULL);
    for (int output = 0; output < model.outputs; output++) {
        double gradient[LENGTH] = { 0 }, size = 0, error = 0;
        for (int i = 0; i < ROWS; i++) {
            double pull = COST * loss_slope(&model, loss, i, output);
            for (int k = 0; k < LENGTH; k++)
                gradient[k] += pull * (values[i][k] - mean[k]);
        }
        for (int k = 0; k < LENGTH; k++) {
            double weight = model.weights[output * LENGTH + k];
            size += weight * weight;
            error += (weight + gradient[k]) * (weight + gradient[k]);
        }
        CHECK(size > 0.1 && error < (loss == LOSS_SVM ? 0.3 : 0.01) * size,
              "loss %d, output %d of %d: %g against %g", loss, output, model.outputs, error, size);
    }
    linear_free(&model);
}

static void check_ridge(void)
{
    static float targets[ROWS][2];
    for (int i = 0; i < ROWS; i++) {
        targets[i][0] = 3 * values[i][0] - values[i][LENGTH - 1] + 7;
        targets[i][1] = -5;
    }
    struct linear_model model = ridge_train(rows, targets[0], 2, 1e-3);
    for (int k = 0; k < 2 * LENGTH; k++)
        CHECK(fabsf(model.weights[k] - (k == 0            ? 3.0F
                                        : k == LENGTH - 1 ? -1.0F
                                                          : 0)) < 2e-3,
              "weight %d is %g", k, model.weights[k]);
    CHECK(fabsf(model.bias[0] - 7) < 0.2 && fabsf(model.bias[1] + 5) < 1e-2, "biases %g and %g",
          model.bias[0], model.bias[1]);
    linear_free(&model);
}

int main(void)
{
    make_rows();
    for (int binary = 0; binary < 2; binary++) {
        check_optimum(LOSS_SVM, binary);
        check_optimum(LOSS_LOGISTIC, binary);
    }
    check_ridge();
    return 0;
}
