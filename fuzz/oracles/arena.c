/* irp_open_tflite, inside arenas that end where their blocks do. */
#include <stdlib.h>

#include "convert/tflite/importer.h"
#include "convert/tflite/runtimes/allocation.h"
#include "fuzz/oracles/harness.h"
#include "irpack/tflite.h"
#include "validator/infer/emit.h"

enum { LARGEST_ARENA = 8 << 20 };

typedef struct {
    irp_span file;
    uint32_t flags;
    size_t skew;
    irp_span written; /* as .irp, once it has been accepted */
} attempt;

/* Replaces *size by what the call says that it needs. */
static irp_status open_within(attempt *a, size_t *size) {
    uint8_t *block = malloc(a->skew + *size + !*size);
    FUZZ_ASSERT(block);
    irp_arena arena = {block + a->skew, *size};
    fuzz_findings seen;
    irp_options options = fuzz_collect_any(&seen, a->flags); /* a side file is out of reach */
    irp_model model;
    irp_status status = irp_open_tflite(a->file.ptr, a->file.len, &arena, &options, &model);
    FUZZ_ASSERT(status == seen.status && status != IRP_MISUSE &&
                (status == IRP_OK) == (model.graph_count > 0));
    FUZZ_ASSERT(status == IRP_NO_MEMORY ? arena.needed > *size : status != IRP_OK || arena.needed <= *size);
    if (status == IRP_OK && a->written.ptr) fuzz_check_written(&model, a->written);
    if (status == IRP_OK && !a->written.ptr) a->written = fuzz_write_irp(&model);
    free(block);
    *size = arena.needed;
    return status;
}

static void check_against_heap(const attempt *a, irp_status status) {
    fixture_heap heap = {0};
    irp_allocator allocator = fuzz_allocator(&heap);
    irp_checker ck = irp_checker_make(&(irp_options){sizeof(irp_options), a->flags});
    irp_builder *builder = irp_builder_new(&allocator);
    irp_model model;
    irp_input input = {.bytes = a->file};
    if (irp_tflite_import(&input, &ck, builder, NULL) == IRP_OK &&
        irp_finish_checked(builder, &ck, &model) == IRP_OK &&
        irp_tflite_check_allocation(&input, &model, &allocator, &ck) == IRP_OK && status == IRP_OK)
        fuzz_check_written(&model, a->written);
    FUZZ_ASSERT((status == IRP_OK) == (ck.status == IRP_OK));
    irp_builder_free(builder);
}

void fuzz_check_arena(irp_span file) {
    fuzz_dice dice = fuzz_dice_for(file);
    attempt a = {file, IRP_ALLOW_ALL | (fuzz_below(&dice, 2) ? IRP_STORED_SHAPES : 0), fuzz_below(&dice, 8)};
    size_t size = fuzz_below(&dice, 4) ? fuzz_below(&dice, 1 << 14) : 0;
    irp_status status = IRP_NO_MEMORY;
    while (status == IRP_NO_MEMORY && size <= LARGEST_ARENA) status = open_within(&a, &size);
    if (status != IRP_NO_MEMORY) check_against_heap(&a, status);
    if (status != IRP_OK) return;
    size_t short_by_one = size - 1;
    FUZZ_ASSERT(open_within(&a, &size) == IRP_OK && size == short_by_one + 1);
    FUZZ_ASSERT(open_within(&a, &short_by_one) == IRP_NO_MEMORY);
    irp_model model;
    FUZZ_ASSERT(fuzz_open(a.written, IRP_ALLOW_ALL, &model) == IRP_OK);
    if (a.flags & IRP_STORED_SHAPES) fuzz_check_file(a.written, &model, 16);
    fuzz_free(a.written);
}
