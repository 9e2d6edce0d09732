/* Consecutive element-wise nodes with results of one shape share a loop. Every value is a variable in it, and
 * is also stored if anything after the loop needs it. */
#include "executor/codegen/generator.h"

/* It keeps a step's parameters within what C compilers must accept. */
enum { MAX_RUN = 30 };

typedef struct {
    irp_generator *g;
    uint32_t count, index[MAX_RUN];
    irp_node node[MAX_RUN];
    irp_c_view shape;
    uint32_t separate; /* the axes that cannot share the loop of the next one */
    irp_c_place place;
} loop;

static bool same_shape(const irp_type *a, const irp_type *b) {
    return a->rank == b->rank && irp_shapes_agree(a, b);
}

irp_status irp_c_fuse(irp_generator *g) {
    irp_c_tensor *result = &g->tensor[irp_c_out(g, 0)];
    irp_node first;
    if (g->run.len && irp_get_node(&g->graph, IRP_ITEMS(g->run, uint32_t)[0], &first) &&
        (g->settings.no_fuse || IRP_ITEM_COUNT(g->run, uint32_t) == MAX_RUN ||
         !same_shape(&result->type, &g->tensor[irp_index_at(first.outputs, 0)].type)))
        irp_c_end_run(g);
    result->group = g->groups;
    irp_c_append(g, &g->run, IRP_BYTES_OF(g->ck.place.node));
    return g->ck.status;
}

static void find_separate_axes(loop *l, uint32_t tensor) {
    irp_c_view view = irp_c_broadcast(l->g, tensor, l->shape.rank);
    if (view.blocked) l->separate = ~0U;
    for (int a = view.rank, inner = -1; a-- > 0;) {
        if (l->shape.dim[a] == 1) continue;
        if (inner < 0 || view.stride[a] != view.stride[inner] * l->shape.dim[inner]) l->separate |= 1U << a;
        inner = a;
    }
}

static void open_loops(loop *l) {
    int64_t extent[IRP_MAX_RANK] = {0};
    uint32_t axes = 0;
    for (uint32_t n = 0; n < l->count; n++) {
        find_separate_axes(l, irp_index_at(l->node[n].outputs, 0));
        for (uint32_t i = 0; i < irp_c_formula_inputs(&l->node[n]); i++)
            if (irp_index_at(l->node[n].inputs, i) != IRP_NONE)
                find_separate_axes(l, irp_index_at(l->node[n].inputs, i));
    }
    for (int a = l->shape.rank, inner = 0; a-- > 0;) {
        if (l->shape.dim[a] == 1) continue;
        if (l->separate >> a & 1) {
            extent[inner = a] = 1;
            axes |= 1U << a;
        }
        extent[inner] *= l->shape.dim[a];
    }
    irp_c_loops(l->g, 'i', extent, axes, &l->place);
}

/* Gives a value from before the loop its variable, once. */
static void load(const loop *l, uint32_t tensor) {
    irp_generator *g = l->g;
    if (tensor == IRP_NONE || g->tensor[tensor].group == g->groups) return;
    irp_c_view view = irp_c_broadcast(g, tensor, l->shape.rank);
    irp_c_line(g, "const %s v%" PRIu32 " = %s%s;", irp_c_type(view.element), tensor,
               IRP_C_READ(g, &view, &l->place), view.element == IRP_BOOL ? " != 0" : "");
    g->tensor[tensor].group = g->groups;
}

static void write_node(const loop *l, uint32_t n) {
    irp_generator *g = l->g;
    const irp_node *node = &l->node[n];
    uint32_t result = irp_index_at(node->outputs, 0);
    irp_c_view view = irp_c_stored(g, result);
    irp_tensor tensor;
    if (!irp_get_tensor(&g->graph, result, &tensor)) return;
    for (uint32_t i = 0; i < irp_c_formula_inputs(node); i++) load(l, irp_index_at(node->inputs, i));
    irp_c_comment(g, node);
    irp_c_write_formula(g, l->index[n], node);
    if (g->tensor[result].is_output ||
        (tensor.consumers.len &&
         irp_span_u32(tensor.consumers, tensor.consumers.len - 8) > l->index[l->count - 1]))
        irp_c_line(g, "%s = v%" PRIu32 ";", irp_c_element(g, &view, &l->place, true).text, result);
    else
        irp_c_line(g, "(void)v%" PRIu32 ";", result);
}

void irp_c_end_run(irp_generator *g) {
    loop l = {g, (uint32_t)IRP_ITEM_COUNT(g->run, uint32_t)};
    if (l.count == 0) return;
    for (uint32_t n = 0; n < l.count; n++) {
        l.index[n] = IRP_ITEMS(g->run, uint32_t)[n];
        (void)irp_get_node(&g->graph, l.index[n], &l.node[n]);
    }
    l.shape = irp_c_stored(g, irp_index_at(l.node[0].outputs, 0));
    open_loops(&l);
    for (uint32_t n = 0; n < l.count; n++) write_node(&l, n);
    irp_c_end_step(g);
    g->run.len = 0;
    g->groups++;
}
