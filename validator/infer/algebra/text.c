/* Expressions and clauses as text, in the model's own names. */
#include <stdio.h>

#include "validator/infer/algebra/algebra.h"

void irp_put_text(irp_sizes_text *out, const char *text) {
    size_t length = strlen(text);
    if (out->length + length + sizeof "..." > sizeof out->text) {
        if (out->length < sizeof out->text) memcpy(out->text + out->length, "...", sizeof "...");
        out->length = sizeof out->text;
        return;
    }
    memcpy(out->text + out->length, text, length + 1);
    out->length += length;
}

static void put_number(irp_sizes_text *out, int64_t number) {
    char digits[sizeof "-9223372036854775808"];
    (void)snprintf(digits, sizeof digits, "%" PRId64, number);
    irp_put_text(out, digits);
}

static bool is_word(irp_span name) {
    for (size_t i = 0; i < name.len; i++) {
        unsigned c = irp_span_u8(name, i), lower = c | ('a' - 'A');
        bool is_letter = (lower >= 'a' && lower <= 'z') || c == '_';
        if (!is_letter && (i == 0 || !((c >= '0' && c <= '9') || c == '.'))) return false;
    }
    return name.len > 0;
}

/* A name that could be read as part of the expression is quoted. */
static void put_variable(irp_sizes_text *out, const irp_variable *variable) {
    const char *quote = is_word(variable->name) ? "" : "'";
    irp_put_text(out, quote);
    irp_put_text(out, IRP_NAME(variable->name));
    irp_put_text(out, quote);
    if (variable->axis < 0) return;
    irp_put_text(out, ".shape[");
    put_number(out, variable->axis);
    irp_put_text(out, "]");
}

/* NOLINTBEGIN(misc-no-recursion): an expression's weight is limited */

/* In brackets, unless it is a number or a variable. */
static void put_operand(irp_sizes_text *out, const irp_sizes *s, irp_expr e) {
    irp_expr_info info = irp_expr_info_of(s, e);
    bool is_bare = e >= 0 || (info.weight == 1 && irp_variable_at(s, info.variable)->itself == e);
    irp_put_text(out, is_bare ? "" : "(");
    irp_put_expr(out, s, e);
    irp_put_text(out, is_bare ? "" : ")");
}

static void put_atom(irp_sizes_text *out, const irp_sizes *s, irp_atom atom, bool is_factor) {
    static const char *const functions[] = {
        [IRP_ATOM_LEAST] = "min(", [IRP_ATOM_GREATEST] = "max(", [IRP_ATOM_BROADCAST] = "broadcast("};
    if (atom.kind == IRP_ATOM_VARIABLE) {
        put_variable(out, irp_variable_at(s, (uint32_t)atom.a));
    } else if (atom.kind == IRP_ATOM_QUOTIENT) {
        irp_put_text(out, is_factor ? "(" : "");
        put_operand(out, s, atom.a);
        irp_put_text(out, " // ");
        put_operand(out, s, atom.b);
        irp_put_text(out, is_factor ? ")" : "");
    } else if (atom.kind == IRP_ATOM_IS_ZERO || atom.kind == IRP_ATOM_IS_NONNEGATIVE) {
        irp_put_text(out, "(");
        irp_put_expr(out, s, atom.a);
        irp_put_text(out, atom.kind == IRP_ATOM_IS_ZERO ? " == 0)" : " >= 0)");
    } else {
        irp_put_text(out, functions[atom.kind]);
        irp_put_expr(out, s, atom.a);
        irp_put_text(out, ", ");
        irp_put_expr(out, s, atom.b);
        irp_put_text(out, ")");
    }
}

/* Without its sign. Atoms are written in the order of their making. */
static void put_term(irp_sizes_text *out, const irp_sizes *s, irp_term term) {
    int64_t size = term.coefficient < 0 ? -term.coefficient : term.coefficient;
    bool has_number = size != 1 || !term.atom[0], is_begun = has_number;
    if (has_number) put_number(out, size);
    for (int d = IRP_MAX_DEGREE; d-- > 0;) {
        if (!term.atom[d]) continue;
        irp_put_text(out, is_begun ? " * " : "");
        put_atom(out, s, irp_atom_at(s, term.atom[d]), has_number || term.atom[1]);
        is_begun = true;
    }
}

/* Writes the terms of one sign between separators, and returns how many there are. */
static uint32_t put_terms(irp_sizes_text *out, const irp_sizes *s, const irp_polynomial *p, bool positive,
                          const char *separator) {
    uint32_t written = 0, variable_terms = p->count - (irp_constant_term(p) ? 1 : 0);
    for (uint32_t i = 0; i < p->count; i++) {
        irp_term term = p->term[i < variable_terms ? variable_terms - 1 - i : i];
        if ((term.coefficient > 0) != positive) continue;
        irp_put_text(out, written++ ? separator : "");
        put_term(out, s, term);
    }
    return written;
}

static uint32_t count_terms(const irp_polynomial *p, bool positive) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < p->count; i++)
        if ((p->term[i].coefficient > 0) == positive) count++;
    return count;
}

static void put_side(irp_sizes_text *out, const irp_sizes *s, const irp_polynomial *p, bool positive) {
    if (put_terms(out, s, p, positive, " + ") == 0) irp_put_text(out, "0");
}

void irp_put_expr(irp_sizes_text *out, const irp_sizes *s, irp_expr e) {
    irp_polynomial p;
    irp_unpack(s, e, &p);
    if (p.failed) {
        irp_put_text(out, "?");
        return;
    }
    put_side(out, s, &p, true);
    irp_put_text(out, count_terms(&p, false) ? " - " : "");
    put_terms(out, s, &p, false, " - ");
}
/* NOLINTEND(misc-no-recursion) */

/* The left side is one with variables; of two such, the shorter, as in total = past + new. */
static bool is_left_positive(const irp_polynomial *p) {
    irp_polynomial varying = *p;
    irp_add_term(&varying, (irp_term){-irp_constant_term(p)});
    if (!count_terms(&varying, true) || !count_terms(&varying, false)) return count_terms(&varying, true) > 0;
    return count_terms(p, true) <= count_terms(p, false);
}

static void put_literal(irp_sizes_text *out, const irp_sizes *s, irp_literal literal) {
    if (literal.predicate == IRP_HAS_RESIDUE) {
        put_operand(out, s, literal.expr);
        irp_put_text(out, " % ");
        put_operand(out, s, literal.modulus);
        irp_put_text(out, literal.greatest_residue ? " <= " : " == ");
        put_number(out, literal.greatest_residue);
        return;
    }
    irp_polynomial p;
    irp_unpack(s, literal.expr, &p);
    bool positive = is_left_positive(&p);
    put_side(out, s, &p, positive);
    bool says_empty = p.count == 1 && !positive && irp_bounds_of(s, literal.expr).greatest <= 0;
    if (says_empty) literal.predicate = literal.predicate == IRP_IS_NONZERO ? IRP_IS_NONZERO : IRP_IS_ZERO;
    if (literal.predicate == IRP_IS_NONNEGATIVE)
        irp_put_text(out, positive ? " >= " : " <= ");
    else
        irp_put_text(out, literal.predicate == IRP_IS_ZERO ? " = " : " != ");
    put_side(out, s, &p, !positive);
}

void irp_put_clause(irp_sizes_text *out, const irp_sizes *s, const irp_clause *clause) {
    for (unsigned i = 0; i < clause->count; i++) {
        irp_put_text(out, i ? " or " : "");
        put_literal(out, s, clause->literal[i]);
    }
}
