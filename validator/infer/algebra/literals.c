/* Rewriting a literal as a simpler one that holds at the same sizes, of those that the facts leave. */
#include "validator/infer/algebra/algebra.h"

/* NOLINTBEGIN(misc-no-recursion): simplifying an atom's operands may come back here, with less weight */

/* What a step of rewriting has come to: one of irp_truth, or a new literal to go on with. */
typedef enum { FAILS = IRP_FALSE, HOLDS = IRP_TRUE, STAYS = IRP_OPEN, REWRITTEN } outcome;

static outcome rewrite(irp_literal *literal, irp_predicate predicate, irp_expr e) {
    if (e == IRP_UNKNOWN) return STAYS;
    *literal = (irp_literal){predicate, e};
    return REWRITTEN;
}

/* Where one side of a least is `margin` or more above zero, or one side of a greatest that far below it, the
 * other side alone decides. */
static irp_expr deciding_side(irp_sizes *s, const irp_polynomial *p, int64_t least_margin,
                              int64_t greatest_margin) {
    irp_cases cases;
    for (uint32_t i = 0; i < p->count; i++) {
        for (int side = 0; side < 2 && irp_split_cases(s, p, i, &cases); side++) {
            irp_expr e = irp_intern(s, &cases.side[side]);
            if (cases.is_least ? irp_is_nonnegative(s, e, 1, -least_margin)
                               : irp_is_nonnegative(s, e, -1, -greatest_margin))
                return irp_intern(s, &cases.side[1 - side]);
        }
    }
    return IRP_UNKNOWN;
}

/* The literal is sign * atom + constant >= 0, and the sign is 1 or -1. */
static outcome unwrap_atom(irp_sizes *s, irp_literal *literal, irp_atom atom, int64_t sign,
                           int64_t constant) {
    int64_t scaled;
    bool asks_truth = constant == (sign > 0 ? -1 : 0); /* of a test: that it is 1, or that it is 0 */
    if (asks_truth && atom.kind == IRP_ATOM_IS_ZERO)
        return rewrite(literal, sign > 0 ? IRP_IS_ZERO : IRP_IS_NONZERO, atom.a);
    if (asks_truth && atom.kind == IRP_ATOM_IS_NONNEGATIVE)
        return rewrite(literal, IRP_IS_NONNEGATIVE, irp_linear(s, atom.a, sign, 0, 0, sign > 0 ? 0 : -1));
    if (atom.kind != IRP_ATOM_QUOTIENT || atom.b <= 0 || !irp_mul_i64(constant, atom.b, &scaled))
        return STAYS;
    return rewrite(literal, IRP_IS_NONNEGATIVE,
                   irp_linear(s, atom.a, sign, sign > 0 ? 0 : atom.b - 1, 1, scaled));
}

static outcome simplify_inequality(irp_sizes *s, irp_literal *literal, irp_polynomial *p) {
    if (irp_is_nonnegative(s, literal->expr, 1, 0)) return HOLDS;
    if (irp_is_nonnegative(s, literal->expr, -1, -1)) return FAILS;
    int64_t content = irp_content(p), constant = irp_constant_term(p);
    if (content > 1)
        return rewrite(literal, IRP_IS_NONNEGATIVE, irp_make(s, IRP_ATOM_QUOTIENT, literal->expr, content));
    bool is_one_atom = p->count == (constant ? 2U : 1U) && irp_is_linear(p->term[0]);
    if (is_one_atom && unwrap_atom(s, literal, irp_atom_at(s, p->term[0].atom[0]), p->term[0].coefficient,
                                   constant) != STAYS)
        return REWRITTEN;
    return rewrite(literal, IRP_IS_NONNEGATIVE, deciding_side(s, p, 0, 1));
}

/* An equation whose one side is never below the other is an inequality, which bounds and cases can use. */
static outcome simplify_equation(irp_sizes *s, irp_literal *literal, irp_polynomial *p) {
    bool wants_zero = literal->predicate == IRP_IS_ZERO;
    int64_t content = irp_content(p);
    if (p->count == 0) return wants_zero ? HOLDS : FAILS;
    if (content == 0 || irp_constant_term(p) % content != 0) return wants_zero ? FAILS : HOLDS;
    for (int64_t sign = 1; sign >= -1; sign -= 2)
        if (irp_is_nonnegative(s, literal->expr, sign, 0))
            return rewrite(literal, IRP_IS_NONNEGATIVE,
                           wants_zero ? irp_linear(s, literal->expr, -sign, 0, 0, 0)
                                      : irp_linear(s, literal->expr, sign, 0, 0, -1));
    irp_term divisor = {p->term[0].coefficient < 0 ? -content : content};
    if (divisor.coefficient != 1 && irp_divide_terms(p, divisor))
        return rewrite(literal, literal->predicate, irp_intern(s, p));
    irp_term common = irp_common_atoms(p);
    for (int d = 0; d < IRP_MAX_DEGREE && common.atom[d]; d++)
        if (irp_is_nonnegative(s, irp_atom_expr(s, common.atom[d]), 1, -1) &&
            irp_divide_terms(p, (irp_term){1, {common.atom[d]}}))
            return rewrite(literal, literal->predicate, irp_intern(s, p));
    return rewrite(literal, literal->predicate, deciding_side(s, p, 1, 1));
}

static outcome simplify_residue(irp_sizes *s, irp_literal *literal, irp_polynomial *p) {
    irp_literal simpler = *literal;
    if (literal->modulus == 0) return FAILS;
    if (irp_exact_quotient(s, literal->expr, literal->modulus) != IRP_UNKNOWN) return HOLDS;
    if (literal->modulus > 0) {
        irp_polynomial rest;
        irp_unpack(s, 0, &rest);
        for (uint32_t i = 0; i < p->count; i++) {
            irp_term term = p->term[i];
            term.coefficient -= irp_floor_div(term.coefficient, literal->modulus) * literal->modulus;
            irp_add_term(&rest, term);
        }
        simpler.expr = irp_intern(s, &rest);
        if (simpler.expr >= 0) return simpler.expr <= literal->greatest_residue ? HOLDS : FAILS;
    }
    if (literal->greatest_residue == 0) irp_cancel(s, &simpler.expr, &simpler.modulus);
    if (simpler.expr == IRP_UNKNOWN || simpler.modulus == IRP_UNKNOWN ||
        (simpler.expr == literal->expr && simpler.modulus == literal->modulus))
        return STAYS;
    *literal = simpler;
    return REWRITTEN;
}

static bool literals_equal(const irp_literal *a, const irp_literal *b) {
    return a->predicate == b->predicate && a->expr == b->expr && a->modulus == b->modulus &&
           a->greatest_residue == b->greatest_residue;
}

static bool has_literal(const irp_clause *clause, const irp_literal *literal) {
    for (unsigned i = 0; i < clause->count; i++)
        if (literals_equal(&clause->literal[i], literal)) return true;
    return false;
}

static bool is_part_of(const irp_clause *part, const irp_clause *whole) {
    for (unsigned i = 0; i < part->count; i++)
        if (!has_literal(whole, &part->literal[i])) return false;
    return true;
}

static bool is_fact(irp_sizes *s, const irp_clause *clause) {
    size_t count = IRP_ITEM_COUNT(s->facts, irp_fact);
    for (size_t i = 0; i < count && irp_sizes_spend(s, 1); i++) {
        const irp_fact *fact = &IRP_ITEMS(s->facts, irp_fact)[i];
        if (!fact->is_retired && is_part_of(&fact->clause, clause)) return true;
    }
    return false;
}

static outcome simplify_once(irp_sizes *s, irp_literal *literal) {
    irp_polynomial p;
    irp_unpack(s, literal->expr, &p);
    if (p.failed || literal->modulus == IRP_UNKNOWN) return STAYS;
    if (literal->predicate == IRP_IS_NONNEGATIVE) return simplify_inequality(s, literal, &p);
    if (literal->predicate == IRP_HAS_RESIDUE) return simplify_residue(s, literal, &p);
    return simplify_equation(s, literal, &p);
}

irp_truth irp_simplify_literal(irp_sizes *s, irp_literal *literal) {
    enum { MAX_STEPS = 24 };
    literal->expr = irp_current(s, literal->expr);
    literal->modulus = irp_current(s, literal->modulus);
    outcome result = REWRITTEN;
    for (int step = 0; step < MAX_STEPS && result == REWRITTEN; step++) result = simplify_once(s, literal);
    if (result == HOLDS || result == FAILS) return (irp_truth)result;
    if (is_fact(s, &(irp_clause){1, {*literal}})) return IRP_TRUE;
    if (literal->predicate != IRP_IS_ZERO && literal->predicate != IRP_IS_NONZERO) return IRP_OPEN;
    irp_clause opposite =
        irp_unit_clause(literal->predicate == IRP_IS_ZERO ? IRP_IS_NONZERO : IRP_IS_ZERO, literal->expr);
    return is_fact(s, &opposite) ? IRP_FALSE : IRP_OPEN;
}

/* NOLINTEND(misc-no-recursion) */

irp_truth irp_simplify_clause(irp_sizes *s, irp_clause *clause) {
    irp_clause left = {0};
    for (unsigned i = 0; i < clause->count; i++) {
        irp_literal literal = clause->literal[i];
        irp_truth truth = irp_simplify_literal(s, &literal);
        if (truth == IRP_TRUE) return IRP_TRUE;
        if (truth == IRP_OPEN && !has_literal(&left, &literal)) left.literal[left.count++] = literal;
    }
    if (left.count == 0) return IRP_FALSE;
    *clause = left;
    return left.count > 1 && is_fact(s, clause) ? IRP_TRUE : IRP_OPEN;
}

bool irp_clauses_equal(const irp_clause *a, const irp_clause *b) {
    return is_part_of(a, b) && is_part_of(b, a);
}

bool irp_clause_mentions(const irp_sizes *s, const irp_clause *clause, uint32_t variable) {
    for (unsigned i = 0; i < clause->count; i++)
        if (irp_mentions(s, clause->literal[i].expr, variable) ||
            irp_mentions(s, clause->literal[i].modulus, variable))
            return true;
    return false;
}
