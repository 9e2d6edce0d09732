"""Findings, the report on a valid file, and the exceptions for any other."""

from __future__ import annotations

import json
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeVar

from irpack import _native

T = TypeVar("T")

NONE = 2**32 - 1  # IRP_NONE
NO_OFFSET = 2**64 - 1
OK, INVALID, UNSUPPORTED = 0, 1, 2  # irp_status
USAGE_RULES = ("F009", "R001", "R002")
FINDINGS_SHOWN = 10


def decode(name: bytes) -> str:
    return name.decode("utf-8", "surrogateescape")


def encode(name: str) -> bytes:
    return str.encode(name, "utf-8", "surrogateescape")


def escape(name: str) -> str:
    return _native.escape(encode(name))


@dataclass(frozen=True, slots=True)
class Place:
    """Where a finding is, in the terms of the file that was read. What does not apply is None."""

    offset: int | None = None
    graph: int | None = None
    graph_name: str | None = None
    node: int | None = None
    node_name: str | None = None
    operator: str | None = None
    tensor: int | None = None
    tensor_name: str | None = None

    def __str__(self) -> str:
        def part(kind: str, index: int | None, name: str | None) -> str:
            text = ("" if index is None else f" {index}") + (f" '{escape(name)}'" if name else "")
            return text and kind + text

        parts = (
            "" if self.offset is None else f"offset {self.offset:#x}",
            part("graph", self.graph, self.graph_name),
            part("node", self.node, self.node_name),
        )
        start = ", ".join(filter(None, parts))
        if self.operator:
            start = f"{start} ({escape(self.operator)})".lstrip()
        return ", ".join(filter(None, (start, part("tensor", self.tensor, self.tensor_name))))


@dataclass(frozen=True, slots=True)
class Finding:
    """A broken rule. `message`, str() and repr() are safe to print; the names in `place` are not escaped."""

    rule: str
    severity: Literal["error", "warning"]
    message: str
    place: Place = Place()

    def __str__(self) -> str:
        return ": ".join(filter(None, (str(self.place), f"{self.severity} {self.rule}", self.message)))


@dataclass(frozen=True, slots=True)
class NodeCounts:
    """The nodes of all graphs, by how far they could be checked."""

    proved: int
    deferred: int
    unchecked: int


@dataclass(frozen=True, slots=True)
class ForAllSizes:
    """How many of the deferred nodes hold at every size that meets the conditions, whose text is escaped.

    `undecided` counts the nodes that may still fail at such a size.
    """

    proved: int
    conditions: tuple[str, ...]
    undecided: int = 0


@dataclass(frozen=True, slots=True)
class Report:
    """What is known of a valid file. Its findings are all warnings, and its unchecked nodes all trusted."""

    verdict: ClassVar[str] = "valid"
    path: str
    findings: tuple[Finding, ...]
    format: str
    node_counts: NodeCounts
    weights_verified: bool
    unchecked_operators: tuple[str, ...]
    trusted_nodes: int
    for_all_sizes: ForAllSizes


class Error(Exception):
    """The base of irpack's exceptions. `findings` say what is wrong with, or about, the file at `path`."""

    verdict: ClassVar[str]

    def __init__(self, path: str, findings: tuple[Finding, ...]) -> None:
        super().__init__(path, findings)
        self.path = path
        self.findings = findings

    def __str__(self) -> str:
        errors_first = sorted(self.findings, key=lambda finding: finding.severity != "error")
        lines = [str(finding) for finding in errors_first[:FINDINGS_SHOWN]] or [self.verdict]
        if len(errors_first) > FINDINGS_SHOWN:
            lines.append(f"and {len(errors_first) - FINDINGS_SHOWN} more")
        return "\n".join(f"{escape(self.path)}: {line}" for line in lines)


class InvalidModelError(Error):
    """A rule or the caller's policy is broken, or the file is no model. The commands exit with 1."""

    verdict = "invalid"


class CouldNotCheckError(Error):
    """A file cannot be read or written, is not supported, or passes a limit. The commands exit with 2."""

    verdict = "could not check"


class UsageError(CouldNotCheckError, ValueError):
    """The arguments do not fit the model: a binding or an input, say."""


def failure(status: int, path: str, findings: tuple[Finding, ...]) -> Error:
    if status == INVALID:
        return InvalidModelError(path, findings)
    is_usage = any(finding.rule in USAGE_RULES for finding in findings)
    return (UsageError if is_usage else CouldNotCheckError)(path, findings)


def one_error(rule: str, message: str, tensor_name: str | None = None) -> tuple[Finding, ...]:
    return (Finding(rule, "error", message, Place(tensor_name=tensor_name)),)


def from_native(records: Iterable[_native._Finding]) -> tuple[Finding, ...]:
    def member(value: int | bytes) -> Any:
        if isinstance(value, bytes):
            return decode(value) or None
        return None if value == NONE else value

    def place(offset: int, *rest: int | bytes) -> Place:
        return Place(None if offset == NO_OFFSET else offset, *map(member, rest))

    # A long message may have been cut inside its last character.
    return tuple(
        Finding(rule, "warning" if severity else "error", message.decode(errors="ignore"), place(*at))
        for rule, severity, message, at in records
    )


def unwrap(path: str, outcome: _native._Outcome[T]) -> tuple[T, tuple[Finding, ...]]:
    """The result of a call and its warnings. Raises if it failed."""
    status, records, result = outcome
    if status != OK:
        raise failure(status, path, from_native(records))
    return result, from_native(records)


def unescape(text: str) -> str:
    """Undoes irp_escape."""

    def byte(match: re.Match[bytes]) -> bytes:
        return bytes([int(match[1], 16)]) if match[1] else b"\\"

    return decode(re.sub(rb"\\(?:\\|x([0-9a-fA-F]{2}))", byte, text.encode()))


def from_json(finding: dict[str, Any]) -> Finding:
    place: dict[str, Any] = {
        key: unescape(value) if isinstance(value, str) else value
        for key, value in finding.get("place", {}).items()
    }
    return Finding(finding["rule"], finding["severity"], finding["message"], Place(**place))


def read_report(path: str, file: dict[str, Any]) -> Report:
    """Raises unless the file is valid."""
    findings = tuple(map(from_json, file["findings"]))
    if file["verdict"] != Report.verdict:
        status = INVALID if file["verdict"] == InvalidModelError.verdict else UNSUPPORTED
        raise failure(status, path, findings)
    unchecked = (".".join(filter(None, (op["domain"], op["name"]))) for op in file["unchecked_operators"])
    sizes = file["for_all_sizes"]
    return Report(
        path,
        findings,
        file["format"],
        NodeCounts(**file["nodes"]),
        file["weights_verified"],
        tuple(map(unescape, unchecked)),
        file["trusted_nodes"],
        ForAllSizes(sizes["proved"], tuple(sizes["conditions"]), sizes["undecided"]),
    )


def read_reports(path: str, outcome: _native._Outcome[bytes], *, is_folder: bool) -> tuple[Report, ...]:
    """From the gate's JSON report (docs/reports.md). Raises unless the run passed."""
    status, records, text = outcome
    if records:  # the gate itself failed, and left the report unfinished
        raise failure(status, path, from_native(records))
    whole = json.loads(text)
    invalid_first = sorted(whole["files"], key=lambda file: file["verdict"] != InvalidModelError.verdict)
    reports = tuple(
        read_report(unescape(file["path"]) if is_folder else path, file) for file in invalid_first
    )
    run_findings = tuple(map(from_json, whole["summary"]["run_findings"]))
    if status != OK:
        raise failure(status, path, run_findings)
    for finding in run_findings:
        warnings.warn(finding.message, stacklevel=3)
    return reports
