#include "convert/json/write_data.h"

#include "validator/validate.h"

enum { MAX_LISTED = 256 };

static uint64_t element_at(irp_span bytes, unsigned width, uint64_t index) {
    if (width >= 8) return irp_span_uint(bytes, index * (width / 8), width / 8);
    return (uint64_t)irp_span_u8(bytes, index * width / 8) >> index * width % 8 & ((1U << width) - 1);
}

/* Whether a list of the elements would say all that the bytes do. */
static bool is_listable(const irp_type *type, irp_span bytes) {
    uint64_t count = (uint64_t)irp_element_count(type);
    unsigned width = irp_element_bits(type->element);
    if (!bytes.ptr || count > MAX_LISTED || !irp_element_in(type->element, IRP_LISTABLE) ||
        type->layout == IRP_NC4HW4)
        return false;
    for (uint64_t i = 0; type->element == IRP_BOOL && i < count; i++)
        if (element_at(bytes, width, i) > 1) return false;
    for (uint64_t spare = count; spare * width % 8; spare++)
        if (element_at(bytes, width, spare)) return false;
    return true;
}

static irp_span string_at(irp_span bytes, uint64_t count, uint64_t index) {
    uint64_t begin = index ? irp_span_u64(bytes, (index - 1) * 8) : 0;
    return irp_span_part(bytes, count * 8 + begin, irp_span_u64(bytes, index * 8) - begin);
}

static void write_list(irp_printer *p, const irp_type *type, irp_span bytes) {
    irp_print(p, "[");
    for (uint64_t i = 0, count = (uint64_t)irp_element_count(type); i < count; i++) {
        if (i) irp_print(p, ", ");
        if (type->element == IRP_STRING)
            irp_print_text(p, string_at(bytes, count, i));
        else
            irp_print_number(p, type->element, element_at(bytes, irp_element_bits(type->element), i));
    }
    irp_print(p, "]");
}

/* The file may have changed since it was verified, and JSON has no checksum that would show it later. */
static bool matches_checksum(const irp_model *model, uint32_t buffer, uint64_t offset, uint8_t *bytes) {
    if (model->private_.blobs) return true; /* a built model has none */
    uint32_t first = irp_field(model->private_.table, IRP_TABLE_BUFFERS, buffer, IRP_BUFFER_FIRST_PIECE);
    irp_piece piece = irp_get_piece(model, first + (uint32_t)(offset / IRP_PIECE_BYTES));
    memset(bytes + (piece.size - piece.padding), 0, piece.padding);
    return irp_piece_is_sound(&piece, (irp_span){bytes, piece.size});
}

static irp_status read_piece(irp_checker *ck, const irp_model *model, uint32_t buffer, uint64_t offset,
                             uint8_t *out, size_t size) {
    irp_blob blob = irp_get_blob(model, buffer);
    const char *unread = irp_read_blob(&blob, offset, out, size);
    IRP_REQUIRE(ck, !unread, READABLE, "cannot read the weights: %s", unread);
    IRP_REQUIRE(ck, matches_checksum(model, buffer, offset, out), WEIGHTS_CHECKSUM,
                "the %zu bytes at %" PRIu64 " in the tensor do not match their checksum", size, offset);
    return IRP_OK;
}

static void stream_weights(irp_printer *p, const irp_model *model, uint32_t buffer, uint8_t *piece) {
    uint64_t total = irp_buffer_size(model, buffer);
    for (uint64_t offset = 0; offset < total && irp_printing(p); offset += IRP_PIECE_BYTES) {
        size_t size = (size_t)irp_min_u64(IRP_PIECE_BYTES, total - offset);
        if (p->sink) p->status = read_piece(p->ck, model, buffer, offset, piece, size);
        irp_print_hex_lines(p, (irp_span){piece, size}, offset, total);
    }
}

void irp_form_write_data(irp_printer *p, const irp_model *model, const irp_tensor *tensor, uint8_t *piece) {
    bool is_empty = irp_buffer_size(model, tensor->buffer) == 0;
    irp_span small = is_empty ? IRP_EMPTY : irp_inline_buffer(model, tensor->buffer);
    bool as_list = is_listable(&tensor->type, small);
    irp_print(p, as_list ? ", \"data\": " : ", \"hex\": ");
    if (as_list)
        write_list(p, &tensor->type, small);
    else if (small.ptr)
        irp_print_hex(p, small);
    else
        stream_weights(p, model, tensor->buffer, piece);
}
