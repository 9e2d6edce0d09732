/* What a kernel sees.
 *
 * Whatever its element type, a value is an array of cells, so one loop serves every type. A kernel runs after
 * its shape rule has passed on the concrete operands, and may rely on all that this checks. Its outputs have
 * the shapes that it gave, and start as zeros. It computes in the full width of a cell; afterwards the
 * executor rounds or wraps each output to its element type. A node whose outputs are all empty is not run,
 * unless the data sizes them: see irp_size_output. */
#ifndef IRP_EXECUTOR_KERNEL_H
#define IRP_EXECUTOR_KERNEL_H

#include "format/build/vector.h"
#include "format/floats.h"
#include "validator/ops/operator.h"

typedef union {
    double real;      /* IRP_REALS */
    int64_t integer;  /* signed types, sign-extended */
    uint64_t natural; /* unsigned types, bool as 0 or 1, strings as handles; and for arithmetic that wraps */
} irp_cell;

typedef struct irp_value {
    size_t references;
    irp_type type;  /* fixed, unless it is a container */
    int64_t count;  /* with the spare lanes of a blocked value, which no kernel sees */
    irp_cell *cell; /* a block of their own, so that a sanitizer sees a stray index on either side */
    struct irp_value *lineage; /* a reference, in a comparison (executor/compare/lineage.h); otherwise NULL */
    irp_vector members;        /* of a container (executor/containers.h): references */
    bool holds_tensors;        /* of a container: there is one in it, so its shape says something */
} irp_value;

typedef struct irp_machine irp_machine;

typedef struct irp_kernel irp_kernel;

/* One node, as it runs. */
typedef struct {
    irp_machine *machine;
    irp_checker *ck; /* its place is this node */
    irp_op op;
    const irp_kernel *kernel;
    irp_call *call; /* the attributes; `input_count` and `output_count`; what the shape rule's helpers need */
    irp_value **in; /* read only; at least IRP_MAX_ROW_INPUTS long, NULL where absent */
    irp_value **out; /* at least IRP_MAX_ROW_OUTPUTS long, NULL where absent */
} irp_step;

/* No row has more, unless it takes any number; test_operator_table checks that. */
enum { IRP_MAX_ROW_OUTPUTS = 8 };

/* Makes one cell from two that have the element type of `like`. */
typedef irp_cell irp_combiner(const irp_value *like, irp_cell a, irp_cell b);

/* A row of a family's table, which ends the family's file. An operator without a row is refused. */
struct irp_kernel {
    irp_op op; /* 0 ends a family */
    irp_status (*run)(irp_step *step);
    /* What a `run` that serves several operators does with each element. */
    double (*of_real)(double x);
    irp_cell (*of_cell)(const irp_step *step, irp_cell x);
    irp_combiner *combine;
    const char *c_function; /* the name of `of_real`, if that is in <math.h>: generated C then calls it too */
    bool gives_values;      /* its outputs start as NULL, and it sets them to references: containers or their
                               members */
    bool checks_inputs;     /* of values that its shape rule is not shown, so it runs for empty results too */
};

/* Each is a file of executor/kernels/. */
#define IRP_KERNEL_FAMILIES(X) \
    X(control) \
    X(unary) \
    X(binary) \
    X(cast) \
    X(reduce) \
    X(normalize) \
    X(bit_cast) \
    X(determinant) \
    X(einsum) \
    X(loss) \
    X(random) \
    X(signal) \
    X(recurrent) \
    X(stateful) \
    X(features) \
    X(predictors) \
    X(forest) \
    X(window) \
    X(matrix) \
    X(packed) \
    X(layers) \
    X(resize) \
    X(generate) \
    X(movement) \
    X(sparse) \
    X(select) \
    X(suppression) \
    X(places) \
    X(packing) \
    X(gguf) \
    X(sampling) \
    X(regions) \
    X(spreading) \
    X(attention) \
    X(rotary) \
    X(streaming) \
    X(experts) \
    X(sequences) \
    X(maps) \
    X(strings) \
    X(cutting) \
    X(grams) \
    X(skip_grams) \
    X(gather)

#define IRP_KERNEL_FAMILY(name) extern const irp_kernel irp_##name##_kernels[];
IRP_KERNEL_FAMILIES(IRP_KERNEL_FAMILY)
#undef IRP_KERNEL_FAMILY

/* NULL if the operator has none. */
const irp_kernel *irp_find_kernel(irp_op op);
/* kernels/missing.c: for an operator that has a rule and no kernel, what one would need; otherwise NULL. */
const char *irp_missing_kernel_needs(irp_op op);
/* Refuses such an operator under `rule`, and says why. */
irp_status irp_require_kernel(irp_checker *ck, irp_op op, irp_rule rule);

/* Where the rule of an operator with IRP_OP_SIZED_BY_DATA leaves a size unknown, that output starts as NULL.
 * This makes it, of zeros, and holds it to its declaration. It stays NULL if the node has no such output. */
irp_status irp_size_output(irp_step *step, uint32_t index, const irp_type *type);

/* Takes count * each steps from the budget. A step for each cell of the inputs and outputs has been paid; a
 * kernel pays for any further work before it does it, loops over an empty operand's other axes included. */
irp_status irp_charge(irp_step *step, uint64_t count, uint64_t each);
/* Gives count * each zeroed cells, which last until the kernel returns. */
irp_status irp_scratch(irp_step *step, uint64_t count, uint64_t each, irp_cell **cells);
/* The string behind a cell. A zeroed cell is the empty string. */
irp_span irp_cell_text(const irp_machine *machine, irp_cell cell);
/* Makes a string of two parts, and charges for it. That moves all others, so neither part may be one. */
irp_status irp_new_string(irp_machine *machine, irp_span start, irp_span end, irp_cell *cell);

static inline bool irp_is_real(const irp_value *value) {
    return irp_element_in(value->type.element, IRP_REALS);
}

static inline bool irp_is_signed(const irp_value *value) {
    return irp_element_in(value->type.element, IRP_SIGNED | IRP_SMALL_SIGNED);
}

/* Integers wrap. */
irp_combiner irp_add_cells, irp_multiply_cells;
bool irp_is_less(const irp_value *like, irp_cell a, irp_cell b);
/* NaN stays, and `high` wins if the bounds cross. */
double irp_clamp(double x, double low, double high);
void irp_copy_cells(irp_cell *to, const irp_cell *from, int64_t count);
/* An attribute that the shape rule has accepted as one of `rank` axes, counted from the start. */
int irp_axis_attribute(const irp_call *call, unsigned attribute, int rank);

/* A numeric cell as a double. */
double irp_cell_to_real(unsigned element, irp_cell cell);
double irp_real_at(const irp_value *value, int64_t index);
/* A double as a cell of a numeric type. An integer is truncated, and clamped to its type; NaN gives 0. */
irp_cell irp_cell_from_real(unsigned element, double real);
/* Truncates a weighted sum of integers, which rounding may have left just short of a whole number. */
double irp_truncate_sum(double sum);
/* The cell as its element type would store it: rounded, or wrapped. */
irp_cell irp_narrow(unsigned element, irp_cell cell);

/* The coordinates of element `flat` of a fixed shape, and back. */
void irp_coordinates(const irp_type *type, int64_t flat, int64_t coordinate[IRP_MAX_RANK]);
int64_t irp_flat_index(const irp_type *type, const int64_t coordinate[IRP_MAX_RANK]);
/* The element of `from` that element `flat` of `to` reads, where `from` is broadcast to `to`. */
int64_t irp_broadcast_index(const irp_type *from, const irp_type *to, int64_t flat);

#endif
