/* How ONNX's operators map to ours. */
#ifndef IRP_CONVERT_ONNX_OPERATORS_H
#define IRP_CONVERT_ONNX_OPERATORS_H

#include "convert/onnx/importer.h"

enum { ONNX_MANY = IRP_MAX_OPERANDS };

/* One meaning of an operator of the default domain. It holds from opset `since` up to the name's next row.
 *
 * An attribute that the node gives goes to our attribute of the same name, a string to the index of its
 * choice. Ours that it does not give take a preset, or else their defaults. One that is neither ours nor
 * moved has no effect, unless the adapter reads it. */
typedef struct onnx_operator {
    const char *name;
    uint8_t since;
    irp_op op; /* 0: this meaning has no rule, so the node is Custom */
    uint16_t least_inputs, most_inputs, most_outputs;
    const char *attributes; /* all that this version allows, separated by spaces */
    struct {
        const char *name;
        int64_t value;
    } presets[2]; /* where this version's default, or its only behaviour, is not our default */
    struct {
        const char *name;
        uint8_t input;
    } moves[3]; /* attributes that become constant operands */
    /* Runs last before the node is emitted. It may change its operator, its inputs and its results, point it
     * at other attributes, and emit nodes before it. */
    irp_status (*adapt)(onnx_node *node, irp_emission *emission);
    /* Whether the node has the row's meaning; if not, it is Custom. NULL: every node has. */
    bool (*covers)(const onnx_node *node);
} onnx_operator;

/* Sorted by name, bytewise, and then by opset. NULL past the end. */
const onnx_operator *irp_onnx_operator_at(size_t index);
/* NULL if the operator has no rule in this opset. */
const onnx_operator *irp_onnx_find_operator(irp_span name, uint32_t opset);
/* Refuses an operator of the table in an opset that does not define it. Other names may be a vendor's. */
irp_status irp_onnx_check_defined(irp_checker *ck, irp_span name, uint32_t opset);

/* Whether this version has the attribute. */
bool irp_onnx_has_attribute(const onnx_operator *row, irp_span name);

/* The opset from which an operand or a result may have this element type; past the newest if it never may. */
uint32_t irp_onnx_type_since(irp_op op, unsigned element);
/* type_history.c: refuse element types that came to the operator after this opset. The inputs are checked as
 * the file lists them, and the results once the node has been emitted. */
irp_status irp_onnx_check_input_types(const onnx_node *node, const onnx_operator *row, uint32_t opset);
irp_status irp_onnx_check_result_types(const onnx_node *node, const onnx_operator *row, uint32_t opset);

#endif
