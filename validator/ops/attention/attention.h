/* What the rules and kernels of the five attention operators share. */
#ifndef IRP_VALIDATOR_OPS_ATTENTION_ATTENTION_H
#define IRP_VALIDATOR_OPS_ATTENTION_ATTENTION_H

#include "validator/ops/attention/checks.h"

/* The first inputs, of an operator that does not project them itself; and the results. */
enum { IRP_ATTEND_QUERY, IRP_ATTEND_KEY, IRP_ATTEND_VALUE };
enum { IRP_ATTEND_OUTPUT, IRP_ATTEND_PRESENT_KEY, IRP_ATTEND_PRESENT_VALUE, IRP_ATTEND_SCORES };

/* Attention: its further inputs, and its attributes. */
enum { IRP_SDPA_MASK = 3, IRP_SDPA_PAST_KEY, IRP_SDPA_PAST_VALUE, IRP_SDPA_LENGTHS };
enum {
    IRP_SDPA_IS_CAUSAL,
    IRP_SDPA_KV_HEADS,
    IRP_SDPA_LEFT_WINDOW,
    IRP_SDPA_PADS_MASK,
    IRP_SDPA_HEADS,
    IRP_SDPA_SCORES_MODE,
    IRP_SDPA_RIGHT_WINDOW,
    IRP_SDPA_SCALE,
    IRP_SDPA_SOFTCAP,
    IRP_SDPA_PRECISION
};

/* The attributes of ProjectedAttention, QAttention and MultiHeadAttention. Only the first has the last. */
enum { IRP_MHA_FILTER, IRP_MHA_HEADS, IRP_MHA_SCALE, IRP_MHA_UNIDIRECTIONAL, IRP_PROJECTED_WIDTHS };

/* The inputs of those three. QAttention's first three are those of ProjectedAttention. */
enum {
    IRP_PROJECTED_INPUT,
    IRP_PROJECTED_WEIGHTS,
    IRP_PROJECTED_BIAS,
    IRP_PROJECTED_MASK,
    IRP_PROJECTED_PAST,
    IRP_PROJECTED_SCORE_BIAS
};
enum {
    IRP_QATTENTION_INPUT_SCALE = 3,
    IRP_QATTENTION_WEIGHT_SCALE,
    IRP_QATTENTION_MASK,
    IRP_QATTENTION_INPUT_ZERO,
    IRP_QATTENTION_WEIGHT_ZERO,
    IRP_QATTENTION_PAST
};
enum {
    IRP_MHA_BIAS = 3,
    IRP_MHA_MASK,
    IRP_MHA_SCORE_BIAS,
    IRP_MHA_PAST_KEY,
    IRP_MHA_PAST_VALUE,
    IRP_MHA_PAST_LENGTH,
    IRP_MHA_BEAMS
};

/* GroupQueryAttention. */
enum {
    IRP_GQA_PAST_KEY = 3,
    IRP_GQA_PAST_VALUE,
    IRP_GQA_LAST_PLACES,
    IRP_GQA_TOTAL,
    IRP_GQA_COS,
    IRP_GQA_SIN,
    IRP_GQA_POSITIONS,
    IRP_GQA_SCORE_BIAS,
    IRP_GQA_SINKS
};
enum {
    IRP_GQA_CAUSAL,
    IRP_GQA_ROTATES,
    IRP_GQA_KV_HEADS,
    IRP_GQA_WINDOW,
    IRP_GQA_HEADS,
    IRP_GQA_SCORES_MODE,
    IRP_GQA_INTERLEAVED,
    IRP_GQA_SCALE,
    IRP_GQA_SMOOTH,
    IRP_GQA_SOFTCAP
};

/* The sizes of one node. In a rule, they may be open or unknown. */
typedef struct {
    int64_t batch, heads, kv_heads, head_size, value_size;
    int64_t queries, new_keys;
    int64_t keys;          /* those that a query is scored against: earlier ones, and then the new */
    int64_t past, present; /* the lengths of the caches, which may have room to spare */
} irp_attention;

/* Each makes all the checks of its operator's rule, and gives the sizes. */
irp_status irp_resolve_attention(irp_call *call, irp_attention *a);
irp_status irp_resolve_projected_attention(irp_call *call, irp_attention *a); /* also for QAttention */
irp_status irp_resolve_multi_head_attention(irp_call *call, irp_attention *a);
irp_status irp_resolve_group_query_attention(irp_call *call, irp_attention *a);

/* heads.c. A tensor of heads is [batch, heads, tokens, size] at rank 4, and [batch, tokens, heads * size] at
 * rank 3. */

/* The inputs from `first` to the value have one *rank, which is IRP_UNKNOWN if none of them shows it. */
irp_status irp_expect_one_rank(irp_call *call, unsigned first, int *rank);
/* Holds the key and the value, of that rank, to the sizes. */
irp_status irp_expect_new_keys(irp_call *call, const irp_attention *a, int rank);
/* Holds input `past_key` and the past values after it to the sizes, and sets a->past. */
irp_status irp_read_past_keys(irp_call *call, unsigned past_key, irp_attention *a);
/* The node gives both caches, as one with a past must. */
irp_status irp_expect_present_keys(irp_call *call);
irp_status irp_expect_head_groups(irp_call *call, const irp_attention *a);
/* onnxruntime's attention_bias: [batch or 1, heads or 1, queries, keys]. */
irp_status irp_expect_score_bias(irp_call *call, unsigned input, const irp_attention *a);

/* A value that only the run knows may give the number of keys. A node with a shape that must match it is then
 * deferred. */
static inline void irp_wait_for_keys(irp_call *call, const irp_attention *a) {
    call->all_fixed &= a->keys != IRP_UNKNOWN;
}

/* Gives result 0 at that rank, which may be unknown. */
irp_status irp_give_attended(irp_call *call, const irp_attention *a, unsigned element, int rank);
/* Gives the other three results. The caches take the element types of the past, or else of what is new. */
irp_status irp_give_present_keys(irp_call *call, const irp_attention *a, unsigned past_key);

#endif
