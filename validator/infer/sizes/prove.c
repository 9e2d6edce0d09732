/* irp_prove: each entry in turn, first with every guess allowed, and with fewer if that leads to a finding.
 */
#include "irpack/build.h"
#include "validator/infer/sizes/contents.h"

enum { WORK_THAT_ALLOWS_A_POINT = 256 };

/* Real models take under a tenth of this. */
static uint64_t work_budget(const irp_model *model) {
    enum { LEAST_WORK = 1 << 22, WORK_PER_BYTE = 32 };
    uint64_t bytes = 0;
    for (unsigned t = 0; t < IRP_GRAPH_TABLE_COUNT; t++) bytes += model->private_.table[t].len;
    return LEAST_WORK + WORK_PER_BYTE * bytes;
}

/* The symbols must be the first expressions, since dimensions number them so. */
static void add_symbols(irp_proof *p) {
    irp_sizes *s = &p->sizes;
    uint64_t budget = s->budget;
    s->budget = UINT64_MAX;
    for (uint32_t i = 0; i < p->model->symbol_count && irp_builder_is_open(s->arena); i++) {
        irp_span name = irp_symbol_name(p->model, i);
        uint32_t *number = irp_name_map_slot(&s->arena->allocator, &p->symbols, name);
        if (number) *number = i;
        if (!number || irp_new_variable(s, name, IRP_UNKNOWN, false) != IRP_SYMBOL_DIM(i))
            irp_builder_fail(s->arena, IRP_RULE_MEMORY, NULL);
    }
    s->budget = budget;
}

static void give_value(irp_sizes *s, uint32_t variable, irp_expr value) {
    irp_sizes_mark mark = irp_mark_facts(s);
    if (!irp_learn_value(s, variable, value)) irp_undo_facts(s, mark);
}

/* A bound model no longer has these dimensions, but a formula may still name them. */
static void take_bound_sizes(irp_proof *p) {
    for (size_t b = 0; b < p->ck->options.binding_count; b++) {
        const irp_binding *binding = &p->ck->options.bindings[b];
        uint32_t variable = irp_name_map_get(&p->symbols, binding->name);
        if (binding->rank == IRP_BIND_DIMENSION && variable != IRP_NONE)
            give_value(&p->sizes, variable, binding->dim[0]);
    }
}

static void mark_input_symbols(const irp_proof *p, uint32_t graph, bool *is_on_input) {
    irp_graph view = {0};
    irp_type type;
    (void)irp_get_graph(p->model, graph, &view);
    memset(is_on_input, 0, p->model->symbol_count * sizeof *is_on_input);
    for (uint32_t i = 0; i < irp_index_count(view.inputs); i++) {
        irp_tensor_type(&view, irp_index_at(view.inputs, i), &type);
        for (int axis = 0; axis < type.rank; axis++)
            if (type.dim[axis] < IRP_UNKNOWN) is_on_input[IRP_SYMBOL_DIM(type.dim[axis])] = true;
    }
}

/* An input named "n - 4" rules out a smaller n. A result of that name does not: some node must demand it. */
static void read_formula(irp_proof *p, uint32_t variable, bool is_on_input) {
    irp_sizes *s = &p->sizes;
    irp_expr value = irp_read_formula(s, &p->symbols, irp_variable_at(s, variable)->name);
    if (value == IRP_UNKNOWN || irp_variable_at(s, variable)->value != IRP_UNKNOWN) return;
    p->boldest_used = IRP_GUESSED;
    if (is_on_input)
        give_value(s, variable, value);
    else if (!irp_mentions(s, irp_current(s, value), variable))
        irp_abbreviate(s, variable, irp_current(s, value));
}

static void read_formulas(irp_proof *p, uint32_t graph) {
    uint32_t count = p->model->symbol_count;
    irp_vector room = {0};
    if (count == 0 || p->boldest_allowed != IRP_GUESSED) return;
    bool *is_on_input = irp_builder_extend(irp_arena_of(p), &room, count * sizeof *is_on_input);
    if (!is_on_input) return;
    mark_input_symbols(p, graph, is_on_input);
    for (uint32_t v = 0; v < count; v++) read_formula(p, v, is_on_input[v]);
    irp_vector_free(&irp_arena_of(p)->allocator, &room);
}

static const char *entry_prefix(irp_proof *p, const irp_entry *entry) {
    irp_sizes_text text = {0};
    if (p->model->entry_count == 1) return "";
    irp_put_text(&text, "in entry '");
    irp_put_text(&text, IRP_NAME(entry->name));
    irp_put_text(&text, "': ");
    return irp_keep_text(p, &text);
}

static void set_inputs(irp_proof *p, uint32_t entry, irp_walked_graph *g) {
    irp_sizes *s = &p->sizes;
    for (uint32_t i = 0; i < irp_index_count(g->graph.inputs); i++) {
        uint32_t tensor = irp_index_at(g->graph.inputs, i), first = irp_variable_count(s);
        irp_operand declared;
        irp_load_operand(&g->graph, tensor, false, &declared);
        irp_set_held(p, g, tensor, irp_held_as(&declared.type), IRP_FROM_DATA);
        for (uint32_t v = first; v < irp_variable_count(s); v++)
            irp_variable_at(s, v)->name = irp_input_name(p->model, entry, i);
    }
}

/* Returns where the entry's own conditions start. */
static irp_checkpoint attempt(irp_proof *p, uint32_t index, const irp_entry *entry) {
    p->clash.is_set = p->needs_samples = false;
    p->boldest_used = IRP_DEMANDED;
    p->scope = IRP_NONE;
    irp_enter_scope(p, (irp_scope){.entry = index, .prefix = entry_prefix(p, entry)});
    read_formulas(p, entry->graph);
    irp_checkpoint start = irp_set_checkpoint(p);
    irp_walked_graph *g = irp_begin_walk(p, entry->graph, NULL);
    if (!g || p->scope == IRP_NONE) return start;
    set_inputs(p, index, g);
    irp_walk_nodes(p, g);
    if (!p->clash.is_set && irp_builder_is_open(irp_arena_of(p))) irp_state_conditions(p, start.facts);
    return start;
}

static bool may_have_guessed_wrong(irp_proof *p, irp_checkpoint start) {
    if (p->clash.is_set) return p->boldest_used >= IRP_LIKELY;
    return irp_may_be_fixed_by_guess(p, start.conditions / sizeof(irp_condition));
}

static void report_held(irp_proof *p, const irp_held_finding *held) {
    irp_place_finding(p, held->node);
    (void)irp_violation(p->ck, held->rule, "%s", held->message.text);
}

static void report_findings(irp_proof *p, uint32_t entry, irp_checkpoint start) {
    if (p->clash.is_set) {
        report_held(p, &p->clash);
        return;
    }
    size_t count = p->boldest_used >= IRP_LIKELY ? 0 : IRP_ITEM_COUNT(p->failed_branches, irp_held_finding);
    for (size_t i = start.failed_branches / sizeof(irp_held_finding); i < count; i++)
        report_held(p, &IRP_ITEMS(p->failed_branches, irp_held_finding)[i]);
    if (!irp_report_traced(p, start.conditions / sizeof(irp_condition))) irp_try_samples(p, entry);
}

static const char *type_text(irp_proof *p, const irp_type *type) {
    irp_sizes_text text = {0};
    if (type->rank < 0 || type->containers) {
        irp_type open = irp_open_type(type->element, type->rank);
        open.containers = type->containers;
        irp_type_text(p->model, &open, text.text, sizeof text.text);
        return irp_keep_text(p, &text);
    }
    irp_put_text(&text, irp_element_name(type->element));
    irp_put_text(&text, "[");
    for (int i = 0; i < type->rank; i++) {
        irp_put_text(&text, i ? "," : "");
        irp_put_expr(&text, &p->sizes,
                     irp_expr_info_of(&p->sizes, type->dim[i]).has_data ? IRP_UNKNOWN : type->dim[i]);
    }
    irp_put_text(&text, type->layout == IRP_PLAIN ? "]" : "]:");
    irp_put_text(&text, type->layout == IRP_PLAIN ? "" : irp_layout_name(type->layout));
    return irp_keep_text(p, &text);
}

static void keep_output_types(irp_proof *p, uint32_t entry, irp_walked_graph *g) {
    uint32_t count = irp_index_count(g->graph.outputs);
    const char **texts = p->output_types[entry] =
        irp_builder_alloc(irp_arena_of(p), (count + 1ULL) * sizeof *texts);
    for (uint32_t i = 0; texts && i < count; i++) {
        uint32_t tensor = irp_index_at(g->graph.outputs, i);
        irp_operand found;
        irp_load_found(p, g, tensor, &found);
        if (found.quantized)
            found.type.element = irp_span_u8(irp_tensor_record(&g->graph, tensor), IRP_TENSOR_ELEMENT);
        texts[i] = type_text(p, &found.type);
    }
}

static void prove_entry(irp_proof *p, uint32_t index, const irp_entry *entry) {
    irp_checkpoint before = irp_set_checkpoint(p), start;
    uint32_t first_variable = irp_variable_count(&p->sizes);
    for (p->boldest_allowed = IRP_GUESSED;; p->boldest_allowed = p->boldest_used - 1) {
        start = attempt(p, index, entry);
        if (!irp_builder_is_open(irp_arena_of(p))) return;
        if (!may_have_guessed_wrong(p, start)) break;
        irp_return_to(p, before);
        /* No later condition or sample may speak of this attempt's unnamed dimensions. */
        for (uint32_t v = first_variable; v < irp_variable_count(&p->sizes); v++)
            irp_variable_at(&p->sizes, v)->is_data = true;
    }
    report_findings(p, index, start);
    if (p->clash.is_set) {
        p->stated.len = start.stated;
        irp_log_event(p, IRP_GRAPH_ABANDONED, entry->graph, IRP_NONE);
        irp_begin_walk(p, entry->graph, NULL);
        irp_undo_facts(&p->sizes, start.facts);
    }
    keep_output_types(p, index, p->graphs[entry->graph]);
    if (p->ck->options.flags & IRP_BOUND_MEMORY) irp_bound_tensors(p, start.events / sizeof(irp_event));
    irp_undo_facts(&p->sizes, start.facts);
    if (!p->clash.is_set) irp_check_ranges_of_sizes(p, index, start);
    irp_undo_facts(&p->sizes, before.facts);
}

static void *zeros(irp_builder *arena, uint64_t size) {
    void *block = irp_builder_alloc(arena, size);
    return block ? memset(block, 0, (size_t)size) : NULL;
}

static irp_status check_bindings(irp_checker *ck) {
    for (size_t b = 0; b < ck->options.binding_count; b++) {
        const irp_binding *binding = &ck->options.bindings[b];
        const int64_t *dim = binding->dim;
        IRP_REQUIRE(ck, binding->rank != IRP_BIND_DIMENSION || dim[0] >= 0, BINDING,
                    "'%s' is bound to a size of %" PRId64, IRP_NAME(binding->name), dim[0]);
        IRP_REQUIRE(ck, binding->rank != IRP_BIND_RANGE || (dim[0] >= 0 && dim[0] <= dim[1]), BINDING,
                    "'%s' is bound to the range %" PRId64 "..%" PRId64 ", which has no size",
                    IRP_NAME(binding->name), dim[0], dim[1]);
    }
    return IRP_OK;
}

static void prove_model(irp_proof *p) {
    irp_builder *arena = irp_arena_of(p);
    p->graphs = zeros(arena, (uint64_t)p->model->graph_count * sizeof(irp_walked_graph *));
    p->output_types = zeros(arena, (uint64_t)p->model->entry_count * sizeof *p->output_types);
    add_symbols(p);
    if (irp_builder_is_open(arena)) take_bound_sizes(p);
    irp_entry entry;
    bool has_skipped = false;
    for (uint32_t e = 0; irp_builder_is_open(arena) && irp_get_entry(p->model, e, &entry); e++) {
        /* Many entries may share a graph, and each walk takes time. */
        if (p->sizes.budget == 0) {
            irp_log_event(p, IRP_GRAPH_ABANDONED, entry.graph, IRP_NONE);
            has_skipped = true;
            continue;
        }
        prove_entry(p, e, &entry);
        irp_sizes_spend(&p->sizes, irp_variable_count(&p->sizes) + (uint64_t)p->model->graph_count);
    }
    if (has_skipped) irp_leave_ranges_unproved(p);
    if (irp_builder_is_open(arena)) irp_count_proved(p);
}

irp_status irp_prove_within(const irp_model *model, uint64_t budget, const irp_allocator *allocator,
                            const irp_options *options, irp_proof **proof) {
    irp_checker ck = irp_checker_make(options);
    irp_builder *arena = irp_builder_new(allocator);
    irp_proof *p = *proof = arena ? irp_builder_alloc(arena, sizeof *p) : NULL;
    if (!p) {
        irp_builder_free(arena);
        return IRP_OUT_OF_MEMORY(&ck);
    }
    memset(p, 0, offsetof(irp_proof, shown));
    p->algebra = irp_proving_algebra;
    p->sizes.arena = arena;
    p->sizes.budget = budget;
    p->points_left = budget / WORK_THAT_ALLOWS_A_POINT;
    p->model = model;
    p->undecided_count = model->node_count[IRP_DEFERRED];
    p->ck = &ck;
    if (check_bindings(&ck) == IRP_OK) prove_model(p);
    irp_checker_clear_place(&ck);
    p->ck = NULL;
    if (irp_builder_is_open(arena)) return ck.status;
    irp_status status = irp_builder_report(arena, &ck);
    irp_proof_free(p);
    *proof = NULL;
    return status;
}

irp_status irp_prove(const irp_model *model, const irp_allocator *allocator, const irp_options *options,
                     irp_proof **proof) {
    return irp_prove_within(model, work_budget(model), allocator, options, proof);
}

void irp_proof_free(irp_proof *proof) {
    if (!proof) return;
    irp_builder *arena = irp_arena_of(proof);
    irp_vector *vectors[] = {&proof->dims,   &proof->numbers, &proof->conditions,      &proof->stated,
                             &proof->scopes, &proof->events,  &proof->failed_branches, &proof->contents,
                             &proof->members};
    for (size_t i = 0; i < IRP_COUNT(vectors); i++) irp_vector_free(&arena->allocator, vectors[i]);
    irp_name_map_free(&arena->allocator, &proof->symbols);
    irp_sizes_free(&proof->sizes);
    irp_builder_free(arena);
}

uint32_t irp_proof_node_count(const irp_proof *proof) {
    return proof->node_count;
}

uint32_t irp_proof_undecided_count(const irp_proof *proof) {
    return proof->undecided_count;
}

const char *irp_proof_condition(const irp_proof *proof, uint32_t index) {
    if (index >= IRP_ITEM_COUNT(proof->stated, irp_stated_condition)) return NULL;
    return IRP_ITEMS(proof->stated, irp_stated_condition)[index].text;
}

const char *irp_proof_output_type(const irp_proof *proof, uint32_t entry, uint32_t output) {
    irp_entry about;
    if (!proof->output_types || !irp_get_entry(proof->model, entry, &about) || !proof->output_types[entry])
        return NULL;
    return output < irp_index_count(proof->graphs[about.graph]->graph.outputs)
               ? proof->output_types[entry][output]
               : NULL;
}
