"""From tables to records: dividing each table at its parent's ends (format.md, "Ends")."""

from .container import Container, Table, read_buffers
from .findings import Findings
from .model import (
    FLOAT,
    GRAPH,
    INT,
    KINDS,
    LIST,
    STRING,
    TENSOR,
    Attribute,
    Entry,
    Graph,
    Metadata,
    Model,
    Named,
    Node,
    Quantization,
    Tensor,
)

ITEM_BYTES = {INT: 8, FLOAT: 4, TENSOR: 4, GRAPH: 4}
TABLES_OF_A_GRAPH = list(Table)[:15]


class Cursor:
    """Hands out consecutive ranges of some tables, as a parent's ends ask for them."""

    def __init__(self, tables: dict[Table, bytes], findings: Findings) -> None:
        self.tables = tables
        self.findings = findings
        self.starts = dict.fromkeys(tables, 0)

    def take(self, table: Table, end: int | None = None) -> bytes:
        """The bytes from where the last range stopped up to record `end`, or to the table's end."""
        start = self.starts[table]
        stop = len(self.tables[table]) if end is None else end * table.record.size
        self.findings.require_or_stop(start <= stop <= len(self.tables[table]), "C011")
        self.starts[table] = stop
        return self.tables[table][start:stop]

    def records(self, table: Table, end: int | None = None) -> list[tuple[int, ...]]:
        return list(table.record.iter_unpack(self.take(table, end)))

    def numbers(self, table: Table, end: int | None = None) -> list[int]:
        return [number for (number,) in self.records(table, end)]

    def finish(self) -> None:
        for table, content in self.tables.items():
            self.findings.require_or_stop(self.starts[table] == len(content), "C011")


def decode(container: Container, findings: Findings) -> Model:
    buffers = read_buffers(container, findings)
    at = Cursor({table: part for table, part in container.tables.items() if table < Table.BUFFERS}, findings)
    graphs = [decode_graph(at, record) for record in at.records(Table.GRAPHS)]
    entries = [decode_entry(at, record) for record in at.records(Table.ENTRIES)]
    symbols = [Named(at.take(Table.SYMBOL_NAMES, end), by_name) for end, by_name in at.records(Table.SYMBOLS)]
    metadata = [
        Metadata(at.take(Table.METADATA_KEYS, key_end), by_name, at.take(Table.METADATA_VALUES, value_end))
        for key_end, by_name, value_end in at.records(Table.METADATA)
    ]
    at.finish()
    return Model(container.minor, graphs, entries, symbols, metadata, buffers, container.unknown_sections)


def decode_entry(at: Cursor, record: tuple[int, ...]) -> Entry:
    name_end, by_name, graph, ports_end = record
    ports = [Named(at.take(Table.PORT_NAMES, end), rank) for end, rank in at.records(Table.PORTS, ports_end)]
    return Entry(at.take(Table.ENTRY_NAMES, name_end), by_name, graph, ports)


def decode_graph(file: Cursor, record: tuple[int, ...]) -> Graph:
    *ends, capture_count, depth = record
    parts = {table: file.take(table, end) for table, end in zip(TABLES_OF_A_GRAPH, ends, strict=True)}
    at = Cursor(parts, file.findings)
    graph = Graph(
        nodes=[decode_node(at, node) for node in at.records(Table.NODES)],
        tensors=[decode_tensor(at, tensor) for tensor in at.records(Table.TENSORS)],
        inputs=at.numbers(Table.GRAPH_INPUTS),
        outputs=at.numbers(Table.GRAPH_OUTPUTS),
        name=at.take(Table.GRAPH_NAMES),
        capture_count=capture_count,
        depth=depth,
    )
    at.finish()
    return graph


def decode_node(at: Cursor, record: tuple[int, ...]) -> Node:
    op, output_count, operands_end, attributes_end, name_end = record
    operands = at.numbers(Table.OPERANDS, operands_end)
    input_count = len(operands) - output_count
    at.findings.require_or_stop(input_count >= 0, "C011")
    attributes = [
        Attribute(
            kind,
            at.take(Table.ATTRIBUTE_NAMES, own_name_end),
            split_items(kind, at.take(Table.ATTRIBUTE_VALUES, value_end)),
        )
        for kind, own_name_end, value_end in at.records(Table.ATTRIBUTES, attributes_end)
    ]
    name = at.take(Table.NODE_NAMES, name_end)
    return Node(op, operands[:input_count], operands[input_count:], attributes, name)


def split_items(kind: int, value: bytes) -> list[bytes] | None:
    if kind not in KINDS:
        return None
    if kind == STRING:
        return [value]
    items = []
    end = 0
    while end < len(value):
        if kind == STRING + LIST:
            start, size = end + 4, int.from_bytes(value[end : end + 4], "little")
        else:
            start, size = end, ITEM_BYTES[kind % LIST]
        end = start + size
        items.append(value[start:end])
    return items if end == len(value) and (kind > LIST or len(items) == 1) else None


def decode_tensor(at: Cursor, record: tuple[int, ...]) -> Tensor:
    element, layout, role, unranked, containers, source, slot, *ends = record
    dims_end, consumers_end, quant_end, name_end = ends
    quants = at.records(Table.QUANTS, quant_end)
    at.findings.require_or_stop(len(quants) <= 1, "C011")
    return Tensor(
        element,
        layout,
        role,
        unranked,
        containers.to_bytes(4, "little").rstrip(b"\0"),
        source,
        slot,
        at.numbers(Table.DIMS, dims_end),
        at.records(Table.CONSUMERS, consumers_end),
        decode_quantization(at, quants[0]) if quants else None,
        at.take(Table.TENSOR_NAMES, name_end),
    )


def decode_quantization(at: Cursor, record: tuple[int, ...]) -> Quantization:
    scheme, axis, reserved, block_size, scales, zero_points, params_end = record
    pairs = at.records(Table.QUANT_PARAMS, params_end)
    return Quantization(scheme, axis, reserved, block_size, scales, zero_points, pairs)
