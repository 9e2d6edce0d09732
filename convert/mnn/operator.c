/* An Op table: its wiring, and the choice of its translator. */
#include "convert/mnn/importer.h"

enum {
    OPTIONAL = 1, /* MNN does without the parameters */
    BLOCKED = 2,  /* the translator takes blocked inputs */
    WIDENS = 4,   /* inputs of one kind and two widths are computed in the wider */
    SPLITS = 8    /* it may have several outputs */
};
enum { MANY = IRP_MAX_OPERANDS };

typedef struct {
    const char *name;
    mnn_translator *translate;
    const char *parameters; /* the table that it reads, or NULL */
    irp_arity inputs;
    unsigned flags;
    irp_op op; /* for a translator that several rows share */
} row;

/* clang-format off */
static const row rows[] = {
    {"Input", irp_mnn_input, .parameters = "Input", .inputs = {0, 0}},
    {"Const", irp_mnn_const, .parameters = "Blob", .inputs = {0, 0}},
    {"TrainableParam", irp_mnn_const, .parameters = "Blob", .inputs = {0, 0}},
    {"Convolution", irp_mnn_convolution, .parameters = "Convolution2D", .inputs = {1, 3}, .flags = BLOCKED,
        .op = IRP_OP_CONV},
    {"ConvolutionDepthwise", irp_mnn_depthwise, .parameters = "Convolution2D", .inputs = {1, 3},
        .flags = BLOCKED, .op = IRP_OP_CONV},
    {"Deconvolution", irp_mnn_convolution, .parameters = "Convolution2D", .inputs = {1, 3}, .flags = BLOCKED,
        .op = IRP_OP_CONV_TRANSPOSE},
    {"DeconvolutionDepthwise", irp_mnn_depthwise, .parameters = "Convolution2D", .inputs = {1, 3},
        .flags = BLOCKED, .op = IRP_OP_CONV_TRANSPOSE},
    {"ConvInt8", irp_mnn_conv_int8, .parameters = "Convolution2D", .inputs = {1, 1}, .flags = BLOCKED},
    {"DepthwiseConvInt8", irp_mnn_depthwise_int8, .parameters = "Convolution2D", .inputs = {1, 1},
        .flags = BLOCKED},
    {"FloatToInt8", irp_mnn_float_to_int8, .parameters = "QuantizedFloatParam", .inputs = {1, 1},
        .flags = BLOCKED},
    {"Int8ToFloat", irp_mnn_int8_to_float, .parameters = "QuantizedFloatParam", .inputs = {1, 1},
        .flags = BLOCKED},
    {"EltwiseInt8", irp_mnn_eltwise_int8, .parameters = "EltwiseInt8", .inputs = {2, 2}, .flags = BLOCKED},
    {"ConvertTensor", irp_mnn_convert_tensor, .parameters = "TensorConvertInfo", .inputs = {1, 1},
        .flags = BLOCKED},
    {"Pooling", irp_mnn_pool, .parameters = "Pool", .inputs = {1, 1}, .flags = BLOCKED | SPLITS},
    {"Interp", irp_mnn_interp, .parameters = "Interp", .inputs = {1, 2}},
    {"BinaryOp", irp_mnn_binary_op, .parameters = "BinaryOp", .inputs = {2, 2}, .flags = BLOCKED | WIDENS},
    {"UnaryOp", irp_mnn_unary_op, .parameters = "UnaryOp", .inputs = {1, 1}, .flags = BLOCKED},
    {"Eltwise", irp_mnn_eltwise, .parameters = "Eltwise", .inputs = {2, MANY}, .flags = BLOCKED | WIDENS},
    {"ReLU", irp_mnn_relu, .parameters = "Relu", .inputs = {1, 1}, .flags = BLOCKED | OPTIONAL},
    {"ReLU6", irp_mnn_relu6, .parameters = "Relu6", .inputs = {1, 1}, .flags = BLOCKED | OPTIONAL},
    {"PReLU", irp_mnn_prelu, .parameters = "PRelu", .inputs = {1, 1}, .flags = BLOCKED},
    {"Sigmoid", irp_mnn_direct, .inputs = {1, 1}, .flags = BLOCKED, .op = IRP_OP_SIGMOID},
    {"TanH", irp_mnn_direct, .inputs = {1, 1}, .flags = BLOCKED, .op = IRP_OP_TANH},
    {"Range", irp_mnn_direct, .inputs = {3, 3}, .flags = WIDENS, .op = IRP_OP_RANGE},
    {"Scale", irp_mnn_scale, .parameters = "Scale", .inputs = {1, 1}, .flags = BLOCKED},
    {"Cast", irp_mnn_cast, .parameters = "CastParam", .inputs = {1, 1}, .flags = BLOCKED},
    {"Select", irp_mnn_select, .inputs = {3, 3}, .flags = BLOCKED | WIDENS},
    {"Softmax", irp_mnn_on_axis, .parameters = "Axis", .inputs = {1, 1}, .flags = BLOCKED,
        .op = IRP_OP_SOFTMAX},
    {"Concat", irp_mnn_on_axis, .parameters = "Axis", .inputs = {1, MANY}, .flags = BLOCKED | WIDENS,
        .op = IRP_OP_CONCAT},
    {"Reduction", irp_mnn_reduction, .parameters = "ReductionParam", .inputs = {1, 2}},
    {"LayerNorm", irp_mnn_layer_norm, .parameters = "LayerNorm", .inputs = {1, 3}, .flags = SPLITS},
    {"MatMul", irp_mnn_matmul, .parameters = "MatMul", .inputs = {2, 3}},
    {"BatchMatMul", irp_mnn_matmul, .parameters = "BatchMatMulParam", .inputs = {2, 3}},
    {"Reshape", irp_mnn_reshape, .parameters = "Reshape", .inputs = {1, 2}, .flags = OPTIONAL},
    {"Squeeze", irp_mnn_squeeze, .parameters = "SqueezeParam", .inputs = {1, 2}, .op = IRP_OP_SQUEEZE},
    {"Unsqueeze", irp_mnn_squeeze, .parameters = "SqueezeParam", .inputs = {1, 2}, .op = IRP_OP_UNSQUEEZE},
    {"ExpandDims", irp_mnn_expand_dims, .parameters = "ExpandDims", .inputs = {1, 2}, .flags = OPTIONAL},
    {"Permute", irp_mnn_transpose, .parameters = "Permute", .inputs = {1, 2}},
    {"Transpose", irp_mnn_transpose, .inputs = {2, 2}},
    {"Shape", irp_mnn_shape_of, .parameters = "ShapeParam", .inputs = {1, 1}, .flags = BLOCKED | OPTIONAL},
    {"Rank", irp_mnn_rank, .inputs = {1, 1}, .flags = BLOCKED},
    {"Fill", irp_mnn_fill, .inputs = {2, 2}},
    {"Tile", irp_mnn_by_list, .inputs = {2, 2}, .op = IRP_OP_TILE},
    {"Pack", irp_mnn_pack, .parameters = "PackParam", .inputs = {1, MANY}, .flags = WIDENS},
    {"Padding", irp_mnn_padding, .parameters = "PadParam", .inputs = {2, 3}, .flags = OPTIONAL},
    {"Gather", irp_mnn_gather, .inputs = {2, 3}},
    {"GatherV2", irp_mnn_gather, .inputs = {2, 3}},
    {"ScatterNd", irp_mnn_scatter_nd, .parameters = "BinaryOp", .inputs = {3, 4}, .flags = OPTIONAL},
    {"Slice", irp_mnn_slice, .parameters = "Slice", .inputs = {1, 2}, .flags = BLOCKED | SPLITS},
    {"Unpack", irp_mnn_unpack_axis, .parameters = "Axis", .inputs = {1, 1}, .flags = SPLITS},
    {"Flatten", irp_mnn_flatten, .parameters = "Flatten", .inputs = {1, 1}},
    {"Size", irp_mnn_size, .inputs = {1, 1}},
    {"ZerosLike", irp_mnn_zeros_like, .inputs = {1, 1}},
    {"Identity", irp_mnn_identity, .inputs = {1, MANY}, .flags = BLOCKED | SPLITS},
    {"CastLike", irp_mnn_direct, .inputs = {2, 2}, .op = IRP_OP_CAST_LIKE},
    {"BroadcastTo", irp_mnn_broadcast_to, .parameters = "Axis", .inputs = {2, 2}, .flags = OPTIONAL},
    {"GatherElements", irp_mnn_gather_elements, .inputs = {2, 3}},
    {"GatherND", irp_mnn_gather_nd, .parameters = "Axis", .inputs = {2, 2}, .flags = OPTIONAL},
    {"ScatterElements", irp_mnn_scatter_elements, .parameters = "BinaryOp", .inputs = {3, 4}},
    {"OneHot", irp_mnn_one_hot, .parameters = "OneHotParam", .inputs = {4, 4}},
    {"ArgMax", irp_mnn_arg_extreme, .parameters = "ArgMax", .inputs = {1, 1}, .op = IRP_OP_ARG_MAX},
    {"ArgMin", irp_mnn_arg_extreme, .parameters = "ArgMax", .inputs = {1, 1}, .op = IRP_OP_ARG_MIN},
    {"TopKV2", irp_mnn_top_k, .parameters = "TopKV2", .inputs = {2, 3}, .flags = OPTIONAL | SPLITS},
    {"Where", irp_mnn_where, .inputs = {1, 1}},
    {"Reverse", irp_mnn_reverse, .inputs = {2, 2}},
    {"CumSum", irp_mnn_cum_sum, .parameters = "CumSum", .inputs = {2, 2}},
    {"ELU", irp_mnn_elu, .parameters = "ELU", .inputs = {1, 1}, .flags = BLOCKED},
    {"Selu", irp_mnn_selu, .parameters = "Selu", .inputs = {1, 1}, .flags = BLOCKED},
    {"Threshold", irp_mnn_threshold, .parameters = "ELU", .inputs = {1, 1}, .flags = BLOCKED},
    {"Normalize", irp_mnn_normalize, .parameters = "Normalize", .inputs = {1, 1}},
    {"PriorBox", irp_mnn_prior_box, .parameters = "PriorBox", .inputs = {2, 2}, .flags = BLOCKED},
    {"DetectionOutput", irp_mnn_detection_output, .parameters = "DetectionOutput", .inputs = {3, 5}},
    {"LRN", irp_mnn_lrn, .parameters = "LRN", .inputs = {1, 1}},
    {"Pooling3D", irp_mnn_pool_3d, .parameters = "Pool3D", .inputs = {1, 1}, .flags = BLOCKED},
    {"DepthToSpace", irp_mnn_blocks, .parameters = "DepthSpaceParam", .inputs = {1, 1},
        .op = IRP_OP_DEPTH_TO_SPACE},
    {"SpaceToDepth", irp_mnn_blocks, .parameters = "DepthSpaceParam", .inputs = {1, 1},
        .op = IRP_OP_SPACE_TO_DEPTH},
    {"GridSample", irp_mnn_grid_sample, .parameters = "GridSample", .inputs = {2, 3}},
    {"LSTM", irp_mnn_recurrent, .parameters = "LSTM", .inputs = {1, 6}, .flags = SPLITS, .op = IRP_OP_LSTM},
    {"RNN", irp_mnn_recurrent, .parameters = "LSTM", .inputs = {1, 5}, .flags = SPLITS, .op = IRP_OP_RNN},
    {"RNNSequenceGRU", irp_mnn_gru, .parameters = "RNNParam", .inputs = {1, MANY}, .flags = SPLITS},
    {"If", irp_mnn_if, .parameters = "IfParam", .inputs = {1, MANY - 1}, .flags = SPLITS},
    {"While", irp_mnn_while, .inputs = {0, MANY}, .flags = SPLITS},
    {"SliceTf", irp_mnn_slice_tf, .inputs = {3, 3}},
    {"StridedSlice", irp_mnn_strided_slice, .parameters = "StridedSliceParam", .inputs = {3, 5}},
    {"Raster", irp_mnn_raster, .parameters = "Extra", .inputs = {0, MANY}},
};

/* What these operators mean in a static model. */
static const row static_rows[] = {
    {"Raster", irp_mnn_static_raster, .inputs = {0, MANY}},
    {"Interp", irp_mnn_static_interp, .parameters = "Interp", .inputs = {1, 2}},
};
/* clang-format on */

static const row *find_row(int32_t type) {
    const char *name = irp_mnn_operator_name(type);
    for (const row *r = rows; name && r < rows + IRP_COUNT(rows); r++)
        if (strcmp(r->name, name) == 0) return r;
    return NULL;
}

static const row *row_of(irp_fb_table op) {
    return find_row(mnn_int(op, MNN_OP_TYPE, 0));
}

bool irp_mnn_has_translator(int32_t type) {
    return find_row(type) != NULL;
}

const char *irp_mnn_expected_parameters(int32_t type) {
    const row *r = find_row(type);
    return r ? r->parameters : NULL;
}

bool irp_mnn_is_source(irp_fb_table op) {
    const row *r = row_of(op);
    return r && r->inputs.most == 0;
}

void irp_mnn_place_operator(irp_checker *ck, irp_fb_table op, uint32_t index) {
    const char *name = irp_mnn_operator_name(mnn_int(op, MNN_OP_TYPE, 0));
    ck->place.node = index;
    ck->place.op_name = irp_str(name ? name : "");
    ck->place.node_name = irp_fb_vector(op, MNN_OP_NAME, 1);
}

irp_status irp_mnn_check_indices(mnn_import *import, irp_span list, uint32_t tensor_count, const char *what) {
    IRP_TRY(irp_spend_work(&import->base, list.len));
    IRP_REQUIRE(import->base.ck, irp_index_count(list) <= MANY, LIMIT,
                "it has %" PRIu32 " %ss; the limit is %d", irp_index_count(list), what, MANY);
    for (uint32_t i = 0; i < irp_index_count(list); i++)
        IRP_REQUIRE(import->base.ck, irp_index_at(list, i) < tensor_count, TENSOR_INDEX,
                    "%s %" PRIu32 " names tensor %" PRId32 " of %" PRIu32, what, i, irp_fb_i32_at(list, i),
                    tensor_count);
    return IRP_OK;
}

static irp_status declare_result(mnn_op *op, uint32_t position, uint32_t index) {
    irp_slot *slot = &op->import->base.slots[index];
    irp_mnn_place_tensor(op->import, index);
    IRP_REQUIRE(op->c.ck, !slot->is_input, ONE_WRITER, "it is an input of the subgraph, and is written too");
    /* A loop of commands may go on with what an earlier operator computed, as in a running sum. */
    bool goes_on = irp_mnn_has_parameters(op, "LoopParam") && slot->writer < op->c.origin.index &&
                   !irp_mnn_is_source(mnn_op_at(op->import, slot->writer));
    if (goes_on && slot->is_faulty) return IRP_INVALID; /* that operator has been reported */
    if (goes_on) slot->writer = op->c.origin.index;
    IRP_REQUIRE(op->c.ck, slot->writer == op->c.origin.index && !slot->is_faulty, ONE_WRITER,
                "operator %" PRIu32 " writes it already", slot->writer);
    slot->is_faulty = true; /* until it is defined */
    op->out[position] = irp_temporary();
    op->out[position].name = irp_mnn_tensor_name(op->import, index);
    return irp_spend_work(&op->import->base, op->out[position].name.len);
}

static irp_status wire(mnn_op *op) {
    mnn_import *import = op->import;
    irp_span inputs = mnn_words(op->table, MNN_OP_INPUTS), outputs = mnn_words(op->table, MNN_OP_OUTPUTS);
    IRP_TRY(irp_mnn_check_indices(import, inputs, import->base.tensor_count, "input"));
    IRP_TRY(irp_mnn_check_indices(import, outputs, import->base.tensor_count, "output"));
    op->in_count = irp_index_count(inputs);
    op->out_count = irp_index_count(outputs);
    op->in = irp_operand_room(&import->base, op->in_count);
    op->out = irp_result_room(&import->base, op->out_count);
    if (!op->in || !op->out) return IRP_NO_MEMORY;
    for (uint32_t i = 0; i < op->in_count; i++)
        IRP_TRY(irp_mnn_find_operand(op, irp_index_at(inputs, i), &op->in[i]));
    for (uint32_t i = 0; i < op->out_count; i++) IRP_TRY(declare_result(op, i, irp_index_at(outputs, i)));
    if (op->out_count > 1) irp_mnn_place_tensor(import, IRP_NONE);
    unsigned format = mnn_byte(op->table, MNN_OP_FORMAT, MNN_NHWC);
    if (format != MNN_NO_FORMAT) IRP_TRY(irp_mnn_check_format(op->c.ck, format));
    op->format = op->in_count ? mnn_input_slot(op, 0)->layout : (mnn_format)format;
    return IRP_OK;
}

/* Of an operator whose row names no table. Converters write these all the same, or its translator chooses. */
static irp_status check_spare_parameters(const mnn_op *op, const irp_fb_type *type) {
    static const char *const usual[] = {"Axis",  "Extra", "Fill", "Gather",  "GatherV2",  "LoopParam",
                                        "Range", "Rank",  "Size", "SliceTf", "Transpose", "WhileParam"};
    /* MNN would take the result's shape from it. */
    IRP_REQUIRE(op->c.ck, !irp_mnn_has_parameters(op, "Blob"), ATTRIBUTE,
                "its parameters are Blob, expected none");
    for (size_t i = 0; type && i < IRP_COUNT(usual); i++)
        if (strcmp(type->name, usual[i]) == 0) return IRP_OK;
    return IRP_DECLINED;
}

static irp_status check_parameters(const mnn_op *op, const row *r) {
    irp_checker *ck = op->c.ck;
    unsigned tag = mnn_byte(op->table, MNN_OP_TAG, 0);
    const irp_fb_type *type = irp_fb_has(op->table, MNN_OP_MAIN) ? irp_mnn_parameter_type(tag) : NULL;
    IRP_REQUIRE(ck, tag == 0 || irp_fb_has(op->table, MNN_OP_MAIN), ATTRIBUTE,
                "its parameters are missing, though main_type is %u", tag);
    if (!r->parameters && tag) return check_spare_parameters(op, type);
    if (!r->parameters || (tag == 0 && r->flags & OPTIONAL)) return IRP_OK;
    IRP_REQUIRE(ck, type && strcmp(type->name, r->parameters) == 0, ATTRIBUTE,
                "its parameters are %s, expected %s", type ? type->name : "missing or unknown",
                r->parameters);
    return IRP_OK;
}

static irp_status check_row(const mnn_op *op, const row *r) {
    irp_checker *ck = op->c.ck;
    IRP_REQUIRE(ck, op->in_count >= r->inputs.least && op->in_count <= r->inputs.most, ARITY,
                "it has %" PRIu32 " inputs, expected %u to %u", op->in_count, r->inputs.least,
                r->inputs.most);
    IRP_REQUIRE(ck, op->out_count == 1 || (op->out_count > 1 && r->flags & SPLITS), ARITY,
                "it has %" PRIu32 " outputs, expected 1%s", op->out_count,
                r->flags & SPLITS ? " or more" : "");
    return check_parameters(op, r);
}

/* MNN's converter narrows most wide tensors but not all, and then mixes them freely. */
static void widen(mnn_op *op, unsigned narrow, unsigned wide) {
    bool any_wide = false;
    for (uint32_t i = 0; i < op->in_count; i++) any_wide |= mnn_type(op, op->in[i]).element == wide;
    for (uint32_t i = 0; any_wide && i < op->in_count; i++)
        if (mnn_type(op, op->in[i]).element == narrow) op->in[i] = irp_compose_cast(&op->c, op->in[i], wide);
}

static irp_status translate_row(mnn_op *op, const row *r) {
    IRP_TRY(check_row(op, r));
    op->ours = r->op;
    if (mnn_byte(op->table, MNN_OP_TAG, 0)) op->main = irp_fb_child(op->table, MNN_OP_MAIN);
    for (uint32_t i = 0; !(r->flags & BLOCKED) && i < op->in_count; i++)
        op->in[i] = irp_mnn_unblocked(&op->c, op->in[i]);
    if (r->flags & WIDENS) widen(op, IRP_I32, IRP_I64);
    if (r->flags & WIDENS) widen(op, IRP_F32, IRP_F64);
    IRP_TRY(irp_mnn_check_kernel(op));
    if (op->import->is_static) IRP_TRY(irp_mnn_prepare_static(op));
    IRP_TRY(irp_mnn_translate_scaled(op, r->translate));
    IRP_TRY(irp_mnn_check_results(op));
    return op->import->is_static ? irp_mnn_fit_static(op) : IRP_OK;
}

static const row *choose_row(const mnn_op *op) {
    for (size_t i = 0; op->import->is_static && i < IRP_COUNT(static_rows); i++)
        if (irp_span_is(op->c.origin.op_name, static_rows[i].name)) return &static_rows[i];
    return row_of(op->table);
}

/* As translate_row, but it also declines if the translator passed over a field that is set. */
static irp_status translate_wholly(mnn_op *op, const row *r) {
    irp_fb_reading readings[24];
    op->table = irp_fb_watch(op->table, readings, IRP_COUNT(readings));
    irp_status status = translate_row(op, r);
    const irp_fb_type *type = irp_mnn_schema.root->fields[MNN_NET_OPS].table;
    bool is_partial = status == IRP_OK && !op->c.failed && r->translate != irp_mnn_input &&
                      irp_fb_find_unread(op->table, type, &irp_mnn_field_notes);
    op->table = irp_fb_unwatched(op->table);
    op->main = irp_fb_unwatched(op->main);
    return is_partial ? IRP_DECLINED : status;
}

static irp_status translate(mnn_op *op) {
    /* A later schema may add types, but none below 0. */
    IRP_REQUIRE(op->c.ck, mnn_int(op->table, MNN_OP_TYPE, 0) >= 0, ENUM,
                "its type is %" PRId32 ", expected at least 0", mnn_int(op->table, MNN_OP_TYPE, 0));
    IRP_REQUIRE(op->c.ck, op->c.origin.op_name.len, OP_KNOWN, "its type is %" PRId32 ", which is not known",
                mnn_int(op->table, MNN_OP_TYPE, 0));
    op->c.name = irp_fb_vector(op->table, MNN_OP_NAME, 1);
    op->c.named = op->out;
    IRP_TRY(irp_spend_work(&op->import->base, op->c.name.len));
    const row *r = choose_row(op);
    bool has_later_field;
    IRP_TRY(irp_mnn_scan_operator(op->import, op->table, &has_later_field));
    /* A table of the wrong kind often seems to have later fields. */
    if (has_later_field && r && r->parameters) IRP_TRY(check_parameters(op, r));
    /* An input has to stay one, so there it is the field alone that is marked. */
    bool is_input = r && r->translate == irp_mnn_input;
    if (has_later_field && is_input) irp_mnn_add_unchecked_part(op->import, "Input", op->table);
    irp_status status = r && (is_input || !has_later_field) ? translate_wholly(op, r) : IRP_DECLINED;
    if (status != IRP_DECLINED || op->c.failed) return status;
    for (uint32_t i = 0; i < op->in_count; i++) op->in[i] = mnn_input_slot(op, i)->tensor;
    if (op->import->is_static) IRP_TRY(irp_mnn_declare_static(op));
    return irp_mnn_add_unchecked(op, op->c.origin.op_name, op->table);
}

void irp_mnn_import_operator(mnn_import *import, uint32_t index) {
    irp_checker *ck = import->base.ck;
    irp_fb_table table = mnn_op_at(import, index);
    irp_mnn_place_operator(ck, table, index);
    irp_mnn_place_tensor(import, IRP_NONE);
    mnn_op op = {{import->base.draft, ck, {ck->place.op_name, index}}, import, table};
    uint64_t errors = ck->count[IRP_ERROR];
    bool sound = wire(&op) == IRP_OK && translate(&op) == IRP_OK && errors == ck->count[IRP_ERROR];
    irp_span outputs = mnn_words(table, MNN_OP_OUTPUTS);
    for (uint32_t i = 0; i < irp_index_count(outputs) && !irp_has_failed(&import->base); i++) {
        uint32_t number = irp_index_at(outputs, i);
        if (number >= import->base.tensor_count || import->base.slots[number].writer != index) continue;
        irp_slot *slot = &import->base.slots[number];
        irp_fill_slot(&import->base, number,
                      sound ? op.out[i].tensor : irp_add_placeholder(import->base.draft, IRP_EMPTY));
        slot->layout = sound && op.formats ? op.formats[i] : (uint8_t)op.format;
        slot->is_faulty = !sound;
    }
}
