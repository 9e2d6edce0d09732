/* Any bytes as the JSON form. */
#include "fuzz/oracles/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    irp_input input = {.bytes = {data, size}};
    (void)irp_looks_like_json_form(input.bytes);
    fuzz_import import;
    if (fuzz_import_run(irp_import_json, &input, &import) == IRP_OK) fuzz_check_import(&import.model);
    fuzz_import_free(&import);
    return 0;
}
