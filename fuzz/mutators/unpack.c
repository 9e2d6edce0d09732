/* Mostly fields and bytes: they are quick to change, and this target is about the container. */
#include "fuzz/mutators/irp.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    return irp_mutate(data, size, max_size, seed, 4);
}
