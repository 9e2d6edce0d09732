/* Any bytes as a TFLite or Circle model. */
#include "fuzz/oracles/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_check_importer(irp_import_tflite, (irp_input){.bytes = {data, size}});
    return 0;
}
