"""Entries, symbols and metadata (G001, G011), and the length of names."""

from collections.abc import Sequence
from itertools import pairwise

from .findings import Findings
from .model import Entry, Model, Named

MAX_NAME = 65535


def check_name(name: bytes, findings: Findings) -> None:
    findings.require(len(name) <= MAX_NAME, "C014")


def check_names(model: Model, findings: Findings) -> None:
    for group in (model.entries, model.symbols, model.metadata):
        check_group(group, findings, unique=True)
    findings.require(model.entries, "G001")
    for entry in model.entries:
        check_entry(model, entry, findings)


def check_entry(model: Model, entry: Entry, findings: Findings) -> None:
    if not findings.require(entry.graph < len(model.graphs), "G001"):
        return
    graph = model.graphs[entry.graph]
    findings.require(graph.capture_count == 0, "G001")
    if findings.require(len(entry.ports) == len(graph.inputs) + len(graph.outputs), "G001"):
        check_group(entry.ports[: len(graph.inputs)], findings, unique=True)
        check_group(entry.ports[len(graph.inputs) :], findings, unique=False)


def check_group(group: Sequence[Named], findings: Findings, unique: bool) -> None:
    order = sorted((record.name, index) for index, record in enumerate(group))
    findings.require([record.by_name for record in group] == [index for _, index in order], "G011")
    findings.require(not unique or all(a != b for (a, _), (b, _) in pairwise(order)), "G011")
    for record in group:
        check_name(record.name, findings)
