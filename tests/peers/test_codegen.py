"""Real CNNs as generated C build cleanly under GCC and Clang, and give the interpreter's outputs."""

import ctypes
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from running import BIN, irpack_run

MODELS = Path(os.environ.get("IRPACK_MODELS", "/nonexistent"))
FLAGS = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-shared", "-fPIC"]
CNNS = {
    "onnx/mnist_cntk.onnx": [],
    "onnx/paddle_ocr_cls.onnx": ["--shape", "x=1x3x48x64"],
    "onnx/yunet_dynamic.onnx": ["--shape", "input=1x3x64x64"],
    "tflite/blazeface_fp16.tflite": [],
    "tflite/face_landmark_float.tflite": [],
}


def addresses(arrays):
    return (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))


@pytest.mark.skipif(not MODELS.is_dir(), reason="IRPACK_MODELS is not set")
@pytest.mark.parametrize("name", CNNS)
def test_generated_c_matches_the_interpreter(name, tmp_path):
    subprocess.run([BIN / "irpack", "codegen", MODELS / name, *CNNS[name], "-o", tmp_path], check=True)
    header = (tmp_path / "model.h").read_text()
    random = np.random.default_rng(1)
    shape = re.search(r"INPUT_0_SHAPE \{(.*)\}", header)[1]
    inputs = [random.random([int(size) for size in shape.split(",")], np.float32)]
    expected = irpack_run(MODELS / name, inputs, tmp_path)
    for compiler, level in (("gcc", "-O1"), ("clang", "-O0")):
        library = tmp_path / f"{compiler}.so"
        subprocess.run([compiler, level, *FLAGS, tmp_path / "model.c", "-lm", "-o", library], check=True)
        arena = np.full(int(re.search(r"ARENA_BYTES (\d+)", header)[1]) // 8, np.nan)
        outputs = [np.full_like(array, np.nan) for array in expected]
        run = ctypes.CDLL(str(library)).model_run
        assert run(addresses(inputs), addresses(outputs), ctypes.c_void_p(arena.ctypes.data)) == 0
        for ours, theirs in zip(outputs, expected, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6, equal_nan=False)
