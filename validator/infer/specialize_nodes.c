/* Copying a graph's nodes, each through its shape rule. */
#include "format/callees.h"
#include "validator/infer/fold.h"
#include "validator/infer/promote.h"

/* Tensor and graph attributes hold indices, which change. */
static void renumber_attribute(irp_graph_copy *c, irp_node_copy *node, irp_attribute *attribute,
                               irp_vector *captured) {
    unsigned kind = irp_item_kind(attribute->kind);
    if (kind != IRP_ATTR_TENSOR && kind != IRP_ATTR_GRAPH) return;
    uint8_t *items = irp_builder_alloc(c->binder->builder, attribute->value.len);
    if (!items) return;
    for (uint32_t i = 0; !irp_copy_has_failed(c) && i < irp_index_count(attribute->value); i++) {
        uint32_t item = irp_index_at(attribute->value, i);
        uint32_t copied = kind == IRP_ATTR_TENSOR ? irp_copy_tensor(c, item)
                                                  : irp_specialize_body(c->binder, c, node, item, captured);
        irp_store(items + (size_t)i * 4, copied, 4);
        if (kind == IRP_ATTR_GRAPH) node->next_capture += irp_capture_count(c->binder->model, item);
    }
    attribute->value.ptr = items;
}

static void read_node(irp_graph_copy *c, irp_node_copy *node) {
    irp_range range = irp_node_attributes(&c->graph, node->index);
    node->inputs.len = node->attributes.len = 0;
    node->own_inputs = irp_index_count(node->stored.inputs);
    for (uint32_t a = range.begin; a < range.end; a++) {
        irp_attribute attribute = irp_stored_attribute(&c->graph, a);
        irp_builder_append(c->binder->builder, &node->attributes, IRP_BYTES_OF(attribute));
    }
    irp_callees callees = irp_callees_of(&c->graph, node->index);
    for (uint32_t g; (g = irp_next_callee(&callees)) != IRP_NONE;)
        node->own_inputs -= irp_capture_count(c->binder->model, g);
    for (uint32_t i = 0; i < node->own_inputs; i++)
        irp_push_index(c, &node->inputs, irp_copy_tensor(c, irp_index_at(node->stored.inputs, i)));
    node->next_capture = node->own_inputs;
    node->emission = (irp_emission){node->stored.op,
                                    node->stored.name,
                                    .origin = irp_node_origin(&c->graph, node->index),
                                    .inputs = irp_indices_in(&node->inputs),
                                    .attributes = IRP_ITEMS(node->attributes, irp_attribute),
                                    .attribute_count = range.end - range.begin,
                                    .fold = true};
}

static bool writes_variable(const irp_graph_copy *c, irp_span outputs) {
    irp_tensor tensor;
    for (uint32_t i = 0; i < irp_index_count(outputs); i++)
        if (irp_get_tensor(&c->graph, irp_index_at(outputs, i), &tensor) && tensor.role == IRP_ROLE_VARIABLE)
            return true;
    return false;
}

/* Adds the node without running its shape rule. The validator will check it. */
static void add_as_declared(irp_graph_copy *c, irp_node_copy *node) {
    const irp_emission *e = &node->emission;
    for (uint32_t i = 0; i < irp_index_count(node->stored.outputs); i++)
        irp_push_index(c, &node->results, irp_copy_tensor(c, irp_index_at(node->stored.outputs, i)));
    irp_add_node(c->draft, e->op, e->name, e->inputs, irp_indices_in(&node->results), e->attributes,
                 e->attribute_count);
    irp_set_origin(c->draft, e->origin);
}

bool irp_declare_results(irp_graph_copy *c, irp_node_copy *node) {
    irp_span outputs = node->stored.outputs;
    node->results.len = 0;
    irp_result *results = irp_builder_extend(c->binder->builder, &node->results,
                                             (uint64_t)irp_index_count(outputs) * sizeof *results);
    if (!results) return false;
    for (uint32_t i = 0; i < irp_index_count(outputs); i++) {
        irp_tensor tensor;
        results[i] = (irp_result){irp_index_at(outputs, i) != IRP_NONE, .declared = IRP_UNKNOWN_TYPE,
                                  .tensor = IRP_NONE};
        if (irp_bound_tensor(c, irp_index_at(outputs, i), &tensor))
            results[i] =
                (irp_result){true, tensor.name, tensor.type, IRP_CONTRACT, tensor.quantization, IRP_NONE};
    }
    node->emission.results = results;
    node->emission.result_count = irp_index_count(outputs);
    if (c->binder->promoter) irp_doubt_results(c, node);
    return true;
}

void irp_map_results(irp_graph_copy *c, const irp_node_copy *node) {
    const irp_result *results = node->emission.results;
    for (uint32_t i = 0; i < node->emission.result_count; i++)
        if (results[i].present) *irp_mapped(c, irp_index_at(node->stored.outputs, i)) = results[i].tensor;
}

static void emit_node(irp_graph_copy *c, irp_node_copy *node) {
    if (!irp_declare_results(c, node)) return;
    size_t owned = c->binder->builder->owned.len;
    irp_emit(c->draft, c->binder->ck, &node->emission);
    /* A folded value can take ten times the room of its node. */
    if (c->binder->builder->owned.len > owned) irp_binder_spend(c->binder, sizeof(irp_folded));
    irp_map_results(c, node);
}

static void copy_node(irp_graph_copy *c, irp_node_copy *node) {
    bool is_if = node->stored.op == IRP_OP_IF && !c->binder->as_declared && !c->binder->promoter,
         stateful = writes_variable(c, node->stored.outputs);
    if (is_if && !stateful && irp_inline_decided_branch(c, node)) return;
    if (c->binder->promoter && !stateful && irp_promote_node(c, node)) return;
    irp_vector captured = {0};
    if (is_if) irp_specialize_branches(c, node, &captured);
    for (uint32_t a = 0; !is_if && a < node->emission.attribute_count; a++)
        renumber_attribute(c, node, &IRP_ITEMS(node->attributes, irp_attribute)[a], &captured);
    irp_builder_append(c->binder->builder, &node->inputs, irp_vector_span(&captured));
    irp_vector_free(&c->binder->builder->allocator, &captured);
    node->emission.inputs = irp_indices_in(&node->inputs);
    node->results.len = 0;
    irp_place_at_node(c, node->index);
    if (irp_copy_has_failed(c)) return;
    if (stateful || c->binder->as_declared)
        add_as_declared(c, node);
    else
        emit_node(c, node);
}

/* Callers share a graph's variables, and would not share those of their copies of it. */
static void copy_variables(irp_graph_copy *c) {
    const irp_binder *binder = c->binder;
    bool any = false;
    /* They keep their order, since a node must list those that it writes in that order. */
    for (uint32_t t = 0; !irp_copy_has_failed(c) && t < c->graph.tensor_count; t++) {
        if (irp_tensor_role(&c->graph, t) != IRP_ROLE_VARIABLE) continue;
        irp_copy_tensor(c, t);
        any = true;
    }
    if (!any || irp_is_trial(binder)) return;
    if (binder->copied_by[c->graph.index] == binder->entry)
        irp_builder_fail(binder->builder, IRP_RULE_BINDING,
                         "the model cannot be bound: several nodes call one subgraph that has variables");
    binder->copied_by[c->graph.index] = binder->entry;
}

void irp_copy_nodes(irp_graph_copy *c) {
    copy_variables(c);
    irp_node_copy node = {0};
    for (; !irp_copy_has_failed(c) && irp_get_node(&c->graph, node.index, &node.stored); node.index++) {
        irp_place_at_node(c, node.index);
        read_node(c, &node);
        if (!irp_copy_has_failed(c)) copy_node(c, &node);
    }
    irp_vector *lists[] = {&node.inputs, &node.results, &node.attributes};
    for (size_t i = 0; i < IRP_COUNT(lists); i++) irp_vector_free(&c->binder->builder->allocator, lists[i]);
}
