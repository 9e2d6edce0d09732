/* Checking a TFLite or Circle file at the input shapes that it stores, which LiteRT allocates. */
#ifndef IRP_CONVERT_TFLITE_RUNTIMES_ALLOCATION_H
#define IRP_CONVERT_TFLITE_RUNTIMES_ALLOCATION_H

#include "convert/import/import.h"

/* `model` was imported from `input`, and is valid. An entry is left alone if ck->options binds one of its
 * open inputs, since the caller then resizes it. All that is taken from `allocator` is given back. */
IRP_MUST_USE irp_status irp_tflite_check_allocation(const irp_input *input, const irp_model *model,
                                                    const irp_allocator *allocator, irp_checker *ck);

#endif
