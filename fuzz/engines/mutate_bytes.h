/* LLVMFuzzerMutate, for an engine that lacks it. */
#ifndef IRP_FUZZ_MUTATE_BYTES_H
#define IRP_FUZZ_MUTATE_BYTES_H

#include "fuzz/mutators/mutator.h"

/* Seeds the calls that follow, which may copy from `donor` for as long as it is borrowed. */
void mutate_bytes_prepare(unsigned seed, irp_span donor);

#endif
