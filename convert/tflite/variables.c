#include "convert/tflite/variables.h"

enum { HANDLE_CONTAINER, HANDLE_NAME };

/* Variables that differ only in their container are taken for one, about which nothing is said. */
typedef struct {
    irp_span container, shape; /* as at the first use */
    uint8_t type;
    bool is_used, is_assigned, varies, is_ambiguous;
} variable;

static variable *variable_at(const tfl_import *import, uint32_t number) {
    return number == IRP_NONE ? NULL : &IRP_ITEMS(import->variables, variable)[number];
}

/* IRP_NONE if there is no memory, or no budget. */
static uint32_t add_variable(tfl_import *import, irp_fb_table options) {
    irp_builder *builder = import->base.builder;
    irp_span name = tfl_string(options, HANDLE_NAME);
    variable added = {tfl_string(options, HANDLE_CONTAINER)};
    if (irp_spend_work(&import->base, (uint64_t)name.len + added.container.len) != IRP_OK) return IRP_NONE;
    uint32_t number = irp_name_map_add(&builder->allocator, &import->variable_names, name);
    if (number == IRP_NONE) return irp_builder_fail(builder, IRP_RULE_MEMORY, NULL);
    if (number == IRP_ITEM_COUNT(import->variables, variable))
        irp_builder_append(builder, &import->variables, IRP_BYTES_OF(added));
    if (builder->failure) return IRP_NONE;
    variable *known = variable_at(import, number);
    known->is_ambiguous |= !irp_span_equal(known->container, added.container);
    return number;
}

static bool is_open(const tfl_import *import, irp_fb_table tensor) {
    irp_span signature = tfl_ints(tensor, TFL_TENSOR_SIGNATURE);
    if (import->base.ck->options.flags & IRP_STORED_SHAPES) return false;
    for (uint32_t i = 0; i < irp_index_count(signature) && i < IRP_MAX_RANK; i++)
        if (irp_fb_i32_at(signature, i) < 0) return true;
    return false;
}

/* A greater rank is refused with its tensor. */
static irp_span shape_of(irp_fb_table tensor) {
    irp_span shape = tfl_ints(tensor, TFL_TENSOR_SHAPE);
    return irp_index_count(shape) <= IRP_MAX_RANK ? shape : IRP_EMPTY;
}

static void note_use(tfl_import *import, variable *v, irp_fb_table value, bool assigns) {
    uint8_t type = (uint8_t)tfl_byte(value, TFL_TENSOR_TYPE);
    /* A handle that was passed to the subgraph could be any. */
    import->assigns_through_argument |= !v && assigns;
    if (!v) return;
    if (!v->is_used) {
        v->shape = shape_of(value);
        v->type = type;
    }
    v->varies |= v->type != type || !irp_span_equal(v->shape, shape_of(value)) || is_open(import, value);
    v->is_used = true;
    v->is_assigned |= assigns;
}

/* `numbers` has, for each tensor, the variable that it is a handle of. It is empty before the first handle.
 */
static irp_status survey_operator(tfl_import *import, irp_fb_table subgraph, irp_fb_table op,
                                  irp_vector *numbers) {
    int32_t code = irp_tflite_code_of(import, op);
    irp_span inputs = tfl_ints(op, TFL_OP_INPUTS);
    uint32_t tensors = irp_fb_count(subgraph, TFL_GRAPH_TENSORS),
             result = irp_index_at(tfl_ints(op, TFL_OP_OUTPUTS), 0);
    if (code == TFL_VAR_HANDLE && result < tensors) {
        size_t missing = 4 * (size_t)tensors - numbers->len;
        IRP_TRY(irp_spend_work(&import->base, missing));
        void *room = irp_builder_extend(import->base.builder, numbers, missing);
        if (!room) return IRP_NO_MEMORY;
        memset(room, 0xFF, missing);
        irp_store(numbers->bytes + 4 * (size_t)result, add_variable(import, irp_fb_child(op, TFL_OP_OPTIONS)),
                  4);
    } else if (code == TFL_READ_VARIABLE || code == TFL_ASSIGN_VARIABLE) {
        bool assigns = code == TFL_ASSIGN_VARIABLE;
        variable *v = variable_at(import, irp_index_at(irp_vector_span(numbers), irp_index_at(inputs, 0)));
        note_use(import, v,
                 irp_fb_item(subgraph, TFL_GRAPH_TENSORS, assigns ? irp_index_at(inputs, 1) : result),
                 assigns);
    }
    return irp_spend_work(&import->base, 1);
}

static bool names_variables(const tfl_import *import) {
    irp_checker quiet = irp_checker_make(NULL);
    tfl_opcode opcode;
    for (uint32_t i = 0; i < irp_fb_count(import->model, TFL_MODEL_OPCODES); i++)
        if (irp_tflite_opcode(import, &quiet, i, &opcode) == IRP_OK && opcode.code == TFL_VAR_HANDLE)
            return true;
    return false;
}

irp_status irp_tflite_survey_variables(tfl_import *import) {
    if (!IRP_HAS_BUILTIN(TFL_VAR_HANDLE) || !names_variables(import)) return IRP_OK;
    irp_vector numbers = {0};
    irp_status status = IRP_OK;
    for (uint32_t s = 0; status == IRP_OK && s < import->subgraph_count; s++) {
        irp_fb_table subgraph = irp_fb_item(import->model, TFL_MODEL_SUBGRAPHS, s);
        numbers.len = 0;
        for (uint32_t i = 0; status == IRP_OK && i < irp_fb_count(subgraph, TFL_GRAPH_OPERATORS); i++)
            status =
                survey_operator(import, subgraph, irp_fb_item(subgraph, TFL_GRAPH_OPERATORS, i), &numbers);
    }
    irp_import_free(&import->base, &numbers);
    return status;
}

static const variable *variable_of(const tfl_import *import, uint32_t handle) {
    if (!IRP_HAS_BUILTIN(TFL_VAR_HANDLE) || handle >= import->base.tensor_count) return NULL;
    irp_fb_table writer =
        irp_fb_item(import->subgraph, TFL_GRAPH_OPERATORS, import->base.slots[handle].writer);
    if (!irp_fb_is_present(writer) || irp_tflite_code_of(import, writer) != TFL_VAR_HANDLE) return NULL;
    irp_span name = tfl_string(irp_fb_child(writer, TFL_OP_OPTIONS), HANDLE_NAME);
    enum { LONGEST_NAME = 4096 }; /* it is hashed at each use */
    const variable *v = name.len <= LONGEST_NAME
                            ? variable_at(import, irp_name_map_find(&import->variable_names, name))
                            : NULL;
    return v && !v->is_ambiguous ? v : NULL;
}

bool irp_tflite_variable_is_fixed(const tfl_import *import, uint32_t handle) {
    const variable *v = variable_of(import, handle);
    return v && v->is_assigned && !v->varies && !import->assigns_through_argument;
}

static uint64_t count_of(irp_span shape) {
    uint64_t count = 1;
    for (uint32_t i = 0; i < irp_index_count(shape); i++) count *= irp_index_at(shape, i);
    return count;
}

bool irp_tflite_variable_differs(const tfl_import *import, uint32_t handle, irp_fb_table value) {
    const variable *v = variable_of(import, handle);
    return v && v->is_used &&
           (v->type != tfl_byte(value, TFL_TENSOR_TYPE) || count_of(v->shape) != count_of(shape_of(value)));
}
