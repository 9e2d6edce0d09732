/* External data: what can be judged from the entries alone. The file system is the host's business. */
#include "convert/onnx/importer.h"

static bool is_separator(uint8_t c) {
    return c == '/' || c == '\\'; /* the same model may be loaded on Windows */
}

static bool climbs_out(irp_span path) {
    size_t depth = 0, start = 0;
    for (size_t i = 0; i <= path.len; i++) {
        if (i < path.len && !is_separator(irp_span_u8(path, i))) continue;
        irp_span part = irp_span_part(path, start, i - start);
        start = i + 1;
        if (!irp_span_is(part, ".."))
            depth += part.len && !irp_span_is(part, ".");
        else if (depth-- == 0)
            return true;
    }
    return false;
}

static irp_status check_location(irp_checker *ck, irp_span path) {
    IRP_REQUIRE(ck, path.len, EXTERNAL_DATA, "the data is external, but has no location");
    IRP_REQUIRE(ck, !memchr(path.ptr, 0, path.len), EXTERNAL_PATH, "location '%s' holds a NUL byte",
                IRP_NAME(path));
    bool has_drive = irp_span_u8(path, 1) == ':' && is_separator(irp_span_u8(path, 2));
    IRP_REQUIRE(ck, !is_separator(irp_span_u8(path, 0)) && !has_drive, EXTERNAL_PATH,
                "location '%s' is absolute, expected a path from the model's folder", IRP_NAME(path));
    IRP_REQUIRE(ck, !climbs_out(path), EXTERNAL_PATH, "location '%s' leaves the model's folder",
                IRP_NAME(path));
    return IRP_OK;
}

static irp_status read_number(irp_checker *ck, irp_span key, irp_span text, uint64_t *number) {
    bool sound = text.len > 0;
    *number = 0;
    for (size_t i = 0; sound && i < text.len; i++) {
        unsigned digit = irp_span_u8(text, i) - (unsigned)'0';
        sound = digit < 10 && irp_mul_u64(*number, 10, number) && irp_add_u64(*number, digit, number);
    }
    IRP_REQUIRE(ck, sound, EXTERNAL_DATA,
                "external %s is '%s', expected a count of bytes that fits in 64 bits", IRP_NAME(key),
                IRP_NAME(text));
    return IRP_OK;
}

irp_status irp_onnx_locate_external(onnx_import *import, irp_pb_slot entries, uint64_t size, irp_blob *blob) {
    irp_checker *ck = import->ck;
    irp_span location = IRP_EMPTY;
    uint64_t length = size, file_size = 0;
    *blob = (irp_blob){size};
    for (irp_span message; irp_pb_take(&entries, &message);) {
        IRP_PB_DECODE(entry, message, ENTRY_VALUE);
        irp_span key = entry[ENTRY_KEY].bytes, value = entry[ENTRY_VALUE].bytes;
        if (irp_span_is(key, "location")) location = value;
        if (irp_span_is(key, "offset")) IRP_TRY(read_number(ck, key, value, &blob->offset));
        if (irp_span_is(key, "length")) IRP_TRY(read_number(ck, key, value, &length));
    }
    IRP_TRY(check_location(ck, location));
    IRP_REQUIRE(ck, length == size, EXTERNAL_DATA,
                "external length is %" PRIu64 " bytes, but the type and shape need %" PRIu64, length, size);
    IRP_REQUIRE(ck, import->input->open_side_file, READABLE,
                "the data is in the side file '%s', but the model came without a folder; give it by its path",
                IRP_NAME(location));
    IRP_TRY(import->input->open_side_file(import->input, ck, location, &blob->source, &file_size));
    IRP_REQUIRE(ck, blob->offset <= file_size && size <= file_size - blob->offset, EXTERNAL_DATA,
                "side file '%s' is too short: it has %" PRIu64 " bytes, and the tensor needs %" PRIu64
                " from offset %" PRIu64,
                IRP_NAME(location), file_size, size, blob->offset);
    return IRP_OK;
}
