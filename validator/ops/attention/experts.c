/* Products in which each token chooses its matrices. */
#include "validator/ops/attention/experts.h"

#include "validator/ops/scales.h"

static irp_status infer_grouped_mat_mul(irp_call *call) {
    bool is_transposed = irp_int(call, IRP_GROUPED_TRANSPOSED) != 0;
    int64_t tokens = irp_input_axis(call, IRP_GROUPED_INPUT, 0),
            inner = irp_input_axis(call, IRP_GROUPED_INPUT, 1);
    int64_t groups = irp_input_axis(call, IRP_GROUPED_WEIGHTS, 0);
    int64_t columns = irp_input_axis(call, IRP_GROUPED_WEIGHTS, is_transposed ? 1 : 2);
    int64_t picks = irp_input_axis(call, IRP_GROUPED_INDICES, 1);
    IRP_TRY(irp_expect_dims(
        call, IRP_GROUPED_WEIGHTS,
        IRP_DIM_LIST(groups, is_transposed ? columns : inner, is_transposed ? inner : columns)));
    IRP_TRY(irp_expect_dims(call, IRP_GROUPED_INDICES, IRP_DIM_LIST(tokens, picks)));
    IRP_TRY(irp_expect_dims(call, IRP_GROUPED_BIAS, IRP_DIM_LIST(groups, columns)));
    IRP_TRY(irp_expect_places(call, IRP_GROUPED_INDICES, 1, groups, "groups"));
    return irp_give_dims(call, 0, call->in[IRP_GROUPED_INPUT].type.element,
                         IRP_DIM_LIST(tokens, picks, columns));
}

static irp_status read_packing(irp_call *call, irp_mixture *m) {
    int64_t bits = irp_int(call, IRP_QMOE_BITS), block = irp_int(call, IRP_QMOE_BLOCK_SIZE);
    IRP_REQUIRE(call->ck, bits == 2 || bits == 4 || bits == 8, ATTRIBUTE_VALUE,
                "expert_weight_bits is %" PRId64 ", expected 2, 4 or 8", bits);
    IRP_REQUIRE(call->ck, block == 0 || (block >= 16 && (block & (block - 1)) == 0), ATTRIBUTE_VALUE,
                "block_size is %" PRId64 ", expected a power of 2 from 16 up", block);
    *m = (irp_mixture){
        .per_element = 8 / bits,
        .layer = {{.weights = 2, .scales = 3, .bias = 4, .zero_points = IRP_QMOE_ZERO_POINTS},
                  {.weights = 5, .scales = 6, .bias = 7, .zero_points = IRP_QMOE_ZERO_POINTS + 1}}};
    return IRP_OK;
}

/* Old files give each matrix with its two dimensions exchanged, although the elements lie as in new ones. So
 * the second layer's shape has the inner width on one axis or the other. */
static irp_status size_layers(irp_call *call, irp_mixture *m, int64_t hidden, bool are_exchanged) {
    int64_t gates = irp_int(call, IRP_MOE_ACTIVATION) == IRP_MOE_SWIGLU ? 2 : 1;
    m->layer[0].columns = m->layer[1].rows = hidden;
    IRP_TRY(irp_dim_product(call, irp_input_axis(call, m->layer[1].weights, are_exchanged ? 1 : 2),
                            are_exchanged ? 1 : m->per_element, &m->layer[1].columns));
    return irp_dim_product(call, m->layer[1].columns, gates, &m->layer[0].rows);
}

static bool may_have_rows(const irp_call *call, const irp_mixture *m, bool are_exchanged) {
    for (const irp_expert_layer *layer = m->layer; layer < m->layer + 2; layer++)
        if (!irp_dims_agree(irp_input_axis(call, layer->weights, 1),
                            are_exchanged ? layer->columns : layer->rows))
            return false;
    return true;
}

/* Scales and zero points go by row, or at rank 3 by block. Zero points are packed along their last axis. */
static irp_status check_scales(irp_call *call, const irp_mixture *m, const irp_expert_layer *layer) {
    int64_t block = irp_int(call, IRP_QMOE_BLOCK_SIZE);
    int64_t blocks = block ? irp_dim_ceil_quotient(call, layer->columns, block) : 1;
    int rank = call->in[layer->scales].type.rank;
    IRP_TRY(irp_check_scales(call, layer->scales, IRP_SCALE_OF_BLOCKS));
    if (rank < 0) return IRP_OK;
    if (rank == 2) {
        IRP_TRY(irp_expect_dims(call, layer->scales, IRP_DIM_LIST(m->experts, layer->rows)));
        return irp_expect_dims(
            call, layer->zero_points,
            IRP_DIM_LIST(m->experts, irp_dim_ceil_quotient(call, layer->rows, m->per_element)));
    }
    IRP_TRY(irp_expect_dims(call, layer->scales, IRP_DIM_LIST(m->experts, layer->rows, blocks)));
    return irp_expect_dims(
        call, layer->zero_points,
        IRP_DIM_LIST(m->experts, layer->rows, irp_dim_ceil_quotient(call, blocks, m->per_element)));
}

static irp_status check_layer(irp_call *call, const irp_mixture *m, const irp_expert_layer *layer,
                              bool are_exchanged) {
    int64_t outer = are_exchanged ? layer->columns : layer->rows;
    int64_t packed = are_exchanged ? layer->rows : layer->columns;
    IRP_TRY(irp_expect_some(call, layer->weights, layer->columns, "a width"));
    IRP_REQUIRE(call->ck,
                irp_must_divide(call, m->per_element, packed) &&
                    irp_must_divide(call, m->per_element, layer->columns),
                CHANNELS, "the rows of %s do not fill whole bytes", call->op->inputs[layer->weights].name);
    IRP_TRY(irp_expect_dims(call, layer->weights,
                            IRP_DIM_LIST(m->experts, outer, irp_dim_quotient(call, packed, m->per_element))));
    IRP_TRY(irp_expect_dims(call, layer->bias, IRP_DIM_LIST(m->experts, layer->rows)));
    return call->op == &irp_op_QMOE ? check_scales(call, m, layer) : IRP_OK;
}

static irp_status check_routing(irp_call *call, irp_mixture *m) {
    const irp_type *x = &call->in[IRP_MOE_INPUT].type;
    int64_t k = irp_int(call, IRP_MOE_K);
    m->experts = irp_input_axis(call, IRP_MOE_ROUTER, 1);
    IRP_TRY(irp_dim_product(call, irp_dim(x, 0), x->rank == 3 ? x->dim[1] : 1, &m->tokens));
    IRP_TRY(irp_expect_dims(call, IRP_MOE_ROUTER, IRP_DIM_LIST(m->tokens, m->experts)));
    IRP_REQUIRE(call->ck, irp_must_be_at_most(call, k, m->experts), ATTRIBUTE_VALUE,
                "k is %" PRId64 ", and there are %" PRId64 " experts", k, m->experts);
    if (call->op != &irp_op_QMOE) return IRP_OK;
    return irp_expect_dims(call, IRP_QMOE_ROUTER_WEIGHTS, IRP_DIM_LIST(m->tokens, m->experts));
}

irp_status irp_resolve_mixture(irp_call *call, irp_mixture *m) {
    int64_t hidden = irp_input_axis(call, IRP_MOE_INPUT, call->in[IRP_MOE_INPUT].type.rank - 1);
    *m = (irp_mixture){.per_element = 1, .layer = {{.weights = 2, .bias = 3}, {.weights = 4, .bias = 5}}};
    if (call->op == &irp_op_QMOE) IRP_TRY(read_packing(call, m));
    IRP_REQUIRE(call->ck,
                irp_int(call, IRP_MOE_ACTIVATION) != IRP_MOE_SWIGLU || irp_is_on(call, IRP_MOE_FUSION),
                ATTRIBUTE_VALUE, "swiglu_fusion is %" PRId64 ", expected 1 for swiglu with two layers",
                irp_int(call, IRP_MOE_FUSION));
    IRP_REQUIRE(call->ck, irp_float(call, IRP_MOE_LIMIT) >= 0, ATTRIBUTE_VALUE,
                "swiglu_limit is not 0 or more");
    IRP_TRY(check_routing(call, m));
    irp_mixture exchanged = *m;
    IRP_TRY(size_layers(call, m, hidden, false));
    IRP_TRY(size_layers(call, &exchanged, hidden, true));
    bool are_exchanged = !may_have_rows(call, m, false) && may_have_rows(call, &exchanged, true);
    if (are_exchanged) *m = exchanged;
    IRP_TRY(check_layer(call, m, &m->layer[0], are_exchanged));
    return check_layer(call, m, &m->layer[1], are_exchanged);
}

static irp_status infer_mixture(irp_call *call) {
    const irp_type *x = &call->in[IRP_MOE_INPUT].type;
    irp_mixture m;
    IRP_TRY(irp_resolve_mixture(call, &m));
    return irp_give_dims(call, 0, x->element, x->dim, x->rank);
}

static const char *const activations[] = {"relu", "gelu", "silu", "identity", "swiglu"};

/* clang-format off */
#define NEEDED(name, ranks) IRP_FLOAT_INPUT(name, 0, 'T', ranks)
#define OPTIONAL(name) IRP_FLOAT_INPUT(name, IRP_IN_OPTIONAL, 'T', IRP_RANK(2))
#define ROUTED NEEDED("input", IRP_RANKS(2, 3)), NEEDED("router_probs", IRP_RANK(2))
#define LAYER(fc) NEEDED(fc "_experts_weights", IRP_RANK(3)), OPTIONAL(fc "_experts_bias")
#define PACKED_LAYER(fc) \
    {fc "_experts_weights", IRP_T(U8), .ranks = IRP_RANK(3)}, \
    IRP_SCALES_INPUT(fc "_scales", 'S', IRP_RANKS(2, 3)), OPTIONAL(fc "_experts_bias")
#define ZERO_POINTS(fc) {fc "_zero_points", IRP_T(U8), .flags = IRP_IN_OPTIONAL, .ranks = IRP_RANKS(2, 3)}
#define ATTRIBUTES \
    IRP_FLOAT("activation_alpha", 1), IRP_FLOAT("activation_beta", 0), IRP_CHOICE("activation_type", activations), \
    IRP_INT("k", 1, INT32_MAX, 1), IRP_SWITCH("normalize_routing_weights", 0), IRP_SWITCH("swiglu_fusion", 0), \
    IRP_FLOAT("swiglu_limit", __builtin_inff())

IRP_OP(GROUPED_MAT_MUL, infer_grouped_mat_mul, .traits = IRP_OP_OPEN_SIZES,
    IRP_INPUTS(NEEDED("input", IRP_RANK(2)), NEEDED("weights", IRP_RANK(3)),
               IRP_PLACES_INPUT("group_indices", IRP_INDICES, 0, IRP_RANK(2)), OPTIONAL("bias")),
    IRP_OUTPUTS(1, 1), IRP_ATTRIBUTES(IRP_INT("transB", INT64_MIN, INT64_MAX, 0)));
IRP_OP(MOE, infer_mixture, .traits = IRP_OP_OPEN_SIZES, IRP_INPUTS(ROUTED, LAYER("fc1"), LAYER("fc2")),
    IRP_OUTPUTS(1, 1), IRP_ATTRIBUTES(ATTRIBUTES));
IRP_OP(QMOE, infer_mixture, .traits = IRP_OP_OPEN_SIZES,
    IRP_INPUTS(ROUTED, PACKED_LAYER("fc1"), PACKED_LAYER("fc2"), ZERO_POINTS("fc1"), ZERO_POINTS("fc2"),
               OPTIONAL("router_weights")),
    IRP_OUTPUTS(1, 1),
    IRP_ATTRIBUTES(ATTRIBUTES, IRP_INT("block_size", 0, INT32_MAX, 0), IRP_INT("expert_weight_bits", 2, 8, 4)));
/* clang-format on */
