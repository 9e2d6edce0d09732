"""Seeded random nodes that move data, sound or faulty, fare in irpack as they do in onnxruntime."""

import random
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from running import Refused, irpack_run, onnxruntime_session

CASES = 25
# The operands after the data, the attributes, and the number of outputs.
Node = tuple[list[np.ndarray], dict, int]


def ints(rng: random.Random, shape: list[int], least: int, greatest: int) -> np.ndarray:
    values = [rng.randint(least, greatest) for _ in range(int(np.prod(shape)))]
    return np.array(values, np.int64).reshape(shape)


def axis(rng: random.Random, x: np.ndarray) -> int:
    return rng.randint(-x.ndim, x.ndim)


def slice_(rng: random.Random, x: np.ndarray) -> Node:
    axes = np.array(rng.sample(range(-x.ndim, 0), rng.randint(1, x.ndim)), np.int64)
    starts, ends = (ints(rng, [len(axes)], -6, 6) for _ in range(2))
    return [starts, ends, axes, ints(rng, [len(axes)], -3, 3)], {}, 1


def pad(rng: random.Random, x: np.ndarray) -> Node:
    mode = rng.choice(["constant", "edge", "reflect", "wrap"])
    # onnxruntime reflects only once, and leaves nothing of an axis only in constant mode.
    least = -1 if mode == "constant" or min(x.shape) > 3 else 0
    return [ints(rng, [2 * x.ndim], least, min(x.shape) - 1 + least)], {"mode": mode}, 1


def split(rng: random.Random, x: np.ndarray) -> Node:
    parts = rng.randint(1, 3)
    return [ints(rng, [parts], 0, 2)], {"axis": axis(rng, x)}, parts


def gather_nd(rng: random.Random, x: np.ndarray) -> Node:
    batch = rng.randrange(x.ndim)
    return [ints(rng, [*x.shape[:batch], 2, rng.randint(1, 2)], -2, 1)], {"batch_dims": batch}, 1


def scatter_nd(rng: random.Random, x: np.ndarray) -> Node:
    width = rng.randint(1, 2)
    updates = ints(rng, [3, *x.shape[width:]], -9, 9).astype(np.float32)
    return [ints(rng, [3, width], -2, 1), updates], {"reduction": rng.choice(["add", "mul", "max", "min"])}, 1


MAKERS: dict[str, Callable[[random.Random, np.ndarray], Node]] = {
    "Slice": slice_,
    "Pad": pad,
    "Split": split,
    "GatherND": gather_nd,
    "ScatterND": scatter_nd,
    "Reshape": lambda rng, _: ([ints(rng, [rng.randint(1, 3)], -1, 2)], {}, 1),
    "Flatten": lambda rng, x: ([], {"axis": rng.randint(-x.ndim - 1, x.ndim + 1)}, 1),
    "Squeeze": lambda rng, x: ([np.array([axis(rng, x)], np.int64)], {}, 1),
    "Unsqueeze": lambda rng, _: ([ints(rng, [2], -4, 4)], {}, 1),
    "Transpose": lambda rng, x: ([], {"perm": rng.sample(range(x.ndim + rng.randint(0, 1)), x.ndim)}, 1),
    "Concat": lambda rng, x: ([-x, -x[..., :1]], {"axis": axis(rng, x)}, 1),
    "Tile": lambda rng, x: ([ints(rng, [x.ndim + (rng.random() < 0.2)], 0, 3)], {}, 1),
    "Expand": lambda rng, _: ([ints(rng, [rng.randint(0, 4)], 1, 2)], {}, 1),
    "Gather": lambda rng, x: ([ints(rng, [2] * rng.randint(0, 2), -2, 2)], {"axis": axis(rng, x)}, 1),
    "GatherElements": lambda rng, x: ([ints(rng, [2] * x.ndim, -2, 1)], {"axis": axis(rng, x)}, 1),
    "Trilu": lambda rng, _: ([ints(rng, [], -3, 3)], {"upper": rng.randint(0, 1)}, 1),
}


def save_model(path: Path, op: str, x: np.ndarray, node: Node) -> None:
    operands, attributes, output_count = node
    constants = [numpy_helper.from_array(value, f"c{i}") for i, value in enumerate(operands)]
    outputs = [f"y{i}" for i in range(output_count)]
    graph = helper.make_graph(
        [helper.make_node(op, ["x", *(constant.name for constant in constants)], outputs, **attributes)],
        op,
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, x.shape)],
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs],
        constants,
    )
    onnx.save(helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)]), path)


@pytest.mark.parametrize("op", MAKERS)
def test_random_nodes_agree_with_onnxruntime(op: str, tmp_path: Path) -> None:
    rng = random.Random(op)
    ran = 0
    for case in range(CASES):
        shape = [rng.randint(1, 4) for _ in range(rng.randint(1, 3))]
        x = np.arange(1, np.prod(shape) + 1, dtype=np.float32).reshape(shape)
        node = MAKERS[op](rng, x)
        folder = tmp_path / str(case)
        folder.mkdir()
        model = folder / "model.onnx"
        save_model(model, op, x, node)
        try:
            expected = onnxruntime_session(model).run(None, {"x": x})
        except Exception:  # onnxruntime's errors share no narrower class
            with pytest.raises(Refused, match=r"error [OT]0"):
                irpack_run(model, {"x": x}, folder)
            continue
        for got, want in zip(irpack_run(model, {"x": x}, folder), expected, strict=True):
            np.testing.assert_array_equal(got, want, f"{shape} {node}", strict=True)
        ran += 1
    assert ran > 0
