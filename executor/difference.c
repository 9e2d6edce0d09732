/* Comparing two values by what they stand for. */
#include <math.h>
#include <stdio.h>

#include "executor/compare.h"

/* A value's cells are never blocked. */
static unsigned order_of(unsigned layout) {
    return layout == IRP_NC4HW4 || layout == IRP_KCHW ? IRP_NCHW : layout;
}

/* An untagged side counts as being in logical order. */
static irp_status reorder(irp_machine *machine, unsigned from, unsigned to, irp_value **value) {
    from = from == IRP_PLAIN ? IRP_NCHW : order_of(from);
    to = to == IRP_PLAIN ? IRP_NCHW : order_of(to);
    if (from == to || (*value)->type.rank != 4) return IRP_OK;
    if (from != IRP_NCHW) IRP_TRY(irp_turn_value(machine, from, value));
    return to == IRP_NCHW ? IRP_OK : irp_unturn_value(machine, to, value);
}

irp_status irp_align_port(irp_machine *machine, unsigned from, const irp_type *to, irp_value **value) {
    bool untagged = from == IRP_PLAIN || to->layout == IRP_PLAIN;
    if (untagged && irp_shapes_agree(to, &(*value)->type)) return IRP_OK;
    return reorder(machine, from, to->layout, value);
}

static bool cells_agree(const irp_machine *machine, const irp_trial *trial, const irp_value *a,
                        const irp_value *b, int64_t i, double *error) {
    *error = INFINITY;
    if (a->type.element == IRP_STRING)
        return irp_span_equal(irp_cell_text(machine, a->cell[i]), irp_cell_text(machine, b->cell[i]));
    double x = irp_cell_to_real(a->type.element, a->cell[i]),
           y = irp_cell_to_real(b->type.element, b->cell[i]);
    if (!isfinite(x) || !isfinite(y)) return x == y || (isnan(x) && isnan(y));
    *error = fabs(x - y);
    if (irp_is_real(a) || irp_is_real(b)) return *error <= trial->atol + trial->rtol * fabs(x);
    if ((x < 0) != (y < 0)) return false;
    uint64_t p = a->cell[i].natural, q = b->cell[i].natural;
    *error = (double)(p > q ? p - q : q - p); /* doubles cannot tell large neighbours apart */
    return p == q;
}

static void write_cell(const irp_machine *machine, const irp_value *value, int64_t i, char *out,
                       size_t size) {
    irp_cell cell = value->cell[i];
    if (value->type.element == IRP_STRING)
        irp_escape(irp_cell_text(machine, cell), out, size);
    else if (irp_is_real(value))
        (void)snprintf(out, size, "%.*g", value->type.element == IRP_F64 ? 17 : 9, cell.real);
    else if (irp_is_signed(value))
        (void)snprintf(out, size, "%" PRId64, cell.integer);
    else
        (void)snprintf(out, size, "%" PRIu64, cell.natural);
}

/* Whether two values in the same order differ. */
static bool measure(const irp_machine *machine, const irp_trial *trial, const irp_value *a,
                    const irp_value *b, irp_difference *d) {
    *d = (irp_difference){0};
    if (!irp_shapes_agree(&a->type, &b->type) ||
        (a->type.element == IRP_STRING) != (b->type.element == IRP_STRING))
        return true;
    for (int64_t i = 0; i < a->count; i++) {
        double error;
        if (cells_agree(machine, trial, a, b, i, &error)) continue;
        d->largest_error = fmax(d->largest_error, error);
        if (d->count++ > 0) continue;
        irp_coordinates(&a->type, i, d->element);
        write_cell(machine, a, i, d->value[0], sizeof d->value[0]);
        write_cell(machine, b, i, d->value[1], sizeof d->value[1]);
    }
    return d->count > 0;
}

irp_status irp_compare_values(irp_machine *machine, const irp_trial *trial, irp_value *const value[2],
                              const uint8_t layout[2], bool is_port, bool *differs,
                              irp_difference *difference) {
    irp_type first = value[0]->type;
    first.layout = layout[0];
    irp_value *aligned = irp_retain(value[1]);
    irp_status status = is_port ? irp_align_port(machine, layout[1], &first, &aligned)
                                : reorder(machine, layout[1], layout[0], &aligned);
    *differs = status == IRP_OK && measure(machine, trial, value[0], aligned, difference);
    irp_release(machine, &aligned);
    if (*differs && !is_port && (layout[0] == IRP_PLAIN) != (layout[1] == IRP_PLAIN)) {
        irp_difference as_stored;
        *differs = measure(machine, trial, value[0], value[1], &as_stored);
        if (as_stored.count > 0 && (difference->count == 0 || as_stored.count < difference->count))
            *difference = as_stored;
    }
    for (int s = 0; s < 2; s++) {
        difference->type[s] = value[s]->type;
        difference->type[s].layout = layout[s];
    }
    return status;
}
