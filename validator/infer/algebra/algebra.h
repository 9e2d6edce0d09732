/* Integer expressions over open sizes, and what is known of them.
 *
 * An expression is a polynomial in atoms. An atom is a variable, or a quotient, least, greatest, broadcast or
 * test of two expressions. Each is stored once, in a normal form, so equal numbers mean equal expressions.
 * They are numbered as dimensions are (validator/ops/dims.h): a constant that is not negative is itself, and
 * the model's symbols come first. Whatever passes a limit or the budget is IRP_UNKNOWN, which spreads.
 *
 * An atom is simplified by the facts known when it is made, so an expression means what it was made from only
 * at the sizes where those facts hold. Recursion follows the nesting of atoms, which IRP_MAX_WEIGHT limits.
 */
#ifndef IRP_VALIDATOR_INFER_ALGEBRA_ALGEBRA_H
#define IRP_VALIDATOR_INFER_ALGEBRA_ALGEBRA_H

#include "format/build/builder.h"
#include "format/build/names.h"

typedef int64_t irp_expr;

enum { IRP_MAX_DEGREE = 6, IRP_MAX_TERMS = 12, IRP_MAX_WEIGHT = 160 };

typedef struct {
    int64_t coefficient;
    uint32_t atom[IRP_MAX_DEGREE]; /* descending, and then zeros; atoms count from 1 */
} irp_term;

/* Terms descend by degree and then by their atoms, so a constant comes last. */
typedef struct {
    uint32_t count;
    bool failed;
    irp_term term[IRP_MAX_TERMS];
} irp_polynomial;

typedef enum {
    IRP_ATOM_VARIABLE, /* `a` is its number */
    IRP_ATOM_QUOTIENT,
    IRP_ATOM_LEAST,
    IRP_ATOM_GREATEST,
    IRP_ATOM_BROADCAST,
    IRP_ATOM_IS_ZERO,       /* 1 or 0, by `a` */
    IRP_ATOM_IS_NONNEGATIVE /* likewise */
} irp_atom_kind;

typedef struct {
    int64_t kind; /* irp_atom_kind, as wide as the rest so that an atom has no padding to hash */
    irp_expr a, b;
} irp_atom;

typedef struct {
    int64_t least, greatest; /* INT64_MIN and INT64_MAX stand for no bound */
} irp_interval;

typedef struct {
    irp_span name;   /* of a symbol; or of the tensor that has this size on `axis` */
    int axis;        /* IRP_UNKNOWN for a symbol */
    bool is_data;    /* the run decides it, so no condition may speak of it */
    irp_expr itself; /* as an expression */
    irp_expr limit;  /* of one that the run decides: what it never exceeds, or IRP_UNKNOWN */
    irp_interval bounds;
    irp_expr value; /* what it has been found to equal, or IRP_UNKNOWN */
} irp_variable;

enum { IRP_SEVERAL_VARIABLES = INT32_MAX };

typedef struct {
    uint32_t weight;   /* the number of atoms in it, written out */
    uint32_t variable; /* its only one; or IRP_NONE, or IRP_SEVERAL_VARIABLES */
    bool has_data;
} irp_expr_info;

typedef enum { IRP_IS_ZERO, IRP_IS_NONZERO, IRP_IS_NONNEGATIVE, IRP_HAS_RESIDUE } irp_predicate;

typedef struct {
    irp_predicate predicate;
    irp_expr expr;
    irp_expr modulus; /* for IRP_HAS_RESIDUE: expr % modulus <= greatest_residue */
    int64_t greatest_residue;
} irp_literal;

enum { IRP_MAX_LITERALS = 3 };

/* At least one of its literals holds. */
typedef struct {
    unsigned count;
    irp_literal literal[IRP_MAX_LITERALS];
} irp_clause;

typedef struct {
    irp_clause clause;
    bool is_retired; /* it has been simplified into a later fact, or into a variable's bounds */
} irp_fact;

typedef enum { IRP_FALSE, IRP_TRUE, IRP_OPEN } irp_truth;

/* Start from zero but for the first two. Running out of memory fails the arena. */
typedef struct {
    irp_builder *arena;
    uint64_t budget; /* roughly, the terms that may still be handled */
    irp_name_map expressions, atoms;
    irp_vector records;   /* polynomials.c: one for each expression */
    irp_vector variables; /* irp_variable */
    irp_vector facts;     /* irp_fact: what is known, beyond the variables' bounds and values */
    irp_vector changes;   /* facts.c: how to undo */
    uint64_t epoch;       /* changes whenever what is known does */
    bool facts_are_stale;
    bool has_lost_fact;    /* facts.c: a consequence of what is being learnt has passed a limit */
    bool assumes_nonempty; /* bounds.c: every variable counts as at least 1 */
} irp_sizes;

static inline bool irp_sizes_spend(irp_sizes *s, uint64_t work) {
    s->budget -= irp_min_u64(work, s->budget);
    return s->budget > 0;
}

static inline uint32_t irp_variable_count(const irp_sizes *s) {
    return (uint32_t)IRP_ITEM_COUNT(s->variables, irp_variable);
}

static inline irp_variable *irp_variable_at(const irp_sizes *s, uint32_t number) {
    return &IRP_ITEMS(s->variables, irp_variable)[number];
}

static inline irp_clause irp_unit_clause(irp_predicate predicate, irp_expr expr) {
    return (irp_clause){1, {{predicate, expr}}};
}

/* Rounded down; `b` is positive. */
static inline int64_t irp_floor_div(int64_t a, int64_t b) {
    return a / b - (a % b < 0 ? 1 : 0);
}

/* polynomials.c */
typedef struct {
    irp_expr_info info;
    uint64_t epoch; /* in which it simplified to `current` */
    irp_expr current;
} irp_expr_record;

void irp_sizes_free(irp_sizes *s);
int64_t irp_gcd(int64_t a, int64_t b);
void irp_unpack(const irp_sizes *s, irp_expr e, irp_polynomial *p);
irp_expr irp_intern(irp_sizes *s, const irp_polynomial *p);
irp_expr irp_intern_atom(irp_sizes *s, irp_atom atom);
irp_atom irp_atom_at(const irp_sizes *s, uint32_t number);
/* The atom with this number, as an expression. */
irp_expr irp_atom_expr(irp_sizes *s, uint32_t number);
irp_expr_info irp_expr_info_of(const irp_sizes *s, irp_expr e);
irp_expr irp_new_variable(irp_sizes *s, irp_span name, int axis, bool is_data);
bool irp_is_constant(const irp_sizes *s, irp_expr e, int64_t *value);
/* Adds e * factor to *p. */
void irp_add_multiple(const irp_sizes *s, irp_polynomial *p, irp_expr e, int64_t factor);
void irp_add_term(irp_polynomial *p, irp_term term);
void irp_scale(irp_polynomial *p, int64_t factor);
/* Removes a term, and returns it. */
irp_term irp_take_term(irp_polynomial *p, uint32_t index);
int64_t irp_constant_term(const irp_polynomial *p);
/* The greatest common divisor of the coefficients but for the constant; 0 if there are none. */
int64_t irp_content(const irp_polynomial *p);
/* The product of the atoms that every term has. */
irp_term irp_common_atoms(const irp_polynomial *p);
/* False, with *p unchanged, if some term is no multiple of `divisor`. */
bool irp_divide_terms(irp_polynomial *p, irp_term divisor);
/* a * x + b * y + constant */
irp_expr irp_linear(irp_sizes *s, irp_expr a, int64_t x, irp_expr b, int64_t y, int64_t constant);
irp_expr irp_product(irp_sizes *s, irp_expr a, irp_expr b);
/* IRP_UNKNOWN unless b divides a as a polynomial. */
irp_expr irp_exact_quotient(irp_sizes *s, irp_expr a, irp_expr b);

static inline irp_expr irp_plus(irp_sizes *s, irp_expr a, int64_t constant) {
    return irp_linear(s, a, 1, 0, 0, constant);
}

static inline irp_expr irp_minus(irp_sizes *s, irp_expr a, irp_expr b) {
    return irp_linear(s, a, 1, b, -1, 0);
}

static inline bool irp_is_linear(irp_term term) {
    return term.atom[0] && !term.atom[1];
}

/* atoms.c. The operands of irp_make are current, and so is what it gives. */
irp_expr irp_make(irp_sizes *s, irp_atom_kind kind, irp_expr a, irp_expr b);
/* The same expression, simplified by all that is now known. */
irp_expr irp_current(irp_sizes *s, irp_expr e);
/* Divides both by their common factor, as far as that is surely positive. */
void irp_cancel(irp_sizes *s, irp_expr *a, irp_expr *b);
bool irp_mentions(const irp_sizes *s, irp_expr e, uint32_t variable);
/* `values` has one for each variable, negative if it has none. False if a value lacks or something overflows.
 */
bool irp_evaluate_expr(const irp_sizes *s, irp_expr e, const int64_t *values, int64_t *result);
/* IRP_OPEN where irp_evaluate_expr is false. */
irp_truth irp_evaluate_clause(const irp_sizes *s, const irp_clause *clause, const int64_t *values);

/* bounds.c */
irp_interval irp_bounds_of(const irp_sizes *s, irp_expr e);
/* Whether sign * e + constant >= 0 at all sizes that the facts leave. False if that cannot be shown. */
bool irp_is_nonnegative(irp_sizes *s, irp_expr e, int64_t sign, int64_t constant);
/* Whether e >= 1 at all those sizes where no variable is 0. */
bool irp_is_positive_if_nonempty(irp_sizes *s, irp_expr e);

/* A polynomial with a least or a greatest in it is itself the least or the greatest of two. */
typedef struct {
    irp_polynomial side[2];
    bool is_least;
} irp_cases;
/* False if term `index` is not such an atom by itself. */
bool irp_split_cases(const irp_sizes *s, const irp_polynomial *p, uint32_t index, irp_cases *cases);

/* literals.c: decides it, or rewrites it as the simplest that is the same where the facts hold. */
irp_truth irp_simplify_literal(irp_sizes *s, irp_literal *literal);
irp_truth irp_simplify_clause(irp_sizes *s, irp_clause *clause);
bool irp_clauses_equal(const irp_clause *a, const irp_clause *b);
irp_expr_info irp_clause_info(const irp_sizes *s, const irp_clause *clause);
bool irp_clause_mentions(const irp_sizes *s, const irp_clause *clause, uint32_t variable);

/* facts.c */
typedef struct {
    size_t changes, facts;
} irp_sizes_mark;

irp_sizes_mark irp_mark_facts(const irp_sizes *s);
/* Forgets what has been learnt since the mark. */
void irp_undo_facts(irp_sizes *s, irp_sizes_mark mark);
/* Sets `before`, which has room for each variable, to what they were at the mark. */
void irp_recall_variables(const irp_sizes *s, irp_sizes_mark mark, irp_variable *before);
/* Simplifies each fact by the others. False as for irp_learn. */
bool irp_tidy_facts(irp_sizes *s);
/* Takes the clause as true from now on. False if no sizes are then left; the caller must undo. */
bool irp_learn(irp_sizes *s, irp_clause clause);
bool irp_learn_value(irp_sizes *s, uint32_t variable, irp_expr value);
/* Makes a variable stand for a current expression of others, and learns nothing of those: it may be negative.
 */
void irp_abbreviate(irp_sizes *s, uint32_t variable, irp_expr value);
/* Lifts a variable's upper bound, until that is undone. */
void irp_forget_greatest(irp_sizes *s, uint32_t variable);

/* members.c: the sizes that one variable may have, as far as the facts about it alone go. */
typedef struct {
    irp_interval bounds;
    unsigned count; /* of `members`, if those are all that there are; else 0 */
    int64_t members[IRP_MAX_LITERALS];
    int64_t modulus, offset, greatest_residue; /* (x + offset) % modulus <= greatest_residue */
} irp_size_set;

/* IRP_FALSE if there are none, and IRP_OPEN if they have no such simple form. */
irp_truth irp_find_size_set(irp_sizes *s, uint32_t variable, irp_size_set *set);

/* text.c. Text that does not fit ends in "...". */
typedef struct {
    char text[320];
    size_t length;
} irp_sizes_text;

void irp_put_text(irp_sizes_text *out, const char *text);
void irp_put_expr(irp_sizes_text *out, const irp_sizes *s, irp_expr e);
void irp_put_clause(irp_sizes_text *out, const irp_sizes *s, const irp_clause *clause);

/* formulas.c: what a name such as "past + seq" says, given the variables by name; IRP_UNKNOWN for any other.
 */
irp_expr irp_read_formula(irp_sizes *s, const irp_name_map *variables, irp_span name);

#endif
