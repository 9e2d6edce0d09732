/* The sizes that the facts about one variable leave it. Sums, multiples, quotients, least and greatest of one
 * variable all repeat in the end: from some size on, adding a period to it adds a fixed step to them. So
 * trying the sizes up to there, and one period more, tells of all sizes. */
#include "validator/infer/algebra/algebra.h"

enum { MAX_PERIOD = 1024, MAX_TRIED = 8192 };

typedef struct {
    irp_sizes *s;
    uint32_t variable;
    int64_t *values; /* for irp_evaluate_expr */
} subject;

/* For x >= from, e(x + period) - e(x) does not depend on x. A period of 0 means that none was found. */
typedef struct {
    int64_t period, from;
} trend;

static bool value_at(const subject *x, irp_expr e, int64_t size, int64_t *value) {
    x->values[x->variable] = size;
    return irp_sizes_spend(x->s, irp_expr_info_of(x->s, e).weight) &&
           irp_evaluate_expr(x->s, e, x->values, value) && *value > INT32_MIN && *value < INT32_MAX;
}

static trend join(trend a, trend b) {
    if (!a.period || !b.period) return (trend){0};
    int64_t period = a.period / irp_gcd(a.period, b.period) * b.period;
    return (trend){period <= MAX_PERIOD ? period : 0, a.from > b.from ? a.from : b.from};
}

static bool step_of(const subject *x, irp_expr e, trend t, int64_t *step) {
    int64_t first, second;
    if (!t.period || !value_at(x, e, t.from, &first) || !value_at(x, e, t.from + t.period, &second))
        return false;
    *step = second - first;
    return true;
}

/* NOLINTBEGIN(misc-no-recursion): an expression's weight is limited */
static trend trend_of(const subject *x, irp_expr e);

/* Its step is a multiple of the divisor. */
static trend trend_of_division(const subject *x, irp_expr e, irp_expr divisor) {
    trend t = trend_of(x, e);
    int64_t step;
    if (divisor <= 0 || !step_of(x, e, t, &step)) return (trend){0};
    int64_t factor = divisor / irp_gcd(step, divisor);
    return (trend){factor <= MAX_PERIOD / t.period ? factor * t.period : 0, t.from};
}

/* The expression's sign repeats too. */
static trend trend_of_sign(const subject *x, irp_expr e) {
    trend t = trend_of(x, e);
    int64_t step, value, periods = 0;
    if (!step_of(x, e, t, &step)) return (trend){0};
    for (int64_t size = t.from; step != 0 && size < t.from + t.period; size++) {
        if (!value_at(x, e, size, &value)) return (trend){0};
        int64_t to_cross = irp_floor_div(step > 0 ? -value : value, step > 0 ? step : -step) + 1;
        if (to_cross > periods) periods = to_cross;
    }
    return (trend){t.period, t.from + periods * t.period};
}

static trend trend_of_atom(const subject *x, irp_atom atom) {
    switch ((irp_atom_kind)atom.kind) {
    case IRP_ATOM_VARIABLE: return (trend){1, irp_variable_at(x->s, x->variable)->bounds.least};
    case IRP_ATOM_QUOTIENT: return trend_of_division(x, atom.a, atom.b);
    case IRP_ATOM_LEAST:
    case IRP_ATOM_GREATEST: {
        /* With one step they take turns, and with two the same side wins in the end. */
        trend sides = join(trend_of(x, atom.a), trend_of(x, atom.b));
        return join(sides, trend_of_sign(x, irp_minus(x->s, atom.a, atom.b)));
    }
    case IRP_ATOM_IS_ZERO:
    case IRP_ATOM_IS_NONNEGATIVE: return trend_of_sign(x, atom.a);
    case IRP_ATOM_BROADCAST: break;
    }
    return (trend){0};
}

static trend trend_of(const subject *x, irp_expr e) {
    irp_polynomial p;
    irp_unpack(x->s, e, &p);
    trend t = {p.failed || !irp_sizes_spend(x->s, 1) ? 0 : 1,
               irp_variable_at(x->s, x->variable)->bounds.least};
    for (uint32_t i = 0; t.period && i < p.count && p.term[i].atom[0]; i++)
        t = irp_is_linear(p.term[i]) ? join(t, trend_of_atom(x, irp_atom_at(x->s, p.term[i].atom[0])))
                                     : (trend){0};
    return t;
}
/* NOLINTEND(misc-no-recursion) */

/* The next fact that is about the variable alone, from *index on. */
static bool next_fact(const subject *x, size_t *index, irp_clause *clause) {
    while (*index < IRP_ITEM_COUNT(x->s->facts, irp_fact)) {
        const irp_fact *fact = &IRP_ITEMS(x->s->facts, irp_fact)[(*index)++];
        *clause = fact->clause;
        if (!fact->is_retired && irp_clause_info(x->s, clause).variable == x->variable) return true;
    }
    return false;
}

static trend trend_of_facts(const subject *x) {
    trend t = trend_of(x, 0);
    irp_clause clause;
    for (size_t index = 0; next_fact(x, &index, &clause);)
        for (const irp_literal *l = clause.literal; l < clause.literal + clause.count; l++)
            t = join(t, l->predicate == IRP_HAS_RESIDUE ? trend_of_division(x, l->expr, l->modulus)
                                                        : trend_of_sign(x, l->expr));
    return t;
}

static irp_truth is_member(const subject *x, int64_t size) {
    irp_interval bounds = irp_variable_at(x->s, x->variable)->bounds;
    irp_truth truth = size >= bounds.least && size <= bounds.greatest ? IRP_TRUE : IRP_FALSE;
    irp_clause clause;
    x->values[x->variable] = size;
    for (size_t index = 0; truth == IRP_TRUE && next_fact(x, &index, &clause);)
        truth = irp_evaluate_clause(x->s, &clause, x->values);
    return irp_sizes_spend(x->s, 1 + IRP_ITEM_COUNT(x->s->facts, irp_fact)) ? truth : IRP_OPEN;
}

/* The one size at which a literal holds: x - size = 0, or size - x >= 0 at the variable's least. */
static bool only_size_of(const subject *x, irp_literal literal, int64_t *size) {
    irp_variable variable = *irp_variable_at(x->s, x->variable);
    if (literal.predicate == IRP_IS_ZERO)
        return (*size = irp_minus(x->s, variable.itself, literal.expr)) >= 0;
    *size = variable.bounds.least;
    return literal.predicate == IRP_IS_NONNEGATIVE && literal.expr == irp_minus(x->s, *size, variable.itself);
}

/* Broadcasting with a constant leaves two sizes, which may be far apart. */
static irp_truth find_listed(const subject *x, irp_size_set *set) {
    irp_clause clause;
    for (size_t index = 0; next_fact(x, &index, &clause);) {
        int64_t sizes[IRP_MAX_LITERALS];
        unsigned listed = 0;
        while (listed < clause.count && only_size_of(x, clause.literal[listed], &sizes[listed])) listed++;
        if (listed < clause.count) continue;
        for (unsigned i = 0; i < listed; i++) {
            irp_truth truth = is_member(x, sizes[i]);
            if (truth == IRP_OPEN) return IRP_OPEN;
            if (truth == IRP_TRUE) set->members[set->count++] = sizes[i];
        }
        return set->count ? IRP_TRUE : IRP_FALSE;
    }
    return IRP_OPEN;
}

/* Which of the sizes from `start` on are members. */
typedef struct {
    int64_t start, count;
    bool goes_on; /* the last period repeats up to the variable's bound */
    bool is_member[MAX_TRIED];
} survey;

/* Whether the members from `first` to `last` are those of one run of residues, and if so which. */
static bool fit_residues(const survey *v, int64_t first, int64_t last, int64_t modulus, irp_size_set *set) {
    if (first + modulus > last + 1) return false;
    for (int64_t i = first + modulus; i <= last; i++)
        if (v->is_member[i] != v->is_member[i - modulus]) return false;
    int64_t members = 0, runs = 0, run_start = 0;
    for (int64_t i = 0; i < modulus; i++) {
        if (!v->is_member[first + i]) continue;
        members++;
        if (v->is_member[first + (i + modulus - 1) % modulus]) continue;
        runs++;
        run_start = v->start + first + i;
    }
    set->modulus = modulus;
    set->offset = (modulus - run_start % modulus) % modulus;
    set->greatest_residue = members - 1;
    return runs <= 1;
}

static irp_truth describe(const survey *v, int64_t period, irp_size_set *set) {
    int64_t first = 0, last = v->count - 1, members = 0;
    while (first <= last && !v->is_member[first]) first++;
    while (last >= first && !v->is_member[last]) last--;
    if (first > last) return IRP_FALSE;
    bool ends = !v->goes_on || last < v->count - period;
    set->bounds.least = v->start + first;
    if (ends) set->bounds.greatest = v->start + last;
    for (int64_t i = first; ends && i <= last; i++)
        if (v->is_member[i] && members++ < IRP_MAX_LITERALS) set->members[members - 1] = v->start + i;
    if (ends && members <= IRP_MAX_LITERALS) {
        set->count = (unsigned)members;
        return IRP_TRUE;
    }
    for (int64_t modulus = 1; modulus <= period; modulus++)
        if (period % modulus == 0 && fit_residues(v, first, ends ? last : v->count - 1, modulus, set))
            return IRP_TRUE;
    return IRP_OPEN;
}

static irp_truth find_by_trying(const subject *x, survey *v, irp_size_set *set) {
    trend t = trend_of_facts(x);
    int64_t span = set->bounds.greatest - set->bounds.least;
    v->start = set->bounds.least;
    /* With two periods, a whole one follows the first member. */
    v->count = t.from - v->start + 2 * t.period;
    v->goes_on = t.period && v->count <= span;
    if (!v->goes_on) v->count = span < MAX_TRIED ? span + 1 : INT64_MAX;
    if (v->count > MAX_TRIED) return IRP_OPEN;
    for (int64_t i = 0; i < v->count; i++) {
        irp_truth truth = is_member(x, v->start + i);
        if (truth == IRP_OPEN) return IRP_OPEN;
        v->is_member[i] = truth == IRP_TRUE;
    }
    return describe(v, t.period ? t.period : 1, set);
}

irp_truth irp_find_size_set(irp_sizes *s, uint32_t variable, irp_size_set *set) {
    irp_variable own = *irp_variable_at(s, variable);
    *set = (irp_size_set){.bounds = own.bounds, .modulus = 1};
    if (own.value >= 0) *set = (irp_size_set){.count = 1, .members = {own.value}, .modulus = 1};
    subject x = {s, variable};
    irp_clause clause;
    if (own.value >= 0 || !irp_sizes_spend(s, 1 + IRP_ITEM_COUNT(s->facts, irp_fact)) ||
        !next_fact(&x, &(size_t){0}, &clause))
        return s->budget ? IRP_TRUE : IRP_OPEN;
    irp_vector room = {0};
    survey *v = irp_builder_extend(s->arena, &room, sizeof *v + (variable + 1ULL) * sizeof(int64_t));
    irp_truth truth = IRP_OPEN;
    if (v) {
        x.values = (int64_t *)(v + 1);
        truth = find_listed(&x, set);
    }
    if (v && truth == IRP_OPEN && set->count == 0) truth = find_by_trying(&x, v, set);
    irp_vector_free(&s->arena->allocator, &room);
    return truth;
}
