/* What the rows cannot say about TopK, BatchNormalization, LSTM and GRU. */
#include "convert/onnx/adapt_reduce.h"

irp_status irp_onnx_adapt_top_k(onnx_node *node, irp_emission *emission) {
    const onnx_attribute *k = irp_onnx_find_attribute(node, irp_str("k"));
    IRP_REQUIRE(node->scope->import->ck, k && k->kind == IRP_ATTR_INT, ATTRIBUTE,
                "required attribute 'k' is %s, expected INT", k ? irp_onnx_kind_name(k->kind) : "missing");
    onnx_attribute list = *k;
    list.kind = IRP_ATTR_INTS;
    uint32_t constant = irp_onnx_add_literal(node->scope, &list, IRP_EMPTY);
    if (!ONNX_PUSH(node->scope->import, &node->inputs, constant)) return IRP_NO_MEMORY;
    emission->inputs = onnx_indices(&node->inputs);
    return IRP_OK;
}

static bool is_zero(const onnx_node *node, const char *name, bool if_missing) {
    const onnx_attribute *given = irp_onnx_find_attribute(node, irp_str(name));
    return given ? given->kind == IRP_ATTR_INT && given->values.value == 0 : if_missing;
}

/* Before opset 14, a node trains if it has further outputs, and its statistics are then other than ours. */
bool irp_onnx_covers_batch_norm_7(const onnx_node *node) {
    size_t outputs = IRP_ITEM_COUNT(node->results, irp_result);
    if (outputs > 5) return true; /* in no form, as the row then reports */
    for (size_t i = 1; i < outputs; i++)
        if (IRP_ITEMS(node->results, irp_result)[i].present) return false;
    return !is_zero(node, "spatial", false);
}

bool irp_onnx_covers_batch_norm_1(const onnx_node *node) {
    return !is_zero(node, "is_test", true) && irp_onnx_covers_batch_norm_7(node);
}

static irp_status require_type_of_x(const onnx_node *node, const irp_emission *emission, unsigned input) {
    const irp_graph *graph = irp_draft_view(node->scope->graph->draft);
    irp_checker *ck = node->scope->import->ck;
    irp_operand x, parameter;
    irp_load_operand(graph, emission->inputs.at[0], false, &x);
    irp_load_operand(graph, emission->inputs.at[input], false, &parameter);
    IRP_REQUIRE(ck, irp_elements_agree(&x.type, &parameter.type), OPERAND_TYPE,
                "%s is %s, and X is %s; in this opset their element types must agree",
                irp_get_op(emission->op)->inputs[input].name, IRP_TYPE(ck, &parameter.type),
                IRP_TYPE(ck, &x.type));
    return IRP_OK;
}

enum { BATCH_NORM_SCALE = 1, BATCH_NORM_MEAN = 3 };

irp_status irp_onnx_adapt_batch_norm_14(onnx_node *node, irp_emission *emission) {
    return require_type_of_x(node, emission, BATCH_NORM_SCALE);
}

irp_status irp_onnx_adapt_batch_norm_1(onnx_node *node, irp_emission *emission) {
    if (emission->result_count > 1) emission->result_count = 1; /* the others are absent */
    IRP_TRY(require_type_of_x(node, emission, BATCH_NORM_SCALE));
    return require_type_of_x(node, emission, BATCH_NORM_MEAN);
}

/* Our 0 stands for an attribute that was left out. */
irp_status irp_onnx_adapt_recurrent(onnx_node *node, irp_emission *emission) {
    (void)emission;
    IRP_REQUIRE(node->scope->import->ck, !is_zero(node, "hidden_size", false), ATTRIBUTE_VALUE,
                "hidden_size is 0, expected at least 1");
    return IRP_OK;
}
