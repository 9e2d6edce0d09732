/* Any bytes as an MNN model. */
#include "fuzz/oracles/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_check_importer(irp_import_mnn, (irp_input){.bytes = {data, size}});
    return 0;
}
