/* What a caller may ask of a model that is already valid. */
#include "validator/footprint.h"
#include "validator/stages.h"

void irp_check_state(irp_checker *ck, irp_node_state state) {
    if (state == IRP_DEFERRED && !(ck->options.flags & IRP_ALLOW_DEFERRED))
        IRP_NOTE(ck, ALL_PROVED, "the node is deferred: not all of its shapes are known");
    if (state == IRP_UNCHECKED && !(ck->options.flags & IRP_ALLOW_UNCHECKED))
        IRP_NOTE(ck, ALL_CHECKED, "the node is unchecked: there is no rule for its operator");
}

/* With an empty domain, `name` alone; otherwise "domain.name". */
static bool is_listed(const irp_policy *policy, irp_span domain, irp_span name) {
    for (size_t i = 0; i < policy->operator_count; i++) {
        irp_span rest = irp_str(policy->operators[i]), prefix;
        if (domain.len && !(irp_span_take(&rest, domain.len + 1, &prefix) &&
                            irp_span_starts_with(prefix, domain) && irp_span_u8(prefix, domain.len) == '.'))
            continue;
        if (irp_span_equal(rest, name)) return true;
    }
    return false;
}

static bool allows_known(const irp_policy *policy, irp_op op, irp_span source_name) {
    return is_listed(policy, IRP_EMPTY, source_name) ||
           is_listed(policy, IRP_EMPTY, irp_str(irp_op_name(op)));
}

/* A vendor's operator may go without its domain, unless its name would then be taken for one of ours. */
static bool allows_custom(const irp_policy *policy, irp_span domain, irp_span name) {
    return is_listed(policy, domain, name) || (!irp_find_op(name) && is_listed(policy, IRP_EMPTY, name));
}

static bool check_allowed(irp_checker *ck, const irp_policy *policy, const irp_graph *graph, uint32_t index,
                          irp_op op) {
    irp_span name = irp_node_origin(graph, index).op_name;
    irp_attribute domain = {.value = IRP_EMPTY};
    if (op == IRP_OP_CUSTOM) {
        name = irp_node_op_name(graph, index);
        (void)irp_get_attribute(graph, index, IRP_CUSTOM_DOMAIN, &domain);
    }
    if (op == IRP_OP_CUSTOM ? allows_custom(policy, domain.value, name) : allows_known(policy, op, name))
        return true;
    IRP_NOTE(ck, OP_ALLOWED, "%s%s%s is not among the allowed operators", IRP_NAME(domain.value),
             domain.value.len ? "." : "", IRP_NAME(name));
    return false;
}

/* One node of a foreign file may have become several in a row. It is reported once. */
static void check_nodes(irp_checker *ck, const irp_policy *policy, const irp_graph *graph) {
    bool may_be_refused = graph->model->node_count[IRP_DEFERRED] && !(ck->options.flags & IRP_ALLOW_DEFERRED);
    uint32_t reported = IRP_NONE;
    irp_node node;
    for (uint32_t n = 0; irp_get_node(graph, n, &node); n++) {
        uint32_t source = irp_node_origin(graph, n).index;
        if (source == reported && source != IRP_NONE) continue;
        uint64_t errors = ck->count[IRP_ERROR];
        ck->place.node = n;
        bool allowed = !policy->operators || check_allowed(ck, policy, graph, n, node.op);
        bool exempt = policy->operators && allowed && !(policy->flags & IRP_REQUIRE_PROVED);
        if (!exempt && (may_be_refused || node.op == IRP_OP_CUSTOM))
            irp_check_state(ck, irp_get_node_state(graph, n));
        if (errors != ck->count[IRP_ERROR]) reported = source;
    }
}

static void check_folded(irp_checker *ck, const irp_policy *policy, const irp_model *model) {
    irp_checker_clear_place(ck);
    for (uint32_t i = 0; policy->operators && i < model->private_.folded_count; i++) {
        const irp_folded_op *folded = &model->private_.folded[i];
        if (!allows_known(policy, folded->op, folded->name))
            IRP_NOTE(ck, OP_ALLOWED,
                     "%s is not among the allowed operators; the file uses it to compute a constant",
                     IRP_NAME(folded->name));
    }
}

static void check_memory(irp_checker *ck, uint64_t limit, const irp_model *model) {
    irp_survey survey = irp_survey_memory(model);
    irp_footprint needs = survey.footprint;
    irp_graph graph;
    irp_tensor open;
    irp_checker_enter(ck, &graph);
    if (needs.weights > limit || needs.activations > limit - needs.weights) {
        (void)irp_get_graph(model, survey.peak_graph, &graph);
        ck->place.node = survey.peak_node;
        IRP_NOTE(ck, MEMORY_FITS,
                 "%" PRIu64 " bytes of weights and %s%" PRIu64 " of activations, which peak here, are more "
                 "than the %" PRIu64 " allowed",
                 needs.weights, needs.complete ? "" : "at least ", needs.activations, limit);
    } else if (!needs.complete && irp_get_graph(model, survey.open_graph, &graph) &&
               irp_get_tensor(&graph, survey.open_tensor, &open)) {
        ck->place.tensor = survey.open_tensor;
        IRP_NOTE(ck, MEMORY_KNOWN, "the size of %s is not known, so the memory limit cannot be checked",
                 IRP_TYPE(ck, &open.type));
    }
    irp_checker_clear_place(ck);
}

static uint32_t states_allowed(const irp_policy *policy) {
    if (policy->flags & IRP_REQUIRE_PROVED) return 0;
    return policy->flags & IRP_REQUIRE_CHECKED ? IRP_ALLOW_DEFERRED : IRP_ALLOW_ALL;
}

irp_status irp_check_policy(const irp_model *model, const irp_policy *policy, const irp_options *options) {
    irp_checker ck = irp_checker_make(options);
    IRP_REQUIRE(&ck, model && model->graph_count && policy, USAGE,
                "irp_check_policy needs an open model and a policy");
    IRP_REQUIRE(&ck, policy->size, USAGE, "the policy's size is 0: start from IRP_POLICY_INIT");
    irp_policy own = IRP_POLICY_INIT;
    memcpy(&own, policy, (size_t)irp_min_u64(policy->size, sizeof own));
    ck.options.flags = states_allowed(&own);
    irp_graph graph;
    for (uint32_t g = 0; (own.operators || own.flags) && irp_get_graph(model, g, &graph); g++) {
        irp_checker_enter(&ck, &graph);
        check_nodes(&ck, &own, &graph);
    }
    check_folded(&ck, &own, model);
    if (own.max_memory) check_memory(&ck, own.max_memory, model);
    return ck.status;
}
