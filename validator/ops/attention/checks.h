/* The checks that the rules of this folder are written with. */
#ifndef IRP_VALIDATOR_OPS_ATTENTION_CHECKS_H
#define IRP_VALIDATOR_OPS_ATTENTION_CHECKS_H

#include "validator/ops/dims.h"

/* clang-format off */
/* A list of dimensions, as the last two arguments of a function below. */
#define IRP_DIM_LIST(...) (const int64_t[]){__VA_ARGS__}, (int)IRP_COUNT(((const int64_t[]){__VA_ARGS__}))

/* For rows: an input of floats, one of scales, and one of integers that the rule holds to a range. */
#define IRP_FLOAT_INPUT(name, flags_, group_, ranks_) \
    {name, IRP_FLOATS, .flags = (flags_), .group = (group_), .ranks = (ranks_)}
#define IRP_SCALES_INPUT(name, group_, ranks_) \
    {name, IRP_FLOATS, .flags = IRP_IN_VALUE, .group = (group_), .ranks = (ranks_), .bounded = IRP_FLOATS}
#define IRP_PLACES_INPUT(name, types, flags_, ranks_) \
    {name, types, .flags = IRP_IN_VALUE | (flags_), .ranks = (ranks_), .bounded = (types)}
#define IRP_RANKS(least, most) (IRP_RANK_FROM(least) & ~IRP_RANK_FROM((most) + 1))
#define IRP_HEAD_COUNT(name) IRP_REQUIRED(name, IRP_ATTR_INT, 1, INT32_MAX)
/* An attribute of onnxruntime's that is on if it is 1, and off at any other value. */
#define IRP_SWITCH(name, initial) IRP_INT(name, INT64_MIN, INT64_MAX, initial)
/* clang-format on */

static inline bool irp_is_on(const irp_call *call, unsigned attribute) {
    return irp_int(call, attribute) == 1;
}

static inline bool irp_gives(const irp_call *call, uint32_t output) {
    return irp_index_at(call->outputs, output) != IRP_NONE;
}

static inline int64_t irp_input_axis(const irp_call *call, unsigned input, int axis) {
    return irp_dim(&call->in[input].type, axis);
}

/* An input that is absent, or of unknown rank, has any dimensions. */
irp_status irp_expect_dims(irp_call *call, unsigned input, const int64_t *dims, int rank);
irp_status irp_give_dims(irp_call *call, uint32_t output, unsigned element, const int64_t *dims, int rank);
/* `size` is a dimension of the input, and `what` names it. */
irp_status irp_expect_some(irp_call *call, unsigned input, int64_t size, const char *what);
/* Input `first` and the next one are both present, or both absent. */
irp_status irp_expect_pair(irp_call *call, unsigned first);
/* `width`, of the input, is `heads` runs of one *size, which is not 0. */
irp_status irp_split_into_heads(irp_call *call, unsigned input, int64_t width, int64_t heads, int64_t *size);
/* Each value of the input starts a run of `span` among `count` of `what`: a span of 1 makes it an index, and
 * one of 0 a length. */
irp_status irp_expect_places(irp_call *call, unsigned input, int64_t span, int64_t count, const char *what);

#endif
