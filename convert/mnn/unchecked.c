/* Operators that are declined, and parts of the file that cannot be checked at all. */
#include "convert/mnn/importer.h"

typedef struct {
    mnn_import *checker; /* NULL if external weights are only to be found */
    irp_status status;
    bool has_external_weights, has_unread_field;
} scan_result;

static void note_external(irp_span external, const irp_fb_type *type, scan_result *found) {
    static const char *const readers[] = {"Blob", "Convolution2D", "Scale", "LayerNorm"};
    if (external.len < 16) return; /* MNN passes over an offset alone */
    bool is_read = false;
    for (size_t i = 0; i < IRP_COUNT(readers); i++) is_read |= strcmp(type->name, readers[i]) == 0;
    found->has_external_weights = true;
    found->has_unread_field |= !is_read;
    if (found->checker && found->status == IRP_OK)
        found->status = irp_mnn_check_external(found->checker, external);
}

/* The verifier has limited depth and work. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void scan_table(irp_fb_table table, const irp_fb_type *type, scan_result *found) {
    if (!type || !irp_fb_is_present(table)) return;
    found->has_unread_field |= irp_fb_has_later_field(table, type);
    for (unsigned f = 0; f < type->count; f++) {
        const irp_fb_field *field = &type->fields[f];
        if (!irp_fb_has(table, f)) continue;
        if (field->kind == IRP_FB_VECTOR && strcmp(field->name, "external") == 0)
            note_external(irp_fb_vector(table, f, 8), type, found);
        if (field->kind == IRP_FB_TABLE) scan_table(irp_fb_child(table, f), field->table, found);
        if (field->kind == IRP_FB_UNION)
            scan_table(irp_fb_child(table, f), irp_fb_member(field->members, mnn_byte(table, f - 1, 0)),
                       found);
        for (uint32_t i = 0; field->kind == IRP_FB_TABLES && i < irp_fb_count(table, f); i++)
            scan_table(irp_fb_item(table, f, i), field->table, found);
    }
}

irp_status irp_mnn_scan_operator(mnn_import *import, irp_fb_table op, bool *has_later_field) {
    enum { EXTERNAL_PATH = 7 };
    bool has_path = irp_fb_has(op, EXTERNAL_PATH);
    scan_result found = {has_path ? NULL : import};
    scan_table(op, irp_mnn_schema.root->fields[MNN_NET_OPS].table, &found);
    *has_later_field = found.has_unread_field;
    IRP_REQUIRE(import->base.ck, !has_path || !found.has_external_weights, FEATURE_KNOWN,
                "its weights are at externalPath, which MNN looks for from the folder that it runs in");
    return found.status;
}

/* Whether the Op that an unchecked node keeps has weights in the side file. */
static bool needs_side_file(const mnn_op *op, irp_fb_table kept) {
    const irp_fb_type *net = irp_mnn_schema.root;
    scan_result found = {0};
    if (kept.offset == op->table.offset) scan_table(kept, net->fields[MNN_NET_OPS].table, &found);
    return found.has_external_weights;
}

/* Parameters nest without bound, so the node keeps them as they are: the file, and their place in it. */
irp_status irp_mnn_add_unchecked(mnn_op *op, irp_span name, irp_fb_table kept) {
    mnn_import *import = op->import;
    irp_type file = {IRP_U8, .rank = 1, .dim = {(int64_t)import->base.input->bytes.len}};
    if (import->file_buffer == IRP_NONE)
        IRP_TRY(irp_import_blob(&import->base, irp_file_blob(&import->base, import->base.input->bytes),
                                &import->file_buffer));
    if (import->file_tensor == IRP_NONE)
        import->file_tensor = irp_add_tensor(
            op->c.draft, &(irp_tensor){IRP_EMPTY, IRP_ROLE_CONSTANT, import->file_buffer, .type = file});
    irp_begin_unchecked(&import->base, "mnn", IRP_EMPTY, name, 0);
    irp_add_number_attribute(&import->base, "file", IRP_ATTR_TENSOR, import->file_tensor);
    irp_add_number_attribute(&import->base, "table_offset", IRP_ATTR_INT, kept.offset);
    if (needs_side_file(op, kept))
        irp_add_own_attribute(&import->base, irp_str(IRP_LOST_ATTRIBUTE), IRP_ATTR_STRING,
                              irp_str("its weights in the side file"));
    irp_emission node = {.name = op->out == op->c.named ? op->c.name : IRP_EMPTY,
                         .origin = op->c.origin,
                         .inputs = {op->in, op->in_count},
                         .results = op->out,
                         .result_count = op->out_count};
    irp_emit_unchecked(&import->base, op->c.draft, &node);
    return IRP_OK;
}

void irp_mnn_add_unchecked_part(mnn_import *import, const char *name, irp_fb_table kept) {
    mnn_op part = {{import->base.draft, import->base.ck, {irp_str(name), IRP_NONE}}, import};
    irp_mnn_add_unchecked(&part, irp_str(name), kept);
}
