"""An element type is refused in just the opsets that ONNX's schemas refuse it in."""

import re
import subprocess
from pathlib import Path

import onnx
import pytest
from onnx import defs, helper
from running import BIN
from test_backend import OPERATORS

OPSETS = range(7, 27)
ELEMENTS = {f"tensor({name.lower()})": code for name, code in onnx.TensorProto.DataType.items() if code}
# They cannot be written without attributes or graphs.
LEFT_OUT = {"Constant", "If", "Loop", "Scan", "Upsample"}


def refused_for_their_age(folder: Path, opset: int, uses: list[tuple[str, int, str]]) -> set[int]:
    """Each use is an operator, its number of inputs, and the type of them all."""
    nodes = [
        helper.make_node(op, [name] * count, [f"y{i}"], f"use{i}") for i, (op, count, name) in enumerate(uses)
    ]
    inputs = [helper.make_tensor_value_info(name, code, [1]) for name, code in ELEMENTS.items()]
    graph = helper.make_graph(nodes, "test", inputs, inputs[:1])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)]), folder / "model.onnx")
    done = subprocess.run(
        [BIN / "irvalidate", folder / "model.onnx"], capture_output=True, text=True, check=False
    )
    return {int(i) for i in re.findall(r"use(\d+).*O007: input .* before opset", done.stdout + done.stderr)}


@pytest.mark.parametrize("op", sorted(OPERATORS - LEFT_OUT))
def test_types_arrive_with_their_opsets(op: str, tmp_path: Path) -> None:
    latest = sorted(defs.get_schema(op).inputs[0].types & ELEMENTS.keys())
    versions = {opset: defs.get_schema(op, opset) for opset in OPSETS if defs.has(op, opset)}
    for opset, schema in versions.items():
        following = versions.get(opset + 1, schema)
        if opset != schema.since_version and following.since_version == schema.since_version:
            continue
        refused = refused_for_their_age(tmp_path, opset, [(op, schema.min_input, name) for name in latest])
        assert {latest[i] for i in refused} == set(latest) - schema.inputs[0].types, opset


@pytest.mark.parametrize(("opset", "status"), [(20, 1), (21, 0)])
def test_a_result_has_its_opset_too(opset: int, status: int, tmp_path: Path) -> None:
    ports = [
        helper.make_tensor_value_info(name, ELEMENTS[f"tensor({name})"], [1]) for name in ("float", "int4")
    ]
    cast = helper.make_node("Cast", ["float"], ["int4"], to=onnx.TensorProto.INT4)
    graph = helper.make_graph([cast], "test", ports[:1], ports[1:])
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)]), tmp_path / "model.onnx"
    )
    done = subprocess.run(
        [BIN / "irvalidate", tmp_path / "model.onnx"], capture_output=True, text=True, check=False
    )
    assert (done.returncode, "O007: output 0 is i4" in done.stdout + done.stderr) == (status, bool(status))
