/* Kernels that combine the elements of operands broadcast together. */
#include <math.h>

#include "executor/kernel.h"

/* The element of an input that element `flat` of the output reads. */
static irp_cell input_at(const irp_step *step, uint32_t input, int64_t flat) {
    const irp_value *from = step->in[input], *to = step->out[0];
    if (from->count == to->count) return from->cell[flat];
    return from->cell[from->count == 1 ? 0 : irp_broadcast_index(&from->type, &to->type, flat)];
}

/* These two take cells of the same type as `like`. */
static bool is_less(const irp_value *like, irp_cell a, irp_cell b) {
    if (irp_is_real(like)) return a.real < b.real;
    return irp_is_signed(like) ? a.integer < b.integer : a.natural < b.natural;
}

static bool is_equal(const irp_value *like, irp_cell a, irp_cell b) {
    return irp_is_real(like) ? a.real == b.real : a.natural == b.natural;
}

static double combine_reals(irp_op op, double a, double b) {
    switch (op) {
    case IRP_OP_SUB: return a - b;
    case IRP_OP_MUL: return a * b;
    case IRP_OP_DIV: return a / b;
    case IRP_OP_MOD: return fmod(a, b);
    case IRP_OP_MIN: return isnan(a) || a < b ? a : b;
    case IRP_OP_MAX: return isnan(a) || a > b ? a : b;
    case IRP_OP_PRELU: return a < 0 ? a * b : a;
    default: return a + b; /* Add, Sum and Mean */
    }
}

/* The least integer over -1 overflows in C, so -1 is taken apart here and in the next. */
static uint64_t quotient(const irp_value *like, irp_cell a, irp_cell b) {
    if (!irp_is_signed(like)) return a.natural / b.natural;
    return b.integer == -1 ? 0 - a.natural : (uint64_t)(a.integer / b.integer);
}

static uint64_t modulo(const irp_value *like, irp_cell a, irp_cell b, bool sign_of_dividend) {
    if (!irp_is_signed(like)) return a.natural % b.natural;
    int64_t rest = b.integer == -1 ? 0 : a.integer % b.integer;
    if (!sign_of_dividend && rest != 0 && (rest < 0) != (b.integer < 0)) rest += b.integer;
    return (uint64_t)rest;
}

static uint64_t combine_integers(const irp_step *step, irp_cell a, irp_cell b) {
    const irp_value *like = step->in[0];
    switch (step->op) {
    case IRP_OP_SUB: return a.natural - b.natural;
    case IRP_OP_MUL: return a.natural * b.natural;
    case IRP_OP_DIV: return quotient(like, a, b);
    case IRP_OP_MOD: return modulo(like, a, b, irp_int(step->call, 0));
    case IRP_OP_MIN: return is_less(like, a, b) ? a.natural : b.natural;
    case IRP_OP_MAX: return is_less(like, a, b) ? b.natural : a.natural;
    case IRP_OP_PRELU: return is_less(like, a, (irp_cell){.integer = 0}) ? a.natural * b.natural : a.natural;
    case IRP_OP_AND: return a.natural & b.natural;
    case IRP_OP_OR: return a.natural | b.natural;
    case IRP_OP_XOR: return a.natural ^ b.natural;
    default: return a.natural + b.natural; /* Add */
    }
}

/* Combines the inputs from left to right. */
static irp_status run_fold(irp_step *step) {
    irp_value *y = step->out[0];
    bool real = irp_is_real(y);
    IRP_TRY(irp_charge(step, (uint64_t)y->count, step->call->input_count - 1));
    for (int64_t i = 0; i < y->count; i++) {
        irp_cell a = input_at(step, 0, i);
        for (uint32_t input = 1; input < step->call->input_count; input++) {
            irp_cell b = input_at(step, input, i);
            if (real)
                a.real = combine_reals(step->op, a.real, b.real);
            else
                a.natural = combine_integers(step, a, b);
        }
        y->cell[i] = a;
    }
    return IRP_OK;
}

static irp_status run_divide(irp_step *step) {
    const irp_value *divisor = step->in[1];
    for (int64_t i = 0; !irp_is_real(divisor) && i < divisor->count; i++)
        IRP_REQUIRE(step->ck, divisor->cell[i].natural != 0, OPERAND_VALUE,
                    "element %" PRId64 " of B is zero, and integers cannot be divided by zero", i);
    return run_fold(step);
}

static irp_status run_mean(irp_step *step) {
    IRP_TRY(run_fold(step));
    for (int64_t i = 0; i < step->out[0]->count; i++) step->out[0]->cell[i].real /= step->call->input_count;
    return IRP_OK;
}

static uint64_t wrapping_power(uint64_t base, uint64_t exponent) {
    uint64_t power = 1;
    for (; exponent; exponent /= 2, base *= base)
        if (exponent % 2) power *= base;
    return power;
}

static irp_status run_pow(irp_step *step) {
    const irp_value *x = step->in[0], *y = step->in[1];
    irp_value *z = step->out[0];
    for (int64_t i = 0; i < z->count; i++) {
        irp_cell base = input_at(step, 0, i), exponent = input_at(step, 1, i);
        if (!irp_is_real(x) && !irp_is_real(y) && !is_less(y, exponent, (irp_cell){.integer = 0})) {
            z->cell[i].natural = wrapping_power(base.natural, exponent.natural);
            continue;
        }
        double real = irp_cell_to_real(x->type.element, base);
        double power = pow(real, irp_cell_to_real(y->type.element, exponent));
        /* As a double, a long odd exponent turns even. */
        if (!irp_is_real(y) && exponent.natural % 2) power = copysign(power, real);
        z->cell[i] = irp_cell_from_real(z->type.element, power);
    }
    return IRP_OK;
}

static bool compare(irp_op op, const irp_value *like, irp_cell a, irp_cell b) {
    switch (op) {
    case IRP_OP_LESS: return is_less(like, a, b);
    case IRP_OP_LESS_OR_EQUAL: return is_less(like, a, b) || is_equal(like, a, b);
    case IRP_OP_GREATER: return is_less(like, b, a);
    case IRP_OP_GREATER_OR_EQUAL: return is_less(like, b, a) || is_equal(like, a, b);
    default: return is_equal(like, a, b);
    }
}

static irp_status run_compare(irp_step *step) {
    irp_value *y = step->out[0];
    for (int64_t i = 0; i < y->count; i++) {
        irp_cell a = input_at(step, 0, i), b = input_at(step, 1, i);
        if (step->in[0]->type.element == IRP_STRING) {
            irp_span text = irp_cell_text(step->machine, a);
            IRP_TRY(irp_charge(step, text.len, 1));
            y->cell[i].natural = irp_span_equal(text, irp_cell_text(step->machine, b));
        } else {
            y->cell[i].natural = compare(step->op, step->in[0], a, b);
        }
    }
    return IRP_OK;
}

static irp_status run_where(irp_step *step) {
    for (int64_t i = 0; i < step->out[0]->count; i++)
        step->out[0]->cell[i] = input_at(step, input_at(step, 0, i).natural ? 1 : 2, i);
    return IRP_OK;
}

/* An absent bound is the finite value of the type that lies furthest towards `end`. */
static irp_cell clip_bound(const irp_step *step, uint32_t input, double end) {
    unsigned element = step->in[0]->type.element;
    if (step->in[input]) return step->in[input]->cell[0];
    if (irp_is_real(step->in[0])) end = irp_float_from_bits(element, irp_float_to_bits(element, end, true));
    return irp_cell_from_real(element, end);
}

static irp_status run_clip(irp_step *step) {
    const irp_value *x = step->in[0];
    irp_cell low = clip_bound(step, 1, -INFINITY), high = clip_bound(step, 2, INFINITY);
    for (int64_t i = 0; i < x->count; i++) {
        irp_cell raised = is_less(x, x->cell[i], low) ? low : x->cell[i];
        step->out[0]->cell[i] = is_less(x, high, raised) ? high : raised;
    }
    return IRP_OK;
}

/* clang-format off */
const irp_kernel irp_binary_kernels[] = {
    {IRP_OP_ADD, run_fold}, {IRP_OP_SUB, run_fold}, {IRP_OP_MUL, run_fold}, {IRP_OP_PRELU, run_fold},
    {IRP_OP_DIV, run_divide}, {IRP_OP_MOD, run_divide}, {IRP_OP_POW, run_pow},
    {IRP_OP_MIN, run_fold}, {IRP_OP_MAX, run_fold}, {IRP_OP_SUM, run_fold}, {IRP_OP_MEAN, run_mean},
    {IRP_OP_AND, run_fold}, {IRP_OP_OR, run_fold}, {IRP_OP_XOR, run_fold},
    {IRP_OP_EQUAL, run_compare}, {IRP_OP_LESS, run_compare}, {IRP_OP_LESS_OR_EQUAL, run_compare},
    {IRP_OP_GREATER, run_compare}, {IRP_OP_GREATER_OR_EQUAL, run_compare},
    {IRP_OP_WHERE, run_where}, {IRP_OP_CLIP, run_clip},
    {0}};
/* clang-format on */
