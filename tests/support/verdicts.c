#include "tests/support/verdicts.h"

#include <stdlib.h>

findings expect_file(fixture file, uint32_t flags, irp_status status, const char *rules) {
    findings seen;
    irp_options options = findings_collect(&seen, flags);
    irp_model model;
    irp_status given = irp_open(file.bytes, file.size, &options, &model);
    free(file.bytes);
    if (given != status || strcmp(seen.rules, rules) != 0)
        fail_msg("expected status %d and '%s', got status %d and:\n%s", status, rules, given, seen.text);
    if (status != IRP_OK) assert_int_equal(model.graph_count + model.entry_count + model.buffer_count, 0);
    return seen;
}

fixture patched(const char *recipe, fixture_patch patch) {
    fixture file = recipe_write(recipe);
    fixture_apply(&file, patch);
    fixture_reseal(file.bytes, file.size);
    return file;
}

static void *room_for(irp_builder *builder, uint64_t count, size_t size) {
    void *room = irp_builder_alloc(builder, count * size);
    assert_non_null(room);
    return room;
}

static irp_indices decode(irp_builder *builder, irp_span list) {
    uint32_t count = irp_index_count(list), *at = room_for(builder, count, sizeof *at);
    for (uint32_t i = 0; i < count; i++) at[i] = irp_u32_at(list, i);
    return (irp_indices){at, count};
}

static void rebuild_graph(irp_builder *builder, const irp_graph *graph) {
    irp_draft *draft = irp_begin_graph(builder, graph->name);
    irp_tensor tensor;
    for (uint32_t t = 0; irp_get_tensor(graph, t, &tensor); t++) irp_add_tensor(draft, &tensor);
    irp_node node;
    for (uint32_t n = 0; irp_get_node(graph, n, &node); n++) {
        irp_attribute *attributes = room_for(builder, node.attribute_count, sizeof *attributes);
        for (uint32_t a = 0; a < node.attribute_count; a++)
            assert_true(irp_get_attribute(graph, n, a, &attributes[a]));
        irp_add_node(draft, node.op, node.name, decode(builder, node.inputs), decode(builder, node.outputs),
                     attributes, node.attribute_count);
    }
    irp_end_graph(draft, decode(builder, graph->inputs), graph->capture_count,
                  decode(builder, graph->outputs));
}

static void rebuild_entry(irp_builder *builder, const irp_model *model, uint32_t index) {
    irp_entry entry;
    irp_graph graph;
    assert_true(irp_get_entry(model, index, &entry));
    assert_true(irp_get_graph(model, entry.graph, &graph));
    uint32_t inputs = irp_index_count(graph.inputs), count = inputs + irp_index_count(graph.outputs);
    irp_span *names = room_for(builder, count, sizeof *names);
    for (uint32_t i = 0; i < count; i++)
        names[i] = i < inputs ? irp_input_name(model, index, i) : irp_output_name(model, index, i - inputs);
    irp_add_entry(builder, entry.name, entry.graph, names);
}

void expect_rebuilds_to(const irp_model *model, irp_span bytes) {
    irp_allocator heap = fixture_allocator(NULL);
    irp_builder *builder = irp_builder_new(&heap);
    builder->minor = model->private_.minor;
    irp_extra_section extra;
    irp_span key, value;
    irp_graph graph;
    for (uint32_t i = 0; irp_get_extra_section(model, i, &extra); i++)
        irp_add_extra_section(builder, extra.kind, extra.bytes);
    for (uint32_t i = 0; irp_get_metadata(model, i, &key, &value); i++) irp_add_metadata(builder, key, value);
    for (uint32_t i = 0; i < model->symbol_count; i++) irp_add_symbol(builder, irp_symbol_name(model, i));
    for (uint32_t i = 0; i < model->buffer_count; i++)
        irp_add_buffer(builder, irp_buffer_data(model, i), (size_t)irp_buffer_size(model, i));
    for (uint32_t i = 0; irp_get_graph(model, i, &graph); i++) rebuild_graph(builder, &graph);
    for (uint32_t i = 0; i < model->entry_count; i++) rebuild_entry(builder, model, i);

    findings seen;
    irp_options options = findings_collect(&seen, IRP_ALLOW_ALL);
    irp_model rebuilt;
    if (irp_finish(builder, &options, &rebuilt) != IRP_OK)
        fail_msg("the rebuilt model is refused:\n%s", seen.text);
    const irp_model *both[] = {model, &rebuilt};
    for (size_t i = 0; i < IRP_COUNT(both); i++) {
        fixture again = fixture_write(both[i]);
        assert_int_equal(again.size, bytes.len);
        if (!irp_span_equal(fixture_span(&again), bytes))
            assert_memory_equal(again.bytes, bytes.ptr, bytes.len);
        free(again.bytes);
    }
    irp_builder_free(builder);
}
