/* The C generator, into memory. Compiling and running its output is for the differential tests. */
#include "executor/codegen/generator.h"
#include "fuzz/oracles/trial.h"

/* No name from the model has broken out of its comment: the text is ASCII, and its brackets pair. */
FUZZ_UNTRACED static void check_text(irp_span text) {
    int64_t braces = 0, parentheses = 0;
    bool in_comment = false;
    for (size_t i = 0; i < text.len; i++) {
        uint8_t c = text.ptr[i], next = i + 1 < text.len ? text.ptr[i + 1] : 0;
        FUZZ_ASSERT((c == '\n' || (c >= ' ' && c < 0x7F)) && !(c == '?' && next == '?' && in_comment));
        if ((c == '/' && next == '*') || (c == '*' && next == '/')) {
            FUZZ_ASSERT(in_comment == (c == '*'));
            in_comment = !in_comment;
            i++;
        } else if (!in_comment) {
            braces += (c == '{') - (c == '}');
            parentheses += (c == '(') - (c == ')');
            FUZZ_ASSERT(braces >= 0 && parentheses >= 0);
        }
    }
    FUZZ_ASSERT(text.len > 0 && !in_comment && braces == 0 && parentheses == 0);
}

/* The executor decodes each operand, even one of which only the shape is read. The generator need not, so it
 * can give the Shape of a constant that the executor cannot hold. */
static bool stopped_at_a_constant(const fuzz_trial *trial) {
    irp_tensor tensor;
    return trial->seen.graph == trial->graph.index &&
           irp_get_tensor(&trial->graph, trial->seen.tensor, &tensor) && tensor.role == IRP_ROLE_CONSTANT;
}

void fuzz_check_codegen(const fuzz_trial *trial, fuzz_dice dice) {
    irp_codegen settings = {sizeof settings, "model", trial->request.entry, fuzz_below(&dice, 4) == 0};
    unsigned misuse = fuzz_below(&dice, 64);
    if (misuse == 0) settings.name = "1st";
    if (misuse == 1) settings.entry = trial->model->entry_count;
    fuzz_findings seen;
    irp_options options = fuzz_collect_any(&seen, 0);
    irp_checker ck = irp_checker_make(&options);
    fixture_heap heap = {0};
    irp_allocator allocator = fuzz_tight_allocator(&heap);
    irp_vector header = {0}, source = {0};
    irp_status status =
        irp_c_generate(&ck, trial->model, &settings, &allocator, FUZZ_RUN_STEPS, &header, &source);
    FUZZ_ASSERT(status == seen.status && (status == IRP_MISUSE) == (misuse <= 1) && status != IRP_IO);
    /* It finds no fault in a model that runs, and makes no code for one that the executor cannot run. */
    FUZZ_ASSERT(status != IRP_INVALID || !trial->outputs);
    if (status == IRP_OK) {
        FUZZ_ASSERT(trial->status != IRP_UNSUPPORTED || stopped_at_a_constant(trial));
        check_text(irp_vector_span(&header));
        check_text(irp_vector_span(&source));
    }
    irp_vector_free(&allocator, &header);
    irp_vector_free(&allocator, &source);
    FUZZ_ASSERT(heap.live_bytes == 0);
}
