/* An accepted file in its other forms, and the list of all that is checked of it. */
#include <stdlib.h>

#include "convert/onnx/export/export.h"
#include "executor/npy/npy.h"
#include "format/callees.h"
#include "fuzz/oracles/soundness.h"
#include "fuzz/oracles/trial.h"
#include "validator/ops/operator.h"

enum { SNIFFED_BYTES = 4096, MOST_ENTRIES = 8 };

bool fuzz_append(void *vector, uint64_t offset, const void *data, size_t size) {
    irp_vector *text = vector;
    FUZZ_ASSERT(offset == text->len);
    return irp_vector_append(irp_heap(), text, (irp_span){data, size});
}

/* Frees the vector. */
static irp_span exact_copy(irp_vector *bytes) {
    fixture copy = fixture_copy(irp_vector_span(bytes));
    irp_vector_free(irp_heap(), bytes);
    return fixture_span(&copy);
}

static irp_span start_of(irp_span file) {
    return irp_span_part(file, 0, irp_min_u64(file.len, SNIFFED_BYTES));
}

irp_span fuzz_write_json(const irp_model *model) {
    irp_vector text = {0};
    fuzz_findings seen;
    irp_options options = fuzz_collect(&seen, 0);
    irp_checker ck = irp_checker_make(&options);
    FUZZ_ASSERT(irp_export_json(model, &ck, irp_heap(), &(irp_sink){fuzz_append, &text}) == IRP_OK &&
                text.len > 0);
    return exact_copy(&text);
}

static void check_tables(const fuzz_trial *trial, fuzz_dice dice) {
    (void)dice;
    fixture rebuilt = fixture_rebuild(trial->model);
    FUZZ_ASSERT(irp_span_equal(fixture_span(&rebuilt), trial->file));
    fuzz_free(fixture_span(&rebuilt));
}

static void check_json_form(const fuzz_trial *trial, fuzz_dice dice) {
    (void)dice;
    irp_input input = {.bytes = fuzz_write_json(trial->model)};
    FUZZ_ASSERT(irp_looks_like_json_form(start_of(input.bytes)));
    fuzz_import again;
    irp_status status = fuzz_import_run(irp_import_json, &input, &again);
    FUZZ_ASSERT(status == IRP_OK || status == IRP_NO_MEMORY);
    if (status == IRP_OK) fuzz_check_written(&again.model, trial->file);
    fuzz_import_free(&again);
    fuzz_free(input.bytes);
}

static irp_status open_side_file(const irp_input *input, irp_checker *ck, irp_span location,
                                 const irp_source **source, uint64_t *size) {
    const fuzz_source *weights = input->context;
    (void)ck;
    FUZZ_ASSERT(irp_span_is(location, "weights"));
    *source = &weights->source;
    *size = weights->content.len;
    return IRP_OK;
}

static irp_status export_onnx(const irp_model *model, irp_vector *bytes, irp_vector *side_file) {
    fuzz_findings seen;
    irp_options options = fuzz_collect(&seen, 0);
    irp_checker ck = irp_checker_make(&options);
    irp_onnx_export *plan;
    fixture_heap heap = {0};
    irp_allocator allocator = fuzz_tight_allocator(&heap); /* ONNX repeats a subgraph at each call */
    irp_status status = irp_onnx_plan(model, &ck, &allocator, &plan);
    if (status == IRP_OK && side_file) {
        uint64_t digest;
        status = irp_onnx_hash_weights(plan, &ck, &digest);
        if (status == IRP_OK) status = irp_onnx_write_weights(plan, &ck, &(irp_sink){fuzz_append, side_file});
        FUZZ_ASSERT(status != IRP_OK || side_file->len == irp_onnx_weight_bytes(plan));
    }
    if (status == IRP_OK)
        status = irp_onnx_write_model(plan, &ck, irp_str(side_file ? "weights" : ""),
                                      &(irp_sink){fuzz_append, bytes});
    irp_onnx_export_free(plan);
    FUZZ_ASSERT(status == seen.status && heap.live_bytes == 0);
    return status;
}

/* ONNX's importer holds these operators to onnxruntime's rules for patterns and n-grams, which are not ours.
 */
static bool has_text_operator(const irp_model *model) {
    irp_graph graph;
    irp_node node;
    for (uint32_t g = 0; irp_get_graph(model, g, &graph); g++)
        for (uint32_t n = 0; irp_get_node(&graph, n, &node); n++)
            if (node.op == IRP_OP_REGEX_FULL_MATCH || node.op == IRP_OP_TOKENIZER ||
                node.op == IRP_OP_TF_IDF_VECTORIZER)
                return true;
    return false;
}

/* Import knows more than we do of unchecked ONNX operators, and it folds shape arithmetic, which may show a
 * deferred node to be faulty, or a proved one to be given a bad value. Export holds a quantized tensor as
 * floats, whose size may overflow where that of the integers did not. */
static bool may_fail_as_onnx(const irp_model *model, const char *rule) {
    return model->node_count[IRP_DEFERRED] || model->node_count[IRP_UNCHECKED] || fuzz_is_bad_value(rule) ||
           strcmp(rule, "T004") == 0 || (strcmp(rule, "O006") == 0 && has_text_operator(model));
}

/* Whatever exports imports again. */
static void check_onnx_form(const fuzz_trial *trial, fuzz_dice dice) {
    const irp_model *model = trial->model;
    irp_vector bytes = {0}, side_file = {0};
    if (export_onnx(model, &bytes, fuzz_below(&dice, 2) ? &side_file : NULL) == IRP_OK) {
        fuzz_source weights = {{fuzz_read_memory}, irp_vector_span(&side_file)};
        irp_input input = {irp_vector_span(&bytes), .open_side_file = open_side_file, .context = &weights};
        FUZZ_ASSERT(irp_looks_like_onnx(start_of(input.bytes)));
        fuzz_import again;
        irp_status status = fuzz_import_run(irp_import_onnx, &input, &again);
        FUZZ_ASSERT(status != IRP_INVALID || may_fail_as_onnx(model, again.seen.rule));
        if (status == IRP_OK) fuzz_check_restored(trial, &again.model);
        fuzz_import_free(&again);
    }
    irp_vector_free(irp_heap(), &bytes);
    irp_vector_free(irp_heap(), &side_file);
}

bool fuzz_check_npy(const irp_array *array) {
    fuzz_findings seen;
    irp_options options = fuzz_collect_any(&seen, 0);
    irp_checker ck = irp_checker_make(&options);
    irp_vector written = {0}, bytes = {0};
    irp_status status = irp_npy_write(&ck, irp_heap(), array, &written);
    irp_span file = exact_copy(&written);
    FUZZ_ASSERT(status == seen.status);
    FUZZ_ASSERT(status == IRP_OK || array->type.layout == IRP_NC4HW4 || array->type.element == IRP_STRING);
    if (status == IRP_OK) {
        irp_type type;
        FUZZ_ASSERT(irp_npy_read(&ck, irp_heap(), file, array->type.element, &type, &bytes) == IRP_OK);
        FUZZ_ASSERT(type.element == array->type.element && irp_shapes_agree(&type, &array->type));
        FUZZ_ASSERT(irp_span_equal(irp_vector_span(&bytes), array->bytes));
    }
    irp_vector_free(irp_heap(), &bytes);
    fuzz_free(file);
    return status == IRP_OK;
}

static void check_npy_outputs(const fuzz_trial *trial, fuzz_dice dice) {
    (void)dice;
    irp_array output;
    for (uint32_t i = 0; trial->outputs && irp_get_output(trial->outputs, i, &output); i++)
        if (!output.type.containers && (output.type.element != IRP_STRING ||
                                        output.bytes.len < 1 << 12)) /* each is padded to the longest */
            (void)fuzz_check_npy(&output);
}

static void check_weights_forms(const fuzz_trial *trial, fuzz_dice dice) {
    fuzz_check_weights_forms(trial->model, dice);
}

static void check_soundness(const fuzz_trial *trial, fuzz_dice dice) {
    if (trial->model->node_count[IRP_DEFERRED])
        fuzz_check_soundness(trial->model,
                             (fuzz_size_effort){.rounds = 1, .farthest = 24, .budget = FUZZ_PROOF_WORK}, dice,
                             &(fuzz_size_counts){0});
}

/* How much rarer each is than the period asks. */
static const struct {
    fuzz_trial_check *check;
    unsigned rarity;
    bool binds_often;
} checks[] = {{fuzz_check_layouts, 1},        {fuzz_check_binding, 1},
              {fuzz_check_codegen, 1},        {check_tables, 2},
              {check_onnx_form, 2},           {check_npy_outputs, 2},
              {fuzz_check_failures, 2, true}, {check_json_form, 4},
              {fuzz_check_misuse, 4},         {fuzz_check_comparison, 4, true},
              {fuzz_check_constants, 1},      {fuzz_check_order, 1},
              {fuzz_check_promotion, 1},      {fuzz_check_plans, 1},
              {fuzz_check_source_names, 2},   {fuzz_check_dimension_bindings, 1, true},
              {check_weights_forms, 1},       {fuzz_check_wrong_arguments, 16},
              {check_soundness, 4, true}};

/* Whether a copy of each subgraph for each of its callers would make thousands. Binding such a model takes
 * its whole budget, which is seconds under a sanitizer. */
static bool expands_greatly(const irp_model *model) {
    enum { MANY = 1 << 12 };
    uint64_t *copies = calloc(model->graph_count, sizeof *copies), most = 0;
    irp_graph graph;
    FUZZ_ASSERT(copies);
    for (uint32_t g = 0; most < MANY && irp_get_graph(model, g, &graph); g++) {
        copies[g] = 1;
        for (uint32_t n = 0; n < graph.node_count; n++) {
            irp_callees callees = irp_callees_of(&graph, n);
            for (uint32_t c; (c = irp_next_callee(&callees)) != IRP_NONE;) copies[g] += copies[c];
        }
        if (copies[g] > most) most = copies[g];
    }
    free(copies);
    return most >= MANY;
}

void fuzz_check_file(irp_span file, const irp_model *model, unsigned period) {
    fuzz_dice dice = fuzz_dice_for(file);
    fuzz_walk(model);
    if (fuzz_is_due(&(fuzz_dice){~dice.state}, period)) fuzz_check_policy(model);
    bool is_slow_to_bind = expands_greatly(model);
    if (!is_slow_to_bind) fuzz_check_proof(model, (fuzz_dice){~dice.state});
    uint32_t first = fuzz_below(&dice, model->entry_count);
    fuzz_trial trial;
    for (uint32_t e = 0; e < model->entry_count && e < MOST_ENTRIES; e++) {
        uint32_t entry = (first + e) % model->entry_count;
        bool wild = fuzz_below(&dice, 2);
        if (fuzz_is_due(&dice, period)) {
            fuzz_trial_make(file, model, entry, !wild, (fuzz_dice){~dice.state}, &trial);
            fuzz_trial_run(&trial);
            fuzz_trial_free(&trial);
        }
        fuzz_trial_make(file, model, entry, wild, dice, &trial);
        fuzz_trial_run(&trial);
        for (size_t c = 0; e == 0 && c < IRP_COUNT(checks); c++)
            if (fuzz_is_due(&dice, period * checks[c].rarity) && !(is_slow_to_bind && checks[c].binds_often))
                checks[c].check(&trial, (fuzz_dice){~dice.state});
        fuzz_trial_free(&trial);
    }
}
