"""A graph's wiring (rules.md, G002 to G009).

The file's own lists of producers and consumers let a reader check it without memory. This one does the
obvious thing instead: it works those lists out from the nodes, and compares.
"""

from itertools import pairwise

from .findings import Findings
from .model import INPUT, NONE, RESULT, SCRATCH, VARIABLE, Graph, Model
from .names import check_name
from .nodes import check_node
from .operators import CUSTOM, OPERATORS

MAX_DEPTH = 32


def check_graph(model: Model, index: int, findings: Findings) -> None:
    graph = model.graphs[index]
    check_name(graph.name, findings)
    check_signature(graph, findings)
    check_writers(graph, findings)
    check_readers(graph, findings)
    for node in graph.nodes:
        check_node(model, index, node, findings)
    depths = [model.graphs[callee].depth for node in graph.nodes for callee in node.callees if callee < index]
    if all(node.op in OPERATORS for node in graph.nodes):
        findings.require(graph.depth == max(depths, default=-1) + 1, "G009")
        findings.require(graph.depth <= MAX_DEPTH, "C014")


def existing(graph: Graph, operands: list[int], findings: Findings) -> list[tuple[int, int]]:
    """The slots and indices of the operands that are there."""
    return [
        (slot, index)
        for slot, index in enumerate(operands)
        if index != NONE and findings.require(index < len(graph.tensors), "G002")
    ]


def check_signature(graph: Graph, findings: Findings) -> None:
    findings.require(NONE not in graph.inputs + graph.outputs, "G002")
    recorded = [(tensor.slot, index) for index, tensor in enumerate(graph.tensors) if tensor.role == INPUT]
    findings.require(sorted(recorded) == existing(graph, graph.inputs, findings), "G008")
    findings.require(graph.capture_count <= len(graph.inputs), "G008")
    for _, index in existing(graph, graph.outputs, findings):
        findings.require(graph.tensors[index].role != SCRATCH, "G003")


def check_writers(graph: Graph, findings: Findings) -> None:
    writers: list[list[tuple[int, int]]] = [[] for _ in graph.tensors]
    for place, node in enumerate(graph.nodes):
        outputs = existing(graph, node.outputs, findings)
        for slot, index in outputs:
            findings.require(graph.tensors[index].role in (RESULT, VARIABLE), "G005")
            writers[index].append((place, slot))
        variables = [index for _, index in outputs if graph.tensors[index].role == VARIABLE]
        findings.require(all(a < b for a, b in pairwise(variables)), "G004")
    for tensor, found in zip(graph.tensors, writers, strict=True):
        if tensor.role == RESULT:
            recorded = findings.require(tensor.source != NONE, "G003")
            findings.require(found == ([(tensor.source, tensor.slot)] if recorded else []), "G004")


def check_readers(graph: Graph, findings: Findings) -> None:
    readers: list[list[tuple[int, ...]]] = [[] for _ in graph.tensors]
    for place, node in enumerate(graph.nodes):
        for slot, index in existing(graph, node.inputs, findings):
            tensor = graph.tensors[index]
            if tensor.role == RESULT and tensor.source != NONE:
                findings.require(tensor.source < place, "G006")
            findings.require(tensor.role != SCRATCH or node.op == CUSTOM, "G003")
            readers[index].append((place, slot))
    findings.require(readers == [tensor.consumers for tensor in graph.tensors], "G007")
