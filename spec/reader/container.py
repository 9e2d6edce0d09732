"""The header, the sections and the buffers (format.md, "The file" and "Buffers")."""

import struct
from dataclasses import dataclass
from enum import IntEnum

from xxhash import xxh3_64_intdigest as checksum

from .findings import Findings
from .model import MAX_INLINE

MAGIC = b"\x89IRP\r\n\x1a\n"
HEADER = struct.Struct("<8sHHIQQQ16sQ")
SECTION = struct.Struct("<IIQQ")
REQUIRED = 1
MAX_UNKNOWN_SECTIONS = 996
MAX_RECORDS = 0xFFFFFFFE
PIECE = 262144


class Table(IntEnum):
    """A table's kind, with the layout of its records."""

    record: struct.Struct

    def __new__(cls, kind: int, fields: str = "B") -> "Table":
        table = int.__new__(cls, kind)
        table._value_ = kind
        table.record = struct.Struct("<" + fields)
        return table

    NODES = 1, "HHIII"
    NODE_NAMES = 2
    OPERANDS = 3, "I"
    ATTRIBUTES = 4, "III"
    ATTRIBUTE_NAMES = 5
    ATTRIBUTE_VALUES = 6
    TENSORS = 7, "BBBBIIIIIII"
    TENSOR_NAMES = 8
    DIMS = 9, "q"
    CONSUMERS = 10, "II"
    QUANTS = 11, "BBHIIII"
    QUANT_PARAMS = 12, "Ii"
    GRAPH_INPUTS = 13, "I"
    GRAPH_OUTPUTS = 14, "I"
    GRAPH_NAMES = 15
    GRAPHS = 16, "I" * 17
    ENTRIES = 17, "IIII"
    ENTRY_NAMES = 18
    PORTS = 19, "II"
    PORT_NAMES = 20
    SYMBOLS = 21, "II"
    SYMBOL_NAMES = 22
    METADATA = 23, "III"
    METADATA_KEYS = 24
    METADATA_VALUES = 25
    BUFFERS = 26, "QQQ"
    PIECES = 27, "Q"
    DATA = 28


@dataclass
class Container:
    minor: int
    tables: dict[Table, bytes]
    unknown_sections: dict[int, bytes]
    weights: bytes


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def read_container(file: bytes, findings: Findings) -> Container:
    findings.require_or_stop(MAGIC.startswith(file[:8]), "C001")
    findings.require_or_stop(len(file) >= HEADER.size, "F003")
    _, major, minor, count, file_size, head_size, tables_sum, reserved, header_sum = HEADER.unpack_from(file)
    findings.require_or_stop(checksum(file[:56]) == header_sum, "C002")
    findings.require_or_stop(major == 1, "C003")
    findings.require(not any(reserved), "C010")
    findings.require(len(file) >= file_size, "F003")
    findings.require(len(file) <= file_size, "C004")
    findings.require(head_size % 64 == 0 and 64 <= head_size <= file_size, "C004")
    findings.stop_if_any()
    findings.require_or_stop(checksum(file[64:head_size]) == tables_sum, "C005")

    sections = read_sections(file[:head_size], count, findings)
    tables = {table: sections.pop(table, b"") for table in Table}
    return Container(minor, tables, sections, file[head_size:])


def read_sections(head: bytes, count: int, findings: Findings) -> dict[int, bytes]:
    end = HEADER.size + SECTION.size * count
    findings.require_or_stop(end <= len(head), "C006")
    sections = {}
    previous = 0
    for kind, flags, offset, length in SECTION.iter_unpack(head[HEADER.size : end]):
        findings.require(offset + length <= len(head), "C006")
        findings.require(kind > previous and offset == round_up(end, 8), "C007")
        findings.require(not any(head[end : round_up(end, 8)]), "C010")
        findings.require(length > 0, "C008")
        if 1 <= kind <= len(Table):
            findings.require(flags == REQUIRED, "C010")
            records, rest = divmod(length, Table(kind).record.size)
            findings.require(rest == 0, "C008")
            findings.require(records <= MAX_RECORDS, "C014")
        else:
            findings.require(flags == 0, "C009" if flags & REQUIRED else "C010")
        findings.stop_if_any()
        previous, end = kind, offset + length
        sections[kind] = head[offset:end]
    findings.require(len(head) - end < 64, "C007")
    findings.require(not any(head[end:]), "C010")
    findings.require(sum(kind > len(Table) for kind in sections) <= MAX_UNKNOWN_SECTIONS, "C014")
    findings.stop_if_any()
    return sections


def read_buffers(container: Container, findings: Findings) -> list[bytes]:
    data, weights = container.tables[Table.DATA], container.weights
    sums = [record[0] for record in Table.PIECES.record.iter_unpack(container.tables[Table.PIECES])]
    buffers = []
    data_end = weights_end = piece_count = 0
    for size, offset, first_piece in Table.BUFFERS.record.iter_unpack(container.tables[Table.BUFFERS]):
        inline = size <= MAX_INLINE
        region, expected, multiple = (data, data_end, 8) if inline else (weights, weights_end, 64)
        end = offset + round_up(size, multiple)
        placed = offset == expected and end <= len(region) and first_piece == piece_count
        findings.require_or_stop(placed, "C012")
        findings.require(not any(region[offset + size : end]), "C010")
        buffers.append(region[offset : offset + size])
        if inline:
            data_end = end
            continue
        found = [checksum(region[start : min(start + PIECE, end)]) for start in range(offset, end, PIECE)]
        weights_end, piece_count = end, piece_count + len(found)
        findings.require_or_stop(piece_count <= len(sums), "C012")
        findings.require(found == sums[first_piece:piece_count], "C013")
    filled = (data_end, weights_end, piece_count) == (len(data), len(weights), len(sums))
    findings.require_or_stop(filled, "C012")
    return buffers
