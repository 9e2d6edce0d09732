#include <stdlib.h>

#include "fuzz/oracles/harness.h"

const char *fuzz_read_memory(const irp_source *source, uint64_t offset, void *out, size_t size) {
    irp_span range;
    FUZZ_ASSERT(irp_span_slice(((const fuzz_source *)source)->content, offset, size, &range));
    if (size) memcpy(out, range.ptr, size);
    return NULL;
}

static const char *fetch(const irp_input *input, uint64_t offset, uint64_t size) {
    FUZZ_ASSERT(offset <= input->bytes.len && size <= input->bytes.len - offset);
    return fuzz_read_memory(input->source, offset, (uint8_t *)input->context + offset, (size_t)size);
}

static void check_same(const fuzz_import *whole, const fuzz_import *fetched) {
    FUZZ_ASSERT(whole->seen.status == fetched->seen.status);
    FUZZ_ASSERT(whole->seen.errors == fetched->seen.errors && whole->seen.warnings == fetched->seen.warnings);
    if (whole->seen.status != IRP_OK) return;
    irp_span expected = fuzz_write_irp(&whole->model), found = fuzz_write_irp(&fetched->model);
    FUZZ_ASSERT(irp_span_equal(expected, found));
    fuzz_free(expected);
    fuzz_free(found);
}

static void check_fetching(irp_importer *importer, irp_input input, const fuzz_import *whole) {
    fuzz_source file = {{fuzz_read_memory}, input.bytes};
    /* Until it has been asked for, every byte is wrong. */
    uint8_t *window = malloc(input.bytes.len);
    FUZZ_ASSERT(window);
    for (size_t i = 0; i < input.bytes.len; i++) window[i] = (uint8_t)~input.bytes.ptr[i];
    input.bytes.ptr = input.context = window;
    input.fetch = fetch;
    input.source = &file.source;
    fuzz_import fetched;
    if (fuzz_import_run(importer, &input, &fetched) != IRP_NO_MEMORY) check_same(whole, &fetched);
    fuzz_import_free(&fetched);
    free(window);
}

void fuzz_check_importer(irp_importer *importer, irp_input input) {
    fuzz_import whole;
    irp_status status = fuzz_import_run(importer, &input, &whole);
    if (status == IRP_OK) fuzz_check_import(&whole.model);
    if (status != IRP_NO_MEMORY && input.bytes.len > 0) check_fetching(importer, input, &whole);
    fuzz_import_free(&whole);
}
