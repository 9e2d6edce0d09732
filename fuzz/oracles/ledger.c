#include "fuzz/oracles/ledger.h"

#include <stdlib.h>

#include "irpack/host.h"

typedef struct {
    irp_op op;
    irp_span name;
    irp_indices inputs, outputs;
    const irp_attribute *attributes;
    uint32_t attribute_count;
} ledger_node;

typedef struct {
    irp_span name;
    uint32_t graph;
    const irp_span *names;
} ledger_entry;

#define COUNT(vector, type) ((uint32_t)IRP_ITEM_COUNT(vector, type))

static void record(irp_vector *list, const void *item, size_t size) {
    FUZZ_ASSERT(irp_vector_append(irp_heap(), list, (irp_span){item, size}));
}

static void *copy_of(const void *bytes, size_t size) {
    return fixture_copy((irp_span){bytes, size}).bytes;
}

void *ledger_keep(ledger *l, const void *bytes, size_t size) {
    void *block = copy_of(bytes, size);
    record(&l->blocks, &block, sizeof block);
    return block;
}

static void free_blocks_from(ledger *l, size_t mark) {
    for (size_t i = mark / sizeof(void *); i < IRP_ITEM_COUNT(l->blocks, void *); i++)
        free(IRP_ITEMS(l->blocks, void *)[i]);
    l->blocks.len = mark;
}

static irp_span lend(ledger *l, irp_span bytes) {
    return bytes.len ? (irp_span){ledger_keep(l, bytes.ptr, bytes.len), bytes.len} : bytes;
}

static irp_indices lend_list(ledger *l, irp_indices list) {
    return (irp_indices){list.count ? ledger_keep(l, list.at, list.count * sizeof *list.at) : NULL,
                         list.count};
}

/* Indices count up from 0, and a failure is for good. */
static void check_index(ledger *l, uint32_t returned, uint32_t expected) {
    FUZZ_ASSERT(returned == IRP_NONE || (returned == expected && !l->failed));
    l->failed |= returned == IRP_NONE;
}

uint32_t ledger_add_buffer(ledger *l, irp_span data) {
    uint32_t handle = COUNT(l->buffers, irp_span);
    check_index(l, irp_add_buffer(l->builder, data.ptr, data.len), handle);
    record(&l->buffers, &data, sizeof data);
    return handle;
}

int64_t ledger_add_symbol(ledger *l, irp_span name) {
    uint32_t index = 0, count = COUNT(l->symbols, irp_span);
    while (index < count && !irp_span_equal(IRP_ITEMS(l->symbols, irp_span)[index], name)) index++;
    if (index == count) record(&l->symbols, &name, sizeof name);
    size_t mark = l->blocks.len;
    int64_t dim = irp_add_symbol(l->builder, lend(l, name));
    free_blocks_from(l, mark);
    check_index(l, dim == IRP_UNKNOWN ? IRP_NONE : (uint32_t)IRP_SYMBOL_DIM(dim), index);
    return IRP_SYMBOL_DIM(index);
}

void ledger_add_metadata(ledger *l, irp_span key, irp_span value) {
    size_t mark = l->blocks.len;
    irp_span pair[] = {key, value};
    irp_add_metadata(l->builder, lend(l, key), lend(l, value));
    free_blocks_from(l, mark);
    record(&l->metadata, pair, sizeof pair);
}

ledger_graph ledger_begin_graph(ledger *l, irp_span name) {
    size_t mark = l->blocks.len;
    ledger_graph graph = {irp_begin_graph(l->builder, lend(l, name)), name};
    free_blocks_from(l, mark);
    check_index(l, graph.draft ? 0 : IRP_NONE, 0);
    return graph;
}

uint32_t ledger_add_tensor(ledger *l, ledger_graph *graph, const irp_tensor *tensor) {
    size_t mark = l->blocks.len;
    uint32_t index = COUNT(graph->tensors, irp_tensor);
    irp_tensor lent = *tensor;
    lent.name = lend(l, tensor->name);
    lent.quantization.params = lend(l, tensor->quantization.params);
    check_index(l, irp_add_tensor(graph->draft, &lent), index);
    free_blocks_from(l, mark);
    record(&graph->tensors, tensor, sizeof *tensor);
    return index;
}

void ledger_add_node(ledger *l, ledger_graph *graph, irp_op op, irp_span name, irp_indices inputs,
                     irp_indices outputs, const irp_attribute *attributes, uint32_t attribute_count) {
    size_t mark = l->blocks.len;
    irp_attribute *lent = attribute_count ? ledger_keep(l, attributes, attribute_count * sizeof *lent) : NULL;
    for (uint32_t a = 0; a < attribute_count; a++)
        lent[a] = (irp_attribute){lend(l, lent[a].name), lent[a].kind, lend(l, lent[a].value)};
    check_index(l,
                irp_add_node(graph->draft, op, lend(l, name), lend_list(l, inputs), lend_list(l, outputs),
                             lent, attribute_count),
                COUNT(graph->nodes, ledger_node));
    free_blocks_from(l, mark);
    ledger_node node = {op, name, inputs, outputs, attributes, attribute_count};
    record(&graph->nodes, &node, sizeof node);
}

void ledger_end_graph(ledger *l, const ledger_graph *graph) {
    size_t mark = l->blocks.len;
    check_index(l,
                irp_end_graph(graph->draft, lend_list(l, graph->inputs), graph->capture_count,
                              lend_list(l, graph->outputs)),
                COUNT(l->graphs, ledger_graph));
    free_blocks_from(l, mark);
    record(&l->graphs, graph, sizeof *graph);
}

void ledger_add_entry(ledger *l, irp_span name, uint32_t graph, const irp_span *names, uint32_t name_count) {
    size_t mark = l->blocks.len;
    irp_span *lent = names ? ledger_keep(l, names, name_count * sizeof *names) : NULL;
    for (uint32_t i = 0; lent && i < name_count; i++) lent[i] = lend(l, names[i]);
    irp_add_entry(l->builder, lend(l, name), graph, lent);
    free_blocks_from(l, mark);
    ledger_entry entry = {name, graph, names};
    record(&l->entries, &entry, sizeof entry);
}

static void check_list(irp_indices given, irp_span found) {
    FUZZ_ASSERT(found.len == 4 * (size_t)given.count);
    for (uint32_t i = 0; i < given.count; i++) FUZZ_ASSERT(irp_u32_at(found, i) == given.at[i]);
}

static void check_quantization(const irp_quantization *given, const irp_quantization *found) {
    FUZZ_ASSERT(found->scheme == given->scheme);
    if (given->scheme == IRP_UNQUANTIZED) return;
    FUZZ_ASSERT(found->axis == given->axis && irp_span_equal(found->params, given->params));
    FUZZ_ASSERT(given->scheme != IRP_PER_BLOCK ||
                (found->block_size == given->block_size && found->scales == given->scales &&
                 found->zero_points == given->zero_points));
}

/* Buffers are numbered in order of first use: handle h becomes number[h] - 1. */
typedef struct {
    uint32_t *number, count;
} numbering;

static void check_tensor(const ledger *l, const irp_model *model, const irp_tensor *given,
                         const irp_tensor *found, numbering *buffers) {
    const irp_type *type = &given->type;
    FUZZ_ASSERT(irp_span_equal(found->name, given->name) && found->role == given->role);
    FUZZ_ASSERT(found->type.element == type->element && found->type.layout == type->layout);
    FUZZ_ASSERT(found->type.containers == type->containers);
    FUZZ_ASSERT(found->type.rank == (type->rank < 0 ? IRP_UNKNOWN : type->rank));
    for (int i = 0; i < type->rank; i++) FUZZ_ASSERT(found->type.dim[i] == type->dim[i]);
    check_quantization(&given->quantization, &found->quantization);
    if (given->role == IRP_ROLE_RESULT || given->buffer == IRP_NONE) {
        FUZZ_ASSERT(found->buffer == IRP_NONE);
        return;
    }
    FUZZ_ASSERT(given->buffer < COUNT(l->buffers, irp_span));
    if (!buffers->number[given->buffer]) buffers->number[given->buffer] = ++buffers->count;
    FUZZ_ASSERT(found->buffer == buffers->number[given->buffer] - 1);
    irp_span data = {irp_buffer_data(model, found->buffer), (size_t)irp_buffer_size(model, found->buffer)};
    FUZZ_ASSERT(irp_span_equal(data, IRP_ITEMS(l->buffers, irp_span)[given->buffer]));
}

static void check_node(const ledger_node *given, const irp_graph *graph, uint32_t index) {
    irp_node found;
    FUZZ_ASSERT(irp_get_node(graph, index, &found) && found.op == given->op);
    FUZZ_ASSERT(irp_span_equal(found.name, given->name) && found.attribute_count == given->attribute_count);
    check_list(given->inputs, found.inputs);
    check_list(given->outputs, found.outputs);
    irp_attribute attribute;
    for (uint32_t a = 0; irp_get_attribute(graph, index, a, &attribute); a++) {
        const irp_attribute *own = &given->attributes[a];
        FUZZ_ASSERT(attribute.kind == own->kind && irp_span_equal(attribute.value, own->value));
        FUZZ_ASSERT(given->op != IRP_OP_CUSTOM || a < IRP_CUSTOM_OWN ||
                    irp_span_equal(attribute.name, own->name));
    }
}

static void check_graph(const ledger *l, const irp_graph *graph, numbering *buffers) {
    const ledger_graph *given = &IRP_ITEMS(l->graphs, ledger_graph)[graph->index];
    FUZZ_ASSERT(irp_span_equal(graph->name, given->name) && graph->capture_count == given->capture_count);
    FUZZ_ASSERT(graph->tensor_count == COUNT(given->tensors, irp_tensor));
    FUZZ_ASSERT(graph->node_count == COUNT(given->nodes, ledger_node));
    check_list(given->inputs, graph->inputs);
    check_list(given->outputs, graph->outputs);
    irp_tensor tensor;
    for (uint32_t t = 0; irp_get_tensor(graph, t, &tensor); t++)
        check_tensor(l, graph->model, &IRP_ITEMS(given->tensors, irp_tensor)[t], &tensor, buffers);
    for (uint32_t n = 0; n < graph->node_count; n++)
        check_node(&IRP_ITEMS(given->nodes, ledger_node)[n], graph, n);
}

static void check_entry(const ledger *l, const irp_model *model, uint32_t index) {
    const ledger_entry *given = &IRP_ITEMS(l->entries, ledger_entry)[index];
    irp_entry found;
    FUZZ_ASSERT(irp_get_entry(model, index, &found) && found.graph == given->graph);
    FUZZ_ASSERT(irp_span_equal(found.name, given->name));
    const ledger_graph *graph = &IRP_ITEMS(l->graphs, ledger_graph)[found.graph];
    for (uint32_t i = 0, inputs = graph->inputs.count; i < inputs + graph->outputs.count; i++) {
        uint32_t tensor = i < inputs ? graph->inputs.at[i] : graph->outputs.at[i - inputs];
        irp_span name =
            i < inputs ? irp_input_name(model, index, i) : irp_output_name(model, index, i - inputs);
        FUZZ_ASSERT(irp_span_equal(name, given->names ? given->names[i]
                                                      : IRP_ITEMS(graph->tensors, irp_tensor)[tensor].name));
    }
}

void ledger_check(const ledger *l, const irp_model *model) {
    FUZZ_ASSERT(model->graph_count == COUNT(l->graphs, ledger_graph));
    FUZZ_ASSERT(model->entry_count == COUNT(l->entries, ledger_entry));
    FUZZ_ASSERT(model->symbol_count == COUNT(l->symbols, irp_span));
    FUZZ_ASSERT(2 * model->metadata_count == COUNT(l->metadata, irp_span));
    numbering buffers = {calloc(1 + COUNT(l->buffers, irp_span), sizeof(uint32_t))};
    FUZZ_ASSERT(buffers.number);
    irp_graph graph;
    for (uint32_t g = 0; irp_get_graph(model, g, &graph); g++) check_graph(l, &graph, &buffers);
    FUZZ_ASSERT(model->buffer_count == buffers.count);
    free(buffers.number);
    for (uint32_t e = 0; e < model->entry_count; e++) check_entry(l, model, e);
    for (uint32_t s = 0; s < model->symbol_count; s++)
        FUZZ_ASSERT(irp_span_equal(irp_symbol_name(model, s), IRP_ITEMS(l->symbols, irp_span)[s]));
    irp_span key, value;
    for (uint32_t m = 0; irp_get_metadata(model, m, &key, &value); m++) {
        const irp_span *pair = IRP_ITEMS(l->metadata, irp_span) + 2 * (size_t)m;
        FUZZ_ASSERT(irp_span_equal(key, pair[0]) && irp_span_equal(value, pair[1]));
    }
}

void ledger_free_graph(ledger_graph *graph) {
    irp_vector_free(irp_heap(), &graph->tensors);
    irp_vector_free(irp_heap(), &graph->nodes);
}

void ledger_free(ledger *l) {
    free_blocks_from(l, 0);
    for (uint32_t g = 0; g < COUNT(l->graphs, ledger_graph); g++)
        ledger_free_graph(&IRP_ITEMS(l->graphs, ledger_graph)[g]);
    irp_vector *lists[] = {&l->graphs, &l->buffers, &l->symbols, &l->metadata, &l->entries, &l->blocks};
    for (size_t i = 0; i < IRP_COUNT(lists); i++) irp_vector_free(irp_heap(), lists[i]);
}
