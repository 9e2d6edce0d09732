/* Operators that call subgraphs. Each body is checked once by itself, and here against its signature. */
#include "validator/ops/control.h"

irp_status irp_get_body(irp_call *call, unsigned attribute, uint32_t inputs, uint32_t outputs,
                        irp_graph *body) {
    const char *name = call->op->attributes[attribute].name;
    IRP_REQUIRE(call->ck, irp_get_graph(call->model, irp_index_at(call->attribute[attribute], 0), body), CALL,
                "%s does not exist", name);
    uint32_t own = irp_index_count(body->inputs) - body->capture_count;
    IRP_REQUIRE(call->ck, own == inputs, BODY_FIT, "%s has %" PRIu32 " inputs, expected %" PRIu32, name, own,
                inputs);
    IRP_REQUIRE(call->ck, irp_index_count(body->outputs) == outputs, BODY_FIT,
                "%s has %" PRIu32 " outputs, expected %" PRIu32, name, irp_index_count(body->outputs),
                outputs);
    return IRP_OK;
}

irp_type irp_body_output(irp_call *call, const irp_graph *body, uint32_t slot) {
    irp_operand operand = {0};
    irp_load_operand(body, irp_index_at(body->outputs, slot), false, &operand);
    if (call->algebra) call->algebra->refine_body_output(call->algebra, body->index, slot, &operand.type);
    call->all_fixed &= irp_type_is_fixed(&operand.type);
    return operand.type;
}

static irp_type input_type(const irp_call *call, uint32_t index) {
    irp_operand operand = {0};
    call->load(call, index, false, &operand);
    return operand.type;
}

static irp_status require_flag(irp_call *call, const char *what, const irp_type *type) {
    bool single = !type->containers && (type->element == IRP_BOOL || type->element == IRP_UNTYPED);
    for (int i = 0; i < type->rank; i++) single &= irp_must_equal(call, type->dim[i], 1);
    IRP_REQUIRE(call->ck, single, BODY_FIT, "%s is %s, expected a single bool", what,
                IRP_TYPE(call->ck, type));
    return IRP_OK;
}

/* What is true of a value that may be either of two. */
static irp_type either(const irp_type *a, const irp_type *b) {
    irp_type type = *a;
    if (a->element == IRP_UNTYPED) type.element = b->element;
    if (a->element == IRP_UNTYPED && !a->containers) type.containers = b->containers;
    if (a->rank != b->rank) type.rank = IRP_UNKNOWN;
    if (a->layout != b->layout && a->layout != IRP_NC4HW4) type.layout = IRP_PLAIN;
    for (int i = 0; i < type.rank; i++)
        if (a->dim[i] != b->dim[i]) type.dim[i] = IRP_UNKNOWN;
    return type;
}

static irp_status yield_from_body(irp_call *call, uint32_t index, const irp_type *type) {
    IRP_REQUIRE(call->ck, type->layout != IRP_NC4HW4, LAYOUT, "output %" PRIu32 " of a subgraph is blocked",
                index);
    return irp_yield(call, index, type);
}

static irp_status if_body_input(irp_call *call, uint32_t index, irp_type *type) {
    *type = input_type(call, index + 1);
    return IRP_OK;
}

static irp_status infer_if(irp_call *call) {
    irp_graph then_branch, else_branch;
    IRP_TRY(require_flag(call, "cond", &call->in[0].type));
    IRP_TRY(irp_get_body(call, IRP_IF_THEN, call->input_count - 1, call->output_count, &then_branch));
    IRP_TRY(irp_get_body(call, IRP_IF_ELSE, call->input_count - 1, call->output_count, &else_branch));
    for (uint32_t i = 1; i < call->input_count; i++) {
        irp_type argument = input_type(call, i);
        IRP_TRY(irp_check_argument(call, &argument, &then_branch, i - 1));
        IRP_TRY(irp_check_argument(call, &argument, &else_branch, i - 1));
    }
    int64_t condition;
    bool decided = irp_operand_int(&call->in[0], 0, &condition);
    for (uint32_t i = 0; i < call->output_count; i++) {
        irp_type a = irp_body_output(call, &then_branch, i), b = irp_body_output(call, &else_branch, i);
        IRP_REQUIRE(call->ck,
                    irp_elements_agree(&a, &b) && (a.layout == IRP_NC4HW4) == (b.layout == IRP_NC4HW4),
                    BODY_FIT, "output %" PRIu32 " is %s in then_branch and %s in else_branch", i,
                    IRP_TYPE(call->ck, &a), IRP_TYPE(call->ck, &b));
        irp_type result = !decided ? either(&a, &b) : condition ? a : b;
        IRP_TRY(yield_from_body(call, i, &result));
    }
    return IRP_OK;
}

/* A value that may be absent can be carried as one that is there, and the other way round. */
static irp_type without_optional(irp_type type) {
    if ((type.containers & 0xFF) == IRP_OPTIONAL) type.containers >>= 8;
    return type;
}

/* After no iteration, a size that is not declared is 0. So what a proof has found in the body holds only
 * where `runs` is positive. */
static irp_type slice_type(irp_call *call, const irp_graph *body, uint32_t slot, int64_t runs) {
    irp_operand declared = {0};
    irp_load_operand(body, irp_index_at(body->outputs, slot), false, &declared);
    if (!irp_type_is_fixed(&declared.type)) {
        if (runs == IRP_UNKNOWN) irp_leave_undecided(call);
        irp_assume_at_most(call, 1, runs);
    }
    return irp_body_output(call, body, slot);
}

/* The results of all iterations, stacked along a new axis. */
static irp_status yield_stacked(irp_call *call, uint32_t index, irp_type type, int64_t axis, int64_t length) {
    IRP_REQUIRE(call->ck, !type.containers, BODY_FIT, "scan output %" PRIu32 " is %s, expected a tensor",
                index, IRP_TYPE(call->ck, &type));
    if (type.layout != IRP_NC4HW4) type.layout = IRP_PLAIN; /* a tag names four axes */
    if (type.rank >= 0) {
        int at;
        IRP_TRY(irp_check_rank(call, type.rank + 1));
        IRP_TRY(irp_resolve_axis(call, axis, type.rank + 1, &at));
        irp_insert_dim(&type, at, length);
    }
    return yield_from_body(call, index, &type);
}

/* A carried value may change its shape from one iteration to the next. */
static irp_status loop_body_input(irp_call *call, uint32_t index, irp_type *type) {
    *type = index == 0   ? irp_open_type(IRP_I64, 0)
            : index == 1 ? irp_open_type(IRP_BOOL, 0)
                         : input_type(call, index);
    type->rank = IRP_UNKNOWN;
    type->layout = IRP_PLAIN;
    return IRP_OK;
}

static irp_status check_loop_controls(irp_call *call, const irp_graph *body) {
    irp_operand counter, flag;
    irp_load_operand(body, irp_index_at(body->inputs, 0), false, &counter);
    irp_load_operand(body, irp_index_at(body->inputs, 1), false, &flag);
    irp_type single = irp_open_type(IRP_I64, counter.type.rank), next = irp_body_output(call, body, 0);
    for (int i = 0; i < single.rank; i++) single.dim[i] = 1;
    IRP_TRY(irp_require_single(call, 0));
    IRP_TRY(require_flag(call, "cond", &call->in[1].type));
    IRP_TRY(irp_check_argument(call, &single, body, 0));
    IRP_TRY(require_flag(call, "the body's condition input", &flag.type));
    return require_flag(call, "the body's condition output", &next);
}

/* Result `index` starts as input `slot` of the node and of the body, and comes back as `output`. */
static irp_status check_carried(irp_call *call, const irp_graph *body, uint32_t index, uint32_t slot,
                                uint32_t output) {
    irp_type first = input_type(call, slot), next = irp_body_output(call, body, output);
    IRP_TRY(irp_check_argument(call, &first, body, slot));
    irp_type bare_first = without_optional(first), bare_next = without_optional(next);
    IRP_REQUIRE(call->ck, irp_elements_agree(&bare_first, &bare_next), BODY_FIT,
                "carried value %" PRIu32 " starts as %s, and the body makes it %s", index,
                IRP_TYPE(call->ck, &first), IRP_TYPE(call->ck, &next));
    irp_type last = either(&next, &first), again = next;
    if (first.element != IRP_UNTYPED || first.containers) again.containers = first.containers;
    IRP_TRY(irp_check_argument(call, &again, body, slot));
    return yield_from_body(call, index, &last);
}

/* Positive if the body runs at all. Only a proof asks, so the row does not ask for the condition's value. */
static int64_t loop_starts(irp_call *call) {
    if (!call->algebra) return IRP_UNKNOWN;
    int64_t trips = call->in[0].present ? irp_operand_dim(call, &call->in[0], 0) : 1;
    int64_t starts = 1;
    irp_operand condition = {0};
    if (call->in[1].present) call->load(call, 1, true, &condition);
    if (condition.present && !irp_operand_int(&condition, 0, &starts)) return IRP_UNKNOWN;
    return starts ? trips : 0;
}

static irp_status infer_loop(irp_call *call) {
    uint32_t carried = call->input_count > 2 ? call->input_count - 2 : 0;
    IRP_REQUIRE(call->ck, call->output_count >= carried, BODY_FIT,
                "it has %" PRIu32 " outputs for %" PRIu32 " carried values", call->output_count, carried);
    irp_graph body;
    IRP_TRY(irp_get_body(call, IRP_LOOP_BODY, carried + 2, call->output_count + 1, &body));
    IRP_TRY(check_loop_controls(call, &body));
    for (uint32_t i = 0; i < carried; i++) IRP_TRY(check_carried(call, &body, i, i + 2, i + 1));
    /* Without a condition, only the trip count ends the loop. */
    int64_t trips = IRP_UNKNOWN;
    if (!call->in[1].present && irp_operand_int(&call->in[0], 0, &trips))
        trips = trips < 0 ? 0 : trips;
    else
        trips = irp_dim_greatest(call, trips, 0);
    for (uint32_t i = carried; i < call->output_count; i++)
        IRP_TRY(yield_stacked(call, i, slice_type(call, &body, i + 1, loop_starts(call)), 0, trips));
    return IRP_OK;
}

static irp_status while_body_input(irp_call *call, uint32_t index, irp_type *type) {
    *type = input_type(call, index);
    type->rank = IRP_UNKNOWN;
    type->layout = IRP_PLAIN;
    return IRP_OK;
}

static irp_status infer_while(irp_call *call) {
    uint32_t carried = call->input_count;
    IRP_REQUIRE(call->ck, call->output_count == carried, BODY_FIT,
                "it has %" PRIu32 " outputs for %" PRIu32 " carried values", call->output_count, carried);
    irp_graph condition, body;
    IRP_TRY(irp_get_body(call, IRP_WHILE_CONDITION, carried, 1, &condition));
    IRP_TRY(irp_get_body(call, IRP_WHILE_BODY, carried, carried, &body));
    irp_type flag = irp_body_output(call, &condition, 0);
    IRP_TRY(require_flag(call, "the condition's output", &flag));
    for (uint32_t i = 0; i < carried; i++) {
        irp_type first = input_type(call, i), next = irp_body_output(call, &body, i);
        IRP_TRY(check_carried(call, &body, i, i, i));
        IRP_TRY(irp_check_argument(call, &first, &condition, i));
        IRP_TRY(irp_check_argument(call, &next, &condition, i));
    }
    return IRP_OK;
}

static irp_status infer_call_once(irp_call *call) {
    irp_graph body;
    return irp_get_body(call, IRP_ONCE_BODY, 0, 0, &body);
}

static irp_status count_states(irp_call *call, uint32_t *states) {
    int64_t scanned = irp_int(call, IRP_SCAN_INPUT_COUNT);
    IRP_REQUIRE(call->ck, scanned >= 0 && scanned <= call->input_count, ATTRIBUTE_VALUE,
                "num_scan_inputs is %" PRId64 ", and there are %" PRIu32 " inputs", scanned,
                call->input_count);
    *states = call->input_count - (uint32_t)scanned;
    return IRP_OK;
}

/* What the body sees of input `index`, and the length that is scanned. */
static irp_status scan_slice(irp_call *call, uint32_t index, irp_type *type, int64_t *length) {
    uint32_t states = 0;
    int axis;
    IRP_TRY(count_states(call, &states));
    *type = input_type(call, index);
    type->layout = IRP_PLAIN;
    *length = IRP_UNKNOWN;
    if (index < states || type->rank < 0) return IRP_OK;
    IRP_TRY(irp_resolve_axis(call, irp_i64_at(call->attribute[IRP_SCAN_INPUT_AXES], index - states),
                             type->rank, &axis));
    *length = irp_remove_dim(type, axis);
    return IRP_OK;
}

static irp_status scan_body_input(irp_call *call, uint32_t index, irp_type *type) {
    int64_t length;
    return scan_slice(call, index, type, &length);
}

static irp_status check_state(irp_call *call, const irp_graph *body, uint32_t index) {
    irp_type state = input_type(call, index), next = irp_body_output(call, body, index);
    IRP_REQUIRE(call->ck,
                irp_elements_agree(&state, &next) && irp_must_match(call, &state, &next) &&
                    next.layout != IRP_NC4HW4,
                BODY_FIT, "state %" PRIu32 " starts as %s, and the body makes it %s", index,
                IRP_TYPE(call->ck, &state), IRP_TYPE(call->ck, &next));
    irp_merge_types(&state, &next);
    return irp_yield(call, index, &state);
}

static irp_status infer_scan(irp_call *call) {
    uint32_t states = 0;
    IRP_TRY(count_states(call, &states));
    IRP_REQUIRE(call->ck, call->output_count >= states, BODY_FIT,
                "it has %" PRIu32 " outputs for %" PRIu32 " states", call->output_count, states);
    for (unsigned a = IRP_SCAN_INPUT_AXES; a <= IRP_SCAN_OUTPUT_DIRECTIONS; a++)
        IRP_TRY(irp_require_length(
            call, a, (a < IRP_SCAN_OUTPUT_AXES ? call->input_count : call->output_count) - states));
    irp_graph body;
    IRP_TRY(irp_get_body(call, IRP_SCAN_BODY, call->input_count, call->output_count, &body));
    int64_t steps = IRP_UNKNOWN, length;
    for (uint32_t i = 0; i < call->input_count; i++) {
        irp_type slice;
        IRP_TRY(scan_slice(call, i, &slice, &length));
        IRP_REQUIRE(call->ck, irp_must_equal(call, steps, length), SHAPES_AGREE,
                    "scan inputs have lengths %" PRId64 " and %" PRId64, steps, length);
        steps = irp_merge_dims(steps, length);
        IRP_TRY(irp_check_argument(call, &slice, &body, i));
    }
    for (uint32_t i = 0; i < states; i++) IRP_TRY(check_state(call, &body, i));
    for (uint32_t i = states; i < call->output_count; i++)
        IRP_TRY(yield_stacked(call, i, slice_type(call, &body, i, steps),
                              irp_i64_at(call->attribute[IRP_SCAN_OUTPUT_AXES], i - states), steps));
    return IRP_OK;
}

/* clang-format off */
#define GRAPH(name) IRP_REQUIRED(name, IRP_ATTR_GRAPH, 0, 0)

IRP_OP(IF, infer_if, .traits = IRP_OP_OPEN_SIZES | IRP_OP_CALLS, .body_input = if_body_input,
    IRP_INPUTS({"cond", IRP_T(BOOL), .flags = IRP_IN_VALUE},
               {"arguments", IRP_ANY_VALUE, .flags = IRP_IN_OPTIONAL | IRP_IN_VARIADIC}),
    IRP_OUTPUTS(1, IRP_MAX_OPERANDS), IRP_ATTRIBUTES(GRAPH("then_branch"), GRAPH("else_branch")));
IRP_OP(LOOP, infer_loop, .traits = IRP_OP_OPEN_SIZES | IRP_OP_CALLS, .body_input = loop_body_input,
    IRP_INPUTS({"M", IRP_T(I64), .flags = IRP_IN_OPTIONAL | IRP_IN_VALUE},
               {"cond", IRP_T(BOOL), .flags = IRP_IN_OPTIONAL},
               {"v_initial", IRP_ANY_VALUE, .flags = IRP_IN_OPTIONAL | IRP_IN_VARIADIC}),
    IRP_OUTPUTS(0, IRP_MAX_OPERANDS), IRP_ATTRIBUTES(GRAPH("body")));
IRP_OP(WHILE, infer_while, .traits = IRP_OP_OPEN_SIZES | IRP_OP_CALLS, .body_input = while_body_input,
    IRP_INPUTS({"v_initial", IRP_ANY_VALUE, .flags = IRP_IN_OPTIONAL | IRP_IN_VARIADIC}),
    IRP_OUTPUTS(0, IRP_MAX_OPERANDS), IRP_ATTRIBUTES(GRAPH("condition"), GRAPH("body")));
IRP_OP(CALL_ONCE, infer_call_once, .traits = IRP_OP_OPEN_SIZES | IRP_OP_CALLS,
    IRP_OUTPUTS(0, 0), IRP_ATTRIBUTES(GRAPH("body")));
IRP_OP(SCAN, infer_scan, .traits = IRP_OP_OPEN_SIZES | IRP_OP_CALLS, .body_input = scan_body_input,
    IRP_INPUTS({"inputs", IRP_STORABLE, .flags = IRP_IN_VARIADIC}), IRP_OUTPUTS(0, IRP_MAX_OPERANDS),
    IRP_ATTRIBUTES(GRAPH("body"), IRP_REQUIRED("num_scan_inputs", IRP_ATTR_INT, 1, IRP_MAX_OPERANDS),
                   IRP_INTS("scan_input_axes", INT64_MIN, INT64_MAX), IRP_INTS("scan_input_directions", 0, 1),
                   IRP_INTS("scan_output_axes", INT64_MIN, INT64_MAX),
                   IRP_INTS("scan_output_directions", 0, 1)));
/* clang-format on */
