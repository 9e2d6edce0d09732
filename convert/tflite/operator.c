/* An Operator table: its wiring, in the stored order, which is the order that runtimes run. */
#include <stdio.h>

#include "convert/tflite/runtimes/prepare.h"
#include "convert/tflite/runtimes/runtimes.h"
#include "convert/tflite/variables.h"

typedef struct {
    tfl_import *import;
    uint32_t index;
    irp_fb_table table;
    irp_span inputs, outputs, intermediates;
    tfl_opcode opcode;
    bool is_opaque; /* it is a custom operator without a translator */
    irp_blob custom_options;
    irp_options reporting; /* the caller's, while findings pass through trace_finding */
} tfl_operator;

static irp_status check_indices(const tfl_operator *op, irp_span list, const char *what, bool may_be_absent) {
    irp_checker *ck = op->import->base.ck;
    IRP_REQUIRE(ck, irp_index_count(list) <= IRP_MAX_OPERANDS, LIMIT,
                "it has %" PRIu32 " %ss; the limit is %d", irp_index_count(list), what, IRP_MAX_OPERANDS);
    for (uint32_t i = 0; i < irp_index_count(list); i++) {
        int32_t tensor = irp_fb_i32_at(list, i);
        IRP_REQUIRE(ck, tensor != TFL_ABSENT || may_be_absent, OPERAND_ABSENT, "%s %" PRIu32 " is absent",
                    what, i);
        IRP_REQUIRE(ck, tensor == TFL_ABSENT || (uint32_t)tensor < op->import->base.tensor_count,
                    TENSOR_INDEX, "%s %" PRIu32 " names tensor %" PRId32 " of %" PRIu32, what, i, tensor,
                    op->import->base.tensor_count);
    }
    return IRP_OK;
}

static irp_status check_callees(const tfl_operator *op) {
    tfl_import *import = op->import;
    IRP_REQUIRE(import->base.ck, TFL_HAS_CALLS || !irp_tflite_may_call(op->table), OP_KNOWN,
                "its options may name a subgraph, and this build has no operator that calls one");
    int32_t callee;
    for (uint32_t i = 0; irp_tflite_callee_at(op->table, i, &callee); i++) {
        IRP_TRY(irp_spend_work(&import->base, sizeof callee));
        IRP_REQUIRE(import->base.ck, (uint32_t)callee < import->subgraph_count, CALL,
                    "it calls subgraph %" PRId32 " of %" PRIu32, callee, import->subgraph_count);
        IRP_REQUIRE(import->base.ck, import->states[callee].progress == TFL_IMPORTED, CALL,
                    "it calls subgraph %" PRId32 ", which leads back to this call", callee);
    }
    return IRP_OK;
}

static irp_status check_table(tfl_operator *op) {
    tfl_import *import = op->import;
    irp_checker *ck = import->base.ck;
    IRP_TRY(irp_tflite_opcode(import, ck, tfl_u32(op->table, TFL_OP_OPCODE), &op->opcode));
    ck->place.op_name = op->opcode.name;
    IRP_REQUIRE(ck, irp_tflite_is_chosen(op->opcode.code, op->opcode.name), OP_KNOWN,
                "this build leaves out the operator, whose builtin code is %" PRId32, op->opcode.code);
    op->is_opaque = op->opcode.code == TFL_CUSTOM && !irp_tflite_knows_custom(op->opcode.name);
    IRP_TRY(check_indices(op, op->inputs, "input", true));
    IRP_TRY(check_indices(op, op->outputs, "output", op->is_opaque));
    IRP_TRY(check_indices(op, op->intermediates, "intermediate", true));
    size_t flags = irp_fb_vector(op->table, TFL_OP_MUTATING, 1).len;
    IRP_REQUIRE(ck, flags == 0 || flags == irp_index_count(op->inputs), FIELD,
                "mutating_variable_inputs has %zu entries for %" PRIu32 " inputs", flags,
                irp_index_count(op->inputs));
    unsigned format = tfl_byte(op->table, TFL_OP_CUSTOM_FORMAT);
    IRP_REQUIRE(ck, format == 0, ENUM, "custom_options_format %u is not defined", format);
    IRP_TRY(irp_tflite_locate(import, op->table, TFL_OP_CUSTOM_OPTIONS, TFL_OP_LARGE_OFFSET,
                              &op->custom_options));
    return check_callees(op);
}

static irp_role role_in_draft(const tfl_import *import, uint32_t tensor) {
    return (irp_role)irp_span_u8(irp_tensor_record(&import->base.draft->view, tensor), IRP_TENSOR_ROLE);
}

/* False if an input is faulty, now or from before. */
static bool wire_inputs(const tfl_operator *op) {
    tfl_import *import = op->import;
    bool sound = true;
    uint32_t *wired = irp_operand_room(&import->base, irp_index_count(op->inputs));
    for (uint32_t i = 0; wired && i < irp_index_count(op->inputs); i++) {
        uint32_t index = wired[i] = irp_index_at(op->inputs, i);
        if (index == IRP_NONE) continue;
        irp_slot *slot = &import->base.slots[index];
        bool was_scratch =
            slot->tensor != IRP_NONE && role_in_draft(import, slot->tensor) == IRP_ROLE_SCRATCH;
        if (slot->tensor == IRP_NONE || (was_scratch && !op->is_opaque))
            irp_tflite_add_source(import, index, op->is_opaque);
        wired[i] = slot->tensor;
        sound &= !slot->is_faulty;
    }
    return sound && !irp_has_failed(&import->base);
}

static bool is_variable(const tfl_import *import, uint32_t index) {
    return tfl_byte(irp_fb_item(import->subgraph, TFL_GRAPH_TENSORS, index), TFL_TENSOR_IS_VARIABLE) &&
           !import->base.slots[index].is_input;
}

static irp_status declare_result(const tfl_operator *op, uint32_t index, irp_result *result) {
    tfl_import *import = op->import;
    irp_checker *ck = import->base.ck;
    irp_slot *slot = &import->base.slots[index];
    if (slot->is_faulty) return IRP_INVALID;
    irp_tflite_place_tensor(import, index);
    IRP_REQUIRE(ck, !slot->is_input, WRITABLE, "the operator writes it, but it is an input of the subgraph");
    IRP_REQUIRE(ck, slot->listed_by != op->index, ONE_WRITER, "the operator lists it as an output twice");
    slot->listed_by = op->index;
    IRP_REQUIRE(ck, slot->writer == op->index || is_variable(import, index), ONE_WRITER,
                "operator %" PRIu32 " has written it already", slot->writer);
    return irp_tflite_declare(import, index, result);
}

/* False if an output is faulty; its result is then absent. */
static bool declare_results(const tfl_operator *op, irp_result *results) {
    enum { SHORT_PAIRS = 256 };
    tfl_import *import = op->import;
    uint32_t count = irp_index_count(op->outputs);
    uint64_t pair_bytes = 0; /* reserved first, since the results point into them */
    for (uint32_t r = 0; r < count; r++)
        pair_bytes +=
            tfl_pair_bytes(irp_fb_item(import->subgraph, TFL_GRAPH_TENSORS, irp_index_at(op->outputs, r)));
    /* In an arena, translation can use the room that the pairs of long weights took. */
    if (import->pairs.capacity > 2 * pair_bytes + SHORT_PAIRS) irp_import_free(&import->base, &import->pairs);
    import->pairs.len = 0;
    bool sound = irp_spend_work(&import->base, pair_bytes) == IRP_OK &&
                 irp_builder_extend(import->base.builder, &import->pairs, pair_bytes);
    import->pairs.len = 0;
    for (uint32_t r = 0; r < count; r++) {
        uint32_t index = irp_index_at(op->outputs, r);
        if (index < import->base.tensor_count && declare_result(op, index, &results[r]) == IRP_OK) continue;
        results[r] = (irp_result){false, .declared = IRP_UNKNOWN_TYPE, .tensor = IRP_NONE};
        sound &= index == IRP_NONE;
    }
    return sound;
}

static irp_status check_signs(const irp_tflite_node *node, uint32_t index, const char *what) {
    const tfl_operator *op = node->context;
    return irp_tflite_check_signs(op->import, irp_index_at(op->inputs, index), what);
}

static irp_fb_table intermediate(const irp_tflite_node *node, uint32_t index) {
    const tfl_operator *op = node->context;
    return irp_fb_item(op->import->subgraph, TFL_GRAPH_TENSORS, irp_index_at(op->intermediates, index));
}

static bool has_early_blocks(const irp_tflite_node *node, uint32_t index) {
    const tfl_operator *op = node->context;
    irp_fb_table blocks =
        tfl_blocks(irp_fb_item(op->import->subgraph, TFL_GRAPH_TENSORS, irp_index_at(op->inputs, index)));
    return irp_fb_is_present(blocks) && !tfl_ints(blocks, TFL_BLOCKS_SHAPE).len;
}

static uint32_t callee(const irp_tflite_node *node, int32_t subgraph) {
    const tfl_import *import = ((const tfl_operator *)node->context)->import;
    bool ready =
        (uint32_t)subgraph < import->subgraph_count && import->states[subgraph].progress == TFL_IMPORTED;
    return ready ? import->states[subgraph].graph : IRP_NONE;
}

/* Only StableHLO's operators ask for it. */
#define HAS_COMBINERS (IRP_HAS_BUILTIN(TFL_STABLEHLO_SCATTER) || IRP_HAS_BUILTIN(TFL_STABLEHLO_REDUCE_WINDOW))

static bool has_ports_of_combiner(irp_fb_table subgraph) {
    return HAS_COMBINERS && irp_fb_count(subgraph, TFL_GRAPH_INPUTS) == 2 &&
           irp_fb_count(subgraph, TFL_GRAPH_OUTPUTS) == 1;
}

static irp_op combiner(const irp_tflite_node *node, int32_t subgraph) {
    const tfl_import *import = ((const tfl_operator *)node->context)->import;
    irp_fb_table body = irp_fb_item(import->model, TFL_MODEL_SUBGRAPHS, (uint32_t)subgraph);
    if (!has_ports_of_combiner(body) || callee(node, subgraph) == IRP_NONE) return (irp_op)0;
    if (irp_fb_count(body, TFL_GRAPH_OPERATORS)) return import->states[subgraph].combiner;
    bool gives_second = irp_index_at(tfl_ints(body, TFL_GRAPH_OUTPUTS), 0) ==
                        irp_index_at(tfl_ints(body, TFL_GRAPH_INPUTS), 1);
    return gives_second ? IRP_OP_IDENTITY : (irp_op)0;
}

static uint32_t port_in_draft(const tfl_import *import, unsigned list, uint32_t port) {
    uint32_t index = irp_index_at(tfl_ints(import->subgraph, list), port);
    return index < import->base.tensor_count ? import->base.slots[index].tensor : IRP_NONE;
}

/* Its callers may be checked when the subgraph's nodes are gone. */
static void note_combiner(tfl_import *import) {
    const irp_graph *body = irp_draft_view(import->base.draft);
    irp_node node;
    if (irp_fb_count(import->subgraph, TFL_GRAPH_OPERATORS) != 1 || body->node_count != 1 ||
        !irp_get_node(body, 0, &node))
        return;
    uint32_t a = port_in_draft(import, TFL_GRAPH_INPUTS, 0), b = port_in_draft(import, TFL_GRAPH_INPUTS, 1);
    uint32_t first = irp_index_at(node.inputs, 0), second = irp_index_at(node.inputs, 1);
    bool reads_both = second != IRP_NONE && ((first == a && second == b) || (first == b && second == a));
    if (reads_both && irp_index_at(node.outputs, 0) == port_in_draft(import, TFL_GRAPH_OUTPUTS, 0))
        import->states[import->base.ck->place.graph].combiner = node.op;
}

static int32_t writer(const irp_tflite_node *node, uint32_t index, irp_fb_table *options) {
    const tfl_operator *op = node->context;
    uint32_t place = op->import->base.slots[irp_index_at(op->inputs, index)].writer;
    if (place >= op->index) return TFL_CUSTOM;
    irp_fb_table table = irp_fb_item(op->import->subgraph, TFL_GRAPH_OPERATORS, place);
    bool has_options = tfl_byte(table, TFL_OP_OPTIONS_TYPE) ==
                       irp_tflite_options_kind(irp_tflite_code_of(op->import, table));
    *options = has_options ? irp_fb_child(table, TFL_OP_OPTIONS) : (irp_fb_table){0};
    return irp_tflite_code_of(op->import, table);
}

/* Shape rules know nothing of the file's tensor numbers. A finding about a result gets that result's; any
 * other lists the operator's inputs. */
static void trace_finding(void *context, const irp_finding *finding) {
    enum { SHOWN = 6, MESSAGE_BYTES = 640 };
    const tfl_operator *op = context;
    irp_finding traced = *finding;
    for (uint32_t r = 0; r < irp_index_count(op->outputs) && traced.place.tensor == IRP_NONE; r++) {
        uint32_t index = irp_index_at(op->outputs, r);
        if (index != IRP_NONE &&
            irp_tflite_tensor_name(op->import, index).ptr == traced.place.tensor_name.ptr)
            traced.place.tensor = index;
    }
    char message[MESSAGE_BYTES];
    uint32_t count = irp_index_count(op->inputs);
    if (IRP_HAS_WORDING && traced.place.tensor == IRP_NONE && count > 0) {
        char list[SHOWN * sizeof ", -2147483648"];
        for (uint32_t i = 0, used = 0; i < count && i < SHOWN; i++)
            used += (uint32_t)snprintf(list + used, sizeof list - used, "%s%" PRId32, i ? ", " : "",
                                       irp_fb_i32_at(op->inputs, i));
        (void)snprintf(message, sizeof message, "%s (it reads tensor%s %s%s)", finding->message,
                       count > 1 ? "s" : "", list, count > SHOWN ? ", ..." : "");
        traced.message = message;
    }
    op->reporting.on_finding(op->reporting.context, &traced);
}

/* Gives the node the options that its translator reads, where those are not in the first union. False if they
 * cannot be had; those of the custom operators that have translators are short. */
static bool find_other_options(const tfl_operator *op, irp_tflite_node *node) {
    enum { MAX_CUSTOM_BYTES = 4096 };
    unsigned second = tfl_byte(op->table, TFL_OP_OPTIONS_2_TYPE);
    if (second && irp_tflite_options_kind(node->code) > TFL_SECOND_UNION) {
        node->options_type = TFL_SECOND_UNION + second;
        node->options = irp_fb_child(op->table, TFL_OP_OPTIONS_2);
    }
    if (node->code != TFL_CUSTOM || op->custom_options.size == 0) return true;
    irp_import *base = &op->import->base;
    return op->custom_options.size <= MAX_CUSTOM_BYTES &&
           irp_spend_work(base, op->custom_options.size) == IRP_OK &&
           irp_fetch_blob(base, op->custom_options, &node->custom_options) == IRP_OK;
}

/* Translation refuses another operator's options, whose fields may look like those of a later schema. */
static bool has_foreign_options(const irp_tflite_node *node) {
    unsigned own = irp_tflite_options_kind(node->code);
    return own && node->options_type && node->options_type != own;
}

/* False if a fault was reported. */
static bool translate(tfl_operator *op, irp_result *results) {
    tfl_import *import = op->import;
    irp_checker *ck = import->base.ck;
    irp_tflite_node node = {
        .ck = ck,
        .draft = import->base.draft,
        .origin = {op->opcode.name, op->index},
        .is_circle = import->is_circle,
        .code = op->opcode.code,
        .options_type = tfl_byte(op->table, TFL_OP_OPTIONS_TYPE),
        .options = irp_fb_child(op->table, TFL_OP_OPTIONS),
        .custom_options = IRP_EMPTY,
        .inputs = {IRP_ITEMS(import->base.operands, uint32_t), irp_index_count(op->inputs)},
        .results = results,
        .result_count = irp_index_count(op->outputs),
        .reads_fixed_variable = op->opcode.code == TFL_READ_VARIABLE &&
                                irp_tflite_variable_is_fixed(import, irp_index_at(op->inputs, 0)),
        .check_signs = check_signs,
        .intermediate = intermediate,
        .has_early_blocks = has_early_blocks,
        .callee = callee,
        .combiner = combiner,
        .writer = writer,
        .context = op};
    uint64_t errors = ck->count[IRP_ERROR];
    irp_tflite_place_tensor(import, IRP_NONE);
    op->reporting = ck->options;
    if (ck->options.on_finding) {
        ck->options.on_finding = trace_finding;
        ck->options.context = op;
    }
    bool is_known = !op->is_opaque && find_other_options(op, &node) &&
                    (has_foreign_options(&node) || !irp_tflite_has_later_fields(import, op->table));
    if (import->allocation)
        import->allocation->prepare(import->allocation, &node, is_known);
    else if (!is_known || !irp_tflite_translate_wholly(import, op->table, &node))
        irp_tflite_add_unchecked(import, op->table, &op->opcode, &node);
    ck->options = op->reporting;
    return errors == ck->count[IRP_ERROR];
}

static void write_variable(const tfl_operator *op, uint32_t index, uint32_t value) {
    tfl_import *import = op->import;
    irp_slot *slot = &import->base.slots[index];
    if (slot->tensor == IRP_NONE) irp_tflite_add_source(import, index, false);
    if (slot->is_faulty || value == IRP_NONE) return;
    irp_add_node(import->base.draft, IRP_OP_IDENTITY, IRP_EMPTY, (irp_indices){&value, 1},
                 (irp_indices){&slot->tensor, 1}, NULL, 0);
    irp_set_origin(import->base.draft, (irp_origin){op->opcode.name, op->index});
}

/* An operator that was left out for a fault elsewhere leaves its results as they are declared, so that their
 * readers are still checked. The results of one that was itself at fault become placeholders. */
static void define_results(const tfl_operator *op, const irp_result *results, bool translated,
                           bool is_faulty) {
    tfl_import *import = op->import;
    for (uint32_t r = 0; r < irp_index_count(op->outputs); r++) {
        const irp_result *result = &results[r];
        uint32_t index = irp_index_at(op->outputs, r);
        if (index >= import->base.tensor_count) continue;
        if (result->present && is_variable(import, index)) {
            if (translated && !is_faulty) write_variable(op, index, result->tensor);
            continue;
        }
        if (import->base.slots[index].tensor != IRP_NONE) continue;
        if (!result->present || is_faulty)
            irp_fill_faulty_slot(&import->base, index);
        else
            irp_fill_slot(&import->base, index,
                          translated ? result->tensor : tfl_add_as_declared(import->base.draft, result));
    }
}

void irp_tflite_import_operator(tfl_import *import, uint32_t index) {
    irp_fb_table table = irp_fb_item(import->subgraph, TFL_GRAPH_OPERATORS, index);
    tfl_operator op = {import,
                       index,
                       table,
                       .inputs = tfl_ints(table, TFL_OP_INPUTS),
                       .outputs = tfl_ints(table, TFL_OP_OUTPUTS),
                       .intermediates = tfl_ints(table, TFL_OP_INTERMEDIATES)};
    import->base.ck->place.node = index;
    import->base.ck->place.op_name = IRP_EMPTY;
    irp_tflite_place_tensor(import, IRP_NONE);
    bool sound = check_table(&op) == IRP_OK && wire_inputs(&op);
    op.outputs = irp_span_part(op.outputs, 0, irp_min_u64(op.outputs.len, 4 * (uint64_t)IRP_MAX_OPERANDS));
    irp_result *results = irp_result_room(&import->base, irp_index_count(op.outputs));
    if (!results) return;
    sound &= declare_results(&op, results);
    if (irp_has_failed(&import->base)) return;
    bool is_faulty = sound && !translate(&op, results);
    if (sound && !is_faulty && !import->allocation) irp_tflite_check_kernels(import, table, &op.opcode);
    if (!irp_has_failed(&import->base)) define_results(&op, results, sound, is_faulty);
    if (has_ports_of_combiner(import->subgraph) && !irp_has_failed(&import->base)) note_combiner(import);
}
