/* What a caller may ask of a model that is already valid. */
#include "validator/policy/policy.h"

#include "validator/check/validate.h"
#include "validator/ops/operator.h"

/* A vendor's operator may go without its domain, unless its name would then be taken for one of the first
 * release's. Later operators do not count, so that a list goes on allowing what it did. */
static bool lists_without_domain(const irp_name_list *list, irp_span name) {
    if (!irp_name_list_has(list, IRP_EMPTY, name)) return false;
    irp_op ours = irp_find_op(name);
    return !ours || irp_op_minor(ours) > 0;
}

static bool allows_known(const irp_prepared_policy *policy, irp_op op, irp_span source_name,
                         uint8_t prefix_bytes) {
    return irp_name_list_has(&policy->allowed, IRP_EMPTY, source_name) ||
           irp_name_list_has(&policy->allowed, IRP_EMPTY, irp_str(irp_op_name(op))) ||
           (prefix_bytes &&
            lists_without_domain(&policy->allowed, irp_without_prefix(source_name, prefix_bytes)));
}

static bool lists_custom(const irp_name_list *list, irp_span domain, irp_span name) {
    return irp_name_list_has(list, domain, name) || lists_without_domain(list, name);
}

bool irp_policy_trusts(const irp_prepared_policy *policy, irp_span domain, irp_span name) {
    for (size_t i = 0; i < IRP_COUNT(policy->trusted); i++)
        if (lists_custom(&policy->trusted[i], domain, name)) return true;
    return lists_custom(&policy->allowed, domain, name);
}

static irp_span domain_of(const irp_graph *graph, uint32_t node, irp_op op) {
    irp_attribute domain = {.value = IRP_EMPTY};
    if (op == IRP_OP_CUSTOM) (void)irp_get_attribute(graph, node, IRP_CUSTOM_DOMAIN, &domain);
    return domain.value;
}

static irp_span source_name_of(const irp_graph *graph, uint32_t node, irp_op op) {
    return op == IRP_OP_CUSTOM ? irp_node_op_name(graph, node) : irp_node_source(graph, node).op_name;
}

static bool allows(const irp_prepared_policy *policy, const irp_graph *graph, uint32_t node, irp_op op) {
    irp_span name = source_name_of(graph, node, op);
    return op == IRP_OP_CUSTOM ? lists_custom(&policy->allowed, domain_of(graph, node, op), name)
                               : allows_known(policy, op, name, irp_node_source(graph, node).prefix_bytes);
}

typedef void node_check(irp_checker *ck, const irp_prepared_policy *policy, const irp_graph *graph,
                        uint32_t node, irp_op op);

static void check_allowed(irp_checker *ck, const irp_prepared_policy *policy, const irp_graph *graph,
                          uint32_t node, irp_op op) {
    if (irp_node_source(graph, node).index == IRP_NONE || allows(policy, graph, node, op)) return;
    irp_span domain = domain_of(graph, node, op);
    IRP_NOTE(ck, OP_ALLOWED, "%s%s%s is not among the allowed operators", IRP_NAME(domain),
             domain.len ? "." : "", IRP_NAME(source_name_of(graph, node, op)));
}

static void check_state(irp_checker *ck, const irp_prepared_policy *policy, const irp_graph *graph,
                        uint32_t node, irp_op op) {
    bool needs_proof = policy->flags & IRP_REQUIRE_PROVED;
    if (op != IRP_OP_CUSTOM) {
        if (needs_proof && graph->model->node_count[IRP_DEFERRED])
            irp_check_state(ck, irp_get_node_state(graph, node));
    } else if (needs_proof ||
               !irp_policy_trusts(policy, domain_of(graph, node, op), source_name_of(graph, node, op))) {
        irp_check_state(ck, IRP_UNCHECKED);
    }
}

/* One node of a foreign file may have become several in a row. It is reported once. The nodes of an inlined
 * function have numbers of their own, which may repeat their neighbours'. */
static void check_nodes(irp_checker *ck, const irp_prepared_policy *policy, const irp_model *model,
                        node_check *check) {
    irp_graph graph;
    irp_node node;
    for (uint32_t g = 0; irp_get_graph(model, g, &graph); g++) {
        irp_checker_enter(ck, &graph);
        irp_origin reported = {.index = IRP_NONE};
        for (uint32_t n = 0; irp_get_node(&graph, n, &node); n++) {
            irp_origin source = irp_node_source(&graph, n);
            if (source.index == reported.index && source.index != IRP_NONE &&
                irp_span_equal(source.op_name, reported.op_name))
                continue;
            uint64_t errors = ck->count[IRP_ERROR];
            ck->place.node = n;
            check(ck, policy, &graph, n, node.op);
            if (errors != ck->count[IRP_ERROR]) reported = source;
        }
    }
    irp_checker_clear_place(ck);
}

static bool has_node_named(const irp_model *model, irp_span source_name) {
    irp_graph graph;
    irp_node node;
    for (uint32_t g = 0; irp_get_graph(model, g, &graph); g++)
        for (uint32_t n = 0; n < graph.node_count; n++)
            if (irp_span_equal(irp_node_source(&graph, n).op_name, source_name) &&
                irp_get_node(&graph, n, &node) && node.op != IRP_OP_CUSTOM)
                return true;
    return false;
}

/* Checks the operators whose nodes were folded away. One that still has a node was checked there, and what
 * folded may have been only one step of it. */
static void check_folded(irp_checker *ck, const irp_prepared_policy *policy, const irp_model *model) {
    for (uint32_t i = 0; i < model->private_.folded_count; i++) {
        const irp_folded_op *folded = &model->private_.folded[i];
        if (!allows_known(policy, folded->op, folded->name, folded->prefix_bytes) &&
            !has_node_named(model, folded->name))
            IRP_NOTE(ck, OP_ALLOWED,
                     "%s is not among the allowed operators; the file uses it to compute a constant",
                     IRP_NAME(folded->name));
    }
}

static void report_excess(irp_checker *ck, const irp_footprint_detail *detail, uint64_t limit) {
    irp_footprint needs = detail->footprint;
    if (detail->uses_bounds && needs.weights <= limit)
        IRP_NOTE(ck, MEMORY_FITS,
                 "%" PRIu64 " bytes of weights and at most %" PRIu64
                 " of activations%s, which peak here, may be "
                 "more than the %" PRIu64 " allowed",
                 needs.weights, needs.activations, needs.complete ? "" : " that have a bound", limit);
    else if (detail->uses_bounds)
        IRP_NOTE(ck, MEMORY_FITS, "%" PRIu64 " bytes of weights alone are more than the %" PRIu64 " allowed",
                 needs.weights, limit);
    else
        IRP_NOTE(ck, MEMORY_FITS,
                 "%" PRIu64 " bytes of weights and %s%" PRIu64 " of activations, which peak here, are more "
                 "than the %" PRIu64 " allowed",
                 needs.weights, needs.complete ? "" : "at least ", needs.activations, limit);
}

static void check_activations(irp_checker *ck, const irp_footprint_detail *detail, irp_memory_limits limits) {
    irp_footprint needs = detail->footprint;
    if (limits.activations && needs.activations > limits.activations)
        IRP_NOTE(ck, MEMORY_FITS,
                 "%s%" PRIu64 " bytes of activations, which peak here, %s more than the %" PRIu64 " allowed",
                 detail->uses_bounds ? "at most "
                 : needs.complete    ? ""
                                     : "at least ",
                 needs.activations, detail->uses_bounds ? "may be" : "are", limits.activations);
    if (limits.total && (needs.weights > limits.total || needs.activations > limits.total - needs.weights))
        report_excess(ck, detail, limits.total);
}

void irp_check_limits(irp_checker *ck, irp_memory_limits limits, const irp_footprint_detail *detail,
                      const irp_footprint_places *places) {
    const irp_footprint *needs = &detail->footprint;
    uint64_t errors = ck->count[IRP_ERROR];
    if (limits.weights && needs->weights > limits.weights)
        IRP_NOTE(ck, MEMORY_FITS, "%" PRIu64 " bytes of weights are more than the %" PRIu64 " allowed",
                 needs->weights, limits.weights);
    ck->place = places->peak;
    check_activations(ck, detail, limits);
    bool needs_all_sizes = limits.total || limits.activations || detail->has_open_weights;
    ck->place = places->open;
    if (errors == ck->count[IRP_ERROR] && needs_all_sizes && !needs->complete)
        IRP_NOTE(ck, MEMORY_KNOWN, "the size of %s is not known, so the memory limit cannot be checked",
                 IRP_TYPE(ck, &places->open_type));
    irp_checker_clear_place(ck);
}

/* Not inlined, so that its room is not on the stack while check_state runs shape rules. */
__attribute__((noinline)) static void check_memory(irp_checker *ck, const irp_prepared_policy *policy,
                                                   const irp_model *model) {
    irp_footprint_detail detail = irp_measure_in_detail(model, policy->bounds);
    irp_footprint_places places;
    irp_graph graph;
    (void)irp_get_graph(model, detail.peak_graph, &graph);
    irp_checker_enter(ck, &graph);
    ck->place.node = detail.peak_node;
    places.peak = irp_checker_place(ck);
    (void)irp_get_graph(model, detail.open_graph, &graph);
    ck->place.node = IRP_NONE;
    ck->place.tensor = detail.open_tensor;
    places.open = irp_checker_place(ck);
    irp_tensor_type(&graph, detail.open_tensor, &places.open_type);
    irp_checker_clear_place(ck);
    ck->model = model;
    irp_check_limits(ck, policy->limits, &detail, &places);
}

irp_checker irp_policy_checker(const irp_options *options) {
    irp_checker ck = irp_checker_make(options);
    ck.options.flags = 0; /* the policy alone says which states are refused */
    return ck;
}

void irp_check_operators(irp_checker *ck, const irp_prepared_policy *policy, const irp_model *model) {
    if (policy->allowed.names) {
        check_nodes(ck, policy, irp_unbound(model), check_allowed);
        check_folded(ck, policy, irp_unbound(model));
    }
    if (policy->flags & (IRP_REQUIRE_PROVED | IRP_REQUIRE_CHECKED))
        check_nodes(ck, policy, model, check_state);
}

irp_status irp_apply_policy(const irp_model *model, const irp_prepared_policy *policy,
                            const irp_options *options) {
    irp_checker ck = irp_policy_checker(options);
    irp_check_operators(&ck, policy, model);
    if (irp_limits_memory(policy->limits)) check_memory(&ck, policy, model);
    return ck.status;
}

irp_status irp_prepare_policy(irp_checker *ck, const irp_policy *policy, irp_prepared_policy *prepared) {
    IRP_REQUIRE(ck, policy->size, USAGE, "the policy's size is 0: start from IRP_POLICY_INIT");
    irp_policy own = IRP_POLICY_INIT;
    memcpy(&own, policy, (size_t)irp_min_u64(policy->size, sizeof own));
    IRP_REQUIRE(ck, own.target == IRP_NO_TARGET, USAGE,
                "a target is judged on the model's file: give the policy to irp_judge");
    *prepared = (irp_prepared_policy){.flags = own.flags,
                                      .allowed = irp_name_list_make(own.operators, own.operator_count, false),
                                      .trusted = {irp_name_list_make(own.trusted, own.trusted_count, true)},
                                      .limits = {own.max_memory, own.max_weights, own.max_activations}};
    return IRP_OK;
}

irp_status irp_check_policy(const irp_model *model, const irp_policy *policy, const irp_options *options) {
    irp_checker ck = irp_checker_make(options);
    IRP_REQUIRE(&ck, model && model->graph_count && policy, USAGE,
                "irp_check_policy needs an open model and a policy");
    irp_prepared_policy prepared;
    IRP_TRY(irp_prepare_policy(&ck, policy, &prepared));
    return irp_apply_policy(model, &prepared, options);
}
