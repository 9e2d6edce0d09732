/* Running a graph: for each node, its rule on the concrete operands, and then its kernel. */
#include "executor/machine.h"

/* What a node, or a call of a graph, costs apart from its cells. It bounds loops over tiny values. */
enum { OVERHEAD_STEPS = 256 };

typedef struct {
    irp_machine *machine;
    const irp_graph *graph;
    irp_value **value; /* by tensor; NULL before it is needed, and after its last reader */
    bool *is_output;
} frame;

typedef struct {
    frame *frame;
    irp_step step;
    irp_span inputs;
    irp_span encoded[IRP_MAX_ROW_INPUTS]; /* of the inputs whose values the rule reads */
} running_node;

const irp_kernel *irp_find_kernel(irp_op op) {
#define FAMILY(name) irp_##name##_kernels,
    static const irp_kernel *const families[] = {IRP_KERNEL_FAMILIES(FAMILY)};
    for (size_t f = 0; f < IRP_COUNT(families); f++)
        for (const irp_kernel *kernel = families[f]; kernel->op; kernel++)
            if (kernel->op == op) return kernel;
    return NULL;
}

static irp_status require_unquantized(const frame *f, uint32_t tensor) {
    IRP_REQUIRE(&f->machine->ck, !irp_tensor_is_quantized(f->graph, tensor), RUNNABLE,
                "the executor does not run tensors that carry quantization parameters");
    return IRP_OK;
}

static irp_status decode_buffer(const frame *f, uint32_t buffer, irp_value *value) {
    irp_blob blob = irp_get_blob(f->graph->model, buffer);
    if (blob.data) return irp_decode(f->machine, (irp_span){blob.data, (size_t)blob.size}, value);
    void *bytes = NULL;
    IRP_TRY(irp_borrow(f->machine, blob.size, &bytes));
    const char *failure = irp_read_blob(&blob, 0, bytes, (size_t)blob.size);
    IRP_REQUIRE(&f->machine->ck, !failure, READABLE, "cannot read its data: %s", failure);
    return irp_decode(f->machine, (irp_span){bytes, (size_t)blob.size}, value);
}

/* Constants, variables and defaults are decoded when they are first read. */
static irp_status fetch(frame *f, uint32_t index, irp_value **value) {
    irp_checker *ck = &f->machine->ck;
    irp_tensor tensor;
    if (!irp_get_tensor(f->graph, index, &tensor)) return IRP_OK;
    if (!f->value[index]) {
        ck->place.tensor = index;
        IRP_REQUIRE(ck, tensor.buffer != IRP_NONE || tensor.role == IRP_ROLE_VARIABLE, RUNNABLE,
                    "it has no data");
        IRP_TRY(require_unquantized(f, index));
        IRP_TRY(irp_new_value(f->machine, &tensor.type, &f->value[index]));
        if (tensor.buffer != IRP_NONE) IRP_TRY(decode_buffer(f, tensor.buffer, f->value[index]));
        ck->place.tensor = IRP_NONE;
    }
    *value = f->value[index];
    return irp_spend(f->machine, (uint64_t)(*value)->count);
}

static void load_input(const irp_call *call, uint32_t index, bool with_value, irp_operand *operand) {
    const running_node *node = call->context;
    const irp_value *value = node->step.in[index];
    *operand = (irp_operand){.present = value != NULL, .type = value ? value->type : IRP_UNKNOWN_TYPE};
    /* A layout tag is the tensor's: its value may have come from one with another tag. */
    if (value)
        operand->type.layout = irp_span_u8(
            irp_tensor_record(node->frame->graph, irp_index_at(node->inputs, index)), IRP_TENSOR_LAYOUT);
    if (with_value && index < IRP_MAX_ROW_INPUTS) operand->value = node->encoded[index];
}

static irp_status check_against_declared(running_node *node, uint32_t index, const irp_type *type) {
    irp_call *call = node->step.call;
    uint32_t tensor = irp_index_at(call->outputs, index);
    irp_type declared;
    irp_tensor_type(node->frame->graph, tensor, &declared);
    call->ck->place.tensor = tensor;
    IRP_TRY(require_unquantized(node->frame, tensor));
    IRP_TRY(irp_check_result(call, index, &declared, type));
    call->ck->place.tensor = IRP_NONE;
    return IRP_OK;
}

/* The results of an operator that calls a graph are known only when that has run. */
static irp_status make_output(irp_call *call, uint32_t index, const irp_type *type) {
    running_node *node = call->context;
    IRP_TRY(irp_check_size(call, index, type));
    if (call->op->flags & IRP_OP_CALLS) return IRP_OK;
    IRP_TRY(check_against_declared(node, index, type));
    return irp_new_value(node->step.machine, type, &node->step.out[index]);
}

static irp_status gather_inputs(running_node *node, irp_span inputs) {
    irp_machine *machine = node->step.machine;
    for (uint32_t i = 0; i < irp_index_count(inputs); i++) {
        IRP_TRY(fetch(node->frame, irp_index_at(inputs, i), &node->step.in[i]));
        const irp_value *value = node->step.in[i];
        if (!value || i >= IRP_MAX_ROW_INPUTS || !(node->step.call->op->inputs[i].flags & IRP_IN_VALUE))
            continue;
        uint64_t size = irp_encoded_size(machine, value);
        void *bytes = NULL;
        IRP_TRY(irp_borrow(machine, size, &bytes));
        irp_encode(machine, value, bytes);
        node->encoded[i] = (irp_span){bytes, (size_t)size};
    }
    return IRP_OK;
}

static irp_status compute(running_node *node, const irp_kernel *kernel) {
    irp_step *step = &node->step;
    bool calls = step->call->op->flags & IRP_OP_CALLS, any_cells = calls;
    IRP_TRY(irp_apply_rule(step->call));
    for (uint32_t i = 0; i < step->call->output_count; i++)
        any_cells |= step->out[i] && step->out[i]->count > 0;
    if (any_cells) IRP_TRY(kernel->run(step));
    for (uint32_t i = 0; i < step->call->output_count; i++) {
        irp_value *out = step->out[i];
        if (!out || irp_index_at(step->call->outputs, i) == IRP_NONE) continue;
        if (calls) IRP_TRY(check_against_declared(node, i, &out->type));
        for (int64_t c = 0; !calls && c < out->count; c++)
            out->cell[c] = irp_narrow(out->type.element, out->cell[c]);
    }
    return IRP_OK;
}

static void release_dead(frame *f, uint32_t node, irp_span operands) {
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

static void store_outputs(frame *f, irp_span outputs, irp_value **values) {
    for (uint32_t i = 0; i < irp_index_count(outputs); i++) {
        uint32_t tensor = irp_index_at(outputs, i);
        irp_release(f->machine, tensor == IRP_NONE ? &values[i] : &f->value[tensor]);
        if (tensor != IRP_NONE) f->value[tensor] = values[i];
    }
}

static irp_status run_node(frame *f, uint32_t index, const irp_node *stored) {
    irp_machine *machine = f->machine;
    const irp_kernel *kernel = irp_find_kernel(stored->op);
    IRP_REQUIRE(&machine->ck, kernel, RUNNABLE, "the node is unchecked, and there is no kernel for it");
    uint32_t input_room = irp_index_count(stored->inputs) + IRP_MAX_ROW_INPUTS;
    void *operands = NULL;
    IRP_TRY(irp_spend(machine, OVERHEAD_STEPS));
    IRP_TRY(irp_borrow(machine,
                       ((uint64_t)input_room + irp_index_count(stored->outputs) + IRP_MAX_ROW_OUTPUTS) *
                           sizeof(irp_value *),
                       &operands));
    irp_call call;
    running_node node = {
        f,
        {machine, &machine->ck, stored->op, &call, operands, (irp_value **)operands + input_room},
        stored->inputs};
    irp_begin_call(&call, &machine->ck, irp_get_op(stored->op), f->graph->model,
                   irp_index_count(stored->inputs), stored->outputs);
    call.load = load_input;
    call.yield = make_output;
    call.context = &node;
    IRP_TRY(irp_bind_stored_attributes(&call, f->graph, index));
    for (uint32_t a = 0; a < stored->attribute_count; a++) IRP_TRY(irp_spend(machine, call.attribute[a].len));
    IRP_TRY(gather_inputs(&node, stored->inputs));
    irp_status status = compute(&node, kernel);
    store_outputs(f, stored->outputs, node.step.out);
    release_dead(f, index, stored->inputs);
    release_dead(f, index, stored->outputs);
    return status;
}

static irp_status take_inputs(frame *f, irp_value *const *inputs) {
    irp_checker *ck = &f->machine->ck;
    for (uint32_t i = 0; i < irp_index_count(f->graph->inputs); i++) {
        if (!inputs[i]) continue;
        uint32_t tensor = ck->place.tensor = irp_index_at(f->graph->inputs, i);
        irp_type declared;
        irp_tensor_type(f->graph, tensor, &declared);
        IRP_TRY(require_unquantized(f, tensor));
        IRP_REQUIRE(ck, irp_types_agree(&declared, &inputs[i]->type), BODY_FIT,
                    "input %" PRIu32 " is declared %s, but given %s", i, IRP_TYPE(ck, &declared),
                    IRP_TYPE(ck, &inputs[i]->type));
        f->value[tensor] = irp_retain(inputs[i]);
    }
    ck->place.tensor = IRP_NONE;
    return IRP_OK;
}

static irp_status run_frame(frame *f, irp_value *const *inputs, irp_value **outputs) {
    const irp_graph *graph = f->graph;
    uint32_t output_count = irp_index_count(graph->outputs);
    for (uint32_t i = 0; i < output_count; i++) f->is_output[irp_index_at(graph->outputs, i)] = true;
    IRP_TRY(take_inputs(f, inputs));
    irp_node node;
    for (uint32_t n = 0; irp_get_node(graph, n, &node); n++) {
        size_t mark = f->machine->scratch.len;
        f->machine->ck.place.node = n;
        IRP_TRY(run_node(f, n, &node));
        irp_drop_scratch(f->machine, mark);
    }
    f->machine->ck.place.node = IRP_NONE;
    for (uint32_t i = 0; i < output_count; i++) {
        irp_value *value = NULL;
        IRP_TRY(fetch(f, irp_index_at(graph->outputs, i), &value));
        outputs[i] = irp_retain(value);
    }
    return IRP_OK;
}

irp_status irp_run_graph(irp_machine *machine, const irp_graph *graph, irp_value *const *inputs,
                         irp_value **outputs) {
    size_t mark = machine->scratch.len;
    void *memory = NULL;
    IRP_TRY(irp_spend(machine, OVERHEAD_STEPS + (uint64_t)irp_index_count(graph->outputs)));
    IRP_TRY(
        irp_borrow(machine, (uint64_t)graph->tensor_count * (sizeof(irp_value *) + sizeof(bool)), &memory));
    frame f = {machine, graph, memory, (bool *)((irp_value **)memory + graph->tensor_count)};
    irp_checker *ck = &machine->ck;
    const irp_graph *caller = ck->graph;
    uint32_t calling_node = ck->place.node;
    irp_checker_enter(ck, graph);
    irp_status status = run_frame(&f, inputs, outputs);
    irp_checker_enter(ck, caller);
    ck->place.node = calling_node;
    for (uint32_t t = 0; t < graph->tensor_count; t++) irp_release(machine, &f.value[t]);
    irp_drop_scratch(machine, mark);
    return status;
}
