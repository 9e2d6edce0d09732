"""memcpy, oneDNN, NumPy and irpack convert the same buffers in one process."""

import ctypes as c
import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.layout_library import Array, Library, as_numpy_does, labels, noise
from bench.measure import Timer, best_times, run

WIDTHS = {"i8": 1, "bf16": 2, "f32": 4}
BURST_SECONDS = 0.01


@dataclass(frozen=True)
class Case:
    element: str
    extents: tuple[int, int, int, int]  # N or K, C, H, W
    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.element} {'x'.join(map(str, self.extents))} {self.source}>{self.target}"

    def dims(self, layout: str) -> tuple[int, ...]:
        return tuple(self.extents["kchw".index(label)] for label in labels(layout))

    def strides(self, layout: str) -> c.Array[c.c_int64] | None:
        steps = [math.prod(self.dims(layout)[labels(layout).index(label) + 1 :]) for label in "kchw"]
        return None if layout == "nc4hw4" else (c.c_int64 * 4)(*steps)


MAPS, PHOTO, FILTER = (8, 64, 112, 112), (1, 3, 1080, 1920), (512, 512, 3, 3)
HEADLINE = [
    Case("f32", MAPS, "nchw", "nhwc"),
    Case("i8", MAPS, "nchw", "nhwc"),
    Case("f32", PHOTO, "nchw", "nhwc"),
    Case("f32", FILTER, "kchw", "hwck"),
    Case("i8", FILTER, "kchw", "hwck"),
    Case("f32", FILTER, "kchw", "khwc"),
]
CASES = [
    *HEADLINE,
    *(Case(case.element, case.extents, case.target, case.source) for case in HEADLINE),
    Case("f32", MAPS, "nchw", "nc4hw4"),
    Case("f32", MAPS, "nc4hw4", "nchw"),
    Case("f32", MAPS, "nhwc", "nc4hw4"),
    Case("f32", MAPS, "nc4hw4", "nhwc"),
    Case("i8", PHOTO, "nchw", "nc4hw4"),
    Case("f32", (5, 37, 131, 127), "nchw", "nhwc"),
    Case("bf16", (3, 67, 97, 101), "nhwc", "nchw"),
    Case("i8", (509, 251, 3, 3), "kchw", "khwc"),
    Case("f32", FILTER, "kchw", "ckhw"),
    Case("f32", (1024, 2048, 1, 1), "kchw", "hwck"),
    Case("f32", (1, 256, 14, 14), "nchw", "nhwc"),
    Case("i8", (1, 1001, 7, 7), "nchw", "nhwc"),
]


def aligned(array: Array) -> Array:
    """A copy that starts on a cache line, as weights and runtimes' tensors do."""
    room = np.empty(array.nbytes + 64, np.uint8)
    copy = room[-room.ctypes.data % 64 :][: array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def burst(call: Callable[[], object], pause: float) -> Timer:
    """The best of some calls in a row, so that none pays for what another contender left in the cache."""

    def timer() -> float:
        time.sleep(pause)
        seconds: list[float] = []
        end = time.perf_counter() + BURST_SECONDS
        while len(seconds) < 3 or time.perf_counter() < end:
            start = time.perf_counter()
            call()
            seconds.append(time.perf_counter() - start)
        return min(seconds)

    return timer


class Contest:
    def __init__(self, folder: Path, rounds: int) -> None:
        self.rounds, self.ours, library = rounds, Library(folder, "-O3"), folder / "reorder.so"
        source = Path(__file__).with_name("official") / "reorder.cc"
        run(["g++", "-O2", "-shared", "-fPIC", "-fopenmp", source, "-ldnnl", "-o", library])
        self.onednn = c.CDLL(str(library))
        self.onednn.reorder_prepare.restype = c.c_void_p

    def reorder(self, case: Case, threads: int, data: Array, out: Array) -> c.c_void_p:
        source = c.c_void_p(data.ctypes.data), case.strides(case.source)
        target = c.c_void_p(out.ctypes.data), case.strides(case.target)
        extents = (c.c_int64 * 4)(*case.extents)
        prepared = self.onednn.reorder_prepare(threads, data.itemsize, extents, *source, *target)
        return c.c_void_p(prepared) if prepared else sys.exit(f"oneDNN has no reorder for {case}")

    def times(self, case: Case, threads: int) -> list[float]:
        """The seconds of memcpy, oneDNN, NumPy and ours. The first and the third use one thread."""
        dims, layouts = case.dims(case.source), (case.source, case.target)
        data = aligned(noise(dims, case.source, WIDTHS[case.element]))
        expected = as_numpy_does(data, dims, layouts).copy()
        out = aligned(expected)
        reorder = self.reorder(case, threads, data, out)
        converters: dict[str, Callable[[], object]] = {
            "oneDNN": lambda: self.onednn.reorder_run(reorder),
            "NumPy": lambda: np.copyto(out, as_numpy_does(data, dims, layouts)),
            "irpack": self.ours.prepare(data, dims, layouts, out, threads),
        }
        for name, call in converters.items():
            out.fill(255)
            call()
            if not np.array_equal(out, expected):
                sys.exit(f"{name} gives a wrong result for {case}")
        whole = out.ctypes.data, data.ctypes.data, min(data.nbytes, out.nbytes)
        calls = [lambda: c.memmove(*whole), *converters.values()]
        # OpenMP's idle threads spin for a while, on a core that the next contender needs.
        seconds = best_times(self.rounds, *(burst(call, 0.01 * (threads - 1)) for call in calls))
        self.onednn.reorder_free(reorder)
        return seconds
