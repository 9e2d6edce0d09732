/* Learning a clause: as a variable's bounds or value where it can be, and otherwise as a fact. A variable's
 * value never mentions a variable that has one, so substituting takes one step. */
#include "validator/infer/algebra/algebra.h"

/* What a variable or a fact was before. */
typedef struct {
    uint32_t variable, fact; /* one of them is IRP_NONE */
    irp_interval bounds;
    irp_expr value;
} change;

irp_sizes_mark irp_mark_facts(const irp_sizes *s) {
    return (irp_sizes_mark){s->changes.len, s->facts.len};
}

void irp_undo_facts(irp_sizes *s, irp_sizes_mark mark) {
    if (s->changes.len != mark.changes || s->facts.len != mark.facts) s->epoch++;
    for (; s->changes.len > mark.changes; s->changes.len -= sizeof(change)) {
        change last = IRP_ITEMS(s->changes, change)[IRP_ITEM_COUNT(s->changes, change) - 1];
        if (last.variable == IRP_NONE) {
            IRP_ITEMS(s->facts, irp_fact)[last.fact].is_retired = false;
        } else {
            irp_variable_at(s, last.variable)->bounds = last.bounds;
            irp_variable_at(s, last.variable)->value = last.value;
        }
    }
    s->facts.len = mark.facts;
    s->facts_are_stale = false;
}

void irp_recall_variables(const irp_sizes *s, irp_sizes_mark mark, irp_variable *before) {
    for (uint32_t v = 0; v < irp_variable_count(s); v++) before[v] = *irp_variable_at(s, v);
    for (size_t i = IRP_ITEM_COUNT(s->changes, change); i-- > mark.changes / sizeof(change);) {
        change old = IRP_ITEMS(s->changes, change)[i];
        if (old.variable == IRP_NONE) continue;
        before[old.variable].bounds = old.bounds;
        before[old.variable].value = old.value;
    }
}

static void set_variable(irp_sizes *s, uint32_t number, irp_interval bounds, irp_expr value) {
    irp_variable *variable = irp_variable_at(s, number);
    change before = {number, IRP_NONE, variable->bounds, variable->value};
    irp_builder_append(s->arena, &s->changes, IRP_BYTES_OF(before));
    irp_sizes_spend(s, sizeof before);
    variable->bounds = bounds;
    variable->value = value;
    s->facts_are_stale = true;
    s->epoch++;
}

static void add_fact(irp_sizes *s, irp_clause clause) {
    irp_fact fact = {clause};
    irp_builder_append(s->arena, &s->facts, IRP_BYTES_OF(fact));
    irp_sizes_spend(s, sizeof fact);
    s->epoch++;
}

/* NOLINTBEGIN(misc-no-recursion): each step takes a literal apart, or removes a variable for good */
static bool learn_clause(irp_sizes *s, irp_clause clause, int depth);

static bool learn_nonnegative(irp_sizes *s, irp_expr e, int depth) {
    s->has_lost_fact |= e == IRP_UNKNOWN;
    return e == IRP_UNKNOWN || learn_clause(s, irp_unit_clause(IRP_IS_NONNEGATIVE, e), depth + 1);
}

/* The new value must be free of `replaced`, and small enough to be stated as an equation. */
static void update_value(irp_sizes *s, uint32_t number, uint32_t replaced) {
    irp_variable variable = *irp_variable_at(s, number);
    if (!irp_mentions(s, variable.value, replaced)) return;
    irp_expr value = irp_current(s, variable.value);
    s->has_lost_fact |=
        irp_mentions(s, value, replaced) || irp_minus(s, variable.itself, value) == IRP_UNKNOWN;
    set_variable(s, number, variable.bounds, value);
}

void irp_abbreviate(irp_sizes *s, uint32_t variable, irp_expr value) {
    set_variable(s, variable, irp_variable_at(s, variable)->bounds, value);
    for (uint32_t v = 0; v < irp_variable_count(s) && irp_sizes_spend(s, 1); v++)
        update_value(s, v, variable);
}

/* The variable's bounds pass to its value. */
static bool substitute(irp_sizes *s, uint32_t number, irp_expr value, int depth) {
    irp_interval bounds = irp_variable_at(s, number)->bounds;
    irp_abbreviate(s, number, value);
    return learn_nonnegative(s, irp_plus(s, value, -bounds.least), depth) &&
           (bounds.greatest == INT64_MAX ||
            learn_nonnegative(s, irp_minus(s, bounds.greatest, value), depth));
}

static uint32_t variable_of(const irp_sizes *s, irp_term term) {
    if (!irp_is_linear(term) || (term.coefficient != 1 && term.coefficient != -1)) return IRP_NONE;
    irp_atom atom = irp_atom_at(s, term.atom[0]);
    if (atom.kind != IRP_ATOM_VARIABLE) return IRP_NONE;
    return irp_variable_at(s, (uint32_t)atom.a)->value == IRP_UNKNOWN ? (uint32_t)atom.a : IRP_NONE;
}

/* The literal is sign * variable + constant >= 0. */
static bool narrow(irp_sizes *s, uint32_t number, int64_t sign, int64_t constant, int depth) {
    irp_interval bounds = irp_variable_at(s, number)->bounds;
    if (sign > 0 && -constant > bounds.least) bounds.least = -constant;
    if (sign < 0 && constant < bounds.greatest) bounds.greatest = constant;
    if (bounds.least > bounds.greatest) return false;
    set_variable(s, number, bounds, IRP_UNKNOWN);
    return bounds.least < bounds.greatest || substitute(s, number, bounds.least, depth);
}

/* False unless the polynomial is first * second - 1, where `first` cannot be negative. */
static bool split_product(irp_sizes *s, irp_polynomial p, irp_expr *first, irp_expr *second) {
    irp_add_term(&p, (irp_term){1});
    irp_term factor = {1, {irp_common_atoms(&p).atom[0]}};
    if (!factor.atom[0] || !irp_divide_terms(&p, factor) || !p.term[0].atom[0]) return false;
    *first = irp_atom_expr(s, factor.atom[0]);
    *second = irp_intern(s, &p);
    return *second != IRP_UNKNOWN && irp_is_nonnegative(s, *first, 1, 0);
}

static bool learn_inequality(irp_sizes *s, irp_literal literal, const irp_polynomial *p, int depth) {
    int64_t constant = irp_constant_term(p);
    if (p->count == (constant ? 2U : 1U) && variable_of(s, p->term[0]) != IRP_NONE)
        return narrow(s, variable_of(s, p->term[0]), p->term[0].coefficient, constant, depth);
    irp_cases cases;
    for (uint32_t i = 0; i < p->count; i++) {
        if (!irp_split_cases(s, p, i, &cases) || !cases.is_least) continue;
        irp_expr left = irp_intern(s, &cases.side[0]), right = irp_intern(s, &cases.side[1]);
        if (left != IRP_UNKNOWN && right != IRP_UNKNOWN)
            return learn_nonnegative(s, left, depth) && learn_nonnegative(s, right, depth);
    }
    irp_expr first, second;
    if (split_product(s, *p, &first, &second)) /* it is at least 1 only if both are */
        return learn_nonnegative(s, irp_plus(s, first, -1), depth) &&
               learn_nonnegative(s, irp_plus(s, second, -1), depth);
    add_fact(s, (irp_clause){1, {literal}});
    return true;
}

/* A variable is solved for where it stands alone against terms that cannot be negative, as in total = past +
 * new. The latest goes first, so that the names of a model's first inputs stay. */
static bool learn_equation(irp_sizes *s, irp_literal literal, const irp_polynomial *p, int depth) {
    for (uint32_t i = 0; i < p->count; i++) {
        uint32_t variable = variable_of(s, p->term[i]);
        if (variable == IRP_NONE) continue;
        irp_polynomial rest = *p;
        irp_scale(&rest, -irp_take_term(&rest, i).coefficient);
        irp_expr value = irp_intern(s, &rest);
        if (irp_is_nonnegative(s, value, 1, 0) && !irp_mentions(s, value, variable))
            return substitute(s, variable, value, depth);
    }
    irp_expr negated = irp_minus(s, 0, literal.expr);
    bool is_one_atom = p->count == (irp_constant_term(p) ? 2U : 1U) && irp_is_linear(p->term[0]);
    if (is_one_atom && negated != IRP_UNKNOWN && irp_atom_at(s, p->term[0].atom[0]).kind == IRP_ATOM_QUOTIENT)
        return learn_nonnegative(s, literal.expr, depth) && learn_nonnegative(s, negated, depth);
    add_fact(s, (irp_clause){1, {literal}});
    return true;
}

static bool learn_clause(irp_sizes *s, irp_clause clause, int depth) {
    enum { MAX_DEPTH = 16 };
    irp_truth truth = irp_simplify_clause(s, &clause);
    if (truth != IRP_OPEN) return truth == IRP_TRUE;
    irp_literal literal = clause.literal[0];
    irp_polynomial p;
    irp_unpack(s, literal.expr, &p);
    if (clause.count == 1 && depth < MAX_DEPTH && !p.failed && p.count) {
        if (literal.predicate == IRP_IS_NONNEGATIVE) return learn_inequality(s, literal, &p, depth);
        if (literal.predicate == IRP_IS_ZERO) return learn_equation(s, literal, &p, depth);
    }
    add_fact(s, clause);
    return true;
}
/* NOLINTEND(misc-no-recursion) */

/* Each fact is simplified again without itself, and is learnt anew if that changes it. */
static bool revisit_facts(irp_sizes *s) {
    size_t count = IRP_ITEM_COUNT(s->facts, irp_fact);
    for (uint32_t i = 0; i < count && irp_sizes_spend(s, 1); i++) {
        irp_fact before = IRP_ITEMS(s->facts, irp_fact)[i], after = before;
        if (before.is_retired) continue;
        IRP_ITEMS(s->facts, irp_fact)[i].is_retired = true;
        s->epoch++;
        if (irp_simplify_clause(s, &after.clause) == IRP_OPEN &&
            irp_clauses_equal(&before.clause, &after.clause)) {
            IRP_ITEMS(s->facts, irp_fact)[i].is_retired = false;
            s->epoch++;
            continue;
        }
        change retired = {IRP_NONE, i};
        irp_builder_append(s->arena, &s->changes, IRP_BYTES_OF(retired));
        if (!learn_clause(s, before.clause, 0)) return false;
    }
    return true;
}

/* Facts can narrow one another without end, as x < y and y < x do. What is not drawn from them is still true.
 */
static bool draw_consequences(irp_sizes *s) {
    enum { MAX_ROUNDS = 8 };
    for (int round = 0; round < MAX_ROUNDS && s->facts_are_stale; round++) {
        s->facts_are_stale = false;
        if (!revisit_facts(s)) return false;
    }
    return true;
}

/* The facts must say all that was learnt, since the conditions are written from them. */
static bool undo_if_incomplete(irp_sizes *s, irp_sizes_mark mark) {
    if (!s->has_lost_fact && s->budget) return false;
    irp_undo_facts(s, mark);
    return true;
}

bool irp_tidy_facts(irp_sizes *s) {
    irp_sizes_mark mark = irp_mark_facts(s);
    s->has_lost_fact = false;
    s->facts_are_stale = true;
    if (!draw_consequences(s)) return false;
    undo_if_incomplete(s, mark);
    return true;
}

bool irp_learn(irp_sizes *s, irp_clause clause) {
    irp_sizes_mark mark = irp_mark_facts(s);
    s->has_lost_fact = false;
    if (!learn_clause(s, clause, 0) || !draw_consequences(s)) return false;
    if (undo_if_incomplete(s, mark)) add_fact(s, clause);
    return true;
}

void irp_forget_greatest(irp_sizes *s, uint32_t variable) {
    irp_variable own = *irp_variable_at(s, variable);
    set_variable(s, variable, (irp_interval){own.bounds.least, INT64_MAX}, own.value);
}

bool irp_learn_value(irp_sizes *s, uint32_t variable, irp_expr value) {
    irp_variable own = *irp_variable_at(s, variable);
    value = irp_current(s, value);
    if (own.value != IRP_UNKNOWN || irp_mentions(s, value, variable))
        return irp_learn(s, irp_unit_clause(IRP_IS_ZERO, irp_minus(s, own.itself, value)));
    return substitute(s, variable, value, 0) && draw_consequences(s);
}
