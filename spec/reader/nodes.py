"""A node against its operator's row: attributes, calls and arity (O001 to O006, G009)."""

from itertools import pairwise

from .findings import Findings
from .model import INT, KINDS, NONE, RESULT, TENSOR, Attribute, Graph, Model, Node
from .names import check_name
from .operators import CUSTOM, MAX_OPERANDS, OPERATORS, Operator

CUSTOM_NAME = 2  # the place of Custom's attribute `name`


def check_node(model: Model, graph_index: int, node: Node, findings: Findings) -> None:
    check_name(node.name, findings)
    sound = findings.require(len(node.inputs) <= MAX_OPERANDS, "C014")
    if not (findings.require(node.op != 0, "O002") and findings.require(node.op in OPERATORS, "O001")):
        return
    graph, operator = model.graphs[graph_index], OPERATORS[node.op]
    for attribute in node.attributes:
        sound &= check_attribute(graph, attribute, findings)
    check_attribute_names(node, operator, findings)
    if not findings.require(all(callee < graph_index for callee in node.callees), "G009"):
        return
    used = [graph.tensors[index] for index in node.inputs + node.outputs if index < len(graph.tensors)]
    known = all(tensor.known_element for tensor in used) and all(
        model.graphs[callee].known_elements for callee in node.callees
    )
    if known and check_attributes_fit(node, operator, findings) and sound:
        captures = sum(model.graphs[callee].capture_count for callee in node.callees)
        check_operands(node, operator, captures, findings)


def check_attribute(graph: Graph, attribute: Attribute, findings: Findings) -> bool:
    check_name(attribute.name, findings)
    for index in attribute.numbers(TENSOR):
        if findings.require(index < len(graph.tensors), "G002"):
            findings.require(graph.tensors[index].role != RESULT, "O005")
    defined = findings.require(attribute.kind in KINDS, "T002")
    return defined and findings.require(attribute.items is not None, "O005")


def check_attribute_names(node: Node, operator: Operator, findings: Findings) -> None:
    names = [attribute.name for attribute in node.attributes]
    placed = len(operator.attributes) if node.op == CUSTOM else len(names)
    findings.require(not any(names[:placed]), "C010")
    findings.require(all(a < b for a, b in pairwise([b"", *names[placed:]])), "G011")


def check_attributes_fit(node: Node, operator: Operator, findings: Findings) -> bool:
    count = len(operator.attributes)
    placed, own = node.attributes[:count], node.attributes[count:]
    kinds_fit = [attribute.kind for attribute in placed] == [row.kind for row in operator.attributes]
    if not findings.require(kinds_fit and (node.op == CUSTOM or not own), "O005"):
        return False
    for attribute, row in zip(placed, operator.attributes, strict=True):
        findings.require(all(value in row.values for value in attribute.numbers(INT)), "O006")
    if node.op == CUSTOM:
        findings.require(placed[CUSTOM_NAME].items != [b""], "O002")
    return True


def check_operands(node: Node, operator: Operator, captures: int, findings: Findings) -> None:
    count = len(node.inputs) - captures
    if not findings.require(count >= 0, "G010"):
        return
    findings.require(NONE not in node.inputs[count:], "O004")
    if node.op == CUSTOM:
        return
    if findings.require(count in operator.inputs and len(node.outputs) in operator.outputs, "O003"):
        for slot, index in enumerate(node.inputs[:count]):
            findings.require(index != NONE or operator.optional_input(slot), "O004")
        findings.require(NONE not in node.outputs[: operator.outputs.start], "O004")
