/* Feeds a model's decoded fields to the builder. If the file that comes out differs, the validator let
 * through a byte that no field determines. */
#include <stdlib.h>

#include "fuzz/harness.h"
#include "irpack/host.h"

static void *new_array(size_t count, size_t item_size) {
    void *array = calloc(count + 1, item_size);
    FUZZ_ASSERT(array);
    return array;
}

/* The caller frees `at`. */
static irp_indices decode_indices(irp_span list) {
    uint32_t count = irp_index_count(list), *at = new_array(count, sizeof *at);
    for (uint32_t i = 0; i < count; i++) at[i] = irp_u32_at(list, i);
    return (irp_indices){at, count};
}

static void rebuild_node(irp_draft *draft, const irp_graph *graph, uint32_t index, const irp_node *node) {
    irp_attribute *attributes = new_array(node->attribute_count, sizeof *attributes);
    for (uint32_t a = 0; a < node->attribute_count; a++)
        FUZZ_ASSERT(irp_get_attribute(graph, index, a, &attributes[a]));
    irp_indices inputs = decode_indices(node->inputs), outputs = decode_indices(node->outputs);
    irp_add_node(draft, node->op, node->name, inputs, outputs, attributes, node->attribute_count);
    free((void *)inputs.at);
    free((void *)outputs.at);
    free(attributes);
}

static void rebuild_graph(irp_builder *builder, const irp_graph *graph) {
    irp_draft *draft = irp_begin_graph(builder, graph->name);
    irp_tensor tensor;
    irp_node node;
    for (uint32_t t = 0; irp_get_tensor(graph, t, &tensor); t++) irp_add_tensor(draft, &tensor);
    for (uint32_t n = 0; irp_get_node(graph, n, &node); n++) rebuild_node(draft, graph, n, &node);
    irp_indices inputs = decode_indices(graph->inputs), outputs = decode_indices(graph->outputs);
    FUZZ_ASSERT(irp_end_graph(draft, inputs, graph->capture_count, outputs) == graph->index);
    free((void *)inputs.at);
    free((void *)outputs.at);
}

static void rebuild_entry(irp_builder *builder, const irp_model *model, uint32_t index) {
    irp_entry entry;
    irp_graph graph;
    FUZZ_ASSERT(irp_get_entry(model, index, &entry) && irp_get_graph(model, entry.graph, &graph));
    uint32_t inputs = irp_index_count(graph.inputs), count = inputs + irp_index_count(graph.outputs);
    irp_span *names = new_array(count, sizeof *names);
    for (uint32_t i = 0; i < count; i++)
        names[i] = i < inputs ? irp_input_name(model, index, i) : irp_output_name(model, index, i - inputs);
    irp_add_entry(builder, entry.name, entry.graph, names);
    free(names);
}

irp_span fuzz_rebuild(const irp_model *model) {
    irp_builder *builder = irp_builder_new(irp_heap());
    FUZZ_ASSERT(builder);
    for (uint32_t b = 0; b < model->buffer_count; b++)
        FUZZ_ASSERT(irp_add_buffer(builder, irp_buffer_data(model, b), (size_t)irp_buffer_size(model, b)) ==
                    b);
    for (uint32_t s = 0; s < model->symbol_count; s++)
        FUZZ_ASSERT(irp_add_symbol(builder, irp_symbol_name(model, s)) == IRP_SYMBOL_DIM(s));
    irp_span key, value;
    for (uint32_t m = 0; irp_get_metadata(model, m, &key, &value); m++) irp_add_metadata(builder, key, value);
    irp_graph graph;
    for (uint32_t g = 0; irp_get_graph(model, g, &graph); g++) rebuild_graph(builder, &graph);
    for (uint32_t e = 0; e < model->entry_count; e++) rebuild_entry(builder, model, e);

    /* What a later minor version adds has no public getter. */
    builder->minor = model->private_.minor;
    irp_extra_section extra;
    for (uint32_t x = 0; irp_get_extra_section(model, x, &extra); x++)
        irp_add_extra_section(builder, extra.kind, extra.bytes);

    fuzz_findings seen;
    irp_options options = fuzz_collect(&seen, IRP_ALLOW_ALL);
    irp_model rebuilt;
    FUZZ_ASSERT(irp_finish(builder, &options, &rebuilt) == IRP_OK);
    irp_span file = fuzz_write_irp(&rebuilt);
    irp_builder_free(builder);
    return file;
}
