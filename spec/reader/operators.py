"""The operators' rows, read from the table in operators.md itself."""

import re
from dataclasses import dataclass
from pathlib import Path

from .model import KINDS

CUSTOM = 1
MAX_OPERANDS = 65535


@dataclass
class AttributeRow:
    name: str
    kind: int
    values: range


@dataclass
class Operator:
    name: str
    marks: list[str]  # for each input: "", "?", "+" or "*"
    outputs: range
    attributes: list[AttributeRow]

    @property
    def inputs(self) -> range:
        least = max((place for place, mark in enumerate(self.marks, 1) if mark in ("", "+")), default=0)
        variadic = "+" in self.marks or "*" in self.marks
        return range(least, (MAX_OPERANDS if variadic else len(self.marks)) + 1)

    def optional_input(self, slot: int) -> bool:
        return slot < len(self.marks) and self.marks[slot] == "?"


def parse_range(text: str) -> range:
    """From "3", "1..2" or "1.."."""
    low, dots, high = text.partition("..")
    return range(int(low), (int(high or 2**63) if dots else int(low)) + 1)


def parse_attribute(text: str) -> AttributeRow:
    name, kind, *_ = re.findall(r"\w+", text)
    values = range(-(2**63), 2**63)
    if words := re.search(r"\{.*\}", text):
        values = range(words[0].count(",") + 1)
    elif bounds := re.search(r"-?\d+\.\.\d*", text):
        values = parse_range(bounds[0])
    return AttributeRow(name, next(code for code in KINDS if KINDS[code] == kind), values)


def parse_table(page: str) -> dict[int, Operator]:
    rows = re.findall(r"^\| (\d+) \| (\w+)[^|]*\|([^|]*)\|([^|]*)\|([^|]*)\|$", page, re.MULTILINE)
    return {
        int(code): Operator(
            name,
            re.findall(r"`\w+([?+*]?)`", inputs),
            parse_range(outputs.strip()),
            [parse_attribute(text) for text in attributes.split(";") if text.strip()],
        )
        for code, name, inputs, outputs, attributes in rows
    }


OPERATORS = parse_table((Path(__file__).parent.parent / "operators.md").read_text(encoding="utf-8"))
