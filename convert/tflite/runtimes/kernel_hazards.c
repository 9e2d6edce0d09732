/* The limits of kernels that come from their sources. tests/peers/test_targets.py tries the scales and ranks.
 */
#include "convert/tflite/runtimes/runtimes.h"
#include "convert/tflite/variables.h"
#include "validator/ops/stateful.h"

enum { MICRO_MAX_RANK = 6 };

static const tfl_kernel_verdict runs = {TFL_RUNS};

unsigned irp_tflite_kind(irp_fb_table tensor) {
    unsigned type = tfl_byte(tensor, TFL_TENSOR_TYPE);
    if (!irp_fb_is_present(tensor) || type > TFL_KIND_I4) return TFL_KIND_OTHER;
    if (type == TFL_KIND_F32 || tfl_scales(tensor).len == 0) return type;
    switch (type) {
    case TFL_CASE(KIND_I8): return TFL_KIND_Q8;
    case TFL_CASE(KIND_U8): return TFL_KIND_QU8;
    case TFL_CASE(KIND_I16): return TFL_KIND_Q16;
    case TFL_CASE(KIND_I4): return TFL_KIND_Q4;
    default: return type;
    }
}

static tfl_kernel_verdict aborts_if(bool condition, const char *reason) {
    return condition ? (tfl_kernel_verdict){TFL_ABORTS, IRP_WORDS(reason)} : runs;
}

static tfl_kernel_verdict refuses_if(bool condition, const char *reason) {
    return condition ? (tfl_kernel_verdict){TFL_REFUSES, IRP_WORDS(reason)} : runs;
}

static bool has_power_of_two_scale(irp_fb_table tensor) {
    enum { MANTISSA = (1 << 23) - 1 };
    return (irp_span_u32(tfl_scales(tensor), 0) & MANTISSA) == 0;
}

/* For such scales LiteRT has a 16-bit ADD that takes both operands to have the result's shape. */
static bool broadcasts_by_shifting(const tfl_kernel_call *call) {
    enum { POT_SCALE_INT16 = 1 };
    irp_fb_table other = tfl_call_input(call, 1);
    return call->code == TFL_ADD && call->kind == TFL_KIND_Q16 && irp_fb_is_present(call->options) &&
           irp_fb_uint(call->options, POT_SCALE_INT16, 1, 1) && has_power_of_two_scale(call->data) &&
           has_power_of_two_scale(other) && has_power_of_two_scale(call->result) &&
           !irp_span_equal(tfl_ints(call->data, TFL_TENSOR_SHAPE), tfl_ints(other, TFL_TENSOR_SHAPE));
}

/* These kernels shift their operands left, bring them to twice the greater scale, and rescale what they
 * compute by a factor that most take to be below 1. */
static tfl_kernel_verdict check_sum(const tfl_kernel_call *call, tfl_runtime runtime) {
    bool has_one_scale = call->code == TFL_ADD_N || call->code == TFL_CUMSUM;
    double a = tfl_scale(call->data), b = has_one_scale ? a : tfl_scale(tfl_call_input(call, 1));
    double common = 2 * (a > b ? a : b), result = tfl_scale(call->result);
    if (!tfl_call_is_quantized(call) || result == 0) return runs;
    if (a == 0 || b == 0)
        return aborts_if(runtime == TFL_MICRO && call->code != TFL_SQUARED_DIFFERENCE,
                         "an operand's scale is 0");
    if (a < 0 || b < 0) return aborts_if(true, "an operand's scale is negative");
    if (runtime == TFL_LITERT && broadcasts_by_shifting(call))
        return aborts_if(true, "its 16-bit kernel for scales that are powers of two does not broadcast");
    double factor = common / ((call->kind == TFL_KIND_Q16 ? 0x1p15 : 0x1p20) * result);
    bool is_too_large = factor >= 1;
    if (call->code == TFL_SUB && runtime == TFL_LITERT) is_too_large = factor == 1;
    if (call->code == TFL_SQUARED_DIFFERENCE)
        is_too_large = runtime == TFL_LITERT && common * common / (0x1p14 * result) >= 1;
    return aborts_if(is_too_large, "the result's scale is too small for those of the operands");
}

/* TFLite Micro takes each scale for a factor below 1, and LiteRT for one that is not exactly 1. */
static tfl_kernel_verdict check_comparison(const tfl_kernel_call *call, tfl_runtime runtime) {
    double a = tfl_scale(call->data), b = tfl_scale(tfl_call_input(call, 1));
    if (!tfl_call_is_quantized(call)) return runs;
    if (a < 0 || b < 0) return aborts_if(true, "an operand's scale is negative");
    if (runtime == TFL_LITERT) return aborts_if(a == 1 || b == 1, "an operand's scale is exactly 1");
    if (a == 0 || b == 0) return aborts_if(true, "an operand's scale is 0");
    return aborts_if(a >= 1 || b >= 1, "an operand's scale is 1 or more");
}

static tfl_kernel_verdict check_softmax(const tfl_kernel_call *call, tfl_runtime runtime) {
    double beta = call->code == TFL_SOFTMAX ? irp_fb_float(call->options, 0, 0) : 1;
    return aborts_if(runtime == TFL_MICRO && call->kind == TFL_KIND_Q8 &&
                         beta * tfl_scale(call->data) <= 0x1p-26,
                     "the input's scale, times beta, is 2^-26 or less");
}

static tfl_kernel_verdict check_diagonal(const tfl_kernel_call *call) {
    static const uint8_t types[] = {TFL_KIND_F32, TFL_KIND_I8,  TFL_KIND_U8, TFL_KIND_I16,
                                    TFL_KIND_I32, TFL_KIND_U32, TFL_KIND_I64};
    return aborts_if(!memchr(types, (int)tfl_byte(call->data, TFL_TENSOR_TYPE), sizeof types),
                     "its kernel takes the data for f32");
}

static bool is_hybrid(const tfl_kernel_call *call, uint32_t weights) {
    return call->kind == TFL_KIND_F32 && irp_tflite_kind(tfl_call_input(call, weights)) != TFL_KIND_F32;
}

static tfl_kernel_verdict check_svdf(const tfl_kernel_call *call, tfl_runtime runtime) {
    if (runtime == TFL_MICRO)
        return refuses_if(is_hybrid(call, IRP_SVDF_FEATURES),
                          "its kernel does not take f32 with integer weights");
    bool has_short_state = tfl_byte(tfl_call_input(call, IRP_SVDF_STATE), TFL_TENSOR_TYPE) == TFL_KIND_I8;
    return aborts_if(has_short_state, "its kernel takes the state, which is i8, for i16");
}

/* It steps from one batch's state to the next by the width of the merged result. */
static tfl_kernel_verdict check_merged_lstm(const tfl_kernel_call *call) {
    enum { MERGE_OUTPUTS = 3, TIME_MAJOR };
    return aborts_if(tfl_byte(call->options, MERGE_OUTPUTS) &&
                         !irp_fb_uint(call->options, TIME_MAJOR, 1, 1) &&
                         irp_index_at(tfl_ints(call->data, TFL_TENSOR_SHAPE), 0) > 1,
                     "its kernel miscounts the states of a batch, with merge_outputs and without time_major");
}

static tfl_kernel_verdict check_micro_lstm(const tfl_kernel_call *call) {
    if (is_hybrid(call, IRP_PART_W + IRP_GATE_OUTPUT))
        return refuses_if(true, "its kernel does not take f32 with integer weights");
    bool is_plain = irp_index_count(call->inputs) == IRP_PARTS;
    for (uint32_t part = 0; part < IRP_PARTS; part++) {
        bool is_needed = part < IRP_PART_P || (part >= IRP_PART_B && part < IRP_PART_PROJECTION) ||
                         part == IRP_PART_H || part == IRP_PART_C;
        is_plain &= is_needed == (irp_fb_is_present(tfl_call_input(call, part)));
    }
    return refuses_if(!is_plain, "its kernel takes 24 inputs, with all four gates and no other part");
}

static tfl_kernel_verdict check_micro_variable(const tfl_kernel_call *call) {
    irp_fb_table value = call->code == TFL_READ_VARIABLE ? call->result : tfl_call_input(call, 1);
    return aborts_if(irp_tflite_variable_differs(call->import, irp_index_at(call->inputs, 0), value),
                     "a variable keeps one size, and this one has another type or size elsewhere");
}

tfl_kernel_verdict irp_tflite_find_hazard(const tfl_kernel_call *call, tfl_runtime runtime) {
    enum { DEPTH_MULTIPLIER = 3 };
    bool is_micro = runtime == TFL_MICRO;
    bool ignores_shapes = tfl_only_reshapes(call->code) || call->code == TFL_SHAPE;
    if (is_micro && !ignores_shapes &&
        (tfl_stored_rank(call->data) > MICRO_MAX_RANK || tfl_stored_rank(call->result) > MICRO_MAX_RANK))
        return aborts_if(true, "its kernels hold at most 6 dimensions");
    switch (TFL_ON_CODE(call->code)) {
    case TFL_CASE(ADD):
    case TFL_CASE(ADD_N):
    case TFL_CASE(CUMSUM):
    case TFL_CASE(SQUARED_DIFFERENCE):
    case TFL_CASE(SUB): return check_sum(call, runtime);
    case TFL_CASE(EQUAL):
    case TFL_CASE(GREATER):
    case TFL_CASE(GREATER_EQUAL):
    case TFL_CASE(LESS):
    case TFL_CASE(LESS_EQUAL):
    case TFL_CASE(NOT_EQUAL): return check_comparison(call, runtime);
    case TFL_CASE(LOG_SOFTMAX):
    case TFL_CASE(SOFTMAX): return check_softmax(call, runtime);
    case TFL_CASE(MATRIX_DIAG):
    case TFL_CASE(MATRIX_SET_DIAG): return check_diagonal(call);
    case TFL_CASE(BIDIRECTIONAL_SEQUENCE_LSTM): return check_merged_lstm(call);
    case TFL_CASE(ASSIGN_VARIABLE):
    case TFL_CASE(READ_VARIABLE): return is_micro ? check_micro_variable(call) : runs;
    case TFL_CASE(SVDF): return check_svdf(call, runtime);
    case TFL_CASE(UNIDIRECTIONAL_SEQUENCE_LSTM): return is_micro ? check_micro_lstm(call) : runs;
    case TFL_CASE(DEPTHWISE_CONV_2D):
        return refuses_if(is_micro && tfl_i32(call->options, DEPTH_MULTIPLIER) == 0,
                          "its kernel trusts depth_multiplier, which is 0");
    default: return runs;
    }
}
