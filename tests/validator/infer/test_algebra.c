/* The algebra of open sizes, against plain arithmetic at every point of a small grid. */
#include <ctype.h>
#include <stdlib.h>

#include "irpack/irpack.h"
#include "tests/support/unit.h"
#include "validator/infer/algebra/algebra.h"

enum { VARIABLES = 3, POINTS = 216, SEEDS = 400 };

/* The grid has each variable from 0 to side - 1. A point is alive while it meets all that was learnt. */
typedef struct {
    irp_sizes s;
    uint64_t random;
    unsigned variables, side;
    bool is_alive[POINTS];
} world;

typedef struct {
    irp_expr expr;
    int64_t at[POINTS];
} sample;

typedef struct {
    irp_clause clause;
    bool at[POINTS];
} sample_clause;

static void begin(world *w, uint64_t seed, unsigned variables) {
    static const char *const names[VARIABLES] = {"a", "b", "c"};
    *w = (world){{irp_builder_new(irp_heap()), UINT32_MAX}, seed, variables, variables == 1 ? POINTS : 6};
    for (unsigned v = 0; v < variables; v++) irp_new_variable(&w->s, irp_str(names[v]), IRP_UNKNOWN, false);
    memset(w->is_alive, true, sizeof w->is_alive);
}

static void end(world *w) {
    irp_sizes_free(&w->s);
    irp_builder_free(w->s.arena);
}

static int64_t below(world *w, unsigned count) {
    w->random = irp_checksum(IRP_BYTES_OF(w->random));
    return (int64_t)(w->random % count);
}

static const int64_t *sizes_at(const world *w, unsigned point) {
    static int64_t values[VARIABLES];
    for (unsigned v = 0; v < VARIABLES; v++, point /= w->side) values[v] = point % w->side;
    return values;
}

static int64_t modulo(int64_t a, int64_t b) {
    return (a % b + b) % b;
}

static sample constant(world *w, int64_t number) {
    sample made = {irp_plus(&w->s, 0, number)};
    for (unsigned i = 0; i < POINTS; i++) made.at[i] = number;
    return made;
}

static sample variable(world *w, int64_t plus) {
    uint32_t v = (uint32_t)below(w, w->variables);
    sample made = {irp_plus(&w->s, irp_current(&w->s, irp_variable_at(&w->s, v)->itself), plus)};
    for (unsigned i = 0; i < POINTS; i++) made.at[i] = sizes_at(w, i)[v] + plus;
    return made;
}

typedef enum { SUM, DIFFERENCE, PRODUCT, QUOTIENT, LEAST, GREATEST, IS_ZERO, IS_NONNEGATIVE } operation;

static int64_t plain_result(operation op, int64_t a, int64_t b) {
    switch (op) {
    case SUM: return a + b;
    case DIFFERENCE: return a - b;
    case PRODUCT: return a * b;
    case QUOTIENT: return (a - modulo(a, b)) / b;
    case LEAST: return a < b ? a : b;
    case GREATEST: return a > b ? a : b;
    case IS_ZERO: return a == b;
    default: return a >= b;
    }
}

static irp_expr algebraic_result(irp_sizes *s, operation op, irp_expr a, irp_expr b) {
    switch (op) {
    case SUM: return irp_linear(s, a, 1, b, 1, 0);
    case DIFFERENCE: return irp_minus(s, a, b);
    case PRODUCT: return irp_product(s, a, b);
    case QUOTIENT: return irp_make(s, IRP_ATOM_QUOTIENT, a, b);
    case LEAST: return irp_make(s, IRP_ATOM_LEAST, a, b);
    case GREATEST: return irp_make(s, IRP_ATOM_GREATEST, a, b);
    case IS_ZERO: return irp_make(s, IRP_ATOM_IS_ZERO, irp_minus(s, a, b), 0);
    default: return irp_make(s, IRP_ATOM_IS_NONNEGATIVE, irp_minus(s, a, b), 0);
    }
}

static sample divisor(world *w) {
    return below(w, 4) ? constant(w, 1 + below(w, 6)) : variable(w, 1);
}

static sample random_sample(world *w, int depth) {
    static const operation operations[] = {SUM,     SUM,      DIFFERENCE, DIFFERENCE,
                                           PRODUCT, PRODUCT,  QUOTIENT,   QUOTIENT,
                                           LEAST,   GREATEST, IS_ZERO,    IS_NONNEGATIVE};
    if (depth == 0) return below(w, 3) ? variable(w, 0) : constant(w, below(w, 12) - 3);
    operation op = operations[below(w, IRP_COUNT(operations))];
    sample a = random_sample(w, depth - 1);
    sample b = op == QUOTIENT ? divisor(w) : random_sample(w, (int)below(w, (unsigned)depth));
    a.expr = algebraic_result(&w->s, op, a.expr, b.expr);
    for (unsigned i = 0; i < POINTS; i++) a.at[i] = plain_result(op, a.at[i], b.at[i]);
    return a;
}

static bool plainly_holds(const irp_literal *literal, int64_t value, int64_t modulus) {
    if (literal->predicate == IRP_HAS_RESIDUE) return modulo(value, modulus) <= literal->greatest_residue;
    if (literal->predicate == IRP_IS_NONNEGATIVE) return value >= 0;
    return (value == 0) == (literal->predicate == IRP_IS_ZERO);
}

/* Its count is 0 if a limit was passed. */
static sample_clause random_clause(world *w) {
    sample_clause made = {{0}};
    do {
        irp_predicate predicate = (irp_predicate)below(w, 4);
        sample x = random_sample(w, 1 + (int)below(w, 3));
        sample modulus = predicate == IRP_HAS_RESIDUE ? divisor(w) : constant(w, 0);
        if (x.expr == IRP_UNKNOWN || modulus.expr == IRP_UNKNOWN) return (sample_clause){{0}};
        irp_literal literal = {predicate, x.expr, modulus.expr, modulus.expr > 2 ? below(w, 2) : 0};
        made.clause.literal[made.clause.count++] = literal;
        for (unsigned i = 0; i < POINTS; i++) made.at[i] |= plainly_holds(&literal, x.at[i], modulus.at[i]);
    } while (made.clause.count < IRP_MAX_LITERALS && below(w, 5) == 0);
    return made;
}

static bool meets_facts(const world *w, unsigned point) {
    const int64_t *values = sizes_at(w, point);
    for (uint32_t v = 0; v < w->variables; v++) {
        const irp_variable *x = irp_variable_at(&w->s, v);
        int64_t value;
        if (x->value != IRP_UNKNOWN &&
            !(irp_evaluate_expr(&w->s, x->value, values, &value) && value == values[v]))
            return false;
        if (x->value == IRP_UNKNOWN && (values[v] < x->bounds.least || values[v] > x->bounds.greatest))
            return false;
    }
    for (size_t i = 0; i < IRP_ITEM_COUNT(w->s.facts, irp_fact); i++) {
        const irp_fact *fact = &IRP_ITEMS(w->s.facts, irp_fact)[i];
        if (!fact->is_retired && irp_evaluate_clause(&w->s, &fact->clause, values) != IRP_TRUE) return false;
    }
    return true;
}

/* The facts must leave exactly the points that are alive. Returns whether the clause was refused. */
static bool learn(world *w, const sample_clause *c) {
    if (c->clause.count == 0) return false;
    irp_sizes_mark mark = irp_mark_facts(&w->s);
    bool is_possible = irp_learn(&w->s, c->clause);
    if (!is_possible) irp_undo_facts(&w->s, mark);
    for (unsigned i = 0; i < POINTS; i++) {
        if (is_possible) w->is_alive[i] &= c->at[i];
        assert_true(is_possible || !(w->is_alive[i] && c->at[i]));
        assert_int_equal(meets_facts(w, i), w->is_alive[i]);
    }
    return !is_possible;
}

static void learn_some(world *w) {
    for (int64_t count = below(w, 4); count > 0; count--) {
        sample_clause c = random_clause(w);
        learn(w, &c);
    }
}

static void expect_values(const world *w, irp_expr e, const sample *expected) {
    irp_interval bounds = irp_bounds_of(&w->s, e);
    for (unsigned i = 0; e != IRP_UNKNOWN && i < POINTS; i++) {
        int64_t value;
        if (!w->is_alive[i]) continue;
        assert_true(irp_evaluate_expr(&w->s, e, sizes_at(w, i), &value));
        assert_int_equal(value, expected->at[i]);
        assert_true(bounds.least <= value && value <= bounds.greatest);
    }
}

TEST(an_expression_has_its_value_when_it_is_made_and_after_more_is_learnt) {
    unsigned simplified = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        world w;
        begin(&w, seed, VARIABLES);
        learn_some(&w);
        sample x = random_sample(&w, 4);
        expect_values(&w, x.expr, &x);
        learn_some(&w);
        irp_expr current = irp_current(&w.s, x.expr);
        expect_values(&w, current, &x);
        simplified += current != x.expr;
        end(&w);
    }
    assert_true(simplified > SEEDS / 20);
}

TEST(what_is_shown_not_to_be_negative_never_is) {
    unsigned beyond_intervals = 0;
    for (uint64_t seed = 0; seed < 4ULL * SEEDS; seed++) {
        world w;
        begin(&w, seed, VARIABLES);
        learn_some(&w);
        sample x = random_sample(&w, 3);
        int64_t least = INT32_MAX;
        for (unsigned i = 0; i < POINTS; i++)
            if (w.is_alive[i] && x.at[i] < least) least = x.at[i];
        if (least < INT32_MAX) assert_false(irp_is_nonnegative(&w.s, x.expr, 1, -least - 1));
        beyond_intervals +=
            irp_is_nonnegative(&w.s, x.expr, 1, -least) && irp_bounds_of(&w.s, x.expr).least < least;
        end(&w);
    }
    assert_true(beyond_intervals > SEEDS / 40);
}

/* One seed in four runs out of budget on the way. */
TEST(a_simplified_clause_holds_at_the_same_points) {
    unsigned outcomes[3] = {0};
    for (uint64_t seed = 0; seed < 4ULL * SEEDS; seed++) {
        world w;
        begin(&w, seed, VARIABLES);
        learn_some(&w);
        sample_clause c = random_clause(&w);
        if (seed % 4 == 0) w.s.budget = (uint64_t)below(&w, 100);
        irp_truth truth = c.clause.count == 1 ? irp_simplify_literal(&w.s, c.clause.literal)
                                              : irp_simplify_clause(&w.s, &c.clause);
        for (unsigned i = 0; i < POINTS; i++)
            if (w.is_alive[i])
                assert_int_equal(truth == IRP_OPEN ? irp_evaluate_clause(&w.s, &c.clause, sizes_at(&w, i))
                                                   : truth,
                                 c.at[i] ? IRP_TRUE : IRP_FALSE);
        outcomes[truth]++;
        end(&w);
    }
    for (size_t i = 0; i < IRP_COUNT(outcomes); i++) assert_true(outcomes[i] > SEEDS / 4);
}

TEST(the_facts_say_exactly_what_was_learnt_whatever_the_budget_and_can_be_undone) {
    unsigned refused = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        world w;
        begin(&w, seed, VARIABLES);
        irp_sizes_mark start = irp_mark_facts(&w.s);
        for (int count = 0; count < 6; count++) {
            w.s.budget = UINT32_MAX;
            sample_clause c = random_clause(&w);
            if (seed % 2) w.s.budget = (uint64_t)below(&w, 400);
            refused += learn(&w, &c);
        }
        irp_undo_facts(&w.s, start);
        for (unsigned i = 0; i < POINTS; i++) assert_true(meets_facts(&w, i));
        end(&w);
    }
    assert_true(refused > SEEDS / 4);
}

/* The first two imply the bound that the third must hand to c, but only while a keeps its own. */
TEST(a_variable_that_gets_a_value_hands_its_bounds_on) {
    world w;
    begin(&w, 0, VARIABLES);
    irp_sizes *s = &w.s;
    irp_expr a = irp_variable_at(s, 0)->itself, c = irp_variable_at(s, 2)->itself;
    assert_true(irp_learn(s, irp_unit_clause(IRP_IS_NONNEGATIVE, irp_linear(s, a, 1, c, -1, -2))));
    assert_true(irp_learn(s, irp_unit_clause(IRP_IS_NONNEGATIVE, irp_minus(s, 2, a))));
    assert_false(irp_learn(s, irp_unit_clause(IRP_IS_ZERO, irp_linear(s, a, 1, c, -2, 0))));
    end(&w);
}

static bool is_in_set(const irp_size_set *set, int64_t size) {
    for (unsigned i = 0; i < set->count; i++)
        if (set->members[i] == size) return true;
    return set->count == 0 && size >= set->bounds.least && size <= set->bounds.greatest &&
           (size + set->offset) % set->modulus <= set->greatest_residue;
}

TEST(a_set_of_sizes_has_just_those_that_meet_the_facts) {
    unsigned listed = 0, periodic = 0;
    for (uint64_t seed = 0; seed < 2ULL * SEEDS; seed++) {
        world w;
        irp_size_set set;
        begin(&w, seed, 1);
        learn_some(&w);
        irp_truth found = irp_find_size_set(&w.s, 0, &set);
        for (unsigned size = 0; found != IRP_OPEN && size < POINTS; size++)
            assert_int_equal(found == IRP_TRUE && is_in_set(&set, size), w.is_alive[size]);
        listed += found == IRP_TRUE && set.count;
        periodic += found == IRP_TRUE && set.modulus > 1;
        end(&w);
    }
    assert_true(listed > SEEDS / 20 && periodic > SEEDS / 20);
}

/* Reads the text as Python would. */
typedef struct {
    const char *at;
    const int64_t *values;
} reader;

static bool skip_over(reader *r, const char *token) {
    bool is_there = strncmp(r->at, token, strlen(token)) == 0;
    if (is_there) r->at += strlen(token);
    return is_there;
}

static int64_t read_comparison(reader *r);

static int64_t read_factor(reader *r) {
    bool is_least = skip_over(r, "min");
    if (is_least || skip_over(r, "max") || *r->at == '(') {
        assert_true(skip_over(r, "("));
        int64_t value = read_comparison(r);
        if (skip_over(r, ", ")) value = plain_result(is_least ? LEAST : GREATEST, value, read_comparison(r));
        assert_true(skip_over(r, ")"));
        return value;
    }
    if (isdigit((unsigned char)*r->at)) return strtoll(r->at, (char **)&r->at, 10);
    assert_in_range(*r->at, 'a', 'c');
    return r->values[*r->at++ - 'a'];
}

static int64_t read_product(reader *r) {
    for (int64_t value = read_factor(r);;) {
        if (skip_over(r, " * "))
            value *= read_factor(r);
        else if (skip_over(r, " // "))
            value = plain_result(QUOTIENT, value, read_factor(r));
        else if (skip_over(r, " % "))
            value = modulo(value, read_factor(r));
        else
            return value;
    }
}

static int64_t read_sum(reader *r) {
    for (int64_t value = read_product(r);;) {
        if (skip_over(r, " + "))
            value += read_product(r);
        else if (skip_over(r, " - "))
            value -= read_product(r);
        else
            return value;
    }
}

static int64_t read_comparison(reader *r) {
    int64_t left = read_sum(r);
    if (skip_over(r, " = ") || skip_over(r, " == ")) return left == read_sum(r);
    if (skip_over(r, " != ")) return left != read_sum(r);
    if (skip_over(r, " <= ")) return left <= read_sum(r);
    return skip_over(r, " >= ") ? left >= read_sum(r) : left;
}

static int64_t value_of_text(const char *text, const int64_t *values) {
    reader r = {text, values};
    int64_t value = read_comparison(&r);
    while (skip_over(&r, " or ")) value |= read_comparison(&r);
    assert_string_equal(r.at, "");
    return value;
}

TEST(the_text_means_what_the_expression_or_the_clause_does) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        world w;
        begin(&w, seed, VARIABLES);
        sample x = random_sample(&w, 3);
        sample_clause c = random_clause(&w);
        irp_sizes_text expr = {0}, clause = {0};
        irp_put_expr(&expr, &w.s, x.expr);
        irp_put_clause(&clause, &w.s, &c.clause);
        for (unsigned i = 0; x.expr != IRP_UNKNOWN && c.clause.count && i < POINTS; i += 5) {
            assert_int_equal(value_of_text(expr.text, sizes_at(&w, i)), x.at[i]);
            assert_int_equal(value_of_text(clause.text, sizes_at(&w, i)), c.at[i]);
        }
        end(&w);
    }
}

TEST(text_that_does_not_fit_ends_in_dots) {
    irp_sizes_text text = {0};
    for (size_t i = 0; i < sizeof text.text; i++) irp_put_text(&text, "ab");
    assert_true(strlen(text.text) < sizeof text.text);
    assert_string_equal(text.text + strlen(text.text) - 5, "ab...");
}

TEST(what_passes_a_limit_is_unknown) {
    world w;
    begin(&w, 0, 1);
    irp_expr a = irp_variable_at(&w.s, 0)->itself, power = 1, sum = 0;
    for (int degree = 0; degree < IRP_MAX_DEGREE; degree++) power = irp_product(&w.s, power, a);
    assert_true(power != IRP_UNKNOWN && irp_product(&w.s, power, a) == IRP_UNKNOWN);
    for (int i = 0; i < IRP_MAX_TERMS; i++)
        sum = irp_linear(&w.s, sum, 1, irp_make(&w.s, IRP_ATOM_QUOTIENT, a, 2 + i), 1, 0);
    assert_true(sum != IRP_UNKNOWN && irp_plus(&w.s, sum, 1) == IRP_UNKNOWN);
    assert_true(irp_product(&w.s, irp_product(&w.s, a, INT64_C(1) << 40), INT64_C(1) << 40) == IRP_UNKNOWN);
    assert_true(irp_make(&w.s, IRP_ATOM_QUOTIENT, a, 0) == IRP_UNKNOWN);
    end(&w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_expression_has_its_value_when_it_is_made_and_after_more_is_learnt),
        cmocka_unit_test(what_is_shown_not_to_be_negative_never_is),
        cmocka_unit_test(a_simplified_clause_holds_at_the_same_points),
        cmocka_unit_test(the_facts_say_exactly_what_was_learnt_whatever_the_budget_and_can_be_undone),
        cmocka_unit_test(a_variable_that_gets_a_value_hands_its_bounds_on),
        cmocka_unit_test(a_set_of_sizes_has_just_those_that_meet_the_facts),
        cmocka_unit_test(the_text_means_what_the_expression_or_the_clause_does),
        cmocka_unit_test(text_that_does_not_fit_ends_in_dots),
        cmocka_unit_test(what_passes_a_limit_is_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
