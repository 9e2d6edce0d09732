/* Metadata: named buffers, of which runtimes act on a few. */
#include "convert/tflite/importer.h"

/* TFLite Micro's plan: a version, a subgraph, a count, and then an offset in the arena for every tensor of
 * every subgraph, or -1. It takes the offsets without looking at the buffer's length. */
enum { PLAN_COUNT = 2, PLAN_OFFSETS = 3, PLAN_ONLINE = -1 };

static irp_status check_plan(const tfl_import *import, irp_span plan) {
    irp_checker *ck = import->ck;
    uint64_t tensors = 0;
    for (uint32_t i = 0; i < import->subgraph_count; i++)
        tensors += irp_fb_count(irp_fb_item(import->model, TFL_MODEL_SUBGRAPHS, i), TFL_GRAPH_TENSORS);
    IRP_REQUIRE(ck, plan.len / 4 >= PLAN_OFFSETS + tensors, MEMORY_PLAN,
                "the memory plan has %zu bytes; one for %" PRIu64 " tensors takes %" PRIu64, plan.len,
                tensors, 4 * (PLAN_OFFSETS + tensors));
    IRP_REQUIRE(ck, irp_index_at(plan, PLAN_COUNT) == tensors, MEMORY_PLAN,
                "the memory plan counts %" PRId32 " tensors, and the model has %" PRIu64,
                irp_fb_i32_at(plan, PLAN_COUNT), tensors);
    for (uint64_t i = 0; i < tensors; i++) {
        int32_t offset = irp_fb_i32_at(plan, PLAN_OFFSETS + i);
        IRP_REQUIRE(ck, offset >= PLAN_ONLINE, MEMORY_PLAN,
                    "offset %" PRIu64 " of the memory plan is %" PRId32, i, offset);
    }
    return IRP_OK;
}

/* Of two entries with one name, the first is kept. */
static void keep(tfl_import *import, irp_name_map *seen, irp_span name, irp_span value) {
    uint32_t *mark = irp_name_map_slot(&import->builder->allocator, seen, name);
    if (!mark) irp_builder_fail(import->builder, IRP_RULE_MEMORY, NULL);
    if (!mark || *mark != IRP_NONE) return;
    *mark = 0;
    irp_add_metadata(import->builder, name, value);
}

static irp_status add_entry(tfl_import *import, irp_name_map *seen, irp_fb_table entry) {
    irp_span name = tfl_string(entry, TFL_METADATA_NAME), value;
    uint32_t buffer = tfl_u32(entry, TFL_METADATA_BUFFER);
    irp_blob blob;
    IRP_REQUIRE(import->ck, buffer < import->buffer_count, BUFFER_INDEX,
                "metadata '%s' names buffer %" PRIu32 " of %" PRIu32, IRP_NAME(name), buffer,
                import->buffer_count);
    IRP_TRY(irp_tflite_find_buffer(import, buffer, &blob));
    bool is_plan = irp_span_is(name, "OfflineMemoryAllocation");
    if (!irp_tflite_spend(import, name.len + blob.size + (is_plan ? import->subgraph_count : 0)))
        return IRP_LIMIT;
    IRP_TRY(irp_tflite_read(import, blob, &value));
    if (is_plan) IRP_TRY(check_plan(import, value));
    keep(import, seen, name, value);
    return IRP_OK;
}

irp_status irp_tflite_add_metadata(tfl_import *import) {
    uint32_t count = irp_fb_count(import->model, TFL_MODEL_METADATA);
    for (uint32_t i = 0; i < count; i++) {
        irp_span name = tfl_string(irp_fb_item(import->model, TFL_MODEL_METADATA, i), TFL_METADATA_NAME);
        /* Its constants are shorter than their shapes, and rightly so. */
        IRP_REQUIRE(import->ck, !irp_span_is(name, "COMPRESSION_METADATA"), FEATURE_KNOWN,
                    "the model's weights are compressed with TFLite Micro's look-up tables");
    }
    irp_span unnamed = tfl_ints(import->model, TFL_MODEL_METADATA_BUFFERS);
    for (uint32_t i = 0; i < irp_index_count(unnamed); i++)
        if (irp_index_at(unnamed, i) >= import->buffer_count)
            IRP_NOTE(import->ck, BUFFER_INDEX, "metadata_buffer names buffer %" PRId32 " of %" PRIu32,
                     irp_fb_i32_at(unnamed, i), import->buffer_count);
    irp_name_map seen = {0};
    for (uint32_t i = 0; i < count && tfl_going(import); i++)
        add_entry(import, &seen, irp_fb_item(import->model, TFL_MODEL_METADATA, i));
    irp_span description = tfl_string(import->model, TFL_MODEL_DESCRIPTION);
    if (description.len) keep(import, &seen, irp_str("description"), description);
    irp_name_map_free(&import->builder->allocator, &seen);
    return IRP_OK;
}
