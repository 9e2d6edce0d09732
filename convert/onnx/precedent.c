/* A large graph is a few kinds of layer, many times over. A node with the operator, the attribute bytes and
 * the operand types of an earlier one that gave no finding would pass the same checks and come out the same,
 * so it is copied from that one. */
#include "convert/onnx/importer.h"

enum { LEAST_NODES = 16, PRECEDENT_BITS = 8 };
/* After this many nodes without a precedent, only some are tried, so that a graph without any loses little.
 */
enum { PATIENCE = 1024, SPARSE_TRIES = 17 };

void irp_onnx_keep_precedents(onnx_node *node, uint32_t list_length) {
    if (list_length < LEAST_NODES) return;
    onnx_import *import = node->scope->import;
    void *all =
        irp_vector_extend(import->allocator, &node->precedents, sizeof(onnx_precedent) << PRECEDENT_BITS);
    if (onnx_got(import, all)) memset(all, 0, node->precedents.len);
}

/* A collision only costs a translation, so the hash samples what is cheap to reach. */
static uint64_t hash_node(const onnx_node *node) {
    irp_span attributes = node->field[NODE_ATTRIBUTES].rest;
    uint64_t hash = irp_name_digest(node->field[NODE_OP_TYPE].bytes);
    for (size_t at = 0; at < attributes.len; at += 8) hash = irp_mix(hash, irp_span_u64(attributes, at));
    const irp_graph *view = &node->scope->graph->draft->view; /* its tables are always current */
    irp_indices inputs = onnx_indices(&node->inputs);
    for (uint32_t i = 0; i < inputs.count; i++) {
        irp_span dims = IRP_TENSOR_PART(view, inputs.at[i], DIMS_END, DIMS);
        hash =
            irp_mix(hash, dims.len + (irp_span_u64(dims, 8) << 8) + (irp_span_u64(dims, dims.len - 8) << 24));
    }
    return hash;
}

onnx_precedent *irp_onnx_find_precedent(onnx_node *node) {
    if (++node->misses > PATIENCE && node->misses % SPARSE_TRIES) return NULL;
    const irp_pb_slot *field = node->field;
    const irp_result *result = IRP_ITEMS(node->results, irp_result);
    if (!node->precedents.len || node->results.len != sizeof *result || !result->present ||
        !irp_is_undeclared(result))
        return NULL;
    if (!field[NODE_OP_TYPE].bytes.len || field[NODE_DOMAIN].bytes.len || field[NODE_OVERLOAD].bytes.len)
        return NULL;
    /* In a function, an attribute may be a reference, and following one counts towards a limit. */
    if (node->scope->call && field[NODE_ATTRIBUTES].count) return NULL;
    return &IRP_ITEMS(node->precedents, onnx_precedent)[hash_node(node) >> (64 - PRECEDENT_BITS)];
}

bool irp_onnx_follow_precedent(onnx_node *node, const onnx_precedent *precedent) {
    const irp_pb_slot *field = node->field;
    irp_draft *draft = node->scope->graph->draft;
    if (!irp_short_equal(precedent->op_type, field[NODE_OP_TYPE].bytes) ||
        !irp_short_equal(precedent->attributes, field[NODE_ATTRIBUTES].rest) ||
        !irp_emit_like(draft, precedent->emitted, field[NODE_NAME].bytes, onnx_indices(&node->inputs),
                       IRP_ITEMS(node->results, irp_result)))
        return false;
    irp_set_origin(draft, (irp_origin){precedent->op_type, node->index});
    node->misses = 0;
    return true;
}
