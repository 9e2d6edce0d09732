/* Polynomials in their normal form, and the store that gives each one its number. */
#include "validator/infer/algebra/algebra.h"

/* Coefficients stay below this, so that negating one or adding two cannot overflow. */
#define COEFFICIENT_LIMIT ((int64_t)1 << 62)

void irp_sizes_free(irp_sizes *s) {
    const irp_allocator *allocator = &s->arena->allocator;
    irp_vector *vectors[] = {&s->records, &s->variables, &s->facts, &s->changes};
    for (size_t i = 0; i < IRP_COUNT(vectors); i++) irp_vector_free(allocator, vectors[i]);
    irp_name_map_free(allocator, &s->expressions);
    irp_name_map_free(allocator, &s->atoms);
}

int64_t irp_gcd(int64_t a, int64_t b) {
    while (b != 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a < 0 ? -a : a;
}

static int degree_of(const irp_term *term) {
    int degree = 0;
    while (degree < IRP_MAX_DEGREE && term->atom[degree]) degree++;
    return degree;
}

/* Positive if `a` comes first. Multiplying both by one atom keeps their order, which long division needs. */
static int compare_terms(const irp_term *a, const irp_term *b) {
    int order = degree_of(a) - degree_of(b);
    for (int i = 0; order == 0 && i < IRP_MAX_DEGREE; i++)
        if (a->atom[i] != b->atom[i]) order = a->atom[i] > b->atom[i] ? 1 : -1;
    return order;
}

static bool is_too_large(int64_t coefficient) {
    return coefficient >= COEFFICIENT_LIMIT || coefficient <= -COEFFICIENT_LIMIT;
}

irp_term irp_take_term(irp_polynomial *p, uint32_t index) {
    irp_term taken = p->term[index];
    memmove(&p->term[index], &p->term[index + 1], (--p->count - index) * sizeof taken);
    return taken;
}

void irp_add_term(irp_polynomial *p, irp_term term) {
    p->failed |= is_too_large(term.coefficient);
    if (p->failed || term.coefficient == 0) return;
    uint32_t at = 0;
    while (at < p->count && compare_terms(&p->term[at], &term) > 0) at++;
    if (at < p->count && compare_terms(&p->term[at], &term) == 0) {
        p->term[at].coefficient += term.coefficient;
        p->failed = is_too_large(p->term[at].coefficient);
        if (p->term[at].coefficient == 0) irp_take_term(p, at);
    } else if (p->count == IRP_MAX_TERMS) {
        p->failed = true;
    } else {
        memmove(&p->term[at + 1], &p->term[at], (p->count++ - at) * sizeof term);
        p->term[at] = term;
    }
}

void irp_scale(irp_polynomial *p, int64_t factor) {
    if (factor == 0) p->count = 0;
    for (uint32_t i = 0; i < p->count && !p->failed; i++) {
        int64_t *coefficient = &p->term[i].coefficient;
        p->failed = !irp_mul_i64(*coefficient, factor, coefficient) || is_too_large(*coefficient);
    }
}

void irp_unpack(const irp_sizes *s, irp_expr e, irp_polynomial *p) {
    p->count = 0;
    p->failed = e == IRP_UNKNOWN;
    if (e >= 0) irp_add_term(p, (irp_term){e});
    if (e >= IRP_UNKNOWN) return;
    irp_span stored = irp_name_of(irp_name_map_at(&s->expressions, (uint32_t)IRP_SYMBOL_DIM(e)));
    p->count = (uint32_t)(stored.len / sizeof(irp_term));
    memcpy(p->term, stored.ptr, stored.len);
}

void irp_add_multiple(const irp_sizes *s, irp_polynomial *p, irp_expr e, int64_t factor) {
    irp_polynomial other;
    irp_unpack(s, e, &other);
    irp_scale(&other, factor);
    p->failed |= other.failed;
    for (uint32_t i = 0; i < other.count; i++) irp_add_term(p, other.term[i]);
}

irp_atom irp_atom_at(const irp_sizes *s, uint32_t number) {
    irp_atom atom;
    memcpy(&atom, irp_name_map_at(&s->atoms, number - 1)->name, sizeof atom);
    return atom;
}

irp_expr_info irp_expr_info_of(const irp_sizes *s, irp_expr e) {
    if (e >= IRP_UNKNOWN) return (irp_expr_info){.variable = IRP_NONE};
    return IRP_ITEMS(s->records, irp_expr_record)[IRP_SYMBOL_DIM(e)].info;
}

static void join_info(irp_expr_info *info, irp_expr_info part) {
    info->weight += part.weight;
    info->has_data |= part.has_data;
    if (info->variable == IRP_NONE)
        info->variable = part.variable;
    else if (part.variable != IRP_NONE && part.variable != info->variable)
        info->variable = IRP_SEVERAL_VARIABLES;
}

static void join_atom(const irp_sizes *s, irp_expr_info *info, irp_atom atom) {
    info->weight++;
    if (atom.kind == IRP_ATOM_VARIABLE) {
        uint32_t variable = (uint32_t)atom.a;
        join_info(info,
                  (irp_expr_info){.variable = variable, .has_data = irp_variable_at(s, variable)->is_data});
    } else {
        join_info(info, irp_expr_info_of(s, atom.a));
        join_info(info, irp_expr_info_of(s, atom.b));
    }
}

irp_expr_info irp_clause_info(const irp_sizes *s, const irp_clause *clause) {
    irp_expr_info info = {.variable = IRP_NONE};
    for (unsigned i = 0; i < clause->count; i++) {
        join_info(&info, irp_expr_info_of(s, clause->literal[i].expr));
        join_info(&info, irp_expr_info_of(s, clause->literal[i].modulus));
    }
    return info;
}

/* Adds a copy of new bytes to a map, and returns their place; IRP_NONE if there is no memory. */
static uint32_t store(irp_sizes *s, irp_name_map *map, irp_span bytes) {
    irp_span copy = irp_builder_copy(s->arena, bytes);
    uint32_t place =
        irp_builder_is_open(s->arena) ? irp_name_map_add(&s->arena->allocator, map, copy) : IRP_NONE;
    if (place == IRP_NONE) irp_builder_fail(s->arena, IRP_RULE_MEMORY, NULL);
    return place;
}

static irp_expr intern_new(irp_sizes *s, const irp_polynomial *p, irp_span bytes) {
    irp_expr_record record = {.info.variable = IRP_NONE, .epoch = UINT64_MAX};
    for (uint32_t i = 0; i < p->count; i++)
        for (int d = 0; d < degree_of(&p->term[i]); d++)
            join_atom(s, &record.info, irp_atom_at(s, p->term[i].atom[d]));
    /* Storing is charged by its bytes, so that the budget bounds memory too. */
    if (record.info.weight > IRP_MAX_WEIGHT || !irp_sizes_spend(s, bytes.len + sizeof record))
        return IRP_UNKNOWN;
    irp_builder_append(s->arena, &s->records, IRP_BYTES_OF(record));
    uint32_t place = store(s, &s->expressions, bytes);
    return place == IRP_NONE ? IRP_UNKNOWN : IRP_SYMBOL_DIM(place);
}

irp_expr irp_intern(irp_sizes *s, const irp_polynomial *p) {
    if (p->failed || !irp_sizes_spend(s, p->count + 1)) return IRP_UNKNOWN;
    if (p->count == 0) return 0;
    if (!p->term[0].atom[0] && p->term[0].coefficient > 0) return p->term[0].coefficient;
    irp_span bytes = {(const uint8_t *)p->term, p->count * sizeof(irp_term)};
    uint32_t place = irp_name_map_find(&s->expressions, bytes);
    return place == IRP_NONE ? intern_new(s, p, bytes) : IRP_SYMBOL_DIM(place);
}

irp_expr irp_atom_expr(irp_sizes *s, uint32_t number) {
    return irp_intern(s, &(irp_polynomial){.count = 1, .term = {{1, {number}}}});
}

irp_expr irp_intern_atom(irp_sizes *s, irp_atom atom) {
    if (atom.a == IRP_UNKNOWN || atom.b == IRP_UNKNOWN) return IRP_UNKNOWN;
    uint32_t place = irp_name_map_find(&s->atoms, IRP_BYTES_OF(atom));
    if (place == IRP_NONE && irp_sizes_spend(s, sizeof atom)) place = store(s, &s->atoms, IRP_BYTES_OF(atom));
    return place == IRP_NONE ? IRP_UNKNOWN : irp_atom_expr(s, place + 1);
}

irp_expr irp_new_variable(irp_sizes *s, irp_span name, int axis, bool is_data) {
    uint32_t number = irp_variable_count(s);
    irp_variable variable = {
        name, axis, is_data, .limit = IRP_UNKNOWN, .bounds = {0, INT64_MAX}, .value = IRP_UNKNOWN};
    if (!irp_sizes_spend(s, sizeof variable)) return IRP_UNKNOWN;
    irp_builder_append(s->arena, &s->variables, IRP_BYTES_OF(variable));
    if (irp_variable_count(s) == number) return IRP_UNKNOWN;
    irp_expr itself = irp_intern_atom(s, (irp_atom){IRP_ATOM_VARIABLE, number});
    irp_variable_at(s, number)->itself = itself;
    return itself;
}

int64_t irp_constant_term(const irp_polynomial *p) {
    return p->count && !p->term[p->count - 1].atom[0] ? p->term[p->count - 1].coefficient : 0;
}

bool irp_is_constant(const irp_sizes *s, irp_expr e, int64_t *value) {
    *value = e;
    if (e >= IRP_UNKNOWN || irp_expr_info_of(s, e).weight) return e >= 0;
    irp_polynomial p;
    irp_unpack(s, e, &p);
    *value = irp_constant_term(&p);
    return true;
}

int64_t irp_content(const irp_polynomial *p) {
    int64_t content = 0;
    for (uint32_t i = 0; i < p->count && p->term[i].atom[0]; i++)
        content = irp_gcd(content, p->term[i].coefficient);
    return content;
}

/* False if the term lacks the atom. */
static bool remove_atom(irp_term *term, uint32_t atom) {
    for (int i = 0; i < IRP_MAX_DEGREE; i++) {
        if (term->atom[i] != atom) continue;
        for (; i + 1 < IRP_MAX_DEGREE; i++) term->atom[i] = term->atom[i + 1];
        term->atom[i] = 0;
        return true;
    }
    return false;
}

irp_term irp_common_atoms(const irp_polynomial *p) {
    irp_term common = p->count ? p->term[0] : (irp_term){0};
    for (uint32_t i = 1; i < p->count; i++) {
        irp_term rest = p->term[i], before = common;
        for (int d = 0; d < degree_of(&before); d++)
            if (!remove_atom(&rest, before.atom[d])) remove_atom(&common, before.atom[d]);
    }
    common.coefficient = 1;
    return common;
}

static bool divide_term(irp_term *term, const irp_term *divisor) {
    for (int d = 0; d < degree_of(divisor); d++)
        if (!remove_atom(term, divisor->atom[d])) return false;
    if (divisor->coefficient == 0 || term->coefficient % divisor->coefficient != 0) return false;
    term->coefficient /= divisor->coefficient;
    return true;
}

bool irp_divide_terms(irp_polynomial *p, irp_term divisor) {
    irp_polynomial divided = *p;
    for (uint32_t i = 0; i < p->count; i++)
        if (!divide_term(&divided.term[i], &divisor)) return false;
    *p = divided;
    return true;
}

static bool multiply_term(irp_term *term, const irp_term *factor) {
    if (degree_of(term) + degree_of(factor) > IRP_MAX_DEGREE) return false;
    for (int d = 0; d < degree_of(factor); d++) {
        int at = degree_of(term);
        for (; at > 0 && term->atom[at - 1] < factor->atom[d]; at--) term->atom[at] = term->atom[at - 1];
        term->atom[at] = factor->atom[d];
    }
    return irp_mul_i64(term->coefficient, factor->coefficient, &term->coefficient);
}

static void add_product(irp_polynomial *sum, const irp_polynomial *p, const irp_term *factor) {
    for (uint32_t i = 0; i < p->count; i++) {
        irp_term term = p->term[i];
        sum->failed |= !multiply_term(&term, factor);
        irp_add_term(sum, term);
    }
}

irp_expr irp_linear(irp_sizes *s, irp_expr a, int64_t x, irp_expr b, int64_t y, int64_t constant) {
    irp_polynomial p;
    irp_unpack(s, a, &p);
    irp_scale(&p, x);
    irp_add_multiple(s, &p, b, y);
    irp_add_term(&p, (irp_term){constant});
    return irp_intern(s, &p);
}

irp_expr irp_product(irp_sizes *s, irp_expr a, irp_expr b) {
    irp_polynomial left, right, product;
    irp_unpack(s, a, &left);
    irp_unpack(s, b, &right);
    irp_unpack(s, left.failed || right.failed ? IRP_UNKNOWN : 0, &product);
    for (uint32_t i = 0; i < right.count; i++) add_product(&product, &left, &right.term[i]);
    return irp_intern(s, &product);
}

irp_expr irp_exact_quotient(irp_sizes *s, irp_expr a, irp_expr b) {
    irp_polynomial rest, divisor, quotient;
    irp_unpack(s, a, &rest);
    irp_unpack(s, b, &divisor);
    irp_unpack(s, 0, &quotient);
    if (divisor.failed || divisor.count == 0) return IRP_UNKNOWN;
    while (rest.count && !rest.failed && !quotient.failed) {
        irp_term next = rest.term[0];
        if (!divide_term(&next, &divisor.term[0])) return IRP_UNKNOWN;
        irp_add_term(&quotient, next);
        next.coefficient = -next.coefficient;
        add_product(&rest, &divisor, &next);
    }
    return rest.failed ? IRP_UNKNOWN : irp_intern(s, &quotient);
}
