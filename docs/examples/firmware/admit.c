/* Firmware that takes models from outside, and admits those that are valid and that it can run. No heap. */
#include <string.h>

#include <irpack/policy.h>
#include <irpack/tflite.h>

#include "board.h"

/* The kernels that this firmware has. */
static const char *const kernels[] = {
    /* As .irp names them. */
    "Add", "Conv", "MatMul", "MaxPool", "Relu", "Reshape",
    /* As TFLite does. */
    "AVERAGE_POOL_2D", "CONV_2D", "DEPTHWISE_CONV_2D", "DEQUANTIZE", "FULLY_CONNECTED", "MAX_POOL_2D",
    "RESHAPE", "SOFTMAX"};

enum { TENSOR_BYTES = 256 << 10, ARENA_BYTES = 128 << 10 };

static void show(void *context, const irp_finding *finding) {
    (void)context;
    const char *const parts[] = {"  ", finding->rule, ": ", finding->message, "\n"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) board_print(parts[i]);
}

bool admit(const uint8_t *file, size_t size) {
    irp_options options = IRP_OPTIONS_INIT;
    options.flags = IRP_STORED_SHAPES;
    options.max_findings = 4;
    options.on_finding = show;

    irp_model model;
    irp_status status;
    if (size >= 8 && memcmp(file + 4, "TFL3", 4) == 0) {
        static uint64_t memory[ARENA_BYTES / 8]; /* the runtime may have it once the verdict is known */
        irp_arena arena = {memory, sizeof memory, 0};
        status = irp_open_tflite(file, size, &arena, &options, &model);
    } else {
        status = irp_open(file, size, &options, &model);
    }
    if (status != IRP_OK) return false;

    irp_policy policy = IRP_POLICY_INIT;
    policy.operators = kernels;
    policy.operator_count = sizeof kernels / sizeof *kernels;
    policy.max_memory = TENSOR_BYTES;
    return irp_check_policy(&model, &policy, &options) == IRP_OK;
}
