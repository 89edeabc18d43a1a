/* Linear models of dense features. The results do not depend on the threads. */
#pragma once

#include "base/common.h"

/* Each row is followed by BUFFER_SLACK readable bytes, or by other rows. */
struct feature_rows {
    const float *const *row;
    int count, dimensions;
};

/* Output k is bias[k] plus the features times weights[k * dimensions ...]. */
struct linear_model {
    int outputs, dimensions;
    float *weights, *bias;
};

enum linear_loss {
    LOSS_SVM,     /* squared hinge, each class against the rest */
    LOSS_LOGISTIC /* multinomial: the outputs go through a softmax */
};

/* Minimises |weights|^2 / 2 + cost * (the sum of the losses). The bias is almost free. */
struct linear_settings {
    enum linear_loss loss;
    double cost; /* 0 picks it by the features' spread */
    int seed;
};

/* An output for each class. */
struct linear_model linear_train(struct feature_rows rows, const int *classes, int class_count,
                                 const struct linear_settings *settings);

/* One output, which is positive for class 1 and negative for class 0. With LOSS_LOGISTIC it is the
 * logarithm of the odds. */
struct linear_model linear_train_binary(struct feature_rows rows, const int *classes,
                                        const struct linear_settings *settings);

/* Least squares plus penalty * |weights|^2, with a free bias. `targets` has `outputs` a row. */
struct linear_model ridge_train(struct feature_rows rows, const float *targets, int outputs,
                                double penalty);

/* On the calling thread. */
void linear_scores(float *scores, const struct linear_model *model, const float *features);

/* The first of the highest. */
static inline int best_class(const float *scores, int count)
{
    int best = 0;
    for (int k = 1; k < count; k++)
        best = scores[k] > scores[best] ? k : best;
    return best;
}

/* The mean squared distance of the rows from their `mean`. `norms`, if given, gets each row's. */
double feature_spread(float *mean, struct feature_rows rows, float *norms);

/* What suits most features of that spread. */
double usual_cost(enum linear_loss loss, double spread);

/* Of zeros. */
struct linear_model linear_alloc(int outputs, int dimensions);
void linear_free(struct linear_model *model);
