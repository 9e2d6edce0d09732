/* Making atoms, each only where the facts leave it undecided; and the value of an expression at given sizes.
 */
#include "validator/infer/algebra/algebra.h"

/* NOLINTBEGIN(misc-no-recursion): an expression's weight is limited */

/* The quotient of what is left once the multiples of `divisor` are taken out. */
static irp_expr quotient_of_rest(irp_sizes *s, irp_polynomial *rest, int64_t divisor) {
    int64_t constant = irp_constant_term(rest), common = irp_gcd(irp_content(rest), divisor);
    if (rest->count == 0 || !rest->term[0].atom[0]) return 0;
    irp_add_term(rest, (irp_term){-constant});
    irp_divide_terms(rest, (irp_term){common});
    constant /= common;
    divisor /= common;
    irp_atom inner = irp_atom_at(s, rest->term[0].atom[0]);
    int64_t both, shift;
    bool is_nested = rest->count == 1 && irp_is_linear(rest->term[0]) && rest->term[0].coefficient == 1 &&
                     inner.kind == IRP_ATOM_QUOTIENT && inner.b > 0;
    if (is_nested && irp_mul_i64(inner.b, divisor, &both) && irp_mul_i64(inner.b, constant, &shift))
        return irp_make(s, IRP_ATOM_QUOTIENT, irp_plus(s, inner.a, shift), both);
    irp_add_term(rest, (irp_term){constant});
    irp_expr dividend = irp_intern(s, rest);
    irp_interval bounds = irp_bounds_of(s, dividend);
    int64_t least = irp_floor_div(bounds.least, divisor);
    if (bounds.least != INT64_MIN && bounds.greatest != INT64_MAX &&
        least == irp_floor_div(bounds.greatest, divisor))
        return irp_plus(s, 0, least);
    return irp_intern_atom(s, (irp_atom){IRP_ATOM_QUOTIENT, dividend, divisor});
}

static irp_expr quotient_by_constant(irp_sizes *s, irp_expr a, int64_t divisor) {
    irp_polynomial rest, whole;
    irp_unpack(s, a, &rest);
    irp_unpack(s, 0, &whole);
    if (rest.failed) return IRP_UNKNOWN;
    for (uint32_t i = rest.count; i-- > 0;) {
        irp_term term = rest.term[i];
        if (term.atom[0] && term.coefficient % divisor != 0) continue;
        term.coefficient = irp_floor_div(term.coefficient, divisor);
        irp_add_term(&whole, term);
        term.coefficient *= -divisor;
        irp_add_term(&rest, term);
    }
    irp_add_multiple(s, &whole, rest.failed ? IRP_UNKNOWN : quotient_of_rest(s, &rest, divisor), 1);
    return irp_intern(s, &whole);
}

void irp_cancel(irp_sizes *s, irp_expr *a, irp_expr *b) {
    irp_polynomial x, y;
    irp_unpack(s, *a, &x);
    irp_unpack(s, *b, &y);
    if (x.failed || y.failed) return;
    irp_term shared = irp_common_atoms(&y);
    for (int d = 0; d < IRP_MAX_DEGREE && shared.atom[d]; d++) {
        irp_term factor = {1, {shared.atom[d]}};
        if (irp_is_nonnegative(s, irp_atom_expr(s, shared.atom[d]), 1, -1) && irp_divide_terms(&x, factor))
            irp_divide_terms(&y, factor);
    }
    irp_term number = {irp_gcd(irp_gcd(irp_content(&x), irp_constant_term(&x)),
                               irp_gcd(irp_content(&y), irp_constant_term(&y)))};
    if (irp_divide_terms(&x, number)) irp_divide_terms(&y, number);
    *a = irp_intern(s, &x);
    *b = irp_intern(s, &y);
}

static irp_expr make_quotient(irp_sizes *s, irp_expr a, irp_expr b) {
    irp_expr exact = irp_exact_quotient(s, a, b);
    if (exact != IRP_UNKNOWN || b == 0) return exact;
    if (b < 0) irp_cancel(s, &a, &b);
    return b > 0 ? quotient_by_constant(s, a, b) : irp_intern_atom(s, (irp_atom){IRP_ATOM_QUOTIENT, a, b});
}

/* Operands that commute stand in one order, with a constant last. */
static irp_expr intern_commuting(irp_sizes *s, irp_atom_kind kind, irp_expr a, irp_expr b) {
    bool swap = irp_expr_info_of(s, a).weight == 0 || (irp_expr_info_of(s, b).weight != 0 && a < b);
    return irp_intern_atom(s, swap ? (irp_atom){kind, b, a} : (irp_atom){kind, a, b});
}

static irp_expr make_extreme(irp_sizes *s, irp_atom_kind kind, irp_expr a, irp_expr b) {
    irp_expr difference = irp_minus(s, a, b);
    if (irp_is_nonnegative(s, difference, 1, 0)) return kind == IRP_ATOM_LEAST ? b : a;
    if (irp_is_nonnegative(s, difference, -1, 0)) return kind == IRP_ATOM_LEAST ? a : b;
    return intern_commuting(s, kind, a, b);
}

static irp_truth decide(irp_sizes *s, irp_predicate predicate, irp_expr e) {
    return irp_simplify_literal(s, &(irp_literal){predicate, e});
}

/* Its operands are known to broadcast. */
static irp_expr make_broadcast(irp_sizes *s, irp_expr a, irp_expr b) {
    if (decide(s, IRP_IS_ZERO, irp_minus(s, a, b)) == IRP_TRUE)
        return irp_expr_info_of(s, b).weight < irp_expr_info_of(s, a).weight ? b : a;
    if (b == 1 || a == 0 || irp_is_nonnegative(s, a, 1, -2)) return a;
    if (a == 1 || b == 0 || irp_is_nonnegative(s, b, 1, -2)) return b;
    return intern_commuting(s, IRP_ATOM_BROADCAST, a, b);
}

static irp_expr make_test(irp_sizes *s, irp_atom_kind kind, irp_expr a) {
    irp_truth truth = decide(s, kind == IRP_ATOM_IS_ZERO ? IRP_IS_ZERO : IRP_IS_NONNEGATIVE, a);
    if (truth == IRP_OPEN) return irp_intern_atom(s, (irp_atom){kind, a});
    return truth == IRP_TRUE ? 1 : 0;
}

irp_expr irp_make(irp_sizes *s, irp_atom_kind kind, irp_expr a, irp_expr b) {
    if (a == IRP_UNKNOWN || b == IRP_UNKNOWN) return IRP_UNKNOWN;
    switch (kind) {
    case IRP_ATOM_QUOTIENT: return make_quotient(s, a, b);
    case IRP_ATOM_LEAST:
    case IRP_ATOM_GREATEST: return make_extreme(s, kind, a, b);
    case IRP_ATOM_BROADCAST: return make_broadcast(s, a, b);
    case IRP_ATOM_IS_ZERO:
    case IRP_ATOM_IS_NONNEGATIVE: return make_test(s, kind, a);
    case IRP_ATOM_VARIABLE: break;
    }
    return IRP_UNKNOWN;
}

static irp_expr current_atom(irp_sizes *s, irp_atom atom) {
    if (atom.kind != IRP_ATOM_VARIABLE)
        return irp_make(s, (irp_atom_kind)atom.kind, irp_current(s, atom.a), irp_current(s, atom.b));
    const irp_variable *variable = irp_variable_at(s, (uint32_t)atom.a);
    return variable->value == IRP_UNKNOWN ? variable->itself : variable->value;
}

static irp_expr rebuild(irp_sizes *s, irp_expr e) {
    irp_polynomial p, sum;
    irp_unpack(s, e, &p);
    irp_unpack(s, 0, &sum);
    for (uint32_t i = 0; i < p.count; i++) {
        irp_expr product = 1;
        for (int d = 0; d < IRP_MAX_DEGREE && p.term[i].atom[d]; d++)
            product = irp_product(s, product, current_atom(s, irp_atom_at(s, p.term[i].atom[d])));
        irp_add_multiple(s, &sum, product, p.term[i].coefficient);
    }
    return irp_intern(s, &sum);
}

static irp_expr_record *record_of(const irp_sizes *s, irp_expr e) {
    return &IRP_ITEMS(s->records, irp_expr_record)[IRP_SYMBOL_DIM(e)];
}

irp_expr irp_current(irp_sizes *s, irp_expr e) {
    if (e >= IRP_UNKNOWN) return e;
    if (record_of(s, e)->epoch == s->epoch) return record_of(s, e)->current;
    /* Simplifying its atoms may ask for it again. As it stands it is right too, if less simple. */
    record_of(s, e)->epoch = s->epoch;
    record_of(s, e)->current = e;
    irp_expr current = rebuild(s, e);
    return record_of(s, e)->current = current == IRP_UNKNOWN ? e : current;
}

bool irp_mentions(const irp_sizes *s, irp_expr e, uint32_t variable) {
    uint32_t only = irp_expr_info_of(s, e).variable;
    if (only != IRP_SEVERAL_VARIABLES) return only == variable;
    irp_polynomial p;
    irp_unpack(s, e, &p);
    for (uint32_t i = 0; i < p.count; i++) {
        for (int d = 0; d < IRP_MAX_DEGREE && p.term[i].atom[d]; d++) {
            irp_atom atom = irp_atom_at(s, p.term[i].atom[d]);
            if (atom.kind == IRP_ATOM_VARIABLE
                    ? atom.a == variable
                    : irp_mentions(s, atom.a, variable) || irp_mentions(s, atom.b, variable))
                return true;
        }
    }
    return false;
}

static bool evaluate_atom(const irp_sizes *s, irp_atom atom, const int64_t *values, int64_t *result) {
    int64_t a, b;
    if (atom.kind == IRP_ATOM_VARIABLE) return (*result = values[atom.a]) >= 0;
    if (!irp_evaluate_expr(s, atom.a, values, &a) || !irp_evaluate_expr(s, atom.b, values, &b)) return false;
    switch ((irp_atom_kind)atom.kind) {
    case IRP_ATOM_QUOTIENT: *result = b > 0 ? irp_floor_div(a, b) : 0; return b > 0;
    case IRP_ATOM_LEAST: *result = a < b ? a : b; return true;
    case IRP_ATOM_GREATEST: *result = a > b ? a : b; return true;
    case IRP_ATOM_BROADCAST: *result = a == 1 ? b : a; return true;
    case IRP_ATOM_IS_ZERO: *result = a == 0 ? 1 : 0; return true;
    case IRP_ATOM_IS_NONNEGATIVE: *result = a >= 0 ? 1 : 0; return true;
    case IRP_ATOM_VARIABLE: break;
    }
    return false;
}

bool irp_evaluate_expr(const irp_sizes *s, irp_expr e, const int64_t *values, int64_t *result) {
    *result = e;
    if (e >= IRP_UNKNOWN) return e >= 0;
    irp_polynomial p;
    irp_unpack(s, e, &p);
    *result = 0;
    for (uint32_t i = 0; i < p.count; i++) {
        int64_t product = p.term[i].coefficient, factor;
        for (int d = 0; d < IRP_MAX_DEGREE && p.term[i].atom[d]; d++)
            if (!evaluate_atom(s, irp_atom_at(s, p.term[i].atom[d]), values, &factor) ||
                !irp_mul_i64(product, factor, &product))
                return false;
        if (!irp_add_i64(*result, product, result)) return false;
    }
    return true;
}

/* NOLINTEND(misc-no-recursion) */

static bool literal_holds(const irp_literal *literal, int64_t value, int64_t modulus) {
    switch (literal->predicate) {
    case IRP_IS_ZERO: return value == 0;
    case IRP_IS_NONZERO: return value != 0;
    case IRP_IS_NONNEGATIVE: return value >= 0;
    case IRP_HAS_RESIDUE:
        return modulus > 0 &&
               value % modulus + (value % modulus < 0 ? modulus : 0) <= literal->greatest_residue;
    }
    return false;
}

irp_truth irp_evaluate_clause(const irp_sizes *s, const irp_clause *clause, const int64_t *values) {
    irp_truth truth = IRP_FALSE;
    for (const irp_literal *literal = clause->literal; literal < clause->literal + clause->count; literal++) {
        int64_t value, modulus;
        if (!irp_evaluate_expr(s, literal->expr, values, &value) ||
            !irp_evaluate_expr(s, literal->modulus, values, &modulus))
            truth = IRP_OPEN;
        else if (literal_holds(literal, value, modulus))
            return IRP_TRUE;
    }
    return truth;
}
