/* Binding a model at many sizes, and holding its proof to what comes of that. */
#include "fuzz/oracles/soundness.h"

#include <stdio.h>
#include <stdlib.h>

#include "executor/constants/check.h"
#include "irpack/irpack.h"

/* A proof, with what it reported. */
typedef struct {
    fuzz_point point;
    fuzz_size_counts *counts;
    uint64_t budget;
    irp_status status;
    bool has_no_size;        /* O020 */
    char range_failure[512]; /* the message of P010 */
} subject;

/* The model, bound at the point. */
typedef struct {
    const fuzz_point *point;
    irp_builder *builder;
    irp_model model;
    bool fails, has_failed_branch;
    bool is_unsettled; /* something was left to the run, or passed a limit */
    char blamed[400];  /* the first error, if the proof counts its node */
} bound_model;

static bool is_rule(const irp_finding *finding, irp_rule rule) {
    return irp_find_rule(finding->rule) == rule;
}

static bool has_event(const irp_proof *p, irp_event_kind kind) {
    for (size_t i = 0; i < IRP_ITEM_COUNT(p->events, irp_event); i++)
        if (IRP_ITEMS(p->events, irp_event)[i].kind == kind) return true;
    return false;
}

static bool proves_every_node(const irp_proof *p) {
    return !has_event(p, IRP_NODE_UNDECIDED) && !has_event(p, IRP_NODE_SKIPPED);
}

/* Binding renumbers nodes, so they are known by their names. */
static bool is_undecided(const irp_proof *p, irp_span name) {
    for (size_t i = 0; i < IRP_ITEM_COUNT(p->events, irp_event); i++) {
        irp_event event = IRP_ITEMS(p->events, irp_event)[i];
        irp_node node;
        if (event.kind == IRP_NODE_UNDECIDED &&
            irp_get_node(&p->graphs[event.graph]->graph, event.node, &node) &&
            irp_span_equal(node.name, name))
            return true;
    }
    return false;
}

static bool is_in_graph(const irp_graph *graph, irp_span name) {
    irp_node node;
    for (uint32_t n = 0; irp_get_node(graph, n, &node); n++)
        if (irp_span_equal(node.name, name)) return true;
    return false;
}

static bool has_formula_name(irp_proof *p) {
    for (uint32_t i = 0; i < p->model->symbol_count; i++)
        if (irp_read_formula(&p->sizes, &p->symbols, irp_symbol_name(p->model, i)) != IRP_UNKNOWN)
            return true;
    return false;
}

/* An undecided node has its declared results. Binding does not hold those to the formulas in their names. */
static bool may_trust_a_name(const fuzz_point *point) {
    return point->reads_formulas && has_event(point->proof, IRP_NODE_UNDECIDED);
}

/* Binding follows sizes through no loop and no container, so it may leave to the run a node that the proof
 * left undecided. An error after that node may then be its fault. */
static bool may_blame_a_later_node(const fuzz_point *point) {
    irp_graph graph;
    irp_node node;
    irp_tensor tensor;
    bool loses_sizes = false;
    for (uint32_t g = 0; irp_get_graph(point->model, g, &graph); g++) {
        for (uint32_t n = 0; irp_get_node(&graph, n, &node); n++)
            loses_sizes |= (irp_get_op(node.op)->traits & IRP_OP_CALLS) != 0;
        for (uint32_t t = 0; irp_get_tensor(&graph, t, &tensor); t++)
            loses_sizes |= tensor.type.containers != 0;
    }
    return loses_sizes && has_event(point->proof, IRP_NODE_UNDECIDED);
}

/* Where a subgraph has been given up, only the entry's own nodes are held to the proof. */
static bool is_counted(const fuzz_point *point, irp_span name) {
    return !is_undecided(point->proof, name) && !may_blame_a_later_node(point) && !may_trust_a_name(point) &&
           (!has_event(point->proof, IRP_GRAPH_ABANDONED) || is_in_graph(&point->graph, name));
}

static void note_bound_finding(void *context, const irp_finding *finding) {
    bound_model *bound = context;
    FUZZ_ASSERT(finding->status != IRP_MISUSE || strstr(finding->message, "one subgraph that has variables"));
    bound->has_failed_branch |= is_rule(finding, IRP_RULE_BRANCH_FAILS);
    if (finding->status != IRP_INVALID || is_rule(finding, IRP_RULE_SIZE_OVERFLOW)) {
        bound->is_unsettled = true;
        return;
    }
    bool is_first = !bound->fails; /* later errors may follow from it */
    bound->fails = true;
    if (is_first && is_counted(bound->point, finding->place.node_name))
        (void)snprintf(bound->blamed, sizeof bound->blamed, "%s (%s): %s: %s",
                       IRP_NAME(finding->place.node_name), IRP_NAME(finding->place.op_name), finding->rule,
                       finding->message);
}

/* At each of dozens of points, the default budget would let a small graph take a minute. */
static irp_status check_constants(const irp_model *model, const irp_options *options) {
    enum { LEAST_STEPS = 1 << 20, STEPS_A_BYTE = 16 };
    irp_checker ck = irp_checker_make(options);
    irp_constant_options budgets = irp_default_constant_options(model, model->data_bytes);
    budgets.max_steps = irp_min_u64(budgets.max_steps, LEAST_STEPS + STEPS_A_BYTE * model->data_bytes);
    return irp_check_constants(&ck, model, budgets, irp_heap());
}

/* The model is empty if binding failed. The caller frees the builder. */
static void bind_point(const fuzz_point *point, bound_model *bound) {
    irp_binding bindings[FUZZ_MOST_OPEN];
    *bound = (bound_model){point, irp_builder_new(irp_heap())};
    irp_options options = {
        sizeof options,   IRP_ALLOW_ALL,        .on_finding = note_bound_finding,
        .context = bound, .bindings = bindings, .binding_count = fuzz_point_bindings(point, bindings)};
    if (irp_bind(point->model, bound->builder, &options, &bound->model) != IRP_OK) return;
    bound->is_unsettled |= bound->model.node_count[IRP_DEFERRED] > 0;
    (void)check_constants(&bound->model, &options);
}

static void check_tensor(const subject *x, uint32_t tensor, const irp_type *actual) {
    const fuzz_point *point = &x->point;
    irp_proof *p = point->proof;
    const irp_found_tensor *found = &p->graphs[point->graph.index]->tensors[tensor];
    if (!found->is_set || found->rank < 0 || actual->rank < 0) return;
    FUZZ_ASSERT_AT(point, found->rank == actual->rank);
    for (int i = 0; i < found->rank; i++) {
        int64_t predicted;
        irp_expr dim = IRP_ITEMS(p->dims, irp_expr)[found->dims + (size_t)i];
        if (actual->dim[i] < 0 || !irp_evaluate_expr(&p->sizes, dim, point->values, &predicted)) continue;
        if (predicted != actual->dim[i])
            (void)fprintf(stderr, "axis %d of tensor %" PRIu32 " is %" PRId64 ", and not %" PRId64 "\n", i,
                          tensor, actual->dim[i], predicted);
        FUZZ_ASSERT_AT(point, predicted == actual->dim[i]);
    }
    x->counts->shapes++;
    uint64_t most;
    if (!irp_type_is_fixed(actual) || !irp_proof_most_bytes(p, point->graph.index, tensor, &most)) return;
    FUZZ_ASSERT_AT(point, irp_byte_size(actual) <= most);
    x->counts->bytes++;
}

/* Maps each name to its tensor, or to the count of tensors if several have it. */
static void index_names(const irp_graph *graph, irp_name_map *names) {
    for (uint32_t t = 0; t < graph->tensor_count; t++) {
        uint32_t *slot = irp_name_map_slot(irp_heap(), names, irp_tensor_name(graph, t));
        FUZZ_ASSERT(slot);
        *slot = *slot == IRP_NONE ? t : graph->tensor_count;
    }
}

/* The entry's outputs by their places, and its other tensors by their names. */
static void check_shapes(const subject *x, const irp_model *bound) {
    const irp_graph *own = &x->point.graph;
    irp_entry entry;
    irp_graph graph;
    irp_tensor tensor;
    FUZZ_ASSERT(irp_get_entry(bound, 0, &entry) && irp_get_graph(bound, entry.graph, &graph));
    for (uint32_t i = 0; irp_get_tensor(&graph, irp_index_at(graph.outputs, i), &tensor); i++)
        check_tensor(x, irp_index_at(own->outputs, i), &tensor.type);
    irp_name_map own_names = {0}, bound_names = {0};
    index_names(own, &own_names);
    index_names(&graph, &bound_names);
    for (uint32_t t = 0; t < own->tensor_count; t++) {
        irp_span name = irp_tensor_name(own, t);
        if (name.len && irp_name_map_get(&own_names, name) == t &&
            irp_get_tensor(&graph, irp_name_map_get(&bound_names, name), &tensor))
            check_tensor(x, t, &tensor.type);
    }
    irp_name_map_free(irp_heap(), &own_names);
    irp_name_map_free(irp_heap(), &bound_names);
}

/* Binding only warns of a branch that fails. It may try one that the proof knows not to run. */
static bool proves_every_branch(const irp_proof *p) {
    for (size_t i = 0; i < IRP_ITEM_COUNT(p->scopes, irp_scope); i++)
        if (irp_scope_at(p, (uint32_t)i)->runs_if.count) return false;
    return proves_every_node(p) && !has_event(p, IRP_GRAPH_ABANDONED) && !has_event(p, IRP_GRAPH_NEVER_RUNS);
}

static void expect_success(const subject *x) {
    bound_model bound;
    bind_point(&x->point, &bound);
    if (bound.blamed[0]) (void)fprintf(stderr, "%s\n", bound.blamed);
    FUZZ_ASSERT_AT(&x->point, !bound.blamed[0]);
    FUZZ_ASSERT_AT(&x->point, !bound.has_failed_branch || !proves_every_branch(x->point.proof));
    /* A node that binding leaves to the run has its declared shape, and the proof vouches for that only if it
     * counts the node. */
    bool has_true_shapes = !bound.is_unsettled || proves_every_node(x->point.proof);
    if (bound.model.graph_count && !bound.fails && has_true_shapes && !may_trust_a_name(&x->point)) {
        check_shapes(x, &bound.model);
        x->counts->met++;
    }
    irp_builder_free(bound.builder);
}

static void expect_failure(const subject *x) {
    bound_model bound;
    bind_point(&x->point, &bound);
    FUZZ_ASSERT_AT(&x->point, bound.fails || bound.is_unsettled);
    ++*(bound.fails ? &x->counts->failed : &x->counts->unsettled);
    irp_builder_free(bound.builder);
}

static bool is_nonempty(const fuzz_point *point) {
    for (unsigned i = 0; i < point->count; i++)
        if (*fuzz_size_at(point, i) == 0) return false;
    return true;
}

static void check_point(const subject *x) {
    if (!fuzz_apply_formulas(&x->point)) return;
    fuzz_verdict verdict = fuzz_judge_point(&x->point);
    if (verdict.must_fail || (x->has_no_size && is_nonempty(&x->point)))
        expect_failure(x);
    else if (verdict.meets == IRP_TRUE && !x->point.proof->clash.is_set)
        expect_success(x);
}

/* One dimension at 0 and 1, and on both sides of an edge. */
static void check_line(subject *x, unsigned dim) {
    int64_t *size = fuzz_size_at(&x->point, dim), before = *size, edge = fuzz_find_edge(&x->point, dim);
    int64_t sizes[] = {0, 1, edge > 1 ? edge : IRP_UNKNOWN, edge > 0 ? edge + 1 : IRP_UNKNOWN};
    for (size_t i = 0; i < IRP_COUNT(sizes) && x->point.dim[dim].formula == IRP_UNKNOWN; i++) {
        *size = sizes[i];
        if (*size >= 0 && *size != before) check_point(x);
    }
    *size = before;
}

static void note_proof_finding(void *context, const irp_finding *finding) {
    subject *x = context;
    x->has_no_size |= is_rule(finding, IRP_RULE_SIZES_EXIST);
    if (is_rule(finding, IRP_RULE_RANGE_HOLDS))
        (void)snprintf(x->range_failure, sizeof x->range_failure, "%s", finding->message);
}

/* False if there is nothing to check. Free *x either way. */
static bool prove(subject *x, const irp_binding *ranges, size_t count) {
    irp_options options = {sizeof options,
                           IRP_ALLOW_TRACED | IRP_BOUND_MEMORY,
                           .on_finding = note_proof_finding,
                           .context = x,
                           .bindings = ranges,
                           .binding_count = count};
    const irp_model *model = x->point.model;
    x->status = x->budget ? irp_prove_within(model, x->budget, irp_heap(), &options, &x->point.proof)
                          : irp_prove(model, irp_heap(), &options, &x->point.proof);
    FUZZ_ASSERT(x->point.proof);
    x->point.proof->sizes.budget += FUZZ_PROOF_WORK; /* for our own use of its algebra */
    x->point.reads_formulas =
        x->point.proof->boldest_allowed == IRP_GUESSED && has_formula_name(x->point.proof);
    return fuzz_find_open_dims(&x->point);
}

static void free_subject(subject *x) {
    irp_proof_free(x->point.proof);
    free(x->point.values);
}

/* Reads "it fails at a = 3, b = 4, since ..." into the point. False if the message does not give every size.
 */
static bool read_failing_sizes(subject *x) {
    const irp_sizes *s = &x->point.proof->sizes;
    char *reason = strstr(x->range_failure, ", since");
    if (strstr(x->range_failure, " and so on")) return false;
    *(reason ? reason : x->range_failure + strcspn(x->range_failure, ":")) = '\0';
    const char *given[FUZZ_MOST_OPEN];
    for (unsigned i = 0; i < x->point.count; i++) {
        irp_sizes_text name = {0};
        irp_put_text(&name, " ");
        irp_put_expr(&name, s, irp_variable_at(s, x->point.dim[i].variable)->itself);
        /* A name that is cut short may equal another, and one with punctuation may imitate the message. */
        if (strstr(name.text, "...") || strpbrk(name.text, ":,=")) return false;
        irp_put_text(&name, " = ");
        given[i] = strstr(x->range_failure, name.text);
        if (given[i]) given[i] += name.length;
        *fuzz_size_at(&x->point, i) = given[i] ? strtoll(given[i], NULL, 10) : 2;
    }
    if (!fuzz_apply_formulas(&x->point)) return false;
    /* A proof that has not read a name as a formula gives it a size of its own. */
    for (unsigned i = 0; i < x->point.count; i++)
        if (given[i]) *fuzz_size_at(&x->point, i) = strtoll(given[i], NULL, 10);
    return true;
}

/* `range_of` has the range of each dimension, or NULL. Bounds on memory hold only inside the ranges. */
static void check_inside_ranges(subject *x, const irp_binding *const *range_of, bool must_hold) {
    enum { JUDGED = 24, BOUND = 2 };
    for (unsigned trial = 0; trial < JUDGED; trial++) {
        for (unsigned i = 0; i < x->point.count; i++) {
            const int64_t *ends = range_of[i] ? range_of[i]->dim : (const int64_t[]){1, 4};
            int64_t inside = ends[0] + fuzz_below(&x->point.dice, (uint64_t)(ends[1] - ends[0] + 1));
            *fuzz_size_at(&x->point, i) = trial == 0 ? ends[1] : inside;
        }
        if (must_hold) FUZZ_ASSERT_AT(&x->point, fuzz_judge_point(&x->point).meets != IRP_FALSE);
        if (trial < BOUND) check_point(x);
    }
}

/* Proves again, with a range around the point for each name. */
static void check_ranges(subject *first) {
    subject x = {
        {first->point.model, first->point.graph, .dice = first->point.dice}, first->counts, first->budget};
    irp_binding ranges[FUZZ_MOST_OPEN];
    const irp_binding *range_of[FUZZ_MOST_OPEN] = {NULL};
    size_t count = 0;
    bool covers_all = true, has_formula = false;
    for (unsigned i = 0; i < first->point.count; i++) {
        fuzz_open_dim dim = first->point.dim[i];
        covers_all &= dim.input == IRP_NONE;
        has_formula |= dim.formula != IRP_UNKNOWN;
        if (dim.input != IRP_NONE || dim.formula != IRP_UNKNOWN) continue;
        int64_t size = *fuzz_size_at(&first->point, i), below = size > 0 ? fuzz_below(&x.point.dice, 2) : 0;
        int64_t above = fuzz_below(&x.point.dice, count < 2 ? 6 : 2);
        ranges[count] = (irp_binding){
            irp_symbol_name(x.point.model, dim.variable), IRP_BIND_RANGE, {size - below, size + above}};
        range_of[i] = &ranges[count++];
    }
    if (count && prove(&x, ranges, count) && !x.has_no_size) {
        /* A name whose formula led to a clash is a dimension of its own, and has no range. */
        covers_all &= !has_formula || x.point.proof->boldest_allowed == IRP_GUESSED;
        x.counts->ranges_passed += x.status == IRP_OK;
        x.counts->ranges_failed += x.range_failure[0] != '\0';
        if (x.range_failure[0] && read_failing_sizes(&x)) expect_failure(&x);
        check_inside_ranges(&x, range_of, x.status == IRP_OK && covers_all);
    }
    free_subject(&x);
}

void fuzz_check_soundness(const irp_model *model, fuzz_size_effort effort, fuzz_dice dice,
                          fuzz_size_counts *counts) {
    subject x = {{model, .dice = dice, .farthest = effort.farthest}, counts, effort.budget};
    irp_entry entry;
    FUZZ_ASSERT(irp_get_entry(model, 0, &entry) && irp_get_graph(model, entry.graph, &x.point.graph));
    /* The proof takes for granted that constants which no size bears on have been checked. */
    if (model->entry_count > 1 ||
        check_constants(model, &(irp_options){sizeof(irp_options), IRP_ALLOW_ALL}) != IRP_OK)
        return;
    if (prove(&x, NULL, 0)) {
        counts->open++;
        counts->with_conditions += irp_proof_condition(x.point.proof, 0) != NULL;
        counts->with_clash += x.has_no_size;
        for (unsigned round = 0; round < effort.rounds; round++) {
            fuzz_choose_point(&x.point);
            check_point(&x);
            check_line(&x, (round + (unsigned)(dice.state % FUZZ_MOST_OPEN)) % x.point.count);
        }
        if (!x.has_no_size) check_ranges(&x);
    }
    free_subject(&x);
}
