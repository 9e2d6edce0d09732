/* Running a stored node's rule, and comparing its results with the declared ones. */
#include "validator/stages.h"

typedef struct {
    const irp_graph *graph;
    irp_span inputs;
    bool all_derived; /* every result is fixed, and as the rule computed it */
} stored_node;

static void load_input(const irp_call *call, uint32_t index, bool with_value, irp_operand *operand) {
    const stored_node *node = call->context;
    irp_load_operand(node->graph, irp_index_at(node->inputs, index), with_value, operand);
}

/* The usual case, settled on the record itself: a plain tensor of exactly this fixed type. Its size has been
 * checked with the tensor. */
static bool is_declared_as(const irp_graph *graph, uint32_t tensor, const irp_type *type) {
    irp_span record = irp_tensor_record(graph, tensor), dims = IRP_TENSOR_PART(graph, tensor, DIMS_END, DIMS);
    _Static_assert(IRP_TENSOR_ELEMENT == 0 && IRP_PLAIN == 0 && IRP_ROLE_RESULT == 0,
                   "all else in the first 8 bytes is zero");
    if (irp_span_u64(record, 0) != type->element || type->element == IRP_UNTYPED || type->containers ||
        type->rank != (int64_t)(dims.len / 8) || irp_tensor_is_quantized(graph, tensor))
        return false;
    uint64_t differences = 0, signs = 0;
    for (size_t i = 0; i < dims.len / 8; i++) {
        differences |= irp_span_u64(irp_span_item(dims, i, 8), 0) ^ (uint64_t)type->dim[i];
        signs |= (uint64_t)type->dim[i];
    }
    return differences == 0 && signs <= INT64_MAX;
}

static irp_status compare_result(irp_call *call, uint32_t index, const irp_type *computed) {
    stored_node *node = call->context;
    uint32_t tensor = irp_index_at(call->outputs, index);
    if (is_declared_as(node->graph, tensor, computed)) return IRP_OK;
    IRP_TRY(irp_check_size(call, index, computed));
    irp_operand declared;
    irp_load_operand(node->graph, tensor, false, &declared);
    call->ck->place.tensor = tensor;
    IRP_TRY(irp_check_result(call, index, &declared.type, computed));
    call->ck->place.tensor = IRP_NONE;
    node->all_derived &= irp_type_is_fixed(&declared.type) && irp_type_is_fixed(computed);
    return IRP_OK;
}

/* A Custom node has no rule, but its subgraphs' captures are wiring. They are its last inputs. */
static irp_status check_custom(irp_call *call, const irp_graph *graph, irp_range attributes) {
    IRP_REQUIRE(call->ck, call->attribute[IRP_CUSTOM_NAME].len > 0, OP_NAMED,
                "the custom operator has no name");
    for (uint32_t a = attributes.end; a > attributes.begin; a--) {
        irp_attribute attribute = irp_stored_attribute(graph, a - 1);
        if (irp_item_kind(attribute.kind) == IRP_ATTR_GRAPH)
            IRP_TRY(irp_take_captures(call, attribute.value));
    }
    return IRP_OK;
}

irp_status irp_bind_stored_attributes(irp_call *call, const irp_graph *graph, uint32_t node) {
    irp_range range = irp_node_attributes(graph, node);
    irp_attribute attributes[IRP_MAX_ROW_ATTRIBUTES];
    uint32_t count = range.end - range.begin;
    if (count == 0 && !call->op->attributes[0].name) return IRP_OK;
    for (uint32_t a = 0; a < count && a < IRP_MAX_ROW_ATTRIBUTES; a++)
        attributes[a] = irp_stored_attribute(graph, range.begin + a);
    return irp_bind_attributes(call, attributes, count);
}

irp_status irp_check_rule(irp_checker *ck, const irp_graph *graph, uint32_t index, const irp_node *node,
                          irp_node_state *state) {
    stored_node stored = {graph, node->inputs, true};
    irp_call call;
    irp_begin_call(&call, ck, irp_get_op(node->op), graph->model, irp_index_count(node->inputs),
                   node->outputs);
    call.load = load_input;
    call.yield = compare_result;
    call.context = &stored;
    *state = IRP_UNCHECKED;
    IRP_TRY(irp_bind_stored_attributes(&call, graph, index));
    if (node->op == IRP_OP_CUSTOM) return check_custom(&call, graph, irp_node_attributes(graph, index));
    IRP_TRY(irp_apply_rule(&call));
    if (call.quantized && (call.op->flags & IRP_OP_BIASED)) irp_check_bias_scale(ck, graph, index, node);
    *state = call.all_fixed && stored.all_derived ? IRP_PROVED : IRP_DEFERRED;
    return IRP_OK;
}

irp_node_state irp_get_node_state(const irp_graph *graph, uint32_t index) {
    irp_checker quiet = irp_checker_make(NULL);
    irp_node node;
    irp_node_state state = IRP_UNCHECKED;
    if (irp_get_node(graph, index, &node) && irp_get_op(node.op))
        irp_check_rule(&quiet, graph, index, &node, &state);
    return state;
}
