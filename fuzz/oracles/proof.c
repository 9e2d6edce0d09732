/* What irp_prove promises of any valid model. Whether the proof is sound is for soundness.c. */
#include "fuzz/oracles/soundness.h"
#include "validator/infer/sizes/memory.h"
#include "validator/policy/policy.h"

enum { SOME_WORK = 4096 };

typedef struct {
    const irp_model *model;
    irp_binding bindings[FUZZ_MOST_DIMENSION_BINDINGS];
    size_t count;
    /* Of the last proof. */
    size_t requests;
    uint64_t work;
} subject;

static void check_texts(const irp_model *model, const irp_proof *proof) {
    const char *text;
    FUZZ_ASSERT(irp_proof_node_count(proof) <= model->node_count[IRP_DEFERRED]);
    FUZZ_ASSERT(irp_proof_node_count(proof) + irp_proof_undecided_count(proof) >=
                model->node_count[IRP_DEFERRED]);
    for (uint32_t c = 0; (text = irp_proof_condition(proof, c)); c++)
        FUZZ_ASSERT(text[0] && fuzz_is_printable(text));
    for (uint32_t i = 0; (text = irp_proof_output_type(proof, 0, i)); i++)
        FUZZ_ASSERT(text[0] && fuzz_is_printable(text));
    FUZZ_ASSERT(!irp_proof_output_type(proof, model->entry_count, 0));
}

static bool most_bytes(const void *proof, uint32_t graph, uint32_t tensor, uint64_t *bytes) {
    return irp_proof_most_bytes(proof, graph, tensor, bytes);
}

/* Bounds only add to a footprint, and a limit on it holds to its last byte. */
static void check_memory(const irp_model *model, const irp_proof *proof) {
    uint64_t total;
    FUZZ_ASSERT(!irp_proof_most_bytes(proof, model->graph_count, 0, &total));
    FUZZ_ASSERT(!irp_proof_most_bytes(proof, 0, IRP_NONE, &total));
    irp_prepared_policy policy = {.bounds = {most_bytes, proof}};
    irp_footprint plain = irp_measure_in_detail(model, (irp_size_bounds){0}).footprint;
    irp_footprint bounded = irp_measure_in_detail(model, policy.bounds).footprint;
    FUZZ_ASSERT(bounded.weights >= plain.weights && bounded.activations >= plain.activations);
    FUZZ_ASSERT(bounded.complete || !plain.complete);
    if (!irp_add_u64(bounded.weights, bounded.activations, &total) || total < 2) return;
    uint64_t limits[] = {1, total - 1, total};
    for (size_t i = 0; i < IRP_COUNT(limits); i++) {
        fuzz_findings seen;
        irp_options options = fuzz_collect(&seen, 0);
        policy.limits.total = limits[i];
        irp_status expected = bounded.complete ? IRP_OK : IRP_UNSUPPORTED;
        FUZZ_ASSERT(irp_apply_policy(model, &policy, &options) ==
                    (limits[i] < total ? IRP_INVALID : expected));
    }
    policy.limits = (irp_memory_limits){.activations = bounded.activations - 1};
    FUZZ_ASSERT(bounded.activations < 2 || irp_apply_policy(model, &policy, NULL) == IRP_INVALID);
}

static void prove(subject *x, size_t refuse, uint64_t budget) {
    fixture_heap heap = {.refuse = refuse};
    irp_allocator allocator = fuzz_allocator(&heap);
    bool is_misuse = false;
    for (size_t i = 0; i < x->count; i++) is_misuse |= !fuzz_has_a_size(&x->bindings[i]);
    fuzz_findings seen;
    irp_options options =
        (is_misuse ? fuzz_collect_any : fuzz_collect)(&seen, x->count ? IRP_BOUND_MEMORY : 0);
    options.bindings = x->bindings;
    options.binding_count = x->count;
    irp_proof *proof;
    irp_status status = irp_prove_within(x->model, budget, &allocator, &options, &proof);
    FUZZ_ASSERT(proof ? status == seen.status : status != IRP_OK && seen.errors > 0);
    FUZZ_ASSERT(!proof || (status == IRP_MISUSE) == is_misuse);
    if (proof) check_texts(x->model, proof);
    if (proof && x->count && !refuse) check_memory(x->model, proof);
    /* Trying a range adds to the budget, so what is left may not tell what was spent. */
    x->work = proof && proof->sizes.budget <= budget ? budget - proof->sizes.budget : SOME_WORK;
    x->requests = heap.requests;
    irp_proof_free(proof);
    FUZZ_ASSERT(heap.live_bytes == 0);
}

/* A sweep would try all the sizes of a long range a hundred times over. Returns whether any was long. */
static bool shorten_ranges(subject *x) {
    enum { LONG = 8 };
    bool was_long = false;
    for (size_t i = 0; i < x->count; i++) {
        int64_t *ends = x->bindings[i].dim;
        if (ends[1] - ends[0] <= LONG) continue;
        ends[1] = ends[0] + LONG;
        was_long = true;
    }
    return was_long;
}

void fuzz_check_proof(const irp_model *model, fuzz_dice dice) {
    if (model->node_count[IRP_DEFERRED] == 0 && !fuzz_is_due(&dice, 8)) return;
    subject x = {model};
    if (model->symbol_count) x.count = fuzz_make_dimension_bindings(model, &dice, x.bindings);
    prove(&x, 0, FUZZ_PROOF_WORK);
    if (shorten_ranges(&x)) prove(&x, 0, FUZZ_PROOF_WORK);
    size_t requests = x.requests;
    uint64_t work = x.work;
    fuzz_sweep memory = fuzz_sweep_over(requests, 2, &dice), budget = fuzz_sweep_over(work, 2, &dice);
    /* A long proof is tried at fewer places, or one input would take a minute. */
    uint64_t length = 1 + work / (FUZZ_PROOF_WORK / 32) + requests / 256;
    memory.step *= length;
    budget.step *= length;
    while (fuzz_sweep_next(&memory)) prove(&x, (size_t)memory.at, FUZZ_PROOF_WORK);
    while (fuzz_sweep_next(&budget)) prove(&x, 0, budget.at - 1);
}
