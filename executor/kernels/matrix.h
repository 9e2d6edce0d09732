/* What matrix products and convolutions share. */
#ifndef IRP_EXECUTOR_KERNELS_MATRIX_H
#define IRP_EXECUTOR_KERNELS_MATRIX_H

#include "executor/kernel.h"
#include "validator/ops/matrix.h"

/* Row i of each matrix begins i strides in. Only the columns of `a` may be apart. */
typedef struct {
    int64_t rows, inner, columns;
    int64_t a_stride, a_column_stride, b_stride, y_stride;
    bool wraps; /* the cells are integers, not reals */
} irp_product;

/* y += a b. The caller has paid for it. */
void irp_add_product(const irp_product *product, const irp_cell *a, const irp_cell *b, irp_cell *y);

/* A tensor's shape, with cells that may be other than its own. */
typedef struct {
    irp_type type;
    const irp_cell *cell;
} irp_factor;

static inline irp_factor irp_factor_of(const irp_value *value) {
    return (irp_factor){value->type, value->cell};
}

/* Gives input `input` less its zero points, input `zero`, as reals: sums of their products are exact. A list
 * of zero points runs along the axis that has `trailing` axes after it. */
irp_status irp_centre(irp_step *step, unsigned input, unsigned zero, int trailing, irp_factor *centred);
/* Turns the result's cells from real sums into i32. */
void irp_wrap_sums(irp_step *step);
/* Turns them into the codes of a QLinear operator. `shape` is the result's, with any axes that it has
 * dropped. A list of the second factor's scales runs along the axis that has `trailing` axes after it. */
void irp_requantize(irp_step *step, const irp_type *shape, int trailing);

#endif
