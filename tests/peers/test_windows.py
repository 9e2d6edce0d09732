"""Convolutions, pools and Resize, with seeded random shapes and attributes, agree with onnxruntime."""

import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pytest
from onnx import helper
from running import Refused, irpack_run, onnxruntime_session

Node = tuple[str, int, list[np.ndarray | None], dict[str, Any]]


def noise(rng: random.Random, shape: list[int], dtype: type = np.float32) -> np.ndarray:
    low, high = (-1, 1) if dtype is np.float32 else (0, 256)
    return np.asarray(np.random.default_rng(rng.getrandbits(32)).uniform(low, high, shape)).astype(dtype)


def window(rng: random.Random) -> tuple[list[int], dict[str, Any]]:
    axes = range(rng.randint(1, 3))
    kernel = [rng.randint(2, 3) for _ in axes]
    attributes: dict[str, Any] = {"kernel_shape": kernel, "strides": [rng.randint(1, 2) for _ in axes]}
    if rng.random() < 0.3:
        attributes["auto_pad"] = rng.choice(["SAME_UPPER", "SAME_LOWER", "VALID"])
    else:
        attributes["pads"] = [rng.randrange(k) for k in kernel * 2]
        attributes["dilations"] = [rng.randint(1, 2) for _ in axes]
    return [rng.randint(5, 12) for _ in axes], attributes


def convolution(rng: random.Random) -> Node:
    size, attributes = window(rng)
    groups = attributes["group"] = rng.randint(1, 2)
    x, w = [2, 2 * groups, *size], [3 * groups, 2, *attributes["kernel_shape"]]
    op = rng.choice(["Conv", "ConvTranspose", "QLinearConv"])
    if op == "ConvTranspose":
        attributes["output_padding"] = [rng.randrange(stride) for stride in attributes["strides"]]
        return op, 19, [noise(rng, x), noise(rng, [x[1], 3, *w[2:]]), noise(rng, w[:1])], attributes
    if op == "Conv":
        return op, 19, [noise(rng, x), noise(rng, w), noise(rng, w[:1])], attributes
    scale, zero = np.array(0.5, np.float32), np.array(120, np.uint8)
    filters = [noise(rng, w, np.uint8), (noise(rng, w[:1]) + 2) / 500, zero]
    operands = [noise(rng, x, np.uint8), scale, zero, *filters, scale, zero, noise(rng, w[:1], np.int32)]
    return op, 19, [*operands], attributes


def pool(rng: random.Random) -> Node:
    size, attributes = window(rng)
    op, flag = rng.choice([("MaxPool", "storage_order"), ("AveragePool", "count_include_pad")])
    attributes |= {flag: rng.randint(0, 1), "ceil_mode": rng.randint(0, 1)}
    return op, 19, [noise(rng, [2, 2, *size])], attributes


def resize(rng: random.Random) -> Node:
    x = noise(rng, [1, 2, rng.randint(3, 9), rng.randint(3, 9)])
    scales = np.array([1, 1, rng.choice([0.4, 0.6, 1.5, 2]), rng.choice([0.7, 1, 1.7, 3])], np.float32)
    mode = rng.choice(["nearest", "linear", "cubic"])
    if mode != "cubic" and rng.random() < 0.3:
        op, opset, scales = rng.choice([("Resize", 10, scales), ("Upsample", 9, np.maximum(scales, 1) ** 2)])
        return op, opset, [x, scales], {"mode": mode}
    mappings = (
        "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric tf_crop_and_resize"
    )
    attributes = {
        "mode": mode,
        "coordinate_transformation_mode": rng.choice(mappings.split()),
        "nearest_mode": rng.choice(["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]),
        "exclude_outside": int(mode == "cubic" and rng.random() < 0.5),
        "extrapolation_value": 5.0,
    }
    roi = np.array([0, 0, 0.2, -0.1, 1, 1, 0.9, 1.2], np.float32)
    sizes = np.array([1, 2, rng.randint(10, 14), rng.randint(1, 14)])
    return "Resize", 19, [x, roi, *rng.choice([[scales], [None, sizes]])], attributes


def save(node: Node, path: Path) -> dict[str, np.ndarray]:
    op, opset, operands, attributes = node
    names = ["" if operand is None else f"x{index}" for index, operand in enumerate(operands)]
    inputs = {name: operand for name, operand in zip(names, operands, strict=True) if operand is not None}
    outputs = ["y", "indices"] if op == "MaxPool" else ["y"]
    graph = helper.make_graph(
        [helper.make_node(op, names, outputs, **attributes)],
        "one node",
        [
            helper.make_tensor_value_info(n, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
            for n, a in inputs.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=9), path)
    return inputs


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.parametrize("make", [convolution, pool, resize])
def test_random_node(make: Callable[[random.Random], Node], seed: int, tmp_path: Path) -> None:
    node, model = make(random.Random(seed)), tmp_path / "model.onnx"
    inputs = save(node, model)
    expected = onnxruntime_session(model).run(None, inputs)
    for found, wanted in zip(irpack_run(model, inputs, tmp_path), expected, strict=True):
        np.testing.assert_allclose(found, wanted, 1e-5, 1e-5, err_msg=f"{node[0]} {node[3]}", strict=True)


@pytest.mark.parametrize(
    ("op", "opset", "operands", "attributes", "rule"),
    [
        ("Upsample", 7, [[1]], {"scales": [2.0]}, None),
        ("Upsample", 7, [[1]], {}, "O005"),
        ("Upsample", 7, [[1, 1]], {"scales": [1.0]}, None),
        ("Upsample", 7, [[1, 1]], {"scales": [0.99]}, "O018"),
        ("Resize", 13, [[1], None, [2]], {"nearest_mode": "ceil"}, None),
        ("Resize", 13, [[1], None, [2]], {"nearest_mode": "by_scale"}, "O006"),
        ("Resize", 13, [[1], None, [2]], {"coordinate_transformation_mode": "half_pixel_1024"}, "O006"),
        ("Resize", 18, [[1], None, [2]], {"axes": [0]}, None),
        ("Resize", 17, [[1], None, [2]], {"axes": [0]}, "O005"),
    ],
)
def test_versions_of_resize(
    op: str, opset: int, operands: list[Any], attributes: dict[str, Any], rule: str | None, tmp_path: Path
) -> None:
    model = tmp_path / "model.onnx"
    inputs = save((op, opset, [o and np.array(o, np.float32) for o in operands], attributes), model)
    if rule:
        with pytest.raises(Refused, match=f"error {rule}: "):
            irpack_run(model, inputs, tmp_path)
    else:
        assert irpack_run(model, inputs, tmp_path)[0].tolist() == [1, 1]
