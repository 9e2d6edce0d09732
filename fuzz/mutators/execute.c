/* Mostly meaning: only what the validator accepts is run. */
#include "fuzz/mutators/irp.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    return irp_mutate(data, size, max_size, seed, 90);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *donor, size_t donor_size,
                                 uint8_t *out, size_t max_size, unsigned seed) {
    if (!wants_crossover(&seed)) return 0;
    return irp_change_meaning((irp_span){data, size}, &(irp_span){donor, donor_size}, out, max_size, seed);
}
