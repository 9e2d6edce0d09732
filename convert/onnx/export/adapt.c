/* Operators that ONNX has, where ours allow more than its own do. */
#include "convert/onnx/export/exporter.h"
#include "validator/ops/attention/attention.h"
#include "validator/ops/resize.h"
#include "validator/ops/values/containers.h"
#include "validator/ops/window.h"

static void need_opset(onnx_step *step, bool condition, uint32_t opset) {
    if (condition && opset > step->since) step->since = opset;
}

static bool is_empty(const onnx_value *value) {
    return value && irp_element_count(&value->type) == 0;
}

/* Reshapes the operands of one element for which we allow several ranks, and ONNX only one. */
static void fix_ranks(irp_onnx_export *x, onnx_step *step) {
    static const struct {
        irp_op op;
        uint8_t first, last, rank; /* the inputs from `first` to `last` take this rank */
    } singles[] = {
        {IRP_OP_CLIP, .first = 1, .last = 2},        {IRP_OP_CUM_SUM, .first = 1, .last = 1},
        {IRP_OP_DROPOUT, .first = 1, .last = 2},     {IRP_OP_EXPAND, .first = 1, .last = 1, .rank = 1},
        {IRP_OP_PAD, .first = 2, .last = 2},         {IRP_OP_RANGE, .first = 0, .last = 2},
        {IRP_OP_TRILU, .first = 1, .last = 1},       {IRP_OP_UNSQUEEZE, .first = 1, .last = 1, .rank = 1},
        {IRP_OP_CUM_PROD, .first = 1, .last = 1},    {IRP_OP_DFT, .first = 1, .last = 2},
        {IRP_OP_STFT, .first = 1, .last = 1},        {IRP_OP_STFT, .first = 3, .last = 3},
        {IRP_OP_HANN_WINDOW, .first = 0, .last = 0}, {IRP_OP_MEL_WEIGHT_MATRIX, .first = 0, .last = 4},
    };
    for (size_t row = 0; row < IRP_COUNT(singles); row++) {
        if (singles[row].op != step->op) continue;
        for (uint32_t i = singles[row].first; i <= singles[row].last && i < step->in_count; i++) {
            int rank = step->in[i] ? step->in[i]->type.rank : IRP_UNKNOWN;
            if (singles[row].rank ? rank == 0 : rank > 0)
                step->in[i] = irp_onnx_reshape(x, step->in[i], (const int64_t[]){1}, singles[row].rank);
        }
    }
}

static int64_t list_item(const onnx_step *step, unsigned attribute, int index, int64_t otherwise) {
    return step->attribute[attribute].len ? irp_i64_at(step->attribute[attribute], (size_t)index) : otherwise;
}

/* Finds how far the windows along an axis reach past the tensor that they slide over, if that is known. */
static bool find_overhang(const onnx_step *step, int axis, int64_t *overhang) {
    bool transposed = step->op == IRP_OP_CONV_TRANSPOSE;
    const onnx_value *filter = step->in[step->op == IRP_OP_QLINEAR_CONV ? 3 : 1];
    int64_t input = irp_dim(&step->in[0]->type, axis + 2), output = irp_dim(&step->out[0]->type, axis + 2);
    int64_t kernel = list_item(step, IRP_WINDOW_KERNEL_SHAPE, axis,
                               filter ? irp_dim(&filter->type, axis + 2) : IRP_UNKNOWN);
    int64_t reach, travel;
    return input > 0 && output > 0 && kernel > 0 &&
           irp_mul_i64(kernel - 1, list_item(step, IRP_WINDOW_DILATIONS, axis, 1), &reach) &&
           irp_mul_i64((transposed ? input : output) - 1, list_item(step, IRP_WINDOW_STRIDES, axis, 1),
                       &travel) &&
           irp_add_i64(reach, travel, overhang) &&
           irp_sub_i64(*overhang, (transposed ? output : input) - 1, overhang) && *overhang > -INT32_MAX &&
           *overhang < INT32_MAX;
}

/* Runtimes disagree on automatic padding with dilations, long strides or a given output shape, so it is
 * spelled out wherever the sizes are known. */
static void spell_out_padding(irp_onnx_export *x, onnx_step *step, bool upper) {
    bool transposed = step->op == IRP_OP_CONV_TRANSPOSE;
    int axes = step->in[0]->type.rank - 2;
    int64_t pads[2 * IRP_MAX_RANK], extra[IRP_MAX_RANK];
    for (int i = 0; i < axes; i++) {
        int64_t total;
        if (!find_overhang(step, i, &total)) return;
        extra[i] = transposed ? list_item(step, IRP_CONV_OUTPUT_PADDING, i, 0) : 0;
        total += extra[i];
        if (total < 0) {
            extra[i] -= total;
            total = 0;
        }
        if (transposed && extra[i] >= list_item(step, IRP_WINDOW_STRIDES, i, 1) &&
            extra[i] >= list_item(step, IRP_WINDOW_DILATIONS, i, 1))
            return;
        pads[i] = upper ? total / 2 : total - total / 2;
        pads[axes + i] = total - pads[i];
    }
    if (axes <= 0) return;
    irp_onnx_set(x, step, "auto_pad", IRP_PAD_EXPLICIT);
    irp_onnx_set_list(x, step, "pads", pads, 2 * (size_t)axes);
    if (!transposed) return;
    irp_onnx_set_list(x, step, "output_padding", extra, (size_t)axes);
    step->attribute[IRP_CONV_OUTPUT_SHAPE] = IRP_EMPTY;
}

static void adapt_window(irp_onnx_export *x, onnx_step *step) {
    int64_t mode = irp_onnx_get(step, "auto_pad");
    bool same = mode == IRP_PAD_SAME_UPPER || mode == IRP_PAD_SAME_LOWER;
    bool shaped = step->op == IRP_OP_CONV_TRANSPOSE && step->attribute[IRP_CONV_OUTPUT_SHAPE].len;
    bool pools = step->op == IRP_OP_MAX_POOL || step->op == IRP_OP_AVERAGE_POOL || step->op == IRP_OP_LP_POOL;
    if (mode != IRP_PAD_EXPLICIT || shaped) step->attribute[IRP_WINDOW_PADS] = IRP_EMPTY;
    if (mode == IRP_PAD_VALID) irp_onnx_set(x, step, "auto_pad", IRP_PAD_EXPLICIT);
    if (same || shaped) spell_out_padding(x, step, mode == IRP_PAD_SAME_UPPER);
    if (pools && same) irp_onnx_set(x, step, "ceil_mode", 0);
    /* Opset 22 is the first to say that a window that starts in the padding is dropped. */
    need_opset(step, pools && irp_onnx_get(step, "ceil_mode") && onnx_opset_can_rise(x), 22);
}

/* Sampling the nearest element goes axis by axis, so the axes that grow can go first. */
static void grow_first(irp_onnx_export *x, onnx_step *step) {
    onnx_value **in = step->in, *scales = in[IRP_RESIZE_SCALES], *sizes = in[IRP_RESIZE_SIZES];
    bool shrinks = !scales || sizes || !scales->bytes.ptr;
    for (size_t i = 0; !shrinks && i < scales->bytes.len / 4; i++) shrinks = irp_f32_at(scales->bytes, i) < 1;
    irp_onnx_set(x, step, "nearest_mode", IRP_NEAREST_FLOOR);
    if (!shrinks) return;
    onnx_value *growing[] = {in[IRP_RESIZE_X], in[IRP_RESIZE_ROI], NULL, NULL};
    if (irp_onnx_get(step, "coordinate_transformation_mode") == IRP_MAP_CROP ||
        irp_onnx_get(step, "keep_aspect_ratio_policy") || (scales && sizes)) {
        ONNX_REFUSE(x, "ONNX has no Resize that rounds 'by_scale' with a crop or an aspect ratio");
    } else if (scales) {
        growing[IRP_RESIZE_SCALES] = ONNX_DO(x, MAX, scales, irp_onnx_real(x, IRP_F32, 1));
        in[IRP_RESIZE_SCALES] = ONNX_DO(x, MIN, scales, irp_onnx_real(x, IRP_F32, 1));
    } else if (sizes) {
        irp_span axes = step->attribute[IRP_RESIZE_AXES];
        onnx_value *present = irp_onnx_compute(x, ONNX_STEP(SHAPE, in[IRP_RESIZE_X]), IRP_I64);
        onnx_value *chosen = irp_onnx_literal(x, IRP_I64, 1, axes.len / 8);
        for (size_t i = 0; i < axes.len / 8; i++) irp_onnx_fill(chosen, i, (uint64_t)irp_i64_at(axes, i));
        growing[IRP_RESIZE_SIZES] =
            ONNX_DO(x, MAX, sizes, axes.len ? ONNX_DO(x, GATHER, present, chosen) : present);
    }
    onnx_step first = *step;
    first.in = growing;
    first.name = IRP_EMPTY;
    in[IRP_RESIZE_X] = irp_onnx_compute(x, first, 0);
    irp_onnx_set(x, step, "nearest_mode", IRP_NEAREST_CEIL);
}

/* onnxruntime keeps no aspect ratio along an axis that is counted from the end. */
static void count_axes_from_start(irp_onnx_export *x, onnx_step *step) {
    irp_span given = step->attribute[IRP_RESIZE_AXES];
    int rank = step->in[0]->type.rank;
    int64_t axes[IRP_MAX_RANK];
    size_t count = given.len / sizeof *axes;
    if (count == 0 || rank < 0 || count > (size_t)rank) return;
    for (size_t i = 0; i < count; i++) axes[i] = irp_i64_at(given, i) + (irp_i64_at(given, i) < 0 ? rank : 0);
    irp_onnx_set_list(x, step, "axes", axes, count);
}

static void adapt_resize(irp_onnx_export *x, onnx_step *step) {
    onnx_value **in = step->in;
    int64_t map = irp_onnx_get(step, "coordinate_transformation_mode"),
            rounding = irp_onnx_get(step, "nearest_mode");
    bool nearest = irp_onnx_get(step, "mode") == IRP_SAMPLE_NEAREST;
    step->in_count = IRP_RESIZE_SIZES + 1;
    for (unsigned i = IRP_RESIZE_ROI; i <= IRP_RESIZE_SIZES; i++)
        if (is_empty(in[i]) || (i == IRP_RESIZE_ROI && map != IRP_MAP_CROP)) in[i] = NULL;
    if (x->opset < 11) { /* the scales are the second input, or an attribute */
        if (x->opset < 9) return;
        in[IRP_RESIZE_ROI] = in[IRP_RESIZE_SCALES];
        in[IRP_RESIZE_SCALES] = NULL;
        return;
    }
    if (map == IRP_MAP_TF_HALF_PIXEL && x->opset >= 13 && nearest && rounding == IRP_NEAREST_FLOOR) {
        irp_onnx_set(x, step, "coordinate_transformation_mode", IRP_MAP_HALF_PIXEL);
        irp_onnx_set(x, step, "nearest_mode", IRP_NEAREST_HALF_UP);
    } else if (map > IRP_MAP_CROP || (map == IRP_MAP_TF_HALF_PIXEL && x->opset >= 13)) {
        ONNX_REFUSE(x, "ONNX has no Resize with these '%s' coordinates",
                    irp_op_RESIZE.attributes[IRP_RESIZE_COORDINATES].choices[map]);
    }
    need_opset(step, map == IRP_MAP_HALF_PIXEL_SYMMETRIC, 19);
    count_axes_from_start(x, step);
    for (unsigned i = IRP_RESIZE_ROI; x->opset < 13 && i <= IRP_RESIZE_SCALES; i++)
        if (!in[i]) in[i] = irp_onnx_literal(x, IRP_F32, 1, 0);
    if (!nearest)
        irp_onnx_set(x, step, "nearest_mode", IRP_NEAREST_HALF_DOWN);
    else if (rounding == IRP_NEAREST_BY_SCALE)
        grow_first(x, step);
}

/* An adapter that returns a value has written that as the step's result. NULL leaves the step to be written.
 */
static onnx_value *adapt_softmax(irp_onnx_export *x, onnx_step *step) {
    int64_t axis = irp_onnx_get(step, "axis");
    if (axis == -1 || axis == step->in[0]->type.rank - 1) irp_onnx_set(x, step, "flatten", x->opset < 13);
    if (x->opset < 13 || !irp_onnx_get(step, "flatten")) return NULL;
    onnx_step flatten = ONNX_STEP(FLATTEN, step->in[0]);
    irp_onnx_set(x, &flatten, "axis", axis);
    onnx_value *rows = irp_onnx_compute(x, flatten, 0);
    rows =
        irp_onnx_compute(x, (onnx_step){step->op, step->name, &rows, .in_count = 1, .notes = step->notes}, 0);
    return irp_onnx_reshape_like(x, rows, step->in[0]);
}

static onnx_value *adapt_fill(irp_onnx_export *x, onnx_step *step) {
    if (!step->in[1]) return NULL;
    bool is_attribute =
        step->in[1]->bytes.ptr && !irp_element_in(step->in[1]->type.element, IRP_T(C64) | IRP_T(C128));
    onnx_value *value = irp_onnx_reshape(x, step->in[1], (const int64_t[]){1}, is_attribute ? 1 : 0);
    if (!is_attribute) return ONNX_DO(x, EXPAND, value, step->in[0]);
    step->in_count = 1;
    irp_pb_mark node = irp_onnx_open_step(x, step);
    irp_pb_mark attribute = irp_onnx_open_attribute(x, irp_str("value"), KIND_TENSOR);
    irp_onnx_put_tensor(x, ATTRIBUTE_TENSOR, value, IRP_EMPTY);
    irp_pb_close(&x->out, attribute);
    irp_pb_close(&x->out, node);
    return step->out[0];
}

/* An empty optional states its type in one attribute. */
static onnx_value *adapt_optional(irp_onnx_export *x, onnx_step *step) {
    irp_span shape = step->attribute[IRP_OPTIONAL_SHAPE];
    irp_type type = irp_open_type((unsigned)irp_onnx_get(step, "dtype"), IRP_UNKNOWN);
    bool is_empty = step->in_count == 0 || !step->in[0];
    if (is_empty && irp_onnx_get(step, "has_shape")) type.rank = (int16_t)(shape.len / 8);
    for (int i = 0; i < type.rank; i++) type.dim[i] = irp_i64_at(shape, (size_t)i);
    if (irp_onnx_get(step, "is_sequence")) type.containers = IRP_SEQUENCE;
    memset(step->attribute, 0, sizeof step->attribute);
    if (!is_empty) return NULL;
    irp_pb_mark node = irp_onnx_open_step(x, step);
    irp_pb_mark attribute = irp_onnx_open_attribute(x, irp_str("type"), KIND_TYPE);
    irp_onnx_put_type(x, ATTRIBUTE_TYPE_PROTO, &type, NULL);
    irp_pb_close(&x->out, attribute);
    irp_pb_close(&x->out, node);
    return step->out[0];
}

/* Cast is in every opset, and has kernels of its own. */
static void adapt_cast_like(irp_onnx_export *x, onnx_step *step) {
    unsigned to = step->in[1]->type.element;
    if (to == IRP_UNTYPED) return;
    if (step->in[0]->type.element == IRP_F32 && irp_element_in(to, IRP_FLOATS) && step->in[0]->bytes.ptr)
        step->out[0]->uncast = step->in[0];
    step->op = IRP_OP_CAST;
    step->in_count = 1;
    memmove(step->attribute + 1, step->attribute, 2 * sizeof *step->attribute);
    irp_onnx_set(x, step, "to", to);
}

static void adapt_split(irp_onnx_export *x, onnx_step *step) {
    if (x->opset >= 18 && !step->in[1]) irp_onnx_set(x, step, "num_outputs", step->out_count);
    for (uint32_t i = 0; i < step->out_count; i++)
        if (!step->out[i]) step->out[i] = irp_onnx_temporary(x, step->in[0]->type.element);
}

static void adapt_recurrent(irp_onnx_export *x, onnx_step *step) {
    int64_t hidden = irp_dim(&step->in[2]->type, step->op == IRP_OP_DYNAMIC_QUANTIZE_LSTM ? 1 : 2);
    if (hidden > 0) irp_onnx_set(x, step, "hidden_size", hidden);
    if (step->out_count == 0) step->out[step->out_count++] = irp_onnx_temporary(x, step->in[0]->type.element);
}

static void adapt_quantizing(irp_onnx_export *x, onnx_step *step) {
    need_opset(step, irp_element_count(&step->in[1]->type) > 1, 13);
    if (onnx_is_one_scale(step->in[1])) irp_onnx_set(x, step, "block_size", 0);
}

static void adapt_batch_norm(irp_onnx_export *x, onnx_step *step) {
    for (uint32_t i = 1; i < step->out_count; i++)
        if (!step->out[i]) step->out[i] = irp_onnx_temporary(x, step->in[3]->type.element);
}

/* onnxruntime needs the output mask_index, unless an attribute says that there is none. */
static void adapt_embedding(irp_onnx_export *x, onnx_step *step) {
    bool has_more = false;
    for (uint32_t i = 1; i < step->out_count; i++) has_more |= step->out[i] != NULL;
    if (!has_more) irp_onnx_set(x, step, "mask_index_type", 0);
}

/* onnxruntime has a third layer's three inputs before our last three, and its zero points before the last. */
static void adapt_qmoe(onnx_step *step) {
    enum { FIRST_MOVED = 8 };
    static const uint8_t places[] = {11, 12, 14};
    for (size_t i = 0; i < IRP_COUNT(places); i++) {
        step->in[places[i]] = step->in[FIRST_MOVED + i];
        step->in[FIRST_MOVED + i] = NULL;
    }
    step->in_count = places[IRP_COUNT(places) - 1] + 1U;
}

/* A scale of 0, of either sign, is one that is left out. Heads that the shapes show need no attributes, which
 * opset 25 forbids there. */
static void adapt_attention(irp_onnx_export *x, onnx_step *step) {
    if (irp_f32_at(step->attribute[IRP_SDPA_SCALE], 0) == 0)
        step->attribute[IRP_SDPA_SCALE] = (irp_span){NULL, 0};
    if (step->in[0]->type.rank != 4) return;
    irp_onnx_set(x, step, "q_num_heads", 0);
    irp_onnx_set(x, step, "kv_num_heads", 0);
}

static onnx_value *adapt(irp_onnx_export *x, onnx_step *step) {
    enum { PAD_WRAP = 3, SCATTER_MAX = 3 };
    switch (step->op) {
    case IRP_OP_CONV:
    case IRP_OP_CONV_TRANSPOSE:
    case IRP_OP_CONV_INTEGER:
    case IRP_OP_QLINEAR_CONV:
    case IRP_OP_DEFORM_CONV:
    case IRP_OP_LP_POOL:
    case IRP_OP_MAX_POOL:
    case IRP_OP_AVERAGE_POOL: adapt_window(x, step); break;
    case IRP_OP_RESIZE: adapt_resize(x, step); break;
    case IRP_OP_SOFTMAX:
    case IRP_OP_HARDMAX:
    case IRP_OP_LOG_SOFTMAX: return adapt_softmax(x, step);
    case IRP_OP_CONSTANT_OF_SHAPE: return adapt_fill(x, step);
    case IRP_OP_REGEX_FULL_MATCH: /* an empty pattern would be left out, and onnxruntime needs one */
        if (step->attribute[0].len == 0) step->attribute[0] = irp_str("(?:)");
        break;
    case IRP_OP_OPTIONAL: return adapt_optional(x, step);
    case IRP_OP_CAST_LIKE: adapt_cast_like(x, step); break;
    case IRP_OP_ATTENTION: adapt_attention(x, step); break;
    case IRP_OP_QMOE: adapt_qmoe(step); break;
    case IRP_OP_LABEL_ENCODER: return irp_onnx_write_label_encoder(x, step);
    case IRP_OP_FOREST_CLASSIFIER:
    case IRP_OP_FOREST_REGRESSOR: return irp_onnx_write_forest(x, step);
    case IRP_OP_SPLIT: adapt_split(x, step); break;
    case IRP_OP_RNN:
    case IRP_OP_DYNAMIC_QUANTIZE_LSTM:
    case IRP_OP_LSTM:
    case IRP_OP_GRU: adapt_recurrent(x, step); break;
    case IRP_OP_QUANTIZE_LINEAR:
    case IRP_OP_DEQUANTIZE_LINEAR: adapt_quantizing(x, step); break;
    case IRP_OP_BATCH_NORMALIZATION: adapt_batch_norm(x, step); break;
    case IRP_OP_EMBED_LAYER_NORMALIZATION: adapt_embedding(x, step); break;
    case IRP_OP_PAD:
        need_opset(step, irp_onnx_get(step, "mode") == PAD_WRAP, 19);
        return is_empty(step->in[1]) ? step->in[0] : NULL;
    case IRP_OP_SCATTER_ELEMENTS:
    case IRP_OP_SCATTER_ND: need_opset(step, irp_onnx_get(step, "reduction") >= SCATTER_MAX, 18); break;
    case IRP_OP_SQUEEZE:
    case IRP_OP_UNSQUEEZE: return is_empty(step->in[1]) ? step->in[0] : NULL;
    default: break;
    }
    return NULL;
}

void irp_onnx_export_adapted(irp_onnx_export *x, onnx_step *step) {
    fix_ranks(x, step);
    onnx_value *result = adapt(x, step);
    while (step->out_count > 1 && !step->out[step->out_count - 1]) step->out_count--;
    if (result)
        irp_onnx_copy(x, result, step->out[0]);
    else
        irp_onnx_put_step(x, step);
}
