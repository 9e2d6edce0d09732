#include "convert/onnx/adapt_elementwise.h"

#include <float.h>

static irp_type input_type(const onnx_node *node, uint32_t input) {
    irp_operand operand;
    irp_load_operand(irp_draft_view(node->scope->graph->draft), onnx_indices(&node->inputs).at[input], false,
                     &operand);
    return operand.type;
}

static irp_status check_kind(const onnx_node *node, const char *name, irp_attribute_kind kind) {
    const onnx_attribute *given = irp_onnx_find_attribute(node, irp_str(name));
    IRP_REQUIRE(node->scope->import->ck, !given || given->kind == kind, ATTRIBUTE,
                "attribute '%s' is %s, expected %s", name, irp_onnx_kind_name(given->kind),
                irp_onnx_kind_name(kind));
    return IRP_OK;
}

/* Gives `result` the value of `tensor`, in the element type of the node's first input. */
static void emit_cast(const onnx_node *node, irp_origin origin, uint32_t tensor, irp_result *result) {
    const irp_attribute_spec *specs = irp_op_CAST_LIKE.attributes;
    uint8_t storage[2][8];
    const irp_attribute defaults[] = {irp_default_attribute(&specs[0], storage[0]),
                                      irp_default_attribute(&specs[1], storage[1])};
    const uint32_t inputs[] = {tensor, onnx_indices(&node->inputs).at[0]};
    irp_emit(node->scope->graph->draft, node->scope->import->ck,
             &(irp_emission){IRP_OP_CAST_LIKE, IRP_EMPTY, origin, {inputs, 2}, defaults, 2, result, 1});
}

irp_status irp_onnx_append_float(onnx_node *node, irp_origin origin, const char *name, float initial) {
    const onnx_attribute *given = irp_onnx_find_attribute(node, irp_str(name));
    const onnx_attribute missing = {.kind = IRP_ATTR_FLOAT,
                                    .values = {.value = irp_f32_bits(initial), .bytes = IRP_EMPTY}};
    IRP_TRY(check_kind(node, name, IRP_ATTR_FLOAT));
    irp_result bound = {true, IRP_EMPTY, IRP_UNKNOWN_TYPE,
                        .tensor = irp_onnx_add_literal(node->scope, given ? given : &missing, IRP_EMPTY)};
    if (input_type(node, 0).element != IRP_F32) emit_cast(node, origin, bound.tensor, &bound);
    return ONNX_PUSH(node->scope->import, &node->inputs, bound.tensor) ? IRP_OK : IRP_NO_MEMORY;
}

irp_status irp_onnx_adapt_clip(onnx_node *node, irp_emission *emission) {
    if (emission->inputs.at[0] == IRP_NONE) return IRP_OK; /* which Clip's row reports */
    IRP_TRY(irp_onnx_append_float(node, emission->origin, "min", -FLT_MAX));
    IRP_TRY(irp_onnx_append_float(node, emission->origin, "max", FLT_MAX));
    emission->inputs = onnx_indices(&node->inputs);
    return IRP_OK;
}

irp_status irp_onnx_adapt_dropout(onnx_node *node, irp_emission *emission) {
    (void)emission;
    IRP_TRY(check_kind(node, "ratio", IRP_ATTR_FLOAT));
    return check_kind(node, "seed", IRP_ATTR_INT);
}

/* The mask comes from a Dropout of its own, so that the node keeps its name and its main result. */
irp_status irp_onnx_adapt_dropout_mask(onnx_node *node, irp_emission *emission) {
    IRP_TRY(irp_onnx_adapt_dropout(node, emission));
    if (emission->result_count < 2 || !emission->results[1].present || emission->inputs.at[0] == IRP_NONE)
        return IRP_OK;
    unsigned element = input_type(node, 0).element;
    if (element && !irp_element_in(element, IRP_FLOATS)) return IRP_OK; /* which Dropout's row reports */
    irp_result results[] = {{true, IRP_EMPTY, IRP_UNKNOWN_TYPE}, {true, IRP_EMPTY, IRP_UNKNOWN_TYPE}};
    irp_emit(
        node->scope->graph->draft, node->scope->import->ck,
        &(irp_emission){IRP_OP_DROPOUT, IRP_EMPTY, emission->origin, emission->inputs, NULL, 0, results, 2});
    emit_cast(node, emission->origin, results[1].tensor, &emission->results[1]);
    emission->result_count = 1;
    return IRP_OK;
}

irp_status irp_onnx_adapt_same_shapes(onnx_node *node, irp_emission *emission) {
    irp_checker *ck = node->scope->import->ck;
    irp_type shared = IRP_UNKNOWN_TYPE;
    for (uint32_t i = 0; i < emission->inputs.count; i++) {
        irp_type next = input_type(node, i);
        IRP_REQUIRE(ck, irp_shapes_agree(&shared, &next), SHAPES_AGREE,
                    "input %" PRIu32 " is %s and an earlier one is %s; they broadcast only from opset 8", i,
                    IRP_TYPE(ck, &next), IRP_TYPE(ck, &shared));
        irp_merge_types(&shared, &next);
    }
    return IRP_OK;
}
