/* irp_compare: pairs the tensors of two models, runs the first and keeps its values, then runs the second and
 * compares each value as it appears. */
#include "executor/compare.h"

#include <stdio.h>
#include <stdlib.h>

/* A graph's slots are its tensors, then its outputs, then its inputs. */
typedef struct {
    const irp_subject *subject;
    irp_graph graph;
    uint32_t first_output, first_input, slot_count;
    uint32_t *twin;       /* by slot: a slot of the other side, or IRP_NONE */
    irp_value **value;    /* by slot */
    int64_t *symbol_size; /* as irp_take_input keeps them */
} side;

typedef struct {
    irp_machine machine;
    irp_trial trial;
    side side[2];
    irp_comparison result;
    uint64_t first_order; /* of result.first */
    bool any_element;
} job;

typedef struct {
    irp_span name;
    uint32_t side, slot;
} named_slot;

static irp_tensor tensor_in(const side *s, uint32_t slot, uint32_t *index) {
    irp_tensor tensor = {0};
    uint32_t found = slot < s->first_output  ? slot
                     : slot < s->first_input ? irp_index_at(s->graph.outputs, slot - s->first_output)
                                             : irp_index_at(s->graph.inputs, slot - s->first_input);
    (void)irp_get_tensor(&s->graph, found, &tensor);
    if (index) *index = found;
    return tensor;
}

/* Findings now go to this side, and concern this slot, if any. */
static void turn_to(job *j, const side *s, uint32_t slot) {
    irp_checker *ck = &j->machine.ck;
    *ck = irp_checker_make(s->subject->options);
    ck->mute_warnings = true;
    if (s->graph.model) irp_checker_enter(ck, &s->graph);
    if (slot != IRP_NONE) tensor_in(s, slot, &ck->place.tensor);
}

static irp_status open_side(job *j, side *s) {
    const irp_model *model = s->subject->model;
    irp_entry entry;
    turn_to(j, s, IRP_NONE);
    IRP_REQUIRE(&j->machine.ck,
                irp_get_entry(model, s->subject->entry, &entry) &&
                    irp_get_graph(model, entry.graph, &s->graph),
                USAGE, "there is no entry %" PRIu32, s->subject->entry);
    s->first_output = s->graph.tensor_count;
    s->first_input = s->first_output + irp_index_count(s->graph.outputs);
    uint64_t count = s->graph.tensor_count + ((uint64_t)s->graph.outputs.len + s->graph.inputs.len) / 4;
    IRP_REQUIRE(&j->machine.ck, count < IRP_NONE, BUDGET, "the graph has too many tensors to compare");
    void *twins = NULL, *values = NULL, *sizes = NULL;
    IRP_TRY(irp_borrow(&j->machine, count * sizeof(uint32_t), &twins));
    IRP_TRY(irp_borrow(&j->machine, count * sizeof(irp_value *), &values));
    IRP_TRY(irp_borrow(&j->machine, (uint64_t)model->symbol_count * sizeof(int64_t), &sizes));
    s->twin = twins;
    s->value = values;
    s->symbol_size = sizes;
    s->slot_count = (uint32_t)count;
    for (uint32_t slot = 0; slot < count; slot++) s->twin[slot] = IRP_NONE;
    return IRP_OK;
}

typedef enum { INNER, OUTPUTS, INPUTS } slot_kind;

static uint32_t first_slot(const side *s, unsigned kind) {
    return (uint32_t[]){0, s->first_output, s->first_input, s->slot_count}[kind];
}

/* Empty for a slot that does not pair by name. Constants do not: a conversion may rewrite them, as it does
 * axes and paddings, and a changed weight shows in the result of the node that reads it. */
static irp_span name_in(const side *s, uint32_t slot) {
    const irp_subject *subject = s->subject;
    if (slot >= s->first_input) return irp_input_name(subject->model, subject->entry, slot - s->first_input);
    if (slot >= s->first_output)
        return irp_output_name(subject->model, subject->entry, slot - s->first_output);
    irp_tensor tensor = tensor_in(s, slot, NULL);
    return tensor.role == IRP_ROLE_RESULT ? tensor.name : IRP_EMPTY;
}

static int by_name_and_side(const void *left, const void *right) {
    const named_slot *a = left, *b = right;
    int order = irp_span_compare(a->name, b->name);
    return order ? order : (int)a->side - (int)b->side;
}

static void join(job *j, uint32_t a, uint32_t b) {
    j->side[0].twin[a] = b;
    j->side[1].twin[b] = a;
}

/* Pairs the slots whose name occurs once on each side. */
static irp_status pair_by_name(job *j, slot_kind kind) {
    size_t mark = j->machine.scratch.len, count = 0;
    void *block = NULL;
    IRP_TRY(irp_borrow(
        &j->machine, ((uint64_t)j->side[0].slot_count + j->side[1].slot_count) * sizeof(named_slot), &block));
    named_slot *names = block;
    for (uint32_t s = 0; s < 2; s++)
        for (uint32_t slot = first_slot(&j->side[s], kind); slot < first_slot(&j->side[s], kind + 1);
             slot++) {
            names[count] = (named_slot){name_in(&j->side[s], slot), s, slot};
            count += names[count].name.len > 0;
        }
    qsort(names, count, sizeof *names, by_name_and_side);
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && irp_span_equal(names[begin].name, names[end].name)) end++;
        if (end - begin == 2 && names[begin].side != names[begin + 1].side)
            join(j, names[begin].slot, names[begin + 1].slot);
    }
    irp_drop_scratch(&j->machine, mark);
    return IRP_OK;
}

static bool has_default(const side *s, uint32_t slot) {
    return slot >= s->first_input && tensor_in(s, slot, NULL).buffer != IRP_NONE;
}

static uint32_t next_single(const side *s, uint32_t slot, uint32_t end) {
    while (slot < end && (s->twin[slot] != IRP_NONE || has_default(s, slot))) slot++;
    return slot;
}

static irp_status refuse_single(job *j, const side *s, uint32_t slot) {
    bool is_input = slot >= s->first_input;
    turn_to(j, s, slot);
    return IRP_FAIL(&j->machine.ck, COMPARABLE, "%s %" PRIu32 " has no twin in the other model",
                    is_input ? "input" : "output", slot - (is_input ? s->first_input : s->first_output));
}

/* By name, and those that are left by position. An input with a default needs no twin. */
static irp_status pair_ports(job *j, slot_kind kind) {
    const side *a = &j->side[0], *b = &j->side[1];
    uint32_t a_end = first_slot(a, kind + 1), b_end = first_slot(b, kind + 1);
    IRP_TRY(pair_by_name(j, kind));
    for (uint32_t x = first_slot(a, kind), y = first_slot(b, kind);; join(j, x, y)) {
        x = next_single(a, x, a_end);
        y = next_single(b, y, b_end);
        if (x == a_end) return y == b_end ? IRP_OK : refuse_single(j, b, y);
        if (y == b_end) return refuse_single(j, a, x);
    }
}

static irp_status pair_all(job *j) {
    IRP_TRY(pair_ports(j, INPUTS));
    IRP_TRY(pair_ports(j, OUTPUTS));
    IRP_TRY(pair_by_name(j, INNER));
    side *a = &j->side[0], *b = &j->side[1];
    for (uint32_t slot = a->first_output; slot < a->first_input; slot++) {
        uint32_t x, y; /* an output is compared once, as an output */
        tensor_in(a, slot, &x);
        tensor_in(b, a->twin[slot], &y);
        if (a->twin[x] == y) a->twin[x] = b->twin[y] = IRP_NONE;
    }
    return IRP_OK;
}

/* An input's type, with the sizes that the caller's arrays have given to named dimensions. */
static irp_type known_type(const side *s, uint32_t slot) {
    irp_type type = tensor_in(s, slot, NULL).type;
    for (int i = 0; i < type.rank; i++)
        if (type.dim[i] < IRP_UNKNOWN && s->symbol_size[IRP_SYMBOL_DIM(type.dim[i])])
            type.dim[i] = s->symbol_size[IRP_SYMBOL_DIM(type.dim[i])] - 1;
    return type;
}

/* The twin with fewer values is the one to seed, since the other can hold them all. */
static unsigned fineness(const irp_type *type) {
    if (!irp_shape_is_fixed(type) || type->element == IRP_UNTYPED) return UINT32_MAX;
    return irp_element_bits(type->element) + (irp_element_in(type->element, IRP_REALS) ? 64 : 0);
}

/* A shape that fits the type, as --shape takes it. */
static irp_phrase example_shape(const irp_type *type) {
    irp_phrase shape = {"1x3x224x224"};
    size_t used = 0;
    for (int i = 0; i < type->rank && used < sizeof shape.text; i++)
        used += (size_t)snprintf(shape.text + used, sizeof shape.text - used, "%s%" PRId64, i ? "x" : "",
                                 type->dim[i] < 0 ? 1 : type->dim[i]);
    return shape;
}

static irp_status seed_input(job *j, const side *s, uint32_t slot, uint64_t seed) {
    irp_checker *ck = &j->machine.ck;
    irp_type type = known_type(s, slot);
    turn_to(j, s, slot);
    for (int i = 0; i < type.rank; i++)
        IRP_REQUIRE(ck, type.dim[i] >= IRP_UNKNOWN, COMPARABLE,
                    "an input of type %s cannot be seeded: bind its dimension, as with --dim %s=1",
                    IRP_TYPE(ck, &type),
                    IRP_NAME(irp_symbol_name(s->graph.model, (uint32_t)IRP_SYMBOL_DIM(type.dim[i]))));
    IRP_REQUIRE(ck, irp_shape_is_fixed(&type), COMPARABLE,
                "an input of type %s cannot be seeded: bind its shape, as with --shape %s=%s",
                IRP_TYPE(ck, &type), IRP_NAME(name_in(s, slot)), example_shape(&type).text);
    IRP_REQUIRE(ck, irp_size_fits(&type), COMPARABLE, "an input of type %s is too large",
                IRP_TYPE(ck, &type));
    type.layout = IRP_PLAIN; /* a blocked tensor may be given unblocked, and then has no spare lanes */
    return irp_seed_value(&j->machine, &type, tensor_in(s, slot, NULL).quantization.scheme != IRP_UNQUANTIZED,
                          seed, &s->value[slot]);
}

static irp_status give_to_twin(job *j, const side *from, uint32_t slot, const side *to) {
    uint32_t twin = from->twin[slot];
    irp_tensor source = tensor_in(from, slot, NULL), target = tensor_in(to, twin, NULL);
    turn_to(j, to, twin);
    to->value[twin] = irp_retain(from->value[slot]);
    return irp_translate_input(&j->machine, &source, &target, &to->value[twin]);
}

static irp_status fill_input(job *j, uint32_t slot) {
    const side *a = &j->side[0], *b = &j->side[1];
    uint32_t twin = a->twin[slot];
    if (twin == IRP_NONE) return a->value[slot] ? refuse_single(j, a, slot) : IRP_OK;
    if (a->value[slot]) return give_to_twin(j, a, slot, b);
    if (has_default(a, slot) && has_default(b, twin)) return IRP_OK;
    uint64_t seed = j->trial.seed ^ (uint64_t)(slot - a->first_input) << 40;
    irp_type x = known_type(a, slot), y = known_type(b, twin);
    if (fineness(&y) < fineness(&x)) {
        IRP_TRY(seed_input(j, b, twin, seed));
        return give_to_twin(j, b, twin, a);
    }
    IRP_TRY(seed_input(j, a, slot, seed));
    return give_to_twin(j, a, slot, b);
}

static irp_status fill_inputs(job *j) {
    const side *a = &j->side[0];
    turn_to(j, a, IRP_NONE);
    IRP_REQUIRE(&j->machine.ck, j->trial.input_count <= irp_index_count(a->graph.inputs), RUN_INPUT,
                "%" PRIu32 " inputs are given, expected at most %" PRIu32, j->trial.input_count,
                irp_index_count(a->graph.inputs));
    for (uint32_t i = 0; i < j->trial.input_count; i++)
        if (j->trial.inputs[i].type.element != IRP_UNTYPED)
            IRP_TRY(irp_take_input(&j->machine, &a->graph, i, &j->trial.inputs[i], a->symbol_size,
                                   &a->value[a->first_input + i]));
    for (uint32_t slot = a->first_input; slot < a->slot_count; slot++) IRP_TRY(fill_input(j, slot));
    return IRP_OK;
}

static irp_status keep(void *context, uint32_t slot, irp_value *value) {
    const side *a = &((job *)context)->side[0];
    if (a->twin[slot] != IRP_NONE) a->value[slot] = irp_retain(value);
    return IRP_OK;
}

static void note_difference(job *j, uint32_t slot, const irp_difference *difference) {
    const side *a = &j->side[0];
    uint32_t index;
    irp_tensor tensor = tensor_in(a, slot, &index);
    uint64_t order = (uint64_t)tensor.producer << 32 | slot;
    ++*(slot >= a->first_output ? &j->result.different_outputs : &j->result.different_inner);
    if (order > j->first_order) return;
    j->first_order = order;
    j->result.first = *difference;
    irp_place *place = &j->result.first.place;
    *place = (irp_place){
        IRP_NO_OFFSET, a->graph.index, IRP_NONE,  index,
        a->graph.name, IRP_EMPTY,      IRP_EMPTY, tensor.name.len ? tensor.name : name_in(a, slot)};
    irp_node node;
    if (!irp_get_node(&a->graph, tensor.producer, &node)) return;
    irp_origin origin = irp_node_origin(&a->graph, tensor.producer);
    place->node = origin.index;
    place->node_name = node.name;
    place->op_name = origin.op_name;
}

static irp_status judge(void *context, uint32_t twin, irp_value *value) {
    job *j = context;
    const side *a = &j->side[0], *b = &j->side[1];
    uint32_t slot = b->twin[twin];
    if (slot == IRP_NONE || !a->value[slot]) return IRP_OK;
    bool is_output = slot >= a->first_output, differs = false;
    irp_difference difference;
    IRP_TRY(irp_compare_values(
        &j->machine, &j->trial, (irp_value *[]){a->value[slot], value},
        (uint8_t[]){tensor_in(a, slot, NULL).type.layout, tensor_in(b, twin, NULL).type.layout}, is_output,
        &differs, &difference));
    ++*(is_output ? &j->result.outputs : &j->result.inner);
    j->any_element |= differs || (is_output && value->count > 0);
    if (differs) note_difference(j, slot, &difference);
    irp_release(&j->machine, &a->value[slot]);
    return IRP_OK;
}

static irp_status run_side(job *j, const side *s, irp_watcher *watch) {
    irp_machine *machine = &j->machine;
    uint32_t count = irp_index_count(s->graph.outputs);
    void *block = NULL;
    turn_to(j, s, IRP_NONE);
    machine->steps = 0;
    machine->watch = watch;
    machine->watch_context = j;
    IRP_TRY(irp_borrow(machine, (uint64_t)count * sizeof(irp_value *), &block));
    irp_value **outputs = block;
    irp_status status = irp_run_entry_graph(machine, &s->graph, s->value + s->first_input, outputs);
    for (uint32_t i = 0; i < count; i++) irp_release(machine, &outputs[i]);
    return status;
}

static irp_status compare(job *j) {
    irp_checker *ck = &j->machine.ck;
    IRP_REQUIRE(ck, j->trial.rtol >= 0 && j->trial.atol >= 0, USAGE, "a tolerance is negative or NaN");
    for (int s = 0; s < 2; s++) IRP_TRY(open_side(j, &j->side[s]));
    IRP_TRY(pair_all(j));
    IRP_TRY(fill_inputs(j));
    IRP_TRY(run_side(j, &j->side[0], keep));
    IRP_TRY(run_side(j, &j->side[1], judge));
    uint32_t outputs = irp_index_count(j->side[1].graph.outputs);
    IRP_REQUIRE(ck, j->result.outputs == outputs, COMPARABLE,
                "only %" PRIu32 " of %" PRIu32 " outputs have values", j->result.outputs, outputs);
    IRP_REQUIRE(ck, j->any_element, COMPARABLE, "the outputs have no element to compare");
    return IRP_OK;
}

irp_status irp_compare(const irp_subject subject[2], const irp_trial *trial, const irp_allocator *allocator,
                       irp_comparison *result) {
    job j = {.trial = IRP_TRIAL_INIT, .side = {{&subject[0]}, {&subject[1]}}, .first_order = UINT64_MAX};
    memcpy(&j.trial, trial, (size_t)irp_min_u64(trial->size, sizeof j.trial));
    irp_request budgets = {.max_memory = j.trial.max_memory, .max_steps = j.trial.max_steps};
    irp_machine_start(&j.machine, &budgets, allocator, subject[0].options);
    irp_status status = compare(&j);
    for (const side *s = j.side; s < j.side + 2; s++)
        for (uint32_t slot = 0; slot < s->slot_count; slot++) irp_release(&j.machine, &s->value[slot]);
    irp_machine_stop(&j.machine);
    *result = status == IRP_OK ? j.result : (irp_comparison){0};
    return status;
}
