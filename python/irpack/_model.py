"""A loaded model, and the ways into it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType

from irpack import _native
from irpack._findings import Finding, NodeCounts, decode
from irpack._graph import Graph, Source, Type, read_graphs


@dataclass(frozen=True, slots=True)
class Port:
    """An input or an output of an entry. A run may leave out an input that has a default."""

    name: str
    type: Type
    has_default: bool


@dataclass(frozen=True, slots=True)
class Entry:
    """A way into a model. `graph` is an index into Model.graphs."""

    name: str
    graph: int
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]


@dataclass(frozen=True, eq=False)
class Model:
    """A valid model, from load(). Its file closes when it, its tensors and their arrays are gone."""

    path: str
    findings: tuple[Finding, ...] = field(repr=False)
    format: str
    node_counts: NodeCounts
    weights_verified: bool
    _source: Source = field(repr=False)

    @cached_property
    def metadata(self) -> Mapping[str, bytes]:
        return MappingProxyType({decode(key): value for key, value in self._source.each(_native.metadata)})

    @cached_property
    def entries(self) -> tuple[Entry, ...]:
        """The first is the default."""
        source = self._source

        def ports(entry: int, is_output: bool) -> tuple[Port, ...]:
            records = source.each(_native.port, entry, is_output)
            return tuple(Port(decode(name), source.type(of), default) for name, of, default in records)

        return tuple(
            Entry(decode(name), graph, ports(index, False), ports(index, True))
            for index, (name, graph) in enumerate(source.each(_native.entry))
        )

    @cached_property
    def graphs(self) -> tuple[Graph, ...]:
        """Subgraphs stand before their callers."""
        return read_graphs(self._source)

    @property
    def graph(self) -> Graph:
        """Of the default entry."""
        return self.graphs[self.entries[0].graph]

    @property
    def inputs(self) -> tuple[Port, ...]:
        """Of the default entry."""
        return self.entries[0].inputs

    @property
    def outputs(self) -> tuple[Port, ...]:
        """Of the default entry."""
        return self.entries[0].outputs


def read_model(file: _native._File, path: str, findings: tuple[Finding, ...]) -> Model:
    form, verified, counts = _native.summary(file)
    return Model(path, findings, form, NodeCounts(*counts), verified, Source(file, path))
