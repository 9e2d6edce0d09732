/* Whether LiteRT and TFLite Micro run an operator that is sound by our rules. */
#ifndef IRP_CONVERT_TFLITE_RUNTIMES_RUNTIMES_H
#define IRP_CONVERT_TFLITE_RUNTIMES_RUNTIMES_H

#include "convert/tflite/importer.h"
#include "convert/tflite/kernel_table.h"

enum { TFL_TYPE_COUNT = 23 }; /* of TensorType, in both runtimes */

/* A builtin as a kernel sees it: the file's own tables, at their stored shapes. */
typedef struct {
    const tfl_import *import;
    int32_t code;
    irp_span inputs; /* the numbers of tensors */
    uint32_t output_count;
    irp_fb_table options, data, result;
    unsigned kind; /* of the data */
} tfl_kernel_call;

/* What one runtime does with the call, and why if it does not run it. */
typedef struct {
    tfl_outcome outcome;
    const char *reason;
    const tfl_limit *limit; /* in place of a reason */
} tfl_kernel_verdict;

/* An absent table past the last input, and for -1. */
static inline irp_fb_table tfl_call_input(const tfl_kernel_call *call, uint32_t position) {
    uint32_t index =
        position < irp_index_count(call->inputs) ? irp_index_at(call->inputs, position) : IRP_NONE;
    return irp_fb_item(call->import->subgraph, TFL_GRAPH_TENSORS, index);
}

static inline uint32_t tfl_stored_rank(irp_fb_table tensor) {
    return irp_index_count(tfl_ints(tensor, TFL_TENSOR_SHAPE));
}

static inline irp_span tfl_scales(irp_fb_table tensor) {
    return tfl_ints(irp_fb_child(tensor, TFL_TENSOR_QUANTIZATION), TFL_QUANT_SCALES);
}

/* The first, or 0. */
static inline double tfl_scale(irp_fb_table tensor) {
    return irp_f32_at(tfl_scales(tensor), 0);
}

static inline bool tfl_call_is_quantized(const tfl_kernel_call *call) {
    return call->kind == TFL_KIND_Q8 || call->kind == TFL_KIND_QU8 || call->kind == TFL_KIND_Q16;
}

/* loading.c: reports what the target's loader refuses, if there is a target. */
void irp_tflite_check_loading(const irp_input *input, irp_checker *ck, irp_builder *builder);

/* refusals.c: why the kernel refuses the call or gives it another meaning; NULL if it does neither. */
const char *irp_tflite_find_refusal(const tfl_kernel_call *call, tfl_runtime runtime);

/* runtimes.c: reports what the target cannot run, or without one, what a runtime aborts on. */
void irp_tflite_check_kernels(const tfl_import *import, irp_fb_table op, const tfl_opcode *opcode);

/* kernel_hazards.c */
unsigned irp_tflite_kind(irp_fb_table tensor);
/* What probe_kernels.py does not try: scales, options, and the layers that keep a state. */
tfl_kernel_verdict irp_tflite_find_hazard(const tfl_kernel_call *call, tfl_runtime runtime);

#endif
