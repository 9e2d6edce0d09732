#include "convert/tflite/arena/parts.h"

static tfl_history *history_of(const tfl_parts *p, uint32_t index) {
    return &IRP_ITEMS(p->history, tfl_history)[index];
}

/* Records. */

/* Appends within the room that was reserved, since growing would take that of the parts. */
static void keep(tfl_parts *p, irp_vector *records, uint32_t tensor, irp_span value, uint64_t gaps) {
    irp_tensor stored;
    if (!irp_get_tensor(irp_draft_view(p->import.base.draft), tensor, &stored)) return;
    tfl_record record = {gaps, .value_bytes = (uint32_t)value.len, (uint8_t)stored.role,
                         stored.quantization.scheme, stored.type};
    irp_store(record.first_pair, irp_span_u64(stored.quantization.params, 0), TFL_PAIR_BYTES);
    irp_span head = {(const uint8_t *)&record, tfl_record_bytes(record.type.rank)};
    if (head.len + value.len > records->capacity - records->len) {
        irp_builder_fail(p->import.base.builder, IRP_RULE_MEMORY, NULL);
        return;
    }
    irp_builder_append(p->import.base.builder, records, head);
    irp_builder_append(p->import.base.builder, records, value);
}

/* Gives the record's value, and moves *offset past it. */
static irp_span recall(const irp_vector *records, uint32_t *offset, tfl_record *record) {
    const uint8_t *start = records->bytes + *offset;
    memcpy(record, start, tfl_record_bytes(0));
    size_t head = tfl_record_bytes(record->type.rank);
    memcpy(record, start, head);
    *offset += (uint32_t)head + record->value_bytes;
    return (irp_span){start + head, record->value_bytes};
}

/* Beginning a part. */

/* The node that wrote the result is gone, so it becomes an input; or a constant again, if it was folded. */
static irp_status carry_result(tfl_parts *p, uint32_t index, uint32_t kept) {
    tfl_import *import = &p->import;
    tfl_tensor stored;
    IRP_TRY(irp_tflite_read_tensor(import, index, &stored));
    tfl_record record = {.type = stored.type};
    irp_span value = kept == TFL_AS_DECLARED ? IRP_EMPTY : recall(&p->results, &kept, &record);
    irp_tensor tensor = {stored.name, IRP_ROLE_INPUT, IRP_NONE, .type = record.type};
    import->pairs.len = 0;
    IRP_TRY(irp_tflite_quantization(import, &stored, &tensor.type, &tensor.quantization));
    if (record.role == IRP_ROLE_CONSTANT) {
        tensor.role = IRP_ROLE_CONSTANT;
        tensor.buffer = irp_add_buffer(import->base.builder, value.ptr, value.len);
        p->new_weights -= value.len;
    }
    irp_fill_slot(&import->base, index, irp_add_tensor(import->base.draft, &tensor));
    if (record.gaps)
        irp_add_partial_value(import->base.draft, import->base.slots[index].tensor, value, record.gaps);
    return IRP_OK;
}

static void carry(tfl_parts *p, irp_span tensors) {
    irp_import *base = &p->import.base;
    base->ck->mute_warnings = true; /* the part that first had a tensor gave them */
    for (uint32_t i = 0; i < irp_index_count(tensors) && !irp_has_failed(base); i++) {
        uint32_t index = irp_index_at(tensors, i);
        if (index >= base->tensor_count || base->slots[index].tensor != IRP_NONE) continue;
        uint32_t kept = history_of(p, index)->kept;
        if (kept == TFL_NOT_YET) continue;
        if (!base->slots[index].is_faulty && kept == TFL_AS_SOURCE)
            irp_tflite_add_source(&p->import, index, true);
        else if (base->slots[index].is_faulty || carry_result(p, index, kept) != IRP_OK)
            irp_fill_faulty_slot(base, index);
    }
    base->ck->mute_warnings = false;
}

static uint32_t add_port(const tfl_parts *p, uint32_t *offset) {
    tfl_record record;
    recall(&p->ports, offset, &record);
    irp_tensor port = {IRP_EMPTY, IRP_ROLE_VARIABLE, IRP_NONE, .type = record.type};
    port.quantization = (irp_quantization){record.scheme, .params = IRP_BYTES_OF(record.first_pair)};
    return irp_add_tensor(p->import.base.draft, &port);
}

/* Adds a graph that stands for a subgraph that has been checked. A caller reads the types of its ports, and
 * an entry only counts them. */
static void add_outline(tfl_parts *p, uint32_t subgraph, bool has_types) {
    irp_import *base = &p->import.base;
    if (subgraph >= p->import.subgraph_count || p->import.states[subgraph].progress != TFL_IMPORTED) return;
    tfl_subgraph_state *state = &p->import.states[subgraph];
    irp_fb_table table = irp_fb_item(p->import.model, TFL_MODEL_SUBGRAPHS, subgraph);
    irp_span name = tfl_string(table, TFL_GRAPH_NAME);
    uint32_t inputs = irp_fb_count(table, TFL_GRAPH_INPUTS), outputs = irp_fb_count(table, TFL_GRAPH_OUTPUTS);
    uint32_t *ports = irp_operand_room(base, inputs + outputs), offset = state->first_port;
    if (irp_spend_work(base, (uint64_t)name.len + inputs + outputs) != IRP_OK ||
        irp_begin_numbered_graph(base, name, subgraph) != IRP_OK)
        return;
    for (uint32_t i = 0; i < inputs + outputs; i++) ports[i] = has_types ? add_port(p, &offset) : IRP_NONE;
    base->draft->depth = state->depth;
    state->graph =
        irp_end_graph(base->draft, (irp_indices){ports, inputs}, 0, (irp_indices){ports + inputs, outputs});
}

static void reserve(const irp_import *base, irp_vector *vector, uint64_t bytes) {
    (void)irp_builder_extend(base->builder, vector, bytes);
    vector->len = 0;
}

/* Begins the draft, with those tensors of the two lists that earlier parts had. */
static bool begin_part(tfl_parts *p, irp_span inputs, irp_span outputs) {
    tfl_import *import = &p->import;
    irp_import *base = &import->base;
    irp_span name = tfl_string(import->subgraph, TFL_GRAPH_NAME);
    if (irp_spend_work(base, name.len) != IRP_OK ||
        irp_begin_numbered_graph(base, name, p->subgraph) != IRP_OK)
        return false;
    tfl_part_need need = irp_tflite_part_need(import->model, import->subgraph, inputs, outputs);
    reserve(base, &base->draft->table[IRP_TABLE_TENSOR_NAMES], need.name_bytes);
    reserve(base, &base->draft->table[IRP_TABLE_QUANT_PARAMS], need.pair_bytes);
    reserve(base, &import->pairs, need.longest_pairs);
    p->part++;
    p->new_weights = 0;
    carry(p, inputs);
    carry(p, outputs);
    p->carried = irp_vector_records(base->draft->table, IRP_TABLE_TENSORS);
    return !irp_has_failed(base);
}

/* Ending a part. */

/* How a later part gets the tensor that this one is the first to have. */
static uint32_t remember(tfl_parts *p, uint32_t index) {
    tfl_import *import = &p->import;
    const irp_slot *slot = &import->base.slots[index];
    const irp_graph *graph = irp_draft_view(import->base.draft);
    unsigned role = irp_tensor_role(graph, slot->tensor);
    tfl_tensor stored;
    if (slot->is_faulty || slot->is_input || irp_tflite_read_tensor(import, index, &stored) != IRP_OK ||
        (role != IRP_ROLE_RESULT && (slot->writer == IRP_NONE || stored.is_variable || stored.data.size)))
        return TFL_AS_SOURCE;
    irp_operand known;
    irp_load_draft_operand(import->base.draft, slot->tensor, &known);
    irp_tensor_type(graph, slot->tensor, &known.type);
    size_t type_bytes = tfl_record_bytes(stored.type.rank) - offsetof(tfl_record, type);
    if (!known.value.ptr && memcmp(&known.type, &stored.type, type_bytes) == 0) return TFL_AS_DECLARED;
    uint32_t offset = (uint32_t)p->results.len;
    keep(p, &p->results, slot->tensor, known.value, known.gaps);
    return offset;
}

/* A buffer's handles end with the builder. Its bytes count as weights only in the first part that has them.
 */
static void release_buffer(tfl_parts *p, uint32_t index) {
    tfl_import *import = &p->import;
    uint32_t number = tfl_u32(irp_fb_item(import->subgraph, TFL_GRAPH_TENSORS, index), TFL_TENSOR_BUFFER);
    if (number >= import->buffer_count) return;
    tfl_buffer *buffer = &import->buffers[number];
    uint32_t *handles[] = {&buffer->as_stored, &buffer->as_strings};
    for (unsigned form = 0; form < IRP_COUNT(handles); form++) {
        if (*handles[form] == IRP_NONE) continue;
        if (buffer->is_counted[form])
            p->new_weights -= irp_buffer_size(irp_draft_view(import->base.draft)->model, *handles[form]);
        buffer->is_counted[form] = buffer->is_counted[form] || p->is_second_time;
        *handles[form] = IRP_NONE;
    }
}

/* The file's number of a tensor of the draft; IRP_NONE for one that translation made. */
static uint32_t number_of(const irp_draft *draft, uint32_t tensor) {
    return tensor < IRP_ITEM_COUNT(draft->numbering, uint32_t) - 1
               ? IRP_ITEMS(draft->numbering, uint32_t)[1 + tensor]
               : IRP_NONE;
}

static void note_uses(const tfl_parts *p, irp_span operands) {
    for (uint32_t i = 0; i < irp_index_count(operands); i++) {
        uint32_t index = number_of(p->import.base.draft, irp_index_at(operands, i));
        if (index != IRP_NONE && history_of(p, index)->last_use < p->part)
            history_of(p, index)->last_use = p->part;
    }
}

/* Takes the tensor out of its slot. True if a later part uses it. */
static bool release_tensor(tfl_parts *p, uint32_t tensor) {
    uint32_t index = number_of(p->import.base.draft, tensor);
    if (index == IRP_NONE) return false;
    release_buffer(p, index);
    irp_slot *slot = &p->import.base.slots[index];
    if (slot->tensor != tensor) return false; /* it is the scales of blocks, or has been found faulty since */
    tfl_history *history = history_of(p, index);
    if (history->kept == TFL_NOT_YET) history->kept = remember(p, index);
    slot->tensor = IRP_NONE;
    return history->last_use > p->part;
}

/* `graph` is the part's; IRP_NONE if there is none. */
static void judge_and_drop(tfl_parts *p, uint32_t graph) {
    irp_import *base = &p->import.base;
    irp_model model;
    irp_graph view;
    if (!irp_has_failed(base) && irp_builder_seal(base->builder, base->ck, &model) == IRP_OK) {
        for (uint32_t b = 0; b < model.buffer_count; b++) p->new_weights += irp_buffer_size(&model, b);
        p->judge(p, &model, irp_get_graph(&model, graph, &view) ? &view : NULL);
    }
    irp_import_free(base, &p->import.pairs);
    irp_import_free(base, &base->operands);
    irp_import_free(base, &base->results);
    irp_builder_clear(base->builder);
}

static void end_part(tfl_parts *p) {
    irp_import *base = &p->import.base;
    uint32_t tensors = irp_vector_records(base->draft->table, IRP_TABLE_TENSORS);
    uint32_t *ports = irp_operand_room(base, 2 * tensors);
    if (irp_has_failed(base)) return;
    irp_indices inputs = {ports}, outputs = {ports + tensors};
    note_uses(p, irp_vector_span(&base->draft->table[IRP_TABLE_OPERANDS]));
    for (uint32_t t = 0; t < tensors; t++) {
        if (irp_tensor_role(irp_draft_view(base->draft), t) == IRP_ROLE_INPUT) ports[inputs.count++] = t;
        if (release_tensor(p, t)) ports[tensors + outputs.count++] = t;
    }
    tfl_subgraph_state *state = &p->import.states[p->subgraph];
    if (base->draft->depth > state->depth) state->depth = base->draft->depth;
    judge_and_drop(p, irp_end_graph(base->draft, inputs, 0, outputs));
}

/* The parts, in the order of irp_tflite_import_subgraph. */

static void import_ports(tfl_parts *p, bool are_inputs) {
    tfl_import *import = &p->import;
    irp_span list = tfl_ints(import->subgraph, are_inputs ? TFL_GRAPH_INPUTS : TFL_GRAPH_OUTPUTS);
    for (uint32_t i = 0; i < irp_index_count(list); i++) {
        if (!begin_part(p, irp_span_item(list, i, 4), IRP_EMPTY)) return;
        uint32_t port = irp_tflite_add_port(import, list, i, are_inputs), index = irp_index_at(list, i);
        if (!are_inputs && index < import->base.tensor_count) history_of(p, index)->last_use = IRP_NONE;
        if (TFL_HAS_CALLS && import->subgraph_count > 1 && !p->is_second_time)
            keep(p, &p->ports, port, IRP_EMPTY, 0);
        end_part(p);
    }
}

static void import_operators(tfl_parts *p) {
    tfl_import *import = &p->import;
    for (uint32_t i = 0; i < irp_fb_count(import->subgraph, TFL_GRAPH_OPERATORS); i++) {
        irp_fb_table op = irp_fb_item(import->subgraph, TFL_GRAPH_OPERATORS, i);
        int32_t callee;
        for (uint32_t c = 0; !irp_has_failed(&import->base) && irp_tflite_callee_at(op, c, &callee); c++)
            add_outline(p, (uint32_t)callee, true);
        if (!begin_part(p, tfl_ints(op, TFL_OP_INPUTS), tfl_ints(op, TFL_OP_OUTPUTS))) return;
        irp_tflite_import_operator(import, i);
        end_part(p);
    }
    import->base.ck->place.node = IRP_NONE;
    import->base.ck->place.op_name = IRP_EMPTY;
}

static void import_unused_tensors(tfl_parts *p) {
    for (uint32_t t = 0; t < p->import.base.tensor_count; t++) {
        if (history_of(p, t)->kept != TFL_NOT_YET) continue;
        uint8_t list[4];
        irp_store(list, t, sizeof list);
        if (!begin_part(p, IRP_BYTES_OF(list), IRP_EMPTY)) return;
        irp_tflite_add_source(&p->import, t, true);
        end_part(p);
    }
}

static void import_once(tfl_parts *p, bool is_second_time) {
    if (irp_tflite_enter_subgraph(&p->import, p->subgraph) != IRP_OK) return;
    p->is_second_time = is_second_time;
    p->part = 0;
    p->results.len = 0;
    for (uint32_t t = 0; t < p->import.base.tensor_count; t++)
        *history_of(p, t) = (tfl_history){is_second_time ? history_of(p, t)->last_use : 0, TFL_NOT_YET};
    import_ports(p, true);
    import_operators(p);
    import_ports(p, false);
    import_unused_tensors(p);
}

static uint32_t import_subgraph(tfl_import *import, uint32_t index) {
    tfl_parts *p = (tfl_parts *)import;
    judge_and_drop(p, IRP_NONE); /* before the first subgraph, the builder has the metadata */
    p->subgraph = index;
    import->states[index].first_port = (uint32_t)p->ports.len;
    import_once(p, false);
    if (p->looks_ahead) import_once(p, true);
    return IRP_NONE;
}

static void add_entries(tfl_import *import) {
    tfl_parts *p = (tfl_parts *)import;
    add_outline(p, 0, false);
    for (uint32_t i = 0; i < irp_fb_count(import->model, TFL_MODEL_SIGNATURES); i++)
        add_outline(p, tfl_u32(irp_fb_item(import->model, TFL_MODEL_SIGNATURES, i), TFL_SIGNATURE_SUBGRAPH),
                    false);
    if (!irp_has_failed(&import->base)) irp_tflite_add_entries(import);
    judge_and_drop(p, IRP_NONE);
}

irp_status irp_tflite_import_parts(const irp_input *input, irp_checker *ck, irp_builder *builder,
                                   const tfl_need *need, tfl_parts *parts) {
    tfl_import *import = &parts->import;
    irp_status status = irp_tflite_begin(input, ck, builder, import);
    if (status == IRP_OK) {
        parts->history = parts->results = parts->ports = (irp_vector){0};
        reserve(&import->base, &import->base.slot_room, (uint64_t)need->most_tensors * sizeof(irp_slot));
        reserve(&import->base, &parts->history, (uint64_t)need->most_tensors * sizeof(tfl_history));
        reserve(&import->base, &parts->results, need->results);
        reserve(&import->base, &parts->ports, need->ports);
        status = irp_tflite_import_model(import, import_subgraph, add_entries);
    }
    /* The pool is as large as irp_tflite_need says, and no arena would give it more. */
    if (builder->failure && builder->failed_rule == IRP_RULE_MEMORY) {
        builder->failed_rule = IRP_RULE_LIMIT;
        builder->failure =
            IRP_WORDS("it takes more memory than checking in parts allows; use irp_open_tflite");
    }
    return irp_tflite_end(import, status);
}
