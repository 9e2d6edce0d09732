/* Matrix products. */
#include "validator/operator.h"

/* [..., M, K] x [..., K, N] -> [..., M, N]. A vector is a matrix whose extra dimension the result lacks. */
static irp_status multiply(irp_call *call, const irp_type *a, const irp_type *b, irp_type *y) {
    int64_t left = irp_dim(a, a->rank - 1), right = irp_dim(b, b->rank == 1 ? 0 : b->rank - 2);
    IRP_REQUIRE(call->ck, irp_dims_agree(left, right), SHAPES_AGREE,
                "%s and %s differ in the inner dimension: %" PRId64 " against %" PRId64,
                IRP_TYPE(call->ck, a), IRP_TYPE(call->ck, b), left, right);
    *y = *a;
    if (a->rank < 0 || b->rank < 0) {
        y->rank = IRP_UNKNOWN;
        return IRP_OK;
    }
    y->rank = (int16_t)(a->rank > 2 ? a->rank - 2 : 0);
    if (b->rank > 2) {
        irp_type batch = *b;
        batch.rank = (int16_t)(b->rank - 2);
        IRP_TRY(irp_broadcast(call, y, &batch));
    }
    if (a->rank > 1) y->dim[y->rank++] = a->dim[a->rank - 2];
    if (b->rank > 1) y->dim[y->rank++] = b->dim[b->rank - 1];
    return IRP_OK;
}

static irp_status rule_matmul(irp_call *call) {
    irp_type y;
    IRP_TRY(multiply(call, &call->in[0].type, &call->in[1].type, &y));
    return irp_yield(call, 0, &y);
}

#define FACTOR(name) \
    { name, IRP_FLOATS | IRP_WIDE_INTEGERS, 0, 'T', IRP_RANK_FROM(1) }

const irp_op_info irp_op_MAT_MUL = {"MatMul", rule_matmul, {FACTOR("A"), FACTOR("B")}, 1, 1};
