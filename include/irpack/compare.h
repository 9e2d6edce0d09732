/* Whether two models compute the same, on the reference executor. */
#ifndef IRPACK_COMPARE_H
#define IRPACK_COMPARE_H

#include "irpack/run.h"

IRP_BEGIN_API

typedef struct {
    const irp_model *model;
    const irp_options *options; /* receives the findings that concern this model; may be NULL */
    uint32_t entry;
} irp_subject;

/* Start from IRP_TRIAL_INIT. */
typedef struct {
    size_t size; /* sizeof(irp_trial) */
    /* For the first inputs of subject 0. The rest, and those of type IRP_UNTYPED, are seeded or keep their
     * defaults. */
    const irp_array *inputs;
    uint32_t input_count;
    uint64_t seed;
    double rtol, atol;              /* reals agree if |a - b| <= atol + rtol * |a| */
    uint64_t max_memory, max_steps; /* as in irp_request; the memory is for both runs, the steps for each */
} irp_trial;

#define IRP_TRIAL_INIT \
    { sizeof(irp_trial), NULL, 0, 0, 1e-3, 1e-4, 0, 0 }

typedef struct {
    irp_place place;               /* in subject 0, from which its names are borrowed */
    irp_type type[2];              /* of what the tensor stands for in each subject */
    int64_t count;                 /* of elements that differ; 0 if the types or shapes do not match */
    int64_t element[IRP_MAX_RANK]; /* the first of them, as coordinates in type[0] */
    char value[2][64];             /* that element in each subject, as escaped text */
    double largest_error;          /* among those that differ; infinite for a NaN or a string */
} irp_difference;

typedef struct {
    uint32_t outputs, different_outputs;
    uint32_t inner, different_inner;
    irp_difference first; /* in the order in which subject 0 runs; set if anything differs */
} irp_comparison;

/* Runs both on the same inputs, and compares every output and the inner tensors that share a name
 * (docs/commands.md). The subjects agree if this returns IRP_OK and both `different_` counts are 0.
 * Failure: as irp_run; IRP_MISUSE also if inputs or outputs do not pair, an input cannot be seeded, or there
 * is no element to compare. *result is then zeroed. */
IRP_MUST_USE irp_status irp_compare(const irp_subject subject[2], const irp_trial *trial,
                                    const irp_allocator *allocator, irp_comparison *result);

IRP_END_API
#endif
