/* Memory plans: the checker agrees with a comparison of every pair, the planner satisfies it, and a model
 * runs in the arena of any plan that passes. */
#include <stdlib.h>

#include "executor/machine.h"
#include "fuzz/oracles/trial.h"
#include "validator/policy/plan.h"

enum { MOST_COMPARED = 48, MOST_ARENA = 1 << 20, CHANGES = 3 };

static bool lists(irp_span indices, uint32_t tensor) {
    for (uint32_t i = 0; i < irp_index_count(indices); i++)
        if (irp_index_at(indices, i) == tensor) return true;
    return false;
}

static bool uses(const irp_graph *graph, uint32_t index, uint32_t tensor) {
    irp_node node;
    irp_attribute attribute;
    FUZZ_ASSERT(irp_get_node(graph, index, &node));
    for (uint32_t a = 0; irp_get_attribute(graph, index, a, &attribute); a++)
        if (irp_item_kind(attribute.kind) == IRP_ATTR_TENSOR && lists(attribute.value, tensor)) return true;
    return lists(node.inputs, tensor) || lists(node.outputs, tensor);
}

typedef struct {
    int64_t first, last; /* nodes; -1 is before the first */
    uint64_t begin, end;
} rectangle;

static bool belongs_in_arena(const irp_graph *graph, uint32_t index, const irp_tensor *t) {
    irp_span own_inputs = {graph->inputs.ptr, graph->inputs.len - 4 * (size_t)graph->capture_count};
    if (t->type.element == IRP_RESOURCE || t->role == IRP_ROLE_CONSTANT || t->role == IRP_ROLE_STRIPPED)
        return false;
    return t->role != IRP_ROLE_INPUT || (t->buffer == IRP_NONE && lists(own_inputs, index));
}

/* False if the tensor's own place is wrong. */
static bool find_rectangle(const irp_plan *plan, const irp_graph *graph, uint32_t index, uint64_t floor,
                           rectangle *r) {
    irp_tensor t;
    FUZZ_ASSERT(irp_get_tensor(graph, index, &t));
    uint64_t offset = irp_plan_offset(plan, graph, index), size = irp_tensor_size(graph, index);
    *r = (rectangle){t.role == IRP_ROLE_RESULT ? (int64_t)t.producer : -1, INT64_MAX};
    if (!belongs_in_arena(graph, index, &t)) return offset == IRP_NO_OFFSET;
    bool is_last_graph = graph->index == graph->model->graph_count - 1;
    bool ends = t.role == IRP_ROLE_RESULT || (t.role == IRP_ROLE_INPUT && t.consumers.len && is_last_graph);
    for (uint32_t n = 0; ends && !lists(graph->outputs, index) && n < graph->node_count; n++)
        if (uses(graph, n, index)) r->last = n;
    r->begin = offset;
    return size != IRP_NO_SIZE && offset % IRP_PLAN_ALIGNMENT == 0 && offset >= floor &&
           irp_add_u64(offset, size, &r->end) && r->end <= plan->arena_size;
}

static bool is_right(const irp_model *model) {
    irp_span section = irp_plan_section(model);
    if (section.len != 16 + 8 * (uint64_t)irp_record_count(model->private_.table, IRP_TABLE_TENSORS))
        return false;
    irp_plan plan = {irp_span_u64(section, 8), irp_span_part(section, 16, section.len - 16)};
    rectangle r[MOST_COMPARED];
    irp_graph graph;
    uint64_t top = 0;
    for (uint32_t g = 0; irp_get_graph(model, g, &graph); g++) {
        uint64_t floor = top;
        for (uint32_t a = 0; a < graph.tensor_count; a++) {
            if (!find_rectangle(&plan, &graph, a, floor, &r[a])) return false;
            if (r[a].end > top) top = r[a].end;
            for (uint32_t b = 0; b < a && r[a].begin < r[a].end; b++)
                if (r[b].begin < r[b].end && r[a].begin < r[b].end && r[b].begin < r[a].end &&
                    r[a].first <= r[b].last && r[b].first <= r[a].last)
                    return false;
        }
    }
    return true;
}

typedef struct {
    irp_machine machine;
    irp_frame frame;
    const irp_plan *plan;
    uint8_t *arena;
} arena_run;

/* Writes the tensors' values into the arena, or checks that they are still there. The executor keeps its own
 * copies, so bytes that are intact are bytes that a kernel could have read in their place. */
static irp_status visit(arena_run *run, irp_span tensors, bool writes) {
    const irp_graph *graph = run->frame.graph;
    for (uint32_t i = 0; i < irp_index_count(tensors); i++) {
        uint32_t t = irp_index_at(tensors, i);
        uint64_t offset = irp_plan_offset(run->plan, graph, t);
        if (offset == IRP_NO_OFFSET || !run->frame.value[t]) continue;
        irp_span bytes;
        IRP_TRY(irp_encode_in_scratch(&run->machine, run->frame.value[t], &bytes));
        FUZZ_ASSERT(bytes.len == irp_tensor_size(graph, t));
        if (writes) memcpy(run->arena + offset, bytes.ptr, bytes.len);
        FUZZ_ASSERT(memcmp(run->arena + offset, bytes.ptr, bytes.len) == 0);
    }
    return IRP_OK;
}

static irp_status give_inputs(arena_run *run, const fuzz_trial *trial) {
    const irp_graph *graph = run->frame.graph;
    int64_t *symbol_sizes;
    IRP_TRY(IRP_BORROW(&run->machine, graph->model->symbol_count, &symbol_sizes));
    for (uint32_t i = 0; i < trial->request.input_count; i++) {
        irp_value *value = NULL;
        irp_status status = irp_take_input(&run->machine, graph, i, &trial->input[i], symbol_sizes, &value);
        if (status == IRP_OK && value) status = irp_pass_input(&run->frame, i, value);
        irp_release(&run->machine, &value);
        IRP_TRY(status);
    }
    for (uint32_t t = 0; t < graph->tensor_count; t++) {
        run->frame.is_output[t] = true; /* so that it is kept */
        if (irp_tensor_role(graph, t) != IRP_ROLE_VARIABLE) continue;
        irp_value *value = NULL;
        irp_status status = irp_read_tensor(&run->frame, t, true, &value);
        irp_release(&run->machine, &value);
        IRP_TRY(status);
        uint8_t index[4];
        irp_store(index, t, 4);
        IRP_TRY(visit(run, IRP_BYTES_OF(index), true));
    }
    return visit(run, graph->inputs, true);
}

static irp_status run_nodes(arena_run *run) {
    irp_node node;
    for (uint32_t n = 0; irp_get_node(run->frame.graph, n, &node); n++) {
        size_t mark = run->machine.scratch.len;
        IRP_TRY(irp_run_node(&run->frame, n, &node));
        IRP_TRY(visit(run, node.outputs, true));
        IRP_TRY(visit(run, irp_all_operands(run->frame.graph, n), false));
        irp_drop_scratch(&run->machine, mark);
    }
    return visit(run, run->frame.graph->outputs, false);
}

static void run_in_arena(const fuzz_trial *trial, const irp_plan *plan) {
    arena_run run = {.plan = plan, .arena = malloc(plan->arena_size ? (size_t)plan->arena_size : 1)};
    irp_machine_start(&run.machine, &trial->request, irp_heap(), NULL);
    uint32_t graphs = trial->model->graph_count;
    if (IRP_BORROW(&run.machine, graphs, &run.machine.graph_state) == IRP_OK &&
        irp_open_frame(&run.machine, &trial->graph, &run.frame) == IRP_OK) {
        run.frame.is_entry = true;
        irp_checker_enter(&run.machine.ck, &trial->graph);
        irp_status status = give_inputs(&run, trial);
        bool has_odd_variable = status == IRP_UNSUPPORTED; /* which the run never read */
        if (status == IRP_OK) status = run_nodes(&run);
        FUZZ_ASSERT(status == IRP_OK || status == IRP_LIMIT || has_odd_variable);
        irp_empty_frame(&run.frame);
        irp_forget_variables(&run.machine, graphs);
    }
    irp_machine_stop(&run.machine);
    free(run.arena);
}

static bool try_plan(const fuzz_trial *trial, const irp_model *model) {
    size_t most = 0;
    irp_graph graph;
    for (uint32_t g = 0; irp_get_graph(model, g, &graph); g++)
        if (graph.tensor_count > most) most = graph.tensor_count;
    fuzz_findings seen;
    irp_options options = fuzz_collect(&seen, 0);
    irp_plan plan;
    void *scratch = most ? malloc(most * IRP_PLAN_SCRATCH) : NULL;
    irp_status status = irp_check_plan(model, scratch, most * IRP_PLAN_SCRATCH, &options, &plan);
    free(scratch);
    FUZZ_ASSERT(status == seen.status && (status == IRP_OK || status == IRP_INVALID));
    FUZZ_ASSERT(most > MOST_COMPARED || (status == IRP_OK) == is_right(model));
    if (status == IRP_OK && trial->outputs && plan.arena_size <= MOST_ARENA) run_in_arena(trial, &plan);
    return status == IRP_OK;
}

/* Gives a field the value of another, or one near it. The change stays if the plan still passes. */
static void try_change(const fuzz_trial *trial, const irp_model *planned, fuzz_dice *dice) {
    static const int8_t steps[] = {0, 0, 0, 0, 16, -16, 32, 1};
    irp_span section = irp_plan_section(planned);
    uint64_t fields = section.len / 8 - 1, at = 8 + 8 * (uint64_t)fuzz_below(dice, fields);
    uint64_t before = irp_span_u64(section, at),
             other = irp_span_u64(section, 8 + 8 * (uint64_t)fuzz_below(dice, fields));
    uint8_t *field = (uint8_t *)section.ptr + at;
    irp_store(field, other + (uint64_t)steps[fuzz_below(dice, IRP_COUNT(steps))], 8);
    if (!try_plan(trial, planned)) irp_store(field, before, 8);
}

/* The host's check passes a model that has no plan, and says so if it gets no scratch memory. */
static void check_as_host(const irp_model *model, bool is_right_or_absent) {
    for (size_t refuse = 0; refuse < 2; refuse++) {
        fixture_heap heap = {.refuse = refuse};
        irp_allocator allocator = fuzz_allocator(&heap);
        irp_checker ck = irp_checker_make(NULL);
        irp_status status = irp_check_any_plan(&ck, model, &allocator);
        irp_status expected = is_right_or_absent ? IRP_OK : IRP_INVALID;
        FUZZ_ASSERT(status == (refuse && heap.requests ? IRP_NO_MEMORY : expected) && heap.live_bytes == 0);
    }
}

void fuzz_check_plans(const fuzz_trial *trial, fuzz_dice dice) {
    check_as_host(trial->model, !irp_plan_section(trial->model).len || try_plan(trial, trial->model));
    fuzz_findings seen;
    irp_options options = fuzz_collect(&seen, 0);
    irp_builder *builder = irp_builder_new(irp_heap());
    irp_model planned;
    irp_status status = irp_add_plan(trial->model, builder, &options, &planned);
    FUZZ_ASSERT(status == seen.status && status != IRP_INVALID);
    FUZZ_ASSERT(status != IRP_OK || try_plan(trial, &planned));
    for (unsigned c = 0; status == IRP_OK && c < CHANGES; c++) try_change(trial, &planned, &dice);
    irp_builder_free(builder);
}
