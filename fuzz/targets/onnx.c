/* Any bytes as an ONNX model. */
#include "fuzz/oracles/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    irp_input input = {.bytes = {data, size}};
    (void)irp_looks_like_onnx(input.bytes);
    fuzz_check_importer(irp_import_onnx, input);
    return 0;
}
