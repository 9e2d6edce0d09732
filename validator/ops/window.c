/* Convolution and pooling. */
#include "validator/ops/window.h"

static int64_t list_at(const irp_call *call, unsigned attribute, int index, int64_t otherwise) {
    irp_span list = call->attribute[attribute];
    return list.len ? (int64_t)irp_span_u64(list, (uint64_t)index * 8) : otherwise;
}

/* Sizes are below 2^62 and attributes below 2^31, so only the window's reach can overflow. */
static irp_status window_reach(irp_call *call, int axis, const irp_window *w, int64_t *reach) {
    IRP_REQUIRE(call->ck, w->kernel > 0, ATTRIBUTE_VALUE, "the kernel is empty on spatial axis %d", axis);
    IRP_REQUIRE(call->ck, irp_mul_i64(w->kernel - 1, w->dilation, reach) && *reach < INT64_MAX / 2,
                SIZE_OVERFLOW, "the dilated kernel overflows on spatial axis %d", axis);
    ++*reach;
    return IRP_OK;
}

static void pad_to_same(irp_window *w, int64_t reach, bool extra_first) {
    int64_t total = (w->output - 1) * w->stride + reach - w->input;
    if (total < 0) total = 0;
    w->before = extra_first ? total - total / 2 : total / 2;
    w->after = total - w->before;
}

static irp_status count_positions(irp_call *call, int axis, int64_t reach, bool ceil_mode, irp_window *w) {
    int64_t padded = w->input + w->before + w->after, room = padded - reach + (ceil_mode ? w->stride - 1 : 0);
    IRP_REQUIRE(call->ck, room >= 0, WINDOW,
                "the window spans %" PRId64 " on spatial axis %d, and the padded input only %" PRId64, reach,
                axis, padded);
    w->output = room / w->stride + 1;
    /* Rounding up adds no window that starts beyond the input. */
    if (ceil_mode && (w->output - 1) * w->stride >= w->input + w->before) w->output--;
    return IRP_OK;
}

irp_status irp_resolve_window(irp_call *call, int axis, int spatial, bool ceil_mode, irp_window *w) {
    int64_t mode = irp_int(call, IRP_WINDOW_AUTO_PAD), reach = 0;
    bool same = mode == IRP_PAD_SAME_UPPER || mode == IRP_PAD_SAME_LOWER;
    w->stride = list_at(call, IRP_WINDOW_STRIDES, axis, 1);
    w->dilation = list_at(call, IRP_WINDOW_DILATIONS, axis, 1);
    w->before = list_at(call, IRP_WINDOW_PADS, axis, 0);
    w->after = list_at(call, IRP_WINDOW_PADS, spatial + axis, 0);
    w->output =
        same && w->input >= 0 ? (int64_t)irp_ceil_div((uint64_t)w->input, (uint64_t)w->stride) : IRP_UNKNOWN;
    IRP_REQUIRE(call->ck, mode == IRP_PAD_EXPLICIT || (w->before == 0 && w->after == 0), ATTRIBUTE_VALUE,
                "it has both auto_pad and pads");
    if (w->kernel < 0) return IRP_OK;
    IRP_TRY(window_reach(call, axis, w, &reach));
    if (w->input < 0) {
        if (w->stride == 1 && (same || w->before + w->after + 1 == reach)) w->output = w->input;
        return IRP_OK;
    }
    if (!same) return count_positions(call, axis, reach, ceil_mode, w);
    pad_to_same(w, reach, mode == IRP_PAD_SAME_LOWER);
    return IRP_OK;
}

/* Gives the number of spatial axes, from a rank or else from the lists, and checks the lists against it. */
static irp_status count_spatial_axes(irp_call *call, int rank, int *spatial) {
    int64_t count = rank >= 0 ? rank - 2 : IRP_UNKNOWN;
    for (unsigned a = IRP_WINDOW_DILATIONS; a <= IRP_WINDOW_STRIDES; a++) {
        unsigned each = a == IRP_WINDOW_PADS ? 2 : 1;
        if (call->attribute[a].len == 0) continue;
        if (count < 0) count = (int64_t)irp_ceil_div(call->attribute[a].len / 8, each);
        IRP_TRY(irp_require_length(call, a, (uint64_t)count * each));
    }
    IRP_TRY(irp_check_rank(call, count + 2));
    *spatial = (int)count;
    return IRP_OK;
}

static irp_status check_channels(irp_call *call, const irp_type *x, const irp_type *w) {
    int64_t groups = irp_int(call, IRP_CONV_GROUP), channels = irp_dim(x, 1), filters = irp_dim(w, 0);
    /* NOLINTBEGIN(clang-analyzer-core.DivideZero): the row's least group, 1, has been checked */
    IRP_REQUIRE(call->ck,
                channels < 0 || (channels % groups == 0 && irp_dims_agree(channels / groups, irp_dim(w, 1))),
                CHANNELS,
                "the input %s has %" PRId64
                " channels, which the filter %s does not take with group %" PRId64,
                IRP_TYPE(call->ck, x), channels, IRP_TYPE(call->ck, w), groups);
    IRP_REQUIRE(call->ck, filters < 0 || filters % groups == 0, CHANNELS,
                "%" PRId64 " filters do not divide into %" PRId64 " groups", filters, groups);
    /* NOLINTEND(clang-analyzer-core.DivideZero) */
    return IRP_OK;
}

static irp_status kernel_extent(irp_call *call, const irp_type *w, int axis, int64_t *kernel) {
    int64_t stated = list_at(call, IRP_WINDOW_KERNEL_SHAPE, axis, IRP_UNKNOWN);
    IRP_REQUIRE(call->ck, irp_dims_agree(stated, irp_dim(w, axis + 2)), SHAPES_AGREE,
                "kernel_shape has %" PRId64 " on spatial axis %d, and the filter is %s", stated, axis,
                IRP_TYPE(call->ck, w));
    *kernel = irp_merge_dims(stated, irp_dim(w, axis + 2));
    return IRP_OK;
}

/* Gives the result's shape; its element type is the input's. */
static irp_status convolve(irp_call *call, const irp_type *x, const irp_type *w, const irp_type *bias,
                           irp_type *y) {
    IRP_REQUIRE(call->ck, irp_dims_agree(x->rank, w->rank), OPERAND_RANK,
                "the input is %s and the filter %s; their ranks must agree", IRP_TYPE(call->ck, x),
                IRP_TYPE(call->ck, w));
    int spatial = 0;
    IRP_TRY(count_spatial_axes(call, x->rank >= 0 ? x->rank : w->rank, &spatial));
    IRP_TRY(check_channels(call, x, w));
    IRP_REQUIRE(call->ck, irp_dims_agree(irp_dim(bias, 0), irp_dim(w, 0)), PARAMETER_LENGTH,
                "the bias has %" PRId64 " values for %" PRId64 " filters", irp_dim(bias, 0), irp_dim(w, 0));
    *y = irp_open_type(x->element, spatial < 0 ? IRP_UNKNOWN : spatial + 2);
    y->dim[0] = irp_dim(x, 0);
    y->dim[1] = irp_merge_dims(irp_dim(w, 0), irp_dim(bias, 0));
    for (int axis = 0; axis < spatial; axis++) {
        irp_window window = {.input = irp_dim(x, axis + 2)};
        IRP_TRY(kernel_extent(call, w, axis, &window.kernel));
        IRP_TRY(irp_resolve_window(call, axis, spatial, false, &window));
        y->dim[axis + 2] = window.output;
    }
    return IRP_OK;
}

static irp_status rule_conv(irp_call *call) {
    irp_type y;
    IRP_TRY(convolve(call, &call->in[0].type, &call->in[1].type, &call->in[2].type, &y));
    return irp_yield(call, 0, &y);
}

static irp_status rule_pool(irp_call *call) {
    const irp_type *x = &call->in[0].type;
    int spatial = 0;
    IRP_REQUIRE(call->ck, call->attribute[IRP_WINDOW_KERNEL_SHAPE].len > 0, ATTRIBUTE_VALUE,
                "kernel_shape is empty");
    IRP_TRY(count_spatial_axes(call, x->rank, &spatial));
    irp_type y = irp_open_type(x->element, spatial + 2);
    y.dim[0] = irp_dim(x, 0);
    y.dim[1] = irp_dim(x, 1);
    for (int axis = 0; axis < spatial; axis++) {
        irp_window w = {irp_dim(x, axis + 2), list_at(call, IRP_WINDOW_KERNEL_SHAPE, axis, 1)};
        IRP_TRY(irp_resolve_window(call, axis, spatial, irp_int(call, IRP_POOL_CEIL_MODE), &w));
        int64_t reach = (w.kernel - 1) * w.dilation + 1;
        IRP_REQUIRE(call->ck, w.before < reach && w.after < reach, WINDOW,
                    "on spatial axis %d, a window of %" PRId64 " would lie wholly in the padding", axis,
                    reach);
        y.dim[axis + 2] = w.output;
    }
    IRP_TRY(irp_yield(call, 0, &y));
    y.element = IRP_I64;
    return irp_yield(call, 1, &y);
}

static const char *const pad_modes[] = {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"};

#define WINDOW(kernel_required) \
    IRP_CHOICE("auto_pad", pad_modes), IRP_INTS("dilations", 1, INT32_MAX), \
        {"kernel_shape", IRP_ATTR_INTS, kernel_required, 1, INT32_MAX}, IRP_INTS("pads", 0, INT32_MAX), \
        IRP_INTS("strides", 1, INT32_MAX)
#define IMAGE(name, types, group) \
    { name, types, 0, group, IRP_RANK_FROM(3) }

const irp_op_info irp_op_CONV = {"Conv",
                                 rule_conv,
                                 {IMAGE("X", IRP_FLOATS, 'T'),
                                  IMAGE("W", IRP_FLOATS, 'T'),
                                  {"B", IRP_FLOATS, IRP_IN_OPTIONAL, 'T', IRP_RANK(1)}},
                                 1,
                                 1,
                                 {WINDOW(false), IRP_INT("group", 1, INT32_MAX, 1)},
                                 IRP_OP_SPATIAL | IRP_OP_BIASED};

const irp_op_info irp_op_MAX_POOL = {"MaxPool",
                                     rule_pool,
                                     {IMAGE("X", IRP_FLOATS | IRP_T(I8) | IRP_T(U8), 0)},
                                     1,
                                     2,
                                     {WINDOW(true), IRP_FLAG("ceil_mode", 0), IRP_FLAG("storage_order", 0)},
                                     IRP_OP_SPATIAL};
