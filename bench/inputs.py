"""The benchmarks' ONNX models. Each is written once and then reused."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

MIB = 1 << 20
IMAGE = [1, 8, 8, 8]

# Each node's operator, and its operands after the running value.
RESIDUAL = [
    ("Conv", ["filter", "bias"]),
    ("Relu", []),
    ("Add", ["skip"]),
    ("Relu", []),
    ("Reshape", ["flat"]),
    ("MatMul", ["matrix"]),
    ("Add", ["row"]),
    ("Relu", []),
    ("Reshape", ["image"]),
    ("Add", ["skip"]),
]
DENSE = [("MatMul", ["square"]), ("Add", ["bias"]), ("Relu", [])]
# Each block makes the batch one longer, so no two nodes have the same shapes.
GROWING = [("Concat", ["sample"]), *DENSE]
BLOCKS = {"dense": DENSE, "residual": RESIDUAL, "growing": GROWING}


def once(path: Path, make: Callable[[Path], object]) -> Path:
    """Makes the file unless it exists. An interrupted run leaves no partial file under that name."""
    if not path.exists():
        partial = path.with_stem(path.stem + "-partial")
        make(partial)
        partial.rename(path)
    return path


def empty_model(shape: list[int], output: str) -> onnx.ModelProto:
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in ("x", output))
    graph = helper.make_graph([], "bench", [x], [y])
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 17)])


def write_deep_graph(path: Path, kind: str, nodes: int) -> None:
    """Named nodes in blocks of one kind, which share a few small constants."""
    model = empty_model(IMAGE, f"t{nodes - 1}")
    graph = model.graph
    weights = {"filter": [8, 8, 3, 3], "bias": [8], "matrix": [64, 64], "row": [64], "square": [8, 8]}
    if kind == "growing":
        weights["sample"] = IMAGE
        graph.output[0].type.tensor_type.shape.dim[0].dim_value += -(-nodes // len(GROWING))
    for name, dims in weights.items():
        graph.initializer.append(numpy_helper.from_array(np.ones(dims, np.float32), name))
    for name, dims in {"flat": [8, -1], "image": IMAGE}.items():
        graph.initializer.append(numpy_helper.from_array(np.array(dims, np.int64), name))
    padding = [helper.make_attribute("kernel_shape", [3, 3]), helper.make_attribute("pads", [1, 1, 1, 1])]
    attributes = {"Conv": padding, "Concat": [helper.make_attribute("axis", 0)]}
    value = skip = "x"
    for index in range(nodes):
        block, step = divmod(index, len(BLOCKS[kind]))
        op, operands = BLOCKS[kind][step]
        if step == 0:
            skip = value
        graph.node.add(
            op_type=op,
            name=f"/block{block}/{op}_{step}",
            input=[value, *(skip if name == "skip" else name for name in operands)],
            output=[f"t{index}"],
            attribute=attributes.get(op, []),
        )
        value = f"t{index}"
    onnx.save(model, path)


def write_heavy_model(path: Path, side_file: Path) -> None:
    """A chain of MatMuls whose 16 MiB matrices fill the side file."""
    width = 2048
    size = width * width * 4
    layers = side_file.stat().st_size // size
    model = empty_model([1, width], f"t{layers - 1}")
    for layer in range(layers):
        matrix = model.graph.initializer.add(
            name=f"w{layer}",
            data_type=TensorProto.FLOAT,
            dims=[width, width],
            data_location=TensorProto.EXTERNAL,
        )
        for key, value in {"location": side_file.name, "offset": layer * size, "length": size}.items():
            matrix.external_data.add(key=key, value=str(value))
        previous = f"t{layer - 1}" if layer else "x"
        model.graph.node.add(op_type="MatMul", input=[previous, matrix.name], output=[f"t{layer}"])
    path.write_bytes(model.SerializeToString())


def write_noise(path: Path, mebibytes: int) -> None:
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        for _ in range(mebibytes):
            file.write(random.bytes(MIB))
