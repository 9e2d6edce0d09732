/* LiteRT gives an entry's inputs their stored shapes, computes every other shape again, and prepares each
 * callee of an IF or a WHILE with the shapes that are passed to it. This pass does the same: it translates
 * the operators once more, into drafts that are thrown away, and reports the rules that then break. */
#include "convert/tflite/runtimes/allocation.h"

#include "convert/tflite/runtimes/prepare.h"

/* The first import gave the warnings. Kernels look at indices and divisors as they run, which a callee may
 * never do. */
static void pass_on(void *context, const irp_finding *finding) {
    const tfl_allocation *allocation = context;
    irp_rule rule = irp_find_rule(finding->rule);
    bool needs_a_run = rule == IRP_RULE_INDEX_RANGE || rule == IRP_RULE_OPERAND_VALUE;
    if (finding->severity == IRP_WARNING || (needs_a_run && allocation->is_in_callee)) return;
    allocation->callers_checker->place = finding->place;
    (void)irp_violation(allocation->callers_checker, rule,
                        "at the stored shapes, which LiteRT allocates unless the inputs are resized: %s",
                        finding->message);
}

/* Without `passed`, the input has its stored shape. */
static irp_status add_input(tfl_import *import, uint32_t index, const irp_type *passed) {
    tfl_tensor stored;
    IRP_TRY(irp_tflite_read_tensor(import, index, &stored));
    irp_tensor input = {stored.name, IRP_ROLE_INPUT, IRP_NONE, .type = passed ? *passed : stored.type};
    input.type.element = stored.type.element;
    input.type.layout = input.type.rank == 4 ? import->base.slots[index].layout : IRP_PLAIN;
    import->pairs.len = 0;
    IRP_TRY(irp_tflite_quantization(import, &stored, &stored.type, &input.quantization));
    import->base.slots[index].tensor = irp_add_tensor(import->base.draft, &input);
    import->base.slots[index].is_input = true;
    return IRP_OK;
}

/* `call` is NULL for an entry. */
static void prepare_subgraph(tfl_allocation *allocation, uint32_t index, const tfl_pending_call *call) {
    tfl_import *import = &allocation->import;
    allocation->is_in_callee = call != NULL;
    allocation->rest_may_not_run = false;
    if (irp_tflite_begin_subgraph(import, index) != IRP_OK) return;
    irp_span inputs = tfl_ints(import->subgraph, TFL_GRAPH_INPUTS);
    uint32_t operators = irp_fb_count(import->subgraph, TFL_GRAPH_OPERATORS);
    irp_status status =
        irp_spend_work(&import->base, (uint64_t)import->base.tensor_count + operators + inputs.len);
    for (uint32_t i = 0; status == IRP_OK && i < irp_index_count(inputs); i++) {
        const irp_type *passed =
            call ? &IRP_ITEMS(allocation->arguments, irp_type)[call->first_argument + i] : NULL;
        status = add_input(import, irp_index_at(inputs, i), passed);
    }
    for (uint32_t i = 0; status == IRP_OK && i < operators && !allocation->rest_may_not_run; i++)
        if (!irp_has_failed(&import->base)) irp_tflite_import_operator(import, i);
    irp_abandon_graph(import->base.draft);
    irp_import_free(&import->base, &import->pairs);
    irp_free_slots(&import->base);
}

/* A callee's fault is reported for the first of its callers alone. */
static void prepare_entry(tfl_allocation *allocation, uint32_t index) {
    const irp_checker *ck = allocation->callers_checker;
    allocation->calls.len = allocation->arguments.len = 0;
    prepare_subgraph(allocation, index, NULL);
    for (size_t i = 0; i < IRP_ITEM_COUNT(allocation->calls, tfl_pending_call); i++) {
        if (ck->status != IRP_OK || irp_has_failed(&allocation->import.base)) return;
        tfl_pending_call call = IRP_ITEMS(allocation->calls, tfl_pending_call)[i];
        prepare_subgraph(allocation, call.subgraph, &call);
    }
}

static bool has_open_input(const irp_graph *graph, uint32_t port) {
    irp_type type;
    irp_tensor_type(graph, irp_index_at(graph->inputs, port), &type);
    return !irp_shape_is_fixed(&type);
}

static bool any_input_is_open(const irp_model *model) {
    irp_graph graph;
    for (uint32_t g = 0; irp_get_graph(model, g, &graph); g++)
        for (uint32_t i = 0; i < irp_index_count(graph.inputs); i++)
            if (has_open_input(&graph, i)) return true;
    return false;
}

static bool is_resized(const irp_model *model, uint32_t entry_index, const irp_options *options) {
    irp_entry entry;
    irp_graph graph;
    if (!irp_get_entry(model, entry_index, &entry) || !irp_get_graph(model, entry.graph, &graph))
        return false;
    for (uint32_t i = 0; i < irp_index_count(graph.inputs); i++) {
        if (!has_open_input(&graph, i)) continue;
        irp_span name = irp_input_name(model, entry_index, i);
        for (size_t b = 0; b < options->binding_count; b++)
            if (options->bindings[b].rank >= 0 && irp_span_equal(options->bindings[b].name, name))
                return true;
    }
    return false;
}

/* Entry 0 is subgraph 0, and stands for its first signature. The other signatures follow in order. */
static void prepare_entries(tfl_allocation *allocation, const irp_model *model) {
    tfl_import *import = &allocation->import;
    const irp_checker *ck = allocation->callers_checker;
    if (!is_resized(model, 0, &ck->options)) prepare_entry(allocation, 0);
    bool is_default_seen = false;
    uint32_t entry = 1, signatures = irp_fb_count(import->model, TFL_MODEL_SIGNATURES);
    for (uint32_t i = 0; i < signatures && !irp_has_failed(&import->base); i++) {
        uint32_t index = tfl_u32(irp_fb_item(import->model, TFL_MODEL_SIGNATURES, i), TFL_SIGNATURE_SUBGRAPH);
        if (index == 0 && !is_default_seen)
            is_default_seen = true;
        else if (!is_resized(model, entry++, &ck->options) && ck->status == IRP_OK)
            prepare_entry(allocation, index);
    }
}

irp_status irp_tflite_check_allocation(const irp_input *input, const irp_model *model,
                                       const irp_allocator *allocator, irp_checker *ck) {
    if (ck->options.flags & IRP_STORED_SHAPES || !model->node_count[IRP_DEFERRED] ||
        !any_input_is_open(model))
        return IRP_OK;
    irp_builder *builder = irp_builder_new(allocator);
    if (!builder) return IRP_OUT_OF_MEMORY(ck);
    tfl_allocation allocation = {.prepare = irp_tflite_prepare, .callers_checker = ck};
    irp_checker own = irp_checker_make(&(irp_options){sizeof(irp_options), .max_findings = UINT32_MAX,
                                                      .on_finding = pass_on, .context = &allocation});
    tfl_import *import = &allocation.import;
    if (irp_tflite_begin(input, &own, builder, import) == IRP_OK) {
        for (uint32_t i = 0; i < import->subgraph_count; i++)
            import->states[i] = (tfl_subgraph_state){TFL_IMPORTED, .graph = IRP_NONE};
        import->allocation = &allocation;
        prepare_entries(&allocation, model);
    }
    irp_vector_free(allocator, &allocation.calls);
    irp_vector_free(allocator, &allocation.arguments);
    import->base.ck = ck; /* the builder's failure is not one of the stored shapes */
    irp_tflite_end(import, IRP_OK);
    irp_builder_free(builder);
    return ck->status;
}
