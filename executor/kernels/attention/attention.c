/* The attention operators. Each says where its queries, keys and values are, and which keys a query sees. */
#include <float.h>
#include <math.h>

#include "executor/kernels/attention/attend.h"
#include "executor/kernels/matrix.h"

#define HIDDEN (-(double)INFINITY)

static irp_cell *cells_of(const irp_value *value) {
    return value ? value->cell : NULL;
}

/* For an operator whose caches of keys and of values are separate operands, from input `past_key`. */
static void take_caches(irp_attender *a, unsigned past_key) {
    for (unsigned i = 0; i < 2; i++) {
        a->past[i] = cells_of(a->step->in[past_key + i]);
        a->present[i] = cells_of(a->step->out[IRP_ATTEND_PRESENT_KEY + i]);
    }
    a->scores = a->step->out[IRP_ATTEND_SCORES];
}

/* Copies an input to where the kernel may change it. Its rows get `bias`, unless that is NULL. */
static irp_status copy_heads(irp_step *step, unsigned input, int64_t size, const irp_cell *bias,
                             irp_heads *heads) {
    const irp_value *given = step->in[input];
    *heads = irp_heads_of(given, size);
    IRP_TRY(irp_scratch(step, (uint64_t)given->count, 1, &heads->cell));
    irp_copy_cells(heads->cell, given->cell, given->count);
    for (int64_t i = 0; bias && i < given->count; i++)
        heads->cell[i].real += bias[i % given->type.dim[2]].real;
    return IRP_OK;
}

static double score_bias_at(const irp_attender *a, irp_score_place at) {
    return a->score_bias ? irp_broadcast_to_scores(a->score_bias, at) : 0;
}

static double onnx_addend(const irp_attender *a, irp_score_place at) {
    const irp_call *call = a->step->call;
    const irp_value *mask = a->step->in[IRP_SDPA_MASK], *lengths = a->step->in[IRP_SDPA_LENGTHS];
    int64_t length = lengths ? lengths->cell[at.sequence].integer : a->size.keys;
    int64_t ahead = at.key - (at.query + (lengths ? length - a->size.queries : a->size.past));
    int64_t left = irp_int(call, IRP_SDPA_LEFT_WINDOW);
    int64_t right = irp_int(call, IRP_SDPA_IS_CAUSAL) ? 0 : irp_int(call, IRP_SDPA_RIGHT_WINDOW);
    if (at.key >= length || (left >= 0 && -ahead > left) || (right >= 0 && ahead > right)) return HIDDEN;
    if (!mask) return 0;
    if (irp_int(call, IRP_SDPA_PADS_MASK) && at.key >= mask->type.dim[mask->type.rank - 1]) return HIDDEN;
    double given = irp_broadcast_to_scores(mask, at);
    if (mask->type.element != IRP_BOOL) return given;
    return given != 0 ? 0 : HIDDEN;
}

static irp_status run_attention(irp_step *step) {
    irp_attender a = {step, .scale = (double)irp_float(step->call, IRP_SDPA_SCALE),
                      .softcap = (double)irp_float(step->call, IRP_SDPA_SOFTCAP),
                      .stage = (irp_scores_stage)irp_int(step->call, IRP_SDPA_SCORES_MODE),
                      .addend = onnx_addend};
    IRP_TRY(irp_resolve_attention(step->call, &a.size));
    a.query = irp_heads_of(step->in[IRP_ATTEND_QUERY], a.size.head_size);
    a.key = irp_heads_of(step->in[IRP_ATTEND_KEY], a.size.head_size);
    a.value = irp_heads_of(step->in[IRP_ATTEND_VALUE], a.size.value_size);
    take_caches(&a, IRP_SDPA_PAST_KEY);
    return irp_attend(&a);
}

static bool is_padding(const irp_attender *a, irp_score_place at) {
    const irp_attention *s = &a->size;
    const irp_cell *mask = a->padding->cell;
    switch (a->padding->type.rank) {
    case 1:
        if (a->padding->count == 2 * s->batch && at.key < mask[s->batch + at.sequence].integer) return true;
        return at.key >= mask[at.sequence].integer;
    case 2: /* ProjectedAttention also takes one with a single column, which hides nothing */
        return a->padding->count == s->batch * s->keys && mask[at.sequence * s->keys + at.key].integer <= 0;
    default: return mask[(at.sequence * s->queries + at.query) * s->keys + at.key].integer <= 0;
    }
}

/* These addends are finite, so a query that has only padding before it still spreads its weight. */
static double padded_addend(const irp_attender *a, irp_score_place at) {
    const irp_attention *s = &a->size;
    double bias = score_bias_at(a, at);
    bool is_later = at.key > s->keys - s->new_keys + at.query && at.query < s->queries - 1;
    if (is_later && irp_is_on(a->step->call, IRP_MHA_UNIDIRECTIONAL)) return bias - (double)FLT_MAX;
    return a->padding && is_padding(a, at) ? bias + (double)irp_float(a->step->call, IRP_MHA_FILTER) : bias;
}

static irp_attender padded_attender(irp_step *step, const irp_value *padding, const irp_value *score_bias) {
    return (irp_attender){step,
                          .scale = (double)irp_float(step->call, IRP_MHA_SCALE),
                          .stage = IRP_SCORES_MASKED,
                          .addend = padded_addend,
                          .padding = padding,
                          .score_bias = score_bias};
}

/* Keys and values of rank 4 were projected earlier, and have their bias already. */
static irp_status run_multi_head(irp_step *step) {
    irp_attender a = padded_attender(step, step->in[IRP_MHA_MASK], step->in[IRP_MHA_SCORE_BIAS]);
    IRP_TRY(irp_resolve_multi_head_attention(step->call, &a.size));
    irp_heads *heads[] = {&a.query, &a.key, &a.value};
    for (unsigned i = IRP_ATTEND_QUERY; i <= IRP_ATTEND_VALUE; i++) {
        const irp_value *bias = step->in[i]->type.rank == 3 ? step->in[IRP_MHA_BIAS] : NULL;
        int64_t size = i == IRP_ATTEND_VALUE ? a.size.value_size : a.size.head_size;
        *heads[i] = irp_heads_of(step->in[i], size);
        if (bias)
            IRP_TRY(copy_heads(step, i, size, bias->cell + i * a.size.heads * a.size.head_size, heads[i]));
    }
    take_caches(&a, IRP_MHA_PAST_KEY);
    if (a.past[0] && step->in[IRP_MHA_PAST_LENGTH] && a.size.queries == 1) a.beams = step->in[IRP_MHA_BEAMS];
    return irp_attend(&a);
}

/* Gives input * weights + bias: a row for each token, with its queries, its keys and then its values. */
static irp_status project(irp_step *step, int64_t tokens, irp_cell **projected) {
    irp_factor x = irp_factor_of(step->in[IRP_PROJECTED_INPUT]),
               w = irp_factor_of(step->in[IRP_PROJECTED_WEIGHTS]);
    const irp_value *bias = step->in[IRP_PROJECTED_BIAS], *scales = NULL;
    int64_t inner = w.type.dim[0], columns = w.type.dim[1];
    if (step->op == IRP_OP_QATTENTION) {
        IRP_TRY(irp_centre(step, IRP_PROJECTED_INPUT, IRP_QATTENTION_INPUT_ZERO, 0, &x));
        IRP_TRY(irp_centre(step, IRP_PROJECTED_WEIGHTS, IRP_QATTENTION_WEIGHT_ZERO, 0, &w));
        scales = step->in[IRP_QATTENTION_WEIGHT_SCALE];
    }
    IRP_TRY(irp_charge(step, (uint64_t)tokens, (uint64_t)(inner * columns)));
    IRP_TRY(irp_scratch(step, (uint64_t)tokens, (uint64_t)columns, projected));
    irp_add_product(&(irp_product){tokens, inner, columns, .a_stride = inner, .a_column_stride = 1,
                                   .b_stride = columns, .y_stride = columns},
                    x.cell, w.cell, *projected);
    for (int64_t i = 0; i < tokens * columns; i++) {
        double *sum = &(*projected)[i].real;
        if (scales)
            *sum *= step->in[IRP_QATTENTION_INPUT_SCALE]->cell->real * scales->cell[i % scales->count].real;
        if (bias) *sum += bias->cell[i % columns].real;
    }
    return IRP_OK;
}

/* For rows that hold a token's queries, keys and values. */
static void unpack_heads(irp_attender *a, irp_cell *rows) {
    const irp_attention *s = &a->size;
    int64_t keys = s->heads * s->head_size, values = keys + s->kv_heads * s->head_size;
    int64_t width = values + s->kv_heads * s->value_size;
    a->query = irp_joined_heads(rows, s->queries, width, s->head_size);
    if (s->queries == 0) return;
    a->key = irp_joined_heads(rows + keys, s->queries, width, s->head_size);
    a->value = irp_joined_heads(rows + values, s->queries, width, s->value_size);
}

static irp_status run_projected(irp_step *step) {
    bool is_quantized = step->op == IRP_OP_QATTENTION;
    irp_attender a = is_quantized ? padded_attender(step, step->in[IRP_QATTENTION_MASK], NULL)
                                  : padded_attender(step, step->in[IRP_PROJECTED_MASK],
                                                    step->in[IRP_PROJECTED_SCORE_BIAS]);
    const irp_value *past = step->in[is_quantized ? IRP_QATTENTION_PAST : IRP_PROJECTED_PAST];
    irp_cell *projected = NULL;
    IRP_TRY(irp_resolve_projected_attention(step->call, &a.size));
    IRP_TRY(project(step, a.size.batch * a.size.queries, &projected));
    unpack_heads(&a, projected);
    for (int64_t i = 0; i < 2; i++) {
        if (past) a.past[i] = past->cell + i * (past->count / 2);
        if (step->out[1]) a.present[i] = step->out[1]->cell + i * (step->out[1]->count / 2);
    }
    return irp_attend(&a);
}

/* How many keys a sequence has, with the new ones. */
static int64_t sequence_length(const irp_attender *a, int64_t sequence) {
    return a->step->in[IRP_GQA_LAST_PLACES]->cell[sequence].integer + 1;
}

static bool is_prompt(const irp_attender *a) {
    return a->size.queries == a->size.keys;
}

/* The place among the keys of a sequence's first query. */
static int64_t first_place(const irp_attender *a, int64_t sequence) {
    return is_prompt(a) ? 0 : sequence_length(a, sequence) - a->size.queries;
}

static irp_cache_use group_query_cache_use(const irp_attender *a, int64_t sequence) {
    int64_t first = first_place(a, sequence);
    return (irp_cache_use){.kept = a->size.new_keys ? first : sequence_length(a, sequence),
                           .first_new = first};
}

static double group_query_addend(const irp_attender *a, irp_score_place at) {
    int64_t behind = first_place(a, at.sequence) + at.query - at.key;
    int64_t window = irp_int(a->step->call, IRP_GQA_WINDOW);
    if (at.key >= sequence_length(a, at.sequence) || (window >= 0 && behind >= window)) return HIDDEN;
    return behind < 0 && irp_int(a->step->call, IRP_GQA_CAUSAL) ? HIDDEN : score_bias_at(a, at);
}

static int64_t position_of(const irp_attender *a, int64_t sequence, int64_t token) {
    const irp_value *positions = a->step->in[IRP_GQA_POSITIONS];
    if (!positions) return first_place(a, sequence) + token;
    if (is_prompt(a)) return positions->cell[0].integer + token;
    return positions->cell[sequence * a->size.queries + token].integer;
}

static void turn_heads(const irp_attender *a, irp_heads heads, int64_t head_count, int64_t tokens) {
    const irp_value *cos = a->step->in[IRP_GQA_COS], *sin = a->step->in[IRP_GQA_SIN];
    int64_t pairs = cos->type.dim[1];
    for (int64_t b = 0; b < a->size.batch; b++) {
        for (int64_t t = 0; t < tokens; t++) {
            int64_t row = position_of(a, b, t) * pairs;
            for (int64_t h = 0; h < head_count; h++)
                irp_turn_pairs(irp_head_at(heads, b, h, t), cos->cell + row, sin->cell + row, pairs,
                               irp_is_on(a->step->call, IRP_GQA_INTERLEAVED));
        }
    }
}

static irp_status run_group_query(irp_step *step) {
    irp_call *call = step->call;
    irp_attender a = {step,
                      .scale = (double)irp_float(call, IRP_GQA_SCALE),
                      .softcap = (double)irp_float(call, IRP_GQA_SOFTCAP),
                      .stage =
                          irp_int(call, IRP_GQA_SCORES_MODE) == 1 ? IRP_SCORES_VISIBLE : IRP_SCORES_WEIGHTS,
                      .addend = group_query_addend,
                      .cache_use = group_query_cache_use,
                      .score_bias = step->in[IRP_GQA_SCORE_BIAS],
                      .has_sink = step->in[IRP_GQA_SINKS] || irp_is_on(call, IRP_GQA_SMOOTH),
                      .sinks = step->in[IRP_GQA_SINKS]};
    IRP_TRY(irp_resolve_group_query_attention(call, &a.size));
    IRP_TRY(copy_heads(step, IRP_ATTEND_QUERY, a.size.head_size, NULL, &a.query));
    if (step->in[IRP_ATTEND_KEY]) {
        IRP_TRY(copy_heads(step, IRP_ATTEND_KEY, a.size.head_size, NULL, &a.key));
        a.value = irp_heads_of(step->in[IRP_ATTEND_VALUE], a.size.value_size);
    } else {
        unpack_heads(&a, a.query.cell);
    }
    if (irp_is_on(call, IRP_GQA_ROTATES)) {
        turn_heads(&a, a.query, a.size.heads, a.size.queries);
        turn_heads(&a, a.key, a.size.kv_heads, a.size.new_keys);
    }
    take_caches(&a, IRP_GQA_PAST_KEY);
    return irp_attend(&a);
}

const irp_kernel irp_attention_kernels[] = {
    {IRP_OP_ATTENTION, run_attention},
    {IRP_OP_PROJECTED_ATTENTION, run_projected},
    {IRP_OP_QATTENTION, run_projected},
    {IRP_OP_MULTI_HEAD_ATTENTION, run_multi_head},
    {IRP_OP_GROUP_QUERY_ATTENTION, run_group_query},
    {0},
};
