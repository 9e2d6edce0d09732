/* Repairs the checksums of most mutated inputs, so that the fuzzer gets past them in the code that ships. */
#include "fuzz/mutators/mutator.h"
#include "tests/support/fixture.h"

enum { WINDOW_BYTES = 32 };

/* Every section has one right place, so an insertion or a deletion seldom gets past the container's rules.
 * This changes a few bytes and moves none. */
static void mutate_in_place(uint8_t *data, size_t size, size_t offset) {
    size_t window = (size_t)irp_min_u64(size - offset, WINDOW_BYTES);
    LLVMFuzzerMutate(data + offset, window, window);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    size_t choice = random_below(&seed, 16);
    if (choice >= 4 && size > 0 && size <= max_size)
        mutate_in_place(data, size, random_below(&seed, size));
    else
        size = LLVMFuzzerMutate(data, size, max_size);
    if (choice != 0) fixture_reseal(data, size);
    return size;
}
