#include "fuzz/engines/mutate_bytes.h"

enum { LONGEST_RUN = 32 };

/* Global, because LLVMFuzzerMutate takes no context. */
static unsigned state;
static irp_span donated;

void mutate_bytes_prepare(unsigned seed, irp_span donor) {
    state = seed;
    donated = donor;
}

/* From 1 to `most`; short runs are likelier. */
static size_t random_length(size_t most) {
    return 1 + random_below(&state, 1 + random_below(&state, (size_t)irp_min_u64(most, LONGEST_RUN)));
}

/* Fills `run` from the donor, from the input itself, or with noise. */
static void fill(uint8_t *run, size_t length, irp_span input) {
    irp_span from = random_below(&state, 2) ? donated : input;
    if (from.len >= length && random_below(&state, 4) != 0)
        memcpy(run, from.ptr + random_below(&state, from.len - length + 1), length);
    else
        for (size_t i = 0; i < length; i++) run[i] = (uint8_t)random_below(&state, 256);
}

static size_t insert_run(uint8_t *data, size_t size, size_t max_size) {
    uint8_t run[LONGEST_RUN];
    size_t length = random_length(max_size - size), at = random_below(&state, size + 1);
    fill(run, length, (irp_span){data, size});
    memmove(data + at + length, data + at, size - at);
    memcpy(data + at, run, length);
    return size + length;
}

static size_t erase_run(uint8_t *data, size_t size) {
    size_t length = random_length(size - 1), at = random_below(&state, size - length + 1);
    memmove(data + at, data + at + length, size - at - length);
    return size - length;
}

static void overwrite_run(uint8_t *data, size_t size) {
    uint8_t run[LONGEST_RUN];
    size_t length = random_length(size);
    fill(run, length, (irp_span){data, size});
    memcpy(data + random_below(&state, size - length + 1), run, length);
}

static void change_integer(uint8_t *data, size_t size) {
    unsigned width = 1U << random_below(&state, 4);
    while (width > size) width /= 2;
    size_t at = random_below(&state, size - width + 1);
    uint64_t value = irp_span_uint((irp_span){data, size}, at, width);
    irp_store(data + at, (uint64_t)random_number(&state, (int64_t)value), width);
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size) {
    if (size > max_size) return max_size;
    size_t choice = random_below(&state, 6);
    if (size < max_size && (choice == 0 || size == 0)) return insert_run(data, size, max_size);
    if (size == 0) return 0;
    if (choice == 1 && size > 1) return erase_run(data, size);
    if (choice == 2)
        overwrite_run(data, size);
    else if (choice == 3)
        data[random_below(&state, size)] ^= (uint8_t)(1U << random_below(&state, 8));
    else
        change_integer(data, size);
    return size;
}
