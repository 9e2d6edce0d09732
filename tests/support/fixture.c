#include "tests/support/fixture.h"

#include <stdio.h>
#include <stdlib.h>

#include "irpack/build.h"

void fixture_need(bool condition, const char *otherwise) {
    if (condition) return;
    (void)fprintf(stderr, "fixture: %s\n", otherwise);
    abort();
}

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

static fixture zeroed(uint64_t size) {
    fixture file = {calloc(size ? (size_t)size : 1, 1), (size_t)size};
    fixture_need(file.bytes, "out of memory");
    return file;
}

fixture fixture_copy(irp_span bytes) {
    fixture file = zeroed(bytes.len);
    if (bytes.len) memcpy(file.bytes, bytes.ptr, bytes.len);
    return file;
}

/* New memory is not zero, so that a byte which the library leaves unset shows in its output. */
static void *resize(void *context, void *block, size_t old_size, size_t new_size) {
    fixture_heap *heap = context;
    if (heap && new_size && ++heap->requests == heap->refuse) return NULL;
    if (heap) heap->live_bytes += new_size - old_size;
    if (new_size == 0) {
        free(block);
        return NULL;
    }
    uint8_t *bytes = realloc(block, new_size);
    fixture_need(bytes, "out of memory");
    if (new_size > old_size) memset(bytes + old_size, 0xA5, new_size - old_size);
    return bytes;
}

irp_allocator fixture_allocator(fixture_heap *heap) {
    return (irp_allocator){resize, heap};
}

static bool write_at(void *context, uint64_t offset, const void *data, size_t size) {
    fixture *file = context;
    if (offset > file->size || size > file->size - offset) return false;
    memcpy(file->bytes + offset, data, size);
    return true;
}

fixture fixture_write(const irp_model *model) {
    fixture file = zeroed(irp_written_size(model));
    memset(file.bytes, 0x5A, file.size);
    irp_allocator allocator = fixture_allocator(NULL);
    fixture_need(irp_write(model, &(irp_sink){write_at, &file}, &allocator, NULL) == IRP_OK,
                 "irp_write failed");
    return file;
}

static uint64_t patch_base(irp_span file, fixture_patch patch) {
    if (patch.part == PATCH_FILE) return 0;
    if (patch.part == PATCH_WEIGHTS) return irp_span_u64(file, IRP_HEADER_HEAD_SIZE);
    size_t entry = fixture_section_entry(file, patch.table);
    fixture_need(entry, "the patched table is not in the file");
    if (patch.part == PATCH_ENTRY) return entry;
    return irp_span_u64(file, entry + IRP_SECTION_OFFSET) +
           (uint64_t)patch.record * irp_record_bytes(patch.table);
}

void fixture_apply(fixture *file, fixture_patch patch) {
    if (patch.part == PATCH_NONE) return;
    if (patch.part == PATCH_RESIZE) {
        fixture resized = zeroed(patch.value + (patch.relative ? file->size : 0));
        memcpy(resized.bytes, file->bytes, (size_t)irp_min_u64(file->size, resized.size));
        free(file->bytes);
        *file = resized;
        return;
    }
    uint64_t at = patch_base(fixture_span(file), patch) + patch.offset;
    irp_span field = IRP_EMPTY;
    fixture_need(irp_span_slice(fixture_span(file), at, patch.width, &field),
                 "the patch is outside the file");
    uint64_t old = irp_span_uint(field, 0, patch.width);
    irp_store(file->bytes + at, patch.value + (patch.relative ? old : 0), patch.width);
}
