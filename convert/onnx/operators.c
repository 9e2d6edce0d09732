#include "convert/onnx/operators.h"

#include "convert/onnx/adapt_elementwise.h"
#include "convert/onnx/adapt_movement.h"
#include "convert/onnx/adapt_reduce.h"
#include "convert/onnx/adapt_window.h"

#define POOL "auto_pad kernel_shape pads strides"
#define RNN "activation_alpha activation_beta activations clip direction hidden_size"
#define RESIZE \
    "coordinate_transformation_mode cubic_coeff_a exclude_outside extrapolation_value mode nearest_mode"
/* clang-format off */
#define EARLY_RESIZE {{"coordinate_transformation_mode", IRP_MAP_ASYMMETRIC}, {"nearest_mode", IRP_NEAREST_BY_SCALE}}
/* clang-format on */
#define SCAN \
    "body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes scan_output_directions"

/* Columns: name, first opset, our operator, least and most inputs, most outputs, attributes. */
/* clang-format off */
static const onnx_operator operators[] = {
    {"Abs", 1, IRP_OP_ABS, 1, 1, 1, "consumed_inputs"},
    {"Abs", 6, IRP_OP_ABS, 1, 1, 1, ""},
    {"Add", 7, IRP_OP_ADD, 2, 2, 1, ""},
    {"And", 7, IRP_OP_AND, 2, 2, 1, ""},
    {"ArgMax", 1, IRP_OP_ARG_MAX, 1, 1, 1, "axis keepdims"},
    {"ArgMax", 12, IRP_OP_ARG_MAX, 1, 1, 1, "axis keepdims select_last_index"},
    {"ArgMin", 1, IRP_OP_ARG_MIN, 1, 1, 1, "axis keepdims"},
    {"ArgMin", 12, IRP_OP_ARG_MIN, 1, 1, 1, "axis keepdims select_last_index"},
    {"AveragePool", 1, IRP_OP_AVERAGE_POOL, 1, 1, 1, POOL},
    {"AveragePool", 7, IRP_OP_AVERAGE_POOL, 1, 1, 1, POOL " count_include_pad"},
    {"AveragePool", 10, IRP_OP_AVERAGE_POOL, 1, 1, 1, POOL " count_include_pad ceil_mode"},
    {"AveragePool", 19, IRP_OP_AVERAGE_POOL, 1, 1, 1, POOL " count_include_pad ceil_mode dilations"},
    {"BatchNormalization", 1, IRP_OP_BATCH_NORMALIZATION, 5, 5, 5,
     "epsilon momentum spatial is_test consumed_inputs",
     .adapt = irp_onnx_adapt_batch_norm_1, .covers = irp_onnx_covers_batch_norm_1},
    {"BatchNormalization", 6, IRP_OP_BATCH_NORMALIZATION, 5, 5, 5,
     "epsilon momentum spatial is_test",
     .adapt = irp_onnx_adapt_batch_norm_1, .covers = irp_onnx_covers_batch_norm_1},
    {"BatchNormalization", 7, IRP_OP_BATCH_NORMALIZATION, 5, 5, 5, "epsilon momentum spatial",
     .adapt = irp_onnx_adapt_batch_norm_1, .covers = irp_onnx_covers_batch_norm_7},
    {"BatchNormalization", 9, IRP_OP_BATCH_NORMALIZATION, 5, 5, 5, "epsilon momentum",
     .adapt = irp_onnx_adapt_batch_norm_1, .covers = irp_onnx_covers_batch_norm_7},
    {"BatchNormalization", 14, IRP_OP_BATCH_NORMALIZATION, 5, 5, 3, "epsilon momentum training_mode",
     .adapt = irp_onnx_adapt_batch_norm_14},
    {"BatchNormalization", 15, IRP_OP_BATCH_NORMALIZATION, 5, 5, 3, "epsilon momentum training_mode"},
    {"Cast", 6, IRP_OP_CAST, 1, 1, 1, "to"},
    {"Cast", 19, IRP_OP_CAST, 1, 1, 1, "to saturate"},
    {"Cast", 24, IRP_OP_CAST, 1, 1, 1, "to saturate round_mode"},
    {"CastLike", 15, IRP_OP_CAST_LIKE, 2, 2, 1, ""},
    {"CastLike", 19, IRP_OP_CAST_LIKE, 2, 2, 1, "saturate"},
    {"CastLike", 24, IRP_OP_CAST_LIKE, 2, 2, 1, "saturate round_mode"},
    {"Ceil", 1, IRP_OP_CEIL, 1, 1, 1, "consumed_inputs"},
    {"Ceil", 6, IRP_OP_CEIL, 1, 1, 1, ""},
    {"Clip", 6, IRP_OP_CLIP, 1, 1, 1, "min max", .adapt = irp_onnx_adapt_clip},
    {"Clip", 11, IRP_OP_CLIP, 1, 3, 1, ""},
    {"Concat", 1, IRP_OP_CONCAT, 1, ONNX_MANY, 1, "axis", {{"axis", 1}}},
    {"Concat", 4, IRP_OP_CONCAT, 1, ONNX_MANY, 1, "axis"},
    {"ConstantOfShape", 9, IRP_OP_CONSTANT_OF_SHAPE, 1, 1, 1, "value",
     .adapt = irp_onnx_adapt_constant_of_shape},
    {"Conv", 1, IRP_OP_CONV, 2, 3, 1, POOL " dilations group"},
    {"ConvInteger", 10, IRP_OP_CONV_INTEGER, 2, 4, 1, POOL " dilations group"},
    {"ConvTranspose", 1, IRP_OP_CONV_TRANSPOSE, 2, 3, 1, POOL " dilations group output_padding output_shape"},
    {"Cos", 7, IRP_OP_COS, 1, 1, 1, ""},
    {"CumSum", 11, IRP_OP_CUM_SUM, 2, 2, 1, "exclusive reverse"},
    {"DepthToSpace", 1, IRP_OP_DEPTH_TO_SPACE, 1, 1, 1, "blocksize"},
    {"DepthToSpace", 11, IRP_OP_DEPTH_TO_SPACE, 1, 1, 1, "blocksize mode"},
    {"DequantizeLinear", 10, IRP_OP_DEQUANTIZE_LINEAR, 2, 3, 1, ""},
    {"DequantizeLinear", 13, IRP_OP_DEQUANTIZE_LINEAR, 2, 3, 1, "axis"},
    {"DequantizeLinear", 21, IRP_OP_DEQUANTIZE_LINEAR, 2, 3, 1, "axis block_size"},
    {"DequantizeLinear", 23, IRP_OP_DEQUANTIZE_LINEAR, 2, 3, 1, "axis block_size output_dtype"},
    {"Div", 7, IRP_OP_DIV, 2, 2, 1, ""},
    {"Dropout", 7, IRP_OP_DROPOUT, 1, 1, 2, "ratio", .adapt = irp_onnx_adapt_dropout_mask},
    {"Dropout", 10, IRP_OP_DROPOUT, 1, 1, 2, "ratio", .adapt = irp_onnx_adapt_dropout},
    {"Dropout", 12, IRP_OP_DROPOUT, 1, 3, 2, "seed", .adapt = irp_onnx_adapt_dropout},
    {"DynamicQuantizeLinear", 11, IRP_OP_DYNAMIC_QUANTIZE_LINEAR, 1, 1, 3, ""},
    {"Elu", 1, IRP_OP_ELU, 1, 1, 1, "alpha consumed_inputs"},
    {"Elu", 6, IRP_OP_ELU, 1, 1, 1, "alpha"},
    {"Equal", 7, IRP_OP_EQUAL, 2, 2, 1, ""},
    {"Erf", 9, IRP_OP_ERF, 1, 1, 1, ""},
    {"Exp", 1, IRP_OP_EXP, 1, 1, 1, "consumed_inputs"},
    {"Exp", 6, IRP_OP_EXP, 1, 1, 1, ""},
    {"Expand", 8, IRP_OP_EXPAND, 2, 2, 1, ""},
    {"Flatten", 1, IRP_OP_FLATTEN, 1, 1, 1, "axis", .adapt = irp_onnx_adapt_flatten_1},
    {"Flatten", 11, IRP_OP_FLATTEN, 1, 1, 1, "axis"},
    {"Floor", 1, IRP_OP_FLOOR, 1, 1, 1, "consumed_inputs"},
    {"Floor", 6, IRP_OP_FLOOR, 1, 1, 1, ""},
    {"GRU", 7, IRP_OP_GRU, 3, 6, 2, RNN " linear_before_reset", .adapt = irp_onnx_adapt_recurrent},
    {"GRU", 14, IRP_OP_GRU, 3, 6, 2, RNN " linear_before_reset layout", .adapt = irp_onnx_adapt_recurrent},
    {"Gather", 1, IRP_OP_GATHER, 2, 2, 1, "axis"},
    {"GatherElements", 11, IRP_OP_GATHER_ELEMENTS, 2, 2, 1, "axis"},
    {"GatherND", 11, IRP_OP_GATHER_ND, 2, 2, 1, ""},
    {"GatherND", 12, IRP_OP_GATHER_ND, 2, 2, 1, "batch_dims"},
    {"Gelu", 20, IRP_OP_GELU, 1, 1, 1, "approximate"},
    {"Gemm", 7, IRP_OP_GEMM, 3, 3, 1, "alpha beta transA transB"},
    {"Gemm", 11, IRP_OP_GEMM, 2, 3, 1, "alpha beta transA transB"},
    {"GlobalAveragePool", 1, IRP_OP_GLOBAL_AVERAGE_POOL, 1, 1, 1, ""},
    {"GlobalMaxPool", 1, IRP_OP_GLOBAL_MAX_POOL, 1, 1, 1, ""},
    {"Greater", 7, IRP_OP_GREATER, 2, 2, 1, ""},
    {"GreaterOrEqual", 12, IRP_OP_GREATER_OR_EQUAL, 2, 2, 1, ""},
    {"HardSigmoid", 1, IRP_OP_HARD_SIGMOID, 1, 1, 1, "alpha beta consumed_inputs"},
    {"HardSigmoid", 6, IRP_OP_HARD_SIGMOID, 1, 1, 1, "alpha beta"},
    {"HardSwish", 14, IRP_OP_HARD_SWISH, 1, 1, 1, ""},
    {"Identity", 1, IRP_OP_IDENTITY, 1, 1, 1, ""},
    {"If", 1, IRP_OP_IF, 1, 1, ONNX_MANY, "then_branch else_branch"},
    {"InstanceNormalization", 1, IRP_OP_INSTANCE_NORMALIZATION, 3, 3, 1, "epsilon consumed_inputs"},
    {"InstanceNormalization", 6, IRP_OP_INSTANCE_NORMALIZATION, 3, 3, 1, "epsilon"},
    {"IsInf", 10, IRP_OP_IS_INF, 1, 1, 1, "detect_negative detect_positive"},
    {"IsNaN", 9, IRP_OP_IS_NAN, 1, 1, 1, ""},
    {"LRN", 1, IRP_OP_LRN, 1, 1, 1, "alpha beta bias size"},
    {"LSTM", 7, IRP_OP_LSTM, 3, 8, 3, RNN " input_forget", .adapt = irp_onnx_adapt_recurrent},
    {"LSTM", 14, IRP_OP_LSTM, 3, 8, 3, RNN " input_forget layout", .adapt = irp_onnx_adapt_recurrent},
    {"LayerNormalization", 1, 0, 0, 0, 0, ""}, /* onnxruntime's own, in the default domain */
    {"LayerNormalization", 17, IRP_OP_LAYER_NORMALIZATION, 2, 3, 3, "axis epsilon stash_type"},
    {"LeakyRelu", 1, IRP_OP_LEAKY_RELU, 1, 1, 1, "alpha consumed_inputs"},
    {"LeakyRelu", 6, IRP_OP_LEAKY_RELU, 1, 1, 1, "alpha"},
    {"Less", 7, IRP_OP_LESS, 2, 2, 1, ""},
    {"LessOrEqual", 12, IRP_OP_LESS_OR_EQUAL, 2, 2, 1, ""},
    {"Log", 1, IRP_OP_LOG, 1, 1, 1, "consumed_inputs"},
    {"Log", 6, IRP_OP_LOG, 1, 1, 1, ""},
    {"LogSoftmax", 1, IRP_OP_LOG_SOFTMAX, 1, 1, 1, "axis", {{"axis", 1}, {"flatten", 1}}},
    {"LogSoftmax", 13, IRP_OP_LOG_SOFTMAX, 1, 1, 1, "axis"},
    {"Loop", 1, IRP_OP_LOOP, 3, ONNX_MANY, ONNX_MANY, "body"},
    {"Loop", 11, IRP_OP_LOOP, 2, ONNX_MANY, ONNX_MANY, "body"},
    {"MatMul", 1, IRP_OP_MAT_MUL, 2, 2, 1, ""},
    {"MatMulInteger", 10, IRP_OP_MAT_MUL_INTEGER, 2, 4, 1, ""},
    {"Max", 6, IRP_OP_MAX, 1, ONNX_MANY, 1, "", .adapt = irp_onnx_adapt_same_shapes},
    {"Max", 8, IRP_OP_MAX, 1, ONNX_MANY, 1, ""},
    {"MaxPool", 1, IRP_OP_MAX_POOL, 1, 1, 1, POOL},
    {"MaxPool", 8, IRP_OP_MAX_POOL, 1, 1, 2, POOL " storage_order"},
    {"MaxPool", 10, IRP_OP_MAX_POOL, 1, 1, 2, POOL " storage_order ceil_mode dilations"},
    {"Mean", 6, IRP_OP_MEAN, 1, ONNX_MANY, 1, "", .adapt = irp_onnx_adapt_same_shapes},
    {"Mean", 8, IRP_OP_MEAN, 1, ONNX_MANY, 1, ""},
    {"Min", 6, IRP_OP_MIN, 1, ONNX_MANY, 1, "", .adapt = irp_onnx_adapt_same_shapes},
    {"Min", 8, IRP_OP_MIN, 1, ONNX_MANY, 1, ""},
    {"Mod", 10, IRP_OP_MOD, 2, 2, 1, "fmod"},
    {"Mul", 7, IRP_OP_MUL, 2, 2, 1, ""},
    {"Neg", 1, IRP_OP_NEG, 1, 1, 1, "consumed_inputs"},
    {"Neg", 6, IRP_OP_NEG, 1, 1, 1, ""},
    {"Not", 1, IRP_OP_NOT, 1, 1, 1, ""},
    {"OneHot", 9, IRP_OP_ONE_HOT, 3, 3, 1, "axis"},
    {"Or", 7, IRP_OP_OR, 2, 2, 1, ""},
    {"PRelu", 7, IRP_OP_PRELU, 2, 2, 1, ""},
    {"Pad", 2, IRP_OP_PAD, 1, 1, 1, "mode pads value", .moves = {{"pads", 1}}, .adapt = irp_onnx_adapt_pad_2},
    {"Pad", 11, IRP_OP_PAD, 2, 3, 1, "mode"},
    {"Pad", 18, IRP_OP_PAD, 2, 4, 1, "mode"},
    {"Pow", 7, IRP_OP_POW, 2, 2, 1, ""},
    {"QLinearConv", 10, IRP_OP_QLINEAR_CONV, 8, 9, 1, POOL " dilations group"},
    {"QLinearMatMul", 10, IRP_OP_QLINEAR_MAT_MUL, 8, 8, 1, ""},
    {"QuantizeLinear", 10, IRP_OP_QUANTIZE_LINEAR, 2, 3, 1, ""},
    {"QuantizeLinear", 13, IRP_OP_QUANTIZE_LINEAR, 2, 3, 1, "axis"},
    {"QuantizeLinear", 19, IRP_OP_QUANTIZE_LINEAR, 2, 3, 1, "axis saturate"},
    {"QuantizeLinear", 21, IRP_OP_QUANTIZE_LINEAR, 2, 3, 1, "axis saturate block_size output_dtype"},
    {"QuantizeLinear", 23, IRP_OP_QUANTIZE_LINEAR, 2, 3, 1,
     "axis saturate block_size output_dtype precision"},
    {"Range", 11, IRP_OP_RANGE, 3, 3, 1, ""},
    {"Reciprocal", 1, IRP_OP_RECIPROCAL, 1, 1, 1, "consumed_inputs"},
    {"Reciprocal", 6, IRP_OP_RECIPROCAL, 1, 1, 1, ""},
    {"ReduceL2", 1, IRP_OP_REDUCE_L2, 1, 1, 1, "axes keepdims", .moves = {{"axes", 1}}},
    {"ReduceL2", 18, IRP_OP_REDUCE_L2, 1, 2, 1, "keepdims noop_with_empty_axes"},
    {"ReduceMax", 1, IRP_OP_REDUCE_MAX, 1, 1, 1, "axes keepdims", .moves = {{"axes", 1}}},
    {"ReduceMax", 18, IRP_OP_REDUCE_MAX, 1, 2, 1, "keepdims noop_with_empty_axes"},
    {"ReduceMean", 1, IRP_OP_REDUCE_MEAN, 1, 1, 1, "axes keepdims", .moves = {{"axes", 1}}},
    {"ReduceMean", 18, IRP_OP_REDUCE_MEAN, 1, 2, 1, "keepdims noop_with_empty_axes"},
    {"ReduceMin", 1, IRP_OP_REDUCE_MIN, 1, 1, 1, "axes keepdims", .moves = {{"axes", 1}}},
    {"ReduceMin", 18, IRP_OP_REDUCE_MIN, 1, 2, 1, "keepdims noop_with_empty_axes"},
    {"ReduceProd", 1, IRP_OP_REDUCE_PROD, 1, 1, 1, "axes keepdims", .moves = {{"axes", 1}}},
    {"ReduceProd", 18, IRP_OP_REDUCE_PROD, 1, 2, 1, "keepdims noop_with_empty_axes"},
    {"ReduceSum", 1, IRP_OP_REDUCE_SUM, 1, 1, 1, "axes keepdims", .moves = {{"axes", 1}}},
    {"ReduceSum", 13, IRP_OP_REDUCE_SUM, 1, 2, 1, "keepdims noop_with_empty_axes"},
    {"Relu", 1, IRP_OP_RELU, 1, 1, 1, "consumed_inputs"},
    {"Relu", 6, IRP_OP_RELU, 1, 1, 1, ""},
    {"Reshape", 1, IRP_OP_RESHAPE, 1, 1, 1, "shape consumed_inputs", {{"allowzero", 0}}, {{"shape", 1}}},
    {"Reshape", 5, IRP_OP_RESHAPE, 2, 2, 1, "", {{"allowzero", 0}}},
    {"Reshape", 14, IRP_OP_RESHAPE, 2, 2, 1, "allowzero"},
    {"Resize", 10, IRP_OP_RESIZE, 2, 2, 1, "mode", EARLY_RESIZE, .adapt = irp_onnx_adapt_resize_10},
    {"Resize", 11, IRP_OP_RESIZE, 3, 4, 1, RESIZE, .adapt = irp_onnx_adapt_resize},
    {"Resize", 13, IRP_OP_RESIZE, 1, 4, 1, RESIZE, .adapt = irp_onnx_adapt_resize},
    {"Resize", 18, IRP_OP_RESIZE, 1, 4, 1, RESIZE " antialias axes keep_aspect_ratio_policy",
     .adapt = irp_onnx_adapt_resize},
    {"Round", 11, IRP_OP_ROUND, 1, 1, 1, ""},
    {"Scan", 8, 0, 0, 0, 0, ""},
    {"Scan", 9, IRP_OP_SCAN, 1, ONNX_MANY, ONNX_MANY, SCAN},
    {"ScatterND", 11, IRP_OP_SCATTER_ND, 3, 3, 1, ""},
    {"ScatterND", 16, IRP_OP_SCATTER_ND, 3, 3, 1, "reduction"},
    {"Selu", 6, IRP_OP_SELU, 1, 1, 1, "alpha gamma"},
    {"Shape", 1, IRP_OP_SHAPE, 1, 1, 1, ""},
    {"Shape", 15, IRP_OP_SHAPE, 1, 1, 1, "start end"},
    {"Sigmoid", 1, IRP_OP_SIGMOID, 1, 1, 1, "consumed_inputs"},
    {"Sigmoid", 6, IRP_OP_SIGMOID, 1, 1, 1, ""},
    {"Sign", 9, IRP_OP_SIGN, 1, 1, 1, ""},
    {"Sin", 7, IRP_OP_SIN, 1, 1, 1, ""},
    {"Size", 1, IRP_OP_SIZE, 1, 1, 1, ""},
    {"Slice", 1, IRP_OP_SLICE, 1, 1, 1, "starts ends axes",
     .moves = {{"starts", 1}, {"ends", 2}, {"axes", 3}}, .adapt = irp_onnx_adapt_slice_1},
    {"Slice", 10, IRP_OP_SLICE, 3, 5, 1, ""},
    {"Softmax", 1, IRP_OP_SOFTMAX, 1, 1, 1, "axis", {{"axis", 1}, {"flatten", 1}}},
    {"Softmax", 13, IRP_OP_SOFTMAX, 1, 1, 1, "axis"},
    {"Softplus", 1, IRP_OP_SOFTPLUS, 1, 1, 1, ""},
    {"SpaceToDepth", 1, IRP_OP_SPACE_TO_DEPTH, 1, 1, 1, "blocksize"},
    {"Split", 2, IRP_OP_SPLIT, 1, 1, ONNX_MANY, "axis split", .moves = {{"split", 1}}},
    {"Split", 13, IRP_OP_SPLIT, 1, 2, ONNX_MANY, "axis"},
    {"Split", 18, IRP_OP_SPLIT, 1, 2, ONNX_MANY, "axis num_outputs", .adapt = irp_onnx_adapt_split_18},
    {"Sqrt", 1, IRP_OP_SQRT, 1, 1, 1, "consumed_inputs"},
    {"Sqrt", 6, IRP_OP_SQRT, 1, 1, 1, ""},
    {"Squeeze", 1, IRP_OP_SQUEEZE, 1, 1, 1, "axes", .moves = {{"axes", 1}}, .adapt = irp_onnx_adapt_squeeze_1},
    {"Squeeze", 13, IRP_OP_SQUEEZE, 1, 2, 1, ""},
    {"Sub", 7, IRP_OP_SUB, 2, 2, 1, ""},
    {"Sum", 6, IRP_OP_SUM, 1, ONNX_MANY, 1, "", .adapt = irp_onnx_adapt_same_shapes},
    {"Sum", 8, IRP_OP_SUM, 1, ONNX_MANY, 1, ""},
    {"Tanh", 1, IRP_OP_TANH, 1, 1, 1, "consumed_inputs"},
    {"Tanh", 6, IRP_OP_TANH, 1, 1, 1, ""},
    {"Tile", 6, IRP_OP_TILE, 2, 2, 1, ""},
    {"TopK", 1, IRP_OP_TOP_K, 1, 1, 2, "axis k", .adapt = irp_onnx_adapt_top_k},
    {"TopK", 10, IRP_OP_TOP_K, 2, 2, 2, "axis"},
    {"TopK", 11, IRP_OP_TOP_K, 2, 2, 2, "axis largest sorted"},
    {"Transpose", 1, IRP_OP_TRANSPOSE, 1, 1, 1, "perm"},
    {"Trilu", 14, IRP_OP_TRILU, 1, 2, 1, "upper"},
    {"Unsqueeze", 1, IRP_OP_UNSQUEEZE, 1, 1, 1, "axes",
     .moves = {{"axes", 1}}, .adapt = irp_onnx_adapt_squeeze_1},
    {"Unsqueeze", 13, IRP_OP_UNSQUEEZE, 2, 2, 1, ""},
    {"Upsample", 7, IRP_OP_RESIZE, 1, 1, 1, "mode scales", EARLY_RESIZE, {{"scales", IRP_RESIZE_SCALES}},
     irp_onnx_adapt_upsample},
    {"Upsample", 9, IRP_OP_RESIZE, 2, 2, 1, "mode", EARLY_RESIZE, .adapt = irp_onnx_adapt_upsample},
    {"Upsample", 10, 0, 0, 0, 0, ""},
    {"Where", 9, IRP_OP_WHERE, 3, 3, 1, ""},
    {"Xor", 7, IRP_OP_XOR, 2, 2, 1, ""},
};
/* clang-format on */

const onnx_operator *irp_onnx_operator_at(size_t index) {
    return index < IRP_COUNT(operators) ? &operators[index] : NULL;
}

/* As irp_span_compare, without measuring `text` first: most comparisons end at the first byte. */
static int compare_name(irp_span name, const char *text) {
    for (size_t i = 0;; i++) {
        if (!text[i] || i == name.len) return (i < name.len) - (text[i] != 0);
        int order = irp_span_u8(name, i) - (uint8_t)text[i];
        if (order) return order;
    }
}

const onnx_operator *irp_onnx_find_operator(irp_span name, uint32_t opset) {
    const onnx_operator *found = NULL;
    for (size_t low = 0, high = IRP_COUNT(operators); low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = compare_name(name, operators[middle].name);
        if (order < 0 || (order == 0 && opset < operators[middle].since)) {
            high = middle;
        } else {
            if (order == 0) found = &operators[middle];
            low = middle + 1;
        }
    }
    return found && found->op ? found : NULL;
}

irp_status irp_onnx_check_defined(irp_checker *ck, irp_span name, uint32_t opset) {
    /* The table has every meaning from opset 7 on, and only some older ones. */
    enum { COMPLETE_FROM = 7, UPSAMPLE_WITHDRAWN = 10 };
    IRP_REQUIRE(ck, opset < UPSAMPLE_WITHDRAWN || !irp_span_is(name, "Upsample"), OP_NAMED,
                "opset %" PRIu32 " has no Upsample; Resize replaced it in opset %d", opset,
                UPSAMPLE_WITHDRAWN);
    const onnx_operator *row = irp_onnx_find_operator(name, UINT32_MAX);
    if (!row) return IRP_OK;
    while (row != operators && irp_span_is(name, row[-1].name)) row--;
    IRP_REQUIRE(ck, opset >= row->since || row->since <= COMPLETE_FROM, OP_NAMED,
                "opset %" PRIu32 " has no %s, which came in opset %u", opset, row->name,
                (unsigned)row->since);
    return IRP_OK;
}
