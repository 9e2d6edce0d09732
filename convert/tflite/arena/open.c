/* irp_open_tflite: the importer inside a caller's arena. */
#include "convert/tflite/arena/parts.h"
#include "convert/tflite/runtimes/allocation.h"
#include "format/build/pool.h"
#include "irpack/tflite.h"
#include "validator/infer/emit.h"

/* What a record takes in our tables, with room for the nodes that translation adds and for tables that have
 * just doubled. Bytes that are copied may stand in a draft, in the model, and in the block that it outgrew.
 */
enum {
    BASE_BYTES = 8192,
    PER_SUBGRAPH = 1024,
    PER_OPERATOR = 768,
    PER_OPERAND = 32,
    PER_OUTPUT = sizeof(irp_result),
    PER_TENSOR = 320,
    PER_BUFFER = sizeof(tfl_buffer),
    COPIES = 3
};

static uint64_t buffer_bytes(irp_fb_table model, uint32_t index) {
    irp_fb_table buffer = irp_fb_item(model, TFL_MODEL_BUFFERS, index);
    return tfl_string(buffer, TFL_BUFFER_DATA).len +
           irp_min_u64(irp_fb_uint(buffer, TFL_BUFFER_SIZE, 8, 0), UINT32_MAX);
}

static uint64_t estimate_subgraph(const tfl_import *import, irp_fb_table subgraph) {
    irp_fb_table model = import->model;
    bool with_defaults = irp_tflite_has_defaults(model, subgraph);
    uint64_t bytes = PER_SUBGRAPH;
    for (uint32_t i = 0; i < irp_fb_count(subgraph, TFL_GRAPH_TENSORS); i++) {
        irp_fb_table tensor = irp_fb_item(subgraph, TFL_GRAPH_TENSORS, i);
        uint64_t copied = tfl_string(tensor, TFL_TENSOR_NAME).len + tfl_pair_bytes(tensor);
        if (tfl_byte(tensor, TFL_TENSOR_TYPE) == TFL_STRING)
            copied += buffer_bytes(model, tfl_u32(tensor, TFL_TENSOR_BUFFER));
        bytes += PER_TENSOR + COPIES * copied;
    }
    for (uint32_t i = 0; i < irp_fb_count(subgraph, TFL_GRAPH_OPERATORS); i++) {
        irp_fb_table op = irp_fb_item(subgraph, TFL_GRAPH_OPERATORS, i);
        bytes += PER_OPERATOR + (uint64_t)PER_OPERAND * irp_index_count(tfl_ints(op, TFL_OP_INPUTS)) +
                 (uint64_t)PER_OUTPUT * irp_index_count(tfl_ints(op, TFL_OP_OUTPUTS)) +
                 irp_tflite_step_bytes(import, subgraph, op, with_defaults, TFL_USUAL_STEPS);
    }
    return bytes;
}

static uint64_t estimate(const tfl_import *import) {
    irp_fb_table model = import->model;
    uint64_t bytes = BASE_BYTES + (uint64_t)PER_BUFFER * irp_fb_count(model, TFL_MODEL_BUFFERS);
    for (uint32_t i = 0; i < irp_fb_count(model, TFL_MODEL_SUBGRAPHS); i++)
        bytes += estimate_subgraph(import, irp_fb_item(model, TFL_MODEL_SUBGRAPHS, i));
    for (uint32_t i = 0; i < irp_fb_count(model, TFL_MODEL_METADATA); i++)
        bytes += COPIES *
                 buffer_bytes(model, tfl_u32(irp_fb_item(model, TFL_MODEL_METADATA, i), TFL_METADATA_BUFFER));
    return bytes;
}

/* Should the estimate itself have failed, doubling finds a size in a few tries. */
static size_t size_to_try(const irp_input *input, size_t arena_size, size_t peak) {
    size_t refused = peak > arena_size ? peak : arena_size;
    irp_checker quiet = irp_checker_make(NULL);
    tfl_import import = {0};
    uint64_t bytes =
        irp_tflite_verify(input, &quiet, &import.model, &import.is_circle) == IRP_OK ? estimate(&import) : 0;
    if (bytes < refused) return refused > SIZE_MAX / 2 ? SIZE_MAX : 2 * refused;
    return (size_t)irp_min_u64(bytes + sizeof(uint64_t), SIZE_MAX);
}

irp_status irp_open_tflite(const void *data, size_t size, irp_arena *arena, const irp_options *options,
                           irp_model *model) {
    irp_checker ck = irp_checker_make(options);
    if (model) *model = (irp_model){0};
    IRP_REQUIRE(&ck, (data || size == 0) && arena && model, USAGE,
                "irp_open_tflite needs the file's bytes, an arena and a place for the model");
    size_t skipped = (size_t)irp_padding((uintptr_t)arena->bytes, sizeof(uint64_t));
    bool has_room = arena->bytes && arena->size > skipped;
    irp_pool pool;
    irp_allocator allocator = irp_pool_open(&pool, has_room ? (uint8_t *)arena->bytes + skipped : NULL,
                                            has_room ? arena->size - skipped : 0);
    irp_input input = {size ? (irp_span){data, size} : IRP_EMPTY};
    irp_builder *builder = irp_builder_new(&allocator);
    if (irp_tflite_import(&input, &ck, builder, NULL) == IRP_OK &&
        irp_finish_checked(builder, &ck, model) == IRP_OK &&
        irp_tflite_check_allocation(&input, model, &allocator, &ck) != IRP_OK)
        *model = (irp_model){0};
    arena->needed = pool.peak > pool.size ? size_to_try(&input, arena->size, pool.peak) : skipped + pool.peak;
    return ck.status;
}
