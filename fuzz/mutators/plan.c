#include "fuzz/mutators/plan.h"

#include <stdio.h>

enum { PORT_NAME_BYTES = 16 };

void plan_insert(plan_list *list, uint32_t place, uint32_t value) {
    list->at = arena_one_longer(list->at, list->count, sizeof *list->at);
    memmove(list->at + place + 1, list->at + place, (list->count++ - place) * sizeof *list->at);
    list->at[place] = value;
}

void plan_remove(plan_list *list, uint32_t place) {
    memmove(list->at + place, list->at + place + 1, (--list->count - place) * sizeof *list->at);
}

uint32_t plan_add_tensor(plan_graph *graph, plan_tensor tensor) {
    graph->tensors = arena_one_longer(graph->tensors, graph->tensor_count, sizeof tensor);
    graph->tensors[graph->tensor_count] = tensor;
    if (tensor.fields.role == IRP_ROLE_INPUT) plan_insert(&graph->inputs, 0, graph->tensor_count);
    return graph->tensor_count++;
}

void plan_add_node(plan_graph *graph, plan_node node) {
    graph->nodes = arena_one_longer(graph->nodes, graph->node_count, sizeof node);
    graph->nodes[graph->node_count++] = node;
}

void plan_set_data(plan *p, plan_tensor *tensor, irp_span data) {
    tensor->data = data;
    tensor->fields.buffer = irp_add_buffer(p->builder, data.ptr, data.len);
}

static irp_span buffer_bytes(const irp_model *model, uint32_t buffer) {
    size_t size = (size_t)irp_buffer_size(model, buffer);
    return size ? (irp_span){irp_buffer_data(model, buffer), size} : IRP_EMPTY;
}

static plan_list decode_list(irp_span indices) {
    plan_list list = {arena_zeroed(indices.len, 1), irp_index_count(indices)};
    for (uint32_t i = 0; i < list.count; i++) list.at[i] = irp_index_at(indices, i);
    return list;
}

plan_tensor plan_decode_tensor(const irp_graph *graph, uint32_t index) {
    plan_tensor tensor = {.data = IRP_EMPTY};
    if (irp_get_tensor(graph, index, &tensor.fields) && tensor.fields.buffer != IRP_NONE)
        tensor.data = buffer_bytes(graph->model, tensor.fields.buffer);
    return tensor;
}

plan_node plan_decode_node(const irp_graph *graph, uint32_t index) {
    irp_node node = {0};
    irp_get_node(graph, index, &node);
    irp_attribute *attributes = arena_zeroed(node.attribute_count, sizeof *attributes);
    for (uint32_t a = 0; a < node.attribute_count; a++) irp_get_attribute(graph, index, a, &attributes[a]);
    plan_list inputs = decode_list(node.inputs), outputs = decode_list(node.outputs);
    return (plan_node){node.op, node.name, inputs, outputs, attributes, node.attribute_count};
}

static plan_graph decode_graph(const irp_graph *source) {
    plan_graph graph = {source->name, .tensor_count = source->tensor_count, source->node_count,
                        source->capture_count};
    graph.tensors = arena_zeroed(graph.tensor_count, sizeof *graph.tensors);
    graph.nodes = arena_zeroed(graph.node_count, sizeof *graph.nodes);
    for (uint32_t t = 0; t < graph.tensor_count; t++) graph.tensors[t] = plan_decode_tensor(source, t);
    for (uint32_t n = 0; n < graph.node_count; n++) graph.nodes[n] = plan_decode_node(source, n);
    graph.inputs = decode_list(source->inputs);
    graph.outputs = decode_list(source->outputs);
    return graph;
}

void plan_decode(plan *p) {
    const irp_model *model = &p->source;
    p->builder = irp_builder_new(&arena_allocator);
    for (uint32_t i = 0; i < model->symbol_count; i++) irp_add_symbol(p->builder, irp_symbol_name(model, i));
    for (uint32_t i = 0; i < model->buffer_count; i++) {
        irp_span bytes = buffer_bytes(model, i);
        irp_add_buffer(p->builder, bytes.ptr, bytes.len);
    }
    p->graphs = arena_zeroed(model->graph_count, sizeof *p->graphs);
    irp_graph graph;
    for (; irp_get_graph(model, p->graph_count, &graph); p->graph_count++)
        p->graphs[p->graph_count] = decode_graph(&graph);
}

static irp_indices indices_of(plan_list list) {
    return (irp_indices){list.at, list.count};
}

static void write_graph(plan *p, const plan_graph *graph) {
    irp_draft *draft = irp_begin_graph(p->builder, graph->name);
    for (uint32_t t = 0; t < graph->tensor_count; t++) irp_add_tensor(draft, &graph->tensors[t].fields);
    for (uint32_t n = 0; n < graph->node_count; n++) {
        const plan_node *node = &graph->nodes[n];
        irp_add_node(draft, node->op, node->name, indices_of(node->inputs), indices_of(node->outputs),
                     node->attributes, node->attribute_count);
    }
    irp_end_graph(draft, indices_of(graph->inputs), graph->capture_count, indices_of(graph->outputs));
}

/* A port that the source lacks, or leaves unnamed, is named by its place. */
static void write_entry(plan *p, uint32_t index, irp_span name, uint32_t graph) {
    uint32_t inputs = p->graphs[graph].inputs.count, count = inputs + p->graphs[graph].outputs.count;
    irp_span *names = arena_zeroed(count, sizeof *names);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = i < inputs ? i : i - inputs;
        names[i] = (i < inputs ? irp_input_name : irp_output_name)(&p->source, index, place);
        if (names[i].len) continue;
        char *text = arena_zeroed(PORT_NAME_BYTES, 1);
        (void)snprintf(text, PORT_NAME_BYTES, "#%" PRIu32, place);
        names[i] = irp_str(text);
    }
    irp_add_entry(p->builder, name, graph, names);
}

static bool write_at(void *context, uint64_t offset, const void *data, size_t size) {
    memcpy((uint8_t *)context + offset, data, size);
    return true;
}

irp_span plan_write(plan *p, size_t max_size) {
    irp_span key, value;
    irp_entry entry;
    for (uint32_t i = 0; irp_get_metadata(&p->source, i, &key, &value); i++)
        irp_add_metadata(p->builder, key, value);
    for (uint32_t g = 0; g < p->graph_count; g++) write_graph(p, &p->graphs[g]);
    for (uint32_t i = 0; irp_get_entry(&p->source, i, &entry); i++)
        write_entry(p, i, entry.name, (uint32_t)irp_min_u64(entry.graph, p->graph_count - 1));
    irp_checker quiet = irp_checker_make(NULL);
    irp_model model;
    if (irp_builder_seal(p->builder, &quiet, &model) != IRP_OK) return IRP_EMPTY;
    uint64_t size = irp_written_size(&model);
    if (size > max_size) return IRP_EMPTY;
    uint8_t *file = arena_zeroed((size_t)size, 1);
    irp_status status = irp_write(&model, &(irp_sink){write_at, file}, &arena_allocator, NULL);
    return status == IRP_OK ? (irp_span){file, (size_t)size} : IRP_EMPTY;
}
