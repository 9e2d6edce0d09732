"""The planted bugs, and programs that have them. A patch is applied to copies of its files, which are
compiled and linked ahead of the library."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
PLANTED = ROOT / "fuzz/planted"


def target_of(patch: Path) -> str:
    """A fuzz target, or "differential" and one of that suite's comparisons."""
    (target,) = re.findall(r"^Target: (.+)", patch.read_text(), re.MULTILINE)
    return str(target)


def apply(patch: Path, folder: Path) -> list[str]:
    """Leaves the patched files under `folder`, and names them. Raises CalledProcessError if it cannot."""
    names = re.findall(r"^\+\+\+ b/(\S+)", patch.read_text(), re.MULTILINE)
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ROOT / name, folder / name)
    subprocess.run(["patch", "--silent", "--fuzz=0", "--force", "-p1", "-i", patch], cwd=folder, check=True)
    return names


def with_output(command: str, output: Path) -> list[str]:
    words = shlex.split(command)
    words[words.index("-o") + 1] = str(output)
    return words


def build_with(patch: Path, program: str, build: Path, folder: Path) -> Path:
    """Builds, in `folder`, one of the programs of `build` with the bug."""
    commands = json.loads((build / "compile_commands.json").read_text())
    launcher = shlex.split(os.environ.get("CMAKE_C_COMPILER_LAUNCHER", ""))
    objects = []
    for name in apply(patch, folder):
        (command,) = (entry["command"] for entry in commands if entry["file"].endswith(f"/{name}"))
        objects.append(folder / f"{name}.o")
        # A deleted check may leave a variable unused.
        compiler = with_output(command, objects[-1])[:-1]
        subprocess.run([*launcher, *compiler, folder / name, "-w"], cwd=build, check=True)
    link = subprocess.check_output(["ninja", "-t", "commands", "-s", program], cwd=build, text=True)
    (command,) = (part for part in link.split("&&") if " -o " in part)
    linker, *arguments = with_output(command, folder / program)
    subprocess.run([linker, *objects, *arguments], cwd=build, check=True)
    return folder / program
