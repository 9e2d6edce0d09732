/* Any bytes as an ONNX model: once in memory, and once as a file that is read only where the importer asks.
 */
#include <stdlib.h>

#include "fuzz/harness.h"

typedef struct {
    irp_source source; /* first, so that a pointer to it leads here */
    irp_span content;
} memory_source;

static const char *read_memory(const irp_source *source, uint64_t offset, void *out, size_t size) {
    irp_span range;
    FUZZ_ASSERT(irp_span_slice(((const memory_source *)source)->content, offset, size, &range));
    if (size) memcpy(out, range.ptr, size);
    return NULL;
}

static bool stays_in_folder(irp_span path) {
    int depth = 0;
    for (size_t start = 0, end = 0; end <= path.len; end++) {
        if (end < path.len && path.ptr[end] != '/') continue;
        irp_span part = irp_span_part(path, start, end - start);
        if (irp_span_is(part, "..") && depth-- == 0) return false;
        depth += part.len && !irp_span_is(part, ".") && !irp_span_is(part, "..");
        start = end + 1;
    }
    return path.len && path.ptr[0] != '/' && !memchr(path.ptr, 0, path.len);
}

/* Every name that ends in .bin is the same side file, in memory. */
static irp_status open_side_file(const irp_input *input, irp_checker *ck, irp_span location,
                                 const irp_source **source, uint64_t *size) {
    static const uint8_t content[3 * IRP_INLINE_BYTES] = {1, [8] = 2, [IRP_INLINE_BYTES] = 3};
    static const memory_source side_file = {{read_memory}, {content, sizeof content}};
    (void)input;
    FUZZ_ASSERT(stays_in_folder(location));
    IRP_REQUIRE(ck, irp_span_is(irp_span_part(location, location.len - 4, 4), ".bin"), EXTERNAL_DATA,
                "there is no side file %s", IRP_NAME(location));
    *source = &side_file.source;
    *size = sizeof content;
    return IRP_OK;
}

static const char *fetch(const irp_input *input, uint64_t offset, uint64_t size) {
    FUZZ_ASSERT(offset <= input->bytes.len && size <= input->bytes.len - offset);
    return read_memory(input->source, offset, (uint8_t *)input->context + offset, (size_t)size);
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

static void check_fetching(irp_input input, const fuzz_import *whole) {
    memory_source file = {{read_memory}, input.bytes};
    /* Until it has been asked for, every byte is wrong. */
    uint8_t *window = malloc(input.bytes.len);
    FUZZ_ASSERT(window);
    for (size_t i = 0; i < input.bytes.len; i++) window[i] = (uint8_t)~input.bytes.ptr[i];
    input.bytes.ptr = input.context = window;
    input.fetch = fetch;
    input.source = &file.source;
    fuzz_import fetched;
    if (fuzz_import_run(irp_import_onnx, &input, &fetched) != IRP_NO_MEMORY) check_same(whole, &fetched);
    fuzz_import_free(&fetched);
    free(window);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    irp_input input = {.bytes = {data, size}, .open_side_file = open_side_file};
    (void)irp_looks_like_onnx(input.bytes);
    fuzz_import whole;
    irp_status status = fuzz_import_run(irp_import_onnx, &input, &whole);
    if (status == IRP_OK) fuzz_check_import(&whole.model);
    if (status != IRP_NO_MEMORY && size > 0) check_fetching(input, &whole);
    fuzz_import_free(&whole);
    return 0;
}
