"""The official FlatBuffers verifier as a peer, built from the schemas in LiteRT's and ONE's packages."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from ai_edge_litert import schema_py_generated  # type: ignore[import-untyped]
from circle_schema.v0_10 import circle

from bench.flatbuffers_schema import as_fbs, read_schema
from bench.inputs import once
from bench.measure import run


def build_library(library: Path) -> None:
    folder = library.parent / "generated"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for module, name, identifier in ((schema_py_generated, "tflite", "TFL3"), (circle, "circle", "CIR0")):
        source = folder / f"{name}.fbs"
        source.write_text(as_fbs(read_schema(module), name, identifier))
        run(["flatc", "--cpp", "--no-warnings", "-o", folder, source])
    # Hidden symbols can be inlined and called directly, as they would be in a program.
    flags = ["-O3", "-DNDEBUG", "-shared", "-fPIC", "-fvisibility=hidden"]
    run(["g++", *flags, "-I", folder, Path(__file__).with_name("official") / "verify.cc", "-o", library])


@dataclass(frozen=True)
class Verifier:
    driver: Path
    folder: Path

    def command(self, *arguments: str | Path) -> list[str | Path]:
        return [self.driver, once(self.folder.resolve() / "official.so", build_library), *arguments]

    def times(self, model: Path, packed: Path) -> list[float]:
        """The seconds of irp_open on `packed`, and of the verifier on `model`."""
        return [float(word) for word in run(self.command("time", model, packed)).stdout.split()]

    def damage(self, model: Path, copies: int) -> list[int]:
        """How many damaged copies are rejected by both, only by the verifier, and only by our reader."""
        return [int(word) for word in run(self.command("damage", model, str(copies))).stdout.split()]
