/* Presents a target's libFuzzer mutator to afl-fuzz, which loads it as a custom mutator library. */
#include "format/records.h"
#include "fuzz/engines/mutate_bytes.h"

/* A mutator need not have these. */
#pragma weak LLVMFuzzerCustomCrossOver
#pragma weak mutator_repair

enum {
    CAPACITY = 1 << 20, /* afl-fuzz's own limit */
    MOST_GROWTH = 4096,
    MOST_STACKED = 4,
    LEFT_UNREPAIRED = 16 /* one input in so many */
};

typedef struct {
    unsigned seed;
    uint8_t mutated[CAPACITY], repaired[CAPACITY];
} adapter;

void *afl_custom_init(void *afl, unsigned seed);
size_t afl_custom_fuzz(void *context, const uint8_t *data, size_t size, uint8_t **out, const uint8_t *donor,
                       size_t donor_size, size_t max_size);
size_t afl_custom_post_process(void *context, uint8_t *data, size_t size, uint8_t **out);
void afl_custom_deinit(void *context);

void *afl_custom_init(void *afl, unsigned seed) {
    (void)afl;
    adapter *self = calloc(1, sizeof *self);
    if (!self) abort();
    self->seed = seed;
    return self;
}

void afl_custom_deinit(void *context) {
    free(context);
}

static unsigned next_seed(adapter *self) {
    return (unsigned)rand_r(&self->seed);
}

/* libFuzzer piles a few mutations on one input, and so does this. */
size_t afl_custom_fuzz(void *context, const uint8_t *data, size_t size, uint8_t **out, const uint8_t *donor,
                       size_t donor_size, size_t max_size) {
    adapter *self = context;
    size_t room = (size_t)irp_min_u64(irp_min_u64(max_size, CAPACITY), size + MOST_GROWTH), length = 0;
    *out = self->mutated;
    if (size > room) return 0;
    mutate_bytes_prepare(next_seed(self), donor ? (irp_span){donor, donor_size} : IRP_EMPTY);
    if (LLVMFuzzerCustomCrossOver && donor && random_below(&self->seed, 2))
        length = LLVMFuzzerCustomCrossOver(data, size, donor, donor_size, *out, room, next_seed(self));
    if (length == 0) {
        memcpy(*out, data, size);
        length = LLVMFuzzerCustomMutator(*out, size, room, next_seed(self));
    }
    for (unsigned i = 1; i < MOST_STACKED && length && random_below(&self->seed, 3) == 0; i++)
        length = LLVMFuzzerCustomMutator(*out, length, room, next_seed(self));
    return length;
}

/* Sees every input, also those of the havoc and CmpLog stages. afl-fuzz saves what this gives, and passes it
 * through again to calibrate it, so the bytes alone must decide whether they are repaired. */
size_t afl_custom_post_process(void *context, uint8_t *data, size_t size, uint8_t **out) {
    adapter *self = context;
    *out = data;
    if (!mutator_repair || size > CAPACITY || irp_checksum((irp_span){data, size}) % LEFT_UNREPAIRED == 0)
        return size;
    *out = memmove(self->repaired, data, size);
    mutator_repair(*out, size);
    return size;
}
