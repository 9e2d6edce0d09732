/* The recipe for an operator that has none of its own. It draws operands and attributes from the operator's
 * row, and keeps the first node that the shape rule accepts and that runs. The results take their shapes from
 * that run, so unlike other recipes it is no check on the shape rule. An operator whose operands seldom fit
 * by chance needs a recipe of its own, and test_graphs then says so. */
#include "format/floats.h"
#include "generator/generator.h"

enum { ATTEMPTS = 64, MOST_OPERAND_ELEMENTS = 24, MOST_EXTRA_OPERANDS = 2 };

/* A node whose operands are not yet in the graph. */
typedef struct {
    node n;
    value operands[MOST_OPERANDS];
    irp_span data[MOST_OPERANDS];
    uint32_t output_count;
} candidate;

static int64_t draw_int(generator *g, const irp_attribute_spec *spec) {
    bool has_few = spec->least >= 0 && spec->greatest - spec->least < 32;
    if (has_few) return draw_between(g, spec->least, spec->greatest);
    int64_t least = spec->least > -2 ? spec->least : -2;
    return draw_between(g, least, least + 4 < spec->greatest ? least + 4 : spec->greatest);
}

/* Attributes of any other kind keep their defaults. */
static void draw_attribute(node *n, const irp_attribute_spec *spec) {
    generator *g = n->g;
    if (!spec->required && one_in(g, 2)) return;
    unsigned count = spec->kind & IRP_ATTR_LIST ? 1 + draw(g, 4) : 1;
    if (irp_item_kind(spec->kind) == IRP_ATTR_INT) {
        ints list = {0};
        while (list.count < count) append(&list, draw_int(g, spec));
        set_ints(n, spec->name, list);
    }
    if (irp_item_kind(spec->kind) == IRP_ATTR_FLOAT) set_reals(n, spec->name, count);
}

/* Operands mostly fit one another by sharing sizes, so most sizes come from earlier ones. */
static irp_type draw_operand_shape(const node *n, const need *wanted) {
    generator *g = n->g;
    const value *other = n->input_count ? n->in[draw(g, n->input_count)] : NULL;
    irp_type shape = draw_shape(g, wanted);
    if (!other || !other->type.rank || one_in(g, 4)) return shape;
    irp_type seen = seen_type(n, other);
    if (one_in(g, 2) && (!wanted->ranks || wanted->ranks >> seen.rank & 1)) return seen;
    for (int i = 0; i < shape.rank && i < 2; i++) shape.dim[i] = seen.dim[draw(g, (size_t)seen.rank)];
    return shape;
}

/* One of these ranges lies within the domain of most functions. */
static facts draw_range(generator *g, unsigned element) {
    static const need ranges[] = {{0}, {.low = -0.75, .high = 0.75}, {.low = 1, .high = 4}};
    facts known = fresh_facts(element, ranges[draw(g, IRP_COUNT(ranges))]);
    return known.low <= known.high ? known : fresh_facts(element, ranges[0]);
}

static void draw_operand(candidate *c, const value *given) {
    node *n = &c->n;
    value *operand = &c->operands[n->input_count];
    const irp_input_spec *spec = next_input(n);
    need wanted = with_row(n, (need){.most_elements = MOST_OPERAND_ELEMENTS});
    operand->type = given ? seen_type(n, given) : draw_operand_shape(n, &wanted);
    operand->type.element = given ? given->type.element : draw_element(n->g, wanted.types);
    operand->known = draw_range(n->g, operand->type.element);
    bool is_read = spec->flags & IRP_IN_VALUE || spec->bounded;
    operand->role = is_read || one_in(n->g, 4) ? IRP_ROLE_CONSTANT : IRP_ROLE_INPUT;
    c->data[n->input_count] = random_data(n->g, &(irp_tensor){.type = operand->type}, operand->known, false);
    take_value(n, operand);
}

/* If `first` is not NULL, operand 0 has its type. */
static void draw_candidate(generator *g, irp_op op, const value *first, candidate *c) {
    const irp_op_info *row = irp_get_op(op);
    begin_node(g, &c->n, op);
    for (unsigned i = 0; i < row->input_count; i++) {
        unsigned flags = row->inputs[i].flags,
                 count = flags & IRP_IN_OPTIONAL && (i || !first) ? draw(g, 2) : 1;
        if (flags & IRP_IN_VARIADIC) count += draw(g, MOST_EXTRA_OPERANDS + 1);
        if (count == 0) take_value(&c->n, NULL);
        while (count-- > 0) draw_operand(c, c->n.input_count == 0 ? first : NULL);
    }
    while (c->n.input_count && !c->n.in[c->n.input_count - 1]) c->n.input_count--;
    for (unsigned a = 0; a < row->attribute_count; a++) draw_attribute(&c->n, &row->attributes[a]);
    c->output_count =
        row->min_outputs + draw(g, (size_t)irp_min_u64(row->max_outputs - row->min_outputs, 3) + 1);
}

/* Runs the node in a model of its own, on constants. NULL if that is invalid or cannot run. */
static irp_outputs *run_alone(const candidate *c) {
    const node *n = &c->n;
    irp_builder *builder = irp_builder_new(irp_heap());
    if (!builder) out_of_memory();
    irp_draft *draft = irp_begin_graph(builder, IRP_EMPTY);
    uint32_t inputs[MOST_OPERANDS], outputs[MOST_OPERANDS];
    for (uint32_t i = 0; i < n->input_count; i++)
        inputs[i] = n->in[i] ? irp_add_constant(draft, IRP_EMPTY, &n->in[i]->type, c->data[i]) : IRP_NONE;
    for (uint32_t i = 0; i < c->output_count; i++)
        outputs[i] =
            irp_add_tensor(draft, &(irp_tensor){IRP_EMPTY, IRP_ROLE_RESULT, .type = IRP_UNKNOWN_TYPE});
    irp_indices results = {outputs, c->output_count};
    irp_add_node(draft, n->op, IRP_EMPTY, (irp_indices){inputs, n->input_count}, results, n->attributes,
                 irp_get_op(n->op)->attribute_count);
    irp_add_entry(builder, IRP_EMPTY, irp_end_graph(draft, (irp_indices){0}, 0, results), NULL);
    irp_request request = {sizeof request, .max_memory = 1 << 20, .max_steps = 1 << 20};
    irp_model model;
    irp_outputs *found = NULL;
    bool ran =
        irp_finish(builder, &(irp_options){sizeof(irp_options), IRP_ALLOW_DEFERRED}, &model) == IRP_OK &&
        irp_run(&model, &request, irp_heap(), NULL, &found) == IRP_OK;
    irp_builder_free(builder);
    return ran ? found : NULL;
}

/* Whether a result is small, of a type that suits the theme, and of moderate values or in a wild graph. */
static bool suits_graph(const generator *g, const irp_array *result) {
    unsigned element = result->type.element, width = irp_element_bits(element) / 8;
    if (irp_element_count(&result->type) > MOST_ELEMENTS || irp_element_in(element, IRP_FLOAT6S))
        return false;
    if (result->type.containers) return false;
    if (g->features & BLOCKS && width == 0) return false;
    for (size_t at = 0; !g->wild && width && irp_element_in(element, IRP_REALS) && at < result->bytes.len;
         at += width)
        if (!(fabs(irp_float_from_bits(element, irp_span_uint(result->bytes, at, width))) <= unbounded.high))
            return false;
    return true;
}

/* Gives the results of the node that it finds, or NULL. Each attempt reads a string of choices of its own, so
 * that all of them use up only two of the graph's. */
static irp_outputs *find_candidate(generator *g, irp_op op, const value *first, candidate *c) {
    uint64_t seed = (uint64_t)draw(g, 1 << 16) * ATTEMPTS;
    const graph_choices *outer = g->choices;
    size_t outer_used = g->out->used;
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        graph_choices choices;
        graph_choices_from_seed(seed + attempt, &choices);
        g->choices = &choices;
        g->out->used = 0;
        draw_candidate(g, op, first, c);
        g->choices = outer;
        g->out->used = outer_used;
        irp_outputs *results = run_alone(c);
        bool suits = results != NULL;
        irp_array result;
        for (uint32_t i = 0; suits && irp_get_output(results, i, &result); i++)
            suits = suits_graph(g, &result);
        if (suits) return results;
        irp_outputs_free(results);
    }
    return NULL;
}

/* The values of an earlier result are not known here. So the node reads one only in a wild graph, and only if
 * its traits say that no value of input 0 decides a shape. */
static value *find_first_operand(const node *n) {
    const irp_op_info *row = irp_get_op(n->op);
    bool takes_any = row->traits & (IRP_OP_ELEMENTWISE | IRP_OP_REDUCES | IRP_OP_SPATIAL) &&
                     !(row->inputs->flags & IRP_IN_VALUE) && !row->inputs->bounded;
    return n->g->wild && takes_any ? find_value(n->g, with_row(n, (need){0})) : NULL;
}

void make_generic(node *n) {
    generator *g = n->g;
    value *first = find_first_operand(n);
    candidate c;
    irp_outputs *results = find_candidate(g, n->op, first, &c);
    if (!results) {
        n->op = 0;
        return;
    }
    for (uint32_t i = first ? 1 : 0; i < c.n.input_count; i++)
        if (c.n.in[i])
            n->in[i] = literal_bytes(g, c.n.in[i]->role, &c.n.in[i]->type, c.data[i], c.n.in[i]->known);
    if (first) n->in[0] = first;
    n->input_count = c.n.input_count;
    for (unsigned a = 0; a < irp_get_op(n->op)->attribute_count; a++)
        set_bytes(n, irp_get_op(n->op)->attributes[a].name, c.n.attributes[a].value);
    irp_array result;
    for (uint32_t i = 0; irp_get_output(results, i, &result); i++)
        yield(n, result.type.element, &result.type, unbounded);
    irp_outputs_free(results);
}
