#include "convert/import/context.h"

irp_status irp_begin_import(irp_import *import, const irp_input *input, irp_checker *ck, irp_builder *builder,
                            const irp_work_limit *limit) {
    uint64_t budget = limit->least + limit->per_file_byte * irp_min_u64(input->bytes.len, UINT32_MAX);
    *import = (irp_import){.input = input, .ck = ck, .builder = builder, .limit = limit, .budget = budget};
    irp_checker_clear_place(ck);
    return builder ? IRP_OK : IRP_OUT_OF_MEMORY(ck);
}

irp_status irp_end_import(irp_import *import, irp_status status) {
    irp_free_slots(import);
    irp_import_free(import, &import->attributes);
    irp_import_free(import, &import->attribute_values);
    irp_checker_clear_place(import->ck);
    return irp_has_failed(import) ? irp_builder_report(import->builder, import->ck) : status;
}

irp_status irp_spend_work(irp_import *import, uint64_t work) {
    if (work > import->budget) irp_builder_fail(import->builder, IRP_RULE_LIMIT, import->limit->message);
    import->budget -= irp_min_u64(work, import->budget);
    return irp_has_failed(import) ? IRP_LIMIT : IRP_OK;
}

irp_phrase irp_numbered_name(const char *before, uint32_t number, const char *after) {
    irp_phrase name;
    char *end = name.text;
    while (*before) *end++ = *before++;
    uint32_t unit = 1;
    while (number / unit >= 10) unit *= 10;
    for (; unit; unit /= 10) *end++ = (char)('0' + number / unit % 10);
    memcpy(end, after, strlen(after) + 1);
    return name;
}

irp_status irp_fetch(irp_import *import, irp_span part) {
    const char *failure = irp_fetch_part(import->input, part);
    if (!failure) return IRP_OK;
    irp_builder_fail(import->builder, IRP_RULE_READABLE, failure);
    return IRP_IO;
}

irp_blob irp_file_blob(const irp_import *import, irp_span part) {
    const irp_input *input = import->input;
    if (!input->fetch || part.len == 0) return (irp_blob){.size = part.len, .data = part.ptr};
    return (irp_blob){.size = part.len, .source = input->source, .offset = irp_offset_of(input, part)};
}

irp_status irp_fetch_blob(irp_import *import, irp_blob blob, irp_span *bytes) {
    if (blob.data || (blob.size && blob.source != import->input->source))
        return irp_load_blob(import->builder, blob, NULL, bytes);
    *bytes = irp_span_part(import->input->bytes, blob.offset, blob.size);
    return irp_fetch(import, *bytes);
}

irp_status irp_import_blob(irp_import *import, irp_blob blob, uint32_t *handle) {
    if (blob.size <= IRP_INLINE_BYTES) {
        irp_span bytes;
        IRP_TRY(irp_fetch_blob(import, blob, &bytes));
        blob.data = bytes.ptr; /* its source and offset still say where it is stored */
    }
    *handle = irp_add_blob(import->builder, blob);
    return irp_has_failed(import) ? IRP_NO_MEMORY : IRP_OK;
}

irp_status irp_import_constant(irp_import *import, irp_blob blob, irp_tensor *constant, uint32_t *tensor) {
    IRP_TRY(irp_import_blob(import, blob, &constant->buffer));
    *tensor = irp_add_tensor(import->draft, constant);
    return IRP_OK;
}
