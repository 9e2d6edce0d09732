"""A stack of attention layers with open sizes, to show how the proof grows with depth."""

import json
import sys
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from bench.inputs import empty_model, once
from bench.measure import run

# Each node's operator, inputs, output and attributes. "in" is the layer before's "out".
ATTENTION: list[tuple[str, str, str, dict[str, int | list[int]]]] = [
    ("Shape", "in", "sizes", {"end": 2}),
    ("Concat", "sizes heads", "target", {"axis": 0}),
    ("MatMul", "in square", "mixed", {}),
    ("Reshape", "mixed target", "split", {}),
    ("Transpose", "split", "query", {"perm": [0, 2, 1, 3]}),
    ("Transpose", "split", "key", {"perm": [0, 2, 3, 1]}),
    ("MatMul", "query key", "scores", {}),
    ("Softmax", "scores", "weights", {}),
    ("MatMul", "weights query", "values", {}),
    ("Transpose", "values", "joined", {"perm": [0, 2, 1, 3]}),
    ("Concat", "sizes rest", "flat", {"axis": 0}),
    ("Reshape", "joined flat", "merged", {}),
    ("Add", "in merged", "out", {}),
]
CONSTANTS = {"heads": np.array([4, 8]), "rest": np.array([-1]), "square": np.ones((32, 32), np.float32)}


def write_transformer(path: Path, layers: int) -> None:
    model = empty_model([1, 1, 32], f"out{layers - 1}")
    graph = model.graph
    for port in (*graph.input, *graph.output):
        batch, length, _ = port.type.tensor_type.shape.dim
        batch.dim_param, length.dim_param = "batch", "length"
    graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in CONSTANTS.items())
    for layer in range(layers):
        names = {"in": f"out{layer - 1}" if layer else "x"} | {name: name for name in CONSTANTS}
        for op, inputs, output, attributes in ATTENTION:
            operands = [names.get(name, f"{name}{layer}") for name in inputs.split()]
            node = graph.node.add(op_type=op, input=operands, output=[f"{output}{layer}"])
            node.attribute.extend(helper.make_attribute(*item) for item in attributes.items())
    onnx.save(model, path)


def transformer(irvalidate: Path, folder: Path, layers: int) -> Path:
    """A proof that gave up would be quick too, so this one must be whole."""
    path = once(folder / f"attention-{layers}.onnx", partial(write_transformer, layers=layers))
    (report,) = json.loads(run([irvalidate, "--format=json", path]).stdout)["files"]
    if report["for_all_sizes"]["proved"] != report["nodes"]["deferred"]:
        sys.exit(f"{path} is not proved for all sizes")
    return path
