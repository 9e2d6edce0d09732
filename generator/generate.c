/* A whole graph: its theme, its nodes and its ports. */
#include <stdlib.h>

#include "executor/kernel.h"
#include "generator/generator.h"

#define COMMON_TYPES (IRP_T(F32) | IRP_INDICES | IRP_T(BOOL))
#define BYTE_TYPES (IRP_T(U8) | IRP_T(I8))
/* The executor has no complex numbers, and onnxruntime, which also runs these graphs, no 6-bit floats. */
#define RUNNABLE_TYPES (IRP_STORABLE & ~(IRP_T(C64) | IRP_T(C128) | IRP_FLOAT6S))
#define BLOCKABLE_TYPES (RUNNABLE_TYPES & ~(IRP_T(STRING) | IRP_SMALL_INTEGERS | IRP_T(F4E2M1)))

enum { STATIC_KINDS = ARITHMETIC | MOVES | REDUCTIONS | WINDOWS | MATRICES };
enum {
    ALL_KINDS =
        STATIC_KINDS | QUANTIZERS | RECURRENCES | CALLS | RARE_OPERATORS | RARE_CALLS | GENERIC | CONTAINERS
};

static const struct theme {
    const char *name;
    unsigned weight, features;
    irp_type_set types;
} themes[] = {
    {"elementwise", .weight = 6, .features = ARITHMETIC, .types = COMMON_TYPES},
    {"movement", .weight = 5, .features = MOVES, .types = COMMON_TYPES | BYTE_TYPES},
    {"cnn", .weight = 3, .features = WINDOWS | ACTIVATIONS | IMAGES, .types = IRP_T(F32)},
    {"layouts", .weight = 3, .features = WINDOWS | ACTIVATIONS | IMAGES | TAGS | BLOCKS, .types = IRP_T(F32)},
    {"dense", .weight = 3, .features = MATRICES | REDUCTIONS | ACTIVATIONS, .types = COMMON_TYPES},
    {"mixed", .weight = 4, .features = STATIC_KINDS | TAGS, .types = COMMON_TYPES},
    {"types", .weight = 2, .features = STATIC_KINDS, .types = IRP_NUMBERS | IRP_T(BOOL)},
    {"quantizers", .weight = 1, .features = QUANTIZERS | TAGS, .types = COMMON_TYPES | BYTE_TYPES},
    {"quantized", .weight = 1, .features = STATIC_KINDS | SCALES | TAGS, .types = IRP_T(F32)},
    {"control", .weight = 1, .features = CALLS | RECURRENCES | ACTIVATIONS, .types = COMMON_TYPES},
    {"rarities", .weight = 1, .features = RARE_OPERATORS | RARE_CALLS | ACTIVATIONS | QUANTIZERS,
     .types = RUNNABLE_TYPES},
    {"containers", .weight = 1, .features = CONTAINERS | ACTIVATIONS, .types = COMMON_TYPES | IRP_T(STRING)},
    {"generic", .weight = 5, .features = GENERIC | ACTIVATIONS | TAGS, .types = RUNNABLE_TYPES},
    {"blocked", .weight = 1, .features = ALL_KINDS | IMAGES | TAGS | BLOCKS | SCALES,
     .types = BLOCKABLE_TYPES},
    {"anything", .weight = 2, .features = ALL_KINDS | TAGS, .types = RUNNABLE_TYPES},
};

static const recipe *const recipe_tables[] = {
    elementwise_recipes, movement_recipes,   indexing_recipes,  reduction_recipes, window_recipes,
    matrix_recipes,      quantizing_recipes, recurrent_recipes, control_recipes,   selection_recipes,
    vision_recipes,      packing_recipes,    fused_recipes,     attention_recipes, math_recipes,
    ml_recipes,          container_recipes,  string_recipes};

_Noreturn void out_of_memory(void) {
    (void)fputs("the graph generator is out of memory\n", stderr);
    abort();
}

static const struct theme *draw_theme(generator *g) {
    unsigned total = 0;
    for (size_t i = 0; i < IRP_COUNT(themes); i++) total += themes[i].weight;
    const struct theme *theme = themes;
    for (unsigned place = draw(g, total); place >= theme->weight; theme++) place -= theme->weight;
    return theme;
}

static void add_recipe(generator *g, recipe r) {
    if (!irp_vector_append(irp_heap(), &g->recipes, IRP_BYTES_OF(r))) out_of_memory();
}

/* Lists the operators' own recipes, and then the generic one for each other that can run by itself. */
static void list_recipes(generator *g, bool all_generic) {
    /* Relayout's attributes decide the tag of its result, which the generic recipe cannot know. */
    bool has_recipe[IRP_OP_CODES] = {[IRP_OP_RELAYOUT] = true};
    for (size_t i = 0; !all_generic && i < IRP_COUNT(recipe_tables); i++)
        for (const recipe *r = recipe_tables[i]; r->op; r++) {
            has_recipe[r->op] = true;
            add_recipe(g, *r);
        }
    for (irp_op op = 0; op < (irp_op)IRP_OP_CODES; op++)
        if (!has_recipe[op] && irp_get_op(op) && !(irp_get_op(op)->traits & IRP_OP_CALLS) &&
            irp_find_kernel(op))
            add_recipe(g, (recipe){op, make_generic, .kinds = GENERIC});
}

static unsigned weight_of(const generator *g, const recipe *r) {
    unsigned too_deep = g->depth < MOST_DEPTH ? 0 : CALLS | RARE_CALLS;
    if (g->operators && !g->operators[r->op]) return 0;
    return r->kinds & g->features & ~too_deep ? 1 + r->extra_weight : 0;
}

/* NULL if there is none to draw. */
static const recipe *draw_recipe(generator *g) {
    const recipe *r = IRP_ITEMS(g->recipes, recipe);
    unsigned total = 0;
    for (size_t i = 0; i < IRP_ITEM_COUNT(g->recipes, recipe); i++) total += weight_of(g, &r[i]);
    if (!total) return NULL;
    for (unsigned place = draw(g, total); place >= weight_of(g, r); r++) place -= weight_of(g, r);
    return r;
}

void add_random_node(generator *g) {
    if (g->value_count > MOST_VALUES / 4) return;
    const recipe *chosen = draw_recipe(g);
    if (!chosen) return;
    node n;
    begin_node(g, &n, chosen->op);
    n.recipe = chosen;
    chosen->make(&n);
    if (n.op) end_node(&n);
}

static bool is_output(generator *g, const value *v) {
    if (v->wanted) return true;
    if (v->hidden) return false;
    if (v->role == IRP_ROLE_RESULT) return !v->readers || one_in(g, 8);
    return one_in(g, 32);
}

static void end_main_graph(generator *g) {
    uint32_t outputs[GRAPH_MAX_PORTS], count = 0;
    for (unsigned i = 0, end = g->value_count; i < end && count < GRAPH_MAX_PORTS; i++) {
        value *v = &g->values[i];
        if (!is_output(g, v)) continue;
        if (v->type.layout == IRP_NC4HW4) v = relayout(g, v, one_in(g, 2) ? IRP_NHWC : IRP_NCHW);
        outputs[count++] = v->tensor;
    }
    if (!count) outputs[count++] = fresh_value(g, (need){IRP_T(F32)})->tensor;
    scope *top = g->scopes;
    char text[2 * GRAPH_MAX_PORTS][16];
    irp_span names[2 * GRAPH_MAX_PORTS];
    for (uint32_t i = 0; i < top->input_count + count; i++) {
        bool is_input = i < top->input_count;
        (void)snprintf(text[i], sizeof text[i], "%c%u", is_input ? 'x' : 'y',
                       is_input ? i : i - top->input_count);
        names[i] = irp_str(text[i]);
    }
    g->out->input_count = top->input_count;
    uint32_t graph = irp_end_graph(top->draft, (irp_indices){top->inputs, top->input_count}, 0,
                                   (irp_indices){outputs, count});
    irp_add_entry(g->builder, irp_str("main"), graph, names);
}

static void print_error(void *context, const irp_finding *finding) {
    (void)context;
    char op[64];
    if (finding->severity == IRP_ERROR)
        (void)fprintf(stderr, "generated graph %u, node %u (%s): %s: %s\n", finding->place.graph,
                      finding->place.node, irp_escape(finding->place.op_name, op, sizeof op), finding->rule,
                      finding->message);
}

irp_op graph_find_operator(irp_span name) {
    _Static_assert((int)IRP_OP_CODES <= (int)GRAPH_OP_CODES, "raise GRAPH_OP_CODES");
    irp_op op = irp_find_op(name);
    return irp_find_kernel(op) ? op : 0;
}

irp_status graph_generate(const graph_choices *choices, uint32_t flags, graph_case *out) {
    return graph_generate_from(choices, flags, NULL, out);
}

irp_status graph_generate_from(const graph_choices *choices, uint32_t flags, const bool *operators,
                               graph_case *out) {
    *out = (graph_case){.builder = irp_builder_new(irp_heap())};
    generator *g = calloc(1, sizeof *g);
    if (!g || !out->builder) out_of_memory();
    g->choices = choices;
    g->out = out;
    g->builder = out->builder;
    g->wild = flags & GRAPH_WILD;
    const struct theme *theme = draw_theme(g);
    out->theme = theme->name;
    g->features = theme->features | (flags & GRAPH_GENERIC ? GENERIC : 0);
    g->operators = operators;
    if (operators) g->features |= ALL_KINDS | ACTIVATIONS;
    g->plain = flags & GRAPH_PLAIN;
    if (g->plain) g->features &= ~(unsigned)(TAGS | BLOCKS | SCALES);
    list_recipes(g, flags & GRAPH_GENERIC);
    g->types = theme->types | (operators ? COMMON_TYPES : 0); /* a chosen operator may take no f32 */
    g->scopes->draft = irp_begin_graph(g->builder, irp_str("main"));
    /* A choice of its own announces each node, so that cutting out its choices removes just that node. */
    unsigned most_nodes = one_in(g, 12) ? 32 : 12, nodes = 0;
    bool is_exported = flags & GRAPH_EXPORTED;
    if (is_exported) most_nodes /= 2;
    do (is_exported ? add_exported_step : add_random_node)(g);
    while (++nodes < most_nodes && draw(g, most_nodes * 2 / 3));
    end_main_graph(g);
    irp_vector_free(irp_heap(), &g->recipes);
    free(g);
    irp_options options = {sizeof options, IRP_ALLOW_DEFERRED,
                           .on_finding = is_exported ? NULL : print_error};
    return irp_finish(out->builder, &options, &out->model);
}

void graph_case_free(graph_case *generated) {
    irp_builder_free(generated->builder);
    generated->builder = NULL;
}
