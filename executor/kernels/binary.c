/* Kernels that combine the elements of operands broadcast together. */
#include <math.h>

#include "executor/kernel.h"
#include "validator/ops/elementwise.h"

/* The element of an input that element `flat` of the output reads. */
static irp_cell input_at(const irp_step *step, uint32_t input, int64_t flat) {
    const irp_value *from = step->in[input], *to = step->out[0];
    if (from->count == to->count) return from->cell[flat];
    return from->cell[from->count == 1 ? 0 : irp_broadcast_index(&from->type, &to->type, flat)];
}

/* Combines the inputs from left to right. */
static irp_status combine_inputs(irp_step *step, irp_combiner *combine) {
    irp_value *y = step->out[0];
    IRP_TRY(irp_charge(step, (uint64_t)y->count, step->call->input_count - 1));
    for (int64_t i = 0; i < y->count; i++) {
        y->cell[i] = input_at(step, 0, i);
        for (uint32_t input = 1; input < step->call->input_count; input++)
            y->cell[i] = combine(step->in[0], y->cell[i], input_at(step, input, i));
    }
    return IRP_OK;
}

static irp_status run_combine(irp_step *step) {
    return combine_inputs(step, step->kernel->combine);
}

static irp_cell subtract(const irp_value *like, irp_cell a, irp_cell b) {
    if (irp_is_real(like)) return (irp_cell){.real = a.real - b.real};
    return (irp_cell){.natural = a.natural - b.natural};
}

static irp_cell minimum(const irp_value *like, irp_cell a, irp_cell b) {
    return irp_is_less(like, a, b) || (irp_is_real(like) && isnan(a.real)) ? a : b;
}

static irp_cell maximum(const irp_value *like, irp_cell a, irp_cell b) {
    return irp_is_less(like, b, a) || (irp_is_real(like) && isnan(a.real)) ? a : b;
}

static irp_cell prelu(const irp_value *like, irp_cell x, irp_cell slope) {
    return irp_is_less(like, x, (irp_cell){0}) ? irp_multiply_cells(like, x, slope) : x;
}

static irp_cell bitwise_and(const irp_value *like, irp_cell a, irp_cell b) {
    (void)like;
    return (irp_cell){.natural = a.natural & b.natural};
}

static irp_cell bitwise_or(const irp_value *like, irp_cell a, irp_cell b) {
    (void)like;
    return (irp_cell){.natural = a.natural | b.natural};
}

static irp_cell bitwise_xor(const irp_value *like, irp_cell a, irp_cell b) {
    (void)like;
    return (irp_cell){.natural = a.natural ^ b.natural};
}

/* As a natural number, a negative count is too large for any type. */
static irp_cell shift_left(const irp_value *like, irp_cell x, irp_cell count) {
    (void)like;
    return (irp_cell){.natural = count.natural < 64 ? x.natural << count.natural : 0};
}

static irp_cell shift_right(const irp_value *like, irp_cell x, irp_cell count) {
    uint64_t sign = irp_is_less(like, x, (irp_cell){0}) ? UINT64_MAX : 0;
    return (irp_cell){.natural = sign ^ (count.natural < 64 ? (x.natural ^ sign) >> count.natural : 0)};
}

static irp_status run_shift(irp_step *step) {
    bool is_left = irp_int(step->call, IRP_SHIFT_DIRECTION) == IRP_SHIFT_LEFT;
    return combine_inputs(step, is_left ? shift_left : shift_right);
}

static irp_cell equal(const irp_value *like, irp_cell a, irp_cell b) {
    return (irp_cell){.natural = irp_is_real(like) ? a.real == b.real : a.natural == b.natural};
}

static irp_cell less(const irp_value *like, irp_cell a, irp_cell b) {
    return (irp_cell){.natural = irp_is_less(like, a, b)};
}

static irp_cell less_or_equal(const irp_value *like, irp_cell a, irp_cell b) {
    return bitwise_or(like, less(like, a, b), equal(like, a, b));
}

static irp_cell greater(const irp_value *like, irp_cell a, irp_cell b) {
    return less(like, b, a);
}

static irp_cell greater_or_equal(const irp_value *like, irp_cell a, irp_cell b) {
    return less_or_equal(like, b, a);
}

static irp_status run_equal(irp_step *step) {
    if (step->in[0]->type.element != IRP_STRING) return combine_inputs(step, equal);
    for (int64_t i = 0; i < step->out[0]->count; i++) {
        irp_span a = irp_cell_text(step->machine, input_at(step, 0, i));
        IRP_TRY(irp_charge(step, a.len, 1));
        step->out[0]->cell[i].natural = irp_span_equal(a, irp_cell_text(step->machine, input_at(step, 1, i)));
    }
    return IRP_OK;
}

static irp_status run_mean(irp_step *step) {
    IRP_TRY(combine_inputs(step, irp_add_cells));
    for (int64_t i = 0; i < step->out[0]->count; i++) step->out[0]->cell[i].real /= step->call->input_count;
    return IRP_OK;
}

/* The least integer over -1 overflows in C, so this function and the next treat -1 apart. */
static irp_cell divide(const irp_value *like, irp_cell a, irp_cell b) {
    if (irp_is_real(like)) return (irp_cell){.real = a.real / b.real};
    if (!irp_is_signed(like)) return (irp_cell){.natural = a.natural / b.natural};
    return (irp_cell){.natural = b.integer == -1 ? 0 - a.natural : (uint64_t)(a.integer / b.integer)};
}

static irp_cell truncated_remainder(const irp_value *like, irp_cell a, irp_cell b) {
    if (irp_is_real(like)) return (irp_cell){.real = fmod(a.real, b.real)};
    if (!irp_is_signed(like)) return (irp_cell){.natural = a.natural % b.natural};
    return (irp_cell){.integer = b.integer == -1 ? 0 : a.integer % b.integer};
}

static irp_cell floored_remainder(const irp_value *like, irp_cell a, irp_cell b) {
    irp_cell rest = truncated_remainder(like, a, b);
    if (irp_is_signed(like) && rest.integer != 0 && (rest.integer < 0) != (b.integer < 0))
        rest.integer += b.integer;
    return rest;
}

static irp_status run_division(irp_step *step) {
    const irp_value *divisor = step->in[1];
    for (int64_t i = 0; !irp_is_real(divisor) && i < divisor->count; i++)
        IRP_REQUIRE(step->ck, divisor->cell[i].natural != 0, OPERAND_VALUE,
                    "element %" PRId64 " of B is zero, and integers cannot be divided by zero", i);
    bool floors = step->op == IRP_OP_MOD && !irp_int(step->call, 0);
    return combine_inputs(step, floors ? floored_remainder : step->kernel->combine);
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
        if (!irp_is_real(x) && !irp_is_real(y) && !irp_is_less(y, exponent, (irp_cell){.integer = 0})) {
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
        irp_cell raised = irp_is_less(x, x->cell[i], low) ? low : x->cell[i];
        step->out[0]->cell[i] = irp_is_less(x, high, raised) ? high : raised;
    }
    return IRP_OK;
}

const irp_kernel irp_binary_kernels[] = {
    {IRP_OP_ADD, run_combine, .combine = irp_add_cells},
    {IRP_OP_SUM, run_combine, .combine = irp_add_cells},
    {IRP_OP_SUB, run_combine, .combine = subtract},
    {IRP_OP_MUL, run_combine, .combine = irp_multiply_cells},
    {IRP_OP_MIN, run_combine, .combine = minimum},
    {IRP_OP_MAX, run_combine, .combine = maximum},
    {IRP_OP_PRELU, run_combine, .combine = prelu},
    {IRP_OP_AND, run_combine, .combine = bitwise_and},
    {IRP_OP_OR, run_combine, .combine = bitwise_or},
    {IRP_OP_XOR, run_combine, .combine = bitwise_xor},
    {IRP_OP_BITWISE_AND, run_combine, .combine = bitwise_and},
    {IRP_OP_BITWISE_OR, run_combine, .combine = bitwise_or},
    {IRP_OP_BITWISE_XOR, run_combine, .combine = bitwise_xor},
    {IRP_OP_LESS, run_combine, .combine = less},
    {IRP_OP_LESS_OR_EQUAL, run_combine, .combine = less_or_equal},
    {IRP_OP_GREATER, run_combine, .combine = greater},
    {IRP_OP_GREATER_OR_EQUAL, run_combine, .combine = greater_or_equal},
    {IRP_OP_DIV, run_division, .combine = divide, .checks_inputs = true},
    {IRP_OP_MOD, run_division, .combine = truncated_remainder, .checks_inputs = true},
    {IRP_OP_BIT_SHIFT, run_shift},
    {IRP_OP_EQUAL, run_equal},
    {IRP_OP_MEAN, run_mean},
    {IRP_OP_POW, run_pow},
    {IRP_OP_WHERE, run_where},
    {IRP_OP_CLIP, run_clip},
    {0},
};
