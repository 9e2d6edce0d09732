/* Running a graph: for each node, its shape rule on the concrete operands, and then its kernel. */
#include "executor/containers.h"

typedef struct {
    irp_frame *frame;
    irp_step step;
    irp_span inputs;
    irp_span encoded[IRP_MAX_ROW_INPUTS]; /* of the inputs whose values the shape rule reads */
} running_node;

const irp_kernel *irp_find_kernel(irp_op op) {
#define FAMILY(name) irp_##name##_kernels,
    static const irp_kernel *const families[] = {IRP_KERNEL_FAMILIES(FAMILY)};
    for (size_t f = 0; f < IRP_COUNT(families); f++)
        for (const irp_kernel *kernel = families[f]; kernel->op; kernel++)
            if (kernel->op == op) return kernel;
    return NULL;
}

/* A variable without data starts as zeros, which a quantized one stores as its zero points. */
static irp_status initialize(irp_frame *f, const irp_tensor *tensor, irp_value **value) {
    irp_type type = tensor->type;
    bool zero_points = tensor->buffer == IRP_NONE && tensor->quantization.scheme != IRP_UNQUANTIZED;
    if (zero_points) type.element = IRP_F32;
    if (zero_points && type.layout == IRP_NC4HW4) type.layout = IRP_PLAIN; /* spare lanes stay zero */
    IRP_TRY(irp_new_value(f->machine, &type, value));
    if (zero_points) return irp_quantize(f->machine, &tensor->quantization, tensor->type.element, value);
    if (tensor->buffer == IRP_NONE) return IRP_OK;
    irp_span bytes = IRP_EMPTY;
    IRP_TRY(irp_buffer_bytes(f->machine, f->graph->model, tensor->buffer, &bytes));
    return irp_decode(f->machine, bytes, *value);
}

/* Constants, variables and defaults are decoded when they are first read. */
static irp_status fetch(irp_frame *f, uint32_t index, irp_value **value) {
    irp_checker *ck = &f->machine->ck;
    irp_tensor tensor;
    if (!irp_get_tensor(f->graph, index, &tensor)) return IRP_OK;
    if (!f->value[index]) {
        ck->place.tensor = index;
        IRP_REQUIRE(ck, tensor.buffer != IRP_NONE || tensor.role == IRP_ROLE_VARIABLE, RUNNABLE,
                    "it has no data");
        IRP_TRY(initialize(f, &tensor, &f->value[index]));
        ck->place.tensor = IRP_NONE;
    }
    *value = f->value[index];
    return irp_spend(f->machine, (uint64_t)(*value)->count);
}

irp_status irp_read_tensor(irp_frame *f, uint32_t index, bool as_stored, irp_value **value) {
    irp_value *stored = NULL, *scales = NULL, *zero_points = NULL;
    IRP_TRY(fetch(f, index, &stored));
    *value = irp_retain(stored);
    if (stored)
        IRP_TRY(
            irp_set_blocking(f->machine, as_stored && irp_tensor_tag(f->graph, index) == IRP_NC4HW4, value));
    if (!stored || as_stored || !irp_tensor_is_quantized(f->graph, index)) return IRP_OK;
    irp_quantization q = irp_tensor_quantization(f->graph, index);
    if (q.scheme == IRP_PER_BLOCK) {
        IRP_TRY(fetch(f, q.scales, &scales));
        IRP_TRY(fetch(f, q.zero_points, &zero_points));
    }
    return irp_dequantize(f->machine, &q, scales, zero_points, value);
}

/* Makes a value, whose type agrees with what the tensor stands for, into what it stores. */
static irp_status convert_to_stored(const irp_frame *f, uint32_t index, irp_value **value) {
    irp_tensor tensor;
    if (!irp_get_tensor(f->graph, index, &tensor) || tensor.quantization.scheme == IRP_UNQUANTIZED)
        return irp_round_to_single(f->machine, value);
    return irp_quantize(f->machine, &tensor.quantization, tensor.type.element, value);
}

static void load_input(const irp_call *call, uint32_t index, bool with_value, irp_operand *operand) {
    const running_node *node = call->context;
    const irp_value *value = node->step.in[index];
    *operand = (irp_operand){.present = value != NULL, .type = value ? value->type : IRP_UNKNOWN_TYPE};
    /* A layout tag is the tensor's: its value may have come from one with another tag. */
    if (value) operand->type.layout = irp_tensor_tag(node->frame->graph, irp_index_at(node->inputs, index));
    if (with_value && index < IRP_MAX_ROW_INPUTS) operand->value = node->encoded[index];
}

/* Whether the kernel makes the results, whose types are then known only when it has run. */
static bool gives_values(const irp_step *step) {
    return step->call->op->traits & IRP_OP_CALLS || step->kernel->gives_values ||
           (step->op == IRP_OP_IDENTITY && step->in[0]->type.containers);
}

static irp_status make_output(irp_call *call, uint32_t index, const irp_type *type) {
    running_node *node = call->context;
    IRP_TRY(irp_check_size(call, index, type));
    if (gives_values(&node->step)) return IRP_OK;
    IRP_TRY(irp_check_declared_result(call, node->frame->graph, index, type));
    if (call->op->traits & IRP_OP_SIZED_BY_DATA && !irp_shape_is_fixed(type)) return IRP_OK;
    irp_type seen = *type;
    if (call->channels_last && seen.rank == 4) irp_turn(&seen, IRP_TURNED);
    seen.layout = IRP_PLAIN;
    return irp_new_value(node->step.machine, &seen, &node->step.out[index]);
}

irp_status irp_size_output(irp_step *step, uint32_t index, const irp_type *type) {
    irp_release(step->machine, &step->out[index]);
    return irp_yield(step->call, index, type);
}

static irp_status gather_inputs(running_node *node) {
    irp_step *step = &node->step;
    for (uint32_t i = 0; i < irp_index_count(node->inputs); i++) {
        IRP_TRY(irp_read_tensor(node->frame, irp_index_at(node->inputs, i), false, &step->in[i]));
        if (step->in[i] && irp_row_input(step->call->op, i)->flags & IRP_IN_VALUE)
            IRP_TRY(irp_encode_in_scratch(step->machine, step->in[i], &node->encoded[i]));
    }
    return IRP_OK;
}

/* The shape rule has seen the operands of a spatial operator turned, and so must the kernel. */
static irp_status turn_inputs(irp_step *step) {
    for (uint32_t i = 0; i < step->call->op->input_count; i++)
        if (step->call->in[i].type.layout & IRP_TURNED)
            IRP_TRY(irp_turn_value(step->machine, step->call->in[i].type.layout, &step->in[i]));
    return IRP_OK;
}

static irp_status check_given_value(running_node *node, uint32_t index) {
    irp_checker *ck = node->step.ck;
    const irp_value *value = node->step.out[index];
    IRP_TRY(irp_check_declared_result(node->step.call, node->frame->graph, index, &value->type));
    if (!value->type.containers) return IRP_OK;
    irp_type declared;
    irp_tensor_type(node->frame->graph, irp_index_at(node->step.call->outputs, index), &declared);
    IRP_REQUIRE(ck, irp_value_fits(&declared, value), RESULT_TYPE,
                "output %" PRIu32 " is declared %s, but its members differ in shape: it is %s", index,
                IRP_TYPE(ck, &declared), IRP_TYPE(ck, &value->type));
    return IRP_OK;
}

static irp_status finish_output(running_node *node, uint32_t index) {
    const irp_call *call = node->step.call;
    irp_value **out = &node->step.out[index];
    uint32_t tensor = irp_index_at(call->outputs, index);
    if (!*out || tensor == IRP_NONE) return IRP_OK;
    bool is_given = gives_values(&node->step);
    if (is_given) IRP_TRY(check_given_value(node, index));
    if (call->channels_last && (*out)->type.rank == 4)
        IRP_TRY(irp_unturn_value(node->step.machine, IRP_NHWC | IRP_TURNED, out));
    if (is_given || irp_tensor_is_quantized(node->frame->graph, tensor))
        return convert_to_stored(node->frame, tensor, out);
    for (int64_t c = 0; c < (*out)->count; c++)
        (*out)->cell[c] = irp_narrow((*out)->type.element, (*out)->cell[c]);
    return IRP_OK;
}

static irp_status compute(running_node *node) {
    irp_step *step = &node->step;
    const irp_machine *machine = step->machine;
    IRP_TRY(gather_inputs(node));
    if (machine->before_shape_rule) IRP_TRY(machine->before_shape_rule(machine->inspector_context, step));
    IRP_TRY(irp_apply_shape_rule(step->call));
    if (step->call->op->traits & IRP_OP_SPATIAL) IRP_TRY(turn_inputs(step));
    bool has_work =
        gives_values(step) || step->kernel->checks_inputs || step->call->op->traits & IRP_OP_SIZED_BY_DATA;
    for (uint32_t i = 0; i < step->call->output_count; i++)
        has_work |= step->out[i] && step->out[i]->count > 0;
    if (has_work) IRP_TRY(step->kernel->run(step));
    if (has_work && machine->after_kernel) IRP_TRY(machine->after_kernel(machine->inspector_context, step));
    for (uint32_t i = 0; i < step->call->output_count; i++) {
        IRP_TRY(finish_output(node, i));
        if (step->out[i] &&
            irp_tensor_tag(node->frame->graph, irp_index_at(step->call->outputs, i)) == IRP_NC4HW4)
            IRP_TRY(irp_set_blocking(step->machine, true, &step->out[i]));
    }
    return IRP_OK;
}

static void release_dead(irp_frame *f, uint32_t node, irp_span operands) {
    for (uint32_t i = 0; i < irp_index_count(operands); i++) {
        uint32_t index = irp_index_at(operands, i);
        irp_tensor tensor;
        if (!irp_get_tensor(f->graph, index, &tensor) || f->is_output[index] ||
            tensor.role == IRP_ROLE_VARIABLE)
            continue;
        if (!tensor.consumers.len || irp_span_u32(tensor.consumers, tensor.consumers.len - 8) == node)
            irp_release(f->machine, &f->value[index]);
    }
}

static void store_outputs(irp_frame *f, irp_span outputs, irp_value **values) {
    for (uint32_t i = 0; i < irp_index_count(outputs); i++) {
        uint32_t tensor = irp_index_at(outputs, i);
        irp_release(f->machine, tensor == IRP_NONE ? &values[i] : &f->value[tensor]);
        if (tensor != IRP_NONE) f->value[tensor] = values[i];
    }
}

static irp_status show_to_watcher(irp_frame *f, irp_span tensors, bool as_outputs) {
    irp_machine *machine = f->machine;
    irp_status status = IRP_OK;
    if (!machine->watch || !f->is_entry) return IRP_OK;
    for (uint32_t i = 0; status == IRP_OK && i < irp_index_count(tensors); i++) {
        uint32_t tensor = irp_index_at(tensors, i);
        irp_value *value = NULL;
        status = irp_read_tensor(f, tensor, false, &value);
        if (status == IRP_OK && value)
            status = machine->watch(machine->watch_context, as_outputs ? f->graph->tensor_count + i : tensor,
                                    value);
        irp_release(machine, &value);
    }
    return status;
}

irp_status irp_borrow_operands(irp_step *step) {
    IRP_TRY(IRP_BORROW(step->machine, (uint64_t)step->call->input_count + IRP_MAX_ROW_INPUTS, &step->in));
    return IRP_BORROW(step->machine, (uint64_t)step->call->output_count + IRP_MAX_ROW_OUTPUTS, &step->out);
}

irp_status irp_run_node(irp_frame *f, uint32_t index, const irp_node *stored) {
    irp_machine *machine = f->machine;
    const irp_kernel *kernel = irp_find_kernel(stored->op);
    IRP_TRY(irp_require_kernel(&machine->ck, stored->op, IRP_RULE_RUNNABLE));
    IRP_REQUIRE(&machine->ck, kernel, RUNNABLE, "the node is unchecked, and there is no kernel for it");
    IRP_TRY(irp_spend(machine, IRP_OVERHEAD_STEPS));
    irp_call call;
    running_node node = {f, {machine, &machine->ck, stored->op, kernel, &call}, stored->inputs};
    irp_begin_call(&call, &machine->ck, irp_get_op(stored->op), f->graph->model,
                   irp_index_count(stored->inputs), stored->outputs);
    call.load = load_input;
    call.yield = make_output;
    call.context = &node;
    IRP_TRY(irp_borrow_operands(&node.step));
    IRP_TRY(irp_bind_stored_attributes(&call, f->graph, index));
    for (uint32_t a = 0; a < stored->attribute_count; a++) IRP_TRY(irp_spend(machine, call.attribute[a].len));
    irp_status status = compute(&node);
    for (uint32_t i = 0; i < irp_index_count(stored->inputs); i++) irp_release(machine, &node.step.in[i]);
    store_outputs(f, stored->outputs, node.step.out);
    if (status == IRP_OK) status = show_to_watcher(f, stored->outputs, false);
    release_dead(f, index, stored->inputs);
    release_dead(f, index, stored->outputs);
    return status;
}

irp_status irp_pass_input(irp_frame *f, uint32_t slot, irp_value *value) {
    irp_checker *ck = &f->machine->ck;
    uint32_t tensor = ck->place.tensor = irp_index_at(f->graph->inputs, slot);
    irp_type declared;
    irp_tensor_type(f->graph, tensor, &declared);
    if (!f->is_entry && irp_tensor_is_quantized(f->graph, tensor)) declared.element = IRP_F32;
    IRP_REQUIRE(ck, irp_value_fits(&declared, value), BODY_FIT,
                "input %" PRIu32 " is declared %s, but given %s", slot, IRP_TYPE(ck, &declared),
                IRP_TYPE(ck, &value->type));
    f->value[tensor] = irp_retain(value);
    if (!f->is_entry) {
        IRP_TRY(irp_spend(f->machine, (uint64_t)value->count));
        IRP_TRY(convert_to_stored(f, tensor, &f->value[tensor]));
    }
    ck->place.tensor = IRP_NONE;
    return IRP_OK;
}

static irp_status run_frame(irp_frame *f, irp_value *const *inputs, irp_value **outputs) {
    const irp_graph *graph = f->graph;
    uint32_t output_count = irp_index_count(graph->outputs);
    for (uint32_t i = 0; i < output_count; i++) f->is_output[irp_index_at(graph->outputs, i)] = true;
    for (uint32_t i = 0; i < irp_index_count(graph->inputs); i++)
        if (inputs[i]) IRP_TRY(irp_pass_input(f, i, inputs[i]));
    irp_node node;
    for (uint32_t n = 0; irp_get_node(graph, n, &node); n++) {
        size_t mark = f->machine->scratch.len;
        f->machine->ck.place.node = n;
        IRP_TRY(irp_run_node(f, n, &node));
        irp_drop_scratch(f->machine, mark);
    }
    f->machine->ck.place.node = IRP_NONE;
    for (uint32_t i = 0; i < output_count; i++)
        IRP_TRY(irp_read_tensor(f, irp_index_at(graph->outputs, i), f->is_entry, &outputs[i]));
    return show_to_watcher(f, graph->outputs, true);
}

/* Exchanges the frame's variables with those that the graph's state holds between calls. */
static irp_status swap_variables(irp_frame *f) {
    irp_machine *machine = f->machine;
    irp_vector *kept = &machine->graph_state[f->graph->index].variables;
    for (uint32_t t = 0, v = 0; t < f->graph->tensor_count; t++) {
        if (irp_tensor_role(f->graph, t) != IRP_ROLE_VARIABLE) continue;
        IRP_TRY(irp_grow_to(machine, kept, (uint64_t)v + 1, sizeof(irp_value *)));
        irp_value **slot = &IRP_ITEMS(*kept, irp_value *)[v++], *held = *slot;
        *slot = f->value[t];
        f->value[t] = held;
    }
    return IRP_OK;
}

void irp_forget_variables(irp_machine *machine, uint32_t graph_count) {
    for (uint32_t g = 0; g < graph_count; g++) {
        irp_vector *kept = &machine->graph_state[g].variables;
        for (size_t v = 0; v < IRP_ITEM_COUNT(*kept, irp_value *); v++)
            irp_release(machine, &IRP_ITEMS(*kept, irp_value *)[v]);
        irp_vector_free(&machine->allocator, kept);
    }
}

irp_status irp_open_frame(irp_machine *machine, const irp_graph *graph, irp_frame *f) {
    *f = (irp_frame){machine, graph};
    IRP_TRY(irp_spend(machine, IRP_OVERHEAD_STEPS + (uint64_t)irp_index_count(graph->outputs)));
    IRP_TRY(IRP_BORROW(machine, graph->tensor_count, &f->value));
    return IRP_BORROW(machine, graph->tensor_count, &f->is_output);
}

void irp_empty_frame(irp_frame *f) {
    for (uint32_t t = 0; t < f->graph->tensor_count; t++) irp_release(f->machine, &f->value[t]);
}

static irp_status run_graph(irp_machine *machine, const irp_graph *graph, bool is_entry,
                            irp_value *const *inputs, irp_value **outputs) {
    size_t mark = machine->scratch.len;
    irp_frame f;
    IRP_TRY(irp_open_frame(machine, graph, &f));
    f.is_entry = is_entry;
    irp_checker *ck = &machine->ck;
    const irp_graph *caller = ck->graph;
    uint32_t calling_node = ck->place.node;
    irp_checker_enter(ck, graph);
    irp_status status = swap_variables(&f);
    if (status == IRP_OK) status = run_frame(&f, inputs, outputs);
    if (status == IRP_OK) status = swap_variables(&f);
    irp_checker_enter(ck, caller);
    ck->place.node = calling_node;
    irp_empty_frame(&f);
    irp_drop_scratch(machine, mark);
    return status;
}

irp_status irp_run_graph(irp_machine *machine, const irp_graph *graph, irp_value *const *inputs,
                         irp_value **outputs) {
    return run_graph(machine, graph, false, inputs, outputs);
}

irp_status irp_run_entry_graph(irp_machine *machine, const irp_graph *graph, irp_value *const *inputs,
                               irp_value **outputs) {
    uint32_t count = graph->model->graph_count;
    IRP_TRY(IRP_BORROW(machine, count, &machine->graph_state));
    machine->random_streams = 0;
    irp_status status = run_graph(machine, graph, true, inputs, outputs);
    irp_forget_variables(machine, count);
    return status;
}
