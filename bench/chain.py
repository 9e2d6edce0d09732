"""Ten element-wise operators over 16 MiB as generated C, fused and unfused."""

import ctypes as c
import json
import sys
from functools import partial
from pathlib import Path

import numpy as np

from bench.layouts import burst
from bench.measure import best_times, run

COUNT = 4 << 20
CHAIN = ["Mul k", "Add x", "Abs", "Sub k", "Neg", "Mul x", "Add k", "Relu", "Mul k", "Sub x"]


def write_model(path: Path) -> None:
    values = ["x", *(f"v{i}" for i in range(len(CHAIN)))]
    nodes = [
        {"op": op, "inputs": [values[i], *others], "outputs": [values[i + 1]]}
        for i, (op, *others) in enumerate(map(str.split, CHAIN))
    ]
    tensors = [
        {"name": "x", "type": "f32", "shape": [COUNT]},
        {"name": "k", "type": "f32", "shape": [], "data": [0.75]},
    ]
    graph = {"inputs": ["x"], "outputs": values[-1:], "tensors": tensors, "nodes": nodes}
    path.write_text(json.dumps({"irpack": 1, "graphs": [graph]}))


def times(irpack: Path, folder: Path, rounds: int) -> list[float]:
    """The seconds without fusion, and with it."""
    write_model(folder / "chain.json")
    x = np.random.default_rng(0).standard_normal(COUNT, np.float32)
    results, arena = np.empty((2, COUNT), np.float32), np.empty((len(CHAIN), COUNT), np.float32)
    timers = []
    for y, (name, *options) in zip(results, (["unfused", "--no-fuse"], ["fused"]), strict=True):
        library = folder / f"{name}.so"
        run([irpack, "codegen", folder / "chain.json", "-o", folder, "--name", name, *options])
        run(["gcc", "-std=c99", "-O2", "-shared", "-fPIC", folder / f"{name}.c", "-lm", "-o", library])
        ports = [c.pointer(c.c_void_p(array.ctypes.data)) for array in (x, y)]
        call = partial(c.CDLL(str(library))[f"{name}_run"], *ports, c.c_void_p(arena.ctypes.data))
        timers.append(burst(call, 0))
    seconds = best_times(rounds, *timers)
    if not np.array_equal(results[0], results[1]):
        sys.exit("the fused and the unfused chain differ")
    return seconds
