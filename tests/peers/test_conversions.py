"""Casts agree with ml_dtypes, and quantizing with onnxruntime, to the bit."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper
from running import Refused, irpack_run, onnxruntime_session

NARROW_FLOATS = ["FLOAT16", "BFLOAT16", "FLOAT8E4M3FN", "FLOAT8E4M3FNUZ", "FLOAT8E5M2", "FLOAT8E5M2FNUZ"]


def element_of(array: np.ndarray) -> int:
    return helper.np_dtype_to_tensor_dtype(array.dtype)


def save(folder: Path, opset: int, nodes: list, inputs: dict, outputs: dict) -> Path:
    """`outputs` maps names to element types. All but parameters have the shape of the first input."""
    shape = next(iter(inputs.values())).shape
    graph = helper.make_graph(
        nodes,
        "test",
        [
            helper.make_tensor_value_info(name, element_of(array), array.shape)
            for name, array in inputs.items()
        ],
        [
            helper.make_tensor_value_info(name, element, () if name in ("scale", "zero") else shape)
            for name, element in outputs.items()
        ],
    )
    path = folder / "model.onnx"
    onnx.save(helper.make_model(graph, ir_version=11, opset_imports=[helper.make_opsetid("", opset)]), path)
    return path


def assert_as_onnxruntime(model: Path, inputs: dict, folder: Path) -> None:
    expected = onnxruntime_session(model).run(None, inputs)
    for found, wanted in zip(irpack_run(model, inputs, folder), expected, strict=True):
        np.testing.assert_array_equal(found, wanted, strict=True)


@pytest.mark.parametrize("name", [*NARROW_FLOATS, "FLOAT4E2M1"])
def test_rounding_to_a_narrow_float(name: str, tmp_path: Path) -> None:
    element = getattr(onnx.TensorProto, name)
    # Every exponent, with every tie of every type and the values on either side of it.
    ties = np.arange(1 << 20, dtype=np.uint32)[:: 1 if name == "FLOAT16" else 8] << 12
    x = np.concatenate([ties - 1, ties, ties + 1]).view(np.float32)
    x = x[~np.isnan(x)]
    nodes = [
        helper.make_node("Cast", ["x"], ["narrow"], to=element, saturate=0),
        helper.make_node("Cast", ["narrow"], ["y"], to=onnx.TensorProto.FLOAT),
    ]
    (found,) = irpack_run(save(tmp_path, 23, nodes, {"x": x}, {"y": element_of(x)}), {"x": x}, tmp_path)
    with np.errstate(all="ignore"):
        expected = x.astype(helper.tensor_dtype_to_np_dtype(element)).astype(np.float32)
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(np.signbit(found[found == 0]), np.signbit(expected[found == 0]))


def test_long_integers_are_rounded_once(tmp_path: Path) -> None:
    ties = [(1 << bits) + (odd << (bits - 24)) for bits in range(25, 64) for odd in (1, 3)]
    x = np.array([tie + step for tie in ties for step in (-1, 0, 1)], np.uint64)
    nodes = [helper.make_node("Cast", ["x"], ["y"], to=onnx.TensorProto.FLOAT)]
    (found,) = irpack_run(save(tmp_path, 13, nodes, {"x": x}, {"y": 1}), {"x": x}, tmp_path)
    np.testing.assert_array_equal(found, x.astype(np.float32))


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.uint16, np.int16])
@pytest.mark.parametrize(("shape", "block_size"), [((), 0), ((50,), 0), ((4, 7, 30), 8)])
def test_quantizing_near_ties(dtype: type, shape: tuple, block_size: int, tmp_path: Path) -> None:
    random = np.random.default_rng(1)
    scale = np.asarray(random.uniform(0.01, 3, shape), np.float32)
    spread = scale.repeat(block_size, 1)[:, :50] if block_size else scale.reshape(-1, 1)
    x = ((random.integers(-300, 300, (4, 50, 30)) + 0.5) * spread).astype(np.float32)
    inputs = {"x": x, "s": scale, "z": np.asarray(random.integers(0, 100, shape), dtype)}
    nodes = [
        helper.make_node("QuantizeLinear", ["x", "s", "z"], ["q"], block_size=block_size),
        helper.make_node("DequantizeLinear", ["q", "s", "z"], ["y"], block_size=block_size),
    ]
    model = save(tmp_path, 21, nodes, inputs, {"q": element_of(inputs["z"]), "y": element_of(x)})
    assert_as_onnxruntime(model, inputs, tmp_path)


@pytest.mark.parametrize(("low", "high"), [(-1, 7), (2, 3), (-1e-3, -1e-4), (0, 0)])
def test_dynamic_quantizing(low: float, high: float, tmp_path: Path) -> None:
    inputs = {"x": np.random.default_rng(2).uniform(low, high, 20000).astype(np.float32)}
    outputs = {"y": onnx.TensorProto.UINT8, "scale": onnx.TensorProto.FLOAT, "zero": onnx.TensorProto.UINT8}
    nodes = [helper.make_node("DynamicQuantizeLinear", ["x"], list(outputs))]
    assert_as_onnxruntime(save(tmp_path, 11, nodes, inputs, outputs), inputs, tmp_path)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_old_clip_has_f32_bounds(dtype: type, tmp_path: Path) -> None:
    x = np.array([-1, 0.5, np.inf], dtype)
    nodes = [helper.make_node("Clip", ["x"], ["y"], min=0.1)]
    (found,) = irpack_run(save(tmp_path, 6, nodes, {"x": x}, {"y": element_of(x)}), {"x": x}, tmp_path)
    with np.errstate(over="ignore"):
        expected = np.array([0.1, 0.5, np.finfo(np.float32).max], np.float32).astype(dtype)
    np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize(("opset", "dtype"), [(9, np.float16), (10, np.bool_)])
def test_old_dropout_has_a_mask_of_floats(opset: int, dtype: type, tmp_path: Path) -> None:
    x, ones = np.array([3, -4], np.float16), np.ones(2, dtype)
    nodes = [helper.make_node("Dropout", ["x"], ["y", "mask"], ratio=0.5)]
    model = save(tmp_path, opset, nodes, {"x": x}, {"y": element_of(x), "mask": element_of(ones)})
    for found, wanted in zip(irpack_run(model, {"x": x}, tmp_path), (x, ones), strict=True):
        np.testing.assert_array_equal(found, wanted, strict=True)


def test_sum_broadcasts_from_opset_8(tmp_path: Path) -> None:
    inputs = {"a": np.ones(2, np.float32), "b": np.ones(1, np.float32)}
    nodes = [helper.make_node("Sum", ["a", "b"], ["y"])]
    with pytest.raises(Refused, match="error O012: "):
        irpack_run(save(tmp_path, 7, nodes, inputs, {"y": 1}), inputs, tmp_path)
    assert_as_onnxruntime(save(tmp_path, 8, nodes, inputs, {"y": 1}), inputs, tmp_path)


def test_an_8_bit_float_has_no_offset(tmp_path: Path) -> None:
    inputs = {"x": np.array([5], np.float32), "s": np.array(2, np.float32), "z": np.array(0, np.float32)}
    casts = [helper.make_node("Cast", [name], [f"{name}8"], to=onnx.TensorProto.FLOAT8E5M2) for name in "xz"]
    nodes = [*casts, helper.make_node("DequantizeLinear", ["x8", "s", "z8"], ["y"])]
    model = save(tmp_path, 21, nodes, inputs, {"y": 1})
    with pytest.raises(Refused, match="error Q004: "):
        irpack_run(model, inputs | {"z": np.array(2**-16, np.float32)}, tmp_path)
    assert_as_onnxruntime(model, inputs, tmp_path)


@pytest.mark.parametrize(
    ("op", "opset", "attribute"),
    [("Clip", 6, {"max": 1}), ("Dropout", 7, {"ratio": 0}), ("Dropout", 12, {"seed": 1.0})],
)
def test_adapted_attributes_have_kinds(op: str, opset: int, attribute: dict, tmp_path: Path) -> None:
    inputs = {"x": np.ones(2, np.float32)}
    model = save(tmp_path, opset, [helper.make_node(op, ["x"], ["y"], **attribute)], inputs, {"y": 1})
    with pytest.raises(Refused, match="error O005: "):
        irpack_run(model, inputs, tmp_path)
