/* Tengine's operators that move data. Sizes come from Shape nodes, which fold as soon as they are known, so
 * that an input without dimensions can be bound later. */
#include "convert/tengine/importer.h"

irp_status irp_tengine_along_axis(tg_call *call) {
    return tg_give(
        call,
        &(irp_step){call->node->op->same_as, {call->in, call->in_count}, {{"axis", call->node->param[0]}}});
}

/* The list in the node's parameters; false if it is empty or too long to express. */
static bool load_list(const tg_call *call, int64_t out[IRP_MAX_SETTING_INTS], irp_ints *list) {
    *list = (irp_ints){out, irp_index_count(call->node->list)};
    if (list->count == 0 || list->count > IRP_MAX_SETTING_INTS) return false;
    for (unsigned i = 0; i < list->count; i++) out[i] = tg_i32(call->node->list, 4 * (uint64_t)i);
    return true;
}

static irp_status cut_at_points(tg_call *call, int64_t axis) {
    irp_composer *c = &call->c;
    int64_t sizes[IRP_MAX_SETTING_INTS];
    irp_ints list;
    if (call->node->list.len == 0) return tg_give(call, IRP_STEP(SPLIT, {call->in, 1}, {{"axis", axis}}));
    if (!load_list(call, sizes, &list)) return IRP_OK;
    uint32_t last_point = irp_compose_ints(c, IRP_LIST(sizes[list.count - 1]));
    for (unsigned i = list.count - 1; i > 0; i--) sizes[i] -= sizes[i - 1];
    uint32_t first_sizes = irp_compose_ints(c, list);
    uint32_t whole = irp_compose(
        c, IRP_STEP(SHAPE, {call->in, 1}, {{"start", axis}, {"end", axis == -1 ? INT64_MAX : axis + 1}}));
    uint32_t rest = irp_compose(c, IRP_STEP(SUB, IRP_OF(whole, last_point)));
    uint32_t split = irp_compose(c, IRP_STEP(CONCAT, IRP_OF(first_sizes, rest), {{"axis", 0}}));
    return tg_give(call, IRP_STEP(SPLIT, IRP_OF(call->in[0], split), {{"axis", axis}}));
}

irp_status irp_tengine_slice(tg_call *call) {
    const int32_t *p = call->node->param;
    if (p[TG_SLICE_CAFFE]) return cut_at_points(call, p[0]);
    if (!p[TG_SLICE_MXNET] && !p[TG_SLICE_ONNX]) return IRP_OK;
    int64_t begin = p[TG_SLICE_BEGIN], end = p[TG_SLICE_END];
    if (begin < 0 || end <= begin || (!p[TG_SLICE_MXNET] && p[TG_SLICE_STEP] > 1)) return IRP_OK;
    /* Only ONNX's form clamps its end, and neither its beginning. */
    irp_type x = tg_input_type(call, 0);
    int64_t axis = p[0] < 0 ? (int64_t)p[0] + x.rank : p[0];
    int64_t size = axis >= 0 && axis < x.rank ? x.dim[axis] : IRP_UNKNOWN;
    IRP_REQUIRE(call->c.ck, size < 0 || (p[TG_SLICE_MXNET] ? end <= size : begin < size), INDEX_RANGE,
                "it takes elements %" PRId64 " to %" PRId64 " of an axis of %" PRId64, begin, end, size);
    uint32_t in[] = {call->in[0], 0, 0, 0};
    const int64_t values[] = {begin, end, p[0]};
    for (unsigned i = 0; i < 3; i++) in[1 + i] = irp_compose_ints(&call->c, IRP_LIST(values[i]));
    return tg_give(call, IRP_STEP(SLICE, {in, 4}));
}

irp_status irp_tengine_shuffle(tg_call *call) {
    irp_composer *c = &call->c;
    int32_t group = call->node->param[0];
    IRP_REQUIRE(c->ck, group > 0, ATTRIBUTE_VALUE, "group is %" PRId32 ", expected 1 or more", group);
    uint32_t head = irp_compose_ints(c, IRP_LIST(0, group, -1));
    uint32_t plane = irp_compose(c, IRP_STEP(SHAPE, {call->in, 1}, {{"start", 2}}));
    uint32_t shape = irp_compose(c, IRP_STEP(CONCAT, IRP_OF(head, plane), {{"axis", 0}}));
    uint32_t groups = irp_compose_move(c, IRP_STEP(RESHAPE, IRP_OF(call->in[0], shape)));
    uint32_t mixed =
        irp_compose_move(c, IRP_STEP(TRANSPOSE, IRP_OF(groups), {{"perm", .ints = IRP_LIST(0, 2, 1, 3, 4)}}));
    shape = irp_compose(c, IRP_STEP(SHAPE, {call->in, 1}));
    return tg_give(call, IRP_STEP(RESHAPE, IRP_OF(mixed, shape)));
}

/* Releases that had the packer give [N, rest, 1, 1], and later ones [N, rest]. */
irp_status irp_tengine_flatten(tg_call *call) {
    static const int64_t shape[] = {0, -1, 1, 1};
    int rank = tg_input_type(call, 0).rank, declared = call->out->declared.rank;
    if (call->node->param[0] != 1 || call->node->param[1] < (rank < 0 ? 3 : rank - 1)) return IRP_OK;
    bool keeps_four = declared == 4 || (declared < 0 && call->is_packed);
    uint32_t target = irp_compose_ints(&call->c, (irp_ints){shape, keeps_four ? 4 : 2});
    return tg_give(call, IRP_STEP(RESHAPE, IRP_OF(call->in[0], target)));
}

irp_status irp_tengine_reshape(tg_call *call) {
    enum { IS_MXNET, REVERSE, SHAPE, IS_ONNX };
    const int32_t *p = call->node->param;
    int64_t dims[IRP_MAX_SETTING_INTS];
    irp_ints list;
    if (p[REVERSE] || !load_list(call, dims, &list)) return IRP_OK;
    /* -2 to -4 are MXNet's codes, and elsewhere a zero drops its dimension. */
    for (unsigned i = 0; i < list.count; i++)
        if ((dims[i] < -1 && dims[i] >= -4) || (dims[i] == 0 && !p[IS_MXNET] && !p[IS_ONNX])) return IRP_OK;
    uint32_t target = irp_compose_ints(&call->c, list);
    return tg_give(call, IRP_STEP(RESHAPE, IRP_OF(call->in[0], target)));
}

/* TRANSPOSE has a list. PERMUTE has a flag and four axes, of which it uses as many as the rank. */
irp_status irp_tengine_transpose(tg_call *call) {
    int64_t axes[IRP_MAX_SETTING_INTS];
    irp_ints list = {axes, tg_input_type(call, 0).rank == 3 ? 3 : 4};
    for (unsigned i = 0; i < list.count; i++) axes[i] = call->node->param[1 + i];
    if (call->node->op->list_word && !load_list(call, axes, &list)) return IRP_OK;
    return tg_give(call, IRP_STEP(TRANSPOSE, {call->in, 1}, {{"perm", .ints = list}}));
}
