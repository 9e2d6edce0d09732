/* Counting the deferred nodes that were proved in every walk of their graph, or that never run. */
#include "format/callees.h"
#include "validator/infer/sizes/prover.h"

enum { REACHED = 1 << 0, NEVER_RUNS = 1 << 1, ABANDONED = 1 << 2 };

/* A callee stands before its callers, so one pass backwards reaches all that lies below a graph. */
static void mark_callees(const irp_graph *graph, uint8_t *marks) {
    irp_node node;
    for (uint32_t n = 0; irp_get_node(graph, n, &node); n++) {
        uint8_t mark = node.op == IRP_OP_CUSTOM && !(marks[graph->index] & NEVER_RUNS)
                           ? ABANDONED
                           : marks[graph->index] & (NEVER_RUNS | ABANDONED);
        irp_callees callees = irp_callees_of(graph, n);
        for (uint32_t g; mark && (g = irp_next_callee(&callees)) != IRP_NONE;) marks[g] |= mark;
    }
}

static uint32_t count_deferred(const irp_graph *graph) {
    uint32_t count = 0;
    for (uint32_t n = 0; n < graph->node_count; n++)
        if (irp_get_node_state(graph, n) == IRP_DEFERRED) count++;
    return count;
}

static bool is_lost(uint8_t mark) {
    return mark & ABANDONED || !(mark & (REACHED | NEVER_RUNS));
}

/* A node may be undecided in several walks. `seen` has a byte for each node of the model. */
static void count_undecided(irp_proof *p, const uint8_t *marks, const uint32_t *first_node, uint8_t *seen) {
    for (size_t i = 0; i < IRP_ITEM_COUNT(p->events, irp_event); i++) {
        irp_event event = IRP_ITEMS(p->events, irp_event)[i];
        if (event.kind != IRP_NODE_UNDECIDED || seen[first_node[event.graph] + event.node]) continue;
        seen[first_node[event.graph] + event.node] = 1;
        bool is_deferred = irp_get_node_state(&p->graphs[event.graph]->graph, event.node) == IRP_DEFERRED;
        if (is_deferred && is_lost(marks[event.graph])) continue; /* counted with its graph */
        p->undecided_count++;
        p->node_count -= is_deferred;
    }
}

void irp_count_proved(irp_proof *p) {
    static const uint8_t mark_of[] = {[IRP_GRAPH_WALKED] = REACHED,
                                      [IRP_GRAPH_NEVER_RUNS] = NEVER_RUNS,
                                      [IRP_GRAPH_ABANDONED] = ABANDONED,
                                      [IRP_NODE_SKIPPED] = 0};
    const irp_model *model = p->model;
    uint64_t nodes = (uint64_t)model->node_count[IRP_PROVED] + model->node_count[IRP_DEFERRED] +
                     model->node_count[IRP_UNCHECKED];
    uint32_t *first_node =
        irp_builder_alloc(irp_arena_of(p), (uint64_t)model->graph_count * sizeof *first_node);
    uint8_t *marks = irp_builder_alloc(irp_arena_of(p), model->graph_count + nodes);
    if (!first_node || !marks) return;
    memset(marks, 0, (size_t)(model->graph_count + nodes));
    for (size_t i = 0; i < IRP_ITEM_COUNT(p->events, irp_event); i++)
        marks[IRP_ITEMS(p->events, irp_event)[i].graph] |= mark_of[IRP_ITEMS(p->events, irp_event)[i].kind];
    uint32_t lost = 0, next = 0;
    irp_graph graph;
    for (uint32_t g = model->graph_count; g-- > 0 && irp_get_graph(model, g, &graph);) {
        first_node[g] = next;
        next += graph.node_count;
        if (graph.private_.depth) mark_callees(&graph, marks);
        if (is_lost(marks[g])) lost += count_deferred(&graph);
    }
    p->node_count = model->node_count[IRP_DEFERRED] - lost;
    p->undecided_count = lost;
    count_undecided(p, marks, first_node, marks + model->graph_count);
}
