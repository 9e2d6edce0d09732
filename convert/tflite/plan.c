/* TFLite Micro's offline memory plan: a version, a subgraph, a count, and then an offset in the arena for
 * every tensor of every subgraph, or -1. It takes the offsets as they are, without even looking at the plan's
 * length.
 *
 * Time is counted in operators from 1, so that inputs are written at 0. Scratch tensors, which nothing
 * writes, are left out: a compiler for an accelerator lays them over the whole arena. */
#include "convert/tflite/importer.h"
#include "validator/policy/occupancy.h"

enum { PLAN_COUNT = 2, PLAN_OFFSETS = 3, PLAN_ONLINE = -1 };

typedef struct {
    uint32_t first_offset;
    uint64_t seen_at; /* the last call that was found to reach it */
} planned_subgraph;

typedef struct {
    tfl_import *import;
    irp_span plan;
    uint64_t call_count;
    irp_vector subgraphs; /* planned_subgraph */
    irp_vector callees;   /* u32: subgraphs that are still to be compared with the arena */
    /* Of the subgraph that is being checked. */
    uint32_t subgraph;
    irp_vector tenants;
    irp_vector holders; /* u32 by tensor: itself, or the one whose bytes it gives another shape in place */
    irp_occupancy arena;
} plan_check;

static irp_fb_table subgraph_at(const plan_check *p, uint32_t subgraph) {
    return irp_fb_item(p->import->model, TFL_MODEL_SUBGRAPHS, subgraph);
}

static uint32_t *holder_of(const plan_check *p, uint32_t tensor) {
    return &IRP_ITEMS(p->holders, uint32_t)[tensor];
}

static bool is_variable(irp_fb_table subgraph, uint32_t tensor) {
    return tfl_byte(irp_fb_item(subgraph, TFL_GRAPH_TENSORS, tensor), TFL_TENSOR_IS_VARIABLE) != 0;
}

/* The bytes that the plan gives to a tensor; none if it leaves the tensor to the runtime. */
static irp_byte_range place_of(const plan_check *p, uint32_t subgraph, uint32_t tensor) {
    uint64_t first = IRP_ITEMS(p->subgraphs, planned_subgraph)[subgraph].first_offset;
    int32_t offset = tensor == IRP_NONE ? PLAN_ONLINE : irp_fb_i32_at(p->plan, PLAN_OFFSETS + first + tensor);
    if (offset == PLAN_ONLINE) return (irp_byte_range){0, 0};
    irp_fb_table table = irp_fb_item(subgraph_at(p, subgraph), TFL_GRAPH_TENSORS, tensor);
    return (irp_byte_range){(uint64_t)offset, (uint64_t)offset + irp_tflite_arena_bytes(p->import, table)};
}

static irp_byte_range range_of(const void *context, uint32_t tensor) {
    const plan_check *p = context;
    return place_of(p, p->subgraph, tensor);
}

static bool has_same_bytes(irp_byte_range a, irp_byte_range b) {
    return a.begin < a.end && a.begin == b.begin && a.end == b.end;
}

/* Kernels that read each element of an operand only to compute the same element of their result, and those
 * that copy their operands first. */
static bool works_in_place(int32_t code) {
    /* clang-format off */
    static const uint8_t codes[] = {
        TFL_ABS, TFL_ADD, TFL_CEIL, TFL_COS, TFL_DIV, TFL_ELU, TFL_EXP, TFL_FLOOR, TFL_HARD_SWISH, TFL_IF,
        TFL_LEAKY_RELU, TFL_LOG, TFL_LOGISTIC, TFL_MAXIMUM, TFL_MINIMUM, TFL_MUL, TFL_NEG, TFL_PRELU,
        TFL_QUANTIZE, TFL_RELU, TFL_RELU6, TFL_RELU_N1_TO_1, TFL_ROUND, TFL_RSQRT, TFL_SIN, TFL_SQRT,
        TFL_SQUARE, TFL_SQUARED_DIFFERENCE, TFL_SUB, TFL_TANH, TFL_WHILE};
    /* clang-format on */
    for (size_t i = 0; i < IRP_COUNT(codes); i++)
        if (codes[i] == code) return true;
    return false;
}

static void note_uses(const plan_check *p, irp_span tensors, uint32_t time) {
    for (uint32_t i = 0; i < irp_index_count(tensors); i++) {
        if (irp_index_at(tensors, i) == IRP_NONE) continue;
        irp_tenant *held = &p->arena.tenants[*holder_of(p, irp_index_at(tensors, i))];
        if (time > held->last_use) held->last_use = time;
    }
}

static void find_last_uses(const plan_check *p) {
    irp_fb_table table = subgraph_at(p, p->subgraph);
    for (uint32_t t = 0; t < irp_fb_count(table, TFL_GRAPH_TENSORS); t++) {
        p->arena.tenants[t].last_use = is_variable(table, t) ? IRP_FOR_GOOD : 0;
        *holder_of(p, t) = t;
    }
    for (uint32_t i = 0; i < irp_fb_count(table, TFL_GRAPH_OPERATORS); i++) {
        irp_fb_table op = irp_fb_item(table, TFL_GRAPH_OPERATORS, i);
        irp_span inputs = tfl_ints(op, TFL_OP_INPUTS), outputs = tfl_ints(op, TFL_OP_OUTPUTS);
        uint32_t x = irp_index_at(inputs, 0), y = irp_index_at(outputs, 0);
        if (tfl_only_reshapes(irp_tflite_code_of(p->import, op)) && !is_variable(table, y) &&
            has_same_bytes(range_of(p, x), range_of(p, y)))
            *holder_of(p, y) = *holder_of(p, x);
        note_uses(p, inputs, i + 1);
        note_uses(p, outputs, i + 1);
    }
    note_uses(p, tfl_ints(table, TFL_GRAPH_OUTPUTS), IRP_FOR_GOOD);
}

/* A tensor that is last used at `time` may give its bytes to the one that is written, if `writer` can take
 * them. */
static irp_status check_apart(plan_check *p, uint32_t subgraph, uint32_t tensor, uint32_t time,
                              int32_t writer) {
    irp_byte_range written = place_of(p, subgraph, tensor);
    IRP_TRY(irp_spend_work(&p->import->base, 1));
    if (written.begin == written.end) return IRP_OK;
    for (uint32_t other; (other = irp_find_tenant(&p->arena, written, time)) != IRP_NONE;
         irp_evict(&p->arena)) {
        irp_byte_range held = range_of(p, other);
        bool can_take = writer == TFL_CUSTOM || (works_in_place(writer) && has_same_bytes(written, held));
        IRP_REQUIRE(p->import->base.ck, can_take && p->arena.tenants[other].last_use == time, MEMORY_PLAN,
                    "the memory plan puts tensor %" PRIu32 " of subgraph %" PRIu32 " at bytes %" PRIu64
                    " to %" PRIu64 ", while tensor %" PRIu32 " is in use at %" PRIu64 " to %" PRIu64,
                    tensor, subgraph, written.begin, written.end, other, held.begin, held.end);
    }
    return IRP_OK;
}

static irp_status add_live(plan_check *p, uint32_t tensor, uint32_t time, int32_t writer) {
    irp_byte_range place = range_of(p, tensor);
    if (place.begin == place.end || *holder_of(p, tensor) != tensor) return IRP_OK;
    IRP_TRY(check_apart(p, p->subgraph, tensor, time, writer));
    irp_occupy(&p->arena, tensor);
    return IRP_OK;
}

static void add_callees(plan_check *p, irp_fb_table op) {
    int32_t callee;
    for (uint32_t i = 0;
         irp_tflite_callee_at(op, i, &callee) && irp_spend_work(&p->import->base, 1) == IRP_OK; i++) {
        planned_subgraph *subgraph = &IRP_ITEMS(p->subgraphs, planned_subgraph)[callee];
        if (subgraph->seen_at != p->call_count)
            irp_builder_append(p->import->base.builder, &p->callees, IRP_BYTES_OF(callee));
        subgraph->seen_at = p->call_count;
    }
}

/* The call's arguments have been copied by then, so the callee may take their bytes in any way. */
static irp_status check_written_by_callee(plan_check *p, uint32_t subgraph, irp_span tensors, uint32_t time) {
    for (uint32_t i = 0; i < irp_index_count(tensors); i++)
        IRP_TRY(check_apart(p, subgraph, irp_index_at(tensors, i), time, TFL_CUSTOM));
    return IRP_OK;
}

/* Nothing that the operator calls, however deep, may write a tensor that must outlast it. */
static irp_status check_callees(plan_check *p, irp_fb_table op, uint32_t time) {
    p->call_count++;
    p->callees.len = 0;
    add_callees(p, op);
    for (size_t c = 0; c < IRP_ITEM_COUNT(p->callees, uint32_t); c++) {
        uint32_t subgraph = IRP_ITEMS(p->callees, uint32_t)[c];
        irp_fb_table table = subgraph_at(p, subgraph);
        IRP_TRY(check_written_by_callee(p, subgraph, tfl_ints(table, TFL_GRAPH_INPUTS), time));
        for (uint32_t i = 0; i < irp_fb_count(table, TFL_GRAPH_OPERATORS); i++) {
            IRP_TRY(irp_spend_work(&p->import->base, 1));
            irp_fb_table inner = irp_fb_item(table, TFL_GRAPH_OPERATORS, i);
            IRP_TRY(check_written_by_callee(p, subgraph, tfl_ints(inner, TFL_OP_OUTPUTS), time));
            add_callees(p, inner);
        }
    }
    return IRP_OK;
}

static irp_status check_operator(plan_check *p, uint32_t subgraph, uint32_t index) {
    irp_fb_table table = subgraph_at(p, subgraph), op = irp_fb_item(table, TFL_GRAPH_OPERATORS, index);
    irp_span outputs = tfl_ints(op, TFL_OP_OUTPUTS);
    p->import->base.ck->place.node = index;
    IRP_TRY(check_callees(p, op, index + 1));
    int32_t code = irp_tflite_code_of(p->import, op);
    for (uint32_t r = 0; r < irp_index_count(outputs); r++)
        if (!is_variable(table, irp_index_at(outputs, r)))
            IRP_TRY(add_live(p, irp_index_at(outputs, r), index + 1, code));
    return IRP_OK;
}

static irp_status check_subgraph(plan_check *p, uint32_t subgraph) {
    irp_fb_table table = subgraph_at(p, subgraph);
    irp_span inputs = tfl_ints(table, TFL_GRAPH_INPUTS);
    uint32_t tensors = irp_fb_count(table, TFL_GRAPH_TENSORS),
             operators = irp_fb_count(table, TFL_GRAPH_OPERATORS);
    irp_checker_clear_place(p->import->base.ck);
    p->import->base.ck->place.graph = subgraph;
    p->import->base.ck->place.graph_name = tfl_string(table, TFL_GRAPH_NAME);
    irp_builder *builder = p->import->base.builder;
    p->subgraph = subgraph;
    p->tenants.len = p->holders.len = 0;
    p->arena =
        (irp_occupancy){irp_builder_extend(builder, &p->tenants, (uint64_t)tensors * sizeof(irp_tenant)),
                        range_of, p, IRP_NONE};
    if (!p->arena.tenants || !irp_builder_extend(builder, &p->holders, 4 * (uint64_t)tensors))
        return IRP_NO_MEMORY;
    find_last_uses(p);
    for (uint32_t t = 0; t < tensors; t++)
        if (is_variable(table, t)) IRP_TRY(add_live(p, t, 0, TFL_ABSENT));
    for (uint32_t i = 0; i < irp_index_count(inputs); i++)
        if (!is_variable(table, irp_index_at(inputs, i)))
            IRP_TRY(add_live(p, irp_index_at(inputs, i), 0, TFL_ABSENT));
    for (uint32_t i = 0; i < operators && !irp_has_failed(&p->import->base); i++)
        IRP_TRY(check_operator(p, subgraph, i));
    return IRP_OK;
}

static irp_status check_offsets(plan_check *p) {
    irp_checker *ck = p->import->base.ck;
    uint64_t tensors = 0;
    for (uint32_t i = 0; i < p->import->subgraph_count; i++) {
        planned_subgraph subgraph = {(uint32_t)tensors};
        irp_builder_append(p->import->base.builder, &p->subgraphs, IRP_BYTES_OF(subgraph));
        tensors += irp_fb_count(subgraph_at(p, i), TFL_GRAPH_TENSORS);
    }
    IRP_REQUIRE(ck, p->plan.len / 4 >= PLAN_OFFSETS + tensors, MEMORY_PLAN,
                "the memory plan has %zu bytes; one for %" PRIu64 " tensors takes %" PRIu64, p->plan.len,
                tensors, 4 * (PLAN_OFFSETS + tensors));
    IRP_REQUIRE(ck, irp_index_at(p->plan, PLAN_COUNT) == tensors, MEMORY_PLAN,
                "the memory plan counts %" PRId32 " tensors, and the model has %" PRIu64,
                irp_fb_i32_at(p->plan, PLAN_COUNT), tensors);
    for (uint64_t i = 0; i < tensors; i++) {
        int32_t offset = irp_fb_i32_at(p->plan, PLAN_OFFSETS + i);
        IRP_REQUIRE(ck, offset >= PLAN_ONLINE, MEMORY_PLAN,
                    "offset %" PRIu64 " of the memory plan is %" PRId32, i, offset);
    }
    return IRP_OK;
}

/* Runtimes take the last plan. Lifetimes can be found only in a model without errors. */
void irp_tflite_check_plan(tfl_import *import) {
    irp_fb_table entry = {0};
    for (uint32_t i = 0; i < irp_fb_count(import->model, TFL_MODEL_METADATA); i++) {
        irp_fb_table next = irp_fb_item(import->model, TFL_MODEL_METADATA, i);
        if (irp_span_is(tfl_string(next, TFL_METADATA_NAME), "OfflineMemoryAllocation")) entry = next;
    }
    irp_blob blob;
    plan_check p = {import};
    if (!irp_fb_is_present(entry) || import->base.ck->count[IRP_ERROR] ||
        irp_tflite_find_buffer(import, tfl_u32(entry, TFL_METADATA_BUFFER), &blob) != IRP_OK ||
        irp_fetch_blob(&import->base, blob, &p.plan) != IRP_OK)
        return;
    bool is_complete = check_offsets(&p) == IRP_OK;
    for (uint32_t i = 0; is_complete && i < import->subgraph_count && !irp_has_failed(&import->base); i++)
        check_subgraph(&p, i);
    irp_vector *lists[] = {&p.subgraphs, &p.tenants, &p.holders, &p.callees};
    for (size_t i = 0; i < IRP_COUNT(lists); i++) irp_import_free(&import->base, lists[i]);
}
