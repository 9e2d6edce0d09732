/* A node's operands as its rule sees them. A rule passes over a value that it is not shown, so a node is
 * undecided unless each value that it reads is shown, or is data that only the run can check. */
#include "validator/infer/sizes/prover.h"

static irp_shown_value *room_for(irp_proof *p, uint32_t index) {
    return &p->shown[irp_min_u64(index, IRP_MAX_ROW_INPUTS)];
}

static void show_numbers(irp_shown_value *room, unsigned element, int64_t count, irp_operand *operand) {
    if (!irp_encode_numbers(room->number, count, element, &room->encoded)) return;
    operand->value = (irp_span){room->encoded.bytes, room->encoded.size};
    operand->gaps = room->encoded.gaps;
}

/* Returns whether the rule now sees every element, as a number or as an expression. */
static bool show_value(irp_proof *p, uint32_t index, irp_operand *operand) {
    const irp_walked_graph *g = p->node.graph;
    uint32_t tensor = irp_input_of_node(p, index);
    irp_resolve_outer(&g, &tensor);
    if (!g->tensors[tensor].is_set) {
        irp_operand stored;
        irp_load_operand(&g->graph, tensor, true, &stored);
        operand->value = stored.value;
        return stored.value.ptr != NULL;
    }
    irp_shown_value *room = room_for(p, index);
    int64_t count = irp_read_numbers(p, g, tensor, room->number), value;
    if (count < 0) return false;
    show_numbers(room, operand->type.element, count, operand);
    for (int64_t i = 0; operand->gaps && i < count; i++)
        if (!irp_operand_int(operand, (uint64_t)i, &value) && value == IRP_UNKNOWN) return false;
    return operand->value.ptr && !(operand->gaps && operand->type.element == IRP_BOOL);
}

/* Only a tensor that is not empty has extremes. If that cannot be assumed, the rule does without them. */
static bool find_operand_extremes(const irp_call *call, uint32_t index, const irp_type *type, int64_t width,
                                  irp_extremes *extremes) {
    irp_proof *p = call->context;
    if (p->lacks_premise) return false;
    bool is_found = true;
    for (int64_t i = 0; is_found && i < width; i++)
        is_found = irp_find_extremes(p, p->node.graph, irp_input_of_node(p, index),
                                     width > 1 ? i : IRP_UNKNOWN, &extremes[i]);
    int64_t count = is_found ? irp_dim_count(call, type) : IRP_UNKNOWN;
    irp_assume_at_most(call, 1, count);
    is_found = count != IRP_UNKNOWN && !p->lacks_premise;
    p->lacks_premise = false;
    return is_found;
}

/* In place of the value: the least for each place of a tuple, and then the greatest. */
static bool show_extremes(const irp_call *call, uint32_t index, irp_operand *operand) {
    irp_proof *p = call->context;
    const irp_type *type = &operand->type;
    int64_t width = irp_row_input(call->op, index)->flags & IRP_IN_TUPLES ? irp_dim(type, type->rank - 1) : 1;
    irp_extremes extremes[IRP_MAX_FOLDED / 2];
    if (width < 0 || 2 * width > IRP_MAX_FOLDED || !irp_element_in(type->element, IRP_INDICES) ||
        !find_operand_extremes(call, index, type, width, extremes))
        return false;
    if (width != 1 || !extremes[0].are_reached) p->demands_are = IRP_LIKELY;
    irp_shown_value *room = room_for(p, index);
    for (int64_t i = 0; i < width; i++) {
        room->number[i] = irp_number_of_expr(p, irp_current(&p->sizes, extremes[i].least));
        room->number[width + i] = irp_number_of_expr(p, irp_current(&p->sizes, extremes[i].greatest));
    }
    operand->value = (irp_span){NULL, 0};
    show_numbers(room, type->element, 2 * width, operand);
    int64_t value;
    for (int64_t i = 0; i < 2 * width; i++)
        if (!irp_operand_int(operand, (uint64_t)i, &value) && value == IRP_UNKNOWN) return false;
    return true;
}

/* A bounded operand's elements are each held to a range. Loading has done that for constants, unless the
 * range rests on an open dimension, as that of indices into input 0 does. */
static bool covers_bounded(const irp_call *call, uint32_t index, irp_operand *operand) {
    irp_proof *p = call->context;
    const irp_input_spec *spec = irp_row_input(call->op, index);
    irp_value_source source = irp_source_of(p->node.graph, irp_input_of_node(p, index));
    if (source == IRP_FROM_DATA || !irp_element_in(operand->type.element, spec->bounded)) return true;
    bool is_place = spec->flags & IRP_IN_INDICES ||
                    (spec->flags & IRP_IN_VALUE && irp_element_in(operand->type.element, IRP_INDICES));
    if (source == IRP_FROM_CONSTANTS) {
        irp_operand declared;
        irp_load_operand(&p->node.graph->graph, irp_input_of_node(p, 0), false, &declared);
        if (!is_place || (spec->flags & IRP_IN_INDICES && irp_shape_is_fixed(&declared.type))) return true;
    }
    return is_place && show_extremes(call, index, operand);
}

/* A rule that needs the shapes in a container asks for them (sequences.c). */
static bool is_whole_type(const irp_type *type) {
    if (type->containers) return type->element != IRP_UNTYPED;
    for (int i = 0; i < type->rank; i++)
        if (type->dim[i] == IRP_UNKNOWN) return false;
    return type->rank >= 0 && type->element != IRP_UNTYPED;
}

void irp_load_open_input(const irp_call *call, uint32_t index, bool with_value, irp_operand *operand) {
    irp_proof *p = call->context;
    irp_load_found(p, p->node.graph, irp_input_of_node(p, index), operand);
    if (!operand->present) return;
    if (!is_whole_type(&operand->type)) p->algebra.is_undecided = p->waits_for_data = true;
    if (!with_value) return;
    bool is_shown = !operand->quantized && show_value(p, index, operand) &&
                    (call->op->traits & IRP_OP_OPEN_SIZES || !operand->gaps);
    if (is_shown || p->is_folding || call->op->traits & IRP_OP_CALLS ||
        irp_element_count(&operand->type) == 0)
        return;
    if (irp_row_input(call->op, index)->bounded && covers_bounded(call, index, operand)) return;
    bool is_data = irp_source_of(p->node.graph, irp_input_of_node(p, index)) == IRP_FROM_DATA;
    if (is_data && irp_row_input(call->op, index)->flags & IRP_IN_ENCODED) return;
    p->algebra.is_undecided = true;
    p->waits_for_data |= is_data;
}

const irp_number *irp_open_input_numbers(const irp_call *call, uint32_t index) {
    irp_proof *p = call->context;
    irp_number *numbers = room_for(p, index)->number;
    return irp_read_numbers(p, p->node.graph, irp_input_of_node(p, index), numbers) >= 0 ? numbers : NULL;
}
