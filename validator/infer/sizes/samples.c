/* Trying a model at a few sizes, by binding them, for what the proof has left undecided. */
#include "irpack/build.h"
#include "validator/infer/sizes/prover.h"

int64_t *irp_new_values(irp_proof *p) {
    uint64_t size = (irp_variable_count(&p->sizes) + 1ULL) * sizeof(int64_t);
    int64_t *values = irp_builder_alloc(irp_arena_of(p), size);
    if (values) memset(values, 0xFF, (size_t)size);
    return values;
}

static bool breaks_a_fact(irp_sizes *s, const int64_t *values) {
    for (size_t i = 0; i < IRP_ITEM_COUNT(s->facts, irp_fact); i++) {
        const irp_fact *fact = &IRP_ITEMS(s->facts, irp_fact)[i];
        if (fact->is_retired) continue;
        irp_sizes_spend(s, irp_clause_info(s, &fact->clause).weight);
        if (irp_evaluate_clause(s, &fact->clause, values) == IRP_FALSE) return true;
    }
    return false;
}

/* Takes the nearest size that the facts allow, given those chosen before. */
static bool choose_size(irp_sizes *s, uint32_t variable, int64_t target, int64_t *values) {
    enum { FARTHEST = 1024 };
    irp_size_set set;
    if (irp_find_size_set(s, variable, &set) != IRP_TRUE)
        set = (irp_size_set){.bounds = irp_variable_at(s, variable)->bounds};
    for (unsigned i = 0; i < set.count; i++) {
        values[variable] = set.members[i];
        if (!breaks_a_fact(s, values)) return true;
    }
    if (set.count) return false;
    target = target < set.bounds.least ? set.bounds.least : target;
    target = target > set.bounds.greatest ? set.bounds.greatest : target;
    for (int64_t distance = 0; distance <= FARTHEST && s->budget; distance++) {
        for (int64_t sign = 1; sign >= -1; sign -= 2) {
            int64_t size = values[variable] = target + sign * distance;
            if (size >= set.bounds.least && size <= set.bounds.greatest && !breaks_a_fact(s, values))
                return true;
        }
    }
    values[variable] = target;
    return false;
}

bool irp_choose_sizes(irp_proof *p, int64_t target, int64_t *values) {
    irp_sizes *s = &p->sizes;
    bool meets_facts = true;
    for (uint32_t v = 0; v < irp_variable_count(s); v++) values[v] = IRP_UNKNOWN;
    for (uint32_t v = 0; v < irp_variable_count(s); v++)
        if (!irp_variable_at(s, v)->is_data && irp_variable_at(s, v)->value == IRP_UNKNOWN)
            meets_facts &= choose_size(s, v, target, values);
    for (uint32_t v = 0; v < irp_variable_count(s); v++) {
        int64_t size;
        irp_expr value = irp_variable_at(s, v)->value;
        if (value != IRP_UNKNOWN) values[v] = irp_evaluate_expr(s, value, values, &size) ? size : IRP_UNKNOWN;
    }
    return meets_facts;
}

static void keep_first_error(void *context, const irp_finding *finding) {
    irp_sizes_text *out = context;
    if (finding->severity != IRP_ERROR) return;
    irp_put_text(out, finding->place.node_name.len ? "'" : "");
    irp_put_text(out, IRP_NAME(finding->place.node_name));
    irp_put_text(out, finding->place.node_name.len ? "' (" : "(");
    irp_put_text(out, IRP_NAME(finding->place.op_name));
    irp_put_text(out, ") breaks ");
    irp_put_text(out, finding->rule);
    irp_put_text(out, ": ");
    irp_put_text(out, finding->message);
}

/* False if the input has no open dimension, or one without a size. */
static bool bind_input(const irp_proof *p, const irp_found_tensor *input, const int64_t *values,
                       irp_binding *binding) {
    bool is_open = false;
    if (input->containers) return false;
    binding->rank = input->rank;
    for (int i = 0; input->is_set && i < input->rank; i++) {
        irp_expr dim = IRP_ITEMS(p->dims, irp_expr)[input->dims + (size_t)i];
        is_open |= dim < 0;
        if (!irp_evaluate_expr(&p->sizes, dim, values, &binding->dim[i])) return false;
    }
    return is_open;
}

/* This makes no expression, so it works when the budget is spent. */
void irp_put_size(irp_sizes_text *out, irp_sizes *s, uint32_t variable, int64_t size) {
    irp_put_expr(out, s, irp_variable_at(s, variable)->itself);
    irp_put_text(out, " = ");
    irp_put_expr(out, s, size);
}

static void put_sizes(irp_sizes_text *out, irp_proof *p, const int64_t *values) {
    enum { MOST_SHOWN = 3 };
    irp_sizes *s = &p->sizes;
    unsigned shown = 0;
    for (uint32_t v = 0; v < irp_variable_count(s); v++) {
        if (values[v] < 0 || shown++ >= MOST_SHOWN) continue;
        irp_put_text(out, shown > 1 ? ", " : "at ");
        irp_put_size(out, s, v, values[v]);
    }
    irp_put_text(out, shown > MOST_SHOWN ? " and so on: " : ": ");
}

irp_status irp_try_sizes(irp_proof *p, uint32_t entry, const int64_t *values, irp_sizes_text *failure) {
    irp_builder *arena = irp_arena_of(p);
    irp_entry about;
    if (!irp_get_entry(p->model, entry, &about) || !p->graphs[about.graph]) return IRP_UNSUPPORTED;
    const irp_walked_graph *g = p->graphs[about.graph];
    irp_vector bindings = {0};
    for (uint32_t i = 0; i < irp_index_count(g->graph.inputs); i++) {
        irp_binding binding = {irp_input_name(p->model, entry, i)};
        if (bind_input(p, &g->tensors[irp_index_at(g->graph.inputs, i)], values, &binding))
            irp_builder_append(arena, &bindings, IRP_BYTES_OF(binding));
    }
    put_sizes(failure, p, values);
    irp_options options = {sizeof options,
                           .flags = IRP_ALLOW_ALL,
                           .max_findings = 1,
                           .on_finding = keep_first_error,
                           .context = failure,
                           .bindings = IRP_ITEMS(bindings, irp_binding),
                           .binding_count = IRP_ITEM_COUNT(bindings, irp_binding)};
    irp_builder *builder = irp_builder_new(&arena->allocator);
    irp_model bound;
    irp_status status = builder ? irp_bind(p->model, builder, &options, &bound) : IRP_NO_MEMORY;
    if (status == IRP_NO_MEMORY) irp_builder_fail(arena, IRP_RULE_MEMORY, NULL);
    irp_builder_free(builder);
    irp_vector_free(&arena->allocator, &bindings);
    return status;
}

void irp_try_samples(irp_proof *p, uint32_t entry) {
    enum { MOST_ENTRIES = 8 }; /* binding builds every entry, so trying each would take quadratic time */
    static const int64_t targets[] = {2, 1, 32, 224, 7};
    int64_t *values = entry < MOST_ENTRIES ? irp_new_values(p) : NULL;
    if (!values || (!p->needs_samples && irp_choose_sizes(p, targets[0], values))) return;
    irp_sizes_text first = {0};
    for (size_t i = 0; i < IRP_COUNT(targets); i++) {
        irp_sizes_text failure = {0};
        irp_choose_sizes(p, targets[i], values);
        if (irp_try_sizes(p, entry, values, &failure) != IRP_INVALID) return;
        if (i == 0) first = failure;
    }
    irp_checker_clear_place(p->ck);
    IRP_NOTE(p->ck, SAMPLE_RUNS, "no size is known to work, and all %zu that were tried fail; %s",
             IRP_COUNT(targets), first.text);
}
