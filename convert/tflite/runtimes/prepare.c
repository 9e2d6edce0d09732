/* One operator, as LiteRT prepares it: it computes the shapes of its results, and queues its callees. */
#include "convert/tflite/runtimes/prepare.h"

static irp_type type_of(const irp_tflite_node *node, uint32_t tensor) {
    irp_tensor stored = {.type = IRP_UNKNOWN_TYPE};
    irp_get_tensor(irp_draft_view(node->draft), tensor, &stored);
    return stored.type;
}

/* LiteRT rounds (size + stride - window) / stride towards zero. So a window that is a little too large gives
 * it an empty result, which our shape rule refuses. */
static bool window_gives_nothing(const irp_tflite_node *node) {
    enum { PADDING, STRIDE_H = 2, POOL_HEIGHT = 4, CONV_DILATION_H, DEPTHWISE_DILATION_H, VALID = 1 };
    bool is_pool =
        node->code == TFL_AVERAGE_POOL_2D || node->code == TFL_L2_POOL_2D || node->code == TFL_MAX_POOL_2D;
    if (!is_pool && node->code != TFL_CONV_2D && node->code != TFL_DEPTHWISE_CONV_2D) return false;
    if (tfl_byte(node->options, PADDING) != VALID || node->inputs.count < (is_pool ? 1 : 2)) return false;
    irp_type x = type_of(node, node->inputs.at[0]), filter = type_of(node, node->inputs.at[is_pool ? 0 : 1]);
    unsigned dilation_h = node->code == TFL_CONV_2D ? CONV_DILATION_H : DEPTHWISE_DILATION_H;
    bool is_empty = false;
    for (unsigned i = 0; i < 2; i++) { /* each field for the width stands before that for the height */
        int64_t size = irp_dim(&x, 1 + (int)i), stride = tfl_i32(node->options, STRIDE_H - i);
        int64_t taps = is_pool ? tfl_i32(node->options, POOL_HEIGHT - i) : irp_dim(&filter, 1 + (int)i);
        if (size < 0 || size > INT32_MAX || taps < 1 || taps > INT32_MAX || stride < 1) return false;
        int64_t dilation = is_pool ? 1 : irp_fb_int(node->options, dilation_h - i, 4, 1);
        int64_t count = (size + stride - ((taps - 1) * dilation + 1)) / stride;
        if (count < 0) return false;
        is_empty |= count == 0;
    }
    return is_empty;
}

/* LiteRT takes as many whole rows as the input holds, which may be none. */
static bool product_gives_nothing(const irp_tflite_node *node) {
    enum { KEEP_NUM_DIMS = 2 };
    if (node->code != TFL_FULLY_CONNECTED || node->inputs.count < 2 || tfl_byte(node->options, KEEP_NUM_DIMS))
        return false;
    irp_type x = type_of(node, node->inputs.at[0]), weights = type_of(node, node->inputs.at[1]);
    return irp_shape_is_fixed(&x) && irp_element_count(&x) < irp_dim(&weights, 1);
}

static void note_calls(tfl_allocation *allocation, const irp_tflite_node *node) {
    tfl_import *import = &allocation->import;
    size_t first_argument = IRP_ITEM_COUNT(allocation->arguments, irp_type);
    bool chooses = node->code == TFL_IF || node->code == TFL_STABLEHLO_CASE;
    for (uint32_t i = chooses ? 1 : 0; i < node->inputs.count; i++) {
        irp_type type = type_of(node, node->inputs.at[i]);
        if (irp_spend_work(&import->base, sizeof type) == IRP_OK)
            irp_builder_append(import->base.builder, &allocation->arguments, IRP_BYTES_OF(type));
    }
    int32_t callees[IRP_TFLITE_MAX_CALLEES];
    unsigned count = irp_tflite_callees(node->options_type, node->options, callees);
    for (unsigned i = 0; i < count; i++) {
        tfl_pending_call call = {(uint32_t)callees[i], first_argument};
        irp_fb_table callee = irp_fb_item(import->model, TFL_MODEL_SUBGRAPHS, call.subgraph);
        bool fits = irp_index_count(tfl_ints(callee, TFL_GRAPH_INPUTS)) ==
                    IRP_ITEM_COUNT(allocation->arguments, irp_type) - first_argument;
        if (fits && irp_spend_work(&import->base, sizeof call) == IRP_OK)
            irp_builder_append(import->base.builder, &allocation->calls, IRP_BYTES_OF(call));
    }
}

static irp_status check_condition(const irp_tflite_node *node) {
    irp_type type = type_of(node, node->inputs.at[0]);
    IRP_REQUIRE(node->ck, irp_dims_agree(irp_element_count(&type), 1), BODY_FIT,
                "the condition is %s, expected a single bool", IRP_TYPE(node->ck, &type));
    return IRP_OK;
}

/* The sizes that the file stores for these results need not be the ones that LiteRT computes. */
static void leave_results_open(const irp_tflite_node *node) {
    for (irp_result *result = node->results; result < node->results + node->result_count; result++) {
        if (!result->present) continue;
        for (int i = 0; i < result->declared.rank; i++) result->declared.dim[i] = IRP_UNKNOWN;
        result->tensor = tfl_add_as_declared(node->draft, result);
    }
}

void irp_tflite_prepare(tfl_allocation *allocation, irp_tflite_node *node, bool is_known) {
    int32_t callees[IRP_TFLITE_MAX_CALLEES];
    bool calls = irp_tflite_callees(node->options_type, node->options, callees) > 0;
    for (uint32_t r = 0; r < node->result_count; r++) node->results[r].trust = IRP_HINT;
    if (is_known && node->code == TFL_IF) check_condition(node);
    if (is_known &&
        (node->code == TFL_IF || node->code == TFL_WHILE || (calls && node->options_type > TFL_SECOND_UNION)))
        note_calls(allocation, node);
    bool gives_nothing = window_gives_nothing(node) || product_gives_nothing(node);
    if (calls || gives_nothing || !is_known || !irp_tflite_translate(node)) leave_results_open(node);
    /* LiteRT stops preparing at a result whose shape needs a run. What is computed from a SHAPE may. */
    bool needs_a_run = node->code == TFL_SHAPE;
    for (uint32_t r = 0; r < node->result_count; r++) {
        irp_type type = type_of(node, node->results[r].tensor);
        needs_a_run |= !irp_shape_is_fixed(&type);
    }
    allocation->rest_may_not_run = allocation->is_in_callee && needs_a_run;
}
