/* Operators that change a shape and keep the elements in order. */
#include "validator/operator.h"

enum { RESHAPE_ALLOW_ZERO };

/* Reads the target into *y. *inferred is the place of its -1, if it has one. */
static irp_status read_target(irp_call *call, irp_type *y, int *inferred) {
    const irp_type *x = &call->in[0].type;
    bool allow_zero = irp_int(call, RESHAPE_ALLOW_ZERO), has_zero = false;
    *inferred = IRP_UNKNOWN;
    for (int i = 0; i < y->rank; i++) {
        int64_t size;
        if (!irp_operand_int(&call->in[1], (uint64_t)i, &size)) {
            y->dim[i] = size;
            continue;
        }
        IRP_REQUIRE(call->ck, size >= -1, DIMENSION, "the target shape holds %" PRId64, size);
        IRP_REQUIRE(call->ck, size != -1 || *inferred < 0, ELEMENT_COUNT, "the target shape holds -1 twice");
        IRP_REQUIRE(call->ck, size != 0 || allow_zero || x->rank < 0 || i < x->rank, AXIS,
                    "the target shape copies dimension %d of %s", i, IRP_TYPE(call->ck, x));
        if (size == -1) *inferred = i;
        has_zero |= size == 0;
        y->dim[i] = size == 0 && !allow_zero ? irp_dim(x, i) : size;
    }
    IRP_REQUIRE(call->ck, !(allow_zero && has_zero && *inferred >= 0), ELEMENT_COUNT,
                "the target shape holds both 0 and -1");
    return IRP_OK;
}

/* Sets to 1 the dimensions that both sides have without their size being known: those of the same name, and
 * those that the target copies. Returns whether there were any. */
static bool cancel_unknowns(const irp_call *call, irp_type *x, irp_type *y) {
    bool any = false;
    for (int i = 0; i < y->rank; i++) {
        int64_t size;
        bool copied = irp_operand_int(&call->in[1], (uint64_t)i, &size) && size == 0;
        for (int j = 0; j < x->rank && y->dim[i] < 0; j++) {
            if (x->dim[j] != y->dim[i] || (y->dim[i] == IRP_UNKNOWN && !(copied && i == j))) continue;
            x->dim[j] = y->dim[i] = 1;
            any = true;
        }
    }
    return any;
}

/* The one dimension that is not fixed, if the others multiply to `count`; otherwise IRP_UNKNOWN. */
static int64_t sole_unknown(irp_type x, int64_t count) {
    for (int i = 0; i < x.rank; i++) {
        int64_t dim = x.dim[i];
        if (dim >= 0) continue;
        x.dim[i] = 1;
        return irp_element_count(&x) == count ? dim : IRP_UNKNOWN;
    }
    return IRP_UNKNOWN;
}

static irp_status balance(irp_call *call, irp_type *y, int inferred) {
    const irp_type *x = &call->in[0].type;
    irp_type from = *x, to = *y;
    if (inferred >= 0) to.dim[inferred] = 1;
    bool cancelled = cancel_unknowns(call, &from, &to);
    int64_t have = irp_element_count(&from), want = irp_element_count(&to);
    if (inferred >= 0)
        IRP_REQUIRE(call->ck, want != 0, ELEMENT_COUNT,
                    "the -1 of the target shape stands beside a dimension of 0");
    if (have < 0 || want < 0) {
        if (inferred >= 0 && want > 0) y->dim[inferred] = sole_unknown(from, want);
        return IRP_OK;
    }
    IRP_REQUIRE(call->ck, inferred >= 0 ? have % want == 0 : have == want, ELEMENT_COUNT,
                "%s has %" PRId64 " elements%s, which do not make %s", IRP_TYPE(call->ck, x), have,
                cancelled ? " apart from shared dimensions" : "", IRP_TYPE(call->ck, y));
    if (inferred >= 0) y->dim[inferred] = have / want;
    return IRP_OK;
}

static irp_status rule_reshape(irp_call *call) {
    int64_t rank = irp_dim(&call->in[1].type, 0);
    IRP_TRY(irp_check_rank(call, rank));
    irp_type y = irp_open_type(call->in[0].type.element, rank < 0 ? IRP_UNKNOWN : (int)rank);
    int inferred;
    IRP_TRY(read_target(call, &y, &inferred));
    if (irp_size_fits(&y)) IRP_TRY(balance(call, &y, inferred));
    return irp_yield(call, 0, &y);
}

const irp_op_info irp_op_RESHAPE = {
    "Reshape",
    rule_reshape,
    {{"data", IRP_STORABLE}, {"shape", IRP_T(I64), IRP_IN_VALUE, 0, IRP_RANK(1)}},
    1,
    1,
    {IRP_FLAG("allowzero", 0)}};
