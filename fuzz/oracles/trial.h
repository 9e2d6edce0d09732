/* One run of an accepted model, and the checks that build on it. */
#ifndef IRP_FUZZ_TRIAL_H
#define IRP_FUZZ_TRIAL_H

#include "fuzz/oracles/harness.h"
#include "irpack/irpack.h"

enum { FUZZ_MOST_INPUTS = 64, FUZZ_RUN_MEMORY = 8 << 20, FUZZ_RUN_STEPS = 1 << 18 };

typedef struct {
    irp_span file;
    const irp_model *model; /* that file, opened */
    irp_graph graph;        /* of the entry that is run */
    irp_request request;
    irp_array input[FUZZ_MOST_INPUTS];
    irp_binding binding[2 * FUZZ_MOST_INPUTS]; /* what the inputs' shapes say, by shape or by name */
    size_t binding_count;
    bool runnable; /* an input could be made for each port */
    irp_status status;
    fuzz_findings seen;
    irp_outputs *outputs; /* NULL unless it ran to its end */
} fuzz_trial;

/* inputs.c: a trial that has not run yet, and must not move. Wild inputs have NaN, extreme integers and
 * uneven sizes. */
void fuzz_trial_make(irp_span file, const irp_model *model, uint32_t entry, bool wild, fuzz_dice dice,
                     fuzz_trial *trial);
void fuzz_trial_free(fuzz_trial *trial);

typedef void fuzz_trial_check(const fuzz_trial *trial, fuzz_dice dice);

/* execute.c */
/* The central oracle. */
void fuzz_trial_run(fuzz_trial *trial);
/* A Relayout gives the reals that a quantized tensor stands for. If their size overflows, it cannot be made.
 */
bool fuzz_overflows_as_reals(const irp_model *model);
fuzz_trial_check fuzz_check_layouts, fuzz_check_binding, fuzz_check_misuse;
/* compare.c, codegen.c and failures.c */
fuzz_trial_check fuzz_check_comparison, fuzz_check_codegen, fuzz_check_failures;
/* constants.c and order.c */
fuzz_trial_check fuzz_check_constants, fuzz_check_order;
/* plans.c */
fuzz_trial_check fuzz_check_plans;
/* bindings.c and misuse.c */
fuzz_trial_check fuzz_check_dimension_bindings, fuzz_check_wrong_arguments;
/* sources.c */
fuzz_trial_check fuzz_check_promotion, fuzz_check_source_names;
/* `exported` is the trial's model, after export to ONNX and import. Its source nodes give the same outputs.
 */
void fuzz_check_restored(const fuzz_trial *trial, const irp_model *exported);
/* irp_check_constants, within the budgets of a run. */
irp_status fuzz_judge_constants(const irp_model *model, fuzz_findings *seen);

#endif
