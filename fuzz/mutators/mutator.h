/* What a target's mutator gives libFuzzer, and takes from it. */
#ifndef IRP_FUZZ_MUTATOR_H
#define IRP_FUZZ_MUTATOR_H

#include <stdlib.h>

#include "format/span.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
/* Gives 0, and leaves `out` alone, if it cannot. Ours allow `out` to be `data`. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *donor, size_t donor_size,
                                 uint8_t *out, size_t max_size, unsigned seed);

/* Ends a crossover: copies its result if that fits, and gives its length or 0. */
static inline size_t deliver(irp_span result, uint8_t *out, size_t max_size) {
    if (result.len > max_size) return 0;
    memcpy(out, result.ptr, result.len);
    return result.len;
}

static inline size_t random_below(unsigned *seed, size_t bound) {
    return (size_t)rand_r(seed) % bound;
}

/* A number close to `value`, or at the edge of some range. */
static inline int64_t random_number(unsigned *seed, int64_t value) {
    uint64_t step = random_below(seed, 5) - UINT64_C(2);
    switch (random_below(seed, 5)) {
    case 0: return (int64_t)((UINT64_C(1) << random_below(seed, 64)) + step);
    case 1: return (int64_t)random_below(seed, 32);
    case 2: return (int64_t)step;
    default: return (int64_t)((uint64_t)value + step);
    }
}

#endif
