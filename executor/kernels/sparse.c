/* DensifyLevels. Long lists lie outside the tables, so their content is checked here. */
#include "validator/ops/sparse.h"

#include "executor/machine.h"

static irp_status encode_list(irp_step *step, const irp_value *value, irp_index_list *list) {
    list->width = irp_element_bits(value->type.element) / 8;
    return irp_encode_in_scratch(step->machine, value, &list->bytes);
}

/* `entry` has each value's ancestor on this level, in ascending order, and gets those on the level above. */
static irp_status leave_compressed_level(irp_step *step, unsigned level, irp_value *const *lists,
                                         int64_t stride, irp_cell *entry, irp_cell *place) {
    irp_index_list segments, indices;
    IRP_TRY(encode_list(step, lists[0], &segments));
    IRP_TRY(encode_list(step, lists[1], &indices));
    IRP_TRY(irp_check_level(step->ck, level, irp_i64_at(step->call->attribute[IRP_LEVELS_SIZES], level),
                            segments, indices));
    for (int64_t i = 0, parent = 0; i < step->in[0]->count; i++) {
        while (lists[0]->cell[parent + 1].integer <= entry[i].integer) parent++;
        place[i].integer += lists[1]->cell[entry[i].integer].integer * stride;
        entry[i].integer = parent;
    }
    return IRP_OK;
}

static irp_status run_densify_levels(irp_step *step) {
    const irp_span *attribute = step->call->attribute;
    const irp_value *values = step->in[0];
    irp_value *y = step->out[0], *const *lists = step->in + step->call->input_count;
    unsigned levels = (unsigned)(attribute[IRP_LEVELS_AXES].len / 8);
    irp_cell *entry = NULL;
    IRP_TRY(irp_charge(step, (uint64_t)values->count, levels));
    IRP_TRY(irp_scratch(step, (uint64_t)values->count, 2, &entry));
    irp_cell *place = entry + values->count;
    int64_t strides[IRP_MAX_RANK];
    for (int axis = 0; axis < y->type.rank; axis++)
        strides[axis] = irp_extent(&y->type, axis + 1, y->type.rank);
    for (int64_t i = 0; i < values->count; i++) entry[i].integer = i;
    while (levels-- > 0) {
        int64_t size = irp_i64_at(attribute[IRP_LEVELS_SIZES], levels),
                *stride = &strides[irp_i64_at(attribute[IRP_LEVELS_AXES], levels)];
        if (irp_i64_at(attribute[IRP_LEVELS_COMPRESSED], levels)) {
            lists -= 2;
            IRP_TRY(leave_compressed_level(step, levels, lists, *stride, entry, place));
        } else {
            for (int64_t i = 0; i < values->count; i++) {
                place[i].integer += entry[i].integer % size * *stride;
                entry[i].integer /= size;
            }
        }
        *stride *= size;
    }
    for (int64_t i = 0; i < values->count; i++) y->cell[place[i].integer] = values->cell[i];
    return IRP_OK;
}

const irp_kernel irp_sparse_kernels[] = {{IRP_OP_DENSIFY_LEVELS, run_densify_levels, .checks_inputs = true},
                                         {0}};
