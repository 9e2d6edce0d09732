/* Our operators take the element types of ONNX's latest versions. Older versions took fewer. */
#include "convert/onnx/operators.h"
#include "validator/ops/elementwise.h"

/* Before opset `since`, no input or output could have one of these types. */
typedef struct {
    uint8_t since;
    irp_type_set types;
} addition;

enum { NEVER = UINT8_MAX }; /* only our operator takes them */

#define BF16 IRP_T(BF16)
#define HALVES (IRP_T(F16) | BF16)
#define BYTES (IRP_T(I8) | IRP_T(U8))
#define SHORTS (IRP_T(I16) | IRP_T(U16))
#define SMALL (IRP_SMALL_FLOATS | IRP_SMALL_INTEGERS)
#define NOT_NUMBERS (IRP_T(BOOL) | IRP_T(STRING) | IRP_T(C64) | IRP_T(C128))

/* clang-format off */
static const addition to_all[] = {
    {13, BF16}, {19, IRP_FLOAT8S}, {21, IRP_T(I4) | IRP_T(U4)}, {23, IRP_T(F4E2M1)}, {24, IRP_T(F8E8M0)},
    {25, IRP_T(I2) | IRP_T(U2)}};

static const addition by_operator[][3] = {
    [IRP_OP_ABS] = {{6, IRP_INTEGERS}},
    [IRP_OP_ADD] = {{14, BYTES | SHORTS}},
    [IRP_OP_AVERAGE_POOL] = {{22, BF16}},
    [IRP_OP_BATCH_NORMALIZATION] = {{14, BF16}},
    [IRP_OP_CAST] = {{9, IRP_T(STRING)}},
    [IRP_OP_CLIP] = {{12, IRP_INTEGERS}},
    [IRP_OP_CONCAT] = {{4, IRP_INTEGERS | NOT_NUMBERS}, {NEVER, SMALL}},
    [IRP_OP_CONSTANT_OF_SHAPE] = {{20, BF16 | IRP_FLOAT8S}},
    [IRP_OP_CONV] = {{22, BF16}},
    [IRP_OP_CONV_TRANSPOSE] = {{22, BF16}},
    [IRP_OP_COS] = {{22, BF16}},
    [IRP_OP_CUM_SUM] = {{14, HALVES}},
    [IRP_OP_DEPTH_TO_SPACE] = {{NEVER, SMALL}},
    [IRP_OP_DEQUANTIZE_LINEAR] = {{19, HALVES}, {21, SHORTS}},
    [IRP_OP_DIV] = {{14, BYTES | SHORTS}},
    [IRP_OP_DROPOUT] = {{22, IRP_FLOAT8S}},
    [IRP_OP_ELU] = {{22, BF16}},
    [IRP_OP_EQUAL] = {{11, IRP_NUMBERS & ~IRP_INDICES}, {19, IRP_T(STRING)}},
    [IRP_OP_EXPAND] = {{NEVER, SMALL}},
    [IRP_OP_FLATTEN] = {{9, IRP_INTEGERS | NOT_NUMBERS}, {21, IRP_FLOAT8S}},
    [IRP_OP_GATHER] = {{NEVER, SMALL}},
    [IRP_OP_GATHER_ELEMENTS] = {{NEVER, SMALL}},
    [IRP_OP_GATHER_ND] = {{NEVER, SMALL}},
    [IRP_OP_GEMM] = {{9, IRP_WIDE_INTEGERS}},
    [IRP_OP_GLOBAL_AVERAGE_POOL] = {{22, BF16}},
    [IRP_OP_GLOBAL_MAX_POOL] = {{22, BF16}},
    [IRP_OP_GREATER] = {{9, IRP_INTEGERS}},
    [IRP_OP_GREATER_OR_EQUAL] = {{16, BF16}},
    [IRP_OP_GRU] = {{22, BF16}},
    [IRP_OP_HARD_SIGMOID] = {{22, BF16}},
    [IRP_OP_HARD_SWISH] = {{22, BF16}},
    [IRP_OP_IF] = {{16, BF16}},
    [IRP_OP_INSTANCE_NORMALIZATION] = {{22, BF16}},
    [IRP_OP_IS_INF] = {{20, HALVES | IRP_FLOAT8S}},
    [IRP_OP_IS_NAN] = {{20, IRP_FLOAT8S}},
    [IRP_OP_LEAKY_RELU] = {{16, BF16}},
    [IRP_OP_LESS] = {{9, IRP_INTEGERS}},
    [IRP_OP_LESS_OR_EQUAL] = {{16, BF16}},
    [IRP_OP_LOOP] = {{16, BF16}},
    [IRP_OP_LSTM] = {{22, BF16}},
    [IRP_OP_MAT_MUL] = {{9, IRP_WIDE_INTEGERS}},
    [IRP_OP_MAX] = {{12, IRP_INTEGERS}},
    [IRP_OP_MAX_POOL] = {{12, BYTES}, {22, BF16}},
    [IRP_OP_MIN] = {{12, IRP_INTEGERS}},
    [IRP_OP_MUL] = {{14, BYTES | SHORTS}},
    [IRP_OP_NEG] = {{6, IRP_SIGNED}},
    [IRP_OP_ONE_HOT] = {{NEVER, BF16 | SMALL}},
    [IRP_OP_PAD] = {{11, IRP_INTEGERS}, {13, NOT_NUMBERS}, {21, IRP_FLOAT8S}},
    [IRP_OP_POW] = {{12, IRP_INTEGERS}},
    [IRP_OP_PRELU] = {{9, IRP_WIDE_INTEGERS}, {16, BF16}},
    [IRP_OP_QLINEAR_MAT_MUL] = {{21, HALVES | IRP_FLOAT8S}},
    [IRP_OP_QUANTIZE_LINEAR] = {{19, HALVES}, {21, SHORTS}},
    [IRP_OP_REDUCE_MAX] = {{12, BYTES}, {20, IRP_T(BOOL)}},
    [IRP_OP_REDUCE_MIN] = {{12, BYTES}, {20, IRP_T(BOOL)}},
    [IRP_OP_RELU] = {{14, IRP_SIGNED}},
    [IRP_OP_RESHAPE] = {{5, IRP_INTEGERS | NOT_NUMBERS}},
    [IRP_OP_ROUND] = {{22, BF16}},
    [IRP_OP_SCAN] = {{16, BF16}},
    [IRP_OP_SCATTER_ND] = {{NEVER, SMALL}},
    [IRP_OP_SELU] = {{22, BF16}},
    [IRP_OP_SIN] = {{22, BF16}},
    [IRP_OP_SLICE] = {{NEVER, SMALL}},
    [IRP_OP_SOFTPLUS] = {{22, BF16}},
    [IRP_OP_SPACE_TO_DEPTH] = {{NEVER, SMALL}},
    [IRP_OP_SPLIT] = {{NEVER, SMALL}},
    [IRP_OP_SQUEEZE] = {{21, IRP_FLOAT8S}},
    [IRP_OP_SUB] = {{14, BYTES | SHORTS}},
    [IRP_OP_TILE] = {{NEVER, SMALL}},
    [IRP_OP_TOP_K] = {{11, IRP_INTEGERS}, {24, BF16}},
    [IRP_OP_TRANSPOSE] = {{21, IRP_FLOAT8S}},
    [IRP_OP_TRILU] = {{NEVER, SMALL}},
    [IRP_OP_UNSQUEEZE] = {{21, IRP_FLOAT8S}},
    [IRP_OP_WHERE] = {{16, BF16}},
};
/* clang-format on */

static uint32_t latest_addition(const addition *list, size_t count, unsigned element, uint32_t since) {
    for (size_t i = 0; i < count; i++)
        if (irp_element_in(element, list[i].types) && list[i].since > since) since = list[i].since;
    return since;
}

uint32_t irp_onnx_type_since(irp_op op, unsigned element) {
    uint32_t since = latest_addition(to_all, IRP_COUNT(to_all), element, 0);
    if (op >= IRP_COUNT(by_operator)) return since;
    return latest_addition(by_operator[op], IRP_COUNT(by_operator[0]), element, since);
}

IRP_HOT irp_status check_tensor(const onnx_node *node, const onnx_operator *row, uint32_t opset,
                                const char *side, uint32_t position, uint32_t tensor) {
    const irp_graph *graph = &node->scope->graph->draft->view; /* its tables are always current */
    if (tensor >= irp_record_count(graph->private_.table, IRP_TABLE_TENSORS)) return IRP_OK;
    unsigned element = irp_span_u8(irp_tensor_record(graph, tensor), IRP_TENSOR_ELEMENT);
    if (element == IRP_F32 && row->op != IRP_OP_EQUAL) return IRP_OK; /* the usual case, for speed */
    if (element == IRP_I64 && row->op == IRP_OP_TOP_K && position == 1) return IRP_OK; /* K, and Indices */
    uint32_t since = irp_onnx_type_since(row->op, element);
    IRP_REQUIRE(node->scope->import->ck, since != NEVER, OPERAND_TYPE,
                "%s %" PRIu32 " is %s, which ONNX's %s does not allow", side, position,
                irp_element_name(element), row->name);
    IRP_REQUIRE(node->scope->import->ck, opset >= since, OPERAND_TYPE,
                "%s %" PRIu32 " is %s, which %s does not allow before opset %" PRIu32
                "; this is opset %" PRIu32,
                side, position, irp_element_name(element), row->name, since, opset);
    return IRP_OK;
}

irp_status irp_onnx_check_input_types(const onnx_node *node, const onnx_operator *row, uint32_t opset) {
    irp_indices inputs = onnx_indices(&node->inputs);
    for (uint32_t i = 0; i < inputs.count; i++)
        IRP_TRY(check_tensor(node, row, opset, "input", i, inputs.at[i]));
    return IRP_OK;
}

irp_status irp_onnx_check_result_types(const onnx_node *node, const onnx_operator *row, uint32_t opset) {
    const irp_result *results = IRP_ITEMS(node->results, irp_result);
    for (uint32_t i = 0; i < IRP_ITEM_COUNT(node->results, irp_result); i++)
        if (results[i].present) IRP_TRY(check_tensor(node, row, opset, "output", i, results[i].tensor));
    return IRP_OK;
}
