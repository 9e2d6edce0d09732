/* The checks and results that several attention operators have in common. */
#include "validator/ops/attention/attention.h"

irp_status irp_expect_one_rank(irp_call *call, unsigned first, int *rank) {
    *rank = IRP_UNKNOWN;
    for (unsigned i = first; i <= IRP_ATTEND_VALUE; i++) {
        const irp_type *type = &call->in[i].type;
        IRP_REQUIRE(call->ck, irp_dims_agree(type->rank, *rank), OPERAND_RANK,
                    "%s is %s, expected rank %d, as an earlier operand has", call->op->inputs[i].name,
                    IRP_TYPE(call->ck, type), *rank);
        if (type->rank >= 0) *rank = type->rank;
    }
    return IRP_OK;
}

static irp_status expect_kv_heads(irp_call *call, unsigned input, const irp_attention *a, int rank,
                                  int64_t size) {
    int64_t width;
    if (rank == 4)
        return irp_expect_dims(call, input, IRP_DIM_LIST(a->batch, a->kv_heads, a->new_keys, size));
    IRP_TRY(irp_dim_product(call, a->kv_heads, size, &width));
    return irp_expect_dims(call, input, IRP_DIM_LIST(a->batch, a->new_keys, width));
}

irp_status irp_expect_new_keys(irp_call *call, const irp_attention *a, int rank) {
    IRP_TRY(expect_kv_heads(call, IRP_ATTEND_KEY, a, rank, a->head_size));
    return expect_kv_heads(call, IRP_ATTEND_VALUE, a, rank, a->value_size);
}

irp_status irp_read_past_keys(irp_call *call, unsigned past_key, irp_attention *a) {
    IRP_TRY(irp_expect_pair(call, past_key));
    a->past = call->in[past_key].present ? irp_input_axis(call, past_key, 2) : 0;
    IRP_TRY(irp_expect_dims(call, past_key, IRP_DIM_LIST(a->batch, a->kv_heads, a->past, a->head_size)));
    return irp_expect_dims(call, past_key + 1, IRP_DIM_LIST(a->batch, a->kv_heads, a->past, a->value_size));
}

irp_status irp_expect_present_keys(irp_call *call) {
    IRP_REQUIRE(call->ck,
                irp_gives(call, IRP_ATTEND_PRESENT_KEY) && irp_gives(call, IRP_ATTEND_PRESENT_VALUE),
                OPERAND_ABSENT, "it has past_key, and so must give present_key and present_value");
    return IRP_OK;
}

irp_status irp_expect_head_groups(irp_call *call, const irp_attention *a) {
    IRP_REQUIRE(call->ck, irp_must_divide(call, a->kv_heads, a->heads), CHANNELS,
                "it has %" PRId64 " heads of queries, expected a multiple of the %" PRId64 " of keys",
                a->heads, a->kv_heads);
    return IRP_OK;
}

irp_status irp_expect_score_bias(irp_call *call, unsigned input, const irp_attention *a) {
    int64_t batch = irp_input_axis(call, input, 0), heads = irp_input_axis(call, input, 1);
    if (call->in[input].present) irp_wait_for_keys(call, a);
    if (!irp_must_stretch(call, batch, a->batch)) batch = a->batch;
    if (!irp_must_stretch(call, heads, a->heads)) heads = a->heads;
    return irp_expect_dims(call, input, IRP_DIM_LIST(batch, heads, a->queries, a->keys));
}

irp_status irp_give_attended(irp_call *call, const irp_attention *a, unsigned element, int rank) {
    int64_t width;
    if (rank < 0) return irp_give_dims(call, IRP_ATTEND_OUTPUT, element, NULL, IRP_UNKNOWN);
    if (rank == 4)
        return irp_give_dims(call, IRP_ATTEND_OUTPUT, element,
                             IRP_DIM_LIST(a->batch, a->heads, a->queries, a->value_size));
    IRP_TRY(irp_dim_product(call, a->heads, a->value_size, &width));
    return irp_give_dims(call, IRP_ATTEND_OUTPUT, element, IRP_DIM_LIST(a->batch, a->queries, width));
}

irp_status irp_give_present_keys(irp_call *call, const irp_attention *a, unsigned past_key) {
    unsigned key = call->in[past_key].present ? past_key : IRP_ATTEND_KEY;
    IRP_TRY(irp_give_dims(call, IRP_ATTEND_PRESENT_KEY, call->in[key].type.element,
                          IRP_DIM_LIST(a->batch, a->kv_heads, a->present, a->head_size)));
    IRP_TRY(irp_give_dims(call, IRP_ATTEND_PRESENT_VALUE, call->in[key + 1].type.element,
                          IRP_DIM_LIST(a->batch, a->kv_heads, a->present, a->value_size)));
    return irp_give_dims(call, IRP_ATTEND_SCORES, call->in[IRP_ATTEND_QUERY].type.element,
                         IRP_DIM_LIST(a->batch, a->heads, a->queries, a->keys));
}
