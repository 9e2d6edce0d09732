/* Networks repeat their layers, and a rule is a pure function of a node's attributes and operands. So a node
 * that equals a proved one in all that a rule can see is proved too, and comparing costs less than the rule.
 * Twins are sought as a compressor seeks matches: as far back as the last one was, or else at the last node
 * with the same operator. */
#include "validator/stages.h"

/* After this many nodes without a twin, only some are tried, so that a graph without any loses little. */
enum { PATIENCE = 8, SPARSE_TRIES = 7 };

IRP_HOT bool same_dims(const irp_graph *graph, uint32_t a, uint32_t b) {
    return irp_short_equal(IRP_TENSOR_PART(graph, a, DIMS_END, DIMS),
                           IRP_TENSOR_PART(graph, b, DIMS_END, DIMS));
}

/* Of two constants with the same type, that are input `slot` of their nodes. */
static bool same_value(const irp_graph *graph, irp_op op, uint32_t slot, irp_span a, irp_span b) {
    if (slot >= IRP_MAX_ROW_INPUTS ||
        !irp_rule_reads_value(&irp_get_op(op)->inputs[slot], irp_span_u8(a, IRP_TENSOR_ELEMENT)))
        return true;
    return irp_span_equal(irp_inline_buffer(graph->model, irp_span_u32(a, IRP_TENSOR_SOURCE)),
                          irp_inline_buffer(graph->model, irp_span_u32(b, IRP_TENSOR_SOURCE)));
}

static bool same_attributes(const irp_graph *graph, irp_range own, irp_range others) {
    if (own.end - own.begin != others.end - others.begin) return false;
    for (uint32_t i = 0; i < own.end - own.begin; i++) {
        irp_attribute a = irp_stored_attribute(graph, own.begin + i),
                      b = irp_stored_attribute(graph, others.begin + i);
        if (a.kind != b.kind || a.name.len || !irp_span_equal(a.value, b.value)) return false;
    }
    return true;
}

/* The `run` nodes before this one have twins at the same distance. Their results have thus been compared. */
IRP_HOT bool are_twins(const irp_graph *restrict graph, uint32_t index, uint32_t distance, uint32_t run) {
    _Static_assert(IRP_NODE_OPERANDS_END == 4, "the operator and the count of outputs come before it");
    _Static_assert(IRP_TENSOR_SOURCE == 8 && IRP_TENSOR_SLOT == 12, "the type and role come before them");
    const irp_span *tables = graph->private_.table;
    uint32_t head = irp_field(tables, IRP_TABLE_NODES, index, 0), twin = index - distance;
    irp_span own = irp_all_operands(graph, index), others = irp_all_operands(graph, twin);
    if (head != irp_field(tables, IRP_TABLE_NODES, twin, 0) || own.len != others.len) return false;
    for (uint32_t slot = 0; slot < irp_index_count(own); slot++) {
        uint32_t a = irp_index_at(own, slot), b = irp_index_at(others, slot);
        if (a == b) continue;
        if (a >= graph->tensor_count || b >= graph->tensor_count) return false;
        irp_span first = irp_tensor_record(graph, a), second = irp_tensor_record(graph, b);
        unsigned role = irp_span_u8(first, IRP_TENSOR_ROLE);
        if (irp_span_u64(first, 0) != irp_span_u64(second, 0)) return false;
        if (role == IRP_ROLE_RESULT && index - 1 - irp_span_u32(first, IRP_TENSOR_SOURCE) < run &&
            irp_span_u64(first, IRP_TENSOR_SOURCE) - irp_span_u64(second, IRP_TENSOR_SOURCE) == distance)
            continue;
        if (!same_dims(graph, a, b) ||
            irp_tensor_is_quantized(graph, a) != irp_tensor_is_quantized(graph, b) ||
            (role == IRP_ROLE_CONSTANT && !same_value(graph, (irp_op)(head & 0xFFFF), slot, first, second)))
            return false;
    }
    irp_range mine = irp_node_attributes(graph, index), theirs = irp_node_attributes(graph, twin);
    return (mine.begin == mine.end && theirs.begin == theirs.end) || same_attributes(graph, mine, theirs);
}

bool irp_has_proved_twin(irp_twins *restrict twins, const irp_graph *restrict graph, uint32_t index,
                         irp_op op) {
    uint32_t *last = &twins->last[op % IRP_COUNT(twins->last)];
    uint32_t reach = index - twins->proved_from, distance = twins->distance, nearest = index - *last;
    *last = index;
    if (++twins->misses > PATIENCE && twins->misses % SPARSE_TRIES) return false;
    while (distance - 1 >= reach || !are_twins(graph, index, distance, twins->run)) {
        twins->run = 0;
        if (distance == nearest) return false;
        distance = nearest;
    }
    twins->distance = distance;
    twins->run++;
    twins->misses = 0;
    return true;
}
