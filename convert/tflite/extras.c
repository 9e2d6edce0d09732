/* What a file holds besides its graphs and its named metadata. Firmware has no use for it, so irp_open_tflite
 * does not come here. */
#include "convert/import/notes.h"
#include "convert/tflite/runtimes/runtimes.h"
#include "convert/tflite/schema.h"

static const irp_fb_type *type_in(const irp_fb_type *owner, unsigned field) {
    return owner->fields[field].table;
}

static uint64_t later_end(uint64_t end, irp_fb_table table, unsigned offset_field) {
    uint64_t offset = irp_fb_uint(table, offset_field, 8, 0);
    uint64_t own = offset > 1 ? offset + irp_fb_uint(table, offset_field + 1, 8, 0) : 0;
    return own > end ? own : end;
}

/* The end of the data that is stored after the FlatBuffer, which the import has found to lie in the file. */
static uint64_t data_end(const tfl_import *import) {
    uint64_t end = 0;
    for (uint32_t i = 0; i < import->buffer_count; i++)
        end = later_end(end, irp_fb_item(import->model, TFL_MODEL_BUFFERS, i), TFL_BUFFER_OFFSET);
    for (uint32_t g = 0; g < import->subgraph_count; g++) {
        irp_fb_table subgraph = irp_fb_item(import->model, TFL_MODEL_SUBGRAPHS, g);
        for (uint32_t i = 0; i < irp_fb_count(subgraph, TFL_GRAPH_OPERATORS); i++)
            end = later_end(end, irp_fb_item(subgraph, TFL_GRAPH_OPERATORS, i), TFL_OP_LARGE_OFFSET);
    }
    return end;
}

static void keep_buffer(tfl_import *import, irp_notes *notes, const char *key, uint32_t index) {
    irp_blob blob;
    if (irp_tflite_find_buffer(import, index, &blob) != IRP_OK) return;
    import->buffers[index].is_metadata = true;
    irp_span in_file = irp_span_part(import->base.input->bytes, blob.offset, blob.size);
    irp_keep_file_bytes(notes, key, blob.data ? (irp_span){blob.data, (size_t)blob.size} : in_file);
}

static bool is_unused(const tfl_buffer *buffer) {
    return buffer->as_stored == IRP_NONE && buffer->as_strings == IRP_NONE && !buffer->is_metadata;
}

static void keep_buffers(tfl_import *import, irp_notes *notes) {
    irp_span unnamed = tfl_ints(import->model, TFL_MODEL_METADATA_BUFFERS);
    for (uint32_t i = 0; i < irp_index_count(unnamed); i++)
        keep_buffer(import, notes, IRP_TEXT("tflite.metadata_buffer.%" PRIu32, i), irp_index_at(unnamed, i));
    for (uint32_t i = 0; i < import->buffer_count; i++)
        if (is_unused(&import->buffers[i]))
            keep_buffer(import, notes, IRP_TEXT("tflite.buffer.%" PRIu32, i), i);
    for (uint32_t i = 0; i < IRP_ITEM_COUNT(import->external_ids.entries, irp_named); i++)
        if (is_unused(&import->buffers[import->buffer_count + i]))
            irp_note_loss(import->base.builder, "an external buffer that no tensor uses", IRP_EMPTY);
}

static bool has_open_dimension(irp_fb_table tensor) {
    irp_span signature = tfl_ints(tensor, TFL_TENSOR_SIGNATURE);
    return signature.len && !irp_span_equal(signature, tfl_ints(tensor, TFL_TENSOR_SHAPE));
}

static void add_tensor_lines(const tfl_import *import, irp_notes *notes, const char *subject,
                             irp_fb_table tensor, const irp_fb_type *type) {
    irp_span name = tfl_string(tensor, TFL_TENSOR_NAME);
    if (has_open_dimension(tensor))
        irp_add_line(notes, subject, name, tensor, type,
                     IRP_FIELD(TFL_TENSOR_SHAPE) | IRP_FIELD(TFL_TENSOR_SIGNATURE));
    uint32_t dropped = IRP_FIELD(TFL_QUANT_MIN) | IRP_FIELD(TFL_QUANT_MAX);
    if (!irp_tflite_holds_integers(import, tensor))
        dropped |= IRP_FIELD(TFL_QUANT_SCALES) | IRP_FIELD(TFL_QUANT_ZERO_POINTS) | IRP_FIELD(TFL_QUANT_AXIS);
    irp_add_line(notes, subject, name, irp_fb_child(tensor, TFL_TENSOR_QUANTIZATION),
                 type_in(type, TFL_TENSOR_QUANTIZATION), dropped);
    for (uint32_t i = 0; i < irp_fb_count(tensor, TFL_TENSOR_SUBTYPES); i++)
        irp_add_line(notes, IRP_TEXT("%s subtype %" PRIu32, subject, i), name,
                     irp_fb_item(tensor, TFL_TENSOR_SUBTYPES, i), type_in(type, TFL_TENSOR_SUBTYPES),
                     IRP_ALL_FIELDS);
}

static void keep_tensor_notes(const tfl_import *import, irp_notes *notes, const irp_fb_type *subgraph_type) {
    for (uint32_t g = 0; g < import->subgraph_count; g++) {
        irp_fb_table subgraph = irp_fb_item(import->model, TFL_MODEL_SUBGRAPHS, g);
        for (uint32_t t = 0; t < irp_fb_count(subgraph, TFL_GRAPH_TENSORS); t++)
            add_tensor_lines(import, notes, IRP_TEXT("subgraph %" PRIu32 " tensor %" PRIu32, g, t),
                             irp_fb_item(subgraph, TFL_GRAPH_TENSORS, t),
                             type_in(subgraph_type, TFL_GRAPH_TENSORS));
    }
    irp_keep_lines(notes, "tflite.tensors");
}

/* An operator has no name, so its line bears that of its first result. No builtin's kernel reads custom
 * options, and only an unchecked node keeps them. */
static void add_operator_line(const tfl_import *import, irp_notes *notes, const char *subject,
                              irp_fb_table subgraph, irp_fb_table op, const irp_fb_type *type) {
    irp_fb_table result =
        irp_fb_item(subgraph, TFL_GRAPH_TENSORS, irp_index_at(tfl_ints(op, TFL_OP_OUTPUTS), 0));
    uint32_t fields = IRP_FIELD(TFL_OP_DEBUG_INDEX);
    if (irp_tflite_code_of(import, op) != TFL_CUSTOM) fields |= IRP_FIELD(TFL_OP_CUSTOM_OPTIONS);
    irp_add_line(notes, subject, tfl_string(result, TFL_TENSOR_NAME), op, type, fields);
    if (irp_tflite_code_of(import, op) != TFL_STABLEHLO_COMPOSITE) return;
    /* A composite's name and attributes are for delegates, and the call that it becomes has no room for them.
     */
    const irp_fb_type *options =
        irp_fb_member(type->fields[TFL_OP_OPTIONS_2].members, tfl_byte(op, TFL_OP_OPTIONS_2_TYPE));
    if (options)
        irp_add_line(notes, subject, tfl_string(result, TFL_TENSOR_NAME), irp_fb_child(op, TFL_OP_OPTIONS_2),
                     options, IRP_ALL_FIELDS);
}

static void keep_operator_notes(const tfl_import *import, irp_notes *notes,
                                const irp_fb_type *subgraph_type) {
    for (uint32_t g = 0; g < import->subgraph_count; g++) {
        irp_fb_table subgraph = irp_fb_item(import->model, TFL_MODEL_SUBGRAPHS, g);
        /* The last field is debug_metadata_index, whose number differs in Circle. */
        irp_add_line(notes, IRP_TEXT("subgraph %" PRIu32, g), tfl_string(subgraph, TFL_GRAPH_NAME), subgraph,
                     subgraph_type, IRP_FIELD(subgraph_type->count - 1));
        for (uint32_t i = 0; i < irp_fb_count(subgraph, TFL_GRAPH_OPERATORS); i++)
            add_operator_line(import, notes, IRP_TEXT("subgraph %" PRIu32 " operator %" PRIu32, g, i),
                              subgraph, irp_fb_item(subgraph, TFL_GRAPH_OPERATORS, i),
                              type_in(subgraph_type, TFL_GRAPH_OPERATORS));
    }
    irp_keep_lines(notes, "tflite.operators");
}

static void keep_versions(const tfl_import *import, irp_notes *notes, const irp_fb_type *type) {
    tfl_opcode opcode;
    for (uint32_t i = 0; i < irp_fb_count(import->model, TFL_MODEL_OPCODES); i++)
        if (irp_tflite_opcode(import, import->base.ck, i, &opcode) == IRP_OK)
            irp_add_line(notes, "operator", opcode.name, irp_fb_item(import->model, TFL_MODEL_OPCODES, i),
                         type, IRP_FIELD(TFL_OPCODE_VERSION));
    irp_keep_lines(notes, "tflite.operator_codes");
}

/* An entry has one name for each of its subgraph's ports. A signature may have fewer, or several for one. */
static void keep_signatures(const tfl_import *import, irp_notes *notes, const irp_fb_type *type) {
    for (uint32_t s = 0; s < irp_fb_count(import->model, TFL_MODEL_SIGNATURES); s++) {
        irp_fb_table signature = irp_fb_item(import->model, TFL_MODEL_SIGNATURES, s);
        for (unsigned list = TFL_SIGNATURE_INPUTS; list <= TFL_SIGNATURE_OUTPUTS; list++)
            for (uint32_t i = 0; i < irp_fb_count(signature, list); i++)
                irp_add_line(notes, list == TFL_SIGNATURE_INPUTS ? "input of" : "output of",
                             tfl_string(signature, TFL_SIGNATURE_KEY), irp_fb_item(signature, list, i),
                             type_in(type, list), IRP_ALL_FIELDS);
    }
    irp_keep_lines(notes, "tflite.signatures");
}

static void keep_extras(tfl_import *import) {
    irp_notes notes;
    if (!irp_notes_open(&import->base, &notes)) return;
    const irp_fb_schema *schema = import->is_circle ? &irp_circle_schema : &irp_tflite_schema;
    irp_keep_remainder(&notes, "tflite.appended", schema, data_end(import));
    keep_buffers(import, &notes);
    keep_signatures(import, &notes, type_in(schema->root, TFL_MODEL_SIGNATURES));
    keep_versions(import, &notes, type_in(schema->root, TFL_MODEL_OPCODES));
    keep_operator_notes(import, &notes, type_in(schema->root, TFL_MODEL_SUBGRAPHS));
    keep_tensor_notes(import, &notes, type_in(schema->root, TFL_MODEL_SUBGRAPHS));
    irp_notes_close(&notes);
}

irp_status irp_import_tflite(const irp_input *input, irp_checker *ck, irp_builder *builder) {
    if (builder) irp_tflite_check_loading(input, ck, builder);
    return irp_tflite_import(input, ck, builder, keep_extras);
}
