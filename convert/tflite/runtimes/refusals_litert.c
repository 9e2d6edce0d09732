/* What only LiteRT refuses. */
#include "convert/tflite/runtimes/refusals.h"

static bool is_inner(const tfl_kernel_call *call, uint32_t position) {
    return irp_fb_is_present(tfl_call_input(call, position)) &&
           call->import->base.slots[irp_index_at(call->inputs, position)].writer != IRP_NONE;
}

/* LiteRT's planner lets these results share an operand's memory, or leaves them to the kernel. Clearing a
 * variable comes before either. */
static bool may_lack_memory(const tfl_kernel_call *call) {
    switch (TFL_ON_CODE(call->code)) {
    case TFL_CASE(ADD):
    case TFL_CASE(BITCAST):
    case TFL_CASE(DIV):
    case TFL_CASE(DYNAMIC_UPDATE_SLICE):
    case TFL_CASE(EXPAND_DIMS):
    case TFL_CASE(MUL):
    case TFL_CASE(RESHAPE):
    case TFL_CASE(SOFTMAX):
    case TFL_CASE(SQUEEZE):
    case TFL_CASE(SUB): return is_inner(call, 0) || is_inner(call, 1);
    default: return call->code == TFL_VAR_HANDLE;
    }
}

static const char *check_litert_options(const tfl_kernel_call *call) {
    enum { SVDF_ACTIVATION = 1, RELU = 1, NARROW_RANGE = 3, AUX_INPUT = 9, AUX_WEIGHTS };
    irp_fb_table options = call->options;
    switch (TFL_ON_CODE(call->code)) {
    case TFL_CASE(ARG_MAX):
    case TFL_CASE(ARG_MIN):
    case TFL_CASE(LSTM):
    case TFL_CASE(SHAPE): return irp_fb_is_present(options) ? NULL : "its kernel needs the options";
    case TFL_CASE(BIDIRECTIONAL_SEQUENCE_RNN):
        return !tfl_byte(options, 0) && irp_fb_is_present(tfl_call_input(call, AUX_INPUT)) &&
                       !irp_fb_is_present(tfl_call_input(call, AUX_WEIGHTS))
                   ? "its kernel ignores the auxiliary input unless time_major is set"
                   : NULL;
    case TFL_CASE(CAST):
        return tfl_byte(options, 0) >= TFL_TYPE_COUNT || tfl_byte(options, 1) >= TFL_TYPE_COUNT
                   ? "its options name no type"
                   : NULL;
    case TFL_CASE(FAKE_QUANT):
        return tfl_byte(options, NARROW_RANGE) ? "its kernel does not take narrow_range" : NULL;
    case TFL_CASE(RESHAPE):
        return irp_index_count(call->inputs) < 2 && !irp_fb_has(options, 0) && tfl_stored_rank(call->result)
                   ? "its kernel ignores the stored shape, and makes a scalar"
                   : NULL;
    case TFL_CASE(SVDF):
        return tfl_call_is_quantized(call) && tfl_byte(options, SVDF_ACTIVATION) != RELU
                   ? "its integer kernel takes only RELU"
                   : NULL;
    case TFL_CASE(WHILE):
        return tfl_i32(options, 0) == tfl_i32(options, 1) ? "the condition is the body too" : NULL;
    default: return NULL;
    }
}

static const char *check_right_operand(const tfl_kernel_call *call) {
    irp_fb_table right = tfl_call_input(call, 1);
    if (call->kind != TFL_KIND_Q8 && tfl_type_of(right) != TFL_KIND_F32 && tfl_zero_point_of(right))
        return "its kernel takes a right operand with a zero point of 0";
    return call->kind == TFL_KIND_Q16 && tfl_has_several_scales(right)
               ? "its kernel ignores scales for each channel"
               : NULL;
}

const char *irp_tflite_find_litert_refusal(const tfl_kernel_call *call) {
    enum { TYPE_BF16 = 18 };
    const uint32_t searched = TFL_KIND(F32) | TFL_KIND(U8) | TFL_KIND(I8) | TFL_KIND(I32) | TFL_KIND(BOOL);
    const char *reason = check_litert_options(call),
               *other_type = "its kernel does not take the input's type";
    if (reason) return reason;
    if (tfl_byte(call->result, TFL_TENSOR_IS_VARIABLE) && may_lack_memory(call))
        return "the result is a variable, and may get no memory of its own";
    switch (TFL_ON_CODE(call->code)) {
    case TFL_CASE(ARG_MAX):
    case TFL_CASE(ARG_MIN): return tfl_has_type_in(call->data, searched) ? NULL : other_type;
    case TFL_CASE(WHERE):
        return tfl_has_type_in(call->data, searched | TFL_KIND(I64) | TFL_KIND(U32)) ? NULL : other_type;
    case TFL_CASE(DEQUANTIZE): return tfl_type_of(call->data) == TYPE_BF16 ? other_type : NULL;
    case TFL_CASE(BATCH_MATMUL):
        return tfl_has_type_in(call->data, TFL_MULTIPLIED) ? check_right_operand(call) : other_type;
    case TFL_CASE(GREATER):
    case TFL_CASE(GREATER_EQUAL):
    case TFL_CASE(LESS):
    case TFL_CASE(LESS_EQUAL):
        return call->kind == TFL_KIND_Q16 && !tfl_is_quantized_alike(call->data, tfl_call_input(call, 1), 0)
                   ? "its kernel ignores the scales of i16"
                   : NULL;
    case TFL_CASE(NEG):
        return tfl_call_is_quantized(call) &&
                       (tfl_zero_point_of(call->data) || !tfl_is_quantized_alike(call->data, call->result, 0))
                   ? "its kernel ignores scales and zero points"
                   : NULL;
    default: return NULL;
    }
}
