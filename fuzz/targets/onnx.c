/* Any bytes as an ONNX model. */
#include "fuzz/oracles/harness.h"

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
    static const fuzz_source side_file = {{fuzz_read_memory}, {content, sizeof content}};
    (void)input;
    FUZZ_ASSERT(stays_in_folder(location));
    IRP_REQUIRE(ck, irp_span_is(irp_span_part(location, location.len - 4, 4), ".bin"), EXTERNAL_DATA,
                "there is no side file %s", IRP_NAME(location));
    *source = &side_file.source;
    *size = sizeof content;
    return IRP_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    irp_input input = {.bytes = {data, size}, .open_side_file = open_side_file};
    (void)irp_looks_like_onnx(input.bytes);
    fuzz_check_importer(irp_import_onnx, input);
    return 0;
}
