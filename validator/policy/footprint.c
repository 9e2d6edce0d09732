/* The memory that a model's tensors need (spec/rules.md, P005). Each tensor lists its consumers in order, so
 * one pass over the nodes sees each tensor's first and last use, without scratch memory. */
#include "validator/policy/footprint.h"

#include "format/callees.h"
#include "validator/ops/operator.h"

/* Telling whether a tensor is an output takes a search. Any past this many count as live throughout. */
enum { SEARCHED_OUTPUTS = 256 };

static uint64_t saturating_add(uint64_t a, uint64_t b) {
    uint64_t sum;
    return irp_add_u64(a, b, &sum) ? sum : UINT64_MAX;
}

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static bool find_bound(const irp_measurement *m, const irp_graph *graph, uint32_t index, uint64_t *bytes) {
    return m->bounds.most_bytes && m->bounds.most_bytes(m->bounds.context, graph->index, index, bytes);
}

/* A size that is neither known nor bounded counts as 0. */
static uint64_t bytes_of(const irp_measurement *m, const irp_graph *graph, uint32_t index) {
    uint64_t size = irp_tensor_size(graph, index), most;
    if (size != IRP_NO_SIZE) return size;
    return index < graph->tensor_count && find_bound(m, graph, index, &most) ? most : 0;
}

/* A capture is its caller's tensor, and an input's default is among the weights. */
static bool is_activation(const irp_graph *graph, uint32_t index) {
    irp_tensor tensor;
    if (!irp_get_tensor(graph, index, &tensor)) return false;
    if (tensor.role != IRP_ROLE_INPUT) return tensor.role == IRP_ROLE_RESULT;
    uint32_t slot = irp_span_u32(irp_tensor_record(graph, index), IRP_TENSOR_SLOT);
    return tensor.buffer == IRP_NONE && slot < irp_index_count(graph->inputs) - graph->capture_count;
}

static uint64_t activation_bytes(const irp_measurement *m, const irp_graph *graph, uint32_t index) {
    return is_activation(graph, index) ? bytes_of(m, graph, index) : 0;
}

static bool is_output(const irp_graph *graph, uint32_t tensor) {
    for (uint32_t i = 0; i < irp_min_u64(irp_index_count(graph->outputs), SEARCHED_OUTPUTS); i++)
        if (irp_index_at(graph->outputs, i) == tensor) return true;
    return false;
}

/* Gives the tensor's bytes if input `slot` of `node` is its last use; with both IRP_NONE, if it has no use.
 */
static uint64_t freed_after(const irp_measurement *m, const irp_graph *graph, uint32_t tensor, uint32_t node,
                            uint32_t slot) {
    irp_span consumers = IRP_TENSOR_PART(graph, tensor, CONSUMERS_END, CONSUMERS);
    uint64_t end = irp_index_count(consumers);
    bool last = irp_index_at(consumers, end - 2) == node && irp_index_at(consumers, end - 1) == slot;
    return last && !is_output(graph, tensor) ? activation_bytes(m, graph, tensor) : 0;
}

/* The most that any graph which the node calls may need. */
static uint64_t callee_bytes(const irp_measurement *m, const irp_graph *graph, uint32_t node) {
    uint64_t most = 0;
    irp_callees callees = irp_callees_of(graph, node);
    irp_graph callee;
    while (irp_get_graph(graph->model, irp_next_callee(&callees), &callee))
        most = larger(most, m->peak_by_depth[callee.private_.depth]);
    return most;
}

/* Counts what is not an activation, and notes the first size that is not known. */
static void measure_tensors(irp_measurement *m, const irp_graph *graph, uint32_t first) {
    irp_footprint *footprint = &m->detail.footprint;
    irp_tensor tensor;
    for (uint32_t t = first; irp_get_tensor(graph, t, &tensor); t++) {
        bool is_state = tensor.role == IRP_ROLE_VARIABLE || tensor.role == IRP_ROLE_SCRATCH,
             is_stripped = tensor.role == IRP_ROLE_STRIPPED;
        if (is_state) m->state = saturating_add(m->state, bytes_of(m, graph, t));
        if (is_stripped) footprint->weights = saturating_add(footprint->weights, bytes_of(m, graph, t));
        bool counts =
            (is_state || is_stripped || is_activation(graph, t)) && tensor.type.element != IRP_RESOURCE;
        if (!counts || irp_tensor_size(graph, t) != IRP_NO_SIZE) continue;
        uint64_t most;
        bool is_bounded = find_bound(m, graph, t, &most);
        m->detail.uses_bounds |= is_bounded;
        m->detail.has_open_weights |= is_stripped && !is_bounded;
        if (is_bounded || !footprint->complete) continue;
        footprint->complete = false;
        m->detail.open_graph = graph->index;
        m->detail.open_tensor = t;
    }
}

static void note_live(irp_measurement *m, const irp_graph *graph, uint32_t node, uint64_t live) {
    uint64_t *peak = &m->peak_by_depth[graph->private_.depth];
    *peak = larger(*peak, live);
    if (live <= m->detail.footprint.activations) return;
    m->detail.footprint.activations = live;
    m->detail.peak_graph = graph->index;
    m->detail.peak_node = node;
}

/* More can be freed than is live only after a sum has stopped at the top, which then stays the peak. */
static uint64_t saturating_subtract(uint64_t live, uint64_t freed) {
    return live - irp_min_u64(live, freed);
}

static uint64_t measure_node(irp_measurement *m, const irp_graph *graph, uint32_t index, uint64_t live) {
    irp_node node;
    irp_unnamed_node(graph, index, &node);
    for (uint32_t i = 0; i < irp_index_count(node.outputs); i++)
        live = saturating_add(live, activation_bytes(m, graph, irp_index_at(node.outputs, i)));
    note_live(m, graph, index, saturating_add(live, callee_bytes(m, graph, index)));
    bool keeps_operands = node.op == IRP_OP_WRITE_RESOURCE || node.op == IRP_OP_FILL_TABLE;
    for (uint32_t i = 1; keeps_operands && i < irp_index_count(node.inputs); i++)
        m->resources = saturating_add(m->resources, bytes_of(m, graph, irp_index_at(node.inputs, i)));
    for (uint32_t i = 0; i < irp_index_count(node.inputs); i++)
        live = saturating_subtract(live, freed_after(m, graph, irp_index_at(node.inputs, i), index, i));
    for (uint32_t i = 0; i < irp_index_count(node.outputs); i++)
        live = saturating_subtract(live,
                                   freed_after(m, graph, irp_index_at(node.outputs, i), IRP_NONE, IRP_NONE));
    return live;
}

void irp_measure_part(irp_measurement *m, const irp_graph *graph, uint32_t carried, uint64_t *live) {
    measure_tensors(m, graph, carried);
    for (uint32_t i = SEARCHED_OUTPUTS; i < irp_index_count(graph->outputs); i++)
        *live = saturating_add(*live, activation_bytes(m, graph, irp_index_at(graph->outputs, i)));
    for (uint32_t i = 0; i < irp_index_count(graph->inputs); i++)
        if (irp_index_at(graph->inputs, i) >= carried)
            *live = saturating_add(*live, activation_bytes(m, graph, irp_index_at(graph->inputs, i)));
    note_live(m, graph, IRP_NONE, *live);
    for (uint32_t n = 0; n < graph->node_count; n++) *live = measure_node(m, graph, n, *live);
}

irp_footprint_detail irp_end_measurement(const irp_measurement *m, uint64_t planned_arena) {
    irp_footprint_detail detail = m->detail;
    uint64_t arena = larger(saturating_add(detail.footprint.activations, m->state), planned_arena);
    detail.footprint.activations = saturating_add(arena, m->resources);
    return detail;
}

static irp_footprint_detail measure(const irp_model *model, irp_size_bounds bounds, uint64_t planned_arena) {
    irp_measurement m = IRP_MEASUREMENT_INIT;
    m.detail.footprint.weights = model->data_bytes;
    m.bounds = bounds;
    irp_graph graph;
    for (uint32_t g = 0; irp_get_graph(model, g, &graph); g++)
        irp_measure_part(&m, &graph, 0, &(uint64_t){0});
    return irp_end_measurement(&m, planned_arena);
}

irp_footprint_detail irp_measure_in_detail(const irp_model *model, irp_size_bounds bounds) {
    return measure(model, bounds, irp_span_u64(irp_plan_section(model), IRP_PLAN_ARENA_SIZE));
}

irp_footprint irp_measure(const irp_model *model) {
    return measure(model, (irp_size_bounds){0}, 0).footprint;
}
