#include "tests/support/fixture.h"

size_t fixture_section_entry(irp_span file, irp_table table) {
    uint32_t count = irp_span_u32(file, IRP_HEADER_SECTION_COUNT);
    irp_span entry;
    for (size_t at = IRP_HEADER_BYTES; count-- && irp_span_slice(file, at, IRP_SECTION_BYTES, &entry);
         at += IRP_SECTION_BYTES)
        if (irp_span_u32(entry, IRP_SECTION_KIND) == (uint32_t)table + 1) return at;
    return 0;
}

irp_span fixture_table(irp_span file, irp_table table) {
    size_t entry = fixture_section_entry(file, table);
    if (!entry) return IRP_EMPTY;
    return irp_span_part(file, irp_span_u64(file, entry + IRP_SECTION_OFFSET),
                         irp_span_u64(file, entry + IRP_SECTION_LENGTH));
}

/* Goes by the buffers' sizes alone, so each byte of the weights is hashed at most once. */
static void reseal_pieces(uint8_t *bytes, irp_span file, irp_span weights) {
    irp_span buffers = fixture_table(file, IRP_TABLE_BUFFERS), pieces = fixture_table(file, IRP_TABLE_PIECES);
    irp_span record, buffer, piece, checksum;
    while (irp_span_take(&buffers, irp_record_bytes(IRP_TABLE_BUFFERS), &record)) {
        uint64_t size = irp_span_u64(record, IRP_BUFFER_SIZE);
        if (size <= IRP_INLINE_BYTES) continue;
        if (!irp_add_u64(size, irp_padding(size, IRP_WEIGHTS_ALIGN), &size) ||
            !irp_span_take(&weights, size, &buffer))
            return;
        while (buffer.len && irp_span_take(&buffer, irp_min_u64(buffer.len, IRP_PIECE_BYTES), &piece) &&
               irp_span_take(&pieces, 8, &checksum))
            irp_store(bytes + (checksum.ptr - file.ptr), irp_checksum(piece), 8);
    }
}

void fixture_reseal(uint8_t *bytes, size_t size) {
    if (size < IRP_HEADER_BYTES) return;
    irp_span file = {bytes, size};
    uint64_t head_size = irp_span_u64(file, IRP_HEADER_HEAD_SIZE);
    if (head_size >= IRP_HEADER_BYTES && head_size <= size) {
        reseal_pieces(bytes, file, irp_span_part(file, head_size, size - head_size));
        irp_store(bytes + IRP_HEADER_TABLES_CHECKSUM,
                  irp_checksum(irp_span_part(file, IRP_HEADER_BYTES, head_size - IRP_HEADER_BYTES)), 8);
    }
    irp_store(bytes + IRP_HEADER_CHECKSUM, irp_checksum(irp_span_part(file, 0, IRP_HEADER_CHECKSUM)), 8);
}
