/* Kernels that map each element of their first input. */
#include <math.h>

#include "executor/kernel.h"
#include "validator/ops/elementwise.h"

#define ROOT_OF_HALF 0.70710678118654752440
#define ROOT_OF_TWO_OVER_PI 0.79788456080286535588

/* NaN stays, and `high` wins if the bounds cross. */
static double clamp(double x, double low, double high) {
    if (x < low) x = low;
    return x > high ? high : x;
}

static double gelu(double x, bool approximate) {
    if (approximate) return x / 2 * (1 + tanh(ROOT_OF_TWO_OVER_PI * (x + 0.044715 * x * x * x)));
    return x / 2 * erfc(-x * ROOT_OF_HALF);
}

static double map_real(const irp_step *step, double x) {
    const irp_call *call = step->call;
    switch (step->op) {
    case IRP_OP_ABS: return fabs(x);
    case IRP_OP_NEG: return -x;
    case IRP_OP_SIGN: return isnan(x) ? x : (x > 0) - (x < 0);
    case IRP_OP_FLOOR: return floor(x);
    case IRP_OP_CEIL: return ceil(x);
    case IRP_OP_ROUND: return nearbyint(x);
    case IRP_OP_SQRT: return sqrt(x);
    case IRP_OP_RECIPROCAL: return 1 / x;
    case IRP_OP_EXP: return exp(x);
    case IRP_OP_LOG: return log(x);
    case IRP_OP_ERF: return erf(x);
    case IRP_OP_SIN: return sin(x);
    case IRP_OP_COS: return cos(x);
    case IRP_OP_TANH: return tanh(x);
    case IRP_OP_SIGMOID: return 1 / (1 + exp(-x));
    case IRP_OP_LEAKY_RELU: return x < 0 ? irp_float(call, 0) * x : x;
    case IRP_OP_ELU: return x < 0 ? irp_float(call, 0) * expm1(x) : x;
    case IRP_OP_SELU: return irp_float(call, 1) * (x < 0 ? irp_float(call, 0) * expm1(x) : x);
    case IRP_OP_GELU: return gelu(x, irp_int(call, 0));
    case IRP_OP_SOFTPLUS: return clamp(x, 0, INFINITY) + log1p(exp(-fabs(x))); /* exp(x) could overflow */
    case IRP_OP_HARD_SIGMOID: return clamp(irp_float(call, 0) * x + irp_float(call, 1), 0, 1);
    case IRP_OP_HARD_SWISH: return x * clamp(x / 6 + 0.5, 0, 1);
    default: return clamp(x, 0, INFINITY); /* Relu */
    }
}

static uint64_t map_integer(irp_op op, uint64_t x, bool negative) {
    switch (op) {
    case IRP_OP_ABS: return negative ? 0 - x : x;
    case IRP_OP_NEG: return 0 - x;
    case IRP_OP_SIGN: return negative ? UINT64_MAX : x != 0;
    case IRP_OP_NOT: return !x;
    default: return negative ? 0 : x; /* Relu */
    }
}

static irp_status run_map(irp_step *step) {
    const irp_value *x = step->in[0];
    irp_cell *y = step->out[0]->cell;
    bool real = irp_is_real(x), has_sign = irp_is_signed(x);
    for (int64_t i = 0; i < x->count; i++) {
        if (real)
            y[i].real = map_real(step, x->cell[i].real);
        else
            y[i].natural = map_integer(step->op, x->cell[i].natural, has_sign && x->cell[i].integer < 0);
    }
    return IRP_OK;
}

static irp_status run_is_nan(irp_step *step) {
    for (int64_t i = 0; i < step->in[0]->count; i++)
        step->out[0]->cell[i].natural = (bool)isnan(step->in[0]->cell[i].real);
    return IRP_OK;
}

static irp_status run_is_inf(irp_step *step) {
    for (int64_t i = 0; i < step->in[0]->count; i++) {
        double x = step->in[0]->cell[i].real;
        step->out[0]->cell[i].natural =
            isinf(x) && irp_int(step->call, x < 0 ? IRP_IS_INF_NEGATIVE : IRP_IS_INF_POSITIVE);
    }
    return IRP_OK;
}

static irp_status run_identity(irp_step *step) {
    memcpy(step->out[0]->cell, step->in[0]->cell, (size_t)step->in[0]->count * sizeof(irp_cell));
    return IRP_OK;
}

static irp_status run_dropout(irp_step *step) {
    const irp_value *ratio = step->in[1], *training = step->in[2];
    IRP_REQUIRE(step->ck, !training || !training->cell[0].natural || (ratio && ratio->cell[0].real == 0),
                RUNNABLE, "in training mode Dropout draws random numbers, which the executor does not do");
    for (int64_t i = 0; step->out[1] && i < step->out[1]->count; i++) step->out[1]->cell[i].natural = 1;
    return run_identity(step);
}

/* clang-format off */
const irp_kernel irp_unary_kernels[] = {
    {IRP_OP_ABS, run_map}, {IRP_OP_NEG, run_map}, {IRP_OP_SIGN, run_map}, {IRP_OP_NOT, run_map},
    {IRP_OP_FLOOR, run_map}, {IRP_OP_CEIL, run_map}, {IRP_OP_ROUND, run_map},
    {IRP_OP_SQRT, run_map}, {IRP_OP_RECIPROCAL, run_map}, {IRP_OP_EXP, run_map}, {IRP_OP_LOG, run_map},
    {IRP_OP_ERF, run_map}, {IRP_OP_SIN, run_map}, {IRP_OP_COS, run_map}, {IRP_OP_TANH, run_map},
    {IRP_OP_SIGMOID, run_map}, {IRP_OP_RELU, run_map}, {IRP_OP_LEAKY_RELU, run_map},
    {IRP_OP_ELU, run_map}, {IRP_OP_SELU, run_map}, {IRP_OP_GELU, run_map}, {IRP_OP_SOFTPLUS, run_map},
    {IRP_OP_HARD_SIGMOID, run_map}, {IRP_OP_HARD_SWISH, run_map},
    {IRP_OP_IS_NAN, run_is_nan}, {IRP_OP_IS_INF, run_is_inf},
    {IRP_OP_IDENTITY, run_identity}, {IRP_OP_DROPOUT, run_dropout},
    {0}};
/* clang-format on */
