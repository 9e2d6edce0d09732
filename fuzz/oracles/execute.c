/* Valid means safe to run: an accepted model is run as it is, in each layout, and with its dimensions bound.
 */
#include "fuzz/oracles/trial.h"
#include "validator/ops/operator.h"

static bool is_all_proved(const irp_model *model) {
    return model->node_count[IRP_DEFERRED] + model->node_count[IRP_UNCHECKED] == 0;
}

/* Whether the validator can have seen every value that the node reads. */
static bool reads_only_the_tables(const irp_graph *graph, uint32_t index) {
    irp_node node;
    irp_tensor tensor;
    if (!irp_get_node(graph, index, &node)) return false;
    for (uint32_t i = 0; i < irp_index_count(node.inputs); i++)
        if (irp_get_tensor(graph, irp_u32_at(node.inputs, i), &tensor) &&
            (i >= IRP_MAX_ROW_INPUTS || irp_row_input(irp_get_op(node.op), i)->flags & IRP_IN_VALUE) &&
            (tensor.role != IRP_ROLE_CONSTANT || !irp_inline_buffer(graph->model, tensor.buffer).ptr))
            return false;
    return true;
}

bool fuzz_is_bad_value(const char *rule) {
    return strstr("O010 O017 O018 Q001 Q004 T008 T010", rule);
}

/* A proved node can still meet a bad value, an unsupported one or the end of a budget, and nothing else. */
static void check_stop(const irp_model *model, const fuzz_findings *seen) {
    FUZZ_ASSERT(seen->errors == 1);
    FUZZ_ASSERT(seen->status == IRP_INVALID || seen->status == IRP_UNSUPPORTED || seen->status == IRP_LIMIT);
    irp_graph graph;
    bool has_graph = irp_get_graph(model, seen->graph, &graph);
    if (!is_all_proved(model) && !(has_graph && irp_get_node_state(&graph, seen->node) == IRP_PROVED)) return;
    if (strcmp(seen->rule, "O010") == 0)
        FUZZ_ASSERT(has_graph && !reads_only_the_tables(&graph, seen->node));
    else
        FUZZ_ASSERT(fuzz_is_bad_value(seen->rule) || strstr("R003 R004", seen->rule));
}

/* NOLINTBEGIN(misc-no-recursion): each member has one container fewer */
static void check_members(const irp_type *declared, const irp_array *output) {
    unsigned code = output->type.containers & 0xFF;
    irp_type expected = *declared;
    expected.element = output->type.element;
    expected.layout = IRP_PLAIN;
    expected.containers = output->type.containers >> 8;
    irp_array member;
    size_t count = 0;
    for (; irp_get_member(output, count, &member); count++) {
        if (code & IRP_MAP && count == 0) expected = irp_open_type(code - IRP_MAP, 1);
        fuzz_check_array(&expected, &member);
        if (code & IRP_MAP)
            expected = (irp_type){output->type.element, .rank = 1, .dim = {member.type.dim[0]}};
    }
    FUZZ_ASSERT(code & IRP_MAP ? count == 2 : code == IRP_SEQUENCE || count <= 1);
}

void fuzz_check_array(const irp_type *declared, const irp_array *output) {
    const irp_type *type = &output->type;
    FUZZ_ASSERT(irp_elements_agree(declared, type));
    if (type->containers) {
        check_members(declared, output);
        return;
    }
    FUZZ_ASSERT(type->layout == declared->layout);
    FUZZ_ASSERT(type->rank >= 0 && (declared->rank < 0 || declared->rank == type->rank));
    for (int i = 0; i < type->rank; i++)
        FUZZ_ASSERT(type->dim[i] >= 0 &&
                    (declared->rank < 0 || declared->dim[i] < 0 || declared->dim[i] == type->dim[i]));
    uint64_t size = irp_byte_size(type);
    if (type->element == IRP_STRING && size) size += irp_span_u64(output->bytes, size - 8);
    FUZZ_ASSERT(output->bytes.len == size);
}

bool fuzz_arrays_equal(const irp_array *a, const irp_array *b) {
    if (!irp_elements_agree(&a->type, &b->type) || a->bytes.len != b->bytes.len) return false;
    /* A loop that never runs can only say of its outputs what is declared, which binding improves. */
    if (!a->type.containers)
        return irp_span_equal(a->bytes, b->bytes) &&
               (a->bytes.len == 0 || irp_shapes_agree(&a->type, &b->type));
    irp_array x, y;
    for (size_t i = 0; irp_get_member(a, i, &x) && irp_get_member(b, i, &y); i++)
        if (!fuzz_arrays_equal(&x, &y)) return false;
    return true;
}
/* NOLINTEND(misc-no-recursion) */

/* `model` came from irp_open, so that findings name its own nodes. */
static irp_status run(const irp_model *model, const irp_request *request, fuzz_findings *seen,
                      irp_outputs **outputs) {
    irp_options options = fuzz_collect(seen, 0);
    irp_status status = irp_run(model, request, irp_heap(), &options, outputs);
    FUZZ_ASSERT(status == seen->status && seen->warnings == 0 && (status == IRP_OK) == (*outputs != NULL));
    if (status != IRP_OK) {
        check_stop(model, seen);
        return status;
    }
    irp_entry entry;
    irp_graph graph;
    irp_tensor port;
    irp_array output;
    FUZZ_ASSERT(irp_get_entry(model, request->entry, &entry) && irp_get_graph(model, entry.graph, &graph));
    uint32_t count = 0;
    for (; irp_get_output(*outputs, count, &output); count++) {
        FUZZ_ASSERT(irp_get_tensor(&graph, irp_u32_at(graph.outputs, count), &port));
        fuzz_check_array(&port.type, &output);
    }
    FUZZ_ASSERT(count == irp_index_count(graph.outputs));
    return status;
}

void fuzz_trial_run(fuzz_trial *trial) {
    if (trial->runnable) trial->status = run(trial->model, &trial->request, &trial->seen, &trial->outputs);
}

void fuzz_check_same_outputs(const irp_outputs *expected, const irp_outputs *found) {
    irp_array a, b;
    for (uint32_t i = 0; irp_get_output(expected, i, &a); i++)
        FUZZ_ASSERT(irp_get_output(found, i, &b) && fuzz_arrays_equal(&a, &b));
}

/* Runs what a pass has built, through a file. With `must_finish`, only a budget may stop it. */
static void check_rebuilt(const fuzz_trial *trial, const irp_model *rebuilt, bool must_finish) {
    irp_span file = fuzz_write_irp(rebuilt);
    irp_model opened;
    FUZZ_ASSERT(fuzz_open(file, IRP_ALLOW_ALL, &opened) == IRP_OK);
    irp_outputs *found = NULL;
    fuzz_findings seen;
    irp_status status = trial->runnable ? run(&opened, &trial->request, &seen, &found) : IRP_OK;
    FUZZ_ASSERT(!must_finish || status == IRP_OK || status == IRP_LIMIT);
    if (trial->outputs && found) fuzz_check_same_outputs(trial->outputs, found);
    irp_outputs_free(found);
    fuzz_free(file);
}

bool fuzz_overflows_as_reals(const irp_model *model) {
    irp_graph graph;
    irp_tensor tensor;
    for (uint32_t g = 0; irp_get_graph(model, g, &graph); g++)
        for (uint32_t t = 0; irp_get_tensor(&graph, t, &tensor); t++) {
            tensor.type.element = IRP_F32;
            if (tensor.quantization.scheme != IRP_UNQUANTIZED && !irp_size_fits(&tensor.type)) return true;
        }
    return false;
}

/* Whatever is valid converts to something valid, which runs as well as before. */
void fuzz_check_layouts(const fuzz_trial *trial, fuzz_dice dice) {
    if (fuzz_overflows_as_reals(trial->model)) return;
    irp_layout first = (irp_layout)(IRP_NCHW + fuzz_below(&dice, 3));
    for (irp_layout layout = IRP_NCHW; layout <= IRP_NC4HW4; layout++) {
        if (!fuzz_is_due(&dice, 8) && layout != first) continue;
        fuzz_findings seen;
        irp_options options = fuzz_collect(&seen, IRP_ALLOW_ALL);
        irp_builder *builder = irp_builder_new(irp_heap());
        irp_model converted;
        FUZZ_ASSERT(irp_convert_layout(trial->model, layout, builder, &options, &converted) == IRP_OK);
        FUZZ_ASSERT(!is_all_proved(trial->model) || is_all_proved(&converted));
        check_rebuilt(trial, &converted, trial->outputs);
        irp_builder_free(builder);
    }
}

/* Binding refuses to copy such a subgraph for two callers. */
static bool has_inner_variable(const irp_model *model) {
    irp_graph graph;
    irp_tensor tensor;
    for (uint32_t g = 0; g + 1 < model->graph_count && irp_get_graph(model, g, &graph); g++)
        for (uint32_t t = 0; irp_get_tensor(&graph, t, &tensor); t++)
            if (tensor.role == IRP_ROLE_VARIABLE) return true;
    return false;
}

/* Binding sees more than a run does: other branches, other entries, and the names of inner dimensions. */
void fuzz_check_binding(const fuzz_trial *trial, fuzz_dice dice) {
    const irp_model *model = trial->model;
    bool sees_no_more = model->graph_count == 1 && model->entry_count == 1 && model->symbol_count == 0;
    fuzz_findings seen;
    irp_options options =
        fuzz_collect_any(&seen, IRP_ALLOW_ALL | (fuzz_below(&dice, 2) ? IRP_SPARE_BINDINGS : 0));
    options.bindings = trial->binding;
    options.binding_count = trial->binding_count;
    fixture_heap heap = {0};
    irp_allocator allocator = fuzz_tight_allocator(&heap);
    irp_builder *builder = irp_builder_new(&allocator);
    irp_model bound;
    irp_status status = irp_bind(model, builder, &options, &bound);
    FUZZ_ASSERT(status == seen.status && (status == IRP_OK) == (bound.graph_count > 0));
    FUZZ_ASSERT(status != IRP_MISUSE || model->entry_count > 1 || has_inner_variable(model));
    FUZZ_ASSERT(status != IRP_INVALID || !(trial->outputs && sees_no_more));
    if (status == IRP_OK && model->entry_count == 1)
        check_rebuilt(trial, &bound, trial->outputs && sees_no_more);
    irp_builder_free(builder);
    FUZZ_ASSERT(heap.live_bytes == 0);
}

/* False if this change would not make the request wrong. */
static bool spoil_request(const fuzz_trial *trial, irp_request *request, irp_array *inputs, fuzz_dice *dice) {
    uint32_t index = fuzz_below(dice, request->input_count + (request->input_count == 0));
    irp_array *input = &inputs[index];
    irp_tensor port;
    unsigned way = fuzz_below(dice, 8);
    if (way == 0) request->entry = trial->model->entry_count;
    if (way == 1) request->input_count = request->input_count ? request->input_count - 1 : 1;
    if (way <= 1) return true;
    if (!irp_get_tensor(&trial->graph, irp_u32_at(trial->graph.inputs, index), &port) || !input->bytes.len)
        return false;
    if (input->type.containers) {
        input->bytes.len--;
        return true;
    }
    switch (way) {
    case 2: input->type.element = IRP_UNTYPED; return port.buffer == IRP_NONE;
    case 3: input->type.rank = IRP_MAX_RANK + 1; return true;
    case 4: input->type.layout = IRP_NC4HW4; return input->type.rank != 4;
    case 5: input->type.dim[0] = fuzz_below(dice, 2) ? -1 : INT64_MAX; return input->type.rank > 0;
    case 6:
        input->type.element = input->type.element == IRP_I32 ? IRP_U32 : IRP_I32;
        return port.type.element;
    default: input->bytes.len = (size_t)irp_byte_size(&input->type) - 1; return true;
    }
}

static void check_wrong_request(const fuzz_trial *trial, fuzz_dice *dice) {
    irp_array inputs[FUZZ_MOST_INPUTS] = {0};
    irp_request request = trial->request;
    request.inputs = memcpy(inputs, trial->input, request.input_count * sizeof *inputs);
    if (!spoil_request(trial, &request, inputs, dice)) return;
    fuzz_findings seen;
    irp_options options = fuzz_collect_any(&seen, 0);
    irp_outputs *outputs;
    FUZZ_ASSERT(irp_run(trial->model, &request, irp_heap(), &options, &outputs) == IRP_MISUSE);
    FUZZ_ASSERT(!outputs && seen.errors == 1);
}

/* The second binding is out of range, or contradicts the first; or neither names anything. */
static void check_wrong_binding(const fuzz_trial *trial, fuzz_dice *dice) {
    irp_binding pair[2] = {{irp_str("no model has this name"), IRP_BIND_DIMENSION}};
    if (trial->binding_count && fuzz_below(dice, 8))
        pair[0] = trial->binding[fuzz_below(dice, trial->binding_count)];
    pair[1] = pair[0];
    unsigned way = fuzz_below(dice, 4);
    if (way == 0 || pair[1].rank == 0)
        pair[1].rank = IRP_MAX_RANK + 1;
    else
        pair[1].dim[0] = way == 1 ? -1 : pair[1].dim[0] ^ 1;
    fuzz_findings seen;
    irp_options options = fuzz_collect_any(&seen, IRP_ALLOW_ALL);
    options.bindings = pair;
    options.binding_count = 2;
    irp_builder *builder = irp_builder_new(irp_heap());
    irp_model model;
    irp_status status = irp_bind(trial->model, builder, &options, &model);
    FUZZ_ASSERT(status == seen.status && model.graph_count == 0);
    FUZZ_ASSERT(status == IRP_MISUSE || (status != IRP_OK && trial->model->entry_count > 1));
    irp_builder_free(builder);
}

void fuzz_check_misuse(const fuzz_trial *trial, fuzz_dice dice) {
    if (trial->outputs) check_wrong_request(trial, &dice);
    check_wrong_binding(trial, &dice);
    irp_builder *builder = irp_builder_new(irp_heap());
    irp_model model;
    irp_layout not_for_activations = fuzz_below(&dice, 2) ? IRP_PLAIN : IRP_KCHW;
    FUZZ_ASSERT(irp_convert_layout(trial->model, not_for_activations, builder, NULL, &model) == IRP_MISUSE);
    irp_builder_free(builder);
}
