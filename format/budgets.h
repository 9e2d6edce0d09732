/* Budgets of importing and binding. Unlike the limits in irpack/limits.h, a release may raise them. */
#ifndef IRP_FORMAT_BUDGETS_H
#define IRP_FORMAT_BUDGETS_H

#define IRP_MAX_INLINED_BYTES (1u << 28) /* what expanding every function call may add to an ONNX model */
#define IRP_MAX_JSON_BYTES (1u << 30)

#endif
