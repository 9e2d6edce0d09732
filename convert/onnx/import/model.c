/* The ModelProto: versions, and the order of the importer's passes. */
#include "convert/onnx/import/runtime.h"

static irp_status check_model(irp_checker *ck, const irp_pb_slot *model) {
    int64_t version = (int64_t)model[MODEL_IR_VERSION].value;
    IRP_REQUIRE(ck, version <= ONNX_NEWEST_IR, VERSION,
                "IR version is %" PRId64 "; this release reads %d to %d", version, ONNX_OLDEST_IR,
                ONNX_NEWEST_IR);
    IRP_REQUIRE(ck, model[MODEL_GRAPH].count, ENTRY, "the model has no graph; the file may be cut off");
    IRP_REQUIRE(ck, version > 0, OPSET, "the model states no IR version");
    IRP_REQUIRE(ck, version >= ONNX_OLDEST_IR, VERSION,
                "IR version %" PRId64 " is older than operator sets; this release reads %d to %d", version,
                ONNX_OLDEST_IR, ONNX_NEWEST_IR);
    IRP_REQUIRE(ck, model[MODEL_OPSETS].count, OPSET,
                "the model has no opset_import; that usually comes last, so the file may be cut off");
    return IRP_OK;
}

static irp_status import_model(onnx_import *import, const irp_pb_slot *model, onnx_opsets *opsets) {
    irp_onnx_check_runtime_ir(import);
    IRP_TRY(check_model(import->base.ck, model));
    IRP_TRY(irp_onnx_read_opsets(import, model[MODEL_OPSETS], opsets));
    irp_onnx_check_runtime_opsets(import, model[MODEL_OPSETS]);
    IRP_TRY(irp_onnx_load_functions(import, model[MODEL_FUNCTIONS], model[MODEL_GRAPH].bytes));
    irp_checker_clear_place(import->base.ck);
    if (model[MODEL_TRAINING].count)
        IRP_NOTE(import->base.ck, OP_KNOWN,
                 "the model has training_info, which can be neither checked nor carried");
    irp_onnx_add_metadata(import, model);
    irp_onnx_import_main(import, opsets, model[MODEL_GRAPH].bytes);
    irp_onnx_check_uncalled(import);
    irp_onnx_add_notes(import, model);
    return IRP_OK;
}

irp_status irp_onnx_begin_import(onnx_import *import, const irp_input *input, irp_checker *ck,
                                 irp_builder *builder) {
    /* What calls will add is measured beforehand, but not how the attributes that they pass on multiply. */
    static const irp_work_limit limit = {
        .least = IRP_MAX_INLINED_BYTES,
        .message = "the attributes passed to functions make them expand too far, or nest too deeply"};
    *import = (onnx_import){0};
    IRP_TRY(irp_begin_import(&import->base, input, ck, builder, &limit));
    import->allocator = import->notes.allocator = import->records.allocator = &builder->allocator;
    return IRP_OK;
}

irp_status irp_onnx_import_model(onnx_import *import) {
    IRP_PB_DECODE(model, import->base.input->bytes, MODEL_FUNCTIONS);
    import->ir_version = model[MODEL_IR_VERSION].value;
    onnx_opsets opsets = {0};
    irp_status status = irp_end_import(&import->base, import_model(import, model, &opsets));
    irp_onnx_report_newer_opsets(import);
    irp_name_map_free(import->allocator, &opsets.others);
    irp_name_map_free(import->allocator, &import->keys);
    irp_pb_writer_free(&import->notes);
    irp_pb_writer_free(&import->records);
    irp_onnx_free_functions(import);
    return status;
}

irp_status irp_import_onnx(const irp_input *input, irp_checker *ck, irp_builder *builder) {
    irp_checker_clear_place(ck);
    onnx_field_counts counts;
    IRP_TRY(irp_onnx_check_framing(input, ck, &counts));
    onnx_import import;
    IRP_TRY(irp_onnx_begin_import(&import, input, ck, builder));
    /* An unknown field may speak of nodes or values that a conversion renames, moves or folds. */
    for (uint64_t i = 0; i < counts.unknown_fields; i++)
        irp_note_loss(builder, "a field of onnx.proto that this release does not know", IRP_EMPTY);
    onnx_loops loops = {builder};
    import.loops = &loops;
    import.takes_notes = import.takes_records = !(ck->options.flags & IRP_VERDICT_ONLY);
    import.withholds_new_rules = ck->options.flags & IRP_WITHOUT_NEW_RULES;
    irp_status status = irp_onnx_import_model(&import);
    irp_name_map_free(import.allocator, &loops.varying);
    return status;
}
