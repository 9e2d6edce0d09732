/* Operators that work element by element. */
#include "validator/operator.h"

static irp_status rule_unary(irp_call *call) {
    return irp_yield(call, 0, &call->in[0].type);
}

static irp_status rule_binary(irp_call *call) {
    irp_type result = call->in[0].type;
    IRP_TRY(irp_broadcast(call, &result, &call->in[1].type));
    return irp_yield(call, 0, &result);
}

const irp_op_info irp_op_RELU = {"Relu", rule_unary, {{"X", IRP_FLOATS | IRP_SIGNED}}, 1, 1};
const irp_op_info irp_op_ADD = {
    "Add", rule_binary, {{"A", IRP_NUMBERS, 0, 'T'}, {"B", IRP_NUMBERS, 0, 'T'}}, 1, 1};
