/* The table of builtin operators, and enforcing a row before its translator runs. */
#include "convert/tflite/stateful.h"
#include "convert/tflite/translate.h"

enum { IF_OPTIONS = 92, WHILE_OPTIONS = 93, CALL_ONCE_OPTIONS = 103 };

/* By BuiltinOperator. Columns: translator; least and most inputs; least and most outputs; options; flags. */
/* clang-format off */
static const irp_builtin builtins[] = {
    [32] = {NULL}, /* CUSTOM */

    /* Control flow and state. */
    [27] = {irp_tfl_svdf, 5, 5, 1, 1, 6, IRP_TFL_NEEDS_OPTIONS, .optional = 1 << 3}, /* SVDF */
    /* UNIDIRECTIONAL_SEQUENCE_LSTM. Its rule knows which parts may be absent, but for the input and the states. */
    [44] = {irp_tfl_sequence_lstm, 20, 24, 1, 1, 71, .optional = ~(1U | 3U << 18)},
    [118] = {irp_tfl_if, 1, IRP_TFL_MANY, 0, IRP_TFL_MANY, IF_OPTIONS, IRP_TFL_NEEDS_OPTIONS, IRP_OP_IF},
    [119] = {irp_tfl_while, 0, IRP_TFL_MANY, 0, IRP_TFL_MANY, WHILE_OPTIONS, IRP_TFL_NEEDS_OPTIONS, IRP_OP_WHILE},
    [129] = {irp_tfl_call_once, 0, 0, 0, 0, CALL_ONCE_OPTIONS, IRP_TFL_NEEDS_OPTIONS, IRP_OP_CALL_ONCE},
    [142] = {irp_tfl_var_handle, 0, 0, 1, 1, 111}, /* VAR_HANDLE */
    [143] = {irp_tfl_use_variable, 1, 1, 1, 1, .op = IRP_OP_READ_RESOURCE}, /* READ_VARIABLE */
    [144] = {irp_tfl_use_variable, 2, 2, 0, 0, .op = IRP_OP_WRITE_RESOURCE}, /* ASSIGN_VARIABLE */
};
/* clang-format on */

static const irp_builtin *find_builtin(int32_t code) {
    return code >= 0 && (size_t)code < IRP_COUNT(builtins) && builtins[code].translate ? &builtins[code]
                                                                                       : NULL;
}

unsigned irp_tflite_callees(unsigned options_type, irp_fb_table options,
                            int32_t out[IRP_TFLITE_MAX_CALLEES]) {
    unsigned count = options_type == IF_OPTIONS || options_type == WHILE_OPTIONS ? 2
                     : options_type == CALL_ONCE_OPTIONS                         ? 1
                                                                                 : 0;
    for (unsigned i = 0; i < count; i++) out[i] = (int32_t)irp_fb_int(options, i, 4, 0);
    return count;
}

irp_layout irp_tflite_wanted_layout(int32_t code, bool is_output, uint32_t slot) {
    const irp_builtin *row = find_builtin(code);
    if (!row || slot >= (is_output ? 1 : IRP_TFL_TAGGED_INPUTS)) return IRP_PLAIN;
    return (irp_layout)(is_output ? row->output_layout : row->layouts[slot]);
}

irp_status irp_tfl_activation(irp_translation *t, unsigned field, irp_fused *activation) {
    static const irp_fused meanings[] = {IRP_FUSED_NONE, IRP_FUSED_RELU, IRP_FUSED_SIGNED_UNIT,
                                         IRP_FUSED_RELU6, IRP_FUSED_TANH};
    enum { SIGN_BIT = IRP_COUNT(meanings) };
    unsigned code = irp_tfl_byte(t, field);
    *activation = code < SIGN_BIT ? meanings[code] : IRP_FUSED_NONE;
    IRP_REQUIRE(t->c.ck, code <= SIGN_BIT, ENUM, "fused_activation_function %u is not defined", code);
    return code == SIGN_BIT ? irp_tfl_decline(t) : IRP_OK;
}

static irp_status check_operands(const irp_translation *t) {
    const irp_tflite_node *node = t->node;
    const irp_builtin *row = t->row;
    IRP_TRY(irp_check_count(node->ck, "inputs", node->inputs.count, row->min_inputs, row->max_inputs));
    IRP_TRY(irp_check_count(node->ck, "outputs", node->result_count, row->min_outputs, row->max_outputs));
    for (uint32_t i = 0; i < node->inputs.count; i++)
        IRP_REQUIRE(node->ck, node->inputs.at[i] != IRP_NONE || (i < 32 && row->optional >> i & 1),
                    OPERAND_ABSENT, "input %" PRIu32 " is absent", i);
    for (uint32_t r = 0; r < node->result_count; r++)
        IRP_REQUIRE(node->ck, node->results[r].present, OPERAND_ABSENT, "output %" PRIu32 " is absent", r);
    return IRP_OK;
}

static irp_status check_options(const irp_translation *t) {
    const irp_tflite_node *node = t->node;
    if (!t->row->options) return IRP_OK;
    IRP_REQUIRE(node->ck, !node->options_type || node->options_type == t->row->options, ATTRIBUTE,
                "its options are of kind %u, which belongs to another operator; expected kind %u",
                node->options_type, t->row->options);
    IRP_REQUIRE(node->ck, node->options.file.len || !(t->row->flags & IRP_TFL_NEEDS_OPTIONS), ATTRIBUTE,
                "it has no options");
    return IRP_OK;
}

static irp_status translate(irp_translation *t) {
    IRP_TRY(check_operands(t));
    IRP_TRY(check_options(t));
    return t->row->translate(t);
}

bool irp_tflite_translate(irp_tflite_node *node) {
    irp_translation t = {
        {node->draft, node->ck, node->origin}, node, find_builtin(node->code), node->results};
    if (!t.row) return false;
    if (!node->options_type) node->options = (irp_fb_table){0};
    for (uint32_t r = 0; r < node->result_count; r++) node->results[r].tensor = IRP_NONE;
    irp_status status = translate(&t);
    if (t.declined && status == IRP_OK) return false;
    irp_compose_end(&t.c, status, node->results, node->result_count);
    return true;
}
