/* Any bytes as a Tengine model, in both framings. */
#include "fuzz/oracles/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_check_importer(irp_import_tmfile, (irp_input){.bytes = {data, size}});
    fuzz_check_importer(irp_import_tgpack, (irp_input){.bytes = {data, size}});
    return 0;
}
