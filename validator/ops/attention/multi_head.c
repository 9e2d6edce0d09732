/* onnxruntime's attention with a mask of padding: MultiHeadAttention, and the two operators that first
 * project their input into queries, keys and values. */
#include "validator/ops/attention/attention.h"
#include "validator/ops/scales.h"

/* A list holds where each sequence ends, and may go on with where it starts, or with what only GPUs read. */
static irp_status check_mask_list(irp_call *call, unsigned input, int64_t batch, bool may_have_starts) {
    int64_t length = irp_input_axis(call, input, 0), twice, thrice;
    IRP_TRY(irp_dim_product(call, batch, 2, &twice));
    IRP_TRY(irp_dim_sum(call, twice, batch, &thrice));
    IRP_TRY(irp_dim_sum(call, thrice, 2, &thrice));
    IRP_REQUIRE(call->ck,
                IRP_MUST_MEET_ONE(call, {length, IRP_DIMS_EQUAL, batch},
                                  {length, IRP_DIMS_EQUAL, may_have_starts ? twice : batch},
                                  {length, IRP_DIMS_EQUAL, thrice}),
                SHAPES_AGREE, "%s has %" PRId64 " values, expected %" PRId64 ", one for each sequence",
                call->op->inputs[input].name, length, batch);
    return IRP_OK;
}

static irp_status check_padding_mask(irp_call *call, unsigned input, const irp_attention *a) {
    if (call->in[input].type.rank > 1) irp_wait_for_keys(call, a);
    switch (call->in[input].type.rank) {
    case 1: return check_mask_list(call, input, a->batch, false);
    case 2: return irp_expect_dims(call, input, IRP_DIM_LIST(a->batch, a->keys));
    default: return irp_expect_dims(call, input, IRP_DIM_LIST(a->batch, a->queries, a->keys));
    }
}

/* A mask_index has two forms more: a list with starts, and a single column, which masks nothing. */
static irp_status check_mask_index(irp_call *call, unsigned input, const irp_attention *a) {
    const irp_type *mask = &call->in[input].type;
    int64_t rows = irp_dim(mask, 0), columns = irp_dim(mask, 1);
    if (mask->rank == 1) {
        IRP_TRY(check_mask_list(call, input, a->batch, true));
        return irp_expect_places(call, input, 0, IRP_UNKNOWN, "keys");
    }
    bool fits = mask->rank == 2 && irp_must_stretch(call, rows, a->batch) &&
                irp_must_stretch(call, columns, a->keys) &&
                IRP_MUST_MEET_ONE(call, {rows, IRP_DIMS_EQUAL, a->batch}, {columns, IRP_DIMS_EQUAL, 1});
    return fits ? IRP_OK : check_padding_mask(call, input, a);
}

/* How the columns of the weights are shared out: as many for the keys as for the queries, and then the
 * values.
 */
static irp_status read_widths(irp_call *call, int64_t *key_width, int64_t *value_width) {
    int64_t columns = irp_input_axis(call, IRP_PROJECTED_WEIGHTS, 1);
    irp_span widths = call->op == &irp_op_QATTENTION ? IRP_EMPTY : call->attribute[IRP_PROJECTED_WIDTHS];
    if (widths.len == 0) {
        IRP_REQUIRE(call->ck, irp_must_divide(call, 3, columns), CHANNELS,
                    "the weights have %" PRId64
                    " columns, expected as many each for queries, keys and values",
                    columns);
        *key_width = *value_width = irp_dim_quotient(call, columns, 3);
        return IRP_OK;
    }
    IRP_TRY(irp_require_length(call, IRP_PROJECTED_WIDTHS, 3));
    *key_width = irp_i64_at(widths, 1);
    *value_width = irp_i64_at(widths, 2);
    IRP_REQUIRE(call->ck, irp_i64_at(widths, 0) == *key_width, ATTRIBUTE_VALUE,
                "qkv_hidden_sizes gives the queries %" PRId64 " and the keys %" PRId64 ", expected the same",
                irp_i64_at(widths, 0), *key_width);
    IRP_REQUIRE(call->ck, irp_must_equal(call, columns, 2 * *key_width + *value_width), CHANNELS,
                "the weights have %" PRId64 " columns, and qkv_hidden_sizes adds up to %" PRId64, columns,
                2 * *key_width + *value_width);
    return IRP_OK;
}

static irp_status read_projection(irp_call *call, irp_attention *a) {
    int64_t columns = irp_input_axis(call, IRP_PROJECTED_WEIGHTS, 1), key_width, value_width;
    a->batch = irp_input_axis(call, IRP_PROJECTED_INPUT, 0);
    a->queries = a->new_keys = irp_input_axis(call, IRP_PROJECTED_INPUT, 1);
    a->heads = a->kv_heads = irp_int(call, IRP_MHA_HEADS);
    IRP_TRY(irp_expect_dims(call, IRP_PROJECTED_WEIGHTS,
                            IRP_DIM_LIST(irp_input_axis(call, IRP_PROJECTED_INPUT, 2), columns)));
    IRP_TRY(irp_expect_dims(call, IRP_PROJECTED_BIAS, IRP_DIM_LIST(columns)));
    IRP_TRY(read_widths(call, &key_width, &value_width));
    IRP_TRY(irp_split_into_heads(call, IRP_PROJECTED_WEIGHTS, key_width, a->heads, &a->head_size));
    return irp_split_into_heads(call, IRP_PROJECTED_WEIGHTS, value_width, a->heads, &a->value_size);
}

/* One tensor holds the keys, and then the values. */
static irp_status read_stacked_past(irp_call *call, unsigned past, irp_attention *a) {
    bool gives_present = irp_gives(call, 1);
    IRP_REQUIRE(call->ck, gives_present || !call->in[past].present, OPERAND_ABSENT,
                "it has past, and so must give present");
    IRP_REQUIRE(call->ck, !gives_present || irp_must_equal(call, a->head_size, a->value_size),
                ATTRIBUTE_VALUE,
                "qkv_hidden_sizes makes keys and values differ in size, and present must hold both");
    a->past = call->in[past].present ? irp_input_axis(call, past, 3) : 0;
    IRP_TRY(irp_expect_dims(call, past, IRP_DIM_LIST(2, a->batch, a->heads, a->past, a->head_size)));
    IRP_TRY(irp_dim_sum(call, a->past, a->new_keys, &a->keys));
    a->present = a->keys;
    return IRP_OK;
}

static irp_status check_quantized_projection(irp_call *call) {
    static const unsigned by_column[] = {IRP_QATTENTION_WEIGHT_SCALE, IRP_QATTENTION_WEIGHT_ZERO};
    int64_t columns = irp_input_axis(call, IRP_PROJECTED_WEIGHTS, 1);
    IRP_TRY(irp_require_single(call, IRP_QATTENTION_INPUT_SCALE));
    IRP_TRY(irp_require_single(call, IRP_QATTENTION_INPUT_ZERO));
    for (size_t i = 0; i < IRP_COUNT(by_column); i++) {
        int64_t length = irp_input_axis(call, by_column[i], 0);
        IRP_REQUIRE(call->ck, irp_must_stretch(call, length, columns), PARAMETER_LENGTH,
                    "%s has %" PRId64 " values, expected 1 or %" PRId64, call->op->inputs[by_column[i]].name,
                    length, columns);
    }
    IRP_TRY(irp_check_scales(call, IRP_QATTENTION_INPUT_SCALE, IRP_SCALE_MULTIPLIES));
    return irp_check_scales(call, IRP_QATTENTION_WEIGHT_SCALE, IRP_SCALE_MULTIPLIES);
}

irp_status irp_resolve_projected_attention(irp_call *call, irp_attention *a) {
    bool is_quantized = call->op == &irp_op_QATTENTION;
    IRP_TRY(read_projection(call, a));
    IRP_TRY(read_stacked_past(call, is_quantized ? IRP_QATTENTION_PAST : IRP_PROJECTED_PAST, a));
    IRP_TRY(check_mask_index(call, is_quantized ? IRP_QATTENTION_MASK : IRP_PROJECTED_MASK, a));
    if (is_quantized) return check_quantized_projection(call);
    IRP_REQUIRE(call->ck,
                !call->in[IRP_PROJECTED_PAST].present || !call->in[IRP_PROJECTED_SCORE_BIAS].present, ARITY,
                "it has both past and attention_bias, expected at most one");
    return irp_expect_score_bias(call, IRP_PROJECTED_SCORE_BIAS, a);
}

static irp_status infer_projected(irp_call *call) {
    irp_attention a;
    unsigned element = call->in[IRP_PROJECTED_BIAS].type.element; /* its group gives it one, even if absent */
    IRP_TRY(irp_resolve_projected_attention(call, &a));
    IRP_TRY(irp_give_attended(call, &a, element, 3));
    return irp_give_dims(call, 1, element, IRP_DIM_LIST(2, a.batch, a.heads, a.present, a.head_size));
}

static irp_status read_given_heads(irp_call *call, irp_attention *a) {
    int rank;
    IRP_TRY(irp_expect_one_rank(call, IRP_ATTEND_KEY, &rank));
    int64_t width = irp_input_axis(call, IRP_ATTEND_QUERY, 2), columns;
    int64_t value_width = rank == 4 ? width : irp_input_axis(call, IRP_ATTEND_VALUE, 2);
    a->batch = irp_input_axis(call, IRP_ATTEND_QUERY, 0);
    a->queries = irp_input_axis(call, IRP_ATTEND_QUERY, 1);
    a->new_keys = irp_input_axis(call, IRP_ATTEND_KEY, rank - 2);
    a->heads = a->kv_heads = irp_int(call, IRP_MHA_HEADS);
    IRP_TRY(irp_split_into_heads(call, IRP_ATTEND_QUERY, width, a->heads, &a->head_size));
    IRP_TRY(irp_split_into_heads(call, IRP_ATTEND_VALUE, value_width, a->heads, &a->value_size));
    IRP_TRY(irp_expect_new_keys(call, a, rank));
    IRP_TRY(irp_dim_product(call, width, 2, &columns));
    IRP_TRY(irp_dim_sum(call, columns, value_width, &columns));
    return irp_expect_dims(call, IRP_MHA_BIAS, IRP_DIM_LIST(columns));
}

/* The caches keep their length, and past_sequence_length says how much of it is in use. */
static irp_status read_shared_buffer(irp_call *call, irp_attention *a) {
    const irp_type *beams = &call->in[IRP_MHA_BEAMS].type;
    int64_t beam_count = irp_dim(beams, 1), sequences;
    IRP_REQUIRE(call->ck, call->in[IRP_ATTEND_KEY].type.rank != 4, OPERAND_RANK,
                "key has rank 4, expected 3 where past_sequence_length makes the past a buffer");
    IRP_TRY(irp_require_single(call, IRP_MHA_PAST_LENGTH));
    IRP_TRY(irp_expect_places(call, IRP_MHA_PAST_LENGTH, irp_dim_greatest(call, a->new_keys, 1), a->past,
                              "places in past_key"));
    IRP_TRY(
        irp_dim_sum(call, irp_operand_dim(call, &call->in[IRP_MHA_PAST_LENGTH], 0), a->new_keys, &a->keys));
    a->present = a->past;
    IRP_TRY(irp_dim_product(call, irp_dim(beams, 0), beam_count, &sequences));
    IRP_REQUIRE(call->ck,
                irp_must_equal(call, sequences, a->batch) && irp_must_equal(call, irp_dim(beams, 2), a->past),
                SHAPES_AGREE, "cache_indirection is %s, expected a beam for each sequence and place of %s",
                IRP_TYPE(call->ck, beams), IRP_TYPE(call->ck, &call->in[IRP_MHA_PAST_KEY].type));
    return irp_expect_places(call, IRP_MHA_BEAMS, 1, beam_count, "beams");
}

irp_status irp_resolve_multi_head_attention(irp_call *call, irp_attention *a) {
    bool has_past = call->in[IRP_MHA_PAST_KEY].present;
    IRP_TRY(read_given_heads(call, a));
    IRP_TRY(irp_read_past_keys(call, IRP_MHA_PAST_KEY, a));
    if (has_past) {
        IRP_TRY(irp_expect_present_keys(call));
        IRP_REQUIRE(call->ck, irp_must_equal(call, a->head_size, a->value_size), SHAPES_AGREE,
                    "with a past, value must be as wide as key, and is %s",
                    IRP_TYPE(call->ck, &call->in[IRP_ATTEND_VALUE].type));
    }
    if (has_past && call->in[IRP_MHA_PAST_LENGTH].present) {
        IRP_TRY(read_shared_buffer(call, a));
    } else {
        IRP_TRY(irp_dim_sum(call, a->past, a->new_keys, &a->keys));
        a->present = a->keys;
    }
    IRP_TRY(check_padding_mask(call, IRP_MHA_MASK, a));
    return irp_expect_score_bias(call, IRP_MHA_SCORE_BIAS, a);
}

static irp_status infer_multi_head(irp_call *call) {
    irp_attention a;
    IRP_TRY(irp_resolve_multi_head_attention(call, &a));
    IRP_TRY(irp_give_attended(call, &a, call->in[IRP_ATTEND_QUERY].type.element, 3));
    return irp_give_present_keys(call, &a, IRP_MHA_PAST_KEY);
}

/* clang-format off */
#define NEEDED(name, ranks) IRP_FLOAT_INPUT(name, 0, 'T', ranks)
#define OPTIONAL(name, ranks) IRP_FLOAT_INPUT(name, IRP_IN_OPTIONAL, 'T', ranks)
#define CODES(name, flags_, group_, ranks_) \
    {name, IRP_T(U8) | IRP_T(I8), .flags = (flags_), .group = (group_), .ranks = (ranks_)}
#define SCALE(name) IRP_SCALES_INPUT(name, 'T', IRP_SINGLE)
#define MASK_INDEX IRP_PLACES_INPUT("mask_index", IRP_T(I32), IRP_IN_OPTIONAL, IRP_RANKS(1, 3))
#define ATTRIBUTES \
    IRP_FLOAT("mask_filter_value", -10000), IRP_HEAD_COUNT("num_heads"), IRP_FLOAT("scale", 0), \
    IRP_SWITCH("unidirectional", 0)

IRP_OP(PROJECTED_ATTENTION, infer_projected, .traits = IRP_OP_OPEN_SIZES,
    IRP_INPUTS(NEEDED("input", IRP_RANK(3)), NEEDED("weights", IRP_RANK(2)), OPTIONAL("bias", IRP_RANK(1)),
               MASK_INDEX, OPTIONAL("past", IRP_RANK(5)), OPTIONAL("attention_bias", IRP_RANK(4))),
    IRP_OUTPUTS(1, 2), IRP_ATTRIBUTES(ATTRIBUTES, IRP_INTS("qkv_hidden_sizes", 1, INT32_MAX)));
IRP_OP(QATTENTION, infer_projected, .traits = IRP_OP_OPEN_SIZES,
    IRP_INPUTS(CODES("input", 0, 'X', IRP_RANK(3)), CODES("weight", 0, 'W', IRP_RANK(2)),
               NEEDED("bias", IRP_RANK(1)), SCALE("input_scale"), SCALE("weight_scale"),
               MASK_INDEX, CODES("input_zero_point", IRP_IN_OPTIONAL, 'X', IRP_SINGLE),
               CODES("weight_zero_point", IRP_IN_OPTIONAL, 'W', IRP_SINGLE), OPTIONAL("past", IRP_RANK(5))),
    IRP_OUTPUTS(1, 2), IRP_ATTRIBUTES(ATTRIBUTES));
IRP_OP(MULTI_HEAD_ATTENTION, infer_multi_head, .traits = IRP_OP_OPEN_SIZES,
    IRP_INPUTS(NEEDED("query", IRP_RANK(3)), NEEDED("key", IRP_RANKS(3, 4)), NEEDED("value", IRP_RANKS(3, 4)),
               OPTIONAL("bias", IRP_RANK(1)),
               {"key_padding_mask", IRP_T(I32), .flags = IRP_IN_OPTIONAL, .ranks = IRP_RANKS(1, 3)},
               OPTIONAL("attention_bias", IRP_RANK(4)), OPTIONAL("past_key", IRP_RANK(4)),
               OPTIONAL("past_value", IRP_RANK(4)),
               {"past_sequence_length", IRP_T(I32), .flags = IRP_IN_OPTIONAL | IRP_IN_VALUE, .ranks = IRP_SINGLE},
               IRP_PLACES_INPUT("cache_indirection", IRP_T(I32), IRP_IN_OPTIONAL, IRP_RANK(3))),
    IRP_OUTPUTS(1, 4), IRP_ATTRIBUTES(ATTRIBUTES));
/* clang-format on */
