"""Exported models give the results of their sources in onnxruntime (docs/onnx.md)."""

import json
import os
import random
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from node_tests import node_tests
from running import BIN, onnxruntime_session
from test_real_models import FLOAT_RUNS, QUANTIZED_RUNS, noise

MODELS = Path(os.environ.get("IRPACK_MODELS", ""))
needs_models = pytest.mark.skipif("IRPACK_MODELS" not in os.environ, reason="IRPACK_MODELS is not set")

Feeds = dict[str, np.ndarray]
# Of the models whose inputs are made from their declarations: each open dimension, by its name.
OPEN_SIZES = {
    "cnn_qlinear": {},
    "sklearn_linear_classifier": {},
    "xgboost_tree_ensemble": {},
    "tiny_gpt2_fused": {"seq_len": 4, "past_seq_len": 2, "total_seq_len": 6},
    "tiny_llama_fp16": {"sequence_length": 1, "past_sequence_length": 3, "total_sequence_length": 4},
}
RUNS = [run for run in FLOAT_RUNS + QUANTIZED_RUNS if "/" not in run[0]]
FLOAT_TFLITE = """blazeface_fp16 face_detection_sparse_fp16 face_landmark_float hello_world_float if_dynamic
    speech_recognition_float ultraface_slim320_float while_dynamic dtln_hybrid_int8"""
NODE_TESTS = [test.folder for test in node_tests()]
NODE_SAMPLE = int(os.environ.get("IRPACK_EXPORT_NODE_TESTS", "60"))


def irpack_convert(source: Path, target: Path) -> Path:
    done = subprocess.run(
        [BIN / "irpack", "convert", source, target], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return target


def checker_accepts(model: Path, full: bool) -> bool:
    try:
        onnx.checker.check_model(model, full_check=full)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


def exported(source: Path, folder: Path) -> Path:
    target = irpack_convert(irpack_convert(source, folder / "packed.irp"), folder / "exported.onnx")
    subprocess.run([BIN / "irvalidate", "--trust-ops=*", target], check=True)
    for full in (True, False):
        if source.suffix != ".onnx" or checker_accepts(source, full):
            onnx.checker.check_model(target, full_check=full)
            break
    return target


def assert_same(found: object, expected: object) -> None:
    if isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, np.ndarray) and expected.dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-6, strict=True)
    else:
        np.testing.assert_equal(found, expected, strict=True)


def assert_same_results(source: Path, target: Path, inputs: Feeds) -> None:
    before, after = onnxruntime_session(source), onnxruntime_session(target)
    for ports in ("get_inputs", "get_outputs", "get_overridable_initializers"):
        found, expected = ([(p.name, p.type) for p in getattr(s, ports)()] for s in (after, before))
        assert found == expected
    assert_same(after.run(None, inputs), before.run(None, inputs))


def declared_inputs(model: Path, sizes: dict[str, int]) -> Feeds:
    types = {"tensor(float)": "f4", "tensor(float16)": "f2", "tensor(int32)": "i4", "tensor(int64)": "i8"}
    inputs = {}
    for port in onnxruntime_session(model).get_inputs():
        shape = [size if isinstance(size, int) else sizes.get(size, 1) for size in port.shape]
        values = np.ones(shape) if "mask" in port.name else noise(*shape, low=0, high=4)
        inputs[port.name] = values.astype(types[port.type])
    return inputs


@needs_models
@pytest.mark.parametrize("path", sorted((MODELS / "onnx").glob("*")), ids=lambda path: path.stem)
def test_onnx_model_comes_back(path: Path, tmp_path: Path) -> None:
    source = path / "model.onnx" if path.is_dir() else path
    target = exported(source, tmp_path)
    runs = [inputs for name, inputs in RUNS if name == path.stem]
    for inputs in runs or [declared_inputs(source, OPEN_SIZES[path.stem])]:
        assert_same_results(source, target, inputs)
    before, after = (onnx.load(each, load_external_data=False) for each in (source, target))
    for field in (
        "producer_name",
        "producer_version",
        "domain",
        "model_version",
        "doc_string",
        "metadata_props",
    ):
        assert getattr(after, field) == getattr(before, field)
    assert irpack_convert(source, tmp_path / "direct.onnx").read_bytes() == target.read_bytes()


@needs_models
@pytest.mark.parametrize("name", FLOAT_TFLITE.split())
def test_tflite_model_agrees_with_litert(name: str, tmp_path: Path) -> None:
    pytest.importorskip("ai_edge_litert", reason="LiteRT is pinned for Python 3.11 and later")
    import tflite_models as tflite
    from test_tflite_models import difference
    from test_tflite_models import noise as tflite_noise

    source = MODELS / "tflite" / f"{name}.tflite"
    session = onnxruntime_session(exported(source, tmp_path))
    interpreter = tflite.litert(source.read_bytes())
    inputs = tflite_noise(source.name, interpreter, 0)
    found = session.run(
        None, {port.name: array for port, array in zip(session.get_inputs(), inputs, strict=True)}
    )
    pairs = zip(found, tflite.invoke(interpreter, inputs), strict=True)
    assert not [fault for pair in pairs if (fault := difference(*pair))]


def tensor(name: str, element: str, shape: list[int], **more: object) -> dict[str, object]:
    return {"name": name, "type": element, "shape": shape, **more}


def node(op: str, inputs: list[str], **attributes: object) -> dict[str, object]:
    return {"op": op, "inputs": inputs, "outputs": ["y"], "attributes": attributes}


def graph(inputs: list[str], tensors: list[object], *nodes: object) -> dict[str, object]:
    return {"inputs": inputs, "outputs": ["y" if nodes else inputs[0]], "tensors": tensors, "nodes": nodes}


X = tensor("x", "f32", [3])
SPARSE = [tensor("v", "f32", [1], data=[5]), tensor("i", "i64", [1], data=[1])]
ONE_BLOCK = {"scheme": "per_block", "axis": 0, "block_size": 3, "scales": "s"}
LOWERED = {  # the graphs, and what they make of [1, 2, 3]
    "slice_passed_through": (
        [
            graph(["t"], [tensor("t", "f32", [])]),
            graph(["x"], [X], node("Scan", ["x"], body=0, num_scan_inputs=1)),
        ],
        [1, 2, 3],
    ),
    "sparse_constant_from_a_branch": (
        [
            graph([], SPARSE, node("Densify", ["v", "i"], shape=[3])),
            graph(
                ["x"],
                [X, tensor("c", "bool", [], data=[True])],
                node("If", ["c"], then_branch=0, else_branch=0),
            ),
        ],
        [0, 5, 0],
    ),
    "one_quantized_block": (
        [
            graph(
                ["x"],
                [
                    X,
                    tensor("s", "f32", [1], data=[2]),
                    tensor("w", "i8", [3], data=[1, 0, -1], quantization=ONE_BLOCK),
                ],
                node("Add", ["x", "w"]),
            )
        ],
        [3, 2, 1],
    ),
    "region_that_overwrites_itself": (
        [graph(["x"], [X], node("Raster", ["x"], shape=[4], regions=[0, 1, 2, 3, 0, 0, 0, 1, 0, 0, 1, 1]))],
        [1, 1, 2, 3],
    ),
}


@pytest.mark.parametrize("name", LOWERED)
def test_lowered_graph(name: str, tmp_path: Path) -> None:
    graphs, expected = LOWERED[name]
    source = tmp_path / "model.json"
    source.write_text(json.dumps({"irpack": 1, "graphs": graphs}))
    found = onnxruntime_session(exported(source, tmp_path)).run(None, {"x": np.array([1, 2, 3], np.float32)})
    assert found[0].tolist() == expected


def load_input(path: Path, declared: onnx.TypeProto) -> object:
    if declared.HasField("sequence_type"):
        return onnx.numpy_helper.to_list(onnx.SequenceProto.FromString(path.read_bytes()))
    if declared.HasField("optional_type"):
        return onnx.numpy_helper.to_optional(onnx.OptionalProto.FromString(path.read_bytes()))
    return onnx.numpy_helper.to_array(onnx.load_tensor(path))


@pytest.mark.parametrize(
    "folder",
    random.Random(0).sample(NODE_TESTS, min(NODE_SAMPLE, len(NODE_TESTS))),
    ids=lambda folder: folder.name,
)
def test_node_test_comes_back(folder: Path, tmp_path: Path) -> None:
    source = folder / "model.onnx"
    target = exported(source, tmp_path)
    inputs = {
        port.name: load_input(folder / "test_data_set_0" / f"input_{index}.pb", port.type)
        for index, port in enumerate(onnx.load(source).graph.input)
    }
    if folder.name.startswith(("test_training_dropout", "test_bernoulli")):
        pytest.skip("it exports and is valid; its results are random")
    try:
        first, *_ = onnxruntime_session(source).run(None, inputs)
    except Exception:
        pytest.skip("it exports and is valid; onnxruntime does not run the original")
    port = onnx.load(source).graph.output[0]
    stated = load_input(folder / "test_data_set_0" / "output_0.pb", port.type)
    if isinstance(stated, np.ndarray) and first.shape != stated.shape:  # onnxruntime is wrong on the original
        assert_same(onnxruntime_session(target).run(None, inputs)[0], stated)
    else:
        assert_same_results(source, target, inputs)


def test_scan_may_give_back_its_slices(tmp_path: Path) -> None:
    source = tmp_path / "scan.onnx"
    text = """<ir_version: 8, opset_import: ["": 16]> g (float[3] x) => (float[3] y) {
        y = Scan <num_scan_inputs = 1, body = body (float slice) => (float slice) {}> (x) }"""
    onnx.save(onnx.parser.parse_model(text), source)
    (y,) = onnxruntime_session(exported(source, tmp_path)).run(None, {"x": np.float32([5, 6, 7])})
    assert y.tolist() == [5, 6, 7]


def test_resize_keeps_its_aspect_ratio_on_a_negative_axis(tmp_path: Path) -> None:
    source = tmp_path / "resize.onnx"
    text = """<ir_version: 8, opset_import: ["": 18]> g (float[1,1,3,3] x) => (float[1,1,2,2] y)
        <int64[2] sizes = {2, 3}> {
        y = Resize <axes = [-1, -2], keep_aspect_ratio_policy = "not_larger"> (x, , , sizes) }"""
    onnx.save(onnx.parser.parse_model(text), source)
    (y,) = onnxruntime_session(exported(source, tmp_path)).run(None, {"x": np.ones((1, 1, 3, 3), "f4")})
    assert y.shape == (1, 1, 2, 2)
