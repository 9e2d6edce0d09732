/* What only TFLite Micro refuses. */
#include "convert/import/compose.h"
#include "convert/tflite/runtimes/refusals.h"
#include "validator/ops/stateful.h"

static const char *check_micro_slice(const tfl_kernel_call *call) {
    enum { ELLIPSIS_MASK = 2, NEW_AXIS_MASK, OFFSET = 5 };
    uint32_t rank = tfl_stored_rank(call->data), axes = (1U << irp_min_u64(rank, IRP_MAX_RANK)) - 1;
    if (irp_index_at(tfl_ints(tfl_call_input(call, 1), TFL_TENSOR_SHAPE), 0) != rank)
        return "its kernel ignores the number of bounds, and reads one for each axis";
    uint32_t masks = tfl_u32(call->options, ELLIPSIS_MASK) | tfl_u32(call->options, NEW_AXIS_MASK);
    return masks & axes || tfl_byte(call->options, OFFSET)
               ? "its kernel ignores ellipsis_mask, new_axis_mask and offset"
               : NULL;
}

/* The least and the greatest of 0 and the values of a short constant. False if the input is none. */
static bool find_range(const tfl_kernel_call *call, uint32_t position, int64_t *least, int64_t *greatest) {
    const irp_import *base = &call->import->base;
    irp_composer c = {base->draft, base->ck};
    int64_t values[IRP_MAX_SETTING_INTS];
    unsigned count = 0;
    *least = *greatest = 0;
    if (!irp_fb_is_present(tfl_call_input(call, position)) ||
        !irp_compose_known(&c, base->slots[irp_index_at(call->inputs, position)].tensor, values, &count))
        return false;
    for (unsigned i = 0; i < count; i++) {
        if (values[i] < *least) *least = values[i];
        if (values[i] > *greatest) *greatest = values[i];
    }
    return true;
}

/* The tensor is sound, so the product does not wrap. */
static uint64_t stored_count(irp_fb_table tensor) {
    irp_span shape = tfl_ints(tensor, TFL_TENSOR_SHAPE);
    uint64_t count = 1;
    for (uint32_t i = 0; i < irp_index_count(shape); i++) count *= irp_index_at(shape, i);
    return count;
}

static const char *check_micro_scales(const tfl_kernel_call *call) {
    const char *differs = "its kernel needs operands that are quantized alike";
    double x = tfl_scale(call->data), y = tfl_scale(call->result);
    switch (TFL_ON_CODE(call->code)) {
    case TFL_CASE(ADD_N):
        for (uint32_t i = 1; i < irp_index_count(call->inputs); i++)
            if (!tfl_is_quantized_alike(call->data, tfl_call_input(call, i), 0)) return differs;
        return NULL;
    case TFL_CASE(AVERAGE_POOL_2D):
    case TFL_CASE(MAX_POOL_2D):
        return tfl_is_quantized_alike(call->data, call->result, 1e-6) ? NULL : differs;
    case TFL_CASE(CUMSUM):
        return tfl_zero_point_of(call->data) ? "its kernel miscounts the input's zero point" : NULL;
    case TFL_CASE(LOGISTIC):
    case TFL_CASE(TANH):
        if (call->code == TFL_TANH && call->kind == TFL_KIND_Q8 &&
            (tfl_zero_point_of(call->result) || __builtin_fabs(y * 128 - 1) > 1e-3))
            return "its kernel ignores the result's scale and zero point";
        return call->kind == TFL_KIND_Q16 && x * 3 * 4096 >= 32768 ? "the input's scale is too large" : NULL;
    case TFL_CASE(RELU6):
        return tfl_is_quantized_alike(call->data, call->result, 1e-6 * x)
                   ? NULL
                   : "its kernel ignores the result's scale and zero point";
    case TFL_CASE(SOFTMAX): {
        bool is_widened = call->kind == TFL_KIND_Q8 && tfl_type_of(call->result) == TFL_KIND_I16;
        bool fits =
            is_widened ? tfl_zero_point_of(call->result) == INT16_MIN && __builtin_fabs(y * 65536 - 1) <= 1e-3
                       : call->kind != TFL_KIND_Q8 || y == 0x1p-8;
        return fits ? NULL : "the result does not have its kernel's range";
    }
    case TFL_CASE(SVDF): {
        irp_fb_table bias = tfl_call_input(call, IRP_SVDF_BIAS);
        double product =
            tfl_scale(tfl_call_input(call, IRP_SVDF_STATE)) * tfl_scale(tfl_call_input(call, IRP_SVDF_TIME));
        return irp_fb_is_present(bias) && __builtin_fabs(tfl_scale(bias) - product) < 1e-5
                   ? NULL
                   : "its kernel needs a bias whose scale is the state's times the time weights'";
    }
    default: return NULL;
    }
}

static const char *check_micro_gates(const tfl_kernel_call *call) {
    enum { TANH = 4 };
    if (tfl_byte(call->options, 0) != TANH) return "its kernel ignores the activation, and applies TANH";
    for (uint32_t part = IRP_PART_W; tfl_call_is_quantized(call) && part < IRP_PART_P; part++)
        if (tfl_scale(tfl_call_input(call, part)) < 0) return "the weights' scale is negative";
    return NULL;
}

const char *irp_tflite_find_micro_refusal(const tfl_kernel_call *call) {
    enum { MAX_PARTS = 10 };
    int64_t least = 0, greatest = 0;
    const char *one_scale = "its kernel ignores scales for each channel";
    switch (TFL_ON_CODE(call->code)) {
    case TFL_CASE(ADD):
        return call->kind == TFL_KIND_I32 && tfl_byte(call->options, 0) ? "its kernel ignores the activation"
                                                                        : NULL;
    case TFL_CASE(BATCH_MATMUL):
    case TFL_CASE(EMBEDDING_LOOKUP):
        return tfl_has_several_scales(tfl_call_input(call, 1)) ? one_scale : NULL;
    case TFL_CASE(CONCATENATION):
        return irp_index_count(call->inputs) > MAX_PARTS ? "its kernel joins at most 10 inputs" : NULL;
    case TFL_CASE(DEQUANTIZE): return tfl_has_several_scales(call->data) ? one_scale : NULL;
    case TFL_CASE(GREATER):
        return tfl_type_of(call->data) == TFL_KIND_I16
                   ? "its kernel ignores the scales of i16, and multiplies by 0"
                   : NULL;
    case TFL_CASE(UNIDIRECTIONAL_SEQUENCE_LSTM): return check_micro_gates(call);
    case TFL_CASE(STRIDED_SLICE): return check_micro_slice(call);
    case TFL_CASE(RESHAPE):
        return stored_count(call->data) != stored_count(call->result)
                   ? "the result's stored shape has another number of elements"
                   : NULL;
    case TFL_CASE(SPACE_TO_BATCH_ND):
        return tfl_zero_point_of(call->result) && (!find_range(call, 2, &least, &greatest) || greatest > 0)
                   ? "its kernel ignores the zero point, and pads with 0"
                   : NULL;
    case TFL_CASE(TRANSPOSE):
        return find_range(call, 1, &least, &greatest) && least < 0 ? "its kernel takes no negative axis"
                                                                   : NULL;
    default: return tfl_call_is_quantized(call) ? check_micro_scales(call) : NULL;
    }
}
