/* Exporters name a dimension by a formula of others, such as "past_sequence_length + 1" or "2*s0". This reads
 * names, whole numbers, +, -, *, // and brackets. */
#include "validator/infer/algebra/algebra.h"

enum { MAX_NESTING = 8 };

typedef struct {
    irp_sizes *s;
    const irp_name_map *variables;
    irp_span text;
    size_t at;
    int nesting;
    bool has_operator;
} reader;

static bool take(reader *r, const char *token) {
    while (irp_span_u8(r->text, r->at) == ' ') r->at++;
    irp_span wanted = irp_str(token);
    if (!irp_span_equal(irp_span_part(r->text, r->at, wanted.len), wanted)) return false;
    r->at += wanted.len;
    return true;
}

static irp_expr read_word(reader *r) {
    enum { MAX_DIGITS = 9 };
    size_t start = r->at, digits = 0;
    int64_t number = 0;
    for (; r->at < r->text.len && !strchr(" +-*/()", irp_span_u8(r->text, r->at)); r->at++) {
        unsigned c = irp_span_u8(r->text, r->at);
        if (c >= '0' && c <= '9' && digits++ < MAX_DIGITS) number = number * 10 + (c - '0');
    }
    irp_span word = irp_span_part(r->text, start, r->at - start);
    if (word.len > 0 && word.len == digits && digits <= MAX_DIGITS) return number;
    uint32_t variable = irp_name_map_get(r->variables, word);
    return variable == IRP_NONE ? IRP_UNKNOWN : irp_current(r->s, irp_variable_at(r->s, variable)->itself);
}

/* NOLINTBEGIN(misc-no-recursion): the nesting is limited */
static irp_expr read_sum(reader *r);

static irp_expr read_factor(reader *r) {
    if (!take(r, "(")) return read_word(r);
    irp_expr inner = r->nesting++ < MAX_NESTING ? read_sum(r) : IRP_UNKNOWN;
    r->nesting--;
    return take(r, ")") ? inner : IRP_UNKNOWN;
}

static irp_expr read_product(reader *r) {
    irp_expr e = read_factor(r);
    while (e != IRP_UNKNOWN) {
        bool divides = take(r, "//");
        if (!divides && !take(r, "*")) break;
        irp_expr other = read_factor(r);
        r->has_operator = true;
        if (divides && other <= 0) return IRP_UNKNOWN;
        e = divides ? irp_make(r->s, IRP_ATOM_QUOTIENT, e, other) : irp_product(r->s, e, other);
    }
    return e;
}

static irp_expr read_sum(reader *r) {
    irp_expr e = read_product(r);
    while (e != IRP_UNKNOWN) {
        bool subtracts = take(r, "-");
        if (!subtracts && !take(r, "+")) break;
        r->has_operator = true;
        e = irp_linear(r->s, e, 1, read_product(r), subtracts ? -1 : 1, 0);
    }
    return e;
}
/* NOLINTEND(misc-no-recursion) */

irp_expr irp_read_formula(irp_sizes *s, const irp_name_map *variables, irp_span name) {
    reader r = {s, variables, name};
    irp_expr e = read_sum(&r);
    return r.has_operator && take(&r, "") && r.at == name.len ? e : IRP_UNKNOWN;
}
