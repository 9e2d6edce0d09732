/* Following sizes into the subgraphs of If, Loop, While, Scan and SequenceMap. */
#include "format/callees.h"
#include "validator/infer/sizes/contents.h"
#include "validator/ops/control.h"

/* The node whose subgraphs are walked. The proof's own fields for a node serve those inside meanwhile. */
typedef struct {
    irp_proof *p;
    irp_call *call;
    irp_node_place place;
    irp_span inputs;
    uint32_t own_inputs;     /* before the captures */
    uint32_t first_variable; /* of those that are made inside */
    bool is_undecided;       /* some subgraph has no results that the node's rule could use */
    irp_reason demands_are;
} caller;

/* NOLINTBEGIN(misc-no-recursion): graphs nest only so deep */

static uint32_t graph_of(const caller *c, unsigned attribute) {
    return irp_index_at(c->call->attribute[attribute], 0);
}

static uint32_t count_captures(const caller *c, unsigned end) {
    uint32_t count = 0;
    for (unsigned a = 0; a < end; a++)
        if (c->call->op->attributes[a].kind == IRP_ATTR_GRAPH)
            count += irp_field(c->p->model->private_.table, IRP_TABLE_GRAPHS, graph_of(c, a),
                               IRP_GRAPH_CAPTURE_COUNT);
    return count;
}

static void resume(const caller *c) {
    irp_node node;
    irp_unnamed_node(&c->place.graph->graph, c->place.index, &node);
    c->p->node = c->place;
    c->p->inputs = node.inputs;
    c->p->call = c->call;
    c->p->demands_are = c->demands_are;
    c->p->algebra.is_undecided = c->p->lacks_premise = c->is_undecided;
    c->p->waits_for_data = false;
}

/* A subgraph that another node has walked is not thereby proved for this one. */
static void abandon_bodies(caller *c) {
    for (unsigned a = 0; a < c->call->op->attribute_count; a++)
        if (c->call->op->attributes[a].kind == IRP_ATTR_GRAPH)
            irp_log_event(c->p, IRP_GRAPH_ABANDONED, graph_of(c, a), IRP_NONE);
    c->is_undecided = true;
}

/* `outer` is the caller's tensor if the input is just that, and otherwise IRP_NONE. */
static void set_input(const caller *c, irp_walked_graph *body, uint32_t slot, irp_type type, uint32_t outer) {
    uint32_t tensor = irp_index_at(body->graph.inputs, slot);
    irp_operand declared;
    irp_load_operand(&body->graph, tensor, false, &declared);
    if (type.containers && outer != IRP_NONE) {
        irp_set_held(c->p, body, tensor, irp_load_held(c->p, c->place.graph, outer),
                     irp_source_of(c->place.graph, outer));
        return;
    }
    if (type.rank < 0 || declared.type.containers ||
        (declared.type.rank >= 0 && declared.type.rank != type.rank)) {
        type = declared.type;
        outer = IRP_NONE;
    }
    if (type.element == IRP_UNTYPED) type.element = declared.type.element;
    irp_set_held(c->p, body, tensor, irp_held_as(&type),
                 outer == IRP_NONE ? IRP_FROM_DATA : irp_source_of(c->place.graph, outer));
    if (!declared.quantized) body->tensors[tensor].outer = outer;
}

static irp_type input_type(const caller *c, uint32_t index) {
    irp_operand operand;
    irp_load_found(c->p, c->place.graph, irp_index_at(c->inputs, index), &operand);
    return operand.type;
}

static uint32_t first_carried(const caller *c) {
    return c->call->op->code == IRP_OP_LOOP ? 2 : 0; /* after the count and the condition */
}

static void set_own_input(const caller *c, irp_walked_graph *body, uint32_t slot) {
    unsigned code = c->call->op->code;
    irp_type type = IRP_UNKNOWN_TYPE;
    uint32_t given = code == IRP_OP_IF ? slot + 1 : slot, tensor = irp_index_at(body->graph.inputs, slot);
    bool is_carried = (code == IRP_OP_LOOP || code == IRP_OP_WHILE) && slot >= first_carried(c);
    bool is_passed = code == IRP_OP_IF || (code == IRP_OP_SEQUENCE_MAP && !input_type(c, given).containers);
    if (is_carried || is_passed)
        type = input_type(c, given);
    else if (c->call->op->body_input(c->call, slot, &type) != IRP_OK)
        type = IRP_UNKNOWN_TYPE;
    bool carries_container = is_carried && type.containers;
    set_input(c, body, slot, type,
              is_passed || carries_container ? irp_index_at(c->inputs, given) : IRP_NONE);
    if (carries_container) irp_begin_carrying(c->p, body, tensor);
}

/* NULL, with the subgraphs abandoned, if there is no budget or memory left. */
static irp_walked_graph *enter(caller *c, unsigned attribute) {
    irp_proof *p = c->p;
    irp_walked_graph *body =
        p->sizes.budget ? irp_begin_walk(p, graph_of(c, attribute), c->place.graph) : NULL;
    if (!body) {
        abandon_bodies(c);
        return NULL;
    }
    resume(c);
    uint32_t own = irp_index_count(body->graph.inputs) - body->graph.capture_count;
    uint32_t first_capture = c->own_inputs + count_captures(c, attribute);
    for (uint32_t i = 0; i < own; i++) set_own_input(c, body, i);
    for (uint32_t i = 0; i < body->graph.capture_count; i++)
        set_input(c, body, own + i, input_type(c, first_capture + i),
                  irp_index_at(c->inputs, first_capture + i));
    return body;
}

static void walk_unconditionally(caller *c, unsigned attribute) {
    irp_walked_graph *body = enter(c, attribute);
    if (body) irp_walk_nodes(c->p, body);
}

/* What is known only inside a scope is put into the outputs' dimensions before it is forgotten. */
static void keep_outputs(irp_proof *p, irp_walked_graph *body) {
    for (uint32_t i = 0; i < irp_index_count(body->graph.outputs); i++) {
        const irp_found_tensor *found = &body->tensors[irp_index_at(body->graph.outputs, i)];
        for (int axis = 0; found->is_set && axis < found->rank; axis++) {
            irp_expr *dim = &IRP_ITEMS(p->dims, irp_expr)[found->dims + (size_t)axis];
            *dim = irp_current(&p->sizes, *dim);
        }
    }
}

static const char *scope_prefix(const caller *c, unsigned attribute, const irp_clause *runs_if) {
    irp_sizes_text text = {0};
    irp_put_text(&text, irp_scope_at(c->p, c->p->scope)->prefix);
    irp_put_text(&text, runs_if->count ? "if " : "in ");
    irp_put_clause(&text, &c->p->sizes, runs_if);
    if (!runs_if->count) {
        irp_put_text(&text, c->call->op->attributes[attribute].name);
        irp_put_text(&text, " of ");
        irp_put_node(&text, c->place);
    }
    irp_put_text(&text, ": ");
    return irp_keep_text(c->p, &text);
}

/* Walks a subgraph that may not run, so that its conditions bind nothing outside it. If it can run at no
 * size, this returns false and leaves the cause in *failure. */
static bool walk_in_scope(caller *c, unsigned attribute, irp_walked_graph *body, irp_clause runs_if,
                          irp_held_finding *failure) {
    irp_proof *p = c->p;
    irp_checkpoint before = irp_set_checkpoint(p);
    uint32_t outer = p->scope;
    irp_reason boldest_outside = p->boldest_used;
    p->boldest_used = IRP_DEMANDED;
    irp_enter_scope(p, (irp_scope){.runs_if = runs_if, .prefix = scope_prefix(c, attribute, &runs_if)});
    if (runs_if.count && !irp_learn(&p->sizes, runs_if)) irp_hold_unmet(p, &runs_if);
    irp_sizes_mark inside = irp_mark_facts(&p->sizes);
    irp_walk_nodes(p, body);
    resume(c);
    if (!p->clash.is_set) irp_state_conditions(p, inside);
    keep_outputs(p, body);
    irp_undo_facts(&p->sizes, before.facts);
    p->scope = outer;
    *failure = p->clash;
    failure->rests_on = p->boldest_used;
    if (boldest_outside > p->boldest_used) p->boldest_used = boldest_outside;
    p->clash.is_set = false;
    if (!failure->is_set) return true;
    irp_return_to(p, before);
    irp_log_event(p, IRP_GRAPH_ABANDONED, body->graph.index, IRP_NONE);
    return false;
}

static void take_branch(caller *c, unsigned taken) {
    irp_begin_walk(c->p, graph_of(c, 1 - taken), c->place.graph);
    irp_log_event(c->p, IRP_GRAPH_NEVER_RUNS, graph_of(c, 1 - taken), IRP_NONE);
    walk_unconditionally(c, taken);
}

static bool ranks_differ(const caller *c) {
    const irp_walked_graph *a = c->p->graphs[graph_of(c, IRP_IF_THEN)],
                           *b = c->p->graphs[graph_of(c, IRP_IF_ELSE)];
    for (uint32_t i = 0; a && b && i < c->call->output_count; i++) {
        irp_operand x, y;
        irp_load_found(c->p, a, irp_index_at(a->graph.outputs, i), &x);
        irp_load_found(c->p, b, irp_index_at(b->graph.outputs, i), &y);
        if (x.type.rank >= 0 && y.type.rank >= 0 && x.type.rank != y.type.rank) return true;
    }
    return false;
}

/* The clause under which a branch runs; empty if the data decides. */
static irp_clause branch_clause(const caller *c, irp_expr condition, unsigned branch) {
    irp_clause clause = irp_unit_clause(branch == IRP_IF_THEN ? IRP_IS_NONZERO : IRP_IS_ZERO, condition);
    bool is_by_sizes = condition != IRP_UNKNOWN && !irp_expr_info_of(&c->p->sizes, condition).has_data;
    return is_by_sizes && irp_simplify_clause(&c->p->sizes, &clause) == IRP_OPEN ? clause : (irp_clause){0};
}

static void hold_failed_branch(caller *c, unsigned branch, const irp_held_finding *cause) {
    irp_held_finding warning = {true, IRP_RULE_BRANCH_FAILS, c->place};
    irp_put_text(&warning.message, c->call->op->attributes[branch].name);
    irp_put_text(&warning.message, " cannot run: at ");
    irp_put_node(&warning.message, cause->node);
    irp_put_text(&warning.message, ", ");
    irp_put_text(&warning.message, cause->message.text);
    irp_builder_append(irp_arena_of(c->p), &c->p->failed_branches, IRP_BYTES_OF(warning));
    c->is_undecided = true;
}

static void walk_both_branches(caller *c, irp_expr condition) {
    irp_proof *p = c->p;
    irp_checkpoint before = irp_set_checkpoint(p);
    irp_held_finding failure[2] = {0};
    irp_clause runs_if[2];
    for (unsigned b = 0; b < 2; b++) {
        irp_walked_graph *body = enter(c, b);
        runs_if[b] = branch_clause(c, condition, b);
        if (body) walk_in_scope(c, b, body, runs_if[b], &failure[b]);
    }
    unsigned kept = failure[IRP_IF_THEN].is_set ? IRP_IF_ELSE : IRP_IF_THEN;
    bool one_fails = failure[1 - kept].is_set;
    /* PyTorch squeezes an open axis by asking whether it is 1, and the nodes after it expect that it is. */
    bool guesses = !one_fails && !c->is_undecided && p->boldest_allowed == IRP_GUESSED && ranks_differ(c);
    if (failure[kept].is_set) {
        p->clash = failure[IRP_IF_THEN];
    } else if (runs_if[kept].count && (one_fails || guesses)) {
        irp_return_to(p, before);
        resume(c);
        irp_reason reason = guesses ? IRP_GUESSED : failure[1 - kept].rests_on;
        if (irp_add_condition(p, runs_if[kept], reason, IRP_NO_EQUATION))
            take_branch(c, kept);
        else
            abandon_bodies(c);
    } else if (one_fails) {
        hold_failed_branch(c, 1 - kept, &failure[1 - kept]);
    }
}

static void walk_branches(caller *c) {
    irp_number *numbers = c->p->shown[0].number;
    irp_expr condition = IRP_UNKNOWN;
    if (irp_read_numbers(c->p, c->place.graph, irp_index_at(c->inputs, 0), numbers) == 1)
        condition = irp_expr_of_number(c->p, numbers[0]);
    /* The node's rule holds the arguments to both branches, but binding drops the one that sizes rule out. */
    if (irp_source_of(c->place.graph, irp_index_at(c->inputs, 0)) != IRP_FROM_DATA)
        c->demands_are = IRP_GUESSED;
    if (graph_of(c, IRP_IF_THEN) == graph_of(c, IRP_IF_ELSE))
        abandon_bodies(c); /* only the second walk's results would be kept */
    else if (condition >= 0)
        take_branch(c, condition ? IRP_IF_THEN : IRP_IF_ELSE);
    else
        walk_both_branches(c, condition);
}

/* Whether a carried input's dimension is a variable that stands for its size in any iteration. */
static bool is_widened(const caller *c, irp_expr dim) {
    irp_expr_info info = irp_expr_info_of(&c->p->sizes, dim);
    return info.weight == 1 && info.variable >= c->first_variable;
}

/* Makes *given unknown wherever `returned` differs from it. Returns whether that changes it. */
static bool widen_type(const caller *c, irp_type *given, const irp_type *returned) {
    bool differs = given->rank >= 0 && given->rank != returned->rank;
    if (differs) given->rank = IRP_UNKNOWN;
    for (int i = 0; i < given->rank; i++) {
        if (given->dim[i] == returned->dim[i] || is_widened(c, given->dim[i])) continue;
        given->dim[i] = IRP_UNKNOWN;
        differs = true;
    }
    return differs;
}

/* Sets each of `carried` to the body's input, as open as the body returns it. Returns whether any is wider.
 */
static bool widen_carried(const caller *c, irp_walked_graph *body, irp_found_tensor *carried) {
    uint32_t first = first_carried(c);
    bool has_changed = false;
    for (uint32_t slot = first; slot < c->own_inputs; slot++) {
        uint32_t tensor = irp_index_at(body->graph.inputs, slot);
        uint32_t output = irp_index_at(body->graph.outputs, first ? slot - 1 : slot);
        irp_operand given, returned;
        irp_load_found(c->p, body, tensor, &given);
        irp_load_found(c->p, body, output, &returned);
        irp_found_tensor walked = body->tensors[tensor];
        if (walked.containers) {
            has_changed |= irp_widen_contents(c->p, body, tensor, output);
        } else if (widen_type(c, &given.type, &returned.type)) {
            irp_set_found(c->p, body, tensor, &given.type, IRP_FROM_DATA);
            has_changed = true;
        }
        carried[slot] = body->tensors[tensor];
        body->tensors[tensor] = walked;
    }
    return has_changed;
}

static irp_walked_graph *enter_carrying(caller *c, unsigned attribute, const irp_found_tensor *carried) {
    irp_walked_graph *body = enter(c, attribute);
    for (uint32_t slot = first_carried(c); body && carried && slot < c->own_inputs; slot++)
        body->tensors[irp_index_at(body->graph.inputs, slot)] = carried[slot];
    return body;
}

/* The body is walked until it returns its carried values in the shapes that it was given. */
static void walk_loop(caller *c, unsigned attribute) {
    enum { MAX_WALKS = 4 };
    irp_proof *p = c->p;
    irp_found_tensor *carried = irp_builder_alloc(irp_arena_of(p), (c->own_inputs + 1ULL) * sizeof *carried);
    irp_checkpoint before = irp_set_checkpoint(p);
    irp_held_finding failure;
    for (int walk = 0; carried && walk < MAX_WALKS; walk++) {
        irp_return_to(p, before);
        irp_walked_graph *body = enter_carrying(c, attribute, walk ? carried : NULL);
        if (!body || !walk_in_scope(c, attribute, body, (irp_clause){0}, &failure)) break;
        if (widen_carried(c, body, carried)) continue;
        if (c->call->op->code != IRP_OP_WHILE) return;
        body = enter_carrying(c, IRP_WHILE_CONDITION, carried);
        if (body && walk_in_scope(c, IRP_WHILE_CONDITION, body, (irp_clause){0}, &failure)) return;
        break;
    }
    irp_return_to(p, before);
    abandon_bodies(c);
}

/* The body sees any one member of each sequence, and does not run if they are empty. */
static void walk_map(caller *c) {
    irp_held_finding failure;
    irp_walked_graph *body = enter(c, IRP_MAPPED_BODY);
    if (body && !walk_in_scope(c, IRP_MAPPED_BODY, body, (irp_clause){0}, &failure)) abandon_bodies(c);
}

/* A rule passes over a dimension in which a container's members may differ, and the run holds each member to
 * the body's declaration. */
static bool members_fit_body(const caller *c, const irp_walked_graph *body) {
    bool fit = true;
    for (uint32_t slot = 0; fit && slot < irp_index_count(body->graph.inputs); slot++) {
        uint32_t tensor = irp_index_at(body->graph.inputs, slot);
        irp_held held = c->call->op->code == IRP_OP_SEQUENCE_MAP && slot < c->own_inputs
                            ? irp_load_held(c->p, c->place.graph, irp_index_at(c->inputs, slot))
                            : irp_load_held(c->p, body, tensor);
        fit = !held.type.containers || irp_confirms_declaration(&body->graph, tensor, &held);
    }
    return fit;
}

/* The node's rule holds each argument to the names that the body declares for it. A run does not, nor does
 * binding if it is a captured constant. */
static bool renames_an_argument(const caller *c, const irp_walked_graph *body) {
    irp_operand declared, found;
    for (uint32_t slot = 0; slot < irp_index_count(body->graph.inputs); slot++) {
        irp_load_operand(&body->graph, irp_index_at(body->graph.inputs, slot), false, &declared);
        irp_load_found(c->p, body, irp_index_at(body->graph.inputs, slot), &found);
        for (int i = 0; i < declared.type.rank; i++)
            if (declared.type.dim[i] < IRP_UNKNOWN && declared.type.dim[i] != irp_dim(&found.type, i))
                return true;
    }
    return false;
}

void irp_walk_bodies(irp_proof *p, irp_call *call) {
    irp_node node;
    irp_unnamed_node(&p->node.graph->graph, p->node.index, &node);
    caller c = {p,
                call,
                p->node,
                node.inputs,
                .first_variable = irp_variable_count(&p->sizes),
                .demands_are = IRP_DEMANDED};
    uint32_t all_inputs = call->input_count;
    call->input_count = c.own_inputs = all_inputs - count_captures(&c, call->op->attribute_count);
    switch (call->op->code) {
    case IRP_OP_IF: walk_branches(&c); break;
    case IRP_OP_LOOP: walk_loop(&c, IRP_LOOP_BODY); break;
    case IRP_OP_WHILE: walk_loop(&c, IRP_WHILE_BODY); break;
    case IRP_OP_SCAN: walk_unconditionally(&c, IRP_SCAN_BODY); break;
    case IRP_OP_CALL_ONCE: walk_unconditionally(&c, IRP_ONCE_BODY); break;
    case IRP_OP_SEQUENCE_MAP: walk_map(&c); break;
    default: abandon_bodies(&c);
    }
    irp_callees callees = irp_callees_of(&c.place.graph->graph, c.place.index);
    for (uint32_t g; !c.is_undecided && (g = irp_next_callee(&callees)) != IRP_NONE;) {
        if (!p->graphs[g]) continue;
        c.is_undecided = !members_fit_body(&c, p->graphs[g]);
        if (renames_an_argument(&c, p->graphs[g])) c.demands_are = IRP_GUESSED;
    }
    call->input_count = all_inputs;
    resume(&c);
}
/* NOLINTEND(misc-no-recursion) */
