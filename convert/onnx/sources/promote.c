/* The promoter for ONNX. It writes a Custom node as a NodeProto again, and translates that as import would.
 */
#include "validator/infer/promote.h"
#include "convert/onnx/export/export.h"
#include "convert/onnx/sources/replay.h"
#include "validator/infer/bind.h"

/* The node that is being promoted. A subgraph of it may have one of its own. */
typedef struct {
    irp_graph_copy *copy;
    irp_node_copy *node;
} open_node;

typedef struct {
    irp_promoter base; /* first, so that its functions find the rest */
    onnx_import import;
    irp_onnx_export *encoder;
    /* Those that are open and have a promoted node, outermost first. */
    onnx_graph graphs[IRP_MAX_GRAPH_DEPTH + 1];
    unsigned graph_count;
    open_node current;
} promoter;

static irp_span own_attribute(const irp_graph *graph, uint32_t node, uint32_t index) {
    irp_attribute attribute = {.value = IRP_EMPTY};
    (void)irp_get_attribute(graph, node, index, &attribute);
    return attribute.value;
}

/* NULL unless the Custom node is from ONNX, and its operator has a rule. */
static const onnx_operator *find_rule(onnx_import *import, const irp_graph *graph, uint32_t node) {
    if (!irp_span_is(own_attribute(graph, node, IRP_CUSTOM_FORMAT), "onnx")) return NULL;
    return irp_onnx_find_rule(import, own_attribute(graph, node, IRP_CUSTOM_DOMAIN),
                              own_attribute(graph, node, IRP_CUSTOM_NAME),
                              irp_span_u64(own_attribute(graph, node, IRP_CUSTOM_VERSION), 0));
}

static bool has_node_with_rule(onnx_import *import, const irp_model *model) {
    irp_graph graph;
    irp_node node;
    for (uint32_t g = 0; irp_get_graph(model, g, &graph); g++)
        for (uint32_t n = 0; irp_get_node(&graph, n, &node); n++)
            if (node.op == IRP_OP_CUSTOM && find_rule(import, &graph, n)) return true;
    return false;
}

static bool has_plain_operands(const irp_graph *graph, const irp_node_copy *node) {
    for (uint32_t i = 0; i < node->own_inputs; i++)
        if (!irp_onnx_is_plain_operand(graph, irp_index_at(node->stored.inputs, i))) return false;
    for (uint32_t i = 0; i < irp_index_count(node->stored.outputs); i++)
        if (!irp_onnx_is_plain_operand(graph, irp_index_at(node->stored.outputs, i))) return false;
    return true;
}

static onnx_graph *graph_of(promoter *p, irp_draft *draft) {
    if (p->graph_count == 0 || p->graphs[p->graph_count - 1].draft != draft)
        p->graphs[p->graph_count++] = (onnx_graph){draft};
    return &p->graphs[p->graph_count - 1];
}

static void end_graph(irp_promoter *base, irp_draft *draft) {
    promoter *p = (promoter *)base;
    if (p->graph_count && p->graphs[p->graph_count - 1].draft == draft)
        irp_onnx_end_records(&p->import, &p->graphs[--p->graph_count]);
}

/* The graph is in the model already, and `stand_in` says where. */
static uint32_t copy_subgraph(void *context, const irp_emission *caller, irp_span stand_in,
                              irp_vector *captures) {
    promoter *p = context;
    open_node at = p->current;
    IRP_PB_DECODE(field, stand_in, ONNX_STAND_IN_CAPTURES);
    irp_node_copy call = *at.node;
    call.emission = *caller;
    call.next_capture = call.own_inputs + (uint32_t)field[ONNX_STAND_IN_CAPTURES].value;
    irp_builder *builder = p->import.base.builder;
    builder->emits_warnings = false;
    uint32_t graph = irp_specialize_body(at.copy->binder, at.copy, &call,
                                         (uint32_t)field[ONNX_STAND_IN_GRAPH].value, captures);
    builder->emits_warnings = true;
    p->current = at;
    irp_place_at_node(at.copy, at.node->index);
    return graph;
}

static bool promote(irp_promoter *base, irp_graph_copy *c, irp_node_copy *node) {
    promoter *p = (promoter *)base;
    const onnx_operator *op = find_rule(&p->import, &c->graph, node->index);
    if (!op || !has_plain_operands(&c->graph, node)) return false;
    onnx_lone_node lone = {irp_onnx_encode_custom(p->encoder, &c->graph, node->index, c->binder->builder),
                           op->opset,
                           .index = node->emission.origin.index,
                           .inputs = node->emission.inputs,
                           .results = node->emission.results,
                           .result_count = node->emission.result_count};
    irp_binder_spend(c->binder, lone.message.len); /* many nodes may hold one tensor */
    if (lone.message.len == 0 || irp_copy_has_failed(c)) return false;
    p->current = (open_node){c, node};
    return irp_onnx_replay(&p->import, graph_of(p, c->draft), &lone) != IRP_DECLINED;
}

/* Lists of records join by standing end to end. */
static void add_records(promoter *p, irp_span earlier) {
    irp_vector *records = &p->import.records.bytes;
    if (onnx_append(&p->import, records, earlier.ptr, earlier.len) && records->len)
        irp_add_metadata(p->import.base.builder, p->base.own_key, irp_vector_span(records));
}

static bool has_key(const irp_model *model, const char *key) {
    irp_span name, value;
    for (uint32_t i = 0; irp_get_metadata(model, i, &name, &value); i++)
        if (irp_span_is(name, key)) return true;
    return false;
}

static irp_status rebuild(promoter *p, irp_checker *ck, const irp_model *model, irp_model *promoted) {
    irp_builder *builder = p->import.base.builder;
    irp_span earlier = irp_onnx_metadata(model, ONNX_SOURCES_KEY);
    p->import.takes_records = !(ck->options.flags & IRP_VERDICT_ONLY) &&
                              (irp_onnx_holds_records(earlier) || !has_key(model, ONNX_SOURCES_KEY));
    if (p->import.takes_records) p->base.own_key = irp_str(ONNX_SOURCES_KEY);
    IRP_TRY(irp_copy_promoting(ck, model, builder, &p->base));
    if (p->base.count == 0) return builder->failure ? irp_builder_report(builder, ck) : ck->status;
    if (p->import.takes_records) add_records(p, earlier);
    return irp_finish_pass(ck, model, builder, promoted);
}

irp_status irp_promote_onnx(irp_checker *ck, const irp_model *model, const irp_allocator *allocator,
                            irp_builder **builder, irp_model *promoted, uint32_t *count) {
    *count = 0;
    if (model->node_count[IRP_UNCHECKED] == 0) return IRP_OK;
    promoter p = {.base = {promote, end_graph}};
    if (!has_node_with_rule(&p.import, model)) return IRP_OK;
    *builder = irp_builder_new(allocator);
    IRP_TRY(irp_onnx_begin_replays(&p.import, ck, *builder));
    (*builder)->streams_constants = true;
    p.import.copy_subgraph = copy_subgraph;
    p.import.context = &p;
    p.encoder = irp_onnx_new_encoder(model, allocator);
    irp_status status = p.encoder ? rebuild(&p, ck, model, promoted) : IRP_OUT_OF_MEMORY(ck);
    irp_onnx_export_free(p.encoder);
    irp_pb_writer_free(&p.import.records);
    *count = p.base.count;
    /* A fault that was found outweighs a later lack of memory. */
    return status == IRP_OK ? IRP_OK : ck->status;
}
