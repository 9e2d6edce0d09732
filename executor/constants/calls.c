/* Passing constants into the graphs that a node calls. */
#include "executor/constants/pass.h"
#include "format/callees.h"
#include "validator/ops/control.h"

/* A node that calls a graph. */
typedef struct {
    irp_constant_scope *scope;
    uint32_t index;
    const irp_node *node;
    uint32_t own_inputs; /* before the captures */
} call_site;

static uint32_t graph_attribute(const call_site *site, unsigned attribute) {
    const irp_graph *graph = &site->scope->graph;
    uint32_t first = irp_node_attributes(graph, site->index).begin;
    return irp_index_at(irp_stored_attribute(graph, first + attribute).value, 0);
}

/* Whether the body gives input `slot` back unchanged, as its output `output`. */
static bool is_invariant(const call_site *site, unsigned body_attribute, uint32_t slot, uint32_t output) {
    irp_graph body;
    return irp_get_graph(site->scope->graph.model, graph_attribute(site, body_attribute), &body) &&
           irp_index_at(body.inputs, slot) == irp_index_at(body.outputs, output);
}

static irp_argument scan_argument(const call_site *site, uint32_t slot) {
    irp_attribute scanned;
    (void)irp_get_attribute(&site->scope->graph, site->index, IRP_SCAN_INPUT_COUNT, &scanned);
    bool is_slice = slot >= site->own_inputs - irp_i64_at(scanned.value, 0);
    bool is_known = is_slice || is_invariant(site, IRP_SCAN_BODY, slot, slot);
    return (irp_argument){is_known ? irp_index_at(site->node->inputs, slot) : IRP_NONE, is_slice};
}

/* Where an input of a called graph, other than a capture, gets its value. */
static irp_argument own_argument(const call_site *site, uint32_t slot) {
    irp_span inputs = site->node->inputs;
    bool is_known = false;
    switch (site->node->op) {
    case IRP_OP_IF: return (irp_argument){irp_index_at(inputs, slot + 1)};
    case IRP_OP_SCAN: return scan_argument(site, slot);
    case IRP_OP_LOOP: is_known = slot >= 2 && is_invariant(site, IRP_LOOP_BODY, slot, slot - 1); break;
    case IRP_OP_WHILE: is_known = is_invariant(site, IRP_WHILE_BODY, slot, slot); break;
    default: break;
    }
    return (irp_argument){is_known ? irp_index_at(inputs, slot) : IRP_NONE};
}

/* Returns whether any argument holds a constant that the callee has not been checked with. */
static bool list_arguments(const call_site *site, const irp_graph *callee, uint32_t first_capture,
                           irp_argument *arguments) {
    uint32_t count = irp_index_count(callee->inputs), own = count - callee->capture_count;
    bool has_unchecked_constants = false;
    for (uint32_t slot = 0; slot < count; slot++) {
        arguments[slot] = slot < own
                              ? own_argument(site, slot)
                              : (irp_argument){irp_index_at(site->node->inputs, first_capture + slot - own)};
        if (arguments[slot].tensor == IRP_NONE) continue;
        const irp_tensor_facts *facts = &site->scope->tensor[arguments[slot].tensor];
        has_unchecked_constants |=
            facts->constancy != IRP_VARIES && (facts->from_caller || !site->scope->is_repeat);
    }
    return has_unchecked_constants;
}

/* A branch that is never taken gets no arguments. */
static void check_callee(const call_site *site, const irp_graph *callee, uint32_t first_capture,
                         bool is_dead) {
    irp_constant_pass *pass = site->scope->pass;
    const irp_graph_facts *facts = &pass->graph[callee->index];
    if (facts->visited && (is_dead || !facts->reads_inputs)) return;
    if (is_dead) {
        irp_check_graph_constants(pass, callee->index, NULL, NULL);
        return;
    }
    size_t mark = pass->machine.scratch.len;
    irp_argument *arguments = NULL;
    if (IRP_BORROW(&pass->machine, irp_index_count(callee->inputs), &arguments) != IRP_OK)
        irp_report_failure(site->scope, site->index, IRP_NONE);
    else if (list_arguments(site, callee, first_capture, arguments) || !facts->visited)
        irp_check_graph_constants(pass, callee->index, site->scope, arguments);
    irp_drop_scratch(&pass->machine, mark);
}

/* The branch of an If that its condition rules out, or IRP_NONE. */
static uint32_t dead_branch(const call_site *site) {
    irp_constant_scope *scope = site->scope;
    uint32_t condition = irp_index_at(site->node->inputs, 0);
    if (scope->tensor[condition].constancy != IRP_CONSTANT) return IRP_NONE;
    irp_value *value = NULL;
    uint32_t dead = IRP_NONE;
    if (irp_evaluate(scope, condition, &value) != IRP_OK)
        irp_report_failure(scope, site->index, condition);
    else if (value->count == 1)
        dead = value->cell[0].natural ? IRP_IF_ELSE : IRP_IF_THEN;
    irp_release(&scope->pass->machine, &value);
    return dead;
}

/* As in binding, a model may choose at run time between branches that suit different shapes. So a branch that
 * fails only with the bound ones is a warning, unless the other fails too. */
static void report_branches(const call_site *site, const irp_kept_finding fault[2]) {
    irp_checker *ck = site->scope->pass->faults;
    irp_checker_enter(ck, &site->scope->graph);
    ck->place.node = site->index;
    for (unsigned b = 0; b < 2; b++)
        if (fault[b].status != IRP_OK)
            (void)irp_violation(ck, fault[1 - b].status == IRP_OK ? IRP_RULE_BRANCH_FAILS : fault[b].rule,
                                "%s cannot run with these shapes: %s at node %" PRIu32 " (%s): %s",
                                irp_op_IF.attributes[b].name, irp_rule_at(fault[b].rule)->id,
                                fault[b].place.node, IRP_NAME(fault[b].place.op_name), fault[b].message);
}

static void check_branches(const call_site *site) {
    irp_constant_pass *pass = site->scope->pass;
    irp_checker *outer = pass->faults;
    irp_kept_finding fault[2] = {{0}};
    uint32_t dead = dead_branch(site), first_capture = site->own_inputs;
    irp_graph branch;
    for (unsigned b = 0; b < 2 && irp_get_graph(pass->model, graph_attribute(site, b), &branch); b++) {
        irp_options options = irp_keep_finding_in(&fault[b]);
        irp_checker keeper = irp_checker_make(&options);
        bool is_surely_taken = dead != IRP_NONE && dead != b;
        bool keeps_faults = pass->model->private_.unbound && !is_surely_taken;
        pass->faults = keeps_faults ? &keeper : outer;
        check_callee(site, &branch, first_capture, dead == b);
        pass->faults = outer;
        first_capture += branch.capture_count;
    }
    if (dead == IRP_NONE) report_branches(site, fault);
}

static bool next_callee(irp_callees *list, irp_graph *callee) {
    return irp_get_graph(list->graph->model, irp_next_callee(list), callee);
}

bool irp_check_calls(irp_constant_scope *scope, uint32_t index, const irp_node *node) {
    const irp_callees all = irp_callees_of(&scope->graph, index);
    call_site site = {scope, index, node, irp_index_count(node->inputs)};
    irp_graph callee;
    for (irp_callees list = all; next_callee(&list, &callee);) site.own_inputs -= callee.capture_count;
    if (node->op == IRP_OP_IF) check_branches(&site);
    uint32_t first_capture = site.own_inputs;
    bool are_pure = true;
    for (irp_callees list = all; next_callee(&list, &callee); first_capture += callee.capture_count) {
        if (node->op != IRP_OP_IF) check_callee(&site, &callee, first_capture, false);
        const irp_graph_facts *facts = &scope->pass->graph[callee.index];
        are_pure &= facts->is_pure;
        scope->pass->graph[scope->graph.index].reads_inputs |= facts->reads_inputs;
    }
    return are_pure;
}
