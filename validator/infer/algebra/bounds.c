/* Showing that an expression is not negative: by intervals, by a fact, and by cases. */
#include "validator/infer/algebra/algebra.h"

/* NOLINTBEGIN(misc-no-recursion): an expression's weight is limited, and so is the number of splits */

enum { MAX_SPLITS = 5 };

static const irp_interval everything = {INT64_MIN, INT64_MAX};

static int64_t least_of(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t greatest_of(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static bool is_finite(int64_t bound) {
    return bound != INT64_MIN && bound != INT64_MAX;
}

/* Bounds of one side are added. Where that overflows, the side has no bound. */
static int64_t add_bounds(int64_t a, int64_t b, int64_t none) {
    int64_t sum;
    return is_finite(a) && is_finite(b) && irp_add_i64(a, b, &sum) && is_finite(sum) ? sum : none;
}

static int64_t multiply_bounds(int64_t a, int64_t b) {
    int64_t product;
    if (a == 0 || b == 0) return 0;
    if (is_finite(a) && is_finite(b) && irp_mul_i64(a, b, &product)) return product;
    return (a < 0) == (b < 0) ? INT64_MAX : INT64_MIN;
}

static irp_interval multiply(irp_interval a, irp_interval b) {
    int64_t corners[] = {multiply_bounds(a.least, b.least), multiply_bounds(a.least, b.greatest),
                         multiply_bounds(a.greatest, b.least), multiply_bounds(a.greatest, b.greatest)};
    irp_interval product = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < IRP_COUNT(corners); i++)
        product =
            (irp_interval){least_of(product.least, corners[i]), greatest_of(product.greatest, corners[i])};
    return product;
}

static irp_interval divide(irp_interval a, irp_interval b) {
    if (b.least > 0 && b.least == b.greatest)
        return (irp_interval){is_finite(a.least) ? irp_floor_div(a.least, b.least) : INT64_MIN,
                              is_finite(a.greatest) ? irp_floor_div(a.greatest, b.least) : INT64_MAX};
    return a.least >= 0 && b.least >= 0 ? (irp_interval){0, a.greatest} : everything;
}

/* A variable that gets a value hands its bounds on. An older fact may still name it, and must not use them to
 * show that they are not needed. */
static irp_interval variable_bounds(const irp_sizes *s, uint32_t variable) {
    if (irp_variable_at(s, variable)->value != IRP_UNKNOWN) return everything;
    irp_interval bounds = irp_variable_at(s, variable)->bounds;
    if (s->assumes_nonempty && bounds.least == 0 && bounds.greatest > 0) bounds.least = 1;
    return bounds;
}

static irp_interval atom_bounds(const irp_sizes *s, irp_atom atom) {
    if (atom.kind == IRP_ATOM_VARIABLE) return variable_bounds(s, (uint32_t)atom.a);
    irp_interval a = irp_bounds_of(s, atom.a), b = irp_bounds_of(s, atom.b);
    switch ((irp_atom_kind)atom.kind) {
    case IRP_ATOM_QUOTIENT: return divide(a, b);
    case IRP_ATOM_LEAST: return (irp_interval){least_of(a.least, b.least), least_of(a.greatest, b.greatest)};
    case IRP_ATOM_GREATEST:
        return (irp_interval){greatest_of(a.least, b.least), greatest_of(a.greatest, b.greatest)};
    case IRP_ATOM_BROADCAST:
        return (irp_interval){least_of(a.least, b.least), greatest_of(a.greatest, b.greatest)};
    case IRP_ATOM_IS_ZERO:
    case IRP_ATOM_IS_NONNEGATIVE: return (irp_interval){0, 1};
    case IRP_ATOM_VARIABLE: break;
    }
    return everything;
}

static irp_interval polynomial_bounds(const irp_sizes *s, const irp_polynomial *p) {
    irp_interval sum = {0, 0};
    for (const irp_term *term = p->term; term < p->term + p->count; term++) {
        irp_interval product = {term->coefficient, term->coefficient};
        for (int d = 0; d < IRP_MAX_DEGREE && term->atom[d]; d++)
            product = multiply(product, atom_bounds(s, irp_atom_at(s, term->atom[d])));
        sum = (irp_interval){add_bounds(sum.least, product.least, INT64_MIN),
                             add_bounds(sum.greatest, product.greatest, INT64_MAX)};
    }
    return p->failed ? everything : sum;
}

irp_interval irp_bounds_of(const irp_sizes *s, irp_expr e) {
    if (e >= 0) return (irp_interval){e, e};
    irp_polynomial p;
    irp_unpack(s, e, &p);
    return polynomial_bounds(s, &p);
}

static uint64_t weight_of(const irp_sizes *s, const irp_polynomial *p) {
    uint64_t weight = 1;
    for (const irp_term *term = p->term; term < p->term + p->count; term++) {
        for (int d = 0; d < IRP_MAX_DEGREE && term->atom[d]; d++) {
            irp_atom atom = irp_atom_at(s, term->atom[d]);
            weight += 1 + irp_expr_info_of(s, atom.a).weight + irp_expr_info_of(s, atom.b).weight;
        }
    }
    return weight;
}

static bool exceeds_multiple(irp_sizes *s, const irp_polynomial *p, irp_expr known, int64_t factor) {
    irp_polynomial rest = *p;
    irp_add_multiple(s, &rest, known, -factor);
    return irp_sizes_spend(s, weight_of(s, &rest)) && polynomial_bounds(s, &rest).least >= 0;
}

static bool follows_from_fact(irp_sizes *s, const irp_polynomial *p) {
    size_t count = IRP_ITEM_COUNT(s->facts, irp_fact);
    for (size_t i = 0; i < count && irp_sizes_spend(s, 1); i++) {
        const irp_fact *fact = &IRP_ITEMS(s->facts, irp_fact)[i];
        irp_literal known = fact->clause.literal[0];
        if (fact->is_retired || fact->clause.count != 1) continue;
        if (known.predicate == IRP_IS_ZERO && exceeds_multiple(s, p, known.expr, -1)) return true;
        bool is_sign = known.predicate == IRP_IS_ZERO || known.predicate == IRP_IS_NONNEGATIVE;
        if (is_sign && exceeds_multiple(s, p, known.expr, 1)) return true;
    }
    return false;
}

bool irp_split_cases(const irp_sizes *s, const irp_polynomial *p, uint32_t index, irp_cases *cases) {
    irp_term term = p->term[index];
    if (!irp_is_linear(term)) return false;
    irp_atom atom = irp_atom_at(s, term.atom[0]);
    if (atom.kind != IRP_ATOM_LEAST && atom.kind != IRP_ATOM_GREATEST) return false;
    cases->is_least = (atom.kind == IRP_ATOM_LEAST) == (term.coefficient > 0);
    cases->side[0] = *p;
    irp_take_term(&cases->side[0], index);
    cases->side[1] = cases->side[0];
    irp_add_multiple(s, &cases->side[0], atom.a, term.coefficient);
    irp_add_multiple(s, &cases->side[1], atom.b, term.coefficient);
    return true;
}

/* Replaces a quotient by the end of its range that makes the polynomial least, with fractions multiplied out.
 */
static bool relax_quotient(const irp_sizes *s, irp_polynomial *p) {
    for (uint32_t i = 0; i < p->count; i++) {
        if (!irp_is_linear(p->term[i])) continue;
        irp_atom atom = irp_atom_at(s, p->term[i].atom[0]);
        if (atom.kind != IRP_ATOM_QUOTIENT || atom.b <= 0) continue;
        int64_t coefficient = irp_take_term(p, i).coefficient;
        irp_scale(p, atom.b);
        irp_add_multiple(s, p, atom.a, coefficient);
        if (coefficient > 0) irp_add_multiple(s, p, atom.b - 1, -coefficient);
        irp_add_multiple(s, p, atom.b - 1, 1); /* a whole number above -1 is not negative */
        return true;
    }
    return false;
}

static bool drop_common_factor(const irp_sizes *s, irp_polynomial *p) {
    irp_term common = irp_common_atoms(p);
    return common.atom[0] && atom_bounds(s, irp_atom_at(s, common.atom[0])).least >= 0 &&
           irp_divide_terms(p, (irp_term){1, {common.atom[0]}});
}

static bool shows_nonnegative(irp_sizes *s, const irp_polynomial *p, int splits) {
    if (p->failed || !irp_sizes_spend(s, weight_of(s, p))) return false;
    irp_interval bounds = polynomial_bounds(s, p);
    if (bounds.least >= 0 || bounds.greatest < 0) return bounds.least >= 0;
    if (follows_from_fact(s, p)) return true;
    if (splits == 0) return false;
    /* A least needs both sides. It comes first, since a greatest may then choose differently in each. */
    irp_cases cases;
    for (uint32_t i = 0; i < p->count; i++)
        if (irp_split_cases(s, p, i, &cases) && cases.is_least)
            return shows_nonnegative(s, &cases.side[0], splits - 1) &&
                   shows_nonnegative(s, &cases.side[1], splits - 1);
    for (uint32_t i = 0; i < p->count; i++)
        if (irp_split_cases(s, p, i, &cases))
            return shows_nonnegative(s, &cases.side[0], splits - 1) ||
                   shows_nonnegative(s, &cases.side[1], splits - 1);
    irp_polynomial simpler = *p;
    return (drop_common_factor(s, &simpler) || relax_quotient(s, &simpler)) &&
           shows_nonnegative(s, &simpler, splits - 1);
}

/* NOLINTEND(misc-no-recursion) */

bool irp_is_nonnegative(irp_sizes *s, irp_expr e, int64_t sign, int64_t constant) {
    irp_polynomial p;
    irp_unpack(s, e, &p);
    irp_scale(&p, sign);
    irp_add_term(&p, (irp_term){constant});
    return shows_nonnegative(s, &p, MAX_SPLITS);
}

bool irp_is_positive_if_nonempty(irp_sizes *s, irp_expr e) {
    s->assumes_nonempty = true;
    bool is_positive = irp_is_nonnegative(s, e, 1, -1);
    s->assumes_nonempty = false;
    return is_positive;
}
