/* Densify: a sparse constant, as its values and where they go. */
#include "validator/operator.h"

enum { DENSIFY_SHAPE };

/* An index is a place in the flat tensor, or one coordinate for each axis. */
static irp_status flat_index(irp_call *call, const irp_type *dense, uint64_t entry, int64_t *flat) {
    const irp_operand *indices = &call->in[1];
    bool by_axis = indices->type.rank == 2;
    int width = by_axis ? dense->rank : 1;
    *flat = 0;
    for (int axis = 0; axis < width; axis++) {
        int64_t extent = by_axis ? dense->dim[axis] : irp_element_count(dense);
        int64_t index = irp_i64_at(indices->value, (size_t)(entry * (uint64_t)width + (uint64_t)axis));
        IRP_REQUIRE(call->ck, index >= 0 && index < extent, SPARSE,
                    "entry %" PRIu64 " has index %" PRId64 ", outside %s", entry, index,
                    IRP_TYPE(call->ck, dense));
        *flat = *flat * extent + index;
    }
    return IRP_OK;
}

static irp_status check_indices(irp_call *call, const irp_type *dense) {
    const irp_operand *indices = &call->in[1];
    int64_t count = irp_dim(&indices->type, 0), last = -1, flat;
    IRP_REQUIRE(call->ck, irp_dims_agree(count, irp_dim(&call->in[0].type, 0)), SPARSE,
                "there are %" PRId64 " indices for %" PRId64 " values", count, irp_dim(&call->in[0].type, 0));
    IRP_REQUIRE(call->ck, irp_dims_agree(irp_dim(&indices->type, 1), dense->rank), SPARSE,
                "the indices are %s, for %s", IRP_TYPE(call->ck, &indices->type), IRP_TYPE(call->ck, dense));
    for (int64_t entry = 0; indices->value.ptr && !indices->gaps && entry < count; entry++) {
        IRP_TRY(flat_index(call, dense, (uint64_t)entry, &flat));
        IRP_REQUIRE(call->ck, flat > last, SPARSE, "entry %" PRId64 " repeats an index, or is out of order",
                    entry);
        last = flat;
    }
    return IRP_OK;
}

static irp_status rule_densify(irp_call *call) {
    irp_span shape = call->attribute[DENSIFY_SHAPE];
    IRP_TRY(irp_check_rank(call, (int64_t)(shape.len / 8)));
    irp_type dense = irp_open_type(call->in[0].type.element, (int)(shape.len / 8));
    for (int i = 0; i < dense.rank; i++) dense.dim[i] = irp_i64_at(shape, (size_t)i);
    if (irp_size_fits(&dense)) IRP_TRY(check_indices(call, &dense));
    return irp_yield(call, 0, &dense);
}

const irp_op_info irp_op_DENSIFY = {"Densify",
                                    rule_densify,
                                    {{"values", IRP_STORABLE, 0, 0, IRP_RANK(1)},
                                     {"indices", IRP_T(I64), IRP_IN_VALUE, 0, IRP_RANK(1) | IRP_RANK(2)}},
                                    1,
                                    1,
                                    {IRP_REQUIRED("shape", IRP_ATTR_INTS, 0, INT64_MAX)}};
