"""Where onnxruntime departs from ONNX, or stops short of it. docs/differential.md gives the evidence."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
from onnx import GraphProto, TensorProto, helper, load
from onnx.shape_inference import infer_shapes

from tests.differential.peer import Json

SMALL_INTEGERS = TensorProto.INT4, TensorProto.UINT4, TensorProto.INT2, TensorProto.UINT2
CROP_AND_RESIZE = [6]


def values(array: Json) -> list[float]:
    dtype = helper.tensor_dtype_to_np_dtype(array["element"])
    return [float(value) for value in np.frombuffer(bytes.fromhex(array["hex"]), dtype)]


def logical_shape(array: Json) -> list[int]:
    shape: list[int] = array["shape"]
    order = array["layout"].replace("k", "n")
    return shape if order in ("plain", "nc4hw4") else [shape[order.index(axis)] for axis in "nchw"]


def rounds_to_small_integer(node: Json) -> bool:
    if (
        node["op"] not in ("Cast", "CastLike")
        or node["ours"]["element"] not in SMALL_INTEGERS
        or not node["at"]
    ):
        return False
    x = node["operands"][0]
    return x["element"] not in SMALL_INTEGERS and all(abs(values(x)[at]) % 1 >= 0.5 for at in node["at"])


def sums_no_integer_products(node: Json) -> bool:
    integer_product = node["op"] in ("MatMulInteger", "QLinearMatMul")
    return integer_product and bool(node["at"]) and node["operands"][0]["shape"][-1] == 0


def crops_an_axis_that_keeps_its_length(node: Json) -> bool:
    if node["op"] != "Resize" or node["attributes"]["coordinate_transformation_mode"] != CROP_AND_RESIZE:
        return False
    before, after, roi = (
        logical_shape(node["operands"][0]),
        logical_shape(node["ours"]),
        values(node["operands"][1]),
    )
    axes = node["attributes"]["axes"] or range(len(before))
    return bool(node["at"]) and any(
        before[axis] == after[axis] and (roi[i], roi[i + len(axes)]) != (0, 1) for i, axis in enumerate(axes)
    )


def keeps_aspect_on_a_negative_axis(node: Json) -> bool:
    attributes = node["attributes"]
    if node["op"] != "Resize" or attributes["keep_aspect_ratio_policy"] == [0]:
        return False
    return any(axis < 0 for axis in attributes["axes"]) and node["ours"]["shape"] != node["theirs"]["shape"]


def updates_shared_statistics(node: Json) -> bool:
    if node["op"] != "BatchNormalization" or node["attributes"]["training_mode"] != [1]:
        return False
    return any(node["tensors"].count(statistic) > 1 for statistic in node["tensors"][3:])


def stays_sparse(node: Json) -> bool:
    return bool(node["op"] == "Densify" and node["theirs"]["element"] == TensorProto.UNDEFINED)


CAUSES: dict[str, Callable[[Json], bool]] = {
    "Cast to 4 or 2 bits rounds": rounds_to_small_integer,
    "an empty integer product is left unwritten": sums_no_integer_products,
    "Resize does not crop an axis that keeps its length": crops_an_axis_that_keeps_its_length,
    "Resize keeps no aspect ratio on a negative axis": keeps_aspect_on_a_negative_axis,
    "BatchNormalization overwrites its statistics": updates_shared_statistics,
    "a sparse Constant stays sparse as an output": stays_sparse,
}

# What ONNX allows and onnxruntime declines in so many words. Any other error is a difference.
LIMITS = {
    r"size_ % 2 == 1 was false": "LRN of even size",
    r"LRN node.*NumDimensions\(\) == 4 was false": "LRN of a rank other than 4",
    r"Pad node.*Input tensor has no dimensions": "Pad of a scalar",
    r"Pad reflect(: p\w+-pad \(\d+\) exceeds| requires axis length)": "Pad that reflects more than once",
    r"Pad node.*Unexpected mode of 3": "Pad that wraps an empty tensor",
    r"ConvInteger node.*Non per-tensor quantization": "ConvInteger with zero points by filter",
    r"data type is not supported with ScatterND": "ScatterND that reduces this type",
    r"'(Linear|Cubic)' mode only supports": "Resize that interpolates along these axes",
    r"Pool node.*Unsupported pooling size": "pooling over more than 3 axes",
    r"block_size must be 0 for per-tensor quantization": "quantization in a single block",
    r"dims higher than 2 dimensions|Unsupported type proto value case:0": "a sparse Constant as an output",
    r"Batchwise recurrent operations": "LSTM or GRU with the batch first",
    r"LSTM operator does not support double": "LSTM of f64",
    r"Scan node.*Invalid dim0_offset of 0\. Dimension 0 is 0": "Scan of no trips",
}


def of_difference(difference: str, traced: Json) -> Json:
    """`traced` lists the nodes that differ on onnxruntime's own operands. Every one needs a cause."""
    if not traced.get("nodes"):
        return {"differs": f"{difference}; no one node differs {traced.get('differs', '')}"}
    found = set()
    for node in traced["nodes"]:
        cause = next((name for name, fits in CAUSES.items() if fits(node)), None)
        if cause is None:
            return {"differs": f"{node['op']}: {node['text']}"}
        found.add(cause)
    return {"explained": "; ".join(sorted(found))}


def scans_nothing(graph: GraphProto, outer: set[str]) -> bool:
    """Whether a Scan, at any depth, is given an empty tensor."""
    shapes = {
        value.name: [dim.dim_value for dim in value.type.tensor_type.shape.dim if dim.HasField("dim_value")]
        for value in (*graph.input, *graph.value_info, *graph.output)
    } | {tensor.name: list(tensor.dims) for tensor in graph.initializer}
    empty = outer | {name for name, shape in shapes.items() if 0 in shape}
    return any(
        (node.op_type == "Scan" and not empty.isdisjoint(node.input))
        or any(scans_nothing(attribute.g, empty) for attribute in node.attribute)
        for node in graph.node
    )


def of_refusal(message: str, model: Path) -> Json:
    if message.startswith("died (SIGFPE)") and scans_nothing(infer_shapes(load(model)).graph, set()):
        return {"explained": "Scan of an empty tensor divides by zero"}
    if missing := re.search(r"Could not find an implementation for (\w+)", message):
        return {"skipped": f"no kernel in onnxruntime: {missing[1]}"}
    limit = next((name for pattern, name in LIMITS.items() if re.search(pattern, message)), None)
    return {"skipped": f"beyond onnxruntime: {limit}"} if limit else {"differs": message}
