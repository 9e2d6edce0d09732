/* The inputs of a comparison: making one up, and giving it to a twin that stores it in another form. */
#include "executor/compare.h"

enum { STRING_LENGTH = 2, LETTERS = 26 };

/* SplitMix64. */
static uint64_t next_random(uint64_t *state) {
    uint64_t z = *state += 0x9E3779B97F4A7C15U;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    z = (z ^ z >> 27) * 0x94D049BB133111EBU;
    return z ^ z >> 31;
}

static irp_status seed_strings(irp_machine *machine, uint64_t seed, irp_value *value) {
    uint64_t count = (uint64_t)value->count, size = count * (8 + STRING_LENGTH);
    size_t mark = machine->scratch.len;
    void *block = NULL;
    IRP_TRY(irp_borrow(machine, size, &block));
    uint8_t *bytes = block;
    for (uint64_t i = 0; i < count; i++) irp_store(bytes + i * 8, (i + 1) * STRING_LENGTH, 8);
    for (uint64_t i = count * 8; i < size; i++) bytes[i] = (uint8_t)('a' + next_random(&seed) % LETTERS);
    irp_status status = irp_decode(machine, (irp_span){bytes, (size_t)size}, value);
    irp_drop_scratch(machine, mark);
    return status;
}

static irp_cell seeded_cell(unsigned element, bool quantized, uint64_t bits) {
    double unit = (double)(bits >> 11) * 0x1p-53;
    if (element == IRP_F8E8M0) return (irp_cell){.real = 1 - unit}; /* it has no sign and no zero */
    if (irp_element_in(element, IRP_REALS)) return (irp_cell){.real = 2 * unit - 1};
    bool whole_range = element != IRP_BOOL && (quantized || irp_element_bits(element) <= 8);
    return (irp_cell){.natural = whole_range ? bits : bits & 1};
}

irp_status irp_seed_value(irp_machine *machine, const irp_type *type, bool quantized, uint64_t seed,
                          irp_value **value) {
    IRP_TRY(irp_new_value(machine, type, value));
    if (type->element == IRP_STRING) return seed_strings(machine, seed, *value);
    for (int64_t i = 0; i < (*value)->count; i++)
        (*value)->cell[i] =
            irp_narrow(type->element, seeded_cell(type->element, quantized, next_random(&seed)));
    return IRP_OK;
}

/* Reals are rounded to the new type, but an integer must hold the value exactly. */
static irp_status change_element(irp_machine *machine, unsigned element, irp_value **value) {
    irp_value *from = *value, *to = NULL;
    irp_type type = from->type;
    type.element = (uint8_t)element;
    IRP_TRY(irp_new_value(machine, &type, &to));
    bool exact = true;
    for (int64_t i = 0; i < from->count; i++) {
        double real = irp_cell_to_real(from->type.element, from->cell[i]);
        to->cell[i] = irp_narrow(element, irp_cell_from_real(element, real));
        exact &= irp_is_real(to) || irp_cell_to_real(element, to->cell[i]) == real;
    }
    irp_release(machine, value);
    *value = to;
    IRP_REQUIRE(&machine->ck, exact, COMPARABLE,
                "this input is %s, which cannot hold the other model's values", irp_element_name(element));
    return IRP_OK;
}

irp_status irp_translate_input(irp_machine *machine, const irp_tensor *from, const irp_tensor *to,
                               irp_value **value) {
    irp_checker *ck = &machine->ck;
    const irp_quantization *old = &from->quantization, *new = &to->quantization;
    irp_type given = (*value)->type;
    IRP_TRY(irp_set_blocking(machine, false, value));
    unsigned element = to->type.element == IRP_UNTYPED ? given.element : to->type.element;
    /* The scales of blocks are constants, which each model applies to the same integers. */
    bool by_blocks = old->scheme == IRP_PER_BLOCK || new->scheme == IRP_PER_BLOCK;
    IRP_REQUIRE(ck, !by_blocks || (old->scheme == new->scheme &&element == given.element), COMPARABLE,
                "this input is quantized by blocks in one model, and not in the same way in the other");
    if (old->scheme != IRP_UNQUANTIZED && !by_blocks)
        IRP_TRY(irp_dequantize(machine, old, NULL, NULL, value));
    IRP_TRY(irp_align_port(machine, from->type.layout, &to->type, value));
    IRP_REQUIRE(ck,
                irp_shapes_agree(&to->type, &(*value)->type) &&
                    (element == IRP_STRING) == (given.element == IRP_STRING),
                COMPARABLE, "this input is %s, but %s in the other model", IRP_TYPE(ck, &to->type),
                IRP_TYPE(ck, &given));
    if (new->scheme == IRP_UNQUANTIZED || by_blocks)
        return element == (*value)->type.element ? irp_round_to_single(machine, value)
                                                 : change_element(machine, element, value);
    if (!irp_is_real(*value)) IRP_TRY(change_element(machine, IRP_F64, value));
    return irp_quantize(machine, new, element, value);
}
