/* The memory that checking in parts takes, from the file's tables alone: what lasts from part to part, and
 * an allowance for the largest part. The arena of irp_check_tflite is exactly this, so a file that outgrows
 * an allowance is past a limit. The fuzz target `tflite` looks for such files. */
#include "convert/import/compose.h"
#include "convert/tflite/arena/parts.h"
#include "convert/tflite/schema.h"
#include "validator/infer/fold.h"

enum {
    GROWTH = 4,      /* a vector that has just doubled, and the holes that it has left behind */
    BLOCKS = 8 * 32, /* the pool rounds up each block that lasts */
    PART_BYTES = sizeof(irp_draft) + 512,
    STEP_BYTES = 192,    /* a node or a constant that a translator adds, without its dimensions */
    OPERAND_BYTES = 192, /* a tensor of the file in a draft, likewise */
    DIM_BYTES = 16,
    ABSENT_BYTES = 32,
    VARIABLE_BYTES = 128,
    LEAST_PART_BYTES = 8192, /* for the rare forms of an operator whose usual ones take few steps */
    SPARSE_STEPS = 24,
    COMPUTED_STEPS = 24,      /* for each axis and each operand, where only a run knows an axis or the like */
    NAME_BYTES = 64 * GROWTH, /* a metadata key, an outline, an external buffer: each without its text */
    PLAN_BYTES = 16,          /* plan.c, for each tensor and each subgraph */
    SPARE_RECORD_BYTES = 512  /* for the floats that are folded, and the types that differ from the file's */
};

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static uint32_t rank_of(irp_fb_table tensor) {
    return (uint32_t)irp_min_u64(irp_fb_count(tensor, TFL_TENSOR_SHAPE), IRP_MAX_RANK);
}

/* The bytes of a buffer, wherever in the file they are. */
static uint64_t data_bytes(irp_fb_table model, irp_fb_table tensor) {
    irp_fb_table buffer = irp_fb_item(model, TFL_MODEL_BUFFERS, tfl_u32(tensor, TFL_TENSOR_BUFFER));
    return tfl_string(buffer, TFL_BUFFER_DATA).len +
           irp_min_u64(irp_fb_uint(buffer, TFL_BUFFER_SIZE, 8, 0), irp_fb_file(model).len);
}

/* One part. */

static void add_tensor(tfl_part_need *need, irp_fb_table model, irp_fb_table tensor, unsigned copies) {
    uint64_t pairs = tfl_pair_bytes(tensor);
    need->name_bytes += copies * (uint64_t)tfl_string(tensor, TFL_TENSOR_NAME).len;
    need->pair_bytes += copies * pairs;
    need->longest_pairs = larger(need->longest_pairs, pairs);
    need->other_bytes +=
        irp_fb_is_present(tensor) ? OPERAND_BYTES + DIM_BYTES * rank_of(tensor) : ABSENT_BYTES;
    if (IRP_HAS_BUILTIN(TFL_Strings) && tfl_byte(tensor, TFL_TENSOR_TYPE) == TFL_STRING)
        need->other_bytes += 2 * data_bytes(model, tensor);
    if (IRP_HAS_BUILTIN(TFL_DENSIFY) && irp_fb_has(tensor, TFL_TENSOR_SPARSITY))
        need->other_bytes += 2 * pairs + (uint64_t)(SPARSE_STEPS + 4 * rank_of(tensor)) * STEP_BYTES;
}

static void add_operands(tfl_part_need *need, irp_fb_table model, irp_fb_table subgraph, irp_span list,
                         unsigned copies) {
    for (uint32_t i = 0; i < irp_index_count(list); i++) {
        irp_fb_table tensor = irp_fb_item(subgraph, TFL_GRAPH_TENSORS, irp_index_at(list, i)),
                     blocks = tfl_blocks(tensor);
        add_tensor(need, model, tensor, copies);
        for (unsigned f = TFL_BLOCKS_SCALES; irp_fb_is_present(blocks) && f <= TFL_BLOCKS_ZERO_POINTS; f++)
            add_tensor(need, model, irp_fb_item(subgraph, TFL_GRAPH_TENSORS, tfl_u32(blocks, f)), 2 * copies);
    }
}

/* A result is added a second time if its operator turns out to be unchecked, or faulty. */
tfl_part_need irp_tflite_part_need(irp_fb_table model, irp_fb_table subgraph, irp_span inputs,
                                   irp_span outputs) {
    enum { TEMPORARY_PAIRS = 8 * TFL_PAIR_BYTES };
    tfl_part_need need = {0};
    add_operands(&need, model, subgraph, outputs, 2);
    need.longest_pairs = need.pair_bytes / 2; /* those of all results are held at once */
    add_operands(&need, model, subgraph, inputs, 1);
    /* A bias may be added again, with as many pairs as the weights have. */
    need.pair_bytes += need.longest_pairs + TEMPORARY_PAIRS + (uint64_t)2 * (inputs.len + outputs.len);
    return need;
}

static uint64_t part_bytes(irp_fb_table model, irp_fb_table subgraph, irp_span inputs, irp_span outputs) {
    tfl_part_need need = irp_tflite_part_need(model, subgraph, inputs, outputs);
    return PART_BYTES + tfl_string(subgraph, TFL_GRAPH_NAME).len + need.name_bytes + need.pair_bytes +
           need.longest_pairs + need.other_bytes + (uint64_t)irp_index_count(outputs) * sizeof(irp_result);
}

/* What a translator, or an unchecked node, may copy of the options: their lists, which may double in width.
 */
static uint64_t option_bytes(const tfl_import *import, irp_fb_table op, unsigned tag_field) {
    const irp_fb_type *type = irp_tflite_options_type(import, op, tag_field);
    uint64_t bytes = 0;
    for (unsigned f = 0; type && f < type->count; f++)
        if (type->fields[f].kind != IRP_FB_INLINE)
            bytes += irp_fb_vector(irp_fb_child(op, tag_field + 1), f, type->fields[f].size).len;
    return bytes * 2 * 2 * GROWTH;
}

static uint64_t port_record_bytes(irp_fb_table subgraph) {
    uint64_t bytes = 0;
    for (unsigned field = TFL_GRAPH_INPUTS; field <= TFL_GRAPH_OUTPUTS; field++)
        for (uint32_t i = 0; i < irp_fb_count(subgraph, field); i++) {
            irp_fb_table port =
                irp_fb_item(subgraph, TFL_GRAPH_TENSORS, irp_index_at(tfl_ints(subgraph, field), i));
            bytes += tfl_record_bytes((int)larger(rank_of(port), 4)); /* a rule may give a scalar a shape */
        }
    return bytes;
}

static uint64_t outline_bytes(irp_fb_table model, uint32_t index) {
    irp_fb_table subgraph = irp_fb_item(model, TFL_MODEL_SUBGRAPHS, index);
    return NAME_BYTES + GROWTH * (tfl_string(subgraph, TFL_GRAPH_NAME).len + port_record_bytes(subgraph));
}

/* Whether translation may not know the value of one of these tensors, which `which` has a bit for. */
static bool any_is_computed(irp_fb_table model, irp_fb_table subgraph, irp_span tensors, uint32_t which) {
    for (uint32_t i = 0; which; i++, which >>= 1) {
        irp_fb_table tensor = irp_fb_item(subgraph, TFL_GRAPH_TENSORS, irp_index_at(tensors, i));
        uint64_t bytes = data_bytes(model, tensor);
        if (which & 1 && (!bytes || bytes > sizeof(int32_t) * IRP_MAX_SETTING_INTS ||
                          irp_fb_has(tensor, TFL_TENSOR_SPARSITY)))
            return true;
    }
    return false;
}

bool irp_tflite_has_defaults(irp_fb_table model, irp_fb_table subgraph) {
    irp_span inputs = tfl_ints(subgraph, TFL_GRAPH_INPUTS);
    for (uint32_t i = 0; i < irp_index_count(inputs); i++)
        if (data_bytes(model, irp_fb_item(subgraph, TFL_GRAPH_TENSORS, irp_index_at(inputs, i)))) return true;
    return false;
}

uint64_t irp_tflite_step_bytes(const tfl_import *import, irp_fb_table subgraph, irp_fb_table op,
                               bool with_defaults, unsigned but) {
    irp_span inputs = tfl_ints(op, TFL_OP_INPUTS), outputs = tfl_ints(op, TFL_OP_OUTPUTS);
    tfl_opcode opcode = irp_tflite_opcode_of(import, op);
    tfl_extent extent = irp_tflite_extent(opcode.code, opcode.name, irp_fb_child(op, TFL_OP_OPTIONS));
    uint64_t rank = rank_of(irp_fb_item(subgraph, TFL_GRAPH_TENSORS, irp_index_at(outputs, 0)));
    for (uint32_t i = 0; i < irp_index_count(inputs); i++)
        rank = larger(rank, rank_of(irp_fb_item(subgraph, TFL_GRAPH_TENSORS, irp_index_at(inputs, i))));
    uint64_t operands = (inputs.len + outputs.len) / 4,
             steps = extent.steps + extent.per_operand * operands + extent.per_axis * rank;
    if (extent.long_unless_stored &&
        (with_defaults || any_is_computed(import->model, subgraph, inputs, extent.long_unless_stored)))
        steps += COMPUTED_STEPS * (3 + rank + operands);
    return (steps - but) * (STEP_BYTES + DIM_BYTES * rank) + option_bytes(import, op, TFL_OP_OPTIONS_TYPE) +
           option_bytes(import, op, TFL_OP_OPTIONS_2_TYPE) + (uint64_t)2 * GROWTH * opcode.name.len;
}

static uint64_t operator_bytes(const tfl_import *import, irp_fb_table subgraph, irp_fb_table op,
                               bool with_defaults) {
    uint64_t bytes =
        part_bytes(import->model, subgraph, tfl_ints(op, TFL_OP_INPUTS), tfl_ints(op, TFL_OP_OUTPUTS)) +
        irp_tflite_step_bytes(import, subgraph, op, with_defaults, 0);
    /* After the outlines of its callees, a part is copied into the builder. */
    uint64_t outlines = 0;
    int32_t callee;
    for (uint32_t i = 0; irp_tflite_callee_at(op, i, &callee); i++)
        outlines += outline_bytes(import->model, (uint32_t)callee);
    return outlines ? bytes + bytes / 2 + outlines : bytes;
}

/* The whole file. */

/* Shape arithmetic is folded, so each short list of integers that a node gives may have to be kept. */
static uint64_t result_record_bytes(irp_fb_table tensor) {
    enum { INT32 = 2, INT64 = 4, BOOL = 6 };
    unsigned type = tfl_byte(tensor, TFL_TENSOR_TYPE);
    irp_span shape = tfl_ints(tensor, TFL_TENSOR_SHAPE);
    uint64_t count = 1;
    for (uint32_t i = 0; i < rank_of(tensor); i++)
        count = irp_min_u64(count * irp_index_at(shape, i), IRP_MAX_FOLDED + 1);
    if (type != INT32 && type != INT64 && type != BOOL) return 0;
    return tfl_record_bytes((int)rank_of(tensor)) + (count <= IRP_MAX_FOLDED ? 8 * count : 0);
}

/* Raises the need to what the subgraph takes. `total` is the largest part so far. Returns the bytes that it
 * adds to what lasts. */
static uint64_t add_subgraph(tfl_need *need, const tfl_import *import, irp_fb_table subgraph) {
    uint32_t tensors = irp_fb_count(subgraph, TFL_GRAPH_TENSORS), variables = 0;
    bool with_defaults = irp_tflite_has_defaults(import->model, subgraph);
    uint64_t results = SPARE_RECORD_BYTES;
    for (uint32_t t = 0; t < tensors; t++) {
        uint8_t list[4];
        irp_store(list, t, sizeof list);
        need->total = larger(need->total, part_bytes(import->model, subgraph, IRP_BYTES_OF(list), IRP_EMPTY));
    }
    for (uint32_t i = 0; i < irp_fb_count(subgraph, TFL_GRAPH_OPERATORS); i++) {
        irp_fb_table op = irp_fb_item(subgraph, TFL_GRAPH_OPERATORS, i);
        irp_span outputs = tfl_ints(op, TFL_OP_OUTPUTS);
        need->total = larger(need->total, operator_bytes(import, subgraph, op, with_defaults));
        variables += IRP_HAS_BUILTIN(TFL_VAR_HANDLE) && irp_tflite_code_of(import, op) == TFL_VAR_HANDLE;
        for (uint32_t r = 0; r < irp_index_count(outputs); r++)
            results +=
                result_record_bytes(irp_fb_item(subgraph, TFL_GRAPH_TENSORS, irp_index_at(outputs, r)));
    }
    need->most_tensors = (uint32_t)larger(need->most_tensors, tensors);
    need->results = larger(need->results, results);
    if (TFL_HAS_CALLS && irp_fb_count(import->model, TFL_MODEL_SUBGRAPHS) > 1)
        need->ports += port_record_bytes(subgraph);
    return sizeof(tfl_subgraph_state) + (uint64_t)variables * VARIABLE_BYTES;
}

static uint64_t metadata_bytes(irp_fb_table model) {
    uint64_t bytes = tfl_string(model, TFL_MODEL_DESCRIPTION).len;
    for (uint32_t i = 0; i < irp_fb_count(model, TFL_MODEL_METADATA); i++)
        bytes += NAME_BYTES / 2 +
                 (uint64_t)tfl_string(irp_fb_item(model, TFL_MODEL_METADATA, i), TFL_METADATA_NAME).len;
    return PART_BYTES + bytes * 2 * GROWTH;
}

static uint64_t name_bytes(irp_fb_table table, unsigned list, unsigned name) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < irp_fb_count(table, list); i++)
        bytes += tfl_string(irp_fb_item(table, list, i), name).len;
    return bytes;
}

/* A port has its tensor's name, or the one that the signature gives it. */
static uint64_t entry_bytes(irp_fb_table model, irp_fb_table signature) {
    uint32_t index = tfl_u32(signature, TFL_SIGNATURE_SUBGRAPH);
    irp_fb_table subgraph = irp_fb_item(model, TFL_MODEL_SUBGRAPHS, index);
    uint64_t names = tfl_string(signature, TFL_SIGNATURE_KEY).len +
                     name_bytes(signature, TFL_SIGNATURE_INPUTS, TFL_ALIAS_NAME) +
                     name_bytes(signature, TFL_SIGNATURE_OUTPUTS, TFL_ALIAS_NAME) +
                     irp_tflite_part_need(model, subgraph, tfl_ints(subgraph, TFL_GRAPH_INPUTS),
                                          tfl_ints(subgraph, TFL_GRAPH_OUTPUTS))
                         .name_bytes;
    return outline_bytes(model, index) + GROWTH * names;
}

tfl_need irp_tflite_need(const tfl_import *import) {
    irp_fb_table model = import->model;
    uint32_t subgraphs = irp_fb_count(model, TFL_MODEL_SUBGRAPHS);
    tfl_need need = {.total = larger(LEAST_PART_BYTES, metadata_bytes(model))};
    uint64_t lasting =
        BLOCKS + sizeof(irp_builder) + (uint64_t)irp_fb_count(model, TFL_MODEL_BUFFERS) * sizeof(tfl_buffer);
    if (!import->is_circle) lasting += (uint64_t)irp_fb_count(model, TFL_MODEL_EXTERNAL_BUFFERS) * NAME_BYTES;
    for (uint32_t i = 0; i < subgraphs; i++)
        lasting += add_subgraph(&need, import, irp_fb_item(model, TFL_MODEL_SUBGRAPHS, i));
    uint64_t tensors = need.most_tensors, entries = PART_BYTES + tensors * 2 * sizeof(uint32_t);
    /* Past the last signature, an absent one stands for subgraph 0, which always has an entry. */
    for (uint32_t i = 0; i <= irp_fb_count(model, TFL_MODEL_SIGNATURES); i++)
        entries += entry_bytes(model, irp_fb_item(model, TFL_MODEL_SIGNATURES, i));
    uint64_t plan =
        PART_BYTES + PLAN_BYTES * ((subgraphs > 1 ? GROWTH : 1) * tensors + (uint64_t)subgraphs * 2 * GROWTH);
    need.total = lasting + tensors * (sizeof(irp_slot) + sizeof(tfl_history)) + need.results + need.ports +
                 larger(need.total, larger(entries, plan));
    return need;
}
