/* Any bytes as an .irp file. */
#include "fuzz/oracles/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    irp_span file = {data, size};
    irp_model model;
    if (fuzz_open(file, IRP_ALLOW_ALL | IRP_DEFER_WEIGHTS, &model) != IRP_OK) return 0;

    /* No content of the weights can make a model unsafe, and verifying them late gives the same verdict. */
    fuzz_findings seen;
    irp_options options = fuzz_collect(&seen, 0);
    irp_status weights = irp_verify_weights(&model, IRP_NONE, &options);
    FUZZ_ASSERT(weights == seen.status);
    if (weights != IRP_OK) {
        fuzz_walk(&model);
        FUZZ_ASSERT(fuzz_open(file, IRP_ALLOW_ALL, &model) == weights);
        return 0;
    }
    fuzz_check_file(file, &model);

    bool all_proved = model.node_count[IRP_DEFERRED] == 0 && model.node_count[IRP_UNCHECKED] == 0;
    FUZZ_ASSERT((fuzz_open(file, IRP_ALLOW_STRIPPED, &model) == IRP_OK) == all_proved);
    return 0;
}
