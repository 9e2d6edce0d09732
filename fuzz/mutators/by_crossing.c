/* For a target whose crossover knows its syntax: an input is mostly crossed with itself, and otherwise
 * mutated as plain bytes. */
#include "fuzz/mutators/mutator.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    size_t length = 0;
    if (!one_in(&seed, 12)) length = LLVMFuzzerCustomCrossOver(data, size, data, size, data, max_size, seed);
    return length ? length : LLVMFuzzerMutate(data, size, max_size);
}
