#include "fuzz/oracles/harness.h"

#include <stdio.h>
#include <stdlib.h>

#include "convert/onnx/export.h"
#include "irpack/host.h"
#include "validator/validate.h"

/* So that an input which asks for too much tests the failure paths. */
enum { HEAP_BUDGET = 32 << 20 };

_Noreturn void fuzz_fail(const char *file, int line, const char *promise) {
    (void)fprintf(stderr, "%s:%d: broken promise: %s\n", file, line, promise);
    abort();
}

static bool is_in_catalogue(const char *id) {
    for (size_t i = 0; irp_rule_at(i); i++)
        if (strcmp(irp_rule_at(i)->id, id) == 0) return true;
    return false;
}

static bool is_printable(const char *text) {
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == 0x7f) return false;
    return true;
}

static void check_finding(void *context, const irp_finding *finding) {
    if (getenv("FUZZ_VERBOSE")) (void)fprintf(stderr, "%s: %s\n", finding->rule, finding->message);
    FUZZ_ASSERT(is_in_catalogue(finding->rule));
    FUZZ_ASSERT(finding->message[0] && is_printable(finding->message));
    FUZZ_ASSERT((finding->severity == IRP_WARNING) == (finding->status == IRP_OK));
    /* No input may be blamed on the caller, or on a disk that is not there. */
    FUZZ_ASSERT(finding->status != IRP_MISUSE && finding->status != IRP_IO);
    const irp_place *place = &finding->place;
    irp_span names[] = {place->graph_name, place->node_name, place->op_name, place->tensor_name};
    for (size_t i = 0; i < IRP_COUNT(names); i++) FUZZ_ASSERT(is_printable(IRP_NAME(names[i])));

    fuzz_findings *seen = context;
    ++*(finding->severity == IRP_ERROR ? &seen->errors : &seen->warnings);
    if (seen->status == IRP_OK || finding->status == IRP_INVALID) seen->status = finding->status;
}

irp_options fuzz_collect(fuzz_findings *seen, uint32_t flags) {
    *seen = (fuzz_findings){0};
    return (irp_options){sizeof(irp_options), flags, .on_finding = check_finding, .context = seen};
}

irp_status fuzz_open(irp_span file, uint32_t flags, irp_model *model) {
    fuzz_findings seen;
    irp_options options = fuzz_collect(&seen, flags);
    irp_status status = irp_open(file.ptr, file.len, &options, model);
    FUZZ_ASSERT(status == seen.status);
    FUZZ_ASSERT((status == IRP_OK) == (model->graph_count > 0));
    return status;
}

static void *resize_within_budget(void *context, void *block, size_t old_size, size_t new_size) {
    fixture_heap *heap = context;
    FUZZ_ASSERT(old_size <= heap->live_bytes);
    if (new_size > HEAP_BUDGET - (heap->live_bytes - old_size)) return NULL;
    return fixture_allocator(heap).resize(heap, block, old_size, new_size);
}

irp_status fuzz_import_run(irp_importer *importer, const irp_input *input, fuzz_import *out) {
    *out = (fuzz_import){0};
    irp_allocator allocator = {resize_within_budget, &out->heap};
    irp_options options = fuzz_collect(&out->seen, IRP_ALLOW_ALL);
    irp_checker ck = irp_checker_make(&options);
    out->builder = irp_builder_new(&allocator);
    FUZZ_ASSERT(out->builder);
    irp_status status = importer(input, &ck, out->builder);
    if (status == IRP_OK) status = irp_finish_checked(out->builder, &ck, &out->model);
    FUZZ_ASSERT((status == IRP_OK) == (out->seen.errors == 0));
    FUZZ_ASSERT(ck.status == out->seen.status);
    return ck.status;
}

void fuzz_import_free(fuzz_import *import) {
    irp_builder_free(import->builder);
    FUZZ_ASSERT(import->heap.live_bytes == 0);
}

irp_span fuzz_write_irp(const irp_model *model) {
    fixture file = fixture_write(model);
    return fixture_span(&file);
}

static bool append(void *context, uint64_t offset, const void *data, size_t size) {
    irp_vector *text = context;
    FUZZ_ASSERT(offset == text->len);
    return irp_vector_append(irp_heap(), text, (irp_span){data, size});
}

irp_span fuzz_write_json(const irp_model *model) {
    irp_vector text = {0};
    fuzz_findings seen;
    irp_options options = fuzz_collect(&seen, 0);
    irp_checker ck = irp_checker_make(&options);
    FUZZ_ASSERT(irp_export_json(model, &ck, &(irp_sink){append, &text}) == IRP_OK && text.len > 0);
    fixture copy = fixture_copy(irp_vector_span(&text));
    irp_vector_free(irp_heap(), &text);
    return fixture_span(&copy);
}

void fuzz_free(irp_span bytes) {
    free((void *)bytes.ptr);
}

static bool equals_then_free(irp_span copy, irp_span file) {
    bool equal = irp_span_equal(copy, file);
    fuzz_free(copy);
    return equal;
}

static void check_json_form(const irp_model *model, irp_span file) {
    irp_input input = {.bytes = fuzz_write_json(model)};
    FUZZ_ASSERT(irp_looks_like_json_form(irp_span_part(input.bytes, 0, irp_min_u64(input.bytes.len, 4096))));
    fuzz_import again;
    irp_status status = fuzz_import_run(irp_import_json, &input, &again);
    FUZZ_ASSERT(status == IRP_OK || status == IRP_NO_MEMORY);
    if (status == IRP_OK) FUZZ_ASSERT(equals_then_free(fuzz_write_irp(&again.model), file));
    fuzz_import_free(&again);
    fuzz_free(input.bytes);
}

/* Whatever exports imports again. Import knows more than we do of unchecked ONNX operators, and it folds
 * shape arithmetic, which may show a deferred node to be faulty. */
static void check_onnx_export(const irp_model *model) {
    fuzz_findings seen;
    irp_options options = fuzz_collect(&seen, 0);
    irp_checker ck = irp_checker_make(&options);
    irp_vector bytes = {0};
    irp_onnx_export *export;
    irp_status status = irp_onnx_plan(model, &ck, irp_heap(), &export);
    if (status == IRP_OK) status = irp_onnx_write_model(export, &ck, IRP_EMPTY, &(irp_sink){append, &bytes});
    irp_onnx_export_free(export);
    FUZZ_ASSERT(status == seen.status);
    if (status == IRP_OK) {
        irp_input input = {.bytes = irp_vector_span(&bytes)};
        fuzz_import again;
        FUZZ_ASSERT(irp_looks_like_onnx(irp_span_part(input.bytes, 0, irp_min_u64(input.bytes.len, 4096))));
        status = fuzz_import_run(irp_import_onnx, &input, &again);
        FUZZ_ASSERT(status != IRP_INVALID || model->node_count[IRP_DEFERRED] ||
                    model->node_count[IRP_UNCHECKED]);
        fuzz_import_free(&again);
    }
    irp_vector_free(irp_heap(), &bytes);
}

void fuzz_check_file(irp_span file, irp_model *model) {
    FUZZ_ASSERT(fuzz_open(file, IRP_ALLOW_ALL, model) == IRP_OK && model->weights_verified);
    fuzz_walk(model);
    FUZZ_ASSERT(equals_then_free(fuzz_write_irp(model), file));
    fixture rebuilt = fixture_rebuild(model);
    FUZZ_ASSERT(equals_then_free(fixture_span(&rebuilt), file));
    check_json_form(model, file);
    check_onnx_export(model);
    fuzz_execute(model);
}

void fuzz_check_import(const irp_model *imported) {
    fuzz_walk(imported);
    irp_span file = fuzz_write_irp(imported);
    irp_model opened;
    fuzz_check_file(file, &opened);
    FUZZ_ASSERT(memcmp(opened.node_count, imported->node_count, sizeof opened.node_count) == 0);
    FUZZ_ASSERT(opened.graph_count == imported->graph_count && opened.data_bytes == imported->data_bytes);
    fuzz_free(file);
}
