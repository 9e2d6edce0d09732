/* What the target's loader refuses or passes over, whatever the operators are. The import itself may stop at
 * a code from a later schema, which this runtime is known not to have. */
#include "convert/tflite/runtimes/runtimes.h"

enum { SCHEMA_VERSION = 3, DETAILS_MULTI_AXIS = 3 };
enum { MULTI_AXIS_SCALES, MULTI_AXIS_ZERO_POINTS, MULTI_AXIS_BLOCK_SIZE, MULTI_AXIS_DIMENSIONS };
enum { SPARSITY_ORDER };

typedef struct {
    tfl_import import; /* only its model and its subgraphs */
    irp_checker *ck;
    tfl_runtime runtime;
    uint8_t *is_used, *is_called; /* by operator code, and by subgraph */
} loader;

static void refuse_if(const loader *l, bool condition, const char *reason) {
    if (condition)
        IRP_REFUSE_FOR_TARGET(l->ck, "%s cannot load it: %s", irp_tflite_runtime_titles[l->runtime], reason);
}

static bool is_empty(irp_fb_table tensor) {
    irp_span shape = tfl_ints(tensor, TFL_TENSOR_SHAPE);
    for (uint32_t i = 0; i < irp_index_count(shape) && i < IRP_MAX_RANK; i++)
        if (irp_index_at(shape, i) == 0) return true;
    return false;
}

static bool multi_axis_fits(const loader *l, irp_fb_table tensor, irp_fb_table details) {
    uint32_t tensors = irp_fb_count(l->import.subgraph, TFL_GRAPH_TENSORS), rank = tfl_stored_rank(tensor);
    uint32_t zero_points = tfl_u32(details, MULTI_AXIS_ZERO_POINTS);
    irp_span axes = tfl_ints(details, MULTI_AXIS_DIMENSIONS);
    for (uint32_t i = 0; i < irp_index_count(axes) && i < IRP_MAX_RANK; i++)
        if (irp_fb_i32_at(axes, i) < 0 || (rank && irp_index_at(axes, i) >= rank)) return false;
    return axes.len && tfl_u32(details, MULTI_AXIS_SCALES) < tensors &&
           (zero_points < tensors || zero_points == IRP_NONE) && tfl_i32(details, MULTI_AXIS_BLOCK_SIZE) >= 0;
}

static void check_tensor(const loader *l, irp_fb_table tensor) {
    irp_fb_table quantization = irp_fb_child(tensor, TFL_TENSOR_QUANTIZATION);
    irp_fb_table sparsity = irp_fb_child(tensor, TFL_TENSOR_SPARSITY);
    uint32_t index = tfl_u32(tensor, TFL_TENSOR_BUFFER);
    irp_fb_table buffer = irp_fb_item(l->import.model, TFL_MODEL_BUFFERS, index);
    bool is_appended = irp_fb_uint(buffer, TFL_BUFFER_OFFSET, 8, 0) > 1,
         has_size = irp_fb_uint(buffer, TFL_BUFFER_SIZE, 8, 0) > 0,
         is_inline = irp_fb_has(buffer, TFL_BUFFER_DATA);
    unsigned details = tfl_byte(quantization, TFL_QUANT_DETAILS_TYPE);
    refuse_if(l, tfl_byte(tensor, TFL_TENSOR_TYPE) >= TFL_TYPE_COUNT, "it has no such tensor type");
    if (l->runtime == TFL_MICRO) {
        refuse_if(l, (is_appended && has_size) || tfl_u32(tensor, TFL_TENSOR_EXTERNAL_BUFFER),
                  "it ignores data outside the FlatBuffer");
        refuse_if(l, irp_fb_is_present(sparsity) && is_inline, "it ignores sparsity");
        refuse_if(l, details == TFL_DETAILS_BLOCKWISE || details == DETAILS_MULTI_AXIS,
                  "it ignores quantization in blocks");
        return;
    }
    refuse_if(l, index && is_appended && !has_size && !is_inline && !is_empty(tensor),
              "the buffer has an offset and no size, which makes the tensor a constant without data");
    refuse_if(l,
              irp_fb_is_present(sparsity) && is_inline &&
                  !(irp_fb_has(sparsity, SPARSITY_ORDER) && irp_fb_has(sparsity, TFL_SPARSITY_DIMENSIONS)),
              "the sparsity lacks traversal_order or dim_metadata");
    refuse_if(l,
              details == DETAILS_MULTI_AXIS &&
                  !multi_axis_fits(l, tensor, irp_fb_child(quantization, TFL_QUANT_DETAILS)),
              "the multi-axis quantization names no axis, or a missing axis or tensor");
}

static bool needs_scratch(const loader *l, irp_fb_table op) {
    irp_fb_table weights =
        irp_fb_item(l->import.subgraph, TFL_GRAPH_TENSORS, irp_index_at(tfl_ints(op, TFL_OP_INPUTS), 1));
    switch (irp_tflite_code_of(&l->import, op)) {
    case TFL_ADD_N:
    case TFL_MEAN:
    case TFL_MIRROR_PAD:
    case TFL_REDUCE_ALL:
    case TFL_REDUCE_MAX:
    case TFL_REDUCE_MIN:
    case TFL_SUM:
    case TFL_SVDF:
    case TFL_UNIDIRECTIONAL_SEQUENCE_LSTM: return true;
    case TFL_TRANSPOSE_CONV: return tfl_byte(weights, TFL_TENSOR_TYPE) != TFL_KIND_F32;
    case TFL_CONV_2D:
    case TFL_DEPTHWISE_CONV_2D:
    case TFL_FULLY_CONNECTED: return tfl_byte(weights, TFL_TENSOR_TYPE) == TFL_KIND_I4;
    default: return false;
    }
}

static void check_micro_operator(const loader *l, irp_fb_table op, bool is_called) {
    refuse_if(l, !is_called && needs_scratch(l, op),
              "it gives no scratch memory to a subgraph that nothing calls, and crashes");
    refuse_if(l, irp_fb_has(op, TFL_OP_CUSTOM_OPTIONS) && irp_tflite_code_of(&l->import, op) != TFL_CUSTOM,
              "a builtin has custom options");
    irp_span outputs = tfl_ints(op, TFL_OP_OUTPUTS);
    bool has_empty = false;
    for (uint32_t i = 0; !has_empty && i < irp_index_count(outputs) && i < IRP_MAX_RANK; i++)
        has_empty = is_empty(irp_fb_item(l->import.subgraph, TFL_GRAPH_TENSORS, irp_index_at(outputs, i)));
    refuse_if(l, has_empty, "it takes an empty result for one of open size");
    irp_span intermediates = tfl_ints(op, TFL_OP_INTERMEDIATES);
    bool are_empty = true;
    for (uint32_t i = 0; are_empty && i < irp_index_count(intermediates) && i < IRP_MAX_RANK; i++)
        are_empty =
            is_empty(irp_fb_item(l->import.subgraph, TFL_GRAPH_TENSORS, irp_index_at(intermediates, i)));
    refuse_if(l, !are_empty, "an intermediate is absent, or has elements");
}

static void mark_uses(const loader *l, irp_fb_table subgraph) {
    for (uint32_t i = 0; i < irp_fb_count(subgraph, TFL_GRAPH_OPERATORS); i++) {
        irp_fb_table op = irp_fb_item(subgraph, TFL_GRAPH_OPERATORS, i);
        uint32_t code = tfl_u32(op, TFL_OP_OPCODE);
        if (code < irp_fb_count(l->import.model, TFL_MODEL_OPCODES)) l->is_used[code] = true;
        int32_t callee = 0;
        for (uint32_t c = 0; c < IRP_TFLITE_MAX_CALLEES && irp_tflite_callee_at(op, c, &callee); c++)
            if ((uint32_t)callee < l->import.subgraph_count) l->is_called[callee] = true;
    }
}

static void check_subgraph(loader *l, uint32_t index) {
    irp_fb_table subgraph = l->import.subgraph = irp_fb_item(l->import.model, TFL_MODEL_SUBGRAPHS, index);
    irp_place *place = &l->ck->place;
    place->graph = index;
    for (uint32_t t = 0; t < irp_fb_count(subgraph, TFL_GRAPH_TENSORS); t++) {
        place->tensor = t;
        check_tensor(l, irp_fb_item(subgraph, TFL_GRAPH_TENSORS, t));
    }
    place->tensor = IRP_NONE;
    for (uint32_t i = 0; i < irp_fb_count(subgraph, TFL_GRAPH_OPERATORS); i++) {
        place->node = i;
        if (l->runtime == TFL_MICRO)
            check_micro_operator(l, irp_fb_item(subgraph, TFL_GRAPH_OPERATORS, i),
                                 index == 0 || l->is_called[index]);
    }
    irp_checker_clear_place(l->ck);
}

/* LiteRT looks up every code, and TFLite Micro those in use. A known one that is in use is judged with its
 * operator. */
static void check_code(const loader *l, uint32_t index, bool is_used) {
    irp_checker quiet = irp_checker_make(NULL);
    tfl_opcode opcode;
    irp_status status = irp_tflite_opcode(&l->import, &quiet, index, &opcode);
    bool is_missing = status == IRP_UNSUPPORTED;
    if (status == IRP_OK && !is_used && opcode.code != TFL_CUSTOM) {
        const tfl_kernel *kernel = irp_tflite_kernel(opcode.code);
        is_missing = opcode.version == 0 || opcode.version < kernel->least_version ||
                     opcode.version > kernel->greatest_version;
    }
    if (is_missing && (is_used || l->runtime == TFL_LITERT))
        IRP_REFUSE_FOR_TARGET(l->ck, "%s has no kernel for operator code %" PRIu32,
                              irp_tflite_runtime_titles[l->runtime], index);
}

void irp_tflite_check_loading(const irp_input *input, irp_checker *ck, irp_builder *builder) {
    irp_target_runtime target = input->target.runtime;
    if (target != IRP_TARGET_LITERT && target != IRP_TARGET_TFLITE_MICRO) return;
    loader l = {.ck = ck, .runtime = target == IRP_TARGET_LITERT ? TFL_LITERT : TFL_MICRO};
    irp_checker quiet = irp_checker_make(NULL);
    if (irp_tflite_verify(input, &quiet, &l.import.model, &l.import.is_circle) != IRP_OK ||
        l.import.is_circle)
        return;
    uint32_t version = tfl_u32(l.import.model, TFL_MODEL_VERSION),
             codes = irp_fb_count(l.import.model, TFL_MODEL_OPCODES);
    refuse_if(&l, l.runtime == TFL_LITERT && version && version != SCHEMA_VERSION,
              "it reads only version 3 of the schema");
    uint32_t subgraphs = l.import.subgraph_count = irp_fb_count(l.import.model, TFL_MODEL_SUBGRAPHS);
    irp_vector room = {0};
    l.is_used = subgraphs ? irp_builder_extend(builder, &room, (uint64_t)codes + subgraphs) : NULL;
    if (!l.is_used) return;
    memset(l.is_used, 0, room.len);
    l.is_called = l.is_used + codes;
    for (uint32_t i = 0; i < subgraphs; i++)
        mark_uses(&l, irp_fb_item(l.import.model, TFL_MODEL_SUBGRAPHS, i));
    for (uint32_t i = 0; i < subgraphs; i++) check_subgraph(&l, i);
    for (uint32_t i = 0; i < codes; i++) check_code(&l, i, l.is_used[i]);
    irp_vector_free(&builder->allocator, &room);
}
