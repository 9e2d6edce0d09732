"""Measures irpack beside its peers and prints each figure beside its target (docs/benchmarks.md)."""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import onnx

from bench import attention, chain, checker, inputs, layouts, open_sizes, real_graphs
from bench.detection import refusals
from bench.inputs import MIB, once
from bench.measure import (
    best_times,
    instructions,
    page_faults,
    peak_memory,
    processor_time,
    run,
    whole_process,
)
from bench.shards import write_sparse_model
from bench.tflite_changes import real_models
from bench.verifier import Verifier

SMALL_FILES = 10_000
DAMAGED_COPIES = 20_000
SMALL_MODEL = "onnx/mnist_cntk.onnx"
HEAVY_MODEL = "distilgpt2_with_past.onnx"


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    bound: Literal["at most", "at least", "under"]
    target: float
    unit: str
    detail: str = ""
    binding: bool = True  # whether a miss fails the run

    @property
    def met(self) -> bool:
        if self.value == self.target:
            return self.bound != "under"
        return (self.value > self.target) == (self.bound == "at least")

    def __str__(self) -> str:
        value, target = f"{self.value:.2f}{self.unit}", f"{self.bound} {self.target:g}{self.unit}"
        return f"{self.what:<46} {value:>10}  {target:<14} {'met' if self.met else 'MISSED':<7}{self.detail}"


class MissingInputError(Exception):
    """A benchmark cannot run without it."""


def times(first: float, second: float) -> str:
    return f"{first * 1000:,.1f} ms / {second * 1000:,.1f} ms"


@dataclass(frozen=True)
class Bench:
    irvalidate: Path
    irpack: Path
    folder: Path
    rounds: int
    models: Path | None

    @property
    def verifier(self) -> Verifier:
        return Verifier(self.irvalidate.with_name("against_verifier"), self.folder)

    def real(self, name: str) -> Path:
        """A file or a folder, by its path from --models."""
        if not self.models or not (self.models / name).exists():
            raise MissingInputError(f"--models names no folder that has {name}")
        return self.models / name

    def real_models(self) -> list[Path]:
        return real_models(self.real("."))

    def export(self, name: str) -> Path:
        graph = self.real(f"../modern/{name}")
        return once(self.folder / name, partial(real_graphs.write_filled, graph=graph))

    def exports(self) -> list[Path]:
        graphs = sorted(self.real("../modern").glob("*.onnx"))
        return [self.export(graph.name) for graph in graphs if real_graphs.is_network(graph)]

    def large_decoder(self) -> tuple[Path, Path]:
        """The model, and the side file that holds its scales."""
        graph = self.real(f"../modern/{real_graphs.DECODER}")
        scales, weights = self.folder / "decoder.scales", self.folder / "decoder.weights"
        write = partial(real_graphs.write_large_decoder, graph=graph, scales=scales, weights=weights)
        return once(self.folder / "decoder.onnx", write), scales

    def convert(self, model: Path) -> Path:
        """Converts on every run, since the binaries may have changed."""
        packed = self.folder / f"{model.stem}.irp"
        run([self.irpack, "convert", model, packed])
        return packed

    def deep_graph(self, nodes: int) -> list[Path]:
        path = self.folder / f"growing-{nodes}.onnx"
        model = once(path, partial(inputs.write_deep_graph, nodes=nodes))
        return [self.convert(model), model]


def graphs(bench: Bench) -> Iterator[Figure]:
    compared = []
    for model in bench.exports():
        one = checker.times(bench.irvalidate, model, bench.rounds * 3)
        detail = (
            f"{times(one.theirs, one.first)}; later {one.later * 1000:.2f} ms, {one.theirs / one.later:.1f}x"
        )
        if one.is_refused:
            detail += "; the peer refuses it"
        yield Figure(model.name, one.theirs / one.first, "at least", 5, "x", detail, binding=False)
        compared.append(one)
    for which, rows in {"accepted": [one for one in compared if not one.is_refused], "all": compared}.items():
        first = statistics.geometric_mean(one.theirs / one.first for one in rows)
        later = statistics.geometric_mean(one.theirs / one.later for one in rows)
        what = f"onnx.checker / irvalidate, mean of {which}"
        yield Figure(what, first, "at least", 5, "x", f"later {later:.2f}x", binding=which == "accepted")


def counts(bench: Bench) -> Iterator[str]:
    def beyond_start(count: Callable[..., int], model: Path) -> int:
        return count(bench.irvalidate, "--threads", "1", model) - count(bench.irvalidate, "--version")

    for model in bench.exports():
        millions, faults = beyond_start(instructions, model) / 1e6, beyond_start(page_faults, model)
        yield f"{model.name:<46} {millions:9.2f}M instructions, {faults} page faults"


def scales(bench: Bench) -> Iterator[Figure]:
    model, side_file = bench.large_decoder()
    xxhsum, one, two = best_times(
        bench.rounds,
        whole_process("xxhsum", "-H3", side_file),
        *(whole_process(bench.irvalidate, "--strict", "--threads", threads, model) for threads in "12"),
    )
    what = f"{side_file.stat().st_size / MIB:.0f} MiB of scales"
    for threads, seconds in enumerate((one, two), 1):
        detail = times(seconds, xxhsum)
        yield Figure(
            f"{what}: --threads {threads} / xxhsum -H3", seconds / xxhsum, "at most", 1.3, "x", detail
        )
    yield Figure(f"{what}: memory", peak_memory(bench.irvalidate, model) / MIB, "under", 64, " MiB")


def weights(bench: Bench) -> Iterator[Figure]:
    packed = bench.convert(bench.export(HEAVY_MODEL))
    targets = {"1": 1.0, "2": 0.65}
    xxhsum, *ours = best_times(
        bench.rounds * 3,
        whole_process("xxhsum", "-H3", packed),
        *(whole_process(bench.irvalidate, "--threads", threads, packed) for threads in targets),
    )
    for (threads, target), seconds in zip(targets.items(), ours, strict=True):
        what = f"{packed.stat().st_size / MIB:.0f} MiB .irp: --threads {threads} / xxhsum -H3"
        yield Figure(what, seconds / xxhsum, "at most", target, "x", times(seconds, xxhsum))


def scan(bench: Bench) -> Iterator[Figure]:
    model = bench.export(HEAVY_MODEL)
    packed = bench.convert(model)
    options = ("--scan-weights", "--scan-nan")
    for path, hashed in ((model, Path(f"{model}.data")), (packed, packed)):
        xxhsum, *ours = best_times(
            bench.rounds * 2,
            processor_time("xxhsum", "-H3", hashed),
            *(processor_time(bench.irvalidate, "--strict", "--threads", "1", o, path) for o in options),
        )
        for option, seconds in zip(options, ours, strict=True):
            what = f"{path.suffix}: {option} / xxhsum -H3"
            yield Figure(what, seconds / xxhsum, "at most", 1.3, "x", times(seconds, xxhsum))


def startup(bench: Bench) -> Iterator[Figure]:
    model = bench.real(SMALL_MODEL)
    for path in (bench.convert(model), model):
        floor, one = best_times(
            bench.rounds * 40, whole_process("true"), whole_process(bench.irvalidate, path)
        )
        yield Figure(f"One small {path.suffix}", one * 1000, "under", 3, " ms", f"{one / floor:.1f}x true(1)")
        with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
            copies = [shutil.copyfile(path, f"{folder}/{index}{path.suffix}") for index in range(SMALL_FILES)]
            xxhsum, many = best_times(
                min(bench.rounds, 3),
                whole_process("xxhsum", "-H3", *copies),
                whole_process(bench.irvalidate, folder),
            )
        yield Figure(
            f"{SMALL_FILES:,} small {path.suffix}", many, "under", 2, " s", f"{many / xxhsum:.1f}x xxhsum -H3"
        )


def scaling(bench: Bench) -> Iterator[Figure]:
    for pair in zip(*(bench.deep_graph(count) for count in (1_000_000, 100_000)), strict=True):
        what = f"1,000,000 / 100,000 nodes: {pair[0].suffix}"
        long, short = best_times(bench.rounds, *(processor_time(bench.irvalidate, path) for path in pair))
        yield Figure(f"{what} time", long / short, "at most", 12, "x", times(long, short))
        large, small = (peak_memory(bench.irvalidate, path) / MIB for path in pair)
        yield Figure(
            f"{what} memory", large / small, "at most", 12, "x", f"{large:.1f} MiB / {small:.1f} MiB"
        )


def memory(bench: Bench) -> Iterator[Figure]:
    model, _ = bench.large_decoder()
    packed = model.with_suffix(".irp")
    try:
        peaks = {
            "convert": peak_memory(bench.irpack, "convert", model, packed),
            "validate .irp": peak_memory(bench.irvalidate, packed),
        }
        size = packed.stat().st_size / 1024 / MIB
    finally:
        packed.unlink(missing_ok=True)
    for what, peak in peaks.items():
        yield Figure(f"{size:.1f} GiB of weights: {what}", peak / MIB, "under", 64, " MiB")


def shards(bench: Bench) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
        what = f"{write_sparse_model(Path(folder)) / 1024 / MIB:.1f} GiB in shards"
        (time,) = best_times(4 * bench.rounds, whole_process(bench.irvalidate, "--strict", folder))
        yield Figure(f"{what}: time", time * 1000, "under", 50, " ms")
        yield Figure(
            f"{what}: memory", peak_memory(bench.irvalidate, "--strict", folder) / MIB, "under", 32, " MiB"
        )


def executor(bench: Bench) -> Iterator[Figure]:
    model = Path(onnx.__file__).parent / "backend/test/data/light/light_resnet50.onnx"
    image = bench.folder / "image.npy"
    np.save(image, np.random.default_rng(0).uniform(-1, 1, (1, 3, 224, 224)).astype(np.float32))
    command = whole_process(bench.irpack, "run", model, image, "-o", bench.folder / "resnet50")
    (seconds,) = best_times(min(bench.rounds, 2), command)
    yield Figure("irpack run light_resnet50.onnx", seconds, "under", 20, " s")


def detection(bench: Bench) -> Iterator[Figure]:
    for runtime, ours in (("onnxruntime", "irvalidate"), ("litert", "irvalidate --target")):
        count, refused = refusals(Path("build/gcc"), runtime, bench.real("."), bench.folder)
        shares = {tool: 100 * number / count for tool, number in refused.items()}
        detail = f"of {count}; " + ", ".join(
            f"{tool} {share:.1f}%" for tool, share in shares.items() if tool != ours
        )
        yield Figure(f"{runtime} fails, and {ours} refuses", shares.get(ours, 0), "at least", 99, "%", detail)


def verifier(bench: Bench) -> Iterator[Figure]:
    ratios, packed = [], bench.folder / "real.irp"
    for model in bench.real_models():
        run([bench.irpack, "convert", model, packed])
        ours, official = bench.verifier.times(model, packed)
        ratios.append(ours / official)
        detail = f"{ours * 1e6:,.2f} us / {official * 1e6:,.2f} us"
        yield Figure(model.name, ratios[-1], "at most", 2, "x", detail, binding=False)
    if ratios:
        mean = statistics.geometric_mean(ratios)
        yield Figure("irp_open / FlatBuffers verifier, geometric mean", mean, "at most", 2, "x")


def framing(bench: Bench) -> Iterator[Figure]:
    if damaged := [bench.verifier.damage(model, DAMAGED_COPIES) for model in bench.real_models()]:
        both, only_official, only_ours = map(sum, zip(*damaged, strict=True))
        detail = f"of {len(damaged) * DAMAGED_COPIES:,}; both reject {both:,}, and only irpack {only_ours:,}"
        yield Figure("Damaged copies that only the verifier rejects", only_official, "at most", 0, "", detail)


def fusion(bench: Bench) -> Iterator[Figure]:
    unfused, fused = chain.times(bench.irpack, bench.folder.resolve(), bench.rounds)
    yield Figure("Generated C, unfused / fused", unfused / fused, "at least", 3, "x", times(unfused, fused))


def sizes_of_one(bench: Bench, name: str, model: Path) -> Iterator[Figure]:
    load_model = bench.irvalidate.with_name("load_model")
    whole, without, proof = best_times(
        bench.rounds * 8,
        processor_time(bench.irvalidate, model),
        processor_time(load_model, model),
        lambda: float(run([load_model, model, "--prove"]).stdout),
    )
    yield Figure(
        f"{name}: with / without the proof", whole / without, "at most", 2, "x", times(whole, without)
    )
    for peer, prepare in open_sizes.PEERS.items():
        theirs, failure = open_sizes.peer_time(prepare, model, min(bench.rounds, 2))
        detail = f"{times(theirs, proof)}; {theirs / whole:.0f}x all of irvalidate{failure}"
        yield Figure(f"{name}: {peer} / proof", theirs / proof, "at least", 50, "x", detail, not failure)


def sizes(bench: Bench) -> Iterator[Figure]:
    for model in map(bench.export, open_sizes.MODELS):
        yield from sizes_of_one(bench, model.stem.split("_")[0], model)
    stacks = [attention.transformer(bench.irvalidate, bench.folder, layers) for layers in (10_000, 1_000)]
    deep, shallow = best_times(bench.rounds, *(processor_time(bench.irvalidate, path) for path in stacks))
    yield Figure("10,000 / 1,000 attention layers", deep / shallow, "at most", 12, "x", times(deep, shallow))


def layout(bench: Bench) -> Iterator[Figure]:
    contest = layouts.Contest(bench.folder.resolve(), bench.rounds)
    for threads in (1, 2):
        over_memcpy = []
        for case in layouts.CASES:
            memcpy, onednn, numpy, ours = contest.times(case, threads)
            over_memcpy.append(ours / memcpy)
            peers = f"{onednn / memcpy:.2f}x, NumPy {numpy / memcpy:.2f}x"
            detail = f"memcpy {memcpy * 1e6:,.0f} us; ours {ours / memcpy:.2f}x, oneDNN {peers}"
            yield Figure(f"{case}, {threads}T / oneDNN", ours / onednn, "at most", 1.1, "x", detail)
        if threads == 1:
            first = statistics.geometric_mean(over_memcpy[: len(layouts.HEADLINE)])
            yield Figure("The first six / memcpy, geometric mean", first, "at most", 1.6, "x")
            yield Figure(
                "All / memcpy, geometric mean", statistics.geometric_mean(over_memcpy), "at most", 1.8, "x"
            )


BENCHMARKS: dict[str, Callable[[Bench], Iterator[Figure | str]]] = {
    benchmark.__name__: benchmark
    for benchmark in (
        graphs,
        counts,
        scales,
        weights,
        scan,
        startup,
        scaling,
        sizes,
        memory,
        shards,
        executor,
        fusion,
        layout,
        verifier,
        framing,
        detection,
    )
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--only", choices=BENCHMARKS, action="append", help="run this one; may be repeated")
    parser.add_argument("--rounds", type=int, default=5, help="take the best of this many (default: 5)")
    parser.add_argument("--bin", type=Path, default=Path("build/release"), help="the folder of the commands")
    models = os.environ.get("IRPACK_MODELS")
    parser.add_argument("--models", type=Path, default=models, help="real models (default: $IRPACK_MODELS)")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds is at least 1")
    commands = args.bin.resolve()
    bench = Bench(commands / "irvalidate", commands / "irpack", Path("build/bench"), args.rounds, args.models)
    bench.folder.mkdir(parents=True, exist_ok=True)
    all_met = True
    for name in args.only or BENCHMARKS:
        try:
            for figure in BENCHMARKS[name](bench):
                print(str(figure).rstrip(), flush=True)
                all_met &= isinstance(figure, str) or figure.met or not figure.binding
        except MissingInputError as error:
            print(f"{name} was not measured: {error}.")
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
