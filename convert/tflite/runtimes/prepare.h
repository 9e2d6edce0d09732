/* The pass at the stored shapes (allocation.c): its state, and what it does in place of translation. */
#ifndef IRP_CONVERT_TFLITE_RUNTIMES_PREPARE_H
#define IRP_CONVERT_TFLITE_RUNTIMES_PREPARE_H

#include "convert/tflite/importer.h"

typedef struct {
    uint32_t subgraph;
    size_t first_argument;
} tfl_pending_call;

struct tfl_allocation {
    tfl_import import;
    /* irp_tflite_prepare, which a program without this pass need not link. */
    void (*prepare)(tfl_allocation *allocation, irp_tflite_node *node, bool is_known);
    irp_checker *callers_checker;
    irp_vector calls;     /* tfl_pending_call */
    irp_vector arguments; /* irp_type */
    bool is_in_callee;
    bool rest_may_not_run; /* LiteRT prepares the remaining operators of this callee only if it runs it */
};

void irp_tflite_prepare(tfl_allocation *allocation, irp_tflite_node *node, bool is_known);

#endif
