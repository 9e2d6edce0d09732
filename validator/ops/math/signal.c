/* Fourier transforms, and the windows and filter banks that go with them. A last axis of 2 holds the parts of
 * complex numbers. */
#include "validator/ops/math/signal.h"

/* A single integer of at least `least`, as a dimension. IRP_UNKNOWN if it is absent. */
static irp_status read_count(irp_call *call, unsigned input, int64_t least, int64_t *count) {
    IRP_TRY(irp_require_single(call, input));
    bool known = irp_operand_int(&call->in[input], 0, count);
    IRP_REQUIRE(call->ck, known ? *count >= least : irp_must_be_at_most(call, least, *count), OPERAND_VALUE,
                "%s is %" PRId64 ", expected at least %" PRId64, call->op->inputs[input].name, *count, least);
    return IRP_OK;
}

/* Input 0 has from `least` to `most` parts for each number. */
static irp_status check_parts(irp_call *call, int64_t least, int64_t most) {
    const irp_type *x = &call->in[0].type;
    int64_t parts = irp_dim(x, x->rank - 1);
    bool fits = least == most
                    ? irp_must_equal(call, parts, least)
                    : irp_must_be_at_most(call, least, parts) && irp_must_be_at_most(call, parts, most);
    IRP_REQUIRE(call->ck, fits, SHAPES_AGREE, "%s is %s, expected a last dimension of %s%s%s",
                call->op->inputs[0].name, IRP_TYPE(call->ck, x), least == 1 ? "1 (real)" : "",
                least == most ? "" : " or ", most == 2 ? "2 (complex)" : "");
    return IRP_OK;
}

/* The frequencies that tell all of a real signal. */
static int64_t one_side(const irp_call *call, int64_t length) {
    return irp_dim_offset(call, irp_dim_quotient(call, length, 2), 1);
}

static irp_status read_dft_axis(irp_call *call, int *axis) {
    int rank = call->in[IRP_DFT_INPUT].type.rank;
    int64_t given = -2;
    *axis = IRP_UNKNOWN;
    IRP_TRY(irp_require_single(call, IRP_DFT_AXIS));
    if (call->in[IRP_DFT_AXIS].present && !irp_operand_int(&call->in[IRP_DFT_AXIS], 0, &given)) {
        irp_leave_undecided(call);
        return IRP_OK;
    }
    IRP_TRY(irp_resolve_axis(call, given, rank, axis));
    IRP_REQUIRE(call->ck, given != -1 && *axis != rank - 1, AXIS,
                "axis %" PRId64 " is the last, which holds the parts of each number", given);
    return IRP_OK;
}

irp_status irp_resolve_dft(irp_call *call, int *axis, int64_t *length) {
    const irp_type *x = &call->in[IRP_DFT_INPUT].type;
    bool onesided = irp_int(call, IRP_FOURIER_ONESIDED), has_length = call->in[IRP_DFT_LENGTH].present;
    IRP_TRY(read_dft_axis(call, axis));
    int64_t samples = irp_dim(x, *axis);
    IRP_REQUIRE(call->ck, !(onesided || has_length) || irp_must_be_at_most(call, 1, samples), WINDOW,
                "axis %d of %s is empty", *axis, IRP_TYPE(call->ck, x));
    if (has_length) return read_count(call, IRP_DFT_LENGTH, 1, length);
    *length = samples;
    if (!onesided || !irp_int(call, IRP_DFT_INVERSE)) return IRP_OK;
    return irp_dim_product(call, 2, irp_dim_offset(call, samples, -1), length);
}

static irp_status infer_dft(irp_call *call) {
    bool onesided = irp_int(call, IRP_FOURIER_ONESIDED), inverse = irp_int(call, IRP_DFT_INVERSE);
    bool from_real = onesided && !inverse, to_real = onesided && inverse;
    int axis;
    int64_t length;
    IRP_TRY(check_parts(call, to_real ? 2 : 1, from_real ? 1 : 2));
    IRP_TRY(irp_resolve_dft(call, &axis, &length));
    irp_type y = call->in[IRP_DFT_INPUT].type;
    if (axis < 0)
        y = irp_open_type(y.element, y.rank);
    else
        y.dim[axis] = from_real ? one_side(call, length) : length;
    if (y.rank > 0) y.dim[y.rank - 1] = to_real ? 1 : 2;
    return irp_yield(call, 0, &y);
}

irp_status irp_resolve_frame(irp_call *call, int64_t *length) {
    const irp_operand *window = &call->in[IRP_STFT_WINDOW];
    int64_t samples = irp_dim(&call->in[IRP_STFT_SIGNAL].type, 1), weights = irp_dim(&window->type, 0);
    IRP_TRY(read_count(call, IRP_STFT_LENGTH, 1, length));
    /* The window settles the result's shape, but a length that turns up later may still differ from it. */
    call->all_fixed &= !call->in[IRP_STFT_LENGTH].present || *length != IRP_UNKNOWN;
    IRP_REQUIRE(call->ck, irp_must_equal(call, weights, *length), SHAPES_AGREE,
                "window has %" PRId64 " values, and frame_length is %" PRId64, weights, *length);
    *length =
        window->present || call->in[IRP_STFT_LENGTH].present ? irp_merge_dims(*length, weights) : samples;
    IRP_REQUIRE(call->ck, irp_must_be_at_most(call, 1, *length), WINDOW, "the frames are empty");
    IRP_REQUIRE(call->ck, irp_must_be_at_most(call, *length, samples), WINDOW,
                "a frame of %" PRId64 " samples is longer than the signal, %s", *length,
                IRP_TYPE(call->ck, &call->in[IRP_STFT_SIGNAL].type));
    return IRP_OK;
}

static irp_status infer_stft(irp_call *call) {
    const irp_type *x = &call->in[IRP_STFT_SIGNAL].type;
    int64_t step, length;
    if (x->rank == 3) IRP_TRY(check_parts(call, 1, 2));
    IRP_TRY(read_count(call, IRP_STFT_STEP, 1, &step));
    IRP_TRY(irp_resolve_frame(call, &length));
    int64_t moves = irp_dim_quotient(call, irp_dim_difference(call, irp_dim(x, 1), length), step);
    int64_t frames = irp_dim_offset(call, moves, 1);
    int64_t bins = irp_int(call, IRP_FOURIER_ONESIDED) ? one_side(call, length) : length;
    return irp_yield(call, 0, &(irp_type){x->element, .rank = 4, .dim = {irp_dim(x, 0), frames, bins, 2}});
}

static irp_status yield_as_datatype(irp_call *call, irp_type *y) {
    y->element = (uint8_t)irp_int(call, IRP_SIGNAL_DATATYPE);
    IRP_REQUIRE(call->ck, irp_element_in(y->element, IRP_NUMBERS), ATTRIBUTE_VALUE,
                "output_datatype is %u (%s), expected a type of real numbers", y->element,
                irp_element_name(y->element));
    return irp_yield(call, 0, y);
}

static irp_status infer_hann_window(irp_call *call) {
    irp_type y = {.rank = 1};
    IRP_TRY(read_count(call, 0, 1, &y.dim[0]));
    return yield_as_datatype(call, &y);
}

/* The frequency falls into one of the bins of a one-sided spectrum. */
static irp_status check_edge(irp_call *call, unsigned input, int64_t length, int64_t rate) {
    double hertz;
    IRP_TRY(irp_require_single(call, input));
    if (!irp_operand_real(&call->in[input], 0, &hertz) || !irp_dims_are_fixed(length, rate)) {
        irp_leave_undecided(call);
        return IRP_OK;
    }
    double bin = ((double)length + 1) * hertz / (double)rate, bins = (double)one_side(call, length);
    IRP_REQUIRE(call->ck, bin >= 0 && bin < bins, OPERAND_VALUE,
                "%s is %g, expected at least 0 and less than %g", call->op->inputs[input].name, hertz,
                bins * (double)rate / ((double)length + 1));
    return IRP_OK;
}

static irp_status infer_mel_weight_matrix(irp_call *call) {
    irp_type y = {.rank = 2};
    int64_t length, rate;
    IRP_TRY(read_count(call, IRP_MEL_BANDS, 0, &y.dim[1]));
    IRP_TRY(read_count(call, IRP_MEL_DFT_LENGTH, 0, &length));
    IRP_TRY(read_count(call, IRP_MEL_SAMPLE_RATE, 1, &rate));
    IRP_TRY(check_edge(call, IRP_MEL_LOWER_EDGE, length, rate));
    IRP_TRY(check_edge(call, IRP_MEL_UPPER_EDGE, length, rate));
    y.dim[0] = one_side(call, length);
    return yield_as_datatype(call, &y);
}

/* clang-format off */
#define NUMBER(name, types, more, group_) \
    {name, types, .flags = IRP_IN_VALUE | (more), .group = (group_), .ranks = IRP_SINGLE}
#define COUNT(name) NUMBER(name, IRP_INDICES, 0, 'I')
#define DATATYPE IRP_INT("output_datatype", IRP_F32, IRP_BF16, IRP_F32)

IRP_OP(DFT, infer_dft, .traits = IRP_OP_OPEN_SIZES,
    IRP_INPUTS({"input", IRP_FLOATS, .ranks = IRP_RANK_FROM(2)}, NUMBER("dft_length", IRP_INDICES, IRP_IN_OPTIONAL, 0),
               NUMBER("axis", IRP_T(I64), IRP_IN_OPTIONAL, 0)),
    IRP_OUTPUTS(1, 1), IRP_ATTRIBUTES(IRP_FLAG("onesided", 0), IRP_FLAG("inverse", 0)));
IRP_OP(STFT, infer_stft, .traits = IRP_OP_OPEN_SIZES,
    IRP_INPUTS({"signal", IRP_FLOATS, .group = 'T', .ranks = IRP_RANK(2) | IRP_RANK(3)}, COUNT("frame_step"),
               {"window", IRP_FLOATS, .flags = IRP_IN_OPTIONAL, .group = 'T', .ranks = IRP_RANK(1)},
               NUMBER("frame_length", IRP_INDICES, IRP_IN_OPTIONAL, 'I')),
    IRP_OUTPUTS(1, 1), IRP_ATTRIBUTES(IRP_FLAG("onesided", 1)));
IRP_OP(HANN_WINDOW, infer_hann_window, .traits = IRP_OP_OPEN_SIZES,
    IRP_INPUTS(NUMBER("size", IRP_INDICES, 0, 0)), IRP_OUTPUTS(1, 1), IRP_ATTRIBUTES(DATATYPE, IRP_FLAG("periodic", 1)));
IRP_OP(MEL_WEIGHT_MATRIX, infer_mel_weight_matrix, .traits = IRP_OP_OPEN_SIZES,
    IRP_INPUTS(COUNT("num_mel_bins"), COUNT("dft_length"), COUNT("sample_rate"),
               NUMBER("lower_edge_hertz", IRP_FLOATS, 0, 'T'), NUMBER("upper_edge_hertz", IRP_FLOATS, 0, 'T')),
    IRP_OUTPUTS(1, 1), IRP_ATTRIBUTES(DATATYPE));
/* clang-format on */
