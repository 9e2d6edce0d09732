/* The oracle of the proving pass: what a proof says of some sizes, binding them must bear out. */
#ifndef IRP_FUZZ_SOUNDNESS_H
#define IRP_FUZZ_SOUNDNESS_H

#include "fuzz/oracles/harness.h"
#include "validator/infer/sizes/prover.h"

typedef struct {
    /* Models. */
    uint64_t open, with_conditions, with_clash, ranges_passed, ranges_failed;
    /* Sizes: bound and sound; bound and failing, as was foretold; and where only a run could tell. */
    uint64_t met, failed, unsettled;
    uint64_t shapes, bytes; /* tensors whose shape, and whose bound on memory, was compared */
} fuzz_size_counts;

typedef struct {
    unsigned rounds;  /* each starts from other sizes */
    int64_t farthest; /* the greatest size that is tried */
    uint64_t
        budget; /* of each proof's work, so that one which gives up is checked too; 0 for irp_prove's own */
} fuzz_size_effort;

/* Adds to *counts. A model with several entries, or with no open dimension, is left alone. */
void fuzz_check_soundness(const irp_model *model, fuzz_size_effort effort, fuzz_dice dice,
                          fuzz_size_counts *counts);

/* What follows is shared by soundness.c and points.c. */

enum { FUZZ_MOST_OPEN = 64 };

/* A dimension of the inputs that is open: a name, or one axis of one input. */
typedef struct {
    uint32_t variable;
    uint32_t input; /* IRP_NONE for a name */
    int axis;
    irp_expr formula; /* what its name says, or IRP_UNKNOWN */
} fuzz_open_dim;

/* A proof, and a point: a size for each open dimension. */
typedef struct {
    const irp_model *model;
    irp_graph graph;
    irp_proof *proof;
    unsigned count;
    fuzz_open_dim dim[FUZZ_MOST_OPEN];
    int64_t *values; /* by variable */
    fuzz_dice dice;
    int64_t farthest;
    bool reads_formulas; /* the proof took a name such as "n - 4" at its word */
} fuzz_point;

static inline int64_t *fuzz_size_at(const fuzz_point *point, unsigned dim) {
    return &point->values[point->dim[dim].variable];
}

/* points.c */
/* False if the model has no open dimension, or too many. The caller frees point->values. */
bool fuzz_find_open_dims(fuzz_point *point);
/* Gives the dimensions that are named by formulas their sizes. False if one has none. */
bool fuzz_apply_formulas(const fuzz_point *point);

typedef struct {
    irp_truth meets; /* IRP_OPEN if that cannot be told */
    size_t first_broken;
    bool must_fail; /* that condition is a demand of a node that surely runs */
} fuzz_verdict;

/* By the nodes' own conditions. Those that are stated must agree. */
fuzz_verdict fuzz_judge_point(const fuzz_point *point);
/* Small sizes, changed one at a time until they meet the conditions or no change helps. */
void fuzz_choose_point(fuzz_point *point);
/* A size of this dimension where the verdict differs from that at the next; IRP_UNKNOWN if there is none. */
int64_t fuzz_find_edge(fuzz_point *point, unsigned dim);
/* Returns their count, which is at most point->count. */
size_t fuzz_point_bindings(const fuzz_point *point, irp_binding *bindings);
void fuzz_print_point(const fuzz_point *point);

#define FUZZ_ASSERT_AT(point, promise) \
    ((promise) ? (void)0 : (fuzz_print_point(point), fuzz_fail(__FILE__, __LINE__, #promise)))

#endif
