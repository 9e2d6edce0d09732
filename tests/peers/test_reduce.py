"""Recurrence and the older opsets of reductions and normalization, which ONNX's node tests barely cover."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pytest
from onnx import helper
from running import Refused, irpack_run, onnxruntime_session

Arrays = dict[str, np.ndarray]


def floats(**shapes: tuple[int, ...]) -> Arrays:
    random = np.random.default_rng(1)
    return {name: random.uniform(-1, 1, shape).astype(np.float32) for name, shape in shapes.items()}


def save(folder: Path, node: onnx.NodeProto, opset: int, inputs: Arrays) -> Path:
    """The inputs have no declared rank."""
    ports = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), None)
        for name, array in inputs.items()
    ]
    types = {"indices": onnx.TensorProto.INT64}
    results = [
        helper.make_tensor_value_info(name, types.get(name, onnx.TensorProto.FLOAT), None)
        for name in node.output
        if name
    ]
    graph = helper.make_graph([node], "g", ports, results)
    path = folder / "model.onnx"
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8), path)
    return path


def assert_as_onnxruntime(folder: Path, node: onnx.NodeProto, opset: int, inputs: Arrays) -> None:
    model = save(folder, node, opset, inputs)
    expected = onnxruntime_session(model).run(None, inputs)
    for found, wanted in zip(irpack_run(model, inputs, folder), expected, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-5, strict=True)


FUNCTIONS = ["HardSigmoid", "ScaledTanh", "LeakyRelu", "Softsign", "Elu", "Affine"]


@pytest.mark.parametrize(
    ("op", "direction", "variant"),
    list(itertools.product(["LSTM", "GRU"], ["forward", "reverse", "bidirectional"], range(4))),
)
def test_recurrence(op: str, direction: str, variant: int, tmp_path: Path) -> None:
    ways, gates = 2 if direction == "bidirectional" else 1, 4 if op == "LSTM" else 3
    rows, state = gates * 2, (ways, 4, 2)
    inputs = floats(x=(5, 4, 3), w=(ways, rows, 3), r=(ways, rows, 2), b=(ways, 2 * rows))
    inputs |= {"lengths": np.array([5, 0, 1, 3], np.int32)}
    inputs |= floats(h=state, c=state, p=(ways, 6)) if op == "LSTM" else floats(h=state)
    variants: list[dict[str, Any]] = [
        {},
        {"clip": 0.3},
        {"input_forget" if op == "LSTM" else "linear_before_reset": 1},
        {
            "activations": FUNCTIONS[: ways * (gates - 1)],
            "activation_alpha": [0.3, 0.9, 0.1, 0.7, 0.6],
            "activation_beta": [0.4, 1.2, 0.2],
        },
    ]
    outputs = ["y", "y_h", "y_c"][: gates - 1]
    node = helper.make_node(
        op, list(inputs), outputs, hidden_size=2, direction=direction, **variants[variant]
    )
    assert_as_onnxruntime(tmp_path, node, 14, inputs)


@pytest.mark.parametrize(
    ("op", "opset", "outputs", "attributes"),
    [
        ("Softmax", 12, ["y"], {}),
        ("Softmax", 13, ["y"], {"axis": 1}),
        ("LogSoftmax", 9, ["y"], {"axis": 0}),
        ("ReduceSum", 12, ["y"], {"axes": [-1, 0]}),
        ("ReduceMean", 17, ["y"], {"axes": [1], "keepdims": 0}),
        ("ReduceL2", 7, ["y"], {}),
        ("ArgMin", 7, ["indices"], {"axis": 2}),
        ("TopK", 9, ["y", "indices"], {"k": 2, "axis": 1}),
    ],
)
def test_older_opsets(
    op: str, opset: int, outputs: list[str], attributes: dict[str, Any], tmp_path: Path
) -> None:
    node = helper.make_node(op, ["x"], outputs, **attributes)
    assert_as_onnxruntime(tmp_path, node, opset, floats(x=(2, 3, 4)))


BATCH = floats(x=(2, 3), scale=(3,), b=(3,), mean=(3,)) | {"var": np.ones(3, np.float32)}
GRU = floats(x=(1, 1, 1), w=(1, 3, 1), r=(1, 3, 1))
UNCHECKED = "R003"


def widened(*names: str) -> Arrays:
    return BATCH | {name: BATCH[name].astype(np.float64) for name in names}


@pytest.mark.parametrize(
    ("op", "opset", "inputs", "outputs", "attributes", "rule"),
    [
        ("BatchNormalization", 6, BATCH, ["y"], {"is_test": 1}, None),
        ("BatchNormalization", 6, BATCH, ["y"], {}, UNCHECKED),
        ("BatchNormalization", 7, BATCH, ["y"], {"spatial": 1}, None),
        ("BatchNormalization", 7, BATCH, ["y"], {"spatial": 0}, UNCHECKED),
        ("BatchNormalization", 9, BATCH, ["y", "", "", "", ""], {}, None),
        ("BatchNormalization", 9, BATCH, list("yzuvw"), {}, UNCHECKED),
        ("BatchNormalization", 9, BATCH, list("yzuvwt"), {}, "O003"),
        ("BatchNormalization", 13, widened("mean", "var"), ["y"], {}, "O007"),
        ("BatchNormalization", 14, widened("mean", "var"), ["y"], {}, None),
        ("BatchNormalization", 14, widened("scale", "b"), ["y"], {}, "O007"),
        ("BatchNormalization", 15, widened("scale", "b"), ["y"], {}, None),
        ("TopK", 9, floats(x=(3,)), ["y", "indices"], {}, "O005"),
        ("TopK", 9, floats(x=(3,)), ["y", "indices"], {"k": 1.0}, "O005"),
        ("GRU", 14, GRU, ["y"], {}, None),
        ("GRU", 14, GRU, ["y"], {"hidden_size": 0}, "O006"),
    ],
)
def test_verdicts(
    op: str,
    opset: int,
    inputs: Arrays,
    outputs: list[str],
    attributes: dict[str, Any],
    rule: str | None,
    tmp_path: Path,
) -> None:
    model = save(tmp_path, helper.make_node(op, list(inputs), outputs, **attributes), opset, inputs)
    if rule is None:
        assert len(irpack_run(model, inputs, tmp_path)) == 1
    else:
        with pytest.raises(Refused, match=f"error {rule}: "):
            irpack_run(model, inputs, tmp_path)
