/* Cells: their conversions and arithmetic, their encoding in buffers, and their places in a shape. */
#include <math.h>

#include "executor/machine.h"

irp_cell irp_cell_from_bits(unsigned element, uint64_t bits) {
    if (irp_element_in(element, IRP_REALS)) return (irp_cell){.real = irp_float_from_bits(element, bits)};
    if (element == IRP_BOOL) return (irp_cell){.natural = bits != 0};
    uint64_t sign = irp_element_in(element, IRP_SIGNED | IRP_SMALL_SIGNED)
                        ? (uint64_t)1 << (irp_element_bits(element) - 1)
                        : 0;
    return (irp_cell){.natural = (bits ^ sign) - sign};
}

uint64_t irp_cell_to_bits(unsigned element, irp_cell cell) {
    if (irp_element_in(element, IRP_REALS)) return irp_float_to_bits(element, cell.real, false);
    if (element == IRP_BOOL) return cell.natural != 0;
    return cell.natural & UINT64_MAX >> (64 - irp_element_bits(element));
}

irp_cell irp_narrow(unsigned element, irp_cell cell) {
    if (element == IRP_F32) return (irp_cell){.real = (float)cell.real};
    return element == IRP_STRING ? cell : irp_cell_from_bits(element, irp_cell_to_bits(element, cell));
}

double irp_cell_to_real(unsigned element, irp_cell cell) {
    if (irp_element_in(element, IRP_REALS)) return cell.real;
    return element == IRP_U64 ? (double)cell.natural : (double)cell.integer;
}

irp_cell irp_cell_from_real(unsigned element, double real) {
    if (irp_element_in(element, IRP_REALS)) return (irp_cell){.real = real};
    if (element == IRP_BOOL) return (irp_cell){.natural = real != 0};
    if (element == IRP_U64 && real >= 0x1p63)
        return (irp_cell){.natural = real < 0x1p64 ? (uint64_t)real : UINT64_MAX};
    int64_t least, greatest;
    irp_integer_range(element, &least, &greatest);
    if (real <= (double)least) return (irp_cell){.integer = least};
    if (real >= (double)greatest) return (irp_cell){.integer = greatest};
    return (irp_cell){.integer = isnan(real) ? 0 : (int64_t)real};
}

double irp_real_at(const irp_value *value, int64_t index) {
    return irp_cell_to_real(value->type.element, value->cell[index]);
}

irp_cell irp_add_cells(const irp_value *like, irp_cell a, irp_cell b) {
    if (irp_is_real(like)) return (irp_cell){.real = a.real + b.real};
    return (irp_cell){.natural = a.natural + b.natural};
}

irp_cell irp_multiply_cells(const irp_value *like, irp_cell a, irp_cell b) {
    if (irp_is_real(like)) return (irp_cell){.real = a.real * b.real};
    return (irp_cell){.natural = a.natural * b.natural};
}

bool irp_is_less(const irp_value *like, irp_cell a, irp_cell b) {
    if (irp_is_real(like)) return a.real < b.real;
    return irp_is_signed(like) ? a.integer < b.integer : a.natural < b.natural;
}

double irp_clamp(double x, double low, double high) {
    if (x < low) x = low;
    return x > high ? high : x;
}

void irp_copy_cells(irp_cell *to, const irp_cell *from, int64_t count) {
    if (count) memcpy(to, from, (size_t)count * sizeof *to); /* an absent operand has no cells */
}

irp_span irp_cell_text(const irp_machine *machine, irp_cell cell) {
    if (cell.natural == 0) return IRP_EMPTY;
    irp_span ends = irp_vector_span(&machine->text_ends);
    uint64_t begin = cell.natural > 1 ? irp_span_u64(ends, (cell.natural - 2) * 8) : 0;
    return irp_span_part(irp_vector_span(&machine->text), begin,
                         irp_span_u64(ends, (cell.natural - 1) * 8) - begin);
}

static irp_status end_string(irp_machine *machine, irp_cell *cell) {
    if (!irp_vector_put(&machine->allocator, &machine->text_ends, machine->text.len, 8))
        return irp_no_room(machine);
    cell->natural = machine->text_ends.len / 8;
    return IRP_OK;
}

irp_status irp_new_string(irp_machine *machine, irp_span start, irp_span end, irp_cell *cell) {
    IRP_TRY(irp_spend(machine, 1 + (uint64_t)start.len + end.len));
    IRP_TRY(irp_append(machine, &machine->text, start));
    IRP_TRY(irp_append(machine, &machine->text, end));
    return end_string(machine, cell);
}

/* The ends of a long list are outside the tables, so the validator has not seen them. */
static irp_status decode_strings(irp_machine *machine, irp_span bytes, irp_value *value) {
    irp_span text = bytes, ends = IRP_EMPTY, string;
    bool whole = irp_span_take(&text, (uint64_t)value->count * 8, &ends);
    uint64_t begin = 0;
    for (int64_t i = 0; whole && i < value->count; i++) {
        uint64_t end = irp_span_u64(ends, (uint64_t)i * 8);
        IRP_REQUIRE(&machine->ck, end >= begin && irp_span_slice(text, begin, end - begin, &string),
                    STRING_TABLE, "string %" PRId64 " ends at %" PRIu64 ", expected %" PRIu64 " to %zu", i,
                    end, begin, text.len);
        IRP_TRY(irp_append(machine, &machine->text, string));
        IRP_TRY(end_string(machine, &value->cell[i]));
        begin = end;
    }
    IRP_REQUIRE(&machine->ck, whole && begin == text.len, STRING_TABLE,
                "the strings do not fill their %zu bytes", bytes.len);
    return IRP_OK;
}

irp_status irp_decode(irp_machine *machine, irp_span bytes, irp_value *value) {
    unsigned element = value->type.element, bits = irp_element_bits(element);
    if (element == IRP_STRING) return decode_strings(machine, bytes, value);
    for (uint64_t i = 0; i < (uint64_t)value->count; i++) {
        uint64_t stored =
            bits < 8 ? irp_get_packed(bytes, i, bits) : irp_span_uint(bytes, i * bits / 8, bits / 8);
        value->cell[i] = irp_cell_from_bits(element, stored);
    }
    return IRP_OK;
}

uint64_t irp_encoded_size(const irp_machine *machine, const irp_value *value) {
    uint64_t size = value->type.containers ? 0 : irp_byte_size(&value->type);
    for (int64_t i = 0; value->type.element == IRP_STRING && i < value->count; i++)
        if (!irp_add_u64(size, irp_cell_text(machine, value->cell[i]).len, &size)) return UINT64_MAX;
    return size;
}

static void encode_strings(const irp_machine *machine, const irp_value *value, uint8_t *out) {
    uint8_t *text = out + value->count * 8;
    size_t end = 0;
    for (int64_t i = 0; i < value->count; i++) {
        irp_span string = irp_cell_text(machine, value->cell[i]);
        memcpy(text + end, string.ptr, string.len);
        end += string.len;
        irp_store(out + i * 8, end, 8);
    }
}

void irp_encode(const irp_machine *machine, const irp_value *value, uint8_t *out) {
    unsigned element = value->type.element, bits = irp_element_bits(element);
    if (element == IRP_STRING) encode_strings(machine, value, out);
    for (uint64_t i = 0; bits && i < (uint64_t)value->count; i++) {
        uint64_t stored = irp_cell_to_bits(element, value->cell[i]);
        if (bits < 8)
            irp_put_packed(out, i, bits, stored);
        else
            irp_store(out + i * bits / 8, stored, bits / 8);
    }
}

irp_status irp_encode_in_scratch(irp_machine *machine, const irp_value *value, irp_span *bytes) {
    uint64_t size = irp_encoded_size(machine, value);
    uint8_t *out = NULL;
    IRP_TRY(IRP_BORROW(machine, size, &out));
    irp_encode(machine, value, out);
    *bytes = (irp_span){out, (size_t)size};
    return IRP_OK;
}

double irp_truncate_sum(double sum) {
    return trunc(sum + copysign(1e-6, sum));
}

int irp_axis_attribute(const irp_call *call, unsigned attribute, int rank) {
    int64_t axis = irp_int(call, attribute);
    return (int)(axis < 0 ? axis + rank : axis);
}

void irp_coordinates(const irp_type *type, int64_t flat, int64_t coordinate[IRP_MAX_RANK]) {
    for (int axis = type->rank - 1; axis >= 0; axis--) {
        coordinate[axis] = flat % type->dim[axis];
        flat /= type->dim[axis];
    }
}

int64_t irp_flat_index(const irp_type *type, const int64_t coordinate[IRP_MAX_RANK]) {
    int64_t flat = 0;
    for (int axis = 0; axis < type->rank; axis++) flat = flat * type->dim[axis] + coordinate[axis];
    return flat;
}

int64_t irp_broadcast_index(const irp_type *from, const irp_type *to, int64_t flat) {
    int64_t index = 0, stride = 1;
    for (int back = 1; back <= from->rank; back++) {
        int64_t extent = to->dim[to->rank - back], own = from->dim[from->rank - back];
        if (own != 1) index += flat % extent * stride;
        flat /= extent;
        stride *= own;
    }
    return index;
}
