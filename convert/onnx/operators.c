#include "convert/onnx/operators.h"

#define POOL "auto_pad kernel_shape pads strides"
#define SCAN \
    "body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes scan_output_directions"

/* Columns: name, first opset, our operator, least and most inputs, most outputs, attributes. */
/* clang-format off */
static const onnx_operator operators[] = {
    {"Add", 7, IRP_OP_ADD, 2, 2, 1, ""},
    {"Conv", 1, IRP_OP_CONV, 2, 3, 1, POOL " dilations group"},
    {"If", 1, IRP_OP_IF, 1, 1, ONNX_MANY, "then_branch else_branch"},
    {"Loop", 1, IRP_OP_LOOP, 2, ONNX_MANY, ONNX_MANY, "body"},
    {"MatMul", 1, IRP_OP_MAT_MUL, 2, 2, 1, ""},
    {"MaxPool", 1, IRP_OP_MAX_POOL, 1, 1, 1, POOL},
    {"MaxPool", 8, IRP_OP_MAX_POOL, 1, 1, 2, POOL " storage_order"},
    {"MaxPool", 10, IRP_OP_MAX_POOL, 1, 1, 2, POOL " storage_order ceil_mode dilations"},
    {"Relu", 6, IRP_OP_RELU, 1, 1, 1, ""},
    {"Reshape", 1, IRP_OP_RESHAPE, 1, 1, 1, "shape consumed_inputs", {{"allowzero", 0}}, {{"shape", 1}}},
    {"Reshape", 5, IRP_OP_RESHAPE, 2, 2, 1, "", {{"allowzero", 0}}},
    {"Reshape", 14, IRP_OP_RESHAPE, 2, 2, 1, "allowzero"},
    {"Scan", 9, IRP_OP_SCAN, 1, ONNX_MANY, ONNX_MANY, SCAN},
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
