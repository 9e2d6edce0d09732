/* The forms that a kernel refuses, or runs with another meaning than the schema's, as its source and the
 * campaigns of tests/campaign show them. Each check gives the reason, or NULL if there is none. */
#ifndef IRP_CONVERT_TFLITE_RUNTIMES_REFUSALS_H
#define IRP_CONVERT_TFLITE_RUNTIMES_REFUSALS_H

#include "convert/tflite/runtimes/runtimes.h"

#define TFL_KIND(name) (1U << TFL_KIND_##name)

/* The types of data that some kernel multiplies by weights. */
#define TFL_MULTIPLIED (TFL_KIND(F32) | TFL_KIND(F16) | TFL_KIND(I8) | TFL_KIND(U8) | TFL_KIND(I16))

static inline unsigned tfl_type_of(irp_fb_table tensor) {
    return tfl_byte(tensor, TFL_TENSOR_TYPE);
}

static inline bool tfl_has_type_in(irp_fb_table tensor, uint32_t kinds) {
    return tfl_type_of(tensor) <= TFL_KIND_I4 && kinds >> tfl_type_of(tensor) & 1;
}

static inline int64_t tfl_zero_point_of(irp_fb_table tensor) {
    irp_fb_table quantization = irp_fb_child(tensor, TFL_TENSOR_QUANTIZATION);
    return irp_i64_at(irp_fb_vector(quantization, TFL_QUANT_ZERO_POINTS, 8), 0);
}

static inline bool tfl_has_several_scales(irp_fb_table tensor) {
    return irp_index_count(tfl_scales(tensor)) > 1;
}

static inline bool tfl_is_quantized_alike(irp_fb_table a, irp_fb_table b, double tolerance) {
    return tfl_zero_point_of(a) == tfl_zero_point_of(b) &&
           __builtin_fabs(tfl_scale(a) - tfl_scale(b)) <= tolerance;
}

/* For the builtins on which the two runtimes have nothing in common. */
const char *irp_tflite_find_litert_refusal(const tfl_kernel_call *call);
const char *irp_tflite_find_micro_refusal(const tfl_kernel_call *call);

#endif
