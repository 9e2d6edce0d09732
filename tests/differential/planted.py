"""Shows that the suite catches each bug of planted/. A patch is applied to a copy of its one file, which is
compiled and linked ahead of the library."""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.differential.comparisons import HERE, ROOT, Bench, Outcome

# What each patch must be caught by.
PLANTED = {"kernel": ["onnxruntime", "c"], "layout": ["nhwc"], "fusion": ["c"]}
STEP, MOST_GRAPHS = 20, 1000


def with_output(command: str, output: Path) -> list[str]:
    words = shlex.split(command)
    words[words.index("-o") + 1] = str(output)
    return words


def build_with(patch: Path, build: Path, folder: Path) -> Path:
    """Raises CalledProcessError if the patch no longer applies."""
    (name,) = re.findall(r"^\+\+\+ b/(\S+)", patch.read_text(), re.MULTILINE)
    copy, compiled, differ = folder / "planted.c", folder / "planted.o", folder / "differ"
    subprocess.run(
        ["patch", "--silent", "--fuzz=0", "--force", "-r-", "-o", copy, ROOT / name, patch], check=True
    )
    commands = json.loads((build / "compile_commands.json").read_text())
    (command,) = (entry["command"] for entry in commands if entry["file"].endswith(f"/{name}"))
    subprocess.run([*with_output(command, compiled)[:-1], copy], cwd=build, check=True)
    link = subprocess.check_output(["ninja", "-t", "commands", "-s", "differ"], cwd=build, text=True)
    (command,) = (part for part in link.split("&&") if " -o " in part)
    linker, *arguments = with_output(command, differ)
    subprocess.run([linker, compiled, *arguments], cwd=build, check=True)
    return differ


def first_catch(planted: Bench, sound: Bench, comparison: str) -> Outcome | None:
    """A difference counts only if the sound build does not have it."""
    for start in range(0, MOST_GRAPHS, STEP):
        for outcome in planted.compare(list(range(start, start + STEP)), [comparison]):
            if (
                outcome.verdict == "differs"
                and sound.compare([outcome.graph], [comparison])[0].verdict == "agrees"
            ):
                return outcome
    return None


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="scripts/differential --planted", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build/gcc"), metavar="FOLDER")
    build = parser.parse_args(arguments).build.resolve()
    missed = 0
    for name, comparisons in PLANTED.items():
        with tempfile.TemporaryDirectory() as folder:
            differ = build_with(HERE / "planted" / f"{name}.patch", build, Path(folder))
            with (
                closing(Bench(differ, "clang")) as planted,
                closing(Bench(build / "differ", "clang")) as sound,
            ):
                for comparison in comparisons:
                    caught = first_catch(planted, sound, comparison)
                    missed += caught is None
                    how = f"caught at graph {caught.graph}: {caught.detail}" if caught else "MISSED"
                    print(f"wrong {name}, {comparison}: {how}", flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
