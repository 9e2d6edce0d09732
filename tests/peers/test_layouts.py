"""Real CNNs give the same outputs, bit for bit, in every layout.

IRPACK_ALL_LAYOUTS=1 also runs the models that take the executor longest.
"""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from running import BIN, irpack_run

MODELS = Path(os.environ.get("IRPACK_MODELS", "/nonexistent"))
LAYOUTS = ("nchw", "nhwc", "nc4hw4")
TYPES = {"f32": np.float32, "u8": np.uint8, "i8": np.int8, "i16": np.int16, "i32": np.int32}
OPEN_SIZE = 64

PLAIN = [
    "onnx/mnist_cntk.onnx",
    "onnx/cnn_qdq.onnx",
    "circle/conv2d.circle",
    "circle/conv_pool_from_onnx.circle",
    "tflite/micro_speech_int8.tflite",
    "tflite/mobilenet_v1_025_uint8.tflite",
    "tflite/person_detect_int8.tflite",
    "tflite/transpose_conv_16x8.tflite",
    "tflite/speech_recognition_float.tflite",
    "circle/speech_recognition_float.circle",
]
QUICK = [
    *PLAIN,
    "onnx/paddle_ocr_cls.onnx",
    "onnx/yunet_dynamic.onnx",
    "tflite/blazeface_fp16.tflite",
    "onnx/ultraface_rfb320.onnx",
    "tflite/face_detection_sparse_fp16.tflite",
    "tflite/face_landmark_float.tflite",
    "tflite/ultraface_slim320_float.tflite",
]
SLOW = ["tflite/deeplabv3_uint8.tflite", "tflite/movenet_int8.tflite"]

pytestmark = pytest.mark.skipif(not MODELS.is_dir(), reason="IRPACK_MODELS is not set")


def convert(source, target, *options):
    subprocess.run([BIN / "irpack", "convert", source, target, *options], check=True)
    return target


def main_graph(model, folder):
    return json.loads(convert(model, folder / "graph.json").read_text())["graphs"][-1]


def seeded_inputs(graph):
    random = np.random.default_rng(1)
    tensors = {t.get("name"): t for t in graph["tensors"]} | dict(enumerate(graph["tensors"]))
    arrays = []
    for tensor in (tensors[name] for name in graph["inputs"]):
        if tensor.keys() & {"data", "hex", "buffer"}:  # the rest have defaults
            break
        shape = [
            d if isinstance(d, int) and d >= 0 else OPEN_SIZE if i else 1
            for i, d in enumerate(tensor["shape"])
        ]
        arrays.append(
            (random.random(shape) * (1 if tensor["type"] == "f32" else 127)).astype(TYPES[tensor["type"]])
        )
    return arrays


def conversions(graph):
    return sum(node["op"] in ("Relayout", "Transpose") for node in graph["nodes"])


@pytest.mark.parametrize("name", QUICK + SLOW)
def test_same_outputs(name, tmp_path):
    if name in SLOW and not os.environ.get("IRPACK_ALL_LAYOUTS"):
        pytest.skip("IRPACK_ALL_LAYOUTS is not set")
    inputs = seeded_inputs(main_graph(MODELS / name, tmp_path))
    if "transpose_conv" in name:  # its first input is the shape of its output
        inputs[0] = np.array([1, 3, 12, 64], np.int32)
    expected = irpack_run(MODELS / name, inputs, tmp_path)
    for layout in LAYOUTS:
        folder = tmp_path / layout
        folder.mkdir()
        found = irpack_run(convert(MODELS / name, folder / "model.irp", "--layout", layout), inputs, folder)
        for a, b in zip(expected, found, strict=True):
            np.testing.assert_array_equal(a, b, strict=True)


@pytest.mark.parametrize("name", PLAIN)
def test_a_plain_cnn_gains_conversions_only_at_its_edges(name, tmp_path):
    own = "nchw" if name.startswith("onnx") else "nhwc"
    before = conversions(main_graph(MODELS / name, tmp_path))
    for layout in LAYOUTS:
        there = convert(MODELS / name, tmp_path / "there.irp", "--layout", layout)
        assert conversions(main_graph(there, tmp_path)) <= 2
        back = convert(there, tmp_path / "back.irp", "--layout", own)
        assert conversions(main_graph(back, tmp_path)) <= before
