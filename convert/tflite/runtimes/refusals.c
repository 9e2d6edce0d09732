/* What both runtimes refuse, and the builtins with weights. */
#include "convert/tflite/runtimes/refusals.h"

#include "convert/wire/flexbuffers.h"

enum { WEIGHTS = 1 };

static irp_fb_table bias_of(const tfl_kernel_call *call) {
    return tfl_call_input(call, call->code == TFL_TRANSPOSE_CONV ? 3 : 2);
}

/* The kernels for weights with one scale check it against the others. XNNPACK does not, but it has no kernels
 * for 16 bits, and none that scale up by 256 or more. */
static const char *check_one_scale(const tfl_kernel_call *call, tfl_runtime runtime) {
    irp_fb_table weights = tfl_call_input(call, WEIGHTS);
    if (!tfl_call_is_quantized(call) || tfl_has_several_scales(weights) || !tfl_scales(weights).len ||
        (call->code != TFL_FULLY_CONNECTED && call->kind != TFL_KIND_QU8))
        return NULL;
    double product = tfl_scale(call->data) * tfl_scale(weights), result = tfl_scale(call->result);
    if (tfl_scale(weights) < 0) return "the weights' scale is negative";
    bool is_delegated = runtime == TFL_LITERT && call->kind != TFL_KIND_Q16 && product > 0 &&
                        product < 256 * result && tfl_scale(bias_of(call)) > 0;
    bool is_off = irp_fb_is_present(bias_of(call)) &&
                  __builtin_fabs(product - tfl_scale(bias_of(call))) > 0.02 * result;
    return is_off && !is_delegated ? "the bias's scale is not the input's times the weights'" : NULL;
}

/* The options' quantized_bias_type; 0 if they name none. */
static unsigned named_bias_type(const tfl_kernel_call *call) {
    enum { OF_CONV = 6, OF_OTHERS = 4 };
    if (call->code == TFL_DEPTHWISE_CONV_2D) return 0;
    return tfl_byte(call->options, call->code == TFL_CONV_2D ? OF_CONV : OF_OTHERS);
}

static const char *check_bias_type(const tfl_kernel_call *call) {
    irp_fb_table bias = bias_of(call);
    if (call->kind != TFL_KIND_Q16) return NULL;
    unsigned weights = tfl_type_of(tfl_call_input(call, WEIGHTS));
    if (call->code == TFL_DEPTHWISE_CONV_2D ? weights != TFL_KIND_I8
                                            : call->code == TFL_CONV_2D && weights == TFL_KIND_I16)
        return "its kernel ignores the weights' type, and reads i8";
    if (call->code == TFL_DEPTHWISE_CONV_2D)
        return irp_fb_is_present(bias) && tfl_type_of(bias) != TFL_KIND_I64
                   ? "its 16-bit kernel takes a bias of i64"
                   : NULL;
    unsigned named = named_bias_type(call);
    bool fits =
        irp_fb_is_present(bias) ? named == tfl_type_of(bias) : named == TFL_KIND_I32 || named == TFL_KIND_I64;
    return named && !fits ? "quantized_bias_type is not the bias's type" : NULL;
}

/* Without block_shape, LiteRT has one kernel for blocks, and XNNPACK has one. */
static const char *check_early_blocks(const tfl_kernel_call *call, irp_fb_table blocks) {
    enum { LEAST_ROWS = 4, LEAST_COLUMNS = 32 };
    irp_fb_table weights = tfl_call_input(call, WEIGHTS);
    irp_fb_table scales =
        irp_fb_item(call->import->subgraph, TFL_GRAPH_TENSORS, tfl_u32(blocks, TFL_BLOCKS_SCALES));
    if (call->kind != TFL_KIND_F32 || tfl_type_of(weights) != TFL_KIND_I4 ||
        tfl_type_of(scales) != TFL_KIND_F16)
        return "without block_shape, its kernel takes f32 data, i4 weights and f16 scales";
    irp_span shape = tfl_ints(weights, TFL_TENSOR_SHAPE);
    int32_t rows = irp_fb_i32_at(shape, 0), columns = irp_fb_i32_at(shape, 1);
    bool fits = rows >= LEAST_ROWS && columns >= LEAST_COLUMNS && columns % 2 == 0;
    return fits || tfl_i32(blocks, TFL_BLOCKS_SIZE) % LEAST_COLUMNS == 0
               ? NULL
               : "without block_shape, its kernel takes at least 4 rows of an even length from 32";
}

static const char *check_litert_product(const tfl_kernel_call *call) {
    enum { WEIGHTS_FORMAT = 1, QUANT_SPEC = 5 };
    irp_span spec = irp_fb_vector(call->options, QUANT_SPEC, 1);
    irp_flex_map map;
    if (spec.len && !irp_flex_open_map(spec, &map)) return "quant_spec is no FlexBuffer map";
    if (tfl_byte(call->options, WEIGHTS_FORMAT) && (call->output_count != 2 || call->kind != TFL_KIND_QU8))
        return "shuffled weights need u8 data and a second output";
    irp_fb_table blocks = tfl_blocks(tfl_call_input(call, WEIGHTS));
    if (irp_fb_is_present(blocks) && !tfl_ints(blocks, TFL_BLOCKS_SHAPE).len)
        return check_early_blocks(call, blocks);
    return NULL;
}

static const char *check_micro_product(const tfl_kernel_call *call) {
    irp_fb_table weights = tfl_call_input(call, WEIGHTS);
    if (tfl_type_of(call->data) != tfl_type_of(call->result)) return "its kernel gives the input's type";
    return tfl_has_several_scales(weights) && tfl_type_of(weights) == TFL_KIND_I4
               ? "its kernel takes one scale for i4 weights"
               : NULL;
}

static const char *check_weighted(const tfl_kernel_call *call, tfl_runtime runtime) {
    irp_fb_table weights = tfl_call_input(call, WEIGHTS);
    if (!tfl_has_type_in(call->data, TFL_MULTIPLIED)) return "its kernel does not take the input's type";
    if (named_bias_type(call) >= TFL_TYPE_COUNT) return "quantized_bias_type is no type";
    bool takes_scales = call->kind != TFL_KIND_QU8 && (call->code == TFL_FULLY_CONNECTED ||
                                                       tfl_has_type_in(weights, TFL_KIND(I8) | TFL_KIND(I4)));
    if (tfl_call_is_quantized(call) && tfl_has_several_scales(weights) && !takes_scales)
        return "its kernel takes one scale for weights of this type";
    const char *reason = check_one_scale(call, runtime);
    if (!reason && runtime == TFL_LITERT) reason = check_bias_type(call);
    if (reason) return reason;
    if (call->code == TFL_FULLY_CONNECTED)
        return runtime == TFL_LITERT ? check_litert_product(call) : check_micro_product(call);
    if (irp_fb_is_present(tfl_blocks(weights))) return "its kernel takes no weights in blocks";
    return runtime == TFL_LITERT && call->code != TFL_TRANSPOSE_CONV && !irp_fb_is_present(bias_of(call))
               ? "its kernel needs input 2"
               : NULL;
}

static const char *check_quantize(const tfl_kernel_call *call, tfl_runtime runtime) {
    enum { TYPE_U4 = 20 };
    uint32_t results = TFL_KIND(I8) | TFL_KIND(U8) | TFL_KIND(I16);
    if (runtime == TFL_LITERT && call->kind == TFL_KIND_F32) {
        if (tfl_type_of(call->result) == TYPE_U4) return NULL;
        results |= TFL_KIND(I4);
    }
    if (call->kind == TFL_KIND_Q16 || (runtime == TFL_MICRO && call->kind == TFL_KIND_Q8))
        results |= TFL_KIND(I32);
    if (!tfl_has_type_in(call->result, results)) return "its kernel does not make the result's type";
    return runtime == TFL_MICRO && tfl_has_several_scales(call->result) ? "its kernel takes one scale" : NULL;
}

/* The builtins that do not compute, and whose 16-bit kernels refuse a zero point all the same. */
static bool wants_symmetric(const tfl_kernel_call *call, tfl_runtime runtime) {
    switch (TFL_ON_CODE(call->code)) {
    case TFL_CASE(CONCATENATION): return true;
    case TFL_CASE(QUANTIZE): return runtime == TFL_LITERT && tfl_type_of(call->result) == TFL_KIND_I16;
    case TFL_CASE(BATCH_TO_SPACE_ND):
    case TFL_CASE(DEQUANTIZE):
    case TFL_CASE(EXPAND_DIMS):
    case TFL_CASE(FILL):
    case TFL_CASE(MIRROR_PAD):
    case TFL_CASE(REDUCE_MAX):
    case TFL_CASE(REDUCE_MIN):
    case TFL_CASE(SPACE_TO_BATCH_ND): return runtime == TFL_LITERT;
    default: return false;
    }
}

static const char *check_symmetry(const tfl_kernel_call *call, tfl_runtime runtime) {
    if (call->kind != TFL_KIND_Q16 || !wants_symmetric(call, runtime)) return NULL;
    bool has_zero_point = tfl_type_of(call->result) == TFL_KIND_I16 && tfl_zero_point_of(call->result);
    for (uint32_t i = 0; i < irp_index_count(call->inputs); i++)
        has_zero_point |= tfl_type_of(tfl_call_input(call, i)) == TFL_KIND_I16 &&
                          tfl_zero_point_of(tfl_call_input(call, i));
    return has_zero_point ? "its 16-bit kernel takes zero points of 0" : NULL;
}

/* A probe does not show this, since the low half of a small i64 is the same number. */
static const char *check_list_type(const tfl_kernel_call *call, uint32_t position) {
    return tfl_type_of(tfl_call_input(call, position)) == TFL_KIND_I64
               ? "its kernel ignores the type of a list, and reads i32"
               : NULL;
}

static const char *check_types(const tfl_kernel_call *call, tfl_runtime runtime) {
    bool is_short = call->kind == TFL_KIND_I8 || call->kind == TFL_KIND_U8 ||
                    (call->kind == TFL_KIND_I16 && (runtime == TFL_MICRO || call->code == TFL_DIV));
    switch (TFL_ON_CODE(call->code)) {
    case TFL_CASE(BATCH_TO_SPACE_ND):
    case TFL_CASE(SPACE_TO_BATCH_ND): return check_list_type(call, 2);
    case TFL_CASE(TRANSPOSE): return check_list_type(call, 1);
    case TFL_CASE(TRANSPOSE_CONV): return runtime == TFL_LITERT ? check_list_type(call, 0) : NULL;
    case TFL_CASE(PRELU): {
        unsigned slope = call->kind == TFL_KIND_Q16 ? TFL_KIND_I8 : tfl_type_of(call->data);
        return tfl_type_of(tfl_call_input(call, 1)) != slope ? "its kernel ignores the slope's type" : NULL;
    }
    case TFL_CASE(DIV):
    case TFL_CASE(MUL): return is_short ? "its kernel ignores that the data is not quantized" : NULL;
    default: return NULL;
    }
}

const char *irp_tflite_find_refusal(const tfl_kernel_call *call, tfl_runtime runtime) {
    const char *reason = check_symmetry(call, runtime);
    if (!reason) reason = check_types(call, runtime);
    if (reason) return reason;
    switch (TFL_ON_CODE(call->code)) {
    case TFL_CASE(CONV_2D):
    case TFL_CASE(DEPTHWISE_CONV_2D):
    case TFL_CASE(FULLY_CONNECTED):
    case TFL_CASE(TRANSPOSE_CONV): return check_weighted(call, runtime);
    case TFL_CASE(HARD_SWISH):
        return tfl_call_is_quantized(call) && tfl_scale(call->data) >= 128 * tfl_scale(call->result)
                   ? "the result's scale is too small for the input's"
                   : NULL;
    case TFL_CASE(QUANTIZE): return check_quantize(call, runtime);
    default:
        return runtime == TFL_LITERT ? irp_tflite_find_litert_refusal(call)
                                     : irp_tflite_find_micro_refusal(call);
    }
}
