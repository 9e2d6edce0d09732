#include "executor/kernels/ml/scores.h"

#include <math.h>

irp_status irp_attribute_cells(irp_step *step, unsigned attribute, irp_cell **cells) {
    irp_span list = step->call->attribute[attribute], text;
    int64_t count = irp_ml_length(step->call, attribute);
    IRP_TRY(irp_charge(step, (uint64_t)count, 1));
    IRP_TRY(irp_scratch(step, (uint64_t)count, 1, cells));
    if (step->call->op->attributes[attribute].kind == IRP_ATTR_INTS)
        for (int64_t i = 0; i < count; i++) (*cells)[i].integer = irp_i64_at(list, (size_t)i);
    else
        for (irp_cell *cell = *cells; irp_take_string(&list, &text); cell++)
            IRP_TRY(irp_new_string(step->machine, text, IRP_EMPTY, cell));
    return IRP_OK;
}

irp_status irp_class_labels(irp_step *step, irp_cell **labels) {
    bool has_strings = step->call->attribute[IRP_ML_STRING_LABELS].len > 0;
    return irp_attribute_cells(step, has_strings ? IRP_ML_STRING_LABELS : IRP_ML_INT_LABELS, labels);
}

double irp_logistic(double x) {
    return 1 / (1 + exp(-x));
}

/* By Winitzki's approximation of the inverse error function, as in onnxruntime and ONNX's evaluator. */
static double probit(double p) {
    const double a = 0.147, pi = 3.14159265358979323846;
    double x = 2 * p - 1, logarithm = log(1 - x * x), middle = 2 / (pi * a) + logarithm / 2;
    return copysign(sqrt(2 * (sqrt(middle * middle - logarithm / a) - middle)), x);
}

int64_t irp_best_score(const irp_cell *scores, int64_t count) {
    int64_t best = 0;
    for (int64_t i = 1; i < count; i++)
        if (scores[i].real > scores[best].real) best = i;
    return best;
}

static bool stays_zero(double score, bool keeps_zeros) {
    return keeps_zeros && fabs(score) <= 1e-7;
}

static void softmax(irp_cell *scores, int64_t count, bool keeps_zeros) {
    double greatest = -INFINITY, sum = 0;
    for (int64_t i = 0; i < count; i++)
        if (!stays_zero(scores[i].real, keeps_zeros)) greatest = fmax(greatest, scores[i].real);
    for (int64_t i = 0; i < count; i++) {
        scores[i].real = stays_zero(scores[i].real, keeps_zeros) ? 0 : exp(scores[i].real - greatest);
        sum += scores[i].real;
    }
    for (int64_t i = 0; i < count; i++) scores[i].real /= sum;
}

void irp_transform_scores(const irp_call *call, irp_cell *scores, int64_t count) {
    int64_t transform = irp_int(call, IRP_ML_TRANSFORM);
    if (count == 1 && transform != IRP_TRANSFORM_PROBIT) return;
    if (transform == IRP_TRANSFORM_SOFTMAX || transform == IRP_TRANSFORM_SOFTMAX_ZERO)
        softmax(scores, count, transform == IRP_TRANSFORM_SOFTMAX_ZERO);
    for (int64_t i = 0; i < count; i++) {
        if (transform == IRP_TRANSFORM_LOGISTIC) scores[i].real = irp_logistic(scores[i].real);
        if (transform == IRP_TRANSFORM_PROBIT) scores[i].real = probit(scores[i].real);
    }
}

void irp_pair_scores(const irp_call *call, irp_cell scores[2], bool is_margin) {
    int64_t transform = irp_int(call, IRP_ML_TRANSFORM);
    double score = scores[0].real;
    if (transform == IRP_TRANSFORM_PROBIT) {
        scores[0].real = probit(score);
        scores[1].real = 0;
        return;
    }
    bool is_logistic = transform == IRP_TRANSFORM_LOGISTIC;
    scores[0].real = is_margin || is_logistic ? -score : 1 - score;
    scores[1].real = score;
    if (is_logistic) irp_transform_scores(call, scores, 2);
}
