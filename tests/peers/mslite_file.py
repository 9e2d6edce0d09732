"""Reading a MindSpore Lite file without irpack: fields by number, and where each is stored."""

import struct

import numpy as np


class Table:
    def __init__(self, data: bytes, at: int) -> None:
        self.data, self.at = data, at

    def number(self, kind: str, at: int) -> int:
        return int(struct.unpack_from("<" + kind, self.data, at)[0])

    def place(self, field: int) -> int:
        """0 if the field is absent."""
        vtable = self.at - self.number("i", self.at)
        slot = 4 + 2 * field
        offset = self.number("H", vtable + slot) if slot < self.number("H", vtable) else 0
        return self.at + offset if offset else 0

    def target(self, field: int) -> int:
        at = self.place(field)
        return at + self.number("I", at) if at else 0

    def scalar(self, field: int, kind: str = "b") -> int:
        return self.number(kind, self.place(field)) if self.place(field) else 0

    def vector(self, field: int, kind: str = "<i4") -> np.ndarray:
        at = self.target(field)
        return np.frombuffer(self.data, kind, self.number("I", at) if at else 0, at + 4)

    def child(self, field: int) -> "Table":
        return Table(self.data, self.target(field))

    def children(self, field: int) -> list["Table"]:
        first = self.target(field) + 4
        return [Table(self.data, first + 4 * i + int(o)) for i, o in enumerate(self.vector(field))]


MODEL_INPUTS, MODEL_OUTPUTS, MODEL_NODES, MODEL_TENSORS, MODEL_SUBGRAPHS = 3, 4, 6, 7, 8
NODE_PRIMITIVE, NODE_INPUTS, NODE_OUTPUTS = 2, 3, 4
TENSOR_TYPE, TENSOR_DIMS, TENSOR_FORMAT, TENSOR_DATA = 1, 2, 3, 6


def root(data: bytes) -> Table:
    return Table(data, struct.unpack_from("<I", data)[0])
