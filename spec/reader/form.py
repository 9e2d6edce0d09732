"""An accepted model in the JSON form (docs/json.md), with indices for references and bits for floats."""

from .model import (
    CONTAINERS,
    ELEMENTS,
    FLOAT,
    KINDS,
    LAYOUTS,
    LIST,
    MAP,
    NONE,
    PER_BLOCK,
    PER_TENSOR,
    ROLES,
    SCHEMES,
    STRING,
    Attribute,
    Entry,
    Graph,
    Model,
    Node,
    Quantization,
    Tensor,
)
from .operators import OPERATORS

Object = dict[str, object]


def json_form(model: Model) -> Object:
    written: set[int] = set()
    return {
        "irpack": 1,
        "minor": model.minor,
        "symbols": [text(symbol.name) for symbol in model.symbols],
        "graphs": [graph_form(model, graph, written) for graph in model.graphs],
        "entries": [entry_form(model, entry) for entry in model.entries],
        "metadata": [{"key": text(pair.name), "value": text(pair.value)} for pair in model.metadata],
        "sections": [{"kind": kind, "hex": data.hex()} for kind, data in model.unknown_sections.items()],
    }


def text(name: bytes) -> object:
    try:
        return name.decode()
    except UnicodeDecodeError:
        return {"hex": name.hex()}


def entry_form(model: Model, entry: Entry) -> Object:
    ports = [text(port.name) for port in entry.ports]
    count = len(model.graphs[entry.graph].inputs)
    return {"name": text(entry.name), "graph": entry.graph, "inputs": ports[:count], "outputs": ports[count:]}


def graph_form(model: Model, graph: Graph, written: set[int]) -> Object:
    count = len(graph.inputs) - graph.capture_count
    return {
        "name": text(graph.name),
        "inputs": graph.inputs[:count],
        "captures": graph.inputs[count:],
        "outputs": graph.outputs,
        "tensors": [tensor_form(model, tensor, written) for tensor in graph.tensors],
        "nodes": [node_form(node) for node in graph.nodes],
    }


def tensor_form(model: Model, tensor: Tensor, written: set[int]) -> Object:
    """`written` holds the buffers that earlier tensors have given the bytes of."""
    form: Object = {
        "name": text(tensor.name),
        "type": ELEMENTS[tensor.element][0],
        "layout": LAYOUTS[tensor.layout],
        "role": ROLES[tensor.role],
        "containers": [
            CONTAINERS.get(code) or {"map": ELEMENTS[code - MAP][0]} for code in tensor.containers
        ],
    }
    if not tensor.unranked:
        form["shape"] = [dim if dim >= -1 else text(model.symbols[-2 - dim].name) for dim in tensor.dims]
    if tensor.quantization:
        form["quantization"] = quantization_form(tensor.quantization)
    if tensor.buffer is not None:
        form["buffer"] = str(tensor.buffer)
        if tensor.buffer not in written:
            form["hex"] = model.buffers[tensor.buffer].hex()
            written.add(tensor.buffer)
    return form


def quantization_form(quant: Quantization) -> Object:
    form: Object = {"scheme": SCHEMES[quant.scheme]}
    if quant.scheme != PER_TENSOR:
        form["axis"] = quant.axis
    if quant.scheme != PER_BLOCK:
        form["scales"] = [f"{scale:#010x}" for scale, _ in quant.pairs]
        form["zero_points"] = [zero_point for _, zero_point in quant.pairs]
        return form
    form |= {"block_size": quant.block_size, "scales": quant.scales}
    if quant.zero_points != NONE:
        form["zero_points"] = quant.zero_points
    return form


def node_form(node: Node) -> Object:
    operator = OPERATORS[node.op]
    placed = zip(operator.attributes, node.attributes, strict=False)
    form: Object = {
        "name": text(node.name),
        "op": operator.name,
        "inputs": [None if index == NONE else index for index in node.inputs],
        "outputs": [None if index == NONE else index for index in node.outputs],
        "attributes": {row.name: value_form(attribute) for row, attribute in placed},
    }
    if own := node.attributes[len(operator.attributes) :]:
        form["own"] = [{"name": text(a.name), "kind": KINDS[a.kind], "value": value_form(a)} for a in own]
    return form


def value_form(attribute: Attribute) -> object:
    item = attribute.kind % LIST
    if item == STRING:
        values = [text(string) for string in attribute.items or []]
    else:
        values = [f"{number:#010x}" if item == FLOAT else number for number in attribute.numbers(item)]
    return values if attribute.kind > LIST else values[0]
