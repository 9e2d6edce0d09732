#include "format/records.h"

const char *irp_table_name(irp_table table) {
#define TABLE_NAME(name, bytes) #name,
    static const char *const names[] = {IRP_TABLES(TABLE_NAME)};
    return names[table];
}

bool irp_place_buffer(irp_placement *placement, uint64_t size, uint64_t *offset) {
    bool is_inline = size <= IRP_INLINE_BYTES;
    uint64_t *end = is_inline ? &placement->data_size : &placement->weights_size;
    uint64_t padded;
    *offset = *end;
    if (!irp_add_u64(size, irp_padding(size, is_inline ? IRP_SECTION_ALIGN : IRP_WEIGHTS_ALIGN), &padded) ||
        !irp_add_u64(*end, padded, end) || *end > INT64_MAX)
        return false;
    if (!is_inline) placement->piece_count += irp_ceil_div(padded, IRP_PIECE_BYTES);
    return true;
}

irp_status irp_check_record_count(irp_checker *ck, irp_table table, uint64_t length) {
    uint64_t count = length / irp_record_bytes(table);
    IRP_REQUIRE(ck, count <= IRP_MAX_RECORDS, LIMIT, "%s has %" PRIu64 " records; the limit is %u",
                irp_table_name(table), count, IRP_MAX_RECORDS);
    return IRP_OK;
}
