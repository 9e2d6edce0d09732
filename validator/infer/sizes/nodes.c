/* Walking a graph: each node's rule, its results against their declarations, and its small values. */
#include "format/callees.h"
#include "validator/infer/sizes/contents.h"
#include "validator/ops/math/random.h"

void irp_log_event(irp_proof *p, irp_event_kind kind, uint32_t graph, uint32_t node) {
    irp_event event = {kind, graph, node};
    irp_builder_append(irp_arena_of(p), &p->events, IRP_BYTES_OF(event));
}

static irp_value_source source_of_results(const irp_walked_graph *g, const irp_node *node) {
    const irp_op_info *op = irp_get_op(node->op);
    if (node->op == IRP_OP_SHAPE || node->op == IRP_OP_SIZE || node->op == IRP_OP_SEQUENCE_LENGTH)
        return IRP_FROM_SIZES;
    if (!op->shape_rule || op->traits & IRP_OP_CALLS || node->inputs.len == 0) return IRP_FROM_DATA;
    if (irp_is_random(&g->graph, node)) return IRP_FROM_DATA;
    irp_value_source source = IRP_FROM_CONSTANTS;
    for (uint32_t i = 0; i < irp_index_count(node->inputs); i++) {
        irp_value_source own = irp_source_of(g, irp_index_at(node->inputs, i));
        source = own > source ? own : source;
    }
    return source;
}

/* Binding puts the branch that sizes choose in the place of its If, and then knows what that branch does. */
static irp_value_source source_of_choice(const irp_proof *p, const irp_node *node, uint32_t index) {
    const irp_walked_graph *g = p->node.graph;
    if (irp_source_of(g, irp_index_at(node->inputs, 0)) == IRP_FROM_DATA) return IRP_FROM_DATA;
    irp_range attributes = irp_node_attributes(&g->graph, p->node.index);
    for (uint32_t a = attributes.begin; a < attributes.end; a++) {
        const irp_walked_graph *branch = p->graphs[irp_index_at(irp_stored_attribute(&g->graph, a).value, 0)];
        if (!branch || irp_source_of(branch, irp_index_at(branch->graph.outputs, index)) != IRP_FROM_DATA)
            return IRP_FROM_SIZES;
    }
    return IRP_FROM_DATA;
}

static bool is_result(const irp_walked_graph *g, uint32_t tensor) {
    return tensor != IRP_NONE &&
           irp_span_u8(irp_tensor_record(&g->graph, tensor), IRP_TENSOR_ROLE) == IRP_ROLE_RESULT;
}

/* Binding holds a result to its declaration, but a source's runtime may not. So no clash comes of this. */
static void check_declaration(irp_call *call, uint32_t index, const irp_type *declared,
                              const irp_type *computed) {
    irp_proof *p = call->context;
    bool is_same = declared->rank == computed->rank && declared->layout == IRP_PLAIN && !call->channels_last;
    for (int i = 0; is_same && i < declared->rank; i++)
        is_same = declared->dim[i] == IRP_UNKNOWN || declared->dim[i] == computed->dim[i];
    if (is_same && irp_elements_agree(declared, computed)) return;
    irp_checker quiet = irp_checker_make(NULL), *own = call->ck;
    irp_reason before = p->demands_are;
    call->ck = &quiet;
    p->demands_are = IRP_GUESSED;
    if (irp_check_result(call, index, declared, computed) != IRP_OK) p->algebra.is_undecided = true;
    p->demands_are = before;
    call->ck = own;
}

/* Where the branches of an If give two sizes, the result has a variable there, and the greater is its limit.
 */
static void limit_by_branches(irp_proof *p, const irp_call *call, uint32_t index, const irp_type *computed) {
    irp_operand result, branch[2];
    irp_load_found(p, p->node.graph, irp_index_at(call->outputs, index), &result);
    for (unsigned b = 0; b < 2; b++) {
        const irp_walked_graph *body = p->graphs[irp_index_at(call->attribute[b], 0)];
        if (!body) return;
        irp_load_found(p, body, irp_index_at(body->graph.outputs, index), &branch[b]);
    }
    for (int i = 0; i < result.type.rank; i++) {
        irp_expr_info info = irp_expr_info_of(&p->sizes, result.type.dim[i]);
        if (computed->dim[i] == IRP_UNKNOWN && info.has_data)
            irp_variable_at(&p->sizes, info.variable)->limit = irp_make(
                &p->sizes, IRP_ATOM_GREATEST, irp_dim(&branch[0].type, i), irp_dim(&branch[1].type, i));
    }
}

/* A size that the run decides may differ between iterations, whose results could then not be stacked. */
static bool may_not_stack(const irp_proof *p, const irp_op_info *op, const irp_type *type) {
    for (int i = 0; i < type->rank && (op->code == IRP_OP_LOOP || op->code == IRP_OP_SCAN); i++)
        if (irp_expr_info_of(&p->sizes, type->dim[i]).has_data) return true;
    return false;
}

/* Only some operators' results may have sizes that the run decides. */
static bool is_worked_out(const irp_type *type, const irp_op_info *op) {
    for (int i = 0; i < type->rank && !(op->traits & (IRP_OP_CALLS | IRP_OP_SIZED_BY_DATA)); i++)
        if (type->dim[i] == IRP_UNKNOWN) return false;
    return type->rank >= 0 && type->element != IRP_UNTYPED;
}

/* What the rule could not work out is taken from the declaration, which only the run can check. */
static irp_type completed_type(irp_proof *p, irp_type type, const irp_type *declared) {
    if (type.element == IRP_UNTYPED) type.element = declared->element;
    for (int i = 0; i < type.rank; i++) {
        if (type.dim[i] != IRP_UNKNOWN || irp_dim(declared, i) == IRP_UNKNOWN) continue;
        type.dim[i] = declared->dim[i];
        p->algebra.is_undecided = p->waits_for_data = true;
    }
    return type;
}

static void take_container(irp_call *call, uint32_t index, const irp_held *result) {
    irp_proof *p = call->context;
    irp_walked_graph *g = p->node.graph;
    uint32_t tensor = irp_index_at(call->outputs, index);
    if (p->lacks_premise) return;
    irp_operand declared;
    irp_load_found(p, g, tensor, &declared);
    if (!result->contents.is_vacant) check_declaration(call, index, &declared.type, &result->type);
    if (result->type.element == IRP_UNTYPED || !irp_confirms_declaration(&g->graph, tensor, result))
        p->algebra.is_undecided = p->waits_for_data = true;
    if (is_result(g, tensor)) irp_set_held(p, g, tensor, *result, IRP_FROM_DATA);
}

static irp_status take_tensor(irp_call *call, uint32_t index, const irp_type *computed) {
    irp_proof *p = call->context;
    irp_walked_graph *g = p->node.graph;
    uint32_t tensor = irp_index_at(call->outputs, index);
    bool fits = irp_size_fits(computed);
    if (!fits || !is_worked_out(computed, call->op)) p->algebra.is_undecided = true;
    if (!fits || p->lacks_premise) return IRP_OK;
    if (may_not_stack(p, call->op, computed)) p->algebra.is_undecided = p->waits_for_data = true;
    irp_operand declared;
    irp_load_found(p, g, tensor, &declared);
    check_declaration(call, index, &declared.type, computed);
    irp_type type = completed_type(p, *computed, &declared.type);
    if (type.rank < 0 || declared.type.containers || !is_result(g, tensor) || !irp_size_fits(&type))
        return IRP_OK;
    irp_set_found(p, g, tensor, &type, IRP_FROM_DATA);
    if (call->op->code == IRP_OP_IF) limit_by_branches(p, call, index, computed);
    return IRP_OK;
}

static irp_status take_result(irp_call *call, uint32_t index, const irp_type *computed) {
    irp_held result = irp_held_as(computed);
    IRP_TRY(irp_follow_contents(call->context, call, index, &result));
    if (!result.type.containers) return take_tensor(call, index, &result.type);
    take_container(call, index, &result);
    return IRP_OK;
}

/* Sizes that overflow are outside the proof, but with such a term an i32 would wrap at ordinary ones. */
static bool has_large_term(const irp_sizes *s, irp_expr e) {
    enum { LARGE = 1 << 24 };
    irp_polynomial terms;
    irp_unpack(s, e, &terms);
    for (uint32_t i = 0; i < terms.count; i++)
        if (terms.term[i].coefficient >= LARGE || terms.term[i].coefficient <= -LARGE) return true;
    irp_interval bounds = irp_bounds_of(s, e);
    return bounds.least >= LARGE || bounds.greatest <= -LARGE;
}

/* Folding works in wider types than the tensor's own. */
static irp_number as_stored(const irp_proof *p, irp_number n, unsigned element) {
    if (n.known && element == IRP_F32) n.real = (float)n.real;
    bool wraps = element == IRP_I32 &&
                 (n.known ? n.integer != (int32_t)n.integer : has_large_term(&p->sizes, n.integer));
    return wraps ? irp_open_number(IRP_UNKNOWN) : n;
}

static void keep_numbers(irp_proof *p, irp_found_tensor *found, irp_number *numbers, size_t count) {
    size_t first = IRP_ITEM_COUNT(p->numbers, irp_number), size = count * sizeof *numbers;
    if (first >= IRP_NONE || !irp_sizes_spend(&p->sizes, size)) return;
    for (size_t i = 0; i < count; i++) numbers[i] = as_stored(p, numbers[i], found->element);
    irp_builder_append(irp_arena_of(p), &p->numbers, (irp_span){(const uint8_t *)numbers, size});
    if (irp_builder_is_open(irp_arena_of(p))) found->numbers = (uint32_t)first;
}

static void fold_result(irp_proof *p, irp_call *call) {
    irp_walked_graph *g = p->node.graph;
    uint32_t tensor = irp_index_at(call->outputs, 0);
    if (call->output_count != 1 || !is_result(g, tensor) || !g->tensors[tensor].is_set) return;
    irp_operand result;
    irp_number numbers[IRP_MAX_FOLDED];
    bool folds = irp_fold_contents(p, call, numbers);
    if (!folds && !irp_op_folds(call->op)) return;
    irp_load_found(p, g, tensor, &result);
    if (result.quantized || !irp_type_is_fixed(&result.type) || result.type.layout == IRP_NC4HW4) return;
    p->is_folding = true;
    /* An assumption of folding's that could not be made costs the value, and not the node. */
    if ((folds || irp_fold_numbers(call, &result.type, irp_open_input_numbers, numbers)) && !p->lacks_premise)
        keep_numbers(p, &g->tensors[tensor], numbers, (size_t)irp_element_count(&result.type));
    p->is_folding = p->algebra.is_undecided = false;
}

/* A rule fails only on numbers, and these are the same at every size that is left. */
static void hold_failure(void *context, const irp_finding *finding) {
    irp_proof *p = context;
    if (finding->severity != IRP_ERROR) return;
    p->algebra.is_undecided = true;
    if (p->demands_are != IRP_DEMANDED || p->lacks_premise || finding->status != IRP_INVALID) return;
    irp_sizes_text message = {0};
    irp_put_text(&message, "no size works: ");
    irp_put_text(&message, finding->message);
    irp_hold_clash(p, message.text, NULL);
}

/* NOLINTBEGIN(misc-no-recursion): graphs nest only so deep */
static void apply_rule(irp_proof *p, irp_checker *ck, const irp_node *node) {
    const irp_op_info *op = irp_get_op(node->op);
    irp_call call;
    irp_begin_call(&call, ck, op, p->model, irp_index_count(node->inputs), node->outputs);
    call.load = irp_load_open_input;
    call.yield = take_result;
    call.context = p;
    call.algebra = &p->algebra;
    p->call = &call;
    bool is_bound = irp_bind_stored_attributes(&call, &p->node.graph->graph, p->node.index) == IRP_OK;
    if (is_bound && op->traits & IRP_OP_CALLS) irp_walk_bodies(p, &call);
    if (!(op->traits & IRP_OP_OPEN_SIZES)) p->demands_are = IRP_GUESSED;
    bool holds = is_bound && !p->clash.is_set && !p->lacks_premise && irp_apply_shape_rule(&call) == IRP_OK;
    if (!holds || !(op->traits & IRP_OP_OPEN_SIZES || call.all_fixed)) p->algebra.is_undecided = true;
    if (!p->algebra.is_undecided) fold_result(p, &call);
    p->call = NULL;
}

static void note_sources(irp_proof *p, irp_walked_graph *g, const irp_node *node) {
    irp_value_source source = source_of_results(g, node);
    for (uint32_t i = 0; i < irp_index_count(node->outputs); i++) {
        uint32_t tensor = irp_index_at(node->outputs, i);
        if (!is_result(g, tensor)) continue;
        if (node->op == IRP_OP_IF) source = source_of_choice(p, node, i);
        irp_operand declared;
        if (!g->tensors[tensor].is_set) {
            irp_load_found(p, g, tensor, &declared);
            irp_set_held(p, g, tensor, irp_held_as(&declared.type), source);
        }
        g->tensors[tensor].source = (uint8_t)source;
    }
}

static bool has_subgraph(const irp_graph *graph, uint32_t node) {
    irp_callees callees = irp_callees_of(graph, node);
    return irp_next_callee(&callees) != IRP_NONE;
}

/* A node's state speaks of its shapes. Where those are fixed, a value may still follow from open sizes. */
static bool waits_for_sizes(const irp_proof *p, const irp_node *node) {
    const irp_walked_graph *g = p->node.graph;
    /* Binding checks the subgraphs of an unchecked node, and their captures. This pass does not. */
    if (node->op == IRP_OP_CUSTOM) return has_subgraph(&g->graph, p->node.index);
    if (p->model->node_count[IRP_DEFERRED] == 0) return false;
    /* It also holds a node's arguments to the names that its subgraphs declare for them. */
    if (has_subgraph(&g->graph, p->node.index)) return true;
    irp_node_state state = irp_get_node_state(&g->graph, p->node.index);
    for (uint32_t i = 0; state == IRP_PROVED && i < irp_index_count(node->inputs); i++)
        if (irp_source_of(g, irp_index_at(node->inputs, i)) == IRP_FROM_SIZES) return true;
    return state == IRP_DEFERRED;
}

static void walk_node(irp_proof *p, irp_checker *ck, const irp_node *node) {
    irp_walked_graph *g = p->node.graph;
    p->demands_are = IRP_DEMANDED;
    p->lacks_premise = false;
    p->algebra.is_undecided = p->waits_for_data = node->op == IRP_OP_CUSTOM;
    if (node->op != IRP_OP_CUSTOM) apply_rule(p, ck, node);
    note_sources(p, g, node);
    if (!p->algebra.is_undecided) return;
    bool waits = waits_for_sizes(p, node);
    irp_log_event(p, waits ? IRP_NODE_UNDECIDED : IRP_NODE_SKIPPED, g->graph.index, p->node.index);
    p->needs_samples |= waits && !p->waits_for_data;
}

void irp_walk_nodes(irp_proof *p, irp_walked_graph *g) {
    enum { WORK_PER_NODE = 16 };
    irp_options options = {sizeof options, .max_findings = UINT32_MAX, .on_finding = hold_failure,
                           .context = p};
    irp_checker ck = irp_checker_make(&options);
    ck.model = p->model;
    ck.mute_warnings = true;
    irp_sizes_spend(&p->sizes, (uint64_t)g->graph.node_count * WORK_PER_NODE +
                                   g->graph.private_.table[IRP_TABLE_ATTRIBUTE_VALUES].len);
    for (uint32_t n = 0; n < g->graph.node_count && !p->clash.is_set && irp_builder_is_open(irp_arena_of(p));
         n++) {
        irp_node node;
        irp_unnamed_node(&g->graph, n, &node);
        p->node = (irp_node_place){g, n};
        p->inputs = node.inputs;
        walk_node(p, &ck, &node);
    }
    irp_log_event(p, p->clash.is_set ? IRP_GRAPH_ABANDONED : IRP_GRAPH_WALKED, g->graph.index, IRP_NONE);
}
/* NOLINTEND(misc-no-recursion) */
